"""The glossary of cells and measures as lines of text."""

from collections.abc import Mapping
from typing import Any

from fourfold._wording import joined
from fourfold.display._text import Line, paragraph

_HEADINGS = {
    "measures": "For two classes. For more, add _macro (the plain mean over the classes), "
    "_weighted (the mean by each class's rows) or _micro (all the classes pooled).",
    "multiclass": "For many classes:",
    "multilabel": "For many labels per row:",
}


def glossary_lines(glossary: Mapping[str, Any]) -> list[Line]:
    lines = [Line("The four cells, which add up to n. To flag is to predict positive.", "heading")]
    for cell, entry in glossary["cells"].items():
        text = f"{entry['name']} ({', '.join(entry['aliases'])}): {entry['meaning']}"
        lines += paragraph(text, lead=f"  {cell}  ")
    for kind, heading in _HEADINGS.items():
        lines += [Line(), *paragraph(heading, "quiet")] if glossary[kind] else []
        lines += [line for item in glossary[kind].items() for line in _entry_lines(*item)]
    return lines


def _entry_lines(name: str, entry: Mapping[str, Any]) -> list[Line]:
    aliases = f" ({', '.join(entry['aliases'])})" if entry["aliases"] else ""
    facts = "From {:g} to {:g}".format(*entry["range"])
    facts += f"; {entry['better']} is better." if entry["better"] else "."
    if entry["from"] != "counts":
        facts += f" Needs {entry['from']}."
    if entry["parameters"]:
        facts += f" Takes {joined(entry['parameters'])}, as in {entry['example']}."
    lines = [Line(), *paragraph(name + aliases, "heading")]
    lines += paragraph(entry["meaning"], lead="  ") + paragraph(entry["formula"], lead="  = ")
    return lines + paragraph(facts, "quiet", "  ")
