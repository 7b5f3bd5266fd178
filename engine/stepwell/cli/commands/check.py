"""`stepwell check`: everything that is wrong with machine files."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from stepwell.cli import UNUSABLE_INPUT
from stepwell.cli.options import JsonOption, ParamsOption, PluginOption, SetOption
from stepwell.cli.streams import notice
from stepwell.errors import FileError, Problem, printable
from stepwell.runtime.loading import load_machine
from stepwell.wording import counted


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


class _Report(NamedTuple):
    problem: Problem
    code: str = "invalid"
    unless_part: Path | None = None  # it doesn't hold if another machine uses this file as a part


class _Options(NamedTuple):
    settings: list[str] | None
    tunings: list[Path] | None
    plugins: list[str] | None
    assume_plugins: bool


def command(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders or shipped names.")
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    style: Annotated[
        ReportFormat, typer.Option("--format", help="github prints annotations for GitHub Actions.")
    ] = ReportFormat.TEXT,
    skip_others: Annotated[
        bool, typer.Option("--skip-others", help="Pass over named files that are no machines.")
    ] = False,
    assume_plugins: Annotated[
        bool,
        typer.Option("--assume-plugins", help="Take unknown functions for the host's plugins."),
    ] = False,
    settings: SetOption = None,
    tunings: ParamsOption = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Validate and lint machines."""
    style = ReportFormat.JSON if as_json else style
    options = _Options(settings, tunings, plugins, assume_plugins)
    found: list[_Report] = []
    used_parts: set[Path] = set()
    checked = 0
    for path in paths:
        try:
            for file, is_part in _files(path, skip_others):
                checked += 1
                found += (
                    _check_part(file, options) if is_part else _check(file, options, used_parts)
                )
        except FileError as error:
            found += map(_Report, error.problems)
    reports: dict[object, _Report] = {}
    for report in found:
        if report.unless_part not in used_parts:
            reports.setdefault(_identity(report.problem), report)
    problems = [report.problem for report in reports.values()]
    for report in reports.values():
        is_unusable = report.problem.at is None and style is ReportFormat.TEXT
        print(_WRITERS[style](report), file=sys.stderr if is_unusable else sys.stdout)
    errors = sum(problem.severity == "error" for problem in problems)
    if style is ReportFormat.TEXT and checked:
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


def _check(file: Path, options: _Options, used_parts: set[Path]) -> Iterator[_Report]:
    from stepwell.checks.lint import NOT_FOR_A_PART, lint

    try:
        machine = load_machine(file, **options._asdict())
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


def _check_part(file: Path, options: _Options) -> Iterator[_Report]:
    """A name that it lacks may come from the machine that includes it."""
    try:
        load_machine(file, plugins=options.plugins, assume_plugins=True)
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
    ReportFormat.TEXT: lambda report: str(report.problem),
    ReportFormat.JSON: _as_json,
    ReportFormat.GITHUB: _as_annotation,
}
