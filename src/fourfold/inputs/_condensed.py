"""Condensed rows: identical rows grouped into one, as a file stream or an engine returns them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Bools
from fourfold.inputs._bins import Bins
from fourfold.inputs._columns import Column, RawColumn
from fourfold.tallies._weight_sums import WeightSums

DESIGN = ("count", "sample_weight")
SUMS = ("rows", "weights", "squares")


class Plan(NamedTuple):
    """The columns to condense, each as its key with its role and its name, and any score bins."""

    columns: Mapping[Any, tuple[str, Any]]
    bins: Bins | None
    is_graded: bool = False  # whether the scores are words, which are grouped as labels are

    def is_score(self, key: Any) -> bool:
        role = self.columns[key][0]
        return role in ("y_proba", "y_confidence") or (role == "y_score" and not self.is_graded)


class Condensed(NamedTuple):
    """One row for each group of identical rows, with the group's count and sums of weights.

    The columns of `DESIGN` record only where they were missing, since `sums` has their values.
    """

    columns: dict[Any, Column]
    sums: WeightSums | None


def gaps_only(raw: RawColumn, is_missing: Bools) -> Column:
    """Return a column of ones that records only which rows were missing."""
    column = Column(replace(raw, values=None), np.ones(len(is_missing), np.uint8))
    return column.also_missing(is_missing)
