import json

import pytest
from pytest import approx

from tests.cli.test_commands import data_from, run

ROWS = """actual,old,new,risk,n,site,fold
1,1,1,0.9,60,a,1
1,1,0,0.4,3,b,2
1,0,1,0.8,20,a,2
1,0,0,0.3,17,b,1
0,0,0,0.1,850,a,1
0,1,0,0.6,50,b,2
"""
NEW = "evaluate rows.csv --predicted new --count n"
BOTH = "compare rows.csv --predicted old --predicted new --count n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(ROWS)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (f"{NEW} --require 'recall >= 0.8' --require 'fpr.high<1%'", 0, "Passed: fpr.high<1%"),
        (f"{NEW} --require 'fbeta(beta=0.5).low > 0.5'", 0, "Passed"),
        (f"{NEW} --require 'recall > 0.8'", 1, "It is just at the limit"),
        (f"{NEW} --require 'recall.low >= 0.8'", 1, "It is 0.7112, which misses by 0.0888"),
        (f"{NEW} --require 'recall >= 0.8' --by site", 1, "for the segment 'b'"),
        (
            f"{NEW} --require 'precision <= 1' --by site",
            1,
            "no figure. Undefined: no row is flagged",
        ),
        (f"{NEW} --require 'recall.low > 0' --fold fold --time-series", 1, "no figure"),
        (f"{NEW} --require 'recal >= 0.8'", 2, "Did you mean 'recall'"),
        (f"{NEW} --require 'roc_auc >= 0.8'", 2, "needs scores"),
        (f"{NEW} --require 'recall.lo >= 0.8'", 2, "not on 'lo'"),
        (f"{NEW} --require 'recall == 0.8'", 2, "Cannot read"),
        (f"{NEW} --require 'recall <= nan'", 2, "finite"),
        (f"{NEW} --require 'recall >= 1 - 0.2'", 2, "must be a number"),
        (f"{BOTH} --require 'recall.low > 0'", 0, "Passed for 'new' minus 'old'"),
        (f"{BOTH} --require 'new - old: recall.p_value < 0.01'", 0, "Passed"),
        (f"{BOTH} --require 'old-new: recall >= 0'", 1, "It is -0.17"),
        (f"{BOTH} --require 'nwe - old: recall >= 0'", 2, "two of the models"),
        (f"{BOTH} --probability risk --require 'recall >= 0'", 2, "'risk - old: recall >= 0'"),
        (f"{NEW} --require 'fpr <= 5'", 2, "write 5% or 0.05"),
        (
            "compare rows.csv --probability risk --predicted new --require 'recall >= 0'",
            2,
            "two of the models",
        ),
        ("compare rows.csv --predicted old", 2, "two or more models"),
        (f"{BOTH} --threshold rsik=0.2 --probability risk", 2, "names 'rsik'"),
        (f"{NEW} --by site --fold fold", 2, "conflict"),
        (f"{NEW} --by sight", 2, "no column 'sight' for --by"),
        (f"{NEW} --repeat fold", 2, "Give --fold too"),
    ],
)
def test_exit_status(command, status, words):
    result = run(command)
    assert (result.exit_code, bool(result.stdout)) == (status, status != 2)
    assert words in result.stderr


def test_a_failure_is_in_the_json_too():
    result = run(f"{NEW} --require 'recall >= 90%' --json")
    [outcome] = json.loads(result.stdout)["requirements"]
    assert (result.exit_code, outcome["passed"], outcome["shortfall"]) == (1, False, approx(0.1))


def test_comparisons_segments_and_folds_as_json():
    compared = data_from(f"{BOTH} --probability risk --threshold risk=0.35 --prevalence 50%")
    found = {
        (x["first"], x["second"]): x["value"]
        for x in compared["differences"]
        if x["measure"] == "recall"
    }
    assert found == approx({("new", "old"): 0.17, ("risk", "old"): 0.2, ("risk", "new"): 0.03})
    segments = data_from(f"{NEW} --by site --by fold --measure recall")["segments"]
    assert (segments[0]["key"], segments[0]["rows"]) == (["b", 1], 17)
    folds = data_from(f"{NEW} --fold fold")
    assert (folds["measures"]["recall"]["value"], folds["measures"]["recall"]["method"]) == (
        0.8,
        "nadeau_bengio",
    )
    assert data_from(f"{BOTH} --fold fold")["folds"]["count"] == 2


def test_the_demo_compares_its_models_on_one_screen():
    lines = run("demo").stdout.splitlines()
    assert (len(lines) <= 24, "logistic is better than naive_bayes" in lines[-2]) == (True, True)
    assert "10 folds" in run("demo --compare").stdout
    assert data_from("demo --compare")["kind"] == "folds"
