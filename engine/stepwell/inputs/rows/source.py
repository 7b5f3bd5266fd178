"""A file or a pipe as text, a piece at a time."""

from __future__ import annotations

import gzip
import io
import json
import os
import re
import select
import stat
import sys
import zlib
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO, Any

from stepwell.errors import FileError, Position, Problem

CHUNK = 1 << 16
MAX_ROW = 1 << 24
TOO_LONG = f"this row is longer than the limit of {MAX_ROW >> 20} MB"
OVERLONG = "\udc80overlong\udc80"
"""Stands in for a line that is too long to keep. No text decodes to it."""
NOT_TEXT = "this line is not UTF-8; save the file as UTF-8 (in Excel, 'CSV UTF-8')"

_ARCHIVE = "this is a workbook or an archive; unpack it or save it as CSV"
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"BZh9", b"\xfd7zX", b"(\xb5/\xfd")
_UNDECODED = re.compile("[\udc80-\udcff]")


class BadRow(ValueError):  # noqa: N818 (readers yield it in a row's place)
    """A row that cannot be used, and why. The rows after it may be fine."""

    def __init__(self, cause: str, text: str = "", column: int = 1) -> None:
        super().__init__(cause)
        self.text = text
        self.column = column


Row = dict[str, Any]
Numbered = tuple[int, Row | BadRow]


class Source:
    """Text with `\\n` line ends, which can be previewed before it is read, even on a pipe.

    A file can be read any number of times, and at the same time.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = "<stdin>" if path == "-" else os.fspath(path)
        self.position = 0
        try:
            self._file = _standard_input() if path == "-" else Path(path).open("rb", 0)  # noqa: SIM115
            self.live = _is_live(self._file)
            self._start = 0 if self.live else self._file.tell()
            self.size = None if self.live else self._file.seek(0, os.SEEK_END) - self._start
        except (OSError, ValueError) as error:
            raise self._unreadable(error) from None
        self.arrived = monotonic()
        """When the latest piece came. What was waiting from the start came at the start."""
        self.is_idle = False
        """Whether all that has come has been handed on, and a read is waiting for more."""
        self._was_waiting = self.live and _has_input(self._file)
        self._previewed = SpooledTemporaryFile(max_size=16 * CHUNK)  # noqa: SIM115

    def preview(self) -> Iterator[str]:
        """The text from its start, leaving it to be read again."""
        return self._text(keep=self.live)

    def read(self) -> Iterator[str]:
        """The text from its start; on a pipe, for the last time."""
        return self._text(keep=False)

    def refuse(self, line: int, cause: str, column: int = 1, text: str = "") -> FileError:
        """The error for a fault that leaves the rest of the input unreadable."""
        return FileError(Problem(cause, Position(self.name, line, column, text)))

    def close(self) -> None:
        self._file.close()
        self._previewed.close()

    def _bytes(self, keep: bool) -> Iterator[bytes]:
        if self.live:
            self._previewed.seek(0)
            yield from iter(lambda: self._previewed.read(CHUNK), b"")
        position = 0
        while chunk := self._next_chunk(position):
            self.position = position = position + len(chunk)
            if keep:
                self._previewed.write(chunk)
            yield chunk

    def _next_chunk(self, position: int) -> bytes:
        if not self.live:
            self._file.seek(self._start + position)
        self.is_idle = not self._was_waiting
        chunk = self._file.read(CHUNK)
        if self.is_idle:
            self.arrived = monotonic()
        self.is_idle = self._was_waiting = False
        return chunk

    def _text(self, keep: bool) -> Iterator[str]:
        try:
            first = next(chunks := self._bytes(keep), b"")
            if first.startswith(b"\x1f\x8b"):
                first = next(chunks := _unpacked(chain([first], chunks)), b"")
            if first.startswith(_ARCHIVES):
                raise self.refuse(1, _ARCHIVE)
            if first.startswith(b"SQLite format 3\0"):
                raise self.refuse(1, "this is a database; `stepwell journal` prints a store's rows")
            encoding = json.detect_encoding(first)
            # Bytes that are not UTF-8 become surrogates, so that only their own row is refused.
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            decoder = io.IncrementalNewlineDecoder(getincrementaldecoder(encoding)(errors), True)
            yield from map(decoder.decode, chain([first], chunks))
            yield decoder.decode(b"", final=True)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.refuse(1, f"cannot unpack it: {str(error).lower()}") from None
        except OSError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> FileError:
        cause = getattr(error, "strerror", None) or str(error)
        return FileError(Problem(f"cannot read {self.name}: {cause.lower()}"))


def lines(pieces: Iterator[str], longest: float = MAX_ROW) -> Iterator[str]:
    """Each line, without its end, as soon as it is whole."""
    return chain.from_iterable(_batches(pieces, longest))


def _batches(pieces: Iterator[str], longest: float) -> Iterator[list[str]]:
    unfinished, is_skipping = "", False
    for piece in pieces:
        if "\n" in piece:
            *batch, unfinished = (unfinished + piece).split("\n")
            if len(batch[0]) > longest:
                batch[0] = OVERLONG
            yield batch[is_skipping:]
            is_skipping = False
        elif not is_skipping:
            unfinished += piece
            if len(unfinished) > longest:  # Say so now: the line may never end.
                unfinished, is_skipping = "", True
                yield [OVERLONG]
    if unfinished:
        yield [unfinished]


def is_remark(line: str) -> bool:
    """Whether a line is blank, a comment, a Markdown fence or Excel's `sep=` line."""
    text = line.strip(" \t\ufeff\x1a\xa0")
    return not text or text.startswith(("#", "//", "```", "sep="))


def is_undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def undecoded_cause(text: str) -> BadRow:
    return BadRow(TOO_LONG) if OVERLONG in text else BadRow(NOT_TEXT, text)


def _unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    from json_stream.iterators import IterableStream

    with gzip.open(io.BufferedReader(IterableStream(chunks))) as file:
        yield from iter(lambda: file.read1(CHUNK), b"")


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise ValueError("it is closed")
    try:
        # Unbuffered, so that a read returns what has arrived, and holds no lock while it waits.
        return open(sys.stdin.fileno(), "rb", 0, closefd=False)
    except io.UnsupportedOperation:  # A test runner's or a notebook's stand-in.
        return io.BytesIO(sys.stdin.buffer.read())


def _is_live(file: IO[bytes]) -> bool:
    return isinstance(file, io.FileIO) and not stat.S_ISREG(os.fstat(file.fileno()).st_mode)


def _has_input(file: IO[bytes]) -> bool:
    with suppress(OSError, ValueError):  # Windows can't tell for a pipe.
        return bool(select.select([file], [], [], 0)[0])
    return False
