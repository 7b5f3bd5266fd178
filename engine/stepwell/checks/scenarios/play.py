"""Play one scenario on a manual clock, up to the first step that goes otherwise than expected."""

from __future__ import annotations

from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

from stepwell.checks.scenarios.expectations import Seen, unmet
from stepwell.checks.scenarios.models import Named, StepDef
from stepwell.checks.scenarios.stubs import Stubs
from stepwell.checks.scenarios.suite import Scenario, seconds_of
from stepwell.errors import Problem, StepwellError, printable
from stepwell.language.chart import Chart, Transition
from stepwell.language.chart.addresses import split_address
from stepwell.language.durations import format_duration
from stepwell.language.nodes import Mapping, Scalar, is_null, to_value
from stepwell.runtime.clock import ManualClock
from stepwell.runtime.run import Run

_EXPLAINED_LINES = 30


@dataclass
class ScenarioResult:
    scenario: Scenario
    failures: list[Problem] = field(default_factory=list)
    circumstances: str = ""  # of the failures: when, and why the machine did what it did
    taken: set[Transition] = field(default_factory=set)

    def report(self) -> str:
        return "\n".join([*map(str, self.failures), self.circumstances]).rstrip()


def play(scenario: Scenario) -> ScenarioResult:
    result, clock, stubs = ScenarioResult(scenario), ManualClock(), Stubs(scenario.stubs)
    machine = scenario.machine
    try:
        run = machine.start(clock, plugins=stubs.stand_ins(machine.chart), explain=True)
    except StepwellError as error:
        cause = _unanswered(stubs) or f"the machine failed to start: {error}".partition("\n")[0]
        result.failures = [Problem(cause, scenario.name.at)]
        return result
    seen = Seen([run.start_step], stubs.calls)
    run.on_step(lambda done: seen.steps.append(done))  # whichever `seen` is by then
    _note_taken(seen, result)
    for number, step in enumerate(scenario.steps, 1):
        stubs.update(step.stubs)
        if step.acts:
            seen = Seen()
            stubs.calls = seen.calls
            try:
                _act(step, run, clock)
            except StepwellError as error:
                seen.error = error
            _note_taken(seen, result)
        cause = _unanswered(stubs)
        result.failures = [Problem(cause, step.at)] if cause else list(unmet(step, run, seen))
        if result.failures:
            result.circumstances = _circumstances(number, run, seen)
            break
    return result


def _act(step: StepDef, run: Run, clock: ManualClock) -> None:
    events = [(str(event[0]), fields_of(event, run.machine.chart)) for event in step.send]
    wait = None if step.wait is None else seconds_of(step.wait)
    for _ in range(to_value(step.repeat) if step.repeat else 1):
        if wait is not None and not step.sends_first:
            clock.advance(wait)
            run.poll()
        for name, fields in events:
            run.send(name, **fields)
        if wait is not None and step.sends_first:
            clock.advance(wait)
            run.poll()


def fields_of(event: Named, chart: Chart) -> dict[str, Any]:
    """A field that is declared as text gets what was typed, even if that spells a number."""
    name, given = event
    declared = (chart.events or {}).get(split_address(name)[0])
    texts = [key for key, f in declared.fields.items() if f.type == "str"] if declared else []
    return {
        str(key): str(node)
        if key in texts and isinstance(node, Scalar) and not is_null(node)
        else to_value(node)
        for key, node in (given.items() if isinstance(given, Mapping) else ())
    }


def _note_taken(seen: Seen, result: ScenarioResult) -> None:
    result.taken.update(
        change.transition for step in seen.steps for change in step.record() if change.transition
    )


def _unanswered(stubs: Stubs) -> str:
    if stubs.unanswered is None:
        return ""
    return (
        f"the machine called {stubs.unanswered}(), and that plugin is missing; "
        f"add `{stubs.unanswered}: RESULT` under `stubs`, or pass it with --plugin"
    )


def _circumstances(number: int, run: Run, seen: Seen) -> str:
    states = printable(", ".join(run.states))
    text = f"After step {number}, at {format_duration(run.now)}, in {states}."
    lines = seen.steps[-1].explain().splitlines() if seen.steps and not seen.error else []
    if len(lines) > _EXPLAINED_LINES:
        lines[_EXPLAINED_LINES:] = [f"... and {len(lines) - _EXPLAINED_LINES} more lines"]
    return f"{text} Its last move:\n" + indent("\n".join(lines), "    ") if lines else text
