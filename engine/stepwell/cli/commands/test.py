"""`stepwell test`: run scenario files, and say which transitions they leave out."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.checks.scenarios import SUFFIXES
from stepwell.cli import UNUSABLE_INPUT, options
from stepwell.cli.options import argument, switch, valued
from stepwell.errors import FileError, Problem, StepwellError, printable
from stepwell.runtime.loading import import_plugins

if TYPE_CHECKING:
    from stepwell.checks.scenarios.coverage import Covered
    from stepwell.checks.scenarios.play import ScenarioResult


def command(
    paths: Annotated[
        list[str] | None,
        argument(
            "PATH...",
            "Scenario files, folders that hold *.test.yaml, or machines. By default, here.",
        ),
    ] = None,
    only: Annotated[str, valued("-k", "TEXT", "Only scenarios with this in their name.")] = "",
    strict: Annotated[bool, switch("--strict", "Fail if a transition is never taken.")] = False,
    plugins: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """Run scenario files, and report transition coverage."""
    from stepwell.checks.scenarios.coverage import Coverage
    from stepwell.checks.scenarios.play import play
    from stepwell.checks.scenarios.suite import read_suite

    files = {file.resolve(): file for path in paths or ["."] for file in _scenario_files(path)}
    hosts = import_plugins(plugins or ())
    coverage, passed, failed, unusable = Coverage(), 0, 0, 0
    for file in files.values():
        try:
            scenarios = read_suite(file, hosts)
        except FileError as error:
            print(error, file=sys.stderr)
            unusable += 1
            continue
        for result in (play(each) for each in scenarios if only.lower() in each.name.lower()):
            _print_result(file, result, as_json)
            coverage.add(result)
            failed += bool(result.failures)
            passed += not result.failures
    if not (passed or failed or unusable):
        raise StepwellError(printable(f"no scenario has '{only}' in its name"))
    for covered in coverage:
        _print_coverage(covered, as_json, in_detail=strict or not (failed or only))
    if not as_json:
        print(f"{passed} passed, {failed} failed" + f", {unusable} unusable" * bool(unusable))
    has_gaps = strict and any(covered.missed for covered in coverage)
    raise typer.Exit(UNUSABLE_INPUT if unusable else int(bool(failed) or has_gaps))


def _scenario_files(path: str) -> list[Path]:
    """A machine stands for the scenario file beside it."""
    from stepwell.language.shipped import locate

    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        from stepwell.checks.lint.files import yaml_files

        if found := [it for it in yaml_files(Path(path)) if it.name.lower().endswith(SUFFIXES)]:
            return sorted(found)
        raise FileError(Problem(f"there is no *.test.yaml file in or below '{path}'"))
    file = locate(path)
    beside = [file.with_name(file.stem + suffix) for suffix in SUFFIXES]
    return [each for each in beside if each.is_file()] or [file]


def _print_result(file: Path, result: ScenarioResult, as_json: bool) -> None:
    name = result.scenario.name
    if as_json:
        verdict = "failed" if result.failures else "passed"
        failures = [{"at": str(each.at), "message": each.message} for each in result.failures]
        line = {"file": str(file), "scenario": name, "result": verdict, "failures": failures}
        print(json.dumps(line))
    elif result.failures:
        print(printable(f"FAILED {file}: {name}"), indent(result.report(), "  "), "", sep="\n")


def _print_coverage(covered: Covered, as_json: bool, in_detail: bool) -> None:
    if as_json:
        line = {
            "machine": covered.chart.name,
            "transitions": len(covered.written),
            "taken": len(covered.taken),
            "missed": [{"at": str(each.at), "transition": str(each)} for each in covered.missed],
        }
        print(json.dumps(line))
    else:
        print(*covered.warnings() if in_detail else (), printable(str(covered)), sep="\n")
