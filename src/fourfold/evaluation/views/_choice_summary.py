"""A chosen threshold as plain data."""

from typing import Any

from fourfold.analysis._binary_estimates import applicable
from fourfold.analysis.thresholds._choice import Choice
from fourfold.analysis.thresholds._out_of_bag import RESAMPLES
from fourfold.display._entries import FORMAT, estimate_entry, measure_entry
from fourfold.evaluation.views._binary_summary import summarize
from fourfold.measures._records import CountMeasure
from fourfold.measures._registry import Request, request

_OF_A_CHOICE = ("recall", "precision", "specificity", "flag_rate")
_QUICK_TO_RESAMPLE = 100_000  # rows
_MOST_TIES = 1000


def summarize_choice(choice: Choice, out_of_bag: bool | None, everything: bool) -> dict[str, Any]:
    study, goal = choice.study, choice.goal
    usual = applicable(study) if everything else map(request, _OF_A_CHOICE)
    requests = [*goal.requests, *usual]
    if out_of_bag is None:
        out_of_bag = study.evidence.rows <= _QUICK_TO_RESAMPLE
    limits = [
        {
            "measure": limit.request.key,
            "side": "at_least" if limit.sign > 0 else "at_most",
            "limit": limit.bound,
            "guaranteed": choice.bounds and choice.bounds[place],
        }
        for place, limit in enumerate(goal.limits)
    ]
    return {
        "format": FORMAT,
        "threshold": study.threshold,
        "rule": study.rule,
        "ties": [tie if isinstance(tie, int) else float(tie) for tie in choice.ties[:_MOST_TIES]],
        "tie_count": len(choice.ties),
        "goal": {
            "direction": "maximize" if goal.objective.sign > 0 else "minimize",
            "measure": goal.objective.request.key,
            "limits": limits,
            "guarantee": goal.guarantee,
        },
        "per_10000": {
            cell: 10_000 * x / study.cells.total for cell, x in study.cells._asdict().items()
        },
        "apparent": summarize(study, requests),
        "out_of_bag": _out_of_bag(choice, requests) if out_of_bag else None,
    }


def _out_of_bag(choice: Choice, requests: list[Request]) -> dict[str, Any]:
    counts = [one for one in requests if isinstance(one.measure, CountMeasure)]
    return {
        "resamples": RESAMPLES,
        "threshold": estimate_entry(choice.trials.spread),
        "measures": {one.key: measure_entry(one, choice.trials.estimate(one)) for one in counts},
    }
