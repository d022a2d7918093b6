import pytest

from tests.coverage.tables import INDEPENDENT, POWERED, SEQUENCES, SURVEYS


@pytest.mark.parametrize("name", SURVEYS)
def test_true_prevalence_is_covered_when_the_rates_are_estimated(name):
    assert SURVEYS[name](300, 0)[0] >= 0.91


@pytest.mark.parametrize("name", SEQUENCES)
def test_sequences_are_covered(name):
    assert min(SEQUENCES[name](100, 0)) >= 0.87


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_variables_raise_few_false_alarms(name):
    assert INDEPENDENT[name](200, 0)[0] <= 0.09


@pytest.mark.parametrize("name", ["AUC 0.7, 80% power, 1 to 1", "AUC 0.6, 80% power, 1 to 10"])
def test_a_planned_study_has_about_its_power(name):
    assert 0.72 <= POWERED[name](400, 0)[0] <= 0.88
