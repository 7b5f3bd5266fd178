"""A stand-in for a coding agent, which sends messages in each client's documented form."""

import io
import json
import sys
from pathlib import Path

import pytest

import stepwell
from stepwell.cli import run_command
from stepwell.store import Store

EVENTS = {
    "claude": {"prompt": "UserPromptSubmit", "before": "PreToolUse", "after": "PostToolUse"},
    "gemini": {"prompt": "BeforeAgent", "before": "BeforeTool", "after": "AfterTool"},
    "codex": {"prompt": "UserPromptSubmit", "before": "PreToolUse", "after": "PostToolUse"},
}


class Client:
    def __init__(self, name, capsys, monkeypatch):
        self.name, self.options, self._capsys, self._patch = name, [], capsys, monkeypatch
        self.store = ["--store", "hook.db"]

    def tune(self, **params):
        Path("tuning.json").write_text(json.dumps(params))
        self.options = ["--params", "tuning.json"]

    def feed(self, text, *more):
        self._patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status = run_command(["hook", self.name, *self.store, *self.options, *more])
        out, self.errors = self._capsys.readouterr()
        assert '"allow"' not in out
        return status, json.loads(out or "{}")

    def message(self, moment, command="make", result="no rule", **fields):
        message = {"session_id": "one", "hook_event_name": EVENTS[self.name].get(moment, moment)}
        if moment not in ("prompt", "PostToolBatch"):
            message |= {"tool_name": "shell", "tool_input": {"command": command}}
        if moment == "after":
            message["tool_response"] = {
                "claude": {"stdout": result},
                "gemini": {"llmContent": result},
                "codex": result,
            }[self.name]
        return json.dumps(message | fields)

    def send(self, *given, **fields):
        status, reply = self.feed(self.message(*given, **fields))
        assert status == 0, self.errors
        return reply

    def call(self, command="make", **fields):
        """What comes of one call: ran, advised, ask, deny or stop."""
        reply = self.send("before", command, **fields)
        if reply.get("continue") is False:
            assert decision(reply) == "deny"
            return "stop"
        if decision(reply):
            return decision(reply)
        return "advised" if advice(self.send("after", command, **fields)) else "ran"

    def turn(self, *calls):
        """As in Claude Code. A call has an id, a command, its event or None, and its text."""
        replies, batch = [], []
        for id, command, report, text in calls:
            replies.append(self.send("before", command, tool_use_id=id))
            if report:
                replies.append(self.send(report, command, text, tool_use_id=id, error=text))
            call = {"tool_name": "shell", "tool_input": {"command": command}, "tool_use_id": id}
            batch.append(call | {"tool_response": [{"type": "text", "text": text}]})
        return [
            reply for reply in [*replies, self.send("PostToolBatch", tool_calls=batch)] if reply
        ]

    def stored(self, run="one/main"):
        machine = stepwell.load("guard", "tuning.json" if Path("tuning.json").exists() else None)
        with Store("hook.db") as store:
            return store.open(f"{self.name}/{run}", machine).context


def decision(reply):
    return reply.get("decision") or reply.get("hookSpecificOutput", {}).get("permissionDecision")


def advice(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext")


def only(*names):
    return pytest.mark.parametrize("client", names, indirect=True)


@pytest.fixture(params=EVENTS)
def client(request, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Client(request.param, capsys, monkeypatch)
