import datetime
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import fourfold as ff
from fourfold.tallies._kernels import factorize, partition
from tests.helpers import cells, codes


def clinics(**tables):
    rows = [
        (name, *pair, n)
        for name, table in tables.items()
        for pair, n in zip([(1, 1), (1, 0), (0, 1), (0, 0)], table, strict=True)
    ]
    site, actual, predicted, count = zip(*rows, strict=True)
    return ff.evaluate_by(site, actual, predicted, count=count, measure="recall")


def test_a_truly_weak_segment_comes_before_one_with_three_positives():
    sites = clinics(
        isle=(0, 3, 1, 30), south=(150, 50, 9, 800), north=(900, 100, 9, 900), void=(0, 0, 0, 9)
    )
    assert list(sites) == ["south", "isle", "north", "void"]
    assert sites.against_rest("south").value == approx(0.75 - 900 / 1003)
    assert math.isnan(sites.against_rest("void").p_value)
    assert "! On recall, south is worse than the rest" in str(sites)
    assert [one["rows"] for one in sites.to_dict()["segments"]] == [1009, 34, 1909, 9]


def test_one_miss_in_one_case_is_no_finding_however_good_the_rest():
    assert (
        clinics(isle=(0, 1, 0, 9), all=(99_000, 1000, 0, 9)).against_rest("isle").outcome
        == "unclear"
    )


def test_the_rest_of_an_auc_does_not_gain_from_differences_between_segments(rng):
    segment = np.arange(40_000) % 4
    odds = 2.0 * segment - 3
    actual = rng.random(40_000) < 1 / (1 + np.exp(-odds))
    segments = ff.evaluate_by(segment, actual, y_score=odds + actual + rng.normal(size=40_000))
    assert segments.overall["roc_auc"].value > 0.9
    assert segments.to_frame()["rest"].to_list() == approx([0.76] * 4, abs=0.02)
    assert set(segments.to_frame()["outcome"]) == {"unclear"}


def test_every_segment_has_the_classes_of_the_whole():
    segments = ff.evaluate_by([1, 1, 2, 2], [0, 1, 2, 1], [0, 1, 2, 2])
    assert segments[1].labels == (0, 1, 2)
    assert cells(ff.evaluate_by([1, 2], ["ham", "spam"], ["ham", "ham"], pos_label="spam")[1]) == (
        0,
        0,
        0,
        1,
    )


def test_several_columns_dates_and_missing_keys():
    days = [datetime.date(2026, 1, day) for day in (2, 2, 1, 1)]
    table = pl.DataFrame({"site": ["b", "a", "a", None], "day": days, "y": [1, 0, 1, 1], "p": 1})
    with pytest.raises(ff.InputError, match=r"by \(column 'site'\) has 1 missing value"):
        ff.evaluate_by(["site", "day"], "y", "p", data=table)
    for by in (["site", "day"], table["site", "day"], table["site", "day"].to_dict()):
        segments = ff.evaluate_by(by, "y", "p", data=table, missing="drop")
        assert sorted(segments) == [("a", "2026-01-01"), ("a", "2026-01-02"), ("b", "2026-01-02")]
        assert segments.overall.to_dict()["rows"] == {"used": 3, "dropped": 1}
    assert ("b", "2026-01-01") not in segments
    with pytest.raises(KeyError, match="no segment"):
        segments["c"]


def test_segments_at_one_prevalence():
    sites = clinics(rare=(9, 1, 100, 900), common=(900, 100, 100, 900), void=(0, 0, 1, 9))
    assert sites.against_rest("rare", "precision").outcome == "worse"
    level = sites.at_prevalence(0.1)
    assert level.against_rest("rare", "precision").value == approx(0)
    assert "lack a class" in level.against_rest("void", "precision").note


def test_an_id_is_not_a_segment():
    with pytest.raises(ff.InputError, match=r"100,001 segments.*cluster"):
        ff.evaluate_by(range(100_001), np.ones(100_001), np.ones(100_001))


@pytest.mark.parametrize(("rows", "size"), [(5, 3), (900_000, 1000), (500_000, 70_000)])
def test_the_kernels_that_divide_rows(rng, rows, size):
    values = rng.integers(size, size=rows) * 3 - 40
    codes, distinct = factorize(values)
    assert np.array_equal(distinct, np.unique(values))
    assert np.array_equal(distinct[codes], values)
    order, starts = partition(codes, len(distinct))
    assert np.array_equal(order, np.argsort(values, kind="stable"))
    assert np.array_equal(np.diff(starts), np.bincount(codes))


def test_an_infinite_loss_is_the_weakest():
    stated = [0.1, 0.9, 1, 0, 0.2, 0.8]
    segments = ff.evaluate_by([0, 0, 1, 1, 2, 2], [0, 1] * 3, y_proba=stated, measure="log_loss")
    assert next(iter(segments)) == 1
    assert "log_loss is infinite in '1'" in str(segments)


def test_bands_months_and_dates_are_segments():
    days, bands = (
        pd.Series(pd.to_datetime(["2026-01-31", "2026-02-01"])),
        pd.cut([5, 50], [0, 18, 99]),
    )
    assert sorted(ff.evaluate_by([bands, days.dt.to_period("M")], [1, 0], [1, 0])) == [
        ("(0, 18]", "2026-01"),
        ("(18, 99]", "2026-02"),
    ]
    by_day = ff.evaluate_by(days, [1, 0], [1, 0])
    assert [cells(by_day[x]) for x in (days[0], datetime.date(2026, 2, 1))] == [
        (1, 0, 0, 0),
        (0, 0, 0, 1),
    ]


def test_segments_that_are_spelt_alike():
    assert "similar_labels" in codes(ff.evaluate_by(["North", "north"], [1, 0], [1, 0]))
