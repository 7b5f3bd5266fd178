"""Load a machine as it was in git, with the includes and child machines of that same revision."""

from __future__ import annotations

import io
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from stepwell.errors import FileError, Problem, suggest
from stepwell.files import write_file
from stepwell.runtime.machine import Machine

_SUFFIXES = (".yaml", ".yml")


def load_version(name: str, load: Callable[[str], Machine]) -> Machine:
    """`name` is a file, a shipped machine, or REV:PATH. A file of that name comes first."""
    revision, colon, path = name.rpartition(":")
    if not colon or os.path.lexists(name) or Path(name).drive:
        return load(name)
    if revision.startswith("-") or not path or "\n" in name:
        raise _refusal(name, "write a revision and a path, as in HEAD~1:machine.yaml")
    top = Path(os.fsdecode(_git(name, "rev-parse", "--show-toplevel").rstrip(b"\r\n")))
    listing = ("ls-tree", "-r", "--name-only", "-z", revision) if revision else ("ls-files", "-z")
    tracked = [os.fsdecode(file) for file in _git(name, "-C", str(top), *listing).split(b"\0")]
    inside = next((each for each in _readings(path, top) if each in tracked), None)
    if inside is None:
        hint = suggest(path, [file for file in tracked if file.endswith(_SUFFIXES)])
        raise _refusal(name, f"{revision or 'the index'} has no such file{hint}")
    wanted = [file for file in tracked if file == inside or file.endswith(_SUFFIXES)]
    with TemporaryDirectory() as folder:
        _export(name, revision, wanted, Path(folder))
        try:
            return load(str(Path(folder, inside)))
        except FileError as error:
            problems = (_renamed(p, folder + os.sep, f"{revision}:") for p in error.problems)
            raise FileError(*problems) from None


def _readings(path: str, top: Path) -> Iterator[str]:
    """git counts from the top of the repository, and people often from where they are."""
    if not path.startswith(("./", "../")):
        yield PurePosixPath(path).as_posix()
    here = Path(os.path.normpath(Path.cwd() / path))
    if here.is_relative_to(top):
        yield here.relative_to(top).as_posix()


def _export(name: str, revision: str, files: list[str], folder: Path) -> None:
    files = [file for file in files if "\n" not in file and _stays_inside(file)]
    asked = b"".join(os.fsencode(f"{revision}:{file}\n") for file in files)
    following = ["--follow-symlinks"] * bool(revision)
    answers = io.BytesIO(_git(name, "cat-file", "--batch", *following, given=asked))
    for file in files:
        *kind, size = answers.readline().split()
        content = answers.read(int(size) + 1)[:-1] if size.isdigit() else b""
        if kind[-1] == b"blob":
            write_file(folder / file, content)


def _stays_inside(file: str) -> bool:
    return not Path(file).anchor and ".." not in Path(file).parts


def _git(name: str, *arguments: str, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=given, capture_output=True, check=False)
    except OSError:
        raise _refusal(name, "there is no such file, and REV:PATH needs git installed") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise _refusal(name, f"there is no such file, and git says: {said.removeprefix('fatal: ')}")
    return done.stdout


def _renamed(problem: Problem, old: str, new: str) -> Problem:
    at = problem.at and problem.at._replace(file=problem.at.file.replace(old, new))
    return replace(problem, message=problem.message.replace(old, new), at=at)


def _refusal(name: str, cause: str) -> FileError:
    return FileError(Problem(f"cannot read '{name}': {cause}"))
