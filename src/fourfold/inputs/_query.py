"""The one group-by that runs on every engine, written in Narwhals."""

from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import argument
from fourfold.errors import InputError
from fourfold.inputs._bins import Bins
from fourfold.inputs._condensed import DESIGN, SUMS, Plan
from fourfold.inputs._lookup import heading
from fourfold.tallies._scores import ROUNDING_PAST_ENDS, Scale

EXTREMES = ("least", "most", "fraction")  # of a count or a weight, in each group
_MOST_UNEVEN_EDGES = 200


def grouped(frame: Any, plan: Plan, names: dict[Any, str]) -> Any:
    """Build the query that groups identical rows and sums their counts and weights.

    Missing and invalid values form groups too, so that the usual checks can refuse them.
    """
    import narwhals as nw

    schema = frame.collect_schema()
    keys: dict[str, Any] = {}
    totals: dict[str, tuple[Any, str]] = {}  # what to aggregate, and how
    design: dict[str, Any] = {"count": nw.lit(1.0, nw.Float64)}
    for key, name in names.items():
        value, dtype = nw.col(name), schema[name]
        is_number = key in DESIGN or plan.is_score(key)
        if is_number and dtype == nw.Unknown:
            raise InputError(
                f"{heading(*plan.columns[key])} is of a type such as VARIANT or an MLlib vector. "
                "Cast it to numbers or, for a vector, take one class with "
                "pyspark.ml.functions.vector_to_array(column)[1]."
            )
        if is_number and not (dtype.is_numeric() or dtype == nw.Boolean):
            raise InputError(f"{heading(*plan.columns[key])} holds {dtype}. Cast it to numbers.")
        if is_number and (key in DESIGN or not (dtype.is_float() or dtype.is_integer())):
            value, dtype = value.cast(nw.Float64), nw.Float64()  # integer sums wrap or raise
        if dtype.is_float():
            value = value.fill_nan(None)
        if key in DESIGN:
            each = design[key] = value.fill_null(1.0)
            keys |= {f"{name}_gap": value.is_null(), f"{name}_zero": each == 0}
            finite = each.clip(0.0, 2.0**60)  # Spark's floor raises past its integers
            fraction = nw.when(finite != finite.floor()).then(finite).otherwise(0.0)
            extremes = (each, "min"), (each, "max"), (fraction, "max")
            totals |= {f"{name}_{x}": y for x, y in zip(EXTREMES, extremes, strict=True)}
        elif plan.is_score(key) and plan.bins:
            if dtype.is_float() and dtype not in (nw.Float32, nw.Float64):
                raise InputError(
                    f"{heading(*plan.columns[key])} holds {dtype}. To bin it on an engine, cast it "
                    "to Float32."
                )
            keys |= _bin_keys(value.cast(nw.Float64), plan.bins, dtype == nw.Float32)
            totals[name] = value, "min"
        else:
            keys[name] = value
    sums = [design["count"]]
    if (weight := design.get("sample_weight")) is not None:
        sums += [sums[0] * weight, sums[0] * weight * weight]
    totals |= {name: (each, "sum") for name, each in zip(SUMS, sums, strict=False)}
    rows = frame.select(**keys, **{f"each_{name}": each for name, (each, _) in totals.items()})
    aggregates = {name: getattr(nw.col(f"each_{name}"), how)() for name, (_, how) in totals.items()}
    return rows.group_by(*keys).agg(**aggregates)


def _bin_keys(score: Any, bins: Bins, is_float32: bool) -> dict[str, Any]:
    """Return group-by keys such that no group spans two bins. Any score can then represent it.

    The engines round differently. So a score next to an edge keeps its own value, and is binned
    after collecting, like any other.
    """
    import narwhals as nw

    edges, keys = bins.edges, {"missing": score.is_null()}
    score = score.fill_null(0.0)
    if bins.probabilities:
        keys["outside"] = (score < 0) | (score > 1)
        keys["far"] = (score - 0.5).abs() > 0.5 + ROUNDING_PAST_ENDS
    is_even = np.zeros(len(edges), bool)
    if len(edges) > 8 and np.isfinite(span := edges[-1] - edges[0]):
        # The first or last edge may be an added one, off the grid, so try without each.
        start, step, is_even = max(
            (_grid(edges, edges[x], edges[-1 - y]) for x in (0, 1) for y in (0, 1)),
            key=lambda grid: grid[2].sum(),
        )
        clipped = score.clip(float(edges[0] - span), float(edges[-1] + span))
        place = (clipped - start) / step
        tolerance = clipped.abs() * (2.0**-22 if is_float32 else 2.0**-47) + abs(start) * 2.0**-47
        is_close = (place - (place + 0.5).floor()).abs() * step <= tolerance
        keys |= {
            "cell": place.floor(),
            "close": is_close,
            "exact": nw.when(is_close).then(clipped).otherwise(0.0),
        }
    cuts = bins.cuts(Scale("float32" if is_float32 else "float64", False, False))[~is_even].tolist()
    if len(cuts) > _MOST_UNEVEN_EDGES:
        raise InputError(
            f"On an engine, {argument('score_bins')} must be evenly spaced, or at most "
            f"{_MOST_UNEVEN_EDGES} edges."
        )
    beyond = [(score > x if bins.lower_is_positive else score >= x).cast(nw.Int32) for x in cuts]
    return keys | ({"uneven": _added(beyond)} if beyond else {})


def _grid(edges: Floats, first: float, last: float) -> tuple[float, float, Any]:
    """Fit an even grid between two edges. Return its start, its step and which edges lie on it."""
    steps = round((last - first) / np.median(np.diff(edges)))
    step = (last - first) / min(max(steps, 1), 4 * len(edges))
    off = abs(edges - (first + step * np.round((edges - first) / step)))
    return float(first), float(step), off <= (abs(edges) + abs(first)) * 2.0**-50


def _added(terms: list[Any]) -> Any:
    """Add expressions in a balanced tree, since a long chain is too deep for some engines."""
    half = len(terms) // 2
    return _added(terms[:half]) + _added(terms[half:]) if half else terms[0]
