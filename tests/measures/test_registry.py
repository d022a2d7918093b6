import numpy as np
import pytest
from pytest import approx

import fourfold as ff
from fourfold.display._names import title_of
from fourfold.measures._registry import EVERY_MEASURE, MEASURES, example, parse_measure
from fourfold.measures._roc_steps import RocSteps
from fourfold.measures._scores import SCORE_MEASURES
from tests.helpers import counts


def test_no_name_is_used_twice_and_every_key_reads_back():
    names = [name for measure in MEASURES for name in (measure.name, *measure.aliases)]
    assert len(names) == len(set(names))
    for spec in map(example, MEASURES):
        assert parse_measure(spec.key).arguments == spec.arguments


def test_one_request_has_one_key():
    spellings = ["fbeta(beta=2)", " FBeta ( beta = 2.0 )", "fbeta_score(beta=2,)"]
    assert {parse_measure(text).key for text in spellings} == {
        parse_measure("fbeta", {"beta": 2}).key
    }
    assert parse_measure("True positive-rate").key == "recall"
    assert parse_measure("PR AUC").key == "average_precision"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tdr", {}, "precision.*false_omission_rate"),
        ("precison", {}, "Did you mean 'precision'"),
        (3, {}, "named by text"),
        ("fbeta", {}, r"needs a parameter, as in 'fbeta\(beta=2\)'"),
        ("expected_cost", {}, "needs a parameter"),
        ("net_benefit", {}, "needs a parameter"),
        ("fbeta(2)", {}, "Cannot read"),
        ("fbeta(beta=1+len(''))", {}, "Cannot read"),
        ("fbeta(beta=2)", {"beta": 3}, "twice"),
        ("fbeta", {"beta": -1}, "above 0"),
        ("recall", {"beta": 2}, "no parameter 'beta'"),
        ("recall", {"method": "delong"}, "'wilson', 'exact', 'jeffreys' or 'bootstrap'"),
        ("recall", {"resamples": 10}, "only to method='bootstrap'"),
        ("recall", {"method": "bootstrap", "resamples": 0}, "resamples must be"),
        ("roc_auc", {}, "needs scores"),
        ("partial_auc", {"max_fpr": 10}, "at most 1"),
    ],
)
def test_a_bad_request_is_explained(name, options, message):
    with pytest.raises(ff.InputError, match=message):
        counts(6, 4, 2, 8).estimate(name, **options)


@pytest.mark.parametrize(
    "measure", [x for x in SCORE_MEASURES if x.name != "equal_error_rate"], ids=lambda x: x.name
)
def test_a_gradient_matches_finite_differences(rng, measure):
    spec, cells = example(measure), rng.uniform(0.5, 2, 3 * 12 + 1)
    steps = 1e-6 * np.eye(len(cells))
    above, below = (spec.compute(RocSteps.of(cells + side * steps)) for side in (1, -1))
    gradient = measure.gradient(RocSteps.of(cells), **spec.arguments)
    if not measure.depends_on_prevalence:
        for side in (slice(12), slice(12, None)):
            gradient[side] -= np.average(gradient[side], weights=cells[side])
    assert gradient == approx((above - below) / 2e-6, abs=1e-8)


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("recall", "Recall (sensitivity)"),
        ("recall_macro", "Recall, macro"),
        ("average_precision", "Average precision"),
        ("fbeta_weighted(beta=2)", "F-beta, weighted (beta=2)"),
        ("sensitivity", "Sensitivity"),
        ("threshold", "Threshold"),
    ],
)
def test_titles(key, title):
    assert title_of(key) == title


def test_records_that_share_a_name_share_a_title():
    assert all(title_of(measure.name) == measure.title for measure in EVERY_MEASURE)
