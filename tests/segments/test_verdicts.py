"""No segment vanishes, and none passes for sound because it only ranks well."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.special import expit
from typer.testing import CliRunner

import fourfold as ff
from fourfold.cli._app import app
from fourfold.segments import _segmentation

WEEKS = pd.DataFrame(
    {
        "id": range(300),
        "week": np.repeat(["w1", "w2", "w3"], 100),
        "actual": [0, 1] * 100 + [None] * 100,
        "probability": [0.1, 0.9] * 150,
        "times": [1] * 200 + [0] * 100,
    }
)


def by_week(data, by="week", **more):
    return ff.evaluate_by(by, "actual", y_proba="probability", data=data, missing="drop", **more)


@pytest.mark.parametrize("kind", ["frame", "file", "lazy", "binned", "join"])
def test_a_segment_that_loses_every_row_is_listed_as_undefined(kind, tmp_path):
    WEEKS.to_csv(path := tmp_path / "weeks.csv", index=False)
    tables = {"truth": WEEKS[["id", "actual"]].dropna(), "model": WEEKS.drop(columns="actual")}
    data = {"frame": WEEKS, "lazy": pl.scan_csv(path), "join": ff.join(tables, on="id")}
    weeks = by_week(data.get(kind, path), score_bins=10 if kind == "binned" else None)
    assert list(weeks)[-1] == "w3"
    assert math.isnan(weeks["w3"]["roc_auc"].value)
    assert weeks["w3"].to_dict()["measures"]["recall"]["value"] is None
    assert "undefined" in weeks["w3"]._repr_html_()
    assert weeks.to_frame()["rows"].to_list() == [100, 100, 0]
    [finding] = [x for x in weeks.findings if x.code == "empty_segment"]
    assert "'w3'" in finding.message


def test_only_segments_that_had_rows_are_listed():
    assert set(by_week(WEEKS, count="times")) == {"w1", "w2"}
    assert set(by_week(WEEKS.assign(week=WEEKS["week"].replace("w3", None)))) == {"w1", "w2"}
    crossed = by_week(WEEKS.assign(half=WEEKS["id"] // 150), ["week", "half"])
    assert set(crossed) == {("w1", 0), ("w2", 0), ("w2", 1), ("w3", 1)}


def test_an_empty_segment_fails_a_gate(tmp_path):
    WEEKS.to_csv(path := tmp_path / "weeks.csv", index=False)
    flags = ["--by", "week", "--missing", "drop", "--require", "roc_auc >= 0.7"]
    done = CliRunner().invoke(app, ["evaluate", str(path), *flags])
    assert done.exit_code == 1
    assert "Failed for the segment 'w3'" in done.stderr


def sites(rng, shift, **more):
    actual, site = rng.random(900) < 0.3, np.repeat(["north", "south", "west"], 300)
    risk = expit(3 * actual - 1.5 + rng.normal(size=900) - shift * (site == "west"))
    rows = dict(site=site, actual=actual, risk=risk, patient=np.arange(900) // 3)
    return rows, ff.evaluate_by("site", "actual", y_proba="risk", data=rows, **more)


def test_a_site_with_shifted_scores_is_named(rng):
    _, found = sites(rng, 3)
    assert found.against_rest("west").outcome == "unclear"
    assert found.findings[0].code == "weak_segment"
    assert found.findings[0].message.startswith("Worse than in the rest: recall in 'west'")
    text = " ".join(str(found).split())
    assert "On recall, west is worse than the rest" in text
    assert "No segment is shown to be worse than the rest on roc_auc." in text
    # Holm's method multiplies the least of the nine p-values by nine.
    tests = [found.against_rest(x, y) for x in found for y in ("roc_auc", "recall", "specificity")]
    least = min(tests, key=lambda test: test.p_value)
    assert least.adjusted_p_value == approx(9 * least.p_value, rel=1e-9, abs=0)


def test_a_page_has_each_test_beside_its_own_measure(rng):
    _, found = sites(rng, 3, measure="f1")
    page = found._page([_segmentation.parse_measure("brier")], True)
    titles = [[column.title for column in table.columns] for table in page.tables[:2]]
    assert titles[0] == ["site", "Rows", "F1", "The rest", "p", "Outcome", "Brier score"]
    assert titles[1][2:] == ["Recall (sensitivity)", "The rest", "p", "Outcome"]


def test_among_many_segments_the_rest_is_still_the_pooled_rate(rng, monkeypatch):
    monkeypatch.setattr(_segmentation, "_MOST_POOLED", 0)
    rows, found = sites(rng, 1, cluster="patient")
    others = (rows["site"] != "west") & rows["actual"]
    [rest] = found.to_frame("recall").filter(pl.col("segment") == "west")["rest"]
    assert rest == approx(np.mean(rows["risk"][others] >= 0.5))


@pytest.mark.slow
@pytest.mark.parametrize(("design", "most_pooled"), [({}, 10**6), ({"cluster": "patient"}, 0)])
def test_alike_sites_seldom_raise_a_finding(rng, monkeypatch, design, most_pooled):
    monkeypatch.setattr(_segmentation, "_MOST_POOLED", most_pooled)
    runs = (sites(rng, 0, **design)[1] for _ in range(400))
    assert np.mean([any(found._weak_findings()) for found in runs]) <= 0.05


def test_names_that_differ_by_a_full_stop_are_pointed_out():
    found = ff.evaluate_by(["north", "north."] * 2, [1, 1, 0, 0], [1, 1, 0, 0])
    assert "'north' and 'north.'" in found.findings[-1].message
