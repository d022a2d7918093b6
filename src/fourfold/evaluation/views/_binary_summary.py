"""A two-class result, and a choice of threshold, as plain data."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fourfold.analysis._baselines import baselines
from fourfold.analysis._binary_estimates import bounds
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._reliability import reliability
from fourfold.display._entries import FORMAT, measure_entry
from fourfold.evaluation.views._answered import answered_entry
from fourfold.measures._forecasts import BINS
from fourfold.measures._registry import MeasureSpec, parse_measure


def facts(problem: BinaryProblem) -> dict[str, Any]:
    """What was evaluated, and how."""
    evidence, ranking = problem.evidence, problem.evidence.ranking
    is_sampled = evidence.origin != "expected"
    return {
        "format": FORMAT,
        "kind": "two_class",
        "rows": {"used": evidence.rows, "dropped": evidence.dropped} if is_sampled else None,
        "labels": {"positive": evidence.sides.positive, "negative": evidence.sides.negative},
        "weighted": evidence.weighted and is_sampled,
        "clusters": problem.clusters and problem.clusters.size,
        "threshold": problem.threshold,
        "positive_when": ranking and ("lower" if ranking.scale.lower_is_positive else "higher"),
        "rule": problem.rule,
        "bins": _bins(problem),
        "grades": [*ranking.scale.grades] if ranking and ranking.scale.grades else None,
        "population": _population(problem),
        "confidence_level": problem.confidence_level,
        "seed": problem.seed,
        "confusion": problem.cells._asdict() if problem.has_table else None,
        "no_answer": problem.no_answer,
    }


def summarize(problem: BinaryProblem, specs: Iterable[MeasureSpec]) -> dict[str, Any]:
    spec = [*specs]
    return facts(problem) | {
        "measures": {one.key: measure_entry(one, problem.estimate(one)) for one in spec},
        "answered": answered_entry(problem, spec),
        "baselines": baselines(problem),
        "findings": [asdict(finding) for finding in problem.findings()],
    }


def _bins(problem: BinaryProblem) -> dict[str, Any] | None:
    if problem.edges is None:
        return None
    certain = {x: list(bounds(problem, parse_measure(x))) for x in ("roc_auc", "average_precision")}
    return {"edges": len(problem.edges), "bounds": certain}


def _population(problem: BinaryProblem) -> dict[str, float] | None:
    if problem.prevalence is not None:
        return {"prevalence": problem.prevalence, "size": problem.population}
    if problem.evidence.origin == "expected":
        return {
            "prevalence": problem.cells.positives / problem.cells.total,
            "size": problem.cells.total,
        }
    return None


def reliability_entry(problem: BinaryProblem) -> dict[str, list[Any]] | None:
    if not problem.has_probabilities:
        return None
    return {name: x.tolist() for name, x in reliability(problem, BINS, "equal_width").items()}
