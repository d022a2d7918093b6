"""Out-of-fold predictions, and what they say of the way of learning that made them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold._wording import amount, counted, listed
from fourfold.analysis._estimates import within
from fourfold.analysis._finding import Finding
from fourfold.analysis._many_estimates import estimate_any
from fourfold.analysis._pairing import paired_test, pick_method
from fourfold.analysis._rivals import Rivals
from fourfold.analysis._study import Study
from fourfold.analysis._view import AnyStudy, Model, applicable_any
from fourfold.errors import InputError
from fourfold.inputs._keys import Parts
from fourfold.measures._registry import Request
from fourfold.tallies._kernels import distinct_pairs, partition
from fourfold.tallies._mass import Mass
from fourfold.tallies._pairs import PairTally
from fourfold.uncertainty._difference import Tested
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._paired import wald

Scheme: TypeAlias = Literal["k_fold", "leave_one_out", "holdout", "time_series"]

_CORRECTED = "nadeau_bengio"
_AS_ONE_SAMPLE = {
    "leave_one_out": "With one row per fold, Nadeau and Bengio's correction does not apply. This "
    "treats the predictions as independent, which holds if one row hardly changes the model.",
    "holdout": "With one split, this is for the one fitted model, and not for the way of learning.",
}
_IN_TIME = (
    "No interval or test: folds in time order differ in training size and depend on each other, "
    "so Nadeau and Bengio's correction does not apply. Read the folds one by one."
)


class Learner(NamedTuple):
    """A model's out-of-fold rows: for the count measures, and for the others."""

    decided: Model
    scored: Model
    thresholds: Sequence[float] | None = None  # per fold, if they were chosen

    def model(self, asked: Request) -> Model:
        return self.decided if asked.measure.source == "counts" else self.scored


@dataclass(frozen=True, eq=False)
class Plan:
    """How the rows were split. A row that was tested again in a repeat is another entry."""

    folds: Parts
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
class Folds(Rivals):
    learners: Mapping[Any, Learner]
    plan: Plan
    _parts: dict[tuple[Model, bool], list[Model]] = field(default_factory=dict)

    @property
    def names(self) -> list[Any]:
        return list(self.learners)

    def _each_fold(self, model: Model) -> list[Model]:
        if (model, False) not in self._parts:
            self._parts[model, False] = [model.take(entries) for entries in self.plan.entries]
        return self._parts[model, False]

    def _once(self, model: Model) -> Model:
        """With each row once, so that repeats do not pass for more data."""
        if self.plan.once is None:
            return model
        if (model, True) not in self._parts:
            rows = replace(model.rows.take(self.plan.once), dropped=model.rows.dropped)
            self._parts[model, True] = [Model(rows, model.view)]
        return self._parts[model, True][0]

    def study(self, name: Any) -> AnyStudy:
        return self._once(self.learners[name].decided).study

    def _applicable(self, name: Any) -> list[Request]:
        scored = applicable_any(self.learners[name].scored.study)
        counted = [one for one in super()._applicable(name) if one.measure.source == "counts"]
        return counted + [one for one in scored if one.measure.source != "counts"]

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        def viewed(model: Model) -> Model:
            return model.viewed(prevalence=prevalence, population=population).checked()

        learners = {
            name: one._replace(decided=viewed(one.decided), scored=viewed(one.scored))
            for name, one in self.learners.items()
        }
        return replace(self, learners=learners, _parts={})

    def per_fold(self, name: Any, asked: Request) -> list[Estimate]:
        model = self.learners[name].model(asked)
        if asked.measure.source != "scores":  # a measure that does not apply is refused at once
            estimate_any(model.study, asked)
        return [fold.estimate(asked) for fold in self._each_fold(model)]

    def _values(self, name: Any, asked: Request) -> Floats:
        return np.array([one.value for one in self.per_fold(name, asked)])

    def estimate(self, name: Any, asked: Request) -> Estimate:
        model, scheme = self.learners[name].model(asked), self.plan.scheme
        level, notes = model.view.confidence_level, []
        if asked.measure.source == "scores":
            found = self._mean_of_folds(name, asked)
        else:
            value, once = (estimate_any(x.study, asked) for x in (model, self._once(model)))
            shift = value.value - once.value
            found = replace(value, low=once.low + shift, high=once.high + shift)
        if not math.isfinite(found.value):
            return Estimate(found.value, confidence_level=level, note=found.note)
        notes += [found.note] if found.note and not found.note.startswith("No interval") else []
        if scheme == "time_series":
            return Estimate(found.value, confidence_level=level, note=" ".join([*notes, _IN_TIME]))
        low, high, method = found.low, found.high, found.method
        if scheme in _AS_ONE_SAMPLE:
            notes = [*filter(None, [found.note]), _AS_ONE_SAMPLE[scheme]]
        else:
            # Folds that happen to agree are no certainty, so the rows' own interval is the least.
            tested = self._corrected(found.value, self._values(name, asked), level)
            low, high, method = np.fmin(low, tested.low), np.fmax(high, tested.high), _CORRECTED
            if math.isnan(tested.p_value):
                low, method, notes = math.nan, None, [*notes, *filter(None, [tested.note])]
        if math.isnan(low):
            return Estimate(found.value, confidence_level=level, note=" ".join(notes) or found.note)
        least, most = asked.bounds
        low, high = within(low, least, found.value), within(high, found.value, most)
        return Estimate(found.value, low, high, level, method, " ".join(notes) or None)

    def _mean_of_folds(self, name: Any, asked: Request) -> Estimate:
        """Each fold has a model of its own, whose scores cannot be ranked among the others'."""
        model = self.learners[name].scored
        if self.plan.scheme == "leave_one_out":
            estimate_any(model.take(slice(1)).viewed(prevalence=None).study, asked)
            return Estimate(math.nan, note="Undefined: a ranking needs several rows in a fold.")
        found = self.per_fold(name, asked)
        defined = np.array([(x.value, x.low, x.high) for x in found if not math.isnan(x.value)])
        if not len(defined):
            return Estimate(math.nan, note=f"In every fold: {found[0].note}")
        lacking = [
            x for x, one in zip(self.plan.folds.keys, found, strict=True) if math.isnan(one.value)
        ]
        note = f"Folds left out, as undefined: {listed(lacking)}." if lacking else None
        value, low, high = defined.mean(axis=0).tolist()
        # A fold's margin is shared among the folds as if it had seen no error, which is the least.
        folds = max(len(defined) / self.plan.repeats, 1)
        low, high = value + (low - value) / folds, value + (high - value) / folds
        return Estimate(value, low, high, model.view.confidence_level, found[0].method, note)

    def _corrected(self, value: float, by_fold: Floats, level: float) -> Tested:
        """Nadeau and Bengio (2003): the folds share training rows, so they vary too little."""
        usable = by_fold[np.isfinite(by_fold)]
        if len(usable) < 2:
            return Tested(note="No interval: it is defined in fewer than two folds.")
        if np.ptp(usable) <= 1e-12 * max(abs(usable).max(), 1e-3):
            signs = max(len(usable) / self.plan.repeats, 1)
            note = "No interval: every fold gives the same figure. The p-value is the sign test's."
            return Tested(p_value=2 ** (1 - signs) if value and usable[0] else 1.0, note=note)
        variance = (1 / len(usable) + self.plan.ratio) * float(usable.var(ddof=1))
        return wald(value, variance, level, _CORRECTED, len(usable) - 1)

    def _test(
        self, asked: Request, first: Any, second: Any, value: float, method: object
    ) -> Tested:
        models, scheme = [self.learners[x].model(asked) for x in (first, second)], self.plan.scheme
        if scheme in _AS_ONE_SAMPLE:
            tested = paired_test(asked, models[0], models[1], value, method)
            return tested._replace(note=tested.note or _AS_ONE_SAMPLE[scheme])
        pick_method(asked, method, (_CORRECTED,))
        if scheme == "time_series":
            return Tested(note=_IN_TIME)
        with np.errstate(invalid="ignore"):
            by_fold = self._values(first, asked) - self._values(second, asked)
        return self._corrected(value, by_fold, models[0].view.confidence_level)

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
            mass, times = model.rows.each_mass, self.plan.repeats
            squares = (mass.rows if mass.squares is None else mass.squares) / times**2
            model = Model(
                replace(model.rows, mass=Mass(mass.rows, mass.amounts / times, squares)), model.view
            )
        study = model.study
        study.require_table("The confusion matrix")
        if not isinstance(study, Study) and study.is_of_sets:
            raise InputError("Sets of labels have a confusion matrix each, and none together.")
        pairs = study.table_tally() if isinstance(study, Study) else study.confusion()
        return pairs if pairs.origin == "expected" else replace(pairs, origin="clustered")
