"""The data arguments as users give them, and which of them hold predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from fourfold._wording import argument, joined, listed
from fourfold.errors import InputError
from fourfold.inputs._settings import one_of, per_model
from fourfold.inputs._sources import names_several

_OUTPUTS = ("y_pred", "y_score", "y_proba")
_DEFAULTS = {"positive_when": "higher", "missing": "error"}


@dataclass(frozen=True, eq=False)
class Rows:
    """The data arguments of `evaluate` and `tally`, unchecked. None means left out."""

    y_true: Any
    y_pred: Any
    y_score: Any
    y_proba: Any
    data: Any
    pos_label: Any
    labels: Any
    positive_when: str | None
    count: Any
    sample_weight: Any
    cluster: Any
    missing: str | None
    score_bins: Any = None
    threshold: Any = None  # only so that it can be an edge of the bins

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Rows":
        return cls(**{field.name: arguments.get(field.name) for field in fields(cls)})

    @property
    def drops_missing(self) -> bool:
        return one_of(_default(self.missing, "error"), "missing", ("error", "drop")) == "drop"

    def given_besides(self, *names: str) -> list[str]:
        """The other arguments that are not left out, as their user knows them."""
        return [
            argument(name)
            for name, value in vars(self).items()
            if name not in (*names, "threshold") and value is not None
            if not (isinstance(value, str) and value == _DEFAULTS.get(name))
        ]


class Output(NamedTuple):
    """One model's predictions, unchecked."""

    role: str
    value: Any
    positive_when: Any
    model: Any = None  # its name, if it is one of several


def _default(value: object, default: str) -> object:
    return default if value is None else value


def only_output(rows: Rows) -> Output:
    given = [role for role in _OUTPUTS if getattr(rows, role) is not None]
    if len(given) != 1:
        fault = f"{joined(map(argument, given))} conflict" if given else "There is nothing to judge"
        raise InputError(
            f"{fault}. Give one of {argument('y_pred')} for predicted labels, "
            f"{argument('y_score')} for scores or {argument('y_proba')} for probabilities."
        )
    return Output(given[0], getattr(rows, given[0]), rows.positive_when)


def named_outputs(rows: Rows) -> list[Output]:
    """Several models, as dicts from their names. They may differ in their kind of output."""
    outputs: list[Output] = []
    for role in _OUTPUTS:
        models = getattr(rows, role)
        if names_several(models, rows.data, holds_labels=False):
            models = dict(zip(models, models, strict=True))
        if not isinstance(models, Mapping | None):
            raise InputError(
                f"{argument(role)} must be a dict from each model's name to its predictions, as "
                "in {'old': ..., 'new': ...}."
            )
        outputs += [Output(role, value, None, name) for name, value in (models or {}).items()]
    names = [output.model for output in outputs]
    if len(set(names)) < len(names) or None in names:
        raise InputError(f"Each model needs a name of its own; they are {listed(names)}.")
    takers = [output.model for output in outputs if output.role == "y_score"]
    directions = per_model(rows.positive_when, "positive_when", names, takers)
    return [output._replace(positive_when=directions[output.model]) for output in outputs]


def lower_is_positive(output: Output) -> bool:
    direction = one_of(
        _default(output.positive_when, "higher"), "positive_when", ("higher", "lower")
    )
    if direction == "lower" and output.role != "y_score":
        raise InputError(
            f"{argument('positive_when', 'lower')} conflicts with {argument(output.role)}: only "
            f"{argument('y_score')} has a direction. To make the other class the positive one, "
            f"use {argument('pos_label')}."
        )
    return direction == "lower"
