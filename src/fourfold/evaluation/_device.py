"""An evaluation whose scores are still on a GPU."""

from functools import cached_property
from typing import Any

from fourfold.analysis._binary_problem import Study
from fourfold.analysis._predictions import View
from fourfold.evaluation._binary import Evaluation
from fourfold.inputs._tensors import DeviceScores
from fourfold.measures._registry import Request
from fourfold.uncertainty._auc import of_moments
from fourfold.uncertainty._estimate import Estimate


class DeviceEvaluation(Evaluation):
    """AUC is worked out on the device. Anything else first fetches the sorted scores."""

    def __init__(self, scores: DeviceScores, view: View) -> None:
        view.of(scores.example)  # a mistaken argument is refused at once
        self._scores, self._view = scores, view

    @cached_property
    def _study(self) -> Study:  # type: ignore[override]
        study = self._view.of(self._scores.tally())
        assert isinstance(study, Study)
        return study

    @cached_property
    def _auc(self) -> Estimate | None:
        return of_moments(self._scores.moments(), self._view.confidence_level)

    def _estimate(
        self, asked: Request, method: str | None = None, resamples: int | None = None
    ) -> Estimate:
        is_usual = asked.key == "roc_auc" and method is None and resamples is None
        return (is_usual and self._auc) or super()._estimate(asked, method, resamples)

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (self._study,)
