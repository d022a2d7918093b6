"""Making, merging and loading tallies."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal

from fourfold._typing import (
    Direction,
    IntoArray,
    IntoBins,
    IntoColumn,
    IntoData,
    IntoLabel,
    IntoPath,
)
from fourfold._writing import as_path
from fourfold.errors import InputError
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._tally import Tally
from fourfold.inputs._arguments import DataArguments
from fourfold.inputs._rows import tally_rows
from fourfold.inputs._tensors import DeviceScores, reduce_on_device
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._merge import merge_tallies
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._store import load_tally


def tally(
    y_true: IntoColumn,
    y_pred: IntoColumn | None = None,
    *,
    y_score: IntoColumn | None = None,
    y_proba: IntoColumn | None = None,
    y_confidence: IntoColumn | None = None,
    data: IntoData | None = None,
    pos_label: IntoLabel | None = None,
    labels: IntoArray | None = None,
    label_map: Mapping[Any, Any] | None = None,
    loose_labels: bool | None = False,
    label_separator: str | None = None,
    abstain: IntoLabel | IntoArray | None = None,
    unknown: Literal["error", "abstain"] | None = "error",
    score_order: IntoArray | None = None,
    positive_when: Direction | None = "higher",
    count: IntoColumn | None = None,
    sample_weight: IntoColumn | None = None,
    cluster: IntoColumn | None = None,
    score_bins: IntoBins | None = None,
    missing: Literal["error", "drop"] | None = "error",
) -> Tally:
    """Reduce rows to a tally, which can be merged, saved and evaluated later.

    The arguments mean what they do in `evaluate`, which explains them in full. A batch may hold
    one class only, or no rows.

    Args:
        y_true: The actual class of each row or, for many labels, a list of them in each row or a
            matrix of 0 and 1.
        y_pred: The predicted class of each row, or its labels in the same form as `y_true`.
        y_score: Real numbers that rank the rows, with a column per class if there are many.
        y_proba: The probability of the positive class, or a column per class or label.
        y_confidence: The probability of the class in `y_pred`.
        data: A frame, a dict of columns, a `join` or a file, whose columns the other
            arguments may then name.
        pos_label: The positive one of two classes. Labels such as 0/1 and yes/no need none.
        labels: The classes, in their order. Any other label is an error.
        label_map: A dict from a label as written to the one it stands for, or None for missing.
        loose_labels: Whether to ignore case, spacing and a closing full stop in labels.
        label_separator: What joins the labels of a row that has several, as "|" does in "a|b".
        abstain: The predictions that mean no answer. Such rows stay, and count as wrong.
        unknown: "abstain" takes a prediction that is none of the classes as no answer.
        score_order: The words in `y_score`, from the lowest to the highest.
        positive_when: "lower" if low scores mean positive.
        count: How many identical rows each row stands for.
        sample_weight: Each row's sampling weight.
        cluster: Which patient, customer or the like each row is from, if rows repeat them.
        score_bins: A number of equal bins for probabilities, or the edges for any scores. Memory
            is then constant.
        missing: "drop" leaves out the rows with a missing value, which are otherwise an error.

    Returns:
        The tally. That of predicted classes without clusters is a `Confusion`.

    Examples:
        >>> tally([1, 1, 0], [1, 0, 0])
        Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    rows = DataArguments(
        y_true=y_true,
        y_pred=y_pred,
        y_score=y_score,
        y_proba=y_proba,
        y_confidence=y_confidence,
        data=data,
        pos_label=pos_label,
        labels=labels,
        label_map=label_map,
        loose_labels=loose_labels,
        label_separator=label_separator,
        abstain=abstain,
        unknown=unknown,
        score_order=score_order,
        positive_when=positive_when,
        count=count,
        sample_weight=sample_weight,
        cluster=cluster,
        score_bins=score_bins,
        missing=missing,
    )
    reduced = reduce_on_device(rows, is_whole=False) or tally_rows(rows, is_whole=False)
    return public_tally(reduced.tally() if isinstance(reduced, DeviceScores) else reduced)


def merge(tallies: Iterable[Tally] | Tally, /, *more: Tally) -> Tally:
    """One tally from many, the same as if their rows had been tallied together.

    They must be alike in labels, weighting, clustering, and the type and direction of score.

    Args:
        tallies: The tallies, in a list or any other iterable, or the first of them.
        *more: Further tallies, so that `merge(a, b)` is `merge([a, b])`.

    Returns:
        A new tally. Those given do not change.

    Examples:
        >>> merge(tally(actual, predicted) for actual, predicted in [([1], [1]), ([0, 1], [0, 0])])
        Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    parts = []
    given = chain(tallies if isinstance(tallies, Iterable) else [tallies], more)
    for number, part in enumerate(given, 1):
        if not isinstance(part, Tally):
            raise InputError(
                f"Only tallies can be merged, and item {number} is of type {type(part).__name__}. "
                "Make each with fourfold.tally or fourfold.load."
            )
        parts.append(part._data)
    return public_tally(merge_tallies(parts))


def load(path: IntoPath) -> Tally:
    """Open a tally that `Tally.save` wrote, in this release or an earlier one. It runs no code.

    Args:
        path: The saved file.

    Returns:
        The tally, ready for `evaluate` or `merge`.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     tally([1, 1, 0], [1, 0, 0]).save(f"{folder}/monday.tally")
        ...     load(f"{folder}/monday.tally")
        Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    return public_tally(load_tally(as_path(path)))


def public_tally(data: AnyTally) -> Tally:
    """Wrap tallied data as a `Confusion` if they are a matrix of counts, else as a `Tally`."""
    return (Confusion if isinstance(data, PairTally) else Tally)._holding(data)
