"""The host of a guard machine: it passes calls in as events, and emits back as verdicts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from stepwell.errors import StepError, StepwellError
from stepwell.guard import saving
from stepwell.guard.arguments import readable
from stepwell.plugins.digest import plain
from stepwell.plugins.guard.rules import listed_as
from stepwell.runtime.machine import Machine, load
from stepwell.runtime.run import Run

if TYPE_CHECKING:
    from stepwell.language.tuning import Params
    from stepwell.runtime.clock import Clock
    from stepwell.runtime.step import Emit
    from stepwell.store import DurableRun

Action = Literal["allow", "advise", "ask", "deny", "stop"]

# What may be answered, the strictest first. Of several answers, the strictest counts.
_TO_A_REQUEST: tuple[Action, ...] = ("stop", "deny", "ask", "allow")
_TO_A_REPORT: tuple[Action, ...] = ("stop", "advise", "allow")
_REQUEST_FIELDS = ("tool", "args", "turn", "id")
_HOW_TO_FORGET = (
    "To start afresh at each message, let this guard's machine take the event `prompt`."
)


class Verdict(NamedTuple):
    """What to do, and the words for the model or, after "ask", for the approver."""

    action: Action
    message: str = ""
    id: str | None = None  # of the call, for `approve` and `deny`
    would: str | None = None  # in shadow mode, the action that was held back


class Guard:
    """Judges the tool calls of one conversation with one agent. Any thread may use it.

    It starts a run of `machine` (by default `guard`), goes on from a `snapshot`, or uses the `run`
    that it is given, which may be a durable one. Time away counts, unless `downtime` says how much.
    """

    def __init__(
        self,
        params: Params | None = None,
        *,
        machine: str | os.PathLike[str] | Machine | None = None,
        clock: Clock | None = None,
        snapshot: Mapping[str, Any] | None = None,
        downtime: float | str | None = None,
        run: Run | DurableRun | None = None,
    ) -> None:
        given = machine if machine is None or isinstance(machine, Machine) else load(machine)
        self._has_params = params is not None
        self._is_pretuned = bool(given and given.tuning.settings)
        if run is None:
            tuned = given or load("guard")
            tuned = tuned if params is None else tuned.retuned(params)
            if snapshot is None:
                run = tuned.start(clock)
            else:
                saved = snapshot if isinstance(snapshot, Mapping) else {}
                saving.require_rules(saved, given, self._has_params)
                away = saving.time_away(saved) if downtime is None else downtime
                run = tuned.restore(saved, clock, downtime=away)
        elif (params, machine, clock, snapshot, downtime) != (None,) * 5:
            raise StepwellError("a run has its own machine, params and time; give only `run`")
        self._sender = run
        self.run = run if isinstance(run, Run) else run.run
        _require_guard(self.run.machine)
        if not isinstance(run, Run):
            run.count_downtime()
        # A durable run may have been told of prompts by another process.
        self._hears_prompts = run is not self.run or bool(snapshot and snapshot.get("prompted"))

    def prompt(self) -> Verdict:
        """The user has spoken, and the machine decides what starts afresh. It is allow or stop."""
        self._hears_prompts = True
        with self.run.turn:
            self._report(None)  # What a timer says belongs to the request that is over.
            return self._report("prompt")

    def before(
        self, tool: str, args: object = None, *, turn: object = None, id: str | None = None
    ) -> Verdict:
        """May this call run? The action is allow, deny, ask or stop."""
        id = os.urandom(8).hex() if id is None else id
        return self._decide("request", id, tool=tool, args=args, turn=plain(turn))

    def approve(self, id: str | None = None, *, hint: str | None = None) -> Verdict:
        """Let a call through the gate; by default, the one that has waited longest."""
        return self._decide("approve", id, hint=hint or "")

    def deny(self, id: str | None = None, *, hint: str | None = None) -> Verdict:
        """Turn a call away from the gate. A `hint` is for the model, and lets a loop go on."""
        return self._decide("deny", id, hint=hint or "")

    def cancel(self, tool: str, args: object = None) -> Verdict:
        """Give back what a call has spent that was allowed, but never ran."""
        return self._report("cancel", tool=tool, args=args)

    def after(
        self,
        tool: str,
        args: object = None,
        result: object = None,
        error: object = False,
        *,
        turn: object = None,
    ) -> Verdict:
        """Report a call that has run. The action is allow, advise or stop."""
        result, error, turn = map(plain, (result, error, turn))
        return self._report("call", tool=tool, args=args, result=result, error=error, turn=turn)

    def spend(self, tokens: int = 0, cost: float = 0.0) -> Verdict:
        """Add to what the agent has spent. The action is allow or stop."""
        return self._report("spend", tokens=plain(tokens), cost=plain(cost))

    @property
    def phase(self) -> str | None:
        """The row of the param `phases` that the agent is in."""
        phase: str | None = self.run.values.get("current") if self._param("phases") else None
        return phase

    @property
    def instructions(self) -> str:
        """The phase's words for the model."""
        return str(self._phase_in_force().get("instructions", ""))

    def tools(self, names: Iterable[str]) -> list[str]:
        """Those of these tools that may be offered to the model now, in their order."""
        if not (phase := self._phase_in_force()):
            return list(names)
        return [name for name in names if listed_as(name, [*phase["tools"], *phase["next"]])]

    def snapshot(self) -> dict[str, Any]:
        """All that it knows but its params, as JSON data."""
        marks = saving.marks(self.run.machine, self._has_params, self._is_pretuned)
        return self.run.snapshot() | marks | {"prompted": self._hears_prompts}

    def _phase_in_force(self) -> Mapping[str, Any]:
        """In shadow mode the model must notice nothing."""
        with self.run.turn:
            phase = None if self._param("shadow") else self.phase
            return {} if phase is None else dict(self._param("phases")[phase])

    def _param(self, name: str) -> Any:
        return self.run.machine.top.values.get(name)

    def _decide(self, event: str, id: str | None, **fields: object) -> Verdict:
        """It fails closed: without an answer, the call is denied."""
        is_answer = event != "request"
        try:
            with self.run.turn:
                # An answer that comes just after its call's timeout must not reach the next call.
                timed = _for_call(id, self._sender.poll().emitted)
                late = [emit for emit in timed if emit.name == ("deny" if is_answer else "stop")]
                own = late or _for_call(id, self._send(event, id=id, **fields))
        except StepwellError as error:
            return Verdict("deny", f"The guard failed, so this call was not run: {error}", id)
        cause = "no such call is waiting for approval" if is_answer else "the guard gave no answer"
        silence = f"This call was not run: {cause} in {', '.join(self.run.states)}."
        verdict = self._strictest(own, _TO_A_REQUEST) or Verdict("deny", silence)
        return verdict if id is None else verdict._replace(id=id)

    def _report(self, event: str | None, **fields: object) -> Verdict:
        try:
            with self.run.turn:
                emitted = list(self._sender.poll().emitted)
                emitted += self._send(event, **fields) if event else []
        except StepError as error:
            return Verdict("stop", f"The guard failed: {error}")
        return self._strictest(emitted, _TO_A_REPORT) or Verdict("allow")

    def _send(self, event: str, **fields: object) -> list[Emit]:
        """The machine gets only what it declares."""
        if (declared := self.run.machine.chart.events) is not None:
            if event not in declared:
                return []
            fields = {name: fields[name] for name in fields if name in declared[event].fields}
        if "args" in fields:
            fields["args"] = readable(fields["args"])
        step = self._sender.send(event, **fields)
        if step.error is not None and not step.emitted:
            raise step.error
        return list(step.emitted)

    def _strictest(self, emitted: list[Emit], actions: tuple[Action, ...]) -> Verdict | None:
        answers = (it for action in actions for it in reversed(emitted) if it.name == action)
        if (answer := next(answers, None)) is None:
            return None
        action, data = cast("Action", answer.name), answer.data
        message, would = str(data.get("message", "")), data.get("would")
        if action == "stop" and self._hears_prompts and _never_forgets(self.run.machine):
            message = f"{message} {_HOW_TO_FORGET}".strip()
        is_held_back = action == would == "advise"
        return Verdict("allow" if is_held_back else action, message, data.get("id"), would)


def stricter(*verdicts: Verdict) -> Verdict:
    """Of answers to one request. In shadow mode it is the one that holds something back."""
    return min(verdicts, key=lambda it: (_TO_A_REQUEST.index(it.action), it.would is None))


def _never_forgets(machine: Machine) -> bool:
    if machine.chart.events is not None:
        return "prompt" not in machine.chart.events
    ways = (way for state in machine.chart.states for way in state.transitions)
    return not any("prompt" in way.key.split() for way in ways)


def _require_guard(machine: Machine) -> None:
    request = (machine.chart.events or {}).get("request")
    taken = [name for name in _REQUEST_FIELDS if request and name in request.fields]
    machine.require("Guard", events={"request": {"tool", *taken}}, emits={"allow": ()})


def _for_call(id: str | None, emitted: list[Emit]) -> list[Emit]:
    return [emit for emit in emitted if id is None or emit.data.get("id") in (id, None)]
