"""The code for a GPU runs here on CPU tensors too, and on a GPU if there is one."""

import pickle
import sys
import types

import numpy as np
import pytest
from sklearn import metrics

import fourfold as ff
from fourfold.inputs import _tensors
from tests.helpers import assert_same, binormal, roughly

torch = pytest.importorskip("torch")
ACTUAL, SCORES = binormal(np.random.default_rng(0), 800, 1500, 1)
PROBA = 1 / (1 + np.exp(-SCORES))


@pytest.fixture(params=["host", "cpu", *["cuda"] * torch.cuda.is_available()])
def tensor(request, monkeypatch):
    if request.param == "cpu":
        monkeypatch.setattr(_tensors, "DEVICES", {"cpu"})
    device = request.param.replace("host", "cpu")
    return lambda values, dtype=None: torch.tensor(values, dtype=dtype, device=device)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("bins", [None, 10])
def test_every_precision_with_gradients(tensor, dtype, bins):
    actual, proba = tensor(ACTUAL), tensor([*PROBA[:-1], 0.7], dtype).requires_grad_()
    ev = ff.evaluate(actual, y_proba=proba[:, None], threshold=0.7, score_bins=bins)
    flagged = proba >= tensor(0.7, dtype)
    assert (ev.confusion.tp, ev.confusion.fp) == (flagged[:800].sum(), flagged[800:].sum())
    low, high = ev.bounds("roc_auc")
    assert low - 1e-12 <= metrics.roc_auc_score(ACTUAL, proba.tolist()) <= high + 1e-12


@pytest.mark.parametrize("places", [1, 9])
@pytest.mark.parametrize("more", [{}, {"positive_when": "lower"}, {"pos_label": 0}])
def test_auc_and_its_interval_need_no_copy(monkeypatch, places, more):
    monkeypatch.setattr(_tensors, "DEVICES", {"cpu"})
    scores = SCORES.round(places)
    ev = ff.evaluate(torch.tensor(ACTUAL), y_score=torch.tensor(scores), **more)
    right = ff.evaluate(ACTUAL, y_score=scores, **more).estimate("roc_auc", method="delong_logit")
    assert vars(ev["roc_auc"]) == roughly(vars(right))
    assert "_study" not in vars(ev)
    assert_same(pickle.loads(pickle.dumps(ev)), ff.evaluate(ACTUAL, y_score=scores, **more))


@pytest.mark.parametrize(
    "given",
    [
        dict(y_true=ACTUAL > 0, y_score=SCORES),
        dict(y_true=ACTUAL * 2.0 - 1, y_proba=PROBA),
        dict(y_true=ACTUAL[795:805], y_score=SCORES[795:805]),
        dict(y_true=ACTUAL[:9], y_score=SCORES[:9]),
        dict(y_true=ACTUAL > 0, y_pred=SCORES > 0),
        dict(y_true=np.arange(2300) % 20 - 3, y_pred=(SCORES * 3).astype(np.int8)),
        dict(y_true=ACTUAL, y_score=SCORES, sample_weight=PROBA),
        dict(y_true=np.arange(9) % 3, y_score=SCORES[:27].reshape(9, 3)),
        dict(y_true=ACTUAL, y_score=np.r_[np.nan, SCORES[1:]], missing="drop"),
    ],
)
def test_tensors_give_what_arrays_do(tensor, given):
    moved = {name: x if isinstance(x, str) else tensor(x) for name, x in given.items()}
    assert_same(ff.evaluate(**moved), ff.evaluate(**given))
    assert_same(ff.evaluate(ff.tally(**moved)), ff.evaluate(**given))


@pytest.mark.parametrize(
    ("actual", "proba", "words"),
    [
        ([1, 0, 1], [0.5, float("nan"), 0.2], "missing value, at row 1"),
        ([1, 0, 1], [0.5, 0.1, 1.5], "1.5 at row 2"),
        ([1, 0, -1], [0.5, 0.1, 0.2], "3 labels"),
        ([1, 0.5, 0], [0.5, 0.1, 0.2], "looks like a score"),
    ],
)
def test_faults_are_refused_with_their_row(tensor, actual, proba, words):
    for bins in (None, 10):
        with pytest.raises(ff.InputError, match=words):
            ff.evaluate(tensor(actual), y_proba=tensor(proba), score_bins=bins)


def test_a_list_of_single_tensors_and_a_saved_precision(tensor, tmp_path):
    assert ff.evaluate([1, 0], y_score=[*tensor([2.0, 1.0]).requires_grad_()])["auc"].value == 1
    ff.tally(tensor([1, 0]), y_proba=tensor([0.7, 0.1], torch.bfloat16)).save(tmp_path / "part")
    assert ff.evaluate(ff.load(tmp_path / "part"), threshold=0.7).confusion.tp == 1


def test_an_array_that_must_be_fetched_as_cupys_must(monkeypatch):
    class Remote:
        def __array__(self):
            raise TypeError("Use get.")

        def get(self):
            return np.array([0.9, 0.1])

    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=Remote))
    assert ff.evaluate([1, 0], y_proba=Remote())["recall"].value == 1
