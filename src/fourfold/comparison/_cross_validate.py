"""Cross-validating estimators."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from fourfold._arrays import Ints
from fourfold._typing import IntoArray, IntoLabel, IntoPrevalence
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

_RULE_KEYS = ("maximize", "minimize", "costs", "at_least", "at_most", "guarantee")


class Estimator(Protocol):
    """A classifier in scikit-learn's style, fitted or not."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> Any: ...


class Splitter(Protocol):
    """A cross-validation splitter in scikit-learn's style."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[Any]: ...


def cross_validate(
    estimators: Estimator | Mapping[Any, Estimator],
    X: IntoArray,
    y: IntoArray,
    *,
    cv: int | np.integer[Any] | Splitter | Iterable[Iterable[IntoArray]] | None = 5,
    groups: IntoArray | None = None,
    pos_label: IntoLabel | None = None,
    labels: IntoArray | None = None,
    threshold: float | Mapping[str, object] | None = None,
    prevalence: IntoPrevalence | None = None,
    sample_weight: IntoArray | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    confidence_level: float | None = 0.95,
) -> CrossValidation:
    """Fit and test scikit-learn-style classifiers on the same folds. It needs scikit-learn.

    For J folds in all, the variance is (1/J + test rows / training rows) times the variance of the
    folds' values, with J - 1 degrees of freedom (Nadeau and Bengio 2003).

    Args:
        estimators: One classifier, or a dict of them by name. Each fold fits a fresh clone.
        X: The features, with a row for each case.
        y: The actual class of each row.
        cv: A number of stratified folds, not shuffled; a scikit-learn splitter; or pairs of
            training and test rows.
        groups: Each row's patient, customer or the like. A number of folds keeps them together.
        pos_label: The positive one of two classes. Labels such as 0/1 and yes/no need none.
        labels: The classes, in their order. Any other label is an error.
        threshold: A number to flag at, in place of the estimator's own `predict`. Or a rule, as a
            dict of `choose_threshold`'s arguments: each fold then chooses its own, on out-of-fold
            scores of its training rows alone.
        prevalence: The share of positives in the population that the rule and the results are
            for or, for many classes, each class's share by label.
        sample_weight: Sampling weights, for judging and not for fitting.
        n_jobs: How many fits to run at once, as in scikit-learn.
        progress: Whether to show a bar on standard error. By default, if that is a terminal.
        confidence_level: The confidence level of every interval, between 0 and 1.

    Returns:
        A `CrossValidation`, with each model's estimates and the differences between the models.

    Raises:
        InputError: If the arguments cannot be used, or a fit fails. It names the model and fold.
        NoThresholdError: If no threshold meets the rule in some fold.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> result = cross_validate(GaussianNB(), *load_iris(return_X_y=True))
        >>> round(result["accuracy"].value, 3)
        0.953
    """
    try:
        from sklearn.utils import indexable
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
    _check_estimators(named, needs_scores=threshold is not None)
    rule = _threshold_rule(threshold, named, truth)
    splits = splits_of(cv, X, y, groups)
    plan = plan_of(splits, np.ones(truth.size, bool) if truth.kept is None else truth.kept)

    (features,) = indexable(X)  # some sparse formats cannot be indexed by row
    job = FitJob(features, y, groups, truth, settings, rule, plan.scheme == "time_series")
    tasks = [
        (estimator, train, plan.origin[entries], f"{quoted(name)} in fold {fold} of {len(splits)}")
        for name, estimator in named.items()
        for fold, (train, _), entries in zip(plan.folds.keys, splits, plan.entries, strict=True)
    ]
    shows_progress = sys.stderr.isatty() if progress is None else progress
    fits = iter(_run_fits(job, tasks, n_jobs, shows_progress))
    learners = {
        name: job.out_of_fold(list(islice(fits, len(splits))), plan.origin) for name in named
    }
    return CrossValidation(Folds(learners, plan))


def _check_estimators(named: Mapping[Any, Estimator], needs_scores: bool) -> None:
    for name, estimator in named.items():
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(
                f"{quoted(name)} has no fit and predict, so it is not a classifier. "
                "Give one, or a dict of them by name."
            )
        if needs_scores and not score_role(estimator):
            raise InputError(f"{quoted(name)} gives no scores, so threshold cannot apply.")
    if not named:
        raise InputError("There are no estimators to cross-validate.")


def _threshold_rule(
    threshold: object, named: Mapping[Any, Estimator], truth: CheckedRows
) -> Goal | float | None:
    """Check `threshold`, and return it as a number or as the goal that each fold chooses by."""
    if threshold is None:
        return None
    if not truth.classes.is_two_class:
        raise InputError(f"threshold is for two classes; these are {listed(truth.classes.labels)}.")
    if not isinstance(threshold, Mapping):
        is_probability = any(score_role(one) == "y_proba" for one in named.values())
        return checked_threshold(threshold, is_probability)
    if unknown := threshold.keys() - set(_RULE_KEYS):
        raise InputError(f"A rule for threshold takes {listed(_RULE_KEYS)}, not {listed(unknown)}.")
    return read_goal(*map(threshold.get, _RULE_KEYS))


def _run_fits(
    job: FitJob, tasks: list[tuple[Any, Ints, Ints, str]], n_jobs: int | None, shows_progress: bool
) -> list[Fit]:
    from rich.console import Console
    from rich.progress import Progress
    from sklearn.utils.parallel import Parallel, delayed

    # Without a thread that refreshes the bar, joblib may safely fork.
    bar = Progress(console=Console(stderr=True), auto_refresh=False)
    fitting = bar.add_task("Fitting", total=len(tasks))

    # Not every back end can yield its results as they come, but each calls this method.
    class Reporting(Parallel):  # type: ignore[misc]
        def print_progress(self) -> None:
            super().print_progress()
            bar.update(fitting, completed=self.n_completed_tasks, refresh=True)

    with bar if shows_progress else nullcontext():
        return list(Reporting(n_jobs)(delayed(job.run)(*task) for task in tasks))
