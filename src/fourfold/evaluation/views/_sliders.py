"""Turns a two-class page into one whose matrix and measures follow two sliders."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fourfold._wording import amount, quoted
from fourfold.display._page import Page
from fourfold.display._page_parts import Meanings, measure_table, methods_of, titled
from fourfold.display._text_parts import Summary
from fourfold.evaluation.views._binary_page import cells_table
from fourfold.evaluation.views._page_parts import prevalence_source


def _sentence(positive: object) -> list[dict[str, str]]:
    """In parts, so that no label is ever read as a template."""
    named = "positive" if positive in ("positive", 1, None) else quoted(positive)
    return [
        *({"text": "Of "}, {"figure": "cases"}, {"text": " cases, "}, {"figure": "flagged"}),
        *({"text": " would be flagged, and "}, {"figure": "right"}),
        *({"text": f" of them would really be {named}; "}, {"figure": "missed"}),
        {"text": " would be missed."},
    ]


def with_sliders(
    page: Page, whole: Summary, start: Summary, data: Mapping[str, Any], meanings: Meanings
) -> tuple[Page, dict[str, Any]]:
    """`start` is what the sliders begin at, which is `whole` unless that has no threshold."""
    level, cells, is_reported = (
        whole["confidence_level"],
        start["confusion"],
        bool(whole["confusion"]),
    )
    rest = {key: x for key, x in whole["measures"].items() if key not in start["measures"]}
    moving = measure_table(start["measures"], level, meanings, start["measures"])
    tables = [cells_table(start), moving]
    for name, title in (("overall", "Measures over all thresholds"), ("more", "More measures")):
        some = {key: x for key, x in rest.items() if (x["from"] == "counts") == (name == "more")}
        fixed = replace(measure_table(some, level, meanings), name=name, title=title)
        tables += [replace(fixed, is_folded=name == "more")] * bool(some)
    tables += [table for table in page.tables if table.name not in ("confusion", "measures")]

    scale = data["population"] / sum(cells.values())
    tp, fn, fp = (scale * cells[name] for name in ("tp", "fn", "fp"))
    figures = {"cases": data["population"], "flagged": tp + fp, "right": tp, "missed": fn}
    rounded = {name: amount(x if x < 10 else round(x)) for name, x in figures.items()}
    parts = _sentence(start["labels"]["positive"])
    caution = (
        f"No threshold was given, so this starts where about as many cases are flagged as are "
        f"positive: {start['rule']}. That is no recommendation."
    )
    sliders = {
        "data": {
            **data,
            "sentence": parts,
            "is_reported": is_reported,
            "source": prevalence_source(whole),
        },
        "sentence": "".join(part.get("text") or rounded[part["figure"]] for part in parts),
        "caution": "" if is_reported else caution,
        "tables": ("confusion", "measures"),
    }
    methods = {**page.methods, **methods_of(titled(start["measures"] | whole["measures"]))}
    return replace(page, tables=tables, methods=methods), sliders
