"""The figures for the rows that have an answer, to show beside those for all the rows."""

from collections.abc import Callable, Sequence
from typing import Any

from fourfold.analysis._multi_estimates import estimate_any
from fourfold.analysis._predictions import AnyProblem, applicable_any
from fourfold.display._entries import measure_entry
from fourfold.errors import InputError
from fourfold.measures._multi import ANSWER_RATE
from fourfold.measures._registry import MeasureSpec


def answered_entry(
    problem: AnyProblem, specs: Sequence[MeasureSpec], headline: Callable[[Any], list[MeasureSpec]]
) -> dict[str, Any] | None:
    """With the same measures, and any that only these rows have the scores for."""
    if not problem.may_abstain:
        return None
    try:
        answered = problem.answered
    except InputError:  # there are none, or the population was stated
        return None
    everywhere = applicable_any(problem)
    is_everything = set(everywhere) <= set(specs)
    usual = applicable_any(answered) if is_everything else headline(answered)
    spec = [x for x in specs if x.measure is not ANSWER_RATE]
    spec += [x for x in usual if x not in everywhere]
    return {"measures": {x.key: measure_entry(x, estimate_any(answered, x)) for x in spec}}
