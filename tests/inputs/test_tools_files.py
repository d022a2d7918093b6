"""The files of NumPy, statistical packages and engines, and JSON and CSV in their other shapes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from pytest import approx
from sklearn import metrics

import fourfold as ff
from tests.helpers import cells, figures, run

FRAME = pd.DataFrame({"y": [1, 1, 1, 0, 0, 0, 0], "p": [0.9, 0.7, 0.25, 0.6, 0.4, 0.2, 0.1]})
CELLS = (2, 1, 1, 3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="rows"):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def assert_clean(data, y="y", p="p", **settings):
    found = ff.evaluate(y, y_proba=p, data=data, **settings)
    assert cells(found) == CELLS
    assert found["brier"].value == approx(metrics.brier_score_loss(FRAME["y"], FRAME["p"]))


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_pandas_json(orient):
    FRAME.set_axis([*"abcdefg"]).to_json("rows", orient=orient, indent=orient == "table")
    assert_clean("rows")


def test_other_tables_in_one_object(monkeypatch):
    lists = FRAME.to_dict("list")
    assert_clean(saved(json.dumps({"model": "v2", "classes": [0, 1], **lists})))
    assert_clean(saved(json.dumps({"model": "v2", "seed": 1, "rows": FRAME.to_dict("records")})))
    for name in ("_bytes.BLOCK", "_bytes.LONGEST_ROW", "_json.BLOCK", "_json.LONGEST_ROW"):
        monkeypatch.setattr(f"fourfold.inputs.files.{name}", 16)
    assert_clean(saved(FRAME.to_json()))


def test_nested_records_and_structs():
    rows = [{"gold": {"y": y}, "out": [{"p": p}], "log": {"a": None}} for y, p in FRAME.to_numpy()]
    assert_clean(saved("\n".join(map(json.dumps, rows))), "gold.y", "out.0.p")
    pl.from_pandas(FRAME).select(row=pl.struct("y", inner=pl.struct("p"))).write_parquet("rows")
    assert_clean("rows", "row.y", "row.inner.p")


def test_numpy_files():
    y, p = FRAME["y"].to_numpy(), FRAME["p"].to_numpy()
    np.savez_compressed(
        "rows.npz", y=y[:, None], p=np.c_[1 - p, p], classes=[0, 1], seed=3, notes={}
    )
    np.save("y.npy", y.astype(bool)), np.save("p.npy", p.astype(">f8"))
    np.save("table.npy", FRAME.to_numpy()), np.save("records.npy", FRAME.to_records())
    for data in ("rows.npz", ["y.npy", "p.npy"], "records.npy"):
        assert_clean(data)
    assert_clean("table.npy", "#1", "#2")
    np.save("p.npy", p[1:])
    with pytest.raises(ff.InputError, match="'y' has 7 rows and 'p' has 6"):
        assert_clean(["y.npy", "p.npy"])


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_numpy_files_are_never_unpickled():
    np.save("y.npy", np.array([Trap()])), np.savez("rows.npz", y=np.array([Trap()]), p=[0.5])
    for data in ("y.npy", "rows.npz"):
        with pytest.raises(ff.InputError, match="of numbers or text"):
            assert_clean(data)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("writer", ["write_sav", "write_por", "write_dta", "write_xport"])
def test_statistical_packages(writer):
    getattr(pyreadstat, writer)(FRAME, "rows")
    assert_clean("rows")


def test_an_old_stata_file():
    FRAME.to_stata("rows", version=114)
    assert_clean("rows")


@pytest.mark.parametrize(
    ("codes", "names", "positive"),
    [
        ((2, 1), ("No", "Yes"), None),
        ((1, 0), ("No", "Yes"), None),
        ((0, 1), ("healthy", "diseased"), None),
        ((0, 1), ("healthy", "diseased"), "diseased"),
        ((1, 2), ("healthy", "diseased"), "diseased"),
        ((1, 2), ("healthy", "diseased"), 2),
    ],
)
def test_value_labels_say_which_code_is_which(codes, names, positive):
    frame = pd.DataFrame(
        {"y": np.take(codes, FRAME["y"]), "test": np.take(codes, FRAME["p"] > 0.5)}
    )
    labels = {"y": dict(zip(codes, names, strict=True)), "sex": {1: "female", 2: "male"}}
    pyreadstat.write_sav(frame.assign(sex=[1] * 6 + [2]), "rows", variable_value_labels=labels)
    found = ff.evaluate_by("sex", "y", "test", data="rows", pos_label=positive)
    assert (cells(found.overall), sorted(found)) == (CELLS, ["female", "male"])


def test_arff_with_text_dates_gaps_and_sparse_rows():
    head = "% a, b\n@relation 'a run'\n@attribute y {0,1}\n@ATTRIBUTE 'p' integer\n"
    rows = [f"{y:.0f},{p},'a, b','2020-01-01'\n" for y, p in FRAME.to_numpy()]
    more = "@attribute note string\n@attribute day date 'yyyy-MM-dd'\n@data\n"
    assert_clean(saved(head + more + "".join(rows) + "?,0.5,x,?\n"), missing="drop")
    sparse = [f"{{{'0 1, ' * int(y)}1 {p}}}\n" for y, p in FRAME.to_numpy()]
    assert_clean(saved(f"{head}@data\n" + "".join(sparse)))
    with pytest.raises(ff.InputError, match=r"no ARFF file.*line 6"):
        assert_clean(saved(f"{head}@data\n2,0.5\n"))


@pytest.mark.parametrize("names", [("0.part", "1.part"), ("000000_0", "000001_0"), ("a_b-1", "c")])
def test_parts_of_any_name(names):
    saved("About these", "parts/README.md")
    for name, part in zip(names, (FRAME[:3], FRAME[3:]), strict=True):
        part.to_csv(f"parts/{name}", index=False)
    assert_clean("parts")


def test_partition_columns():
    FRAME.assign(site=["a b/c"] * 5 + [None] * 2).to_parquet("rows", partition_cols=["site", "y"])
    assert_clean("rows")
    found = ff.evaluate_by("site", "y", y_proba="p", data="rows", missing="drop")
    assert (list(found), found.overall.to_dict()["rows"]["dropped"]) == (["a b/c"], 2)
    saved("actual,score\n1,2\n0,1\n", "runs/target=test/part-0.csv")
    assert figures(run("evaluate runs --json"), "roc_auc") == [1]


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/x", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused_wherever_it_is_entered(mark, kind):
    saved("{}", f"lake/table/{mark}"), saved("y,p\n1,1\n", "lake/table/day=1/part-0.csv")
    for path in ("lake", "lake/table", "lake/table/day=1"):
        with pytest.raises(ff.InputError, match=f"{kind}.*lazy frame"):
            assert_clean(path)


def test_a_backslash_before_a_quote_in_either_dialect():
    rows = FRAME.to_numpy().tolist()
    for note in (r'"5\""', r'"say \"no\", twice"', r'"C:\temp\"', r'"{""a"": ""\""b\""""}"'):
        assert_clean(saved("y,note,p\n" + "".join(f"{y},{note},{p}\n" for y, p in rows)))


def test_no_header_and_columns_by_number():
    FRAME.to_csv("rows.csv", header=False, index=False)
    FRAME.to_excel("rows.xlsx", header=False, index=False)
    for name in ("rows.csv", "rows.xlsx"):
        assert_clean(ff.File(name, no_header=True), "#1", "#2")
        for columns in (("#1", "#2"), ("y", "p")):
            with pytest.raises(ff.InputError, match="no_header=True"):
                assert_clean(name, *columns)
    assert_clean(FRAME, "#1", "#2")


def test_twin_columns_are_one_only_if_they_are_equal():
    twins = pd.concat([FRAME, FRAME["y"]], axis=1)
    twins.to_excel("rows.xlsx")
    for data in (twins, "rows.xlsx"):
        assert_clean(data)
    unequal = saved(pd.concat([FRAME, 1 - FRAME["y"]], axis=1).to_csv(index=False))
    with pytest.raises(ff.InputError, match="'#1'"):
        assert_clean(unequal)
    assert_clean(unequal, "#1")


@pytest.mark.parametrize("ending", [b"", b"\x1a", b"\0" * 3])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_short_file_with_an_accent_and_padding(encoding, ending):
    data = saved("y,p\n\xe9,\xe9\n\xdf,a\n".encode(encoding) + ending)
    assert ff.evaluate("y", "p", data=data).labels == ("a", "\xdf", "\xe9")


def test_a_first_accent_at_the_end_of_a_block():
    for shift in range(3):
        rows = "y,p\n" + "a" * (2**17 - 9 + shift) + ",a\n\xe9,a\n"
        assert "\xe9" in ff.evaluate("y", "p", data=saved(rows)).labels
