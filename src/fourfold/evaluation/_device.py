"""An evaluation whose scores are still on a GPU."""

from functools import cached_property
from typing import Any

from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._predictions import EvaluationSettings
from fourfold.evaluation._binary import Evaluation
from fourfold.inputs._tensors import DeviceScores
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._auc import of_moments
from fourfold.uncertainty._estimate import Estimate


class DeviceEvaluation(Evaluation):
    """Computes AUC on the device. Any other measure first copies the sorted scores to the host."""

    def __init__(self, scores: DeviceScores, settings: EvaluationSettings) -> None:
        settings.of(scores.example)  # checks the arguments now, without copying the scores
        self._scores, self._settings = scores, settings

    @cached_property
    def _problem(self) -> BinaryProblem:  # type: ignore[override]
        problem = self._settings.of(self._scores.tally())
        assert isinstance(problem, BinaryProblem)
        return problem

    @cached_property
    def _auc(self) -> Estimate | None:
        moments = self._scores.moments()
        return None if moments is None else of_moments(moments, self._settings.confidence_level)

    def _estimate(
        self, spec: MeasureSpec, method: str | None = None, resamples: int | None = None
    ) -> Estimate:
        is_default_auc = spec.key == "roc_auc" and method is None and resamples is None
        if is_default_auc and self._auc is not None:
            return self._auc
        return super()._estimate(spec, method, resamples)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle is a plain Evaluation, so that it loads on a machine without the device.
        return Evaluation, (self._problem,)
