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


@pytest.fixture(autouse=True)
def reduce_small_tensors_too(monkeypatch):
    monkeypatch.setattr(_tensors, "_FEWEST_ROWS", 1)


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
    assert "_problem" not in vars(ev)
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


@pytest.mark.filterwarnings("ignore:Sparse .* beta")
@pytest.mark.parametrize("layout", ["sparse_coo", "sparse_csr", "sparse_csc"])
def test_sparse_tensors(tensor, layout):
    def sparse(values):
        return tensor(values).to_sparse(layout=getattr(torch, layout))

    actual, predicted = np.random.default_rng(0).integers(2, size=(2, 30, 4))
    found = ff.evaluate(sparse(actual), sparse(predicted))["f1_macro"].value
    assert found == pytest.approx(metrics.f1_score(actual, predicted, average="macro"))
    found = ff.evaluate(sparse(ACTUAL[:, None]), y_score=sparse(SCORES[:, None]))["auc"].value
    assert found == pytest.approx(metrics.roc_auc_score(ACTUAL, SCORES))


@pytest.mark.filterwarnings("ignore:.*(prototype|experimental|deprecated)")
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.to("meta"),
        lambda x: x.to(torch.complex32),
        lambda x: torch.nested.nested_tensor([x[:1], x]),
    ],
)
def test_a_tensor_that_is_no_array_is_refused(tensor, change):
    with pytest.raises(ff.InputError, match="y_score is a tensor that cannot be read"):
        ff.evaluate(tensor([1, 0]), y_score=change(tensor([2.0, 1.0])))


@pytest.mark.parametrize("bins", [None, np.linspace(-9, 9, 181)])
@pytest.mark.parametrize(
    ("owner", "step", "error"),
    [
        (torch.Tensor, "sort", RuntimeError("out of memory")),
        (torch.Tensor, "double", TypeError("The device lacks float64")),
        (torch.Tensor, "cumsum", RuntimeError("no deterministic implementation")),
        (torch.Tensor, "bincount", NotImplementedError()),
        (torch, "unique_consecutive", RuntimeError("out of memory")),
        (torch, "searchsorted", NotImplementedError()),
    ],
)
def test_the_host_does_what_the_device_cannot(tensor, monkeypatch, owner, step, error, bins):
    def fail(*_, **__):
        raise error

    scores = SCORES.round(1)
    moved = dict(y_true=tensor(ACTUAL), y_score=tensor(scores), score_bins=bins)
    right = ff.evaluate(ACTUAL, y_score=scores, score_bins=bins)
    monkeypatch.setattr(owner, step, fail)
    assert vars(ff.evaluate(**moved)["roc_auc"]) == roughly(vars(right["roc_auc"]))
    assert_same(ff.evaluate(ff.tally(**moved)), right)


def test_a_small_batch_is_just_copied(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(_tensors, "DEVICES", {"cpu"})
    actual, proba, calls = torch.tensor(ACTUAL), torch.tensor(PROBA), []

    class Recording(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            calls.append(function.__name__)
            return function(*args, **kwargs or {})

    with Recording():
        ff.Accumulator().update(actual, y_proba=proba)
    assert calls.count("cpu") == 2
    assert not {"aminmax", "sort", "__getitem__", "unique_consecutive"} & set(calls)
