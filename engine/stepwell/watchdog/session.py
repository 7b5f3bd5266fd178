"""One run of the watchdog, with all that is done around it, for the class and the command alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import isclose
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.errors import printable
from stepwell.language.values import copy_value
from stepwell.plugins.watchdog.progress import is_missing
from stepwell.watchdog.advice import Advice, Anomaly, whereabouts
from stepwell.watchdog.logs import log_news
from stepwell.watchdog.needs import fit
from stepwell.watchdog.profile_saver import Learned, ProfileSaver

if TYPE_CHECKING:
    from stepwell import Emit, Run
    from stepwell.plugins.watchdog.measures import Measures

SEVERITIES = ("LOW", "MEDIUM", "HIGH", "CRITICAL")
_MILD = SEVERITIES[:2]
_FOR_A_PERSON = {"notify", "escalate"}
_BRIEF = ("mode", "sub_mode", "stuck", "tier", "confidence", "check_every", "anomalies", "message")
_MOST_ANOMALIES = 3
_MOST_DEEDS = 5
_WORDS_LAST = 5.0  # seconds for which a stuck agent's times are current; else until a review


@dataclass
class RescueNews:
    """How break-outs stand, by what the machine `breakout` has emitted."""

    hands_off: bool = False
    check_scale: float = 1.0
    withdrawn: str = ""
    deeds: tuple[str, ...] = ()  # until the agent has been told of them

    def hear(self, name: str, data: dict[str, Any]) -> None:
        match name:
            case "controls":
                self.hands_off = data["held"]
            case "monitoring":
                self.check_scale = data["scale"]
            case "withdrew" | "resumed":
                self.withdrawn = data.get("why", "")
            case "did":
                self.deeds = (*self.deeds, data["what"])[-_MOST_DEEDS:]


class _Reusable(NamedTuple):
    """Advice without news, and what it was made from. Most observations change none of that."""

    advice: Advice
    context: object
    t: float
    troubles: list[str]
    doings: object


class Session:
    """It keeps what the run learns, logs its news, and says how it stands."""

    def __init__(self, run: Run, saver: ProfileSaver | None = None) -> None:
        self._run, self.learned = run, Learned(run)
        self._measures: Measures = run.plugins["measures"]
        self.rescue = RescueNews()
        self._last: _Reusable | None = None
        if saver:
            saver.load(self.learned)

    def hear(self, emitted: Sequence[Emit]) -> list[str]:
        """Take in a step's news. Gives the notices among it, which are for the host's user."""
        log_news(emitted, fit(self._run.machine).params["anomaly_logging"])
        self._last = None
        for name, data, _ in emitted:
            self.rescue.hear(name, data)
        return [data["message"] for name, data, _ in emitted if name == "notice"]

    def review_soon(self) -> None:
        """At the next observation, as after a reload."""
        self._measures.review.has_news = True

    def advice(self, emitted: Sequence[Emit] = (), is_for_agent: bool = False) -> Advice:
        context, last = self._run.values, self._last
        if last and last.context is context and not emitted:
            if not last.troubles:
                return last.advice
            if not last.advice.stuck or self._run.now - last.t < _WORDS_LAST:
                return self._brought_up_to_date(last)
        anomalies = tuple([self._anomaly(*entry) for entry in context["standing"].items()])
        tier, is_stuck = context["escalation.current"], self._measures.logbook.stuck_at is not None
        check_every = fit(self._run.machine).params["escalation.tiers"][tier]["check_every"]
        actions = [emit.data["action"] for emit in emitted if emit.name == "action"]
        troubles = self._troubles(anomalies)
        advice = Advice(
            actions=tuple(dict.fromkeys(actions)),
            stuck=is_stuck,
            tier=tier,
            confidence=float(round(context["confidence"], 1)),
            check_every=float(check_every * self.rescue.check_scale),
            anomalies=anomalies,
            mode=context["mode"],
            sub_mode=context["sub_mode"],
            hands_off=self.rescue.hands_off,
            emitted=tuple(emitted),
            message=self._message(troubles),
            withdrawn=self.rescue.withdrawn,
        )
        reusable = _Reusable(advice, context, self._run.now, troubles, self._doings())
        self._last = None if emitted else reusable
        if is_for_agent and self.rescue.deeds and not (is_stuck or advice.hands_off):
            self.rescue.deeds, self._last = (), None
        return advice

    def brief(self) -> dict[str, Any]:
        """The part of `Advice` that says how things stand, as JSON data."""
        now = self.advice()
        brief = {name: getattr(now, name) for name in _BRIEF}
        return brief | {"anomalies": [asdict(anomaly) for anomaly in now.anomalies]}

    def status(self, t: float) -> dict[str, Any]:
        """All that the run knows, as JSON data. `t` is its time on the host's clock."""
        run, measures, now = self._run, self._measures, self._run.now
        basis, logbook = measures.basis, measures.logbook
        stays, profiles, known = basis.stays, basis.profiles, self.learned.knowledge
        has_values, place = measures.has_values(), basis.latest

        def on_the_hosts_clock(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return [each | {"t": round(t - now + each["t"], 6)} for each in copy_value(entries)]

        return {
            "t": t,
            **self.brief(),
            "withdrawn": self.rescue.withdrawn,
            "mode_confidence": run.values["mode_confidence"],
            "seconds": stays.length(now),
            "thresholds": self._thresholds(),
            "headway": self._has_headway() if has_values else None,
            "progress": None if is_missing(place) else copy_value(place),
            "idle_seconds": measures.stalls.idle(now) if has_values else None,
            "stall_limit": measures.stalls.running_limit() if has_values else None,
            "stall_limits": measures.stalls.limits(),
            "ladder": run.values["asked"],
            "tiers": list(fit(run.machine).tiers),
            "tier_history": on_the_hosts_clock(logbook.tiers),
            "attempts": on_the_hosts_clock(logbook.attempts),
            "action_log": on_the_hosts_clock(logbook.actions),
            "stays": stays.finished(now),
            "totals": stays.totals(now),
            "sequence": stays.sequence(100),
            "switch_rate": stays.switch_rate(basis.constants.switch_window, now),
            "exits": stays.exits(),
            "profiles": {name: profiles.summary(name) for name in sorted(known.profiles)},
            "droughts": {name: profiles.droughts(name) for name in sorted(known.droughts)},
            "breakouts": run.plugins["odds"].summary(),
        }

    def totals(self) -> dict[str, Any]:
        stays, now = self._measures.basis.stays, self._run.now
        return {
            "seconds": round(sum(each["session"] for each in stays.totals(now).values()), 3),
            "stays": sum(stays.exits().values()) + len(stays.sequence(1)),
            "stuck_seconds": round(stays.lost("session", now), 3),
        }

    def is_too_short(self) -> bool:
        """Whether no stall could have shown yet."""
        return bool(self.totals()["seconds"] < self._measures.stalls.limits()["frozen"])

    def _doings(self) -> tuple[Any, ...]:
        return self._measures.basis.latest, self._measures.logbook.actions

    def _brought_up_to_date(self, last: _Reusable) -> Advice:
        """A message tells the latest place and action."""
        if (doings := self._doings()) == last.doings:
            return last.advice
        advice = replace(last.advice, message=self._message(last.troubles))
        self._last = _Reusable(advice, last.context, last.t, last.troubles, doings)
        return advice

    def _has_headway(self) -> bool:
        review = self._measures.review
        return review.is_advancing and "time_silent" not in review.values

    def _anomaly(self, name: str, report: dict[str, Any]) -> Anomaly:
        now, measure = self._run.now, report["measure"]
        value, why = self._measures.value(now, measure), self._measures.why(now, measure)
        return Anomaly(name, report["severity"], value, report["threshold"], why)

    def _troubles(self, anomalies: Sequence[Anomaly]) -> list[str]:
        """Sentences on the worst of the anomalies."""
        wrong = [anomaly for anomaly in anomalies if self._is_worth_telling(anomaly)]
        wrong = [it for it in wrong if it.severity not in _MILD] or wrong
        wrong.sort(key=lambda anomaly: -SEVERITIES.index(anomaly.severity))
        del wrong[_MOST_ANOMALIES:]
        if wrong and (step := self._step()):
            now, standing = self._run.now, self._run.values["standing"]
            return [self._measures.why(now, standing[it.type]["measure"], step) for it in wrong]
        return [anomaly.why for anomaly in wrong]

    def _step(self) -> float | None:
        """`row_time`, unless the host's own times show that observations are not being counted."""
        step, gap = fit(self._run.machine).params["row_time"], self._measures.stalls.row_gap
        return step if step and (not gap or isclose(gap, step, rel_tol=0.01)) else None

    def _message(self, troubles: Sequence[str]) -> str:
        measures, context, sentences = self._measures, self._run.values, [*troubles]
        if troubles:
            actions = [it["action"] for it in measures.logbook.actions if it["action"] is not None]
            place, repeats = measures.basis.latest, measures.logbook.repeats
            sentences += whereabouts(place, measures.overstay.name, actions, repeats)
        if self.rescue.deeds:
            sentences.append(f"Meanwhile a break-out {', then '.join(self.rescue.deeds)}")
        elif context["asked"] and not fit(self._run.machine).params["hands_on"]:
            sentences.append(f"The watchdog has asked for {context['asked']}")
        if self.rescue.withdrawn and sentences:
            sentences.append(f"Break-outs have stopped: {self.rescue.withdrawn}")
        text = " ".join(f"{sentence.removesuffix('.')}." for sentence in sentences)
        return text if text.isprintable() else printable(text)

    def _is_worth_telling(self, anomaly: Anomaly) -> bool:
        """An agent that makes headway is not told of a mild one, unless a person is."""
        rule = fit(self._run.machine).params["rules"].get(anomaly.type, {})
        actions = rule.get(anomaly.severity, {}).get("actions", ())
        is_mild = anomaly.severity in _MILD and _FOR_A_PERSON.isdisjoint(actions)
        return not (is_mild and self._has_headway())

    def _thresholds(self) -> dict[str, float]:
        """The lengths at which the running stay reaches each severity of `duration`."""
        overstay, has_values = self._measures.overstay, self._measures.has_values()
        rule = fit(self._run.machine).params["rules"].get("duration", {})
        return {
            severity: length
            for severity, row in rule.items()
            if row["when"] in overstay.applying(has_values, self._measures.review.is_advancing)
            and (length := overstay.length_at(row["when"], row["at"]))
        }
