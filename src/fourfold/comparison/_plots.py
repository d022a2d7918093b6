"""The plot of a measure in each fold."""

from collections.abc import Hashable, Mapping, Sequence

from fourfold.display._canvas import QUIET, Axes, Drawing, legend
from fourfold.display._entries import estimate_entry
from fourfold.display._forest import MOST_ROWS, Row, forest
from fourfold.uncertainty._estimate import Estimate


def by_fold(
    series: Mapping[Hashable, tuple[Sequence[float], Estimate]], axis_label: str
) -> Drawing:
    """Draw each model's value in every fold, beneath its estimate over all the folds."""
    rows = [Row(name, estimate_entry(estimate)) for name, (_, estimate) in series.items()]
    _, first = next(iter(series.values()))
    estimates = forest(rows, "Each fold, and all together", axis_label, first.confidence_level)

    def paint(ax: Axes) -> None:
        estimates.paint(ax)
        for place, (values, _) in enumerate(list(series.values())[:MOST_ROWS]):
            look = dict(color=QUIET, markersize=9, alpha=0.7, label="" if place else "one fold")
            ax.plot(values, [place + 0.22] * len(values), "|", **look)
        ax.autoscale(axis="x")
        legend(ax, place="below")

    caption = "The folds share training rows, so their spread understates the uncertainty."
    size = estimates.size[0], estimates.size[1] + 0.3 + 0.23 * min(len(rows), MOST_ROWS)
    return Drawing(paint, size, estimates.title, caption)
