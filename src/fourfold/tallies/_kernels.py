"""The passes over every row, where nearly all of the time goes."""

from collections.abc import Callable

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.tallies._threads import Outcome, run_all, spans, threads_for

CHUNK = 1 << 16  # rows whose temporaries stay in the processor's cache
_KEYS_PER_SEARCH = 8192
_MOST_SMALL = 512  # classes, whose table stays in cache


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


def _placed(keys: Array, among: Array) -> tuple[Ints, Ints]:
    """For a few keys. If none ties, the two arrays are one."""
    # Sorted keys fall in a narrow window, which takes fewer steps and stays in cache.
    first = among.searchsorted(keys[0], "left")
    window = among[first : among.searchsorted(keys[-1], "right")]
    below = window.searchsorted(keys, "left")
    has_ties = len(window) and (window.take(below, mode="clip") == keys).any()
    below += first
    return below, window.searchsorted(keys, "right") + first if has_ties else below


def over_places(
    keys: Array, among: Array, work: Callable[[slice, Ints, Ints], Outcome]
) -> list[Outcome]:
    """Work on each chunk of the keys, with how many of `among` lie below each and at or below it.

    Both are sorted. The chunks are the same whatever the number of threads.
    """
    chunks = spans(len(keys), -(-len(keys) // _KEYS_PER_SEARCH)) if len(keys) else []

    def search(part: slice) -> list[Outcome]:
        return [work(chunk, *_placed(keys[chunk], among)) for chunk in chunks[part]]

    threads = threads_for(len(keys))
    return [x for some in run_all(search, spans(len(chunks), threads), threads) for x in some]


def place(keys: Array, among: Array) -> tuple[Ints, Ints]:
    """How many of `among` lie below each key, and how many at or below it. Both are sorted."""
    below, through = np.empty(len(keys), np.intp), np.empty(len(keys), np.intp)

    def keep(chunk: slice, some: Ints, more: Ints) -> None:
        below[chunk], through[chunk] = some, more

    over_places(keys, among, keep)
    return below, through


def pairs_won(scores: Array, is_positive: Bools) -> float:
    """The pairs in which the positive has the higher score, and half of those that tie."""
    if len(scores) <= _KEYS_PER_SEARCH:
        ours, theirs = scores[is_positive], scores[~is_positive]
        theirs.sort()
        return int((theirs.searchsorted(ours) + theirs.searchsorted(ours, "right")).sum()) / 2
    theirs, ours = split(scores, is_positive)
    sort_in_place([ours, theirs])
    few, many = sorted((ours, theirs), key=len)
    won = sum(over_places(few, many, lambda _, x, y: int(x.sum()) + int(y.sum()))) / 2
    return won if few is ours else len(ours) * len(theirs) - won


def count_small_integers(actual: Array, predicted: Array) -> Ints | None:
    """The square table of their pairs in one pass; None unless they are small, from 0 up."""
    if actual.dtype.kind not in "biu" or predicted.dtype.kind not in "biu":
        return None

    def count(part: slice) -> Ints | None:
        table: Ints = np.zeros((2, 2), np.int64)
        for start in range(part.start, part.stop, CHUNK):
            sides = [x[start : min(start + CHUNK, part.stop)] for x in (actual, predicted)]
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


def order_of(values: Array) -> tuple[Ints, Array]:
    """An order that sorts the values, and the sorted values.

    NumPy sorts numbers far faster than it finds their order. So each row's number is packed
    under its value's top bits, and the few rows that those bits cannot tell apart are sorted again.
    """
    rows = len(values)
    if rows < CHUNK or values.dtype.kind != "f" or values.itemsize > 8:
        order = np.argsort(values)
        return order, values[order]
    keys, low_bits, threads = (
        np.empty(rows, np.int64),
        2 ** rows.bit_length() - 1,
        threads_for(rows),
    )

    def pack(part: slice) -> None:
        for start in range(part.start, part.stop, CHUNK):
            chunk = slice(start, min(start + CHUNK, part.stop))
            bits = np.add(values[chunk], 0.0, dtype=float).view(np.int64)  # -0.0 becomes 0.0
            bits ^= (bits >> 63) & (2**63 - 1)  # so that negative numbers rise too
            bits &= ~low_bits
            np.add(bits, np.arange(chunk.start, chunk.stop), out=keys[chunk])

    run_all(pack, spans(rows, threads), threads)
    sort_in_place([keys])
    order = keys & low_bits
    ordered = gather(values, order)
    if len(falls := np.flatnonzero(ordered[1:] < ordered[:-1])):
        tops = keys[falls] & ~low_bits
        tops = tops[np.r_[True, tops[1:] != tops[:-1]]]
        starts, ends = keys.searchsorted(tops), keys.searchsorted(tops | low_bits, "right")
        lengths = ends - starts
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        again = places[np.argsort(ordered[places])]
        order[places], ordered[places] = order[again], ordered[again]
    return order, ordered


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
