"""What a guard makes of the runs in a log."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit
from stepwell.tuning.scoring.recordings import Feed

_FIRST_SENTENCE = re.compile(r"(?<=\.) ")


@dataclass
class Judged:
    """One run. Calls are numbered from 1, and the first loop is the one described."""

    file: str
    run: str | None
    calls: int = 0
    looped: bool = False
    began: int | None = None
    seen: int | None = None  # where the guard would begin to refuse repeats
    stopped: int | None = None
    saved: int = 0  # the calls after the stop
    why: str | None = None


def judge(guard: Machine, feed: Feed, path: Path) -> list[Judged]:
    """Raises FileError if the file is no log, or a broken one."""
    runs: dict[str | None, Judged] = {}
    for update in feed.play(guard, path):
        if update.track and update.step and update.step.event == "call":
            key = update.track.key
            run = runs.setdefault(key, Judged(str(path), key))
            run.calls += 1
            run.saved += run.stopped is not None
            for emit in update.emitted:
                _hear(run, emit, guard)
    return list(runs.values())


def _hear(run: Judged, emit: Emit, guard: Machine) -> None:
    action = emit.data.get("would") or emit.name
    stage, least = emit.data.get("stage"), guard.params.get("refuse_from") or 2
    is_loop = action == "stop" or (action == "advise" and (stage is None or stage >= least))
    if is_loop and not run.looped:
        run.looped, run.seen = True, run.calls
        run.began = max(1, run.calls + 1 - (emit.data.get("calls") or 1))
        run.why = _FIRST_SENTENCE.split(str(emit.data.get("message", "")))[0]
    if action == "stop" and run.stopped is None:
        run.stopped = run.calls
