"""What a user edits is what decides, in every shipped machine.

Each main param, and each column of a main table, needs a scenario that sets it, and that fails
when just that setting is taken back. A machine that names no main params has only main ones.
"""

from dataclasses import replace

import pytest

import stepwell
from stepwell.checks.scenarios.play import play
from stepwell.checks.scenarios.suite import read_suite
from stepwell.language.params import difference
from stepwell.language.shipped import MACHINES, shipped_names
from stepwell.language.tuning import all_params

pytestmark = pytest.mark.filterwarnings("ignore::stepwell.errors.TuningWarning")


def columns_of(declared):
    """Those of a table's rows, however deep they lie. Any other param is one column, None."""
    while declared.each:
        declared = declared.each
        if declared.fields:
            return list(declared.fields)
    return [None]


def with_cells(declared, table, usual, column, change):
    """The table with `change` made to each cell of the column that isn't the usual."""
    if declared.fields:
        cell, usual = table[column], usual or {}
        is_usual = cell == usual.get(column, declared.fields[column].default)
        return table if is_usual else table | {column: change(cell, usual, declared.fields[column])}
    if isinstance(table, list):
        known = usual or []
        return [
            with_cells(declared.each, row, row if row in known else None, column, change)
            for row in table
        ]
    return {
        key: with_cells(declared.each, row, (usual or {}).get(key), column, change)
        for key, row in table.items()
    }


def taken_back(cell, usual_row, field):
    """A cell of a new row that has no default can only be made different."""
    if field.name in usual_row or not field.required:
        return usual_row.get(field.name, field.default)
    if field.choices:
        return next(choice for choice in field.choices if choice != cell)
    if isinstance(cell, str):
        return f"other_{cell}"
    if isinstance(cell, list) and field.each.type == "str" and not field.each.choices:
        return ["other"]
    return type(cell)() if isinstance(cell, list | dict) else cell + 1


def retuned(machine, name, declared, value):
    if declared.adds_up:
        return machine.retuned({name: None}).retuned({name: value})
    return machine.retuned({name: difference(machine.params[name], value)})


def decides(scenario, name, declared, column, usual):
    tuned = scenario.machine.params.get(name)
    undone = usual if column is None else with_cells(declared, tuned, usual, column, taken_back)
    if undone == tuned:
        return False
    try:
        machine = retuned(scenario.machine, name, declared, undone)
    except stepwell.FileError:
        return False
    return bool(play(replace(scenario, machine=machine)).failures)


def undecisive(machine, scenarios):
    params, chart = all_params(machine.chart), machine.chart
    of_children = {  # These are tried with their own machines.
        prefix + name for prefix, child in chart.family() if prefix for name in child.main_params
    }
    return [
        f"{name}, column {column}" if column else name
        for name in dict.fromkeys(chart.main_params or chart.params)
        if name not in of_children
        for column in columns_of(params[name])
        if not any(
            decides(each, name, params[name], column, machine.params.get(name))
            for each in scenarios
        )
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_names())
def test_each_main_param_and_column_decides_a_scenario(name):
    assert undecisive(stepwell.load(name), read_suite(MACHINES / f"{name}.test.yaml")) == []


def test_a_param_or_a_column_that_is_overruled_is_found_out(write):
    machine = write("""
        params:
          limit: 1
          ceiling: 9
          rows: {default: {a: {size: 1, weight: 1}}, rows: {size: int, weight: int}}
        entry: emit("said", n=min(ceiling, 5) + limit + rows["a"].size)
    """)
    suite = """
        machine: machine.yaml
        params: {limit: 2, ceiling: 8, rows.a: {size: 2, weight: 2}}
        scenarios: {s: [{emits: {said: {n: 9}}}]}
    """
    scenarios = read_suite(write(suite, "m.test.yaml"))
    assert undecisive(stepwell.load(machine), scenarios) == ["ceiling", "rows, column weight"]
