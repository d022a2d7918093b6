"""Measures against the threshold."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from fourfold._arrays import Array, Floats
from fourfold._typing import Backend
from fourfold._wording import counted, joined, listed, quoted
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._decision_curve import decision_curve
from fourfold.analysis._sweep import sweep
from fourfold.display._frames import frame_of
from fourfold.errors import InputError
from fourfold.evaluation.plots import _curves, _thresholds
from fourfold.evaluation.plots._catalogue import curves
from fourfold.evaluation.plots._data import CURVES, score_axis
from fourfold.measures._registry import parse_measure


class ThresholdTable:
    """Read-only arrays with one entry per threshold: `thresholds`, and `table[name]`.

    >>> import fourfold as ff
    >>> table = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).threshold_table("recall", "fp")
    >>> table.thresholds, table["recall"], table["fp"]
    (array([inf,  3.,  2.,  1.]), array([0. , 0.5, 0.5, 1. ]), array([0, 0, 1, 1]))
    """

    __iter__ = None

    def __init__(
        self, problem: BinaryProblem, names: Mapping[str, Any], thresholds: Any = None
    ) -> None:
        """`names` has each column's heading, and the measure or cell that fills it."""
        self._problem, self._names = problem, names
        # Mistakes are refused now. Every threshold is swept only if an array is asked for.
        swept = self._swept(thresholds, thinned=True)
        self._given = None if thresholds is None else swept

    def _swept(self, thresholds: Any, thinned: bool) -> dict[str, Array]:
        found = sweep(self._problem, [*self._names.values()], thresholds, thinned=thinned)
        return {"threshold": found["threshold"]} | {x: found[y] for x, y in self._names.items()}

    @cached_property
    def _columns(self) -> Mapping[str, Array]:
        columns = self._given or self._swept(None, thinned=False)
        for column in columns.values():
            column.setflags(write=False)
        return columns

    def plot(self, ax: Any = None) -> Any:
        """Draw each column against the threshold, and return the Matplotlib axes."""
        columns, axis = (
            self._given or self._swept(None, thinned=True),
            score_axis(self._problem, self._given and "linear"),
        )
        return _thresholds.against_threshold(columns, axis, self._given is None).on(ax)

    @property
    def thresholds(self) -> Array:
        """Unless they were given, the first flags nothing and the rest are the distinct scores.

        That first one is infinite, or NaN if a score is infinite too.
        """
        return self._columns["threshold"]

    def __getitem__(self, name: str) -> Array:
        if name in self._columns:
            return self._columns[name]
        for heading, column in self._columns.items():
            with suppress(InputError):
                if parse_measure(heading).key == parse_measure(name).key:
                    return column
        raise InputError(f"There is no column {quoted(name)}, only {listed(self._columns)}.")

    def __len__(self) -> int:
        return len(self.thresholds)

    def to_frame(self, backend: Backend = "polars") -> Any:
        """The columns as a frame. Integer thresholds that a float would round become text."""
        columns = {
            name: [str(one) for one in column] if column.dtype == object else column.copy()
            for name, column in self._columns.items()
        }
        return frame_of(columns, backend)

    def __repr__(self) -> str:
        names = joined(list(self._columns)[1:])
        return f"<{type(self).__name__}: {names} at {counted(len(self), 'threshold')}>"


class _Curve(ThresholdTable):
    _kind: str

    def __init__(self, problem: BinaryProblem) -> None:
        names = sorted(CURVES[self._kind][:2], key=lambda name: name != "precision")
        super().__init__(problem, dict(zip(names, names, strict=True)))

    def plot(self, ax: Any = None, *, label: Any = None, band: bool = True) -> Any:
        """Draw it with a pointwise band, the chance line and any operating point.

        Returns the Matplotlib axes. Give those to another curve to set it beside this one.
        """
        return curves(self._kind, [(label, self._problem)], band).on(ax)


class RocCurve(_Curve):
    """The true against the false positive rate, from (0, 0) to (1, 1).

    >>> import fourfold as ff
    >>> roc = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).roc
    >>> roc.fpr, roc.tpr
    (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]))
    """

    _kind = "roc"

    @property
    def fpr(self) -> Floats:
        """fp / (fp + tn)."""
        return self["fpr"]

    @property
    def tpr(self) -> Floats:
        """tp / (tp + fn)."""
        return self["tpr"]


class PrecisionRecallCurve(_Curve):
    """Precision against recall. Where nothing is flagged, precision is undefined and so NaN.

    >>> import fourfold as ff
    >>> curve = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).precision_recall
    >>> curve.precision.round(2), curve.recall
    (array([ nan, 1.  , 0.5 , 0.67]), array([0. , 0.5, 0.5, 1. ]))
    """

    _kind = "precision_recall"

    @property
    def precision(self) -> Floats:
        """tp / (tp + fp)."""
        return self["precision"]

    @property
    def recall(self) -> Floats:
        """tp / (tp + fn)."""
        return self["recall"]


class DetCurve(_Curve):
    """The two error rates against each other (Martin et al. 1997), often drawn on probit axes.

    >>> import fourfold as ff
    >>> det = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).det
    >>> det.fpr, det.fnr
    (array([0., 0., 1., 1.]), array([1. , 0.5, 0.5, 0. ]))
    """

    _kind = "det"

    @property
    def fpr(self) -> Floats:
        """fp / (fp + tn)."""
        return self["fpr"]

    @property
    def fnr(self) -> Floats:
        """fn / (tp + fn)."""
        return self["fnr"]


class GainCurve(_Curve):
    """The share of the positives that is found, against the share of all cases that is flagged.

    >>> import fourfold as ff
    >>> gain = ff.evaluate([1, 0, 1, 0], y_score=[4, 3, 2, 1]).gain
    >>> gain.flag_rate, gain.recall
    (array([0.  , 0.25, 0.5 , 0.75, 1.  ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """

    _kind = "gain"

    @property
    def flag_rate(self) -> Floats:
        """(tp + fp) / n."""
        return self["flag_rate"]

    @property
    def recall(self) -> Floats:
        """tp / (tp + fn)."""
        return self["recall"]


class LiftCurve(_Curve):
    """How many times better than chance the flagged share is. It is NaN where nothing is flagged.

    >>> import fourfold as ff
    >>> curve = ff.evaluate([1, 0, 1, 0], y_score=[4, 3, 2, 1]).lift
    >>> curve.flag_rate, curve.lift.round(2)
    (array([0.  , 0.25, 0.5 , 0.75, 1.  ]), array([ nan, 2.  , 1.  , 1.33, 1.  ]))
    """

    _kind = "lift"

    @property
    def flag_rate(self) -> Floats:
        """(tp + fp) / n."""
        return self["flag_rate"]

    @property
    def lift(self) -> Floats:
        """precision / prevalence."""
        return self["lift"]


class DecisionCurve(ThresholdTable):
    """Net benefit against the risk at which one would act, which `thresholds` holds.

    A model is worth using at the risks where it beats both treating all and treating none.

    >>> import fourfold as ff
    >>> curve = ff.evaluate([1, 1, 0, 0], y_proba=[0.9, 0.4, 0.3, 0.1]).decision_curve([0.2, 0.5])
    >>> curve.net_benefit, curve.treat_all, curve.treat_none
    (array([0.4375, 0.25  ]), array([0.375, 0.   ]), array([0., 0.]))
    """

    def __init__(self, problem: BinaryProblem, risks: Any) -> None:
        self._given = decision_curve(problem, risks)

    def plot(self, ax: Any = None, *, label: Any = None) -> Any:
        """Draw it beside treating all and none, and return the Matplotlib axes."""
        return _curves.decision([(label, self._columns)]).on(ax)

    @property
    def net_benefit(self) -> Floats:
        """(tp - fp risk / (1 - risk)) / n, for the model."""
        return self["net_benefit"]

    @property
    def treat_all(self) -> Floats:
        """The net benefit of flagging everything."""
        return self["treat_all"]

    @property
    def treat_none(self) -> Floats:
        """The net benefit of flagging nothing, which is 0."""
        return self["treat_none"]
