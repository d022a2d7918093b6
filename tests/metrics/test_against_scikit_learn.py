"""For any arguments: the same value and type and the same kinds of warning, or a refusal."""

import inspect
import pickle
import re
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.exceptions
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from fourfold import metrics

SHARED = sorted(set(metrics.__all__) & set(sklearn.metrics.__all__))
OF_SCORES = [
    "average_precision_score",
    "det_curve",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
    "top_k_accuracy_score",
]
OF_PROBABILITIES = ["brier_score_loss", "log_loss"]
ALPHABETS = [[0, 1, 2, 3], [-1, 1, 7, 900], ["b", "a", "é", "B"], [1.0, 0.0, 5.0], [True, False]]
OPTIONS = {
    "adjusted": [True],
    "average": [None, "micro", "macro", "weighted", "samples"],
    "beta": [0, 0.5, 2, np.inf],
    "digits": [0, 4],
    "drop_intermediate": [True, False],
    "k": [1, 1, 2, 3, 0],
    "max_fpr": [0.3, 1],
    "multi_class": ["ovr", "ovo"],
    "output_dict": [True],
    "samplewise": [True, False],
    "scale_by_half": [True, False],
    "weights": ["linear", "quadratic"],
    "zero_division": [0, 1, np.nan],
}


def any_call(name, rng):
    def pick(options):
        return options[rng.integers(len(options))]

    if name == "auc":
        x, y = rng.integers(-3, 4, size=(2, pick([1, 2, 5, 40]))) * pick([1, 0.1])
        holder = pick([np.array, list, pd.Series])
        return (holder(pick([x, np.sort(x), np.sort(x)[::-1]])), holder(y)), {}

    rows, alphabet = pick([1, 2, 5, 12, 40]), pick(ALPHABETS)[: pick([2, 2, 3, 4])]
    holder = pick([np.array, list, pd.Series])
    is_sets, size = rng.random() < 0.2, len(alphabet)

    def labels():
        if is_sets:
            return rng.integers(2, size=(rows, size))
        return holder([pick(alphabet) for _ in range(rows)])

    actual, output = labels(), labels()
    if name in OF_SCORES + OF_PROBABILITIES:
        output = rng.multinomial(pick([4, 1024]), np.ones(size) / size, rows)
        output = (output / output.sum(axis=1, keepdims=True)).astype(pick(["f8", "f4"]))
        if name == "top_k_accuracy_score":
            output = output * pick([1, 4]) - pick([0, 1])  # not only probabilities
        if not is_sets and (size == 2 or name.endswith("curve")):
            output = holder(output[:, 0])
    elif is_sets and rng.random() < 0.3:
        actual = sparse.csr_array(actual)
    signed = np.r_[rows, rng.random(rows - 1) - 0.3]
    known = range(size) if is_sets else alphabet
    options = OPTIONS | {
        "labels": [sorted(known), list(known)[::-1], list(known)[:1]],
        "normalize": ["true", "pred", "all"] if name == "confusion_matrix" else [False],
        "pos_label": alphabet,
        "sample_weight": [np.r_[1, rng.integers(4, size=rows - 1)], rng.random(rows), signed],
    }
    parameters = inspect.signature(getattr(sklearn.metrics, name)).parameters
    keywords = {
        key: pick(options[key])
        for key in parameters
        if key in options and (key == "beta" or rng.random() < 0.6)
    }
    if keywords.get("sample_weight") is signed:  # a listed difference
        keywords.pop("max_fpr", None)
    return (actual, output), keywords


def outcome(function, arguments, keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's own, which scikit-learn lets out
        try:
            value = function(*arguments, **keywords)
        except (ValueError, TypeError, ZeroDivisionError, NotImplementedError) as error:
            return error, None
    return value, {one.category.__name__ for one in caught}


def shortened(report):
    """A sum of weights is printed in full, and its last digits depend on the order of adding."""
    return re.sub(r"\d+\.\d{10,}", lambda found: f"{float(found[0]):.9f}", report)


def assert_same(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = tuple(ours.values()), tuple(theirs.values())
    assert isinstance(ours, float if isinstance(theirs, float | int) else type(theirs))
    if isinstance(theirs, tuple):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other, tolerance)
    elif isinstance(theirs, str):
        assert shortened(ours) == shortened(theirs)
    elif theirs is not None:
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=np.ndim(ours) > 0)


def check(name, seed):
    arguments, keywords = any_call(name, np.random.default_rng(seed))
    ours, our_warnings = outcome(getattr(metrics, name), arguments, keywords)
    theirs, their_warnings = outcome(getattr(sklearn.metrics, name), arguments, keywords)
    if isinstance(theirs, Exception):
        is_undefined = name == "roc_auc_score" and our_warnings == {"UndefinedMetricWarning"}
        assert is_undefined or isinstance(ours, ValueError | NotImplementedError), theirs
        return
    # scikit-learn works in float32 where the probabilities are that.
    is_single = name in OF_PROBABILITIES and np.asarray(arguments[1]).dtype == np.float32
    assert_same(ours, theirs, 1e-5 if is_single else 1e-11)
    is_nan = name == "roc_auc_score" and np.isnan(ours).all()  # of which ours always warns
    assert our_warnings == their_warnings | ({"UndefinedMetricWarning"} if is_nan else set())


@pytest.mark.parametrize("name", SHARED)
@given(seed=st.integers(0, 2**32))
def test_any_call(name, seed):
    check(name, seed)


SURE = np.array([0, 0.8], np.float32)
HUGE = np.array([2**53, 2**53 + 1])
RANKED = [0, 1, 0, 1], [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "arguments", "weights"),
    [
        ("log_loss", ([1, 0], SURE), None),
        ("log_loss", ([1, 0], pl.Series(SURE)), None),
        ("log_loss", ([1, 0], pd.Series(SURE, dtype="Float32")), None),
        ("log_loss", ([1, 0], pd.DataFrame({"a": 1 - SURE, "b": SURE})), None),
        ("log_loss", ([1, 0], pl.DataFrame({"a": 1 - SURE, "b": SURE})), None),
        ("log_loss", ([1, 0], SURE.astype(">f4")), None),
        ("log_loss", ([1, 0], SURE.astype("g")), None),
        ("classification_report", ([0, 1, 1], [0.0, 1.0, 0.0]), None),
        ("classification_report", ([0, 1, 1], [0.0, 1.0, 2.0]), None),
        ("classification_report", ([False, True, True], [0, 1, 0]), None),
        ("classification_report", ([False, True, True], [0, 1, 2]), None),
        ("accuracy_score", (HUGE.astype("u8"), HUGE[::-1]), None),
        ("accuracy_score", (HUGE.astype("u8"), HUGE + 1), None),
        ("accuracy_score", ([1, 1, 0], [1, 1, 1]), [2**62] * 3),
        ("cohen_kappa_score", ([1, 1, 0], [1, 0, 0]), [2, -1, -1]),
        ("roc_auc_score", RANKED, [1e-170] * 4),
        ("roc_auc_score", RANKED, [1e160] * 4),
        ("roc_auc_score", RANKED, [1, 1, -2, 3]),
    ],
)
def test_unusual_types_and_weights(name, arguments, weights):
    ours, theirs = (
        outcome(getattr(module, name), arguments, {"sample_weight": weights})
        for module in (metrics, sklearn.metrics)
    )
    assert_same(ours[0], theirs[0], 1e-6)
    assert ours[1] == theirs[1]


@pytest.mark.parametrize(
    "name", ["f1_score", "jaccard_score", "det_curve", "roc_curve", "average_precision_score"]
)
def test_a_list_for_the_positive_label_is_refused(name):
    with pytest.raises(ValueError, match="one label"):
        getattr(metrics, name)([0, 1], [0, 1], pos_label=[1])


TIED = [[1, 1, 1]] * 3
NO_LABELS = [[0, 0], [0, 1]], [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("auc", ([0, 0.5, 1], [np.nan] * 3), {}),
        ("auc", ([np.nan] * 3, [0, 0.5, 1]), {}),
        ("auc", ([[0], [2]], [[1], [3]]), {}),
        ("auc", ([1, 1], [0, 5]), {}),
        ("auc", (pl.Series([3, 1, 0]), [True, False, True]), {}),
        ("det_curve", ([0, 1], [1, 2]), {}),
        ("det_curve", ([0, 1], [2, 1]), {"drop_intermediate": True}),
        ("det_curve", ([0, 1, 1], [7, 7, 7]), {}),
        ("hamming_loss", (sparse.csr_array(np.eye(3)), sparse.csr_matrix(TIED)), {}),
        ("jaccard_score", ([0, 0], [0, 0]), {}),
        ("jaccard_score", NO_LABELS, {"average": "samples"}),
        ("jaccard_score", NO_LABELS, {"average": None, "zero_division": 1}),
        ("multilabel_confusion_matrix", ([0, 1], [1, 0]), {}),
        ("multilabel_confusion_matrix", ([0, 1], [0, 0]), {"labels": [5, 0]}),
        ("multilabel_confusion_matrix", NO_LABELS, {"samplewise": True, "sample_weight": [0, 3]}),
        ("top_k_accuracy_score", ([0, 1, 2], TIED), {"k": 1, "sample_weight": [1, 2, 4]}),
        ("top_k_accuracy_score", ([0, 0, 2], TIED), {"labels": [0, 1, 2]}),
        ("top_k_accuracy_score", ([0, 1, 1], [0.5, 0.5, 0.6]), {"k": 1}),
        ("top_k_accuracy_score", ([0, 1, 1], [[0.0], [0.2], [1.5]]), {"k": 1}),
        ("top_k_accuracy_score", (["b", "b"], [0.9, 0.1]), {"k": 1, "labels": ["a", "b"]}),
    ],
)
def test_ties_and_degenerate_input(name, arguments, keywords):
    ours, theirs = (
        outcome(getattr(module, name), arguments, keywords) for module in (metrics, sklearn.metrics)
    )
    assert not isinstance(theirs[0], Exception)
    assert getattr(ours[0], "dtype", None) == getattr(theirs[0], "dtype", None)
    assert_same(ours[0], theirs[0], 1e-12)
    assert ours[1] == theirs[1]


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "words"),
    [
        ("auc", ([], []), {}, "at least 2"),
        ("auc", ([0, 1], [0, 1, 2]), {}, "Inconsistent"),
        ("auc", ([0, 2, 1], [0, 1, 2]), {}, "neither increasing"),
        ("auc", (TIED, TIED), {}, "3 columns"),
        ("det_curve", ([1, 1], [1, 2]), {}, "two classes"),
        ("det_curve", ([0, 1, 2], [1, 2, 3]), {"pos_label": 1}, "two classes"),
        ("jaccard_score", ([0, 1], [0, 1]), {"zero_division": np.nan}, "zero_division"),
        ("multilabel_confusion_matrix", ([0, 1], [0, 1]), {"samplewise": True}, "samplewise"),
        ("top_k_accuracy_score", ([0, 1], np.eye(2)), {}, "greater label"),
        ("top_k_accuracy_score", ([0, 1, 2], [1, 2, 3]), {}, "two classes, not 3"),
        ("top_k_accuracy_score", ([0, 1, 1], TIED), {}, "2 labels"),
        ("top_k_accuracy_score", ([0, 1, 5], TIED), {"labels": [0, 1, 2]}, "labels lacks"),
    ],
)
def test_both_refuse(name, arguments, keywords, words):
    with pytest.raises(ValueError, match=words):
        getattr(metrics, name)(*arguments, **keywords)
    assert isinstance(outcome(getattr(sklearn.metrics, name), arguments, keywords)[0], ValueError)


@pytest.mark.parametrize("module", [metrics, sklearn.metrics])
def test_a_det_curve_warns_of_a_class_with_no_weight(module):
    with pytest.warns(RuntimeWarning):
        _, fnr, _ = module.det_curve(*RANKED, sample_weight=[1, 0, 1, 0])
    assert np.isnan(fnr).all()


def test_auc_does_not_wrap_unsigned_integers_around():
    assert metrics.auc(np.array([2, 0], "u1"), np.array([200, 200], "u1")) == 400


@pytest.mark.parametrize("name", SHARED)
def test_the_signature(name):
    ours, theirs = (
        [
            (one.name, one.kind, repr(one.default))
            for one in inspect.signature(getattr(module, name)).parameters.values()
        ]
        for module in (metrics, sklearn.metrics)
    )
    assert ours == theirs


@pytest.mark.parametrize("name", sorted(set(SHARED) - {"auc", "fbeta_score"}))
def test_weights_that_are_all_zero_are_refused(name):
    with pytest.raises(ValueError, match="not zero"):
        getattr(metrics, name)([0, 1], [0, 1], sample_weight=[0, 0])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
def test_specificity_and_npv_are_from_each_labels_own_matrix(rng, average, weighted):
    actual, predicted = rng.integers(4, size=(2, 90))
    given = {"sample_weight": rng.random(90) if weighted else None}
    cells = sklearn.metrics.multilabel_confusion_matrix(actual, predicted, **given).reshape(-1, 4)
    tn, fp, fn, tp = (cells.sum(axis=0, keepdims=True) if average == "micro" else cells).T
    for function, wrong in ((metrics.specificity_score, fp), (metrics.npv_score, fn)):
        expected = tn / (tn + wrong)
        if average:
            expected = np.average(expected, weights=tp + fn if average == "weighted" else None)
        assert function(actual, predicted, average=average, **given) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "method"), [("f1_score", "predict"), ("roc_auc_score", "predict_proba")]
)
def test_make_scorer(rng, name, method):
    features = rng.normal(size=(120, 2))
    actual = np.where(features[:, 0] > rng.normal(size=120), "ill", "well")
    given = {"pos_label": "ill"} if name == "f1_score" else {}
    ours, theirs = (
        cross_val_score(
            LogisticRegression(),
            features,
            actual,
            scoring=sklearn.metrics.make_scorer(getattr(x, name), response_method=method, **given),
        )
        for x in (metrics, sklearn.metrics)
    )
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("module", [metrics, sklearn.exceptions])
def test_a_filter_on_either_class_catches_the_warning(module):
    with pytest.warns(module.UndefinedMetricWarning) as caught:
        metrics.precision_score([0, 1], [0, 0])
    assert caught[0].filename == __file__
    assert isinstance(pickle.loads(pickle.dumps(caught[0].message)), module.UndefinedMetricWarning)


def test_without_scikit_learn():
    program = """
import sys
sys.modules["sklearn"] = None
from fourfold.metrics import precision_score
print(precision_score([0, 1], [0, 0]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "0.0\n"
    assert "UndefinedMetricWarning" in done.stderr
