import re
from fractions import Fraction

import numpy as np
import pytest
from rich.cells import cell_len

import fourfold as ff
from fourfold._wording import cautious, decimal, percent
from tests.display.awkward import LONG_CLASSES, LONG_MODELS, ferritin, long_classes, long_models
from tests.helpers import counts


@pytest.mark.parametrize("label", ["x" * 300, "陽性" * 40, "\x1b[31mred\nline\u202e"])
def test_any_label_stays_text_within_80_columns(label):
    text = str(ff.evaluate([label, "b"], [label, label], pos_label=label, count=[10**9, 10**9]))
    assert all(line.isprintable() and cell_len(line) <= 80 for line in text.split("\n"))


def test_long_labels_that_differ_at_the_end_stay_apart():
    labels = ["a" * 50 + "-yes", "a" * 50 + "-no"]
    text = str(ff.evaluate(labels, labels, pos_label=labels[0]).confusion)
    assert "-yes" in text
    assert "-no" in text


def column_at(text, left, right=None):
    """The text that stands in these columns of the screen, read downward without its spaces."""
    return "".join("".join(line[left:right] for line in text.splitlines()).split())


def test_long_classes_stay_whole_within_80_columns():
    text = str(long_classes())
    matrix, classes = text.split("\n\n")[1:3]
    assert max(map(len, text.splitlines())) <= 80
    stubs = column_at(matrix, 0, matrix.splitlines()[1].index("#1") - 4)
    for label in LONG_CLASSES:
        assert label in classes
        assert label.replace(" ", "") in stubs


def test_long_models_head_their_columns_whole():
    table = str(long_models(3)).split("\n\n")[1]
    [figures] = (line for line in table.splitlines() if line.startswith("roc_auc"))
    edges = [len("average_precision"), *(x.end() for x in re.finditer(r"0\.\d+", figures))]
    for name, left, right in zip(LONG_MODELS, edges, edges[1:], strict=False):
        assert column_at(table, left, right).startswith(name)


def test_no_name_is_cut_in_a_matrix_of_two_or_a_probability_table():
    rows = {"said": LONG_CLASSES[:3], "recorded": LONG_CLASSES[3:]}
    for result in (ferritin(), ff.ProbabilityTable.from_rows(rows)):
        assert ".." not in str(result)
        assert max(map(len, str(result).splitlines())) <= 80


@pytest.mark.parametrize("prevalence", [None, 1e-5])
def test_the_rounded_parts_of_10000_cases_add_up(rng, prevalence):
    for tp, fn, fp, tn in rng.integers(1, 40, (25, 4)).tolist():
        ev = ff.evaluate([1, 1, 0, 0], y_score=[1, 0, 1, 0], count=[tp + 40, fn, fp, tn + 40])
        ev = ev.at_prevalence(prevalence) if prevalence else ev
        choice = ev.choose_threshold(maximize="youden_j")
        choice._resamples = False
        [sentence] = (x for x in str(choice).split("\n\n") if x.startswith("Of 10,000"))
        figures = re.findall(r"\d+(?:\.\d+)?", sentence.replace(",", ""))
        _, flagged, right, false, positives, missed = map(Fraction, figures)
        assert (right + false, right + missed) == (flagged, positives)
        share = prevalence or (tp + 40 + fn) / (tp + fn + fp + tn + 80)
        assert abs(right - 10_000 * share * (tp + 40) / (tp + 40 + fn)) < 0.0501
        assert missed > 0


@pytest.mark.parametrize(
    ("near", "direction", "rule"),
    [
        (0.1, "higher", ">= 0.333333"),
        (0.33333331, "higher", ">= 0.33333333"),
        (0.9, "lower", "<= 0.333334"),
    ],
)
def test_a_chosen_threshold_has_only_the_digits_that_flag_the_same_rows(near, direction, rule):
    ev = ff.evaluate([1, 0], y_score=np.array([1 / 3, near]), positive_when=direction)
    choice = ev.choose_threshold(maximize="youden_j")
    assert str(choice).startswith(f"Flag when score {rule}\n")
    assert choice.threshold == choice.to_dict()["threshold"] == 1 / 3


def test_a_result_with_findings_fits_one_screen():
    assert len(str(counts(18, 5, 20, 70)).splitlines()) <= 24


def test_rounding_never_shows_certainty():
    assert [decimal(x) for x in (0.99996, 0.00004, 1, 0, -0.0)] == [
        "0.99996",
        "4.0e-05",
        "1.000",
        "0.000",
        "0.000",
    ]
    assert [percent(x) for x in (0.99996, 0.00004, 1)] == ["99.996%", "0.004%", "100%"]


@pytest.mark.parametrize(
    "bound", [0.8886, 0.8884, 0.5, 0.00012345, 0.99996, 12.34, 1234.5, -0.1236]
)
def test_a_printed_bound_promises_no_more_than_the_bound(bound):
    low, high = (float(cautious(bound, downward=x).replace(",", "")) for x in (True, False))
    assert low <= bound <= high <= low + 0.1 * abs(bound)
