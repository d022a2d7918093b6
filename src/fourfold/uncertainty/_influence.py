"""The interval of any smooth measure, from how much each row moves it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from fourfold._arrays import Floats
from fourfold.uncertainty._design_effect import student_allowance
from fourfold.uncertainty._proportions import Interval, normal_quantile
from fourfold.uncertainty._sampling_design import SamplingDesign

# How far the measure could fall, and rise, if so much weight were added to one of the classes.
Reach: TypeAlias = Callable[[Floats], Interval]

_IMAGINED_CLUSTER = 0.25  # of one that errs as a whole, from which a design effect starts


def linear_reach(design: SamplingDesign, extremes: Floats) -> Reach:
    """From the gradients, per class along the first axis, that an unseen row could have."""

    def reach(added: Floats) -> Interval:
        changes = (added / (1 + added / design.total))[:, None] * extremes
        return max(-changes.min(), 0), max(changes.max(), 0)

    return reach


@dataclass(frozen=True, eq=False)
class Influence:
    design: SamplingDesign
    gradient: Floats  # by the weight of each entry
    reach: Reach
    # What deleting a row of each entry, or each cluster, takes away beyond what the gradient says.
    jackknife_correction: Callable[[bool], Floats] | None = None

    @cached_property
    def jackknife_corrections(self) -> tuple[Floats | float, Floats | float]:
        if self.jackknife_correction is None:
            return 0.0, 0.0
        return self.jackknife_correction(
            False
        ), 0.0 if self.design.cluster is None else self.jackknife_correction(True)

    @cached_property
    def effects(self) -> Floats:
        return self.design.of_rows(self.gradient) + self.jackknife_corrections[0]

    @cached_property
    def variance(self) -> float:
        """As if the rows were independent."""
        counts = self.design.counts * self.design.caution
        return float(np.einsum("i,i,i->", counts, self.effects, self.effects))

    @cached_property
    def design_effect(self) -> float:
        design = self.design
        if design.cluster is None:
            return 1.0
        clustered = ((design.of_clusters(self.gradient) + self.jackknife_corrections[1]) ** 2).sum()
        one, all_of_cluster = (
            max(self.reach(design.heaviest * rows)) for rows in (1, design.cluster_rows)
        )
        stray = _IMAGINED_CLUSTER * one
        independent = self.variance + stray * one
        effect = (clustered + stray * all_of_cluster) / independent if independent else 1
        return float(max(effect, 1))

    def z(self, level: float) -> float:
        """The normal quantile, enlarged for any clusters."""
        if self.design.cluster is None:
            return normal_quantile(level)
        inflation = self.design_effect * student_allowance(self.design.df, level)
        return normal_quantile(level) * math.sqrt(inflation)

    @property
    def bias(self) -> float:
        """Quenouille's, from the jackknife."""
        if self.design.cluster is None:
            return -float(np.sum(self.design.counts * self.jackknife_corrections[0]))
        return -float(np.sum(self.jackknife_corrections[1]))

    def margins(self, level: float) -> Interval:
        """How far below and above its value the measure may lie.

        It is a score interval, as Wilson's is: the variance is that at the limit, which the third
        moment gives. Where errors are too few to show it, z² unseen rows set the limit.
        """
        z2, counts, effects = self.z(level) ** 2, self.design.counts, self.effects
        third = np.einsum("i,i,i,i->", counts, effects, effects, effects)
        shift = z2 * third / self.variance / 2 if self.variance else 0.0
        shrink = 1 + z2 / float(counts.sum())

        def margin(toward: float) -> float:
            # In full, the shift shortens the near side too much when a few rows make the skew.
            toward = toward if toward > 0 else toward / 2
            return (math.sqrt(toward**2 + shrink * z2 * self.variance) + toward) / shrink

        fall, rise = self.reach(self.design.heaviest * z2)
        below, above = max(margin(-shift), fall), max(margin(shift), rise)
        return below + max(self.bias, 0), above + max(-self.bias, 0)
