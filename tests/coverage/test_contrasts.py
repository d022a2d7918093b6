"""Do tests at 5% raise a false alarm at most 5% of the time, and do they find what is there?

Ceilings sit about three simulation errors above 5%.
"""

import numpy as np
import pytest

from tests.coverage.contrasts import CLASS_PAIRS, PAIRS, SEGMENTED, VALIDATED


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


@pytest.mark.parametrize("name", SEGMENTED)
def test_a_weak_segment_is_found_and_equal_ones_are_not(name):
    assert SEGMENTED[name].false_alarms(200, 0) <= 0.08
    assert SEGMENTED[name].found(30, 0) >= 0.9


@pytest.mark.parametrize("name", ["200 rows, 5 folds", "200 rows, 5 folds 6 times"])
def test_equal_learners_are_seldom_told_apart(name):
    accuracy, auc, plain = VALIDATED[name].false_alarms(150, 0)
    assert max(accuracy, auc) <= 0.1
    assert plain > accuracy
