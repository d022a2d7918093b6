"""A two-class result, and a choice of threshold, as plain data."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fourfold.analysis._baselines import baselines
from fourfold.analysis._binary_estimates import applicable, bounds
from fourfold.analysis._binary_findings import findings
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._multi_estimates import estimate_any
from fourfold.analysis._reliability import reliability
from fourfold.display._entries import FORMAT, measure_entry
from fourfold.evaluation.views._answered import answered_entry
from fourfold.measures._forecasts import BINS
from fourfold.measures._registry import Request, request

_OF_LABELS = ("recall", "specificity", "precision", "npv", "accuracy", "f1")


def headline(study: Study) -> list[Request]:
    """The measures of the default view."""
    if not study.has_table:
        return applicable(study)
    last = (
        ("roc_auc", "average_precision") if study.evidence.ranking else ("balanced_accuracy", "mcc")
    )
    extras = {"brier": study.has_probabilities, "answer_rate": study.may_abstain}
    return [request(name) for name in (*_OF_LABELS, *last, *filter(extras.get, extras))]


def facts(study: Study) -> dict[str, Any]:
    """What was evaluated, and how."""
    evidence, ranking = study.evidence, study.evidence.ranking
    is_sampled = evidence.origin != "expected"
    return {
        "format": FORMAT,
        "kind": "two_class",
        "rows": {"used": evidence.rows, "dropped": evidence.dropped} if is_sampled else None,
        "labels": {"positive": evidence.sides.positive, "negative": evidence.sides.negative},
        "weighted": evidence.weighted and is_sampled,
        "clusters": study.clusters and study.clusters.size,
        "threshold": study.threshold,
        "positive_when": ranking and ("lower" if ranking.scale.lower_is_positive else "higher"),
        "rule": study.rule,
        "bins": _bins(study),
        "grades": [*ranking.scale.grades] if ranking and ranking.scale.grades else None,
        "population": _population(study),
        "confidence_level": study.confidence_level,
        "seed": study.seed,
        "confusion": study.cells._asdict() if study.has_table else None,
        "no_answer": study.no_answer,
    }


def summarize(study: Study, requests: Iterable[Request]) -> dict[str, Any]:
    asked = [*requests]
    return facts(study) | {
        "measures": {one.key: measure_entry(one, estimate_any(study, one)) for one in asked},
        "answered": answered_entry(study, asked, headline),
        "baselines": baselines(study),
        "findings": [asdict(finding) for finding in findings(study)],
    }


def _bins(study: Study) -> dict[str, Any] | None:
    if study.edges is None:
        return None
    certain = {x: list(bounds(study, request(x))) for x in ("roc_auc", "average_precision")}
    return {"edges": len(study.edges), "bounds": certain}


def _population(study: Study) -> dict[str, float] | None:
    if study.prevalence is not None:
        return {"prevalence": study.prevalence, "size": study.population}
    if study.evidence.origin == "expected":
        return {"prevalence": study.cells.positives / study.cells.total, "size": study.cells.total}
    return None


def reliability_entry(study: Study) -> dict[str, list[Any]] | None:
    if not study.has_probabilities:
        return None
    return {name: x.tolist() for name, x in reliability(study, BINS, "equal_width").items()}
