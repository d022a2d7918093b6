"""What the base of all results gives them."""

import math
import re

import pytest
from matplotlib.figure import Figure

import fourfold as ff
from fourfold.display._page import Page, Table, count_cell, numbers, text_cell, words
from fourfold.display._result import Result
from fourfold.display._text import plain

ROWS = dict(y_true=[1, 1, 1, 1, 0, 0])
OLD, NEW = [1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0]


class Census(Result):
    def _summary(self, extras=()):
        return {"cats": 1200, "dogs": math.nan}

    def _page(self, extras, is_full):
        rows = [[text_cell("cats"), count_cell(1200)]]
        table = Table("pets", "Pets", [words("Kind"), numbers("Count")], rows, ["Strays too."])
        return Page("Census", ["One town"], ["Cats lead."], [table], ["No dog was counted."])

    def _plots(self):
        return {}


def test_a_summary_and_a_page_are_all_that_a_new_result_needs(tmp_path):
    assert Census().to_dict() == {"cats": 1200, "dogs": None}
    assert str(Census()).split("\n\n") == [
        "One town",
        "Cats lead.",
        "Pets\nKind  Count\ncats  1,200\nStrays too.",
        "! No dog was counted.",
    ]
    assert "Cats lead." in Census().report(tmp_path / "pets.html").read_text("utf-8")


def test_text_from_a_page_keeps_the_intervals():
    comparison = ff.compare(y_pred={"old": OLD, "new": NEW}, **ROWS)
    # Wilson's interval for 3 of 4.
    assert "0.750 (0.301 to 0.954)" in plain(Result._lines(comparison))


def test_an_evaluation_is_flat_floats():
    ev = ff.evaluate(ff.Confusion(tp=0, fn=4, fp=0, tn=6))
    flat = ev.to_flat_dict(prefix="val/")
    assert flat["val/accuracy"] == 0.6
    assert math.isnan(flat["val/precision"])
    assert all(type(value) is float for value in flat.values())
    assert ev.to_flat_dict("sensitivity", "recall", intervals=True) == pytest.approx(
        {"recall": 0, "recall_low": 0, "recall_high": 0.4899}, abs=1e-4
    )


def test_models_and_segments_lead_their_keys():
    comparison = ff.compare(y_pred={"old": OLD, "new (v2)": NEW}, **ROWS)
    assert comparison.to_flat_dict("recall") == {"old/recall": 0.25, "new_v2_/recall": 0.75}
    folds = ff.evaluate_folds([1, 2] * 3, y_pred=NEW, **ROWS)
    assert folds.to_flat_dict("recall") == {"recall": 0.75}
    sites = ff.evaluate_by(list("aabbab"), y_pred=NEW, **ROWS)
    assert sites.to_flat_dict("recall") == {"recall": 0.75, "a/recall": 1, "b/recall": 0.5}
    keys = sites.to_flat_dict("expected_cost(fp=1, fn=2.5)", intervals=True)
    assert all(re.fullmatch(r"[\w./-]+", key) for key in keys)


def test_names_that_would_share_a_key_are_refused():
    with pytest.raises(ff.InputError, match="'a_b/recall'"):
        ff.compare(y_pred={"a b": OLD, "a_b": NEW}, **ROWS).to_flat_dict("recall")


def test_a_sequence_plots_each_run_of_results():
    test = ff.Rates(sensitivity=0.9, specificity=0.9)
    ax = ff.in_sequence([test, test], 0.5).plot(Figure().add_subplot())
    drawn = [line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"]
    assert drawn == pytest.approx([0.9, 0.1, 81 / 82, 0.5, 0.5, 1 / 82])
