"""Tallying batch by batch."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from fourfold.errors import InputError
from fourfold.evaluation._evaluate import evaluate
from fourfold.evaluation._multi import AnyEvaluation
from fourfold.evaluation._tallies import public_tally, tally
from fourfold.evaluation._tally import Tally
from fourfold.tallies._running import RunningTally
from fourfold.tallies._store import read_tally, write_tally


class Accumulator:
    """A running tally for a training loop. It can be pickled, and merged with other workers'.

    The arguments are those of `evaluate` that hold for every batch. Predicted classes and
    `score_bins` take constant memory, and exact scores take it for each distinct one.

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
        pos_label: Any = None,
        labels: Any = None,
        label_map: Mapping[Any, Any] | None = None,
        loose_labels: bool | None = False,
        label_separator: str | None = None,
        abstain: Any = None,
        unknown: Literal["error", "abstain"] | None = "error",
        score_order: Any = None,
        positive_when: Literal["higher", "lower"] | None = "higher",
        score_bins: Any = None,
        missing: Literal["error", "drop"] | None = "error",
    ) -> None:
        self._settings = {name: value for name, value in locals().items() if name != "self"}
        self._running = RunningTally()

    def update(
        self,
        y_true: Any,
        y_pred: Any = None,
        *,
        y_score: Any = None,
        y_proba: Any = None,
        y_confidence: Any = None,
        data: Any = None,
        count: Any = None,
        sample_weight: Any = None,
        cluster: Any = None,
    ) -> None:
        """Add a batch. One that is refused leaves the tally as it was."""
        batch = {name: value for name, value in locals().items() if name != "self"}
        self._running.add(tally(**batch, **self._settings)._data)

    def merge(self, *others: "Accumulator | Tally") -> Self:
        """Add what these hold, which they keep, and return this one."""
        merged = replace(self._running, parts=[*self._running.parts])
        for other in others:
            if not isinstance(other, Accumulator | Tally):
                raise InputError(f"Give accumulators or tallies, not {type(other).__name__}.")
            for part in [other._data] if isinstance(other, Tally) else other._running.parts:
                merged.add(part)
        self._running = merged
        return self

    def reset(self) -> None:
        """Forget every batch."""
        self._running = RunningTally()

    def tally(self) -> Tally:
        """The batches so far. Later ones do not change it."""
        if not self._running.parts:
            raise InputError("The accumulator is empty. Give it a batch with update.")
        return public_tally(self._running.total())

    def evaluate(
        self,
        *,
        threshold: float | str | None = None,
        confidence_level: float | None = 0.95,
        seed: int | None = 0,
    ) -> AnyEvaluation:
        """The evaluation of the batches so far."""
        return evaluate(
            self.tally(), threshold=threshold, confidence_level=confidence_level, seed=seed
        )

    def __getstate__(self) -> dict[str, Any]:
        # The rows are stored in the saved tally's format, so that no private name is.
        saved = io.BytesIO()
        if self._running.parts:
            write_tally(self._running.total(), saved)
        return {"settings": self._settings, "tally": saved.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings, self._running = state["settings"], RunningTally()
        if state["tally"]:
            self._running.add(read_tally(io.BytesIO(state["tally"]), "This accumulator's tally"))

    def __repr__(self) -> str:
        return f"<Accumulator of {sum(part.rows for part in self._running.parts):,} rows>"
