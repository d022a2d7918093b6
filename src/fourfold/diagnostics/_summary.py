"""The summaries of a base rate and of tests in sequence."""

import itertools
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict

from fourfold.analysis._binary_estimates import break_even
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.diagnostics._bayes import TestsInSeries
from fourfold.display._entries import FORMAT, EstimateEntry, estimate_entry
from fourfold.evaluation.views._binary_summary import summarize_binary
from fourfold.evaluation.views._types import BinaryPopulation, BinarySummary
from fourfold.measures._registry import parse_measure

PlanMeasure: TypeAlias = Literal["sensitivity", "specificity", "precision", "npv"]

INDEPENDENCE = "This assumes that the tests err independently, given the true state."
_ASSUMPTION = (
    f"{INDEPENDENCE} Errors that share a cause, as a repeat of one test's often do, make a later "
    "result worth less than this."
)
_PLANS = {"confirm_positives": True, "either_positive": False}  # the result that leads to a retest
PLAN_MEASURES: tuple[PlanMeasure, ...] = ("sensitivity", "specificity", "precision", "npv")
_MOST_TESTS_LISTED = 3


class BaseRateSummary(BinarySummary):
    after_positive: EstimateEntry
    after_negative: EstimateEntry
    break_even_prevalence: EstimateEntry


class StepEntry(EstimateEntry):
    """The probability of the condition after a run of results, such as "+-"."""

    results: str


class PlanEntry(TypedDict):
    sensitivity: EstimateEntry
    specificity: EstimateEntry
    precision: EstimateEntry
    npv: EstimateEntry
    tests_given: list[float]


class SequenceSummary(TypedDict):
    format: int
    kind: str
    population: BinaryPopulation
    confidence_level: float
    seed: int
    tests: list[dict[str, EstimateEntry]]  # each one's sensitivity and specificity
    after: list[StepEntry]
    plans: dict[str, PlanEntry]
    assumption: str


def summarize_base_rate(problem: BinaryProblem) -> BaseRateSummary:
    """The problem must be at a stated prevalence."""
    return {
        **summarize_binary(problem, problem.applicable()),
        "kind": "base_rate",
        "after_positive": estimate_entry(problem.estimate(parse_measure("precision"))),
        "after_negative": estimate_entry(problem.estimate(parse_measure("false_omission_rate"))),
        "break_even_prevalence": estimate_entry(break_even(problem)),
    }


def summarize_series(
    series: TestsInSeries, population: float, results: Sequence[bool] | None
) -> SequenceSummary:
    return {
        "format": FORMAT,
        "kind": "sequence",
        "population": {"prevalence": series.prevalence, "size": population},
        "confidence_level": series.level,
        "seed": series.seed,
        "tests": [
            {name: estimate_entry(rate) for name, rate in test._asdict().items()}
            for test in series.tests
        ],
        "after": [
            {"results": "".join("-+"[x] for x in run), **estimate_entry(series.after(run))}
            for run in _runs(len(series.tests), results)
        ],
        "plans": {
            name: _plan_entry(series, population, retest_if) for name, retest_if in _PLANS.items()
        },
        "assumption": _ASSUMPTION,
    }


def _runs(tests: int, results: Sequence[bool] | None) -> list[Sequence[bool]]:
    """Each step of the `results`. Without those: every run of few tests, or the positive run."""
    if results is None and tests <= _MOST_TESTS_LISTED:
        lengths = range(1, tests + 1)
        return [run for n in lengths for run in itertools.product((True, False), repeat=n)]
    whole = results or [True] * tests
    return [whole[: n + 1] for n in range(len(whole))]


def _plan_entry(series: TestsInSeries, population: float, retest_if: bool) -> PlanEntry:
    def entry(measure: str) -> EstimateEntry:
        return estimate_entry(series.measure(measure, retest_if))

    return {
        "sensitivity": entry("sensitivity"),
        "specificity": entry("specificity"),
        "precision": entry("precision"),
        "npv": entry("npv"),
        "tests_given": [population * share for share in series.shares_tested(retest_if)],
    }
