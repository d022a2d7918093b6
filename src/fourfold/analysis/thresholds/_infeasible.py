"""Says what can be promised instead, and what is lacking, when a guarantee cannot be given."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold._wording import amount, cautious, joined, percent
from fourfold.analysis.thresholds._candidate import Candidate
from fourfold.analysis.thresholds._goal import Constraint, Objective
from fourfold.analysis.thresholds._guarantee import Guarantee
from fourfold.analysis.thresholds._search import optima
from fourfold.measures._registry import parse_measure

_CONSULTED = 50  # candidates, at most
_MOST_GROWTH = 2.0**20


def infeasible_message(guarantee: Guarantee) -> str:
    goal, flagging = guarantee.goal, guarantee.candidates[1:]
    assert goal.guarantee is not None
    some = flagging[:: -math.ceil(len(flagging) / _CONSULTED)]
    limits = joined(map(str, goal.limits))
    sentences = [f"No threshold can promise {limits} with {percent(goal.guarantee)} confidence."]
    sentences += [_best_offer(guarantee, some, limit) for limit in goal.limits]
    return " ".join([*sentences, _rows_needed(guarantee, some)])


def _best_offer(guarantee: Guarantee, candidates: list[Candidate], limit: Constraint) -> str:
    goal, name = guarantee.goal, limit.spec.key
    others = tuple(other for other in goal.limits if other is not limit)
    closer = []
    if others:  # the best lies where those stop holding, which is seldom at a candidate
        relaxed = replace(guarantee, goal=replace(goal, objective=limit, limits=others)).promise()
        closer = [replace(relaxed.chosen, goal=goal)] if relaxed else []
    bounded = [
        one
        for one in (*candidates, *closer)
        if any(one.ranks) and not math.isnan(one.worst_merit(limit))
    ]
    if not bounded:
        return f"These data put no bound on {name}."
    within = [one for one in bounded if others and one.unproven() <= {limit}]
    best = max(within or bounded, key=lambda one: one.worst_merit(limit))
    given = f"With {joined(map(str, others))}, the" if within else "The"
    bound = cautious(limit.sign * best.worst_merit(limit), downward=limit.sign > 0)
    return f"{given} best {name} that can be promised is {bound} ({best.problem.rule})."


def _rows_needed(guarantee: Guarantee, candidates: list[Candidate]) -> str:
    if guarantee.apparent is None:
        return "Even in this sample no threshold meets that, so more rows are unlikely to help."
    hopeful = [one for one in (*candidates, *_mid_band(guarantee)) if not math.isnan(one.merit)]
    both = _least_growth(lambda factor: any(not one.unproven(factor, factor) for one in hopeful))
    if math.isinf(both):
        return "The sample only just meets that, so it cannot tell how many more rows would do."
    best = next(one for one in hopeful if not one.unproven(both, both))
    plans = [
        (both, both),
        (_least_growth(lambda factor: not best.unproven(factor, 1)), 1),
        (1, _least_growth(lambda factor: not best.unproven(1, factor))),
    ]
    rows = best.problem.sums.rows.reshape(2, 2).sum(axis=1)
    extra = min(((np.array(plan) - 1) * rows for plan in plans), key=np.sum)
    wanted = [
        f"{amount(math.ceil(float(f'{number:.2g}')))} more {noun}"
        for number, noun in zip(extra, ("positives", "negatives"), strict=True)
        if number
    ]
    source = ", from new clusters," if best.problem.clusters else ""
    return f"If the observed rates hold, roughly {joined(wanted)}{source} would be needed."


def _mid_band(guarantee: Guarantee) -> list[Candidate]:
    """The middle of the thresholds that meet the limits in the sample."""
    assert guarantee.apparent is not None
    goal, flag_rate = guarantee.goal, parse_measure("flag_rate")
    ends = (
        optima(guarantee.problem, replace(goal, objective=Objective(flag_rate, x))) for x in (1, -1)
    )
    first, last = (guarantee.apparent.moved(thresholds[0]) for thresholds in ends)
    middle = first.halfway_to(last)
    return [middle] if middle else []


def _least_growth(suffices: Callable[[float], bool]) -> float:
    """The factor on the rows that is enough, to within a few percent."""
    if not suffices(_MOST_GROWTH):
        return math.inf
    short, enough = 1.0, _MOST_GROWTH
    while enough > 1.03 * short:
        middle = math.sqrt(short * enough)
        short, enough = (short, middle) if suffices(middle) else (middle, enough)
    return enough
