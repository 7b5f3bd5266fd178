"""The steps of runs, in the compact form in which a page carries them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from stepwell.diagrams.drawing.captions import legible
from stepwell.diagrams.drawing.members import state_key
from stepwell.diagrams.drawing.usage import Usage, scope_of
from stepwell.diagrams.review.privacy import LEFT_OUT, Privacy
from stepwell.diagrams.review.reasons import Reason, Reasons, spelt
from stepwell.diagrams.review.sections import place
from stepwell.diagrams.review.tables import shown
from stepwell.diagrams.review.timeline import MOST_CHANGES, Lanes, RunTimeline
from stepwell.errors import StepError
from stepwell.replay import Track, Update
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit, Step
from stepwell.tuning.compare import Pair
from stepwell.tuning.scoring.recordings import LoggedStep, Recording
from stepwell.wording import counted

# Either keeps the page to what a browser opens at once.
MOST_STEPS = 50_000
MOST_CHARACTERS = 20_000_000
_MOST_BAD_ROWS = 100


@dataclass
class RecordedRun:
    name: str
    steps: list[dict[str, Any]] = field(default_factory=list)
    context: Mapping[str, Any] = field(default_factory=dict)  # as of the last step
    timeline: RunTimeline = field(default_factory=RunTimeline)


class PlayedTrace:
    """Texts and lists recur from step to step, so each stands once in a pool, and is an index.

    A step has its time `t`, the `row` that it is of or comes before, the keys of the states that
    are `active` and `entered`, what its emits `say` in words, and the changes to the `context`.
    Each of its `reasons` is [transition, turn, cause, why, [text, values], ...].
    """

    def __init__(self, machine: Machine, *, all_fields: bool = False, steps: bool = True) -> None:
        """Without `steps` it has only timelines, and its runs need not explain themselves."""
        self.machine = machine
        self.privacy = Privacy(machine, all_fields=all_fields)
        self.usage = Usage()
        self.notices: list[str] = []
        self.runs: dict[str | None, RecordedRun] = {}
        self._room = MOST_STEPS if steps else 0
        self._kept = self._left_out = self._characters = self._skipped = 0
        self._bad_rows: list[str] = []  # the first of those that were skipped
        self._reasons = Reasons(machine, self.privacy)
        self._pool: dict[str | tuple[Any, ...], int] = {}

    def follow(self, track: Track) -> None:
        self.usage.follow(track)
        self.runs[track.key] = RecordedRun(legible(track.key or ""))
        self._record(track, track.run.start_step, is_start=True)
        track.run.on_step(partial(self._record, track))

    def hear(self, update: Update) -> None:
        if update.problem:
            self._skipped += 1
            self._bad_rows += [self._cause(update)] * (self._skipped <= _MOST_BAD_ROWS)
        elif update.track and update.step and update.step.event and not self._left_out:
            self.runs[update.track.key].steps[-1].setdefault("line", update.line)

    def add(
        self,
        run: RecordedRun,
        step: LoggedStep,
        entered: Iterable[str],
        context: Mapping[str, Any],
        **more: object,
    ) -> None:
        """The step's states are keys. The context must have been screened."""
        emitted = [*map(self.privacy.emit, step.emitted)]
        run.timeline.add(step, emitted)
        before, run.context = run.context, context
        changes: dict[str, int | None] = dict.fromkeys(sorted(before.keys() - context.keys()))
        for name, value in context.items():
            was = before.get(name)
            if name not in before or not (was is value or repr(was) == repr(value)):
                changes[name] = self._index(shown(value))
        told = {"t": step.t, "row": step.row, "active": self._set(step.states)}
        told["entered"] = self._set(entered)
        more |= {
            "emitted": [self._index(spelt(emit.name, emit.data)) for emit in emitted],
            "says": [*dict.fromkeys(map(self._index, _sentences(emitted)))],
            "context": changes,
        }
        run.steps.append(told | {k: v for k, v in more.items() if v not in (None, [], {})})
        self._kept += 1
        self._characters += len(str(run.steps[-1]))

    def as_data(self, before: PlayedTrace | None = None) -> dict[str, Any]:
        """With `before`, each run has the timeline that it `was`, and where the two first part."""
        lanes, old_lanes = Lanes(self.machine), before and Lanes(before.machine)
        runs = []
        for key, run in self.runs.items():
            told: dict[str, Any] = {"name": run.name, "steps": run.steps}
            told["timeline"] = run.timeline.as_data(lanes)
            if before and old_lanes and (old := before.runs.get(key)):
                pair = Pair(Recording(Path()), old.timeline.history, run.timeline.history)
                told["was"] = old.timeline.as_data(old_lanes)
                told["parting"] = pair.parting and (pair.parting.t, pair.parting.row)
            runs += [told] * bool(run.steps or not self._room)
        notes = [*map(legible, self._notes())]
        return {"pool": [*self._pool], "runs": runs, "notes": notes, "skipped": self._bad_rows}

    def _record(self, track: Track, step: Step, is_start: bool = False) -> None:
        privacy, run, standing = self.privacy, self.runs[track.key], track.run.standing()
        privacy.hear(step)
        scopes = [(scope_of(each.within), each.states) for each in standing]
        active = [state_key(scope, state) for scope, states in scopes for state in states]
        logged = LoggedStep(step.t, 0 if is_start else track.rows + 1, 0, active, step.emitted)
        if self._kept >= self._room or self._characters >= MOST_CHARACTERS:
            self._left_out += 1
            run.timeline.add(logged, [*map(privacy.emit, step.emitted)])
            return
        context: dict[str, Any] = {}
        for within, _, values, _ in standing:
            prefix = "".join(f"{state.path}." for state in within if state.path)
            chart = within[-1].invoke.chart if within and within[-1].invoke else self.machine.chart
            context |= {prefix + name: v for name, v in privacy.context(chart, values).items()}
        entries = (change for change in step.record() if change.kind == "enter")
        cause = step.event or ("start" if is_start else "timer")
        self.add(
            run,
            logged,
            (state_key(scope_of(each.within), each.state) for each in entries),
            context,
            event=self._index(spelt(cause, privacy.event(step.data))),
            reasons=self._index(tuple(map(self._reason, self._reasons.of(step)))),
            error=step.error and self._failure(step.error),
        )

    def _notes(self) -> Iterator[str]:
        yield from self.notices
        if names := ", ".join(sorted(self.privacy.fields - {"*"})):
            told = f"the free-form fields ({names}), and all that is made from them"
            yield f"Without --all-fields, the page leaves out {told}."
        if self._left_out:
            kept = f"The slider has the first {self._kept:,} steps."
            yield f"{kept} The timeline and the counts include {self._left_out:,} more."
        if any(len(run.timeline.history.changes) == MOST_CHANGES for run in self.runs.values()):
            yield f"A timeline ends after {MOST_CHANGES:,} changes."
        if self._skipped:
            yield f"Skipped {counted(self._skipped, 'bad row')} of the trace."

    def _cause(self, row: Update) -> str:
        """A message may quote any part of its row."""
        error, all_fields = row.error, self.privacy.all_fields
        if isinstance(error, StepError) and error.at:  # its problem would reveal the folder
            told = f"{error.message if all_fields else 'its step failed'} (at {place(error.at)})"
        else:
            told = row.problem.message if row.problem and all_fields else "`stepwell run` says why"
        return legible(f"line {row.line}: {told}")

    def _failure(self, error: StepError) -> str:
        """A message may quote any value."""
        where = f" (at {place(error.at)})" if error.at else ""
        return legible(f"{LEFT_OUT if self.privacy.fields else error.message}{where}")

    def _reason(self, reason: Reason) -> int:
        key, turn, cause, why, values = reason
        pairs = (self._index(tuple(map(self._index, pair))) for pair in values.items())
        return self._index((key, turn, self._index(cause), self._index(why), *pairs))

    def _set(self, keys: Iterable[str]) -> int:
        return self._index(tuple(dict.fromkeys(keys)))

    def _index(self, value: str | tuple[Any, ...]) -> int:
        if value not in self._pool:
            self._pool[value] = len(self._pool)
            self._characters += len(str(value))
        return self._pool[value]


def is_prose(value: Any) -> bool:
    return isinstance(value, str) and value.count(" ") >= 2


def _sentences(emitted: Sequence[Emit]) -> Iterator[str]:
    """A machine gives its plain reason in an emit, such as an anomaly's `why`."""
    return (legible(value) for emit in emitted for value in emit.data.values() if is_prose(value))
