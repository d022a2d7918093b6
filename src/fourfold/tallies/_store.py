"""Saves and loads tallies. `docs/tallies.md` specifies the format."""

import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from fourfold._arrays import Array
from fourfold._wording import printable
from fourfold._writing import replacing
from fourfold.errors import InputError
from fourfold.tallies._classes import Classes
from fourfold.tallies._integrity import check_integrity
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally
from fourfold.tallies._merge import require_evidence
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import Scale, ScoreTally, SortedScores
from fourfold.tallies._weight_sums import WeightSums

FORMAT = "fourfold tally"
VERSION = 2
_HEADER = "header.json"
_SUMS = ("rows", "weights", "squares")
_SCALE_OF_FORMAT_1 = {"dtype", "lower_is_positive", "probabilities", "edges", "is_bfloat16"}


def save_tally(tally: AnyTally, path: Path) -> None:
    require_evidence(tally, "saved")
    with replacing(path) as file:
        write_tally(tally, file)


def write_tally(tally: AnyTally, file: IO[bytes]) -> None:
    header, arrays = _pack(tally)
    with zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo carries a fixed date, so one tally always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def is_tally(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                # A ZIP file has 30 bytes of header, and then the name of its first member.
                return file.read(41).endswith(_HEADER.encode())
    return False


def load_tally(path: Path) -> AnyTally:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {printable(path)}: {error.strerror}.") from None
    with file:
        return read_tally(file, printable(path))


def read_tally(file: IO[bytes], name: str) -> AnyTally:
    """Read and check a tally. `name` stands for the file in error messages."""
    try:
        with zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read(_HEADER))
            _check_version(header, name)
            tally = _unpack(header, {x: _read(archive, x) for x in header["arrays"]})
            check_integrity(tally)
    except InputError:
        raise
    except Exception as error:  # damaged bytes raise a dozen kinds in zipfile, json and NumPy
        raise InputError(
            f"{name} is damaged or is not a saved tally ({printable(error)[:100]}). "
            "Copy it again, or tally the rows anew."
        ) from error
    return tally


def _check_version(header: dict[str, Any], name: str) -> None:
    if header["format"] != FORMAT or header["version"] < 1:
        raise ValueError("its header is of another format")
    if header["version"] > VERSION:
        raise InputError(
            f"{name} was saved by a newer fourfold, in format {header['version']}; "
            f"this one reads up to format {VERSION}. Upgrade fourfold to open it."
        )


def _read(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array: Array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # zipfile verifies the checksum only on reaching the end
            raise ValueError(f"{name} is longer than it says")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _pack(tally: AnyTally) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the JSON header and the named arrays that stand for a tally in a file."""

    def named(sums: WeightSums | None, suffix: str = "") -> dict[str, Array]:
        arrays = sums.arrays if sums else ()
        return {name + suffix: array for name, array in zip(_SUMS, arrays, strict=False)}

    if isinstance(tally, PairTally):
        kind, scale = "pairs", None
        arrays = {"actual": tally.actual, "predicted": tally.predicted, **named(tally.sums)}
    elif isinstance(tally, ScoreTally):
        kind, scale, arrays = "scores", tally.scale, {}
        for code, part in enumerate(part.compact() for part in tally.by_class):
            arrays |= {f"scores.{code}": part.scores, **named(part.sums, f".{code}")}
        if tally.pairs is not None:
            arrays |= _pack(tally.pairs)[1]
    else:
        kind = "joint" if isinstance(tally, JointTally) else "label_sets"
        scale = tally.scale
        arrays = {"actual": tally.actual, "output.0": tally.output, **named(tally.sums)}
        if tally.cluster is not None and tally.cluster_keys is not None:
            arrays |= {"cluster": tally.cluster, "cluster_keys": tally.cluster_keys}
        if tally.predicted is not None:
            arrays["predicted"] = tally.predicted
    classes, entry = asdict(tally.classes), scale and _scale_entry(scale)
    for optional in ("may_abstain", "from_text"):
        if not classes[optional]:
            del classes[optional]
    # What format 1 can hold is saved in it, so that workers on an earlier release can open it.
    needs_format_2 = "may_abstain" in classes or not _SCALE_OF_FORMAT_1.issuperset(entry or ())
    needs_format_2 |= scale is not None and "predicted" in arrays
    version = VERSION if needs_format_2 else 1
    header = {"format": FORMAT, "version": version, "kind": kind, **classes}
    header |= {"scale": entry, "weighted": tally.weighted}
    return header | {"dropped": tally.dropped, "arrays": list(arrays)}, arrays


def _scale_entry(scale: Scale) -> dict[str, Any]:
    """Return the scale's fields for the header, leaving out those that have their default."""
    values = {field: getattr(scale, field.name) for field in fields(scale)}
    return {field.name: value for field, value in values.items() if value != field.default}


def _unpack(header: dict[str, Any], arrays: dict[str, Array]) -> AnyTally:
    def sums(suffix: str = "") -> WeightSums:
        names = _SUMS if header["weighted"] else ("rows",)
        return WeightSums(*(arrays[name + suffix] for name in names))

    classes = Classes(
        labels=tuple(header["labels"]),
        pos_label=header["pos_label"],
        declared=header["declared"],
        order=tuple(header.get("order", ())),
        ordered=header.get("ordered", False),
        against_rest=header.get("against_rest", False),
        may_abstain=header.get("may_abstain", False),
        from_text=header.get("from_text", False),
    )
    scale, dropped = header["scale"] and Scale(**header["scale"]), header["dropped"]
    if scale and scale.edges is not None:
        scale = replace(scale, edges=tuple(map(float, scale.edges)))
    if scale and scale.grades is not None:
        scale = replace(scale, grades=tuple(scale.grades))

    def pairs() -> PairTally:
        return PairTally(classes, arrays["actual"], arrays["predicted"], sums(), dropped)

    match header["kind"]:
        case "pairs":
            return pairs()
        case "scores":
            by_class = []
            for code in range(len(classes.labels)):
                has_sums = header["weighted"] or f"rows.{code}" in arrays
                scores = arrays[f"scores.{code}"]
                by_class.append(SortedScores(scores, sums(f".{code}") if has_sums else None))
            table = pairs() if "predicted" in arrays else None
            return ScoreTally(classes, scale, tuple(by_class), header["weighted"], dropped, table)
        case "joint" | "label_sets":
            kind = JointTally if header["kind"] == "joint" else LabelSetTally
            rows = arrays["actual"], arrays["output.0"], sums()
            clusters = arrays.get("cluster"), arrays.get("cluster_keys")
            return kind(classes, scale, *rows, *clusters, dropped, arrays.get("predicted"))
    raise ValueError("its kind is unknown")
