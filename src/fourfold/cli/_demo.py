"""`fourfold demo`"""

from importlib.resources import as_file, files
from typing import Annotated, Literal

import typer

from fourfold.cli import _options as options
from fourfold.cli._output import in_population, reporting, show, show_evaluation, show_json
from fourfold.render._text import Line, paragraph
from fourfold.workflows._evaluate import evaluate
from fourfold.workflows._folds import evaluate_folds

_CREDIT = (
    "Out-of-fold predictions on the Wisconsin diagnostic breast cancer data (Wolberg, "
    "Mangasarian, Street and Street; UCI repository, CC BY 4.0)."
)


def demo(
    model: Annotated[
        Literal["logistic", "naive_bayes"], typer.Option(help="Whose predictions to evaluate.")
    ] = "logistic",
    prevalence: options.Prevalence = None,
    everything: options.Everything = False,
    measures: options.Measures = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate real predictions that come with fourfold."""
    with reporting(), as_file(files("fourfold.cli") / "demo_data" / "breast_cancer.csv") as path:
        study = evaluate("diagnosis", y_proba=model, data=path, pos_label="malignant")
        evaluation = in_population(study, prevalence)
        models = {name: name for name in ("naive_bayes", "logistic")}
        both = evaluate_folds("fold", "diagnosis", y_proba=models, data=path, pos_label="malignant")
        both = (
            both
            if prevalence is None
            else both.at_prevalence(options.rate_in(prevalence, "prevalence"))
        )
        if as_json:
            show_json(evaluation.to_dict(*measures or ()) | {"comparison": both.to_dict()})
            return
        show(paragraph(_CREDIT, "quiet"))
        show_evaluation(evaluation, everything, measures, as_json)
        show([Line(), *paragraph("The two models, compared over their folds:", "heading")])
        for name in measures or ("roc_auc", "accuracy"):
            show(paragraph(str(both.difference(name, "logistic", "naive_bayes"))))
