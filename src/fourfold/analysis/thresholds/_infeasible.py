"""The error message for a guarantee that cannot be given: what can be, and the rows needed."""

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

_MOST_CANDIDATES = 50  # whose bounds are computed for the message
_MOST_GROWTH = 2.0**20  # the largest factor on the sample size that is tried


def infeasible_message(guarantee: Guarantee) -> str:
    goal, flagging = guarantee.goal, guarantee.candidates[1:]  # the first flags nothing
    assert goal.guarantee is not None
    stride = math.ceil(len(flagging) / _MOST_CANDIDATES)
    thinned = flagging[::-stride]
    wanted = joined(map(str, goal.constraints))
    sentences = [f"No threshold can promise {wanted} with {percent(goal.guarantee)} confidence."]
    sentences += [_best_bound_sentence(guarantee, thinned, one) for one in goal.constraints]
    return " ".join([*sentences, _rows_needed_sentence(guarantee, thinned)])


def _best_bound_sentence(
    guarantee: Guarantee, candidates: list[Candidate], constraint: Constraint
) -> str:
    """Say the best bound to be had on one measure, keeping the other constraints if possible."""
    goal, name = guarantee.goal, constraint.spec.key
    others = tuple(other for other in goal.constraints if other is not constraint)
    refined = []
    if others:
        # The best lies where the others stop holding, which is seldom at a candidate.
        relaxed = replace(goal, objective=constraint, constraints=others)
        if found := replace(guarantee, goal=relaxed).search():
            refined.append(replace(found.chosen, goal=goal))
    bounded = [
        one
        for one in (*candidates, *refined)
        if any(one.ranks) and not math.isnan(one.merit_bound(constraint))
    ]
    if not bounded:
        return f"These data put no bound on {name}."
    meet_others = [one for one in bounded if others and one.unproven() <= {constraint}]
    best = max(meet_others or bounded, key=lambda one: one.merit_bound(constraint))
    given = f"With {joined(map(str, others))}, the" if meet_others else "The"
    bound = cautious(constraint.sign * best.merit_bound(constraint), downward=constraint.sign > 0)
    return f"{given} best {name} that can be promised is {bound} ({best.problem.rule})."


def _rows_needed_sentence(guarantee: Guarantee, candidates: list[Candidate]) -> str:
    """Say roughly how many more rows the guarantee needs, if the observed rates hold.

    The counts are scaled up until some candidate's bounds meet the constraints. Of growing both
    classes, the positives alone or the negatives alone, whichever adds fewest rows is reported.
    """
    if guarantee.apparent is None:
        return "Even in this sample no threshold meets that, so more rows are unlikely to help."
    feasible = [
        one for one in (*candidates, *_middle_of_feasible(guarantee)) if not math.isnan(one.merit)
    ]
    both = _least_growth(lambda factor: any(not one.unproven(factor, factor) for one in feasible))
    if math.isinf(both):
        return "The sample only just meets that, so it cannot tell how many more rows would do."
    best = next(one for one in feasible if not one.unproven(both, both))
    growths = [
        (both, both),
        (_least_growth(lambda factor: not best.unproven(factor, 1)), 1),
        (1, _least_growth(lambda factor: not best.unproven(1, factor))),
    ]
    rows = best.problem.sums.rows.reshape(2, 2).sum(axis=1)
    extra = min(((np.array(growth) - 1) * rows for growth in growths), key=np.sum)
    wanted = [
        f"{amount(math.ceil(float(f'{number:.2g}')))} more {noun}"
        for number, noun in zip(extra, ("positives", "negatives"), strict=True)
        if number
    ]
    source = ", from new clusters," if best.problem.clusters else ""
    return f"If the observed rates hold, roughly {joined(wanted)}{source} would be needed."


def _middle_of_feasible(guarantee: Guarantee) -> list[Candidate]:
    """The midpoint, if any, of the thresholds that meet the constraints in the sample."""
    assert guarantee.apparent is not None
    flag_rate, ends = parse_measure("flag_rate"), []
    for sign in (1, -1):
        goal = replace(guarantee.goal, objective=Objective(flag_rate, sign))
        ends.append(guarantee.apparent.moved(optima(guarantee.problem, goal)[0]))
    middle = ends[0].halfway_to(ends[1])
    return [middle] if middle else []


def _least_growth(suffices: Callable[[float], bool]) -> float:
    """The least factor on the sample size that suffices, to within 3%, or else infinity."""
    if not suffices(_MOST_GROWTH):
        return math.inf
    short, enough = 1.0, _MOST_GROWTH
    while enough > 1.03 * short:
        middle = math.sqrt(short * enough)
        short, enough = (short, middle) if suffices(middle) else (middle, enough)
    return enough
