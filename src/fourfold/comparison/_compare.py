"""Comparing models."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from fourfold._wording import argument, joined, listed, quoted
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.comparison._comparison import Comparison
from fourfold.comparison._model_sets import PairedModels, UnpairedModels
from fourfold.errors import InputError
from fourfold.evaluation._models import models_of
from fourfold.evaluation._multi import AnyEvaluation
from fourfold.inputs._arguments import DataArguments, named_outputs


def compare(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_proba: Any = None,
    y_confidence: Any = None,
    data: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    label_map: Mapping[Any, Any] | None = None,
    loose_labels: bool | None = False,
    label_separator: str | None = None,
    abstain: Any = None,
    unknown: Literal["error", "abstain"] | None = "error",
    score_order: Any = None,
    threshold: float | str | Mapping[Any, float | str] | None = None,
    positive_when: Any = "higher",
    count: Any = None,
    sample_weight: Any = None,
    cluster: Any = None,
    missing: Literal["error", "drop"] | None = "error",
    confidence_level: float | None = 0.95,
    seed: int | None = 0,
) -> Comparison:
    """Judge two or more models on the same rows, with paired tests of their differences.

    The arguments are those of `evaluate`, but `y_pred`, `y_score` and `y_proba` are dicts from each
    model's name to its predictions, or with `data`, lists of columns. They may be mixed. A name
    that is in `y_pred` and in another is one model, and `y_confidence` is such a dict too. With a
    `join`, a column that several files have makes a model of each, named by the file's stem.
    `threshold` and `positive_when` are one value for all, or a dict by model. With
    `missing="drop"`, a row that any model lacks is left out for them all.

    For results from separate samples, give a dict of evaluations alone.

    >>> models = {"rule": [1, 0, 0, 0]}
    >>> comparison = compare([1, 1, 0, 0], models, y_proba={"model": [0.9, 0.6, 0.2, 0.1]})
    >>> comparison.difference("recall", "model", "rule").value
    0.5
    """
    given = locals()
    rows = DataArguments.among(given).with_join_opened()
    if isinstance(y_true, Mapping):
        return Comparison(_unpaired(y_true, rows, given))
    outputs = named_outputs(rows)
    require_two([output.model for output in outputs])
    return Comparison(PairedModels(models_of(rows, outputs, given)[0]))


def require_two(names: list[Any]) -> None:
    if len(names) < 2:
        raise InputError(
            f"A comparison needs two or more models, and has {listed(names)}. Give each with "
            f"{joined(map(argument, ('y_pred', 'y_score', 'y_proba')), 'or')}."
        )


def _unpaired(
    results: Mapping[Any, Any], rows: DataArguments, given: Mapping[str, Any]
) -> UnpairedModels:
    require_two(list(results))
    for name, result in results.items():
        if not isinstance(result, AnyEvaluation):
            raise InputError(
                f"{quoted(name)} is not an evaluation. Give compare a dict of what evaluate "
                "returns, or the actual classes and a dict of predictions."
            )
    problems = {name: result._problem for name, result in results.items()}
    levels = {problem.confidence_level for problem in problems.values()}
    extra = rows.given_besides("y_true") + ["threshold"] * (given["threshold"] is not None)
    if extra or given["confidence_level"] not in (None, 0.95, *levels):
        raise InputError(
            f"Evaluations already hold their rows and settings, so "
            f"{joined(extra or ['confidence_level'])} cannot apply. Give that to evaluate."
        )
    if len(levels) > 1 or len({type(result) for result in results.values()}) > 1:
        raise InputError("The evaluations must have one confidence level and one kind of classes.")
    if len({id(x.evidence) for x in problems.values()}) < len(problems):
        raise InputError(
            "These evaluations are of the same rows, so they are not separate samples. Give "
            "compare the actual classes and a dict of predictions, which pairs them."
        )
    populations: list[Any] = [
        x.prevalence if isinstance(x, BinaryProblem) else x.amounts for x in problems.values()
    ]
    if not all(np.array_equal(one, populations[0]) for one in populations):
        raise InputError(
            "The evaluations are for different populations. Give them as they were sampled, and "
            "use the comparison's at_prevalence."
        )
    positives = {
        x.evidence.sides.positive for x in problems.values() if isinstance(x, BinaryProblem)
    }
    if len(positives - {"positive"}) > 1:
        raise InputError(f"The evaluations have different positive classes: {listed(positives)}.")
    return UnpairedModels(problems)
