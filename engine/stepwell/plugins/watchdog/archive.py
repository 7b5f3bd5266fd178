"""Progress values that have left the log, in their order: four bytes for each.

They are known only if they come in that order again. So a long cycle is recognised, and an agent
that walks back over ground from long ago is not taken for stuck.
"""

from __future__ import annotations

from array import array
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Iterable
from zlib import crc32


class Archive:
    """It never changes. `text` has the checksums, the oldest first, as a snapshot holds them."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._sums = b64decode(text)
        self._sorted = array("I", sorted(array("I", self._sums)))

    def __contains__(self, value: str) -> bool:
        sums, [wanted] = self._sorted, array("I", _sum(value))
        place = bisect_left(sums, wanted)
        return place < len(sums) and sums[place] == wanted

    def came_after(self, value: str, others: Iterable[str], within: int) -> bool:
        """Whether the value last came `within` so many steps after one of the others."""
        place = max(0, self._sums.rfind(_sum(value)))
        before = self._sums[max(0, place - 4 * within) : place]
        return any(_sum(other) in before for other in others)

    def plus(self, values: Iterable[str], keep: int) -> Archive:
        sums = self._sums + b"".join(map(_sum, values))
        return Archive(b64encode(sums[-4 * keep :] if keep else b"").decode())


def _sum(value: str) -> bytes:
    return crc32(value.encode(errors="surrogatepass")).to_bytes(4, "little")
