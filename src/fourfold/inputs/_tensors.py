"""Reduces PyTorch tensors on their GPU. Anything unusual falls back to the checks on the host."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.inputs._arguments import DataArguments, lower_is_positive, only_output
from fourfold.inputs._bins import Bins
from fourfold.inputs._columns import instance_of, on_host
from fourfold.inputs._rows import tally_rows
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._moments import Moments, rank_sums
from fourfold.tallies._scores import ScoreTally, SortedScores
from fourfold.tallies._weight_sums import WeightSums

DEVICES = {"cuda", "xpu"}
# Reducing waits for the device many times and copying waits twice, so small batches are copied.
_FEWEST_ROWS = 1 << 16
# PyTorch raises these when a device lacks a type or an operation, or runs out of memory.
_DEVICE_ERRORS = (RuntimeError, TypeError)
_MOST_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class DeviceScores:
    """Each of two classes' scores, sorted on the device."""

    example: ScoreTally  # a tally of the extreme values, which supplies the classes and the scale
    by_class: tuple[Any, Any]

    def moments(self) -> Moments | None:
        """Compute the rank sums for the AUC and its variance on the device, if it is able to."""
        try:
            return self._moments()
        except _DEVICE_ERRORS:
            return None

    def _moments(self) -> Moments:
        torch = sys.modules["torch"]
        side = int(self.example.classes.sides().is_positive.argmax())
        scores, counts = torch.unique_consecutive(self.by_class[side], return_counts=True)
        negatives = self.by_class[1 - side]
        below, at_or_below = (torch.searchsorted(negatives, scores, right=x) for x in (False, True))
        positives = len(self.by_class[side])
        above = positives - counts.cumsum(0)  # deterministic mode may refuse a cumsum of floats
        sums = rank_sums(*(x.double() for x in (counts, above, below, at_or_below)))
        return Moments.of(sums, positives, len(negatives), self.example.scale.lower_is_positive)

    def tally(self) -> ScoreTally:
        return replace(self.example, by_class=tuple(map(_copied, self.by_class)))


def _copied(scores: Any) -> SortedScores:
    """Copy sorted scores to the host, as distinct values and counts if many are tied."""
    with suppress(*_DEVICE_ERRORS):
        distinct, counts = sys.modules["torch"].unique_consecutive(scores, return_counts=True)
        if 3 * len(distinct) < len(scores):
            return SortedScores(on_host(distinct), WeightSums(on_host(counts)))
    return SortedScores(on_host(scores))


def reduce_on_device(rows: DataArguments, is_whole: bool) -> AnyTally | DeviceScores | None:
    """Reduce tensors on their device, or return None to leave them to `tally_rows`.

    Invalid rows give None too, so that the usual checks report the fault.
    """
    if not instance_of(rows.y_true, "torch", "Tensor") or rows.y_true.device.type not in DEVICES:
        return None
    output = only_output(rows)
    supported = (
        "y_true",
        output.role,
        "pos_label",
        "labels",
        "positive_when",
        "missing",
        "score_bins",
    )
    if rows.given_besides(*supported) or not instance_of(output.value, "torch", "Tensor"):
        return None
    with suppress(InputError, *_DEVICE_ERRORS):
        actual, values = (
            x.detach().squeeze(-1) if x.ndim == 2 else x.detach()
            for x in (rows.y_true, output.value)
        )
        is_alike = actual.shape == values.shape and actual.device == values.device
        if is_alike and actual.ndim == 1 and len(actual) >= _FEWEST_ROWS:
            if output.role == "y_pred":
                return _pairs(rows, actual, values, is_whole)
            return _scores(rows, output.role, actual, values, is_whole)
    return None


def _codes(labels: Any) -> tuple[Any, Any] | None:
    """Encode integers in a short range as codes from 0, with each code's label, or return None."""
    whole = labels.long()
    if labels.is_floating_point() and not bool((whole == labels).all()):
        return None
    least, most = map(int, whole.aminmax())
    if (most - least + 1) ** 2 > _MOST_CELLS:
        return None
    known = np.arange(least, most + 1).astype(on_host(labels[:1]).dtype)
    return whole - least if least else whole, known


def _counted(
    rows: DataArguments, role: str, actual: Any, output_codes: Any, outputs: Any, is_whole: bool
) -> AnyTally | None:
    """Count each pair of label and output on the device, and check the small table on the host.

    `output_codes` has each row's position in `outputs`.
    """
    if (coded := _codes(actual)) is None or len(coded[1]) * len(outputs) > _MOST_CELLS:
        return None
    counts = on_host((coded[0] * len(outputs) + output_codes).bincount())
    filled = np.flatnonzero(counts)
    label, output = np.divmod(filled, len(outputs))
    table = {"y_true": coded[1][label], role: outputs[output], "count": counts[filled]}
    return tally_rows(replace(rows, **table), is_whole)


def _pairs(rows: DataArguments, actual: Any, predicted: Any, is_whole: bool) -> AnyTally | None:
    coded = _codes(predicted)
    return coded and _counted(rows, "y_pred", actual, *coded, is_whole)


def _scores(
    rows: DataArguments, role: str, actual: Any, scores: Any, is_whole: bool
) -> AnyTally | DeviceScores | None:
    torch = sys.modules["torch"]
    if not scores.is_floating_point():
        return None
    # Checking the minimum and maximum on the host finds NaN, invalid probabilities and the classes.
    labels = (
        torch.stack(actual.to(torch.uint8).aminmax()).bool()
        if actual.dtype == torch.bool
        else torch.stack(actual.aminmax())
    )
    extremes = {
        "y_true": labels,
        role: torch.stack(scores.aminmax()),
        "missing": "error",
        "score_bins": None,
    }
    example = tally_rows(replace(rows, **extremes), is_whole)
    assert isinstance(example, ScoreTally)
    if example.scale.is_clipped:
        return None
    if rows.score_bins is not None:
        bins = Bins.of(rows.score_bins, role, lower_is_positive(only_output(rows)), rows.threshold)
        cuts = torch.as_tensor(bins.cuts(example.scale), device=scores.device).to(scores.dtype)
        places = torch.searchsorted(cuts, scores.contiguous(), right=not bins.lower_is_positive)
        return _counted(rows, role, actual, places, bins.stand_ins, is_whole)
    parts = [scores[actual == label].sort().values for label in labels]
    if (
        sum(map(len, parts)) != len(scores)
        or len(example.classes.labels) != 2
        or example.classes.declared
    ):
        return None
    return DeviceScores(example, (parts[0], parts[1]))
