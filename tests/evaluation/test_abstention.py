"""Rows with no answer stay, and count as wrong."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics

import fourfold as ff
from tests.helpers import assert_same, cells, codes, limits

RNG = np.random.default_rng(2)
PETS = ["cat", "dog", "emu"]
PET = RNG.choice(PETS, 300)
IS_SILENT = RNG.random(300) < 0.2
RAMBLES = np.array([f"As a model, I cannot say ({number})" for number in range(300)])
ANSWER = np.where(IS_SILENT, RAMBLES, np.where(RNG.random(300) < 0.7, PET, RNG.choice(PETS, 300)))
ILL = RNG.integers(2, size=300)
MARKER = RNG.normal(ILL)
TEST = np.where(IS_SILENT, 9, MARKER > 0.5)
DESIGNS = [{}, dict(sample_weight=RNG.random(300)), dict(cluster=RNG.integers(50, size=300))]


def only(design, rows):
    return {name: column[rows] for name, column in design.items()}


@pytest.mark.parametrize("design", DESIGNS)
def test_among_many_classes_it_is_a_miss_and_no_false_alarm(design):
    found = ff.evaluate(PET, ANSWER, unknown="abstain", **design)
    weight, one_word = design.get("sample_weight"), np.where(IS_SILENT, "pass", ANSWER)
    pair = dict(y_true=PET, y_pred=one_word, sample_weight=weight)
    right = {
        "accuracy": metrics.accuracy_score(**pair),
        "f1_macro": metrics.f1_score(**pair, labels=PETS, average="macro"),
        "precision_micro": metrics.precision_score(**pair, labels=PETS, average="micro"),
        "mcc": metrics.matthews_corrcoef(**pair),
        "kappa": metrics.cohen_kappa_score(PET, one_word, sample_weight=weight),
        "answer_rate": np.average(~IS_SILENT, weights=weight),
    }
    assert {name: found[name].value for name in right} == approx(right)
    assert found.confusion.matrix == approx(metrics.confusion_matrix(**pair)[:3])
    assert_same(found, ff.evaluate(PET, one_word, abstain=["pass"], **design))
    answered = ff.evaluate(PET[~IS_SILENT], ANSWER[~IS_SILENT], **only(design, ~IS_SILENT))
    assert_same(found.answered, answered)
    assert (
        found.to_dict()["answered"]["measures"]["kappa"] == answered.to_dict()["measures"]["kappa"]
    )
    cat = found.for_class("cat")
    assert cat["f1"].value == approx(
        metrics.f1_score(PET == "cat", ANSWER == "cat", sample_weight=weight)
    )
    assert cat["answer_rate"].value == approx(right["answer_rate"])
    assert cat.answered["recall"] == answered.for_class("cat")["recall"]


@pytest.mark.parametrize("design", DESIGNS)
def test_two_classes_go_by_intention_to_diagnose(design):
    found = ff.evaluate(ILL, TEST, abstain=9, **design)
    wrong = ff.evaluate(ILL, np.where(IS_SILENT, 1 - ILL, TEST), **design)
    for name in ("recall", "specificity", "precision", "lr_positive", "kappa"):
        assert (found[name].value, *limits(found[name])) == approx(
            (wrong[name].value, *limits(wrong[name]))
        )
    assert_same(
        found.answered, ff.evaluate(ILL[~IS_SILENT], TEST[~IS_SILENT], **only(design, ~IS_SILENT))
    )
    share = ff.evaluate(np.ones(300), ~IS_SILENT, **design)["recall"]
    assert found["answer_rate"].value == approx(share.value)
    assert limits(found["answer_rate"]) == approx(limits(share), abs=0.005)
    assert cells(found) == approx(cells(wrong))


def test_the_answer_rate_has_wilsons_interval_and_follows_the_prevalence():
    found = ff.evaluate([1, 1, 0, 0], [1, 9, 0, 9], count=[30, 10, 57, 3], abstain=9)
    assert limits(found["answer_rate"]) == approx(binomtest(87, 100).proportion_ci(method="wilson"))
    rare = found.at_prevalence(0.1)
    assert rare["answer_rate"].value == approx(0.1 * 0.75 + 0.9 * 0.95)
    assert rare.to_dict()["no_answer"] == approx({"fn": 250, "fp": 450})
    with pytest.raises(ff.InputError, match="prevalence of their own"):
        _ = rare.answered


def test_no_answer_has_a_column_of_its_own_in_every_view(tmp_path):
    two = ff.evaluate([1, 1, 1, 0, 0], [1, 9, 9, 0, 9], abstain=9)
    assert " ".join(str(two.confusion).splitlines()[1].split()) == "actual 1 1 tp 0 fn 2 fn 3"
    assert two.to_dict()["no_answer"] == {"fn": 2, "fp": 1}
    assert_same(ff.evaluate(two.confusion), two)
    assert two.confusion != ff.Confusion(tp=1, fn=2, fp=1, tn=1)
    many = ff.evaluate(PETS, ["cat", "?", "cat"], abstain="?")
    assert many.to_dict()["no_answer"] == [0, 1, 0]
    assert many.confusion.to_frame().rows() == [
        ("cat", "cat", 1),
        ("dog", None, 1),
        ("emu", "cat", 1),
    ]
    assert many.most_confused().height == 1
    for result in (two, many):
        assert "no answer" in str(result)
        page = result.report(tmp_path / "page.html").read_text("utf-8")
        assert "No answer" in page
        assert "The answered cases alone" in page
        for rows in ("actual", "predicted"):
            ax = result.confusion.plot(rows=rows)
            ticks = ax.get_xticklabels() if rows == "actual" else ax.get_yticklabels()
            assert ticks[-2].get_text() == "no answer"


def test_scores_cover_all_the_rows_or_else_only_the_answered():
    whole = ff.evaluate(ILL, TEST, y_score=MARKER, abstain=9)
    assert whole["roc_auc"].value == approx(metrics.roc_auc_score(ILL, MARKER))
    assert whole.at_threshold(0)["answer_rate"].value == 1
    partly = ff.evaluate(ILL, TEST, y_score=np.where(IS_SILENT, np.nan, MARKER), abstain=9)
    right = metrics.roc_auc_score(ILL[~IS_SILENT], MARKER[~IS_SILENT])
    assert partly.answered["roc_auc"].value == whole.answered["roc_auc"].value == approx(right)
    assert partly["recall"] == whole["recall"]
    assert "roc_auc" in str(partly).partition("answered cases")[2]
    with pytest.raises(ff.InputError, match="answered"):
        partly["roc_auc"]
    sure = ff.evaluate(PET, ANSWER, y_confidence=np.full(300, 0.99), unknown="abstain")
    accuracy = sure.answered["accuracy"].value
    assert sure.answered["calibration_error"].value == approx(0.99 - accuracy)
    assert "miscalibrated" in codes(sure)


@pytest.mark.parametrize(
    ("settings", "columns"),
    [
        (dict(labels=PETS, unknown="abstain"), dict(y_true=PET, y_pred=ANSWER)),
        (dict(abstain=9), dict(y_true=ILL, y_pred=TEST, cluster=np.arange(300) // 4)),
        (
            dict(abstain=9),
            dict(y_true=ILL, y_pred=TEST, y_score=np.where(IS_SILENT, np.nan, MARKER)),
        ),
    ],
)
def test_batches_give_the_whole(settings, columns):
    running = ff.Accumulator(**settings)
    for rows in np.array_split(np.lexsort((columns["y_true"], IS_SILENT)), 11):
        running.update(**only(columns, rows))
    assert_same(running.evaluate(), ff.evaluate(**columns, **settings))


def test_comparisons_segments_and_folds():
    other = np.where(RNG.random(300) < 0.05, 9, MARKER > 0.2)
    both = ff.compare(ILL, {"shy": TEST, "bold": other}, abstain=9)
    wrong = {x: np.where(y == 9, 1 - ILL, y) for x, y in (("shy", TEST), ("bold", other))}
    assert both.difference("recall", "shy", "bold") == ff.compare(ILL, wrong).difference(
        "recall", "shy", "bold"
    )
    speaks = ff.compare(np.ones(300), {"shy": TEST != 9, "bold": other != 9})
    found, right = (
        both.difference("answer_rate", "shy", "bold"),
        speaks.difference("recall", "shy", "bold"),
    )
    assert (found.value, found.p_value, *limits(found)) == approx(
        (right.value, right.p_value, *limits(right))
    )
    part = np.arange(300) % 3
    sites = ff.evaluate_by(part, PET, ANSWER, unknown="abstain", measure="answer_rate")
    assert sites.against_rest(0).value == approx(IS_SILENT[part > 0].mean() - IS_SILENT[::3].mean())
    folds = ff.evaluate_folds(part, PET, ANSWER, unknown="abstain")
    assert folds["accuracy"].value == approx(np.mean(PET == ANSWER))
    assert folds.predictions()["predicted"].null_count() == IS_SILENT.sum()
    many = ff.compare(PET, {"a": ANSWER, "b": ANSWER[::-1]}, unknown="abstain")
    assert many.difference("kappa", "a", "b").outcome == "better"


def test_a_model_that_never_answers_has_no_answered_rows():
    for found in (
        ff.evaluate(PETS, ["?"] * 3, abstain="?"),
        ff.evaluate([0, 1], [9, 9], abstain=9),
    ):
        assert (found["accuracy"].value, found["answer_rate"].value) == (0, 0)
        assert found.to_dict()["answered"] is None
        assert "no answer" in str(found)
        with pytest.raises(ff.InputError, match="No row has an answer"):
            _ = found.answered


def test_a_weighted_kappa_is_undefined_with_no_answer():
    found = ff.evaluate([0, 1, 2, 2], [0, 1, 2, 9], abstain=9)
    assert "no place on the scale" in found["kappa_linear"].note
    assert found.answered["kappa_linear"].value == 1


def test_blanks_are_no_answer_only_on_request(tmp_path):
    frame = pd.DataFrame({"y": [1, 1, 0], "said": [1, None, 0]})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for data in (frame, tmp_path / "rows.csv"):
        assert cells(ff.evaluate("y", "said", data=data, abstain=[None])) == (1, 1, 0, 1)
        with pytest.raises(ff.InputError, match=r"missing value.*abstain=\[None\]"):
            ff.evaluate("y", "said", data=data, unknown="abstain")


def test_a_file_of_numbers_and_rambles(tmp_path):
    said = np.where(IS_SILENT, RAMBLES, [PETS.index(x) if x in PETS else 0 for x in ANSWER])
    pd.DataFrame({"y": [*map(PETS.index, PET)], "said": said}).to_csv(tmp_path / "rows.csv")
    for labels in (None, [0, 1, 2]):
        found = ff.evaluate(
            "y", "said", data=tmp_path / "rows.csv", labels=labels, unknown="abstain"
        )
        assert (found.labels, found["accuracy"].value) == (
            (0, 1, 2),
            approx(np.mean(PET == ANSWER)),
        )


def test_undeclared_refusals_raise_a_finding_and_near_misses_a_warning(caplog):
    assert "prediction_outside_classes" in codes(ff.evaluate(PET, ANSWER))
    assert ff.evaluate(PETS, ["Cat.", "dog", "emu"], unknown="abstain")["answer_rate"].value < 1
    assert "loose_labels" in caplog.text
    loose = ff.evaluate(PETS, ["Cat.", " DOG", "no idea"], unknown="abstain", loose_labels=True)
    assert loose["accuracy"].value == approx(2 / 3)


REFUSED = {
    "'emu' is an actual class": dict(y_true=PETS, y_pred=PETS, abstain="emu"),
    "needs one predicted class": dict(y_true=[0, 1], y_score=[0, 1], abstain=1),
    "needs one predicted class for": dict(y_true=np.eye(2), y_pred=np.eye(2), unknown="abstain"),
    "needs labels here": dict(y_true=PETS, y_pred=PETS, unknown="abstain"),
    "'error' or 'abstain'": dict(y_true=PETS, y_pred=PETS, unknown="drop"),
    "'rat' at row 0.*unknown='abstain'": dict(y_true=["cat"], y_pred=["rat"], labels=PETS),
    "'rat' at row 0.*not one of labels": dict(
        y_true=["rat"], y_pred=["cat"], labels=PETS, unknown="abstain"
    ),
}


@pytest.mark.parametrize(("message", "given"), REFUSED.items(), ids=REFUSED)
def test_refusal(message, given):
    with pytest.raises(ff.InputError, match=message):
        ff.tally(**given)
