"""What rules that know nothing would score on the same cases."""

import numpy as np

from fourfold.analysis._binary_problem import Study
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.measures._cells import Cells
from fourfold.measures._forecasts import Forecasts
from fourfold.measures._registry import request

_MEASURES = ("accuracy", "precision", "recall", "f1")


def baselines(study: Study) -> dict[str, dict[str, float]]:
    """To guess is to flag at random, as often as cases are positive."""
    positives, negatives = float(study.cells.positives), float(study.cells.negatives)
    rates = {"flag_everything": 1, "flag_nothing": 0, "guess": positives / (positives + negatives)}
    found = {}
    for name, rate in rates.items():
        cells = Cells(*np.outer([positives, negatives], [rate, 1 - rate]).ravel())
        found[name] = {measure: float(request(measure).compute(cells)) for measure in _MEASURES}
    if study.evidence.ranking and positives and negatives:
        found["guess"] |= {"roc_auc": 0.5, "average_precision": rates["guess"]}
    if study.has_probabilities and positives and negatives:  # every case is given the prevalence
        shares = np.array([positives, negatives]) / (positives + negatives)
        constant = Forecasts(shares[[0, 0]], 1, shares)
        found["guess"] |= {x: float(request(x).compute(constant)) for x in ("brier", "log_loss")}
    return found


def many_baselines(study: ManyStudy) -> dict[str, dict[str, float]]:
    """The majority rule always predicts the commonest class, or each label's commoner state."""
    shares = study.support / study.tables.amounts[0].sum()
    if study.is_of_sets:
        losses = {"flag_nothing": shares, "majority": np.minimum(shares, 1 - shares)}
        losses["guess"] = 2 * shares * (1 - shares)
        return {name: {"hamming_loss": float(loss.mean())} for name, loss in losses.items()}
    chance = 1 / np.count_nonzero(shares)
    return {
        name: {"accuracy": float(accuracy), "balanced_accuracy": float(chance)}
        for name, accuracy in (("majority", shares.max()), ("guess", (shares**2).sum()))
    }
