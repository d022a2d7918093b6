"""The gate: checks users' rows and reduces them to a tally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._wording import argument, counted, is_command
from fourfold.errors import InputError
from fourfold.inputs._arguments import DataArguments, Output, lower_is_positive, only_output
from fourfold.inputs._bins import Bins
from fourfold.inputs._clusters import encode_clusters
from fourfold.inputs._columns import Column
from fourfold.inputs._engines import as_engine
from fourfold.inputs._fetching import (
    condensed_columns,
    output_key,
    refuse_own_truth,
    whole_columns,
    wishes,
)
from fourfold.inputs._headings import named_alike
from fourfold.inputs._label_sets import label_sets
from fourfold.inputs._labels import encode_labels
from fourfold.inputs._lookup import Source
from fourfold.inputs._matrices import class_scores, refuse_headings
from fourfold.inputs._numbers import clipped, counts_in, weights_in
from fourfold.inputs._scores import as_probability, confidence_in, graded, scaled, with_fillers
from fourfold.inputs._settings import number
from fourfold.inputs._sources import names_in, open_source
from fourfold.inputs._spellings import say_missing_words
from fourfold.inputs._vocabulary import Vocabulary
from fourfold.tallies._checked import CheckedRows
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._scores import Scale
from fourfold.tallies._weight_sums import WeightSums


class _Model(NamedTuple):
    """One model's columns. It has predictions, numbers or both."""

    role: str
    predicted: Column | None
    numbers: Column | None


class _Coded(NamedTuple):
    classes: Classes
    actual: Ints
    predicted: Ints | None
    numbers: Array | None


def tally_rows(rows: DataArguments, is_whole: bool) -> AnyTally:
    """Unless these rows are the whole, a class that they lack may come in another batch."""
    return check_rows(rows, [only_output(rows)], is_whole=is_whole, condense=True)[0][0].tally()


def check_rows(
    rows: DataArguments,
    outputs: Sequence[Output],
    keys: Mapping[str, Any] | None = None,
    is_whole: bool = True,
    condense: bool = False,
    is_literal: bool = False,
) -> tuple[list[CheckedRows], dict[str, list[Column]]]:
    """Each output's rows, and the columns of any `keys`. A dropped row goes from them all.

    If the caller can do with a row for all that are alike, files and engines `condense` theirs.
    Labels that an estimator will see too must be taken as they are, which is `is_literal`.
    """
    directions = [lower_is_positive(output) for output in outputs]
    drop, wished, keys = rows.drops_missing, wishes(rows, outputs), keys or {}
    if rows.score_order is not None and all(output.role != "y_score" for output in outputs):
        raise InputError(f"{argument('score_order')} is the order of {argument('y_score')}.")
    wanted = names_in(*(wish.value for wish in wished.values()), *keys.values())
    source = as_engine(rows.data) or open_source(rows.data, wanted)
    vocabulary = Vocabulary.of(rows, from_text=source is not None and source.is_text)
    unmatched = 0
    if source is not None:
        refuse_own_truth(wished, source)
        if vocabulary.separator is not None:
            source.keep_blank_rows()
        unmatched = source.unmatched(drop)
    bins = None
    if rows.score_bins is not None:
        cut = None if rows.threshold is None else number(rows.threshold, "threshold")
        bins = Bins.of(rows.score_bins, outputs[0].role, directions[0], cut)
    small = condensed_columns(rows, wished, keys, source, bins, vocabulary) if condense else None
    columns, known_mass = small or (whole_columns(rows, wished, keys, source, vocabulary), None)

    if not is_literal:
        labelled = [key for key, wish in wished.items() if wish.role in ("y_true", "y_pred")]
        read = vocabulary.read([columns[key] for key in labelled], is_whole)
        columns.update(zip(labelled, read, strict=True))
    say_missing_words([column for key, column in columns.items() if isinstance(key, tuple)])
    for place, output in enumerate(outputs):
        key = output_key(place, output.role)
        if output.role == "y_score":
            columns[key] = graded(columns[key], rows.score_order)
        if output.predicted is not None:
            predicted = columns[output_key(place, "y_pred")]
            columns[key] = with_fillers(columns[key], predicted, output.role)
    columns, sums, dropped = usable_rows(columns, drop, known_mass)

    actual, is_sets = columns["y_true"], columns["y_true"].values.ndim > 1
    models = [_model(columns, place, output.role) for place, output in enumerate(outputs)]
    if is_sets:
        coded = [_sets(actual, model, vocabulary) for model in models]
    else:
        with_columns = set.intersection(
            *(_others(source, x, vocabulary.pos_label) for x in outputs)
        )
        coded = _classes(actual, models, vocabulary, with_columns, is_whole)
    cluster, names = encode_clusters(columns["cluster"]) if "cluster" in columns else (None, None)
    design = sums, cluster, names, dropped + unmatched, actual.rows, is_sets, actual.kept
    checked = []
    for place, (model, (classes, codes, predicted_codes, numbers)) in enumerate(
        zip(models, coded, strict=True)
    ):
        if numbers is None or model.numbers is None:
            assert predicted_codes is not None
            checked.append(CheckedRows(classes, None, codes, predicted_codes, *design))
            continue
        scale = Scale(
            dtype=numbers.dtype.name,
            lower_is_positive=directions[place],
            probabilities=model.role != "y_score",
            # The confidence in one of two classes has become a probability, unless this is a part.
            is_confidence=model.role == "y_confidence" and not (is_whole and classes.is_two_class),
            is_clipped=model.numbers is not columns[output_key(place, model.role)],
        )
        numbers, scale = scaled(numbers, model.numbers, scale, bins, is_whole)
        checked.append(CheckedRows(classes, scale, codes, numbers, *design, predicted_codes))
        may_grow = not (is_whole or classes.declared) and len(classes.labels) < numbers.shape[-1]
        if numbers.ndim > 1 and actual.rows and not (is_sets or may_grow):
            classes.require_columns(numbers.shape[1], model.numbers.given.name)
    of_keys = [(key[0], column) for key, column in columns.items() if isinstance(key, tuple)]
    return checked, {role: [x for key, x in of_keys if key == role] for role in keys}


def _model(columns: Mapping[Any, Column], place: int, role: str) -> _Model:
    numbers = None if role == "y_pred" else columns[output_key(place, role)]
    if numbers is not None and role != "y_score":
        numbers = clipped(numbers)
    return _Model(role, columns.get(output_key(place, "y_pred")), numbers)


def _sets(actual: Column, model: _Model, vocabulary: Vocabulary) -> _Coded:
    """For rows that have any number of labels."""
    if model.role == "y_confidence":
        raise InputError(f"{argument('y_confidence')} needs one predicted class for each row.")
    named = vocabulary.pos_label, vocabulary.declared
    predicted = label_sets(actual, model.predicted, "y_pred", *named) if model.predicted else None
    if model.numbers is None:
        assert predicted is not None
        return _Coded(*predicted, None)
    classes, codes, numbers = label_sets(actual, model.numbers, model.role, *named)
    if predicted and predicted[0].labels != classes.labels:
        raise InputError(
            f"The columns of {argument('y_pred')} and {argument(model.role)} have different names. "
            f"Name those of {argument('y_true')} too, or give {argument('labels')}."
        )
    return _Coded(classes, codes, predicted[2] if predicted else None, numbers)


def _classes(
    actual: Column,
    models: list[_Model],
    vocabulary: Vocabulary,
    with_columns: set[str],
    is_whole: bool,
) -> list[_Coded]:
    """For rows that have one class each."""
    labelled = [actual, *(model.predicted for model in models if model.predicted)]
    scored = [x.numbers if x.role != "y_confidence" else None for x in models]
    two = any(column and column.values.ndim == 1 for column in scored)
    named = vocabulary.pos_label, vocabulary.declared
    seen, (codes, *predictions) = encode_labels(labelled, *named, two, with_columns, is_whole)
    read = [
        class_scores(column, seen, model.role == "y_proba") if column else (seen, None)
        for column, model in zip(scored, models, strict=True)
    ]
    # A matrix may name classes that no row has, or settle which of two is positive.
    classes = max((x for x, _ in read), key=lambda x: (len(x.labels), x.pos_label is not None))
    if classes.labels != seen.labels:
        code = classes.recoding(seen.labels)
        codes, predictions = code[codes], [code[predicted] for predicted in predictions]
    coded = []
    for (own, numbers), model in zip(read, models, strict=True):
        predicted = predictions.pop(0) if model.predicted else None
        its = replace(classes, may_abstain=vocabulary.may_abstain and predicted is not None)
        if model.numbers and model.role == "y_confidence":
            assert predicted is not None
            numbers = confidence_in(model.numbers)
            if is_whole and classes.is_two_class:
                numbers = as_probability(model.numbers, classes, codes, predicted)
        elif model.numbers and own.labels != classes.labels:
            refuse_headings(model.numbers, classes.labels)
        coded.append(_Coded(its, codes, predicted, numbers))
    return coded


def _others(source: Source | None, output: Output, pos_label: Label | None) -> set[str]:
    """If the probabilities are named after the positive class, the labels with such a column."""
    if source is None or pos_label is None or output.role != "y_proba":
        return set()
    is_named = isinstance(output.value, str)
    return named_alike(output.value, str(pos_label), source.columns) if is_named else set()


def usable_rows(
    columns: dict[Any, Column], drop: bool, known: WeightSums | None = None
) -> tuple[dict[Any, Column], WeightSums | None, int]:
    """The rows that count, their mass, and how many were dropped for a missing value.

    Rows that have been condensed come with a `known` mass.
    """
    count = counts_in(columns["count"]) if "count" in columns else None
    weight = weights_in(columns["sample_weight"]) if "sample_weight" in columns else None
    gapped = {key: column for key, column in columns.items() if column.missing is not None}
    is_plain = count is None and weight is None and known is None
    if is_plain and not gapped:
        return columns, None, 0

    keep = np.ones(next(iter(columns.values())).rows, bool)
    sums = known or WeightSums.of_rows(len(keep), count, weight)
    keep &= sums.amounts > 0  # such a row is as good as deleted, whatever else it holds
    incomplete = np.zeros(len(keep), bool)
    for key, column in gapped.items():
        gaps = keep & column.missing
        if gaps.any() and not drop:
            gap_count = int((known.rows[gaps] if known else gaps).sum())
            _refuse_missing(column, gaps, gap_count, str(key).startswith("y_pred"))
        incomplete |= gaps
    dropped = int(sums.rows[incomplete].sum())
    keep &= ~incomplete
    if not keep.all():
        columns, sums = {role: one.keep(keep) for role, one in columns.items()}, sums.take(keep)
    return columns, None if is_plain else sums, dropped


def _refuse_missing(column: Column, gaps: Bools, gap_count: int, is_prediction: bool) -> None:
    row = int(gaps.argmax())
    heading = column.heading(column.gap_in(row)) if column.gap_in else ""
    blank = argument("abstain", "" if is_command() else [None])
    advice = f" If the model gave no answer there, give {blank}." if is_prediction else ""
    raise InputError(
        f"{column.given.name} has {counted(gap_count, 'missing value')}, "
        f"{'the first ' if gap_count > 1 else ''}at {column.place(row)}{heading}. "
        f"Fill in such rows, or leave them out with {argument('missing', 'drop')}."
        + (advice if column.values.ndim == 1 else "")
    )
