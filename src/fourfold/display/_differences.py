"""How a tested difference is shown."""

import math
import re
from collections.abc import Mapping
from typing import Any

from fourfold._wording import p_text
from fourfold.display._names import title_of
from fourfold.display._page import (
    Cell,
    Entry,
    numbers,
    p_cell,
    words,
)

TEST_COLUMNS = [numbers("p", "adjusted_p_value"), words("Outcome")]


def p_value_text(entry: Mapping[str, Any]) -> str:
    return "" if math.isnan(entry["adjusted_p_value"]) else p_text(entry["adjusted_p_value"])


def outcome_text(entry: Mapping[str, Any]) -> str:
    return "" if not p_value_text(entry) else entry["outcome"].replace("unclear", "cannot tell")


def outcome_cells(entry: Entry) -> list[Cell]:
    p_value = p_cell(entry["adjusted_p_value"])
    outcome = entry["outcome"].replace("unclear", "cannot tell") if p_value.text else ""
    return [p_value, Cell(outcome, (entry["outcome"],), tone=entry["outcome"])]


def spelt_out(verdict: str) -> str:
    return re.sub(r"^On (\w+)", lambda found: f"On {title_of(found[1])}", verdict)
