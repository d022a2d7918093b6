import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import sparse

import fourfold as ff
from tests.helpers import cells

PETS = ["cat", "dog", "emu", "dog"]
CAT, DOG, EMU = [0.8, 0.5, 0.2, 0.1], [0.1, 0.3, 0.1, 0.8], [0.1, 0.2, 0.7, 0.1]
SORTED, TURNED = np.c_[CAT, DOG, EMU], np.c_[EMU, CAT, DOG]
LOG_LOSS = -math.log(0.8 * 0.3 * 0.7 * 0.8) / 4


def turned(*headings):
    return pd.DataFrame(TURNED, columns=list(headings))


@pytest.mark.parametrize(
    "given",
    [
        dict(y_proba=SORTED),
        dict(y_proba=SORTED.tolist()),
        dict(y_proba=pd.DataFrame(SORTED)),
        dict(y_proba=pl.DataFrame(SORTED)),
        dict(y_proba=sparse.csr_array(SORTED)),
        dict(y_proba=pd.DataFrame(SORTED, columns=["p1", "p2", "p3"])),
        dict(y_proba=SORTED, y_true=pd.Categorical(PETS, ["emu", "dog", "cat"], ordered=True)),
        dict(y_proba=TURNED, labels=["emu", "cat", "dog"]),
        dict(y_proba=turned("x", "y", "z"), labels=["emu", "cat", "dog"]),
        dict(y_proba=turned("emu", "cat", "dog")),
        dict(y_proba=turned("emu", "cat", "dog"), labels=["dog", "emu", "cat"]),
        dict(y_proba=turned("EMU", " Cat", "dog")),
        dict(y_proba=turned("P(emu)", "P(cat)", "P(dog)")),
        dict(y_proba=turned("probEmu", "probCat", "probDog")),
        dict(y_proba=pa.table({"emu_p": EMU, "cat_p": CAT, "dog_p": DOG})),
        dict(y_proba=["emu", "cat", "dog"], data={"cat": CAT, "dog": DOG, "emu": EMU}),
        dict(y_proba=turned("p10", "p1", "p2"), y_true=[1, 2, 10, 2]),
        dict(y_proba=turned(2, 0, 1), y_true=[0, 1, 2, 1]),
        dict(y_proba=pd.DataFrame(SORTED), y_true=[1, 2, 3, 2]),
    ],
)
def test_columns_match_by_name_then_labels_then_sorted_order(given):
    assert ff.evaluate(**{"y_true": PETS} | given)["log_loss"].value == approx(LOG_LOSS)


def test_a_prefix_does_not_hide_the_names_of_two_columns():
    frame = pd.DataFrame({"p_yes": [0.9, 0.2], "p_no": [0.1, 0.8]})
    assert cells(ff.evaluate(["yes", "no"], y_proba=frame)) == (1, 0, 0, 1)


def test_a_column_may_name_a_class_that_no_row_has():
    for actual, headings in (
        ([0, 1, 1, 1], ["p2", "p0", "p1"]),
        (PETS[:2] * 2, ["emu", "cat", "dog"]),
    ):
        evaluation = ff.evaluate(actual, y_proba=turned(*headings))
        assert evaluation.confusion.predicted_totals.tolist() == [2, 1, 1]


def test_one_column_is_against_the_rest_only_if_every_label_has_one():
    table = {"kind": PETS, "p_cat": CAT, "p_dog": DOG, "p_emu": EMU}
    assert cells(ff.evaluate("kind", y_proba="p_cat", pos_label="cat", data=table)) == (1, 0, 1, 2)
    for changes in ({"kind": ["cat", "dog", "Cat", "emu"]}, {"kind": ["cat", "dog", "rat", "dog"]}):
        with pytest.raises(ff.InputError, match="labels where two classes"):
            ff.evaluate("kind", y_proba="p_cat", pos_label="cat", data=table | changes)


@pytest.mark.parametrize("places", [2, 3, 4])
def test_rounded_probabilities_pass_and_scaled_ones_do_not(rng, places):
    stated, actual = rng.dirichlet(np.ones(20), 2000), np.arange(2000) % 20
    for passing in (
        stated.round(places),
        stated.astype(np.float16),
        np.float32(stated.round(places)),
    ):
        assert ff.evaluate(actual, y_proba=passing).confusion.total == 2000
    with pytest.raises(ff.InputError, match=r"0\.99, not 1, at row 0.*1,999 other rows"):
        ff.evaluate(actual, y_proba=0.99 * stated)


ON = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 0]])
GUESS = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 1], [0, 0, 1]])


def tags(matrix, prefix="", order="abc"):
    return pd.DataFrame({prefix + name: matrix[:, "abc".index(name)] for name in order})


@pytest.mark.parametrize(
    "given",
    [
        dict(y_true=ON.tolist(), y_pred=GUESS.astype(float)),
        dict(y_true=sparse.csr_matrix(ON), y_pred=sparse.coo_array(GUESS == 1)),
        dict(y_true=sparse.csc_array(ON), y_proba=0.2 + 0.3 * GUESS),
        dict(y_true=ON, y_score=-GUESS, positive_when="lower", threshold=-1),
        dict(y_true=tags(ON), y_pred=GUESS),
        dict(y_true=tags(ON), y_pred=tags(GUESS, order="cab")),
        dict(y_true=tags(ON, "true_"), y_pred=tags(GUESS, "pred_", "cab")),
        dict(y_true=tags(ON, order="bca"), y_pred=tags(GUESS), labels=list("abc")),
        dict(y_true=pd.DataFrame(ON), y_pred=pd.DataFrame(GUESS)[[2, 0, 1]]),
        dict(y_true=pl.DataFrame(ON), y_pred=pl.DataFrame(GUESS)[:, [2, 0, 1]]),
        dict(y_true=tags(ON), y_pred=tags(GUESS, order="cab"), labels=list("xyz")),
        dict(y_true=list("abc"), y_pred=GUESS, data=pl.from_pandas(tags(ON == 1))),
        dict(y_true=np.r_[[[1, np.nan, 0]], ON], y_pred=np.r_[[[1, 1, 1]], GUESS], missing="drop"),
        dict(
            y_true=sparse.csr_array(np.r_[ON, [[1, np.nan, 0]]]),
            y_pred=sparse.csr_array(np.r_[GUESS, [[1, 1, 1]]]),
            missing="drop",
        ),
    ],
)
def test_sets_of_labels_in_any_form(given):
    evaluation = ff.evaluate(**given)
    found = [cells(evaluation.for_class(label)) for label in evaluation.labels]
    assert found == [(2, 0, 0, 2), (1, 1, 0, 2), (1, 0, 1, 2)]


def test_sparse_labels_stay_sparse():
    on = sparse.eye_array(200_000, format="csr")
    evaluation = ff.evaluate(on, on[np.arange(200_000) // 2 * 2])
    assert evaluation["recall_macro"].value == evaluation["subset_accuracy"].value == 0.5


def test_batches_of_labels_merge_by_name():
    for output, matrix in (("y_pred", GUESS), ("y_proba", SORTED)):
        batches = [
            ff.tally(tags(ON, order=x), **{output: tags(matrix, order=x)}) for x in ("abc", "cab")
        ]
        whole = ff.evaluate(tags(ON), **{output: matrix}, count=[2] * 4)
        assert ff.evaluate(ff.merge(batches)).per_class().equals(whole.per_class())


def test_named_columns_do_not_depend_on_the_batch():
    table = pl.DataFrame({"kind": PETS, "p_cat": CAT, "p_dog": DOG, "p_emu": EMU})
    for given in (dict(y_proba=table.columns[1:]), dict(y_proba="p_cat", pos_label="cat")):
        batches = [ff.tally("kind", data=x, **given) for x in (table[:0], table[:2], table[2:])]
        assert str(ff.evaluate(ff.merge(batches))) == str(
            ff.evaluate(ff.tally("kind", data=table, **given))
        )


REFUSED = {
    "y_pred are headed 0, 1 and 2": dict(
        y_true=pd.DataFrame(ON)[[2, 0, 1]], y_pred=pd.DataFrame(ON)
    ),
    "'p_yes' and 'p_no', do not match the labels 0 and 1": dict(
        y_true=[1, 0], y_proba=pd.DataFrame({"p_yes": [0.9, 0], "p_no": [0.1, 1]})
    ),
    "y_pred have no names, so they could be": dict(y_true=tags(ON), y_pred=ON, labels=list("cab")),
    "headed 0, 1 and 2, but labels come in the order 2": dict(
        y_true=pd.DataFrame(ON), y_pred=ON, labels=[2, 0, 1]
    ),
    "'Cat' and 'cat' differ only in case": dict(
        y_true=["cat", "Cat", "dog", "emu"], y_proba=turned("emu", "cat", "dog")
    ),
    "missing value, at row 2.* in column 'dog'": dict(
        y_score=turned("emu", "cat", "dog").assign(dog=[1, 2, None, 4])
    ),
    "lists or the like": dict(y_true=[{"a": 1}, {"b": 1}], y_pred=["a", "b"]),
    "leave out pos_label and use for_class": dict(y_proba=SORTED, pos_label="cat"),
    "No column is named after 'emu'. No label goes with 'rat'": dict(
        y_proba=turned("rat", "cat", "dog")
    ),
    "No label goes with 'x', 'y' and 'z'": dict(y_proba=turned("x", "y", "z")),
    "No column is named after 3": dict(y_true=[1, 2, 3, 2], y_proba=turned("p0", "p1", "p2")),
    "No label goes with 'emu'": dict(
        y_true=PETS[:2] * 2, y_proba=turned("emu", "cat", "dog"), labels=PETS[:2]
    ),
    "headed 0, 1 and 2, but labels": dict(
        y_true=[0, 1, 2, 1], y_proba=pd.DataFrame(SORTED), labels=[2, 1, 0]
    ),
    "2 columns of .* cannot be matched to 3 labels": dict(y_score=SORTED[:, :2]),
    "3 columns of .* cannot be matched to 4 labels": dict(
        y_score=SORTED, labels=[*PETS[:3], "rat"]
    ),
    "add up to 0.9, not 1, at row 0.*y_score": dict(y_proba=np.c_[CAT, DOG, np.zeros(4)]),
    "1.6 in column 'cat' at row 0": dict(y_proba=2 * turned("emu", "cat", "dog")),
    "names a column twice": dict(y_proba=["cat", "cat"], data={"cat": CAT}),
    "no column 'dgo'.*Did you mean 'dog'": dict(
        y_proba=["cat", "dgo"], data={"cat": CAT, "dog": DOG}
    ),
    "threshold cannot apply.*for_class": dict(y_proba=SORTED, threshold=0.5),
    "3 labels.*a column of scores for each": dict(y_score=CAT),
    "3 columns.*y_pred has 1 column": dict(y_true=ON, y_pred=[0, 1, 2, 0]),
    "3 columns.*labels has 2 labels": dict(y_true=ON, y_pred=ON, labels=["a", "b"]),
    "pos_label cannot apply": dict(y_true=ON, y_pred=ON, pos_label=1),
    "0.8 in column 0 at row 0.*y_proba": dict(y_true=ON, y_pred=SORTED),
    "y_true has 2 in column 0 at row 0": dict(y_true=sparse.csr_array(2 * ON), y_pred=ON),
    "y_true has 'a' in column 0": dict(y_true=np.array([["a", "b"]]), y_pred=[[0, 1]]),
    "No column is named after 'c'": dict(
        y_true=tags(ON), y_pred=tags(ON).rename(columns={"c": "d"})
    ),
    "y_pred has 3 columns, where one": dict(y_pred=sparse.csr_array(ON)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal(message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(**{"y_true": PETS} | REFUSED[message])


def test_unnamed_columns_are_matched_on_the_whole():
    batches = [ff.tally(PETS[row : row + 1], y_proba=SORTED[row : row + 1]) for row in range(4)]
    assert ff.evaluate(ff.merge(batches[::-1]))["log_loss"].value == approx(LOG_LOSS)
    with pytest.raises(ff.InputError, match=r"3 columns of .* cannot be matched to 2 labels"):
        ff.evaluate(ff.merge(batches[:2]))
    for other in (dict(y_true=["rat"] * 4), dict(y_true=PETS, labels=["emu", "cat", "dog"])):
        with pytest.raises(ff.InputError, match=r"[Tt]hese tallies"):
            ff.merge([*batches, ff.tally(y_proba=TURNED, **other)])


def test_a_tally_of_two_columns_takes_its_positive_class_later():
    tally = ff.tally(["z", "a", "z"], y_proba=[[0.2, 0.8], [0.9, 0.1], [0.6, 0.4]])
    assert cells(ff.evaluate(tally, pos_label="z")) == (1, 1, 0, 1)
    assert cells(ff.evaluate(tally, pos_label="a")) == (1, 0, 1, 1)
