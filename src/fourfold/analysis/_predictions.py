"""How a tally is to be seen, and the one place where its kind of problem is decided."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from fourfold._arrays import Ints
from fourfold._wording import quoted
from fourfold.analysis._binary_estimates import applicable
from fourfold.analysis._binary_findings import findings
from fourfold.analysis._binary_problem import Study, as_rank
from fourfold.analysis._finding import Finding
from fourfold.analysis._multi_estimates import estimate_any, many_applicable, resolved
from fourfold.analysis._multi_findings import many_findings
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.errors import InputError
from fourfold.measures._registry import Request
from fourfold.tallies._binary import TwoClass
from fourfold.tallies._checked import CheckedRows
from fourfold.tallies._classes import Label
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally
from fourfold.tallies._one_vs_rest import ManyClasses, ManyLabels
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import Scale, ScoreTally
from fourfold.uncertainty._estimate import Estimate

AnyStudy: TypeAlias = Study | ManyStudy


@dataclass(frozen=True)
class View:
    confidence_level: float = 0.95
    seed: int = 0
    threshold: Any = None
    score_name: str | None = None
    prevalence: Any = None  # or the shares of many classes
    population: Any = None

    def of(self, tally: AnyTally, pos_label: Label | None = None) -> AnyStudy:
        scale = None if isinstance(tally, PairTally) else tally.scale
        given = tally.pairs if isinstance(tally, ScoreTally) else tally.predicted
        default = scale.default_threshold if scale and given is None else None
        settings = self.confidence_level, self.seed
        study: AnyStudy
        if isinstance(tally, LabelSetTally):
            study = ManyStudy(ManyLabels.of(tally), *settings)
        elif not isinstance(tally, ScoreTally) and _is_of_classes(tally, pos_label):
            study, default = ManyStudy(ManyClasses.of(tally), *settings), None
        else:
            study = Study(_two_class(tally, pos_label), *settings, self._name(scale))
        threshold = default if self.threshold is None else self.threshold
        if threshold is not None:
            study = study.at_threshold(as_rank(threshold, scale.grades if scale else None))
        if self.prevalence is None:
            return study
        return study.at_prevalence(self.prevalence, self.population)

    def _name(self, scale: Scale | None) -> str:
        if scale and scale.is_difference:
            return "the positive's score less the other's"
        return self.score_name or ("probability" if scale and scale.probabilities else "score")


def _is_of_classes(tally: PairTally | JointTally, pos_label: Label | None) -> bool:
    if isinstance(tally, JointTally) and tally.has_matrix:
        tally.classes.require_columns(tally.output.shape[1], "this tally")
        return pos_label is None
    is_labels = isinstance(tally, PairTally) or not tally.scale or tally.scale.is_confidence
    return is_labels and not tally.classes.with_positive(pos_label).is_two_class


def _two_class(tally: PairTally | ScoreTally | JointTally, pos_label: Label | None) -> TwoClass:
    evidence, recorded = TwoClass.of(tally, pos_label), tally.classes.pos_label
    if pos_label is None or recorded is None or evidence.ranking is None:
        return evidence
    if not evidence.sides.side_of(recorded):
        raise InputError(
            f"This tally's scores are for the class {quoted(recorded)}, so pos_label cannot be "
            f"{quoted(pos_label)}. Tally the rows again for that class."
        )
    return evidence


def meant(study: AnyStudy, asked: Request) -> Request:
    """With the record that its name has in this kind of problem, whose range may differ."""
    return asked if isinstance(study, Study) else resolved(study, asked)


def applicable_any(study: AnyStudy) -> list[Request]:
    return applicable(study) if isinstance(study, Study) else many_applicable(study)


def findings_any(study: AnyStudy) -> tuple[Finding, ...]:
    return findings(study) if isinstance(study, Study) else many_findings(study)


@dataclass(frozen=True, eq=False)
class Model:
    """A model's rows, kept whole so that they can be paired or divided."""

    rows: CheckedRows
    view: View

    @cached_property
    def study(self) -> AnyStudy:
        return self.view.of(self.rows.tally())

    @cached_property
    def example(self) -> "Model":
        """A single row, which is enough to show what suits this kind of problem."""
        return self.take(slice(1)).viewed(prevalence=None)

    def checked(self) -> "Model":
        """Itself, unless its view does not suit it."""
        _ = (self.example if self.view.prevalence is None else self).study
        return self

    def take(self, index: Ints | slice) -> "Model":
        return Model(self.rows.take(index), self.view)

    def viewed(self, **changes: Any) -> "Model":
        return Model(self.rows, replace(self.view, **changes))

    def estimate(self, asked: Request) -> Estimate:
        """A part of the rows may lack a class that the stated population has."""
        try:
            study = self.study
        except InputError:
            note = "Undefined: these rows lack a class of the population."
            return Estimate(math.nan, confidence_level=self.view.confidence_level, note=note)
        return estimate_any(study, asked)
