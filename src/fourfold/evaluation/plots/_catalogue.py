"""Which pictures the evidence gives. Each is made only when it is asked for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fourfold._wording import counted
from fourfold.analysis._binary_estimates import estimate
from fourfold.analysis._binary_problem import Study, population_size
from fourfold.analysis._decision_curve import decision_curve
from fourfold.analysis._predictions import AnyStudy
from fourfold.analysis._reliability import reliability
from fourfold.analysis._sweep import sweep
from fourfold.display._canvas import Drawing
from fourfold.errors import InputError
from fourfold.evaluation.plots import _curves, _lessons, _matrices, _populations, _thresholds
from fourfold.evaluation.plots._data import (
    CURVES,
    curve_series,
    distributions,
    f1_surface,
    prevalence_curves,
    score_axis,
)
from fourfold.inputs._settings import boolean, flattened, one_of
from fourfold.measures._cells import Cells
from fourfold.measures._registry import request

Named = Sequence[tuple[Any, Study]]
MOST_CURVES = 8  # that are drawn together unasked
_MOST_BANDS = 3
LARGEST_MATRIX = 2000  # classes


def curves(kind: str, studies: Named, band: object = None) -> Drawing:
    with_band = len(studies) <= _MOST_BANDS if band is None else boolean(band, "band")
    return _curves.curves(kind, [curve_series(x, kind, name, with_band) for name, x in studies])


def overlays(
    names: Sequence[Any], study_of: Callable[[Any], Study], noun: str
) -> dict[str, Callable[..., Drawing]]:
    """The plots in which several models, classes, folds or segments share the axes."""

    def drawn(
        draw: Callable[[Named], Drawing], only: Iterable[Any] | None, needs_both: bool
    ) -> Drawing:
        chosen = names if only is None else flattened([only])
        if not chosen:
            raise InputError(f"only must name at least one {noun}.")
        studies: list[tuple[Any, Study]] = []
        for name in chosen:
            if only is None and len(studies) == MOST_CURVES:
                break
            study = study_of(name)
            if only is not None or not needs_both or study.has_both_classes:
                studies.append((name, study))
        if not studies:
            raise InputError(f"No {noun} here has both positives and negatives to draw.")
        drawing = draw(studies)
        part = f" ({len(studies)} of {counted(len(names), noun)})" * (len(studies) < len(names))
        return drawing._replace(title=drawing.title + part)

    def curve(kind: str, only: Iterable[Any] | None = None, band: bool | None = None) -> Drawing:
        return drawn(partial(curves, kind, band=band), only, True)

    def reliable(
        only: Iterable[Any] | None = None, bins: int = 10, binning: str = "equal_width"
    ) -> Drawing:
        return drawn(partial(_reliability, bins=bins, binning=binning), only, False)

    def decision(only: Iterable[Any] | None = None, risks: Any = None) -> Drawing:
        return drawn(partial(_decision, risks=risks), only, False)

    return {kind: partial(curve, kind) for kind in CURVES} | {
        "reliability": reliable,
        "decision": decision,
    }


def two_class(study: AnyStudy) -> Study:
    if not isinstance(study, Study):
        raise InputError("These curves are for two classes. Of many, use for_class on each result.")
    return study


def curve_kinds(studies: Iterable[AnyStudy]) -> list[str]:
    """The usual curves, as far as they can be drawn for all of these."""
    each = [usual_kinds(study) if isinstance(study, Study) else [] for study in studies]
    return [
        x for x in ("roc", "precision_recall", "reliability") if all(x in some for some in each)
    ]


def top_class_reliability(study: Study, bins: int = 10, binning: str = "equal_width") -> Drawing:
    return _curves.reliability([(None, reliability(study, bins, binning))], of_top_class=True)


def _reliability(studies: Named, bins: int, binning: str) -> Drawing:
    return _curves.reliability([(name, reliability(x, bins, binning)) for name, x in studies])


def _decision(studies: Named, risks: Any) -> Drawing:
    prevalence = max(study.cells.positives / study.cells.total for _, study in studies)
    if (
        risks is None and 0 < prevalence < 0.02 and studies[0][1].edges is None
    ):  # the usual risks would all be far above it
        risks = np.linspace(0, 30 * prevalence, 151)[1:]
    return _curves.decision([(name, decision_curve(x, risks)) for name, x in studies])


def matrix_drawing(confusion: Any, rows: str = "actual") -> Drawing:
    if len(confusion.labels) > LARGEST_MATRIX:
        raise InputError(f"A matrix of over {LARGEST_MATRIX:,} classes cannot be drawn.")
    down = one_of(rows, "rows", ("actual", "predicted"))
    drawing = _matrices.confusion(confusion.labels, confusion._shown, confusion._is_two_class, down)
    kind = {"expected": " (expected counts)", "weighted": " (weighted)"}.get(confusion.kind, "")
    return drawing._replace(title=drawing.title + kind)


def two_class_pictures(
    study: Study, confusion: Callable[[], Any]
) -> dict[str, Callable[..., Drawing]]:
    def cells(population: float | None) -> dict[str, float]:
        study.require_table("This plot")
        is_counted = population is None and (study.population or not study.evidence.weighted)
        scale = 1 if is_counted else population_size(population) / study.cells.total
        return {name: scale * count for name, count in study.cells._asdict().items()}

    def curve(kind: str, label: Any = None, band: bool = True) -> Drawing:
        return curves(kind, [(label, study)], band)

    def tradeoff(measures: Sequence[str] | None = None, scale: str | None = None) -> Drawing:
        names = flattened([measures or ("precision", "recall", "accuracy")])
        columns = sweep(study, names, thinned=True)
        return _thresholds.against_threshold(columns, score_axis(study, scale), is_complete=True)

    def f1() -> Drawing:
        point = [estimate(study, request(name)).value for name in ("recall", "precision", "f1")]
        return _lessons.f1_surface(f1_surface(), point)

    sides = study.evidence.sides
    labels = {"positive": sides.positive, "negative": sides.negative}
    return {
        **{kind: partial(curve, kind) for kind in CURVES},
        "confusion": lambda rows="actual": matrix_drawing(confusion(), rows),
        "tradeoff": tradeoff,
        "counts": lambda scale=None: tradeoff(Cells._fields, scale),
        "scores": lambda scale=None: _thresholds.distributions(distributions(study, scale)),
        "reliability": lambda label=None, bins=10, binning="equal_width": _reliability(
            [(label, study)], bins, binning
        ),
        "decision": lambda label=None, risks=None: _decision([(label, study)], risks),
        "prevalence": lambda: _curves.predictive_values(prevalence_curves(study)),
        "tree": lambda population=None: _populations.tree(cells(population), labels),
        "icons": lambda population=None: _populations.icons(cells(population)),
        "f1": f1,
    }


def usual_kinds(study: Study) -> list[str]:
    has_both = study.has_both_classes
    has_scores, has_table = study.evidence.ranking is not None, study.has_table
    offers = {
        "roc": has_scores and has_both,
        "precision_recall": has_scores and has_both,
        "scores": has_scores,
        "tradeoff": has_scores and has_both,
        "confusion": has_table and not has_scores,
        "tree": has_table and not has_scores,
        "prevalence": has_table and has_both,
        "icons": has_table,
        "reliability": study.has_probabilities,
        "decision": study.has_probabilities and has_both,
    }
    return [kind for kind, applies in offers.items() if applies]
