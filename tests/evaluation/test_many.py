import math
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics

import fourfold as ff
from tests.helpers import cells, counts, limits

MATRIX, LABELS = [[130, 18, 2], [25, 70, 5], [3, 7, 40]], ["cat", "dog", "emu"]
TABLE = ff.Confusion.from_matrix(MATRIX, rows="actual", labels=LABELS)


def wilson(successes, trials):
    return approx(tuple(binomtest(successes, trials).proportion_ci(method="wilson")))


def test_the_matrix_and_its_views():
    table = ff.evaluate(TABLE).confusion
    assert (table.matrix.tolist(), table.labels, table.total) == (MATRIX, tuple(LABELS), 300)
    assert table.actual_totals.tolist() == [150, 100, 50]
    assert table.predicted_totals.tolist() == [158, 95, 47]
    assert table.normalized("row")[1].tolist() == [0.25, 0.7, 0.05]
    assert table.to_frame().row(1) == ("cat", "dog", 18)
    assert table == ff.Confusion.from_matrix(np.transpose(MATRIX), rows="predicted", labels=LABELS)
    assert table != ff.Confusion.from_matrix(MATRIX, rows="actual", labels=LABELS[::-1])
    assert "dog      25   70    5    100" in str(table)
    with pytest.raises(ff.InputError, match="no one positive"):
        _ = table.tp
    with pytest.raises(ff.InputError, match="headed 'cat', 'dog' and 'emu'"):
        ff.Confusion.from_matrix(
            pd.DataFrame(MATRIX, LABELS, LABELS), rows="actual", labels=LABELS[::-1]
        )


def test_classes_and_confused_pairs_have_intervals():
    many = ff.evaluate(TABLE)
    assert cells(many.for_class("dog")) == (70, 30, 25, 175)
    assert limits(many["accuracy"]) == wilson(240, 300)
    exact = binomtest(240, 300).proportion_ci()
    assert limits(many.estimate("accuracy", method="exact")) == approx(tuple(exact))
    dog = many.per_class().row(1, named=True)
    assert (dog["support"], (dog["precision_low"], dog["precision_high"])) == (100, wilson(70, 95))
    first, second = many.most_confused(2).rows()
    assert (first[:4], first[4:], second[:3]) == (
        ("dog", "cat", 25, 0.25),
        wilson(25, 100),
        ("cat", "dog", 18),
    )


def test_values_agree_with_scikit_learn(rng):
    actual, weight = rng.integers(6, size=400), rng.lognormal(size=400)
    stated = rng.dirichlet(np.ones(6), 400) + 0.3 * np.eye(6)[actual]
    stated /= stated.sum(axis=1, keepdims=True)
    sets = rng.random((400, 6)) < stated * 2
    for truth, predicted in ((actual, stated.argmax(axis=1)), (sets, stated >= 0.2)):
        options = dict(threshold=0.2) if truth is sets else {}
        ours = ff.evaluate(truth, y_proba=stated, sample_weight=weight, **options)
        for average in ("macro", "micro", "weighted"):
            for name, function, output, extra in [
                ("precision", metrics.precision_score, predicted, {}),
                ("jaccard", metrics.jaccard_score, predicted, {}),
                ("f1", metrics.f1_score, predicted, {}),
                ("average_precision", metrics.average_precision_score, stated, {}),
                ("roc_auc", metrics.roc_auc_score, stated, {"multi_class": "ovr"}),
            ]:
                theirs = function(truth, output, average=average, sample_weight=weight, **extra)
                assert ours[f"{name}_{average}"].value == approx(theirs, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "expected", "given"),
    [
        (
            "kappa",
            10 / 13,
            dict(y_true=np.arange(40, dtype="uint8"), y_pred=np.uint8([*range(30), *[39] * 10])),
        ),
        ("f1_macro", 7 / 9, dict(y_true=[10**12, 5, 5, 7], y_pred=[10**12, 5, 7, 7])),
        ("specificity_macro", 0.5, dict(y_true=[0, 1, 1, 0], y_pred=[0, 1, 0, 1], labels=range(4))),
        ("mcc", 3 / 4, dict(y_true=list("aabb"), y_pred=list("abab"), count=[3, 1, 1, 10**16])),
        ("accuracy", 1, dict(y_true=list("abc"), y_score=1 - np.eye(3), positive_when="lower")),
        ("top_k_accuracy(k=1)", 1 / 3, dict(y_true=list("abc"), y_score=np.ones((3, 3)))),
        ("f1_macro", (4 / 5 + 2 / 3) / 2, dict(y_true=[1, 1, 1, 0], y_pred=[1, 1, 0, 0])),
    ],
)
def test_pitfalls(name, expected, given):
    assert ff.evaluate(**given)[name].value == approx(expected)


def test_intervals_shrink_with_the_root_of_even_huge_counts():
    def width(factor):
        table = ff.Confusion.from_matrix(np.array(MATRIX) * factor, rows="actual", labels=LABELS)
        return np.diff(limits(ff.evaluate(table)["f1_macro"]))[0]

    assert width(10**14) == approx(width(10**4) / 10**5, rel=1e-3)


SCALE = ["low", "mid", "high"]
ACTUAL, PREDICTED = ["low", "mid", "high", "high", "low"], ["low", "high", "mid", "high", "mid"]


@pytest.mark.parametrize(
    "given",
    [
        dict(y_true=ACTUAL, labels=SCALE),
        dict(y_true=pd.Series(pd.Categorical(ACTUAL, SCALE, ordered=True))),
        dict(y_true=pl.Series(ACTUAL, dtype=pl.Enum(SCALE))),
        dict(y_true=pa.array(pd.Categorical(ACTUAL, SCALE, ordered=True))),
    ],
)
def test_a_scale_keeps_its_order(given):
    tally = ff.tally(y_pred=PREDICTED, **given)
    for evaluation in (ff.evaluate(tally), ff.evaluate(ff.merge(tally, tally))):
        assert evaluation.labels == tuple(SCALE)
        assert evaluation["kappa_quadratic"].value == approx(4 / 7)
        assert ff.evaluate(evaluation.confusion)["kappa_quadratic"].value == approx(4 / 7)


def test_the_steps_of_a_scale():
    with pytest.raises(ff.InputError, match=r"order of .* is not known"):
        ff.evaluate(pd.Categorical(ACTUAL, SCALE), PREDICTED)["kappa_linear"]
    actual, predicted = [1, 2, 4, 4, 1], [1, 4, 2, 4, 2]
    assert "unevenly spaced" in ff.evaluate(actual, predicted)["kappa_linear"].note
    full = metrics.cohen_kappa_score(actual, predicted, labels=[1, 2, 3, 4], weights="linear")
    graded = pd.Categorical(actual, [1, 2, 3, 4], ordered=True)
    assert ff.evaluate(graded, predicted)["kappa_linear"].value == approx(full)


def test_an_average_names_what_it_leaves_out():
    many = ff.evaluate(list("aabc"), list("aabb"), labels=list("abcd"))
    found = many["precision_macro"]
    assert found.value == 0.75
    assert found.note == "Left out, as undefined: 'c'. Left out, as they occur in no row: 'd'."


def test_shares_keep_recall_and_the_samples_uncertainty():
    many = ff.evaluate(TABLE)
    zoo = many.at_prevalence({"emu": 0.01, "cat": 0.79, "dog": 0.2}, population=1e9)
    assert zoo.confusion.actual_totals == approx([7.9e8, 2e8, 1e7])
    assert zoo["balanced_accuracy"] == many["balanced_accuracy"]
    assert limits(zoo.for_class("emu")["recall"]) == wilson(40, 50)
    precision = zoo.for_class("emu")["precision"]
    assert precision.value == approx(0.008 / (0.008 + 0.79 * 2 / 150 + 0.2 * 0.05))
    assert precision.high - precision.low > 0.25
    assert "expected counts" in ff.evaluate(zoo.confusion)["f1_macro"].note
    with pytest.raises(ff.InputError, match="cannot be merged"):
        ff.merge([zoo.confusion])


def test_two_classes_average_at_a_prevalence():
    town = counts(90, 10, 2, 98).at_prevalence(0.01)
    assert town["precision_macro"].value == approx((90 / 288 + 9702 / 9712) / 2)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda many: many["f1"], "'f1_macro', 'f1_weighted' or 'f1_micro'"),
        (lambda many: many["macro_f1"], "Did you mean 'f1_macro'"),
        (lambda many: many["fbeta_macro"], r"as in 'fbeta_macro\(beta=2\)'"),
        (lambda many: many["hamming_loss"], "does not apply to classes"),
        (lambda many: many["roc_auc_ovr"], "needs scores"),
        (lambda many: many["brier"], "needs probabilities"),
        (lambda many: many.estimate("f1_macro", method="wilson"), "'jackknife' or 'bootstrap'"),
        (lambda many: many.roc, r"for_class\(label\).roc"),
        (lambda many: many.for_class("Dog"), "Did you mean 'dog'"),
        (lambda many: many.per_class("f1_macro"), "all the classes"),
        (lambda many: many.at_prevalence(0.1), "a share for each class"),
        (lambda many: many.at_prevalence({"cat": 0.5, "dog": 0.5}), "above 0 for 'emu'"),
        (lambda many: many.at_prevalence(dict.fromkeys(LABELS, 0.3)), "add up to 0.9"),
        (lambda many: many.for_class("cat")["roc_auc_ovo"], "here are two"),
        (
            lambda many: ff.evaluate([1, 0], y_score=[2, 1]).choose_threshold(maximize="f1_macro"),
            "of many classes",
        ),
    ],
)
def test_a_question_that_does_not_apply_is_explained(ask, message):
    with pytest.raises(ff.InputError, match=message):
        ask(ff.evaluate(TABLE))


@pytest.mark.slow
def test_200000_classes_need_no_dense_matrix():
    actual = np.arange(200_000)
    tracemalloc.start()
    many = ff.evaluate(actual, actual // 2 * 2, sample_weight=np.ones(200_000))
    balanced, table = many["balanced_accuracy"], many.per_class("recall")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6
    # One row per class is as good as so many independent rows.
    assert limits(balanced) == approx(limits(many["accuracy"]), abs=1e-5)
    assert (balanced.value, table["recall"].sum()) == (0.5, 100_000)
    assert many.confusion.predicted_totals[:2].tolist() == [2, 0]
    with pytest.raises(ff.InputError, match="too large"):
        _ = many.confusion.matrix


@pytest.mark.parametrize("classes", [3, 8, 14, 1000])
def test_printing_stays_on_a_screen(rng, classes):
    names = np.array([f"a long name for \x1b[31m the class {n}" for n in range(classes)])
    actual = rng.integers(classes, size=20_000)
    predicted = np.where((actual == 2) | (rng.random(20_000) < 0.2), actual // 2, actual)
    lines = str(ff.evaluate(names[actual], names[predicted])).splitlines()
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 80
    assert all(line.isprintable() for line in lines)
    assert " 0.000 " in lines[lines.index(r"a long name for \x1b[31m the class 2") + 1]


def test_an_infinite_log_loss_is_not_clipped():
    many = ff.evaluate([0, 1, 2], y_proba=[[0, 1, 0], [0, 1, 0], [0, 0, 1]], count=[7, 1, 1])
    assert many["log_loss"].value == math.inf
    assert many.to_dict()["measures"]["log_loss"]["value"] == "Infinity"
    assert any(x.code == "certain_and_wrong" and "7 rows" in x.message for x in many.findings)


@pytest.mark.parametrize("rows", [1, 1000, 10**6])
@pytest.mark.parametrize("classes", [6, 10, 15])
def test_a_matrix_is_shown_only_if_it_fits(classes, rows):
    full = np.full((classes, classes), rows)
    table = ff.Confusion.from_matrix(full, rows="actual", labels=range(classes))
    text = str(ff.evaluate(table))
    assert ("most confused" in text) == (str(table) == repr(table))
    assert max(map(len, text.splitlines())) <= 80


def test_rows_that_are_all_alike_give_no_certainty_on_either_side():
    found = ff.evaluate(np.ones((200, 5)), 1 - np.eye(5)[np.arange(200) % 5])["hamming_loss"]
    assert found.low + 0.002 < found.value == 0.2 < found.high - 0.002
    on = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]])
    found = ff.evaluate(on, y_score=on[:, [2, 0, 1]])["roc_auc_macro"]
    assert found.low + 0.1 < found.value < found.high - 0.1
