"""Models that are set beside each other."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

from fourfold._wording import argument, decimal, listed, naming, quoted, suggestion
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._finding import Finding
from fourfold.analysis._gradients import cell_gradient
from fourfold.analysis._predictions import Predictions
from fourfold.analysis._problem import Problem
from fourfold.comparison._paired_tests import paired_test, pick_method
from fourfold.errors import InputError
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.uncertainty._auc import delong_variance
from fourfold.uncertainty._difference import (
    Contrast,
    Difference,
    HypothesisTest,
    holm_adjust,
    untestable,
)
from fourfold.uncertainty._estimate import Estimate, NoIntervalError
from fourfold.uncertainty._paired import wald
from fourfold.uncertainty._unpaired import unpaired

_OF_TWO = ("roc_auc", "average_precision", "accuracy", "recall", "specificity", "f1")
_OF_MANY = ("accuracy", "hamming_loss", "f1_macro", "kappa", "roc_auc_macro")


@contextmanager
def about_model(name: Any) -> Iterator[None]:
    try:
        with naming("for_class", f"evaluate's {argument('for_class')}"):
            yield
    except InputError as error:
        raise InputError(f"For {quoted(name)}: {error}") from None


class ModelSet(ABC):
    @property
    @abstractmethod
    def names(self) -> list[Any]: ...

    @abstractmethod
    def problem(self, name: Any) -> Problem:
        """The one that describes this model's sample and rule."""

    @abstractmethod
    def at_prevalence(self, prevalence: Any, population: Any) -> Self: ...

    @abstractmethod
    def _test(
        self, spec: MeasureSpec, first: Any, second: Any, value: float, method: object
    ) -> HypothesisTest: ...

    def estimate(self, name: Any, spec: MeasureSpec) -> Estimate:
        with about_model(name):
            return self.problem(name).estimate(spec)

    def _applicable(self, name: Any) -> list[MeasureSpec]:
        return self.problem(name).applicable()

    def applicable(self) -> list[MeasureSpec]:
        """The measures that all the models have, and that need no parameter."""
        first, *others = (
            [x for x in self._applicable(name) if x.is_complete] for name in self.names
        )
        return [one for one in first if all(one in other for other in others)]

    def headline(self) -> list[MeasureSpec]:
        applicable = {one.key: one for one in self.applicable()}
        names = _OF_TWO if self.problem(self.names[0]).kind == "two_class" else _OF_MANY
        return [applicable[name] for name in (*names, "answer_rate") if name in applicable]

    def findings(self, name: Any) -> tuple[Finding, ...]:
        return self.problem(name).findings()

    def known(self, name: Any) -> Any:
        if name not in self.names:
            raise InputError(
                f"There is no model {quoted(name)}, only {listed(self.names)}."
                f"{suggestion(name, self.names)}"
            )
        return name

    def contrast(
        self, spec: MeasureSpec, first: Any, second: Any, method: object = None
    ) -> Contrast:
        names = str(self.known(first)), str(self.known(second))
        if first == second:
            raise InputError(f"A difference needs two models, and {quoted(first)} is named twice.")
        ours, theirs = (self.estimate(name, spec) for name in (first, second))
        values, tested = (ours.value, theirs.value), untestable(names, (ours, theirs))
        spec = self.problem(first).resolve(spec)
        contrast = Contrast(spec, names, values, ours.confidence_level, tested or HypothesisTest())
        if tested:
            return contrast
        return contrast._replace(tested=self._test(spec, first, second, contrast.value, method))

    def pairs(self, spec: MeasureSpec) -> dict[tuple[Any, Any], Difference]:
        """Each model less each earlier one."""
        pairs = [(later, earlier) for earlier, later in combinations(self.names, 2)]
        found = holm_adjust([self.contrast(spec, *pair) for pair in pairs])
        return dict(zip(pairs, found, strict=True))


@dataclass(frozen=True, eq=False)
class PairedModels(ModelSet):
    models: Mapping[Any, Predictions]

    @property
    def names(self) -> list[Any]:
        return list(self.models)

    def problem(self, name: Any) -> Problem:
        return self.models[name].problem

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        settings = dict(prevalence=prevalence, population=population)
        return replace(
            self, models={x: y.with_settings(**settings).checked() for x, y in self.models.items()}
        )

    def _test(
        self, spec: MeasureSpec, first: Any, second: Any, value: float, method: object
    ) -> HypothesisTest:
        return paired_test(spec, self.models[first], self.models[second], value, method)


@dataclass(frozen=True, eq=False)
class UnpairedModels(ModelSet):
    problems: Mapping[Any, Problem]

    @property
    def names(self) -> list[Any]:
        return list(self.problems)

    def problem(self, name: Any) -> Problem:
        return self.problems[name]

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        problems = {x: y.at_prevalence(prevalence, population) for x, y in self.problems.items()}
        return replace(self, problems=problems)

    def _test(
        self, spec: MeasureSpec, first: Any, second: Any, value: float, method: object
    ) -> HypothesisTest:
        is_binned = any(getattr(self.problem(name), "edges", None) for name in (first, second))
        methods = ("mover", "delong") if spec.key == "roc_auc" and not is_binned else ("mover",)
        if pick_method(spec, method, methods) == "mover":
            tested = unpaired(self.estimate(first, spec), self.estimate(second, spec), spec.bounds)
            return tested._replace(note=tested.note or self._caution(spec, first, second))
        variances, units = [], []
        for problem in map(self.problem, (first, second)):
            assert isinstance(problem, BinaryProblem)
            estimand = problem.estimand(spec)
            try:
                variances.append(delong_variance(estimand.sample, cell_gradient(estimand)))
            except NoIntervalError as reason:
                return HypothesisTest(note=str(reason))
            units.append(problem.clusters.size if problem.clusters else estimand.sample.sizes.sum())
        if sum(variances) < 1e-30:
            return HypothesisTest(
                p_value=math.nan if value else 1.0, note="No test: DeLong's variance is 0."
            )
        # Welch and Satterthwaite's degrees of freedom, as pROC takes them.
        df = sum(variances) ** 2 / sum(
            x**2 / (n - 1) for x, n in zip(variances, units, strict=True)
        )
        return wald(value, sum(variances), self.problem(first).confidence_level, "delong", df)

    def _caution(self, spec: MeasureSpec, first: Any, second: Any) -> str | None:
        ours, theirs = self.problem(first), self.problem(second)
        if not (isinstance(ours, BinaryProblem) and isinstance(theirs, BinaryProblem)):
            return None
        sizes = [problem.sums.rows.reshape(2, 2).sum(axis=1).tolist() for problem in (ours, theirs)]
        if sizes[0] == sizes[1]:
            return (
                "The samples are of just the same sizes. If they are the same rows, pair them: "
                "give compare the actual classes and a dict of predictions."
            )
        shares = [problem.estimate(parse_measure("prevalence")) for problem in (ours, theirs)]
        if (
            spec.measure.depends_on_prevalence
            and unpaired(shares[0], shares[1], (0, 1)).p_value < 0.05
        ):
            return (
                f"The prevalences differ, {decimal(shares[0].value)} against "
                f"{decimal(shares[1].value)}, which alone moves this measure. Use at_prevalence."
            )
        return None
