"""`--require`: conditions that decide the exit status."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import typer

from fourfold._wording import listed, quoted
from fourfold.analysis._requirements import Requirement
from fourfold.cli._options import limit_in
from fourfold.cli._output import remark, show_evaluation, show_json
from fourfold.cli._saving import Saving
from fourfold.comparison._cross_validation import CrossValidation
from fourfold.comparison._model_sets import ModelSet
from fourfold.display._measured import MeasuredResult
from fourfold.display._page import Gate
from fourfold.errors import InputError
from fourfold.evaluation._multi import AnyEvaluation
from fourfold.inputs._keys import key_text
from fourfold.measures._registry import parse_measure
from fourfold.segments._segments import Segments
from fourfold.uncertainty._difference import holm_adjust

FAILED = 1
_MOST_FAILURES = 20


def requirements_in(texts: list[str] | None, is_of_difference: bool) -> list[Requirement]:
    return [Requirement.read(text, is_of_difference, limit_in) for text in texts or ()]


def check_measures(
    result: AnyEvaluation | Segments | CrossValidation, requirements: Sequence[Requirement]
) -> list[dict[str, Any]]:
    """Of segments, the whole and every one of them must pass. See also `Problem.strict`."""
    if isinstance(result, CrossValidation):
        folds, [name] = result._model_set, result.models
        strict = folds.problem(name).strict
        return [one.outcome(folds.estimate(name, strict(one.spec))) for one in requirements]
    if not isinstance(result, Segments):
        strict = result._problem.strict
        return [one.outcome(result._estimate(strict(one.spec))) for one in requirements]
    parts = list(zip(result._segmentation.keys, result._segmentation.segments, strict=True))
    return check_measures(result.overall, requirements) + [
        one.outcome(
            segment.estimate(one.spec, is_strict=True), f"the segment {quoted(key_text(key))}"
        )
        for one in requirements
        for key, segment in parts
    ]


def check_differences(
    model_set: ModelSet, requirements: Sequence[Requirement], is_as_typed: bool
) -> list[dict[str, Any]]:
    outcomes = []
    for one in requirements:
        first, second = _pair(one, model_set.names, is_as_typed)
        [found] = holm_adjust([model_set.contrast(one.spec, first, second)])
        outcomes.append(one.outcome(found, f"{quoted(first)} minus {quoted(second)}"))
    return outcomes


def _pair(requirement: Requirement, names: list[str], is_as_typed: bool) -> tuple[str, str]:
    """Of two models, it is by default the second minus the first, if their order is known."""
    if requirement.pair is None and len(names) == 2 and is_as_typed:
        return names[1], names[0]
    written = "".join((requirement.pair or "").split())
    pairs = [x for x in permutations(names, 2) if "".join(f"{x[0]}-{x[1]}".split()) == written]
    if len(pairs) != 1:
        example = f"{names[-1]} - {names[0]}: {requirement.text.rpartition(':')[2].strip()}"
        raise InputError(
            f"A requirement on a difference begins with two of the models, {listed(names)}, "
            f"as in {example!r}."
        )
    return pairs[0]


def finish(
    result: MeasuredResult,
    files_out: Saving,
    requirements: Sequence[Requirement],
    outcomes: list[dict[str, Any]],
    everything: bool,
    measures: list[str] | None,
    as_json: bool,
) -> None:
    """Save and show the result, and then fail if it does not meet the requirements."""
    gate = _gate(outcomes, len(requirements))
    files_out.save(result, measures, partial(replace, gate=gate if requirements else None))
    if as_json and requirements:
        extra = [*(measures or ()), *(one.spec.key for one in requirements)]
        show_json(result.to_dict(*extra) | {"requirements": outcomes})
    else:
        show_result(result, everything, measures, as_json)
    for sentence in gate.sentences:
        remark(sentence)
    if not gate.is_passed:
        raise typer.Exit(FAILED)


def show_result(
    result: MeasuredResult, everything: bool, measures: list[str] | None, as_json: bool
) -> None:
    """The first measure leads the text, as it does the report. The JSON keeps its usual order."""
    led = result if as_json else result._led_by([*map(parse_measure, measures or ())])
    show_evaluation(led, everything, measures, as_json)


def _gate(outcomes: Sequence[Mapping[str, Any]], requirements: int) -> Gate:
    """State the failures or, if there are none, each requirement once."""
    failures = [outcome for outcome in outcomes if not outcome["passed"]]
    if not failures:
        passes = outcomes[:requirements]
        return Gate(True, [f"Passed{_subject(one)}: {one['requirement']}" for one in passes])
    sentences = [*map(failure_text, failures[:_MOST_FAILURES])]
    if len(failures) > _MOST_FAILURES:
        sentences.append(f"And {len(failures) - _MOST_FAILURES:,} more failed.")
    return Gate(False, sentences)


def _subject(outcome: Mapping[str, Any]) -> str:
    return f" for {outcome['of']}" if outcome["of"] else ""


def failure_text(outcome: Mapping[str, Any]) -> str:
    start = f"Failed{_subject(outcome)}: {outcome['requirement']}."
    if math.isnan(outcome["found"]):
        return f"{start} It has no figure. {outcome['note'] or ''}".rstrip()
    found, limit = outcome["found"], outcome["limit"]
    if outcome["shortfall"] < 1e-12 * abs(limit) or found == limit:
        return f"{start} It is just at the limit."
    digits = next((x for x in range(4, 17) if f"{found:.{x}g}" != f"{limit:.{x}g}"), 4)
    text = f"{start} It is {found:.{digits}g}, which misses by {outcome['shortfall']:.3g}."
    return f"{text} {outcome['note']}" if outcome["note"] else text
