"""The steps of a trace, in the compact form in which a page carries them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from stepwell.diagrams.drawing.captions import legible
from stepwell.diagrams.drawing.members import state_key
from stepwell.diagrams.drawing.usage import Usage, scope_of
from stepwell.diagrams.review.privacy import LEFT_OUT, Privacy
from stepwell.diagrams.review.reasons import Reason, Reasons, spelt
from stepwell.diagrams.review.sections import place
from stepwell.language.durations import format_duration
from stepwell.language.values import show

if TYPE_CHECKING:
    from stepwell import Machine, Run, Step
    from stepwell.errors import StepError
    from stepwell.replay import Track, Update

# Either keeps the page to what a browser opens at once.
MOST_STEPS = 50_000
MOST_CHARACTERS = 20_000_000
_MOST_BAD_ROWS = 100


@dataclass
class _RecordedRun:
    name: str
    steps: list[dict[str, Any]] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)  # as of the last step


class PlayedTrace:
    """Texts and lists recur from step to step, so each stands once in a pool, and is an index.

    A step has the keys of the states that are `active` and `entered`, and the changes to the
    `context`. Each of its `reasons` is [transition, turn, cause, why, [text, values], ...].
    """

    def __init__(self, machine: Machine, *, all_fields: bool = False) -> None:
        self.privacy = Privacy(machine, all_fields=all_fields)
        self.usage = Usage()
        self.left_out = 0
        self.kept = 0
        self.skipped = 0
        self.bad_rows: list[Update] = []  # the first of those that were skipped
        self.notices: list[str] = []
        self._reasons = Reasons(machine, self.privacy)
        self._runs: dict[Track, _RecordedRun] = {}
        self._pool: dict[str | tuple[Any, ...], int] = {}
        self._characters = 0

    def follow(self, track: Track) -> None:
        """The run must be one that explains its steps."""
        self.usage.follow(track)
        recorded = self._runs[track] = _RecordedRun(legible(track.key or ""))
        self._record(recorded, track.run, track.run.start_step)
        track.run.on_step(partial(self._record, recorded, track.run))

    def hear(self, update: Update) -> None:
        if update.problem:
            self.skipped += 1
            self.bad_rows += [update] * (self.skipped <= _MOST_BAD_ROWS)
        elif update.track and update.step and update.step.event and not self.left_out:
            self._runs[update.track].steps[-1].setdefault("line", update.line)

    def as_data(self) -> dict[str, Any]:
        runs = [{"name": run.name, "steps": run.steps} for run in self._runs.values() if run.steps]
        return {"pool": [*self._pool], "runs": runs}

    def _record(self, recorded: _RecordedRun, run: Run, step: Step) -> None:
        if self.kept >= MOST_STEPS or self._characters >= MOST_CHARACTERS:
            self.left_out += 1
            return
        self.kept += 1
        privacy = self.privacy
        privacy.hear(step)
        active: list[str] = []
        context: dict[str, Any] = {}
        for within, states, values, _ in run.standing():
            scope = scope_of(within)
            active += [state_key(scope, state) for state in states]
            prefix = "".join(f"{state.path}." for state in within if state.path)
            chart = within[-1].invoke.chart if within and within[-1].invoke else run.machine.chart
            shown = privacy.context(chart, values)
            context |= {prefix + name: value for name, value in shown.items()}
        before, recorded.context = recorded.context, context
        changes: dict[str, int | None] = dict.fromkeys(sorted(before.keys() - context.keys()))
        for name, value in context.items():
            was = before.get(name)
            if name not in before or not (was is value or repr(was) == repr(value)):
                changes[name] = self._index(legible(show(value, None)))
        entries = (change for change in step.record() if change.kind == "enter")
        cause = step.event or ("timer" if recorded.steps else "start")
        emitted = map(privacy.emit, step.emitted)
        told = {
            "t": format_duration(step.t),
            "event": self._index(spelt(cause, privacy.event(step.data))),
            "active": self._set(active),
            "entered": self._set(state_key(scope_of(each.within), each.state) for each in entries),
            "reasons": self._index(tuple(map(self._reason, self._reasons.of(step)))),
        }
        rare = {
            "emitted": [self._index(spelt(emit.name, emit.data)) for emit in emitted],
            "context": changes,
            "error": step.error and self._failure(step.error),
        }
        recorded.steps.append(told | {name: value for name, value in rare.items() if value})
        self._characters += len(str(recorded.steps[-1]))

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
