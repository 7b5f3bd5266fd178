"""Pairs an agent's calls with their results, whatever format they were told in."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Call:
    line: int
    id: object
    tool: str
    args: Any
    turn: int
    time: object
    result: Any = None
    error: bool = False
    is_answered: bool = False


@dataclass
class Transcript:
    """One agent's calls, in a list for each of its user's requests, as a guard would see them."""

    name: str
    requests: list[list[Call]] = field(default_factory=lambda: [[]])
    line: int = 1  # of what is being read
    _waiting: list[Call] = field(default_factory=list)
    _turn: int = 0
    _reply: object = None
    _is_speaking: bool = False
    _has_finished: bool = False

    def replied(self, reply: object = None) -> None:
        """The model speaks. Some logs give one `reply` in pieces, with results between them."""
        if not self._is_speaking and (reply is None or reply != self._reply):
            self._turn += 1
            self._has_finished = True  # unless it calls something
        self._reply, self._is_speaking = reply, True

    def called(self, id: object, tool: object, args: Any, time: object = None) -> None:
        if isinstance(args, str):
            with suppress(ValueError, RecursionError):  # A model's broken JSON stays text.
                args = json.loads(args)
        call = Call(self.line, id, str(tool or "unnamed"), args, self._turn, time)
        # Some providers number the calls of each turn anew.
        self._waiting = [c for c in self._waiting if c.id != id or c.turn == self._turn] + [call]
        self.requests[-1].append(call)
        self._has_finished = False

    def answered(self, id: object, content: Any, error: object = False) -> None:
        """A result without an id is for the first call that waits."""
        self._is_speaking = False
        if call := next((c for c in self._waiting if id is None or c.id == id), None):
            self._waiting = [c for c in self._waiting if c is not call]
            call.result, call.error, call.is_answered = _plain(content), bool(error), True

    def prompted(self) -> None:
        """The user speaks. That is a new request only if the model had finished with the last."""
        self._is_speaking = False
        if self._has_finished and self.requests[-1]:
            self.requests.append([])


def _plain(content: Any) -> Any:
    """Blocks of text are the text, however a log wraps it."""
    if isinstance(content, list) and all(isinstance(b, dict) and "text" in b for b in content):
        return "\n".join(str(block["text"]) for block in content)
    return content
