"""Simulated studies of many classes or labels. Each samples a population that is held whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax
from sklearn import metrics

import fourfold as ff
from tests.coverage.scenarios import share_held

POPULATION = 300_000
UNEQUAL = (0.45, 0.25, 0.15, 0.1, 0.05)
LOPSIDED = (0.7, 0.15, 0.08, 0.04, 0.03)


def averaged_counts(actual, predicted, weight):
    found = {}
    for average in ("macro", "weighted", "micro"):
        values = metrics.precision_recall_fscore_support(
            actual, predicted, average=average, sample_weight=weight, zero_division=np.nan
        )
        found |= {
            f"{x}_{average}": y for x, y in zip(("precision", "recall", "f1"), values, strict=False)
        }
    return found


def averaged_scores(indicators, scores, weight):
    return {
        f"{name}_{average}": function(indicators, scores, average=average, sample_weight=weight)
        for name, function, average in [
            ("roc_auc", metrics.roc_auc_score, "macro"),
            ("roc_auc", metrics.roc_auc_score, "micro"),
            ("average_precision", metrics.average_precision_score, "macro"),
            ("average_precision", metrics.average_precision_score, "weighted"),
        ]
    }


@dataclass
class Classes:
    """A row's own class scores `shift` more than the others, and the rarer classes less."""

    units: int  # rows, or clusters
    shares: tuple
    shift: float
    size: int = 1  # the mean rows of a cluster
    mixed: bool = False  # whether a cluster's rows differ in class
    weights: str | None = None
    rescaled: bool = False  # whether the sample has equal classes, and asks for `shares`
    scored: bool = True
    mislabelled: float = 0  # the share of the rows that score as the next class does

    @cached_property
    def _clusters(self):
        rng, count = np.random.default_rng(0), POPULATION // self.size
        sizes = np.ceil(self.size * rng.lognormal(-0.3, 0.7, count)) if self.mixed else self.size
        return np.repeat(np.arange(count), np.asarray(sizes, int))

    def _noise(self, rng):
        cluster, shape = self._clusters, (len(self._clusters), len(self.shares))
        own = rng.standard_normal(shape, np.float32)
        shared = rng.standard_normal(shape, np.float32)[cluster] if self.size > 1 else own
        return 0.7 * shared + 0.7 * own if self.size > 1 else own

    @cached_property
    def population(self):
        rng, cluster, classes = np.random.default_rng(1), self._clusters, len(self.shares)
        actual = rng.choice(classes, len(cluster), p=None if self.rescaled else self.shares)
        actual = actual if self.mixed else actual[cluster]
        scores = self._noise(rng)
        seeming = (actual + (rng.random(len(actual)) < self.mislabelled)) % classes
        scores[np.arange(len(actual)), seeming] += self.shift
        scores = self.shift * scores + np.log(self.shares, dtype=np.float32)
        return actual, softmax(scores.astype(float), axis=1) if self.scored else scores.argmax(
            axis=1
        )

    @cached_property
    def _starts(self):
        return np.r_[0, np.cumsum(np.bincount(self._clusters))]

    def arguments(self, rng):
        drawn = rng.integers(len(self._starts) - 1, size=self.units)
        sizes = np.diff(self._starts)[drawn]
        cluster = np.repeat(np.arange(self.units), sizes)
        rows = np.arange(len(cluster)) + np.repeat(
            self._starts[drawn] - np.cumsum(sizes) + sizes, sizes
        )
        actual, output = (array[rows] for array in self.population)
        found = {
            "y_true": actual,
            "y_proba" if self.scored else "y_pred": output,
            "cluster": cluster,
        }
        if self.weights == "lognormal":
            found["sample_weight"] = rng.lognormal(size=len(rows))
        elif self.weights:  # the commonest class is thinned, by its actual or its predicted rows
            codes = actual if self.weights == "actual" else output.argmax(axis=1)
            chance = np.where(codes == 0, 0.1, 1)
            found["sample_weight"] = (rng.random(len(rows)) < chance) / chance
        return found

    def evaluation(self, rng):
        result = ff.evaluate(**self.arguments(rng), labels=range(len(self.shares)))
        return result.at_prevalence(dict(enumerate(self.shares))) if self.rescaled else result

    @cached_property
    def truth(self):
        actual, output = self.population
        predicted, rows = output.argmax(axis=1) if self.scored else output, np.bincount(actual)
        weight = (self.shares / rows)[actual] if self.rescaled else None
        pair = dict(y1=actual, y2=predicted, sample_weight=weight)
        found = averaged_counts(actual, predicted, weight) | {
            "accuracy": metrics.accuracy_score(actual, predicted, sample_weight=weight),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
            "mcc": metrics.matthews_corrcoef(actual, predicted, sample_weight=weight),
            "kappa": metrics.cohen_kappa_score(**pair),
            "kappa_linear": metrics.cohen_kappa_score(**pair, weights="linear"),
            "kappa_quadratic": metrics.cohen_kappa_score(**pair, weights="quadratic"),
        }
        if not self.scored:
            return found
        pair = dict(y_true=actual, sample_weight=weight)
        return (
            found
            | averaged_scores(np.eye(len(rows))[actual], output, weight)
            | {
                "roc_auc_ovo": metrics.roc_auc_score(actual, output, multi_class="ovo"),
                "top_k_accuracy(k=2)": metrics.top_k_accuracy_score(**pair, y_score=output, k=2),
                "brier": metrics.brier_score_loss(**pair, y_proba=output),
                "log_loss": metrics.log_loss(**pair, y_proba=output),
            }
        )

    def coverage(self, runs, seed, names=None, **options):
        return share_held(self, runs, seed, names, **options)


class Labels(Classes):
    """A row's labels go together, and so do its errors."""

    @cached_property
    def population(self):
        rng, shares = np.random.default_rng(1), np.array(self.shares)
        chances = rng.random((len(self._clusters), len(shares) + 1))
        actual = (
            np.where(rng.random(chances.shape)[:, 1:] < 0.5, chances[:, :1], chances[:, 1:])
            < shares
        )
        noise = 0.7 * self._noise(rng) + 0.7 * rng.normal(size=(len(actual), 1))
        odds = self.shift * (self.shift * (actual - 0.5) + noise) + np.log(shares / (1 - shares))
        return actual, expit(odds)

    @cached_property
    def truth(self):
        actual, stated = self.population
        return (
            averaged_counts(actual, stated >= 0.5, None)
            | averaged_scores(actual, stated, None)
            | {
                "hamming_loss": metrics.hamming_loss(actual, stated >= 0.5),
                "subset_accuracy": metrics.accuracy_score(actual, stated >= 0.5),
                "brier_macro": np.mean((actual - stated) ** 2),
            }
        )


class Refusals(Classes):
    """It gives no answer in the fifth of the rows where it is least sure."""

    def _answers(self, stated):
        least = np.quantile(self.population[1][:5000].max(axis=1), 0.2)
        return np.where(stated.max(axis=1) < least, -1, stated.argmax(axis=1))

    def arguments(self, rng):
        found = super().arguments(rng)
        return found | {"y_pred": self._answers(found.pop("y_proba")), "abstain": -1}

    @cached_property
    def truth(self):
        actual, stated = self.population
        predicted, rows = self._answers(stated), np.bincount(actual)
        weight = (self.shares / rows)[actual] if self.rescaled else None
        pair = dict(y_true=actual, y_pred=predicted, sample_weight=weight)
        found = {
            "answer_rate": np.average(predicted >= 0, weights=weight),
            "accuracy": metrics.accuracy_score(**pair),
            "mcc": metrics.matthews_corrcoef(**pair),
            "kappa": metrics.cohen_kappa_score(actual, predicted, sample_weight=weight),
        }
        for average in ("macro", "micro"):
            values = metrics.precision_recall_fscore_support(
                **pair, labels=range(len(rows)), average=average
            )
            names = (f"{name}_{average}" for name in ("precision", "recall", "f1"))
            found |= dict(zip(names, values, strict=False))
        return found | {"balanced_accuracy": found["recall_macro"]}


class Confidence(Classes):
    """It says how sure it is of its prediction, rather too boldly."""

    def arguments(self, rng):
        found = super().arguments(rng)
        stated = found.pop("y_proba")
        return found | {"y_pred": stated.argmax(axis=1), "y_confidence": stated.max(axis=1) ** 0.7}

    @cached_property
    def truth(self):
        actual, stated = self.population
        weight = (self.shares / np.bincount(actual))[actual] if self.rescaled else 1 / len(actual)
        said = stated.max(axis=1) ** 0.7
        gaps = weight * ((stated.argmax(axis=1) == actual) - said)
        return {
            "calibration_error": abs(np.bincount((10 * said).astype(int).clip(0, 9), gaps)).sum()
        }


def zipf(classes):
    shares = 1 / np.arange(5, classes + 5)
    return tuple(shares / shares.sum())


CLASS_SCENARIOS = {
    "300 rows, 5 unequal classes": Classes(300, UNEQUAL, 2),
    "300 rows, 5 classes from 70% to 3%": Classes(300, LOPSIDED, 2),
    "300 rows, 5 unequal classes, weak": Classes(300, UNEQUAL, 1),
    "300 rows, 5 unequal classes, nearly perfect": Classes(300, UNEQUAL, 3.6),
    "50 rows, 3 classes": Classes(50, (0.5, 0.3, 0.2), 1.8),
    "3,000 rows, 5 unequal classes": Classes(3000, UNEQUAL, 2),
    "1,000 rows, 100 unequal classes": Classes(1000, zipf(100), 3.3, scored=False),
    "10,000 rows, 200 equal classes": Classes(10_000, (1 / 200,) * 200, 3.3, scored=False),
    "300 rows in equal classes, at 70% to 3%": Classes(300, LOPSIDED, 2, rescaled=True),
    "600 rows, lognormal weights": Classes(600, UNEQUAL, 2, weights="lognormal"),
    "1 in 10 of the commonest class kept": Classes(1000, LOPSIDED, 2, weights="actual"),
    "1 in 10 of the commonest prediction kept": Classes(2000, LOPSIDED, 2, weights="predicted"),
    "150 clusters of 4": Classes(150, UNEQUAL, 2, size=4),
    "40 unequal clusters of mixed classes": Classes(40, UNEQUAL, 2, size=15, mixed=True),
}
TEN_CLASSES = {
    "500 rows, 10 equal classes": Classes(500, (0.1,) * 10, 2),
    "500 rows, 10 unequal classes": Classes(500, zipf(10), 2),
    "400 rows, 10 equal classes, nearly perfect but 0.5% mislabelled": Classes(
        400, (0.1,) * 10, 4.5, mislabelled=0.005
    ),
}
_DESIGNS = {
    "300 rows, 5 unequal classes": dict(units=300, shares=UNEQUAL),
    "50 rows, 3 classes": dict(units=50, shares=(0.5, 0.3, 0.2)),
    "600 rows, lognormal weights": dict(units=600, shares=UNEQUAL, weights="lognormal"),
    "40 unequal clusters": dict(units=40, shares=UNEQUAL, size=15, mixed=True),
    "300 rows in equal classes, at 70% to 3%": dict(units=300, shares=LOPSIDED, rescaled=True),
}
REFUSAL_SCENARIOS = {f"{x}, with refusals": Refusals(shift=2, **y) for x, y in _DESIGNS.items()}
CONFIDENCE_SCENARIOS = {
    f"{x}, too confident": Confidence(shift=2, **y) for x, y in _DESIGNS.items()
}
LABEL_SCENARIOS = {
    "300 rows, 5 labels": Labels(300, UNEQUAL, 2),
    "300 rows, 5 labels, nearly perfect": Labels(300, UNEQUAL, 4),
    "600 rows, 5 labels, lognormal weights": Labels(600, UNEQUAL, 2, weights="lognormal"),
    "100 clusters of 5, 5 labels": Labels(100, UNEQUAL, 2, size=5),
}
