"""Simulated comparisons, segments and cross-validations, in which the truth is known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax, stdtrit
from scipy.stats import ttest_1samp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import LeaveOneOut, RepeatedStratifiedKFold, ShuffleSplit

import fourfold as ff
from tests.coverage.classes import UNEQUAL
from tests.coverage.probabilities import Probabilities
from tests.coverage.scenarios import (
    Scenario,
    case_control,
    clustered,
    independent,
    is_positive,
    lognormal_weights,
    thinned,
)

SHIFT = 1.8
OF_TWO = (
    *("roc_auc", "accuracy", "recall", "precision", "f1", "mcc", "average_precision"),
    *("partial_auc(max_fpr=0.1)", "ks", "brier", "log_loss", "calibration_slope"),
    "lr_positive",
)
RATIOS = ("lr_positive", "lr_negative", "diagnostic_odds_ratio")
OF_MANY = ("accuracy", "f1_macro", "balanced_accuracy", "kappa", "roc_auc_ovr", "log_loss")


# Each shape makes a score of the class, standard normal noise and the shift between the classes.
def binormal(actual, noise, shift):
    return shift * actual + noise


def heavy_tailed(actual, noise, shift):
    """Student's t on 4 degrees of freedom, with a variance of 1."""
    return shift * actual + stdtrit(4, ndtr(noise)) / 2**0.5


def mixture(actual, noise, shift):
    """One positive in 20 looks healthy, and the others stand further out."""
    return np.where(noise < ndtri(0.05), 0, shift + 1) * actual + noise


@cache
def truth(shift, prevalence, shape):
    plain = Scenario(None, lambda actual, noise: shape(actual, noise, shift), prevalence)
    stated = Probabilities(None, lambda *row: expit(plain.scores(*row) - 1), prevalence)
    return plain.truth | stated.truth


@dataclass
class Pair:
    """Two models whose errors share a part. The new one's classes lie `gain` further apart."""

    design: object
    prevalence: float
    rescaled: bool = False
    correlation: float = 0.6
    paired: bool = True
    shape: object = binormal
    shift: float = SHIFT
    names: tuple = OF_TWO

    def _sample(self, rng):
        return self.design(rng, lambda _, noise: noise, 0.4 if self.rescaled else self.prevalence)

    def comparison(self, rng, gain):
        def stated(sample, shift):
            noise = self.correlation**0.5 * sample["y_score"]
            noise = noise + (1 - self.correlation) ** 0.5 * rng.normal(size=len(noise))
            return expit(self.shape(sample["y_true"], noise, shift) - 1)

        shifts = {"old": self.shift, "new": self.shift + gain}
        if self.paired:
            sample = self._sample(rng)
            models = {name: stated(sample, shift) for name, shift in shifts.items()}
            found = ff.compare(**sample | dict(y_score=None, y_proba=models))
        else:
            samples = {name: self._sample(rng) for name in shifts}
            found = ff.compare(
                {
                    x: ff.evaluate(**y | dict(y_score=None, y_proba=stated(y, shifts[x])))
                    for x, y in samples.items()
                }
            )
        return found.at_prevalence(self.prevalence) if self.rescaled else found

    def differences(self, runs, seed, gain):
        rng = np.random.default_rng(seed)
        comparisons = (self.comparison(rng, gain) for _ in range(runs))
        found = [[one.difference(x, "new", "old") for x in self.names] for one in comparisons]
        return dict(zip(self.names, zip(*found, strict=True), strict=True))

    def false_alarms(self, runs, seed):
        found = self.differences(runs, seed, 0)
        return {name: np.mean([x.p_value < 0.05 for x in each]) for name, each in found.items()}

    def truths(self, gain):
        new, old = (truth(self.shift + x, self.prevalence, self.shape) for x in (gain, 0))
        return {name: new[name] - old[name] for name in self.names}

    def misses(self, runs, seed, gain):
        """Per measure, the shares of intervals wholly above the truth and wholly below it.

        The first is how often a gate on `low` passes a model that is exactly on its margin.
        """
        truths = self.truths(gain)
        return {
            name: np.mean(
                [(x.low > truths[name], x.high < truths[name]) for x in each if x.method], axis=0
            )
            for name, each in self.differences(runs, seed, gain).items()
        }

    def coverage(self, runs, seed, gain=0.5):
        return {name: 1 - sides.sum() for name, sides in self.misses(runs, seed, gain).items()}


@dataclass
class ClassPair(Pair):
    names: tuple = OF_MANY

    def comparison(self, rng, gain):
        sample = self._sample(rng)
        units = sample.get("cluster", np.arange(len(sample["y_true"])))
        actual = rng.choice(5, units.max() + 1, p=UNEQUAL)[units]

        def noise():
            return 0.7 * rng.normal(size=(units.max() + 1, 5))[units] + 0.7 * rng.normal(
                size=(len(units), 5)
            )

        shared = noise()
        models = {
            name: softmax(
                2 * ((2 + more) * np.eye(5)[actual] + 0.7 * shared + 0.7 * noise()), axis=1
            )
            for name, more in (("old", 0), ("new", gain))
        }
        return ff.compare(
            **sample | dict(y_true=actual, y_score=None, y_proba=models), labels=range(5)
        )


PAIRS = {
    "16 rows": Pair(case_control(8), 0.5),
    "60 rows": Pair(independent(60), 0.3),
    "500 rows": Pair(independent(500), 0.3),
    "500 rows, nearly the same model": Pair(independent(500), 0.3, correlation=0.98),
    "1,000 rows, 2% positive": Pair(independent(1000), 0.02),
    "300 + 300 rows, at 1%": Pair(case_control(300), 0.01, rescaled=True),
    "500 rows, lognormal weights": Pair(lognormal_weights(independent(500)), 0.3),
    "1 in 50 negatives kept": Pair(thinned(8000, is_positive, 0.02), 0.02),
    "100 clusters of 5": Pair(clustered(100, 5), 0.4),
    "20 unequal clusters": Pair(clustered(20, 10, unequal=True), 0.4),
    "200 rows, heavy tails": Pair(independent(200), 0.15, shape=heavy_tailed),
    "200 rows, 1 in 20 positives look healthy": Pair(independent(200), 0.15, shape=mixture),
    "separate samples of 60 rows": Pair(independent(60), 0.3, paired=False),
    "separate samples of 1,000 rows": Pair(independent(1000), 0.3, paired=False),
}


def fixed(positives, negatives):
    def draw(rng, scores, prevalence):
        actual = np.repeat([True, False], [positives, negatives])
        return dict(y_true=actual, y_score=scores(actual, rng.normal(size=len(actual))))

    return draw


# With normal scores, the old model's AUC is 0.97. A gain of `LOSS` makes the new one's 0.92.
STRONG = dict(prevalence=0.2, correlation=0.7, shift=2**0.5 * ndtri(0.97), names=("roc_auc",))
LOSS = 2**0.5 * (ndtri(0.92) - ndtri(0.97))
ON_THE_MARGIN = {
    "25 + 100 rows": Pair(fixed(25, 100), **STRONG),
    "25 + 100 rows, heavy tails": Pair(fixed(25, 100), shape=heavy_tailed, **STRONG),
    "25 + 100 rows, 1 in 20 positives look healthy": Pair(fixed(25, 100), shape=mixture, **STRONG),
    "60 + 240 rows, lognormal weights": Pair(lognormal_weights(fixed(60, 240)), **STRONG),
    "100 clusters of 3": Pair(clustered(100, 3), **STRONG),
}
CLASS_PAIRS = {
    "300 rows, 5 unequal classes": ClassPair(independent(300), 0.3),
    "600 rows, 5 classes, lognormal weights": ClassPair(lognormal_weights(independent(600)), 0.3),
    "100 clusters of 5, 5 classes": ClassPair(clustered(100, 5), 0.3),
}


@dataclass
class Segmented:
    """Segments that differ in size and in prevalence, but not in how their classes score."""

    sizes: tuple
    measure: str
    cluster_size: int = 1
    weighted: bool = False

    def segments(self, rng, loss):
        segment = np.repeat(np.arange(len(self.sizes)), self.sizes)
        cluster = np.arange(len(segment)) // self.cluster_size
        actual = rng.random(len(segment))[cluster] < rng.uniform(0.1, 0.5, len(self.sizes))[segment]
        noise = 0.7 * rng.normal(size=len(segment))[cluster] + 0.7 * rng.normal(size=len(segment))
        return ff.evaluate_by(
            segment,
            actual,
            y_score=(2.3 - loss * (segment == 0)) * actual + noise,
            threshold=1,
            measure=self.measure,
            cluster=cluster if self.cluster_size > 1 else None,
            sample_weight=rng.lognormal(size=len(segment)) if self.weighted else None,
        )

    def false_alarms(self, runs, seed):
        """The share of studies in which any segment is said to differ."""
        rng = np.random.default_rng(seed)
        frames = (self.segments(rng, 0).to_frame() for _ in range(runs))
        return np.mean([(frame["outcome"] != "unclear").any() for frame in frames])

    def found(self, runs, seed, loss=1.0):
        """The share in which a weak segment, the one numbered 0, comes first as worse."""
        rng = np.random.default_rng(seed)
        firsts = (self.segments(rng, loss).to_frame().row(0, named=True) for _ in range(runs))
        return np.mean([(first["segment"], first["outcome"]) == (0, "worse") for first in firsts])


MIXED = (400, 3000, 1000, *[100] * 7, *[10] * 30)
SEGMENTED = {
    "10 segments of 400, AUC": Segmented((400,) * 10, "roc_auc"),
    "2 segments of 2,000, recall": Segmented((2000,) * 2, "recall"),
    "40 segments of 10 to 3,000, AUC": Segmented(MIXED, "roc_auc"),
    "40 segments of 10 to 3,000, recall": Segmented(MIXED, "recall"),
    "40 segments of 10 to 3,000, balanced accuracy": Segmented(MIXED, "balanced_accuracy"),
    "10 segments of 1,000, AUC, lognormal weights": Segmented(
        (1000,) * 10, "roc_auc", weighted=True
    ),
    "10 segments of 200 clusters of 5, recall": Segmented((1000,) * 10, "recall", cluster_size=5),
}


class Neighbours(ClassifierMixin, BaseEstimator):
    """On five of ten like features: the nearer class mean or, less steadily, the nearest row."""

    def __init__(self, first, steady):
        self.first, self.steady = first, steady

    def fit(self, features, actual):
        own, self.classes_ = features[:, self.first : self.first + 5], np.array([0, 1])
        sides = [own[actual == side] for side in (0, 1)]
        self.points_ = [x.mean(axis=0, keepdims=True) for x in sides] if self.steady else sides
        return self

    def decision_function(self, features):
        own = features[:, None, self.first : self.first + 5]
        far, near = (((own - points) ** 2).sum(axis=2).min(axis=1) for points in self.points_)
        return far - near

    def predict(self, features):
        return (self.decision_function(features) > 0).astype(int)


@dataclass
class Validated:
    """Two learners that are equally good, as each has features just like the other's."""

    rows: int
    cv: object
    steady: bool = True

    def false_alarms(self, runs, seed):
        """For accuracy and for AUC, and for accuracy by a plain t-test over the folds."""
        rng, alarms = np.random.default_rng(seed), []
        learners = {"a": Neighbours(0, self.steady), "b": Neighbours(5, self.steady)}
        for _ in range(runs):
            actual = rng.permutation(np.arange(self.rows) % 2)
            features = rng.normal(size=(self.rows, 10)) + 0.5 * actual[:, None]
            result = ff.cross_validate(learners, features, actual, cv=self.cv)
            by_fold = np.diff(
                result.per_fold("accuracy")["accuracy"].to_numpy().reshape(2, -1), axis=0
            )[0]
            plain = ttest_1samp(by_fold, 0).pvalue if np.ptp(by_fold) > 1e-9 else 1
            ours = [result.difference(x, "a", "b").p_value for x in ("accuracy", "roc_auc")]
            alarms.append(
                [p_value < 0.05 if p_value == p_value else np.nan for p_value in (*ours, plain)]
            )
        return np.mean(alarms, axis=0)


def repeated(folds, times):
    return RepeatedStratifiedKFold(n_splits=folds, n_repeats=times, random_state=0)


VALIDATED = {
    "200 rows, 5 folds": Validated(200, 5),
    "200 rows, 10 folds": Validated(200, 10),
    "200 rows, 10 folds, unsteady learners": Validated(200, 10, steady=False),
    "200 rows, 5 folds 6 times": Validated(200, repeated(5, 6)),
    "200 rows, 5 folds 6 times, unsteady learners": Validated(200, repeated(5, 6), steady=False),
    "200 rows, 15 random splits": Validated(200, ShuffleSplit(15, test_size=0.2, random_state=0)),
    "60 rows, leave one out": Validated(60, LeaveOneOut()),
}
