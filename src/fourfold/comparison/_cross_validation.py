"""The result of cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._typing import Backend
from fourfold._wording import listed, quoted
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._finding import Finding
from fourfold.comparison._comparison import ModelSetResult
from fourfold.comparison._folds import Folds, OutOfFold
from fourfold.comparison._plots import by_fold
from fourfold.display._canvas import Drawing
from fourfold.display._frames import frame_of, key_cell
from fourfold.display._names import title_of
from fourfold.display._result import Plots
from fourfold.errors import InputError
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation.plots._catalogue import curve_kinds, overlays, two_class
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.uncertainty._estimate import Estimate

_MOST_FOLDS_SHOWN = 100


class CrossValidation(ModelSetResult[Folds]):
    """What `cross_validate` and `evaluate_folds` return.

    `result["f1"]` is an `Estimate`. Of several models it is a dict of them by name, and
    `result[name]` is the result of that model alone. Count and probability measures pool the
    folds' rows, and ranking measures are the mean of the folds' own.

    >>> import fourfold as ff
    >>> result = ff.evaluate_folds([1, 1, 2, 2], [1, 0, 1, 0], y_score=[2, 1, 4, 3])
    >>> result["roc_auc"].value
    1.0
    """

    def __getitem__(self, name: Any) -> Any:
        learners = self._model_set.learners
        if name in self.models:
            return CrossValidation(replace(self._model_set, learners={name: learners[name]}))
        return self.estimate(name)

    def estimate(self, measure: str, **parameters: Any) -> Any:
        """A measure with its parameters, as `result[measure]` gives it."""
        spec = parse_measure(measure, parameters)
        found: dict[Any, Estimate] = {x: self._model_set.estimate(x, spec) for x in self.models}
        return found if len(found) > 1 else found[self.models[0]]

    def _only(self, what: str) -> Any:
        if len(self.models) > 1:
            raise InputError(
                f"Each model has its own {what}. Use result[name]: {listed(self.models)}."
            )
        return self.models[0]

    @property
    def confusion(self) -> Confusion:
        """The folds' counts, added up. With repeats, they are those of a mean repeat."""
        return Confusion._holding(self._model_set.confusion(self._only("confusion matrix")))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The ways in which this result could mislead."""
        return self._model_set.findings(self._only("findings"))

    def per_fold(self, *measures: str, backend: Backend = "polars") -> Any:
        """A frame of `model`, `fold`, `rows`, any chosen `threshold`, and each measure's value."""
        return frame_of(self._fold_columns(self._specs(measures)), backend)

    def _fold_columns(self, specs: Sequence[MeasureSpec]) -> dict[str, list[Any]]:
        folds, keys = self._model_set, self._model_set.plan.folds.keys
        names = [key_cell(key) for key in keys]
        rows = folds.learners[self.models[0]].decided.rows.row_sums.rows
        columns: dict[str, list[Any]] = {
            "model": [name for name in self.models for _ in keys],
            "fold": names * len(self.models),
            "rows": [int(rows[entries].sum()) for entries in folds.plan.entries] * len(self.models),
        }
        if all(learner.thresholds for learner in folds.learners.values()):
            columns["threshold"] = [
                x for one in folds.learners.values() for x in one.thresholds or ()
            ]
        for spec in specs:
            columns[spec.key] = [
                x.value for name in self.models for x in folds.per_fold(name, spec)
            ]
        return columns

    @property
    def _has_few_folds(self) -> bool:
        return len(self._model_set.plan.folds.keys) <= _MOST_FOLDS_SHOWN

    def _per_fold(self, specs: Sequence[MeasureSpec]) -> dict[str, list[Any]] | None:
        return self._fold_columns(specs) if self._has_few_folds else None

    def _plots(self) -> Plots:
        folds = self._model_set
        names = [f"fold {key_cell(key)}" for key in folds.plan.folds.keys]

        def values(measure: str | None = None) -> Drawing:
            spec = self._specs(() if measure is None else [measure])[0]
            series = {
                name: (
                    [x.value for x in folds.per_fold(name, spec)],
                    vars(folds.estimate(name, spec)),
                )
                for name in self.models
            }
            return by_fold(series, title_of(spec.key))

        def fold(name: Any) -> BinaryProblem:
            if (text := name if name in names else f"fold {name}") not in names:
                raise InputError(f"There is no {quoted(text)}, only {listed(names)}.")
            return two_class(folds.scored_folds(self._only("curves"))[names.index(text)].problem)

        return {**self._forests(), "folds": values, **overlays(names, fold, "fold")}

    def _report_plots(self) -> Sequence[str]:
        kinds = [*self._forests()][:1] + ["folds"] * self._has_few_folds
        if self.models[1:] or not self._has_few_folds:
            return kinds
        try:
            first = [fold.problem for fold in self._model_set.scored_folds(self.models[0])]
        except InputError:  # a fold lacks a class of the stated population
            return kinds
        return kinds + [kind for kind in curve_kinds(first) if kind != "reliability"]

    def predictions(self, backend: Backend = "polars") -> Any:
        """The out-of-fold predictions of one model: `row`, `fold`, `actual`, and what it gave.

        That is `predicted`, and `probability` or `score`, with a column for each of many classes.
        Repeated k-fold splits add `repeat`.
        """
        plan, learner = self._model_set.plan, self._model_set.learners[self._only("predictions")]
        if learner.decided.rows.is_sets:
            raise InputError(
                "Sets of labels are not listed again. Use the columns that were given."
            )
        keys = [key_cell(key) for key in plan.folds.keys]
        columns = {"row": plan.origin.copy(), "fold": [keys[x] for x in plan.folds.of_row.tolist()]}
        if plan.once is not None and all(np.ptp(plan.repeat[x]) == 0 for x in plan.entries):
            columns["repeat"] = plan.repeat + 1
        return frame_of(columns | _outputs(learner), backend)


def _outputs(learner: OutOfFold) -> dict[str, Any]:
    decided, scored = learner.decided.rows, learner.scored.rows
    labels = np.array(decided.classes.labels, object)
    columns: dict[str, Any] = {"actual": labels[decided.actual].tolist()}
    if decided.decisions is not None:  # the code after the labels' is of no answer
        columns["predicted"] = np.append(labels, np.array([None]))[decided.decisions].tolist()
    if scored.scale is None:
        return columns
    name = "probability" if scored.scale.probabilities else "score"
    scores = scored.output.copy()
    if scored.scale.answered_only:
        scores = scores.astype(float)
        scores[scored.decisions == len(labels)] = np.nan
    if scores.ndim == 1:
        return columns | {"confidence" if scored.scale.is_confidence else name: scores}
    return columns | {f"{name}_{x}": y.copy() for x, y in zip(labels, scores.T, strict=True)}
