"""Python's own parser reads expressions, once durations are disguised as names.

Every disguise is as long as what it hides, so positions in the tree are positions in the file.
"""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass, field

from stepwell import limits
from stepwell.errors import Position, Problems
from stepwell.language.durations import DURATION, parse_duration
from stepwell.language.expressions.terms import Span
from stepwell.language.nodes import Scalar
from stepwell.language.nodes.traps import report_cut

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(
    rf"(?P<fstring>\b[fF](?:{STRING}))|{STRING}|(?P<blank>#[^\n]*|[\n\r\t\xa0])"
    rf"|(?P<duration>(?<![\w.]){DURATION.pattern}(?![\w.]))"
)
_FIELD = re.compile(r"\{\{|\{([^{}:]*)")  # the part of an f-string's field before its format
_LET = re.compile(r"\s*let\s+\w+\s*=(?!=)")
_IN = re.compile(r"\bin\b")
_MAY_WARN = re.compile(r"\\|[0-9][a-z]")
_RARE_LETTERS = 0x3400
_HINTS = {
    r"&&": "write 'and' for &&",
    r"\|\|": "write 'or' for ||",
    r"===|!==": "compare with == or !=",
    r"!(?!=)": "write 'not' for !",
    r"\+\+|--$": "write += 1 or -= 1",
    r"\?": "write a choice as: x if condition else y",
    r"[\u2018\u2019\u201c\u201d]": "use straight quotes",
    r"\bevent\.(from|in|is|if|for|class|pass|return)\b": 'write such a field as event["name"]',
    r"(?<![\w.])[0-9.]+ ?(?!(?:and|or|if|else|in|not|for)\b|e[-+0-9])[a-zA-Z]+": (
        "durations are written 500ms, 2s, 5min, 1h30min or 1d"
    ),
}


@dataclass
class ParsedText:
    """The text of one expression or action, and its syntax tree."""

    text: Scalar
    is_let: bool = False
    body: list[ast.stmt] = field(default_factory=list)
    durations: dict[str, float] = field(default_factory=dict)  # by disguise
    _parsed: bytes = b""
    _indent: int = 0

    def position(self, node: ast.expr | ast.stmt | ast.keyword) -> Position:
        return self.text.position(self._offset(node.col_offset))

    def span(self, node: ast.expr) -> Span:
        start, end = self._offset(node.col_offset), self._offset(node.end_col_offset or 0)
        return Span(self.text, start, end)

    def _offset(self, column: int) -> int:
        return self._indent + len(self._parsed[: max(column, 0)].decode(errors="ignore"))

    def _disguise(self, token: re.Match[str]) -> str:
        text = token.group()
        if token["blank"]:
            return " " * len(text)
        if token["fstring"]:
            return _FIELD.sub(lambda part: _TOKEN.sub(self._disguise, part.group()), text)
        if token["duration"]:
            name = chr(_RARE_LETTERS + len(self.durations)).ljust(len(text), "_")
            self.durations[name] = float(parse_duration(text) or 0)
            return name
        return text


def parse(text: Scalar, problems: Problems, is_loop: bool = False) -> ParsedText:
    """If the text is broken, that is reported and the source has an empty body.

    `let x = 1` is read as an assignment, and so is a loop's `x in items`.
    """
    source = ParsedText(text, is_let=bool(_LET.match(text)))
    if len(text) > limits.EXPRESSION_CHARACTERS:
        limit = f"{limits.EXPRESSION_CHARACTERS:,} characters"
        problems.add(text.at, f"this expression is over the limit of {limit}; split it up")
        return source
    disguised = _TOKEN.sub(source._disguise, text)
    if source.is_let:
        disguised = disguised.replace("let", "   ", 1)
    if is_loop:
        disguised = _IN.sub("= ", disguised, count=1)
    code = disguised.lstrip()
    source._indent, source._parsed = len(disguised) - len(code), code.encode(errors="replace")
    try:
        source.body = _parse_quietly(code)
    except SyntaxError as error:
        if not report_cut(text, problems):
            offset = min(source._indent + max((error.offset or 1) - 1, 0), len(text))
            problems.add(text.position(offset), _explain(error, code, text))
    except (RecursionError, MemoryError, ValueError):
        problems.add(text.at, "this expression is nested too deeply to read; simplify it")
    else:
        if not source.body:
            problems.add(text.at, "an expression is missing here")
    return source


def _parse_quietly(code: str) -> list[ast.stmt]:
    """With no file name, since after a syntax error Python would try to read that file."""
    if not _MAY_WARN.search(code):
        return ast.parse(code, "").body
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code, "").body


def _explain(error: SyntaxError, code: str, text: str) -> str:
    bare = re.sub(STRING, '""', code)
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, bare)]
    if "\n" in text.strip():
        hints.insert(0, "several actions go in a list, one to an item")
    cause = re.sub(r" \(detected at line \d+\)|\.? Perhaps .*|\.? Maybe .*", "", error.msg)
    return f"cannot read this expression: {cause}" + "".join(f"; {hint}" for hint in hints[:1])
