"""Simulated surveys, sequences of tests, independent tables and planned studies."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np
from scipy import stats

import fourfold as ff
from tests.helpers import binormal


def validation(rng, sensitivity, specificity, positives, negatives):
    tp, tn = rng.binomial(positives, sensitivity), rng.binomial(negatives, specificity)
    return ff.Confusion(tp=tp, fn=positives - tp, fp=negatives - tn, tn=tn)


def holds(estimate, truth):
    return estimate.low - 1e-12 <= truth <= estimate.high + 1e-12


def survey(prevalence, tested, test, runs, seed):
    rng, held = np.random.default_rng(seed), []
    rate = prevalence * test[0] + (1 - prevalence) * (1 - test[1])
    for _ in range(runs):
        study = validation(rng, *test)
        rates = ff.Rates(sensitivity=study.tp / test[2], specificity=study.tn / test[3])
        counts = dict(positive_tests=rng.binomial(tested, rate), tested=tested)
        held.append([holds(ff.true_prevalence(x, **counts), prevalence) for x in (study, rates)])
    return np.mean(held, axis=0)


SURVEYS = {
    f"{prevalence:.0%} of {tested:,}; {test[0]:.0%} of {test[2]:,}, {test[1]:.1%} of {test[3]:,}": (
        partial(survey, prevalence, tested, test)
    )
    for prevalence, tested, test in [
        (0.01, 3330, (0.83, 0.995, 120, 400)),
        (0.0, 1000, (0.9, 0.95, 100, 100)),
        (0.1, 1000, (0.9, 0.95, 100, 100)),
        (0.05, 100, (0.9, 0.99, 30, 30)),
        (0.5, 10_000, (0.7, 0.8, 40, 40)),
        (0.9, 200, (0.98, 0.9, 50, 1000)),
    ]
}


def sequence(prevalence, first, second, runs, seed):
    """With no `second`, the first test is repeated."""
    rng, held = np.random.default_rng(seed), []
    (hit, tnr), (next_hit, next_tnr) = first[:2], (second or first)[:2]

    def posterior(if_ill, if_well):
        return prevalence * if_ill / (prevalence * if_ill + (1 - prevalence) * if_well)

    both = hit * next_hit, (1 - tnr) * (1 - next_tnr)
    neither = (1 - hit) * (1 - next_hit), tnr * next_tnr
    for _ in range(runs):
        study = validation(rng, *first)
        tests = ff.in_sequence([study, validation(rng, *second) if second else study], prevalence)
        confirm, either = tests.confirm_positives, tests.either_positive
        pairs = [
            (tests.after("++"), posterior(*both)),
            (tests.after("+-"), posterior(hit * (1 - next_hit), (1 - tnr) * next_tnr)),
            (confirm.sensitivity, both[0]),
            (confirm.specificity, 1 - both[1]),
            (confirm.npv, 1 - posterior(1 - both[0], 1 - both[1])),
            (either.sensitivity, 1 - neither[0]),
            (either.specificity, neither[1]),
            (either.precision, posterior(1 - neither[0], 1 - neither[1])),
        ]
        held.append([math.nan if math.isnan(x.value) else holds(x, truth) for x, truth in pairs])
    shares = np.nanmean(np.array(held, float), axis=0)
    return *shares[:2], shares[2:].min()


SEQUENCES = {
    "Two tests, 100 + 100 rows each": partial(
        sequence, 0.01, (0.9, 0.9, 100, 100), (0.8, 0.99, 100, 100)
    ),
    "Two tests, 20 + 30 rows each": partial(sequence, 0.2, (0.9, 0.7, 20, 30), (0.7, 0.9, 20, 30)),
    "One test twice, 200 + 500 rows": partial(sequence, 0.01, (0.95, 0.98, 200, 500), None),
}


def false_alarms(cases, down, across, runs, seed):
    rng, alarms = np.random.default_rng(seed), []
    shares = np.outer(down, across) / sum(down) / sum(across)
    sides = {"a": range(len(down)), "b": range(len(across))}
    for _ in range(runs):
        counts = rng.multinomial(cases, shares.ravel()).reshape(shares.shape)
        table = ff.ProbabilityTable.from_crosstab(counts, sides)
        alarms.append([table.independence(method=x).p_value < 0.05 for x in (None, "chi_square")])
    return np.mean(alarms, axis=0)


INDEPENDENT = {
    "2 by 2, 20 cases": partial(false_alarms, 20, (1, 1), (1, 2)),
    "2 by 2, 40 cases": partial(false_alarms, 40, (1, 1), (1, 1)),
    "2 by 2, 300 cases, rare values": partial(false_alarms, 300, (1, 50), (1, 50)),
    "3 by 4, 500 cases": partial(false_alarms, 500, (1, 2, 3), (1, 1, 2, 4)),
    "4 by 4, 60 cases, rare values": partial(false_alarms, 60, (1, 1, 3, 40), (1, 1, 3, 40)),
}


def power(auc, wanted, ratio, runs, seed):
    plan = ff.sample_size_for_auc(auc, power=wanted, negatives_per_positive=ratio)
    rng, shown = np.random.default_rng(seed), []
    for _ in range(runs):
        shift = math.sqrt(2) * NormalDist().inv_cdf(auc)
        actual, score = binormal(rng, plan.positives, plan.negatives, shift)
        test = stats.mannwhitneyu(score[actual == 1], score[actual == 0])
        shown.append([test.pvalue < 0.05, ff.evaluate(actual, y_score=score)["roc_auc"].low > 0.5])
    return np.mean(shown, axis=0)


POWERED = {
    f"AUC {auc}, {wanted:.0%} power, 1 to {ratio}": partial(power, auc, wanted, ratio)
    for auc, wanted, ratio in [(0.6, 0.8, 10), (0.7, 0.8, 1), (0.8, 0.9, 2), (0.9, 0.8, 4)]
}


def narrow_enough(sensitivity, prevalence, margin, runs, seed):
    plan = ff.sample_size_for_rates(sensitivity=sensitivity, prevalence=prevalence, margin=margin)
    rng, met = np.random.default_rng(seed), []
    for positives in rng.binomial(plan.rows, prevalence, runs).tolist():
        limits = stats.binomtest(rng.binomial(positives, sensitivity), positives)
        low, high = limits.proportion_ci(method="wilson")
        met.append(high - low <= 2 * margin)
    return [np.mean(met)]


MARGINS = {
    f"{rate:.0%} ± {margin:.0%}, prevalence {share:.0%}": partial(
        narrow_enough, rate, share, margin
    )
    for rate, share, margin in [(0.8, 0.3, 0.05), (0.9, 0.2, 0.1), (0.98, 0.1, 0.05)]
}
