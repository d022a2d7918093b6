"""Time and memory on large files and on engines. Run `make benchmark` on an idle machine.

Each job is a process of its own, so its time includes starting up and its memory is its own peak.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import fourfold as ff
from benchmarks.speed import report
from fourfold.inputs._columns import read_column
from fourfold.inputs._numbers import read_numbers
from fourfold.inputs._sources import open_source

BATCH = 1_000_000
PEER = """
import sys, pandas
from sklearn.metrics import classification_report, roc_auc_score
rows = pandas.read_csv(sys.argv[1])
print(f"{roc_auc_score(rows.actual, rows.score):.3f}")
print(classification_report(rows.actual, rows.score >= 0.5))
"""
ON_ENGINE = """
import sys, fourfold, {0}
path = sys.argv[1]
rows = {1}
print(fourfold.evaluate("actual", y_proba="score", data=rows, score_bins=10_000)["roc_auc"])
"""
# A child's peak would otherwise start from that of this process, which holds the data.
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:])
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss * 1024)
sys.exit(bool(status))
"""
ENGINES = {
    "Polars lazy frame": ("polars", "polars.scan_parquet(path)"),
    "DuckDB": ("duckdb", "duckdb.read_parquet(path)"),
    "Dask, on threads": (
        "dask.dataframe",
        "dask.dataframe.read_parquet(path, split_row_groups=True)",
    ),
}


def batches(rows):
    rng = np.random.default_rng(0)
    for _ in range(rows // BATCH):
        actual = (rng.random(BATCH) < 0.1).astype(np.int64)
        score = 1 / (1 + np.exp(3.3 - 1.5 * (rng.normal(size=BATCH) + 1.5 * actual)))
        yield pl.DataFrame({"actual": actual, "score": score, "predicted": score >= 0.5})


def write_parquet(path, rows):
    with pq.ParquetWriter(path, next(batches(BATCH)).to_arrow().schema) as file:
        for batch in batches(rows):
            file.write_table(batch.to_arrow())


def measured(*arguments):
    """Seconds, peak bytes, and what it printed."""
    start = time.perf_counter()
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *map(str, arguments)]
    as_installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as the peers are compiled too
    *printed, peak = subprocess.check_output(command, text=True, env=as_installed).splitlines()
    return time.perf_counter() - start, int(peak), "\n".join(printed)


def csv_file(folder, runs):
    path = folder / "rows.csv"
    pl.concat(batches(5_000_000)).drop("predicted").write_csv(path)
    command = "-m", "fourfold", "evaluate", path, "--actual", "actual"
    jobs = {
        "pandas and scikit-learn": ("-c", PEER, path),
        "fourfold --score": (*command, "--score", "score", "--threshold", "0.5"),
        "fourfold --probability": (*command, "--probability", "score"),
    }
    rounds = [[measured(*job) for job in jobs.values()] for _ in range(runs)]
    assert all(rounds[0][0][2][:5] in printed for _, _, printed in rounds[0])
    print("A CSV file of 5 million rows")
    medians = [statistics.median(one[0] for one in job) for job in zip(*rounds, strict=True)]
    for name, seconds in zip(jobs, medians, strict=True):
        print(f"  {name:30}{seconds:8.2f} s{medians[0] / seconds:8.2f} x")


def joined_files(folder, runs):
    rows = pl.concat(batches(5_000_000)).with_row_index("number")
    for kind, ids in (
        ("whole numbers", pl.col("number")),
        ("text", pl.format("case-{}", "number")),
    ):
        solution, submission = folder / "solution.csv", folder / "submission.csv"
        rows.select(ids.alias("id"), "actual").write_csv(solution)
        shuffled = rows.sample(fraction=1, shuffle=True, seed=0)
        shuffled.select(ids.alias("id"), "score").write_csv(submission)

        def join(files=(solution, submission)):
            source = open_source(ff.join(files, on="id"), ["actual", "score"])
            source.expect(["actual", "score"])
            read_column(source.column("y_true", "actual"))
            read_numbers(source.column("y_score", "score"))

        def auc(files=(solution, submission)):
            return ff.evaluate("actual", y_score="score", data=ff.join(files, on="id"))["roc_auc"]

        def read(files=(solution, submission)):
            for path, name, parse in zip(
                files, ("actual", "score"), (read_column, read_numbers), strict=True
            ):
                source = open_source(path, ["id", name])
                source.expect(["id", name])
                source.column("on", "id"), parse(source.column("y_true", name))

        assert auc() == ff.evaluate("actual", y_score="score", data=rows)["roc_auc"]
        print(f"Two CSV files of 5 million rows, in different orders, with ids of {kind}")
        jobs = {
            "reading both": read,
            "reading both with Polars alone": lambda x=solution, y=submission: [
                *map(pl.read_csv, (x, y))
            ],
            "reading and joining": join,
            "reading, joining and the AUC": auc,
        }
        report(jobs, runs)


def parquet_file(path, rows):
    command = "-m", "fourfold", "evaluate", path, "--actual", "actual"
    jobs = {
        "command, predicted classes": (*command, "--predicted", "predicted"),
        "command, 10,000 bins": (*command, "--probability", "score", "--score-bins", 10_000),
        "command, exact scores": (*command, "--score", "score", "--measure", "roc_auc"),
    } | {name: ("-c", ON_ENGINE.format(*code), path) for name, code in ENGINES.items()}
    print(f"A Parquet file of {rows:,} rows")
    for name, job in jobs.items():
        seconds, peak, _ = measured(*job)
        print(f"  {name:30}{seconds:8.1f} s{peak / 1e6:8.0f} MB", flush=True)


def on_spark(paths, runs):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings = quiet | {"spark.driver.host": "127.0.0.1", "spark.driver.memory": "8g"}
    with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as spark:
        for place, (rows, path) in enumerate(paths.items()):
            frame = spark.read.parquet(str(path))

            def ours(frame=frame):
                found = ff.evaluate("actual", y_proba="score", data=frame, score_bins=10_000)
                return found["roc_auc"].value, found.bounds("roc_auc")

            theirs = BinaryClassificationEvaluator(rawPredictionCol="score", labelCol="actual")
            jobs = {"fourfold, 10,000 bins": ours}
            if not place:  # it sorts every row, which takes too long on the larger file
                jobs["Spark's evaluator"] = lambda x=theirs, y=frame: x.evaluate(y)
            exact = ff.evaluate("actual", y_score="score", data=path)["roc_auc"].value
            print(f"Spark on {rows:,} rows, whose exact AUC is {exact}")
            seconds, answers = {name: [] for name in jobs}, {}
            for name, job in [*jobs.items()] * (1 if place else runs):
                start = time.perf_counter()
                answers[name] = job()
                seconds[name].append(time.perf_counter() - start)
            for name, times in seconds.items():
                print(f"  {name:30}{statistics.median(times):8.1f} s  {answers[name]}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000, 100_000_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["csv", "join", "parquet", "spark"], nargs="+")
    given = parser.parse_args()
    parts = given.only or ["csv", "join", "parquet", "spark"]
    with tempfile.TemporaryDirectory() as folder:
        if "csv" in parts:
            csv_file(Path(folder), given.runs)
        if "join" in parts:
            joined_files(Path(folder), given.runs)
        sizes = given.rows if {"parquet", "spark"} & {*parts} else []
        paths = {rows: Path(folder, f"{rows}.parquet") for rows in sizes}
        for rows, path in paths.items():
            write_parquet(path, rows)
            if "parquet" in parts:
                parquet_file(path, rows)
        if "spark" in parts:
            on_spark(paths, given.runs)


if __name__ == "__main__":
    main()
