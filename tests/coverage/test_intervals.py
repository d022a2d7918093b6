"""Do 95% intervals hold the truth 95% of the time?

Floors sit about three simulation errors below what a sound method reaches. Ceilings stop an
interval from passing by being uselessly wide.
"""

import numpy as np
import pytest
from scipy.stats import norm

import fourfold as ff
from tests.coverage.scenarios import (
    SCENARIOS,
    Scenario,
    case_control,
    clustered,
    independent,
    lognormal_weights,
)
from tests.definitions import count_measures
from tests.helpers import binormal, counts

FLOOR = 0.92


def coverage(draw, truth, runs=1500):
    estimates = (draw() for _ in range(runs))
    return np.mean([e.low <= truth <= e.high for e in estimates if not np.isnan(e.value)])


def shifted(by):
    return lambda actual, noise: by * actual + noise


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_measure_in_every_scenario(name):
    # With 400 runs and 700 figures in all, a true 94% can come out near 90% by chance.
    found = SCENARIOS[name].coverage(runs=400, seed=0)
    assert min(held for held, _ in found.values()) >= 0.895, found
    assert 0.925 <= np.mean([held for held, _ in found.values()]) <= 0.98
    assert min(given for _, given in found.values()) >= 0.99


@pytest.mark.parametrize(
    "name",
    [
        "300 rows, skewed scores",
        "100 clusters of 5",
        "2,000 rows, lognormal weights, skewed",
        "500 + 500 rows, at 0.1%",
    ],
)
def test_bootstrap(name):
    names = ["accuracy", "f1", "mcc", "roc_auc", "average_precision", "ks", "equal_error_rate"]
    found = SCENARIOS[name].coverage(300, 0, names, method="bootstrap", resamples=200)
    assert min(held for held, _ in found.values()) >= 0.9, found


@pytest.mark.parametrize("spread", [1, 2])
@pytest.mark.parametrize("auc", [0.7, 0.9, 0.97])
@pytest.mark.parametrize("sizes", [(10, 100), (25, 25), (100, 1000), (250, 250)], ids=str)
def test_auc(rng, sizes, auc, spread):
    def draw():
        actual, score = binormal(rng, *sizes, norm.ppf(auc) * np.hypot(1, spread), spread)
        return ff.evaluate(actual, y_score=score)["roc_auc"]

    assert coverage(draw, auc) >= FLOOR


def test_auc_interval_is_no_wider_than_delong_in_a_large_sample(rng):
    actual, score = binormal(rng, 5000, 50_000, 2.6)
    evaluation = ff.evaluate(actual, y_score=score)
    default, delong = evaluation["roc_auc"], evaluation.estimate("roc_auc", method="delong")
    assert default.high - default.low <= 1.05 * (delong.high - delong.low)


@pytest.mark.parametrize("name", ["precision", "recall", "f1", "mcc", "kappa", "lr_positive"])
@pytest.mark.parametrize(("rows", "prevalence"), [(60, 0.3), (1000, 0.03), (20_000, 0.1)])
def test_count_measures(rng, rows, prevalence, name):
    shares = np.array([0.8, 0.2, 0.1, 0.9]) * np.repeat([prevalence, 1 - prevalence], 2)
    truth = count_measures(*shares)[name]
    assert FLOOR <= coverage(lambda: counts(*rng.multinomial(rows, shares))[name], truth) <= 0.99


@pytest.mark.parametrize("rows", [300, 5000])
def test_average_precision(rows):
    found = Scenario(independent(rows), shifted(1.5), 0.1).coverage(1500, 0, ["average_precision"])
    assert FLOOR <= found["average_precision"][0] <= 0.99


@pytest.mark.parametrize("fpr", [0.02, 0.2])
def test_precision_in_another_population(rng, fpr):
    def draw():
        tp, fp = rng.binomial(100, [0.9, fpr])
        return counts(tp, 100 - tp, fp, 100 - fp).at_prevalence(0.01)["precision"]

    assert FLOOR <= coverage(draw, 0.009 / (0.009 + 0.99 * fpr)) <= 0.99


@pytest.mark.parametrize(("prevalence", "widest"), [(0.001, 1), (0.01, 0.6), (0.2, 0.2)])
def test_average_precision_in_another_population(rng, prevalence, widest):
    scenario = Scenario(case_control(500), shifted(2.2), prevalence, rescaled=True)
    assert scenario.coverage(500, 0, ["average_precision"])["average_precision"][0] >= FLOOR
    estimates = (scenario.evaluation(rng)["average_precision"] for _ in range(50))
    assert np.mean([one.high - one.low for one in estimates]) <= widest


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(lognormal_weights(independent(2000)), shifted(1.5), 0.3),
        Scenario(clustered(100, 5, correlation=0.64), shifted(1.2), 0.4),
    ],
    ids=["weights", "clusters"],
)
def test_weights_and_clusters(scenario):
    for held, _ in scenario.coverage(1500, 0, ["recall", "roc_auc"]).values():
        assert FLOOR <= held <= 0.99


def test_the_poisson_bootstrap_of_many_cells(rng, monkeypatch):
    # With the multinomial draw gone, too few cells would fail and not test the wrong method.
    monkeypatch.delattr("fourfold.uncertainty._bootstrap.resamples_of")
    held = []
    for seed in range(300):
        actual = rng.random(8000) < 0.4
        evaluation = ff.evaluate(actual, y_score=rng.normal(size=8000) + actual, seed=seed)
        found = evaluation.estimate("roc_auc", method="bootstrap", resamples=400)
        held.append(found.low <= norm.cdf(0.5**0.5) <= found.high)
    assert 0.91 <= np.mean(held) <= 0.99
