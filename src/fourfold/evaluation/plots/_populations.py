"""A population split by the truth and by the test."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from fourfold._wording import amount, counted
from fourfold.display._canvas import (
    CELL_COLOURS,
    CELL_NAMES,
    INK,
    QUIET,
    Axes,
    Drawing,
    bare,
    cell_count,
    legend,
    swatch,
)
from fourfold.display._text import shortened


def tree(cells: Mapping[str, float], labels: Mapping[str, Any]) -> Drawing:
    def paint(ax: Axes) -> None:
        bare(ax, 4, 3)

        def node(x: float, y: float, count: float, words: str, fill: str = "#f5f7fa") -> None:
            ink = "white" if fill in (CELL_COLOURS["tp"], CELL_COLOURS["fn"]) else INK
            box = dict(boxstyle="round,pad=0.45", facecolor=fill, edgecolor="#cbd2d9")
            text = f"{amount(count)}\n{words}"
            ax.text(x, y, text, ha="center", va="center", color=ink, bbox=box, size=9.5)

        line = partial(ax.plot, color=QUIET, linewidth=1)
        node(2, 0.35, sum(cells.values()), "cases")
        for x, side, pair in ((1, "positive", ("tp", "fn")), (3, "negative", ("fp", "tn"))):
            name = shortened(side if labels[side] is None else labels[side], 18)
            line([2, x], [0.35, 1.3])
            node(x, 1.3, sum(cells[cell] for cell in pair), f"actually {name}")
            for shift, cell, result in zip(
                (-0.5, 0.5), pair, ("flagged", "not flagged"), strict=True
            ):
                line([x, x + shift], [1.3, 2.3])
                node(x + shift, 2.3, cells[cell], result, CELL_COLOURS[cell])
                words = CELL_NAMES[cell].replace(" ", "\n")
                ax.text(x + shift, 2.65, words, ha="center", va="top", size=9, color=QUIET)

    caption = (
        "The cases, split first by the truth and then by the test. To see what a flag means, set "
        "the two flagged groups against each other."
    )
    return Drawing(paint, (4.8, 4.0), "Natural frequencies", caption)


def icons(cells: Mapping[str, float]) -> Drawing:
    order = "tp", "fn", "fp", "tn"
    counts = np.array([cells[cell] for cell in order], float)
    # Where the positives would be lost among them, the true negatives are left out.
    is_zoomed = bool(0 < counts[:2].sum() < counts.sum() / 2000)
    counts[3] *= not is_zoomed
    total = counts.sum()
    is_whole = total <= 10_000 and all(isinstance(count, int) for count in cells.values())
    rarest = counts[counts > 0].min() / total
    number = int(total) if is_whole else 1000 if rarest >= 0.001 else 10_000
    number = round(total) if is_zoomed and 10 < total <= 10_000 else number
    exact = counts * number / total
    squares = np.floor(exact + 1e-9).astype(int)
    squares[np.argsort(squares - exact, kind="stable")[: number - squares.sum()]] += 1
    across = {1000: 40, 10_000: 100}.get(number, int(np.ceil(np.sqrt(number))))
    down = -(-number // across)
    marked = squares[:3].sum()
    corner = across if marked > number / 4 else int(np.ceil(np.sqrt(marked * across / down)))

    def paint(ax: Axes) -> None:
        from matplotlib.patches import Rectangle

        bare(ax, across, down)
        ax.set_aspect("equal")
        rest = np.arange(across * down).reshape(down, across)
        block = rest[:, :corner].ravel()[: squares[:3].sum()]  # a strip would be hard to see
        places = np.r_[block, np.setdiff1d(rest, block)][:number]
        for cell, own in zip(order, np.split(places, squares.cumsum()[:-1]), strict=True):
            runs = np.split(own, np.flatnonzero((np.diff(own) != 1) | (own[1:] % across == 0)) + 1)
            for run in filter(len, runs):
                row, left = divmod(run[0], across)
                ax.add_patch(Rectangle((left, row), len(run), 1, color=CELL_COLOURS[cell], lw=0))
            unseen = ", not drawn" * bool(cells[cell] and not len(own))
            swatch(ax, CELL_COLOURS[cell], cell_count(cell, cells[cell]) + unseen)
        gap = dict(color="white", linewidth=min(50 / across, 2.5), zorder=2)
        ax.vlines(range(across + 1), 0, down, **gap)
        ax.hlines(range(down + 1), 0, across, **gap)
        legend(ax, place="under", columns=2 - is_zoomed)

    each = "one case" if abs(total / number - 1) < 0.05 else counted(total / number, "case")
    caption = "Blue and orange squares are flagged, but only the blue ones rightly."
    return Drawing(
        paint, (4.8, 1.1 + 0.4 * is_zoomed + 4.3 * down / across), f"Each square is {each}", caption
    )
