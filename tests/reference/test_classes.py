"""Many classes and calibration against R's yardstick, vcd and glm; see data/README.md."""

import json

import numpy as np
import polars as pl
import pytest
from pytest import approx

import fourfold as ff
from tests.reference.test_published_values import FOLDER, close

ENTRIES = json.loads((FOLDER / "classes.json").read_text())
Z = 1.959963984540054


def each(what):
    chosen = [entry for entry in ENTRIES if entry["what"] == what]
    assert chosen
    return pytest.mark.parametrize("entry", chosen, ids=[entry["id"] for entry in chosen])


def evaluate(entry, **changes):
    columns, options = entry["columns"], entry["options"]
    return ff.evaluate(
        columns["truth"],
        columns.get("predicted"),
        y_proba=columns.get("probabilities", columns.get("score")),
        data=pl.read_csv(FOLDER / entry["file"]).filter(True, **options.get("where", {})),
        labels=options.get("classes"),
        pos_label=options.get("positive"),
        **changes,
    )


@each("label_metrics")
def test_overall_measures(entry):
    evaluation, expected = evaluate(entry), dict(entry["values"])
    assert evaluation.confusion.total == expected.pop("n")
    assert {name: evaluation[name].value for name in expected} == close(expected)


@each("precision_recall_f1")
def test_averages(entry):
    evaluation, average = evaluate(entry), entry["options"]["average"]
    found = {name: evaluation[f"{name}_{average}"].value for name in entry["values"]}
    assert found == close(entry["values"])


@each("probability_metrics")
def test_probabilities(entry):
    """The reference halves the Brier score and clips log loss, and fourfold does neither."""
    evaluation, values = evaluate(entry), entry["values"]
    assert evaluation["brier"].value == close(2 * values["brier_halved"])
    assert evaluation["log_loss"].value == close(
        values.get("log_loss_unclipped", values["log_loss"])
    )
    names = {
        "auc_ovr_macro": "roc_auc_ovr",
        "auc_ovr_weighted": "roc_auc_weighted",
        "auc_hand_till": "roc_auc_ovo",
    }
    for theirs in names.keys() & values.keys():
        assert evaluation[names[theirs]].value == close(values[theirs])
    if len(evaluation.labels) == 2:
        assert evaluation.for_class("Class1")["brier"].value == close(values["brier_halved"])


@each("kappa_se")
def test_kappa_interval_nears_fleiss_cohen_and_everitts_in_a_large_sample(entry):
    name = f"kappa_{entry['options']['weights']}".removesuffix("_none")
    copies = np.full(evaluate(entry).confusion.total, 10_000)
    found = evaluate(entry, count=copies)[name]
    assert found.value == close(entry["values"]["estimate"])
    assert (found.high - found.low) / (2 * Z) == approx(entry["values"]["se"] / 100, rel=2e-3)


@each("calibration")
def test_calibration(entry):
    evaluation = evaluate(entry)
    for ours, theirs in (("slope", "slope"), ("intercept", "intercept_in_the_large")):
        found, error = evaluation[f"calibration_{ours}"], entry["values"][f"{theirs}_se"]
        assert found.value == close(entry["values"][theirs], 1e-7)
        # glm trusts the fitted line. The interval is as wide, or wider if the rows belie that.
        assert 0.999 * error <= (found.high - found.low) / (2 * Z) <= 1.4 * error


@pytest.mark.parametrize(("k", "found"), [(5, 3), (16, 5)])
def test_an_image_search(k, found):
    """Sixteen images come back, of a collection in which six are relevant."""
    relevant = [1, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    search = ff.evaluate(relevant, y_score=range(16, 0, -1))
    assert search.estimate("precision_at_k", k=k).value == approx(found / k)
    assert search.estimate("recall_at_k", k=k, total_positives=6).value == approx(found / 6)
