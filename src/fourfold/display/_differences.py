"""How a tested difference is shown."""

import re

from fourfold.display._entries import DifferenceEntry
from fourfold.display._names import title_of
from fourfold.display._page import (
    Cell,
    numbers,
    p_cell,
    words,
)

TEST_COLUMNS = [numbers("p", "adjusted_p_value"), words("Outcome")]


def p_value_text(entry: DifferenceEntry) -> str:
    """The adjusted p-value, or nothing if there was no test."""
    return p_cell(entry["adjusted_p_value"]).text


def outcome_text(entry: DifferenceEntry) -> str:
    if not p_value_text(entry):
        return ""
    return "cannot tell" if entry["outcome"] == "unclear" else entry["outcome"]


def outcome_cells(entry: DifferenceEntry) -> list[Cell]:
    """The cells under `TEST_COLUMNS`."""
    outcome = Cell(outcome_text(entry), (entry["outcome"],), tone=entry["outcome"])
    return [p_cell(entry["adjusted_p_value"]), outcome]


def spelt_out(verdict: str) -> str:
    return re.sub(r"^On (\w+)", lambda found: f"On {title_of(found[1])}", verdict)
