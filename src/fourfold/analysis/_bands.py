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

_PROBES = 4  # the thresholds, per class, at which effective sample sizes are computed
# Directions on a sphere. The azimuth shares z between tpr and fpr; the elevation is prevalence's.
_AZIMUTHS = np.linspace(0, 2 * math.pi, 16, endpoint=False)
_ELEVATIONS = np.radians([0, -15, 15, -30, 30, -50, 50, -90, 90])
_GRID = np.unique(np.r_[np.linspace(0, 1, 201)[1:], np.geomspace(1e-5, 0.01, 31)])


class Band(NamedTuple):
    """The lower and upper limits of a curve's height at each `x`."""

    x: Floats
    low: Floats
    high: Floats


def band(problem: BinaryProblem, across: str, up: str, is_stepped: bool) -> Band | None:
    """The band around the curve of measure `up` against `across`, or None if there is none.

    The curve is redrawn with tpr, fpr and prevalence at their Wilson limits for z₁, z₂ and z₃,
    over a grid of points on the sphere z₁² + z₂² + z₃² = z². The band is the envelope of those
    curves. Prevalence moves only if it was sampled and a measure depends on it. This is the
    project's own extension to curves of Newcombe's (2011) propagation of imprecision.

    With `is_stepped` the curve is read as a step function, and otherwise it is interpolated.
    """
    curve = sweep(problem, ("tpr", "fpr"), thinned=True)
    sizes = _effective_sizes(problem, curve["tpr"], curve["fpr"])
    if sizes is None:
        return None
    x_spec, y_spec = parse_measure(across), parse_measure(up)
    prevalence = problem.estimate(parse_measure("prevalence"))
    matters = x_spec.measure.depends_on_prevalence or y_spec.measure.depends_on_prevalence
    varies = matters and not math.isnan(prevalence.low)
    elevations = _ELEVATIONS if varies else _ELEVATIONS[:1]
    cases = effective_trials(prevalence) if varies else 1
    z, heights = normal_quantile(problem.confidence_level), []
    # A radius of 0 gives the observed curve.
    for radius, elevation, azimuth in [(0, 0, 0), *itertools.product([z], elevations, _AZIMUTHS)]:
        z_rates = radius * math.cos(elevation)
        tpr = wilson_limit(curve["tpr"], sizes[0], z_rates * math.cos(azimuth))
        fpr = wilson_limit(curve["fpr"], sizes[1], z_rates * math.sin(azimuth))
        positives = wilson_limit(prevalence.value, cases, radius * math.sin(elevation))
        cells = ConfusionCounts.at_rates(positives, tpr, fpr)
        x, y = np.maximum.accumulate(x_spec.compute(cells)), y_spec.compute(cells)
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        if is_stepped:
            heights.append(y[np.minimum(x.searchsorted(_GRID - 1e-12), len(x) - 1)])
        else:
            heights.append(np.interp(_GRID, x, y))
    return Band(_GRID, np.min(heights, axis=0), np.max(heights, axis=0))


def _effective_sizes(
    problem: BinaryProblem, tpr: Floats, fpr: Floats
) -> list[Floats | float] | None:
    """Each class's effective sample size along the curve, or None if a rate has no interval.

    With weights or clusters, it is the size that the rate's own interval implies at a few
    thresholds, and is interpolated between them.
    """
    evidence = problem.evidence
    if evidence.origin != "observed":
        return None
    if not (evidence.weighted or evidence.joint):
        return [side.sorted.rows for side in problem.ranking.sides]
    probes = [
        problem.at_threshold(cut) for cut in thinned_cuts(problem.ranking, _PROBES, 0).tolist()
    ]
    sizes: list[Floats | float] = []
    for name, rates in (("tpr", tpr), ("fpr", fpr)):
        found = [probe.estimate(parse_measure(name)) for probe in probes]
        if any(math.isnan(one.low) for one in found):
            return None
        probed_rates = [one.value for one in found]
        sizes.append(np.interp(rates, probed_rates, [effective_trials(one) for one in found]))
    return sizes
