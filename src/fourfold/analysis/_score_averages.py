"""A measure of scores or probabilities over many classes, from each class's own two-class study."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._gradients import cell_gradient, row_cells
from fourfold.measures._pooling import mean_terms
from fourfold.measures._records import ProbabilityMeasure
from fourfold.measures._registry import MeasureSpec
from fourfold.tallies._kernels import sums_by
from fourfold.tallies._one_vs_rest import OneVsRestData
from fourfold.uncertainty._estimand import Estimand
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._influence import Influence, linear_reach
from fourfold.uncertainty._proportions import Interval, normal_quantile
from fourfold.uncertainty._sampling_design import SamplingDesign

if TYPE_CHECKING:
    from fourfold.analysis._multi_problem import MultiProblem


class _Part(NamedTuple):
    """A class against the rest, or all the classes pooled, with a column for each."""

    problem: BinaryProblem
    is_positive: Bools
    scores: Array

    def cells(self, estimand: Estimand) -> Ints:
        cells = row_cells(
            self.problem, estimand.spec, self.is_positive.ravel(), self.scores.ravel()
        )
        return cells.reshape(len(self.scores), -1)


class _Sums(NamedTuple):
    values: Floats  # per part
    gradients: Floats  # per entry: plain, and scaled so as to give the lower and the upper margins
    unexplained: Floats  # the squared margins of the parts that have no gradient
    widest: Floats  # the margins of any one part, which others could cancel only by chance


@dataclass(frozen=True, eq=False)
class ScoreAverage:
    problem: MultiProblem
    spec: MeasureSpec  # of the two-class measure
    average: str

    @cached_property
    def _rows(self) -> OneVsRestData:
        """As if independent. Clusters are allowed for once, on the sum."""
        rows = self.problem.rows
        return rows if rows.cluster is None else replace(rows, cluster=None)

    @cached_property
    def included(self) -> Bools:
        """The probabilities of a class can be judged even if it is in no row."""
        return self.problem.included | isinstance(self.spec.measure, ProbabilityMeasure)

    def _parts(self) -> Iterator[_Part]:
        problem, rows = self.problem, self._rows
        assert rows.scores is not None
        if self.average != "micro":
            for code in np.flatnonzero(self.included).tolist():
                yield _Part(
                    problem.for_class(code, rows),
                    rows.holds(rows.actual, code),
                    rows.scores[:, code],
                )
            return
        is_positive, scores = rows.indicators(slice(0, rows.entries)), rows.scores
        if not self.included.all():
            is_positive, scores = is_positive[:, self.included], scores[:, self.included]
        columns = scores.shape[1]
        each = replace(rows, sums=rows.sums.apply(lambda array: np.repeat(array, columns)))
        evidence = each.two_class(is_positive.ravel(), scores.ravel())
        cases = 0 if problem.amounts is None else columns * problem.amounts.sum()
        yield _Part(
            BinaryProblem(evidence, problem.confidence_level, population=cases), is_positive, scores
        )

    def _mean(self, values: Floats, support: Floats) -> tuple[float, Floats]:
        """The average, and each part's weight in it before they are scaled to add up to 1."""
        terms, weights = mean_terms(values, support, self.average)
        return float(terms.sum() / weights.sum()) if weights.any() else math.nan, weights

    @cached_property
    def _support(self) -> Floats:
        return np.ones(1) if self.average == "micro" else self.problem.support[self.included]

    @cached_property
    def _sums(self) -> _Sums:
        """One pass, which keeps no class's study."""
        design, z = self.problem.row_design, normal_quantile(self.problem.confidence_level)
        values, gradients = [], np.zeros((3, self._rows.entries))
        unexplained, widest = np.zeros((2, 2))
        for part, support in zip(self._parts(), self._support, strict=True):
            found = part.problem.estimate(self.spec)
            values.append(found.value)
            weight = support if self.average == "weighted" else 1
            if not (math.isfinite(found.value) and weight):
                continue
            margins = weight * np.array([found.value - found.low, found.high - found.value])
            widest, by_cell = np.maximum(widest, margins), self._gradient(part)
            error = math.sqrt(((design.weights * design.each)[:, None] * by_cell**2).sum())
            if error > 1e-12:
                gradients += np.r_[weight, margins / (z * error)][:, None] * by_cell.sum(axis=1)
            else:
                unexplained += margins**2
        return _Sums(np.array(values), gradients, unexplained, widest)

    def _gradient(self, part: _Part) -> Floats:
        estimand = part.problem.estimand(self.spec)
        scale = 1 if estimand.sample.prevalence is None else 1 / estimand.sample.totals.sum()
        return np.asarray(scale * cell_gradient(estimand)[part.cells(estimand)])

    @property
    def values(self) -> Floats:
        return self._sums.values

    @cached_property
    def value(self) -> float:
        return self._mean(self.values, self._support)[0]

    def _influences(self, design: SamplingDesign) -> list[Influence]:
        """Of the three gradients of `_Sums`."""
        rows, (values, gradients, unexplained, _) = self._rows, self._sums
        if not np.isfinite(gradients).all() or not np.isfinite(unexplained).all():
            raise NoIntervalError(f"No interval: a {self.problem.noun} has none.")
        weights = self._mean(values, self._support)[1]
        if self.average == "weighted":  # a row also adds to its class's weight
            excess = np.zeros(rows.size)
            excess[self.included] = np.where(weights > 0, values - self.value, 0)
            entry, label, cell = rows.sparse_cells
            gradients = gradients + sums_by(entry, excess[label] * (cell < 2), rows.entries)
        gradients = gradients / weights.sum()
        largest = abs(gradients[0]).max()
        largest = largest if largest * design.total > 1e-9 else 1 / design.total
        reach = linear_reach(design, np.array([[-largest, largest]]))
        return [Influence(design, gradient, reach) for gradient in gradients]

    def influence(self, design: SamplingDesign) -> Influence:
        return self._influences(design)[0]

    def margins(self, level: float) -> Interval:
        """The classes' own margins, added as their errors are correlated (Zou and Donner 2008).

        Those margins are lopsided and a mean of many is not, so neither is let below z errors.
        """
        plain, *sides = self._influences(self.problem.row_design)
        values, _, unexplained, widest = self._sums
        weights = self._mean(values, self._support)[1]
        unit = (weights.sum() * normal_quantile(level)) ** 2
        variances = [side.variance for side in sides] + unexplained / unit
        variances = np.maximum(np.maximum(variances, widest**2 / unit), plain.variance)
        below, above = plain.z(level) * np.sqrt(variances)
        return below, above

    @cached_property
    def _placed(self) -> list[tuple[Estimand, Ints]]:
        questions = ((part, part.problem.estimand(self.spec)) for part in self._parts())
        return [(estimand, part.cells(estimand)) for part, estimand in questions]

    def statistic(self, weights: Floats) -> float:
        """The value for other weights of the entries."""
        values, support = [], []
        for (estimand, cells), observed in zip(self._placed, self.values, strict=True):
            sample = estimand.sample
            sums = sums_by(cells.ravel(), np.repeat(weights, cells.shape[1]), len(sample.weights))
            values.append(math.nan if math.isnan(observed) else estimand.statistic(sums))
            support.append(sums[: sample.positive_cells].sum())
        return self._mean(np.array(values), np.array(support))[0]
