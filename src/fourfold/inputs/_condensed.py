"""Rows that are alike as one row with their mass: all that a stream or an engine hands on."""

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
    """Which columns to condense. Each goes by its key in the gate, with its role and its name."""

    columns: Mapping[Any, tuple[str, Any]]
    bins: Bins | None
    is_graded: bool = False  # whether the scores are words, which are grouped as labels are

    def is_score(self, key: Any) -> bool:
        role = self.columns[key][0]
        return role in ("y_proba", "y_confidence") or (role == "y_score" and not self.is_graded)


class Condensed(NamedTuple):
    """The columns of `DESIGN` only say where they were missing, since `sums` has the rest."""

    columns: dict[Any, Column]
    sums: WeightSums | None


def gaps_only(given: RawColumn, is_missing: Bools) -> Column:
    column = Column(replace(given, values=None), np.ones(len(is_missing), np.uint8))
    return column.also_missing(is_missing)
