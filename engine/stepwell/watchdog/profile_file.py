"""The format of a profile file.

    {"version": 2, "profiles": {"BATTLE/WILD": {figures, "estimate": ...}}, "breakouts": {...},
     "droughts": {"BATTLE/WILD": [[seconds of play, the longest drought in them], ...]}}

The figures are for people, and learning goes on from `estimate` unless they are edited. A file in
the PTP-01X format is the `profiles` table alone, with no estimates.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from math import dist
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError

from stepwell.errors import FileError, Position, Problem
from stepwell.inputs.rows import cells
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import is_remark
from stepwell.inputs.rows.times import unix_seconds
from stepwell.plugins.watchdog.droughts import Block, with_block
from stepwell.plugins.watchdog.lengths import Z95, Curve, Learner, Moments, Profile
from stepwell.plugins.watchdog.profiles import Knowledge, Lesson

VERSION = 2  # 1 had no droughts
MOST_BYTES = 1 << 25
_ROUNDING = 0.01  # seconds; the figures are written to the millisecond


def _number(value: Any) -> Any:
    return cells.read_number(value.strip(), "." not in value) if isinstance(value, str) else value


_Number = Annotated[float, BeforeValidator(_number), Field(ge=-1e30, le=1e30)]
_Size = Annotated[_Number, Field(ge=0)]
_Log = Annotated[float, Field(ge=-100, le=100)]
_Spread = Annotated[float, Field(ge=0, le=1e4)]


class _Estimate(BaseModel, defer_build=True):
    prior: tuple[_Log, _Spread, _Log]
    logs: tuple[_Size, _Log, _Spread, _Number]
    plain: tuple[_Size, _Size, _Size, float]
    recent: tuple[_Size, ...]


class Entry(BaseModel, defer_build=True):
    """One profile. Keys that it doesn't know are kept in the file."""

    sample_count: Annotated[int, BeforeValidator(_number), Field(ge=0, le=10**15)]
    mean_duration: _Size | None = None
    std_duration: _Size | None = None
    min_duration: _Size | None = None
    max_duration: _Size | None = None
    p50_duration: _Size
    p75_duration: _Size | None = None
    p95_duration: _Size
    p99_duration: _Size | None = None
    last_updated: Annotated[_Size, AfterValidator(unix_seconds)] | None = None
    trend: str = "insufficient_data"
    trend_slope: _Number | None = None
    estimate: _Estimate | None = None

    def profile(self, learner: Learner) -> Profile:
        """From the estimate, unless there is none or somebody has edited the median or the p95."""
        curve = Curve.through(self.p50_duration, self.p95_duration)
        weight = min(self.sample_count, learner.memory)
        stated = Profile(
            curve,
            self.sample_count,
            Moments(weight, curve.level, curve.spread**2),
            Moments(weight, self.mean_duration or self.p50_duration, (self.std_duration or 0) ** 2),
            self.min_duration or 0.0,
            self.max_duration or 0.0,
            updated=self.last_updated or 0.0,
        )
        if not (saved := self.estimate):
            return stated
        logs, plain, prior = Moments(*saved.logs), Moments(*saved.plain), Curve(*saved.prior)
        estimated = stated._replace(prior=prior, logs=logs, plain=plain, recent=saved.recent)
        lengths = [estimated.curve(learner).seconds(z) for z in (0, Z95)]
        if dist(lengths, (self.p50_duration, self.p95_duration)) <= _ROUNDING:
            return estimated
        # An edit outweighs the mode's norm, however few stays there have been.
        return stated._replace(logs=stated.logs._replace(weight=learner.memory))


@cache
def _blocks() -> TypeAdapter[tuple[Block, ...]]:
    return TypeAdapter(tuple[tuple[_Size, _Size], ...])


_FIELDS = Names([*Entry.model_fields, "mode", "sub_mode"])
_SECTIONS = Names(["version", "profiles", "breakouts", "droughts"])


@dataclass
class ProfileFile:
    """A file's content. An entry that nothing is learned about is written back as it was."""

    entries: dict[str, Entry] = field(default_factory=dict)
    outcomes: dict[str, tuple[bool, ...]] = field(default_factory=dict)
    droughts: dict[str, tuple[Block, ...]] = field(default_factory=dict)
    _written: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> ProfileFile:
        """Raises FileError if the file is damaged. One that is missing or blank is empty."""
        return cls.parse(path, cls.content(path))

    @staticmethod
    def content(path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                return file.read(MOST_BYTES + 1)
        except FileNotFoundError:
            return b""
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise FileError(Problem(f"cannot read {path}: {cause.lower()}")) from None

    @staticmethod
    def parse(path: Path, content: bytes) -> ProfileFile:
        return _Reader(str(path), content).read()

    def knowledge(self, learner: Learner) -> Knowledge:
        profiles = {name: entry.profile(learner) for name, entry in self.entries.items()}
        return Knowledge(profiles, dict(self.outcomes), learner, dict(self.droughts))

    def learn(self, lessons: Iterable[Lesson], known: Knowledge, now: float) -> None:
        """Take in lessons. For a name that the file lacks, go on from what is `known`."""
        before = known.updated(self.knowledge(known.learner))
        taught: dict[str, Profile] = {}
        for lesson in lessons:  # One name at a time, since a file holds more than a run does.
            name = lesson[0]
            if len(lesson) == 4:
                blocks = self.droughts.get(name, before.droughts.get(name, ()))
                self.droughts[name] = with_block(blocks, *lesson[1:])
            elif isinstance(lesson[2], Curve):
                profile = taught.get(name) or before.profiles.get(name) or Profile()
                taught[name] = profile._replace(prior=lesson[2]).plus(lesson[1], known.learner)
            else:
                outcomes = self.outcomes.get(name, before.outcomes.get(name, ()))
                self.outcomes[name] = (*outcomes, bool(lesson[1]))[-lesson[2] :]
        for name, profile in taught.items():
            entry = _entry(name, profile._replace(updated=round(now, 3)), known.learner)
            self._written[name] = self._written.get(name, {}) | entry
            self.entries[name] = Entry.model_validate(self._written[name])

    def text(self) -> str:
        """A line for each entry, which is easy to scan and to diff, and quick to write."""
        tables: dict[str, Mapping[str, Any]] = {
            "profiles": self._written,
            "breakouts": self.outcomes,
            "droughts": self.droughts,
        }
        parts = [f'"version": {VERSION}', *(f'"{n}": {_table_text(t)}' for n, t in tables.items())]
        return "{\n  " + ",\n  ".join(parts) + "\n}\n"


def _table_text(table: Mapping[str, Any]) -> str:
    lines = [f"\n    {json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table)]
    return "{" + ",".join(lines) + "\n  }"


def _entry(name: str, profile: Profile, learner: Learner) -> dict[str, Any]:
    mode, _, sub_mode = name.partition("/")
    figures = {
        key: round(value, 3) if isinstance(value, float) else value
        for key, value in profile.summary(learner).items()
    }
    estimate = {part: getattr(profile, part) for part in _Estimate.model_fields}
    return {"mode": mode, "sub_mode": sub_mode, **figures, "estimate": estimate}


class _Reader:
    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._lines: list[str] = []
        if len(data) > MOST_BYTES:
            raise self._damaged(f"it is larger than the limit of {MOST_BYTES >> 20} MB")
        try:
            text = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError:
            raise self._damaged("it is not UTF-8 or UTF-16 text") from None
        self._lines = ["" if is_remark(line) else line for line in re.split("\r\n?|\n", text)]

    def read(self) -> ProfileFile:
        content = self._table(self._parse(), "the file")
        sections = {_SECTIONS.find(key) or key: value for key, value in content.items()}
        if "version" not in sections:
            sections = {"profiles": content}
        elif (version := sections["version"]) not in (1, 2, "1", "2"):
            if type(version) is int and version > VERSION:
                message = (
                    f"this file has version {version}, from a newer Stepwell; upgrade to use it"
                )
                raise FileError(Problem(message, self._find("version")))
            raise self._damaged(f"its version should be 1 or {VERSION}", self._find("version"))
        elif strays := sections.keys() - _SECTIONS.known:
            raise self._damaged(f"'{min(strays)}' has no place here", self._find(min(strays)))
        file = ProfileFile()
        for key, fields in self._table(sections.get("profiles", {}), "'profiles'").items():
            self._add_profile(file, key, fields)
        for key, outcomes in self._table(sections.get("breakouts", {}), "'breakouts'").items():
            if not isinstance(outcomes, list) or any(each not in (0, 1) for each in outcomes):
                raise self._damaged(f"'{key}' must be a list of true and false", self._find(key))
            file.outcomes[key] = tuple(map(bool, outcomes))
        for key, blocks in self._table(sections.get("droughts", {}), "'droughts'").items():
            try:
                file.droughts[key] = _blocks().validate_python(blocks)
            except ValidationError:
                cause = f"the droughts of '{key}' must be pairs of seconds"
                raise self._damaged(cause, self._find("droughts")) from None
        return file

    def _parse(self) -> Any:
        if not any(self._lines):
            return {}
        try:
            return json.loads("\n".join(self._lines), object_pairs_hook=self._without_repeats)
        except json.JSONDecodeError as error:
            at = Position(self._path, error.lineno, error.colno, self._lines[error.lineno - 1])
            raise self._damaged(f"it is not JSON ({error.msg.lower()})", at) from None
        except (RecursionError, ValueError):
            raise self._damaged("it is nested too deeply, or has too long a number") from None

    def _without_repeats(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if table.setdefault(key, value) is not value and table[key] != value:
                raise self._damaged(f"'{key}' is there twice", self._find(key))
        return table

    def _add_profile(self, file: ProfileFile, key: str, fields: Any) -> None:
        name = "/".join(part.strip() for part in key.upper().split("/", 1)).removesuffix("/")
        if name in file.entries:
            raise self._damaged(f"'{name}' is there twice, spelt two ways", self._find(key))
        table = self._table(fields, f"'{key}'", key)
        written = {_FIELDS.find(each) or each: value for each, value in table.items()}
        try:
            file.entries[name] = Entry.model_validate(written)
        except ValidationError as error:
            first = error.errors()[0]
            part = str(first["loc"][0])
            cause = f"'{part}' of '{key}' is wrong ({first['msg'].lower()})"
            if first["type"] == "missing" and len(first["loc"]) == 1:
                cause = f"'{key}' has no '{part}'"
            raise self._damaged(cause, self._find(key)) from None
        file._written[name] = written

    def _table(self, value: Any, what: str, key: str = "") -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self._damaged(f"{what} must be a JSON object", self._find(key))
        return value

    def _find(self, key: str) -> Position:
        for number, line in enumerate(self._lines, 1):
            if key and (index := line.find(f'"{key}"')) >= 0:
                return Position(self._path, number, index + 1, line)
        return Position(self._path)

    def _damaged(self, cause: str, at: Position | None = None) -> FileError:
        message = f"this profile file is damaged: {cause}. It is left as it is; mend it or move it"
        return FileError(Problem(message, at or Position(self._path)))
