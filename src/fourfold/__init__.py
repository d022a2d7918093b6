"""How good is a classifier or a diagnostic test, and how sure can you be?

Start with `evaluate`. The names in `__all__` are the public interface, and are kept for good.
"""

from fourfold import metrics as metrics
from fourfold._version import __version__
from fourfold.analysis._events import Event
from fourfold.analysis._finding import Finding
from fourfold.analysis._independence import Independence
from fourfold.analysis._planning import SampleSize, sample_size_for_auc, sample_size_for_rates
from fourfold.errors import InputError, NoThresholdError
from fourfold.inputs._join import join
from fourfold.inputs.files._options import File
from fourfold.probability._table import ProbabilityTable
from fourfold.results._base_rates import BaseRate, SequenceOfTests, Strategy
from fourfold.results._choice import OutOfBag, ThresholdChoice
from fourfold.results._comparison import Comparison
from fourfold.results._confusion import Confusion
from fourfold.results._curves import (
    DecisionCurve,
    DetCurve,
    GainCurve,
    LiftCurve,
    PrecisionRecallCurve,
    RocCurve,
    ThresholdTable,
)
from fourfold.results._evaluation import Evaluation
from fourfold.results._folds import CrossValidation
from fourfold.results._many import MulticlassEvaluation, MultilabelEvaluation
from fourfold.results._rates import Rates
from fourfold.results._reliability import ReliabilityCurve
from fourfold.results._segments import Segments
from fourfold.results._tally import Tally
from fourfold.uncertainty._difference import Difference
from fourfold.uncertainty._estimate import Estimate
from fourfold.workflows._accumulator import Accumulator
from fourfold.workflows._base_rates import base_rate, in_sequence, true_prevalence
from fourfold.workflows._compare import compare
from fourfold.workflows._cross_validate import cross_validate
from fourfold.workflows._evaluate import evaluate
from fourfold.workflows._folds import evaluate_folds
from fourfold.workflows._lessons import plot_boundary, plot_cells, plot_f1
from fourfold.workflows._scorer import scorer
from fourfold.workflows._segments import evaluate_by
from fourfold.workflows._tallies import load, merge, tally

__all__ = [
    "Accumulator",
    "BaseRate",
    "Comparison",
    "Confusion",
    "CrossValidation",
    "DecisionCurve",
    "DetCurve",
    "Difference",
    "Estimate",
    "Evaluation",
    "Event",
    "File",
    "Finding",
    "GainCurve",
    "Independence",
    "InputError",
    "LiftCurve",
    "MulticlassEvaluation",
    "MultilabelEvaluation",
    "NoThresholdError",
    "OutOfBag",
    "PrecisionRecallCurve",
    "ProbabilityTable",
    "Rates",
    "ReliabilityCurve",
    "RocCurve",
    "SampleSize",
    "Segments",
    "SequenceOfTests",
    "Strategy",
    "Tally",
    "ThresholdChoice",
    "ThresholdTable",
    "__version__",
    "base_rate",
    "compare",
    "cross_validate",
    "evaluate",
    "evaluate_by",
    "evaluate_folds",
    "in_sequence",
    "join",
    "load",
    "merge",
    "plot_boundary",
    "plot_cells",
    "plot_f1",
    "sample_size_for_auc",
    "sample_size_for_rates",
    "scorer",
    "tally",
    "true_prevalence",
]
