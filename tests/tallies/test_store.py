import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score

import fourfold as ff

SAVED = Path(__file__).parent / "saved"
PICKLES = "pickles", "pickles-by-public-names"
ACTUAL, SCORES = ["ill", "ill", "ill", "süß", "süß", "süß", "süß", None], [9, 7, 2, 7, 3, 2, 1, 5]
COMMON = dict(y_true=ACTUAL, pos_label="ill", missing="drop")
PREDICTED = ["ill" if score >= 5 else "süß" for score in SCORES]
WEIGHTS, CLUSTERS = [1, 2, 0.5, 3, 1, 1, 4, 1], list("aabbccdd")
GRADES, SCALE = ["low", "top", "mid", "low"], pl.Enum(["low", "mid", "high", "top"])
MATRIX = np.array([[5, 3, 1], [2, 2, 7], [6, 9, 0], [3, 4, 8]])

# The files in saved/v1 were made from these rows. Neither may ever change.
SAMPLES = {
    "pairs": COMMON | dict(y_pred=PREDICTED, labels=["süß", "ill"]),
    "pairs-weighted": COMMON | dict(y_pred=PREDICTED, sample_weight=WEIGHTS),
    "scores": COMMON | dict(y_score=SCORES, positive_when="lower"),
    "scores-counted": COMMON | dict(y_proba=np.float32(SCORES) / 10, count=range(1, 9)),
    "scores-weighted": COMMON | dict(y_score=[np.inf, *SCORES[1:]], sample_weight=WEIGHTS),
    "scores-binned": COMMON | dict(y_score=SCORES, score_bins=[2, 5, 8], positive_when="lower"),
    "joint-pairs": COMMON | dict(y_pred=PREDICTED, cluster=[1, 1, 2, 2, 3, 3, 4, 4]),
    "joint-scores": COMMON | dict(y_score=SCORES, cluster=CLUSTERS, sample_weight=WEIGHTS),
    "pairs-ordered": dict(y_true=pl.Series(GRADES, dtype=SCALE), y_pred=GRADES[::-1]),
    "joint-matrix": dict(y_true=GRADES, y_score=MATRIX, count=[1, 2, 3, 4]),
    "label-sets": dict(y_true=MATRIX > 4, y_pred=MATRIX > 2, labels=list("zyx")),
    "label-sets-scores": dict(
        y_true=MATRIX > 4,
        y_proba=MATRIX[::-1] / 10,
        cluster=CLUSTERS[:4],
        sample_weight=WEIGHTS[:4],
    ),
}
ANSWERS = [*PREDICTED[:2], "pass", *PREDICTED[3:]]
RISKS = [score / 10 for score in SCORES]
# The files in saved/v2 were made from these rows. Neither may ever change.
SAMPLES_2 = {
    "pairs-no-answer": COMMON | dict(y_pred=ANSWERS, abstain="pass", sample_weight=WEIGHTS),
    "scores-predicted": COMMON | dict(y_pred=PREDICTED[::-1], y_proba=RISKS),
    "scores-clipped": COMMON | dict(y_proba=[1.00001, *RISKS[1:]], score_bins=5),
    "scores-graded": COMMON | dict(y_score=GRADES * 2, score_order=["low", "mid", "top"]),
    "scores-of-two": COMMON | dict(y_score=np.c_[SCORES, SCORES[::-1]]),
    "joint-confidence": COMMON | dict(y_pred=ANSWERS, y_confidence=[0.8, 0.6] * 4, abstain="pass"),
    "joint-top-class": dict(y_true=GRADES, y_pred=sorted(GRADES), y_confidence=RISKS[:4]),
    "label-sets-predicted": dict(y_true=MATRIX > 4, y_pred=MATRIX > 2, y_score=MATRIX[::-1]),
}


@pytest.fixture
def path(tmp_path):
    ff.tally(**SAMPLES["scores-weighted"]).save(tmp_path / "rows.tally")
    return tmp_path / "rows.tally"


@pytest.mark.parametrize("name", SAMPLES | SAMPLES_2)
def test_a_tally_opens_whole_from_every_format(tmp_path, name):
    rows, version = (SAMPLES | SAMPLES_2)[name], 1 if name in SAMPLES else 2
    ff.tally(**rows).save(tmp_path / "now")
    with zipfile.ZipFile(tmp_path / "now") as archive:
        assert json.loads(archive.read("header.json"))["version"] == version
    for file in (tmp_path / "now", SAVED / f"v{version}" / f"{name}.tally"):
        assert ff.evaluate(ff.load(file)).to_dict() == ff.evaluate(**rows).to_dict()
        assert ff.merge([ff.load(file), ff.tally(**rows)]).rows == 2 * ff.load(file).rows


def by_public_names(stored):
    """Pickle and unpickle an object, checking that the pickle names no private module of ours."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("fourfold.")
            return super().find_class(module, name)

    return Unpickler(io.BytesIO(pickle.dumps(stored))).load()


@pytest.mark.parametrize("folder", PICKLES)
@pytest.mark.parametrize("name", ["pairs-weighted", "scores", "joint-scores", "label-sets"])
def test_an_accumulator_that_a_release_pickled_goes_on(name, folder):
    running = pickle.loads((SAVED / folder / f"accumulator-{name}.pickle").read_bytes())
    running = by_public_names(running)
    assert running.evaluate().to_dict() == ff.evaluate(**SAMPLES[name]).to_dict()
    settings = "pos_label", "labels", "positive_when", "missing"
    running.update(**{x: y for x, y in SAMPLES[name].items() if x not in settings})
    assert running.tally().rows == 2 * ff.tally(**SAMPLES[name]).rows


@pytest.mark.parametrize("name", ["pairs-weighted", "scores"])
def test_a_tally_that_the_first_release_pickled_opens(name):
    tally = pickle.loads((SAVED / "pickles" / f"tally-{name}.pickle").read_bytes())
    assert ff.evaluate(tally).to_dict() == ff.evaluate(**SAMPLES[name]).to_dict()


def test_an_empty_accumulator_keeps_its_settings_in_a_pickle():
    running = by_public_names(ff.Accumulator(pos_label="ill", missing="drop"))
    running.update(ACTUAL, PREDICTED)
    assert running.tally() == ff.Confusion(tp=2, fn=1, fp=1, tn=3)


@pytest.mark.parametrize(
    "arguments",
    [dict(costs={"fn": 9, "fp": 1}, prevalence=0.1), dict(measure="f1_macro", labels=[1, 0])],
)
def test_a_scorer_keeps_its_arguments_in_a_pickle(arguments):
    assert by_public_names(ff.scorer(**arguments)) == ff.scorer(**arguments)


@pytest.mark.parametrize("folder", PICKLES)
def test_a_scorer_that_a_release_pickled_scores(folder):
    scorer = pickle.loads((SAVED / folder / "scorer-fbeta-2-at-0.3.pickle").read_bytes())
    scorer = by_public_names(scorer)
    features, actual = np.c_[SCORES], [1, 1, 1, 0, 0, 0, 0, 1]
    model = LogisticRegression().fit(features, actual)
    right = fbeta_score(actual, model.predict_proba(features)[:, 1] >= 0.3, beta=2)
    assert scorer(model, features, actual) == pytest.approx(right)


@pytest.mark.parametrize(
    "tally", [ff.Confusion(tp=1, fn=0, fp=3, tn=2**60), ff.tally([True], [False]), ff.tally([], [])]
)
def test_a_table_comes_back_as_it_was(tmp_path, tally):
    tally.save(tmp_path / "table")
    assert ff.load(tmp_path / "table") == tally
    assert repr(ff.load(tmp_path / "table").labels) == repr(tally.labels)


@pytest.mark.slow
def test_every_cut_and_every_changed_byte_is_refused_or_harmless(path):
    whole, expected = path.read_bytes(), ff.evaluate(ff.load(path)).to_dict()
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place])
        with pytest.raises(ff.InputError, match="damaged"):
            ff.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            tally = ff.load(path)
        except ff.InputError:
            continue
        assert ff.evaluate(tally).to_dict() == expected


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {one: archive.read(one) for one in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for one, content in members.items():
            archive.writestr(one, content)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, "header.json", lambda text: json.dumps(json.loads(text) | {"version": 3}))
    with pytest.raises(ff.InputError, match="newer fourfold, in format 3"):
        ff.load(path)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("scores.0", np.array([3.0, 2, 1]), "out of order"),
        ("scores.0", np.array([1, 2, np.nan]), "not numbers"),
        ("weights.0", np.array([1.0, -2, 1]), "negative"),
        ("rows.0", np.array([1, 1]), "do not fit"),
        ("rows.0", np.array([{}, 1, 1]), "pickle"),
    ],
)
def test_contents_that_no_rows_could_give_are_refused(path, name, array, message):
    np.save(buffer := io.BytesIO(), array)
    rewrite(path, f"{name}.npy", lambda _: buffer.getvalue())
    with pytest.raises(ff.InputError, match=f"damaged.*{message}"):
        ff.load(path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(path, monkeypatch, failure):
    def fail(*arguments, **options):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises((KeyboardInterrupt, ff.InputError)):
        ff.tally([1], [1]).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_places_that_do_not_exist(tmp_path):
    with pytest.raises(ff.InputError, match="Cannot read"):
        ff.load(tmp_path / "absent")
    with pytest.raises(ff.InputError, match="Cannot write"):
        ff.tally([1], [1]).save(tmp_path / "absent" / "rows")
