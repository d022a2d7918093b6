import json
import shlex

import numpy as np
from pytest import approx
from typer.testing import CliRunner

import fourfold as ff
from fourfold.cli._app import app


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


def figures(done, *names):
    """Cells and measures from a command's JSON."""
    assert done.exit_code == 0, done.stderr
    result = json.loads(done.stdout)
    found = {name: one["value"] for name, one in result["measures"].items()}
    found |= result["confusion"] or {}
    return [found.get(name) for name in names]


def counts(tp, fn, fp, tn, **settings):
    return ff.evaluate(ff.Confusion(tp=tp, fn=fn, fp=fp, tn=tn), **settings)


def cells(evaluation):
    table = evaluation.confusion
    return table.tp, table.fn, table.fp, table.tn


def codes(evaluation):
    return {finding.code for finding in evaluation.findings}


def limits(estimate):
    return estimate.low, estimate.high


def binormal(rng, positives, negatives, shift, spread=1.0):
    actual = np.repeat([1, 0], [positives, negatives])
    return actual, np.r_[rng.normal(shift, spread, positives), rng.normal(size=negatives)]


def roughly(data):
    """JSON data whose floats allow for rounding."""
    if isinstance(data, dict):
        return {key: roughly(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(roughly, data)]
    return approx(data, rel=1e-9, abs=1e-12) if isinstance(data, float) else data


def assert_same(found, right):
    assert found.to_dict() == roughly(right.to_dict())
