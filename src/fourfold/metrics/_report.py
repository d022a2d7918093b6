"""`classification_report`"""

from typing import Any

from fourfold.errors import InputError
from fourfold.inputs._settings import whole
from fourfold.metrics._conventions import warn
from fourfold.metrics._decisions import Sets, decisions
from fourfold.metrics._rates import USUAL, Scores

_HEADINGS = ("precision", "recall", "f1-score", "support")


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Precision, recall, F1 and support for each label and on average, as text or as a dict.

    >>> classification_report(["a", "b", "b"], ["a", "b", "a"], output_dict=True)["b"]["recall"]
    0.5
    """
    whole(digits, "digits", least=0)
    found = decisions(y_true, y_pred, sample_weight)
    chosen = found.chosen(labels)
    names = [str(label) for label in (chosen if target_names is None else target_names)]
    if len(names) != len(chosen):
        fault = f"There are {len(chosen)} labels, but {len(names)} target_names."
        if labels is None:
            raise InputError(f"{fault} Say which they are for with labels.")
        warn(fault, UserWarning)

    each = Scores.of(found, chosen, 1, None, zero_division)
    support = each.cells.positives
    rows = list(zip(names, zip(*map(each.value, USUAL), support, strict=True), strict=False))
    is_sets = isinstance(found, Sets)
    has_all = not is_sets and set(found.labels.tolist()) <= set(chosen.tolist())
    means = []
    for average in ("micro", "macro", "weighted", *["samples"] * is_sets):
        scores = Scores.of(found, chosen, 1, average, zero_division)
        name = "accuracy" if average == "micro" and has_all else f"{average} avg"
        means.append((name, (*map(scores.value, USUAL), support.sum())))
    if not output_dict:
        return _text(rows, means, digits, has_all)
    report: dict[str, Any] = {
        name: dict(zip(_HEADINGS, map(float, row), strict=True)) for name, row in (*rows, *means)
    }
    return report | ({"accuracy": report["accuracy"]["precision"]} if has_all else {})


def _text(rows: list[Any], means: list[Any], digits: int, has_accuracy: bool) -> str:
    """Laid out as scikit-learn's is, since people parse it."""
    width = max(digits, *(len(name) for name, _ in (*rows, *means)))

    def line(name: str, cells: Any) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def figures(name: str, row: Any, blanks: int = 0) -> str:
        rates = [f"{rate:.{digits}f}" for rate in row[blanks:3]]
        return line(name, [*[""] * blanks, *rates, row[3]])

    averages = [
        figures(means[0][0], means[0][1], 2 * has_accuracy),
        *(figures(*one) for one in means[1:]),
    ]
    return "\n".join(
        [line("", _HEADINGS), "".join(figures(*one) for one in rows), "".join(averages)]
    )
