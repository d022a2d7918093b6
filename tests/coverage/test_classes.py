"""Do the intervals of many classes, many labels and probabilities hold the truth?"""

from dataclasses import replace

import numpy as np
import pytest

from tests.coverage.classes import (
    CLASS_SCENARIOS,
    CONFIDENCE_SCENARIOS,
    LABEL_SCENARIOS,
    REFUSAL_SCENARIOS,
)
from tests.coverage.probabilities import PROBABILITY_SCENARIOS

SCENARIOS = CLASS_SCENARIOS | REFUSAL_SCENARIOS | LABEL_SCENARIOS | PROBABILITY_SCENARIOS


@pytest.mark.parametrize("name", [x for x in CLASS_SCENARIOS if x.startswith("300 rows, 5")])
def test_300_rows_in_five_unequal_classes(name):
    scenario = replace(CLASS_SCENARIOS[name], scored=False)
    found = scenario.coverage(1500, 0, ["f1_macro", "balanced_accuracy", "kappa"])
    most = 0.995 if "nearly perfect" in name else 0.985
    assert all(0.92 <= held <= most and given == 1 for held, given in found.values()), found


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_measure_in_every_scenario(name):
    # With 200 runs and 500 figures in all, a true 93% can come out near 88% by chance.
    found = SCENARIOS[name].coverage(runs=200, seed=0)
    assert min(held for held, _ in found.values()) >= 0.88, found
    assert 0.93 <= np.mean([held for held, _ in found.values()]) <= 0.99
    assert min(given for _, given in found.values()) >= 0.95


@pytest.mark.parametrize("name", CONFIDENCE_SCENARIOS)
def test_the_calibration_error_of_confidence(name):
    [(held, given)] = CONFIDENCE_SCENARIOS[name].coverage(runs=400, seed=0).values()
    assert held >= 0.92
    assert given == 1


@pytest.mark.parametrize("name", ["300 rows, 5 unequal classes", "100 clusters of 5, 5 labels"])
def test_bootstrap(name):
    names = ["f1_macro", "recall_micro"]
    found = SCENARIOS[name].coverage(200, 0, names, method="bootstrap", resamples=150)
    assert min(held for held, _ in found.values()) >= 0.88, found
