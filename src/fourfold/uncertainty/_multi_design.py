"""The design of a study of many classes or labels, and its resamples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold.tallies._one_vs_rest import MulticlassData, OneVsRestData
from fourfold.uncertainty._bootstrap import bootstrap
from fourfold.uncertainty._cell_sample import CellSample, Clusters, typical_weight
from fourfold.uncertainty._design_effect import expected_weights
from fourfold.uncertainty._proportions import Interval
from fourfold.uncertainty._sampling_design import SamplingDesign


def design_of(evidence: OneVsRestData, factors: Floats | None) -> SamplingDesign:
    """`factors` rescale each class to its stated share."""
    sums, has_classes = evidence.sums, isinstance(evidence, MulticlassData)
    stratum = evidence.actual if has_classes else np.zeros(evidence.entries, np.intp)
    each, heaviest = np.ones(evidence.entries), np.ones(evidence.size if has_classes else 1)
    if sums.squares is not None:
        each = typical_weight(evidence.weights, sums.squares)
        heaviest *= sums.squares.sum() / evidence.weights.sum()
        if has_classes:
            tables = evidence.counted.tables
            own = typical_weight(*(array[:, :2].sum(axis=1) for array in tables.arrays[1:]))
            heaviest = np.maximum(own, expected_weights(tables)[:, 1])
    counts = np.divide(evidence.weights, each, out=np.zeros(len(each)), where=each > 0)
    if factors is not None:
        each, heaviest = each * factors[stratum], heaviest * factors
    return SamplingDesign(counts, each, stratum, heaviest, factors is not None, evidence.cluster)


def with_caution(design: SamplingDesign) -> SamplingDesign:
    """For entries that are cells of a matrix. As for two classes, each gets one imagined row."""
    heavy = design.heaviest[design.stratum]
    padded = (design.weights * design.each + heavy**2) / (design.weights + heavy)
    return replace(design, caution=np.maximum(padded / design.each, 1))


def bootstrap_entries(
    statistic: Callable[[Floats], float],
    evidence: OneVsRestData,
    level: float,
    resamples: int,
    seed: int,
) -> Interval:
    """`statistic` takes a weight per entry. Whole rows are drawn, or whole clusters."""
    kind = _kinds(evidence)
    sums = evidence.sums.gather(kind, int(kind.max()) + 1)
    weights, clusters = sums.amounts.astype(float), None
    if evidence.cluster is not None:
        everything = np.ones(evidence.entries, bool)
        joint = evidence.two_class(everything, everything).joint
        assert joint is not None
        clusters = Clusters(joint, everything)
    shares = evidence.weights / weights[kind]

    def of_kinds(resampled: Any) -> Any:
        return np.apply_along_axis(lambda one: statistic(one[kind] * shares), -1, resampled)

    sample = CellSample(weights, sums.squares, len(weights), sums, None, clusters, kind)
    return bootstrap(of_kinds, sample, level, resamples, seed)


def _kinds(evidence: OneVsRestData) -> Ints:
    """A code that alike entries share, and that does not depend on their order."""
    entry, label, cell = evidence.sparse_cells
    prints = np.zeros(evidence.entries, np.int64)
    random = np.random.default_rng(0).integers(2**63, size=3 * evidence.size)
    np.add.at(prints, entry, random[3 * label + cell])
    kind: Ints = np.unique(prints, return_inverse=True)[1]
    for column in () if evidence.scores is None else evidence.scores.T:
        if kind.max() + 1 == evidence.entries:
            break
        distinct, ranks = np.unique(column, return_inverse=True)
        kind = np.unique(kind * len(distinct) + ranks, return_inverse=True)[1]
    return kind
