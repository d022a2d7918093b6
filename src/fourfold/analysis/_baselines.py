"""What trivial rules, which ignore the case, would score on the same data."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._forecasts import Forecasts
from fourfold.measures._registry import parse_measure

if TYPE_CHECKING:
    from fourfold.analysis._binary_problem import BinaryProblem
    from fourfold.analysis._multi_problem import MultiProblem

_MEASURES = ("accuracy", "precision", "recall", "f1")


def baselines(problem: BinaryProblem) -> dict[str, dict[str, float]]:
    """The expected measures of flagging everything, flagging nothing, and guessing.

    Guessing flags cases at random, at a rate equal to the prevalence.
    """
    positives, negatives = float(problem.cells.positives), float(problem.cells.negatives)
    prevalence = math.nan if problem.is_empty else positives / (positives + negatives)
    rates = {"flag_everything": 1, "flag_nothing": 0, "guess": prevalence}
    found = {}
    for name, rate in rates.items():
        cells = ConfusionCounts(*np.outer([positives, negatives], [rate, 1 - rate]).ravel())
        found[name] = {
            measure: float(parse_measure(measure).compute(cells)) for measure in _MEASURES
        }
    if problem.evidence.ranking and positives and negatives:
        found["guess"] |= {"roc_auc": 0.5, "average_precision": rates["guess"]}
    if problem.has_probabilities and positives and negatives:
        # The guess gives every case the prevalence as its probability.
        shares = np.array([positives, negatives]) / (positives + negatives)
        constant = Forecasts(shares[[0, 0]], 1, shares)
        found["guess"] |= {
            x: float(parse_measure(x).compute(constant)) for x in ("brier", "log_loss")
        }
    return found


def multi_baselines(problem: MultiProblem) -> dict[str, dict[str, float]]:
    """The expected measures of the majority rule and of guessing.

    The majority rule always predicts the commonest class, or each label's commoner state. Guessing
    predicts each class or label at random, as often as it occurs. Labels also get `flag_nothing`.
    """
    shares = problem.support / (problem.tables.amounts[0].sum() or math.nan)
    if problem.is_of_sets:
        losses = {"flag_nothing": shares, "majority": np.minimum(shares, 1 - shares)}
        losses["guess"] = 2 * shares * (1 - shares)
        return {name: {"hamming_loss": float(loss.mean())} for name, loss in losses.items()}
    chance = 1 / np.count_nonzero(shares)
    return {
        name: {"accuracy": float(accuracy), "balanced_accuracy": float(chance)}
        for name, accuracy in (("majority", shares.max()), ("guess", (shares**2).sum()))
    }
