"""What every evaluation can do, whatever its classes."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from fourfold._typing import Backend
from fourfold.display._entries import ESTIMATE_FIELDS, strict
from fourfold.display._frames import frame_of
from fourfold.display._result import Plotted
from fourfold.display._text import Line, plain
from fourfold.inputs._settings import flattened
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.uncertainty._estimate import Estimate


class BaseEvaluation(Plotted):
    __iter__ = None  # or Python would iterate by asking for the measures 0, 1, 2...

    @abstractmethod
    def _estimate(
        self, spec: MeasureSpec, method: str | None = None, resamples: int | None = None
    ) -> Estimate: ...

    @abstractmethod
    def _applicable(self) -> list[MeasureSpec]: ...

    @abstractmethod
    def _summary(self, specs: Sequence[MeasureSpec]) -> dict[str, Any]: ...

    @abstractmethod
    def _lines(self, specs: Sequence[MeasureSpec], everything: bool = False) -> list[Line]:
        """The view with these measures, or with the usual ones if there are none."""

    def __getitem__(self, measure: str) -> Estimate:
        """A measure by any of its names, such as `"sensitivity"` or `"fbeta(beta=2)"`."""
        return self.estimate(measure)

    def estimate(
        self,
        measure: str,
        *,
        method: str | None = None,
        resamples: int | None = None,
        **parameters: Any,
    ) -> Estimate:
        """A measure with its parameters, and its interval by a method of your choice.

        Every measure allows `method="bootstrap"`, with 2,000 `resamples` unless you say otherwise.

        >>> import fourfold as ff
        >>> ev = ff.evaluate(ff.Confusion(tp=6, fn=4, fp=2, tn=8))
        >>> print(ev.estimate("recall", method="exact"))
        0.600 (95% interval 0.262 to 0.878)
        >>> ev.estimate("fbeta", beta=2).value
        0.625
        """
        return self._estimate(parse_measure(measure, parameters), method, resamples)

    def to_dict(self, *extra_measures: str) -> dict[str, Any]:
        """The result as strict JSON data, as `--json` prints it.

        It has the measures that apply and need no parameter, and any that you name.
        """
        specs = [*self._applicable(), *map(parse_measure, flattened(extra_measures))]
        summary: dict[str, Any] = strict(self._summary(specs))
        return summary

    def to_frame(
        self, *, measures: Sequence[str] | None = None, backend: Backend = "polars"
    ) -> Any:
        """One row per measure, with its `value`, `low`, `high`, `method` and `note`."""
        spec = self._applicable() if measures is None else map(parse_measure, flattened([measures]))
        found = {one.key: self._estimate(one) for one in spec}
        columns = {name: [getattr(one, name) for one in found.values()] for name in ESTIMATE_FIELDS}
        return frame_of({"measure": list(found), **columns}, backend)

    def __str__(self) -> str:
        return plain(self._lines(()))

    __repr__ = __str__
