"""Writes a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fourfold._wording import printable, quoted
from fourfold.errors import InputError


def as_path(path: object) -> Path:
    """Check a user's path, and expand a leading "~" if it names a home folder."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"A file's path is needed, and {quoted(path)} is not one.")
    # Path.expanduser raises on a name such as "~$a.csv", which this leaves as it is.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real_path(path: Path) -> Path:
    """Follow a path's links. Unlike `Path.resolve`, this does not raise if they form a loop."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    try:
        target = real_path(path)
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {printable(path)}: it is a folder or a device.")
        draft = target.parent / f".{secrets.token_hex(8)}.part"
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {printable(path)}: {error.strerror}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))
