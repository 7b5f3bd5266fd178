"""What the `measures` plugin goes by: some of the watchdog's params, and its own constants."""

from __future__ import annotations

from math import ceil
from typing import Any, NamedTuple


class Constants(NamedTuple):
    """The watchdog's param `estimator` overrides any of these. Times are seconds."""

    # Progress values
    values_kept: int = 1000  # changes of value that are remembered
    values_archived: int = 10_000  # those before are known only if they come in order again
    company: int = 3  # unknown values on end that are believed
    junk_share: float = 0.25  # lone new values in more of the rows than this are headway
    blind_after: float = 120  # rows without a value for this long end the evidence
    pace_steps: float = 60  # steps that make the recent pace

    # Stalls
    longest_rest: float = 60  # between two reviews, during steady headway
    circling_share: float = 0.866  # of the mode's limit, for going round a loop
    wandering_share: float = 2.0  # of the mode's limit, for wandering over known ground
    loop_leaks: int = 3  # new values that do not excuse a loop
    loop_release: float = 0.6  # the share of the visits or switches that keeps it a loop
    restless: float = 6.0  # changes of mode a minute that count as a loop
    least_rows: int = 3  # no stall, and no failed break-out, on fewer rows
    longest_row: float = 225 / 8  # a slower agent gets as many rows as if they took this long
    way_out_after: float = 60  # a stalled agent that gets somewhere else is on its way for so long

    # Fitting a mode's stall limit to its droughts, the stretches without a new value
    least_share: float = 0.2  # of `stall_after`, unless `fit.least` is given
    most_share: float = 2.4  # of `stall_after`, unless `fit.most` is given
    block: float = 120  # the longest drought in each such block of play is kept
    blocks: int = 40  # blocks that are kept
    lower_after: int = 5  # blocks that are needed before a limit is lowered
    lower_to: float = 4.0  # a limit need be no more than this many times the longest drought
    caution: float = 30.0  # added to that, divided by the blocks
    common: int = 3  # a drought is common if this many blocks had one as long
    raise_to: float = 1.25  # a limit is at least this many times a common drought
    ending_share: float = 0.5  # unless fewer of the long droughts end by themselves
    helped: float = 10  # one that ends this soon after a break-out did not end by itself

    # Lengths of stays
    stays_learned: float = 150  # stays that a profile averages over
    rare: float = 97.5  # no stay is overdue before this percentile,
    very_rare: float = 99.9  # and every stay is overdue after this one.
    patience: float = 360  # Between the two, it is overdue after this long.
    least_long: float = 15  # no shorter stay is long
    least_overdue: float = 30
    extreme: float = 3.0  # a stay this many times overdue is not learned,
    believe_after: int = 3  # unless so many before it were overdue too
    trend_clip: float = 2.0  # each stay adds its deviations, at most these,
    trend_slack: float = 0.45  # less these,
    trend_most: float = 10.0  # to a sum that stops here

    # Patterns among the stays
    longest_cycle: int = 6  # stays in a lap
    steady_laps: int = 6  # so many laps are of even length
    steady_wobble: float = 0.55  # if their logarithms deviate by less than this
    uneven_lap: float = 0.5  # what a lap of uneven length counts for
    lap_overrun: float = 3.0  # a stay this many laps long has left the cycle
    trap_laps: float = 6.0  # stays in such a cycle are not learned
    switch_window: float = 300
    sticky_window: float = 1800

    # What the host reports
    action_window: int = 20  # the latest actions that are kept and judged
    actions_last: float = 300  # how long they count, unless another comes
    score_lasts: float = 60  # the same for the host's own confidence
    short_episodes: int = 5  # the host is told if its first so many are too short
    history: int = 50  # break-outs, and changes of tier, that are kept

    @classmethod
    def overridden(cls, changes: dict[str, float]) -> Constants:
        """A value that no estimate could be made with becomes the nearest that can."""
        usable: dict[str, Any] = {}
        for name, value in changes.items():
            least, most = _BOUNDS.get(name, (0.001, 1e6))
            value = min(max(value, least), most)
            is_count = cls.__annotations__[name].__forward_arg__ == "int"
            usable[name] = ceil(value) if is_count else value
        return cls(**usable)


_BOUNDS = {
    "values_archived": (0, 1e6),
    "loop_leaks": (0, 32),
    "pace_steps": (1, 1e6),
    "stays_learned": (2, 1e6),
    "rare": (1, 99.999),
    "very_rare": (1, 99.999),
    "longest_cycle": (2, 20),
}


class Given(NamedTuple):
    """The watchdog's params of the same names."""

    stall_after: float = 225
    review_every: float = 15
    learning: bool = True
    adaptive_thresholds: bool = True
    sequence_check: bool = True
    same_within: float = 0
    cumulative_limit: float = 0
    loop_visits: float = 5
    fit: dict[str, float | None] = {}  # noqa: RUF012 (never changed in place)
    estimator: dict[str, float] = {}  # noqa: RUF012
