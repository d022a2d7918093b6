"""Tallying batch by batch."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from threading import Lock
from typing import Any, Literal, Self

from fourfold._typing import Direction, IntoArray, IntoBins, IntoColumn, IntoData, IntoLabel
from fourfold.errors import InputError
from fourfold.evaluation._evaluate import evaluate
from fourfold.evaluation._multi import EvaluationResult
from fourfold.evaluation._tallies import public_tally, tally
from fourfold.evaluation._tally import Tally
from fourfold.inputs._labels import MOST_LABELS
from fourfold.inputs._settings import limited
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._running import RunningTally
from fourfold.tallies._store import read_tally, write_tally


class Accumulator:
    """A running tally for a training loop. It can be pickled, and merged with other workers'.

    The arguments hold for every batch, and mean what they do in `evaluate`. Predicted classes and
    binned scores take constant memory. Exact scores take memory for each distinct score. Threads
    may share one accumulator.

    Args:
        pos_label: The positive one of two classes. Labels such as 0/1 and yes/no need none.
        labels: The classes, in their order. Any other label is an error.
        label_map: A dict from a label as written to the one it stands for, or None for missing.
        loose_labels: Whether to ignore case, spacing and a closing full stop in labels.
        label_separator: What joins the labels of a row that has several, as "|" does in "a|b".
        abstain: The predictions that mean no answer. Such rows stay, and count as wrong.
        unknown: "abstain" takes a prediction that is none of the classes as no answer.
        score_order: The words in `y_score`, from the lowest to the highest.
        positive_when: "lower" if low scores mean positive.
        score_bins: A number of equal bins for probabilities, or the edges for any scores. Memory
            is then constant.
        missing: "drop" leaves out the rows with a missing value, which are otherwise an error.

    Examples:
        >>> import fourfold as ff
        >>> running = ff.Accumulator()
        >>> for actual, scores in [([1, 0], [0.9, 0.4]), ([1, 0], [0.3, 0.1])]:
        ...     running.update(actual, y_score=scores)
        >>> running.evaluate()["roc_auc"].value
        0.75
    """

    def __init__(
        self,
        *,
        pos_label: IntoLabel | None = None,
        labels: IntoArray | None = None,
        label_map: Mapping[Any, Any] | None = None,
        loose_labels: bool | None = False,
        label_separator: str | None = None,
        abstain: IntoLabel | IntoArray | None = None,
        unknown: Literal["error", "abstain"] | None = "error",
        score_order: IntoArray | None = None,
        positive_when: Direction | None = "higher",
        score_bins: IntoBins | None = None,
        missing: Literal["error", "drop"] | None = "error",
    ) -> None:
        self._settings: dict[str, Any] = {
            "pos_label": pos_label,
            "labels": labels,
            "label_map": label_map,
            "loose_labels": loose_labels,
            "label_separator": label_separator,
            "abstain": abstain,
            "unknown": unknown,
            "score_order": score_order,
            "positive_when": positive_when,
            "score_bins": score_bins,
            "missing": missing,
        }
        for name, value in self._settings.items():
            if isinstance(value, Iterator):  # the first batch would use it up
                self._settings[name] = limited(value, name, MOST_LABELS)
        self._running, self._lock = RunningTally(), Lock()

    def update(
        self,
        y_true: IntoColumn,
        y_pred: IntoColumn | None = None,
        *,
        y_score: IntoColumn | None = None,
        y_proba: IntoColumn | None = None,
        y_confidence: IntoColumn | None = None,
        data: IntoData | None = None,
        count: IntoColumn | None = None,
        sample_weight: IntoColumn | None = None,
        cluster: IntoColumn | None = None,
    ) -> None:
        """Add a batch of rows. A batch that is refused leaves the tally as it was.

        Args:
            y_true: The actual class of each row or, for many labels, a list of them in each row
                or a matrix of 0 and 1.
            y_pred: The predicted class of each row, or its labels in the same form as `y_true`.
            y_score: Real numbers that rank the rows, with a column per class if there are many.
            y_proba: The probability of the positive class, or a column per class or label.
            y_confidence: The probability of the class in `y_pred`.
            data: A frame, a dict of columns, a `join` or a file, whose columns the other
                arguments may then name.
            count: How many identical rows each row stands for.
            sample_weight: Each row's sampling weight.
            cluster: Which patient, customer or the like each row is from, if rows repeat them.

        Examples:
            >>> running = Accumulator()
            >>> running.update([1, 1, 0], [1, 0, 0])
            >>> running
            <Accumulator of 3 rows>
        """
        batch = tally(
            y_true=y_true,
            y_pred=y_pred,
            y_score=y_score,
            y_proba=y_proba,
            y_confidence=y_confidence,
            data=data,
            count=count,
            sample_weight=sample_weight,
            cluster=cluster,
            **self._settings,
        )
        with self._lock:
            self._running.add(batch._data)

    def merge(self, *others: "Accumulator | Tally") -> Self:
        """Add the rows of other accumulators or tallies. If one is refused, none is added.

        Args:
            *others: The accumulators or tallies to add. They do not change.

        Returns:
            This accumulator.

        Examples:
            >>> import fourfold as ff
            >>> ff.Accumulator().merge(ff.tally([1, 0], [1, 0]), ff.tally([1], [0]))
            <Accumulator of 3 rows>
        """
        # The others are read first: holding two locks could deadlock a.merge(b) with b.merge(a).
        parts: list[AnyTally] = []
        for other in others:
            if not isinstance(other, Accumulator | Tally):
                raise InputError(f"Give accumulators or tallies, not {type(other).__name__}.")
            parts += [other._data] if isinstance(other, Tally) else other._parts()
        with self._lock:
            merged = replace(self._running, parts=[*self._running.parts])
            for part in parts:
                merged.add(part)
            self._running = merged
        return self

    def reset(self) -> None:
        """Forget every batch, and keep the settings.

        Examples:
            >>> running = Accumulator()
            >>> running.update([1, 0], [1, 0])
            >>> running.reset()
            >>> running
            <Accumulator of 0 rows>
        """
        with self._lock:
            self._running = RunningTally()

    def tally(self) -> Tally:
        """The batches so far, as one tally.

        Returns:
            A tally that later batches do not change.

        Raises:
            InputError: If there has been no batch.

        Examples:
            >>> running = Accumulator()
            >>> running.update([1, 1, 0], [1, 0, 0])
            >>> running.tally()
            Confusion(tp=1, fn=1, fp=0, tn=1)
        """
        if (total := self._total()) is None:
            raise InputError("The accumulator is empty. Give it a batch with update.")
        return public_tally(total)

    def evaluate(
        self,
        *,
        threshold: float | str | None = None,
        confidence_level: float | None = 0.95,
        seed: int | None = 0,
    ) -> EvaluationResult:
        """Evaluate the batches so far.

        Args:
            threshold: A row is flagged when `score >= threshold`. It is 0.5 by default for
                probabilities without predicted classes. For a `score_order`, it is a word of that.
            confidence_level: The confidence level of every interval, between 0 and 1.
            seed: The random seed for the bootstrap and any other resampling.

        Returns:
            What `fourfold.evaluate` gives for all the rows. Later batches do not change it.

        Examples:
            >>> running = Accumulator()
            >>> running.update([1, 1, 0], y_proba=[0.9, 0.4, 0.2])
            >>> running.evaluate(threshold=0.3)["recall"].value
            1.0
        """
        return evaluate(
            self.tally(), threshold=threshold, confidence_level=confidence_level, seed=seed
        )

    def _parts(self) -> list[AnyTally]:
        with self._lock:
            return [*self._running.parts]

    def _total(self) -> AnyTally | None:
        with self._lock:
            return self._running.total() if self._running.parts else None

    def __getstate__(self) -> dict[str, Any]:
        # The rows go in the saved tally's format, so that a pickle names no private class.
        saved = io.BytesIO()
        if (total := self._total()) is not None:
            write_tally(total, saved)
        return {"settings": self._settings, "tally": saved.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings, self._running, self._lock = state["settings"], RunningTally(), Lock()
        if state["tally"]:
            self._running.add(read_tally(io.BytesIO(state["tally"]), "This accumulator's tally"))

    def __repr__(self) -> str:
        return f"<Accumulator of {sum(part.rows for part in self._parts()):,} rows>"
