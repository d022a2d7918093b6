"""The public wrapper of tallied rows."""

from typing import Self

from fourfold._typing import IntoPath
from fourfold._wording import counted, listed
from fourfold._writing import as_path
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._store import save_tally


class Tally:
    """Rows, reduced to all that an evaluation needs of them.

    It comes from `tally`, `merge` or `load`, and goes to `evaluate`, `merge` or a file.

    Examples:
        >>> import fourfold as ff
        >>> ff.tally([0, 1, 1], y_score=[0.2, 0.9, 0.4])
        <Tally of 3 rows with the labels 0 and 1>
    """

    _data: AnyTally

    def __init__(self) -> None:
        raise TypeError("A Tally comes from fourfold.tally, fourfold.merge or fourfold.load.")

    @classmethod
    def _holding(cls, data: AnyTally) -> Self:
        """Wrap data that are already tallied, without calling the constructor."""
        tally = cls.__new__(cls)
        tally._data = data
        return tally

    @property
    def rows(self) -> int:
        """How many rows it stands for, not counting dropped ones."""
        return self._data.rows

    def save(self, path: IntoPath) -> None:
        """Write the tally to a file that `load` reads.

        Args:
            path: Where to write it. An earlier file is replaced only once the new one is whole.

        Examples:
            >>> import tempfile
            >>> import fourfold as ff
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ff.tally([0, 1, 1], y_score=[0.2, 0.9, 0.4]).save(f"{folder}/monday.tally")
            ...     ff.load(f"{folder}/monday.tally").rows
            3
        """
        save_tally(self._data, as_path(path))

    def __repr__(self) -> str:
        labels = listed(self._data.classes.labels)
        return f"<Tally of {counted(self.rows, 'row')} with the labels {labels}>"
