"""How much of a text is new, from checksums of the words and phrases that came before."""

from __future__ import annotations

import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Set
from typing import Any, NamedTuple
from zlib import crc32

from stepwell.plugins.guard.texts import text_of

_GENERATIONS = 4
_NO_WORD = re.compile(r"[^\w\n]+")
_ASCII_NO_WORD = bytes(32 if n < 128 and _NO_WORD.match(chr(n)) else n for n in range(256))


class Checksums(NamedTuple):
    """They are kept in a few generations, the youngest first, so that an addition copies one."""

    generations: tuple[frozenset[int], ...] = (frozenset(),)

    def new(self, sums: set[int]) -> set[int]:
        return sums.difference(*map(sums.intersection, self.generations))

    def has_new(self, sums: set[int]) -> bool:
        return any(all(each not in old for old in self.generations) for each in sums)

    def share_new(self, sums: set[int]) -> float:
        return len(self.new(sums)) / len(sums) if sums else 0.0

    def plus(self, sums: Set[int], keep: int) -> Checksums:
        """With about `keep` of the latest."""
        youngest, *older = self.generations
        if len(youngest) * _GENERATIONS < keep:
            return Checksums((youngest.union(sums), *older))
        kept = [frozenset(sums)]
        for generation in self.generations:
            kept += [generation] * (sum(map(len, kept)) < keep)
        return Checksums(tuple(kept))

    def packed(self) -> list[str]:
        packed = (struct.pack(f"<{len(each)}I", *sorted(each)) for each in self.generations)
        return [b64encode(each).decode() for each in packed]

    @classmethod
    def unpacked(cls, texts: list[str]) -> Checksums:
        packed = map(b64decode, texts)
        return cls(tuple(frozenset(struct.unpack(f"<{len(it) // 4}I", it)) for it in packed))


def phrases_of(text: str) -> set[int]:
    """Each three words in a row. None spans two lines, so a page may be cut at any line."""
    spaced = text.lower() if text.isascii() else _NO_WORD.sub(" ", text.lower())
    phrases: list[Any] = []
    for line in spaced.encode().translate(_ASCII_NO_WORD).splitlines():
        if len(words := line.split()) > 3:
            phrases += zip(words, words[1:], words[2:], strict=False)
        elif words:
            phrases.append(words)
    return set(map(crc32, map(b" ".join, phrases)))


def shape_of(text: str) -> int:
    """The same for texts that differ only in their numbers."""
    return crc32(b"shape " + text.encode(errors="replace").translate(None, b"0123456789"))


def wording_of(tool: str, args: Any, seen: Checksums) -> tuple[set[int], set[int]]:
    """The arguments' values, and the words of those values that this tool has not had before."""
    texts = map(text_of, args.values() if isinstance(args, dict) else [args])
    values = {_checksum(f"{tool}={text}"): text for text in texts}
    changed = " ".join(values[value] for value in seen.new(set(values)))
    return set(values), {_checksum(f"{tool}:{word}") for word in set(changed.lower().split())}


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
