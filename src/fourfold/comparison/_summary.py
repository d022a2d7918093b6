"""Comparisons, cross-validations and segments as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._multi_problem import MultiProblem
from fourfold.analysis._problem import Problem
from fourfold.comparison._folds import Folds
from fourfold.comparison._model_sets import ModelSet, UnpairedModels
from fourfold.display._entries import (
    FORMAT,
    difference_entry,
    measure_entry,
)
from fourfold.evaluation.views._binary_summary import binary_facts
from fourfold.evaluation.views._multi_summary import multi_facts
from fourfold.measures._registry import MeasureSpec


def facts_of(problem: Problem) -> dict[str, Any]:
    if isinstance(problem, MultiProblem):
        return multi_facts(problem)
    assert isinstance(problem, BinaryProblem)
    return binary_facts(problem)


def summarize_comparison(model_set: ModelSet, specs: Sequence[MeasureSpec]) -> dict[str, Any]:
    spec = list({one.key: one for one in specs}.values())
    models = [
        {"name": name}
        | facts_of(model_set.problem(name))
        | {
            "measures": {
                one.key: measure_entry(one, model_set.estimate(name, one)) for one in spec
            },
            "findings": [asdict(finding) for finding in model_set.findings(name)],
        }
        for name in model_set.names
    ]
    differences = [
        {"measure": one.key, "first": first, "second": second} | difference_entry(found)
        for one in spec
        for (first, second), found in model_set.pairs(one).items()
    ]
    summary = {
        "format": FORMAT,
        "kind": "comparison",
        "paired": not isinstance(model_set, UnpairedModels),
    }
    if isinstance(model_set, Folds):
        for model in models:
            model["confusion"] = None  # that of one repeat is not the pooled one
        plan = model_set.plan
        folds = {"count": len(plan.folds.keys), "scheme": plan.scheme, "repeats": plan.repeats}
        # One model's measures stand where they do for any evaluation.
        summary = (
            (models[0] if len(models) == 1 else {}) | summary | {"kind": "folds", "folds": folds}
        )
    return summary | {"models": models, "differences": differences}
