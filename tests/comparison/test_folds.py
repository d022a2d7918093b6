import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn import model_selection as selection
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fourfold as ff
from tests.helpers import cells, codes, limits

X, Y = make_classification(200, 6, n_informative=3, flip_y=0.1, weights=[0.65], random_state=0)
LEARNERS = {"lr": LogisticRegression(), "knn": KNeighborsClassifier(4), "ridge": RidgeClassifier()}
GROUPS = np.arange(200) // 5
REPEATED = selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    ("cv", "groups"), [(5, None), (selection.KFold(4), None), (selection.GroupKFold(4), GROUPS)]
)
def test_counts_are_pooled_and_rankings_averaged(name, cv, groups):
    result = ff.cross_validate(LEARNERS[name], X, Y, cv=cv, groups=groups)
    predicted = selection.cross_val_predict(LEARNERS[name], X, Y, cv=cv, groups=groups)
    aucs = selection.cross_val_score(LEARNERS[name], X, Y, cv=cv, groups=groups, scoring="roc_auc")
    assert result["f1"].value == approx(metrics.f1_score(Y, predicted))
    assert result["roc_auc"].value == approx(aucs.mean())
    assert result.per_fold("roc_auc")["roc_auc"].to_list() == approx(aucs)
    assert result.predictions().sort("row")["predicted"].to_list() == predicted.tolist()
    assert cells(result)[::-1] == tuple(metrics.confusion_matrix(Y, predicted).ravel())


@pytest.mark.parametrize(
    ("cv", "ratio"),
    [(REPEATED, 1 / 4), (selection.ShuffleSplit(12, test_size=0.4, random_state=0), 2 / 3)],
)
@pytest.mark.parametrize("name", ["accuracy", "roc_auc"])
def test_the_test_is_nadeau_and_bengios(cv, ratio, name):
    lr, knn = (
        selection.cross_val_score(LEARNERS[x], X, Y, cv=cv, scoring=name) for x in ("lr", "knn")
    )
    error = math.sqrt((1 / len(lr) + ratio) * (lr - knn).var(ddof=1))
    found = ff.cross_validate(LEARNERS, X, Y, cv=cv).difference(name, "lr", "knn")
    assert found.p_value == approx(2 * stats.t.sf(abs((lr - knn).mean()) / error, len(lr) - 1))
    assert limits(found) == approx(stats.t.interval(0.95, len(lr) - 1, (lr - knn).mean(), error))


def folded_tests(count, folds):
    """Two tests' results, dealt into the folds in turn."""
    actual, a, b = (np.repeat(x, count) for x in ([1] * 4 + [0] * 4, [1, 0] * 4, [1, 1, 0, 0] * 2))
    fold = np.arange(len(actual)) % folds
    return actual, {"a": a, "b": b}, fold


def test_ratios_get_the_correction_on_the_log_scale():
    actual, tests, fold = folded_tests([76, 14, 4, 6, 3, 27, 2, 268], 5)
    # The first fold gets most of b's false alarms, so the folds vary by more than their rows.
    fold[103:120] = 0

    def log_ratio(kept):
        a, b = (
            x[kept & (actual == 1)].mean() / x[kept & (actual == 0)].mean() for x in tests.values()
        )
        return math.log(a / b)

    whole = log_ratio(fold >= 0)
    pseudo_values = [5 * whole - 4 * log_ratio(fold != x) for x in range(5)]
    error = math.sqrt((1 / 5 + 1 / 4) * np.var(pseudo_values, ddof=1))
    found = ff.evaluate_folds(fold, actual, tests).difference("lr_positive", "a", "b")
    assert (found.value, found.method) == (approx(39), "nadeau_bengio_log")
    assert found.p_value == approx(2 * stats.t.sf(whole / error, 4), rel=1e-3)


def test_a_ratio_with_an_empty_cell_is_tested_over_folds_with_more_caution():
    actual, tests, fold = folded_tests([60, 0, 40, 0, 20, 10, 10, 260], 10)
    found = ff.evaluate_folds(fold, actual, tests).difference("lr_negative", "a", "b")
    of_rows = ff.compare(actual, tests).difference("lr_negative", "a", "b")
    assert of_rows.p_value < found.p_value < 0.05
    assert found.low < of_rows.low < of_rows.high < found.high < 0


def test_repeats_are_not_more_data():
    result = ff.cross_validate(GaussianNB(), X + 50 * Y[:, None], Y, cv=REPEATED)
    assert (result.to_dict()["rows"]["used"], result.confusion.total) == (200, approx(200))
    assert limits(result["accuracy"]) == approx(
        tuple(stats.binomtest(200, 200).proportion_ci(method="wilson"))
    )
    assert result["roc_auc"].low < 0.99


def test_predictions_made_elsewhere_give_the_same_result():
    result = ff.cross_validate(LEARNERS["lr"], X, Y, cv=REPEATED)
    made = result.predictions("pandas").assign(fold=lambda x: x.fold % 5)
    again = ff.evaluate_folds("fold", "actual", y_proba="probability", repeat="repeat", data=made)
    for name in ("f1", "roc_auc", "brier"):
        assert (again[name].value, *limits(again[name])) == approx(
            (result[name].value, *limits(result[name]))
        )


def test_where_the_correction_does_not_apply():
    single = ff.cross_validate(LEARNERS, X[:40], Y[:40], cv=selection.LeaveOneOut())
    assert single["lr"]["accuracy"].method == "wilson"
    assert "does not apply" in single.difference("accuracy", "lr", "knn").note
    assert math.isnan(single["lr"]["roc_auc"].value)
    timed = ff.cross_validate(LEARNERS, X, Y, cv=selection.TimeSeriesSplit(4))
    for found in (timed["lr"]["f1"], timed["lr"]["roc_auc"], timed.difference("f1", "lr", "knn")):
        assert (math.isfinite(found.value), math.isnan(found.low), "time order" in found.note) == (
            True,
        ) * 3
    held = ff.cross_validate(LEARNERS["lr"], X, Y, cv=[(range(150), range(150, 200))])
    assert "one fitted model" in held["roc_auc"].note
    for result in (single, timed, held):
        assert max(map(len, str(result).splitlines())) <= 80


@pytest.mark.parametrize("rows", [200, 201])
@pytest.mark.parametrize("name", ["accuracy", "roc_auc"])
def test_folds_that_agree_are_no_certainty(rows, name):
    actual = np.arange(rows) % 2
    models = {"a": actual, "b": np.r_[1, actual[1:198], 1, actual[199:]]}
    result = ff.evaluate_folds(np.arange(rows) >= 100, actual, y_proba=models)
    found = result.difference(name, "a", "b")
    assert (found.value > 0, found.p_value > 0.05, found.low < 0) == (True, True, True)


def test_a_fold_counts_in_the_spread_of_a_pooled_measure_though_its_own_is_undefined():
    actual, fold = np.tile([1] * 10 + [0] * 10, 5), np.arange(100) // 20
    models = {"a": np.where(fold == 4, 1 - actual, actual), "b": actual * (fold < 4)}
    found = ff.evaluate_folds(fold, actual, models).difference("precision", "b", "a")
    # Without each fold in turn the difference is 1/4, 1/4, 1/4, 1/4 and 0.
    pseudo = 5 * 0.2 - 4 * np.array([0.25] * 4 + [0])
    assert found.p_value == approx(2 * stats.t.sf(0.2 / math.sqrt(0.45 * pseudo.var(ddof=1)), 4))


def test_a_fixed_threshold_is_kept_and_scores_of_pairs_are_not_used():
    result = ff.cross_validate(LEARNERS["lr"], X, Y, threshold=0.2)
    stated = selection.cross_val_predict(LEARNERS["lr"], X, Y, method="predict_proba")[:, 1]
    assert result["recall"].value == approx(metrics.recall_score(Y, stated >= 0.2))
    assert "flag when probability >= 0.2" in str(result)
    pairs = ff.cross_validate(
        {1: SVC(decision_function_shape="ovo"), "b": SVC()}, X, np.arange(200) % 3
    )
    assert pairs.per_fold()["model"].unique().sort().to_list() == ["1", "b"]
    with pytest.raises(ff.InputError, match="needs scores, and 1 gives none"):
        pairs["roc_auc_macro"]


def test_a_fold_without_positives_is_named_and_leaking_clusters_too():
    result = ff.evaluate_folds(
        list("aabbcc"), [1, 0, 1, 0, 0, 0], y_score=[2, 1, 1, 2, 3, 4], cluster=[1, 1, 2, 3, 3, 4]
    )
    assert (result["roc_auc"].value, result["roc_auc"].note) == (
        0.5,
        "Folds left out, as undefined: 'c'.",
    )
    assert "clusters_span_folds" in codes(result)
    assert "clusters_span_folds" not in codes(ff.cross_validate(GaussianNB(), X, Y, groups=GROUPS))


def test_text_labels_frames_and_a_class_that_a_fold_never_met():
    features, names = pd.DataFrame(X, index=range(200, 0, -1)), np.where(Y, "ill", "well")
    for name in ("lr", "ridge"):
        result = ff.cross_validate(
            LEARNERS[name], features, pd.Series(names, features.index), pos_label="ill"
        )
        assert result["roc_auc"].value == approx(
            ff.cross_validate(LEARNERS[name], X, Y)["roc_auc"].value
        )
    many = ff.cross_validate(LEARNERS["lr"], X, ["emu", *names[1:]], cv=selection.KFold(3))
    assert many.confusion.labels == ("emu", "ill", "well")
    assert many.predictions()["probability_emu"][0] == 0


def test_a_threshold_is_chosen_without_the_test_rows():
    rule, splits = dict(maximize="youden_j"), list(selection.StratifiedKFold(4).split(X, Y))
    chosen = ff.cross_validate(LEARNERS["lr"], X, Y, cv=splits, threshold=rule).per_fold("recall")
    for (train, test), threshold, recall in zip(
        splits, chosen["threshold"], chosen["recall"], strict=True
    ):
        inner = selection.cross_val_predict(
            LEARNERS["lr"], X[train], Y[train], method="predict_proba"
        )
        fpr, tpr, cuts = metrics.roc_curve(Y[train], inner[:, 1])
        assert threshold == approx(cuts[np.argmax(np.round(tpr - fpr, 12))])
        stated = LogisticRegression().fit(X[train], Y[train]).predict_proba(X[test])[:, 1]
        assert recall == approx(metrics.recall_score(Y[test], stated >= threshold))
    with pytest.raises(ff.NoThresholdError, match="in fold 1 of 5"):
        ff.cross_validate(
            GaussianNB(), X, Y, threshold=rule | dict(at_least={"precision": 0.99, "recall": 0.99})
        )


class Fragile(GaussianNB):
    def fit(self, features, actual):
        if X[150, 0] not in features:
            raise RuntimeError("out of luck")
        return super().fit(features, actual)


def test_a_fit_that_fails_is_reported_with_its_fold():
    with pytest.raises(
        ff.InputError, match=r"'shaky' in fold 4 of 4 failed. RuntimeError: out of luck"
    ):
        ff.cross_validate({"lr": LEARNERS["lr"], "shaky": Fragile()}, X, Y, cv=selection.KFold(4))


@pytest.mark.slow
def test_jobs_and_the_progress_bar_change_nothing(capsys):
    plain = ff.cross_validate(LEARNERS, X, Y).to_dict()
    assert not capsys.readouterr().err
    assert ff.cross_validate(LEARNERS, X, Y, n_jobs=2, progress=True).to_dict() == plain
    assert "Fitting" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (dict(X=pd.DataFrame(X)[::-1], y=pd.Series(Y)), "X and y have different pandas indexes"),
        (dict(n_jobs=0), "other than 0"),
        (dict(threshold=2), "^threshold must be from 0 to 1"),
        (dict(cv=1), "cv cannot split"),
        (dict(X=X[:9]), "inconsistent numbers"),
        (dict(cv=[(range(150), range(100, 200))]), "overlap"),
        (dict(estimators={"text": "lr"}), "not a classifier"),
        (dict(threshold={"maximise": "f1"}), "not 'maximise'"),
        (dict(y=np.arange(200) % 3, threshold=0.5), "for two classes"),
        (dict(y=np.c_[Y, Y]), "one column of classes"),
    ],
)
def test_refusal(changes, message):
    with pytest.raises(ff.InputError, match=message):
        ff.cross_validate(**dict(estimators=GaussianNB(), X=X, y=Y) | changes)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("f1", "f1"), ("auc", "roc_auc"), ("brier", "neg_brier_score"), ("f1_macro", "f1_macro")],
)
def test_a_scorer_agrees_with_scikit_learns(ours, theirs):
    scorer = pickle.loads(pickle.dumps(ff.scorer(ours)))
    found, expected = (
        selection.cross_val_score(LEARNERS["knn"], X, Y, scoring=x) for x in (scorer, theirs)
    )
    assert found == approx(expected)


def test_a_scorer_with_costs_a_prevalence_and_weights():
    fitted, weight = GaussianNB().fit(X, Y), np.arange(200) % 3
    flagged = fitted.predict_proba(X)[:, 1] >= 0.2
    missed, alarms = (
        np.average((flagged != Y)[side == Y], weights=weight[side == Y]) for side in (1, 0)
    )
    scorer = ff.scorer(costs={"fn": 20, "fp": 1}, prevalence=0.01, threshold=0.2)
    assert scorer(fitted, X, Y, weight) == approx(-(0.2 * missed + 0.99 * alarms))
    assert math.isnan(scorer(fitted, X[Y == 0], Y[Y == 0]))
    for options in (
        dict(measure="flag_rate"),
        dict(measure="fbeta"),
        dict(measure="f1", costs={"fp": 1}),
    ):
        with pytest.raises(ff.InputError):
            ff.scorer(**options)


def test_the_brier_score_of_many_classes_may_pass_one():
    actual, part = np.arange(90) % 3, np.arange(90) // 30
    models = {"right": np.eye(3)[actual], "wrong": np.eye(3)[actual - (np.arange(90) > 4)]}
    result, expected = ff.evaluate_folds(part, actual, y_proba=models), 2 * 85 / 90
    comparison = ff.compare(actual, y_proba=models)
    found = [x.difference("brier", "wrong", "right") for x in (result, comparison)]
    for one in (result["wrong"]["brier"], *found):
        assert 1 < one.low < one.value == approx(expected)
        assert one.value < one.high <= 2


def test_a_pipeline_on_a_frame():
    pipeline = make_pipeline(StandardScaler(), SVC())
    expected = selection.cross_val_score(pipeline, X, Y, scoring="average_precision").mean()
    result = ff.cross_validate(pipeline, pd.DataFrame(X), Y.tolist())
    assert result["average_precision"].value == approx(expected)
