"""Base rates and tests in sequence as plain data."""

import itertools
from collections.abc import Sequence
from typing import Any

from fourfold.analysis._binary_estimates import break_even
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.diagnostics._bayes import DiagnosticAccuracy, TestsInSeries
from fourfold.display._entries import FORMAT, estimate_entry
from fourfold.evaluation.views._binary_summary import summarize_binary
from fourfold.measures._registry import parse_measure

ASSUMPTION = (
    "This assumes that the tests err independently, given the true state. Errors that share a "
    "cause, as a repeat of one test's often do, make a later result worth less than this."
)
PLANS = {"confirm_positives": True, "either_positive": False}  # the result that leads on
PLAN_MEASURES = ("sensitivity", "specificity", "precision", "npv")
_MOST_TESTS_LISTED = 3


def summarize_base_rate(problem: BinaryProblem) -> dict[str, Any]:
    """`study` has a prevalence."""
    precision, omitted = (
        problem.estimate(parse_measure(x)) for x in ("precision", "false_omission_rate")
    )
    return summarize_binary(problem, problem.applicable()) | {
        "kind": "base_rate",
        "after_positive": estimate_entry(precision),
        "after_negative": estimate_entry(omitted),
        "break_even_prevalence": estimate_entry(break_even(problem)),
    }


def _accuracy_entry(test: DiagnosticAccuracy) -> dict[str, Any]:
    return {name: estimate_entry(rate) for name, rate in test._asdict().items()}


def summarize_series(
    series: TestsInSeries, population: float, results: Sequence[bool] | None
) -> dict[str, Any]:
    """With each step of these results or, if there are few tests, every run of results."""
    count = len(series.tests)
    if results is None and count <= _MOST_TESTS_LISTED:
        every = (itertools.product((True, False), repeat=n + 1) for n in range(count))
        runs = list(itertools.chain(*every))
    else:
        runs = [
            (*(results or [True] * count),)[: n + 1] for n in range(len(results or series.tests))
        ]
    return {
        "format": FORMAT,
        "kind": "sequence",
        "population": {"prevalence": series.prevalence, "size": population},
        "confidence_level": series.level,
        "seed": series.seed,
        "tests": [_accuracy_entry(test) for test in series.tests],
        "after": [
            {"results": "".join("-+"[x] for x in run)} | estimate_entry(series.after(run))
            for run in runs
        ],
        "plans": {
            plan: {name: estimate_entry(series.measure(name, leads_on)) for name in PLAN_MEASURES}
            | {"tests_given": [population * x for x in series.shares_tested(leads_on)]}
            for plan, leads_on in PLANS.items()
        },
        "assumption": ASSUMPTION,
    }
