"""The truth and the predictions in separate files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn import metrics

import fourfold as ff
from tests.helpers import assert_same, figures, run

RNG = np.random.default_rng(3)
Y = RNG.integers(2, size=60)
RISK = (1 / (1 + np.exp(-RNG.normal(2 * Y - 1)))).round(3)
TRUTH = pd.DataFrame({"id": np.arange(60) + 100, "target": Y, "site": ["north", "south"] * 30})
SCORED = TRUTH.assign(target=RISK).sample(frac=1, random_state=0)
SAVERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, name):
    Path(name).parent.mkdir(exist_ok=True)
    SAVERS[name.partition(".")[2]](frame, name)
    return name


def joined(truth=TRUTH, scored=SCORED, on="id", **settings):
    data = ff.join([saved(truth, "truth.csv"), saved(scored, "model.csv")], on=on)
    return ff.evaluate("truth:target", y_proba="model:target", data=data, **settings)


@pytest.mark.parametrize("second", SAVERS)
@pytest.mark.parametrize("first", ["csv", "parquet", "xlsx"])
def test_files_of_any_kinds(first, second):
    data = ff.join([saved(TRUTH, f"truth.{first}"), saved(SCORED, f"model.{second}")], on="id")
    sites = ff.evaluate_by("site", "truth:target", y_proba="model:target", data=data)
    assert sites.overall["brier"].value == approx(metrics.brier_score_loss(Y, RISK))
    assert sites["south"]["roc_auc"].value == approx(metrics.roc_auc_score(Y[1::2], RISK[1::2]))


def test_frames_tallies_and_tables():
    data = ff.join({"truth": pl.from_pandas(TRUTH), "model": SCORED}, on="id")
    running = ff.Accumulator()
    running.update("truth:target", y_proba="model:target", data=data)
    assert_same(running.evaluate(), ff.evaluate(Y, y_proba=RISK))
    assert ff.ProbabilityTable.from_rows(data, ["site", "truth:target"]).total == 60


@pytest.mark.parametrize(
    "spell", [lambda x: x * 1.0, lambda x: x.astype(str) + " ", lambda x: x.astype("category")]
)
def test_an_id_matches_however_it_was_saved(spell):
    scored = SCORED.assign(id=spell(SCORED["id"]))
    for other in (scored, saved(scored, "model.csv")):
        data = ff.join({"truth": TRUTH, "model": other}, on="id")
        found = ff.evaluate("truth:target", y_proba="model:target", data=data)
        assert found["roc_auc"].value == approx(metrics.roc_auc_score(Y, RISK))


def test_ids_that_differ_in_leading_zeros_or_past_a_floats_digits_stay_apart():
    for ids in (["7", "07"], [str(2**64), str(2**64 + 1)], [2**60, 2**60 + 1]):
        truth = pd.DataFrame({"id": ids, "target": [1, 0]})
        assert joined(truth, truth.assign(target=[0.9, 0.1])[::-1])["roc_auc"].value == 1


def test_several_ids():
    truth, scored = (x.assign(visit=x["id"] % 3, id=x["id"] // 3) for x in (TRUTH, SCORED))
    assert joined(truth, scored, ["id", "visit"])["brier"].value == approx(np.mean((Y - RISK) ** 2))
    with pytest.raises(ff.InputError, match=r"id 33 is at both line 2 of truth\.csv and line 3"):
        joined(truth, scored)


def test_an_id_without_a_partner_is_named_or_counted():
    truth, scored = TRUTH[:-2], SCORED[SCORED["id"] != 101]
    with pytest.raises(
        ff.InputError, match=r"id 101, at line 3 of truth\.csv, is not in model.*3 of 60"
    ):
        joined(truth, scored)
    found, kept = joined(truth, scored, missing="drop"), np.r_[0, 2:58]
    assert found.to_dict()["rows"] == {"used": 57, "dropped": 3}
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(Y[kept], RISK[kept]))
    with pytest.raises(ff.InputError, match=r"no id at line 2 of truth\.csv"):
        joined(TRUTH.assign(id=[None, *TRUTH["id"][1:]]))
    with pytest.raises(ff.InputError, match=r"No id is in all the files.*'x1"):
        joined(scored=SCORED.assign(id="x" + SCORED["id"].astype(str)), missing="drop")


def test_a_fault_is_placed_in_its_own_file():
    for value, fault in ((1.5, "1.5 at line 4"), (None, "at line 4"), ("high", "'high' at line 4")):
        scored = SCORED.astype({"target": object})
        scored.iloc[2, 1] = value
        with pytest.raises(ff.InputError, match=rf"{fault} of model\.csv"):
            joined(scored=scored)


def test_a_shared_column_must_agree_and_is_never_its_own_truth():
    data = ff.join([saved(TRUTH, "truth.csv"), saved(SCORED, "model.csv")], on="id")
    with pytest.raises(ff.InputError, match="'truth:target' or 'model:target'"):
        ff.evaluate("target", y_proba="model:target", data=data)
    for call in (
        dict(y_true="truth:target", y_pred="truth:TARGET", data=data),
        dict(y_true="target", y_score="#2", data=TRUTH),
        dict(y_true="target", y_pred="Target", data="truth.csv"),
    ):
        with pytest.raises(ff.InputError, match="the same column"):
            ff.evaluate(**call)


def test_each_file_is_a_model_named_by_its_stem():
    other = SCORED.assign(target=SCORED["target"] ** 2 / 2 + RNG.random(60) / 2)[::-1]
    files = [saved(TRUTH, "truth.csv"), saved(SCORED, "old/run.csv"), saved(other, "new/run.csv")]
    models = {"old": RISK, "new": other.sort_index()["target"].to_numpy()}
    right = ff.compare(Y, y_proba=models).difference("roc_auc", "new", "old")
    for columns in ("target", ["old:target", "new:target"]):
        found = ff.compare("truth:target", y_proba=columns, data=ff.join(files, on="id"))
        assert found.difference("roc_auc", "new", "old").p_value == approx(right.p_value)
    command = f"compare {' '.join(files)} --id id --probability target --json"
    done = run(f"{command} --require 'new - old: roc_auc > 0.5'")
    assert done.exit_code == 1
    assert json.loads(done.stdout)["requirements"][0]["found"] == approx(right.value)


def test_the_commands():
    saved(TRUTH, "solution.csv"), saved(SCORED, "submission.csv")
    both = "solution.csv submission.csv --id id"
    flags = f"{both} --actual solution:target --probability submission:target"
    auc = approx([metrics.roc_auc_score(Y, RISK)])
    assert run(f"tally {flags} -o part.tally").exit_code == 0
    assert figures(run("evaluate part.tally --json"), "roc_auc") == auc
    assert run(f"threshold {flags} --maximize f1 --no-out-of-bag").exit_code == 0
    offer = run(f"evaluate {both} --json").stderr.partition("run: fourfold ")[2]
    assert figures(run(offer), "roc_auc") == auc
    assert "--id" in run(f"evaluate {flags.replace('--id id', '')}").stderr
    assert "--cluster" in run("evaluate solution.csv --id id").stderr


def test_a_prefix_takes_each_files_own_columns():
    kind = RNG.choice(["cat", "dog", "emu"], 60)
    saved(TRUTH.assign(target=kind), "truth.csv")
    shares = {name: RNG.dirichlet(np.ones(3), 60) for name in ("a", "b")}
    for name, values in shares.items():
        frame = pd.DataFrame(values, columns=["p_cat", "p_dog", "p_emu"]).assign(id=TRUTH["id"])
        saved(frame[::-1], f"{name}.csv")
    flags = "truth.csv a.csv b.csv --id id --json --probability-prefix"
    assert figures(run(f"evaluate {flags} b:p_"), "log_loss") == approx(
        [metrics.log_loss(kind, shares["b"])]
    )
    models = json.loads(run(f"compare {flags} p_ --measure log_loss").stdout)["models"]
    assert models[0]["measures"]["log_loss"]["value"] == approx(metrics.log_loss(kind, shares["a"]))
