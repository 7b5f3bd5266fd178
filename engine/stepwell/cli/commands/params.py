"""`stepwell params`: what can be retuned, and how it is set."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from os.path import normpath
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli.options import JsonOption, MachineArgument, ParamsOption, PluginOption, SetOption
from stepwell.cli.outlets import print_in_utf8
from stepwell.cli.streams import Output, notice
from stepwell.errors import printable
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.language.fields import Field
    from stepwell.runtime.origins import Param

_WIDEST = 100


def command(
    machine: MachineArgument,
    text: Annotated[
        str, typer.Argument(metavar="[TEXT]", help="Only those with this in name or description.")
    ] = "",
    show_all: Annotated[bool, typer.Option("--all", help="Not only the main ones.")] = False,
    settings: SetOption = None,
    tunings: ParamsOption = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a machine's params: value, range, description, and where the value came from."""
    from stepwell.language.params import affected
    from stepwell.runtime.origins import effective_params

    loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=True)
    renamed = {
        prefix + name
        for prefix, chart in loaded.chart.family()
        for former in chart.formerly.params
        if text and text.lower() in former.lower()
        for name in affected(chart, former)
    }
    params = [
        param
        for param in effective_params(loaded).values()
        if text.lower() in f"{param.name} {param.declared.description}".lower()
        or param.name in renamed
    ]
    main = loaded.chart.main_params
    rules = [
        (prefix + rule.param, rule)
        for prefix, chart in loaded.chart.family()
        for rule in chart.rules
        if rule.way or rule.kind != "choices"  # a param's own choices are listed
    ]
    params.sort(key=lambda param: main.index(param.name) if param.name in main else len(main))
    others = [p for p in params if main and p.name not in main and p.source != "tuning"]
    if show_all or text or as_json:
        others = []
    for warning in loaded.warnings:
        notice(str(warning))
    if not params:
        notice(f"'{loaded.name}' has no params" + f" with '{text}'" * bool(text))
    print_in_utf8()
    with Output() as out:
        for param in params:
            own = [str(rule) for name, rule in rules if name == param.name]
            if as_json:
                out.json(_json_line(param) | {"main": param.name in main, "rules": own})
            elif param not in others:
                out.text("\n".join(map(printable, _lines(param, own))))
        if others:
            out.text(f"# --all shows {len(others)} more")


def _json_line(param: Param) -> dict[str, Any]:
    declared = param.declared
    keys = ("default", "type", "min", "max", "choices", "description")
    facts = {key: getattr(declared, key) for key in keys}
    facts |= {"shape": _shape(declared)} if declared.is_typed_table else {}
    source = {"source": param.source, "origin": param.origin}
    return {"name": param.name, "value": param.value, **facts, **source}


def _lines(param: Param, rules: list[str]) -> Iterator[str]:
    """As a tuning file would have it, so that lines can be pasted into one."""
    from stepwell.language.values import show
    from stepwell.tuning.writing import near

    declared, width = param.declared, min(shutil.get_terminal_size().columns, _WIDEST)
    if param.source == "run":
        yield f"# {param.name}: worked out in the run"
    else:
        yield from _entries(param.name, _brief(param.value, declared), width)
    file, colon, line = param.origin.rpartition(":")
    origin = f"{near(Path(normpath(file)))}:{line}" if colon else param.origin
    if param.source == "tuning":
        origin += f" (the default is {show(declared.default, 40)})"
    elif param.given:
        origin = f"`{param.given[0].text}` in its parent, {origin}"
    else:
        origin = f"the default, {origin}"
    notes = [*_field_notes(declared), *(f"Rule: {rule.removesuffix('.')}." for rule in rules)]
    for note in (f"{declared.description} Takes {_takes(declared)}.".strip(), *notes):
        yield from wrap(note, width, initial_indent="  # ", subsequent_indent="  # ")
    yield f"  # From {origin}"


def _takes(declared: Field) -> str:
    from stepwell.language.fields import WANTED
    from stepwell.runtime.origins import allowed

    if declared.is_typed_table:
        return _shape(declared)
    kind = "a duration" if declared.type == "duration" else WANTED.get(declared.type, "anything")
    each = "each " if declared.type in ("list", "map") else ""
    return f"{kind}, {each}{bounds}" if (bounds := allowed(declared)) else kind


def _brief(table: Any, declared: Field, is_row: bool = False) -> Any:
    """Without the cells of its rows that are at their defaults."""
    if not isinstance(table, dict) or not declared.is_typed_table:
        return table
    return {
        key: _brief(item, field, declared.each is not None) if field else item
        for key, item in table.items()
        if not (field := declared.entry(key))
        or not (is_row and declared.fields and not field.required and item == field.default)
    }


def _field_notes(declared: Field) -> Iterator[str]:
    for name, field in (declared.fields or {}).items():
        if field.description:
            yield f"{name}: {field.description}"
        yield from _field_notes(field)
    if declared.each:
        yield from _field_notes(declared.each)


def _shape(declared: Field) -> str:
    """Such as `{NAME: {floor: 0 to 100, actions?: [str]}}`. A `?` marks what may be left out."""
    from stepwell.runtime.origins import allowed

    if declared.fields is not None:
        pairs = (f"{n}{'?' * (not f.required)}: {_shape(f)}" for n, f in declared.fields.items())
        return f"{{{', '.join(pairs)}}}"
    if not declared.is_typed_table:
        return allowed(declared) or declared.type
    each = _shape(declared.each) if declared.each else "any"
    keys = "|".join(map(str, declared.keys or ["NAME"]))
    return f"[{each}]" if declared.type == "list" else f"{{{keys}: {each}}}"


def _entries(name: str, value: Any, width: int, margin: str = "") -> Iterator[str]:
    from stepwell.tuning.writing import spelt

    line = f"{margin}{name}: {spelt(value)}"
    if len(line) <= width or not isinstance(value, dict):
        yield line
        return
    yield f"{margin}{name}:"
    for key, item in value.items():
        yield from _entries(spelt(key), item, width, f"{margin}  ")
