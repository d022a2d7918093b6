"""Findings on probabilities that cannot be taken at their word."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import argument, counted, decimal, percent, quoted
from fourfold.analysis._finding import Finding
from fourfold.measures._forecasts import BINS, Forecasts
from fourfold.measures._probabilities import mean_loss
from fourfold.measures._registry import parse_measure
from fourfold.tallies._scores import ROUNDING_PAST_ENDS

if TYPE_CHECKING:
    from fourfold.analysis._binary_problem import BinaryProblem
    from fourfold.analysis._multi_problem import MultiProblem

_FALSE_ALARMS = 0.01  # for each of the three measures
_FEWEST_TO_SUSPECT = 5  # rows
# Per measure: what is right, and the least distance from it that is worth a warning.
_TARGETS = {
    "calibration_intercept": (0, 0.2),
    "calibration_slope": (1, 0.2),
    "calibration_error": (0.02, 0.02),
}


def clipping_findings(is_clipped: bool) -> Iterator[Finding]:
    if is_clipped:
        yield Finding(
            "probabilities_clipped",
            f"Some probabilities were outside 0 to 1 by at most {ROUNDING_PAST_ENDS:g}, as "
            "rounding can leave them. They were clipped to 0 or 1.",
        )


def confidence_findings(problem: BinaryProblem) -> Iterator[Finding]:
    """The probability of the predicted class is never below a half, and ranks nothing."""
    evidence, ranking = problem.evidence, problem.ranking
    if not ranking.scale.probabilities or evidence.rows < _FEWEST_TO_SUSPECT:
        return
    is_always_predicted = evidence.table is not None and not evidence.table.rows[1::2].any()
    is_high = all(side.size and side.scores.min() >= 0.5 for side in ranking.sides)
    if is_high and not is_always_predicted:
        yield Finding(
            "probability_looks_like_confidence",
            "No probability is below 0.5. If this is the confidence in the predicted class, and "
            "not the probability of the positive one, these figures are wrong: give it as "
            f"{argument('y_confidence')}, beside {argument('y_pred')}.",
        )


def calibration_findings(problem: BinaryProblem) -> Iterator[Finding]:
    sums = problem.evidence.distinct_scores[2]
    yield from _certain_and_wrong(
        int(sums.rows[problem.forecasts(sums.rows.astype(float)).impossible].sum())
    )
    yield from _miscalibrated(problem, "The probabilities", "positive", _FALSE_ALARMS)


def top_class_findings(problem: MultiProblem) -> Iterator[Finding]:
    subject = "The confidence scores" if problem.has_confidence else "The top class's probabilities"
    yield from _miscalibrated(problem.top_class, subject, "right", _FALSE_ALARMS)


def multi_calibration_findings(problem: MultiProblem) -> Iterator[Finding]:
    rows, impossible, sums = problem.rows, 0, np.zeros((4, problem.evidence.size))
    design = problem.row_design
    for some, stated, actual in rows.chunks():
        is_impossible = (stated == 0) & actual
        is_impossible |= problem.is_of_sets & (stated == 1) & ~actual
        impossible += int(rows.sums.rows[some][is_impossible.any(axis=1)].sum())
        # Two cheap tests, of level and of spread (Spiegelhalter 1986), pick the class to look at.
        shares = design.weights[some, None] / design.total
        gaps = shares * (actual - stated)
        noise = shares * (design.each[some, None] / design.total) * stated * (1 - stated)
        lean = 2 * stated - 1
        sums += [term.sum(axis=0) for term in (gaps, gaps * lean, noise, noise * lean**2)]
    yield from _certain_and_wrong(impossible)
    if not problem.is_of_sets and (found := next(top_class_findings(problem), None)):
        yield found
        return
    squared_z = np.divide(sums[:2] ** 2, sums[2:], out=0 * sums[2:], where=sums[2:] > 1e-200)
    code = int(squared_z.max(axis=0).argmax())
    subject = f"The probabilities of {quoted(rows.labels[code])}"
    yield from _miscalibrated(
        problem.for_class(code), subject, "positive", _FALSE_ALARMS / rows.size
    )


def _certain_and_wrong(rows: int) -> Iterator[Finding]:
    if rows:
        yield Finding(
            "certain_and_wrong",
            f"In {counted(rows, 'row')}, what happened was given a probability of 0, so log loss "
            "is infinite. If the probabilities were rounded, save more digits.",
        )


def _miscalibrated(
    problem: BinaryProblem, subject: str, outcome: str, error: float
) -> Iterator[Finding]:
    sample, strict = problem.by_score, replace(problem, confidence_level=1 - error)
    forecasts = problem.forecasts(sample.in_population(sample.weights))
    rough = forecasts.rough

    def departure(name: str) -> float | None:
        """The measure's value, if it is clearly off and by enough to matter."""
        (target, least), spec = _TARGETS[name], parse_measure(name)
        if not abs(spec.compute(rough) - target) >= least:
            return None
        found = strict.estimate(spec)
        return found.value if found.low > target or found.high < target else None

    faults = []
    if (intercept := departure("calibration_intercept")) is not None:
        faults.append(_level(forecasts, forecasts.weights, intercept < 0, "cases", outcome))
    if (slope := departure("calibration_slope")) is not None:
        shape = "too timid, and should lie further apart" if slope > 1 else "too extreme"
        shape = "the wrong way round" if slope < 0 else shape
        faults.append(f"{shape}: the calibration slope is {decimal(slope)}, where 1 is right")
    if not faults and (departure("calibration_error") or -math.inf) > 0.02:
        worst = int(abs(forecasts.gaps).argmax())
        weights = forecasts.weights * (forecasts.even_bins == worst)
        subject += f" from {worst / BINS:g} to {(worst + 1) / BINS:g}"
        faults.append(_level(forecasts, weights, forecasts.gaps[worst] < 0, "those cases", outcome))
    if faults:
        yield Finding("miscalibrated", f"{subject} are {'. They are also '.join(faults)}.")


def _level(forecasts: Forecasts, weights: Floats, is_high: bool, cases: str, outcome: str) -> str:
    stated = mean_loss(weights, forecasts.probabilities)
    observed = weights[: forecasts.positive_cells].sum() / weights.sum()
    return (
        f"too {'high' if is_high else 'low'}: they average {percent(stated)}, but "
        f"{percent(observed)} of {cases} are {outcome}"
    )
