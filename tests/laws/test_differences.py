"""Laws that hold for the difference in every measure."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fourfold as ff
from tests.laws import test_many
from tests.laws.strategies import CASES, same
from tests.laws.test_many import FEW


@st.composite
def two_models(draw):
    """A case whose scores are the old model's, the new one's scores, and some measures."""
    case, names = draw(CASES.map(lambda case: (case, case.names)) | test_many.with_measures())
    random = draw(st.randoms(use_true_random=True))
    scores = [row.score for row in case.rows]
    new = [random.choice([own, own, random.choice(scores)]) for own in scores]
    return case, new, random.sample(names, 10)


def compare(case, new, **changes):
    given = case.arguments()
    given[case.output] = {"old": given[case.output], "new": new}
    labels = range(4) if case.threshold is None else None
    return ff.compare(**given | dict(threshold=case.threshold, labels=labels) | changes)


def figures(comparison, names, first="new", second="old"):
    found = (comparison.difference(name, first, second) for name in names)
    return np.array([(one.value, one.low, one.high, one.p_value) for one in found])


@given(two_models())
def test_a_difference_is_of_the_two_values_and_holds_its_own(three):
    case, new, names = three
    comparison = compare(case, new)
    for name in names:
        found = comparison.difference(name, "new", "old")
        assert found.value == same(comparison["new"][name].value - comparison["old"][name].value)
        assert found.note if math.isnan(found.low) else found.low <= found.value <= found.high
        assert found.note if math.isnan(found.p_value) else 1e-30 < found.p_value <= 1
        assert (found.outcome == "unclear") == (not found.p_value < 0.05)
        if str(found.method).endswith("propagated"):
            assert (found.outcome == "unclear") == (found.low <= 0 <= found.high)


@FEW
@given(two_models())
def test_turning_the_models_round_turns_the_sign(three):
    case, new, names = three
    comparison = compare(case, new)
    turned = figures(comparison, names, "old", "new")[:, [0, 2, 1, 3]] * [-1, -1, -1, 1]
    assert turned == same(figures(comparison, names), 1e-9)


@FEW
@given(two_models())
def test_a_model_does_not_differ_from_itself(three):
    case, _, names = three
    found = figures(compare(case, [row.score for row in case.rows]), names)
    assert all(value == 0 and not p_value < 1 for value, *_, p_value in found if value == value)


@FEW
@given(two_models())
def test_count_equals_repetition_in_any_order_and_at_any_scale(three):
    case, new, names = three
    counted = case._replace(design=case.design | {"count"})
    pairs = [pair for pair in zip(case.rows, new, strict=True) for _ in range(pair[0].count)][::-1]
    rows = [row._replace(weight=row.weight * 2**40) for row, _ in pairs]
    repeated = compare(
        case._replace(rows=rows, design=case.design - {"count"}), [x for _, x in pairs]
    )
    assert figures(repeated, names) == same(figures(compare(counted, new), names), 1e-9)


@FEW
@given(two_models())
def test_a_segment_is_its_own_rows_under_the_classes_of_the_whole(three):
    case, _, names = three
    given = case.arguments() | dict(threshold=case.threshold)
    given["labels"] = range(4) if case.threshold is None else None
    parts = [row.cluster % 3 for row in case.rows]
    segments = ff.evaluate_by(parts, **given)
    assert sorted(segments) == sorted(set(parts))
    whole = test_many.figures(ff.evaluate(**given), names)
    assert test_many.figures(segments.overall, names) == same(whole)
    for key, found in segments.items():
        own, rest = (
            case._replace(rows=[x for x in case.rows if (x.cluster % 3 == key) == side])
            for side in (True, False)
        )
        alone = own.evaluate(labels=given["labels"])
        assert test_many.figures(found, names) == same(test_many.figures(alone, names))
        if rest.rows:
            others = rest.evaluate(labels=given["labels"])["f1_macro"].value
            assert segments.against_rest(key, "f1_macro").value == same(
                alone["f1_macro"].value - others
            )
    assert max(map(len, str(segments).splitlines())) <= 80
