"""The threaded and chunked paths, which small inputs do not reach."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

import fourfold as ff
from fourfold.tallies import _kernels


@pytest.mark.parametrize("decimals", [1, 6])
@pytest.mark.parametrize("prevalence", [0.02, 0.5, 0.98])
def test_any_number_of_threads_gives_one_result(rng, monkeypatch, prevalence, decimals):
    actual = rng.random(200_001) < prevalence
    scores = (rng.normal(size=len(actual)) + actual).round(decimals)
    results = []
    for threads in (1, 2, 5):
        monkeypatch.setattr(_kernels, "threads_for", lambda rows, threads=threads: threads)
        evaluation = ff.evaluate(actual, y_score=scores)
        results.append([evaluation["roc_auc"], evaluation["average_precision"]])
    assert results[0] == results[1] == results[2]
    expected = (
        metrics.roc_auc_score(actual, scores),
        metrics.average_precision_score(actual, scores),
    )
    assert [one.value for one in results[0]] == approx(expected, abs=1e-12)


def test_a_label_that_first_occurs_in_a_late_chunk():
    actual = np.zeros(200_000, int)
    actual[-2] = 1
    assert ff.evaluate(actual, actual).confusion.tp == 1
    actual[-1] = 2
    with pytest.raises(ff.InputError, match="3 labels"):
        ff.evaluate(actual, actual, pos_label=1)
    assert ff.evaluate(actual, actual).confusion.actual_totals.tolist() == [199_998, 1, 1]
