"""The influence of each row on a measure that pools the four cells of every class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._arrays import Bools, Floats, Ints
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._pooling import Pooling
from fourfold.tallies._kernels import distinct_pairs, sums_by
from fourfold.tallies._one_vs_rest import MulticlassData, OneVsRestData
from fourfold.uncertainty._influence import Influence
from fourfold.uncertainty._proportions import Interval
from fourfold.uncertainty._sampling_design import SamplingDesign

_STEP = 1e-30  # for complex-step differentiation, which is exact to rounding
_NEGLIGIBLE = 1e-6  # deleting less than this share of a cell has a linear effect


@dataclass(frozen=True, eq=False)
class Pooled:
    """A pooled count measure on the `included` classes. Cells 0 to 3 are tp, fn, fp and tn.

    `is_mean` marks a macro or weighted average. Its small classes make it far from linear, so its
    influences get a jackknife correction.
    """

    pooling: Pooling
    evidence: OneVsRestData
    included: Bools
    is_mean: bool

    @cached_property
    def tables(self) -> Floats:
        return self.evidence.tables.amounts.astype(float)

    @cached_property
    def value(self) -> float:
        return float(
            self.pooling.compute(ConfusionCounts.along_last_axis(self.tables[self.included]))
        )

    def statistic(self, weights: Floats) -> float:
        """Compute the measure for other weights of the entries."""
        entry, label, cell = self.evidence.sparse_cells
        tables = sums_by(4 * label + cell, weights[entry], self.tables.size).reshape(-1, 4)
        rest = weights.sum() - tables.sum(axis=1)
        tables = np.c_[tables[:, :3], np.where(rest > 1e-12 * weights.sum(), rest, 0)]
        return float(self.pooling.compute(ConfusionCounts.along_last_axis(tables[self.included])))

    def _terms(self, tables: Floats, label: Ints | slice = slice(None)) -> Floats:
        """Return a row per term and a column per table, with 0 for a class that is left out."""
        with np.errstate(all="ignore"):
            terms = np.array(self.pooling.terms(ConfusionCounts.along_last_axis(tables)))
        return np.where(self.included[label], terms, 0)

    @cached_property
    def _own_terms(self) -> Floats:
        return self._terms(self.tables)

    @cached_property
    def _sums(self) -> Floats:
        return np.asarray(self._own_terms.sum(axis=1))

    def _value_change(self, changes: Floats) -> Floats:
        """Return the change in the value when the summed terms change by each column."""
        with np.errstate(all="ignore"):
            return np.asarray(self.pooling.combine(*(self._sums[:, None] + changes)) - self.value)

    @cached_property
    def _slopes_by_term(self) -> Floats:
        steps = _STEP * np.maximum(abs(self._sums), abs(self._sums).max())
        return np.asarray(self._value_change(1j * np.diag(steps)).imag / steps)

    @cached_property
    def _slopes(self) -> Floats:
        """The derivative by each class's four cells.

        An empty cell gets 0: no row is in it, and the derivative there may be infinite.
        """
        step = _STEP * self.tables[0].sum()
        terms = (self._terms(self.tables + 1j * step * cell).imag / step for cell in np.eye(4))
        slopes = np.stack(
            [np.einsum("t,tk->k", self._slopes_by_term, term) for term in terms], axis=1
        )
        return np.where(self.tables > 0, slopes, 0)

    def influence(self, design: SamplingDesign) -> Influence:
        entry, label, cell = self.evidence.sparse_cells
        slopes = self._slopes
        gradient = sums_by(entry, slopes[label, cell] - slopes[label, 3], self.evidence.entries)

        def jackknife_correction(of_clusters: bool) -> Floats:
            return self._jackknife_correction(design, of_clusters)

        return Influence(
            design,
            gradient + slopes[:, 3].sum(),
            self._reach,
            jackknife_correction if self.is_mean else None,
        )

    def _reach(self, added: Floats) -> Interval:
        """Return the greatest fall and rise from unseen rows of any one class.

        Those rows are all predicted rightly, or are all mistaken for one other class.
        """
        if isinstance(self.evidence, MulticlassData):  # no row is actually of the class "no answer"
            added = np.pad(added, (0, len(self.tables) - len(added)))
        heaviest, added = added.max(), np.broadcast_to(added, len(self.tables))
        as_tn = self._term_changes(3, np.full(len(added), heaviest))
        everywhere = as_tn.sum(axis=1, keepdims=True)

        def change_if_in(cell: int, amounts: Floats) -> Floats:
            """Return, per class, the effect of rows that are in its `cell` and tn for the rest."""
            changes = self._term_changes(cell, amounts) + (everywhere - as_tn) * amounts / heaviest
            return np.nan_to_num(self._value_change(changes), posinf=np.inf, neginf=-np.inf)

        hits, alarms = change_if_in(0, added), change_if_in(2, np.full(len(added), heaviest))
        all_tn = np.nan_to_num(self._value_change(everywhere))
        # A miss in one class is an alarm in another, so the two must not both count the row's tn.
        misses = change_if_in(1, added) - all_tn * added / heaviest
        if not isinstance(self.evidence, MulticlassData):  # a row may have no label, or several
            hits, misses = np.r_[hits, all_tn], np.r_[misses, hits - all_tn]
            alarms = np.r_[alarms, all_tn]
        fall = min(hits.min(), min(misses.min(), 0) + alarms.min(), 0)
        rise = max(hits.max(), max(misses.max(), 0) + alarms.max(), 0)
        return -fall, rise

    def _term_changes(self, cell: int, amounts: Floats) -> Floats:
        """Return the change in each class's terms when `amounts` are added to one of its cells."""
        changed = self._terms(self.tables + amounts[:, None] * np.eye(4)[cell])
        return np.where(self._is_defined, changed - self._own_terms, 0)

    @cached_property
    def _is_defined(self) -> Bools:
        return np.asarray(self._own_terms[1] > 0) if self.is_mean else self.included

    def _jackknife_correction(self, design: SamplingDesign, of_clusters: bool) -> Floats:
        """Return the exact effect of deleting each row or cluster, less its linear approximation.

        It is found class by class and added up. It matters where one row is much of a small class.
        """
        entry, label, cell = self.evidence.sparse_cells
        unit, amounts, whole = entry, design.each[entry], design.each
        piece: Ints = np.arange(len(entry))
        if of_clusters:
            assert design.cluster is not None
            unit, label, piece = distinct_pairs(design.cluster[entry], label, self.evidence.size)
            amounts, whole = design.weights[entry], sums_by(design.cluster, design.weights)
        deleted = sums_by(4 * piece + cell, amounts, 4 * len(unit)).reshape(-1, 4)
        deleted[:, 3] = whole[unit] - deleted.sum(axis=1)
        tables = self.tables[label]
        matters = (deleted > _NEGLIGIBLE * tables).any(axis=1) & self._is_defined[label]
        unit, label, deleted, tables = (
            unit[matters],
            label[matters],
            deleted[matters],
            tables[matters],
        )
        left = np.where(deleted > tables * (1 - 1e-9), 0, tables - deleted)
        lost = -self._value_change(self._terms(left, label) - self._own_terms[:, label])
        linear = (self._slopes[label] * deleted).sum(axis=1)
        return sums_by(unit, np.where(np.isfinite(lost), lost - linear, 0), len(whole))
