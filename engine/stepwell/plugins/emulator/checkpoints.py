"""The `checkpoints` plugin: a stack of saved games."""

from __future__ import annotations

from base64 import b64decode, b64encode
from typing import Any, NamedTuple

from stepwell.errors import SnapshotError
from stepwell.plugins.emulator.protocol import Emulator, EmulatorError

VERSION = 1


class Checkpoint(NamedTuple):
    t: float
    saved: bytes


class Checkpoints:
    """Without an emulator it keeps only the times, so that a machine can be tried dry."""

    def __init__(self, emulator: Emulator | None = None) -> None:
        self._emulator = emulator
        self._stack: tuple[Checkpoint, ...] = ()

    def take(self, t: float, keep: int) -> None:
        """Save the game as it is at time `t`, and keep only the newest `keep`."""
        saved = b"" if self._emulator is None else self._emulator.save()
        self._stack = (*self._stack, Checkpoint(t, saved))[-keep:] if keep else ()

    def count(self) -> int:
        return len(self._stack)

    def newest(self) -> float:
        """When the newest was taken."""
        return self._stack[-1].t

    def load(self, but_newest: bool) -> int:
        """Put the game back to the newest that the emulator takes. Gives how many were dropped."""
        before = len(self._stack)
        self._stack = self._stack[:-1] if but_newest else self._stack
        while self._stack and self._emulator is not None:
            try:
                self._emulator.load(self._stack[-1].saved)
                break
            except EmulatorError:
                self._stack = self._stack[:-1]
        return before - len(self._stack)

    def clear(self) -> None:
        """Forget them all."""
        self._stack = ()

    def savepoint(self) -> tuple[Checkpoint, ...]:
        return self._stack

    def rollback(self, stack: tuple[Checkpoint, ...]) -> None:
        self._stack = stack

    def snapshot(self) -> dict[str, Any]:
        stack = [[t, b64encode(saved).decode()] for t, saved in self._stack]
        return {"version": VERSION, "stack": stack}

    def restore(self, data: dict[str, Any]) -> None:
        try:
            if data["version"] != VERSION:
                raise ValueError(f"version {data['version']} is not {VERSION}")
            self._stack = tuple(
                Checkpoint(float(t), b64decode(saved, validate=True)) for t, saved in data["stack"]
            )
        except (KeyError, TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot's checkpoints cannot be read: {error}") from None
