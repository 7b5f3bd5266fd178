"""Write a tuning down: as a tuning file, or into the machine's own files.

A machine's file is never written anew from its data. Only the characters of the values that change
are replaced, so comments, layout and line ends stay as they were.
"""

from __future__ import annotations

import codecs
import json
import re
import stat
from collections.abc import Iterator, Sequence
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode

from stepwell.errors import FileError, Position, Problem, StepwellError
from stepwell.language.durations import Duration, format_duration
from stepwell.language.nodes import Scalar, read_text, to_value
from stepwell.language.nodes.tree import to_key
from stepwell.language.shipped import MACHINES
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import Param, effective_params, tuning_of
from stepwell.tuning.sweep.job import mirror, sources_of, under

_WORD = re.compile(r"[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)*")
_COMMENT_GAP = re.compile(r"[^#\r\n]*?( {2,})#")
_INSTEAD = "write a tuning file with -o instead"


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


def spelt(value: Any, quote: bool = False) -> str:
    """As YAML on one line. With `quote`, text is quoted even where it need not be."""
    if isinstance(value, Duration):
        return format_duration(value)
    if isinstance(value, list):
        return f"[{', '.join(spelt(item, quote) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{spelt(key, quote)}: {spelt(item, quote)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, str) and not quote and _WORD.fullmatch(value):
        return value if to_value(Scalar(value)) == value else f'"{value}"'
    if isinstance(value, float) and not isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    return json.dumps(value, ensure_ascii=False)


def tuning_file(machine: Machine, remarks: Sequence[str]) -> bytes:
    lines = [f"# {' '.join(remark.split())}" for remark in remarks]
    lines += [f"{name}: {spelt(value)}" for name, value in tuning_of(machine).items()]
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def with_new_defaults(machine: Machine) -> dict[Path, bytes]:
    """The files that change if this tuning becomes the default. Raises FileError if it cannot."""
    params = effective_params(machine)
    sources = {path: text for _, c in machine.chart.family() for path, text in c.sources.items()}
    edits: dict[Path, set[TextEdit]] = {}
    for param in map(params.__getitem__, tuning_of(machine)):
        assert param.declared.at is not None
        for at in [each.at for each in param.given] or [param.declared.at]:
            path = Path(at.file).resolve()
            _require_editable(path, machine, sources[path])
            edits.setdefault(path, set()).update(_edits_for(param, at, sources[path]))
    files = {path: encoded_like(path, _edited(sources[path], edits[path])) for path in edits}
    _require_same_effect(machine, files)
    return files


def with_data(text: str, old: dict[Any, Any], new: dict[Any, Any]) -> str:
    """A YAML mapping that holds `old`, edited to hold `new`."""
    root = YAML(typ="safe", pure=True).compose(text)
    if not isinstance(root, MappingNode):  # only comments, so far
        end = _line_break(text)
        lines = (f"{spelt(key)}: {spelt(value)}{end}" for key, value in new.items())
        return text + end * (text[-1:] not in "\n") + "".join(lines)
    changes = _changes if root.flow_style else _entry_changes
    return _edited(text, set(changes(root, old, new, text)))


def near(path: Path) -> Path:
    """The path relative to the working folder, if it lies below that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _require_editable(path: Path, machine: Machine, loaded: str) -> None:
    is_checkout = (MACHINES.parent / "pyproject.toml").is_file()
    is_own = is_checkout and machine.chart.path.resolve().is_relative_to(MACHINES)
    if path.is_relative_to(MACHINES) and not is_own:
        message = f"{path} is Stepwell's own; copy it with `stepwell new --from`, or {_INSTEAD}"
        raise FileError(Problem(message))
    if read_text(path) != loaded:
        raise FileError(Problem(f"{path} was edited meanwhile, and is left as it is"))
    if not path.stat().st_mode & stat.S_IWUSR:  # replacing the file would ignore that
        raise FileError(Problem(f"{path} is read-only; make it writable, or {_INSTEAD}"))


def _edits_for(param: Param, at: Position, text: str) -> Iterator[TextEdit]:
    pairs = list(_pairs(YAML(typ="safe", pure=True).compose(text)))
    if param.given:
        node = next((value for _, value in pairs if _is_at(value, at)), None)
        if node is not None:
            yield _replace(node, _as_expression(param.value), text)
        return
    node = next((value for key, value in pairs if _is_at(key, at)), None)
    if isinstance(node, MappingNode):
        node = next((value for key, value in node.value if key.value == "default"), node)
    if node is not None:
        yield from _changes(node, param.declared.default, param.value, text)


def _as_expression(value: Any) -> str:
    text = spelt(value, quote=True)
    return text if isinstance(value, int | float) else "'" + text.replace("'", "''") + "'"


def _pairs(node: Node) -> Iterator[tuple[Node, Node]]:
    for key, value in node.value if isinstance(node, MappingNode) else ():
        yield key, value
        yield from _pairs(value)


def _is_at(node: Node, at: Position) -> bool:
    return (node.start_mark.line + 1, node.start_mark.column + 1) == (at.line, at.column)


def _changes(node: Any, old: Any, new: Any, text: str) -> Iterator[TextEdit]:
    """A table keeps its layout for as long as its entries can be changed one by one."""
    if old == new:
        return
    is_mapping = isinstance(node, MappingNode) and isinstance(old, dict) and isinstance(new, dict)
    is_list = isinstance(node, SequenceNode) and isinstance(old, list) and isinstance(new, list)
    is_row = isinstance(node, SequenceNode) and isinstance(old, dict) and isinstance(new, dict)
    if is_mapping and node.value and (old.keys() <= new.keys() or (new and not node.flow_style)):
        yield from _entry_changes(node, old, new, text)
    elif is_row:  # its fields are given in order, and those left out stay so if they can
        count = max(
            n + 1 for n, key in enumerate(new) if n < len(node.value) or old[key] != new[key]
        )
        yield from _changes(node, [*old.values()][: len(node.value)], [*new.values()][:count], text)
    elif is_list and (len(old) == len(new) or (new and not node.flow_style)):
        for item, before, after in zip(node.value, old, new, strict=False):
            yield from _changes(item, before, after, text)
        if len(old) != len(new):
            yield _resize(node, new, text)
    elif isinstance(node, ScalarNode) or node.flow_style:
        # `1` in the place of `0.5` would turn the param into one that takes whole numbers only.
        has_point = type(old) is float and type(new) is int and "." in node.value
        is_quoted = getattr(node, "style", None) in ("'", '"')
        yield _replace(node, spelt(float(new) if has_point else new, is_quoted), text)
    else:
        yield TextEdit(node.start_mark.index, _end_of_line(node, text), f"  {spelt(new)}")


def _entry_changes(
    node: Any, old: dict[Any, Any], new: dict[Any, Any], text: str
) -> Iterator[TextEdit]:
    """New entries go last, as they do in a tuning, since that may be the order of states."""
    written = {to_key(Scalar(key.value)): (key, value) for key, value in node.value}
    for name, (key, value) in written.items():
        if name in new:
            yield from _changes(value, old.get(name), new[name], text)
        elif name in old:
            above = text[: key.start_mark.index].rstrip(" ").removesuffix("\n").rstrip("\r")
            yield TextEdit(len(above), _end_of_line(value, text), "")
    added = [
        f"{spelt(name)}: {spelt(value)}"
        for name, value in new.items()
        if name not in written and (name not in old or value != old[name])
    ]
    key, last = node.value[-1]
    gap = ", " if node.flow_style else _line_break(text) + " " * key.start_mark.column
    end = last.end_mark.index if node.flow_style else _end_of_line(last, text)
    if added:
        yield TextEdit(end, end, gap + gap.join(added))


def _replace(node: Node, new: str, text: str) -> TextEdit:
    start, end = node.start_mark.index, node.end_mark.index
    end = start + len(text[start:end].rstrip())
    anchor = re.match(r"(&\S+\s+)?", text[start:end])
    return TextEdit(start + (anchor.end() if anchor else 0), end, " " * (start == end) + new)


def _resize(block: Any, new: list[Any], text: str) -> TextEdit:
    """A list with an item on each line gains or loses lines at its end."""
    kept, last = block.value[: len(new)][-1], block.value[-1]
    dash = text.rindex("-", 0, block.value[0].start_mark.index)
    lead = _line_break(text) + text[text.rfind("\n", 0, dash) + 1 : dash] + "- "
    added = "".join(lead + spelt(item) for item in new[len(block.value) :])
    return TextEdit(_end_of_line(kept, text), _end_of_line(last, text), added)


def _end_of_line(node: Any, text: str) -> int:
    """Of a node's last value. A block's own end mark lies at the next key."""
    while not isinstance(node, ScalarNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    end = len(text[: node.end_mark.index].rstrip())
    return end + len(re.split("[\r\n]", text[end:], maxsplit=1)[0])


def _line_break(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _edited(text: str, edits: set[TextEdit]) -> str:
    # Of two insertions at one place, the one that is indented less belongs after the other.
    for start, end, new in sorted(edits, key=lambda e: (*e[:2], -_indent(e.text)), reverse=True):
        rest = text[end:]
        if "\n" not in new + text[start:end] and (gap := _COMMENT_GAP.match(rest)):
            width = max(2, len(gap[1]) + end - start - len(new))  # the comment keeps its column
            rest = rest[: gap.start(1)] + " " * width + rest[gap.end(1) :]
        text = text[:start] + new + rest
    return text


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def encoded_like(path: Path, text: str) -> bytes:
    old = path.read_bytes()
    if old.startswith(codecs.BOM_UTF16_BE):  # Python would write this computer's byte order
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(json.detect_encoding(old))


def _require_same_effect(machine: Machine, files: dict[Path, bytes]) -> None:
    """Load the edited files elsewhere. An anchor, say, can carry an edit to another param."""
    originals = {path: path.read_bytes() for path in sources_of(machine.chart)}
    with TemporaryDirectory(prefix="stepwell-") as folder:
        mirror((originals | files).items(), Path(folder))
        path = under(Path(folder), machine.chart.path.resolve())
        try:
            edited = Machine.read(path, machine.blueprint.hosts)
        except StepwellError:
            raise FileError(Problem(f"the machine would not load so edited; {_INSTEAD}")) from None
    actual = effective_params(edited)
    for name, param in effective_params(machine).items():
        if (param.value, param.declared.type) != (actual[name].value, actual[name].declared.type):
            cause = "as when it shares an anchor, or its part is used twice"
            message = f"no edit in place gives '{name}' its right value, {cause}"
            raise FileError(Problem(f"{message}; {_INSTEAD}", param.declared.at))
    for (_, old), (_, new) in zip(machine.chart.family(), edited.chart.family(), strict=True):
        if old.context != new.context:
            raise FileError(Problem(f"an anchor would carry the edit to the context; {_INSTEAD}"))
