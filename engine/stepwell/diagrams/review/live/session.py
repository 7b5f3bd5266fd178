"""Keeps the page's parts current, the most wanted first.

One thread does the slow work, in small pieces. Between two of them it looks at the files and the
edits, and begins again if there is a newer machine. So the picture never waits for a long replay.
"""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.pool import Pool
from pathlib import Path
from threading import Event, RLock, Thread
from time import monotonic
from typing import Any

from stepwell.diagrams.drawing.figure import TOP
from stepwell.diagrams.review import sections
from stepwell.diagrams.review.drawings import Drawings
from stepwell.diagrams.review.index import index_of
from stepwell.diagrams.review.live.agent import AgentWatch
from stepwell.diagrams.review.live.news import News
from stepwell.diagrams.review.live.proving import start_proving
from stepwell.diagrams.review.live.scenario import add_scenario, scenario_file
from stepwell.diagrams.review.live.trial import HandMove, HandRun
from stepwell.diagrams.review.live.workbench import Workbench
from stepwell.diagrams.review.recording import PlayedTrace
from stepwell.errors import FileError, StepwellError
from stepwell.files import Stamps, stamps_of
from stepwell.runtime.machine import Machine
from stepwell.tuning.writing import tuning_file

_LOOK_EVERY = 0.05  # seconds
_LOOK_AT_STORE_EVERY = 0.25


@dataclass(frozen=True)
class LiveOptions:
    """`play` fills a PlayedTrace from the `trace` as it is iterated, with reasons if told so."""

    trace: Path | None
    play: Callable[[PlayedTrace, bool], Iterator[object]]
    store: Path | None
    scenarios: Path | None
    all_fields: bool
    proofs: bool
    plugins: Sequence[str]


class LiveSession:
    """Parts that depend on the machine say which `edition` of it they are of."""

    def __init__(self, bench: Workbench, options: LiveOptions) -> None:
        self.news = News()
        self.picture = TOP  # the one that was last looked at
        self._bench, self._options = bench, options
        self._turn, self._woken, self._ended = RLock(), Event(), Event()
        self._shown, self._edition = bench.machine, 0
        self._before = bench.machine  # what the timelines compare with
        self._played_before: PlayedTrace | None = None
        self._played_for: tuple[Machine, Stamps] | None = None  # with the stamp of the trace
        self._mistake = ""
        self._trial: HandRun | None = None
        self._prover: Pool | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        jobs = [self._keep_current] + [self._watch_store] * bool(self._options.store)
        for job in jobs:
            Thread(target=job, daemon=True).start()
        try:
            yield None
        finally:
            self._ended.set()
            self._stop_proving()

    def ask(self, request: Mapping[str, Any]) -> dict[str, str]:
        """Do what the page asks. The answer may have a `message`, or a `file` with its `text`."""
        with self._turn:
            if "param" in request:
                self._edit(request)
            elif "trial" in request:
                return self._try(request)
            answer = self._command(request.get("do"))
            self._post_params()
            self._woken.set()
            return answer

    def _edit(self, request: Mapping[str, Any]) -> None:
        match request:
            case {"param": str(name), "row": int(row), "column": int(column), "text": str(text)}:
                self._bench.set_cell(name, row, column, text)
            case {"param": str(name), "text": str(text)}:
                self._bench.set(name, text)
            case {"param": str(name), "names": list(names), "texts": list(texts)}:
                self._bench.add_row(name, names, texts)
            case {"param": str(name), "remove": int(row)}:
                self._bench.remove_row(name, row)

    def _command(self, name: object) -> dict[str, str]:
        bench = self._bench
        if name == "discard":
            bench.discard()
        elif name == "compare":
            self._before = bench.machine
        elif name == "save" and bench.target:
            bench.save()
            return {"message": f"Saved in {bench.target}."}
        elif name == "save":
            text = tuning_file(bench.machine, [f"A tuning of {bench.machine.name}."]).decode()
            return {"file": f"{bench.machine.name}.params.yaml", "text": text}
        return {}

    def _try(self, request: Mapping[str, Any]) -> dict[str, str]:
        trial = self._trial = self._trial or HandRun(self._shown)
        match request:
            case {"trial": "send", "event": str(event), "fields": dict(texts)}:
                self._move(trial, trial.sent(event, texts))
            case {"trial": "wait", "text": str(text)}:
                self._move(trial, trial.waited(text))
            case {"trial": "undo"}:
                trial = HandRun(self._shown, trial.moves[:-1])
            case {"trial": "restart"}:
                trial = HandRun(self._shown)
            case {"trial": "save", "name": str(name)} if self._options.scenarios:
                add_scenario(trial, name, self._options.scenarios)
                return {"message": f"Added to {self._options.scenarios}."}
            case {"trial": "save", "name": str(name)}:
                text = scenario_file(trial, name, trial.machine.chart.home.parent)
                return {"file": f"{trial.machine.name}.test.yaml", "text": text}
        self._post_trial(trial)
        return {}

    def _move(self, trial: HandRun, move: HandMove) -> None:
        try:
            trial.play(move)
        except StepwellError:
            self._trial = HandRun(trial.machine, trial.moves)
            raise

    # The slow work

    def _keep_current(self) -> None:
        work: Generator[object, None, None] | None = None
        wanted, next_look = None, 0.0
        while not self._ended.is_set():
            try:
                if self._woken.is_set() or monotonic() >= next_look:
                    self._woken.clear()
                    next_look = monotonic() + _LOOK_EVERY
                    if (latest := self._look()) != wanted:
                        if work:
                            work.close()
                        wanted, work = latest, self._refreshing(*latest[:2])
                next(work) if work else self._woken.wait(_LOOK_EVERY)
            except StopIteration:
                work = None
            except StepwellError as error:
                self.news.post(failure=str(error), awaited="")
            except Exception:  # The page must not pass for current, and the next edit may work.
                traceback.print_exc()
                self.news.post(failure="Stepwell failed; the terminal says how.", awaited="")

    def _look(self) -> tuple[Machine, Machine, object]:
        """All that the slow work depends on."""
        with self._turn:
            if self._bench.is_stale():
                with suppress(FileError):
                    self._bench.reload()
            if self._mistake != self._bench.mistake:
                self._mistake = self._bench.mistake
                self.news.post(mistake=self._mistake)
            trace = stamps_of(filter(None, [self._options.trace]))
            return self._bench.machine, self._before, trace

    def _refreshing(self, machine: Machine, before: Machine) -> Generator[object, None, None]:
        self._stop_proving()
        drawings = Drawings(machine)
        svgs = drawings.svgs(first=self.picture)
        pictures, index = dict([next(svgs)]), index_of(machine, drawings)
        with self._turn:
            self._shown, self._edition = machine, self._edition + 1
            proofs = sections.proofs(
                machine, None, "proving" if self._options.proofs else "not tried"
            )
            index["edition"] = self._edition
            status = {"awaited": "timelines" if self._options.trace else "", "failure": ""}
            self.news.post(machine=index, pictures=pictures, counts={}, proofs=proofs, **status)
            self._post_params()
            if self._trial:
                self._post_trial(HandRun(machine, self._trial.moves))
        for key, svg in svgs:
            pictures[key] = svg
            yield None
        self.news.post(pictures=pictures)
        if self._options.trace:
            trace = yield from self._replaying(machine, before)
            counts = {}
            for key, svg in drawings.svgs(usage=trace.usage):
                counts[key] = svg
                yield None
            self.news.post(counts=counts)
        if self._options.proofs and machine.chart.promises:
            plugins, post = self._options.plugins, self.news.post
            self._prover = start_proving(machine, plugins, lambda proofs: post(proofs=proofs))

    def _replaying(self, machine: Machine, before: Machine) -> Generator[object, None, PlayedTrace]:
        """An edit's timelines come first: explaining each step takes several times as long."""
        wanted = before, stamps_of(filter(None, [self._options.trace]))
        old = self._played_before if self._played_for == wanted else None
        about = {"edited": machine is not before, "edition": self._edition}
        if machine is not before:
            old = old or (yield from self._played(before, steps=False))
            self._played_before, self._played_for = old, wanted
            quick = yield from self._played(machine, steps=False)
            self.news.post(timelines=quick.as_data(old) | about, awaited="steps")
        trace = yield from self._played(machine, steps=True)
        self._played_before, self._played_for = old or trace, wanted
        self.news.post(trace=trace.as_data(old or trace) | about, awaited="")
        return trace

    def _played(self, machine: Machine, *, steps: bool) -> Generator[object, None, PlayedTrace]:
        trace = PlayedTrace(machine, all_fields=self._options.all_fields, steps=steps)
        try:
            yield from self._options.play(trace, steps)
        except FileError as error:
            if self._options.all_fields:
                raise
            print(error, file=sys.stderr)  # It may quote the row.
            where = f" at {sections.place(at)}" if (at := error.problems[0].at) else ""
            raise StepwellError(f"The replay stopped{where}. The terminal says why.") from None
        return trace

    def _stop_proving(self) -> None:
        if prover := self._prover:
            self._prover = None
            prover.terminate()

    def _watch_store(self) -> None:
        assert self._options.store is not None
        watch, posted = AgentWatch(self._options.store, all_fields=self._options.all_fields), 0
        while not self._ended.wait(_LOOK_AT_STORE_EVERY):
            with self._turn:
                machine, edition = self._shown, self._edition
            if edition and (watch.look() or edition != posted):
                self.news.post(agent=watch.as_data(machine) | {"edition": edition})
                posted = edition

    def _post_trial(self, trial: HandRun) -> None:
        self._trial = trial
        self.news.post(trial=trial.as_data() | {"edition": self._edition})

    def _post_params(self) -> None:
        bench, scenarios = self._bench, self._options.scenarios
        files = {"target": bench.target and bench.target.name, "scenarios": bool(scenarios)}
        params = sections.params(bench.machine, self._before)
        self.news.post(params={"all": params, "unsaved": [*bench.edits], **files})
