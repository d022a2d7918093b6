"""The tally of a probability table: the count or weight of each combination of values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold.tallies._classes import Label
from fourfold.tallies._kernels import factorize
from fourfold.tallies._weight_sums import WeightSums

# Only "observed" amounts are counts of independent rows.
Kind: TypeAlias = Literal["observed", "weighted", "clustered", "expected", "area"]


@dataclass(frozen=True, eq=False)
class Combinations:
    """A sparse contingency table. It holds the combinations that occur, in the values' order."""

    values: dict[str, tuple[Label, ...]]  # by variable
    codes: dict[str, Ints]
    amounts: Array
    kind: Kind = "observed"
    dropped: int = 0

    @classmethod
    def of_rows(
        cls,
        values: dict[str, tuple[Label, ...]],
        codes: Sequence[Ints],
        amounts: Array | None,
        kind: Kind = "observed",
        dropped: int = 0,
    ) -> "Combinations":
        cell: Ints = np.zeros(len(codes[0]), np.int64)
        cells = 1
        for column, known in zip(codes, values.values(), strict=True):
            # Renumbering after each variable keeps the keys within 64 bits.
            cell, used = factorize(cell.astype(np.int64) * len(known) + column.astype(np.int64))
            cells = len(used)
        if amounts is None:
            sums = np.bincount(cell, minlength=cells)
        else:
            sums = WeightSums(amounts).gather(cell, cells).amounts
        representative = np.zeros(cells, np.intp)
        representative[cell] = np.arange(len(cell))
        by_variable = {name: x[representative] for name, x in zip(values, codes, strict=True)}
        return cls(values, by_variable, sums, kind, dropped).where(sums > 0)

    @property
    def total(self) -> float:
        return self.amounts.sum().item()  # type: ignore[no-any-return]

    def where(self, chosen: Bools) -> "Combinations":
        codes = {name: column[chosen] for name, column in self.codes.items()}
        return replace(self, codes=codes, amounts=self.amounts[chosen])

    def marginal(self, variables: Sequence[str]) -> "Combinations":
        """Return the table of these variables, summed over the others."""
        values = {name: self.values[name] for name in variables}
        codes = [self.codes[name] for name in variables]
        return self.of_rows(values, codes, self.amounts, self.kind, self.dropped)

    def margin(self, variable: str) -> Array:
        """Return the marginal total of each value of one variable."""
        size = len(self.values[variable])
        return WeightSums(self.amounts).gather(self.codes[variable], size).amounts
