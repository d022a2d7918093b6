"""Checks a loaded tally's invariants. A tally made from rows meets them by construction."""

import numpy as np

from fourfold._arrays import Array
from fourfold.tallies._classes import Label
from fourfold.tallies._joint import AnyTally, LabelSetTally, WholeRows
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import Scale, ScoreTally
from fourfold.tallies._weight_sums import MOST_ROWS, WeightSums


def check_integrity(tally: AnyTally) -> None:
    """Raise `ValueError` if the tally could not have come from rows."""
    labels = tally.classes.labels
    named = (*labels, *tally.classes.order)
    _require(all(isinstance(label, Label) for label in named), "a label is of no known type")
    _require(len(set(labels)) == len(labels), "a label is repeated")
    _require(isinstance(tally.classes.pos_label, Label | None), "pos_label is of no known type")
    _require(isinstance(tally.dropped, int) and tally.dropped >= 0, "the dropped rows are no count")
    if isinstance(tally, ScoreTally):
        for part in tally.by_class:
            _check_scores(part.scores, tally.scale, len(part.scores))
            rises = np.greater_equal if part.sums is None else np.greater
            _require(rises(part.scores[1:], part.scores[:-1]).all(), "the scores are out of order")
            if part.sums is not None:
                _check_sums(part.sums, len(part.scores))
        if tally.pairs is not None:
            check_integrity(tally.pairs)
            rows = tally.pairs.sums.gather(tally.pairs.actual, len(labels)).rows.tolist()
            _require(rows == [x.rows for x in tally.by_class], "the pairs do not fit the scores")
        return
    size = len(tally.sums.rows)
    _check_sums(tally.sums, size)
    if isinstance(tally, PairTally):
        _check_codes(tally.actual, len(labels), size)
        _check_codes(tally.predicted, len(labels) + tally.classes.may_abstain, size)
    else:
        _check_rows(tally, size)


def _check_rows(tally: WholeRows, size: int) -> None:
    n_labels, is_sets = len(tally.classes.labels), isinstance(tally, LabelSetTally)
    is_paired = tally.scale and (tally.scale.is_confidence or tally.scale.answered_only)
    if is_paired or tally.classes.may_abstain:
        _require(tally.decisions is not None, "the predictions are absent")
    for codes in (x for x in (tally.actual, tally.decisions) if x is not None):
        if is_sets:
            _check_codes(codes, size * n_labels, len(codes))
            _require((codes[1:] > codes[:-1]).all(), "the labels are out of order")
        else:
            may_abstain = codes is not tally.actual and tally.classes.may_abstain
            _check_codes(codes, n_labels + may_abstain, size)
    if tally.scale is not None:
        columns = (n_labels,) if is_sets else tally.output.shape[1:2]
        _check_scores(tally.output, tally.scale, size, *columns)
    keys = tally.cluster_keys
    _require((keys is None) == (tally.cluster is None), "the clusters have no names")
    if keys is not None and tally.cluster is not None:
        _require(keys.ndim == 1 and (keys[1:] > keys[:-1]).all(), "the clusters are out of order")
        _check_codes(tally.cluster, len(keys), size)


def _check_sums(sums: WeightSums, size: int) -> None:
    for array, dtype in zip(sums.arrays, (np.int64, np.float64, np.float64), strict=False):
        _require(array.shape == (size,) and array.dtype == dtype, "the counts do not fit the cells")
        _require((np.isfinite(array) & (array >= 0)).all(), "a count is negative or not finite")
    _require(sums.rows.sum(dtype=float) <= MOST_ROWS, "there are too many rows")


def _check_codes(codes: Array, n_codes: int, size: int) -> None:
    _require(codes.shape == (size,) and codes.dtype.kind in "iu", "the codes do not fit the rows")
    _require(((codes >= 0) & (codes < n_codes)).all(), "a code has no label")


def _check_scores(scores: Array, scale: Scale, *shape: int) -> None:
    fits = scores.shape == shape and scores.dtype == scale.dtype and scores.dtype.kind in "iuf"
    _require(fits and not np.isnan(scores).any(), "the scores are not numbers of the stated type")
    if scale.edges is not None:
        _require((np.diff(scale.edges) > 0).all(), "the edges are out of order")
        _require((np.isin(scores, scale.edges) | np.isinf(scores)).all(), "a score is no edge")
    if scale.grades is not None:
        _require(np.isin(scores, np.arange(len(scale.grades)) + 1).all(), "a score is no grade")
    in_range = not scale.probabilities or ((scores >= 0) & (scores <= 1)).all()
    _require(in_range, "a probability is outside 0 to 1")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
