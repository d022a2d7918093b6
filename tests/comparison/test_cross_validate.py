"""`cross_validate` takes what scikit-learn's `cross_val_score` does."""

import itertools

import joblib
import pytest
from pytest import approx
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import fourfold as ff

X, Y = make_classification(50, n_features=5, flip_y=0.3, random_state=0)


@pytest.mark.parametrize("kind", [sparse.coo_matrix, sparse.bsr_matrix, sparse.dia_array])
def test_sparse_formats_that_cannot_be_indexed(kind):
    right = cross_val_score(LogisticRegression(), kind(X), Y).mean()
    assert ff.cross_validate(LogisticRegression(), kind(X), Y)["accuracy"].value == approx(right)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "loky", "sequential"])
def test_every_back_end_fits_and_shows_progress(backend, capsys):
    with joblib.parallel_config(backend):
        found = ff.cross_validate(LogisticRegression(), X, Y, n_jobs=2, progress=True)
    assert found["accuracy"].value == approx(cross_val_score(LogisticRegression(), X, Y).mean())
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("cv", [range(10**10), itertools.repeat(([0, 1], [2]))])
def test_endless_folds_are_refused(cv):
    with pytest.raises(ff.InputError, match="cv can have at most 1,000,000"):
        ff.cross_validate(LogisticRegression(), X, Y, cv=cv)
