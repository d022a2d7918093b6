"""With binned scores, the reported bounds hold the exact value, and edges are exact."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

import fourfold as ff
from tests.helpers import binormal, cells

ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(-30, 30), st.sampled_from([0.01, 1, 1, 7])),
    min_size=2,
    max_size=60,
).filter(lambda rows: len({row[0] for row in rows}) == 2)
EDGES = st.lists(st.integers(-25, 25), min_size=1, max_size=8, unique=True).map(sorted)
OTHERS = ("gini", "ks", "equal_error_rate", "partial_auc(max_fpr=0.3)", "precision_at_k(k=2)")


@given(
    ROWS, EDGES, st.sampled_from([1, -1]), st.sampled_from(["float32", "float64"]), st.booleans()
)
def test_bounds_hold_the_exact_value_and_edges_are_exact(rows, edges, sign, dtype, is_weighted):
    actual, tenths, weights = map(np.array, zip(*rows, strict=True))
    scores, cuts = (tenths / 10).astype(dtype), [edge / 10 for edge in edges]
    weights = weights if is_weighted else None
    common = dict(
        y_score=scores, sample_weight=weights, positive_when="lower" if sign < 0 else "higher"
    )
    exact, binned = ff.evaluate(actual, **common), ff.evaluate(actual, **common, score_bins=cuts)
    truths = {name: exact[name].value for name in OTHERS} | {
        "roc_auc": metrics.roc_auc_score(actual, sign * scores, sample_weight=weights),
        "ap": metrics.average_precision_score(actual, sign * scores, sample_weight=weights),
    }
    for name, truth in truths.items():
        low, high = binned.bounds(name)
        assert binned[name].low - 1e-12 <= low <= truth + 1e-12, name
        assert binned[name].high + 1e-12 >= high >= truth - 1e-12, name
    low, high = binned.at_prevalence(0.01).bounds("ap")
    assert low <= exact.at_prevalence(0.01)["ap"].value <= high
    for edge, cut in zip(edges, cuts, strict=True):
        flagged = sign * tenths >= sign * edge
        table = metrics.confusion_matrix(actual, flagged, sample_weight=weights)
        assert cells(binned.at_threshold(cut)) == approx(tuple(table.ravel()[::-1]))


def test_fine_bins_give_tight_bounds_and_an_interval_that_holds_the_exact_one(rng):
    actual, scores = binormal(rng, 3000, 9000, 1.5)
    proba = 1 / (1 + np.exp(-scores))
    exact, binned = (ff.evaluate(actual, y_proba=proba, score_bins=x) for x in (None, 1000))
    for name in ("roc_auc", "average_precision"):
        assert np.ptp(binned.bounds(name)) < 0.004
        assert binned[name].low < exact[name].low < exact[name].high < binned[name].high
    assert binned.to_dict()["bins"]["bounds"]["roc_auc"] == list(binned.bounds("roc_auc"))
    assert exact.to_dict()["bins"] is None
    assert "brier" not in binned.to_dict()["measures"]
    choice = binned.choose_threshold(maximize="f1")
    assert choice.apparent.confusion == exact.at_threshold(choice.threshold).confusion


def test_every_four_decimal_score_is_flagged_at_its_own_edge():
    proba = np.arange(10_001) / 10_000
    table = ff.evaluate(proba > 0.5, y_proba=proba, score_bins=10_000).threshold_table("tp", "fp")
    assert np.array_equal(table.thresholds[1:], proba[::-1])
    assert np.array_equal(table["tp"] + table["fp"], np.arange(10_002))


BINNED = dict(y_true=[1, 0], y_proba=[0.9, 0.2], score_bins=10)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: ff.evaluate(**BINNED).at_threshold(0.25), "Use 0.2 or 0.3"),
        (lambda: ff.evaluate(**BINNED)["brier"], "exact probabilities"),
        (lambda: ff.evaluate([1, 0], y_score=[2, 1], score_bins=10), "give the edges"),
        (lambda: ff.evaluate([1, 0], [1, 0], score_bins=10), "is for scores"),
        (lambda: ff.evaluate(**BINNED | {"score_bins": [0.5, 0.2]}), "edges that rise"),
        (lambda: ff.evaluate(**BINNED | {"score_bins": 10**12}), "at most"),
        (lambda: ff.merge([ff.tally(**BINNED), ff.tally(**BINNED | {"score_bins": 8})]), "edges"),
        (lambda: ff.merge([ff.tally(**BINNED), ff.tally([1], y_proba=[1.0])]), "exact scores"),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(ff.InputError, match=words):
        attempt()
