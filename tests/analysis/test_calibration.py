import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit, softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import fourfold as ff
from tests.analysis.test_findings import message
from tests.helpers import binormal, codes, limits


def calibrated(rng, rows):
    stated = expit(rng.normal(-0.5, 1.5, rows))
    return rng.random(rows) < stated, stated


@pytest.mark.parametrize(
    ("binning", "strategy"), [("equal_width", "uniform"), ("equal_count", "quantile")]
)
def test_the_curve_agrees_with_scikit_learn(rng, binning, strategy):
    actual, stated = calibrated(rng, 1000)
    curve = ff.evaluate(actual, y_proba=stated).reliability_curve(5, binning=binning)
    observed, predicted = calibration_curve(actual, stated, n_bins=5, strategy=strategy)
    assert np.r_[curve.observed, curve.predicted] == approx(np.r_[observed, predicted])
    for rows, share, low, high in zip(curve.rows, observed, curve.low, curve.high, strict=True):
        expected = binomtest(round(rows * share), rows).proportion_ci(method="wilson")
        assert (low, high) == approx(tuple(expected))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("bins", [3, 7, 10, 100])
def test_a_bin_holds_its_lower_edge_and_the_last_holds_one(bins, dtype):
    edges = np.array([k / bins for k in range(bins + 1)])
    curve = ff.evaluate([1] * (bins + 1), y_proba=edges.astype(dtype)).reliability_curve(bins)
    assert curve.edges.tolist() == edges.tolist()
    assert curve.rows.tolist() == [1] * (bins - 1) + [2]


def test_bins_of_equal_count_follow_weights_and_keep_ties_together():
    evaluation = ff.evaluate([0, 1, 0, 1], y_proba=[0.1, 0.2, 0.3, 0.4], sample_weight=[3, 1, 1, 1])
    curve = evaluation.reliability_curve(2, binning="equal_count")
    assert (curve.edges.tolist(), curve.share.tolist()) == ([0, 0.2, 1], [0.5, 0.5])
    tied = ff.evaluate([0, 1] * 5, y_proba=[0.5] * 10).reliability_curve(binning="equal_count")
    assert tied.rows.tolist() == [10]


def test_the_band_allows_for_the_design(rng):
    actual, stated = calibrated(rng, 300)
    plain = ff.evaluate(actual, y_proba=stated).reliability_curve(3)
    copies = ff.evaluate(actual, y_proba=stated, count=[10] * 300, cluster=range(300))
    scaled = ff.evaluate(actual, y_proba=stated, sample_weight=[1e6] * 300)
    assert scaled.reliability_curve(3).low == approx(plain.low)
    assert copies.reliability_curve(3).low == approx(plain.low, abs=0.01)


def test_an_empty_bin_is_kept():
    curve = ff.evaluate([0, 1], y_proba=[0.1, 0.9]).reliability_curve(3)
    assert (len(curve), curve.rows[1], math.isnan(curve.observed[1])) == (3, 0, True)


def test_certainty_is_not_clipped():
    evaluation = ff.evaluate([1, 0, 1, 0], y_proba=[0, 1, 0.6, 0.3], count=[2, 3, 1, 1])
    assert evaluation["log_loss"].value == math.inf
    assert "probability of 0" in evaluation["calibration_slope"].note
    assert "In 5 rows" in message(evaluation, "certain_and_wrong")
    assert ff.evaluate([1, 0], y_proba=[1e-300, 1e-300])["log_loss"].value == approx(
        150 * math.log(10)
    )
    assert "do not overlap" in ff.evaluate([1, 0], y_proba=[0.6, 0.4])["calibration_slope"].note


@pytest.mark.parametrize(("rows", "stretch"), [(200, 40), (200, 1e-3), (70_000, 2)])
def test_the_line_is_found_however_far_off(rng, rows, stretch):
    actual, stated = calibrated(rng, rows)
    logits = logit(stated)
    evaluation = ff.evaluate(actual, y_proba=expit(stretch * (logits - logits.max())))
    # The fit is the same line in other units.
    plain = ff.evaluate(actual, y_proba=stated)["calibration_slope"].value
    assert stretch * evaluation["calibration_slope"].value == approx(plain, rel=1e-8)
    shift = evaluation["calibration_intercept"].value
    assert expit(stretch * (logits - logits.max()) + shift).sum() == approx(actual.sum(), rel=1e-9)


@pytest.mark.parametrize(
    ("distort", "words"),
    [
        (lambda x: x + 0.8, "too high"),
        (lambda x: x - 0.8, "too low"),
        (lambda x: 2 * x, "too extreme"),
        (lambda x: x / 2, "too timid"),
        (lambda x: x + 0.9 * np.sin(3 * x), "probabilities from 0"),
    ],
)
def test_miscalibration_is_named_with_its_direction(rng, distort, words):
    actual, stated = calibrated(rng, 4000)
    distorted = ff.evaluate(actual, y_proba=expit(distort(logit(stated))))
    assert words in message(distorted, "miscalibrated")


def test_miscalibration_among_many(rng):
    logits = 2 * rng.normal(size=(4000, 4))
    actual = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert not ff.evaluate(actual, y_proba=softmax(logits, axis=1)).findings
    sharp = ff.evaluate(actual, y_proba=softmax(2 * logits, axis=1))
    assert "top class's probabilities are too high" in message(sharp, "miscalibrated")
    sets, stated = rng.random(logits.shape) < expit(logits), expit(logits - np.eye(4)[2])
    assert "of 2 are too low" in message(ff.evaluate(sets, y_proba=stated), "miscalibrated")


@pytest.mark.parametrize("rows", [60, 400, 3000])
@pytest.mark.slow
def test_calibrated_probabilities_seldom_raise_a_false_alarm(rng, rows):
    samples = (calibrated(rng, rows) for _ in range(400))
    assert (
        np.mean(["miscalibrated" in codes(ff.evaluate(y, y_proba=p)) for y, p in samples]) <= 0.04
    )


def test_ranked_curves(rng):
    actual, score = binormal(rng, 30, 70, 1)
    evaluation, found = ff.evaluate(actual, y_score=score), np.cumsum(actual[np.argsort(-score)])
    places = np.arange(1, 101)
    assert np.r_[evaluation.gain.flag_rate[1:], evaluation.gain.recall[1:]] == approx(
        np.r_[places / 100, found / 30]
    )
    assert evaluation.lift.lift[1:] == approx(found / places / 0.3)
    fpr, fnr, _ = metrics.det_curve(actual, score)
    assert set(zip(fpr, fnr, strict=True)) <= set(
        zip(evaluation.det.fpr, evaluation.det.fnr, strict=True)
    )


def test_the_edges_of_the_top_k():
    search = ff.evaluate([1, 0, 1, 1], y_score=[3, 2, 2, 1])
    assert search["precision_at_k(k=2)"].value == 0.75
    beyond = search["precision_at_k(k=10)"]
    assert (beyond.value, "only 4 cases" in beyond.note) == (0.3, True)
    nothing = ff.evaluate([0, 0], y_score=[2, 1])
    assert math.isnan(nothing["recall_at_k(k=1)"].value)
    assert limits(nothing["recall_at_k(k=1, total_positives=4)"])[0] == 0
    with pytest.raises(ff.InputError, match="total_positives is 2, but 3"):
        search["recall_at_k(k=2, total_positives=2)"]
    with pytest.raises(ff.InputError, match="k must be a whole number"):
        search["precision_at_k(k=0.1)"]


def test_a_tie_at_the_quantile_moves_the_edge_to_its_nearer_side():
    stated = np.r_[np.linspace(0.01, 0.5, 45), [0.9] * 55]
    curve = ff.evaluate([0, 1] * 50, y_proba=stated).reliability_curve(2, binning="equal_count")
    assert curve.rows.tolist() == [45, 55]


@pytest.mark.parametrize("rows", [500, 70_000])
def test_one_class_alone_can_show_miscalibration(rows):
    evaluation = ff.evaluate([0] * rows, y_proba=np.linspace(0.41, 0.49, rows))
    assert "too high: they average 45%, but 0%" in message(evaluation, "miscalibrated")


@pytest.mark.parametrize("weight", [1e-40, 1e40])
def test_certain_probabilities_at_any_weight(weight):
    stated = np.eye(3)[[0, 1, 2, 1, 1, 2]]
    evaluation = ff.evaluate(list("abcabc"), y_proba=stated, sample_weight=[weight] * 6)
    assert "In 1 row" in message(evaluation, "certain_and_wrong")
