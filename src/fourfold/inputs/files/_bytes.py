"""A file's bytes, unpacked if need be, and those as blocks of UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fourfold._wording import argument, printable
from fourfold.errors import InputError
from fourfold.inputs.files._table import log

BLOCK = 1 << 23
LONGEST_ROW = 1 << 24
_PACKED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xed][\x80-\xbf]{2}")


class Bytes:
    """It can be read any number of times, so a pipe is first copied to a temporary file."""

    def __init__(self, path: Path) -> None:
        is_input = str(path) == "-"
        self.name, self.path = "standard input" if is_input else printable(path), path
        with self._explained():
            if is_input or (path.exists() and not path.is_file()):
                self._spool(is_input)
            with self.path.open("rb") as file:
                start = file.read(8)
        self.size = self.path.stat().st_size
        self._unpack = next((x for magic, x in _PACKED.items() if start.startswith(magic)), None)

    def _spool(self, is_input: bool) -> None:
        if (sys.stdin is None or sys.stdin.isatty()) if is_input else not self.path.is_fifo():
            raise InputError(f"{self.name} is not a file, a folder or a pipe.")
        folder = Path(tempfile.mkdtemp(prefix="fourfold-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with (folder / "input").open("wb") as copy:
            if is_input:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with self.path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
        self.path = folder / "input"

    @property
    def is_packed(self) -> bool:
        return self._unpack is not None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise InputError(f"Cannot read {self.name}: {reason}.") from None
            raise InputError(f"{self.name} is cut off or damaged. Copy it again.") from None

    def blocks(self, size: int = 0) -> Iterator[tuple[bytes, float]]:
        """Each with the share of the file that has been read."""
        with self._explained(), self.path.open("rb") as raw:
            file: IO[bytes] = self._unpack(raw) if self._unpack else raw
            while block := file.read(size or BLOCK):
                yield block, raw.tell() / self.size

    def head(self, size: int = 4096) -> bytes:
        return next(self.blocks(size), (b"", 0))[0]


class Text:
    """UTF-8 with plain line ends, whatever the file has."""

    def __init__(self, file: Bytes, encoding: str | None) -> None:
        self.file, self.name, self._is_stated = file, file.name, encoding is not None
        self.encoding = encoding or _wide_encoding(file.head()) or "utf-8"
        self.is_announced = False

    def blocks(self, size: int = 0, also_after: bytes = b"\n") -> Iterator[tuple[bytes, float]]:
        """They end at the end of a line or after that byte, except perhaps the last."""
        line, is_ascii = 1, True
        for block, done in self._whole_lines(size, also_after):
            if not block.isascii():
                block, is_ascii = self._checked(block, line, is_ascii), False
            yield block.removeprefix(codecs.BOM_UTF8) if line == 1 else block, done
            line += block.count(b"\n")

    def _narrowed(self, size: int) -> Iterator[tuple[bytes, float]]:
        if self.encoding in ("utf-8", "cp1252"):
            yield from self.file.blocks(size)
            return
        decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            for block, done in self.file.blocks(size):
                yield decoder.decode(block).encode(), done
            yield decoder.decode(b"", final=True).encode(), 1
        except UnicodeError:
            raise InputError(
                f"{self.name} is cut off, or is not {self.encoding} text. Copy it again, or give "
                f"its {argument('encoding')}."
            ) from None

    def _whole_lines(self, size: int, also_after: bytes) -> Iterator[tuple[bytes, float]]:
        rest = b""
        for block, done in self._narrowed(size):
            block = rest + block
            end = max(block.rfind(b"\n"), block.rfind(also_after)) + 1
            end = block.rfind(b"\r", end, len(block) - 1) + 1 or end
            if len(rest := block[end:]) > LONGEST_ROW:
                raise InputError(f"{self.name} has a line of over {LONGEST_ROW >> 20} MB.")
            if end:
                yield _plain_ends(block[:end]), done
        if rest:
            yield _plain_ends(rest), 1

    def _checked(self, block: bytes, line: int, is_first: bool) -> bytes:
        try:
            text = block.decode("cp1252" if self.encoding == "cp1252" else "utf-8")
        except UnicodeDecodeError as error:
            is_cut = error.reason == "unexpected end of data" and not block[: error.start].isascii()
            is_free = self.encoding == "utf-8" and not self._is_stated
            if is_free and is_first and not (is_cut or _UTF8_LETTER.search(block)):
                self.encoding = "cp1252"
                if self.is_announced:
                    log.info(f"Reading {self.name} with {argument('encoding', 'cp1252')}.")
                return self._checked(block, line, is_first)
            line += block.count(b"\n", 0, error.start)
            raise InputError(
                f"Line {line} of {self.name} is not {self.encoding} text. The file may be cut off "
                f"or mix encodings; if not, give its {argument('encoding')}."
            ) from None
        return text.encode() if self.encoding == "cp1252" else block


def _plain_ends(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    # Python's csv writes two returns on Windows, unless it is told otherwise.
    return block.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _wide_encoding(head: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKED.items() if head.startswith(mark)), None):
        return marked
    even, odd = (head[start::2].count(0) / max(len(head) / 2, 1) for start in (0, 1))
    if max(even, odd) > 0.5 > 5 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
