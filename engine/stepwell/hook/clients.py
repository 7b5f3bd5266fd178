"""What each client sends, and what it takes for an answer."""

from __future__ import annotations

import json
import re
from typing import Any, Literal, NamedTuple

from stepwell.errors import StepwellError
from stepwell.inputs.logs.messages import is_from_a_person
from stepwell.inputs.logs.results import of_claude_tool, unwrapped

Json = dict[str, Any]
Moment = Literal["prompt", "before", "after", "batch"]

_CODEX: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
}
EVENTS: dict[str, dict[str, Moment]] = {
    "claude": {**_CODEX, "PostToolUseFailure": "after", "PostToolBatch": "batch"},
    "gemini": {"BeforeAgent": "prompt", "BeforeTool": "before", "AfterTool": "after"},
    "codex": _CODEX,
}
_BEFORE_A_CALL = re.compile(r"(pre|before)_?(tool_?use|shell|mcp|read)", re.IGNORECASE)


class HookedCall(NamedTuple):
    """Gemini CLI and Copilot CLI give no ids."""

    id: str | None
    tool: str
    args: object
    result: object
    failed: bool

    @property
    def ending(self) -> str:
        return "failed" if self.failed else "ran"


class Message:
    """One message from `client`, or from another that runs the hooks in its settings."""

    def __init__(self, client: str, text: bytes) -> None:
        try:
            self._fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = f"expected a hook's message as JSON on standard input: {error}"
            raise StepwellError(f"{cause}; --settings prints how to set the hook up") from None
        self._client = client
        self._event = _text(self._fields, "hook_event_name")
        self._is_codex = client == "codex" or (client == "claude" and "turn_id" in self._fields)
        self.can_ask = not self._is_codex
        self.moment = EVENTS[client].get(self._event) or self._unknown_moment()
        if self.moment == "prompt" and not self._is_from_a_person():
            self.moment = None

    @property
    def run_ids(self) -> tuple[str, str]:
        """The conversation's, and its sender's."""
        session = f"{self._client}/{_text(self._fields, 'session_id')}"
        return f"{session}/main", f"{session}/{self._fields.get('agent_id') or 'main'}"

    @property
    def was_interrupted(self) -> bool:
        return bool(self._fields.get("is_interrupt"))

    def call(self) -> HookedCall:
        fields = self._fields
        result, failed = fields.get("tool_response"), self._event == "PostToolUseFailure"
        match fields:
            case {"tool_response": {"llmContent": result} as whole}:
                failed = bool(whole.get("error"))
            case {"tool_response": _} if self._client == "claude":
                result = of_claude_tool(result)
            case {"tool_result": {"text_result_for_llm": result} as whole}:
                failed = whole.get("result_type", "success") != "success"
            case {"error": error} if result is None:
                result = error
            case _ if self.moment == "after" and "tool_response" not in fields:
                raise StepwellError("this client's report has no result where one is looked for")
        return _call(fields, result, failed)

    def batch(self) -> list[HookedCall]:
        return [_call(each, each.get("tool_response")) for each in self._fields["tool_calls"]]

    def decision(self, action: Literal["ask", "deny"], reason: str) -> Json:
        if self._client == "gemini":  # Its question shows only the `systemMessage`.
            question = {"systemMessage": reason} if action == "ask" else {}
            return {"decision": action, "reason": reason, **question}
        return self._specific(permissionDecision=action, permissionDecisionReason=reason)

    def context(self, words: str) -> Json:
        return self._specific(additionalContext=words)

    def stop(self, reason: str) -> Json:
        """Before a call, Codex takes these fields for a broken reply, and runs the call."""
        if self._is_codex and self.moment == "before":
            return {}
        return {"continue": False, "stopReason": f"Stopped by Stepwell. {reason}"}

    def _specific(self, **fields: str) -> Json:
        """Copilot CLI looks for them at the top."""
        is_about_a_call = self._client == "claude" and "tool_name" in self._fields
        at_top = fields if is_about_a_call and "tool_use_id" not in self._fields else {}
        return {"hookSpecificOutput": {"hookEventName": self._event, **fields}, **at_top}

    def _is_from_a_person(self) -> bool:
        """A sub-agent's prompt is its task, which must renew no budget."""
        fields = self._fields
        is_sent = fields.get("source") in (None, "user", "sdk") and not fields.get("agent_id")
        return is_sent and is_from_a_person(fields.get("prompt"))

    def _unknown_moment(self) -> Moment | None:
        for other, events in EVENTS.items():
            if self._event in events:
                cause = f"'{self._event}' is no event of {self._client}"
                raise StepwellError(f"{cause}; use `stepwell hook {other}`")
        if _BEFORE_A_CALL.match(self._event):
            raise StepwellError(
                f"this call was not run: Stepwell cannot guard a client that sends '{self._event}'."
                " In Cursor, turn off third-party hooks, or take this one out of the settings"
            )
        return None


def _call(fields: Json, result: object, failed: bool = False) -> HookedCall:
    tool, id = _text(fields, "tool_name"), fields.get("tool_use_id")
    outcome = unwrapped(result, failed)
    return HookedCall(str(id) if id else None, tool, fields.get("tool_input"), *outcome)


def _text(message: object, field: str) -> str:
    value = message.get(field) if isinstance(message, dict) else None
    if not (isinstance(value, str) and value):
        raise StepwellError(f"a hook's message must be a JSON object with a '{field}'")
    return value
