"""The files of NumPy, statistical packages and engines, and JSON and CSV in their other shapes."""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


def parquet_parts(*frames, **settings):
    Path("parts").mkdir()
    for number, frame in enumerate(frames):
        frame.to_parquet(f"parts/{number}.parquet", index=False, **settings)
    return "parts"


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "part",
    [
        pd.DataFrame(),
        pd.DataFrame({"y": [], "p": []}),
        pd.DataFrame({"y": [None] * 2, "p": [None] * 2}),
        pd.DataFrame({"y": [np.nan] * 2, "p": pd.array([None] * 2, "string")}),
    ],
    ids=["no columns", "no rows", "no type", "other types"],
)
def test_a_parquet_part_without_values_has_no_say_in_the_types(part, is_first):
    frame = FRAME.assign(y=np.take(["no", "yes"], FRAME["y"]))
    data = parquet_parts(*((part, frame) if is_first else (frame, part)))
    assert_clean(data, missing="drop")
    rows = ff.evaluate("y", y_proba="p", data=data, missing="drop").to_dict()["rows"]
    assert rows == {"used": 7, "dropped": len(part)}
    if len(part):
        with pytest.raises(ff.InputError, match=rf"missing.*row 1 of parts.{int(not is_first)}"):
            assert_clean(data)


def test_parts_whose_values_differ_in_type_are_refused():
    data = parquet_parts(FRAME.assign(y=None), FRAME, FRAME.astype({"y": str}))
    with pytest.raises(ff.InputError, match=r"Int64 in parts.1.* but String in parts.2"):
        assert_clean(data)


def test_spark_json_leaves_out_null_keys_and_writes_empty_parts():
    saved('{"p":0.5}\n{}\n', "out/part-00000.json")
    saved(FRAME.to_json(orient="records", lines=True), "out/part-00001.json")
    saved('{"y":1}\n', "out/part-00002.json")
    saved(gzip.compress(b""), "out/part-00003.json.gz")
    for columns in (("y", "p"), ("#2", "#1")):
        assert_clean("out", *columns, missing="drop")
    assert (
        ff.evaluate("y", y_proba="p", data="out", missing="drop").to_dict()["rows"]["dropped"] == 3
    )
    with pytest.raises(ff.InputError, match=r"missing.*line 1 of out.part-00000"):
        assert_clean("out")
    with pytest.raises(ff.InputError, match="side by side"):
        assert_clean([saved('{"y":1}', "truth.json"), saved('{"p":0.5}', "scores.json")])


def test_a_key_that_the_first_thousand_records_leave_out():
    early = '{"p": 0.5, "log": {"z": 1}}\n' * 1500
    rows = [{"p": p, "y": y, "gold": {"y": y}} for y, p in FRAME.to_numpy()]
    saved(early + "\n".join(map(json.dumps, rows)))
    for name in ("y", "gold.y"):
        assert_clean("rows", name, missing="drop")
    with pytest.raises(ff.InputError, match="no column 'z'"):
        assert_clean("rows", "z")


@pytest.mark.parametrize("kind", ["parquet", "json"])
def test_mllib_vectors_are_read_if_dense_and_never_dropped_if_sparse(kind):
    def write(vectors):
        rows = [{"y": y, "p": x} for y, x in zip(FRAME["y"].tolist(), vectors, strict=True)]
        if kind == "json":
            return saved("\n".join(map(json.dumps, rows)))
        fields = dict(type=pl.Int8, size=pl.Int32, indices=pl.List(pl.Int32), values=pl.List(float))
        pl.DataFrame(rows, {"y": int, "p": pl.Struct(fields)}).write_parquet("rows")
        return "rows"

    dense = [{"type": 1, "values": [1 - p, p]} for p in FRAME["p"]]
    assert_clean(write(dense))
    sparse = {"type": 0, "size": 2, "indices": [0], "values": [1.0]}
    with pytest.raises(ff.InputError, match=r"7 of rows has a sparse.*vector_to_array"):
        assert_clean(write([*dense[:-1], sparse]), missing="drop")


@pytest.mark.slow
def test_a_variant_column_is_named_as_the_cause():
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.sql("COPY (SELECT 1 AS y, 0.5 AS p, {'a': 1}::VARIANT AS v) TO 'rows.parquet'")
    with pytest.raises(ff.InputError, match=r"has a VARIANT column.*cast"):
        assert_clean("rows.parquet")


GRADES = ["low", "mid", "high", "extreme"]
RANKS = [2, 1, 0, 1, 0, 0, 0]
GRADED = FRAME.assign(**{".g": pd.Categorical.from_codes(RANKS, GRADES, ordered=True)})


def to_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=2)


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_parquet(path, row_group_size=2),
        lambda frame, path: frame.to_parquet(path, partition_cols=["y"]),
        pd.DataFrame.to_feather,
        to_stream,
    ],
    ids=["Parquet", "partitioned", "Feather", "stream"],
)
def test_an_ordered_categorical_keeps_its_order(write):
    write(GRADED.assign(guess=GRADED[".g"]), "rows")
    found = ff.evaluate("y", y_score=".g", data="rows")
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(FRAME["y"], RANKS))
    assert ff.evaluate(".g", "guess", data="rows").labels[:3] == ("low", "mid", "high")
    assert list(ff.evaluate_by(".g", "y", y_proba="p", data="rows")) == GRADES[:3]


def test_a_part_may_lack_some_of_the_categories():
    fewer = GRADED[3:].assign(**{".g": GRADED[".g"][3:].cat.remove_unused_categories()})
    found = ff.evaluate("y", y_score=".g", data=parquet_parts(fewer, GRADED[:3]))
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(FRAME["y"], RANKS))


@pytest.mark.parametrize("reason", ["", "disagree", "without its dictionary", "not installed"])
def test_an_order_is_never_made_up(reason, monkeypatch, caplog):
    grades = GRADED[".g"] if reason else GRADED[".g"].cat.as_unordered()
    second = grades.cat.reorder_categories(GRADES[::-1]) if reason == "disagree" else grades
    parts = (FRAME.assign(g=x) for x in (grades, second))
    data = parquet_parts(*parts, use_dictionary="dictionary" not in reason)
    if reason == "not installed":
        monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ff.InputError, match="as score_order"):
        ff.evaluate("y", y_score="g", data=data)
    assert [reason in message for message in caplog.messages] == ([True] if reason else [])
    found = ff.evaluate("y", y_score="g", data=data, score_order=GRADES)
    monkeypatch.undo()  # scikit-learn looks at pyarrow
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(FRAME["y"], RANKS))
