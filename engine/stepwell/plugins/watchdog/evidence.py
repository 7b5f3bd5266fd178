"""What is said of each measure, when a rule on it is raised and when that clears.

No wording quotes a progress value or an action, since these reach pages that people share.
"""

from __future__ import annotations

from functools import lru_cache

from stepwell.language.durations import format_duration
from stepwell.wording import counted

_OVER = "The stay is over"
_CYCLE = "{cycle} has come round {laps} times", "The cycle is broken, or has something new in it"
_FREE = "No more time is being lost"

WORDS = {
    "time_stalled": ("No headway for {time}: {cause}", "The stall is over"),
    "time_silent": ("Nothing has been observed for {time}", "The agent is back"),
    "time_stuck": ("Stuck for {time}", "The agent is free"),
    "time_in_stay": ("{name} has lasted {time}", _OVER),
    "stay_percentile": ("{name} has lasted {time}, and is usually over within {p95}", _OVER),
    "times_p99": ("{name} has lasted {time}, and hardly ever outlasts {p99}", _OVER),
    "times_overdue": (
        "{name} has lasted {time}, and is usually over within {p95}",
        "The stay is over, or is now judged by its progress values",
    ),
    "times_budget": ("{name} has used up its {budget}", "The agent has left the mode"),
    "long_stay_points": (
        "Recent stays ran long by {value:.1f} deviations in all",
        "Stays no longer run long",
    ),
    "laps_of_two": _CYCLE,
    "laps_of_more": _CYCLE,
    "switches_a_minute": (
        "The mode changes {value:.1f} times a minute",
        "The mode changes less often, or to some purpose",
    ),
    "percent_in_one_mode": (
        "{mode} took {value:.0f}% of the last {window}",
        "The agent has moved on",
    ),
    "percent_slower": ("Steps take {value:.0f}% longer than usual", "Steps are no longer slow"),
    "percent_failed": ("{value:.0f}% of the latest actions failed", "Actions work again"),
    "stuck_this_hour": ("Being stuck has cost {time} of the hour", _FREE),
    "stuck_this_day": ("Being stuck has cost {time} of the day", _FREE),
    "stuck_this_session": ("Being stuck has cost {time} of the session", _FREE),
}

CAUSES = {
    "frozen": "the progress value stays the same",
    "circling": "the same few progress values come round",
    "barren": "no progress value is new",
}

SHORT_EPISODES = (
    "{count} episodes have all ended before a stall could show, which takes {limit}; "
    "if time is counted in steps, use the tuning `steps`, or else lower `stall_after`"
)
FRACTION = "confidence goes from 0 to 100, so {score} counts as next to none"
NOISE = (
    "the numbers in the progress values only jitter, and that counts as headway; "
    "if it is noise, set `same_within` to about {distance:.2g}"
)


@lru_cache(maxsize=64)  # A mode's limits are told again and again.
def lasting(seconds: float, step: float | None = None) -> str:
    if step:
        return counted(round(seconds / step), "step")
    return format_duration(round(seconds) if seconds >= 1 else round(seconds, 3))
