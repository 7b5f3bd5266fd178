"""A sub-agent obeys its conversation's budgets, caps and phase, and has only its loops to itself.

Otherwise an agent could pass any limit by handing the call to a new sub-agent.
"""

from __future__ import annotations

from functools import lru_cache

from stepwell import Guard, Machine, Verdict
from stepwell.guard.host import stricter
from stepwell.plugins.guard.rules import listed_as
from stepwell.store import DurableRun


def finds_loops(machine: Machine) -> bool:
    """One that doesn't has nothing to keep apart, so its one run hears of every agent's calls."""
    return any(name.startswith("tool_loop.") for name in machine.params)


@lru_cache(maxsize=1)
def for_loops_alone(machine: Machine) -> Machine:
    """Without what the conversation's run keeps count of."""
    params = machine.params
    cleared: dict[str, object] = {"max_calls": None} if params.get("max_calls") else {}
    if "caps" in params:  # A copy of an earlier guard has none, and its `gated` can't be null.
        cleared |= {name: None for name in ("caps", "gated") if params.get(name)}
        cleared |= {"phases": dict.fromkeys(params["phases"])} if params.get("phases") else {}
    return machine.retuned(cleared) if cleared else machine


class SubAgentGuard(Guard):
    """The conversation's guard, behind one that knows only this sub-agent's calls."""

    def __init__(self, conversation: DurableRun, own: DurableRun) -> None:
        super().__init__(run=conversation)
        self._own = Guard(run=own)
        if own.notes.get("prompts") != conversation.notes.get("prompts"):
            own.notes["prompts"] = conversation.notes.get("prompts")
            self._own.prompt()

    def before(
        self, tool: str, args: object = None, *, turn: object = None, id: str | None = None
    ) -> Verdict:
        own = self._own.before(tool, args, turn=turn, id=id)
        if own.action in ("deny", "stop"):
            return own
        return stricter(super().before(tool, args, turn=turn, id=id), own)

    def approve(self, id: str | None = None, *, hint: str | None = None) -> Verdict:
        self._own.approve(id, hint=hint)
        return super().approve(id, hint=hint)

    def deny(self, id: str | None = None, *, hint: str | None = None) -> Verdict:
        return stricter(super().deny(id, hint=hint), self._own.deny(id, hint=hint))

    def after(
        self,
        tool: str,
        args: object = None,
        result: object = None,
        error: object = False,
        *,
        turn: object = None,
    ) -> Verdict:
        """The conversation hears only of a call that ends its phase."""
        ways_on = self._param("phases")[self.phase]["next"] if self.phase else ()
        if not error and listed_as(tool, list(ways_on)):
            super().after(tool, args, result)
        return self._own.after(tool, args, result, error, turn=turn)
