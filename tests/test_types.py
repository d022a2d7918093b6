"""What users write passes mypy, and their mistakes do not."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("mypy")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("mypy")]  # one mypy run serves them all

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

ACCEPTED = """
import enum
from pathlib import Path
from typing import assert_type

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
from matplotlib.axes import Axes

import fourfold as ff

class State(enum.Enum):
    SICK = "sick"

y, p = [1, 0, 1], [0.9, 0.2, 0.6]
ff.evaluate(y, y, y_proba=p, count=range(3), cluster=("a", "b", "a"), score_bins=10)
ff.evaluate(np.array(y), y_score=np.array(p), pos_label=np.int64(1), score_bins=np.arange(3))
ff.evaluate(pd.Series(y), y_proba=pd.DataFrame({"p": p}))
ff.evaluate(pl.Series(y), y_proba=pl.DataFrame({"p": p}))
ff.evaluate(pa.array(y), y_proba=pa.chunked_array([p]))
ff.evaluate(scipy.sparse.csr_array(np.eye(2)), scipy.sparse.csr_matrix(np.eye(2)))
ff.evaluate(y, y, pos_label=State.SICK, abstain=["pass", None], label_map={"a": 1, "b": None})
ff.evaluate("y", "guess", data={"y": y, "guess": y}, abstain=-1)
ff.evaluate("y", y_proba="p", data=pd.DataFrame())
ff.evaluate("y", y_proba="p", data=pl.DataFrame())
ff.evaluate("y", y_proba="p", data=pl.LazyFrame())
ff.evaluate("y", y_proba="p", data=pa.table({}))
ff.evaluate("y", y_proba="p", data=duckdb.sql("select 1"))
ff.evaluate("y", y_proba=["a", "b"], data="rows.csv")
ff.evaluate("y", y_proba="p", data=Path("rows.csv"))
ff.evaluate("y", y_proba="p", data=["monday.csv", Path("tuesday.csv")])
ff.evaluate("y", y_proba="p", data=ff.File("rows.csv"))
ff.evaluate("y", y_proba="p", data=ff.join(["solution.csv", "scores.csv"], on="id"))
ff.evaluate(ff.merge(ff.tally(y, y), ff.load(Path("monday.tally"))))

ev = ff.evaluate(y, y_proba=p)
ev = ev.at_threshold(0.3).at_prevalence(0.1).answered
ev.at_prevalence(prevalence=0.1, population=100).roc
ev.at_prevalence(shares={"a": 0.5, "b": 0.5}).most_confused()
assert_type(ev.for_class("a"), ff.Evaluation)
assert_type(ev["recall"].value, float)
assert_type(ev.roc.plot(), Axes)
two_class: ff.Evaluation = ev
many_class: ff.MulticlassEvaluation = ev
many_label: ff.MultilabelEvaluation = ev
ff.Accumulator().evaluate().per_class()
ff.evaluate_by(y, y, y)[1].for_class("a")
ff.compare(y, y_proba={"a": p, "b": p})["a"].roc
"""

REFUSED = [
    "ff.evaluate([1], [1]).for_clas(1)",
    "ff.evaluate([1], [1]).for_class(1).per_class()",
    "ff.evaluate([1], [1]).at_prevalence({1: 1.0}).rock",
    "ff.evaluate([1], [1]).at_prevalence('1%')",
    "ff.evaluate([1], [1], missing='ignore')",
    "ff.evaluate([1], y_score=0.5)",
    "ff.Accumulator().evaluate().confussion",
]


def program_of(page):
    """The page's doctest examples as one program."""
    blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    parser = doctest.DocTestParser()
    return "".join(example.source for block in blocks for example in parser.get_examples(block))


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """mypy's errors by program, each as the line at fault and the message."""
    folder = tmp_path_factory.mktemp("types")
    programs = {page.stem.replace("-", "_"): program_of(page) for page in PAGES}
    programs |= {"accepted": ACCEPTED, "refused": "\n".join(["import fourfold as ff", *REFUSED])}
    for name, program in programs.items():
        (folder / f"use_{name}.py").write_text(program, "utf-8")
    (folder / "mypy.ini").write_text(f"[mypy]\nmypy_path = {ROOT / 'src'}\n", "utf-8")
    flags = ["--follow-imports=silent", "--ignore-missing-imports"]
    run = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, "."], cwd=folder, capture_output=True, text=True
    )
    assert run.returncode in (0, 1), run.stdout + run.stderr
    found = {name: [] for name in programs}
    for name, line, message in re.findall(r"^use_(\w+)\.py:(\d+): error: (.*)", run.stdout, re.M):
        found[name].append((programs[name].splitlines()[int(line) - 1], message))
    return found


def test_the_readme_passes(errors):
    assert "for_class" in program_of(PAGES[0])
    assert errors["README"] == []


def test_no_page_needs_to_narrow_what_evaluate_returns(errors):
    """The pages may fail for reasons of their own, such as using one name for two types."""
    faults = [fault for name in errors.keys() - {"refused"} for fault in errors[name]]
    assert [fault for fault in faults if "EvaluationResult" in fault[1]] == []


def test_every_kind_of_column_and_data_passes(errors):
    assert errors["accepted"] == []


@pytest.mark.parametrize("line", REFUSED)
def test_a_mistake_is_an_error(errors, line):
    assert line in dict(errors["refused"])
