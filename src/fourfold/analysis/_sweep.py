"""Count measures at many thresholds at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold.analysis._binary_problem import Study
from fourfold.errors import InputError
from fourfold.inputs._columns import Given
from fourfold.inputs._numbers import one_dimensional, read_numbers
from fourfold.measures._cells import Cells
from fourfold.measures._records import CountMeasure
from fourfold.measures._registry import Request, request
from fourfold.tallies._ranking import Ranking


def count_request(name: object) -> Request:
    asked = request(name)
    if asked.is_for_many:
        raise InputError(
            f"{asked.name} is a measure of many classes, and thresholds are searched with those "
            "of two, such as recall, f1 or balanced_accuracy."
        )
    if not isinstance(asked.measure, CountMeasure):
        raise InputError(
            f"{asked.measure.name} sums up all thresholds, so it has no value at any one. "
            "Use a count measure, such as recall or precision."
        )
    return asked


def thinned_cuts(ranking: Ranking, even: int = 400, ends: int = 60) -> Array:
    """Scores, by rank, between any two of which lies at most 1 / `even` of either class."""
    return ranking.distinct(*(side.scores[side.spread(even, ends)] for side in ranking.sides))


def sweep(
    study: Study, names: Sequence[object], thresholds: Any = None, *, thinned: bool = False
) -> dict[str, Array]:
    """A column of thresholds, and one for each named measure or cell.

    Without `thresholds` it covers every operating point, from flagging nothing to everything, or
    if it is `thinned`, as many as a picture can show.
    """
    study.require_scores("A curve")
    ranking = study.ranking
    asked = [name if str(name) in Cells._fields else count_request(name) for name in names]
    if thresholds is None:
        scores = (side.scores for side in ranking.sides)
        cuts = thinned_cuts(ranking) if thinned else ranking.distinct(*scores)
        hits, alarms = ranks_from_nothing(ranking, cuts)
        thresholds = from_nothing(ranking, cuts)
    else:
        thresholds = given_thresholds(thresholds, "thresholds")
        checked = [study.at_threshold(one).threshold for one in thresholds.tolist()]
        hits, alarms = np.array([ranking.ranks_at(one) for one in checked if one is not None]).T
    cells = study.cells_at(hits, alarms)
    fallback = (
        {"risk": np.clip(thresholds, 0, 1).astype(float)} if ranking.scale.probabilities else {}
    )
    is_counted = study.prevalence is None and not study.evidence.weighted
    columns = {"threshold": thresholds}
    for name, one in zip(names, asked, strict=True):
        if isinstance(one, Request):
            columns[str(name)] = one.completed(**fallback).compute(cells)
        else:
            columns[str(name)] = getattr(cells, str(name)).astype(np.int64 if is_counted else float)
    return columns


def ranks_from_nothing(ranking: Ranking, cuts: Array) -> tuple[Ints, Ints]:
    """The entries flagged in each class when nothing is, and then at each cut."""
    ascending = ranking.positives.by_rank(cuts)
    hits, alarms = (np.r_[0, side.around(ascending)[1]] for side in ranking.sides)
    return hits, alarms


def from_nothing(ranking: Ranking, cuts: Array) -> Array:
    """The cuts after a threshold that flags nothing, in a dtype that rounds none of them."""
    dtype: Any = cuts.dtype
    if dtype.kind != "f":
        dtype = float if max(map(abs, cuts[[0, -1]].tolist()), default=0) <= 2**53 else object
    return np.concatenate([np.array([ranking.nothing_flagged], dtype), cuts.astype(dtype) + 0])


def given_thresholds(thresholds: Any, name: str) -> Array:
    column = read_numbers(Given(name, thresholds))
    if not len(column.values):
        raise InputError(f"{name} must hold at least one number.")
    values = one_dimensional(column)
    return values.copy() if column.missing is None else np.where(column.missing, np.nan, values)
