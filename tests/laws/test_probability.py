"""The laws of probability hold in every table."""

import math

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import fourfold as ff

VALUES = {"a": ["x", "y", "z"], "b": [1, 2, 3, 4], "c": [True, False]}
ROWS = st.lists(
    st.tuples(*map(st.sampled_from, VALUES.values()), st.integers(1, 50)), min_size=1, max_size=30
)


def simple(name):
    allowed = st.lists(st.sampled_from(VALUES[name]), min_size=1, unique=True)
    place = list(VALUES).index(name)
    return allowed.map(lambda some: (ff.Event({name: some}), lambda row: row[place] in some))


# Each is an event, and the plain test of a row that it should amount to.
EVENTS = st.recursive(
    st.one_of(*map(simple, VALUES)),
    lambda inner: st.one_of(
        inner.map(lambda x: (~x[0], lambda row: not x[1](row))),
        st.builds(lambda x, y: (x[0] & y[0], lambda row: x[1](row) and y[1](row)), inner, inner),
        st.builds(lambda x, y: (x[0] | y[0], lambda row: x[1](row) or y[1](row)), inner, inner),
    ),
    max_leaves=5,
)


def table_of(rows):
    unseen = [(VALUES["a"][place % 3], value, True, 0) for place, value in enumerate(VALUES["b"])]
    columns = dict(zip([*VALUES, "n"], map(list, zip(*rows, *unseen, strict=True)), strict=True))
    return ff.ProbabilityTable.from_rows(columns, count="n")


@given(ROWS, EVENTS, EVENTS)
def test_a_probability_is_a_share_of_the_rows(rows, event, condition):
    among = [row for row in rows if condition[1](row)]
    found = table_of(rows).p(event[0], given=condition[0])
    if not among:
        assert math.isnan(found.value)
        assert "never occurs" in found.note
        return
    part, whole = sum(row[3] for row in among if event[1](row)), sum(row[3] for row in among)
    assert found.value == part / whole
    limits = stats.binomtest(part, whole).proportion_ci(method="wilson")
    assert (found.low, found.high) == approx(limits, abs=1e-12)
    assert table_of(rows).given(condition[0]).p(event[0]) == found


@given(ROWS, EVENTS, EVENTS)
def test_the_product_sum_and_complement_rules(rows, first, second):
    table, a, b = table_of(rows), first[0], second[0]
    both, either, p_a, p_b = (table.p(event).value for event in (a & b, a | b, a, b))
    assert either == approx(p_a + p_b - both)
    assert table.p(~a).value == approx(1 - p_a)
    for one, other, p_other in ((a, b, p_b), (b, a, p_a)):
        assert both == approx(table.p(one, given=other).value * p_other if p_other else 0)


@given(ROWS, EVENTS, st.permutations(list(VALUES)))
def test_probabilities_sum_to_one(rows, condition, names):
    table = table_of(rows)
    if table.p(condition[0]).value:
        table = table.given(condition[0])
    assert table.to_frame()["probability"].sum() == approx(1)
    smaller = table.marginal(*names[:2])
    for name in names[:2]:
        each = [smaller.p({name: value}) for value in VALUES[name]]
        assert each == [table.p({name: value}) for value in VALUES[name]]
        assert sum(one.value for one in each) == approx(1)


@given(ROWS)
def test_order_and_repetition_change_nothing(rows):
    repeated = [(*row[:3], 1) for row in rows[::-1] for _ in range(row[3])]
    assert table_of(repeated).to_dict() == table_of(rows).to_dict()


@given(ROWS)
def test_chi_square_and_cramers_v_are_scipys(rows):
    test = table_of(rows).independence("a", "b", method="chi_square")
    cases = [row for row in rows for _ in range(row[3])]
    counts = stats.contingency.crosstab([x[0] for x in cases], [x[1] for x in cases]).count
    if 1 in counts.shape:
        assert math.isnan(test.p_value)
        return
    theirs = stats.chi2_contingency(counts, correction=False)
    assert (test.statistic, test.p_value, test.degrees_of_freedom) == approx(theirs[:3], abs=1e-7)
    assert test.cramers_v == approx(stats.contingency.association(counts), abs=1e-7)
