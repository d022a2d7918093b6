"""Tests of differences against R's contingencytables, and against their definitions."""

import json
import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import optimize, special, stats

import fourfold as ff
from tests.helpers import counts, limits
from tests.reference.test_published_values import FOLDER, close, published_limits

ENTRIES = json.loads((FOLDER / "differences.json").read_text())
METHODS = {"mid_p": "mcnemar", "exact": "mcnemar_exact", "asymptotic": "mcnemar_chi2"}


def each(what):
    chosen = [entry for entry in ENTRIES if entry["what"] == what]
    assert chosen
    return pytest.mark.parametrize("entry", chosen, ids=[entry["id"] for entry in chosen])


def table(entry):
    return pl.read_csv(FOLDER / entry["file"]).filter(**entry["options"]["where"]).row(0)[1:]


def paired(entry, method=None):
    models = {"first": [1, 1, 0, 0], "second": [1, 0, 1, 0]}
    comparison = ff.compare([1] * 4, models, count=table(entry))
    return comparison.difference("recall", "first", "second", method=method)


@each("mcnemar")
def test_mcnemar(entry):
    options = entry["options"]
    method = METHODS[options["method"]]
    if options.get("continuity"):
        method += "_corrected"
    # With no discordant pair the packages break down, and their note asks for 1.
    expected = entry["values"]["p"] if any(table(entry)[1:3]) else 1
    assert paired(entry, method).p_value == close(expected)


@each("paired_difference")
def test_newcombes_paired_interval(entry):
    assert paired(entry).value == close(entry["values"]["estimate"])
    assert limits(paired(entry)) == close(published_limits(entry))


@each("independent_difference")
def test_newcombes_unpaired_interval(entry):
    x1, n1, x2, n2 = table(entry)
    comparison = ff.compare({"a": counts(x1, n1 - x1, 0, 0), "b": counts(x2, n2 - x2, 0, 0)})
    found = comparison.difference("recall", "a", "b")
    assert (found.value, *limits(found)) == close(
        (entry["values"]["estimate"], *published_limits(entry))
    )
    if x1 + x2:
        theirs = stats.chi2_contingency([[x1, n1 - x1], [x2, n2 - x2]], lambda_="log-likelihood")
        assert found.p_value == close(theirs.pvalue)


def placements(actual, score):
    wins = (score[actual, None] > score[~actual]) / 2 + (score[actual, None] >= score[~actual]) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


@pytest.fixture
def scored(rng):
    actual, shared = rng.random(120) < 0.35, rng.integers(4, size=120)
    return actual, {
        x: shared + rng.integers(3, size=120) + gain * actual for x, gain in (("a", 2), ("b", 1))
    }


def test_paired_delong_follows_its_definition(scored):
    """DeLong, DeLong and Clarke-Pearson, Biometrics 1988;44:837-845, from every pair of rows."""
    actual, models = scored
    gaps = [
        x - y for x, y in zip(*(placements(actual, one) for one in models.values()), strict=True)
    ]
    error = math.sqrt(sum(side.var(ddof=1) / len(side) for side in gaps))
    found = ff.compare(actual, y_score=models).difference("roc_auc", "a", "b", method="delong")
    assert found.p_value == approx(2 * stats.norm.sf(gaps[0].mean() / error))
    assert limits(found) == approx(stats.norm.interval(0.95, gaps[0].mean(), error))


def test_the_default_adds_the_extremes_of_the_logit_ellipse_to_delong(scored):
    actual, models = scored
    sides = list(zip(*(placements(actual, one) for one in models.values()), strict=True))
    areas = np.mean(sides[0], axis=1)
    slopes = 1 / (areas * (1 - areas))
    covariances = sum(np.cov(side) / len(side[0]) for side in sides) * np.outer(slopes, slopes)
    logits, student = special.logit(areas), stats.t((actual.sum() - 1) / 2)
    root = student.ppf(0.975) * np.linalg.cholesky(covariances)

    def difference(angle):
        return special.expit(logits + root @ [np.cos(angle), np.sin(angle)]) @ [1, -1]

    low = optimize.minimize_scalar(difference, bounds=(0, 2 * np.pi)).fun
    high = -optimize.minimize_scalar(lambda x: -difference(x), bounds=(-np.pi, np.pi)).fun
    p_value = 2 * student.sf(abs(logits @ [1, -1]) / ([1, -1] @ covariances @ [1, -1]) ** 0.5)
    comparison = ff.compare(actual, y_score=models)
    found, plain = (comparison.difference("roc_auc", "a", "b", method=x) for x in (None, "delong"))
    assert found.method == "delong_propagated"
    assert limits(found) == approx((min(low, plain.low), max(high, plain.high)), rel=1e-4)
    assert found.p_value == approx(max(p_value, plain.p_value), rel=1e-3)
    gini = comparison.difference("gini", "a", "b")
    assert (*limits(gini), gini.p_value) == approx((2 * found.low, 2 * found.high, found.p_value))


# The positives and then the negatives that both tests flag, only a, only b, and neither.
JOINT = np.array([7600, 1400, 500, 500, 1500, 1500, 1400, 25600])
FLAGS = {"a": [1, 1, 0, 0] * 2, "b": [1, 0, 1, 0] * 2}


@pytest.mark.parametrize(
    ("name", "ratio"),
    [
        ("lr_positive", lambda tpr, fpr: tpr / fpr),
        ("lr_negative", lambda tpr, fpr: (1 - tpr) / (1 - fpr)),
        ("diagnostic_odds_ratio", lambda tpr, fpr: tpr / fpr * (1 - fpr) / (1 - tpr)),
    ],
)
def test_paired_ratios_get_the_delta_method_on_their_logs_in_a_large_sample(name, ratio):
    def log_ratio(cells):
        cells = cells.reshape(2, 4) / cells.reshape(2, 4).sum(axis=1, keepdims=True)
        a, b = (ratio(*cells @ flags[:4]) for flags in FLAGS.values())
        return math.log(a / b)

    gradient = optimize.approx_fprime(JOINT.astype(float), log_ratio, 1e-3)
    z = abs(log_ratio(JOINT)) / (JOINT @ gradient**2) ** 0.5
    found = ff.compare([1] * 4 + [0] * 4, FLAGS, count=JOINT).difference(name, "a", "b")
    assert found.method == "log_propagated"
    assert stats.norm.isf(found.p_value / 2) == approx(z, rel=0.01)


def test_separate_odds_ratios_get_woolfs_test_in_a_large_sample():
    tables = np.array([[9000, 1000, 3000, 27000], [8850, 1150, 2800, 27200]])
    logs = np.log(tables) @ [1, -1, -1, 1]
    comparison = ff.compare({"a": counts(*tables[0]), "b": counts(*tables[1])})
    found = comparison.difference("diagnostic_odds_ratio", "a", "b")
    z = (logs[0] - logs[1]) / (1 / tables).sum() ** 0.5
    assert stats.norm.isf(found.p_value / 2) == approx(z, rel=0.01)


def test_clustered_delong_follows_obuchowskis_definition(rng, scored):
    (actual, models), cluster = scored, rng.integers(15, size=120)
    gaps = [
        x - y for x, y in zip(*(placements(actual, one) for one in models.values()), strict=True)
    ]
    sums, variance = [], 0
    for side, gap in zip((actual, ~actual), gaps, strict=True):
        sums.append(np.bincount(cluster[side], gap - gap.mean(), 15) / side.sum())
        present = len(set(cluster[side]))
        variance += present / (present - 1) * (sums[-1] ** 2).sum()
    variance += 2 * 15 / 14 * sums[0] @ sums[1]
    comparison = ff.compare(actual, y_score=models, cluster=cluster)
    found = comparison.difference("roc_auc", "a", "b", method="delong")
    assert found.p_value == approx(2 * stats.norm.sf(gaps[0].mean() / variance**0.5))
    assert comparison.difference("roc_auc", "a", "b").p_value > found.p_value


def test_unpaired_delong_takes_welchs_degrees_of_freedom(scored):
    """As pROC's roc.test does."""
    actual, models = scored
    samples = {"a": (actual[:50], models["a"][:50]), "b": (actual[50:], models["b"][50:])}
    sides = [placements(*sample) for sample in samples.values()]
    variances = np.array([sum(x.var(ddof=1) / len(x) for x in pair) for pair in sides])
    freedom = variances.sum() ** 2 / (variances**2 / [49, 69]).sum()
    statistic = abs(sides[0][0].mean() - sides[1][0].mean()) / variances.sum() ** 0.5
    comparison = ff.compare({name: ff.evaluate(y, y_score=x) for name, (y, x) in samples.items()})
    found = comparison.difference("roc_auc", "a", "b", method="delong")
    assert found.p_value == approx(2 * stats.t.sf(statistic, freedom))
