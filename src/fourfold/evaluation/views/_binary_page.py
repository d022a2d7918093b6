"""The pages of one model: on two classes or many, at a base rate, or at a chosen threshold."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from fourfold._wording import amount, counted, percent, quoted
from fourfold.diagnostics._text import base_rate_heading, base_rate_sentences
from fourfold.display._names import title_of
from fourfold.display._page import (
    Cell,
    Page,
    Table,
    count_cell,
    estimate_cell,
    estimate_cells,
    estimate_column,
    estimate_columns,
    numbers,
    text_cell,
    words,
)
from fourfold.display._page_parts import (
    Meanings,
    amounts_note,
    answered_tables,
    beneath,
    bracketed,
    matrix_table,
    measure_cell,
    measure_table,
    messages,
    methods_of,
    noted,
    prevalence_source,
    reading_note,
    sample_record,
    settings_record,
    titled,
)
from fourfold.evaluation.views._binary_text import (
    Summary,
    answered_cells,
    no_answer_note,
    two_class_facts,
)
from fourfold.evaluation.views._choice_text import APPARENT, goal_text
from fourfold.evaluation.views._multi_text import dense_matrix, many_facts

WIDEST_MATRIX = 30  # classes
_MOST_OPEN_ROWS = 30
_ANSWERS = "It gives an answer in {} of the cases, and the rest stay in these figures."


def cells_table(summary: Summary) -> Table:
    tp, fn, fp, tn = summary["confusion"].values()
    table = matrix_table([*summary["labels"].values()], [[tp, fn], [fp, tn]], is_two=True)
    notes = [no_answer_note(summary["no_answer"])] if summary["no_answer"] else []
    return replace(table, notes=[*notes, *amounts_note(summary)])


def _no_answer_table(summary: Summary) -> Table:
    """Apart from the four cells, since a threshold leaves no row without an answer."""
    tp, fn, fp, tn = answered_cells(summary["confusion"], summary["no_answer"]).values()
    positives, negatives = summary["no_answer"].values()
    matrix = [[tp, fn, positives], [fp, tn, negatives]]
    table = matrix_table([*summary["labels"].values()], matrix, is_two=False)
    notes = [*table.notes, *amounts_note(summary)]
    return replace(table, name="no_answer", title="The answers as they were given", notes=notes)


def _said(summary: Summary, sentences: Mapping[str, str]) -> Iterator[str]:
    for name, sentence in sentences.items():
        entry = summary["measures"].get(name)
        if entry and not math.isnan(entry["value"]):
            yield sentence.replace("{}", bracketed(entry), 1)


def two_class_answer(summary: Summary) -> list[str]:
    rates = {
        "recall": "It flags {} of the positives.",
        "specificity": "It clears {} of the negatives.",
        "answer_rate": _ANSWERS,
    }
    values = {
        "precision": "When it flags a case, it is right {} of the time.",
        "npv": "When it does not flag one, it is right {} of the time.",
    }
    ranking = {"roc_auc": "A positive outranks a negative {} of the time; guessing gets 50%."}
    predictive = [*_said(summary, values)]
    if predictive:
        cells = summary["confusion"]
        share = percent((cells["tp"] + cells["fn"]) / sum(cells.values()))
        source = prevalence_source(summary)
        predictive.append(f"That holds where {share} of cases are positive, {source}.")
    paragraphs = [_said(summary, rates), predictive, _said(summary, ranking)]
    return [text for text in map(" ".join, paragraphs) if text] + reading_note(summary)


def two_class_page(summary: Summary, meanings: Meanings, live: Collection[str] = ()) -> Page:
    level, measures = summary["confidence_level"], summary["measures"]
    tables = [measure_table(measures, level, meanings, live)]
    if summary["confusion"]:
        tables.insert(0, cells_table(summary))
    if summary["no_answer"]:
        tables += [_no_answer_table(summary), *answered_tables(summary, meanings)]
    return Page(
        "How good is it?",
        two_class_facts(summary),
        two_class_answer(summary),
        tables,
        messages(summary),
        sample_record(summary) + settings_record(summary),
        methods_of(titled(measures)),
    )


def base_rate_page(summary: Summary, page: Page) -> Page:
    answer, facts = base_rate_sentences(summary), [base_rate_heading(summary)]
    return replace(page, title="What does a result mean?", facts=facts, answer=answer)


def choice_page(summary: Summary, meanings: Meanings, page: Page) -> Page:
    rule, apparent, out_of_bag = summary["rule"], summary["apparent"], summary["out_of_bag"]
    lead = f"{rule[0].upper()}{rule[1:]}. {goal_text(summary['goal'])}"
    answer = [lead, *page.answer, APPARENT]
    tables, methods = [*page.tables], dict(page.methods)
    if out_of_bag:
        found = out_of_bag["measures"]
        columns = (
            estimate_column("Apparent", "apparent"),
            estimate_column("Out of bag", "out_of_bag"),
        )
        rows = [
            [measure_cell(key, meanings), *map(estimate_cell, (apparent["measures"][key], entry))]
            for key, entry in found.items()
        ]
        how = (
            f"Out of bag, the threshold is chosen again in each of {out_of_bag['resamples']} "
            "resamples, and judged on the rows that were left out."
        )
        notes = [how, beneath(apparent["confidence_level"]), *noted(titled(found))]
        title = "What to expect on new cases"
        tables.append(Table("out_of_bag", title, [words("Measure"), *columns], rows, notes))
        methods |= methods_of(("Out-of-bag figures", entry) for entry in found.values())
    cut = [[text_cell(rule), Cell(str(summary["threshold"]), (summary["threshold"],))]]
    tables.append(
        Table("choice", "The choice", [words("Rule"), numbers("Threshold")], cut, [APPARENT], True)
    )
    record = [*page.record, ("Threshold", "Chosen on these same rows")]
    main = "out_of_bag" if out_of_bag else "measures"
    return Page(
        "Which threshold?", page.facts, answer, tables, page.findings, record, methods, main
    )


def _square_table(summary: Summary) -> Table:
    table = matrix_table(summary["labels"], dense_matrix(summary), is_two=False)
    notes = [no_answer_note(summary["no_answer"])] if summary["no_answer"] else []
    return replace(table, notes=[*table.notes, *notes, *amounts_note(summary)])


def _many_answer(summary: Summary) -> list[str]:
    noun = "class" if summary["kind"] == "multiclass" else "label"
    sentences = {
        "accuracy": "It gets {} of the cases right.",
        "balanced_accuracy": "With every class weighed alike, it gets {} right.",
        "answer_rate": _ANSWERS,
        "hamming_loss": "Of its decisions on single labels, {} are wrong.",
        "subset_accuracy": "It gets every label right in {} of the cases.",
        "roc_auc_macro": "For the average label, a positive outranks a negative {} of the time.",
    }
    answer = [" ".join(_said(summary, sentences))]
    if "accuracy" in (majority := summary["baselines"].get("majority", {})):
        answer[0] += (
            f" Always naming the commonest class would get {percent(majority['accuracy'])}."
        )
    recalls = [
        (x["measures"].get("recall"), x["label"]) for x in summary["classes"] if x["support"]
    ]
    if len(recalls) > 1 and recalls[0][0]:
        entry, label = min(recalls, key=lambda pair: pair[0]["value"])
        among = "" if len(summary["classes"]) == len(summary["labels"]) else " of those listed"
        answer.append(
            f"The {noun}{among} that it finds least is {quoted(label)}, at {bracketed(entry)}."
        )
    for pair in (summary["most_confused"] or ())[:1]:
        answer[-1] += (
            f" Its commonest error is to take {quoted(pair['actual'])} for "
            f"{quoted(pair['predicted'])}: {counted(pair['count'], 'case')}."
        )
    return [text for text in answer if text] + reading_note(summary)


def many_page(summary: Summary, meanings: Meanings) -> Page:
    level, classes, labels = summary["confidence_level"], summary["classes"], summary["labels"]
    noun = "Class" if summary["kind"] == "multiclass" else "Label"
    tables = [measure_table(summary["measures"], level, meanings)]
    tables += answered_tables(summary, meanings)
    if noun == "Class" and len(labels) <= WIDEST_MATRIX:
        tables.insert(0, _square_table(summary))
    columns = [estimate_column(title_of(key), key) for key in classes[0]["measures"]]
    rows = [
        [
            text_cell(x["label"]),
            count_cell(x["support"]),
            *map(estimate_cell, x["measures"].values()),
        ]
        for x in classes
    ]
    notes = [beneath(level)]
    if len(classes) < len(labels):
        which = "weakest, by F1" if summary["confusion"] else "commonest"
        notes.append(f"These are the {len(classes):,} {which}, of {amount(len(labels))}.")
    heads = [words(noun, "label"), numbers("Cases", "support"), *columns]
    is_long = len(rows) > _MOST_OPEN_ROWS
    tables.append(Table("classes", f"Each {noun.lower()}", heads, rows, notes, is_long))
    if pairs := summary["most_confused"]:
        heads = [words("Actual"), words("Predicted"), numbers("Cases", "count")]
        heads += estimate_columns(level, "Share of actual", "share_")
        rows = [
            [
                *(text_cell(x["actual"]), text_cell(x["predicted"]), count_cell(x["count"])),
                *estimate_cells(x | {"value": x["share"]}),
            ]
            for x in pairs
        ]
        tables.append(Table("most_confused", "The commonest errors", heads, rows))
    methods = methods_of(titled(summary["measures"]))
    for key, method in summary["class_methods"].items():
        methods.setdefault(method, []).append(f"{title_of(key)} of each {noun.lower()}")
    record = sample_record(summary) + settings_record(summary)
    parts = many_facts(summary), _many_answer(summary), tables, messages(summary), record, methods
    return Page("How good is it?", *parts)
