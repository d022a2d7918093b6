"""Labels in other codings, wrappers and lists give the result of the plain ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import fourfold as ff
from tests.helpers import assert_same, cells, codes

Y, GUESS = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0]), np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0])
CELLS = (3, 1, 2, 4)
PAIRS = [(0, 1), (False, True), ("No", "Yes"), ("NEGATIVE", "POSITIVE"), ("false", "true")]


@pytest.fixture(params=["lists", "pandas", "csv", "parquet", "xlsx"])
def stored(request, tmp_path):
    """The arguments for two columns, in one of the forms that they come in."""

    def store(actual, predicted):
        if request.param == "lists":
            return dict(y_true=list(actual), y_pred=list(predicted))
        data = pd.DataFrame({"y": actual, "p": predicted})
        if request.param != "pandas":
            path = tmp_path / f"rows.{request.param}"
            getattr(data, f"to_{request.param}".replace("xlsx", "excel"))(path, index=False)
            data = path
        return dict(y_true="y", y_pred="p", data=data)

    return store


def coded(codes, pair):
    return [pair[code] for code in codes]


def test_conventional_pairs_match_each_other(stored):
    for ours in PAIRS[:3]:
        for theirs in PAIRS:
            given = stored(coded(Y, ours), coded(GUESS, theirs))
            assert cells(ff.evaluate(**given)) == CELLS
            assert cells(ff.evaluate(**given, pos_label=theirs[0])) == CELLS[::-1]
    assert cells(ff.evaluate(**stored(Y, coded(GUESS, PAIRS[2])), labels=[0, 1])) == CELLS


def test_batches_of_one_class_are_coded_alike():
    parts = (ff.tally([y], [guess]) for y, guess in zip(Y, coded(GUESS, PAIRS[2]), strict=True))
    assert_same(ff.evaluate(ff.merge(parts)), ff.evaluate(Y, GUESS))


def test_a_missing_word_beside_two_codings(tmp_path):
    (tmp_path / "rows.csv").write_text("y,p\n1,Yes\n0,No\n\\N,No\n0,NA\n")
    assert cells(ff.evaluate("y", "p", data=tmp_path / "rows.csv", missing="drop")) == (1, 0, 0, 1)


def test_signs_need_a_map_or_labels(stored):
    given = stored(Y, coded(GUESS, (1, -1)))
    with pytest.raises(ff.InputError, match=r"has 0 where.*has -1.*label_map=\{-1: 1, 1: 0\}"):
        ff.evaluate(**given)
    assert cells(ff.evaluate(**given, label_map={-1: 1, 1: 0})) == CELLS
    assert cells(ff.evaluate(**given, label_map={-1: 0})) == (1, 3, 4, 2)
    assert ff.evaluate(**given, labels=[-1, 0, 1]).labels == (-1, 0, 1)


def test_a_map_recodes_the_columns_that_need_it(stored):
    one_two = {1: 0, 2: 1}
    for actual, predicted in ((Y + 1, GUESS + 1), (Y + 1, GUESS), (Y, GUESS + 1)):
        assert cells(ff.evaluate(**stored(actual, predicted), label_map=one_two)) == CELLS
    assert cells(ff.evaluate(**stored(Y, 1 - GUESS), label_map={0: 1, 1: 0})) == CELLS
    with pytest.raises(ff.InputError, match="Recode the actual classes first"):
        ff.tally(**stored(Y + 1, GUESS), label_map=one_two)


def test_columns_that_share_no_label(stored):
    given = stored([0, 1, 2, 2], ["cat", "dog", "emu", "dog"])
    with pytest.raises(ff.InputError, match=r"share no label.*label_map"):
        ff.evaluate(**given)
    for names in ({0: "cat", 1: "dog", 2: "emu"}, {"cat": 0, "dog": 1, "emu": 2}):
        assert ff.evaluate(**given, label_map=names)["accuracy"].value == 0.75
    wrong = stored(["a", "b"], ["c", "d"])
    assert ff.evaluate(**wrong, labels=[*"abcd"])["accuracy"].value == 0
    assert "prediction_outside_classes" in codes(ff.evaluate(ff.tally(**wrong)))


@pytest.mark.parametrize("marker", [-100, -999])
def test_a_marker_is_pointed_out_with_advice_that_works(stored, marker):
    given = stored([*Y, marker], [*GUESS, 1])
    [message] = [
        x.message for x in ff.evaluate(**given).findings if x.code == "label_looks_missing"
    ]
    assert f"label_map={{{marker}: None}} and missing='drop'" in message
    assert cells(ff.evaluate(**given, label_map={marker: None}, missing="drop")) == CELLS
    with pytest.raises(ff.InputError, match=f"If {marker} means not known"):
        ff.evaluate(**given, pos_label=1)


@pytest.mark.parametrize(
    "form",
    [
        "tensor({})",
        "tensor({}., device='cuda:0')",
        "tensor([{}])",
        "[{}]",
        "np.int64({})",
        "array([{}])",
    ],
)
def test_a_wrapped_label_is_itself(stored, form):
    assert cells(ff.evaluate(**stored(Y, [form.format(x) for x in GUESS]))) == CELLS
    many = ff.evaluate(**stored([form.format(x) for x in (0, 1, 2)], [0, 2, 2]))
    assert (many.labels, many["accuracy"].value) == ((0, 1, 2), approx(2 / 3))


@pytest.mark.parametrize(
    "names",
    [
        ["[MASK]", "[PAD]", "word"],
        ["[0,10]", "(10,20]", "(20,30]"],
        ["[0, 9]", "[10, 19]", "[20, 29]"],
        ["(none)", "a (b)", "{c}"],
    ],
)
def test_names_with_brackets_stay_classes(stored, names):
    assert set(ff.evaluate(**stored(names * 2, names[::-1] * 2)).labels) == set(names)


def test_loose_labels(stored):
    given = stored(
        ["Sick", "sick ", "Not  sick", "not sick"], ["SICK.", "not sick", "not sick", "Sick"]
    )
    assert cells(ff.evaluate(**given, loose_labels=True, pos_label="Sick")) == (1, 1, 1, 1)


TAGS = [["a", "c d"], ["b"], [], ["a", "b", "c d"], [], ["it's"]]
TAGGED = [["a"], ["b", "it's"], ["b"], ["c d", "b"], [], []]


def assert_tags(found, actual=TAGS, predicted=TAGGED):
    coder = MultiLabelBinarizer().fit(actual + predicted)
    ours, theirs = coder.transform(actual), coder.transform(predicted)
    assert list(found.labels) == coder.classes_.tolist()
    assert found["f1_micro"].value == approx(metrics.f1_score(ours, theirs, average="micro"))
    assert found["subset_accuracy"].value == approx(metrics.accuracy_score(ours, theirs))


@pytest.mark.parametrize(
    "form", [str, lambda x: str(np.array(x)), lambda x: str(set(x)), lambda x: str(tuple(x))]
)
def test_printed_lists_of_labels(stored, form):
    assert_tags(ff.evaluate(**stored([*map(form, TAGS)], [*map(form, TAGGED)])))


@pytest.mark.parametrize("holder", [list, pd.Series, pl.Series, pa.array, lambda x: [*map(set, x)]])
def test_real_lists_of_labels(holder):
    assert_tags(ff.evaluate(holder(TAGS), holder(TAGGED)))
    numbers = [[3], [1, 20], [20, 3, 1]], [[3, 1], [1, 20], [3, 20]]
    assert_tags(ff.evaluate(*map(holder, numbers)), *numbers)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ndjson"])
def test_lists_of_labels_in_a_file_beside_their_probabilities(tmp_path, writer):
    stated = np.random.default_rng(0).random((6, 4))
    frame = pl.DataFrame({"y": TAGS, "p": TAGGED, "q": stated.tolist()})
    getattr(frame, writer)(tmp_path / "rows")
    found = ff.evaluate("y", "p", y_proba="q", data=tmp_path / "rows")
    assert_tags(found)
    right = metrics.roc_auc_score(MultiLabelBinarizer().fit_transform(TAGS), stated)
    assert found["roc_auc_macro"].value == approx(right)


@pytest.mark.parametrize("separator", ["|", "; "])
def test_joined_labels_keep_a_row_that_has_none(stored, separator):
    columns = [[separator.join(row) for row in rows] for rows in (TAGS, TAGGED)]
    assert_tags(ff.evaluate(**stored(*columns), label_separator=separator.strip()))


def test_joined_labels_are_pointed_out_and_other_punctuation_is_not():
    assert "labels_look_joined" in codes(ff.evaluate(["a;b", "a", "b"], ["a", "a", "b"]))
    fine = ["mild, early", "severe", "C++"]
    assert "labels_look_joined" not in codes(ff.evaluate(fine, fine))


def test_printed_rows_of_0_and_1_are_a_matrix(stored):
    actual, predicted = [[1, 0, 1], [0, 1, 0]], [[1, 0, 0], [0, 1, 0]]
    found = ff.evaluate(**stored([*map(str, actual)], [*map(str, predicted)]))
    assert_same(found, ff.evaluate(actual, predicted))
    with pytest.raises(ff.InputError, match="not as long as the others"):
        ff.evaluate(**stored(["[1, 0, 1]", "[0, 1]"], [*map(str, predicted)]))
