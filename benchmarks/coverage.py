"""Measures how often intervals and guarantees hold, and prints the tables of docs/coverage.md."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from fourfold.measures._registry import parse_measure
from fourfold.measures._scores import SCORE_MEASURES
from tests.coverage import bands, tables
from tests.coverage.classes import (
    CLASS_SCENARIOS,
    CONFIDENCE_SCENARIOS,
    LABEL_SCENARIOS,
    REFUSAL_SCENARIOS,
    TEN_CLASSES,
)
from tests.coverage.contrasts import CLASS_PAIRS, PAIRS, SEGMENTED, VALIDATED
from tests.coverage.decisions import PROMISES, YOUDEN, flattery, promises
from tests.coverage.probabilities import PROBABILITY_SCENARIOS
from tests.coverage.scenarios import HEAVY_ROWS, SCENARIOS, SHORTFALLS, UNKIND, coverage_and_width

WIDTHS = {
    **{f"{name}, macro AUC": (scenario, "roc_auc_macro") for name, scenario in TEN_CLASSES.items()},
    **{
        f"{name}, {title}": (SCENARIOS[name], measure)
        for measure, title in (("roc_auc", "AUC"), ("ks", "KS"))
        for name in (
            "40 rows",
            "300 rows",
            "5,000 rows",
            "200 rows, weak scores",
            "600 rows, nearly perfect scores",
        )
    },
}
SHOWN = ("recall", "precision", "mcc", *(x.name for x in SCORE_MEASURES if not x.rescaling))
HEADINGS = ("Study", "recall", "precision", "MCC", "AUC", "partial AUC", "AP", "KS", "EER")
RESAMPLED = (
    "40 rows",
    "200 rows, weak scores",
    "300 rows, skewed scores",
    "300 rows, 4 distinct scores",
    "500 + 500 rows, at 0.1%",
    "100 rows, lognormal weights",
    "100 clusters of 5",
)
AVERAGES = {"roc_auc_macro": "macro AUC", "average_precision_macro": "macro AP"}
LISTED = {
    "probabilities": (
        PROBABILITY_SCENARIOS,
        {
            "brier": "Brier",
            "log_loss": "log loss",
            "calibration_slope": "slope",
            "calibration_intercept": "intercept",
            "calibration_error": "error",
            "band": "band",
        },
    ),
    "classes": (
        CLASS_SCENARIOS,
        {"f1_macro": "macro F1", "balanced_accuracy": "balanced accuracy", "kappa": "kappa"}
        | AVERAGES,
    ),
    "refusals": (
        REFUSAL_SCENARIOS,
        {"answer_rate": "answer rate", "f1_macro": "macro F1", "kappa": "kappa"},
    ),
    "labels": (
        LABEL_SCENARIOS,
        {"f1_macro": "macro F1", "f1_micro": "micro F1", "hamming_loss": "Hamming loss"} | AVERAGES,
    ),
}


def interval_row(name, runs, seed, **options):
    found = (SCENARIOS | SHORTFALLS)[name].coverage(runs, seed, **options)
    held = {parse_measure(key).measure.name: 100 * share for key, (share, _) in found.items()}
    others = {measure: share for measure, share in held.items() if measure not in (*SHOWN, "gini")}
    worst = min(others, key=others.get)
    return name, *(f"{held[measure]:.1f}" for measure in SHOWN), f"{others[worst]:.1f} `{worst}`"


def unkind_row(name, runs, seed):
    scenario = (UNKIND | HEAVY_ROWS)[name]
    keys = {parse_measure(key).measure.name: key for key in scenario.truth}
    shown = [keys[x] for x in ("recall", "specificity", "precision", *SHOWN[3:])]
    return name, *(f"{100 * held:.1f}" for held, _ in scenario.coverage(runs, seed, shown).values())


def listed_row(name, runs, seed, kind):
    scenarios, shown = LISTED[kind]
    held = {key: 100 * share for key, (share, _) in scenarios[name].coverage(runs, seed).items()}
    worst = min(held.keys() - shown.keys(), key=lambda key: (held[key], key))
    figures = (f"{held[key]:.1f}" if key in held else "" for key in shown)
    return name, *figures, f"{held[worst]:.1f} `{worst}`"


def width_row(name, runs, seed):
    held, width = coverage_and_width(*WIDTHS[name], runs, seed)
    return name, f"{100 * held:.1f}", f"{width:.2f}"


def confidence_row(name, runs, seed):
    [(held, _)] = CONFIDENCE_SCENARIOS[name].coverage(runs, seed).values()
    return name, f"{100 * held:.1f}"


def promise_row(name, runs, seed):
    scenario, goal = PROMISES[name]
    signs = {"at_least": "≥", "at_most": "≤"}
    limits = [
        f"{x} {signs[side]} {limit}" for side in signs for x, limit in goal.get(side, {}).items()
    ]
    row = [name, ", ".join(limits)]
    for guarantee in (None, 0.95):
        offered, broken, objective = promises(scenario, goal, guarantee, runs, seed)
        row += [f"{100 * broken:.1f}", "" if np.isnan(objective) else f"{objective:.2f}"]
    return *row, f"{100 * (1 - offered):.1f}"


def flattery_row(name, runs, seed):
    apparent, out_of_bag, held = flattery(YOUDEN[name], runs, seed)
    return name, f"{apparent:+.3f}", f"{out_of_bag:+.3f}", f"{100 * held:.1f}"


def pair_row(name, runs, seed):
    alarms = (PAIRS | CLASS_PAIRS)[name].false_alarms(runs, seed)
    shown = [
        next(key for key in alarms if key.startswith(x)) for x in ("roc_auc", "accuracy", "f1")
    ]
    worst = max(alarms.keys() - set(shown), key=lambda key: (alarms[key], key))
    row = name, *(f"{100 * alarms[key]:.1f}" for key in shown), named(alarms, worst)
    if name not in PAIRS:
        return *row, ""
    held = PAIRS[name].coverage(runs, seed)
    return *row, named(held, min(held, key=held.get))


def named(shares, key):
    return f"{100 * shares[key]:.1f} `{key.partition('(')[0]}`"


def segment_row(name, runs, seed):
    shares = SEGMENTED[name].false_alarms(runs, seed), SEGMENTED[name].found(runs // 4, seed)
    return name, *(f"{100 * share:.1f}" for share in shares)


def validation_row(name, runs, seed):
    shares = VALIDATED[name].false_alarms(runs, seed)
    return name, *("" if np.isnan(share) else f"{100 * share:.1f}" for share in shares)


def simple_row(name, runs, seed, studies):
    return name, *(f"{100 * share:.1f}" for share in studies[name](runs, seed))


def simple_table(studies, *headings, fewer=1):
    return ("Study", *headings), partial(simple_row, studies=studies), studies, fewer


INTERVALS = (*HEADINGS, "Worst other measure")
PROMISED = (f"{x}, {kind}" for kind in ("plain", "guaranteed") for x in ("Broken", "Objective"))
# Per table: its headings, what makes a row, the studies, and by how much to divide the runs.
TABLES = {
    "two_classes": (INTERVALS, interval_row, SCENARIOS | SHORTFALLS, 1),
    "unkind": (
        ("Study", "recall", "specificity", "precision", *HEADINGS[4:]),
        unkind_row,
        UNKIND | HEAVY_ROWS,
        4,
    ),
    **{
        kind: (
            ("Study", *shown.values(), "Worst other measure"),
            partial(listed_row, kind=kind),
            studies,
            2,
        )
        for kind, (studies, shown) in LISTED.items()
    },
    "widths": (("Study", "Coverage", "Width"), width_row, WIDTHS, 4),
    "confidence": (("Study", "calibration error"), confidence_row, CONFIDENCE_SCENARIOS, 2),
    "bootstrap": (
        INTERVALS,
        partial(interval_row, method="bootstrap", resamples=500),
        RESAMPLED,
        4,
    ),
    "guarantees": (("Study", "Limit", *PROMISED, "Refused"), promise_row, PROMISES, 2),
    "out_of_bag": (
        ("Study", "Apparent error", "Out-of-bag error", "Coverage"),
        flattery_row,
        YOUDEN,
        2,
    ),
    "differences": (
        ("Study", "AUC", "accuracy", "F1", "Worst other measure", "Least coverage"),
        pair_row,
        PAIRS | CLASS_PAIRS,
        4,
    ),
    "segments": (("Study", "False alarms", "Found first"), segment_row, SEGMENTED, 2),
    "folds": (("Study", "accuracy", "AUC", "accuracy, plain t-test"), validation_row, VALIDATED, 2),
    "bands": simple_table(bands.BANDS, *bands.HEADINGS, fewer=2),
    "true_prevalence": simple_table(tables.SURVEYS, "Coverage", "With the rates taken as exact"),
    "sequences": simple_table(tables.SEQUENCES, "After + +", "After + -", "Least of the plans'"),
    "independence": simple_table(tables.INDEPENDENT, "Default", "Chi-square"),
    "power": simple_table(tables.POWERED, "Mann-Whitney test", "Default interval above 0.5"),
    "margins": simple_table(tables.MARGINS, "Wilson interval no wider than planned"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=TABLES, nargs="+", help="Print just these tables.")
    given = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for headings, row_of, names, fewer in map(TABLES.get, given.only or TABLES):
            rows = pool.map(partial(row_of, runs=given.runs // fewer, seed=given.seed), names)
            for row in (headings, ["---"] * len(headings), *rows):
                print("|", " | ".join(row), "|", flush=True)
            print()


if __name__ == "__main__":
    main()
