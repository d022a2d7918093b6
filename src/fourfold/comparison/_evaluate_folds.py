"""Evaluating out-of-fold predictions that were made elsewhere."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from fourfold._wording import argument, quoted
from fourfold.comparison._cross_validation import CrossValidation
from fourfold.comparison._folds import FoldPlan, Folds, OutOfFold, Scheme
from fourfold.errors import InputError
from fourfold.evaluation._models import models_of
from fourfold.inputs._arguments import DataArguments, named_outputs, only_output
from fourfold.inputs._keys import encode_keys
from fourfold.inputs._settings import boolean
from fourfold.tallies._kernels import sums_by

UNNAMED = "model"


def evaluate_folds(
    fold: Any,
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_proba: Any = None,
    y_confidence: Any = None,
    data: Any = None,
    repeat: Any = None,
    time_series: bool | None = False,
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
) -> CrossValidation:
    """Judge out-of-fold predictions, allowing for the training rows that the folds shared.

    Each fold is taken to have been predicted by a model that learnt from all the others. Give one
    model's predictions as for `evaluate`, or a dict of several as for `compare`.

    Args:
        fold: The fold in which each row was tested.
        repeat: Which repeat each prediction is from, if the same rows were split several times.
            Without it, repeats would pass for more data.
        time_series: Whether each fold's model learnt from earlier rows only. There are then no
            intervals or tests.

    >>> result = evaluate_folds([1, 1, 2, 2], [1, 0, 1, 0], y_proba=[0.9, 0.2, 0.4, 0.3])
    >>> result["recall"].value, result["roc_auc"].value
    (0.5, 1.0)
    """
    given = locals()
    rows, in_time = DataArguments.among(given), boolean(time_series or False, "time_series")
    is_named = any(isinstance(x, Mapping) and x for x in (y_pred, y_score, y_proba, y_confidence))
    outputs = named_outputs(rows) if is_named else [only_output(rows)]
    keys = {"fold": fold} if repeat is None else {"repeat": repeat, "fold": fold}
    models, columns = models_of(rows, outputs, given, keys)
    folds = encode_keys([column for role in keys for column in columns[role]])

    checked = next(iter(models.values())).rows
    repeats = (
        np.zeros(checked.size, np.intp) if repeat is None else encode_keys(columns["repeat"]).of_row
    )
    times = int(repeats.max()) + 1
    if len(folds.keys) < 2 * times:
        raise InputError(
            f"{argument('fold')} must have two or more folds{' in each repeat' * (times > 1)}; "
            f"the first is {quoted(folds.keys[0])}. One test set needs no {argument('fold')}."
        )
    is_single = sums_by(folds.of_row, checked.row_sums.rows).max() == 1
    scheme: Scheme = "time_series" if in_time else "leave_one_out" if is_single else "k_fold"
    plan = FoldPlan(folds, scheme, 1 / (len(folds.keys) / times - 1), checked.origin, repeats)
    learners = {UNNAMED if x is None else x: OutOfFold(y, y) for x, y in models.items()}
    return CrossValidation(Folds(learners, plan))
