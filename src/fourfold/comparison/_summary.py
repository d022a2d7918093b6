"""Comparisons, cross-validations and segments as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fourfold.analysis._binary_problem import Study
from fourfold.analysis._predictions import AnyStudy
from fourfold.comparison._folds import Folds
from fourfold.comparison._model_sets import Rivals, Unpaired
from fourfold.display._entries import (
    FORMAT,
    difference_entry,
    measure_entry,
)
from fourfold.evaluation.views._binary_summary import facts
from fourfold.evaluation.views._multi_summary import many_facts
from fourfold.measures._registry import Request


def facts_of(study: AnyStudy) -> dict[str, Any]:
    return facts(study) if isinstance(study, Study) else many_facts(study)


def summarize_rivals(rivals: Rivals, requests: Sequence[Request]) -> dict[str, Any]:
    asked = list({one.key: one for one in requests}.values())
    models = [
        {"name": name}
        | facts_of(rivals.study(name))
        | {
            "measures": {one.key: measure_entry(one, rivals.estimate(name, one)) for one in asked},
            "findings": [asdict(finding) for finding in rivals.findings(name)],
        }
        for name in rivals.names
    ]
    differences = [
        {"measure": one.key, "first": first, "second": second} | difference_entry(found)
        for one in asked
        for (first, second), found in rivals.pairs(one).items()
    ]
    summary = {"format": FORMAT, "kind": "comparison", "paired": not isinstance(rivals, Unpaired)}
    if isinstance(rivals, Folds):
        for model in models:
            model["confusion"] = None  # that of one repeat is not the pooled one
        plan = rivals.plan
        folds = {"count": len(plan.folds.keys), "scheme": plan.scheme, "repeats": plan.repeats}
        # One model's measures stand where they do for any evaluation.
        summary = (
            (models[0] if len(models) == 1 else {}) | summary | {"kind": "folds", "folds": folds}
        )
    return summary | {"models": models, "differences": differences}
