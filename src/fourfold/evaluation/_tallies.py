"""Making, merging and loading tallies."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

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
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_proba: Any = None,
    y_confidence: Any = None,
    data: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    label_map: Mapping[Any, Any] | None = None,
    loose_labels: bool | None = False,
    label_separator: str | None = None,
    abstain: Any = None,
    unknown: Literal["error", "abstain"] | None = "error",
    score_order: Any = None,
    positive_when: Literal["higher", "lower"] | None = "higher",
    count: Any = None,
    sample_weight: Any = None,
    cluster: Any = None,
    score_bins: Any = None,
    missing: Literal["error", "drop"] | None = "error",
) -> Tally:
    """Reduce rows to a tally, which can be merged, saved and evaluated later.

    The arguments are those of `evaluate`. A batch may hold one class only, or no rows. The tally
    of predicted labels without clusters is a `Confusion`.

    >>> tally([1, 1, 0], [1, 0, 0])
    Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    rows = DataArguments(**locals())
    reduced = reduce_on_device(rows, is_whole=False) or tally_rows(rows, is_whole=False)
    return public_tally(reduced.tally() if isinstance(reduced, DeviceScores) else reduced)


def merge(tallies: Iterable[Tally], /, *more: Tally) -> Tally:
    """One tally from many, the same as if their rows had been tallied together.

    They must be alike in labels, weighting, clustering, and the type and direction of score.

    >>> merge(tally(actual, predicted) for actual, predicted in [([1], [1]), ([0, 1], [0, 0])])
    Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    given: Any = tallies
    parts = [*(given if isinstance(given, Iterable) else [given]), *more]
    for number, part in enumerate(parts, 1):
        if not isinstance(part, Tally):
            raise InputError(
                f"Only tallies can be merged, and item {number} is of type {type(part).__name__}. "
                "Make each with fourfold.tally or fourfold.load."
            )
    return public_tally(merge_tallies([part._data for part in parts]))


def load(path: str | os.PathLike[str]) -> Tally:
    """Open a tally that `Tally.save` wrote, in this release or an earlier one. It runs no code.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tally([1, 1, 0], [1, 0, 0]).save(f"{folder}/monday.tally")
    ...     load(f"{folder}/monday.tally")
    Confusion(tp=1, fn=1, fp=0, tn=1)
    """
    return public_tally(load_tally(Path(path).expanduser()))


def public_tally(data: AnyTally) -> Tally:
    return (Confusion if isinstance(data, PairTally) else Tally)._holding(data)
