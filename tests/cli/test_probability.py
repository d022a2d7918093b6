import json
import shlex
from pathlib import Path

import pytest
from pytest import approx
from typer.testing import CliRunner

from fourfold.cli._app import app

TOWN = "--sensitivity 99% --specificity 98%"
SHOP = "table shop.csv holder flavour --count n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text(
        "holder,flavour,n\ncone,vanilla,40\ncone,chocolate,60\ncup,vanilla,20\ncup,chocolate,30\n"
    )
    Path("wide.csv").write_text("holder,vanilla,chocolate\ncone,40,60\ncup,20,30\n")


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def data(command):
    assert max(map(len, run(command).splitlines())) <= 80
    return json.loads(run(f"{command} --json"))


@pytest.mark.parametrize("prevalence", ["0.01", "1%", "'1 in 100'", "1/100"])
def test_base_rate(prevalence):
    found = data(f"base-rate {TOWN} --prevalence {prevalence}")
    assert found["confusion"] == approx(dict(tp=99, fn=1, fp=198, tn=9702))
    assert found["after_positive"]["value"] == approx(1 / 3)
    assert found["break_even_prevalence"]["value"] == approx(2 / 101)


def test_study_counts_give_intervals():
    found = data("base-rate --sensitivity 45/50 --specificity 190/200 --prevalence 20%")
    assert found["confusion"] == approx(dict(tp=1800, fn=200, fp=400, tn=7600))
    assert found["after_positive"]["low"] < 9 / 11 < found["after_positive"]["high"]


def test_a_single_test_is_repeated():
    found = data(f"sequence {TOWN} --prevalence 1% --results ++-")
    assert [step["results"] for step in found["after"]] == ["+", "++", "++-"]
    assert found["after"][1]["value"] == approx(98.01 / (98.01 + 3.96))
    assert found["plans"]["confirm_positives"]["tests_given"][1] == approx(297)


def test_true_prevalence_and_sample_sizes():
    found = data(f"true-prevalence {TOWN} --positive-tests 117 --tested 1,000")
    assert found["true_prevalence"]["value"] == approx(0.1)
    assert data("sample-size --auc 0.73 --power 95%")["positives"] == 37
    assert data("sample-size --sensitivity 90% --prevalence 20% --margin 10%")["rows"] == 173


@pytest.mark.parametrize("source", [SHOP, "table wide.csv holder flavour --crosstab"])
@pytest.mark.parametrize(
    ("flags", "right"),
    [
        ("--event holder=cone --given flavour=vanilla --explain", 40 / 60),
        ("--event holder=cone --event flavour!=vanilla", 60 / 150),
        ("--event holder=cup --or flavour=vanilla", 90 / 150),
        ("--event holder=cup,cone", 1),
    ],
)
def test_table(source, flags, right):
    found = data(f"{source} {flags}")
    assert found["probability"]["value"] == approx(right)
    assert found["independence"]["p_value"] == approx(1)


def test_a_condition_may_name_another_column_and_a_corner_may_be_empty():
    assert data("table shop.csv holder --count n --given flavour=vanilla")["counts"] == [40, 20]
    Path("wide.csv").write_text(",vanilla,chocolate\ncone,40,60\ncup,20,30\n")
    assert data("table wide.csv holder flavour --crosstab")["total"] == 150


def test_darts():
    def given_b(flags):
        found = data(f"darts {flags}")["questions"]
        return next((x["value"], x["area_ratio"]) for x in found if x["question"] == "P(A | B)")

    estimate, truth = given_b("")
    assert 0 < estimate == approx(truth, abs=0.04)
    assert given_b("--example nested") == (1, 1)
    assert given_b("--example disjoint") == (0, 0)
    halves = "--rectangle A=0,0,0.5,1 --polygon B=0,0,1,0,0,1 --sobol"
    assert given_b(halves) == approx((0.75, 0.75), abs=0.005)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("base-rate --sensitivity 99 --specificity 98% --prevalence 1%", "write 99%"),
        ("base-rate --sensitivity 120% --specificity 98% --prevalence 1%", "over 100%"),
        ("base-rate --sensitivity 9/10 --specificity 98% --prevalence 1%", "both"),
        (f"sequence {TOWN} --sensitivity 90% --prevalence 1%", "for each test"),
        ("sample-size", "--auc"),
        ("sample-size --auc 0.7 --margin 5%", "--margin cannot apply"),
        (f"{SHOP} --event holder=con", "Did you mean 'cone'"),
        (f"{SHOP} --event holder=cup --given flavour=vanila", "Did you mean 'vanilla'"),
        (f"{SHOP} --event cone", "COL=VALUE"),
        ("table shop.csv holder flavor", "Did you mean 'flavour'"),
        ("darts --circle A=1,2", "X,Y,RADIUS"),
    ],
)
def test_refusals(command, words):
    assert words in run(command, 2)


def test_a_limit_on_a_ratio_may_pass_one():
    Path("rows.csv").write_text("actual,score\n1,4\n0,3\n1,3\n0,1\n0,0\n0,0\n")
    run("evaluate rows.csv --threshold 3 --require 'lr_positive >= 3.5'")
    assert data("threshold rows.csv --maximize recall --at-least lift=2.5")["threshold"] == 4
