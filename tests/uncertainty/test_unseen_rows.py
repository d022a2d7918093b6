"""Intervals that allow for rows which the sample lacks, and the methods that they replaced."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, logit

import fourfold as ff
from tests.helpers import binormal, codes, limits


@pytest.mark.parametrize("sizes", [(100, 900), (900, 100)])
def test_a_perfect_auc_has_the_exact_limit_of_the_smaller_class(sizes):
    actual, score = np.repeat([1, 0], sizes), np.arange(1000)
    exact = stats.binomtest(100, 100).proportion_ci().low
    right, backwards = (ff.evaluate(actual, y_score=x)["roc_auc"] for x in (-score, score))
    assert limits(right) == approx((exact, 1))
    assert limits(backwards) == approx((0, 1 - exact))
    assert right.method == "delong_guarded"


def test_the_fast_path_allows_for_unseen_positives_too():
    """5% of the negatives outrank every positive, so the positives show no variance to speak of."""
    actual = np.repeat([0, 1, 0, 1, 0], [5000, 500, 200, 500, 94_800])
    evaluation = ff.evaluate(actual, y_score=-np.arange(len(actual)))
    found = evaluation["roc_auc"]
    assert found.low == approx(0.949 * stats.binomtest(1000, 1000).proportion_ci().low)
    assert limits(found) == approx(limits(evaluation.estimate("roc_auc", method=found.method)))


def test_copies_and_light_rows_do_not_shrink_the_unseen_share():
    actual, score = np.repeat([1, 0], [400, 400]), -np.arange(800)
    exact = stats.binomtest(40, 40).proportion_ci().low
    is_first = np.arange(800) % 10 == 0
    for design in ({"cluster": np.arange(800) // 10}, {"sample_weight": is_first + 1e-9}):
        assert ff.evaluate(actual, y_score=score, **design)["roc_auc"].low == approx(
            exact, abs=0.01
        )


def test_macro_auc_is_the_logit_interval_of_the_rows_influences(rng):
    actual = np.arange(600) % 3
    scores = rng.normal(size=(600, 3)) + np.eye(3)[actual]
    influences, areas = np.zeros(600), []
    for code in range(3):
        own = actual == code
        wins = scores[own, code][:, None] > scores[~own, code]
        areas.append(wins.mean())
        influences[own] += (wins.mean(axis=1) - areas[-1]) / 200 / 3
        influences[~own] += (wins.mean(axis=0) - areas[-1]) / 400 / 3
    auc, error = np.mean(areas), np.linalg.norm(influences)
    expected = expit(logit(auc) + np.array([-1.96, 1.96]) * error / (auc * (1 - auc)))
    found = ff.evaluate(actual, y_score=scores)["roc_auc_macro"]
    assert limits(found) == approx(expected, abs=5e-4)


def test_classes_of_one_row_leave_macro_auc_uncertain(rng):
    found = ff.evaluate(np.arange(50), y_score=rng.normal(size=(50, 50)))["roc_auc_macro"]
    assert found.high - found.low > 2 * 1.96 * (1 / 12 / 50) ** 0.5  # a uniform rank per class


@pytest.mark.parametrize("shift", [0, 0.1, 0.2, 0.3, 0.5])
def test_ks_excludes_zero_only_if_kolmogorovs_test_does(rng, shift):
    actual, score = binormal(rng, 200, 200, shift)
    found = ff.evaluate(actual, y_score=score)["ks"]
    assert (found.low > 0) == (found.value * 10 > stats.kstwobign.isf(0.05))


def test_precision_at_k_can_reach_one_if_more_positives_could_have_been_drawn():
    """84 of 300 are positive, and rank first. A prevalence of 30% would fill the top 90."""
    evaluation = ff.evaluate(np.arange(300) < 84, y_score=-np.arange(300))
    assert stats.binomtest(84, 300).proportion_ci().high > 0.3
    assert evaluation["precision_at_k(k=90)"].high == 1


# Low scores were kept at 1 in 100. Some of them are flagged, and none of those is a false alarm.
THINNED = dict(
    y_true=[1, 1, 1, 0, 0],
    y_pred=[1, 1, 0, 1, 0],
    count=[5000, 11, 30, 100, 98],
    sample_weight=[1, 100, 100, 1, 100],
)


def test_a_cell_of_light_rows_may_hide_heavy_ones():
    evaluation = ff.evaluate(**THINNED)
    found = evaluation["specificity"]
    assert found.method == "wilson_guarded"
    assert found.low < 9800 / (9800 + 100 + 2 * 100)  # two are missed one time in seven
    assert evaluation["mcc"].method == "propagated_guarded"
    assert evaluation.estimate("specificity", method="wilson_guarded") == found
    assert evaluation.estimate("specificity", method="wilson").low > found.low
    assert "few_heavy_rows" in codes(evaluation)


def test_each_class_gets_the_same_guard_and_finding():
    names = {key: np.array(["b", "a"])[THINNED[key]] for key in ("y_true", "y_pred")}
    evaluation = ff.evaluate(**THINNED | names)
    assert "few_heavy_rows" in codes(evaluation)
    assert limits(evaluation.for_class("a")["precision"]) == approx(
        limits(ff.evaluate(**THINNED)["precision"])
    )


@pytest.mark.parametrize("spread", [0, 0.5])
def test_weights_by_class_need_no_guard(rng, spread):
    actual, score = binormal(rng, 100, 100, 3)
    weights = np.where(actual, 1, 50) * rng.lognormal(0, spread, 200)
    evaluation = ff.evaluate(actual, y_score=score, threshold=1.5, sample_weight=weights)
    assert evaluation["recall"].method == "wilson"
    assert "few_heavy_rows" not in codes(evaluation)


def test_five_positives_that_rank_first_beat_guessing():
    actual, score = np.arange(1000) < 5, -np.arange(1000)
    assert stats.mannwhitneyu(score[actual], score[~actual]).pvalue < 0.001
    assert "no_better_than_chance" not in codes(ff.evaluate(actual, y_score=score))
