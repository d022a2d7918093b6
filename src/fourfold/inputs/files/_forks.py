"""Keeps a forked process from waiting for ever on Polars' threads, which a fork does not copy."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from fourfold.errors import InputError

_owner: int | None = None  # the id of the process in which Polars started its threads


def claim_polars() -> None:
    """Record that this process uses Polars, or refuse if it was forked from one that did."""
    global _owner
    if _owner not in (None, os.getpid()):
        raise InputError(
            "This process was forked from one that had used Polars, as reading a file does, so "
            "Polars would hang here. Start the workers with the 'spawn' method, as in "
            "multiprocessing.get_context('spawn').Pool()."
        )
    _owner = os.getpid()


def _notice_threads() -> None:
    """Notice the program's own use of Polars, by the threads' names that Linux lists."""
    global _owner
    if _owner is None and "polars" in sys.modules:
        with suppress(OSError):  # a thread may end meanwhile
            if any(x.read_bytes() == b"polars-0\n" for x in Path("/proc/self/task").glob("*/comm")):
                _owner = os.getpid()


if sys.platform == "linux":
    os.register_at_fork(before=_notice_threads)
