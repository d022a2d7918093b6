"""Pointwise confidence bands around a curve of one count measure against another."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Floats
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._sweep import sweep, thinned_cuts
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import parse_measure
from fourfold.uncertainty._proportions import effective_trials, normal_quantile, wilson_limit

_PROBES = 4  # per class, at which weights and clusters are allowed for
_TURNS = np.linspace(0, 2 * math.pi, 16, endpoint=False)
_TILTS = np.radians([0, -15, 15, -30, 30, -50, 50, -90, 90])
_PLACES = np.unique(np.r_[np.linspace(0, 1, 201)[1:], np.geomspace(1e-5, 0.01, 31)])


class Band(NamedTuple):
    x: Floats
    low: Floats
    high: Floats


def band(problem: BinaryProblem, across: str, up: str, is_stepped: bool) -> Band | None:
    """The envelope of the curve when tpr, fpr and prevalence move to Wilson limits of one z."""
    names = "tpr", "fpr"
    curve = sweep(problem, names, thinned=True)
    trials = _trials(problem, curve["tpr"], curve["fpr"])
    if trials is None:
        return None
    x_of, y_of = parse_measure(across), parse_measure(up)
    prevalence = problem.estimate(parse_measure("prevalence"))
    moves = x_of.measure.depends_on_prevalence or y_of.measure.depends_on_prevalence
    tilts = _TILTS if moves and not math.isnan(prevalence.low) else _TILTS[:1]
    cases = effective_trials(prevalence) if len(tilts) > 1 else 1
    z, heights = normal_quantile(problem.confidence_level), []
    for reach, tilt, turn in [(0, 0, 0), *itertools.product([z], tilts, _TURNS)]:
        steps = reach * math.cos(tilt) * np.array([math.cos(turn), math.sin(turn)])
        tpr, fpr = map(wilson_limit, (curve[name] for name in names), trials, steps)
        ill = wilson_limit(prevalence.value, cases, reach * math.sin(tilt))
        cells = ConfusionCounts.at_rates(ill, tpr, fpr)
        x, y = np.maximum.accumulate(x_of.compute(cells)), y_of.compute(cells)
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        if is_stepped:
            heights.append(y[np.minimum(x.searchsorted(_PLACES - 1e-12), len(x) - 1)])
        else:
            heights.append(np.interp(_PLACES, x, y))
    return Band(_PLACES, np.min(heights, axis=0), np.max(heights, axis=0))


def _trials(problem: BinaryProblem, tpr: Floats, fpr: Floats) -> list[Floats | float] | None:
    """What each class is worth in independent rows, at each point of the curve."""
    evidence = problem.evidence
    if evidence.origin != "observed":
        return None
    if not (evidence.weighted or evidence.joint):
        return [side.sorted.rows for side in problem.ranking.sides]
    views = [
        problem.at_threshold(cut) for cut in thinned_cuts(problem.ranking, _PROBES, 0).tolist()
    ]
    trials: list[Floats | float] = []
    for name, rates in (("tpr", tpr), ("fpr", fpr)):
        found = [view.estimate(parse_measure(name)) for view in views]
        if any(math.isnan(one.low) for one in found):
            return None
        trials.append(np.interp(rates, [x.value for x in found], [*map(effective_trials, found)]))
    return trials
