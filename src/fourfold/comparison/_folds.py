"""Out-of-fold predictions, and what they say of the way of learning that made them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold._wording import amount, counted, listed, quoted
from fourfold.analysis._finding import Finding
from fourfold.analysis._predictions import Predictions
from fourfold.analysis._problem import Problem
from fourfold.comparison._model_sets import ModelSet, about_model
from fourfold.comparison._paired_tests import paired_test, paired_variance, pick_method
from fourfold.errors import InputError
from fourfold.inputs._keys import Grouping
from fourfold.measures._registry import MeasureSpec
from fourfold.tallies._kernels import distinct_pairs, partition
from fourfold.tallies._pairs import PairTally
from fourfold.uncertainty._difference import HypothesisTest, two_sided
from fourfold.uncertainty._estimate import Estimate, within
from fourfold.uncertainty._paired import wald
from fourfold.uncertainty._proportions import Interval, normal_quantile

Scheme: TypeAlias = Literal["k_fold", "leave_one_out", "holdout", "time_series"]

_CORRECTED = "nadeau_bengio"
_CAUTIONS = {
    "leave_one_out": "With one row per fold, Nadeau and Bengio's correction does not apply. This "
    "treats the predictions as independent, which holds if one row hardly changes the model.",
    "holdout": "With one split, this is for the one fitted model, and not for the way of learning.",
    "time_series": "No interval or test: folds in time order differ in training size and depend on "
    "each other, so Nadeau and Bengio's correction does not apply. Read the folds one by one.",
}


class OutOfFold(NamedTuple):
    """A model's out-of-fold rows: for the count measures, and for the others."""

    decided: Predictions
    scored: Predictions
    thresholds: Sequence[float] | None = None  # per fold, if they were chosen

    def model(self, spec: MeasureSpec) -> Predictions:
        return self.decided if spec.measure.source == "counts" else self.scored


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """How the rows were split. A row that was tested again in a repeat is another entry."""

    folds: Grouping
    scheme: Scheme
    ratio: float  # of a fold's test rows to its training rows
    origin: Ints  # each entry's row in the user's data
    repeat: Ints  # per entry, which time its row is tested, from 0

    @cached_property
    def once(self) -> Ints | None:
        """One entry for each row, if some were tested more often."""
        return np.flatnonzero(self.repeat == 0) if self.repeat.any() else None

    @cached_property
    def entries(self) -> list[Ints]:
        order, starts = partition(self.folds.of_row, len(self.folds.keys))
        return np.split(order, starts[1:-1])

    @property
    def repeats(self) -> float:
        return 1 if self.once is None else len(self.folds.of_row) / len(self.once)


@dataclass(frozen=True, eq=False)
class Folds(ModelSet):
    learners: Mapping[Any, OutOfFold]
    plan: FoldPlan
    _by_fold: dict[Predictions, list[Predictions]] = field(default_factory=dict)
    _unrepeated: dict[Predictions, Predictions] = field(default_factory=dict)

    @property
    def names(self) -> list[Any]:
        return list(self.learners)

    def _each_fold(self, model: Predictions) -> list[Predictions]:
        if model not in self._by_fold:
            self._by_fold[model] = [model.take(entries) for entries in self.plan.entries]
        return self._by_fold[model]

    def scored_folds(self, name: Any) -> list[Predictions]:
        return self._each_fold(self.learners[name].scored)

    def _once(self, model: Predictions) -> Predictions:
        """With each row once, so that repeats do not pass for more data."""
        if self.plan.once is None:
            return model
        if model not in self._unrepeated:
            rows = replace(model.rows.take(self.plan.once), dropped=model.rows.dropped)
            self._unrepeated[model] = Predictions(rows, model.settings)
        return self._unrepeated[model]

    def problem(self, name: Any) -> Problem:
        return self._once(self.learners[name].decided).problem

    def _applicable(self, name: Any) -> list[MeasureSpec]:
        scored = self.learners[name].scored.problem.applicable()
        counted = [one for one in super()._applicable(name) if one.measure.source == "counts"]
        return counted + [one for one in scored if one.measure.source != "counts"]

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        def with_settings(model: Predictions) -> Predictions:
            return model.with_settings(prevalence=prevalence, population=population).checked()

        learners = {
            name: one._replace(decided=with_settings(one.decided), scored=with_settings(one.scored))
            for name, one in self.learners.items()
        }
        return type(self)(learners, self.plan)

    def _model(self, name: Any, spec: MeasureSpec) -> Predictions:
        model, source = self.learners[name].model(spec), spec.measure.source
        scale = model.rows.scale
        if source != "counts" and not (scale and (scale.probabilities or source == "scores")):
            raise InputError(f"{spec.name} needs {source}, and {quoted(name)} gives none.")
        with about_model(name):  # a measure that does not apply is refused at once
            model.example.problem.estimate(spec)
        return model

    def per_fold(self, name: Any, spec: MeasureSpec) -> list[Estimate]:
        return [fold.estimate(spec) for fold in self._each_fold(self._model(name, spec))]

    def _values(self, models: list[Predictions], spec: MeasureSpec) -> list[Floats]:
        """Each model's value in each fold.

        A fold counts in a pooled measure even if its own is undefined. The values are then the
        jackknife's, from leaving each fold out.
        """

        def values(parts: Iterable[Predictions]) -> Floats:
            return np.array([part.estimate(spec).value for part in parts])

        found = [values(self._each_fold(model)) for model in models]
        if spec.measure.source == "scores" or np.isfinite(found).all():
            return found
        count, fold = len(self.plan.entries), self.plan.folds.of_row
        return [
            count * model.estimate(spec).value
            - (count - 1) * values(model.take(np.flatnonzero(fold != x)) for x in range(count))
            for model in models
        ]

    def estimate(self, name: Any, spec: MeasureSpec) -> Estimate:
        model, scheme = self._model(name, spec), self.plan.scheme
        level = model.settings.confidence_level
        if spec.measure.source == "scores":
            found = self._mean_of_folds(model, spec)
        else:
            pooled, once = (x.estimate(spec) for x in (model, self._once(model)))
            shift = pooled.value - once.value
            found = replace(pooled, low=once.low + shift, high=once.high + shift)
        if not math.isfinite(found.value):
            return Estimate(found.value, confidence_level=level, note=found.note)
        tested = HypothesisTest(
            found.low, found.high, method=found.method, note=_CAUTIONS.get(scheme)
        )
        if scheme == "k_fold":
            margins = found.value - found.low, found.high - found.value
            tested = self._corrected(found.value, self._values([model], spec)[0], margins, level)
        note = " ".join(filter(None, (found.note, tested.note))) or None
        if scheme == "time_series" or math.isnan(tested.low):
            return Estimate(found.value, confidence_level=level, note=note)
        least, most = model.example.problem.resolve(spec).bounds
        low, high = within(tested.low, least, found.value), within(tested.high, found.value, most)
        return Estimate(found.value, low, high, level, tested.method, note)

    def _mean_of_folds(self, model: Predictions, spec: MeasureSpec) -> Estimate:
        """Each fold has a model of its own, whose scores cannot be ranked among the others'."""
        if self.plan.scheme == "leave_one_out":
            return Estimate(math.nan, note="Undefined: a ranking needs several rows in a fold.")
        found = [fold.estimate(spec) for fold in self._each_fold(model)]
        defined = [one for one in found if not math.isnan(one.value)]
        if not defined:
            return Estimate(math.nan, note=f"In every fold: {found[0].note}")
        lacking = [
            x for x, y in zip(self.plan.folds.keys, found, strict=True) if math.isnan(y.value)
        ]
        note = f"Folds left out, as undefined: {listed(lacking)}." if lacking else None
        value = float(np.mean([one.value for one in defined]))
        below, above = self._shared([(x.value - x.low, x.high - x.value) for x in defined])
        return Estimate(value, value - below, value + above, method=defined[0].method, note=note)

    def _shared(self, margins: list[Interval]) -> Interval:
        """Folds' margins, shared among them as if they had seen no error, which is the least."""
        known = [pair for pair in margins if not math.isnan(pair[0])] or [(math.nan, math.nan)]
        below, above = np.mean(known, axis=0) / max(len(known) / self.plan.repeats, 1)
        return below, above

    def _corrected(
        self, value: float, by_fold: Floats, least: Interval, level: float
    ) -> HypothesisTest:
        """Nadeau and Bengio (2003): the folds share training rows, so they vary too little.

        They can also agree by chance, so the margins are at `least` those of the rows themselves.
        """
        usable = by_fold[np.isfinite(by_fold)]
        if len(usable) < 2:
            return HypothesisTest(note="No interval: it is defined in fewer than two folds.")
        variance = (1 / len(usable) + self.plan.ratio) * float(usable.var(ddof=1))
        if variance < 1e-28 and math.isnan(least[0]):
            return HypothesisTest(note="No interval: every fold gives the same figure.")
        tested = wald(value, max(variance, 1e-300), level, _CORRECTED, len(usable) - 1)
        below, above = np.fmax(least, 1e-150).tolist()
        of_rows = two_sided(normal_quantile(level) * value / (below if value > 0 else above))
        low, high = min(tested.low, value - below), max(tested.high, value + above)
        return HypothesisTest(low, high, max(tested.p_value, of_rows), _CORRECTED)

    def _test(
        self, spec: MeasureSpec, first: Any, second: Any, value: float, method: object
    ) -> HypothesisTest:
        models, scheme = [self._model(name, spec) for name in (first, second)], self.plan.scheme
        if scheme in ("leave_one_out", "holdout"):
            tested = paired_test(spec, models[0], models[1], value, method)
            return tested._replace(note=tested.note or _CAUTIONS[scheme])
        pick_method(spec, method, (_CORRECTED,))
        if scheme == "time_series":
            return HypothesisTest(note=_CAUTIONS[scheme])
        if spec.measure.source == "scores":
            least = self._within_folds(spec, models)
        else:
            least = _paired_margins(spec, self._once(models[0]), self._once(models[1]))
        with np.errstate(invalid="ignore"):
            by_fold = np.subtract(*self._values(models, spec))
        return self._corrected(value, by_fold, least, models[0].settings.confidence_level)

    def _within_folds(self, spec: MeasureSpec, models: list[Predictions]) -> Interval:
        """The margins that the rows alone give a mean of the folds' differences."""
        pairs = [
            (first, second)
            for first, second in zip(*map(self._each_fold, models), strict=True)
            if math.isfinite(first.estimate(spec).value - second.estimate(spec).value)
        ]
        variance = sum(paired_variance(spec, *pair) for pair in pairs) * self.plan.repeats
        if variance < 1e-28:
            return self._shared([_paired_margins(spec, *pair) for pair in pairs])
        margin = normal_quantile(models[0].settings.confidence_level) * variance**0.5 / len(pairs)
        return margin, margin

    def findings(self, name: Any) -> tuple[Finding, ...]:
        cluster, plan = self.learners[name].decided.rows.cluster, self.plan
        if cluster is None or plan.scheme == "time_series":
            return super().findings(name)
        _, _, unit = distinct_pairs(plan.repeat, cluster, int(cluster.max()) + 1)
        folds_of_unit = np.bincount(distinct_pairs(unit, plan.folds.of_row, len(plan.entries))[0])
        split = len(np.unique(cluster[folds_of_unit[unit] > 1]))
        message = (
            f"{amount(split)} of {counted(int(cluster.max()) + 1, 'cluster')} have rows in more "
            "than one fold, so the models were tested on clusters that they had learnt from. "
            "Keep each cluster in one fold."
        )
        return *[Finding("clusters_span_folds", message)] * bool(split), *super().findings(name)

    def confusion(self, name: Any) -> PairTally:
        """The pooled cells. The folds share training rows, so these can support no interval."""
        model = self.learners[name].decided
        if self.plan.once is not None:
            sums = model.rows.row_sums.reweighed(1 / self.plan.repeats)
            model = Predictions(replace(model.rows, sums=sums), model.settings)
        pairs = model.problem.confusion()
        return pairs if pairs.origin == "expected" else replace(pairs, origin="clustered")


def _paired_margins(spec: MeasureSpec, first: Predictions, second: Predictions) -> Interval:
    value = first.estimate(spec).value - second.estimate(spec).value
    tested = (
        paired_test(spec, first, second, value, None) if math.isfinite(value) else HypothesisTest()
    )
    return value - tested.low, tested.high - value
