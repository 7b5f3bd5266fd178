"""`stepwell new`: start a machine from the template, a shipped machine or a `transitions` one."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Annotated

from stepwell.checks.scenarios import SUFFIXES
from stepwell.cli.options import argument, valued
from stepwell.cli.outlets import print_in_utf8
from stepwell.cli.streams import notice
from stepwell.errors import FileError, Problem, StepwellError, printable, suggest
from stepwell.files import write_files

_TEMPLATE = Path(__file__).resolve().parents[1] / "template" / "retry.yaml"
_SCHEMA_LINE = re.compile(r"# yaml-language-server:.*\n")
_MACHINE_LINE = re.compile(r"^machine:.*", re.MULTILINE)


def command(
    file: Annotated[
        Path | None, argument("[FILE]", "The file to make. Without one, it is printed.")
    ] = None,
    shipped: Annotated[str | None, valued("--from", "NAME", "Copy this shipped machine.")] = None,
    foreign: Annotated[
        Path | None, valued("--from-transitions", "FILE", "Convert a machine of `transitions`.")
    ] = None,
) -> None:
    """Start a machine file, with scenarios beside it. No file is ever overwritten."""
    if shipped and foreign:
        raise StepwellError("give either --from or --from-transitions")
    if file is not None:
        file = _new_file(file)
    name = re.sub(r"[^\w-]", "_", file.stem) if file else None
    if foreign:
        from stepwell.importer import from_transitions

        imported = from_transitions(foreign, name)
        for note in imported.notes:
            print(note, file=sys.stderr)
        text, source = _schema_line("machine") + imported.text, None
    else:
        source = _shipped(shipped) if shipped else _TEMPLATE
        text = _copied(source, name)
    if file is None:
        print_in_utf8()
        print(text, end="")
    else:
        _create({file: text, **(_companions(source, file) if source else {})})


def _new_file(file: Path) -> Path:
    if os.path.isdir(file):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise FileError(Problem(f"{file} is a folder; name a file, as in {file / 'mine.yaml'}"))
    if file.suffix.lower() not in (".yaml", ".yml"):
        file = file.with_name(f"{file.name}.yaml")
    if file.name.lower().endswith(SUFFIXES):
        raise FileError(Problem(f"{file} is a name for scenarios; leave out '.test'"))
    if os.path.lexists(file):
        raise FileError(Problem(f"{file} is there already; choose another name"))
    return file


def _shipped(name: str) -> Path:
    from stepwell.language.shipped import MACHINES, shipped_names

    if name not in shipped_names():
        hint = suggest(name, shipped_names())
        raise FileError(Problem(f"there is no shipped machine '{name}'{hint}"))
    return MACHINES / f"{name}.yaml"


def _copied(source: Path, machine: str | None = None) -> str:
    from stepwell.tuning.writing import spelt

    text = _schema_line("scenarios" if source.name.endswith(SUFFIXES) else "machine")
    text += _SCHEMA_LINE.sub("", source.read_text(encoding="utf-8"), count=1)
    if machine is None:
        return text
    value = machine if re.fullmatch(r"\w[\w.-]*", machine) else spelt(machine)
    return _MACHINE_LINE.sub(lambda _: f"machine: {value}", text, count=1)


def _schema_line(kind: str) -> str:
    """It names the installed schema, and so holds wherever the file is moved on this computer."""
    from stepwell.language.shipped import SCHEMAS

    schema = SCHEMAS / f"{kind}.schema.json"
    is_plain = re.fullmatch(r"[\w/.-]+", str(schema))  # an editor stops reading at a space
    return f"# yaml-language-server: $schema={schema if is_plain else schema.as_uri()}\n"


def _companions(source: Path, file: Path) -> dict[Path, str]:
    """Its scenarios, and its parts and children, since the params to retune may be in those."""
    from stepwell.language.chart import load_chart

    parts = {part for _, chart in load_chart(source, {}).family() for part in chart.sources}
    files = {
        file.parent / part.relative_to(source.parent): _copied(part)
        for part in sorted(parts - {source})
    }
    if (scenarios := source.with_suffix(".test.yaml")).is_file():
        files[file.with_suffix(".test.yaml")] = _copied(scenarios, file.name)
    return {path: text for path, text in files.items() if path != file}


def _create(files: dict[Path, str]) -> None:
    new = {path: text.encode() for path, text in files.items() if not os.path.lexists(path)}
    write_files(new)
    for path in files:
        if path in new:
            print(printable(f"Wrote {path}"))
        else:
            notice(f"{path} is there already, and takes the place of the shipped one")
