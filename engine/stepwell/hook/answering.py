"""From a message to its reply, through the store.

Each conversation and each sub-agent has a run in the store, whose lock makes overlapping hooks
take turns. A message is one commit, so it is judged wholly or not at all.

The engine takes most of a hook's time, so it is imported only for a message that needs it.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell import StepwellError, TuningWarning
from stepwell.hook.clients import EVENTS, Message
from stepwell.store import DurableRun, Store, StoreError

if TYPE_CHECKING:
    from stepwell import Machine

_KEPT_FOR = "7d"
_TURN_WAIT = "20s"  # A hook that the client has to end may let the call run, so give up sooner.
_TEXT_FIELDS = ("args", "result", "error")
_TICKETS_KEPT = 50


class AlreadyJudgedError(Exception):
    """The message with this ticket has been committed before."""


@dataclass
class Hook:
    client: str
    store: Callable[[], Path]
    machine: Callable[[], Machine]
    has_batches: bool

    def answer(self, text: bytes, ticket: str | None = None) -> str:
        """What to print. Raises StepwellError where a call must not run unjudged."""
        message = Message(self.client, text)
        try:
            return self.judge(message, ticket)
        except AlreadyJudgedError:
            raise
        except Exception as error:
            if message.moment == "before":
                cause = f"the guard failed, so this call was not run: {error}"
                raise StepwellError(cause) from error
            # Status 2 would cost the user their prompt, or the model its result.
            return json.dumps({"systemMessage": f"Stepwell's guard failed: {error}"}) + "\n"

    def judge(
        self, message: Message, ticket: str | None, before_commit: Callable[[str], object] = str
    ) -> str:
        if message.moment is None or self._is_left_to_its_batch(message):
            before_commit("")
            return ""
        from stepwell.hook.agent import HookedAgent
        from stepwell.hook.sub_agents import finds_loops, for_loops_alone

        (main, sender), machine = message.run_ids, self.machine()  # before the store is locked
        machines = {main: machine}
        if sender != main and finds_loops(machine):
            machines[sender] = for_loops_alone(machine)
        with Store(self.store(), wait=_TURN_WAIT) as store, warnings.catch_warnings():
            warnings.simplefilter("ignore", TuningWarning)  # --settings has shown them.
            _keep_no_text(store)
            if message.moment == "prompt":
                store.remove(*store.ids(idle=_KEPT_FOR))
            runs = [store.open(*each) for each in machines.items()]
            conversation, own = runs[0], runs[-1]
            if ticket in own.notes.get("tickets", ()):
                raise AlreadyJudgedError
            if new := [run for run in runs if not run.notes]:
                store.remove(*set(store.ids(idle=_KEPT_FOR)) - machines.keys())
                for run in new:
                    run.notes["calls"] = _open_questions(run, store)
            with store.in_one_commit():
                agent = HookedAgent(conversation, own, message, self.has_batches)
                reply = getattr(agent, message.moment)()
                tickets = [*own.notes.get("tickets", ()), *filter(None, [ticket])]
                own.notes["tickets"] = tickets[-_TICKETS_KEPT:]
                printed = json.dumps(reply) + "\n" if reply else ""
                before_commit(printed)
        return printed

    def _is_left_to_its_batch(self, message: Message) -> bool:
        """Once batches are known to come, the report of an allowed call is only noted."""
        if not (self.has_batches and message.moment == "after") or message.was_interrupted:
            return False
        call, (_, sender) = message.call(), message.run_ids
        with Store(self.store(), wait=_TURN_WAIT) as store, store.notes(sender) as notes:
            if is_left := "turn" in notes and notes["calls"].get(call.id) == "allowed":
                notes["calls"][call.id] = call.ending
        return is_left


def _keep_no_text(store: Store) -> None:
    if store.has_journal and any(run_id.split("/")[0] not in EVENTS for run_id in store.ids()):
        raise StoreError(store.path, "it has runs that are not the hook's; give the hook its own")
    store.keep_out(_TEXT_FIELDS)


def _open_questions(run: DurableRun, store: Store) -> dict[str, str]:
    """Release 0.2 kept each as an empty run."""
    start, ids = f"{run.id}/asked/", store.ids() if run.rows else []
    return {each.removeprefix(start): "asked" for each in ids if each.startswith(start)}
