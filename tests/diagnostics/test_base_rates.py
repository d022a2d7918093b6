import itertools
import math

import pytest
from pytest import approx

import fourfold as ff
from fourfold._wording import in_so_many
from tests.helpers import limits

TEST = ff.Rates(sensitivity=0.99, specificity=0.98)
STUDY = ff.Confusion(tp=90, fn=10, fp=5, tn=95)


def test_the_town():
    town = ff.base_rate(TEST, 0.01)
    assert town.after_positive.value == approx(99 / 297)
    assert town.after_negative.value == approx(1 / 9703)
    assert ff.base_rate(TEST, town.break_even_prevalence.value).after_positive.value == approx(0.5)
    assert "1 in 3 has" in str(town)
    assert "about 1 in 10,000 has" in str(town)
    assert ff.base_rate(TEST, 1e-5).evaluation.confusion.total == approx(1e6)


def test_the_break_even_limits_are_those_of_the_likelihood_ratio():
    ratio = ff.evaluate(STUDY)["lr_positive"]
    even = ff.base_rate(STUDY, 0.1).break_even_prevalence
    assert limits(even) == approx((1 / (1 + ratio.high), 1 / (1 + ratio.low)))


@pytest.mark.parametrize("rates", [*itertools.product((0, 0.5, 1), repeat=2)])
def test_extreme_rates_print(rates):
    test = ff.Rates(sensitivity=rates[0], specificity=rates[1])
    assert "nan" not in f"{ff.base_rate(test, 0.1)} {ff.in_sequence([test, test], 0.1)}"


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0.5, "1 in 2"),
        (0.6, "3 in 5"),
        (0.961, "about 25 in 26"),
        (0.99, "99 in 100"),
        (0.47, "47 in 100"),
        (1 / 147, "about 1 in 150"),
    ],
)
def test_frequencies_in_words(share, words):
    assert in_so_many(share) == words


def test_a_sequence_agrees_with_counting_every_outcome():
    rates, prevalence = [(0.9, 0.8), (0.7, 0.95), (0.6, 0.99)], 0.05
    tests = ff.in_sequence([ff.Rates(sensitivity=x, specificity=y) for x, y in rates], prevalence)

    def chance(happens):
        total = 0
        for ill, *results in itertools.product((True, False), repeat=4):
            hits = [x if ill else 1 - y for x, y in rates]
            each = [x if result else 1 - x for x, result in zip(hits, results, strict=True)]
            total += happens(ill, results) * math.prod(each) * (0.05 if ill else 0.95)
        return total

    seen = chance(lambda ill, results: results[:2] == [True, False])
    ill_too = chance(lambda ill, results: ill and results[:2] == [True, False])
    assert tests.after("+", "-").value == tests.after([True, False]).value == approx(ill_too / seen)
    for plan, rule in ((tests.confirm_positives, all), (tests.either_positive, any)):
        found = chance(lambda ill, results, rule=rule: ill and rule(results))
        assert plan.sensitivity.value == approx(found / prevalence)
        assert plan.precision.value == approx(found / chance(lambda _, x, rule=rule: rule(x)))
        cleared = chance(lambda ill, results, rule=rule: not ill and not rule(results))
        assert plan.specificity.value == approx(cleared / 0.95)
        goes_on = chance(lambda _, results, rule=rule: results[0] == (rule is all))
        assert plan.second_tests == approx(10_000 * goes_on)
    for output in (tests, tests.after("+"), tests.either_positive.npv, tests.to_dict()):
        assert "independently, given the true state" in str(output)


def test_a_long_run_of_results_does_not_underflow():
    even = ff.Rates(sensitivity=0.99, specificity=0.99)
    assert ff.in_sequence([even] * 1000, 0.3).after("+-" * 500).value == approx(0.3)


def test_uncertain_rates_widen_the_true_prevalence_and_vanish_in_a_large_study():
    survey = dict(positive_tests=150, tested=1000)
    exact = ff.true_prevalence(ff.Rates(sensitivity=0.9, specificity=0.95), **survey)
    small = ff.true_prevalence(STUDY, **survey)
    assert small.low < exact.low < exact.high < small.high
    large = ff.Confusion(tp=9 * 10**9, fn=10**9, fp=5 * 10**8, tn=95 * 10**8)
    assert limits(ff.true_prevalence(large, **survey)) == approx(limits(exact), abs=1e-6)
    weak = ff.true_prevalence(ff.Confusion(tp=3, fn=2, fp=2, tn=3), positive_tests=5, tested=10)
    assert limits(weak) == (0, 1)


def test_a_plan_warns_where_its_formula_fails():
    assert ff.sample_size_for_auc(0.99).notes[0].startswith("Do not rely")
    plan = ff.sample_size_for_rates(sensitivity=0.99, prevalence=0.2, margin=0.05)
    enough = math.ceil(1.959964**2 * 0.94 * 0.06 / 0.05**2 / 0.2)  # Wilson's lower limit is 0.94
    assert plan.notes[0].endswith(f"Use {enough} cases.")


def test_a_tiny_probability_does_not_cancel():
    test = ff.Rates(sensitivity=0.999, specificity=0.999)
    assert ff.base_rate(test, 1e-15).after_negative.value == approx(1e-18 / 0.999, abs=0, rel=1e-9)


def test_a_result_keeps_its_interval_before_a_stated_test():
    tests = ff.in_sequence([STUDY, TEST], 0.1)
    assert tests.after("+").low < tests.after("+").value
    assert "No interval" in str(tests)


def test_a_prevalence_stands_for_the_ratio_of_the_classes():
    by_ratio = ff.sample_size_for_auc(0.7, negatives_per_positive=4)
    assert ff.sample_size_for_auc(0.7, prevalence=0.2).unrounded == approx(by_ratio.unrounded)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: ff.base_rate(0.99, 0.01), "A test is"),
        (lambda: ff.base_rate(ff.evaluate([1, 0], y_score=[2, 1]), 0.1), "needs a threshold"),
        (lambda: ff.in_sequence([TEST], 0.1), "two or more"),
        (lambda: ff.in_sequence([TEST, TEST], 0.1).after("+++"), "3 for 2 tests"),
        (lambda: ff.in_sequence([TEST, TEST], 0.1).after("yes"), "neither"),
        (lambda: ff.true_prevalence(TEST, positive_tests=5, tested=4), "more than"),
        (
            lambda: ff.true_prevalence(
                ff.Rates(sensitivity=0.3, specificity=0.7), positive_tests=1, tested=4
            ),
            "does not rise",
        ),
        (lambda: ff.sample_size_for_rates(prevalence=0.1, margin=0.1), "that you expect"),
        (lambda: ff.sample_size_for_rates(sensitivity=0.9, prevalence=0.1, margin=1e-200), "over"),
        (lambda: ff.sample_size_for_auc(0.5), "above the 0.5"),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(ff.InputError, match=words):
        attempt()
