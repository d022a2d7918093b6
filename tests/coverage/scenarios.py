"""Simulated studies whose true measures are known. `benchmarks/coverage.py` runs them too."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, stdtrit
from sklearn import metrics

import fourfold as ff
from tests.definitions import count_measures, curve_measures

THRESHOLD = 1.0


# Each kind of score is a function of the class and of standard normal noise.
def normal(actual, noise):
    return 1.8 * actual + noise


def weak(actual, noise):
    return 0.5 + 0.4 * actual + noise


def strong(actual, noise):
    return 3.6 * actual + noise - 0.8


def generous(actual, noise):
    """Half of the negatives reach the threshold."""
    return 1.5 * actual + noise + THRESHOLD


def skewed(actual, noise):
    """Exponential, with the positives spread six times as wide."""
    return -log_ndtr(-noise) * (0.4 + 2.0 * actual)


def tied(actual, noise):
    """A rating from 0 to 3."""
    return np.clip(np.floor(normal(actual, noise) + 0.2), 0, 3)


def mixture(positives=0.0, negatives=0.0, shift=5.0):
    """These shares of each class score a little beyond the other class, as if mislabelled."""

    def scores(actual, noise):
        sign, share = np.where(actual, 1, -1), np.where(actual, positives, negatives)
        rank = ndtr(sign * noise)
        is_odd = rank < share
        within = np.where(is_odd, rank, rank - share) / np.where(is_odd, share, 1 - share)
        centre = np.where(is_odd, -1 - shift / 2, shift / 2)
        return THRESHOLD + sign * (centre + ndtri(within))

    return scores


def heavy_tailed(shift):
    """Student's t with two degrees of freedom, whose variance is infinite."""
    return lambda actual, noise: THRESHOLD + shift * (actual - 0.5) + stdtrit(2, ndtr(noise))


# Each design gives evaluate's arguments for a sample from a population with that prevalence.
def independent(rows):
    def draw(rng, scores, prevalence):
        actual = rng.random(rows) < prevalence
        return dict(y_true=actual, y_score=scores(actual, rng.normal(size=rows)))

    return draw


def case_control(each):
    def draw(rng, scores, prevalence):
        actual = np.repeat([True, False], each)
        return dict(y_true=actual, y_score=scores(actual, rng.normal(size=2 * each)))

    return draw


def lognormal_weights(design):
    def draw(rng, scores, prevalence):
        sample = design(rng, scores, prevalence)
        return sample | dict(sample_weight=rng.lognormal(size=len(sample["y_true"])))

    return draw


def thinned(rows, keep_all, rate):
    """Rows outside `keep_all` are kept at this rate, and weighted to make up for it."""

    def draw(rng, scores, prevalence):
        actual, score = independent(rows)(rng, scores, prevalence).values()
        chance = np.where(keep_all(actual, score), 1, rate)
        kept = rng.random(rows) < chance
        return dict(y_true=actual[kept], y_score=score[kept], sample_weight=1 / chance[kept])

    return draw


def clustered(clusters, size, *, unequal=False, mixed=False, correlation=0.6):
    """A cluster's rows share part of their noise, and their class unless it is `mixed`."""

    def draw(rng, scores, prevalence):
        sizes = np.ceil(size * rng.lognormal(-0.5, 1, clusters)).astype(int) if unequal else size
        cluster = np.repeat(np.arange(clusters), sizes)
        chance = rng.random(len(cluster)) if mixed else rng.random(clusters)[cluster]
        noise = correlation**0.5 * rng.normal(size=clusters)[cluster]
        noise += (1 - correlation) ** 0.5 * rng.normal(size=len(cluster))
        actual = chance < prevalence
        return dict(y_true=actual, y_score=scores(actual, noise), cluster=cluster)

    return draw


@dataclass
class Scenario:
    design: Callable
    scores: Callable
    prevalence: float
    rescaled: bool = False  # whether to ask for `prevalence` with at_prevalence

    def evaluation(self, rng):
        sample = self.design(rng, self.scores, 0.4 if self.rescaled else self.prevalence)
        evaluation = ff.evaluate(**sample, threshold=THRESHOLD)
        return evaluation.at_prevalence(self.prevalence) if self.rescaled else evaluation

    @cached_property
    def population(self):
        """Evenly spaced quantiles of each class, as actual class, score and weight."""
        size = 200_000
        actual = np.repeat([True, False], size)
        noise = np.tile(ndtri((np.arange(size) + 0.5) / size), 2)
        weight = np.where(actual, self.prevalence, 1 - self.prevalence)
        return actual, self.scores(actual, noise), weight

    @cached_property
    def _sorted_scores(self):
        return np.sort(self.population[1].reshape(2, -1))

    def truth_at(self, threshold):
        cells = []
        for ascending, each in zip(self._sorted_scores, self.population[2][[0, -1]], strict=True):
            below = ascending.searchsorted(threshold)
            cells += [each * (len(ascending) - below), each * below]
        return count_measures(*cells)

    @cached_property
    def truth(self):
        actual, score, weight = self.population
        fpr, tpr, _ = metrics.roc_curve(actual, score)
        found = self.truth_at(THRESHOLD) | curve_measures(list(zip(fpr, tpr, strict=True)))
        found["roc_auc"] = metrics.auc(fpr, tpr)
        found["gini"] = 2 * found["roc_auc"] - 1
        found["average_precision"] = metrics.average_precision_score(
            actual, score, sample_weight=weight
        )
        if self.rescaled:
            del found["prevalence"]
        return found

    def coverage(self, runs, seed, names=None, **options):
        return share_held(self, runs, seed, names, **options)


def share_held(scenario, runs, seed, names=None, **options):
    """Per measure, the share of intervals that hold the truth, and of runs that have one."""
    rng, held = np.random.default_rng(seed), {name: [] for name in names or scenario.truth}
    for _ in range(runs):
        evaluation = scenario.evaluation(rng)
        for name, outcomes in held.items():
            found = evaluation.estimate(name, **options)
            if not np.isnan(found.low):
                outcomes.append(found.low <= scenario.truth[name] <= found.high)
    return {name: (np.mean(hits or [np.nan]), len(hits) / runs) for name, hits in held.items()}


def coverage_and_width(scenario, name, runs, seed):
    """The share of intervals that hold the truth, and their mean width over the width called for.

    That is 2 z times the standard deviation of the estimates themselves.
    """
    rng, truth = np.random.default_rng(seed), scenario.truth[name]
    found = [scenario.evaluation(rng)[name] for _ in range(runs)]
    value, low, high = np.array([(x.value, x.low, x.high) for x in found]).T
    is_held = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return is_held.mean(), (high - low).mean() / (2 * ndtri(0.975) * value.std())


def is_positive(actual, score):
    return actual


def is_flagged(actual, score):
    return score >= THRESHOLD


def is_high(actual, score):
    return score >= THRESHOLD + 0.2


def is_top(actual, score):
    return score >= THRESHOLD + 1.5


SCENARIOS = {
    "40 rows": Scenario(independent(40), normal, 0.3),
    "300 rows": Scenario(independent(300), normal, 0.3),
    "5,000 rows": Scenario(independent(5000), normal, 0.1),
    "1,000 rows, 2% positive": Scenario(independent(1000), normal, 0.02),
    "200 rows, weak scores": Scenario(independent(200), weak, 0.15),
    "600 rows, nearly perfect scores": Scenario(independent(600), strong, 0.5),
    "300 rows, skewed scores": Scenario(independent(300), skewed, 0.2),
    "300 rows, 4 distinct scores": Scenario(independent(300), tied, 0.2),
    "500 + 500 rows, at 0.1%": Scenario(case_control(500), normal, 0.001, True),
    "500 + 500 rows, at 1%, skewed": Scenario(case_control(500), skewed, 0.01, True),
    "100 + 100 rows, at 1%, nearly perfect": Scenario(case_control(100), strong, 0.01, True),
    "100 + 100 rows, at 5%, 4 distinct scores": Scenario(case_control(100), tied, 0.05, True),
    "100 rows, lognormal weights": Scenario(lognormal_weights(independent(100)), normal, 0.3),
    "2,000 rows, lognormal weights, skewed": Scenario(
        lognormal_weights(independent(2000)), skewed, 0.3
    ),
    "1 in 50 negatives kept, nearly perfect": Scenario(
        thinned(8000, is_positive, 0.02), strong, 0.02
    ),
    "1 in 20 unflagged kept": Scenario(thinned(3000, is_flagged, 0.05), normal, 0.1),
    "1 in 50 low scores kept, some of them flagged": Scenario(
        thinned(5000, is_high, 0.02), normal, 0.1
    ),
    "1 in 100 kept, but every top score": Scenario(thinned(20_000, is_top, 0.01), generous, 0.1),
    "100 clusters of 5": Scenario(clustered(100, 5), normal, 0.4),
    "100 clusters of 5, nearly perfect": Scenario(clustered(100, 5), strong, 0.4),
    "100 unequal clusters, skewed": Scenario(clustered(100, 8, unequal=True), skewed, 0.3),
    "60 unequal clusters of both classes, 4 distinct scores": Scenario(
        clustered(60, 10, unequal=True, mixed=True), tied, 0.3
    ),
    "10 clusters of 200, both classes": Scenario(
        clustered(10, 200, mixed=True, correlation=0.1), normal, 0.3
    ),
    "20 unequal clusters": Scenario(clustered(20, 10, unequal=True), normal, 0.4),
    "150 unequal clusters, weights, at 2%": Scenario(
        lognormal_weights(clustered(150, 6, unequal=True)), normal, 0.02, True
    ),
}

# Scores that are far from normal: a few rows are ranked very badly, and a sample may have none.
UNKIND = {
    "1,000 rows, 10% positive, 2% of them look negative": Scenario(
        independent(1000), mixture(positives=0.02), 0.1
    ),
    "1,000 rows, 10% negative, 2% of them look positive": Scenario(
        independent(1000), mixture(negatives=0.02), 0.9
    ),
    "4,000 rows, 5% positive, 1% and 5% look like the other class": Scenario(
        independent(4000), mixture(0.01, 0.05), 0.05
    ),
    "300 rows, heavy tails": Scenario(independent(300), heavy_tailed(4), 0.2),
    "300 rows, heavy tails, nearly perfect": Scenario(independent(300), heavy_tailed(10), 0.2),
    "600 rows, lognormal weights, 3% of positives look negative": Scenario(
        lognormal_weights(independent(600)), mixture(positives=0.03), 0.3
    ),
    "150 clusters of 4, 3% of positives look negative": Scenario(
        clustered(150, 4, correlation=0.9), mixture(positives=0.03), 0.3
    ),
}

# A cell holds about two heavy rows, and a sample may have none of them.
HEAVY_ROWS = {
    "1 in 100 kept, about 2 misses among them": Scenario(
        thinned(20_000, lambda actual, score: score >= THRESHOLD + 1.2, 0.01),
        lambda actual, noise: generous(actual, noise) - 0.3,
        0.1,
    ),
    "1 in 20 kept, about 2 false alarms among them": Scenario(
        thinned(5000, lambda actual, score: score >= THRESHOLD + 0.3, 0.05),
        lambda actual, noise: 2.5 * actual + noise - 1,
        0.5,
    ),
}

# Studies with too little evidence for every interval to hold. They are measured, not asserted.
SHORTFALLS = {
    "30 rows, lognormal weights": Scenario(lognormal_weights(independent(30)), normal, 0.3),
    "8 unequal clusters of both classes": Scenario(
        clustered(8, 30, unequal=True, mixed=True), normal, 0.3
    ),
}
