"""Measures against the threshold."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fourfold._arrays import Array, Floats
from fourfold._wording import counted, joined, listed, quoted
from fourfold.errors import InputError
from fourfold.measures._registry import request
from fourfold.results._frames import Backend, frame_of


class ThresholdTable:
    """Read-only arrays with one entry per threshold: `thresholds`, and `table[name]`.

    >>> import fourfold as ff
    >>> table = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).threshold_table("recall", "fp")
    >>> table.thresholds, table["recall"], table["fp"]
    (array([inf,  3.,  2.,  1.]), array([0. , 0.5, 0.5, 1. ]), array([0, 0, 1, 1]))
    """

    __iter__ = None

    def __init__(self, columns: Mapping[str, Array]) -> None:
        for column in columns.values():
            column.setflags(write=False)
        self._columns = columns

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
                if request(heading).key == request(name).key:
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


class RocCurve(ThresholdTable):
    """The true against the false positive rate, from (0, 0) to (1, 1).

    >>> import fourfold as ff
    >>> roc = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).roc
    >>> roc.fpr, roc.tpr
    (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]))
    """

    @property
    def fpr(self) -> Floats:
        """fp / (fp + tn)."""
        return self["fpr"]

    @property
    def tpr(self) -> Floats:
        """tp / (tp + fn)."""
        return self["tpr"]


class PrecisionRecallCurve(ThresholdTable):
    """Precision against recall. Where nothing is flagged, precision is undefined and so NaN.

    >>> import fourfold as ff
    >>> curve = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).precision_recall
    >>> curve.precision.round(2), curve.recall
    (array([ nan, 1.  , 0.5 , 0.67]), array([0. , 0.5, 0.5, 1. ]))
    """

    @property
    def precision(self) -> Floats:
        """tp / (tp + fp)."""
        return self["precision"]

    @property
    def recall(self) -> Floats:
        """tp / (tp + fn)."""
        return self["recall"]


class DetCurve(ThresholdTable):
    """The two error rates against each other (Martin et al. 1997), often drawn on probit axes.

    >>> import fourfold as ff
    >>> det = ff.evaluate([1, 0, 1], y_score=[3, 2, 1]).det
    >>> det.fpr, det.fnr
    (array([0., 0., 1., 1.]), array([1. , 0.5, 0.5, 0. ]))
    """

    @property
    def fpr(self) -> Floats:
        """fp / (fp + tn)."""
        return self["fpr"]

    @property
    def fnr(self) -> Floats:
        """fn / (tp + fn)."""
        return self["fnr"]


class GainCurve(ThresholdTable):
    """The share of the positives that is found, against the share of all cases that is flagged.

    >>> import fourfold as ff
    >>> gain = ff.evaluate([1, 0, 1, 0], y_score=[4, 3, 2, 1]).gain
    >>> gain.flag_rate, gain.recall
    (array([0.  , 0.25, 0.5 , 0.75, 1.  ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """

    @property
    def flag_rate(self) -> Floats:
        """(tp + fp) / n."""
        return self["flag_rate"]

    @property
    def recall(self) -> Floats:
        """tp / (tp + fn)."""
        return self["recall"]


class LiftCurve(ThresholdTable):
    """How many times better than chance the flagged share is. It is NaN where nothing is flagged.

    >>> import fourfold as ff
    >>> curve = ff.evaluate([1, 0, 1, 0], y_score=[4, 3, 2, 1]).lift
    >>> curve.flag_rate, curve.lift.round(2)
    (array([0.  , 0.25, 0.5 , 0.75, 1.  ]), array([ nan, 2.  , 1.  , 1.33, 1.  ]))
    """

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
