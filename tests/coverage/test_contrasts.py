"""Do tests at 5% raise a false alarm at most 5% of the time, and do they find what is there?

Ceilings sit about three simulation errors above 5%.
"""

from dataclasses import replace

import numpy as np
import pytest

import fourfold as ff
from tests.coverage.contrasts import (
    CLASS_PAIRS,
    LOSS,
    MIXED,
    ON_THE_MARGIN,
    PAIRS,
    RATIOS,
    SEGMENTED,
    VALIDATED,
    Segmented,
)


@pytest.mark.parametrize("name", PAIRS | CLASS_PAIRS)
def test_equal_models_are_seldom_told_apart(name):
    found = (PAIRS | CLASS_PAIRS)[name].false_alarms(150, 0)
    assert max(found.values()) <= 0.11, found
    assert np.mean(list(found.values())) <= 0.07, found


@pytest.mark.parametrize("name", ["500 rows", "100 clusters of 5"])
def test_a_better_model_is_found_and_its_gain_is_held(name):
    held = PAIRS[name].coverage(150, 0)
    assert min(held.values()) >= 0.88, held
    found = PAIRS[name].differences(40, 0, gain=1)
    for measure in ("roc_auc", "recall", "f1", "average_precision", "brier"):
        assert np.mean([one.outcome == "better" for one in found[measure]]) >= 0.8, measure


@pytest.mark.parametrize("name", ON_THE_MARGIN)
def test_a_model_on_the_margin_seldom_passes_as_no_worse(name):
    """Each limit should err 2.5% of the time. DeLong's lower one errs about 8% of the time."""
    assert ON_THE_MARGIN[name].misses(600, 0, LOSS)["roc_auc"].max() <= 0.05


def test_a_gain_in_average_precision_is_held_with_20_positives():
    pair = replace(PAIRS["60 rows"], names=("average_precision",))
    assert pair.coverage(800, 0)["average_precision"] >= 0.93


@pytest.mark.parametrize("name", ["200 rows, heavy tails", "separate samples of 1,000 rows"])
def test_a_gain_in_a_ratio_is_held(name):
    held = replace(PAIRS[name], names=RATIOS).coverage(200, 0)
    assert min(held.values()) >= 0.9, held


def test_likelihood_ratios_of_48_and_9_are_told_apart(rng):
    def outcome():
        positives = rng.multinomial(100, np.array([76, 14, 4, 6]) / 100)
        negatives = rng.multinomial(300, np.array([3, 27, 2, 268]) / 300)
        tests = {"a": [1, 0, 1, 0] * 2, "b": [1, 1, 0, 0] * 2}
        comparison = ff.compare([1] * 4 + [0] * 4, tests, count=[*positives, *negatives])
        return comparison.difference("lr_positive", "a", "b").outcome

    assert np.mean([outcome() == "better" for _ in range(300)]) >= 0.9


def test_small_segments_with_equal_ratios_are_seldom_told_apart():
    assert Segmented(MIXED, "lr_negative").false_alarms(100, 0) <= 0.1


@pytest.mark.parametrize("name", SEGMENTED)
def test_a_weak_segment_is_found_and_equal_ones_are_not(name):
    assert SEGMENTED[name].false_alarms(200, 0) <= 0.08
    assert SEGMENTED[name].found(30, 0) >= 0.9


@pytest.mark.parametrize("name", ["200 rows, 5 folds", "200 rows, 5 folds 6 times"])
def test_equal_learners_are_seldom_told_apart(name):
    accuracy, auc, plain = VALIDATED[name].false_alarms(150, 0)
    assert max(accuracy, auc) <= 0.1
    assert plain > accuracy
