"""Cross-validating estimators."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from fourfold._wording import listed, quoted
from fourfold.analysis._binary_problem import checked_threshold
from fourfold.analysis._predictions import Predictions
from fourfold.analysis.thresholds._goal import Goal, read_goal
from fourfold.comparison._cross_validation import CrossValidation
from fourfold.comparison._evaluate_folds import UNNAMED
from fourfold.comparison._fits import Fit, FitJob
from fourfold.comparison._folds import Folds
from fourfold.comparison._splits import plan_of, splits_of
from fourfold.errors import InputError
from fourfold.evaluation._estimators import actual_classes, score_role
from fourfold.evaluation._evaluate import settings_of
from fourfold.inputs._columns import RawColumn
from fourfold.inputs._fetching import require_one_index
from fourfold.tallies._checked import CheckedRows

_RULE = ("maximize", "minimize", "costs", "at_least", "at_most", "guarantee")


def cross_validate(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    threshold: float | Mapping[str, Any] | None = None,
    prevalence: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    confidence_level: float | None = 0.95,
) -> CrossValidation:
    """Fit and test scikit-learn-style classifiers on the same folds. It needs scikit-learn.

    Args:
        estimators: One, or a dict of them by name. Each fold fits a fresh clone.
        X: The features.
        y: The actual class of each row.
        cv: A number of stratified folds, not shuffled; a scikit-learn splitter; or pairs of
            training and test rows.
        groups: Each row's patient, customer or the like. A number of folds keeps them together.
        pos_label: As for `evaluate`.
        labels: As for `evaluate`.
        threshold: A number to flag at, in place of the estimator's own `predict`. Or a rule, as a
            dict of `choose_threshold`'s arguments: each fold then chooses its own, on out-of-fold
            scores of its training rows alone.
        prevalence: Of the population that the rule and the results are for.
        sample_weight: Sampling weights, for judging and not for fitting.
        n_jobs: How many fits to run at once, as in scikit-learn.
        progress: Whether to show a bar on standard error. By default, if that is a terminal.
        confidence_level: Of every interval.

    Raises:
        InputError: If a fit fails, with its model and fold.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> result = cross_validate(GaussianNB(), *load_iris(return_X_y=True))
    >>> round(result["accuracy"].value, 3)
    0.953
    """
    try:
        from sklearn.utils.parallel import Parallel, delayed
    except ImportError:
        raise InputError(
            "cross_validate needs scikit-learn. Run: pip install scikit-learn"
        ) from None
    named = dict(estimators) if isinstance(estimators, Mapping) else {UNNAMED: estimators}
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or not n_jobs):
        raise InputError(f"n_jobs must be a whole number other than 0; it is {quoted(n_jobs)}.")
    columns = dict(X=X, y=y, groups=groups, sample_weight=sample_weight)
    require_one_index([RawColumn(*pair) for pair in columns.items()])
    truth = actual_classes(
        y_true=y, pos_label=pos_label, labels=labels, sample_weight=sample_weight, cluster=groups
    )
    settings = replace(settings_of(confidence_level, 0, None, None), prevalence=prevalence)
    Predictions(truth, settings).checked()
    rule, splits = _rule(threshold, named, truth), splits_of(cv, X, y, groups)
    plan = plan_of(splits, np.ones(truth.size, bool) if truth.kept is None else truth.kept)

    job = FitJob(X, y, groups, truth, settings, rule, plan.scheme == "time_series")
    tasks = [
        (estimator, train, plan.origin[entries], f"{quoted(name)} in fold {fold} of {len(splits)}")
        for name, estimator in named.items()
        for fold, (train, _), entries in zip(plan.folds.keys, splits, plan.entries, strict=True)
    ]
    running = Parallel(n_jobs, return_as="generator")(delayed(job.run)(*task) for task in tasks)
    fits = iter(list(_with_progress(running, len(tasks), progress)))
    learners = {name: job.learner(list(islice(fits, len(splits))), plan.origin) for name in named}
    return CrossValidation(Folds(learners, plan))


def _rule(threshold: Any, named: dict[Any, Any], truth: CheckedRows) -> Goal | float | None:
    for name, estimator in named.items():
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(
                f"{quoted(name)} has no fit and predict, so it is not a classifier. "
                "Give one, or a dict of them by name."
            )
        if threshold is not None and not score_role(estimator):
            raise InputError(f"{quoted(name)} gives no scores, so threshold cannot apply.")
    if not named:
        raise InputError("There are no estimators to cross-validate.")
    if threshold is not None and not truth.classes.is_two_class:
        raise InputError(f"threshold is for two classes; these are {listed(truth.classes.labels)}.")
    if not isinstance(threshold, Mapping):
        is_probability = any(score_role(one) == "y_proba" for one in named.values())
        return None if threshold is None else checked_threshold(threshold, is_probability)
    if unknown := threshold.keys() - set(_RULE):
        raise InputError(f"A rule for threshold takes {listed(_RULE)}, not {listed(unknown)}.")
    return read_goal(*map(threshold.get, _RULE))


def _with_progress(fits: Iterable[Fit], total: int, progress: bool | None) -> Iterable[Fit]:
    if not (sys.stderr.isatty() if progress is None else progress):
        return fits
    from rich.console import Console
    from rich.progress import track

    return track(fits, "Fitting", total=total, console=Console(stderr=True))
