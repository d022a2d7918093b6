"""What is declared about a measure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fourfold._arrays import Floats
from fourfold.measures._cells import Group
from fourfold.measures._forecasts import Forecasts
from fourfold.measures._logistic import Fit
from fourfold.measures._pooling import Pooling

# Confidence is the probability of the predicted class alone.
Source = Literal["counts", "scores", "probabilities", "confidence"]


class Parameter(NamedTuple):
    check: Callable[[Any, str], Any]
    example: object
    default: object = None  # None if it must be given


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    name: str
    aliases: tuple[str, ...] = ()
    gist: str  # short enough to stand beside the figures on an 80-column screen
    meaning: str
    formula: str
    compute: Callable[..., Any]
    source: Source = "counts"
    bounds: tuple[float, float] = (0, 1)
    better: Literal["higher", "lower"] | None = "higher"
    intervals: tuple[str, ...]  # the default comes first; "bootstrap" suits every measure
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    needs: tuple[Group, ...]  # it can be undefined only if one of these is empty
    depends_on_prevalence: bool = True
    remark: Callable[..., str | None] | None = None  # of what `compute` takes: a note on the value
    # Whether the bootstrap is biased upward for it, as it is for a maximum.
    is_flattered_by_resampling: bool = False


class Proportion(NamedTuple):
    part: Group
    whole: Group


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMeasure(Measure):
    """`compute` takes `ConfusionCounts`. For fixed classes it must be monotone in tp and in fp.

    The threshold search relies on that to rule out whole ranges of thresholds.
    """

    proportions: tuple[Proportion, ...] = ()  # the one, or the two, that it is a function of
    link: Callable[[Any], Any] = _unchanged  # from that one, or those two's difference


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreMeasure(Measure):
    """`compute` takes a `RocSteps`, and `gradient` gives its derivative by each cell.

    If the measure does not depend on prevalence, a constant per class in that is ignored.
    """

    source: Source = "scores"
    gradient: Callable[..., Floats]
    bounds_for: Callable[..., tuple[float, float]] | None = None  # if parameters narrow `bounds`
    trials: Callable[..., float] | None = None  # if it is a share, the rows that it is a share of


@dataclass(frozen=True, kw_only=True, eq=False)
class ProbabilityMeasure(Measure):
    """`compute` takes `Forecasts`. `gradient` gives its derivative by the cells of a second one."""

    source: Source = "probabilities"
    gradient: Callable[[Forecasts, Forecasts], Floats]
    fit: Callable[[Forecasts], Fit] | None = None  # if it is a term of a regression


@dataclass(frozen=True, kw_only=True, eq=False)
class MultiMeasure(Measure):
    """A measure of many classes as a whole or, if it `is_of_sets`, of many labels."""

    is_of_sets: bool = False
    needs: tuple[Group, ...] = ()
    undefined: str = ""  # when it is
    infinite: str = ""  # the note for when it is


@dataclass(frozen=True, kw_only=True, eq=False)
class AverageMeasure(MultiMeasure):
    """Another name for the average that `formula` names."""

    compute: Callable[..., Any] = _unchanged
    intervals: tuple[str, ...] = ("jackknife",)
    at_equal_shares: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class PooledMeasure(MultiMeasure):
    """`compute` takes the `ConfusionCounts` of every class."""

    pooling: Pooling


@dataclass(frozen=True, kw_only=True, eq=False)
class RowMeasure(MultiMeasure):
    """A mean over the rows. `compute` takes the evidence, and gives each entry's own figure."""

    worst: Callable[[float], float] = lambda rows: 1  # the most to be expected among so many


@dataclass(frozen=True, kw_only=True, eq=False)
class TopClassMeasure(MultiMeasure):
    """The two-class measure of this name, on whether the likeliest class is the right one."""

    compute: Callable[..., Any] = _unchanged
    source: Source = "confidence"


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderedMeasure(MultiMeasure):
    """A weighted kappa. `compute` gives each class's mean cost beside rows spread by shares."""

    power: int  # of the steps between two classes, which gives the cost of confusing them
