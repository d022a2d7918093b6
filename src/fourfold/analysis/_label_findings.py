"""Findings on labels that may not mean what they were taken to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fourfold._wording import argument, counted, quoted
from fourfold.analysis._binary_estimates import FEW_ROWS
from fourfold.analysis._finding import Finding, similar_names
from fourfold.inputs._advice import for_marker, for_strays, is_marker

if TYPE_CHECKING:
    from fourfold.analysis._multi_problem import MultiProblem

_SEPARATORS = "|;,+"


def label_findings(problem: MultiProblem) -> Iterator[Finding]:
    evidence = problem.evidence
    texts = [label for label in evidence.labels if isinstance(label, str)]
    yield from similar_names(texts, "labels", f", or give {argument('loose_labels', True)}")
    if problem.is_of_sets:
        yield from _one_hot_labels(problem)
    if evidence.is_declared:
        return
    for marker in filter(is_marker, evidence.labels):
        yield Finding(
            "label_looks_missing",
            f"The label {quoted(marker)} is counted as a class. {for_marker(marker)} If it is a "
            f"class, list it in {argument('labels')}.",
        )
    if joined := next(_joined_labels(texts), None):
        yield joined
    else:
        yield from _stray_predictions(problem)


def _stray_predictions(problem: MultiProblem) -> Iterator[Finding]:
    """Warn of predicted values that are no row's actual class."""
    alarms = problem.evidence.counted.tables.rows[:, 2]
    is_stray = (problem.support == 0) & (alarms > 0)
    if is_stray.any() and problem.evidence.scores is None:
        yield Finding(
            "prediction_outside_classes",
            f"In {counted(int(alarms[is_stray].sum()), 'row')}, the prediction is no row's actual "
            f"class: {problem.named(is_stray)}. Each such value counts as a class, and lowers the "
            f"macro averages. {for_strays()}",
        )


def _joined_labels(texts: list[str]) -> Iterator[Finding]:
    """Warn of a label such as `a|b` whose every part also occurs in another label, or alone."""
    for separator in _SEPARATORS:
        parts = [[x.strip() for x in text.split(separator)] for text in texts]
        names, uses = np.unique([x for pieces in parts for x in set(pieces)], return_counts=True)
        shared = set(names[uses > 1].tolist()) - {""}
        for text, pieces in zip(texts, parts, strict=True):
            if len(pieces) > 1 and all(pieces) and shared.issuperset(pieces):
                yield Finding(
                    "labels_look_joined",
                    f"The label {quoted(text)} is counted as one class. If it is several labels, "
                    f"give {argument('label_separator', separator)}.",
                )


def _one_hot_labels(problem: MultiProblem) -> Iterator[Finding]:
    """Warn if sets of labels look like one-hot classes, with one actual label in every row."""
    evidence = problem.evidence

    def has_one_each(labels: np.ndarray) -> bool:
        # Each is coded as entry * size + label, in ascending order.
        return np.array_equal(labels // evidence.size, np.arange(evidence.entries))

    if not has_one_each(evidence.actual):
        return
    # In a small sample that may be chance, so the predictions must look like classes too.
    is_likely = evidence.sums.total_rows >= FEW_ROWS
    is_likely |= evidence.is_as_predicted and has_one_each(evidence.predicted)
    if not is_likely and evidence.has_probabilities and evidence.scores is not None:
        is_likely = np.allclose(evidence.scores.sum(axis=1, dtype=float), 1, atol=0.02)
    if is_likely:
        yield Finding(
            "looks_one_hot",
            "Every row has exactly one actual label, but each label is judged on its own. If "
            f"they are classes, give {argument('y_true')} as one column.",
        )
