"""Agreement with R on tables, true prevalence and sample sizes; see data/README.md."""

import json
import math

import polars as pl
import pytest
from pytest import approx

import fourfold as ff
from tests.helpers import limits
from tests.reference.test_published_values import FOLDER, method_of

ENTRIES = json.loads((FOLDER / "probability.json").read_text())


def each(*whats):
    chosen = [entry for entry in ENTRIES if entry["what"] in whats]
    assert chosen
    return pytest.mark.parametrize("entry", chosen, ids=[entry["id"] for entry in chosen])


@each("fisher_exact", "chi_square")
def test_independence(entry):
    options, values = entry["options"], entry["values"]
    row = pl.read_csv(FOLDER / entry["file"]).filter(**options["where"]).drop("table")
    table = ff.ProbabilityTable.from_confusion(ff.Confusion(**row.row(0, named=True)))
    method = {None: "fisher", False: "chi_square", True: "yates"}[options.get("yates")]
    test = table.independence(method=method)
    assert test.p_value == approx(values["p"], rel=1e-9, abs=0)
    if "statistic" in values:
        assert test.statistic == approx(values["statistic"], rel=1e-10)


@each("true_prevalence")
def test_true_prevalence(entry):
    options = entry["options"]
    value, low, high = entry["values"].values()
    found = ff.true_prevalence(
        ff.Rates(sensitivity=options["sensitivity"], specificity=options["specificity"]),
        positive_tests=options["test_positive"],
        tested=options["tested"],
        method=method_of(entry),
    )
    assert found.value == approx(min(max(value, 0), 1), abs=1e-12)
    if low > 1:  # clipping would leave an interval of no width
        assert math.isnan(found.low)
    else:
        assert limits(found) == approx((max(low, 0), high), abs=1e-12)
    assert (f"from {value:.3f} ({low:.3f} to {high:.3f})" in found.note) == (not 0 <= value <= 1)


@each("sample_size_buderer")
def test_buderer(entry):
    options, values = entry["options"], entry["values"]
    rates = {name: options[name] for name in ("sensitivity", "specificity", "prevalence")}
    plan = ff.sample_size_for_rates(**rates, margin=options["half_width"])
    assert {f"for_{name}": rows for name, rows in plan.unrounded.items()} == approx(values, 1e-12)
    assert plan.rows == math.ceil(max(values.values()))


@each("sample_size_auc")
def test_obuchowski(entry):
    given = {name: entry["options"][name] for name in ("power", "alpha", "negatives_per_positive")}
    plan = ff.sample_size_for_auc(entry["options"]["auc"], **given)
    assert plan.unrounded == approx(entry["values"], rel=1e-10)
    assert plan.rows == sum(map(math.ceil, entry["values"].values()))
