"""The cells and the measures as plain data."""

from collections.abc import Sequence
from typing import Any

from fourfold.measures._cells import GLOSSARY
from fourfold.measures._records import ManyMeasure, Measure
from fourfold.measures._registry import example
from fourfold.summaries._entries import FORMAT


def glossary(measures: Sequence[Measure]) -> dict[str, Any]:
    cells = {
        cell: {"name": name, "meaning": meaning, "aliases": list(aliases)}
        for cell, (name, meaning, aliases) in GLOSSARY.items()
    }
    many = [measure for measure in measures if isinstance(measure, ManyMeasure)]
    return {
        "format": FORMAT,
        "cells": cells,
        "measures": {one.name: _glossary_entry(one) for one in measures if one not in many},
        "multiclass": {one.name: _glossary_entry(one) for one in many if not one.is_of_sets},
        "multilabel": {one.name: _glossary_entry(one) for one in many if one.is_of_sets},
    }


def _glossary_entry(measure: Measure) -> dict[str, Any]:
    return {
        "aliases": list(measure.aliases),
        "from": measure.source,
        "meaning": measure.meaning,
        "formula": measure.formula,
        "range": list(measure.bounds),
        "better": measure.better,
        "methods": [*measure.intervals, "bootstrap"],
        "parameters": list(measure.parameters),
        "example": example(measure).key,
    }
