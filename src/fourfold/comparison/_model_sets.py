"""Models that are set beside each other."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

from fourfold._wording import argument, decimal, listed, naming, quoted, suggestion
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._finding import Finding
from fourfold.analysis._gradients import cell_gradient
from fourfold.analysis._multi_estimates import estimate_any
from fourfold.analysis._predictions import AnyStudy, Model, applicable_any, findings_any, meant
from fourfold.comparison._paired_tests import paired_test, pick_method
from fourfold.errors import InputError
from fourfold.measures._registry import Request, request
from fourfold.uncertainty._auc import delong_variance
from fourfold.uncertainty._difference import Contrast, Difference, Tested, judged, untestable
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


class Rivals(ABC):
    @property
    @abstractmethod
    def names(self) -> list[Any]: ...

    @abstractmethod
    def study(self, name: Any) -> AnyStudy:
        """The one that describes this model's sample and rule."""

    @abstractmethod
    def at_prevalence(self, prevalence: Any, population: Any) -> Self: ...

    @abstractmethod
    def _test(
        self, asked: Request, first: Any, second: Any, value: float, method: object
    ) -> Tested: ...

    def estimate(self, name: Any, asked: Request) -> Estimate:
        with about_model(name):
            return estimate_any(self.study(name), asked)

    def _applicable(self, name: Any) -> list[Request]:
        return applicable_any(self.study(name))

    def applicable(self) -> list[Request]:
        """The measures that all the models have, and that need no parameter."""
        first, *others = (
            [x for x in self._applicable(name) if x.is_complete] for name in self.names
        )
        return [one for one in first if all(one in other for other in others)]

    def headline(self) -> list[Request]:
        applicable = {one.key: one for one in self.applicable()}
        names = _OF_TWO if isinstance(self.study(self.names[0]), Study) else _OF_MANY
        return [applicable[name] for name in (*names, "answer_rate") if name in applicable]

    def findings(self, name: Any) -> tuple[Finding, ...]:
        return findings_any(self.study(name))

    def known(self, name: Any) -> Any:
        if name not in self.names:
            raise InputError(
                f"There is no model {quoted(name)}, only {listed(self.names)}."
                f"{suggestion(name, self.names)}"
            )
        return name

    def contrast(self, asked: Request, first: Any, second: Any, method: object = None) -> Contrast:
        names = str(self.known(first)), str(self.known(second))
        if first == second:
            raise InputError(f"A difference needs two models, and {quoted(first)} is named twice.")
        ours, theirs = (self.estimate(name, asked) for name in (first, second))
        values, tested = (ours.value, theirs.value), untestable(names, (ours, theirs))
        asked = meant(self.study(first), asked)
        contrast = Contrast(asked, names, values, ours.confidence_level, tested or Tested())
        if tested:
            return contrast
        return contrast._replace(tested=self._test(asked, first, second, contrast.value, method))

    def pairs(self, asked: Request) -> dict[tuple[Any, Any], Difference]:
        """Each model less each earlier one."""
        pairs = [(later, earlier) for earlier, later in combinations(self.names, 2)]
        found = judged([self.contrast(asked, *pair) for pair in pairs])
        return dict(zip(pairs, found, strict=True))


@dataclass(frozen=True, eq=False)
class Paired(Rivals):
    models: Mapping[Any, Model]

    @property
    def names(self) -> list[Any]:
        return list(self.models)

    def study(self, name: Any) -> AnyStudy:
        return self.models[name].study

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        view = dict(prevalence=prevalence, population=population)
        return replace(self, models={x: y.viewed(**view).checked() for x, y in self.models.items()})

    def _test(
        self, asked: Request, first: Any, second: Any, value: float, method: object
    ) -> Tested:
        return paired_test(asked, self.models[first], self.models[second], value, method)


@dataclass(frozen=True, eq=False)
class Unpaired(Rivals):
    studies: Mapping[Any, AnyStudy]

    @property
    def names(self) -> list[Any]:
        return list(self.studies)

    def study(self, name: Any) -> AnyStudy:
        return self.studies[name]

    def at_prevalence(self, prevalence: Any, population: Any) -> Self:
        studies = {x: y.at_prevalence(prevalence, population) for x, y in self.studies.items()}
        return replace(self, studies=studies)

    def _test(
        self, asked: Request, first: Any, second: Any, value: float, method: object
    ) -> Tested:
        is_binned = any(getattr(self.study(name), "edges", None) for name in (first, second))
        methods = ("mover", "delong") if asked.key == "roc_auc" and not is_binned else ("mover",)
        if pick_method(asked, method, methods) == "mover":
            tested = unpaired(
                self.estimate(first, asked), self.estimate(second, asked), asked.bounds
            )
            return tested._replace(note=tested.note or self._caution(asked, first, second))
        variances, units = [], []
        for study in map(self.study, (first, second)):
            assert isinstance(study, Study)
            question = study.question(asked)
            try:
                variances.append(delong_variance(question.sample, cell_gradient(question)))
            except NoIntervalError as reason:
                return Tested(note=str(reason))
            units.append(study.clusters.size if study.clusters else question.sample.sizes.sum())
        if sum(variances) < 1e-30:
            return Tested(
                p_value=math.nan if value else 1.0, note="No test: DeLong's variance is 0."
            )
        # Welch and Satterthwaite's degrees of freedom, as pROC takes them.
        freedom = sum(variances) ** 2 / sum(
            x**2 / (n - 1) for x, n in zip(variances, units, strict=True)
        )
        return wald(value, sum(variances), self.study(first).confidence_level, "delong", freedom)

    def _caution(self, asked: Request, first: Any, second: Any) -> str | None:
        ours, theirs = self.study(first), self.study(second)
        if not (isinstance(ours, Study) and isinstance(theirs, Study)):
            return None
        sizes = [study.mass.rows.reshape(2, 2).sum(axis=1).tolist() for study in (ours, theirs)]
        if sizes[0] == sizes[1]:
            return (
                "The samples are of just the same sizes. If they are the same rows, pair them: "
                "give compare the actual classes and a dict of predictions."
            )
        shares = [estimate_any(study, request("prevalence")) for study in (ours, theirs)]
        if (
            asked.measure.depends_on_prevalence
            and unpaired(shares[0], shares[1], (0, 1)).p_value < 0.05
        ):
            return (
                f"The prevalences differ, {decimal(shares[0].value)} against "
                f"{decimal(shares[1].value)}, which alone moves this measure. Use at_prevalence."
            )
        return None
