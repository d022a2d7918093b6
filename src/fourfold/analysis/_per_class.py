"""Measures class by class, and the pairs of classes that are most often confused."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold.analysis._binary_estimates import NOT_EVIDENCE, estimate
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.errors import InputError
from fourfold.measures._cells import Cells
from fourfold.measures._records import CountMeasure
from fourfold.measures._registry import Request, request
from fourfold.tallies._one_vs_rest import ManyClasses
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._tables import wilson_for_each


class Confused(NamedTuple):
    actual: int
    predicted: int
    amount: float
    share: Estimate  # of the actual class


def usual_per_class(study: ManyStudy) -> list[Request]:
    names = ("recall", "precision", "f1") if study.has_table else ("roc_auc", "average_precision")
    return [request(name) for name in names]


def class_values(study: ManyStudy, asked: Request) -> Floats:
    """Of a count measure."""
    return np.asarray(asked.compute(Cells.along_last_axis(study.tables.amounts.astype(float))))


def per_class(study: ManyStudy, asked: Request, codes: Ints) -> tuple[Floats, Floats, Floats]:
    """The values, and the lower and upper limits, that `for_class` gives for these classes."""
    measure, evidence = asked.measure, study.evidence
    if asked.is_for_many:
        raise InputError(f"{asked.name} sums up all the classes, so it has no value for any one.")
    is_plain = evidence.cluster is None and study.amounts is None
    if isinstance(measure, CountMeasure) and measure.intervals[0] == "wilson" and is_plain:
        study.require_table(measure.name)
        values = class_values(study, asked)[codes]
        low, high = wilson_for_each(measure, study.tables.take(codes), study.confidence_level)
        blank = np.where(np.isnan(values) | (evidence.origin in NOT_EVIDENCE), math.nan, 0)
        return values, np.minimum(low, values) + blank, np.maximum(high, values) + blank
    rows = study.rows
    if isinstance(measure, CountMeasure) and measure.name != "net_benefit" and not study.is_of_sets:
        rows = replace(rows.counted, scores=None, scale=None)  # which spares sorting them
    found = [estimate(study.for_class(code, rows), asked) for code in codes.tolist()]
    values, low, high = np.array([(one.value, one.low, one.high) for one in found]).reshape(-1, 3).T
    return values, low, high


def most_confused(study: ManyStudy, most: int) -> list[Confused]:
    """The largest cells off the diagonal, in the order of the labels where they tie."""
    rows, sampled = study.rows, study.evidence.counted
    assert isinstance(rows, ManyClasses)
    pairs = rows.pairs
    is_confusion = (pairs.actual != pairs.predicted) & (pairs.predicted < rows.size)
    amounts: Any = np.where(is_confusion, pairs.mass.amounts, 0)
    found = []
    for cell in np.argsort(-amounts, kind="stable")[: min(most, np.count_nonzero(amounts))]:
        actual, predicted = int(pairs.actual[cell]), int(pairs.predicted[cell])
        evidence = sampled.two_class(sampled.actual == actual, sampled.predicted == predicted)
        share = estimate(Study(evidence, study.confidence_level), request("recall"))
        found.append(Confused(actual, predicted, amounts[cell].item(), share))
    return found
