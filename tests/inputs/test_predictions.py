"""A prediction beside its probability or its confidence, and other shapes that scores come in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics

import fourfold as ff
from tests.helpers import assert_same, cells, codes

RNG = np.random.default_rng(1)
Y = RNG.integers(2, size=400)
RISK = (1 / (1 + np.exp(-RNG.normal(1.6 * Y - 0.8)))).round(2)
GUESS = (RISK >= 0.35).astype(int)  # not the default threshold, so that the two can be told apart
KIND = RNG.integers(3, size=400)
SHARES = softmax(RNG.normal(size=(400, 3)) + 1.5 * np.eye(3)[KIND], axis=1)
DESIGNS = [{}, dict(sample_weight=RNG.random(400)), dict(cluster=RNG.integers(60, size=400))]


def in_batches(settings=None, **columns):
    running = ff.Accumulator(**settings or {})
    for rows in np.array_split(np.argsort(columns["y_true"], kind="stable"), 7):
        running.update(**{name: np.asarray(column)[rows] for name, column in columns.items()})
    return running.evaluate()


@pytest.mark.parametrize("design", DESIGNS)
def test_counts_come_from_the_prediction_and_the_rest_from_the_probability(design):
    both = ff.evaluate(Y, GUESS, y_proba=RISK, **design)
    labels, numbers = ff.evaluate(Y, GUESS, **design), ff.evaluate(Y, y_proba=RISK, **design)
    weight = design.get("sample_weight")
    assert both["f1"].value == approx(metrics.f1_score(Y, GUESS, sample_weight=weight))
    assert both["roc_auc"].value == approx(metrics.roc_auc_score(Y, RISK, sample_weight=weight))
    assert (both["recall"], both["brier"]) == (labels["recall"], numbers["brier"])
    assert (both.threshold, both.to_dict()["rule"]) == (None, "flag as predicted")
    assert both.at_threshold(0.5)["recall"] == numbers["recall"]
    assert_same(in_batches(y_true=Y, y_pred=GUESS, y_proba=RISK, **design), both)


def test_a_prediction_beside_a_matrix_need_not_be_its_top_class():
    guess = (SHARES * [1, 1, 3]).argmax(axis=1)
    both = ff.evaluate(KIND, guess, y_proba=SHARES)
    assert both["f1_macro"].value == approx(metrics.f1_score(KIND, guess, average="macro"))
    assert both["log_loss"].value == approx(metrics.log_loss(KIND, SHARES))
    assert both.for_class(2)["recall"].value == approx(np.mean(guess[KIND == 2] == 2))
    assert both["calibration_error"] == ff.evaluate(KIND, y_proba=SHARES)["calibration_error"]
    tags, stated = np.eye(3)[KIND] + (SHARES > 0.9) > 0, SHARES
    sets = ff.evaluate(tags, stated > 0.3, y_score=stated)
    assert sets["f1_micro"].value == approx(metrics.f1_score(tags, stated > 0.3, average="micro"))
    assert sets["roc_auc_macro"].value == approx(metrics.roc_auc_score(tags, stated))
    assert_same(in_batches(y_true=KIND, y_pred=guess, y_proba=SHARES), both)


def test_both_are_paired_in_a_comparison_and_divided_in_segments():
    other, site = RISK[::-1], np.arange(400) % 3
    both = ff.compare(Y, {"a": GUESS, "b": other > 0.6}, y_proba={"a": RISK, "b": other})
    labels = ff.compare(Y, {"a": GUESS, "b": other > 0.6})
    numbers = ff.compare(Y, y_proba={"a": RISK, "b": other})
    for right, measure in ((labels, "recall"), (labels, "f1_macro"), (numbers, "roc_auc")):
        assert both.difference(measure, "a", "b") == right.difference(measure, "a", "b")
    sites = ff.evaluate_by(site, Y, GUESS, y_proba=RISK)
    assert sites.against_rest(1, "recall") == ff.evaluate_by(site, Y, GUESS).against_rest(
        1, "recall"
    )
    assert sites[1]["roc_auc"].value == approx(metrics.roc_auc_score(Y[1::3], RISK[1::3]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("positive", [1, 0])
def test_confidence_in_one_of_two_classes_gives_the_probability_with_its_ties(dtype, positive):
    sure = np.where(GUESS, RISK, (1 - RISK).round(2)).astype(dtype)
    stated = (RISK if positive else (1 - RISK).round(2)).astype(dtype)
    right = ff.evaluate(Y, GUESS, y_proba=stated, pos_label=positive)
    assert_same(ff.evaluate(Y, GUESS, y_confidence=sure, pos_label=positive), right)
    assert_same(ff.evaluate(ff.tally(Y, GUESS, y_confidence=sure), pos_label=positive), right)


def test_confidence_among_many_classes_gives_top_class_calibration():
    guess, sure = SHARES.argmax(axis=1), SHARES.max(axis=1) ** 0.3
    many = ff.evaluate(KIND, guess, y_confidence=sure)
    gaps = pd.Series((guess == KIND) - sure).groupby(np.floor(10 * sure)).sum()
    assert many["calibration_error"].value == approx(gaps.abs().sum() / 400)
    assert many.reliability_curve(1).observed == approx([np.mean(guess == KIND)])
    assert "miscalibrated" in codes(many)
    assert_same(in_batches(y_true=KIND, y_pred=guess, y_confidence=sure), many)
    with pytest.raises(ff.InputError, match="only the confidence"):
        many["log_loss"]
    both = ff.compare(KIND, {"a": guess, "b": guess}, y_confidence={"a": sure, "b": sure**3})
    assert "No test" in both.difference("calibration_error", "a", "b").note


def test_confidence_and_probability_are_not_mistaken_for_each_other():
    sure = np.maximum(RISK, 1 - RISK)
    assert "probability_looks_like_confidence" in codes(ff.evaluate(Y, y_proba=sure))
    assert "probability_looks_like_confidence" not in codes(ff.evaluate(Y, y_proba=RISK))
    always = ff.evaluate(Y, np.ones(400), y_confidence=sure)
    assert "probability_looks_like_confidence" not in codes(always)
    with pytest.raises(ff.InputError, match=r"no confidence in that prediction.*y_proba"):
        ff.evaluate(Y, RISK >= 0.5, y_confidence=RISK)
    with pytest.raises(ff.InputError, match="y_confidence"):
        ff.evaluate(KIND, SHARES.argmax(axis=1), y_proba=SHARES.max(axis=1))
    with pytest.raises(ff.InputError, match="needs y_pred too"):
        ff.evaluate(Y, y_confidence=sure)


def test_two_logits_rank_and_decide_as_their_softmax_does():
    logits = RNG.normal(size=(400, 2)) + RNG.normal(size=(400, 1)) * 9 + np.eye(2)[Y]
    found = ff.evaluate(Y, y_score=logits)
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(Y, softmax(logits, 1)[:, 1]))
    assert found.confusion == ff.evaluate(Y, logits.argmax(axis=1)).confusion
    named = pd.DataFrame(logits[:, ::-1], columns=["logit_1", "logit_0"])
    assert_same(ff.evaluate(Y, y_score=named), found)
    assert ff.evaluate([1, 0], y_score=[[np.inf, np.inf], [0, -np.inf]])["roc_auc"].value == 1


WORDS = np.array(["none", "low", "high", "severe"])
RANKS = np.digitize(RISK, [0.3, 0.5, 0.7])


@pytest.mark.parametrize(
    "given",
    [
        dict(y_score=WORDS[RANKS], score_order=WORDS),
        dict(y_score=pd.Categorical(WORDS[RANKS], WORDS, ordered=True)),
        dict(y_score=pl.Series(WORDS[RANKS], dtype=pl.Enum(WORDS.tolist()))),
    ],
)
def test_ordered_words_are_scores(given):
    found = ff.evaluate(Y, **given, threshold="high")
    assert found["roc_auc"].value == approx(metrics.roc_auc_score(Y, RANKS))
    assert cells(found) == cells(ff.evaluate(Y, RANKS >= 2))
    assert found.at_threshold("low").to_dict()["rule"] == "flag when score >= low"


def test_words_without_an_order_or_outside_it_are_refused(tmp_path):
    pl.DataFrame({"y": Y, "band": WORDS[RANKS]}).write_csv(tmp_path / "rows.csv")
    for given in (
        dict(y_true="y", y_score="band", data=tmp_path / "rows.csv"),
        dict(y_true=Y, y_score=WORDS[RANKS]),
    ):
        with pytest.raises(ff.InputError, match="score_order"):
            ff.evaluate(**given)
        with pytest.raises(ff.InputError, match=r"'severe'.*not in score_order"):
            ff.evaluate(**given, score_order=WORDS[:3])
        assert ff.evaluate(**given, score_order=WORDS).to_dict()["rows"]["used"] == 400
    graded = ff.evaluate([0, 1, 1], y_score=["3", "4a", "5"], score_order=["3", "4a", "5"])
    with pytest.raises(ff.InputError, match="could be a grade or a place"):
        graded.at_threshold(3)


@pytest.mark.parametrize(
    "form",
    [
        lambda p: f"[{1 - p:.2f}, {p}]",
        lambda p: f"[{1 - p:.2e} {p:.2e}]",
        lambda p: f"({1 - p:.2f}, {p})",
        lambda p: f"tensor([{1 - p:.4f}, {p:.4f}], grad_fn=<SoftmaxBackward0>)",
        lambda p: f"[np.float64({1 - p:.2f}), np.float64({p})]",
        lambda p: f"tensor({p:.4f}, device='cuda:0')",
        lambda p: f"[{p}]",
    ],
)
def test_printed_probabilities_in_a_file_or_a_frame(tmp_path, form):
    frame = pd.DataFrame({"y": Y, "p": [None, *map(form, RISK[1:].tolist())]})
    frame.to_csv(tmp_path / "rows.csv")
    for data in (frame, tmp_path / "rows.csv"):
        found = ff.evaluate("y", y_proba="p", data=data, missing="drop")
        assert found["brier"].value == approx(metrics.brier_score_loss(Y[1:], RISK[1:]))


@pytest.mark.parametrize("writer", ["write_parquet", "write_ndjson", "write_ipc"])
def test_a_list_of_probabilities_for_many_classes(tmp_path, writer):
    getattr(pl.DataFrame({"y": KIND, "p": SHARES.tolist()}), writer)(tmp_path / "rows")
    found = ff.evaluate("y", y_proba="p", data=tmp_path / "rows")
    assert found["log_loss"].value == approx(metrics.log_loss(KIND, SHARES))


def test_rounding_past_the_ends_is_clipped_and_said():
    found = ff.evaluate([1, 0, 0], y_proba=np.float32([1.0000001, -1e-7, 0.5]))
    assert found["brier"].value == approx(0.25 / 3)
    assert "probabilities_clipped" in codes(found)
    assert "probabilities_clipped" in codes(in_batches(y_true=Y, y_proba=[1.00001, *RISK[1:]]))
    assert "probabilities_clipped" in codes(ff.evaluate(range(3), y_proba=np.eye(3) * 1.000001))
    with pytest.raises(ff.InputError, match=r"1\.001 at row 1"):
        ff.evaluate([1, 0], y_proba=[1.00001, 1.001])
