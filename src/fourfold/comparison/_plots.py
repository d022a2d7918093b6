"""The plot of a measure in each fold."""

from collections.abc import Mapping, Sequence
from typing import Any

from fourfold.display._canvas import (
    QUIET,
    Axes,
    Drawing,
    legend,
)
from fourfold.display._forest import MOST_ROWS, Row, forest


def by_fold(
    series: Mapping[Any, tuple[Sequence[float], Mapping[str, Any]]], across: str
) -> Drawing:
    """For each model, its folds' values and its estimate over them all."""
    level = next(iter(series.values()))[1]["confidence_level"]
    rows = [Row(name, entry) for name, (_, entry) in series.items()]
    estimates = forest(rows, "Each fold, and all together", across, level)

    def paint(ax: Axes) -> None:
        estimates.paint(ax)
        for place, (values, _) in enumerate(list(series.values())[:MOST_ROWS]):
            look = dict(color=QUIET, markersize=9, alpha=0.7, label="one fold" * (not place))
            ax.plot(values, [place + 0.22] * len(values), "|", **look)
        ax.autoscale(axis="x")
        legend(ax, place="below")

    caption = "The folds share training rows, so their spread understates the uncertainty."
    size = estimates.size[0], 1.9 + 0.5 * len(rows)
    return Drawing(paint, size, estimates.title, caption)
