"""Write a file whole, or leave it as it was; and tell when one has been saved."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stepwell.errors import FileError, Problem

Stamps = dict[Path, tuple[int, int, int] | None]


def stamps_of(paths: Iterable[Path]) -> Stamps:
    """What changes when a file is saved, also by an editor that puts a new one in its place."""

    def stamp(path: Path) -> tuple[int, int, int] | None:
        try:
            status = os.stat(path)  # noqa: PTH116 (it is called twenty times a second)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino

    return {path: stamp(path) for path in paths}


def write_file(path: Path, content: bytes) -> None:
    """Raises FileError if it cannot, with the OSError as its cause. Missing folders are made.

    A link stays a link, and the file keeps its permissions. A device or a pipe cannot be replaced,
    so it is written to directly.
    """
    write_files({path: content})


def write_files(files: Mapping[Path, bytes]) -> None:
    """For files that belong together: none is replaced until all have found room."""
    with ExitStack() as stack:
        for path, content in files.items():
            stack.enter_context(_writing(path, content))


@contextmanager
def _writing(path: Path, content: bytes) -> Iterator[None]:
    try:
        old = _status(path)
        stream = old and _standard_stream(old)
        if stream or (old and not stat.S_ISREG(old.st_mode)):
            with open(stream or path, "wb", closefd=not stream) as file:
                file.write(content)
            yield
        else:
            yield from _replacing(path.resolve(), content, old)
    except OSError as error:
        raise FileError(Problem(f"cannot write {path}: {error.strerror}")) from error


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _standard_stream(target: os.stat_result) -> int | None:
    """After `>> log`, /dev/stdout is a link to an ordinary file, which must only be added to."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(target, os.fstat(descriptor)):
                return descriptor
    return None


def _replacing(target: Path, content: bytes, old: os.stat_result | None) -> Iterator[None]:
    """Yields once the content is safely on the disk, beside its target."""
    if old and not os.access(target, os.W_OK):  # a rename would take no notice
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".stepwell-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if old:
                _inherit(draft, old)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _inherit(draft: Path, old: os.stat_result) -> None:
    """As far as the system allows: only root may give a file away, and FAT has no modes."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    with suppress(PermissionError):
        draft.chmod(stat.S_IMODE(old.st_mode))
