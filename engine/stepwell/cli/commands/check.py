"""`stepwell check`: everything that is wrong with machine files."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from stepwell.cli import UNUSABLE_INPUT, options
from stepwell.cli.options import argument, switch
from stepwell.cli.streams import notice
from stepwell.errors import FileError, Problem, printable
from stepwell.runtime.loading import load_machine
from stepwell.wording import counted

if TYPE_CHECKING:
    from stepwell import Machine


class _Report(NamedTuple):
    problem: Problem
    code: str = "invalid"
    unless_part: Path | None = None  # it doesn't hold if another machine uses this file as a part


def command(
    paths: Annotated[list[str], argument("PATH...", "Files, folders or shipped names.")],
    strict: Annotated[bool, switch("--strict", "Exit 1 on warnings too.")] = False,
    style: Annotated[
        Literal["text", "json", "github"],
        typer.Option("--format", help="github prints annotations for GitHub Actions."),
    ] = "text",
    skip_others: Annotated[
        bool, switch("--skip-others", "Pass over named files that are no machines.")
    ] = False,
    assume_plugins: Annotated[
        bool, switch("--assume-plugins", "Take unknown functions for the host's plugins.")
    ] = False,
    settings: options.Set = None,
    tunings: options.Params = None,
    plugins: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """Validate and lint machines."""
    style = "json" if as_json else style
    load = partial(
        load_machine,
        settings=settings,
        tunings=tunings,
        plugins=plugins,
        assume_plugins=assume_plugins,
    )
    found: list[_Report] = []
    used_parts: set[Path] = set()
    checked = 0
    for path in paths:
        try:
            for file, is_part in _files(path, skip_others):
                checked += 1
                found += _check_part(file, plugins) if is_part else _check(file, load, used_parts)
        except FileError as error:
            found += map(_Report, error.problems)
    reports: dict[object, _Report] = {}
    for report in found:
        if report.unless_part not in used_parts:
            reports.setdefault(_identity(report.problem), report)
    problems = [report.problem for report in reports.values()]
    for report in reports.values():
        is_unusable = report.problem.at is None and style == "text"
        print(_WRITERS[style](report), file=sys.stderr if is_unusable else sys.stdout)
    errors = sum(problem.severity == "error" for problem in problems)
    if style == "text" and checked:
        print(_summary(checked, errors, len(problems) - errors))
    if any(problem.at is None for problem in problems):
        raise typer.Exit(UNUSABLE_INPUT)
    raise typer.Exit(1 if errors or (strict and problems) else 0)


def _files(name: str, skip_others: bool) -> list[tuple[Path, bool]]:
    """The files that an argument stands for, each with whether it is a part."""
    from stepwell.checks.lint.files import role_of, yaml_files
    from stepwell.language.shipped import locate

    is_folder = bool(name) and Path(name).is_dir()
    paths = yaml_files(Path(name)) if is_folder else [locate(name)]
    roles = {path: role_of(path, among_others=is_folder or skip_others) for path in paths}
    for path in (path for path, role in roles.items() if role == "foreign"):
        notice(f"{path} is passed over as another library's; if it is not, add `machine: NAME`")
    files = [(path, role == "part") for path, role in roles.items() if role in ("machine", "part")]
    if is_folder and not files and not skip_others:
        raise FileError(Problem(f"there is no machine file in the folder '{name}'"))
    return files


def _check(file: Path, load: partial[Machine], used_parts: set[Path]) -> Iterator[_Report]:
    from stepwell.checks.lint import NOT_FOR_A_PART, lint

    try:
        machine = load(file)
    except FileError as error:
        for problem in error.problems:  # only a part that is loaded alone has warnings here
            whole = file.resolve() if problem.severity == "warning" else None
            yield _Report(problem, "invalid", whole)
    else:
        yield from (_Report(problem, "idle-setting") for problem in machine.warnings)
        for finding in lint(machine):
            whole = file.resolve() if finding.code in NOT_FOR_A_PART else None
            yield _Report(finding.problem, finding.code, whole)
        states = (state for _, chart in machine.chart.family() for state in chart.states)
        used_parts.update(state.part.path.resolve() for state in states if state.part)


def _check_part(file: Path, plugins: list[str] | None) -> Iterator[_Report]:
    """A name that it lacks may come from the machine that includes it."""
    try:
        load_machine(file, plugins=plugins, assume_plugins=True)
    except FileError as error:
        yield from (_Report(p) for p in error.problems if not p.is_lack)


def _identity(problem: Problem) -> object:
    """A part or a child machine is met once for each machine that uses it, by several paths."""
    at = problem.at
    return problem.message, at and (Path(at.file).resolve(), at.line, at.column)


def _summary(files: int, errors: int, warnings: int) -> str:
    found = [counted(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n]
    return f"{counted(files, 'file')} checked: {', '.join(found) or 'no problems'}"


def _as_json(report: _Report) -> str:
    problem, code, _ = report
    file, line, column = problem.at[:3] if problem.at else (None, None, None)
    place = {"file": file, "line": line, "column": column}
    message = problem.message.removesuffix(f" [{code}]")
    return json.dumps({**place, "severity": problem.severity, "code": code, "message": message})


def _as_annotation(report: _Report) -> str:
    """A workflow command. `%` starts an escape in it, and `:` and `,` end a property."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in printable(text))

    problem, code, _ = report
    at = problem.at
    place = f"file={escaped(at.file, '%:,')},line={at.line},col={at.column}," if at else ""
    return f"::{problem.severity} {place}title=stepwell {code}::{escaped(problem.message, '%')}"


_WRITERS = {
    "text": lambda report: str(report.problem),
    "json": _as_json,
    "github": _as_annotation,
}
