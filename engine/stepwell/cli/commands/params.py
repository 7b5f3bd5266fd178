"""`stepwell params`: what can be retuned, and how it is set."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli import options
from stepwell.cli.options import argument, switch
from stepwell.cli.outlets import print_in_utf8
from stepwell.cli.streams import Output, notice
from stepwell.errors import printable, suggest
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.runtime.origins import Param

_NARROWEST, _WIDEST = 40, 100


def command(
    machine: options.Machine,
    text: Annotated[
        str, argument("[TEXT]", "Explain those with this in a name, description, key or value.")
    ] = "",
    show_all: Annotated[bool, switch("--all", "Explain every one.")] = False,
    schema: Annotated[
        bool, switch("--schema", "Print the JSON Schema of its tuning files.")
    ] = False,
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """List a machine's main params, or find one: its value, its range, and where it was set."""
    from stepwell.cli.listing import in_full, on_a_screen
    from stepwell.tuning.schema import schema_text, tuning_schema

    if schema and text:
        raise typer.BadParameter("--schema is of all the params; leave out the text")
    loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=True)
    for warning in loaded.warnings:
        notice(str(warning))
    params, main = _found(loaded, text), loaded.chart.main_params
    width = max(_NARROWEST, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST))
    print_in_utf8()
    with Output() as out:
        if schema and as_json:
            out.json(tuning_schema(loaded))
        elif schema:
            out.text(schema_text(loaded).rstrip())
        elif not params:
            missed = f" with '{text}'{suggest(text, loaded.params, '')}" if text else ""
            notice(f"'{loaded.name}' has no params{missed}")
        elif as_json:
            for param in params:
                more = {"main": param.name in main, "rules": _rules(loaded, param)}
                out.json(_json_line(param) | more)
        elif text or show_all:
            lines = (x for each in params for x in in_full(each, _rules(loaded, each), width, text))
            out.text("\n".join(map(printable, lines)))
        else:
            shown = [p for p in params if not main or p.name in main or p.source == "tuning"]
            out.text("\n".join(map(printable, on_a_screen(shown, width))))
            others = len(params) - len(shown)
            more_text = f"; --all shows {others} more" if others else ""
            out.text(f"# Add a name or a word to see those params in full{more_text}")


def _found(machine: Machine, text: str) -> list[Param]:
    """The main ones first."""
    from stepwell.cli.listing import mentions
    from stepwell.language.params import affected
    from stepwell.runtime.origins import effective_params

    renamed = {
        prefix + name
        for prefix, chart in machine.chart.family()
        for former in chart.formerly.params
        if text.lower() in former.lower()
        for name in affected(chart, former)
    }
    main, params = machine.chart.main_params, effective_params(machine).values()
    found = [param for param in params if param.name in renamed or mentions(param, text)]
    return sorted(found, key=lambda p: main.index(p.name) if p.name in main else len(main))


def _rules(machine: Machine, param: Param) -> list[str]:
    return [
        str(rule)
        for prefix, chart in machine.chart.family()
        for rule in chart.rules
        if prefix + rule.param == param.name
        if rule.way or rule.kind != "choices"  # a param's own choices are listed
    ]


def _json_line(param: Param) -> dict[str, Any]:
    from stepwell.cli.listing import shape

    declared = param.declared
    keys = ("default", "type", "min", "max", "choices", "description")
    facts = {key: getattr(declared, key) for key in keys}
    facts |= {"shape": shape(declared)} if declared.is_typed_table else {}
    source = {"source": param.source, "origin": param.origin}
    return {"name": param.name, "value": param.value, **facts, **source}
