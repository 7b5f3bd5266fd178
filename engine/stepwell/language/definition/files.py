"""Read machine files, and merge in the files that they include."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepwell import limits
from stepwell.errors import FileError, Problems
from stepwell.language.definition.models import MachineDef
from stepwell.language.definition.sections import Section
from stepwell.language.nodes import Mapping, Scalar, read_text
from stepwell.language.nodes.reader import parse_yaml
from stepwell.language.shipped import locate


class Definition(NamedTuple):
    """A machine or a part as written, with the text of each file that went into it."""

    path: Path
    body: MachineDef
    sources: dict[Path, str]


class Files:
    """The files of one machine. Each is read once, however often a chart is built from them."""

    def __init__(self) -> None:
        self._definitions: dict[Path, Definition] = {}
        self._texts: dict[Path, str] = {}  # by the path as found, since a link may be repointed
        self._found: dict[tuple[str, Path], Path] = {}

    def find(self, name: Scalar, problems: Problems) -> Path | None:
        """The file for a name, as seen from the file in which it was written."""
        asked = str(name), Path(name.at.file)
        if asked not in self._found:
            try:
                self._found[asked] = locate(*asked)
            except FileError as error:
                problems.add(name.at, error.problems[0].message)
        return self._found.get(asked)

    def definition(self, path: Path, problems: Problems) -> Definition:
        """Raises FileError if there is nothing to go on with; other faults go to `problems`."""
        if path not in self._definitions:
            sources: dict[Path, str] = {}
            bodies = self._read(path, sources, (), problems)
            self._definitions[path] = Definition(path, _merged(bodies, problems), sources)
        return self._definitions[path]

    def are_unchanged(self) -> bool:
        """Whether the same names would lead to the same texts now."""
        try:
            return all(locate(*asked) == path for asked, path in self._found.items()) and all(
                read_text(path) == text for path, text in self._texts.items()
            )
        except FileError:
            return False

    def _read(
        self, path: Path, sources: dict[Path, str], including: tuple[Path, ...], problems: Problems
    ) -> list[MachineDef]:
        sources[path.resolve()] = self._texts[path] = text = read_text(path)
        node = parse_yaml(text, str(path), problems)
        if not isinstance(node, Mapping):
            message = "a machine file is a mapping, with keys such as machine and states"
            problems.add(node.at, message)
            problems.raise_any()
        bodies = [MachineDef.read(node, problems)]
        including += (path.resolve(),)
        for name in bodies[0].include:
            if (included := self.find(name, problems)) is None:
                problems.raise_any()  # without the file, most names in this one would be unknown
            elif included.resolve() in including:
                problems.add(name.at, f"'{name}' includes itself in the end; remove one include")
            elif len(including) > limits.INCLUDE_DEPTH:
                limit = f"{limits.INCLUDE_DEPTH} levels"
                problems.add(name.at, f"includes go past the limit of {limit}")
            elif included.resolve() not in sources:
                bodies += (read := self._read(included, sources, including, problems))
                if read[0].takes or read[0].gives:
                    problems.add(name.at, f"'{name}' is a part; give it to a state's `use`")
        return bodies


def _merged(bodies: list[MachineDef], problems: Problems) -> MachineDef:
    def tables(sections: Sequence[Section], *names: str) -> dict[str, Any]:
        found = {name: [getattr(section, name) for section in sections] for name in names}
        given = {name: [table for table in found[name] if table is not None] for name in names}
        return {name: _merged_tables(given[name], problems) for name in names if given[name]}

    former = tables([body.formerly for body in bodies], "params", "context", "states")
    merged = tables(bodies, "params", "context", "events", "emits", "define")
    merged["plugins"] = tuple(name for body in bodies for name in body.plugins)
    merged["on"] = tuple(handler for body in bodies for handler in body.on)
    merged["formerly"] = bodies[0].formerly.model_copy(update=former)
    return bodies[0].model_copy(update=merged)


def _merged_tables(tables: list[dict[Scalar, Any]], problems: Problems) -> dict[Scalar, Any]:
    merged: dict[Scalar, Any] = {}
    places = {}
    for table in tables:
        for name, item in table.items():
            if name not in merged:
                merged[name], places[name] = item, name.at
            else:
                problems.add(places[name], f"'{name}' is also declared at {name.at}; keep only one")
    return merged
