"""Ways in which a result on many classes or labels can mislead."""

from collections.abc import Iterator

import numpy as np

from fourfold._wording import amount, argument, counted, listed, percent, quoted
from fourfold.analysis._baselines import many_baselines
from fourfold.analysis._calibration_findings import many_calibration_findings
from fourfold.analysis._estimates import FEW_ROWS
from fourfold.analysis._finding import FEW_CLUSTERS, Finding, settled, similar_names, span
from fourfold.analysis._many_estimates import estimate_many
from fourfold.analysis._many_study import ManyStudy
from fourfold.inputs.files._cells import MISSING_WORDS
from fourfold.measures._registry import request
from fourfold.tallies._classes import tidied
from fourfold.tallies._kernels import distinct_pairs, sums_by
from fourfold.tallies._many import ManyClasses
from fourfold.uncertainty._sample import effective_count


def many_findings(study: ManyStudy) -> tuple[Finding, ...]:
    """The gravest first."""
    evidence = study.evidence
    found = [*_of_names(study), *(_of_sets if study.is_of_sets else _of_classes)(study)]
    if study.has_table:
        cells = study.tables.amounts
        if (unused := (study.support > 0) & (cells[:, 0] + cells[:, 2] == 0)).any():
            message = (
                f"There are rows, but no predictions, of {study.named(unused)}. Such a "
                f"{study.noun} has no precision, so the averages of precision leave it out, and "
                "look the better."
            )
            found.append(Finding("never_predicted", message))
    if evidence.has_probabilities:
        found += many_calibration_findings(study)
    if evidence.origin == "observed":
        found += _of_sample(study)
    return settled(found, evidence.mass.total_rows, evidence.dropped)


def _of_names(study: ManyStudy) -> Iterator[Finding]:
    texts = [label for label in study.evidence.labels if isinstance(label, str)]
    yield from similar_names(texts, "labels")
    words = [label for label in texts if tidied(label) in ("", *MISSING_WORDS)]
    if words and not study.evidence.is_declared:
        yield Finding(
            "label_looks_missing",
            f"The label {quoted(words[0])} is counted as a class. If it means that the class is "
            "not known, leave those values empty. If it is a class, list it in "
            f"{argument('labels')}.",
        )


def _of_sets(study: ManyStudy) -> Iterator[Finding]:
    evidence = study.evidence
    rows = evidence.actual // evidence.size
    if evidence.mass.total_rows >= FEW_ROWS and np.array_equal(rows, np.arange(evidence.entries)):
        yield Finding(
            "looks_one_hot",
            "Every row has exactly one actual label, but each label is judged on its own. If "
            f"they are classes, give {argument('y_true')} as one column.",
        )


def _of_classes(study: ManyStudy) -> Iterator[Finding]:
    evidence = study.evidence
    assert isinstance(evidence, ManyClasses)
    kappa = estimate_many(study, request("kappa"))
    if np.count_nonzero(study.support) > 1 and (kappa.value <= 1e-12 or kappa.low <= 0):
        hint = " Check the order of the columns." * (evidence.scores is not None)
        yield Finding(
            "no_better_than_chance",
            f"These data do not show that it beats guessing: kappa is {span(kappa)}, and guessing "
            f"gets 0.{hint}",
        )
    accuracy = estimate_many(study, request("accuracy")).value
    best = many_baselines(study)["majority"]
    if accuracy < best["accuracy"] - 1e-11:
        yield Finding(
            "accuracy_below_majority",
            f"Accuracy is {percent(accuracy)}, below the {percent(best['accuracy'])} of always "
            f"predicting {quoted(evidence.labels[study.support.argmax()])}. Judge by what each "
            "kind of error costs.",
        )
    if evidence.scores is not None:
        top = evidence.of_class(evidence.predicted)[:, None]
        is_tied = np.count_nonzero(evidence.scores == top, axis=1) > 1
        if tied := int(evidence.mass.rows[is_tied].sum()):
            yield Finding(
                "tied_top_class",
                f"In {counted(tied, 'row')}, classes tie for the top. The prediction is then the "
                f"first of them in this order: {listed(evidence.labels)}.",
            )


def _of_sample(study: ManyStudy) -> Iterator[Finding]:
    evidence, included = study.evidence, study.included
    tables = evidence.counted.tables.apply(lambda cells: cells[:, :2].sum(axis=1))
    if (small := included & (tables.rows < FEW_ROWS)).any():
        yield Finding(
            "small_sample",
            f"There are fewer than {FEW_ROWS} rows of {study.named(small)}. Such a {study.noun} "
            "has wide intervals, and counts in full in a macro average.",
        )
    elif tables.weights is not None and tables.squares is not None:
        worth = effective_count(tables.weights, tables.squares)
        if (uneven := included & (worth < FEW_ROWS - 1e-6)).any():
            yield Finding(
                "small_effective_sample",
                f"A few heavy weights dominate: the rows of {study.named(uneven)} tell less "
                f"than {FEW_ROWS} equal rows would.",
            )
    if evidence.cluster is not None:
        entry, label, _ = (array[evidence.marks.cell < 2] for array in evidence.marks)
        _, label, piece = distinct_pairs(evidence.cluster[entry], label, evidence.size)
        weights = sums_by(piece, evidence.weights[entry])
        worth = effective_count(*(sums_by(label, weights**x, evidence.size) for x in (1, 2)))
        code = int(np.where(worth > 0, worth, np.inf).argmin())
        if 0 < worth[code] < FEW_CLUSTERS - 1e-6:
            yield Finding(
                "few_clusters",
                f"The rows of {quoted(evidence.labels[code])} are worth {amount(worth[code])} "
                "clusters of equal size, so the intervals are wide and only approximate.",
            )
