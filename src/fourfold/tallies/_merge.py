"""Merges compatible tallies, and explains why others cannot be merged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array
from fourfold._wording import argument, listed
from fourfold.errors import InputError
from fourfold.tallies._classes import Classes, merge_classes, sorted_labels
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally, WholeRows
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import ScoreTally
from fourfold.tallies._weight_sums import MOST_ROWS


def merge_tallies(tallies: Sequence[AnyTally]) -> AnyTally:
    classes, dropped = merged_classes(tallies), sum(tally.dropped for tally in tallies)
    parts: list[Any] = [tally for tally in _aligned(tallies) if tally.rows]
    if not parts:
        return replace(tallies[0], dropped=dropped)
    merged: AnyTally = type(parts[0]).merge(parts, classes, dropped)
    return merged


def _aligned(tallies: Sequence[AnyTally]) -> list[AnyTally]:
    """Put the labels of multilabel tallies in the order of the first."""
    first = tallies[0].classes.labels
    return [one.in_order(first) if isinstance(one, LabelSetTally) else one for one in tallies]


def merged_classes(tallies: Sequence[AnyTally]) -> Classes:
    """Return the classes of the merged tally, or raise `InputError` if these cannot be merged."""
    if not tallies:
        raise InputError("There are no tallies to merge.")
    for tally in tallies:
        require_evidence(tally, "merged")
    tallies = _aligned(tallies)
    # A batch with no rows has an arbitrary dtype, so it is not compared.
    nonempty = {number: tally for number, tally in enumerate(tallies, 1) if tally.rows}
    if not nonempty:
        return tallies[0].classes
    _require_compatible(nonempty)
    parts: list[Any] = list(nonempty.values())
    if sum(part.rows for part in parts) > MOST_ROWS:
        raise InputError(f"These tallies cannot be merged: they hold over {MOST_ROWS:.1e} rows.")
    if isinstance(parts[0], WholeRows) and parts[0].cluster is not None:
        _require_exact_keys([part.cluster_keys for part in parts])
    scale = None if isinstance(parts[0], PairTally) else parts[0].scale
    needs_two_classes = scale and not (_matrix_columns(parts[0]) or scale.is_confidence)
    classes = merge_classes([tally.classes for tally in tallies], bool(needs_two_classes))
    if isinstance(parts[0], JointTally) and 0 < _matrix_columns(parts[0]) < len(classes.labels):
        classes.require_columns(_matrix_columns(parts[0]), "these tallies")
    return classes


def require_evidence(tally: AnyTally, action: str) -> None:
    """Raise `InputError` unless the tally holds observed counts that can support an interval."""
    if isinstance(tally, PairTally) and tally.origin != "observed":
        fault = {
            "expected": "holds expected counts for a prevalence, not observed ones",
            "clustered": "has lost the clusters or the folds of its rows",
        }[tally.origin]
        raise InputError(
            f"This table {fault}, so it cannot be {action} as evidence. "
            "Use fourfold.tally on the original rows."
        )


def _require_exact_keys(keys: list[Array]) -> None:
    if np.result_type(*{part.dtype for part in keys}).kind == "f" and any(
        (abs(part.astype(float)) >= 2.0**53).any() for part in keys
    ):
        raise InputError(
            "These tallies cannot be merged: their clusters are numbered in different types, and "
            "the large numbers would be rounded. Give every batch the same type, or text."
        )


def _require_compatible(tallies: dict[int, AnyTally]) -> None:
    first = min(tallies)
    expected, edges = _traits(tallies[first]), edges_of(tallies[first])
    for number, tally in tallies.items():
        for ours, theirs in zip(expected, _traits(tally), strict=False):
            if ours != theirs:
                raise InputError(
                    f"These tallies cannot be merged: tally {first} has {ours} and tally {number} "
                    f"has {theirs}. Make every batch with the same arguments and types."
                )
        # Batches mostly share one tuple of edges, which saves comparing them one by one.
        if edges_of(tally) is not edges and edges_of(tally) != edges:
            raise InputError(
                f"These tallies cannot be merged: the bins of tally {first} and tally {number} "
                f"have different edges. Give every batch the same {argument('score_bins')}."
            )


def _matrix_columns(tally: AnyTally) -> int:
    """Return how many columns the tally's matrix of scores has, or 0 if it has no matrix."""
    return tally.output.shape[1] if isinstance(tally, WholeRows) and tally.output.ndim > 1 else 0


def edges_of(tally: AnyTally) -> tuple[float, ...] | None:
    return None if isinstance(tally, PairTally) or tally.scale is None else tally.scale.edges


def _traits(tally: AnyTally) -> list[str]:
    """Describe, in the words of an error message, everything in which tallies must agree."""
    clusters = "no clusters"
    if isinstance(tally, WholeRows) and tally.cluster_keys is not None:
        is_text = tally.cluster_keys.dtype.kind == "U"
        clusters = "clusters named by " + ("text" if is_text else "numbers")
    traits = [
        "weights" if tally.weighted else "no weights",
        clusters,
        "sets of labels" if isinstance(tally, LabelSetTally) else "one class per row",
    ]
    scale = None if isinstance(tally, PairTally) else tally.scale
    if scale is None:
        return [*traits, "predicted labels"]
    if columns := _matrix_columns(tally):
        traits.append(f"{columns} columns of scores")
    if columns and isinstance(tally, JointTally):
        is_sorted = tally.classes.labels == sorted_labels(tally.classes.labels)
        traits.append("columns in " + ("sorted order" if is_sorted else "the order of labels"))
    assert not isinstance(tally, PairTally)
    predicted = tally.pairs if isinstance(tally, ScoreTally) else tally.predicted
    kind = "probabilities" if scale.probabilities else "scores"
    if scale.is_confidence or scale.is_difference:
        kind = "confidence scores" if scale.is_confidence else "a score for each of two classes"
    if scale.grades is not None:
        kind = f"the grades {listed(scale.grades, most=len(scale.grades))}"
    return [
        *traits,
        kind,
        "scores alone" if predicted is None else "predictions beside its scores",
        "abstentions allowed" if tally.classes.may_abstain else "no abstentions allowed",
        f"positive_when={'lower' if scale.lower_is_positive else 'higher'!r}",
        "exact scores" if scale.edges is None else f"{len(scale.edges):,} edges of bins",
        f"dtype {'bfloat16' if scale.is_bfloat16 else scale.dtype}",
    ]
