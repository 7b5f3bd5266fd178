"""What to paste into a client's settings."""

from __future__ import annotations

import shlex
import sys
from typing import TYPE_CHECKING

from stepwell import Guard, StepwellError
from stepwell.hook.clients import EVENTS, Json

if TYPE_CHECKING:
    from stepwell import Machine


def settings(client: str, options: list[str], machine: Machine) -> Json:
    Guard(machine=machine)
    if budget := unkept_budget(machine):
        raise StepwellError(
            f"a hook is told nothing of spending, so it cannot keep {budget};"
            " set that to null for the hook, and use max_calls"
        )
    # The client runs it from any folder, which -P keeps off Python's path.
    words = [sys.executable, "-P", "-m", "stepwell", "hook", client, *options]
    words += ["--batches"] * ("batch" in EVENTS[client].values())
    return {
        "hooks": {
            event: [{"hooks": [_hook(client, words, must_block=moment == "before")]}]
            for event, moment in EVENTS[client].items()
        }
    }


def unkept_budget(machine: Machine) -> str | None:
    values = machine.top.values
    return next((name for name in ("max_tokens", "max_cost") if values.get(name) is not None), None)


def _hook(client: str, words: list[str], must_block: bool) -> Json:
    """Only status 2 blocks a call everywhere, so any failure to start must end in that.

    At other events it would cost the user a prompt, or the model a result.
    """
    hook: Json = {"type": "command"}
    if sys.platform != "win32":
        hook["command"] = shlex.join(words) + " || exit 2" * must_block
    elif client == "claude":  # with no shell, since it may be either of two
        hook |= {"command": words[0], "args": words[1:]}
    elif client == "gemini":  # PowerShell
        quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
        hook["command"] = f"& {quoted}" + "; if (-not $?) { exit 2 }" * must_block
    else:  # cmd.exe
        hook["command"] = " ".join(f'"{word}"' for word in words) + " || exit 2" * must_block
    return hook | ({"onFailure": "block"} if must_block and client == "claude" else {})
