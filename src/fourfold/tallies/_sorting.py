"""The passes that sort scores and search among them, where nearly all of the time goes."""

from collections.abc import Callable

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold.tallies._kernels import CHUNK, gather
from fourfold.tallies._threads import Outcome, run_all, spans, threads_for

_KEYS_PER_SEARCH = 8192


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
            some, others = np.flatnonzero(chosen[chunk]), np.flatnonzero(~chosen[chunk])
            values[chunk].take(some, out=ones[next_one:][: len(some)], mode="clip")
            values[chunk].take(others, out=zeros[start - next_one :][: len(others)], mode="clip")
            next_one += len(some)

    run_all(copy, range(threads), threads)
    return zeros, ones


def sort_in_place(arrays: list[Array]) -> None:
    """Sort each array. Large ones are first cut at their medians, to keep every thread busy."""
    rows = sum(map(len, arrays))
    threads = threads_for(rows)

    def sort_or_cut(piece: Array) -> list[Array]:
        if len(piece) <= 1.1 * rows / threads:
            piece.sort()
            return []
        middle = len(piece) // 2
        piece.partition(middle)
        return [piece[:middle], piece[middle:]]

    while arrays:
        cut = run_all(sort_or_cut, sorted(arrays, key=len, reverse=True), min(threads, len(arrays)))
        arrays = [half for halves in cut for half in halves]


def _placed(keys: Array, among: Array) -> tuple[Ints, Ints]:
    """For a few keys. If none ties, the two arrays are one."""
    # Sorted keys fall in a narrow window, which takes fewer steps and stays in cache.
    first = among.searchsorted(keys[0], "left")
    window = among[first : among.searchsorted(keys[-1], "right")]
    below = window.searchsorted(keys, "left")
    if not len(window) or not (is_tied := window.take(below, mode="clip") == keys).any():
        below += first
        return below, below
    through = below + is_tied
    if ((window.take(through, mode="clip") == keys) & (through < len(window))).any():
        through = window.searchsorted(keys, "right")  # as some key ties more than once
    return below + first, through + first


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
