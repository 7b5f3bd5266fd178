"""What a result says, once what changes by itself is left out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from stepwell.plugins.digest import hashed
from stepwell.plugins.guard.rules import is_named
from stepwell.plugins.guard.texts import found, masked, parsed, text_of, without

_QUOTED_WORDS = 3  # An argument of so many words is known in a complaint without quotation marks.


class Signs(dict[str, bool]):
    """Which signs a text shows. Each is sought when it is first asked for, as most never are."""

    def __init__(self, patterns: dict[str, list[str]], text: str) -> None:
        self._patterns, self._text = patterns, text

    def __missing__(self, sign: str) -> bool:
        patterns = self._patterns.get(sign, ())
        self[sign] = found(patterns, self._text)
        if self[sign] and sign == "failure":
            self[sign] = found(patterns, without(self._patterns.get("harmless", ()), self._text))
        return self[sign]


class Result(NamedTuple):
    signs: dict[str, bool]
    outcome: str  # without its noise; two calls are a repeat only if this is the same
    gist: str  # without anything that a mask knows, for guesses
    is_cut: bool = False  # its middle was not read


def read_result(
    args: Any, result: Any, error: Any, *,
    masks: dict[str, str], noise: dict[str, list[str]], signs: dict[str, list[str]], length: int,
) -> Result:  # fmt: skip
    said = [parsed(result), error if error and error is not True else None]
    text, middle = _ends("\n".join(filter(None, map(text_of, said))), length)
    shown = Signs(signs, text)
    shown["failure"] = bool(error) or shown["failure"]
    if shown["hash"]:
        return Result(shown, text, text)

    noisy = [*noise["always"], *(noise["in_failures"] if error else ())]
    outcome = masked((masks[name] for name in masks if name in noisy), text)
    if shown["failure"] or shown["nothing"]:
        gist = masked(masks.values(), _unquoted(text, args))
    else:
        gist = masked((masks[name] for name in masks if name not in noisy), outcome)
    return Result(shown, outcome + middle, gist + middle, bool(middle))


def heeded(args: Any, ignored: Sequence[str]) -> Any:
    """The other arguments. If there are none, the ignored are what the call is about, and stay."""
    if not isinstance(args, dict):
        return args
    return {name: args[name] for name in args if not is_named(name, ignored)} or args


def _unquoted(text: str, args: Any) -> str:
    """A complaint without the arguments that it quotes, which would make each one look new."""
    values = args.values() if isinstance(args, dict) else [args]
    for value in sorted((each for each in values if isinstance(each, str)), key=len, reverse=True):
        if len(value.split()) >= _QUOTED_WORDS:
            text = text.replace(value, "")
        for left, right in ("''", '""', "``", "[]"):
            text = text.replace(left + value + right, left + right)
    return text


def _ends(text: str, length: int) -> tuple[str, str]:
    """At most `length` characters from the two ends, and the digest of what lies between."""
    if len(text) <= length:
        return text, ""
    start = text.rfind("\n", 0, length // 2) + 1 or length // 2
    end = text.find("\n", -length // 2) + 1 or -length // 2
    return text[:start] + text[end:], f"\n{hashed(text[start:end])}"
