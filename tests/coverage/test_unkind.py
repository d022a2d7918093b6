"""Do intervals hold when a sample may lack its few worst rows, and are they no wider than needed?

Floors sit about two simulation errors below 95%.
"""

import pytest

from tests.coverage.classes import TEN_CLASSES
from tests.coverage.probabilities import PROBABILITY_SCENARIOS
from tests.coverage.scenarios import (
    HEAVY_ROWS,
    SCENARIOS,
    UNKIND,
    Scenario,
    case_control,
    coverage_and_width,
)

FLOOR, WIDEST = 0.925, 1.25


@pytest.mark.parametrize("name", UNKIND)
def test_auc_with_mixtures_and_heavy_tails(name):
    assert coverage_and_width(UNKIND[name], "roc_auc", 400, 0)[0] >= FLOOR


@pytest.mark.parametrize("name", HEAVY_ROWS)
def test_rates_that_rest_on_two_heavy_rows(name):
    found = HEAVY_ROWS[name].coverage(400, 0, ["recall", "specificity", "precision", "npv"])
    assert min(held for held, _ in found.values()) >= FLOOR, found


@pytest.mark.parametrize("name", ["300 rows, nearly perfect", "1 in 20 low scores kept"])
def test_the_top_k(name):
    found = PROBABILITY_SCENARIOS[name].coverage(600, 0, only_top=True)
    assert min(held for held, _ in found.values()) >= FLOOR, found


@pytest.mark.parametrize("name", ["300 rows", "200 rows, weak scores", "300 rows, skewed scores"])
def test_ks_holds_and_is_narrow(name):
    held, width = coverage_and_width(SCENARIOS[name], "ks", 1000, 0)
    assert held >= FLOOR
    assert width <= WIDEST


def test_ks_of_useless_scores_reaches_zero():
    useless = Scenario(case_control(200), lambda actual, noise: noise, 0.5)
    assert coverage_and_width(useless, "ks", 1000, 0)[0] >= FLOOR


@pytest.mark.parametrize("name", ["500 rows, 10 unequal classes", list(TEN_CLASSES)[-1]])
def test_macro_auc_of_ten_classes(name):
    held, width = coverage_and_width(TEN_CLASSES[name], "roc_auc_macro", 400, 0)
    assert held >= FLOOR
    assert width <= WIDEST or "nearly perfect" in name
