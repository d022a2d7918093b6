import json
import math
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import fourfold as ff
from fourfold import Event, ProbabilityTable

ROWS = {"holder": ["cone", "cone", "cup", "cup"], "flavour": ["vanilla", "chocolate"] * 2}
COUNTS = [40, 60, 20, 30]
SIDES = {"holder": ["cone", "cup"], "flavour": ["vanilla", "chocolate"]}
WIDE = {"holder": ["cone", "cup"], "vanilla": [40, 20], "chocolate": [60, 30]}
LONG = pd.DataFrame(ROWS).loc[np.repeat(range(4), COUNTS)].reset_index(drop=True)
SHOP = ProbabilityTable.from_rows(ROWS, count=COUNTS)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SHOP,
        lambda: ProbabilityTable.from_rows(LONG),
        lambda: ProbabilityTable.from_rows(pl.DataFrame(ROWS | {"n": COUNTS}), count="n"),
        lambda: ProbabilityTable.from_crosstab([[40, 60], [20, 30]], SIDES),
        lambda: ProbabilityTable.from_crosstab(pd.crosstab(LONG.holder, LONG.flavour)),
        lambda: ProbabilityTable.from_crosstab(pl.DataFrame(WIDE), list(SIDES)),
        lambda: ProbabilityTable.from_crosstab(pd.DataFrame(WIDE).set_index("holder"), [*SIDES]),
    ],
)
def test_the_ice_cream_shop_in_every_form(make):
    shop = make()
    assert shop.total == 150
    assert shop.p({"holder": "cone"}).value == 100 / 150
    assert shop.p({"flavour": "vanilla", "holder": "cone"}).value == 40 / 150
    assert shop.p({"holder": "cone"}, given={"flavour": "vanilla"}).value == 40 / 60
    assert shop.p(Event(holder="cup") | {"flavour": "vanilla"}).value == 90 / 150
    assert shop.independence("holder", "flavour").p_value == approx(1)


def test_it_prints_its_margins_and_its_working():
    rows = [line.split() for line in str(SHOP).splitlines()]
    assert ["cone", "60", "40", "100"] in rows
    assert ["total", "90", "60", "150"] in rows
    working = " ".join(SHOP.explain({"holder": "cone"}, {"flavour": "vanilla"}).split())
    assert "P(A|B) P(B) = 40/60 * 60/150 = 0.267" in working
    assert "P(B|A) P(A) = 40/100 * 100/150 = 0.267" in working
    assert "(40/100 * 100/150) / (60/150) = 0.667" in working


def test_a_condition_that_never_occurs_is_undefined_with_the_reason():
    never = Event(holder="cup") & {"holder": "cone"}
    assert "never occurs" in SHOP.p({"flavour": "vanilla"}, given=never).note
    misspelt = SHOP.p({"flavour": "vanilla"}, given={"holder": "con"})
    assert math.isnan(misspelt.value)
    assert "Did you mean 'cone'" in misspelt.note
    assert "P(A|B) = 0/0 is undefined" in " ".join(SHOP.explain({"holder": "cup"}, never).split())


def test_known_values_that_no_row_has_get_an_interval():
    sizes = pd.Categorical(["small", "large"], ["small", "medium", "large"])
    table = ProbabilityTable.from_rows({"size": sizes, "paid": [True, True]})
    assert table.variables == {"size": ("small", "medium", "large"), "paid": (True, False)}
    for event in ({"size": "medium"}, {"paid": False}):
        assert table.p(event).value == 0 < table.p(event).high


def test_a_confusion_matrix_converts_and_only_counts_are_evidence():
    study = ff.evaluate(ff.Confusion(tp=6, fn=4, fp=2, tn=8))
    precision = {"actual": "positive"}, {"predicted": "positive"}
    found = ProbabilityTable.from_confusion(study.confusion).p(*precision)
    assert (found.value, found.low) == approx((0.75, study["precision"].low))
    weighted = ff.evaluate([1, 0, 1], [1, 1, 0], sample_weight=[3, 1, 1]).confusion
    clustered = ff.evaluate([1, 0, 1, 0], [1, 1, 0, 0], cluster=[1, 1, 2, 3]).confusion
    for confusion in (study.at_prevalence(0.1).confusion, weighted, clustered):
        table = ProbabilityTable.from_confusion(confusion)
        assert math.isnan(table.p({"actual": confusion.labels[0]}).low)
        assert math.isnan(table.independence().p_value)
        assert "No interval" in str(table)
    many = ProbabilityTable.from_confusion(ff.evaluate(list("abca"), list("abaa")).confusion)
    assert many.p({"actual": "a"}, given={"predicted": "a"}).value == 2 / 3


def test_the_test_suits_the_expected_counts():
    def default(counts):
        sides = dict(zip("ab", map(range, np.shape(counts)), strict=True))
        return ProbabilityTable.from_crosstab(counts, sides).independence()

    assert default([[5, 5], [5, 5]]).method == "chi_square"
    assert default([[4, 5], [5, 5]]).method == "fisher"
    sparse = default([[3, 0, 0], [0, 1, 2]])
    assert sparse.method == "permutation"
    assert sparse.p_value == approx(2 / math.comb(6, 3), abs=0.01)
    huge = [[3 * 10**17, 10**17], [10**17, 10**17]]
    assert default(huge).cramers_v == approx(stats.contingency.association([[3, 1], [1, 1]]))


def test_memory_follows_the_combinations_seen(rng):
    columns = {f"v{place}": rng.integers(5000, size=5000) for place in range(12)}
    str(SHOP.independence())
    tracemalloc.start()
    table = ProbabilityTable.from_rows(columns)
    text, test = str(table), table.independence("v0", "v1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert "Of the 5,000 combinations" in text
    assert math.isnan(test.p_value)


def test_dropped_rows_and_doubtful_values_are_findings():
    table = ProbabilityTable.from_rows({"a": ["Cup", "cup", "NA", None]}, missing="drop")
    codes = [finding.code for finding in table.findings]
    assert codes == ["similar_labels", "label_looks_missing", "rows_dropped"]
    assert json.loads(json.dumps(table.to_dict(), allow_nan=False))["dropped"] == 1


def test_users_text_stays_text():
    table = ProbabilityTable.from_rows({"count": ["\x1b[2J", "b"], "a\nb": [1, 2]})
    assert "\x1b" not in str(table) + table.explain({"count": "\x1b[2J"}, {"a\nb": 1})
    assert table.to_frame().columns == ["count", "a\nb", "count_", "probability"]


def test_a_crosstab_keeps_its_index_when_a_column_shares_its_name():
    readings = pd.Series(["cancer", "benign", "benign"], name="reading")
    counts = pd.crosstab(pd.Series(["yes", "yes", "no"], name="cancer"), readings)
    assert ProbabilityTable.from_crosstab(counts).p({"cancer": "yes"}).value == 2 / 3


def test_numbers_are_named_as_they_were_written(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("icd,dose,age\n250.1,2.0,18\n250.10,0.50,40\n250.10,1.0,70\n")
    table = ProbabilityTable.from_rows(path)
    assert table.p({"icd": "250.10"}).value == table.p({"age": range(18, 66)}).value == 2 / 3
    assert table.p({"dose": ["2.0", "0.50"]}).value == 2 / 3
    assert ProbabilityTable.from_rows({"x": np.float32([0.1, 2])}).p({"x": 0.1}).value == 0.5


def test_totals_and_counts_among_the_rows_are_findings():
    rows = {"holder": ["cone", "cup", "Total"], "n": [1, 2, 3]}
    assert ProbabilityTable.from_rows(rows, count="n").findings[0].code == "label_looks_like_total"
    assert ProbabilityTable.from_rows(rows).findings[0].code == "count_is_a_variable"


def crosstab(counts, variables):
    return lambda: ProbabilityTable.from_crosstab(counts, variables)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (crosstab(pd.DataFrame(WIDE).set_index("holder"), dict(reversed(SIDES.items()))), "headed"),
        (crosstab(pd.DataFrame(WIDE), ["Holder", "flavour"]), "Did you mean 'holder'"),
        (crosstab(WIDE | {"Row total": [100, 50]}, [*SIDES]), "holds the totals"),
        (crosstab([[1, 2, 3], [3, 4, 7], [4, 6, 10]], {"a": [*"xyz"], "b": [*"uvw"]}), "totals"),
        (lambda: SHOP.p({"holder": LONG.holder == "cup"}), "mask"),
        (lambda: SHOP.p({"holder": range(3)}), "no value"),
        (lambda: SHOP.p({"holder": "con"}), "Did you mean 'cone'"),
        (lambda: SHOP.p({"holder": "cup"}, given=~Event(flavour="vanila")), "'vanilla'"),
        (lambda: SHOP.p({"flavor": "vanilla"}), "Did you mean 'flavour'"),
        (lambda: SHOP.p("cone"), "An event is a dict"),
        (lambda: SHOP.p(Event(holder="cup") or Event(holder="cone")), "Combine events"),
        (lambda: SHOP.given({"holder": []}), "never occurs"),
        (lambda: SHOP.independence("holder"), "two variables"),
        (lambda: SHOP.marginal("holder", "holder"), "each once"),
        (lambda: ProbabilityTable.from_rows({"a": [1, None]}), "missing value"),
        (lambda: ProbabilityTable.from_rows({"a": [1], "b": [1, 2]}), "lengths differ"),
        (lambda: ProbabilityTable.from_rows({"a": []}), "no rows"),
        (lambda: ProbabilityTable.from_rows(ROWS, count=[1, -1, 1, 1]), "negative"),
        (lambda: ProbabilityTable.from_crosstab([[1, 2]], SIDES), "shape"),
        (lambda: ProbabilityTable.from_crosstab([[1, 2], [3, 0.5]], SIDES), "'cup' and 'choc"),
        (lambda: ProbabilityTable.from_crosstab([[1, 2], [3, 4]]), "sides"),
        (
            lambda: ProbabilityTable.from_crosstab(pd.crosstab(LONG.holder, LONG.flavour), SIDES),
            "is headed",
        ),
        (
            lambda: ProbabilityTable.from_crosstab(
                pd.crosstab(LONG.holder, LONG.flavour, margins=True)
            ),
            "holds the totals",
        ),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(ff.InputError, match=words):
        attempt()
