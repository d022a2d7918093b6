"""Tells a file's kind by its first bytes, and reads several files as one table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fourfold._wording import argument, joined, listed, printable
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes, Text
from fourfold.inputs.files._delimited import Delimited
from fourfold.inputs.files._json import Json
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Table, Wanted, log
from fourfold.inputs.files._typed import Typed
from fourfold.inputs.files._workbooks import open_workbook

_TYPED = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHERS = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"SQLite format": "an SQLite database",
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"RD[XA][23]|X\n\0\0": "an R file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x89HDF": "an HDF5 file",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "an archive",
    rb"\{\\rtf": "an RTF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "HTML or XML",
}
_ENDINGS = re.compile(
    r"(?i).*\.(csv|tsv|tab|psv|txt|dat|jsonl?|ndjson|parquet|pq|arrows?|feather|ipc|xls[xmb]?|ods)"
    r"(\.(gz|bz2|xz))?|part-[0-9]+.*"
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c]")
_JSON = re.compile(rb'\s*+((#|//|```).*\n\s*+)*(\[\s*(\{|\[|\]\s*$|$)|\{\s*("|\}|$))')


def open_tables(options: File, wanted: Wanted) -> list[Table]:
    paths = [path for given in options._paths for path in _files_in(Path(given).expanduser())]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice, which would count its rows twice.")
    tables = [_open(Bytes(path), options, wanted) for path in paths]
    alike: dict[tuple[str, ...], list[str]] = {}
    for table in (table for table in tables if table.inferred):
        alike.setdefault(tuple(table.inferred), []).append(table.name)
    for facts, names in alike.items():
        others = f" and {len(names) - 1:,} more" * (len(names) > 1)
        log.info(f"Reading {names[0]}{others} with {joined(facts)}.")
    return tables


def _files_in(path: Path) -> Sequence[Path]:
    """A folder's parts, without the marks and checksums that engines leave beside them."""
    if not path.is_dir():
        return [path]
    found = sorted(_walk(path))
    parts = [one for one in found if _ENDINGS.fullmatch(one.name) and one.stat().st_size]
    if not parts:
        raise InputError(f"The folder {printable(path)} has no file of a kind that can be read.")
    if others := [one.name for one in found if not _ENDINGS.fullmatch(one.name)]:
        log.warning(f"Not reading {listed(others)} in {printable(path)}.")
    return parts


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = [one for one in folder.iterdir() if not one.name.startswith((".", "_", "~$"))]
    except OSError as error:
        raise InputError(f"Cannot read {printable(folder)}: {error.strerror}.") from None
    for entry in entries:
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry)


def _open(file: Bytes, options: File, wanted: Wanted) -> Table:
    head = file.head()
    typed = next((kind for magic, kind in _TYPED.items() if head.startswith(magic)), None)
    if file.is_packed and (typed or head.startswith(_WORKBOOKS)):
        raise InputError(f"{file.name} is compressed twice. Unpack it.")
    if head.startswith(_WORKBOOKS):
        return open_workbook(file, options, wanted)
    if options.sheet is not None:
        raise InputError(f"{file.name} is no workbook, so {argument('sheet')} cannot apply.")
    if typed:
        return Typed(file, typed, options)
    text = Text(file, options.encoding)
    kind = next((kind for pattern, kind in _OTHERS.items() if re.match(pattern, head)), None)
    if (
        kind is None
        and text.encoding == "utf-8"
        and len(_CONTROL.findall(head)) > 3 + len(head) / 20
    ):
        kind = "not text"
    if kind:
        raise InputError(f"{file.name} is {kind}. Save its table as CSV, Parquet or xlsx.")
    if _JSON.match(head.decode(text.encoding, "ignore").lstrip("\ufeff").encode(errors="ignore")):
        return Json(text, options)
    return Delimited(text, options, wanted)
