"""Break text into lines. Code is broken where a person would break it."""

from __future__ import annotations

import re

from rich.cells import chop_cells

GLUE = "\N{NO-BREAK SPACE}"  # a space at which no line is broken
INDENT = GLUE * 2

_FLAG_HALVES = re.compile("[\U0001f1e6-\U0001f1ff]*$")
# Chinese and Japanese have no spaces. A line may end after any sign, but for their punctuation.
_OPENING, _CLOSING = (
    "([「『【〈《\uff08",
    r").,:;!?\]、。」』】〉》ー々ゃゅょっャュョッ\uff09\uff0c\uff01\uff1f",
)
_SIGN = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]"
_GAP = rf" |(?<={_SIGN})(?<![{_OPENING}])(?![{_CLOSING}\u3099\u309a])"

# Kinds of space, the best to break at first, each with the share of a line that must be full.
_CODE = (
    (re.compile(r"(?<=;) "), 0.2),
    (re.compile(r" (?=(?:and|or|if|else|for) )"), 0.4),
    (re.compile(r"(?<=,) "), 0.4),
    (re.compile(r"(?<![-+*/=<>]) (?![-+*!=<>]*=|[<>/…])"), 0.4),
    (re.compile(rf"(?<!/)(?:{_GAP})"), 0.3),
)
_PROSE = ((re.compile(_GAP), 0.3),)
_SLACK = 4  # columns by which a last line may run over, rather than leave a stub


def wrapped(text: str, columns: int, *, is_prose: bool = False) -> list[str]:
    """Code gets a hanging indent. A name is broken only if it is twice as long as a line."""
    lines, indent = [], "" if is_prose else INDENT
    while len(text) > fitting(text, columns + _SLACK) and (
        at := _break_in(text, columns, is_prose)
    ):
        lines.append(text[:at])
        text = indent + text[at:].removeprefix(" ")
    return [*lines, text] if text.strip() else lines


def fitting(text: str, columns: int) -> int:
    """How many characters fill these columns. It never ends inside what is drawn as one sign."""
    if text.isascii():
        return min(len(text), columns)
    end = len(chop_cells(text[: 16 * columns], columns)[0])
    return end - len(_FLAG_HALVES.findall(text, 0, end)[0]) % 2  # which rich takes for two signs


def _break_in(text: str, columns: int, is_prose: bool) -> int | None:
    room, most = fitting(text, columns), fitting(text, 2 * columns)
    for kind, share in _PROSE if is_prose else _CODE:
        gaps = [found.start() for found in kind.finditer(text, int(room * share), room + 8)]
        if near := [at for at in gaps if at <= room]:
            return near[-1]
    if (at := text.find(" ", room, most)) > 0:
        return at
    return most if len(text) > most else None
