"""What a live guard would have made of the runs in a log."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from stepwell.errors import FileError, Position, Problem
from stepwell.guard.host import Guard, Verdict
from stepwell.inputs.logs import LoggedCall, read_calls
from stepwell.inputs.rows.source import Source
from stepwell.runtime.clock import ManualClock
from stepwell.runtime.machine import Machine, load
from stepwell.runtime.step import Emit, Step
from stepwell.tuning.scoring.recordings import Feed

_FIRST_SENTENCE = re.compile(r"(?<=\.) ")
_LOOP_STAGE = 2  # Advice of a lower stage is only a nudge.
_MOST_IN_A_TURN = 100
_MOST_IN_MEMORY = 32  # guards


@dataclass
class Judged:
    """One request to one agent. Calls are numbered from 1, and each figure is the first such."""

    file: str
    run: str | None
    calls: int = 0
    looped: bool = False
    began: int | None = None  # where the evidence for the loop begins
    advised: int | None = None
    seen: int | None = None  # where it is plainly a loop
    refused: int | None = None
    stopped: int | None = None
    saved: int = 0  # the calls that a stop would have kept from running
    why: str | None = None


def judge(
    machine: Machine, feed: Feed, path: Path, notice: Callable[[str], object]
) -> list[Judged]:
    """Raises FileError if the file is no log, or a broken one."""
    machine = machine.retuned({"shadow": False}) if machine.params.get("shadow") else machine
    runs: dict[str, Judged] = {}
    with TemporaryFile() as shelf:
        agents = _Agents(machine, shelf)
        for turn in _turns(_calls(feed, path, notice)):
            name = turn[0].run
            run = runs.setdefault(name, Judged(str(path), name or "main"))
            agents.of(turn[0]).play(turn, run)
    if not runs:
        raise FileError(Problem("it has no calls", Position(str(path))))
    if len(runs) == 1 and feed.by is None:
        run.run = None
    return list(runs.values())


def _calls(feed: Feed, path: Path, notice: Callable[[str], object]) -> Iterator[LoggedCall]:
    with closing(Source(path)) as source:
        calls = iter(()) if feed.dialect.maps("tool") else read_calls(source, notice)
        if not (first := list(islice(calls, 1))):
            try:
                first = list(islice(calls := _calls_in_rows(feed, path), 1))
            except FileError as error:
                cause = f"it is no known format of log, and as rows: {error.problems[0].message}"
                raise FileError(replace(error.problems[0], message=cause)) from None
        yield from chain(first, calls)


def _calls_in_rows(feed: Feed, path: Path) -> Iterator[LoggedCall]:
    requests: Counter[str] = Counter()
    since_last_call: defaultdict[str, list[Step]] = defaultdict(list)
    for update in feed.play(load(Path(__file__).with_name("calls.yaml")), path):
        if update.track and (step := update.step):
            agent = update.track.key or ""
            if step.event != "call":
                since_last_call[agent] += [step] * (step.event in ("prompt", "spend"))
                continue
            earlier = since_last_call.pop(agent, [])
            requests[agent] += not requests[agent] or any(it.event == "prompt" for it in earlier)
            call = LoggedCall(**step.data, agent=agent, request=requests[agent], began=step.t)
            call.spent = [it.data for it in earlier if it.event == "spend"]
            yield call


def _turns(calls: Iterable[LoggedCall]) -> Iterator[list[LoggedCall]]:
    for (_, turn), together in groupby(calls, lambda call: (call.run, call.turn)):
        while some := list(islice(together, 1 if turn is None else _MOST_IN_A_TURN)):
            yield some


class _Agent:
    """A guard, whose clock follows the log's."""

    def __init__(self, machine: Machine, call: LoggedCall, saved: bytes | None) -> None:
        self._request: int
        snapshot, self._request, now = json.loads(saved) if saved else (None, call.request, None)
        self._is_timed = now is not None or call.began is not None
        self._clock = ManualClock((call.began or 0.0) if now is None else now)
        self._guard = Guard(machine=machine, clock=self._clock, snapshot=snapshot, downtime=0)
        self._advice: dict[str, int | None] = {}
        self._guard.run.on_emit(self._listen)

    def saved(self) -> bytes:
        now = self._clock() if self._is_timed else None
        return json.dumps([self._guard.snapshot(), self._request, now]).encode() + b"\n"

    def play(self, turn: list[LoggedCall], run: Judged) -> None:
        """A host asks about all of a turn's calls before it reports any."""
        if turn[0].request != self._request:
            self._request = turn[0].request
            self._guard.prompt()
        numbered = list(enumerate(turn, run.calls + 1))
        run.calls += len(turn)
        if run.stopped is not None:
            run.saved += len(turn)
            return
        for number, call in [each for each in numbered if self._may_run(*each, run)]:
            self._move_to(call.ended)
            verdict = self._guard.after(
                call.tool, call.args, call.result, call.error, turn=call.turn
            )
            self._hear(verdict, number, run)

    def _may_run(self, number: int, call: LoggedCall, run: Judged) -> bool:
        self._move_to(call.began)
        for spent in call.spent:
            self._guard.spend(**spent)
        verdict = self._guard.before(call.tool, call.args, turn=call.turn, id=str(number))
        if verdict.action == "ask":  # It is in the log, so somebody let it run.
            verdict = self._guard.approve(verdict.id)
        self._hear(verdict, number, run)
        run.saved += verdict.action == "stop"
        return verdict.action == "allow"

    def _move_to(self, time: float | None) -> None:
        if time is not None and self._is_timed:
            self._clock.set(max(time, self._clock()))

    def _listen(self, emit: Emit) -> None:
        if emit.name == "advise":
            self._advice = emit.data

    def _hear(self, verdict: Verdict, number: int, run: Judged) -> None:
        if verdict.action == "allow":
            return
        advice = self._advice if verdict.action == "advise" else {}
        is_plain = bool(advice) and (advice.get("stage") or _LOOP_STAGE) >= _LOOP_STAGE
        is_first_act = not advice and run.refused is None and run.stopped is None
        if not run.looped and (is_plain or is_first_act or run.why is None):
            run.why = _FIRST_SENTENCE.split(verdict.message)[0]
        if advice and not run.looped:
            run.began = max(1, number + 1 - (advice.get("calls") or 1))
        if not run.looped and (is_plain or (verdict.action == "stop" and run.advised)):
            run.looped, run.seen = True, number
        figure = {"advise": "advised", "deny": "refused", "stop": "stopped"}[verdict.action]
        setattr(run, figure, getattr(run, figure) or number)


class _Agents:
    """A log may have any number of agents, and never says that one is done. Most wait on disk."""

    def __init__(self, machine: Machine, shelf: IO[bytes]) -> None:
        self._machine, self._shelf = machine, shelf
        self._at_hand: dict[str, _Agent] = {}  # the least recently used first
        self._places: dict[str, int] = {}

    def of(self, call: LoggedCall) -> _Agent:
        agent = self._at_hand.pop(call.agent, None) or _Agent(self._machine, call, self._of(call))
        self._at_hand[call.agent] = agent
        if len(self._at_hand) > _MOST_IN_MEMORY:
            name = next(iter(self._at_hand))
            self._places[name] = self._shelf.seek(0, 2)
            self._shelf.write(self._at_hand.pop(name).saved())
        return agent

    def _of(self, call: LoggedCall) -> bytes | None:
        if call.agent not in self._places:
            return None
        self._shelf.seek(self._places[call.agent])
        return self._shelf.readline()
