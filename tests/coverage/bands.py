"""Whether the bands around the curves hold the true curve, at a few points of each."""

from functools import partial

import numpy as np
from scipy.special import expit, ndtr, ndtri

import fourfold as ff
from fourfold.analysis._bands import band

FALSE_ALARMS, RECALLS = np.array([0.02, 0.1, 0.5]), np.array([0.2, 0.5, 0.9])
HEADINGS = (*(f"ROC at {x:g}" for x in FALSE_ALARMS), *(f"PR at {x:g}" for x in RECALLS))
SHIFT = 1.5


def covered(rows, share, runs, seed, stated=None, size=1, is_weighted=False):
    rng, held = np.random.default_rng(seed), []
    prevalence, alarms = stated or share, ndtr(ndtri(RECALLS) - SHIFT)
    truths = (
        ndtr(SHIFT + ndtri(FALSE_ALARMS)),
        prevalence * RECALLS / (prevalence * RECALLS + (1 - prevalence) * alarms),
    )
    for _ in range(runs):
        cluster = np.arange(rows) // size
        actual = (rng.random(rows) < share)[cluster]
        score = SHIFT * actual + (rng.normal(size=rows)[cluster] + rng.normal(size=rows)) / 2**0.5
        chance = 0.1 + 0.9 * expit(2 * score - 1) if is_weighted else np.ones(rows)
        kept = rng.random(rows) < chance
        design = dict(sample_weight=1 / chance[kept]) if is_weighted else dict(cluster=cluster)
        ev = ff.evaluate(actual[kept], y_score=score[kept], **design)
        problem = (ev.at_prevalence(stated) if stated else ev)._problem
        bands = band(problem, "fpr", "tpr", False), band(problem, "recall", "precision", True)
        held.append(
            [
                np.interp(x, found.x, found.low) <= y <= np.interp(x, found.x, found.high)
                for found, places, truth in zip(bands, (FALSE_ALARMS, RECALLS), truths, strict=True)
                for x, y in zip(places, truth, strict=True)
            ]
        )
    return np.mean(held, axis=0)


BANDS = {
    "60 rows, 40% positive": partial(covered, 60, 0.4),
    "3,000 rows, 10% positive": partial(covered, 3000, 0.1),
    "1,000 rows, at 1%": partial(covered, 1000, 0.5, stated=0.01),
    "100 clusters of 5": partial(covered, 500, 0.4, size=5),
    "High scores oversampled": partial(covered, 2000, 0.2, is_weighted=True),
}
