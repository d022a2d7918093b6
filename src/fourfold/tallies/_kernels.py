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


def factorize(values: Array) -> tuple[Ints, Array]:
    """Each value's code, and the distinct values in ascending order."""
    if values.dtype.kind in "iu" and len(values):
        least, most = values.min(), values.max()
        if (span := int(most) - int(least) + 1) <= len(values) and int(most) < 2**63:
            offsets = values.astype(np.intp, copy=False)
            offsets = offsets - int(least) if least else offsets
            used = np.flatnonzero(np.bincount(offsets))
            code = np.zeros(span, np.min_scalar_type(-len(used)))
            code[used] = np.arange(len(used))
            return gather(code, offsets), (used + int(least)).astype(values.dtype)
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct


def gather(values: Array, index: Ints | slice) -> Array:
    """`values[index]`, on threads if there are many."""
    if isinstance(index, slice) or (threads := threads_for(len(index))) == 1:
        return values[index]
    taken = np.empty((len(index), *values.shape[1:]), values.dtype)

    def copy(part: slice) -> None:
        values.take(index[part], axis=0, out=taken[part], mode="clip")

    run_all(copy, spans(len(index), threads), threads)
    return taken


def partition(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """An order that puts each code's rows together, and where each begins and the last ends."""
    threads, small = threads_for(len(codes)), np.min_scalar_type(size)  # NumPy sorts those by radix
    chunks = spans(len(codes), max(len(codes) // max(2 * CHUNK, 64 * size), 1))
    counts = np.array(run_all(lambda x: np.bincount(codes[x], minlength=size), chunks, threads))
    starts = np.r_[0, np.cumsum(counts.sum(axis=0))]
    shifts = starts[:-1] + counts.cumsum(axis=0) - counts.cumsum(axis=1)
    order = np.empty(len(codes), np.intp)

    def place_chunk(number: int) -> None:
        within = np.argsort(codes[chunks[number]].astype(small), kind="stable")
        places = np.repeat(shifts[number], counts[number]) + np.arange(len(within))
        order[places] = within + chunks[number].start

    run_all(place_chunk, range(len(chunks)), threads)
    return order, starts
