"""Common tools' outputs need no flags. If a guess is unsure, the error suggests a command."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics

from tests.helpers import figures, run

RNG = np.random.default_rng(4)
Y = RNG.integers(2, size=80)
P = (1 / (1 + np.exp(-RNG.normal(2 * Y - 1)))).round(4)
GUESS = (P >= 0.4).astype(int)
CONFIDENCE = np.maximum(P, 1 - P).round(4)
AGE, SEX = RNG.integers(20, 90, 80), RNG.integers(2, size=80)
HALF = (P >= 0.5).astype(int)
WORD = np.array(["no", "yes"])
PETS = np.array(["cat", "dog", "emu"])
KIND = RNG.integers(3, size=80)
SHARES = softmax(RNG.normal(size=(80, 3)) + 2 * np.eye(3)[KIND], axis=1)


def columns(prefix, names, values):
    return {f"{prefix}{name}": column for name, column in zip(names, values.T, strict=True)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluated(table, flags=""):
    pd.DataFrame(table).to_csv("my rows.csv", index=False)
    return run(f"evaluate 'my rows.csv' --json {flags}")


def assert_recall_and_auc(done, guess=GUESS):
    right = metrics.recall_score(Y, guess), metrics.roc_auc_score(Y, P)
    assert figures(done, "recall", "roc_auc") == approx(right)


def offered(done):
    """Run the command that an error message suggests."""
    assert done.exit_code == 2
    return run(done.stderr.partition("run: fourfold ")[2])


BOTH = np.c_[1 - P, P]
OF_TWO = {
    "a pandas script": {"": range(80), "y_test": Y, "y_pred": GUESS, "y_pred_proba": P},
    "another": {"True Label": Y, "Predicted Label": GUESS, "Score": P * 9 - 3},
    "both columns": {"y_true": Y, "preds": GUESS, **columns("prob_", "01", BOTH)},
    "tidymodels": {
        ".pred_class": WORD[GUESS],
        **columns(".pred_", WORD, BOTH),
        ".row": range(80),
        "churn": WORD[Y],
    },
    "H2O": {"predict": GUESS, **columns("p", "01", BOTH), "CAPSULE": Y},
    "AutoGluon": {"age": AGE, "class": Y, "pred": GUESS, **columns("", "01", BOTH)},
    "OpenML": {
        "fold": SEX,
        **columns("confidence.", WORD, BOTH),
        "prediction": WORD[GUESS],
        "correct": WORD[Y],
    },
}


@pytest.mark.parametrize("name", OF_TWO)
def test_two_classes(name):
    done = evaluated(OF_TWO[name])
    assert_recall_and_auc(done)
    assert "Using --actual" in done.stderr


def test_pycaret_3_and_weka():
    pycaret = {"Churn": Y, "prediction_label": HALF, "prediction_score": CONFIDENCE}
    assert_recall_and_auc(evaluated(pycaret), HALF)
    weka = {
        "inst#": range(80),
        "actual": Y,
        "predicted": HALF,
        "error": "",
        "prediction": CONFIDENCE,
    }
    assert_recall_and_auc(evaluated(weka), HALF)


def test_spark():
    def vectors(values):
        return [dict(type=1, size=None, indices=None, values=row) for row in values.tolist()]

    table = dict(label=Y * 1.0, rawPrediction=vectors(BOTH * 9), probability=vectors(BOTH))
    Path("out").mkdir()
    pl.DataFrame(table | {"prediction": GUESS * 1.0}).write_parquet("out/part-0.snappy.parquet")
    assert_recall_and_auc(run("evaluate out --json"))


TOP = PETS[SHARES.argmax(axis=1)]
OF_MANY = {
    "tidymodels": {
        ".pred_class": TOP,
        **columns(".pred_", PETS, SHARES),
        "pet": PETS[KIND],
        "sex": SEX,
    },
    "H2O": {"predict": TOP, **columns("", PETS, SHARES), "animal": PETS[KIND], "age": AGE},
    "AutoGluon": {"label": PETS[KIND], **columns("", PETS, SHARES)},
    "a script": {"gold": PETS[KIND], **columns("pred_proba_", PETS, SHARES)},
}


@pytest.mark.parametrize("name", OF_MANY)
def test_many_classes(name):
    right = np.mean(PETS[KIND] == TOP), metrics.log_loss(KIND, SHARES)
    assert figures(evaluated(OF_MANY[name]), "accuracy", "log_loss") == approx(right)


DOUBTFUL = {
    "a feature of 0 and 1": {"sex": SEX, "age": AGE, "left it": Y, "pred": HALF, "prob": P},
    "PyCaret 2": {"age": AGE, "Churn": Y, "Label": HALF, "Score": CONFIDENCE},
    "its first releases": {"age": AGE, "Churn": Y, "Label": HALF, "Score": P},
    "a text pipeline": {"gold": Y, "label": HALF, "score": CONFIDENCE},
    "a probability never below a half": {"actual": Y, "predicted": HALF, "probability": CONFIDENCE},
    "a confidence below a half": {"y_test": Y, "predicted": HALF, "confidence": P},
    "no usual header at all": {"id": range(80), "ill": Y, "risk": P},
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_in_doubt_the_error_has_a_command_that_works(name):
    assert_recall_and_auc(offered(evaluated(DOUBTFUL[name])), HALF)


def test_plain_headers_come_first_and_what_is_left_is_said():
    done = evaluated({"actual": Y, "predicted": GUESS, "predicted_probability": P, "class": SEX})
    assert figures(done, "recall", "roc_auc") == [approx(metrics.recall_score(Y, GUESS)), None]
    assert "--predicted predicted --probability predicted_probability would" in done.stderr
    assert_recall_and_auc(evaluated({"label": Y, "score": P, "sex": SEX}, "--threshold 0.4"))


def test_a_threshold_is_chosen_from_the_numbers():
    evaluated({"Churn": Y, "prediction_label": HALF, "prediction_score": CONFIDENCE})
    chosen = run("threshold 'my rows.csv' --maximize f1 --no-out-of-bag").stdout
    evaluated({"y_true": Y, "y_pred": HALF, "probability": P})
    assert run("threshold 'my rows.csv' --maximize f1 --no-out-of-bag").stdout == chosen


def test_the_flags_on_labels():
    table = {"actual": np.where(Y, ">50K", "<=50K"), "predicted": np.where(Y, "Rich.", "")}
    flags = "--label-map '>50K=rich' --label-map '<=50K=poor' --positive rich"
    flags += " --loose-labels --abstain ''"
    assert figures(evaluated(table, flags), "recall", "answer_rate") == approx([1, Y.mean()])
    table = {
        "actual": Y,
        "a": GUESS,
        "b": HALF,
        "sure a": np.where(GUESS, P, 1 - P),
        "sure b": CONFIDENCE,
    }
    evaluated(table)
    flags = "--predicted a --predicted b --confidence-score 'sure a' --confidence-score 'sure b'"
    assert run(f"compare 'my rows.csv' {flags} --require 'roc_auc >= 0'").exit_code == 0
