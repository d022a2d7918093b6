"""`fourfold counts`"""

from typing import Annotated, Any

from fourfold._wording import quoted
from fourfold.cli import _options as options
from fourfold.cli import _saving as saving
from fourfold.cli._output import in_population, reporting, show_evaluation
from fourfold.inputs._tables import refuse_rate
from fourfold.results._confusion import Confusion
from fourfold.workflows._evaluate import evaluate


def counts(
    tp: Annotated[str, options.option("tp", "N", "Positives that were flagged.")],
    fn: Annotated[str, options.option("fn", "N", "Positives that were missed.")],
    fp: Annotated[str, options.option("fp", "N", "Negatives that were flagged.")],
    tn: Annotated[str, options.option("tn", "N", "Negatives that were not flagged.")],
    prevalence: options.Prevalence = None,
    confidence_level: options.ConfidenceLevel = "0.95",
    everything: options.Everything = False,
    measures: options.Measures = None,
    report: saving.Report = None,
    plots: saving.Plots = None,
    tables: saving.Tables = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate the four counts of a confusion matrix."""
    with reporting():
        files_out = saving.Saving(report, plots, tables)
        typed = {"tp": tp, "fn": fn, "fp": fp, "tn": tn}
        for name in (name for name, text in typed.items() if "%" in text):
            refuse_rate(name, quoted(typed[name]))
        cells: dict[str, Any] = {
            name: options.number_in(text, name) for name, text in typed.items()
        }
        level = options.rate_in(confidence_level, "confidence_level")
        evaluation = in_population(evaluate(Confusion(**cells), confidence_level=level), prevalence)
        files_out.save(evaluation, measures)
        show_evaluation(evaluation, everything, measures, as_json)
