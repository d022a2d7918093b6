"""Tests of differences against R's contingencytables, and against their definitions."""

import json
import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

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
    found = ff.compare(actual, y_score=models).difference("roc_auc", "a", "b")
    assert (found.method, found.p_value) == (
        "delong",
        approx(2 * stats.norm.sf(gaps[0].mean() / error)),
    )
    assert limits(found) == approx(stats.norm.interval(0.95, gaps[0].mean(), error))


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
