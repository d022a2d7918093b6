"""What follows from a test's sensitivity and specificity at a prevalence."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold._wording import decimal, percent
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import parse_measure
from fourfold.uncertainty._estimate import Estimate, within
from fourfold.uncertainty._proportions import Binomial, boundary, proportion, wilson_draws

STATED = "No interval: stated rates carry no sample size."
_DRAWS = 20_000


class DiagnosticAccuracy(NamedTuple):
    """A test's two rates, with no limits if they were stated."""

    sensitivity: Estimate
    specificity: Estimate

    @classmethod
    def of(cls, problem: BinaryProblem) -> "DiagnosticAccuracy":
        problem.require_table("A test")
        problem.require_both_classes("the test has no sensitivity or no specificity")
        return cls(*(problem.estimate(parse_measure(name)) for name in ("recall", "specificity")))

    @property
    def is_stated(self) -> bool:
        return math.isnan(self.sensitivity.low)


def complement(found: Estimate) -> Estimate:
    rest = found.confidence_level, found.method, found.note
    return Estimate(1 - found.value, 1 - found.high, 1 - found.low, *rest)


def true_prevalence(
    counts: Binomial, test: DiagnosticAccuracy, level: float, method: str
) -> Estimate:
    """Rogan and Gladen 1978. The interval is the prevalences that the three rates allow."""
    apparent = proportion(counts, level, method)
    hit, alarm = test.sensitivity, complement(test.specificity)
    if hit.value - alarm.value < 1e-12:
        raise InputError(
            f"The test flags {percent(hit.value)} of positives and {percent(alarm.value)} of "
            "negatives, so its positive rate does not rise with the prevalence."
        )

    def corrected(rate: float) -> float:
        return (rate - alarm.value) / (hit.value - alarm.value)

    def is_plausible(prevalence: float) -> bool:
        # The gap between the rate seen and the rate implied has a MOVER interval that holds 0.
        gap = apparent.value - prevalence * hit.value - (1 - prevalence) * alarm.value
        limits = (apparent.low, hit.high, alarm.high), (apparent.high, hit.low, alarm.low)
        rates, weights = (apparent, hit, alarm), (1, prevalence, 1 - prevalence)
        margins = np.nan_to_num(np.subtract(limits[gap < 0], [x.value for x in rates])) * weights
        return abs(gap) <= math.hypot(*margins) + 1e-15

    raw = round(corrected(apparent.value), 15)
    value, notes = within(raw, 0, 1), []
    if value != raw:
        reach = f" ({decimal(corrected(apparent.low))} to {decimal(corrected(apparent.high))})"
        notes.append(f"Clipped to {value:g} from {decimal(raw)}{reach * test.is_stated}.")
    if not (is_plausible(value) or is_plausible(1 - value)):
        notes.append(
            "No interval: no prevalence would give this positive rate, so the sensitivity or the "
            "specificity is probably different here."
        )
        return Estimate(value, confidence_level=level, note=" ".join(notes))
    if test.is_stated:
        notes.append("The interval takes the sensitivity and the specificity as exact.")
    low, high = (
        end if end == value or is_plausible(end) else boundary(is_plausible, value, end)
        for end in (0, 1)
    )
    name = method if test.is_stated else "mover"
    return Estimate(value, float(low), float(high), level, name, " ".join(notes) or None)


class TestsInSeries(NamedTuple):
    """Tests that are taken one after another, and err independently given the true state."""

    tests: Sequence[DiagnosticAccuracy]
    prevalence: float
    level: float
    seed: int

    def after(self, results: Sequence[bool]) -> Estimate:
        def posterior(hits: Any, alarms: Any) -> Any:
            # In logarithms, as a long run of results would underflow.
            log_odds = math.log(self.prevalence) - math.log1p(-self.prevalence)
            for is_positive, *rates in zip(results, hits, alarms, strict=False):
                hit, alarm = (rate if is_positive else 1 - rate for rate in rates)
                log_odds = log_odds + np.log(hit) - np.log(alarm)
            return 1 / (1 + np.exp(-log_odds))

        taken = self._replace(tests=self.tests[: len(results)])
        return taken._estimate(posterior, "Undefined: at these rates, no case has these results.")

    def measure(self, name: str, goes_on_if: bool) -> Estimate:
        """Of the plan that gives the next test only after a result of `goes_on_if`."""

        def formula(hits: Any, alarms: Any) -> Any:
            hit, alarm = (_flagged(rates, goes_on_if) for rates in (hits, alarms))
            return parse_measure(name).compute(
                ConfusionCounts.at_rates(self.prevalence, hit, alarm)
            )

        return self._estimate(
            formula, "Undefined: at these rates, the plan never gives that result."
        )

    def shares_tested(self, goes_on_if: bool) -> list[float]:
        """The share of all cases that take each test."""
        hits, alarms = (rates if goes_on_if else 1 - rates for rates in self._rates())
        reach = self.prevalence * hits.cumprod() + (1 - self.prevalence) * alarms.cumprod()
        return [1.0, *reach[:-1].tolist()]

    def _rates(self) -> tuple[Any, Any]:
        hits, rejections = np.array([[rate.value for rate in test] for test in self.tests]).T
        return hits, 1 - rejections

    def _estimate(self, formula: Callable[[Any, Any], Any], undefined: str) -> Estimate:
        with np.errstate(all="ignore"):
            value = float(formula(*self._rates()))
            note = undefined if math.isnan(value) else None
            if any(test.is_stated for test in self.tests):
                return Estimate(value, confidence_level=self.level, note=note or STATED)
            # Equal studies are taken for one, whose error repeats with the test.
            rng, distinct = np.random.default_rng(self.seed), dict.fromkeys(self.tests)
            drawn = {test: [wilson_draws(x, rng, _DRAWS) for x in test] for test in distinct}
            hits, rejections = np.array([drawn[test] for test in self.tests]).swapaxes(0, 1)
            values = np.broadcast_to(formula(hits, 1 - rejections), _DRAWS)
        if note:
            note += " The true rates may well allow it."
            return Estimate(value, confidence_level=self.level, note=note)
        low, high = np.nanquantile(values, [(1 - self.level) / 2, (1 + self.level) / 2])
        return Estimate(value, within(low, 0, value), within(high, value, 1), self.level, "drawn")


def _flagged(rates: Any, needs_all: bool) -> Any:
    return rates.prod(axis=0) if needs_all else 1 - (1 - rates).prod(axis=0)
