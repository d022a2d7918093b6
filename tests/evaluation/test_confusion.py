import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fourfold as ff
from tests.helpers import counts

TABLE = ff.Confusion(tp=6, fn=4, fp=2, tn=8)


def test_margins_and_shares():
    assert TABLE.matrix.tolist() == [[6, 4], [2, 8]]
    assert (TABLE.actual_totals.tolist(), TABLE.predicted_totals.tolist(), TABLE.total) == (
        [10, 10],
        [8, 12],
        20,
    )
    assert TABLE.normalized("column") == approx(np.array([[6 / 8, 4 / 12], [2 / 8, 8 / 12]]))
    assert TABLE.normalized("total") == approx(TABLE.matrix / 20)
    assert np.isnan(ff.Confusion(tp=0, fn=0, fp=1, tn=1).normalized("row")[0]).all()
    assert TABLE.to_frame().row(1) == ("positive", "negative", 4)


@pytest.mark.parametrize(
    ("matrix", "rows", "labels"),
    [
        ([[6, 4], [2, 8]], "actual", ["ill", "well"]),
        ([[6, 2], [4, 8]], "predicted", ["ill", "well"]),
        (np.array([[8.0, 2], [4, 6]]), "actual", ["well", "ill"]),
        (pd.DataFrame([[8, 4], [2, 6]], columns=["well", "ill"]), "predicted", ["well", "ill"]),
    ],
)
def test_an_outside_matrix_in_either_orientation_and_order(matrix, rows, labels):
    table = ff.Confusion.from_matrix(matrix, rows=rows, labels=labels, pos_label="ill")
    assert (table, table.labels) == (TABLE, ("ill", "well"))


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("prevalence", dict(matrix=[[0.6, 0.4], [0.2, 0.8]])),
        ("without totals", dict(matrix=[[6, 4, 10], [2, 8, 10], [8, 12, 20]])),
        ("missing", dict(matrix=[[6, None], [2, 8]])),
        ("not negative", dict(matrix=[[6, -4], [2, 8]])),
        ("is headed 'No' and 'Yes'", dict(matrix=pd.DataFrame({"No": [1, 2], "Yes": [3, 4]}))),
        (
            "is headed False",
            dict(matrix=pd.DataFrame({False: [1, 2], True: [3, 4]}), labels=[1, 0]),
        ),
        ("'actual' or 'predicted'", dict(rows="true")),
        ("is headed 'no' and 'yes'", dict(matrix=pd.DataFrame({"no": [1, 2], "yes": [3, 4]}))),
    ],
)
def test_a_bad_matrix_is_explained(message, changes):
    with pytest.raises(ff.InputError, match=message):
        ff.Confusion.from_matrix(
            **dict(matrix=[[6, 4], [2, 8]], rows="actual", labels=["yes", "no"]) | changes
        )


def test_rates_are_not_counts_and_counts_go_by_keyword():
    with pytest.raises(ff.InputError, match="prevalence"):
        ff.Confusion(tp=0.99, fn=0.01, fp=0.02, tn=0.98)
    with pytest.raises(TypeError):
        ff.Confusion(6, 4, 2, 8)


def test_a_table_comes_back_as_evidence_only_if_it_still_is():
    rows = dict(y_true=[1, 1, 0, 0, 1], y_pred=[1, 0, 1, 0, 1])
    for evaluation, kind in [
        (ff.evaluate(**rows), "observed"),
        (ff.evaluate(**rows, sample_weight=range(1, 6)), "weighted"),
    ]:
        assert evaluation.confusion.kind == kind
        assert ff.evaluate(evaluation.confusion)["f1"] == evaluation["f1"]
    rescaled = counts(6, 4, 2, 8).at_prevalence(0.1)
    assert rescaled.confusion.kind == "expected"
    for evaluation in (rescaled, ff.evaluate(**rows, cluster=[1, 1, 2, 2, 3])):
        again = ff.evaluate(evaluation.confusion)["f1"]
        assert again.value == approx(evaluation["f1"].value)
        assert math.isnan(again.low)
        assert again.note
