"""A result on many classes or labels as plain data."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from fourfold._arrays import Ints
from fourfold.analysis._baselines import many_baselines
from fourfold.analysis._binary_estimates import estimate
from fourfold.analysis._multi_estimates import estimate_many, many_applicable, resolved
from fourfold.analysis._multi_findings import many_findings
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.analysis._per_class import class_values, most_confused, per_class, usual_per_class
from fourfold.display._entries import FORMAT, measure_entry
from fourfold.evaluation.views._answered import answered_entry
from fourfold.evaluation.views._binary_summary import reliability_entry
from fourfold.measures._registry import Request, request
from fourfold.tallies._one_vs_rest import ManyClasses

MOST_LISTED = 1000  # classes, in the JSON
MOST_SHOWN = 12  # classes, on a screen
_MOST_CONFUSED = 10
_HEADLINE = (
    *("accuracy", "balanced_accuracy", "hamming_loss", "subset_accuracy"),
    *("f1_macro", "f1_weighted", "kappa", "mcc", "roc_auc_ovr", "log_loss"),
    *("calibration_error", "answer_rate"),
)
_HEADLINE_OF_SETS = ("f1_micro", "roc_auc_macro", "average_precision_macro")


def many_headline(study: ManyStudy) -> list[Request]:
    """The measures of the default view."""
    applicable = {one.key: one for one in many_applicable(study)}
    names = _HEADLINE + _HEADLINE_OF_SETS * study.is_of_sets
    return [applicable[name] for name in names if name in applicable]


def many_facts(study: ManyStudy) -> dict[str, Any]:
    """What was evaluated, and how."""
    evidence, scale = study.evidence, study.evidence.scale
    is_sampled = evidence.origin != "expected"
    return {
        "format": FORMAT,
        "kind": "multilabel" if study.is_of_sets else "multiclass",
        "rows": {"used": evidence.mass.total_rows, "dropped": evidence.dropped}
        if is_sampled
        else None,
        "labels": list(evidence.labels),
        "weighted": evidence.mass.weights is not None and is_sampled,
        "clusters": None if evidence.cluster is None else int(evidence.cluster.max()) + 1,
        "threshold": study.threshold,
        "positive_when": scale and ("lower" if scale.lower_is_positive else "higher"),
        "rule": study.rule,
        "population": _population(study),
        "confidence_level": study.confidence_level,
        "seed": study.seed,
        "confusion": _confusion(study),
        "no_answer": _no_answer(study),
    }


def summarize_many(study: ManyStudy, requests: Iterable[Request], most: int) -> dict[str, Any]:
    """It lists the `most` weakest classes, if there are more."""
    asked = [resolved(study, one) for one in requests]
    return many_facts(study) | {
        "measures": {
            one.key: measure_entry(one, estimate_many(study, one), study.noun) for one in asked
        },
        "answered": answered_entry(study, asked, many_headline),
        "reliability": reliability_entry(study.top_class) if study.has_confidence else None,
        "classes": _classes(study, _listed(study, most)),
        "most_confused": None if study.is_of_sets else confused_entries(study, _MOST_CONFUSED),
        "baselines": many_baselines(study),
        "findings": [asdict(finding) for finding in many_findings(study)],
    }


def _population(study: ManyStudy) -> dict[str, Any] | None:
    if study.amounts is None and study.evidence.origin != "expected":
        return None
    size = float(f"{study.support.sum():.12g}")
    return {"shares": (study.support / study.support.sum()).tolist(), "size": size}


def _confusion(study: ManyStudy) -> dict[str, list[Any]] | None:
    if isinstance(study.rows, ManyClasses):
        pairs = study.rows.pairs.answered()
        columns = {
            "actual": pairs.actual,
            "predicted": pairs.predicted,
            "count": pairs.mass.amounts,
        }
    elif study.has_table:
        columns = dict(zip(("tp", "fn", "fp", "tn"), study.tables.amounts.T, strict=True))
    else:
        return None
    return {name: column.tolist() for name, column in columns.items()}


def _no_answer(study: ManyStudy) -> list[float] | None:
    """By actual class."""
    if not (isinstance(study.rows, ManyClasses) and study.may_abstain):
        return None
    pairs = study.rows.pairs
    unanswered = pairs.predicted == study.rows.size
    by_class = pairs.mass.take(unanswered).gather(pairs.actual[unanswered], study.rows.size)
    return [*by_class.amounts.tolist()]


def _listed(study: ManyStudy, most: int) -> Ints:
    if study.evidence.size <= most:
        return np.arange(study.evidence.size)
    f1 = class_values(study, request("f1")) if study.has_table else np.zeros(study.evidence.size)
    return np.lexsort((-study.support, f1, study.support == 0))[:most]


def _classes(study: ManyStudy, codes: Ints) -> list[dict[str, Any]]:
    columns = {
        one.key: np.array(per_class(study, one, codes)).T.tolist() for one in usual_per_class(study)
    }
    return [
        {
            "label": study.evidence.labels[code],
            "support": study.support[code].item(),
            "measures": {
                key: dict(zip(("value", "low", "high"), rows[place], strict=True))
                for key, rows in columns.items()
            },
        }
        for place, code in enumerate(codes.tolist())
    ]


def confused_entries(study: ManyStudy, most: int) -> list[dict[str, Any]]:
    labels = study.evidence.labels
    return [
        {
            "actual": labels[actual],
            "predicted": labels[predicted],
            "count": count,
            "share": share.value,
            "low": share.low,
            "high": share.high,
        }
        for actual, predicted, count, share in most_confused(study, most)
    ]


def class_methods(study: ManyStudy) -> dict[str, str]:
    """The method of each class's intervals, as the commonest class has them."""
    one = study.for_class(int(study.support.argmax()))
    found = {asked.key: estimate(one, asked).method for asked in usual_per_class(study)}
    return {key: method for key, method in found.items() if method}


def weakest_classes(study: ManyStudy, asked: Request) -> list[tuple[Any, dict[str, float]]]:
    codes = _listed(study, MOST_LISTED)
    figures = np.array(per_class(study, asked, codes)).T
    order = np.argsort(
        figures[:, 0] * (-1 if asked.measure.better == "lower" else 1), kind="stable"
    )
    return [
        (study.evidence.labels[code], dict(zip(("value", "low", "high"), row, strict=True)))
        for code, row in zip(codes[order].tolist(), figures[order].tolist(), strict=True)
    ]
