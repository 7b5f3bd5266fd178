"""One agent's guard, as each message finds it.

A client may report a call twice or never, and doesn't say what its user answered. So the run has
notes of where each call stands. A call that the guard allows gets no decision at all, since "allow"
would make the client skip its own question to the user.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from stepwell import Guard, Verdict
from stepwell.hook.clients import HookedCall, Json, Message
from stepwell.hook.settings import unkept_budget
from stepwell.hook.sub_agents import SubAgentGuard
from stepwell.plugins.digest import digest
from stepwell.store import DurableRun

_MOST_CALLS = 200  # in the notes
_MOST_UNBATCHED = 20  # reports that wait for a first batch, before the client is taken to send none
_REJECTED = re.compile(r"The user doesn't want to |Permission (to use|for) .* denied", re.DOTALL)


class HookedAgent:
    """With `has_batches`, a report only says how a call ended, and its batch has it judged.

    `run` is the agent's own, which for the main one is the `conversation`.
    """

    def __init__(
        self, conversation: DurableRun, run: DurableRun, message: Message, has_batches: bool
    ) -> None:
        self._guard = Guard(run=run) if run is conversation else SubAgentGuard(conversation, run)
        self._message, self._has_batches = message, has_batches
        self._notes = run.notes
        # By id: allowed, asked, ran, failed, or settled once there is no more to judge.
        self._calls: dict[str, str] = run.notes.setdefault("calls", {})

    def prompt(self) -> Json:
        verdict = self._guard.prompt()
        self._notes["prompts"] = self._notes.get("prompts", 0) + 1
        self._notes.pop("phase", None)  # The model may have lost its instructions to a summary.
        if verdict.action == "stop":  # The prompt is the user's, and still goes through.
            return {"systemMessage": f"Stepwell's guard has stopped: {verdict.message}"}
        return self._reply([verdict])

    def before(self) -> Json:
        call = self._message.call()
        verdict = self._guard.before(call.tool, call.args, turn=self._turn(call), id=_key(call))
        if verdict.action == "ask" and not self._message.can_ask:
            is_over = self._guard.deny(_key(call)).action == "stop"
            verdict = Verdict("stop" if is_over else "deny", f"{verdict.message} Ask the user.")
        self._note(call, {"allow": "allowed", "ask": "asked"}.get(verdict.action, "settled"))
        reply = self._for_the_user([verdict])
        if verdict.action != "allow":
            reason = verdict.message or "This call is not allowed."
            reply |= self._message.decision("ask" if verdict.action == "ask" else "deny", reason)
        if (budget := unkept_budget(self._guard.run.machine)) and not self._notes.get(budget):
            self._notes[budget] = "named"
            warning = f"Stepwell: a hook is told nothing of spending, so {budget} does not hold."
            reply["systemMessage"] = f"{warning} {reply.get('systemMessage', '')}".strip()
        return reply

    def after(self) -> Json:
        call = self._message.call()
        state = self._calls.get(_key(call))
        if state == "asked":
            self._guard.approve(_key(call))
        self._note(call, "settled")
        if self._message.was_interrupted or state == "settled":
            return {}
        if call.id and self._awaits_a_batch():
            self._note(call, call.ending)
            return {}
        return self._reply([self._guard.after(call.tool, call.args, call.result, call.failed)])

    def batch(self) -> Json:
        turn = self._notes.get("turn", 0)
        verdicts = [self._settle(call, turn) for call in self._message.batch()]
        self._notes |= {"turn": turn + 1, "in_turn": []}
        return self._reply(verdicts)

    def _settle(self, call: HookedCall, turn: int) -> Verdict:
        state = self._calls.get(_key(call))
        if state == "settled":
            return Verdict("allow")
        is_unreported = state in ("allowed", "asked")
        is_rejected = is_unreported and _REJECTED.match(str(call.result))
        never_ran = is_unreported and (self._has_batches or is_rejected)
        self._note(call, "settled")
        if state == "asked" and never_ran:
            return self._guard.deny(_key(call))
        if state == "asked":
            self._guard.approve(_key(call))
        if is_rejected:
            return self._guard.cancel(call.tool, call.args)
        # One that the guard was never asked about, as when its hook failed, must move no phase.
        is_unseen = state is None and self._has_batches and self._guard.phase is not None
        failed = call.failed or never_ran or is_unseen or state == "failed"
        return self._guard.after(call.tool, call.args, call.result, bool(failed), turn=turn)

    def _awaits_a_batch(self) -> bool:
        if self._has_batches and "turn" not in self._notes:
            self._notes["unbatched"] = self._notes.get("unbatched", 0) + 1
            return bool(self._notes["unbatched"] <= _MOST_UNBATCHED)
        return self._has_batches

    def _turn(self, call: HookedCall) -> int | None:
        """A turn whose calls were all refused may have no batch. A repeat shows that it is over."""
        if not (self._has_batches and "turn" in self._notes):
            return None
        asked = digest((call.tool, call.args))
        if asked in self._notes["in_turn"]:
            self._notes |= {"turn": self._notes["turn"] + 1, "in_turn": []}
        self._notes["in_turn"] = [*self._notes["in_turn"][-_MOST_CALLS:], asked]
        return int(self._notes["turn"])

    def _note(self, call: HookedCall, state: str) -> None:
        """Without an id, the same call may come again, so only an open question is kept."""
        self._calls.pop(_key(call), None)
        if call.id or state == "asked":
            self._calls[_key(call)] = state
        for old in list(self._calls)[:-_MOST_CALLS]:
            del self._calls[old]

    def _reply(self, verdicts: list[Verdict]) -> Json:
        """Of a turn's advice, the last is the strongest."""
        words = [verdict.message for verdict in verdicts if verdict.action == "advise"][-1:]
        if self._notes.get("phase") != self._guard.phase:
            self._notes["phase"] = self._guard.phase
            words += filter(None, [self._guard.instructions])
        context = self._message.context("[Stepwell] " + "\n".join(words)) if words else {}
        return self._for_the_user(verdicts) | context

    def _for_the_user(self, verdicts: Iterable[Verdict]) -> Json:
        reply: Json = {}
        for verdict in verdicts:
            if verdict.would:
                reply["systemMessage"] = (
                    f"Stepwell's guard would {verdict.would}: {verdict.message}"
                )
            elif verdict.action == "stop":
                reply |= self._message.stop(verdict.message)
        return reply


def _key(call: HookedCall) -> str:
    return call.id or digest((call.tool, call.args))
