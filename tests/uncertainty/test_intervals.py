import dataclasses
import json
import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import fourfold as ff
from tests.definitions import count_measures
from tests.helpers import binormal, counts, limits


def test_an_estimate_is_frozen_and_does_not_pass_for_a_float():
    recall = counts(6, 4, 2, 8)["recall"]
    assert (float(recall), f"{recall:.2f}", f"{recall}") == (0.6, "0.60", str(recall))
    with pytest.raises(dataclasses.FrozenInstanceError):
        recall.value = 1
    with pytest.raises(TypeError):
        json.dumps(recall)


def test_an_estimate_rounds_as_its_value_does():
    recall, undefined = counts(2, 1, 2, 8)["recall"], counts(0, 0, 2, 8)["recall"]
    assert (round(recall), round(recall, 3)) == (1, 0.667)
    assert (type(round(recall)), type(round(recall, 0))) == (int, float)
    assert math.isnan(round(undefined, 3))
    with pytest.raises(ValueError, match="NaN"):
        round(undefined)


def wilson(successes, trials, z):
    found = stats.binomtest(successes, trials).proportion_ci(
        1 - 2 * stats.norm.sf(abs(z)), "wilson"
    )
    return found.high if z > 0 else found.low


def test_f1_maps_wilsons_interval_for_jaccard():
    jaccard = stats.binomtest(6, 12).proportion_ci(0.9, "wilson")
    found = counts(6, 4, 2, 8, confidence_level=0.9)["f1"]
    assert limits(found) == approx([2 * j / (1 + j) for j in jaccard])


def test_youdens_j_is_newcombes_difference():
    # Newcombe, Statistics in Medicine 1998;17:873-890, method 10: 56/70 less 48/80.
    assert limits(counts(56, 14, 48, 32)["youden_j"]) == approx((0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(
    "name", ["g_mean", "mcc", "kappa", "fbeta(beta=2)", "lift", "diagnostic_odds_ratio"]
)
def test_the_propagated_interval_finds_the_extremes_that_an_optimiser_does(name):
    def value(direction):
        z = stats.norm.ppf(0.975) * direction / np.linalg.norm(direction)
        prevalence, tpr, fpr = map(wilson, (23, 18, 20), (113, 23, 90), z)
        shares = np.array([tpr, 1 - tpr, fpr, 1 - fpr]) * np.repeat([prevalence, 1 - prevalence], 2)
        return count_measures(*shares)[name]

    low = optimize.minimize(value, [-0.1, -1, 1], method="Nelder-Mead").fun
    high = -optimize.minimize(lambda z: -value(z), [0.1, 1, -1], method="Nelder-Mead").fun
    assert limits(counts(18, 5, 20, 70)[name]) == approx((low, high), rel=2e-4)


def test_weights_that_undo_sampling_by_class_give_the_sampled_rows_intervals():
    """Each negative stands for 50. Recall and specificity are still plain binomials."""
    rows = dict(y_true=[1, 1, 0, 0], y_pred=[1, 0, 1, 0], count=[90, 10, 0, 100])
    weighted, plain = ff.evaluate(**rows, sample_weight=[1, 1, 50, 50]), ff.evaluate(**rows)
    for name in ("recall", "specificity"):
        assert limits(weighted[name]) == approx(limits(plain[name]))
    unseen = 50 * 100 * plain["fpr"].high
    assert weighted["precision"].low == approx(90 / (90 + unseen), abs=0.01)


def test_an_empty_cell_may_hide_rows_as_heavy_as_others_with_its_scores():
    """1 in 50 low scores were checked. The 60 unflagged rows seen allow 3 unseen misses in 63."""
    evaluation = ff.evaluate(
        [1, 0, 0, 0], [1, 1, 1, 0], count=[420, 1400, 7, 60], sample_weight=[1, 1, 50, 50]
    )
    assert evaluation["recall"].low < 420 / (420 + 2 * 50)


def test_rows_out_of_order_that_weigh_next_to_nothing():
    weights = [1, 1, 1e-9, 1e-9, 1, 1]
    found = ff.evaluate([1, 1, 1, 0, 0, 0], y_score=[5, 4, 2, 3, 1, 0], sample_weight=weights)
    assert limits(found["roc_auc"]) == approx(
        limits(ff.evaluate([1, 1, 0, 0], y_score=[5, 4, 1, 0])["auc"])
    )


def test_copies_within_a_cluster_add_no_evidence(rng):
    actual, score = binormal(rng, 400, 600, 1.2)
    once = ff.evaluate(actual, y_score=score, threshold=0.5)
    copied = ff.evaluate(
        actual, y_score=score, threshold=0.5, count=[7] * 1000, cluster=range(1000)
    )
    for name in once.to_dict()["measures"]:
        assert np.diff(limits(copied[name])) == approx(np.diff(limits(once[name])), rel=0.02), name


def test_one_cluster_gives_no_interval():
    evaluation = ff.evaluate([1, 1, 0, 0], y_proba=[0.9, 0.2, 0.6, 0.1], cluster=[1, 1, 2, 3])
    for name in ("recall", "roc_auc", "mcc"):
        assert "one cluster" in evaluation[name].note
        assert math.isnan(evaluation[name].low)
        assert math.isnan(evaluation.estimate(name, method="bootstrap").low)
    assert evaluation["specificity"].low < 0.5


def test_a_method_that_ignores_the_design_is_refused():
    with pytest.raises(ff.InputError, match="at another prevalence"):
        counts(6, 4, 2, 8).at_prevalence(0.01).estimate("precision", method="wilson")


@pytest.mark.parametrize("method", ["bootstrap", "delong", "delong_logit"])
def test_a_method_with_no_width_on_a_perfect_sample_gives_none(method):
    found = ff.evaluate([0] * 20 + [1] * 20, y_score=range(40)).estimate("roc_auc", method=method)
    assert (found.value, math.isnan(found.low), "default method" in found.note) == (1, True, True)


def test_the_bootstrap_agrees_with_resampling_rows(rng):
    actual, score = binormal(rng, 150, 250, 1.2)

    def auc(rows):
        return stats.mannwhitneyu(*(score[rows][actual[rows] == x] for x in (1, 0))).statistic / (
            actual[rows].sum() * (400 - actual[rows].sum())
        )

    theirs = stats.bootstrap(
        [np.arange(400)], auc, n_resamples=2000, random_state=rng
    ).confidence_interval
    ours = ff.evaluate(actual, y_score=score).estimate("roc_auc", method="bootstrap")
    assert limits(ours) == approx(tuple(theirs), abs=0.006)


def test_the_seed_decides_the_bootstrap():
    first, again, other = (
        counts(60, 40, 20, 80, seed=x).estimate("mcc", method="bootstrap") for x in (1, 1, 2)
    )
    assert first == again != other


def test_the_bootstrap_warns_where_it_is_known_to_fall_short():
    assert "fewer than 30" in counts(10, 5, 50, 200).estimate("f1", method="bootstrap").note
    assert counts(30, 5, 50, 200).estimate("f1", method="bootstrap").note is None
    assert "too narrow" in counts(10, 0, 5, 20).estimate("youden_j", method="bootstrap").note


def figures(estimate):
    return np.array([estimate.value, estimate.low, estimate.high])


def designs(rng, rows):
    weights, clusters = rng.lognormal(size=rows), rng.integers(rows // 4, size=rows)
    return [{}, {"sample_weight": weights}, {"sample_weight": weights, "cluster": clusters}]


@pytest.mark.parametrize("bins", [None, 8])
@pytest.mark.parametrize(("each", "shift"), [(15, 1), (15, 9), (40, -1), (1200, 1)])
def test_gini_is_the_auc_rescaled_by_every_method(rng, each, shift, bins):
    actual, score = binormal(rng, each, each, shift)
    methods = (None, "delong_guarded", "delong", "delong_logit", "delong_newcombe", "newcombe")
    for design in designs(rng, 2 * each):
        evaluation = ff.evaluate(
            actual, y_proba=stats.logistic.cdf(score), score_bins=bins, **design
        )
        for options in [*({"method": x} for x in methods), dict(method="bootstrap", resamples=50)]:
            auc, gini = (evaluation.estimate(name, **options) for name in ("roc_auc", "gini"))
            assert figures(gini) == approx(2 * figures(auc) - 1, abs=1e-12, nan_ok=True)
            assert gini.method == auc.method


@pytest.mark.parametrize("shift", [1, 9])
@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_an_average_of_gini_is_that_of_the_auc_rescaled(rng, average, shift):
    actual = rng.choice(3, 120, p=[0.6, 0.3, 0.1])
    scores = rng.normal(size=(120, 3)) + shift * np.eye(3)[actual]
    for design in designs(rng, 120):
        evaluation = ff.evaluate(actual, y_score=scores, **design)
        for options in ({}, dict(method="bootstrap", resamples=30)):
            auc, gini = (evaluation.estimate(f"{x}_{average}", **options) for x in ("auc", "gini"))
            assert figures(gini) == approx(2 * figures(auc) - 1, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("cells", [(0, 10, 5, 20), (10, 5, 20, 0), (0, 10, 20, 0)])
@pytest.mark.parametrize("is_clustered", [False, True])
def test_a_g_mean_of_zero_has_an_interval(cells, is_clustered):
    actual, flagged = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], cells, axis=1)
    cluster = np.arange(len(actual)) // 2 if is_clustered else None
    found = ff.evaluate(actual, flagged, cluster=cluster)["g_mean"]
    assert found.value == found.low == 0
    assert 0.1 < found.high < 0.9
