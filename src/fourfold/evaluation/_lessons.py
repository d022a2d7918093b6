"""Plots to teach with, which belong to no one result."""

from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools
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

_USUAL = ("recall", "specificity", "precision", "npv", "accuracy", "f1")
_GRID = 250  # points along each side
_MOST_POINTS = 5000  # that are drawn


def plot_cells(*measures: str, ax: Any = None) -> Any:
    """Show which cells of the confusion matrix each count measure uses. Returns the axes.

    >>> import fourfold as ff
    >>> from matplotlib.figure import Figure
    >>> ax = ff.plot_cells("recall", "precision", ax=Figure().add_subplot())
    """
    return _matrices.cells_used(cells_used(flattened(measures) or _USUAL)).on(ax)


def plot_f1(ax: Any = None) -> Any:
    """Show F1, 2 P R / (P + R), at every precision P and recall R. Returns the axes.

    >>> import fourfold as ff
    >>> from matplotlib.figure import Figure
    >>> ff.plot_f1(Figure().add_subplot()).get_xlabel()
    'Recall'
    """
    return _lessons.f1_surface(f1_surface(), None).on(ax)


def plot_boundary(
    model: Any,
    X: Any,
    y: Any,
    *,
    pos_label: Any = None,
    threshold: float | None = None,
    ax: Any = None,
) -> Any:
    """Show where a classifier of two features predicts positive, and each row's outcome.

    `model` is a fitted estimator, or a function from rows like `X` to labels. With a `threshold`,
    the estimator's probabilities or scores are cut there, and a function gives scores. Returns
    the axes.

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

    def flags(rows: Any) -> Bools:
        is_function = not hasattr(model, "predict")
        if is_function and not callable(model):
            raise InputError("model must be a fitted estimator, or a function of the rows.")
        if threshold is None:
            return sides.is_positive[reader.codes((model if is_function else model.predict)(rows))]
        if not (is_function or score_role(model)):
            raise InputError("This estimator has no scores, so threshold cannot apply.")
        scores = np.asarray(model(rows), float) if is_function else reader.scores(model, rows)
        if scores.shape != (len(rows),) or np.isnan(scores).any():
            raise InputError("The model must give one score, and no missing one, for each row.")
        return scores >= checked_threshold(threshold, score_role(model) == "y_proba")

    low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
    pad = np.where(high > low, (high - low) / 15, 0.5)
    across, up = np.linspace(low - pad, high + pad, _GRID).T
    grid = np.column_stack([side.ravel() for side in np.meshgrid(across, up)])
    cell = table_cells(sides.is_positive[truth.actual], flags(points if as_frame(X) is None else X))
    outcomes = {name: points[cell == code] for code, name in enumerate(ConfusionCounts._fields)}
    stride = 1 + len(points) // _MOST_POINTS
    data = {
        "stride": stride,
        "grid": (across, up, flags(_like(X, grid)).reshape(_GRID, _GRID)),
        "points": {name: some[::stride] for name, some in outcomes.items()},
        "counts": {name: len(some) for name, some in outcomes.items()},
        "names": column.names or ("First feature", "Second feature"),
        "positive": sides.positive,
    }
    return _lessons.boundary(data).on(ax)


def _like(features: Any, rows: Array) -> Any:
    """A model that learnt from a frame expects one, with the same columns."""
    if (frame := as_frame(features)) is None:
        return rows
    import narwhals as nw

    columns = dict(zip(frame.columns, rows.T, strict=True))
    return nw.from_dict(columns, backend=frame.implementation).to_native()
