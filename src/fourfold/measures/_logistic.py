"""Logistic regression of what happened on the logit of its stated probability (Cox 1958)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold.tallies._kernels import CHUNK

_MOST_STEPS = 1000
_SETTLED = 1e-7  # Newton's error is then about the square of this


@dataclass(frozen=True, eq=False)
class Fit:
    """The log odds are `line[0] + line[1] * logit`. If no line fits, `fault` says why."""

    line: Floats
    fault: str | None = None
    sensitivity: Floats | None = None  # of the estimated term, to the two score equations

    def influence(self, logits: Floats, positive_cells: int) -> tuple[Floats, Floats]:
        """Per cell, how a unit of residual moves the estimate, and the cell's residual."""
        assert self.sensitivity is not None
        is_finite = np.isfinite(logits)
        logits = np.where(is_finite, logits, 0)
        signs = np.where(np.arange(len(logits)) < positive_cells, 1.0, -1.0)
        residuals = signs * _surprise(signs * (self.line[0] + self.line[1] * logits))[0]
        return self.sensitivity[0] + self.sensitivity[1] * logits, residuals * is_finite


def fit_logistic(
    logits: Floats, positive_cells: int, weights: Floats, free_slope: bool, start: Fit | None
) -> Fit:
    """Each class's logits are ascending. Rows that were rightly certain say nothing of the line."""
    sides = []
    for sign, cells in ((1, slice(positive_cells)), (-1, slice(positive_cells, None))):
        some, sums = logits[cells], weights[cells]
        if (sums[some == -sign * np.inf] > 0).any():
            return _no_fit("an outcome was given a probability of 0, which has no logit")
        usable = np.isfinite(some) & (sums > 0)
        sides.append((some, sums) if usable.all() else (some[usable], sums[usable]))
    (ours, _), (theirs, _) = sides
    if not (len(ours) and len(theirs)):
        return _no_fit("a class has no probability between 0 and 1")
    if free_slope and (ours[0] >= theirs[-1] or ours[-1] <= theirs[0]):
        return _no_fit("the classes' probabilities do not overlap, so no slope fits them")
    if start is None or start.fault:
        log_odds = math.log(sides[0][1].sum()) - math.log(sides[1][1].sum())
        start = Fit(np.array([log_odds, 0.0] if free_slope else [0.0, 1.0]))
    return _climb(sides, start.line, free_slope)


def _no_fit(fault: str) -> Fit:
    return Fit(np.full(2, np.nan), fault)


def _surprise(margins: Floats) -> tuple[Floats, Floats]:
    """The chance of the other outcome, and the odds of whichever is the less likely."""
    odds = np.exp(-abs(margins))
    return np.where(margins < 0, 1, odds) / (1 + odds), odds


def _sums(sides: list[tuple[Floats, Floats]], line: Floats) -> tuple[float, Floats, Floats]:
    """The loss, the two score equations and the information."""
    loss, score, moments = 0.0, np.zeros(2), np.zeros(3)
    for sign, (logits, weights) in zip((1, -1), sides, strict=True):
        for start in range(0, len(logits), CHUNK):
            x, w = logits[start : start + CHUNK], weights[start : start + CHUNK]
            margins = sign * (line[0] + line[1] * x)
            surprise, odds = _surprise(margins)
            loss += (w * (np.log1p(odds) - np.minimum(margins, 0))).sum()
            pull, curve = w * surprise, w * odds / (1 + odds) ** 2
            score += sign * np.array([pull.sum(), (pull * x).sum()])
            moments += [curve.sum(), (curve * x).sum(), (curve * x * x).sum()]
    return loss, score, moments


def _climb(sides: list[tuple[Floats, Floats]], line: Floats, free_slope: bool) -> Fit:
    """Newton's method, with each step halved until it does no harm."""
    ends = np.array([end for logits, _ in sides for end in logits[[0, -1]]])

    def size(change: Any) -> float:
        return float(abs(change[0] + change[1] * ends).max())

    loss, score, moments = _sums(sides, line)
    for _ in range(_MOST_STEPS):
        inverse = _inverse(moments, free_slope)
        step = inverse @ score
        if not np.isfinite(step).all():
            break
        if size(step) < _SETTLED * max(size(line), 1):
            line = line + step
            line[abs(line) * [1, abs(ends).max()] < 1e-14] = 0  # what rounding leaves of 0
            return Fit(line, None, _inverse(_sums(sides, line)[2], free_slope)[int(free_slope)])
        step *= min(1, 10 * (1 + size(line)) / size(step))
        while (trial := _sums(sides, line + step))[0] > loss * (1 + 1e-12):
            step /= 2
        line, (loss, score, moments) = line + step, trial
    return _no_fit("the probabilities are too extreme or too alike for a line to be fitted")


def _inverse(moments: Floats, free_slope: bool) -> Floats:
    with np.errstate(all="ignore"):
        total = max(moments[0], np.float64(1e-280))
        if not free_slope:
            return np.array([[1 / total, 0], [0, 0]])
        mean = moments[1] / total
        spread = moments[2] - moments[1] * mean
        spread = spread if spread > 1e-12 * moments[2] else np.nan
        return np.asarray(np.array([[spread / total + mean**2, -mean], [-mean, 1]]) / spread)
