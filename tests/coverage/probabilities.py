"""Simulated studies of probabilities, and of the top of a ranking."""

from functools import cached_property

import numpy as np
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fourfold as ff
from tests.coverage.scenarios import (
    Scenario,
    case_control,
    clustered,
    independent,
    is_positive,
    lognormal_weights,
    mixture,
    skewed,
    thinned,
    tied,
)

TOP_SHARES = (0.05, 0.3)


def stated(shift, prevalence, slope=1.0, offset=0.0):
    """The true probabilities of two normal classes, and then distorted."""

    def probabilities(actual, noise):
        odds = shift * (shift * actual + noise) - shift**2 / 2 + logit(prevalence)
        return expit(offset + slope * odds)

    return probabilities


class Probabilities(Scenario):
    @cached_property
    def truth(self):
        actual, chance, weight = self.population
        bins = np.minimum((10 * chance).astype(int), 9)
        line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(chance)[:, None], actual, weight)
        offset = 0
        for _ in range(30):
            shifted = expit(logit(chance) + offset)
            offset += weight @ (actual - shifted) / (weight @ (shifted * (1 - shifted)))
        return {
            "brier": metrics.brier_score_loss(actual, chance, sample_weight=weight),
            "log_loss": metrics.log_loss(actual, chance, sample_weight=weight),
            "calibration_slope": line.coef_.item(),
            "calibration_intercept": offset,
            "calibration_error": abs(np.bincount(bins, weight * (actual - chance))).sum()
            / weight.sum(),
        }

    @cached_property
    def _gain(self):
        actual, chance, _ = self.population
        fpr, tpr, _ = metrics.roc_curve(actual, chance)
        return self.prevalence * tpr + (1 - self.prevalence) * fpr, tpr

    @cached_property
    def _observed(self):
        actual, chance, weight = self.population
        bins = np.minimum((5 * chance).astype(int), 4)
        return np.bincount(bins, weight * actual, 5) / np.maximum(
            np.bincount(bins, weight, 5), 1e-300
        )

    def _outcomes(self, rng, only_top):
        sample = self.design(rng, self.scores, 0.4 if self.rescaled else self.prevalence)
        evaluation, cases = (
            ff.evaluate(y_proba=sample.pop("y_score"), **sample),
            len(sample["y_true"]),
        )
        if self.rescaled:
            evaluation = evaluation.at_prevalence(self.prevalence, population=cases)
        for share in TOP_SHARES:
            k = round(share * cases)
            recall = np.interp(k / cases, *self._gain)
            for name, truth in (
                ("precision", recall * self.prevalence * cases / k),
                ("recall", recall),
            ):
                found = evaluation[f"{name}_at_k(k={k})"]
                yield f"{name} in the top {share:.0%}", found.low, truth, found.high
        if only_top:
            return
        for name, truth in self.truth.items():
            yield name, evaluation[name].low, truth, evaluation[name].high
        curve = evaluation.reliability_curve(5)
        for limits in zip(curve.low, self._observed, curve.high, strict=True):
            yield "band", *limits

    def coverage(self, runs, seed, only_top=False):
        """Per measure, the share of the intervals that were given that hold the truth."""
        rng, held = np.random.default_rng(seed), {}
        for _ in range(runs):
            for name, low, truth, high in self._outcomes(rng, only_top):
                outcomes = held.setdefault(name, [])
                outcomes += [] if np.isnan(low) else [low - 1e-9 <= truth <= high + 1e-9]
        return {name: (np.mean(hits), len(hits) / runs) for name, hits in held.items()}


PROBABILITY_SCENARIOS = {
    "60 rows": Probabilities(independent(60), stated(1.5, 0.3), 0.3),
    "300 rows": Probabilities(independent(300), stated(1.5, 0.3), 0.3),
    "300 rows, too extreme": Probabilities(independent(300), stated(1.5, 0.3, 2.5), 0.3),
    "300 rows, nearly perfect": Probabilities(independent(300), stated(3.5, 0.3), 0.3),
    "1,000 rows, 2% positive": Probabilities(independent(1000), stated(1.5, 0.02), 0.02),
    "5,000 rows, too high": Probabilities(independent(5000), stated(1.5, 0.1, 1.3, 0.6), 0.1),
    "500 rows, skewed": Probabilities(independent(500), lambda y, x: expit(skewed(y, x) - 2), 0.2),
    "300 rows, 4 distinct": Probabilities(
        independent(300), lambda y, x: expit(tied(y, x) - 2), 0.2
    ),
    "500 + 500 rows, at 1%": Probabilities(case_control(500), stated(1.8, 0.01), 0.01, True),
    "200 rows, lognormal weights": Probabilities(
        lognormal_weights(independent(200)), stated(1.5, 0.3), 0.3
    ),
    "1 in 50 negatives kept": Probabilities(
        thinned(8000, is_positive, 0.02), stated(2, 0.02), 0.02
    ),
    "1 in 20 low scores kept": Probabilities(
        thinned(5000, lambda y, p: p > 0.2, 0.05), stated(2, 0.1), 0.1
    ),
    "300 rows, 2% and 1% look like the other class": Probabilities(
        independent(300), lambda y, x: expit(mixture(0.02, 0.01)(y, x) - 1), 0.3
    ),
    "100 clusters of 5": Probabilities(clustered(100, 5), stated(1.5, 0.4), 0.4),
    "60 unequal clusters of both classes": Probabilities(
        clustered(60, 10, unequal=True, mixed=True), stated(1.5, 0.3, 1.5), 0.3
    ),
}
