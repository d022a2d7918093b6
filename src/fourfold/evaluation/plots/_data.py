"""What the plots of a two-class result draw. None of it grows with the rows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold.analysis._bands import band
from fourfold.analysis._binary_estimates import break_even
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._sweep import parse_count_measure, sweep, thinned_cuts
from fourfold.errors import InputError
from fourfold.inputs._settings import one_of
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._records import CountMeasure
from fourfold.measures._registry import parse_measure

# For each curve: the measure across, the measure up, and the one that sums it up.
CURVES = {
    "roc": ("fpr", "tpr", "roc_auc"),
    "precision_recall": ("recall", "precision", "average_precision"),
    "det": ("fpr", "fnr", None),
    "gain": ("flag_rate", "recall", None),
    "lift": ("flag_rate", "lift", None),
}
_FARTHEST = 1e300  # that an axis can show
_MOST_BARS = 40


def curve_series(
    problem: BinaryProblem, kind: str, label: object, with_band: bool
) -> dict[str, Any]:
    problem.require_scores("A curve")
    problem.require_both_classes("there is no curve")
    across, up, overall = CURVES[kind]
    columns, cells = sweep(problem, (across, up), thinned=True), problem.float_cells
    rates = np.unique(np.r_[np.linspace(1e-6, 1, 50), np.geomspace(1e-6, 1, 50)])
    guess = ConfusionCounts.at_rates(cells.positives / cells.total, rates, rates)
    is_stepped = kind == "precision_recall"
    return {
        "label": label,
        "x": columns[across],
        "y": columns[up],
        "band": band(problem, across, up, is_stepped) if with_band else None,
        "chance": [parse_measure(name).compute(guess) for name in (across, up)],
        "point": [parse_measure(x).compute(cells) for x in (across, up)]
        if problem.has_table
        else None,
        "overall": overall and problem.estimand(parse_measure(overall)).value,
        "level": problem.confidence_level,
    }


def score_axis(problem: BinaryProblem, scale: object = None) -> dict[str, Any]:
    """Its range leaves out far outliers, which would squeeze the rest into a corner."""
    problem.require_scores("This plot")
    ranking = problem.ranking
    cuts = [side.scores[side.spread(200, 0)].astype(float) for side in ranking.sides]
    finite = [np.sort(some[abs(some) < _FARTHEST]) for some in cuts]
    finite = [some for some in finite if len(some)] or [np.zeros(1)]
    low, high = min(x[0] for x in finite), max(x[-1] for x in finite)
    inner = min(x[len(x) // 50] for x in finite), max(x[-1 - len(x) // 50] for x in finite)
    chosen = _scale(finite) if scale is None else one_of(scale, "scale", ("linear", "log"))
    if chosen == "log":
        above = [some[some > 0] for some in finite if some[-1] > 0]
        if not above:
            raise InputError("No score is above 0, so there can be no log scale.")
        low = max(min(x[0] for x in above), min(x[len(x) // 50] for x in above) / 10, high / 1e12)
        low = min(low, high / 10)
    elif reach := (inner[1] - inner[0]) / 2:
        low, high = max(low, inner[0] - reach), min(high, inner[1] + reach)
    threshold = problem.threshold
    is_shown = threshold is not None and abs(threshold) < _FARTHEST
    is_shown &= chosen == "linear" or (threshold or 0) > 0
    if threshold is not None and is_shown:
        low, high = min(low, threshold), max(high, threshold)
    if ranking.scale.probabilities and high - low > 0.5 and chosen == "linear":
        low, high = 0, 1
    if high - low <= 1e-12 * abs(high):
        low, high = low - max(abs(low) / 100, 0.5), high + max(abs(high) / 100, 0.5)
    return {
        "name": problem.score_name,
        "range": (float(low), float(high)),
        "threshold": float(threshold) if threshold is not None and is_shown else None,
        "spelt": problem.format_threshold(threshold) if threshold is not None and is_shown else "",
        "lower_is_positive": ranking.scale.lower_is_positive,
        "scale": chosen,
    }


def _scale(quantiles: list[Floats]) -> str:
    """A log scale, if a linear one would put most of a class into its first tenth."""
    if any(
        len(some) < _MOST_BARS / 2 or some[0] < 0 or some[len(some) // 4] == 0 for some in quantiles
    ):
        return "linear"
    top = max(some[-1 - len(some) // 20] for some in quantiles)
    is_piled_high = any(some[len(some) // 2] > top / 2 for some in quantiles)
    is_piled_low = any(some[len(some) * 4 // 5] < top / 10 for some in quantiles)
    return "log" if is_piled_low and not is_piled_high else "linear"


def distributions(problem: BinaryProblem, scale: object = None) -> dict[str, Any]:
    """The share of each class in each bar. The end bars hold whatever lies beyond them."""
    axis, ranking = score_axis(problem, scale), problem.ranking
    low, high = axis["range"]
    distinct = np.unique(thinned_cuts(ranking, _MOST_BARS + 1, 0).astype(float))
    inside = distinct[(low <= distinct) & (distinct <= high)]
    gaps = np.diff(inside)
    bars = _MOST_BARS if problem.evidence.rows > 400 else _MOST_BARS // 2
    divide = axis["threshold"]
    if axis["scale"] == "log":
        edges = np.geomspace(low, high, bars + 1)
    elif len(distinct) <= _MOST_BARS and len(gaps) and (high - low) / gaps.min() <= _MOST_BARS:
        step = gaps.min()  # a rating scale gets a bar for each rating
        first = inside[0] - step * round((inside[0] - low) / step)
        edges = first + step * (np.arange(round((high - first) / step) + 2) - 0.5)
        if divide in inside:  # a bar is flagged whole
            divide += step / 2 if axis["lower_is_positive"] else -step / 2
    else:
        edges = low + (high - low) * np.arange(bars + 1) / bars
    hits, alarms = np.array([ranking.ranks_at(edge) for edge in edges[1:-1].tolist()]).T
    cells, sides = problem.cells_at(hits, alarms), problem.evidence.sides
    first, last = (0, 1) if axis["lower_is_positive"] else (1, 0)
    shares = {
        name: abs(np.diff(np.r_[first, parse_measure(rate).compute(cells), last]))
        for name, rate in (("positive", "tpr"), ("negative", "fpr"))
    }
    return axis | {
        "edges": edges,
        "divide": divide,
        "shares": shares,
        "labels": {"positive": sides.positive, "negative": sides.negative},
        "overflows": (bool(distinct[0] < edges[0]), bool(distinct[-1] > edges[-1])),
    }


def prevalence_curves(problem: BinaryProblem) -> dict[str, Any]:
    """The predictive values at every prevalence. Their limits follow Bayes' rule as they do."""
    problem.require_table("This plot")
    even = problem.at_prevalence(0.5, None)
    own = problem.cells.positives / problem.cells.total
    least = min(1e-4 if own < 0.01 else 1e-3, 10.0 ** math.floor(math.log10(own) - 0.3))
    most = max(0.99 if own < 0.9 else 0.999, 1 - max((1 - own) / 2, 1e-12))
    odds = np.geomspace(least / (1 - least), most / (1 - most), 200)
    curves = {}
    for name, factor in (("precision", odds), ("npv", 1 / odds)):
        found = even.estimate(parse_measure(name))
        shares: Floats = np.array([[found.value], [found.low], [found.high]])
        curves[name] = factor * shares / (factor * shares + (1 - shares))
    return {
        "prevalences": odds / (1 + odds),
        "curves": curves,
        "own": own,
        "at_own": {name: problem.estimate(parse_measure(name)).value for name in curves},
        "break_even": break_even(problem).value,
    }


def f1_surface() -> dict[str, Any]:
    rates = np.linspace(0.002, 1, 150)
    recall, precision = np.meshgrid(rates, rates)
    cells = ConfusionCounts(np.ones_like(recall), 1 / recall - 1, 1 / precision - 1, 0)
    return {"rates": rates, "f1": parse_measure("f1").compute(cells)}


def cells_used(names: Iterable[object]) -> list[dict[str, Any]]:
    """For a share, its numerator and denominator; for the rest, the cells that move it."""
    entries = []
    for name in names:
        spec = parse_count_measure(name)
        measure = spec.measure
        assert isinstance(measure, CountMeasure)
        if not spec.is_complete:
            raise InputError(f"{measure.name} needs its parameters, as in 'fbeta(beta=2)'.")
        base = np.array([7.0, 3, 2, 11])
        moved = spec.compute(ConfusionCounts(*(base + np.eye(4)).T)) != spec.compute(
            ConfusionCounts(*base)
        )
        used = [cell for cell, does in zip(ConfusionCounts._fields, moved, strict=True) if does]
        shares = [x.part.cells for x in measure.proportions]
        is_share = measure.formula in (f"{x.part} / {x.whole}" for x in measure.proportions)
        entries.append(
            {
                "name": spec.key,
                "formula": measure.formula,
                "used": used,
                "numerator": list(shares[0]) if is_share else None,
            }
        )
    return entries
