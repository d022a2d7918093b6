"""Evaluating one model in each segment of its rows."""

from collections.abc import Mapping
from typing import Any, Literal

from fourfold._wording import argument
from fourfold.errors import InputError
from fourfold.evaluation._models import models_of
from fourfold.inputs._arguments import DataArguments, only_output
from fourfold.inputs._keys import encode_keys
from fourfold.measures._registry import parse_measure
from fourfold.segments._segmentation import Segmentation
from fourfold.segments._segments import Segments

_MOST_SEGMENTS = 100_000


def evaluate_by(
    by: Any,
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_proba: Any = None,
    y_confidence: Any = None,
    data: Any = None,
    measure: str | None = None,
    pos_label: Any = None,
    labels: Any = None,
    label_map: Mapping[Any, Any] | None = None,
    loose_labels: bool | None = False,
    label_separator: str | None = None,
    abstain: Any = None,
    unknown: Literal["error", "abstain"] | None = "error",
    score_order: Any = None,
    threshold: float | str | None = None,
    positive_when: Literal["higher", "lower"] | None = "higher",
    count: Any = None,
    sample_weight: Any = None,
    cluster: Any = None,
    score_bins: Any = None,
    missing: Literal["error", "drop"] | None = "error",
    confidence_level: float | None = 0.95,
    seed: int | None = 0,
) -> Segments:
    """Judge one model in each segment, and find those in which it is truly weak.

    Every segment has the classes of the whole. The other arguments are those of `evaluate`.

    Args:
        by: Each row's segment. For several columns, give a list of their names, a frame or a dict.
        measure: What to rank the segments by. The default is AUC for scores and balanced accuracy
            for two predicted classes; accuracy for many classes, and Hamming loss for many labels.

    >>> sites = evaluate_by(["north", "north", "south", "south"], [1, 0, 1, 0], [1, 0, 0, 0])
    >>> sites["north"]["recall"].value, sites["south"]["recall"].value
    (1.0, 0.0)
    """
    given = locals()
    rows, spec = DataArguments.among(given), None if measure is None else parse_measure(measure)
    # Putting each segment's rows together copies them anyway, and alike ones may be one row.
    models, keys = models_of(rows, [only_output(rows)], given, {"by": by}, keeps_order=False)
    parts = encode_keys(keys["by"])
    if len(parts.keys) > _MOST_SEGMENTS:
        raise InputError(
            f"{argument('by')} makes {len(parts.keys):,} segments, and the limit is "
            f"{_MOST_SEGMENTS:,}. If it names customers, give it as {argument('cluster')}."
        )
    return Segments(Segmentation.of(models[None], parts, spec))
