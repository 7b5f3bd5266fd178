"""What a watchdog has to say after each observation."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from stepwell.plugins.watchdog.progress import is_missing

if TYPE_CHECKING:
    from stepwell import Emit

_MOST_ACTIONS = 6
_LEAST_REPEATS = 3
_LONGEST_QUOTE = 120
_DIGEST = re.compile(r"[0-9a-f]{16,}")  # of a frame or an array, which tells a reader nothing
_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Anomaly:
    """An anomaly that stands. `value` and `why` are current."""

    type: str
    severity: str
    value: float
    threshold: float
    why: str


@dataclass(frozen=True, slots=True)
class Advice:
    """What to do now. `actions` and `emitted` are news; the rest is how things stand."""

    actions: tuple[str, ...]
    stuck: bool
    tier: str
    confidence: float
    check_every: float
    anomalies: tuple[Anomaly, ...]
    mode: str
    sub_mode: str
    hands_off: bool
    emitted: tuple[Emit, ...]
    message: str = ""
    withdrawn: str = ""


def whereabouts(place: Any, mode: str, actions: Sequence[Any], repeats: int) -> list[str]:
    """Sentences on where the agent is, and what it keeps doing."""
    is_legible = not is_missing(place) and not _DIGEST.fullmatch(str(place))
    sentences = [f"The agent is in {mode}" + f", at {_quoted(place)}" * is_legible]
    if actions and repeats >= _LEAST_REPEATS:
        sentences.append(f"It has repeated the action {_quoted(actions[-1])} {repeats} times")
    elif actions:
        latest = ", ".join(map(_quoted, actions[-_MOST_ACTIONS:]))
        sentences.append(f"Its latest actions were {latest}")
    return sentences


def _quoted(value: Any) -> str:
    text = _as_json(value)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
