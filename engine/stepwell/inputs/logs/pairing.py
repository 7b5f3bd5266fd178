"""Pairs an agent's calls with their results, whatever format they were told in."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stepwell.inputs.logs.results import unwrapped
from stepwell.inputs.rows.cells import read_json

Json = dict[str, Any]
_MOST_WAITING = 500  # calls of one agent, beyond which the oldest is taken never to return


class UnknownFormatError(ValueError):
    """A log has calls, but not where they are looked for."""


@dataclass(eq=False, slots=True)
class LoggedCall:
    """`began` and `ended` are in seconds, from any origin."""

    tool: str
    args: Any
    turn: object = None
    result: Any = None
    error: Any = False
    agent: str = ""  # a conversation, or a sub-agent in one
    request: int = 1
    line: int = 1
    began: float | None = None
    ended: float | None = None
    spent: Sequence[Mapping[str, Any]] = ()  # since the call before, where rows tell of that

    @property
    def run(self) -> str:
        return f"{self.agent} request {self.request}".strip() if self.request > 1 else self.agent


@dataclass
class Log:
    """What the agents of one file share. A call is handed on once its turn is complete."""

    line: int = 1  # of what is being read
    has_messages: bool = False
    ready: deque[LoggedCall] = field(default_factory=deque)
    _names: Counter[str] = field(default_factory=Counter)

    def taken(self) -> Iterator[LoggedCall]:
        while self.ready:
            yield self.ready.popleft()

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return f"{name} ({self._names[name]})" if self._names[name] > 1 else name


class Transcript:
    """One agent's side of a log."""

    def __init__(self, log: Log, name: str) -> None:
        self._log, self._name = log, name
        self._agent: str | None = None  # the name, made unique once it has a call to show
        self._calls: list[LoggedCall] = []  # not yet handed on
        self._waiting: dict[LoggedCall, object] = {}  # those of them without a result, to their ids
        self._turn, self._request = 0, 1
        self._reply: object = None
        self._is_speaking = self._has_finished = self._has_called = False

    def replied(self, reply: object = None) -> None:
        """The model speaks. Some logs give one `reply` in pieces, with results between them."""
        if not self._is_speaking and (reply is None or reply != self._reply):
            self.hand_on()
            self._turn += 1
            self._has_finished = True  # unless it calls something
        self._reply, self._is_speaking = reply, True

    def called(self, id: object, tool: object, args: Any, time: object = None) -> None:
        if not isinstance(tool, str):
            raise UnknownFormatError("a tool call has no name where one is looked for")
        call = LoggedCall(tool or "unnamed", read_json(args), self._turn, request=self._request)
        call.line, call.began = self._log.line, seconds(time)
        for old, old_id in list(self._waiting.items()):
            # Some providers number the calls of each turn anew.
            if (old_id == id and old.turn != self._turn) or len(self._waiting) >= _MOST_WAITING:
                del self._waiting[old]
                self._calls.remove(old)
        self._calls.append(call)
        self._waiting[call] = id
        self._has_finished, self._has_called = False, True

    def answered(self, id: object, result: Any, error: object = False, time: object = None) -> None:
        """A result without an id is for the first call that waits."""
        self._is_speaking = False
        if call := next((c for c, own in self._waiting.items() if id in (None, own)), None):
            del self._waiting[call]
            (call.result, call.error), call.ended = unwrapped(result, error), seconds(time)
            if all(other.turn != self._turn for other in self._waiting):
                self.hand_on()

    def prompted(self, is_a_person: bool = False) -> None:
        """A program may speak as the user, so that is a new request only after a last reply."""
        self._is_speaking = False
        if (self._has_finished or is_a_person) and self._has_called:
            self._request, self._has_called = self._request + 1, False

    def hand_on(self) -> None:
        """The calls that have their results, in the order in which they were made."""
        for call in self._calls:
            if call not in self._waiting:
                self._agent = self._log.unique(self._name) if self._agent is None else self._agent
                call.agent = self._agent
                self._log.ready.append(call)
        self._calls = list(self._waiting)


class Agents:
    """A conversation's main agent, and its sub-agents."""

    def __init__(self, log: Log, name: str) -> None:
        self.log, self.name = log, name
        self._transcripts: dict[str, Transcript] = {}

    def of(self, sub_agent: object = None) -> Transcript:
        name = self.name if sub_agent is None else f"{self.name} sub-agent {sub_agent}".strip()
        if name not in self._transcripts:
            self._transcripts[name] = Transcript(self.log, name)
        return self._transcripts[name]

    def end(self) -> None:
        for transcript in self._transcripts.values():
            transcript.hand_on()


def seconds(time: object) -> float | None:
    if isinstance(time, str):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(time).timestamp()
    return None


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
