import pytest
from rich.cells import cell_len

import fourfold as ff
from fourfold._wording import cautious, decimal, percent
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
