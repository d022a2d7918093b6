"""Conditions that a result must meet, such as `recall.low >= 0.8`, parsed without `eval`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fourfold._wording import argument, quoted
from fourfold.analysis.thresholds._goal import reaches
from fourfold.errors import InputError
from fourfold.measures._multi import MULTI_MEASURES
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.uncertainty._estimate import Estimate

# In "new - old: roc_auc.low > 0", the pair is "new - old" and the subject is "roc_auc.low".
_FORM = re.compile(r"(?:(?P<pair>.*):)?(?P<subject>[^<>:]+)(?P<sign>[<>]=?)(?P<limit>[^<>=:]+)")
_FIELD = re.compile(r"(?P<measure>.*?)(?:\.(?P<field>[A-Za-z_]\w*))?")


@dataclass(frozen=True)
class Requirement:
    """A condition on one field of a measure's estimate, or of a difference between two models."""

    text: str
    pair: str | None  # as in "new - old"
    spec: MeasureSpec
    field: str  # "value", "low", "high" or "p_value"
    sign: str  # ">=", ">", "<=" or "<"
    limit: float

    @classmethod
    def read(
        cls, text: str, is_of_difference: bool, number: Callable[[str, str], float]
    ) -> "Requirement":
        """Parse and check a condition. `number` converts its limit, given the option's name."""
        form = _FORM.fullmatch(text.strip())
        subject = form and _FIELD.fullmatch(form["subject"].strip())
        fields = ["value", "low", "high"]
        if is_of_difference:
            fields.append("p_value")
        if not form or not subject or (form["pair"] is not None and not is_of_difference):
            example = "new - old: roc_auc.low > 0" if is_of_difference else "recall.low >= 0.8"
            raise InputError(
                f"Cannot read {argument('require', quoted(text))}. Write a measure, one of >=, >, "
                f"<= and <, and a number, as in {example!r}."
            )
        field, limit = subject["field"] or "value", number(form["limit"].strip(), "require")
        if field not in fields:
            raise InputError(
                f"A requirement can be on .{', .'.join(fields)}, not on {quoted(field)}."
            )
        if not math.isfinite(limit):
            raise InputError(f"The limit in {quoted(text)} must be a finite number.")
        spec = parse_measure(subject["measure"])
        # The kind of problem is not known yet, so allow the widest range that the name can have.
        bounds = [spec.bounds, *(x.bounds for x in MULTI_MEASURES if x.name == spec.name)]
        least, most = min(x for x, _ in bounds), max(x for _, x in bounds)
        if is_of_difference:
            least, most = (0, 1) if field == "p_value" else (least - most, most - least)
        if not least <= limit <= most:
            is_percentage = least <= limit / 100 <= most
            hint = f" For {limit:g}%, write {limit:g}% or {limit / 100:g}." if is_percentage else ""
            raise InputError(
                f"The limit in {quoted(text)} must be from {least:g} to {most:g}.{hint}"
            )
        return cls(text.strip(), form["pair"], spec, field, form["sign"], limit)

    def outcome(self, found: Estimate, subject: str | None = None) -> dict[str, Any]:
        """Whether the estimate passes, and by how much it misses, as plain data. NaN fails."""
        attribute = "adjusted_p_value" if self.field == "p_value" else self.field
        figure: float = getattr(found, attribute)
        side = 1 if self.sign.startswith(">") else -1
        if self.sign.endswith("="):
            passed = bool(reaches(side * figure, side * self.limit))
        else:
            passed = not math.isnan(figure) and not reaches(side * self.limit, side * figure)
        return {
            "requirement": self.text,
            "of": subject,
            "passed": passed,
            "found": figure,
            "limit": self.limit,
            "shortfall": 0 if passed else abs(figure - self.limit),
            "note": found.note,
        }
