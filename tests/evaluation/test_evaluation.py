import json
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn import metrics

import fourfold as ff
from fourfold.uncertainty import _estimand as _question
from tests.helpers import binormal, cells, counts


@pytest.fixture
def scored():
    return ff.evaluate([1, 0, 1, 1, 0], y_score=[5, 4, 3, 3, 1])


def test_scores_have_no_default_threshold(scored):
    assert scored.threshold is None
    assert scored["prevalence"].value == 0.6
    for ask in (lambda: scored["recall"], lambda: scored.confusion, scored.decision_curve):
        with pytest.raises(ff.InputError, match="needs a threshold"):
            ask()
    assert cells(scored.at_threshold(4)) == (1, 2, 1, 1)
    assert scored.threshold is None


def test_labels_have_no_curve():
    with pytest.raises(ff.InputError, match="needs scores"):
        _ = counts(1, 2, 3, 4).roc


def test_precision_recall_curve_agrees_with_scikit_learn(rng):
    actual, score = binormal(rng, 50, 80, 1)
    curve = ff.evaluate(actual, y_score=score.round(1)).precision_recall
    precision, recall, thresholds = metrics.precision_recall_curve(actual, score.round(1))
    assert curve.precision[:0:-1] == approx(precision[:-1])
    assert curve.recall[::-1] == approx(recall)
    assert list(curve.thresholds[:0:-1]) == list(thresholds)


def test_a_table_at_given_thresholds(scored):
    table = scored.threshold_table(["tp", "sensitivity"], thresholds=[2.5, 9, 4])
    assert table.to_frame().rows() == [(2.5, 3, 1), (9, 0, 0), (4, 1, 1 / 3)]
    assert table["recall"] is table["sensitivity"]
    with pytest.raises(ValueError, match="read-only"):
        table["tp"][0] = 0


def test_views_commute_and_do_not_compound(scored):
    direct = scored.at_threshold(3).at_prevalence(0.01).to_dict()
    assert scored.at_prevalence(0.4).at_prevalence(0.01).at_threshold(3).to_dict() == direct
    assert scored.at_prevalence(0.01)["roc_auc"] == scored["roc_auc"]
    assert scored.at_prevalence(0.01).precision_recall.precision[2] == approx(
        (0.01 / 3) / (0.01 / 3 + 0.99 / 2)
    )
    assert scored.at_prevalence(0.01, population=300).at_threshold(4).confusion.tp == approx(1)


@pytest.mark.parametrize("prevalence", [0, 1, 5, -0.1, "1%", float("nan"), None])
def test_a_prevalence_lies_between_0_and_1(scored, prevalence):
    with pytest.raises(ff.InputError, match="prevalence must be"):
        scored.at_prevalence(prevalence)


def test_a_prevalence_needs_both_classes_and_rates_are_shares():
    with pytest.raises(ff.InputError, match="No row is actually positive"):
        counts(0, 0, 1, 1).at_prevalence(0.1)
    with pytest.raises(ff.InputError, match=r"write 0\.99"):
        ff.Rates(sensitivity=99, specificity=0.9)


def test_a_yes_or_no_test_has_a_decision_curve():
    assert counts(6, 4, 2, 8).decision_curve([0.2, 0.5]).net_benefit == approx([5.5 / 20, 4 / 20])


def test_net_benefit_says_when_its_risk_is_not_the_threshold():
    evaluation = ff.evaluate([1, 0], y_proba=[0.3, 0.1], threshold=0.5)
    assert "at the threshold, 0.5" in evaluation["net_benefit(risk=0.2)"].note
    assert evaluation.at_threshold(0.2)["net_benefit(risk=0.2)"].note is None


def test_the_dict_is_strict_json():
    data = json.loads(json.dumps(counts(0, 0, 2, 8).to_dict("fbeta(beta=2)"), allow_nan=False))
    assert data["measures"]["recall"]["value"] is None
    assert data["measures"]["fbeta(beta=2)"]["value"] == 0
    assert counts(5, 1, 0, 8).to_dict()["measures"]["lr_positive"]["value"] == "Infinity"


@pytest.mark.parametrize(
    ("backend", "kind"), [("polars", pl.DataFrame), ("pandas", pd.DataFrame), ("pyarrow", pa.Table)]
)
def test_frames(scored, backend, kind):
    frame = counts(6, 4, 2, 8).to_frame(measures=["sensitivity"], backend=backend)
    assert isinstance(frame, kind)
    assert pl.DataFrame(frame).select("measure", "value", "method").rows() == [
        ("recall", 0.6, "wilson")
    ]
    assert isinstance(scored.roc.to_frame(backend=backend), kind)


def test_nothing_is_resampled_unasked(scored, monkeypatch):
    monkeypatch.setattr(_question, "bootstrap", None)
    assert "roc_auc" in str(scored.at_threshold(3))
    assert len(scored.at_threshold(3).to_dict()["measures"]) == 28


def test_results_cross_to_other_processes(scored):
    choice = scored.choose_threshold(maximize="mcc")
    for result in (scored, counts(6, 4, 2, 8), choice):
        before = str(result)
        assert str(pickle.loads(pickle.dumps(result))) == before
