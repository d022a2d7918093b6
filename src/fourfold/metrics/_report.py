"""The table of precision, recall and F1 for each label, as text or as a dict."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold._typing import IntoArray
from fourfold.errors import InputError
from fourfold.inputs._labels import MOST_LABELS
from fourfold.inputs._settings import limited, whole
from fourfold.metrics._conventions import warn
from fourfold.metrics._decisions import Indicators, read_decisions
from fourfold.metrics._rates import PRECISION_RECALL_F, CountsToAverage

_HEADINGS = ("precision", "recall", "f1-score", "support")


def classification_report(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    target_names: Iterable[object] | None = None,
    sample_weight: IntoArray | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> str | dict[str, Any]:
    """Precision, recall, F1 and support for each label and on average.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted.
        target_names: The name to show for each label, in the same order.
        sample_weight: The weight of each row. By default every row weighs 1.
        digits: The number of decimals in the text.
        output_dict: Whether to return a dict of unrounded numbers in place of the text.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        The table as text or, with `output_dict`, a dict of its rows by name. Each row is a dict of
        "precision", "recall", "f1-score" and "support", but "accuracy" is a float. For a matrix of
        labels, or if `labels` leaves out a class, "micro avg" replaces "accuracy".

    Examples:
        >>> classification_report(["a", "b", "b"], ["a", "b", "a"], output_dict=True)["b"]["recall"]
        0.5
    """
    whole(digits, "digits", least=0)
    decisions = read_decisions(y_true, y_pred, sample_weight)
    chosen = decisions.chosen(labels)
    target_names = limited(target_names, "target_names", MOST_LABELS)
    names = [str(label) for label in (chosen if target_names is None else target_names)]
    if len(names) != len(chosen):
        fault = f"There are {len(chosen)} labels, but {len(names)} target_names."
        if labels is None:
            raise InputError(f"{fault} Say which they are for with labels.")
        warn(fault, UserWarning)

    by_label = CountsToAverage.of(decisions, chosen, 1, None, zero_division)
    support = by_label.cells.positives
    columns = [np.asarray(by_label.value(rate)) for rate in PRECISION_RECALL_F]
    rows = list(zip(names, zip(*columns, support, strict=True), strict=False))
    averages = ["micro", "macro", "weighted"]
    if isinstance(decisions, Indicators):
        averages.append("samples")
        has_accuracy = False
    else:  # over all the classes, each micro average equals accuracy
        has_accuracy = set(decisions.labels.tolist()) <= set(chosen.tolist())
    means = []
    for average in averages:
        counts = CountsToAverage.of(decisions, chosen, 1, average, zero_division)
        name = "accuracy" if average == "micro" and has_accuracy else f"{average} avg"
        means.append((name, (*map(counts.value, PRECISION_RECALL_F), support.sum())))
    if not output_dict:
        return _text(rows, means, digits, has_accuracy)
    report: dict[str, Any] = {
        name: dict(zip(_HEADINGS, map(float, row), strict=True)) for name, row in (*rows, *means)
    }
    if has_accuracy:
        report["accuracy"] = report["accuracy"]["precision"]
    return report


def _text(rows: list[Any], means: list[Any], digits: int, has_accuracy: bool) -> str:
    """Lay the report out exactly as scikit-learn does, because programs parse its text."""
    width = max(digits, *(len(name) for name, _ in (*rows, *means)))

    def line(name: str, cells: Iterable[object]) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def figures(name: str, row: Any, is_accuracy: bool = False) -> str:
        precision, recall, f1 = (f"{rate:.{digits}f}" for rate in row[:3])
        if is_accuracy:  # the three are equal, so it is shown once
            precision = recall = ""
        return line(name, [precision, recall, f1, row[3]])

    (micro_name, micro_row), *others = means
    body = "".join(figures(name, row) for name, row in rows)
    footer = figures(micro_name, micro_row, is_accuracy=has_accuracy)
    footer += "".join(figures(name, row) for name, row in others)
    return "\n".join([line("", _HEADINGS), body, footer])
