"""The `checkpoints` plugin: a stack of saved games, and the time of play that they stand at."""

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
        self._played = 0.0  # seconds of healthy play; it goes back with the game
        self._proven_at = 0.0  # until play is here, the checkpoint last restored is on trial

    def play(self, seconds: float) -> None:
        """Count some healthy play."""
        self._played += seconds

    def is_due(self, every: float) -> bool:
        return not self._stack or self._played - self._stack[-1].t >= every

    def is_on_trial(self) -> bool:
        return self._played < self._proven_at

    def take(self, keep: int) -> None:
        """Save the game as it is, and keep only the newest `keep`."""
        saved = b"" if self._emulator is None else self._emulator.save()
        self._stack = (*self._stack, Checkpoint(self._played, saved))[-keep:] if keep else ()

    def count(self) -> int:
        return len(self._stack)

    def load(self) -> int:
        """Put the game back to the newest that is not on trial, and that the emulator takes.

        Gives how many were dropped.
        """
        before = len(self._stack)
        self._stack = self._stack[:-1] if self.is_on_trial() else self._stack
        while self._stack and self._emulator is not None:
            try:
                self._emulator.load(self._stack[-1].saved)
                break
            except EmulatorError:
                self._stack = self._stack[:-1]
        return before - len(self._stack)

    def go_back(self, probation: float) -> float:
        """Put the one just loaded on trial, until play is past the trap. Gives the play lost."""
        reached, self._played = self._played, self._stack[-1].t
        self._proven_at = max(self._proven_at, reached + probation)
        return reached - self._played

    def clear(self) -> float:
        """Forget them all. Gives the play that is lost."""
        lost = self._played
        self.rollback(((), 0.0, 0.0))
        return lost

    def savepoint(self) -> tuple[tuple[Checkpoint, ...], float, float]:
        return self._stack, self._played, self._proven_at

    def rollback(self, token: tuple[tuple[Checkpoint, ...], float, float]) -> None:
        self._stack, self._played, self._proven_at = token

    def snapshot(self) -> dict[str, Any]:
        stack = [[t, b64encode(saved).decode()] for t, saved in self._stack]
        times = {"played": self._played, "proven_at": self._proven_at}
        return {"version": VERSION, "stack": stack, **times}

    def restore(self, data: dict[str, Any]) -> None:
        try:
            if data["version"] != VERSION:
                raise ValueError(f"version {data['version']} is not {VERSION}")
            self._stack = tuple(
                Checkpoint(float(t), b64decode(saved, validate=True)) for t, saved in data["stack"]
            )
            self._played = float(data.get("played", 0))
            self._proven_at = float(data.get("proven_at", 0))
        except (KeyError, TypeError, ValueError) as error:
            raise SnapshotError(f"the snapshot's checkpoints cannot be read: {error}") from None
