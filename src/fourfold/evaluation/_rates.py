"""A test known only by its stated rates."""

from dataclasses import dataclass

import numpy as np

from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.evaluation._binary import Evaluation
from fourfold.inputs._settings import share
from fourfold.inputs._tables import UNNAMED
from fourfold.tallies._binary import BinaryData, expected_tally


@dataclass(frozen=True, kw_only=True)
class Rates:
    """A stated sensitivity and specificity, such as those on a test's leaflet.

    They carry no sample size, so what follows from them has no interval. If you have the counts
    of the study, evaluate a `Confusion` instead.

    Args:
        sensitivity: The share of actual positives that the test flags, from 0 to 1.
        specificity: The share of actual negatives that it does not flag, from 0 to 1.

    Examples:
        >>> import fourfold as ff
        >>> town = ff.Rates(sensitivity=0.99, specificity=0.98).at_prevalence(0.01)
        >>> print(town.confusion)
                         predicted positive  predicted negative   total
        actual positive               99 tp                1 fn     100
        actual negative              198 fp            9,702 tn   9,900
        total                        297               9,703     10,000
    """

    sensitivity: float
    specificity: float

    def __post_init__(self) -> None:
        for name in ("sensitivity", "specificity"):
            object.__setattr__(self, name, share(getattr(self, name), name, ends=True))

    def at_prevalence(self, prevalence: float, *, population: float | None = None) -> Evaluation:
        """What to expect of the test where this share of the cases is positive, by Bayes' rule.

        Args:
            prevalence: The share of positives, above 0 and below 1.
            population: How many cases the expected confusion matrix holds, 10,000 by default.

        Returns:
            An evaluation of the expected counts. Its estimates have no intervals.

        Examples:
            >>> test = Rates(sensitivity=0.99, specificity=0.98)
            >>> round(test.at_prevalence(0.01)["precision"].value, 3)
            0.333
        """
        rates = [self.sensitivity, 1 - self.sensitivity, 1 - self.specificity, self.specificity]
        problem = BinaryProblem(BinaryData.of(expected_tally(UNNAMED, np.array(rates))))
        return Evaluation(problem.at_prevalence(prevalence, population))
