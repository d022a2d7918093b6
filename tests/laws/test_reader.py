"""Random tables in random dialects read back whole, and damaged files give only `InputError`s."""

import contextlib
import csv
import gzip
import io
import json
import os
import random
import unicodedata

import openpyxl
import polars as pl
import pytest

import fourfold as ff
from fourfold.inputs.files import _bytes
from fourfold.inputs.files._delimited import Delimited

LABELS = ["ill", "well, mostly", 'a "b"', "é;ü", "001", "1", "x|y", "two\nlines", "#3", "ß"]
LABELS += ['say "a" ,b', 'a" \nb']
NOTES = ["", "fine", 'said "no"', "a,b;c\td|e", "one\n\ntwo", "\n", '"', "12,5", "€"]


def written(rng):
    """A table's labels and scores, and its file."""
    separator, mark = rng.choice(",;\t|"), rng.choice(".,")
    classes = rng.sample(LABELS, 2)
    labels = [*classes, *rng.choices(classes, k=rng.randrange(1, 60))]
    scores = [0.25, *(round(rng.gauss(0, 40), rng.choice([0, 2, 15])) for _ in labels[1:])]
    style, pad = rng.choice(["{!r}", "{:.17e}"]), rng.choice(["{}", "{}", " {} "])
    form = rng.choice(["NFC", "NFD"])
    columns = {
        rng.choice(["state", "State", " STATE "]): [pad.format(x) for x in labels],
        "risk": [pad.format(style.format(x).replace(".", mark)) for x in scores],
    }
    for name in rng.sample(["", "note", "a note\nin two lines"], rng.randrange(3)):
        columns[name] = rng.choices(NOTES, k=len(labels))
    names = rng.sample(list(columns), len(columns))
    rows = [names, *zip(*(columns[name] for name in names), strict=True)]
    for _ in range(rng.choice([0, 0, 3])):
        rows.insert(rng.randrange(len(rows) + 1), rng.choice([[], [""] * len(names)]))
    rows = rng.sample([["Results"], ["# exported", "today"]], rng.randrange(3)) + rows
    file, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    text = file.getvalue().removesuffix(rng.choice(["", "\n"]))
    text = text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    content = (text if encoding == "cp1252" else unicodedata.normalize(form, text)).encode(encoding)
    return labels, scores, gzip.compress(content) if rng.random() < 0.2 else content


@pytest.mark.parametrize("block", [1 << 23, 61])
@pytest.mark.parametrize("batch", range(4))
def test_a_random_table_in_a_random_dialect_reads_back(tmp_path, monkeypatch, batch, block):
    monkeypatch.setattr(_bytes, "BLOCK", block)
    for seed in range(60 * batch, 60 * batch + 60):
        labels, scores, content = written(random.Random(seed))
        (tmp_path / "rows").write_bytes(content)
        found = ff.evaluate("state", y_score="risk", data=tmp_path / "rows", pos_label=labels[0])
        right = ff.evaluate(labels, y_score=scores, pos_label=labels[0])
        assert found.threshold_table().to_frame().equals(right.threshold_table().to_frame()), seed
        assert found.to_dict()["labels"] == right.to_dict()["labels"], seed


def specimen(kind, rng):
    frame = pl.DataFrame({"state": ["a", "b", "a", "b"], "risk": [0.5, 0.1, 2, 3]})
    file = io.BytesIO()
    if kind == "text":
        return written(rng)[2]
    if kind == "json":
        return rng.choice([json.dumps(frame.to_dicts(), indent=1), frame.write_ndjson()]).encode()
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [frame.columns, *frame.rows()]:
            book.active.append(row)
        book.save(file)
    else:
        getattr(frame, f"write_{kind}")(file)
    return file.getvalue()


def damaged(content, rng):
    pieces = [
        *(bytes([x]) for x in b'",;\n\r\0\xff\xc3{}[]%.-e9 '),
        b"",
        b"\\ud800",
        b"sep=",
        b"NA",
    ]
    content = bytearray(content)
    for _ in range(rng.randrange(1, 6)):
        start = rng.randrange(len(content) + 1)
        content[start : start + rng.choice([0, 1, 1, 1, 5, 10**6])] = rng.choice(pieces)
    return content


@pytest.mark.parametrize("kind", ["text", "json", "xlsx", "parquet", "ipc"])
def test_a_damaged_file_gives_a_result_or_an_input_error(tmp_path, kind):
    results, runs = 0, int(os.environ.get("FOURFOLD_FUZZ", 250))
    for seed in range(runs):
        rng = random.Random(seed)
        (tmp_path / "rows").write_bytes(damaged(specimen(kind, rng), rng))
        with contextlib.suppress(ff.InputError):
            results += ff.tally("state", y_score="risk", data=tmp_path / "rows").rows > 0
    assert 0 < results < runs  # a reader that refused every file would raise nothing else either


def test_the_fast_parser_never_reads_a_damaged_file_otherwise_than_the_careful_one(
    tmp_path, monkeypatch
):
    def outcome():
        try:
            return ff.ProbabilityTable.from_rows(tmp_path / "rows", ["state", "risk"]).to_dict()
        except ff.InputError as error:
            return str(error)

    for seed in range(int(os.environ.get("FOURFOLD_FUZZ", 250))):
        rng = random.Random(seed)
        (tmp_path / "rows").write_bytes(damaged(written(rng)[2], rng))
        with monkeypatch.context() as patch:
            patch.setattr(Delimited, "_regular", lambda *_: None)
            careful = outcome()
        assert outcome() == careful, seed
