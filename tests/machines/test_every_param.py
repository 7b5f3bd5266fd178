"""No tuning of a shipped machine may load and then fail in a run.

Every param is set to values at and beyond its bounds, and its tables are damaged in the ways that
people damage them. What loads is run on the input of the machine's own scenarios.
"""

from random import Random

import pytest

import stepwell
from stepwell.checks.scenarios.play import fields_of
from stepwell.checks.scenarios.stubs import Stubs
from stepwell.checks.scenarios.suite import read_suite, seconds_of
from stepwell.language.durations import Duration
from stepwell.language.fields import Field, type_of
from stepwell.language.nodes import to_value
from stepwell.language.params import difference
from stepwell.language.shipped import MACHINES, shipped_names
from stepwell.tuning.writing import spelt

MOST_STEPS = 60  # for one tuning, over scenarios in a random order
TUNINGS_OF_A_CHILD = 2  # for each of its params; it meets them all when it is tested alone
OF_EACH_TYPE = {"str": "text", "float": 2.5, "bool": True, "list": ["x"], "map": {"x": 1}}
REFUSED, EITHER = True, False

machines = pytest.mark.parametrize("name", shipped_names())


def params_of(machine):
    return {
        prefix + name: param
        for prefix, chart in machine.chart.family()
        for name, param in chart.params.items()
    }


def untyped_tables(name, declared):
    if declared.is_typed_table:
        for key, entry in (declared.fields or {"*": declared.each or Field("")}).items():
            yield from untyped_tables(f"{name}.{key}", entry)
    elif declared.choices is None and (
        declared.type in ("list", "map") or (declared.type == "any" and name.endswith("*"))
    ):
        yield name


def trials(declared, value, random):
    """Values to put in the place of this one, each with whether it must be refused."""
    kind = {"int": "float", "duration": "float"}.get(declared.type, declared.type)
    for other, sample in OF_EACH_TYPE.items():
        is_sure = kind not in ("any", "str", other) and not (declared.fields and other == "list")
        yield sample, is_sure
    yield None, EITHER
    if kind == "float":
        yield from numbers(declared)
    elif isinstance(value, list | dict):
        yield from tables(declared, value, random)
    elif declared.choices:
        yield from ((choice, EITHER) for choice in declared.choices)
        yield f"{declared.choices[-1]}x", REFUSED
    elif kind == "str":
        yield "", EITHER
    elif kind == "bool":
        yield False, EITHER


def numbers(declared):
    low, high = declared.min, declared.max
    nudge = 1 if declared.type == "int" else 0.0005
    as_written = Duration if declared.type == "duration" else lambda number: number
    for number in (-1, 0) if low is None else (low,):
        yield number, EITHER
    yield as_written(1_000_000 if high is None else high), EITHER
    if low is not None:
        yield low - nudge, REFUSED
    if high is not None:
        yield high + nudge, REFUSED


def tables(declared, table, random):
    yield type(table)(), EITHER
    is_list = isinstance(table, list)
    entries = dict(enumerate(table)) if is_list else table

    def rebuilt(changed):
        return list(changed.values()) if is_list else changed

    for key in entries if declared.fields else random.sample(list(entries), min(2, len(entries))):
        others = {other: item for other, item in entries.items() if other != key}
        entry = declared.entry(key) or Field("", type_of(entries[key]))
        yield rebuilt(others), bool(declared.fields and entry.required)
        if not is_list:
            misspelt = {f"{key}x": entries[key]}
            yield (
                entries | misspelt,
                bool(entries[key] is not None and (declared.fields or declared.keys)),
            )
        for value, is_refused in trials(entry, entries[key], random):
            if value != {} or not is_list:
                yield rebuilt(entries | {key: value}), is_refused
    if declared.fields:
        yield list(table.values())[:1], EITHER
        yield [*table.values(), 1], REFUSED


def failure(machine, scenario, steps):
    """The first failed step, when the machine gets the scenario's input. It adds to `steps`."""
    clock, stubs = stepwell.ManualClock(), Stubs(scenario.stubs)

    def wait(seconds):
        while run.due_in is not None and run.due_in <= seconds and len(steps) < MOST_STEPS:
            seconds -= run.due_in
            clock.advance(run.due_in)
            steps.append(run.poll())
        clock.advance(min(seconds, run.due_in or seconds))

    try:
        run = machine.start(clock, plugins=stubs.stand_ins(machine.chart))
        for step in scenario.steps:
            stubs.update(step.stubs)
            for _ in range(to_value(step.repeat) if step.repeat else 1):
                if len(steps) >= MOST_STEPS:
                    break
                if step.wait is not None:
                    wait(seconds_of(step.wait))
                steps += [run.send(str(e[0]), **fields_of(e, machine.chart)) for e in step.send]
    except stepwell.StepwellError as error:
        return None if stubs.unanswered else error
    return next((step.error for step in steps if step.error), None)


def tunings(name, declared, random):
    """Lines for a tuning file, each with whether it must be refused."""
    return {
        f"{name}: {spelt(change)}": is_refused
        for value, is_refused in trials(declared, declared.default, random)
        if (change := difference(declared.default, value)) != {}
    }.items()


def faults(machine, scenarios, path):
    scenarios = [s for s in scenarios if not failure(machine, s, [])]  # some fail on purpose
    assert scenarios
    for name, declared in params_of(machine).items():
        random = Random(name)
        lines = list(tunings(name, declared, random))
        if name not in machine.chart.params:
            lines = random.sample(lines, TUNINGS_OF_A_CHILD)
        for line, must_be_refused in lines:
            path.write_text(f"# The setting is on line 2.\n{line}\n", encoding="utf-8")
            try:
                tuned = machine.retuned(path)
            except stepwell.FileError as error:
                if not all(p.at and p.at[:2] == (str(path), 2) for p in error.problems):
                    yield f"`{line}` is refused without its line: {error}"
                continue
            if must_be_refused:
                yield f"`{line}` is accepted"
            steps = []
            random.shuffle(scenarios)
            errors = (failure(tuned, each, steps) for each in scenarios if len(steps) < MOST_STEPS)
            if error := next(filter(None, errors), None):
                yield f"`{line}` loads, and then a step fails: {error}"


@machines
def test_every_table_is_typed(name):
    params = params_of(stepwell.load(name))
    assert [table for item in params.items() for table in untyped_tables(*item)] == []


@machines
@pytest.mark.slow
def test_a_tuning_is_refused_at_its_line_or_else_runs(name, tmp_path, monkeypatch):
    monkeypatch.setattr(stepwell.Machine, "warnings", [])  # finding idle settings is slow
    scenarios = read_suite(MACHINES / f"{name}.test.yaml")
    found = list(faults(stepwell.load(name), scenarios, tmp_path / "tuning.yaml"))
    assert not found, "\n".join(found)


def test_a_careless_machine_is_found_out(write, tmp_path):
    machine = write("""
        params: {share: 2, limits: {LOW: 1}}
        on: {e: {if: '1 / share > limits["LOW"]'}}
        states: {a: }
    """)
    suite = write("machine: machine.yaml\nscenarios: {s: [{send: e, states: a}]}", "m.test.yaml")
    loaded = stepwell.load(machine)
    found = "\n".join(faults(loaded, read_suite(suite), tmp_path / "tuning.yaml"))
    assert "`share: 0` loads, and then a step fails" in found
    assert "`limits: {LOW: null}` loads, and then a step fails" in found
    assert list(untyped_tables("limits", loaded.chart.params["limits"])) == ["limits"]
