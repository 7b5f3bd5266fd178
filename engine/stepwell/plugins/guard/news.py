"""The guess at a loop: whether a call has brought anything new, however it was worded."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from stepwell.plugins.digest import digest
from stepwell.plugins.guard.phrases import Checksums, phrases_of, shape_of, wording_of
from stepwell.plugins.guard.results import Result

DIGEST_BYTES = 6
_ASKED, _REPLY = attrgetter("asked"), attrgetter("reply")
_WHOLE = attrgetter("asked", "reply", "failed")
_HALVES = attrgetter("asked", "failed"), attrgetter("reply", "failed")


class NewsConstants(NamedTuple):
    """`tool_loop`'s param `news` overrides them."""

    least_share: float = 0.25  # of new phrases, from which a result is new
    reworded: float = 0.5  # Arguments with at most this share of new words are only reworded.
    short: int = 4  # A result with no more phrases may be a mere receipt.
    passage: int = 20  # A result with more phrases, and none of them new, is old text read again.
    calls: int = 256  # that are remembered
    phrases: int = 8192  # that are remembered
    characters: int = 20_000  # The middle of a longer result is only compared whole.


class Reading(NamedTuple):
    asked: str  # the tool and the arguments
    reply: str  # the tool and the result's gist
    failed: bool
    new_args: float  # the share of new words in the arguments that have changed
    new_turn: bool


class RecentCalls(NamedTuple):
    """The latest calls. It never changes.

    Two calls are *the same* when request and reply are. Two failures of one tool are *alike* when
    either is: neither a timestamp in an error nor a reworded argument makes it news.
    """

    readings: tuple[Reading, ...] = ()  # the latest first
    seen: Checksums = Checksums()
    turn: str | None = None

    def plus(
        self, tool: str, args: Any, result: Result, turn: str | None, constants: NewsConstants
    ) -> tuple[RecentCalls, bool]:
        """With this call, and whether it is news."""
        asked, reply = names_of(tool, args, result)
        same_args = asked in map(_ASKED, self.readings)
        values, words = wording_of(tool, args, self.seen)
        # Known values in a new combination, as in the cells of a grid, are wholly new.
        new_args = round(self.seen.share_new(words), 2) if words else float(not same_args)
        is_new_turn = turn is None or turn != self.turn
        reading = Reading(asked, reply, result.signs["failure"], new_args, is_new_turn)
        phrases, shape = phrases_of(result.gist), {shape_of(result.gist)}
        later = RecentCalls(
            (reading, *self.readings[: constants.calls]),
            self.seen.plus(phrases.union(words, values, shape), constants.phrases),
            turn,
        )
        if reading.failed or (same_args and later.same_ago()):
            return later, False

        is_brief = len(phrases) <= constants.passage
        if reply in map(_REPLY, self.readings):
            # The same answer is news as another change's receipt, or briefly of another subject.
            is_receipt = result.signs["done"] or len(phrases) <= constants.short
            if is_receipt and not result.signs["nothing"]:
                return later, new_args > 0 or (result.signs["done"] and not same_args)
            return later, new_args > constants.reworded and is_brief
        # Another answer is news, unless only idle numbers moved, or it pieces old text together.
        if result.is_cut:
            return later, True
        if not same_args:
            return later, is_brief or self.seen.has_new(phrases)
        has_moved = self.seen.has_new(shape) or result.signs["progress"]
        return later, has_moved or self.seen.share_new(phrases) >= constants.least_share

    def same_ago(self) -> int:
        return _ago([*map(_WHOLE, self.readings)])

    def like_ago(self) -> int:
        if not self.readings[0].failed:
            return self.same_ago()
        agos = (_ago([*map(part, self.readings)]) for part in _HALVES)
        return min(filter(None, agos), default=0)

    def turns(self, calls: int) -> int:
        return calls - sum(not reading.new_turn for reading in self.readings[:calls])

    def in_turns(self, turns: int) -> int:
        starts = [ago for ago, each in enumerate(self.readings, 1) if each.new_turn]
        return starts[turns - 1] if 0 < turns <= len(starts) else max([turns, *starts])

    def setbacks(self, apart: int, reworded: float) -> Iterator[int]:
        """How many calls ago the latest failure came each time, at most `apart` from the next.

        A call with more new words than `reworded` is about something else, and ends them. So does
        the same call with another result.
        """
        failure, last = None, 0
        later: dict[str, str] = {}  # the reply that each request got next
        for ago, reading in enumerate(self.readings, 1):
            if reading.failed and failure in (None, reading.reply):
                if later.get(reading.asked, reading.reply) != reading.reply:
                    return
                yield ago
                if reading.new_args > reworded:
                    return
                failure, last = reading.reply, ago
            elif ago - last > apart:
                return
            later[reading.asked] = reading.reply


def names_of(tool: str, args: Any, result: Result) -> tuple[str, str]:
    """The digests of a call's request and of its reply."""
    return digest((tool, args), DIGEST_BYTES), digest((tool, result.gist), DIGEST_BYTES)


def _ago(items: list[Any]) -> int:
    """The place where the first item comes again, or 0."""
    try:
        return items.index(items[0], 1)
    except ValueError:
        return 0
