"""Read a YAML file into nodes, within the limits.

The tree is built from the parser's events, not by its composer, so that depth and aliases are
counted before they cost anything and no tag ever constructs an object.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from stepwell import limits
from stepwell.errors import FileError, Position, Problem, Problems
from stepwell.language.durations import parse_duration
from stepwell.language.nodes.traps import explain_syntax_error, report_cut
from stepwell.language.nodes.tree import Mapping, Node, Scalar, Sequence, is_null, scalar_at

_LINE_BREAK = re.compile(r"\r\n?|\n")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
# One that indents a key, or follows it. Anywhere else it is text.
_HARD_SPACE = re.compile(r"^[ -]*+(?:[\w-]++:(?=\xa0)|(?=\xa0[\xa0 -]*+[\w-]++:))", re.MULTILINE)
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in "str int float bool null seq map".split()}  # noqa: SIM905


def read_yaml(path: Path, problems: Problems) -> Node:
    """Raises FileError if nothing can be read; lesser faults go to `problems`."""
    return parse_yaml(read_text(path), str(path), problems)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(Problem(f"cannot read {path}: {cause}")) from None
    if len(data) > limits.FILE_BYTES:
        message = f"the file is over the limit of {limits.FILE_BYTES:,} bytes; split it up"
        raise FileError(Problem(message, Position(str(path))))
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8, 16 or 32, as in YAML
    except UnicodeDecodeError as error:
        at = _position_after(data[: error.start].decode(errors="replace"), str(path))
        raise FileError(
            Problem("this character is not UTF-8; save the file as UTF-8", at)
        ) from None


def parse_yaml(text: str, file: str, problems: Problems) -> Node:
    if control := _CONTROL.search(text):
        message = f"YAML does not allow the character {control.group()!r}; remove it"
        raise FileError(Problem(message, _position_after(text[: control.start()], file)))
    if "\xa0" in text and (space := _HARD_SPACE.search(text)):
        message = "this is a non-breaking space, as web pages have; replace each by a plain space"
        raise FileError(Problem(message, _position_after(text[: space.end()], file)))
    try:
        builder = _Builder(text, file)
        root = builder.build(YAML(typ="safe").parse(text))
    except (YAMLError, ValueError):
        # The fast C parser refuses a little of YAML 1.2, so the Python one has the last word.
        builder = _Builder(text, file)
        try:
            root = builder.build(YAML(typ="safe", pure=True).parse(text))
        except (YAMLError, ValueError, AssertionError, OverflowError) as error:
            raise FileError(builder.syntax_problem(error)) from None
    for problem in builder.problems.found:
        problems.add(problem.at, problem.message)
    return root


def _position_after(text: str, file: str) -> Position:
    lines = _LINE_BREAK.split(text)
    return Position(file, len(lines), len(lines[-1]) + 1)


@dataclass(slots=True)
class _Open:
    """A collection that is being read."""

    node: Sequence | Mapping
    items: list[Node]
    anchor: str | None
    in_flow: bool
    nodes_before: int
    height: int = 1


class _Builder:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.lines = _LINE_BREAK.split(text)
        self.is_json = text.lstrip().startswith("{")
        self.problems = Problems()
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # each with its size and height
        self.stack = [_Open(Sequence(), [], None, False, 0)]
        self.nodes = self.aliased = 0

    def build(self, stream: Iterable[Any]) -> Node:
        for event in stream:
            if isinstance(event, events.ScalarEvent):
                self.add(self.scalar(event), event.anchor, size=1, height=0)
                self.nodes += 1
            elif isinstance(event, events.CollectionStartEvent):
                self.open(event)
            elif isinstance(event, events.CollectionEndEvent):
                self.close()
            elif isinstance(event, events.AliasEvent):
                self.alias(event)
        documents = [node for node in self.stack[0].items if node != "" or not is_null(node)]
        if len(documents) > 1:
            message = "a second YAML document starts here; remove the '---' or split the file"
            raise FileError(Problem(message, documents[1].at))
        return documents[0] if documents else scalar_at(Position(self.file), "")

    def position(self, mark: Any) -> Position:
        text = self.lines[mark.line] if mark.line < len(self.lines) else ""
        return Position(self.file, mark.line + 1, mark.column + 1, text)

    def scalar(self, event: Any) -> Scalar:
        text = event.value
        if event.style == '"' and not text.isascii():  # JSON escapes an emoji as two halves
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        scalar = scalar_at(self.position(event.start_mark), text)
        if event.style:  # JSON has no way to write a duration but in quotes
            scalar.plain = self.is_json and parse_duration(scalar) is not None
        if self.stack[-1].in_flow:
            scalar.in_flow = True
        if event.end_mark.line != event.start_mark.line:
            scalar.lines = tuple(self.lines[event.start_mark.line : event.end_mark.line + 1])
        if event.ctag is not None:
            scalar.plain = self.check_tag(event, scalar.at) != "tag:yaml.org,2002:str"
        return scalar

    def check_tag(self, event: Any, at: Position) -> str:
        tag = str(event.tag)
        if tag not in _CORE_TAGS:
            message = f"YAML takes '{tag}' for a tag, and tags are not allowed; for ! write 'not'"
            raise FileError(Problem(message, at))
        return tag

    def open(self, event: Any) -> None:
        node = Mapping() if isinstance(event, events.MappingStartEvent) else Sequence()
        node.at = self.position(event.start_mark)
        if event.ctag is not None:
            self.check_tag(event, node.at)
        self.check_depth(1, node.at)
        self.stack.append(_Open(node, [], event.anchor, bool(event.flow_style), self.nodes))
        self.nodes += 1

    def close(self) -> None:
        done = self.stack.pop()
        if isinstance(done.node, Mapping):
            self.fill(done.node, done.items)
        else:
            done.node.extend(done.items)
        self.add(done.node, done.anchor, self.nodes - done.nodes_before, done.height)

    def alias(self, event: Any) -> None:
        at = self.position(event.start_mark)
        if event.anchor not in self.anchors:
            message = f"no anchor &{event.anchor} is complete before this alias; quote a plain *"
            raise FileError(Problem(message, at))
        node, size, height = self.anchors[event.anchor]
        self.nodes += size
        self.aliased += size
        if self.aliased > limits.ALIAS_NODES:
            message = f"aliases expand past the limit of {limits.ALIAS_NODES:,} nodes; use fewer"
            raise FileError(Problem(message, at))
        self.check_depth(height, at)
        self.add(node, None, size, height)

    def add(self, node: Node, anchor: str | None, size: int, height: int) -> None:
        if anchor:
            self.anchors[anchor] = (node, size, height)
        parent = self.stack[-1]
        parent.items.append(node)
        if height >= parent.height:
            parent.height = height + 1

    def check_depth(self, height: int, at: Position) -> None:
        if len(self.stack) - 1 + height > limits.NESTING:
            message = f"this is nested past the limit of {limits.NESTING} levels; flatten it"
            raise FileError(Problem(message, at))

    def fill(self, mapping: Mapping, items: list[Node]) -> None:
        written: dict[Scalar, Position] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, Scalar):
                self.problems.add(key.at, "a key must be a name; quote it if it has brackets")
            elif key == "<<" and key.plain:
                self.merge(mapping, value)
            elif key in written:
                message = f"'{key}' is already given on line {written[key].line}; keep only one"
                self.problems.add(key.at, message)
            else:
                written[key] = key.at
                mapping[key] = value

    def merge(self, mapping: Mapping, value: Node) -> None:
        for source in value if isinstance(value, Sequence) else [value]:
            if not isinstance(source, Mapping):
                self.problems.add(source.at, "'<<' merges a mapping, or a list of mappings")
                continue
            for key, item in source.items():
                mapping.setdefault(key, item)

    def syntax_problem(self, error: Exception) -> Problem:
        if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
            return Problem(f"this is not valid YAML: {error}", Position(self.file))
        at = self.position(error.problem_mark)
        cuts = Problems()
        for item in (item for level in self.stack for item in level.items):
            if item.at.line == at.line and isinstance(item, Scalar) and report_cut(item, cuts):
                return cuts.found[0]
        message = explain_syntax_error(at, str(error.problem))
        if error.context_mark is not None and error.context_mark.line + 1 != at.line:
            message += f" ({error.context} from line {error.context_mark.line + 1})"
        return Problem(message, at)
