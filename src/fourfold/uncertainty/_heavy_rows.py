"""Cells whose total rests on a few heavily weighted rows, which a sample can miss altogether."""

from typing import NamedTuple

import numpy as np

from fourfold._arrays import Bools, Floats
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._cell_sample import typical_weight
from fourfold.uncertainty._design_effect import expected_weights

_HEAVY = 4  # times the usual weight
_FEW = 10  # rows
_SAME_CLASS, _SAME_FLAG = np.arange(4) ^ 1, np.arange(4) ^ 2


class HeavyRows(NamedTuple):
    """What the heaviest rows of tp, fn, fp and tn, on the last axis, may weigh."""

    weights: Floats
    times: Floats  # that weight over the mean in its class, or in its cell if that is full and less
    are_few: Bools  # whether they are heavy, and the cell weighs less than a few of them


def heavy_rows(table: WeightSums) -> HeavyRows:
    """Infer each cell's heaviest rows from the sums of weights. The rule is this project's own.

    A cell whose rows all weigh the same shows a sampling rate, and a cell of mixed weights may hold
    rows of the greatest such weight. A cell may also hold rows as heavy as are found both elsewhere
    in its class and on its side of the threshold, or as its `expected_weights`.
    """
    assert table.weights is not None
    assert table.squares is not None
    typical = typical_weight(table.weights, table.squares)
    means = table.weights / np.maximum(table.rows, 1)
    is_mixed = typical > means * (1 + 1e-9)
    rarest = np.where(is_mixed | (table.rows < 2), 0, typical).max(axis=-1, keepdims=True)
    own = np.where(is_mixed, np.maximum(typical, rarest), typical)
    shared = np.minimum(own[..., _SAME_CLASS], own[..., _SAME_FLAG])
    weights = np.maximum(np.maximum(own, shared), expected_weights(table))
    totals, rows = (x + x[..., _SAME_CLASS] for x in (table.weights, table.rows))
    times = weights * np.maximum(
        np.divide(rows, totals, out=np.zeros(totals.shape), where=totals > 0),
        np.divide(1, means, out=np.zeros(means.shape), where=table.rows >= _FEW),
    )
    are_few = (times >= _HEAVY - 1e-9) & (table.weights < (_FEW - 1e-9) * weights)
    return HeavyRows(weights, times, are_few)
