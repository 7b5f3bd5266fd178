"""What the adapters for agent frameworks share: a `Guard`, and the calls of the turn in hand.

Frameworks ask about a call more than once, answer an approval in another run or process, and hand
back a refusal as if it were a result. A `Conversation` remembers each call's verdict, so that the
guard hears of each call once, and only of the results of those that ran.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, NamedTuple, TypedDict, Unpack

from stepwell.errors import SnapshotError, StepwellError
from stepwell.guard.host import Guard, Verdict
from stepwell.language.tuning import Params
from stepwell.plugins.digest import digest
from stepwell.runtime.clock import Clock
from stepwell.runtime.machine import Machine, load

_VERSION = 1
_UNASKED = Verdict("allow")  # of a call that the framework itself turned down
_log = logging.getLogger("stepwell.guard")


class AgentStopped(StepwellError):  # noqa: N818 - it reports on the agent, not on the program
    """The guard has ended the run. The message says why."""


class ProposedCall(NamedTuple):
    """A verdict is for all three, so a call that is edited after it was judged is judged again."""

    id: str | None
    tool: str
    args: object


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
        # Not monotonic: a conversation may move between processes.
        self.clock = options.get("clock", time.time)
        self.price = options.get("price")
        Guard(machine=self.machine)  # An unfit machine is refused now, and not in mid-run.

    def require_price(self) -> None:
        """Without a price nothing counts against `max_cost`, so it would never be reached."""
        if self.price is None and self.machine.params.get("max_cost") is not None:
            raise StepwellError(
                "max_cost is set, but the model's price is unknown; "
                "give price=lambda input_tokens, output_tokens: ..."
            )


class Conversation:
    """One request to one agent. `saved` is what `snapshot` returned."""

    def __init__(self, policy: Policy, saved: Mapping[str, Any] | None = None) -> None:
        if saved is not None and saved.get("version") != _VERSION:
            raise SnapshotError("this is no conversation that this version of Stepwell saved")
        saved = saved or {}
        self._policy = policy
        self._guard = Guard(
            machine=policy.machine,
            clock=policy.clock,
            snapshot=saved.get("guard"),
            downtime=max(0.0, policy.clock() - saved["at"]) if saved else 0.0,
        )
        self._turn: int = saved.get("turn", 0)
        self._in_turn: bool = saved.get("in_turn", False)
        self._verdicts = {key: Verdict(*each) for key, each in saved.get("verdicts", {}).items()}
        self.stopped: str | None = saved.get("stopped")

    def snapshot(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "guard": self._guard.snapshot(),
            "at": self._policy.clock(),
            "turn": self._turn,
            "in_turn": self._in_turn,
            "verdicts": {key: list(verdict) for key, verdict in self._verdicts.items()},
            "stopped": self.stopped,
        }

    def replied(self, input_tokens: int, output_tokens: int, cost: float | None = None) -> None:
        """The model has answered, which begins a turn. `cost` is the framework's own figure."""
        if self._policy.price:
            cost = self._policy.price(input_tokens, output_tokens)
        elif cost is None:
            self._policy.require_price()
        self._turn, self._in_turn = self._turn + 1, True
        self._heed(self._guard.spend(input_tokens + output_tokens, float(cost or 0)))

    def before(self, call: ProposedCall) -> Verdict:
        key, self._in_turn = digest(call), True
        if key not in self._verdicts:
            verdict = self._guard.before(call.tool, call.args, turn=self._turn, id=key)
            self._verdicts[key] = self._heed(verdict)
        return self._verdicts[key]

    def answer(self, call: ProposedCall, approved: bool, reason: str | None = None) -> Verdict:
        """A person's answer. It changes nothing unless the guard asks for one."""
        verdict, key = self.before(call), digest(call)
        if verdict.action == "ask":
            decide = self._guard.approve if approved else self._guard.deny
            verdict = self._heed(decide(key))
            message = f"{verdict.message} {reason}" if reason else verdict.message
            verdict = self._verdicts[key] = verdict._replace(message=message)
        return verdict

    def after(self, call: ProposedCall, result: object, failed: bool) -> str:
        """The advice to add to this result, or nothing. A refusal is no result."""
        if not self._in_turn or self._verdicts.get(digest(call), _UNASKED).action != "allow":
            return ""
        verdict = self._guard.after(call.tool, call.args, result, failed, turn=self._turn)
        return f"[Stepwell] {verdict.message}" if self._heed(verdict).action == "advise" else ""

    def end_turn(self) -> None:
        """A call that still waits was rejected, since the framework has gone on without it."""
        for key, verdict in self._verdicts.items():
            if verdict.action == "ask":
                self._heed(self._guard.deny(key))
        self._verdicts, self._in_turn = {}, False

    def raise_if_stopped(self) -> None:
        if self.stopped is not None:
            raise AgentStopped(self.stopped)

    def _heed(self, verdict: Verdict) -> Verdict:
        if verdict.would:
            _log.warning("The guard would %s: %s", verdict.would, verdict.message)
        if verdict.action == "stop" and self.stopped is None:
            self.stopped = verdict.message
        return verdict
