"""Names as people type them: `Sub Mode`, `sub-mode` and `subMode` are all `sub_mode`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

# Only units that change no number are dropped: `t (ms)` must not pass for `t`.
_IGNORED = re.compile(r"[(\[](?:s|sec|seconds|%)[)\]]\s*$|[\s_\ufeff]+|(?<=\w)-(?=\w)")


def fold(name: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", name).casefold())


class Names:
    """Finds the one known name that a spelling stands for."""

    def __init__(self, known: Iterable[str]) -> None:
        self.known = dict.fromkeys(known)
        self._folded: dict[str, str | None] = {}
        for name in self.known:
            folded = fold(name)
            self._folded[folded] = None if folded in self._folded else name

    def find(self, spelling: str) -> str | None:
        return spelling if spelling in self.known else self._folded.get(fold(spelling))

    def count(self, spellings: Iterable[str]) -> int:
        """How many of the known names are among these."""
        return len({self.find(spelling) for spelling in spellings} - {None})
