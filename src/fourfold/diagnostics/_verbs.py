"""What a test's results mean: at a prevalence, in sequence, and for the prevalence itself."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, TypeAlias

from fourfold._wording import argument
from fourfold.analysis._binary_problem import BinaryProblem, population_size
from fourfold.diagnostics import _bayes as analysis
from fourfold.diagnostics._base_rate import BaseRate
from fourfold.diagnostics._bayes import DiagnosticAccuracy, TestsInSeries
from fourfold.diagnostics._sequence import SequenceOfTests
from fourfold.errors import InputError
from fourfold.evaluation._binary import Evaluation
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._evaluate import evaluate
from fourfold.evaluation._rates import Rates
from fourfold.inputs._settings import checked_confidence, one_of, share, whole
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._proportions import BINOMIAL_METHODS, Binomial

AnyTest: TypeAlias = Rates | Confusion | Evaluation
_FEWEST_POSITIVES, _MOST_DIGITS = 10, 12


def _problem(test: object, confidence_level: object) -> BinaryProblem:
    if isinstance(test, Rates):
        test = test.at_prevalence(0.5)
    found = evaluate(test) if isinstance(test, Confusion) else test
    if not isinstance(found, Evaluation):
        raise InputError(
            "A test is its stated Rates, its study's Confusion or an Evaluation, of two classes; "
            f"this is of type {type(found).__name__}."
        )
    problem = found._problem
    problem.require_table("A test")
    if confidence_level is None:
        return problem
    return replace(
        problem, confidence_level=checked_confidence(confidence_level, "confidence_level")
    )


def _population(population: object, prevalence: float) -> float:
    """By default, a power of ten that holds enough positives to count."""
    if population is not None:
        return population_size(population)
    digits = math.ceil(math.log10(_FEWEST_POSITIVES) - math.log10(prevalence) - 1e-9)
    return max(population_size(None), int(10 ** min(digits, _MOST_DIGITS)))


def base_rate(
    test: AnyTest,
    prevalence: float,
    *,
    population: float | None = None,
    confidence_level: float | None = None,
) -> BaseRate:
    """What a positive and a negative result mean at a prevalence, by Bayes' rule.

    After a positive result, the probability of the condition is p Se / (p Se + (1 - p)(1 - Sp)).

    Args:
        test: Its stated `Rates` or, for intervals, its study's `Confusion` or `Evaluation`.
        prevalence: The share of the population that has the condition.
        population: How many cases the expected counts are for. By default 10,000, or the next
            power of ten that has ten positives.
        confidence_level: The level of the intervals. By default that of the evaluation, or 0.95.

    Returns:
        The probability after each result, and the expected counts as a tree.

    Examples:
        >>> import fourfold as ff
        >>> print(ff.base_rate(ff.Confusion(tp=90, fn=10, fp=2, tn=98), 0.01).after_positive)
        0.312 (95% interval 0.115 to 0.623)
    """
    size = _population(population, share(prevalence, "prevalence"))
    return BaseRate(Evaluation(_problem(test, confidence_level).at_prevalence(prevalence, size)))


def in_sequence(
    tests: Iterable[AnyTest],
    prevalence: float,
    *,
    population: float | None = None,
    confidence_level: float | None = None,
    seed: int = 0,
) -> SequenceOfTests:
    """Follow two or more tests in order, assuming that they err independently given the truth.

    Args:
        tests: Each one's `Rates`, `Confusion` or `Evaluation`. List a test twice to repeat it.
            There are intervals if every test comes with its study, and different tests' studies
            are taken to be of different people.
        prevalence: The share of the population that has the condition.
        population: How many cases the expected counts are for. By default 10,000, or the next
            power of ten that has ten positives.
        confidence_level: The level of the intervals. By default that of the evaluation, or 0.95.
        seed: The seed of the random draws behind the intervals.

    Returns:
        The probability after any run of results, and the accuracy of two ways to combine them.

    Examples:
        >>> import fourfold as ff
        >>> screen = ff.Rates(sensitivity=0.9, specificity=0.9)
        >>> biopsy = ff.Rates(sensitivity=0.8, specificity=0.99)
        >>> f"{ff.in_sequence([screen, biopsy], 0.1).after('+', '-'):.3f}"
        '0.168'
    """
    listed = list(tests) if isinstance(tests, Iterable) else [tests]
    if len(listed) < 2:
        raise InputError("A sequence is a list of two or more tests. To repeat one, give it twice.")
    level = _problem(listed[0], confidence_level).confidence_level
    accuracies = [DiagnosticAccuracy.of(_problem(test, level)) for test in listed]
    prevalence = share(prevalence, "prevalence")
    series = TestsInSeries(accuracies, prevalence, level, whole(seed, "seed", least=0))
    return SequenceOfTests(series, _population(population, prevalence))


def true_prevalence(
    test: AnyTest,
    *,
    positive_tests: int,
    tested: int,
    method: Literal["wilson", "exact", "jeffreys"] = "wilson",
    confidence_level: float | None = None,
) -> Estimate:
    """The prevalence behind an imperfect test's positive rate (Rogan and Gladen 1978).

    It is (rate + specificity - 1) / (sensitivity + specificity - 1), clipped to 0 to 1 with a note.

    Args:
        test: Its stated `Rates`, or its study's `Confusion` or `Evaluation`. With a study, the
            interval includes that study's uncertainty.
        positive_tests: How many people tested positive.
        tested: How many people were tested.
        method: The interval for the positive rate.
        confidence_level: The level of the interval. By default that of the evaluation, or 0.95.

    Returns:
        The prevalence, with its interval.

    Examples:
        >>> import fourfold as ff
        >>> study = ff.Confusion(tp=90, fn=10, fp=5, tn=95)
        >>> print(ff.true_prevalence(study, positive_tests=150, tested=1000))
        0.118 (95% interval 0.044 to 0.159)
    """
    flagged, size = whole(positive_tests, "positive_tests", 0), whole(tested, "tested", 1)
    if flagged > size:
        raise InputError(
            f"{argument('positive_tests')} is {flagged:,}, which is more than the {size:,} of "
            f"{argument('tested')}."
        )
    problem = _problem(test, confidence_level)
    counts, name = Binomial(flagged, size - flagged), one_of(method, "method", BINOMIAL_METHODS)
    return analysis.true_prevalence(
        counts, DiagnosticAccuracy.of(problem), problem.confidence_level, name
    )
