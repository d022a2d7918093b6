import numpy as np
import pytest

import fourfold as ff
from tests.helpers import cells, counts

BASE = dict(y_true=[0, 1], y_score=[0.2, 0.7])


def test_batches_of_one_class_each_give_the_result_of_the_whole():
    batches = [ff.tally([0, 0], y_score=[0.85, 0.95]), ff.tally([1, 1], y_score=[1.1, 0.9])]
    assert ff.evaluate(ff.merge(batches))["roc_auc"].value == 3 / 4
    assert ff.evaluate(ff.merge(*batches))["roc_auc"].value == 3 / 4


def test_the_positive_class_is_judged_on_the_whole():
    total = ff.merge([ff.tally([1, 1], [1, 1]), ff.tally([2, 1], [2, 2])])
    with pytest.raises(ff.InputError, match="pos_label"):
        ff.evaluate(total)["recall"]
    assert cells(ff.evaluate(total, pos_label=2)) == (1, 0, 1, 2)


def test_tables_add_and_dropped_rows_are_remembered():
    table = ff.Confusion(tp=1, fn=2, fp=3, tn=4)
    assert ff.merge([table] * 1000) == ff.Confusion(tp=1000, fn=2000, fp=3000, tn=4000)
    batches = [ff.tally([1, None], [1, 1], missing="drop"), ff.tally([None], [0], missing="drop")]
    assert ff.evaluate(ff.merge(batches)).to_dict()["rows"] == {"used": 1, "dropped": 2}


def test_a_cluster_may_span_batches():
    batches = [ff.tally([1, 0], [1, 0], cluster=names) for names in (["ann", "bo"], ["bo", "cy"])]
    assert ff.evaluate(ff.merge(batches)).to_dict()["clusters"] == 3


UNLIKE = {
    "scores and tally 2 has predicted labels": dict(y_score=None, y_pred=[0, 1]),
    "probabilities": dict(y_score=None, y_proba=[0.2, 0.7]),
    "float32": dict(y_score=np.float32([0.2, 0.7])),
    "lower": dict(positive_when="lower"),
    "has weights": dict(sample_weight=[1, 2]),
    "has clusters": dict(cluster=[1, 1]),
    "positive classes are 0 and 1": dict(pos_label=0),
    "mix text with numbers": dict(y_true=["a", "b"]),
    "3 labels": dict(y_true=[1, 2]),
    "declared": dict(y_true=[1, 2], labels=[1, 2]),
}


@pytest.mark.parametrize(("message", "changes"), UNLIKE.items(), ids=UNLIKE)
def test_unlike_tallies_are_refused(message, changes):
    with pytest.raises(ff.InputError, match=f"cannot be merged.*{message}"):
        ff.merge([ff.tally(**BASE), ff.tally(**BASE | changes)])


def test_bins_must_have_the_same_edges():
    parts = [ff.tally(**BASE, score_bins=edges) for edges in ([0, 0.5], [0.0, 0.5], [0, 0.6])]
    with pytest.raises(ff.InputError, match="tally 1 and tally 3 have different edges"):
        ff.merge(parts)
    with pytest.raises(ff.InputError, match="different edges"):
        ff.Accumulator().merge(*parts)


def test_numbers_that_were_never_text_do_not_merge_with_text():
    with pytest.raises(ff.InputError, match="mix text with numbers"):
        ff.merge(ff.tally([1, 2], [1, 2]), ff.tally(["1", "X"], ["1", "X"]))


def test_other_things_that_cannot_be_merged():
    huge = ff.Confusion(tp=2**62, fn=0, fp=0, tn=0)
    for parts, message in [
        ([], "no tallies"),
        (range(10**10), "item 1 is of type int"),
        ([ff.tally(**BASE), ff.evaluate(**BASE)], "item 2 is of type Evaluation"),
        ([counts(1, 2, 3, 4).at_prevalence(0.1).confusion], "expected counts"),
        ([ff.evaluate([0, 1], [0, 1], cluster=[1, 1]).confusion], "lost the clusters"),
        ([ff.tally([1], [1], cluster=kind([2**60])) for kind in (np.int64, np.uint64)], "rounded"),
        ([huge, huge], "over 4.6e"),
    ]:
        with pytest.raises(ff.InputError, match=message):
            ff.merge(parts)
