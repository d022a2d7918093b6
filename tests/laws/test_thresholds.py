"""The search skips thresholds, yet must give the answer of trying every one."""

import math
from unittest import mock

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fourfold as ff
from fourfold.analysis.thresholds import _search
from tests.definitions import count_measures, table_at
from tests.laws.strategies import COUNT_NAMES, SCORE_CASES

LIMITS = st.dictionaries(
    st.sampled_from(["precision", "recall", "flag_rate", "f1", "mcc", "npv"]),
    st.sampled_from([0.25, 0.5, 0.75]),
    max_size=2,
)


def full_scan(rows, name, sign, at_least, at_most):
    """The optimal tables, from the one that flags least."""
    tables = [table_at(rows, t) for t in (math.nan, *sorted({s for _, s, _ in rows}, reverse=True))]
    merits = {}
    for table in tables:
        found = count_measures(*table)
        if all(found[x] >= limit - 1e-12 for x, limit in at_least.items()) and all(
            found[x] <= limit + 1e-12 for x, limit in at_most.items()
        ):
            merits[table] = sign * found[name]
    best = max((merit for merit in merits.values() if not math.isnan(merit)), default=math.nan)
    return [table for table, merit in merits.items() if merit >= best - 1e-12]


@settings(max_examples=10 * settings().max_examples)
@given(
    SCORE_CASES,
    st.sampled_from(COUNT_NAMES),
    st.sampled_from([1, -1]),
    LIMITS,
    LIMITS,
    st.booleans(),
)
def test_the_search_finds_every_optimum(case, name, sign, at_least, at_most, lower):
    assume(case.has_both_classes and not at_least.keys() & at_most.keys())
    rows = case.weighted_rows()
    expected = full_scan(rows, name, sign, at_least, at_most)
    flipped = dict(y_score=[-row.score for row in case.rows], positive_when="lower")
    evaluation = case.evaluate(**flipped if lower else {})
    goal = {"maximize" if sign > 0 else "minimize": name, "at_least": at_least, "at_most": at_most}
    with mock.patch.object(_search, "_MARKS", 3):  # so that these few rows form stretches
        if not expected:
            with pytest.raises(ff.NoThresholdError):
                evaluation.choose_threshold(**goal)
            return
        choice = evaluation.choose_threshold(**goal)
    assert [table_at(rows, -tie if lower else tie) for tie in choice.ties] == expected
    assert tuple(evaluation.at_threshold(choice.threshold).confusion.matrix.ravel()) == expected[0]
    assert choice.apparent.confusion == evaluation.at_threshold(choice.threshold).confusion


@given(SCORE_CASES, st.sampled_from(COUNT_NAMES), LIMITS, st.sampled_from([None, 0.05]))
def test_a_guarantee_is_met_in_the_sample_or_refused(case, name, at_least, prevalence):
    assume(case.has_both_classes and at_least)
    evaluation = case.evaluate(count=[30 * row.count for row in case.rows])
    if prevalence:
        evaluation = evaluation.at_prevalence(prevalence)
    try:
        choice = evaluation.choose_threshold(maximize=name, at_least=at_least, guarantee=0.8)
    except ff.NoThresholdError as error:
        refusal = str(error)
    else:
        for measure, limit in at_least.items():
            assert choice.apparent[measure].value >= choice.guaranteed[measure] >= limit - 1e-12
        assert choice.to_dict()["goal"]["guarantee"] == 0.8
        return
    assert "No threshold can promise" in refusal
