"""Chooses the threshold again in each resample, and judges it on the rows left out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._wording import percent
from fourfold.analysis._binary_estimates import fallback_parameters
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._sweep import from_nothing, ranks_from_nothing
from fourfold.analysis.thresholds._goal import Goal, best_of
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import MeasureSpec
from fourfold.tallies._ranking import Ranked
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._bootstrap import percentiles, times_drawn
from fourfold.uncertainty._cell_sample import effective_count
from fourfold.uncertainty._estimate import Estimate

RESAMPLES = 500
_BATCH = 100
_ALL_THRESHOLDS = 1000  # per class; beyond this they are thinned
_MOST_UNITS = 20_000  # rows or clusters; beyond this they are dealt into random groups
_GROUPS = 500
_METHOD = "out_of_bag"


@dataclass(frozen=True, eq=False)
class OutOfBagTrials:
    """For each resample in which some threshold met the goal: that one, and the cells left out."""

    problem: BinaryProblem  # at the chosen threshold
    thresholds: Array
    tables: Floats

    def estimate(self, spec: MeasureSpec) -> Estimate:
        """The measure on all the left-out rows pooled; a mean would flatter a ratio of few."""
        spec = spec.completed(**fallback_parameters(self.problem))
        apparent = self.problem.estimate(spec)

        def measure(tables: Floats) -> Any:
            return spec.compute(
                ConfusionCounts.along_last_axis(self.problem.table.in_population(tables))
            )

        value, each = float(measure(self.tables.sum(axis=0))), measure(self.tables)
        each = each[~np.isnan(each)]
        if not len(each) or np.isnan(apparent.low):
            return self._without_interval(value, apparent.note)
        # Resamples do not vary where the sample has no errors, so the apparent interval counts too.
        low, high = percentiles(each, self.problem.confidence_level)
        low, high = min(low, apparent.low, value), max(high, apparent.high, value)
        return Estimate(
            value, float(low), float(high), self.problem.confidence_level, _METHOD, self._note
        )

    @property
    def spread(self) -> Estimate:
        """The median of the thresholds, and their middle share."""
        ranking = self.problem.ranking
        beyond = -np.inf if ranking.scale.lower_is_positive else np.inf
        ordered = np.sort(
            np.where(self.thresholds != self.thresholds, beyond, self.thresholds).astype(float)
        )
        if not len(ordered):
            return self._without_interval(np.nan, None)
        low, high = map(float, percentiles(ordered, self.problem.confidence_level))
        median = float(ordered[len(ordered) // 2])
        return Estimate(median, low, high, self.problem.confidence_level, _METHOD, self._note)

    def _without_interval(self, value: float, reason: str | None) -> Estimate:
        note = self._note or reason or "Undefined: too few rows are left out of the resamples."
        return Estimate(value, confidence_level=self.problem.confidence_level, note=note)

    @property
    def _note(self) -> str | None:
        failed = 1 - len(self.thresholds) / RESAMPLES
        text = (
            f"No threshold met the goal in {percent(failed)} of the resamples, which are left out."
        )
        return text if failed else None


def run_trials(problem: BinaryProblem, goal: Goal) -> OutOfBagTrials:
    ranking, random = problem.ranking, np.random.default_rng(problem.seed)
    assert problem.threshold is not None
    chosen = ranking.ranks_at(problem.threshold)
    sides = zip(ranking.sides, chosen, strict=True)
    cuts = ranking.distinct(*(side.scores[_thinned(side.size, rank)] for side, rank in sides))
    units = (
        _cluster_units(problem, cuts, random)
        if problem.clusters
        else _row_units(problem, cuts, random)
    )
    choices, tables = [], []
    for _ in range(RESAMPLES // _BATCH):
        times = times_drawn(random, units.shape[1], _BATCH).T
        drawn, left_out = (_tables_by_threshold(units @ share) for share in (times, times == 0))
        is_best = best_of(
            goal.merit(ConfusionCounts.along_last_axis(problem.table.in_population(drawn)))
        )
        found = np.flatnonzero(is_best.any(axis=1))
        points = is_best.argmax(axis=1)[found]
        choices.append(points)
        tables.append(left_out[found, points])
    thresholds = from_nothing(ranking, cuts)[np.concatenate(choices)]
    return OutOfBagTrials(problem, thresholds, np.concatenate(tables))


def tightened(goal: Goal, problem: BinaryProblem, bounds: tuple[float, ...]) -> Goal:
    """A goal without a guarantee, whose limits keep the margins that the guarantee asked for."""
    limits = []
    for limit, bound in zip(goal.limits, bounds, strict=True):
        margin = float(limit.spec.compute(problem.float_cells)) - bound
        limits.append(replace(limit, bound=limit.bound + margin) if np.isfinite(margin) else limit)
    return Goal(goal.objective, tuple(limits))


def _thinned(size: int, chosen: int) -> Ints:
    """Ranks spread over the whole class, and ever closer together near the chosen one."""
    if size <= _ALL_THRESHOLDS:
        return np.arange(size)
    steps = np.geomspace(1, size, 150)
    ranks = np.concatenate([np.linspace(0, size - 1, 200), chosen - steps, chosen - 1 + steps])
    return np.unique(ranks.round().clip(0, size - 1).astype(np.intp))


def _tables_by_threshold(cells: Floats) -> Floats:
    """From a column per resample of what each cut adds, to tables by resample and threshold."""
    added = cells.T.reshape(cells.shape[1], 2, -1)
    flagged, rest = np.zeros((2, len(added), 2, added.shape[-1] + 1))
    flagged[..., 1:] = added.cumsum(axis=-1)
    rest[..., :-1] = added[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return np.stack([flagged[:, 0], rest[:, 0], flagged[:, 1], rest[:, 1]], axis=-1)


def _row_units(problem: BinaryProblem, cuts: Array, random: np.random.Generator) -> Any:
    """A sparse matrix of weight by cell and by unit of resampling."""
    from scipy.sparse import csr_array

    ranking = problem.ranking
    sides = zip(ranking.sides, ranks_from_nothing(ranking, cuts), strict=True)
    sums = WeightSums.concatenate([_mass_between(side, ranks) for side, ranks in sides])
    rows = sums.rows
    if sums.weights is not None and sums.squares is not None:
        rows = effective_count(sums.weights, sums.squares).round().astype(np.int64)
    scales = sums.amounts / np.maximum(rows, 1)
    if rows.sum() > _MOST_UNITS:
        return csr_array(random.multinomial(rows, np.full(_GROUPS, 1 / _GROUPS)) * scales[:, None])
    cells = np.repeat(np.arange(len(rows)), rows)
    return csr_array((scales[cells], (cells, np.arange(len(cells)))), shape=(len(rows), len(cells)))


def _mass_between(side: Ranked, ranks: Ints) -> WeightSums:
    if side.sums is None:
        return WeightSums(np.diff(ranks))
    return side.sums.gather(np.repeat(np.arange(len(ranks) - 1), np.diff(ranks)), len(ranks) - 1)


def _cluster_units(problem: BinaryProblem, cuts: Array, random: np.random.Generator) -> Any:
    from scipy.sparse import csr_array

    assert problem.clusters is not None
    tally, ranking = problem.clusters.tally, problem.ranking
    first_cut = ranking.first_cut_flagging(tally.output, cuts)
    cells = first_cut + len(cuts) * ~problem.clusters.is_positive
    units, size = problem.clusters.of_row, problem.clusters.size
    if size > _MOST_UNITS:
        units, size = (random.permutation(size) % _GROUPS)[units], _GROUPS
    return csr_array(
        (tally.sums.amounts.astype(float), (cells, units)), shape=(2 * len(cuts), size)
    )
