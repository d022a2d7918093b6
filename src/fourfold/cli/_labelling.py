"""The flags that say what the labels in a file mean."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from fourfold._wording import argument, quoted
from fourfold.cli._options import labels_in, option, texts_in
from fourfold.errors import InputError
from fourfold.inputs._labels import plain_numbers

LabelMap = Annotated[
    list[str] | None,
    option("label_map", "FROM=TO", "Read one label as another, such as LABEL_1=1. Repeatable."),
]
LooseLabels = Annotated[
    bool,
    typer.Option("--loose-labels", help="Ignore case, spacing and a closing full stop in labels."),
]
LabelSeparator = Annotated[
    str | None, option("label_separator", "TEXT", "What joins a row's several labels, such as |.")
]
Abstain = Annotated[
    list[str] | None,
    option("abstain", "TEXT", "A prediction that means no answer; '' is a blank. Repeatable."),
]
Unknown = Annotated[
    str, option("unknown", "abstain", "Take each prediction outside the classes as no answer.")
]
ScoreOrder = Annotated[
    str | None, option("score_order", "A,B,C", "The words in --score, from lowest to highest.")
]


def settings_in(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `evaluate` on labels, from whichever of these flags a command has."""
    labels, order = flags.get("labels"), flags.get("score_order")
    return dict(
        pos_label=flags["positive"],
        labels=None if labels is None else labels_in(labels),
        label_map=_label_map(flags.get("label_map") or []),
        loose_labels=flags.get("loose_labels", False),
        label_separator=flags.get("label_separator"),
        abstain=flags.get("abstain") or None,
        unknown=flags.get("unknown", "error"),
        score_order=None if order is None else texts_in(order, argument("score_order", order)),
    )


def _label_map(texts: list[str]) -> dict[str, Any] | None:
    """A label may hold an equals sign itself, as <=50K does, so the last plain one divides."""
    pairs: dict[str, str] = {}
    for text in texts:
        signs = [x for x in range(1, len(text)) if text[x] == "=" and text[x - 1] not in "<>"]
        if not signs or text[: signs[-1]] in pairs:
            raise InputError(
                f"Cannot read {quoted(text)}. Write {argument('label_map', 'FROM=TO')}, once for "
                "each label."
            )
        pairs[text[: signs[-1]]] = text[signs[-1] + 1 :]
    targets = [target for target in pairs.values() if target]
    read = dict(zip(targets, plain_numbers(targets) or targets, strict=True))
    return {label: read.get(target) for label, target in pairs.items()} or None
