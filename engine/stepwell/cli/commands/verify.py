"""`stepwell verify`: prove a machine's promises, or show how each is broken."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stepwell.cli import options
from stepwell.cli.options import valued
from stepwell.cli.streams import tell
from stepwell.errors import printable
from stepwell.files import write_file
from stepwell.runtime.loading import load_machine

if TYPE_CHECKING:
    from stepwell.checks.proofs import PromiseVerdict

_MOST_LINES = 20  # of a trace, in the terminal


def command(
    machine: options.Machine,
    traces: Annotated[
        Path | None, valued("--traces -o", "FOLDER", "Write each counterexample to PROMISE.jsonl.")
    ] = None,
    bound: Annotated[
        int | None, valued("--bound", "STEPS", "The work allowed for each promise.", min=1)
    ] = None,
    names: Annotated[list[str] | None, valued("--promise", "NAME", "Only this promise.")] = None,
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """Prove a machine's promises, or find the shortest run that breaks each."""
    from stepwell.checks.proofs import DEFAULT_BOUND, verify

    loaded = load_machine(machine, settings, tunings, plugins, assume_plugins=True)
    if not loaded.chart.promises:
        tell(f"'{loaded.name}' makes no promises; add some under `promises`")
    missing = sorted(name for name, plugin in loaded.plugins.items() if plugin.source is None)
    if missing:
        tell(f"taking these for plugins, with any result: {', '.join(missing)}")
    verdicts = []
    files: set[str] = set()
    for verdict in verify(loaded, bound or DEFAULT_BOUND, names or None):
        verdicts.append(verdict)
        file = _write(verdict, traces, files) if traces and verdict.result == "broken" else None
        print(json.dumps(verdict.as_data()) if as_json else _told(verdict, file), flush=True)
    if not as_json and not traces and any(v.result == "broken" and v.trace for v in verdicts):
        tell("To replay a trace with `stepwell run`, save it with --traces FOLDER.")
    raise typer.Exit(int(any(verdict.result != "proved" for verdict in verdicts)))


def _write(verdict: PromiseVerdict, folder: Path, taken: set[str]) -> Path:
    """A promise's name is the file's text, and must not lead out of the folder."""
    name = re.sub(r"[^\w-]", "_", verdict.promise.name)[:60] or "_"
    while name.casefold() in taken:
        name += "_"
    taken.add(name.casefold())
    path = folder / f"{name}.jsonl"
    write_file(path, "".join(f"{json.dumps(row)}\n" for row in verdict.trace).encode())
    return path


def _told(verdict: PromiseVerdict, file: Path | None) -> str:
    lines = [f"{verdict.result:<9}  {verdict.promise.name}: {verdict.reason}"]
    if verdict.result == "broken":
        lines += _listed([json.dumps(row, ensure_ascii=False) for row in verdict.trace])
        lines += _listed(list(map(_call, verdict.plugin_results)))
        lines += _listed([f"saved as {file}"] if file else [])
    return "\n".join(map(printable, lines))


def _call(call: dict[str, Any]) -> str:
    outcome = "raises" if "raises" in call else f"gives {json.dumps(call['result'])}"
    return f"{call['call']}() {outcome}"


def _listed(lines: list[str]) -> list[str]:
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines = [*lines[:half], f"... {len(lines) - 2 * half:,} more ...", *lines[-half:]]
    return [f"{'':<11}{line}" for line in lines]
