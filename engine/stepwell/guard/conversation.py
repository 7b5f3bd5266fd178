"""What the adapters for agent frameworks share: a `Guard`, and the calls of the turn in hand.

Frameworks ask about a call more than once, answer an approval in another run or process, and hand
back a refusal as if it were a result. A `Conversation` remembers each call's verdict, so that the
guard hears of each call once, and only of the results of those that ran. What it saves holds no
arguments and no results.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple, Self, TypedDict, TypeVar, Unpack

from stepwell.errors import SnapshotError, StepwellError
from stepwell.guard.arguments import readable
from stepwell.guard.host import Guard, Verdict
from stepwell.inputs.logs.results import unwrapped
from stepwell.language.tuning import Params
from stepwell.plugins.digest import digest
from stepwell.plugins.guard.rules import listed_as, why
from stepwell.runtime.clock import Clock
from stepwell.runtime.machine import Machine, load

_VERSION = 2
_Tool = TypeVar("_Tool")
_log = logging.getLogger("stepwell.guard")


class AgentStopped(StepwellError):  # noqa: N818 - it reports on the agent, not on the program
    """The guard has ended the run. The message says why."""


class ProposedCall(NamedTuple):
    """A call that the model has asked for. If it is edited, it is another call."""

    id: str | None
    tool: str  # with its namespace
    args: object  # as the model wrote them
    validated: object = None  # as the tool will get them, if that is known
    qualified: str = ""  # `crm.delete`, if the model knows it as `crm_delete`

    @property
    def key(self) -> str:
        """Without the validated arguments, since a default may be new each time."""
        return digest((self.id, self.tool, self.args))

    @property
    def name(self) -> str:
        return self.qualified or self.tool

    @property
    def real_args(self) -> object:
        return self.args if self.validated is None else self.validated


@dataclass
class _Case:
    """What has become of one call of this turn."""

    verdict: Verdict
    id: str | None = None
    tool: str = ""
    is_provisional: bool = False  # judged on the model's own arguments
    is_approved: bool = False
    is_reported: bool = False


class Options(TypedDict, total=False):
    """What every adapter takes besides `params`."""

    machine: str | PathLike[str] | Machine
    clock: Clock
    price: Callable[[int, int], float]  # of one reply, from its input and output tokens


class Policy:
    """A tuned machine, from which any number of conversations start."""

    def __init__(self, params: Params | None, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        machine = options.get("machine", "guard")
        machine = machine if isinstance(machine, Machine) else load(machine)
        self.machine = machine if params is None else machine.retuned(params)
        self.has_params = params is not None
        tables = ("denied", "gated", "caps") if self.is_guard else ()
        self._rules = [rule for table in tables for rule in self.machine.params.get(table, ())]
        # Not monotonic: a conversation may move between processes.
        self.clock = options.get("clock", time.time)
        self.price = options.get("price")
        Guard(machine=self.machine)  # An unfit machine is refused now, and not in mid-run.

    @property
    def is_guard(self) -> bool:
        """Whether it is the shipped machine or a copy, whose tables and names are known."""
        return self.machine.name == "guard"

    def has_rule_for(self, call: ProposedCall) -> bool:
        return (
            bool(self._rules) and why(self._rules, call.tool, readable(call.real_args)) is not None
        )

    def has_rule_about(self, tool: str) -> bool:
        """Whatever its arguments may be."""
        return listed_as(tool, [rule["tool"] for rule in self._rules]) is not None

    def can_go_on_from(self, saved: object) -> bool:
        """Agents with different machines may share a history, and each has a run of its own."""
        guard = saved.get("guard") if isinstance(saved, Mapping) else None
        return isinstance(guard, Mapping) and guard.get("machine") == self.machine.name

    def require_price(self) -> None:
        """Without a price nothing counts against `max_cost`, so it would never be reached."""
        if self.price is None and self.machine.params.get("max_cost") is not None:
            raise StepwellError(
                "max_cost is set, but the model's price is unknown; "
                "give price=lambda input_tokens, output_tokens: ..."
            )


class Conversation:
    """One conversation, through all its requests. `saved` is what `snapshot` returned."""

    def __init__(self, policy: Policy, saved: Mapping[str, Any] | None = None) -> None:
        saved = {} if saved is None else _upgraded(saved)
        if saved and policy.has_params:  # They may be {}, which says that there are to be no rules.
            saved = _as_untuned(saved)
        self._policy = policy
        away = max(0.0, policy.clock() - saved["at"]) if saved else 0.0
        self._guard = self._restored(saved.get("guard"), away)
        self._turn: int = saved.get("turn", 0)
        self._in_turn: bool = saved.get("in_turn", False)
        self._cases = {
            key: _Case(**{**case, "verdict": Verdict(*case["verdict"])})
            for key, case in saved.get("cases", {}).items()
        }
        self.stopped: str | None = saved.get("stopped")
        self.postponed: list[str | None] = saved.get("postponed", [])  # ids, for the adapter
        # By the id of its call, for the adapter to take when it can be added to the result.
        self.advice: dict[str, str] = dict(saved.get("advice", {}))

    @classmethod
    def taken_over(cls, policy: Policy, saved: Mapping[str, Any] | None) -> Self:
        """Between requests, or at a handoff, an agent may well have fewer rules than the last."""
        return cls(policy, saved and _as_untuned(saved))

    def snapshot(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "guard": self._guard.snapshot(),
            "at": self._policy.clock(),
            "turn": self._turn,
            "in_turn": self._in_turn,
            "cases": {
                key: {**vars(case), "verdict": list(case.verdict)}
                for key, case in self._cases.items()
            },
            "stopped": self.stopped,
            "postponed": self.postponed,
            "advice": dict(self.advice),
        }

    @property
    def has_phases(self) -> bool:
        return self._guard.phase is not None

    @property
    def instructions(self) -> str:
        return self._guard.instructions

    def offered(self, tools: Iterable[_Tool], name: Callable[[_Tool], str]) -> list[_Tool]:
        """Those that the model may be offered now."""
        named = [(name(tool), tool) for tool in tools]
        allowed = set(self._guard.tools([each for each, _ in named]))
        return [tool for each, tool in named if each in allowed]

    @property
    def waiting(self) -> dict[str, str]:
        """The tools of the calls that wait for a person, by the calls' ids."""
        cases = self._cases.values()
        return {case.id: case.tool for case in cases if case.id and case.verdict.action == "ask"}

    def prompt(self) -> None:
        """The user has spoken. The machine decides what starts afresh."""
        self.end_turn()
        self.stopped = None
        self._heed(self._guard.prompt())

    def replied(self, input_tokens: int, output_tokens: int, cost: float | None = None) -> None:
        """The model has answered, which begins a turn. `cost` is the framework's own figure."""
        if self._policy.price:
            cost = self._policy.price(input_tokens, output_tokens)
        elif cost is None:
            self._policy.require_price()
        self._in_turn = True
        self._heed(self._guard.spend(input_tokens + output_tokens, float(cost or 0)))

    def before(self, call: ProposedCall) -> Verdict:
        key, self._in_turn = call.key, True
        if (case := self._cases.get(key)) is None:
            return self._judge(call)
        if case.is_provisional and case.verdict.action == "allow" and call.real_args != call.args:
            self.cancel(call._replace(validated=None))
            self._judge(call)
            return self.answer(call, approved=True) if case.is_approved else self.before(call)
        return case.verdict

    def judge_ahead(self, calls: Sequence[ProposedCall]) -> None:
        """A turn's calls, in order. A stop can't be undone, so one after the first is postponed.

        A person may yet reject the calls before it, which gives their budget back.
        """
        for place, call in enumerate(calls):
            may_wait = place and self.stopped is None and self._can_cancel
            saved = self._guard.snapshot() if may_wait else None
            if self.before(call).action == "stop" and saved:
                self._guard, self.stopped = self._restored(saved, 0.0), None
                self.postponed = [each.id for each in calls[place:]]
                del self._cases[call.key]
                return

    def preview(self, call: ProposedCall) -> Verdict:
        """Judge a call that the framework will put to a person, who may say no.

        It spends nothing yet, but its time at the gate begins.
        """
        verdict = self.before(call) if self._can_cancel else Verdict("allow")
        self.cancel(call)
        return verdict

    def answer(self, call: ProposedCall, approved: bool, hint: str | None = None) -> Verdict:
        """A person's answer. It changes nothing unless the guard asks for one."""
        self.before(call)
        key = call.key
        if (case := self._cases[key]).verdict.action == "ask":
            decide = self._guard.approve if approved else self._guard.deny
            case.verdict, case.is_approved = self._heed(decide(key, hint=hint)), approved
        return case.verdict

    def cancel(self, call: ProposedCall) -> None:
        """The call has not run. If it was allowed, it gives back what it took from the budgets.

        A machine that can't take a call back must not count it twice, so its verdict stays.
        """
        case = self._cases.get(call.key)
        if self._can_cancel and case and case.verdict.action == "allow" and not case.is_reported:
            self._guard.cancel(call.name, call.real_args)
            del self._cases[call.key]

    def after(self, call: ProposedCall, result: object, failed: bool) -> None:
        """Report a result, and add to `advice`. A refusal is no result."""
        if not self._in_turn:
            return
        # The guard was never asked about a call that the framework found invalid.
        case = self._cases.setdefault(call.key, _Case(Verdict("allow")))
        if case.verdict.action != "allow" or case.is_reported:
            return
        case.is_reported = True
        result, error = unwrapped(result, failed)
        verdict = self._guard.after(call.name, call.real_args, result, error, turn=self._turn)
        hint = case.verdict.message if case.is_approved else ""
        advice = verdict.message if self._heed(verdict).action == "advise" else ""
        if call.id and (words := f"{hint} {advice}".strip()):
            self.advice[call.id] = f"[Stepwell] {words}"

    def end_turn(self, hints: Mapping[str, str | None] | None = None) -> None:
        """A call that still waits was rejected, since the framework has gone on without it.

        `hints` has what the person said, by the call's id.
        """
        rejected = {
            key: (hints or {}).get(case.id or "") or ""
            for key, case in self._cases.items()
            if case.verdict.action == "ask"
        }
        # One hint is enough for a hopeless loop to go on, so those come first.
        for key in sorted(rejected, key=lambda key: not rejected[key]):
            self._heed(self._guard.deny(key, hint=rejected[key]))
        self._cases, self._turn, self._in_turn = {}, self._turn + 1, False
        self.postponed = []

    def raise_if_stopped(self) -> None:
        if self.stopped is not None:
            raise AgentStopped(self.stopped)

    @property
    def _can_cancel(self) -> bool:
        return "cancel" in (self._policy.machine.chart.events or ())

    def _restored(self, snapshot: Mapping[str, Any] | None, away: float) -> Guard:
        policy = self._policy
        return Guard(machine=policy.machine, clock=policy.clock, snapshot=snapshot, downtime=away)

    def _judge(self, call: ProposedCall) -> Verdict:
        key = call.key
        verdict = self._heed(self._guard.before(call.name, call.real_args, turn=self._turn, id=key))
        self._cases[key] = _Case(verdict, call.id, call.tool, call.validated is None)
        return verdict

    def _heed(self, verdict: Verdict) -> Verdict:
        if verdict.would:
            _log.warning("The guard would %s: %s", verdict.would, verdict.message)
        if verdict.action == "stop" and self.stopped is None:
            self.stopped = verdict.message
        return verdict


def _as_untuned(saved: Mapping[str, Any]) -> Mapping[str, Any]:
    """A guard refuses to go on without its tuning, lest its rules be lost by mistake."""
    return {**saved, "guard": {**saved["guard"], "was_tuned": False}}


def _upgraded(saved: Mapping[str, Any]) -> Mapping[str, Any]:
    if saved.get("version") == 1:
        cases = {key: {"verdict": verdict} for key, verdict in saved["verdicts"].items()}
        return {**saved, "cases": cases}
    if saved.get("version") != _VERSION:
        raise SnapshotError("this is no conversation that this version of Stepwell saved")
    return saved
