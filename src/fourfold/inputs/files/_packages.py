"""The files of SPSS, Stata and SAS, through pyreadstat, and Weka's ARFF, through liac-arff."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes, Text, explained
from fourfold.inputs.files._layout import frame_of
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Batch, Spelling, Table, check_width, cleaned
from fourfold.inputs.files._typed import Typed

MOST_BYTES = 1 << 28  # of a file of text that has to be parsed at once
ARFF = re.compile(r"(?i)\s*+(%[^\r\n]*+\s*+)*+@relation\s")
# By a file's first bytes: what it is, and pyreadstat's function for it.
_PACKAGES = {
    rb"\$FL[23]": ("SPSS", "read_sav"),
    rb"(?s).{200,600}SPSSPORT": ("SPSS", "read_por"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}


def package_of(head: bytes) -> tuple[str, str] | None:
    """Recognize a statistical package's file by its first bytes, or return None."""
    return next((kind for pattern, kind in _PACKAGES.items() if re.match(pattern, head)), None)


def open_package(file: Bytes, package: tuple[str, str], options: File) -> Table:
    """Read the file with its codes as they are. `with_value_labels` may name them later."""
    import polars as pl
    import pyreadstat

    settings = {"encoding": options.encoding} if options.encoding else {}
    with explained(file.name, f"{package[0]} file"):
        read = getattr(pyreadstat, package[1])
        frame, metadata = read(str(file.path), output_format="polars", **settings)
    # These packages store a missing string as an empty one.
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    table = Typed(file.name, frame.lazy, options)
    table.value_labels = {
        frame.columns.index(name): {_code(code): cleaned(text) for code, text in names.items()}
        for name, names in metadata.variable_value_labels.items()
        if len(set(names.values())) == len(names)  # or two codes would become one class
    }
    return table


def _code(code: Any) -> Any:
    return int(code) if isinstance(code, float) and code.is_integer() else code


class Arff(Table):
    unit = "row"

    def __init__(self, text: Text, options: File) -> None:
        import arff

        self.name = text.name
        if (whole := text.whole(MOST_BYTES)) is None:
            raise InputError(f"{self.name} has over {MOST_BYTES >> 20} MB. Save it as CSV.")
        # The library cuts 0.7 to 0 in a column that is said to be of integers, and has no dates.
        for kind, other in (("integer", "numeric"), ("date.*", "string")):
            whole = re.sub(
                rf"(?im)^(\s*@attribute\s+('.*?'|\S+)\s+){kind}\s*$", rf"\1{other}", whole
            )
        with explained(self.name, "ARFF file"):
            content = arff.loads(whole)
        self.columns = [cleaned(name) for name, _ in content["attributes"]]
        check_width(self.name, self.columns)
        rows = [["" if x is None else str(x) for x in row] for row in content["data"]]
        self._frame = frame_of(rows, len(self.columns))
        self.spelling = Spelling(options._missing, ".")

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        yield Batch([*map(self._frame.to_series, places)], range(1, len(self._frame) + 1), 1)
