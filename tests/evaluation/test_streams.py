import json
import os
import pickle
import pty
import shlex
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import fourfold as ff
from fourfold.cli._app import app
from fourfold.tallies import _running
from tests.helpers import assert_same, roughly


@pytest.fixture(autouse=True)
def small_batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fourfold.inputs.files._bytes.BLOCK", 5000)
    monkeypatch.setattr("fourfold.inputs._streams._FEWEST_TO_CONDENSE", 1000)


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    "call",
    [
        dict(y_score="s"),
        dict(y_score="s", sample_weight="w"),
        dict(y_score="s", score_bins=[1, 2.5], threshold=1),
        dict(y_score="w", count="y"),
        dict(y_pred="guess"),
    ],
)
def test_text_in_batches_gives_the_whole(rng, call):
    late = np.r_[rng.integers(5, size=4000), rng.integers(50, size=2000) / 10]
    frame = pl.DataFrame(
        {
            "y": np.repeat([1, 0, 1], 2000),
            "s": late,
            "w": rng.random(6000),
            "guess": late.astype(int),
        }
    )
    Path("rows.csv").write_text(frame.write_csv().replace(".0,", ","))
    assert_same(*(ff.evaluate("y", data=rows, **call) for rows in ("rows.csv", frame)))


def test_a_late_fault_has_its_line_after_condensing():
    Path("rows.csv").write_text(
        "y,p\n" + "1,0.5\n0,0.25\n" * 3000 + "\n1,\n" * 2 + "0,0.5\n" * 3000
    )
    for bins in (None, 4):
        with pytest.raises(ff.InputError, match="2 missing values, the first at line 6003"):
            ff.evaluate("y", y_proba="p", data="rows.csv", score_bins=bins)


def test_memory_does_not_grow_with_a_file_of_labels(monkeypatch):
    monkeypatch.setattr("fourfold.inputs.files._bytes.BLOCK", 100_000)

    def peak(rows):
        Path("rows.csv").write_text("y,p\n" + "cat,dog\n" * rows)
        tracemalloc.start()
        assert ff.tally("y", "p", data="rows.csv").rows == rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(1_000_000) < 1.5 * peak(100_000)


def test_an_accumulator_updates_merges_resets_and_pickles(rng):
    actual, scores = rng.integers(2, size=900), rng.normal(size=900)
    first, second = ff.Accumulator(), ff.Accumulator()
    for start in range(0, 900, 30):
        batch = slice(start, start + 30)
        (first if start < 600 else second).update(actual[batch], y_score=scores[batch])
        first = pickle.loads(pickle.dumps(first))
    early = first.tally()
    assert first.merge(second).evaluate().to_dict() == ff.evaluate(actual, y_score=scores).to_dict()
    assert (early.rows, second.tally().rows, first.merge(first).tally().rows) == (600, 300, 1800)
    first.reset()
    with pytest.raises(ff.InputError, match="empty"):
        first.evaluate()


def test_a_refused_batch_changes_nothing_and_buffers_may_be_reused():
    running, buffer = ff.Accumulator(pos_label="a"), np.array([2.0, 1.0])
    running.update(["a"], y_score=[3.0])
    running.update(["a", "b"], y_score=buffer)
    buffer[:] = 0, 9
    for batch in (dict(y_true=["c"], y_score=[1.0]), dict(y_true=["a"], y_pred=["a"])):
        with pytest.raises(ff.InputError, match="cannot be merged"):
            running.update(**batch)
    assert (running.tally().rows, running.evaluate()["roc_auc"].value) == (3, 1)


def test_an_accumulator_merges_each_row_a_bounded_number_of_times(rng, monkeypatch):
    merged, merge = [], _running.merge_tallies
    monkeypatch.setattr(_running, "merge_tallies", lambda x: merged.append(merge(x)) or merged[-1])
    running, binned = ff.Accumulator(), ff.Accumulator(score_bins=10)
    for _ in range(600):
        running.update(np.arange(1000) % 2, y_proba=rng.random(1000))
    assert sum(tally.rows for tally in merged) < 3 * 600_000
    for _ in range(600):
        binned.update(np.arange(1000) % 2, y_proba=rng.random(1000))
    assert len(pickle.dumps(binned)) < 300_000


@pytest.mark.slow
@pytest.mark.parametrize("way", ["number", "edges", "loaded"])
def test_waiting_batches_share_their_edges(rng, way):
    bins = np.arange(20_001) / 20_000 if way == "edges" else 20_000
    running, actual, risk = ff.Accumulator(score_bins=bins), np.arange(64) % 2, rng.random(64)
    ff.tally(actual, y_proba=risk, score_bins=bins).save("part")
    tracemalloc.start()
    for _ in range(20):
        if way == "loaded":
            running.merge(ff.load("part"))
        else:
            running.update(actual, y_proba=risk)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * 20_000 * 32  # an edge takes 32 bytes in a tuple of floats
    whole = ff.evaluate(actual, y_proba=risk, count=[20] * 64, score_bins=bins)
    assert_same(running.evaluate(), whole)


def test_settings_given_as_iterators_hold_for_every_batch():
    running = ff.Accumulator(abstain=iter(["?"]), labels=iter("ab"))
    for _ in range(2):
        running.update(["a", "b"], ["a", "?"])
    assert running.evaluate()["answer_rate"].value == 0.5


def test_a_whole_float_is_a_number_of_bins():
    Path("rows.csv").write_text("actual,probability\n1,0.9\n0,0.25\n")
    assert "10,001" in run("evaluate rows.csv --score-bins 1e4")
    assert "whole number" in run("evaluate rows.csv --score-bins 2.5", 2)
    for bins in (4.0, np.float32(4)):
        ev = ff.evaluate([1, 0], y_proba=[0.9, 0.3], score_bins=bins)
        assert ev.roc.thresholds[-2:].tolist() == [0.75, 0.25]


@pytest.mark.parametrize("flags", ["", "--cluster id", "--confidence-score sure"])
@pytest.mark.parametrize("rows", [["1,1", "X,2", "10,X", "3,3"], ["X,X", "X,Y"]])
def test_parts_merge_when_only_some_have_a_label_that_is_no_number(rows, flags):
    numbers = ["1,1", "2,10", "10,10", "3,2", "2.0,2"]
    for name, lines in dict(a=numbers, b=rows, c=numbers[1:]).items():
        body = "".join(f"{line},{place},0.{place + 5}\n" for place, line in enumerate(lines))
        Path(f"{name}.csv").write_text(f"actual,predicted,id,sure\n{body}")
        run(f"tally {name}.csv -o {name}.tally {flags}")
    whole = json.loads(run(f"evaluate a.csv b.csv c.csv --json {flags}"))
    run("tally a.tally c.tally -o ac.tally")
    for parts in ("a.tally b.tally c.tally", "b.tally ac.tally"):
        assert json.loads(run(f"evaluate {parts} --json")) == roughly(whole)
    running = ff.Accumulator().merge(*(ff.load(f"{name}.tally") for name in "abc"))
    assert running.evaluate().labels == tuple(sorted({*",".join(rows).split(","), "10", *"123"}))


def test_saved_parts_give_the_whole():
    Path("a.csv").write_text("actual,score\n1,3\n1,1\n")
    Path("b.csv").write_text("actual,score\n0,2.5\n0,0.5\n")
    Path("parts").mkdir()
    for name in "ab":
        run(f"tally {name}.csv -o parts/{name}.tally")
    run("tally parts -o all.tally")
    whole = json.loads(run("evaluate a.csv b.csv --threshold 2 --json"))
    for parts in ("parts/a.tally parts/b.tally", "parts", "all.tally"):
        assert json.loads(run(f"evaluate {parts} --threshold 2 --json")) == whole
    assert "score >= 3" in run("threshold all.tally --maximize precision")
    assert "binned at 2 edges" in run("evaluate a.csv b.csv --score-bins 1,2 --threshold 2")
    assert "--weight cannot apply" in run("evaluate all.tally --weight w", 2)
    assert "alone" in run("evaluate all.tally a.csv", 2)
    assert "overwritten" in run("tally a.csv -o a.csv", 2)


def test_an_interrupt_leaves_the_earlier_part(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    Path("rows.csv").write_text("actual,score\n1,3\n")
    Path("part").write_text("earlier")
    monkeypatch.setattr(np, "save", interrupt)
    run("tally rows.csv -o part", 130)
    assert (Path("part").read_text(), len(list(Path().iterdir()))) == ("earlier", 2)


def test_a_terminal_gets_a_progress_bar():
    Path("rows.csv").write_text("actual,predicted\n" + "1,0\n" * 3000)
    program = (
        "from fourfold.cli import _app, _output; from fourfold.inputs.files import _bytes;"
        "_output._PATIENCE, _bytes.BLOCK = 0, 1000; _app.main()"
    )
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", program, "evaluate", "rows.csv", "--json"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    assert b"100%" in os.read(screen, 100_000)
    assert json.loads(done.stdout)["rows"]["used"] == 3000
    for end in (screen, terminal):
        os.close(end)
