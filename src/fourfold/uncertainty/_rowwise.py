"""The influence of each row on a mean over the rows, and on a weighted kappa."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._arrays import Floats
from fourfold.measures._probabilities import mean_loss
from fourfold.measures._records import OrderedMeasure, RowMeasure
from fourfold.tallies._kernels import sums_by
from fourfold.tallies._one_vs_rest import MulticlassData
from fourfold.uncertainty._influence import Influence, linear_reach
from fourfold.uncertainty._sampling_design import SamplingDesign


@dataclass(frozen=True, eq=False)
class RowMean:
    """A measure that is the weighted mean of a value per entry, such as accuracy or log loss."""

    measure: RowMeasure
    per_entry: Floats
    weights: Floats

    @cached_property
    def value(self) -> float:
        return self.statistic(self.weights)

    @property
    def is_share(self) -> bool:
        """Whether each row is a success or a failure."""
        return "wilson" in self.measure.intervals and not (self.per_entry % 1).any()

    def statistic(self, weights: Floats) -> float:
        return float(mean_loss(weights, self.per_entry))

    def influence(self, design: SamplingDesign) -> Influence:
        """Return the influences of a mean, whose gradient is (x - mean) / total weight."""
        extremes = np.array([[0, self.measure.worst(design.counts.sum() + 2)]])
        gradient, unseen = ((x - self.value) / design.total for x in (self.per_entry, extremes))
        return Influence(design, gradient, linear_reach(design, unseen))


@dataclass(frozen=True, eq=False)
class WeightedKappa:
    """Cohen's (1968) weighted kappa: 1 - mean cost / mean cost by chance."""

    measure: OrderedMeasure
    evidence: MulticlassData

    @cached_property
    def _ranks(self) -> Floats:
        assert self.evidence.ranks is not None
        return self.evidence.ranks.astype(float)

    @cached_property
    def _steps(self) -> Floats:
        return np.abs(self._ranks[self.evidence.actual] - self._ranks[self.evidence.predicted])

    @cached_property
    def _costs(self) -> Floats:
        return np.asarray(self._steps**self.measure.power)

    def _by_chance(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return two expected costs per entry.

        They are of its actual class against a random prediction, and of its predicted class against
        a random actual class.
        """
        ascending = np.argsort(self._ranks)
        place = np.argsort(ascending)
        actual, predicted = place[self.evidence.actual], place[self.evidence.predicted]
        shares = (sums_by(x, weights, len(place)) / weights.sum() for x in (predicted, actual))
        first, second = (self.measure.compute(self._ranks[ascending], one) for one in shares)
        return first[actual], second[predicted]

    @cached_property
    def value(self) -> float:
        return self.statistic(self.evidence.weights)

    def statistic(self, weights: Floats) -> float:
        chance = mean_loss(weights, self._by_chance(weights)[0])
        return float(1 - mean_loss(weights, self._costs) / chance) if chance > 0 else np.nan

    def influence(self, design: SamplingDesign) -> Influence:
        """Return the influences, which give the variance of Fleiss, Cohen and Everitt (1969).

            gradient = ((1 - kappa) (a + b - chance) - cost) / (chance total weight)

        Here a and b are the two costs of `_by_chance`, and chance is the mean of either.
        """
        first, second = self._by_chance(design.weights)
        chance = mean_loss(design.weights, first)
        gradient = (1 - self.value) * (first + second - chance) - self._costs
        # An unseen row is right, or one step further out than any that was seen.
        steps = min(self._steps.max() + 1, np.ptp(self._ranks))
        unseen = (1 - self.value) * chance - np.array([[0, steps**self.measure.power]])
        scale = chance * design.total
        return Influence(design, gradient / scale, linear_reach(design, unseen / scale))
