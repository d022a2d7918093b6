"""The measures of the k best-ranked cases."""

from functools import partial
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import amount, counted
from fourfold.errors import InputError
from fourfold.inputs._settings import whole
from fourfold.measures._cells import ALL
from fourfold.measures._records import Parameter, ScoreMeasure
from fourfold.measures._roc_steps import RocSteps
from fourfold.measures._scores import dot

PLACES = Parameter(partial(whole, least=1), example=3)


def credit(places: Any, ahead: Any, tied: Any) -> Any:
    """The share of a tied group that the first so many places take in."""
    room = np.clip(places - ahead, 0, tied)
    return np.divide(room, tied, out=np.zeros(room.shape), where=tied > 0)


def _per_case(stairs: RocSteps) -> Floats:
    return (stairs.positives + stairs.negatives) / stairs.cases


def _credits(stairs: RocSteps, k: float) -> Floats:
    ahead = stairs.found() - stairs.hits + stairs.ahead
    tied = stairs.hits + (stairs.through - stairs.ahead)
    return np.asarray(credit(k * _per_case(stairs), ahead, tied))


def _found(stairs: RocSteps, k: float) -> Any:
    """The positives among the first k cases."""
    return dot(stairs.hits, _credits(stairs, k)) / _per_case(stairs)[..., 0]


def _found_gradient(stairs: RocSteps, k: float) -> Floats:
    # One more case on top pushes out one at the edge, which is positive as often as those near it.
    k = min(k, stairs.cases)
    near = min(k**0.7, k / 2)
    first, last = k - near, min(k + near, stairs.cases)
    at_edge = (_found(stairs, last) - _found(stairs, first)) / (last - first)
    credits, per_case = _credits(stairs, k), _per_case(stairs)
    starts = np.r_[0, stairs.found() + stairs.through]
    gaps = np.r_[stairs.ahead, stairs.negatives] - np.r_[0, stairs.through]
    in_gaps = credit(k * per_case, starts, gaps)
    by_cell = np.r_[credits * (1 - at_edge), -credits * at_edge, -in_gaps * at_edge]
    return np.asarray((by_cell - (_found(stairs, k) - k * at_edge) / stairs.cases) / per_case)


def _largest_step(stairs: RocSteps, row_weights: Floats, k: int) -> float:
    """How many positives one more sampled row could bring into the top k, or push out of it."""
    positive, negative = row_weights / _per_case(stairs)
    return float(max(positive, negative * _found(stairs, k) / k) or negative)


def _relevant(stairs: RocSteps, total_positives: int) -> Any:
    return total_positives or (stairs.positives / _per_case(stairs))[..., 0]


def _recall(stairs: RocSteps, k: int, total_positives: int) -> Any:
    return _found(stairs, k) / _relevant(stairs, total_positives)


def _recall_gradient(stairs: RocSteps, k: int, total_positives: int) -> Floats:
    gradient = _found_gradient(stairs, k) / _relevant(stairs, total_positives)
    if not total_positives:
        recall = _recall(stairs, k, 0)
        gradient += recall / (stairs.positives + stairs.negatives)
        gradient[: len(stairs.hits)] -= recall / stairs.positives
    return np.asarray(gradient)


def _precision_remark(stairs: RocSteps, k: int) -> str | None:
    if k <= stairs.cases:
        return None
    return f"With only {counted(stairs.cases, 'case')}, the other places count as negatives."


def _recall_remark(stairs: RocSteps, k: int, total_positives: int) -> str | None:
    ranked = float(_relevant(stairs, 0))
    if total_positives and total_positives < ranked * (1 - 1e-9):
        raise InputError(
            f"total_positives is {total_positives:,}, but {amount(ranked)} of the ranked cases are "
            "positive, counting any weights. Count all the relevant items, retrieved or not."
        )
    return None if ranked or total_positives else "Undefined: no row is actually positive."


TOP_MEASURES = (
    ScoreMeasure(
        name="precision_at_k",
        gist="of the top k, truly positive",
        meaning="The share of the k best-ranked cases that are positive. Cases that tie across "
        "the boundary share the places that are left.",
        formula="(positives in the top k) / k",
        compute=lambda stairs, k: _found(stairs, k) / k,
        gradient=lambda stairs, k: _found_gradient(stairs, k) / k,
        trials=lambda stairs, row_weights, k: k / _largest_step(stairs, row_weights, k),
        remark=_precision_remark,
        intervals=("agresti_coull",),
        parameters={"k": PLACES},
        needs=(ALL,),
    ),
    ScoreMeasure(
        name="recall_at_k",
        gist="of positives, in the top k",
        meaning="The share of the positives that are among the k best-ranked cases. Give "
        "total_positives if some were never retrieved, and so have no row.",
        formula="(positives in the top k) / total_positives",
        compute=_recall,
        gradient=_recall_gradient,
        trials=lambda stairs, row_weights, k, total_positives: (
            _relevant(stairs, total_positives) / _largest_step(stairs, row_weights, k)
        ),
        remark=_recall_remark,
        intervals=("agresti_coull",),
        parameters={"k": PLACES, "total_positives": PLACES._replace(example=0, default=0)},
        needs=(ALL,),
    ),
)
