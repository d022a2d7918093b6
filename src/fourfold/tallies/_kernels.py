"""The passes that code, count and group every row."""

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold.tallies._threads import run_all, spans, threads_for

CHUNK = 1 << 16  # rows whose temporaries stay in the processor's cache
_COUNTED = 2 * CHUNK  # rows at a time, since quicker calls leave threads waiting for the GIL
_SAMPLED = 4096  # texts, to find the common ones
_MOST_SMALL = 512  # classes, whose table stays in cache


def count_small_integers(actual: Array, predicted: Array) -> Ints | None:
    """The square table of their pairs in one pass; None unless they are small, from 0 up."""
    if actual.dtype.kind not in "biu" or predicted.dtype.kind not in "biu":
        return None

    def count(part: slice) -> Ints | None:
        table: Ints = np.zeros((2, 2), np.int64)
        for start in range(part.start, part.stop, _COUNTED):
            sides = [x[start : min(start + _COUNTED, part.stop)] for x in (actual, predicted)]
            # A negative number has its top bit set, and so is large when read without a sign.
            size = 1 + max(int(x.view(f"u{x.itemsize}").max()) for x in sides)
            if size > min(_MOST_SMALL, *(2 ** (8 * x.itemsize - 1) for x in sides)):
                return None
            table = _grown(table, size)
            table += count_pairs(sides[0], sides[1], len(table)).reshape(table.shape)
        return table

    threads = threads_for(len(actual))
    tables = [x for x in run_all(count, spans(len(actual), threads), threads) if x is not None]
    if len(tables) < threads:
        return None
    return np.asarray(np.sum([_grown(x, max(map(len, tables))) for x in tables], axis=0))


def _grown(table: Ints, size: int) -> Ints:
    return np.pad(table, (0, size - len(table))) if size > len(table) else table


def count_pairs(actual: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows per pair of class codes, at position `actual * classes + predicted`."""
    if classes == 2:
        actual, predicted = (x if x.itemsize == 1 else x.astype(bool) for x in (actual, predicted))
        both = np.count_nonzero(actual & predicted)
        only_actual = np.count_nonzero(actual) - both
        only_predicted = np.count_nonzero(predicted) - both
        neither = len(actual) - both - only_actual - only_predicted
        return np.array([neither, only_predicted, only_actual, both], np.int64)
    cells = np.multiply(actual, classes, dtype=np.intp, casting="unsafe")
    return np.bincount(
        np.add(cells, predicted, out=cells, dtype=np.intp, casting="unsafe"), minlength=classes**2
    )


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
    if values.dtype.kind in "US" and len(values) > CHUNK:
        common = np.unique(values[:: len(values) // _SAMPLED])
        if len(common) < _SAMPLED // 4:
            return _looked_up(values, common)
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct


def _looked_up(values: Array, common: Array) -> tuple[Ints, Array]:
    """Sorting text is slow, so just the values that are not among the common ones are sorted."""
    codes, is_rare = np.empty(len(values), np.intp), np.empty(len(values), bool)

    def look(chunk: slice) -> None:
        codes[chunk] = common[:-1].searchsorted(values[chunk])
        is_rare[chunk] = common.take(codes[chunk]) != values[chunk]

    run_all(look, spans(len(values), len(values) // CHUNK), threads_for(len(values)))
    if not is_rare.any():
        return codes, common
    distinct, recoded = np.unique(np.r_[common, values[is_rare]], return_inverse=True)
    codes = recoded[codes]
    codes[is_rare] = recoded[len(common) :]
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
