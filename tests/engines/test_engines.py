"""One suite over every place that rows can live. Each must give the result of rows in memory."""

import math
import os
import shutil
import sys
import warnings

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fourfold as ff
from tests.helpers import assert_same

ROWS = 3000
EDGES = [-1.5, 0, 0.1, 0.7, 2]


def table():
    rng = np.random.default_rng(0)
    ill = rng.random(ROWS) < 0.3
    score = (rng.normal(size=ROWS) + ill).round(1)  # which makes some -0.0
    risk = (1 / (1 + np.exp(-score - rng.normal(size=ROWS) / 9))).round(2)
    risk[:4], score[:2] = (0, 1, np.nextafter(0.7, 0), np.nextafter(0.7, 1)), (np.inf, -np.inf)
    gaps = rng.random((4, ROWS)) < 0.02
    return pa.table(
        {
            "y": ill.astype(np.int64),
            "state": np.where(ill, "001", "1"),
            "Score.raw": score,
            "rank": (10 * score.clip(-9, 9)).astype(np.int16),
            "p": risk,
            "p32": risk.astype(np.float32),
            "guess": rng.choice(["a", "b", "c"], ROWS),
            "kind": rng.choice(["a", "b", "c"], ROWS),
            "site": rng.integers(3, size=ROWS),
            "n": rng.choice(np.array([0, 1, 2**30], np.int32), ROWS),
            "w": rng.choice([0, 0.25, 1.1, 7], ROWS),
            "holed_y": pa.array(np.where(ill, "yes", "no"), mask=gaps[0]),
            "holed_p": pa.array(np.where(gaps[1], np.nan, risk), mask=gaps[2]),
            "holed_w": pa.array(rng.random(ROWS), mask=gaps[3]),
            "negative": np.r_[np.ones(ROWS - 1), -2],
            "fraction": np.r_[1, 2.5, np.full(ROWS - 2, 3)],
            "rounded": np.r_[risk[2:], -0.00001, 1.00001],
            "over": np.r_[risk[2:], 1.00001, 1.001],
            "said": np.where(gaps[0], "unclear", np.where(score > 0.3, "Yes", "No")),
            "flag": score > 0.3,
            "sure": np.maximum(risk, 1 - risk),
            "tags": rng.choice(["a|b", "b", "c|a", ""], ROWS),
            "tagged": rng.choice(["b|a", "c", "a", ""], ROWS),
        }
    )


TABLE = table()


def in_duckdb(path):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection.read_parquet(path)


def in_dask(path):
    dataframe, distributed = map(pytest.importorskip, ("dask.dataframe", "distributed"))
    local = dict(host="127.0.0.1", dashboard_address=None, worker_dashboard_address="127.0.0.1:0")
    local["scheduler_kwargs"] = dict(dashboard=False, dashboard_address="127.0.0.1:0")
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        yield dataframe.read_parquet(path).repartition(npartitions=3).persist()


def in_spark(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the version of pandas
        sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["SPARK_SCALA_VERSION"] = "2.13"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",
    }
    builder = sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
    with builder.getOrCreate() as session:
        yield session.read.parquet(path).repartition(3).cache()


def in_parquet(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fourfold.inputs.files._typed.ROWS", 257)
        patch.setattr("fourfold.inputs._streams._FEWEST_TO_CONDENSE", 500)
        yield path


PLACES = {
    "parquet": in_parquet,
    "polars": lambda path: iter([pl.scan_parquet(path)]),
    "duckdb": in_duckdb,
    "dask": in_dask,
    "spark": in_spark,
}
pytestmark = pytest.mark.filterwarnings("ignore:.*pandas >= 3", "ignore::ResourceWarning")


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in PLACES],
)
def data(request, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("rows") / "rows.parquet")
    pq.write_table(TABLE, path)
    yield from PLACES[request.param](path)


CALLS = {
    "scores": dict(y_true="y", y_score="Score.raw", threshold=0),
    "integers": dict(y_true="state", y_score="rank", pos_label="001", positive_when="lower"),
    "float32 at its own 0.7": dict(y_true="y", y_proba="p32", threshold=0.7),
    "counts past 32 bits": dict(y_true="y", y_proba="p", count="n"),
    "counts and weights": dict(y_true="y", y_proba="p", count="n", sample_weight="w"),
    "many classes": dict(y_true="kind", y_pred="guess", sample_weight="w"),
    "nulls and NaN": dict(
        y_true="holed_y", y_proba="holed_p", sample_weight="holed_w", count="n", missing="drop"
    ),
    "a prediction and its probability": dict(y_true="y", y_pred="flag", y_proba="p"),
    "those in bins": dict(y_true="y", y_pred="flag", y_proba="p", score_bins=10),
    "confidence": dict(y_true="y", y_pred="flag", y_confidence="sure", sample_weight="w"),
    "no answer, in another coding": dict(y_true="y", y_pred="said", y_proba="p", abstain="unclear"),
    "grades": dict(y_true="y", y_score="kind", score_order=["b", "c", "a"], threshold="c"),
    "joined labels": dict(y_true="tags", y_pred="tagged", label_separator="|"),
    "rounded past the ends": dict(y_true="y", y_proba="rounded", score_bins=10),
    "bins": dict(y_true="y", y_proba="holed_p", score_bins=100, threshold=0.7, missing="drop"),
    "odd bins of float32": dict(y_true="y", y_proba="p32", score_bins=25, threshold=0.07),
    "edges": dict(y_true="y", y_score="Score.raw", score_bins=EDGES, threshold=0.7),
    "even edges, downward": dict(
        y_true="y",
        y_score="Score.raw",
        score_bins=np.linspace(-2, 2, 41),
        positive_when="lower",
        sample_weight="w",
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_evaluate(data, name):
    found, right = (ff.evaluate(**CALLS[name], data=rows) for rows in (data, TABLE))
    assert_same(found, right)
    if "y_pred" not in CALLS[name]:
        assert np.array_equal(found.roc.thresholds, right.roc.thresholds, equal_nan=True)


def test_a_float32_threshold_is_in_its_own_precision(data):
    flagged = TABLE["p32"].to_numpy() >= np.float32(0.7)
    cells = ff.evaluate("y", y_proba="p32", data=data, threshold=0.7, score_bins=10).confusion
    assert (
        cells.tp + cells.fp == flagged.sum() != (TABLE["p32"].to_numpy() >= np.float64(0.7)).sum()
    )


def test_tally_and_segments(data):
    both = ff.merge(ff.tally("y", y_proba="p", data=rows) for rows in (data, TABLE))
    twice = ff.tally("y", y_proba="p", data=TABLE, count=[2] * ROWS)
    assert_same(ff.evaluate(both), ff.evaluate(twice))
    for by, call in ((["site", "kind"], CALLS["bins"]), ("site", CALLS["many classes"])):
        assert_same(*(ff.evaluate_by(by, **call, data=rows) for rows in (data, TABLE)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (dict(y_proba="holed_p"), "has {} missing values"),
        (dict(y_proba="over", score_bins=10), "1.001"),
        (dict(y_proba="p", sample_weight="negative"), "-2.*negative"),
        (dict(y_proba="p", count="fraction"), "2.5.*whole number"),
        (dict(y_score="kind"), "number"),
        (dict(y_score="absent"), "no column 'absent'"),
    ],
)
def test_invalid_rows_are_counted_and_refused(data, call, words):
    missing = sum(x is None or math.isnan(x) for x in TABLE["holed_p"].to_pylist())
    with pytest.raises(ff.InputError, match=words.format(missing)):
        ff.evaluate("y", **call, data=data)


def test_rows_are_never_collected(data, monkeypatch):
    if isinstance(data, str):
        assert ff.evaluate("y", y_proba="p", cluster="site", data=data).to_dict()["clusters"] == 3
        return
    for attempt in (
        lambda: ff.evaluate("y", y_proba="p", cluster="site", data=data),
        lambda: ff.evaluate("kind", y_score=["p", "w", "rank"], data=data),
        lambda: ff.compare("y", y_proba=["p", "p32"], data=data),
    ):
        with pytest.raises(ff.InputError, match="need the rows themselves"):
            attempt()
    engine = sys.modules["fourfold.inputs._engines"]
    sizes, collect = [], engine.Engine._collected

    def watched(self, query):
        found = collect(self, query)
        sizes.append(len(found))
        return found

    monkeypatch.setattr(engine, "MOST_GROUPS", 50)
    monkeypatch.setattr(engine.Engine, "_collected", watched)
    with pytest.raises(ff.InputError, match=r"distinct scores.*score_bins"):
        ff.evaluate("y", y_proba="p", data=data)
    assert sizes == [51]


def test_an_enum_keeps_its_order():
    query = """select x::enum('low', 'mid', 'high') as y, y as guess, x = 'high' as ill
        from (values ('high'), ('low'), ('mid')) t(x)"""
    relation = pytest.importorskip("duckdb").sql(query)
    assert ff.evaluate("y", "guess", data=relation).labels == ("low", "mid", "high")
    assert ff.evaluate("ill", y_score="y", data=relation)["roc_auc"].value == 1


def test_a_missing_package_names_its_extra(monkeypatch):
    def fail(*_):
        raise ModuleNotFoundError("No module named 'pyarrow'")

    relation = pytest.importorskip("duckdb").sql("select 1 as y, 1 as p")
    monkeypatch.setattr("fourfold.inputs._engines.Engine._collected", fail)
    with pytest.raises(ff.InputError, match=r"pip install '\.\[duckdb\]'"):
        ff.evaluate("y", "p", data=relation)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["pyarrow", "numpy_nullable"])
@pytest.mark.parametrize("role", ["y_proba", "y_score"])
def test_nan_is_missing_in_every_dask_backend(tmp_path, backend, role):
    pq.write_table(TABLE, path := tmp_path / "rows.parquet")
    frame = pytest.importorskip("dask.dataframe").read_parquet(path, dtype_backend=backend)
    call = {role: "holed_p", "score_bins": [0.1, 0.5, 0.7], "missing": "drop"}
    found = ff.evaluate("y", data=frame, **call)
    assert found.to_dict()["rows"]["dropped"] == np.isnan(TABLE["holed_p"].to_numpy()).sum()
    assert_same(found, ff.evaluate("y", data=TABLE, **call))


@pytest.mark.parametrize("name", ["scores", "bins", "many classes"])
def test_a_stream_of_batches_is_read_once(name):
    relation = pytest.importorskip("duckdb").from_arrow(TABLE.to_reader(max_chunksize=500))
    assert_same(*(ff.evaluate(**CALLS[name], data=rows) for rows in (relation, TABLE)))
