"""Plots to teach with, which belong to no one result."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold._arrays import Array, Bools
from fourfold._typing import Classifier, IntoArray, IntoLabel
from fourfold.analysis._binary_problem import checked_threshold
from fourfold.errors import InputError
from fourfold.evaluation._estimators import EstimatorReader, actual_classes, score_role
from fourfold.evaluation.plots import _lessons, _matrices
from fourfold.evaluation.plots._data import cells_used, f1_surface
from fourfold.inputs._columns import RawColumn, as_frame
from fourfold.inputs._numbers import read_numbers
from fourfold.inputs._settings import flattened
from fourfold.measures._cells import ConfusionCounts
from fourfold.tallies._binary import table_cells

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_MEASURES = ("recall", "specificity", "precision", "npv", "accuracy", "f1")
_GRID = 250  # points along each side of the grid on which the model is asked
_MOST_POINTS = 5000  # more rows than this are thinned for drawing


def plot_cells(*measures: str | Sequence[str], ax: "Axes | None" = None) -> "Axes":
    """Show which cells of the confusion matrix each count measure uses.

    Args:
        *measures: The count measures to show. By default, recall, specificity, precision, NPV,
            accuracy and F1.
        ax: The Matplotlib axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import fourfold as ff
        >>> from matplotlib.figure import Figure
        >>> ax = ff.plot_cells("recall", "precision", ax=Figure().add_subplot())
    """
    axes: Axes = _matrices.cells_used(cells_used(flattened(measures) or _USUAL_MEASURES)).on(ax)
    return axes


def plot_f1(ax: "Axes | None" = None) -> "Axes":
    """Show F1, 2 P R / (P + R), at every precision P and recall R.

    Args:
        ax: The Matplotlib axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import fourfold as ff
        >>> from matplotlib.figure import Figure
        >>> ff.plot_f1(Figure().add_subplot()).get_xlabel()
        'Recall'
    """
    axes: Axes = _lessons.f1_surface(f1_surface(), None).on(ax)
    return axes


def plot_boundary(
    model: Classifier | Callable[[Any], object],
    X: IntoArray,
    y: IntoArray,
    *,
    pos_label: IntoLabel | None = None,
    threshold: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Show where a classifier of two features predicts positive, and each row's outcome.

    Args:
        model: A fitted estimator, or a function from rows like `X` to labels. With a `threshold`,
            a function gives scores instead.
        X: The rows, as a matrix or a frame with two numeric columns.
        y: The actual class of each row.
        pos_label: The positive one of the two classes. Labels such as 0/1 and yes/no need none.
        threshold: Where to cut the model's probabilities or scores. By default, its own predicted
            classes are used.
        ax: The Matplotlib axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import fourfold as ff
        >>> from matplotlib.figure import Figure
        >>> rows, actual = [[0, 1], [1, 0], [2, 2]], [0, 1, 1]
        >>> ax = ff.plot_boundary(lambda X: X[:, 0] > 1.5, rows, actual, ax=Figure().add_subplot())
    """
    truth = actual_classes(y_true=y, pos_label=pos_label)
    sides, reader = truth.classes.sides(), EstimatorReader(truth.classes)
    column = read_numbers(RawColumn("X", X))
    points = column.values
    if points.shape != (truth.size, 2):
        raise InputError(
            f"X must have two features for each of y's {truth.size:,} rows; its shape is "
            f"{points.shape}."
        )
    if column.missing is not None or not np.isfinite(points).all():
        raise InputError("X has a value that is missing or infinite.")

    low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
    pad = np.where(high > low, (high - low) / 15, 0.5)
    across, up = np.linspace(low - pad, high + pad, _GRID).T
    grid = np.column_stack([side.ravel() for side in np.meshgrid(across, up)])
    row_flags = _flags(model, points if as_frame(X) is None else X, reader, threshold)
    grid_flags = _flags(model, _like(X, grid), reader, threshold)
    cell = table_cells(sides.is_positive[truth.actual], row_flags)
    outcomes = {name: points[cell == code] for code, name in enumerate(ConfusionCounts._fields)}
    stride = 1 + len(points) // _MOST_POINTS
    data = {
        "stride": stride,
        "grid": (across, up, grid_flags.reshape(_GRID, _GRID)),
        "points": {name: some[::stride] for name, some in outcomes.items()},
        "counts": {name: len(some) for name, some in outcomes.items()},
        "names": column.names or ("First feature", "Second feature"),
        "positive": sides.positive,
    }
    axes: Axes = _lessons.boundary(data).on(ax)
    return axes


def _flags(model: Any, rows: Any, reader: EstimatorReader, threshold: float | None) -> Bools:
    """Return whether the model predicts the positive class for each row."""
    is_function = not hasattr(model, "predict")
    if is_function and not callable(model):
        raise InputError("model must be a fitted estimator, or a function of the rows.")
    if threshold is None:
        predicted = model(rows) if is_function else model.predict(rows)
        return reader.classes.sides().is_positive[reader.codes(predicted)]
    if not (is_function or score_role(model)):
        raise InputError("This estimator has no scores, so threshold cannot apply.")
    scores = np.asarray(model(rows), float) if is_function else reader.scores(model, rows)
    if scores.shape != (len(rows),) or np.isnan(scores).any():
        raise InputError("The model must give one score, and no missing one, for each row.")
    return scores >= checked_threshold(threshold, score_role(model) == "y_proba")


def _like(features: Any, rows: Array) -> Any:
    """Return the rows as the same kind of frame as `features`, which the model may insist on."""
    if (frame := as_frame(features)) is None:
        return rows
    import narwhals as nw

    columns = dict(zip(frame.columns, rows.T, strict=True))
    return nw.from_dict(columns, backend=frame.implementation).to_native()
