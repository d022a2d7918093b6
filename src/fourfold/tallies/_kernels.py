"""The passes over every row, where nearly all of the time goes."""

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.tallies._threads import run_all, spans, threads_for

CHUNK = 1 << 16  # rows whose temporaries stay in the processor's cache
_KEYS_PER_SEARCH = 4096


def split(values: Array, chosen: Bools) -> tuple[Array, Array]:
    """Copies of the values that are not chosen, and of those that are."""
    threads = threads_for(len(values))
    parts = spans(len(values), threads)
    chosen_before = np.cumsum([0] + [np.count_nonzero(chosen[part]) for part in parts])
    ones = np.empty(chosen_before[-1], values.dtype)
    zeros = np.empty(len(values) - len(ones), values.dtype)

    def copy(number: int) -> None:
        part, next_one = parts[number], chosen_before[number]
        for start in range(part.start, part.stop, CHUNK):
            chunk = slice(start, min(start + CHUNK, part.stop))
            next_zero = start - next_one
            some, others = values[chunk].compress(chosen[chunk]), values[chunk][~chosen[chunk]]
            ones[next_one : next_one + len(some)] = some
            zeros[next_zero : next_zero + len(others)] = others
            next_one += len(some)

    run_all(copy, range(threads), threads)
    return zeros, ones


def sort_in_place(arrays: list[Array]) -> None:
    """Sort each array. Large ones are first cut at their medians, to keep every thread busy."""
    rows = sum(map(len, arrays))
    threads = threads_for(rows)
    pieces = list(arrays)
    while threads > 1 and len(max(pieces, key=len)) > 1.1 * rows / threads:
        pieces.sort(key=len)
        largest = pieces.pop()
        middle = len(largest) // 2
        largest.partition(middle)
        pieces += [largest[:middle], largest[middle:]]
    run_all(np.ndarray.sort, sorted(pieces, key=len, reverse=True), threads)


def place(keys: Array, among: Array) -> tuple[Ints, Ints]:
    """How many of `among` lie below each key, and how many at or below it. Both are sorted."""
    below = np.empty(len(keys), np.intp)
    through = np.empty(len(keys), np.intp)

    def search(part: slice) -> None:
        for start in range(part.start, part.stop, _KEYS_PER_SEARCH):
            chunk = slice(start, min(start + _KEYS_PER_SEARCH, part.stop))
            some = keys[chunk]
            # Sorted keys fall in a narrow window, which takes fewer steps and stays in cache.
            first = among.searchsorted(some[0], "left")
            window = among[first : among.searchsorted(some[-1], "right")]
            found = window.searchsorted(some, "left")
            np.add(found, first, out=below[chunk])
            if len(window) and (window.take(found, mode="clip") == some).any():
                found = window.searchsorted(some, "right")
            np.add(found, first, out=through[chunk])

    threads = threads_for(len(keys))
    run_all(search, spans(len(keys), threads), threads)
    return below, through


def count_pairs(actual: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows per pair of class codes, at position `actual * classes + predicted`."""
    if classes == 2:
        both = np.count_nonzero(actual & predicted)
        only_actual = np.count_nonzero(actual) - both
        only_predicted = np.count_nonzero(predicted) - both
        neither = len(actual) - both - only_actual - only_predicted
        return np.array([neither, only_predicted, only_actual, both], np.int64)
    return np.bincount(actual.astype(np.intp) * classes + predicted, minlength=classes**2)


def sums_by(codes: Ints, values: Array, size: int = 0) -> Floats:
    """The sum of the values that have each code, for at least `size` codes."""
    return np.bincount(codes, values, size).astype(float, copy=False)


def distinct_pairs(first: Ints, second: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """The pairs of codes that occur, where `second` is below `size`, and which one each row has."""
    keys, pair = np.unique(first.astype(np.int64) * size + second, return_inverse=True)
    return keys // size, keys % size, pair
