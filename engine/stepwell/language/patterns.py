"""Regular expressions and globs from a file. RE2 never backtracks, so it matches in bounded time.

One that loads but never matches lets through what it was written to stop. So the spellings that
seem to mean one thing and mean another are refused, each with the spelling that was meant.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

_ESCAPES = {"\b": r"\b", "\a": r"\a", "\x85": r"\N", "\u2029": r"\P"}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x85\u2029]")
_QUOTING = "use single quotes in YAML, and r'...' in Python"
_SLASHES = "stands between slashes; leave them out, and write (?i) to ignore case"

_MISLEADING_PATTERNS = {
    r"^/\^|((?<!\\)\$/[a-z]*|^/[^/]+/(g?i|i?g)|^/[^/]*\\s[^/]*/)\Z": _SLASHES,
    r"(?s).\n\Z": "ends with a line break; write it on one line, or as a block with `|-`",
    r"\\\\[sdw][+*]|\\\\b\Z": r"has doubled backslashes; in single quotes, write \s and \b",
    r"(?<![?\w])[A-Za-z]:(\\[A-Za-z]{3}|[\t\n\r][a-z])": r"is a Windows path; write 'C:\\Users'",
}
# These are sought with every escape and class replaced by one sign.
_ESCAPE_OR_CLASS = re.compile(r"\\Q.*?\\E|\\[pP]\w|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]", re.S)
_MISLEADING_OPERATORS = {
    r"(^|\*)\*|[/_-]\*[./§]|\w\*\.\w| \* ": r"is no glob; write .* for anything, or \. and \*",
    r"\$[A-Za-z_{]": r"has a $, which is the end of the text; write \$ for the sign",
    r" \| |\|\|": r"has a |, which means `or`; write \| for a pipe, or leave the spaces out",
    r"^[<>]=? ?[\d.]+\Z": r"cannot compare numbers; match their digits, as in '^\d{4}'",
}

_MISLEADING_GLOBS = {
    r"^\s|\s\Z|^\Z": "is empty, or has a space at one end",
    r"^\w+\(.*\)\Z": "cannot hold arguments; write {tool: Bash, args: {command: '\\brm\\b'}}",
    r"[|,]": "is one name, not a list; write an entry for each, as in [{tool: a}, {tool: b}]",
    r"(^|[_/:-])\.\*|[\\^+?(){}]|\]\*|\$\Z": "is no regular expression; write * for anything: a_*",
    r"^!": "cannot be negated; name what is meant",
}


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """It matches UTF-8 bytes. Raises ValueError with the cause."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True  # Nothing reads a group, and without them a search is quicker.
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"must be a regular expression in RE2's syntax ({cause})") from None


@lru_cache(maxsize=1024)
def check_pattern(pattern: str) -> None:
    """Raises ValueError with what to write instead."""
    _check(pattern, _MISLEADING_PATTERNS)
    _check(_ESCAPE_OR_CLASS.sub("§", pattern), _MISLEADING_OPERATORS)
    compiled(pattern)


def check_glob(name: str) -> None:
    """Likewise, for a name in which * stands for anything."""
    _check(name, _MISLEADING_GLOBS)


def _check(text: str, misleading: dict[str, str]) -> None:
    if unprintable := _UNPRINTABLE.search(text):
        escape = _ESCAPES.get(unprintable[0], "a backslash")
        raise ValueError(f"has a control character, which its quotes made of {escape}; {_QUOTING}")
    for spelling, complaint in misleading.items():
        if re.search(spelling, text):
            raise ValueError(complaint)
