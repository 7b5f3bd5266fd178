"""What a watchdog's run has to say: briefly after each observation, and in full when asked."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stepwell import Emit, Run

log = logging.getLogger("stepwell.watchdog")

_LEVELS = {"LOW": logging.INFO, "MEDIUM": logging.WARNING, "HIGH": logging.ERROR}


@dataclass(frozen=True, slots=True)
class Anomaly:
    """An anomaly that stands, as it was when it started or last worsened."""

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


def advice(run: Run, emitted: Sequence[Emit] = ()) -> Advice:
    context = run.context
    actions = [emit.data["action"] for emit in emitted if emit.name == "action"]
    return Advice(
        actions=tuple(dict.fromkeys(actions)),
        stuck=bool(context["ladder"]),
        tier=context["tier"],
        confidence=round(context["confidence"], 1),
        check_every=float(context["check_every"] * context["check_scale"]),
        anomalies=tuple([_anomaly(kind, **report) for kind, report in context["standing"].items()]),
        mode=context["mode"],
        sub_mode=context["sub_mode"],
        hands_off=context["hands_off"],
        emitted=tuple(emitted),
    )


def _anomaly(kind: str, threshold: float, **report: Any) -> Anomaly:
    """The threshold is rounded as it was when the anomaly was reported."""
    return Anomaly(kind, threshold=round(threshold, 1), **report)


def brief(run: Run) -> dict[str, Any]:
    """The part of `Advice` that says how things stand, as JSON data."""
    now = advice(run)
    return {
        "mode": now.mode,
        "sub_mode": now.sub_mode,
        "stuck": now.stuck,
        "tier": now.tier,
        "confidence": now.confidence,
        "check_every": now.check_every,
        "anomalies": [asdict(anomaly) for anomaly in now.anomalies],
    }


def status(run: Run, t: float) -> dict[str, Any]:
    """All that the run knows, as JSON data. `t` is its time on the host's clock."""
    context, params = run.context, run.machine.params
    stays, profiles = run.plugins["stays"], run.plugins["profiles"]
    knowledge = profiles.knowledge
    return {
        "t": t,
        **brief(run),
        "mode_confidence": context["mode_confidence"],
        "seconds": stays.length(run.now),
        "thresholds": context["lengths"] if context["name"] else {},
        "headway": context["moving"],
        "ladder": context["ladder"],
        "totals": stays.totals(run.now),
        "sequence": stays.sequence(params["memory"]["stays"]),
        "switch_rate": stays.switch_rate(params["switch_window"], run.now),
        "exits": stays.exits(),
        "profiles": {name: profiles.summary(name) for name in sorted(knowledge.profiles)},
        "breakouts": {
            name: {"tries": profiles.tries(name), "success_rate": profiles.success_rate(name)}
            for name in sorted(knowledge.outcomes)
        },
    }


def log_anomalies(emitted: Sequence[Emit]) -> None:
    for name, data, _ in emitted:
        if name == "anomaly":
            level = _LEVELS.get(data["severity"], logging.CRITICAL)
            log.log(level, "%s anomaly, %s: %s", data["type"], data["severity"], data["why"])
