"""What to tell a user whose labels may not be classes. Errors and findings share it."""

import re

from fourfold._wording import argument, is_command, quoted
from fourfold.inputs.files._cells import MISSING_WORDS
from fourfold.tallies._classes import Label, tidied

# PyTorch's index to ignore, the codes of statistical packages, and Weka's unknown class.
_MARKER = re.compile(r"|-100|-9{2,}|([0-9]+:)?\?")


def is_marker(label: Label) -> bool:
    """Return whether some tool writes this label for a missing value."""
    text = tidied(label)
    return text in MISSING_WORDS or bool(_MARKER.fullmatch(text))


def for_marker(label: Label) -> str:
    """Return advice on a label that looks like a code for a missing value."""
    mark = argument("missing_values", label) if is_command() else f"label_map={{{label!r}: None}}"
    return f"If {quoted(label)} means not known, give {mark} and {argument('missing', 'drop')}."


def for_strays() -> str:
    """Return advice on predictions that are not among the classes."""
    return (
        f"If such predictions are refusals or unclear results, name them with "
        f"{argument('abstain')}, or give {argument('unknown', 'abstain')}. If they are other names "
        f"for the classes, give {argument('label_map')}."
    )
