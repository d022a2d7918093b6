"""Threads that share an accumulator lose no rows."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fourfold as ff
from fourfold.tallies import _running

ACTUAL, RISK = np.arange(40) % 2, np.random.default_rng(0).random(40)
PART, TIMES = ff.tally(ACTUAL, y_proba=RISK), 60


@pytest.fixture(autouse=True)
def frequent_merges_and_switches(monkeypatch):
    monkeypatch.setattr(_running, "_OVERHEAD", 8000)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def at_once(*steps):
    """Repeat each step on a thread of its own, and return each one's results."""
    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(lambda step: [step() for _ in range(TIMES)], steps))


def test_updates_merges_tallies_and_pickles():
    running = ff.Accumulator().merge(PART)
    *_, tallied, pickled = at_once(
        lambda: running.update(ACTUAL, y_proba=RISK),
        lambda: running.update(ACTUAL, y_proba=RISK),
        lambda: running.merge(PART, PART),
        lambda: running.tally().rows,
        lambda: pickle.loads(pickle.dumps(running)).tally().rows,
    )
    assert running.tally().rows == 40 * (1 + 4 * TIMES)
    assert (tallied, pickled) == (sorted(tallied), sorted(pickled))


def test_a_reset_is_never_undone():
    running = ff.Accumulator()

    def labels_after_a_reset():
        running.merge(ff.tally(["old"], ["old"]))
        running.reset()
        return running.merge(ff.tally(["new"], ["new"])).tally().labels

    new = ff.tally(["new"], ["new"])
    found, *_ = at_once(labels_after_a_reset, *[lambda: running.merge(new, new, new)] * 2)
    assert set(found) == {("new",)}


def test_two_that_merge_each_other_do_not_deadlock():
    one, other = ff.Accumulator(), ff.Accumulator()
    assert at_once(lambda: one.merge(other), lambda: other.merge(one))[0] == [one] * TIMES


@pytest.mark.parametrize("folder", ["pickles", "pickles-by-public-names"])
def test_a_released_pickle_may_be_shared(folder):
    path = Path(__file__).parent / "saved" / folder / "accumulator-scores.pickle"
    running = pickle.loads(path.read_bytes())
    part = running.tally()
    at_once(*[lambda: running.merge(part)] * 3)
    assert running.tally().rows == part.rows * (1 + 3 * TIMES)
