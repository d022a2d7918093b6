"""`fourfold base-rate`, and how the commands read a test's rates."""

import re
from typing import Annotated

from fourfold._wording import argument, quoted
from fourfold.cli import _options as options
from fourfold.cli import _saving as saving
from fourfold.cli._options import number_in, option, rate_in
from fourfold.cli._output import reporting, show, show_json
from fourfold.diagnostics import _verbs as workflow
from fourfold.errors import InputError
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._rates import Rates

RATE_HELP = "0.99 or 99%. For intervals, its study's counts, such as 99/100."
Sensitivity = Annotated[str, option("sensitivity", "RATE", RATE_HELP)]
Specificity = Annotated[str, option("specificity", "RATE", RATE_HELP)]
Prevalence = Annotated[
    str, option("prevalence", "P", "The share who have the condition: 0.01, 1% or '1 in 100'.")
]
Population = Annotated[
    str | None, option("population", "N", "How many people to count. [default: 10,000 or more]")
]


def accuracy_in(sensitivity: str, specificity: str) -> Rates | Confusion:
    """Parse two rates such as 99%, or two fractions such as 99/100, which give a study's counts."""
    texts = {"sensitivity": sensitivity, "specificity": specificity}
    if not any("/" in text for text in texts.values()):
        return Rates(**{name: rate_in(text, name) for name, text in texts.items()})
    counts = []  # right and wrong, for each rate
    for name, text in texts.items():
        found = re.fullmatch(r"\s*([0-9]{1,18})\s*/\s*([0-9]{1,18})\s*", _without_commas(text))
        if not found or int(found[1]) > int(found[2]) or not int(found[2]):
            raise InputError(
                f"{argument(name)} is {quoted(text)}. Write both rates as shares, such as 99%, or "
                "both as the counts that were right out of those tested, such as 99/100."
            )
        counts += [int(found[1]), int(found[2]) - int(found[1])]
    tp, fn, tn, fp = counts
    return Confusion(tp=tp, fn=fn, fp=fp, tn=tn)


def size_in(text: str | None, name: str = "population") -> float | None:
    """Parse a number that may have commas between its thousands."""
    if text is None:
        return None
    size = number_in(_without_commas(text), name)
    return int(size) if abs(size) < 2**53 and size == int(size) else size


def _without_commas(text: str) -> str:
    """Remove the commas that separate thousands, and no others."""
    return re.sub(r"\b[1-9][0-9]{0,2}(,[0-9]{3})+\b", lambda x: x[0].replace(",", ""), text)


def base_rate(
    sensitivity: Sensitivity,
    specificity: Specificity,
    prevalence: Prevalence,
    population: Population = None,
    confidence_level: options.ConfidenceLevel = "0.95",
    report: saving.Report = None,
    plots: saving.Plots = None,
    tables: saving.Tables = None,
    as_json: options.Json = False,
) -> None:
    """Show what a test's results mean at a prevalence."""
    with reporting():
        files_out = saving.Saving(report, plots, tables)
        result = workflow.base_rate(
            accuracy_in(sensitivity, specificity),
            rate_in(prevalence, "prevalence"),
            population=size_in(population),
            confidence_level=rate_in(confidence_level, "confidence_level"),
        )
        files_out.save(result)
        if as_json:
            show_json(result.to_dict())
        else:
            show(result._lines())
