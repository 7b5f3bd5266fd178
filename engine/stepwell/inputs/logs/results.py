"""A tool's result without its host's wrapping, for logs, hooks and adapters alike.

A wrapper hides the exit status, and adds ids and times that make every result look new.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "text-plain")
_CODEX = re.compile(
    r"(?:Chunk ID: .*\n)?(?:Exit code: (?P<status>-?\d+)\n)?Wall time: .*\n"
    r"(?:Process exited with code (?P<exit>-?\d+)\n|(?P<running>Process running) .*\n)*"
    r"(?:(?:Original token count|Total output lines): .*\n)*Output:\n?"
)
_GEMINI = re.compile(r"\s*<untrusted_context>\n?(.*?)\n?</untrusted_context>\s*", re.DOTALL)
_GEMINI_END = re.compile(
    r"(?:\nExit Code: (?P<exit>-?\d+))?(?P<signal>\nSignal: .*)?(?:\nBackground PIDs: .*)?"
    r"(?:\nProcess Group PGID: .*)?\Z"
)
_CLAUDE_ERROR = re.compile(r"<tool_use_error>(.*)</tool_use_error>\s*", re.DOTALL)
_CLAUDE_EXIT = re.compile(r"Exit code [1-9]\d*(?:\n|\Z)")
_HARBOR_NOTES = re.compile(r"\n\n\[(?:stdout\]\n|stderr\]\n|metadata\] \{)")


def unwrapped(result: Any, failed: object = False) -> tuple[Any, bool]:
    """What the model learns from a result, and whether its host says that the call failed."""
    if isinstance(result, dict) and _is_mcp_result(result):
        failed = failed or result.get("isError")
        result = result["content"] or result.get("structuredContent")
    result = text_of(result)
    shown = _of_text(result) if isinstance(result, str) else _of_shell_items(result)
    return shown[0], shown[1] or bool(failed)


def text_of(content: Any) -> Any:
    """Blocks of text are their text. Beside a picture, each is. Anything else stays as it is."""
    if not (isinstance(content, list) and content):
        return content
    parts = [block["text"] if _is_text(block) else block for block in content]
    is_text = any(map(_is_text, content)) and all(isinstance(part, str) for part in parts)
    return "\n".join(parts) if is_text else parts


def without_harbor_notes(content: Any) -> Any:
    """Harbor's converter appends the tool's own object to what the model read."""
    return _HARBOR_NOTES.split(content, maxsplit=1)[0] if isinstance(content, str) else content


def of_claude_tool(own: Any) -> Any:
    """From the object that one of Claude Code's tools returns, about what the model reads."""
    match own:
        case {"backgroundTaskId": str(task)}:
            return f"The command is running in the background, as {task}."
        case {"stdout": str(output)}:
            return "\n".join(filter(None, [output, str(own.get("stderr") or "")]))
        case {"filePath": path} if own.keys() & {"originalFile", "structuredPatch", "newString"}:
            return f"The file {path} has been updated."
        case {"notebook_path": path, "new_source": source}:
            return own.get("error") or f"The notebook {path} has been updated with {source}"
        case {"file": {"content": str(text)}} | {"filenames": _, "content": str(text)}:
            return text or "No matches found"
        case {"filenames": list(names)}:
            return "\n".join(map(str, names)) or "No files found"
        case {"query": _, "results": list(hits)}:
            return [hit.get("content", hit) if isinstance(hit, dict) else hit for hit in hits]
        case {"url": _, "code": _, "result": text} | {"agentId": _, "content": text}:
            return text
    return own


def _is_text(block: object) -> bool:
    """With no type, a mapping that has more than its text is a record, such as a post."""
    if not (isinstance(block, dict) and isinstance(block.get("text"), str)):
        return False
    return block.get("type") in _TEXT_BLOCKS and ("type" in block or len(block) == 1)


def _is_mcp_result(result: dict[str, Any]) -> bool:
    keys = {"content", "isError", "structuredContent", "_meta"}
    return isinstance(result.get("content"), list) and result.keys() <= keys


def _of_text(text: str) -> tuple[str, bool]:
    text = _without_reminders(text)
    if header := _CODEX.match(text):
        output = text[header.end() :]
        if header["running"]:
            return f"{output}\nThe process is still running.".lstrip(), False
        return _ended(output, header["status"] or header["exit"])
    if text.startswith('{"output":'):  # as Codex once wrote it
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            whole = json.loads(text)
            return _ended(whole["output"], whole["metadata"]["exit_code"])
    if error := _CLAUDE_ERROR.fullmatch(text):
        return error[1], True
    if inner := _GEMINI.fullmatch(text):
        text = inner[1]
    if text.startswith("Output: ") and (end := _GEMINI_END.search(text)) and (inner or end[0]):
        output = text[len("Output: ") : end.start()]
        return _ended("" if output == "(empty)" else output, end["exit"] or (end["signal"] and -1))
    return text, bool(_CLAUDE_EXIT.match(text))


def _without_reminders(text: str) -> str:
    """Claude Code adds notes of its own to a result, now and then."""
    while text.rstrip().endswith("</system-reminder>"):
        result, start, _ = text.rpartition("\n\n<system-reminder>")
        if not start:
            break
        text = result
    return text


def _of_shell_items(items: Any) -> tuple[Any, bool]:
    """OpenAI's shell tool has an item for each command."""
    shown = []
    for item in items if isinstance(items, list) else ():
        match item:
            case {"stdout": str(out), "stderr": str(err), "outcome": dict(outcome)}:
                status = outcome.get("exit_code", outcome.get("type"))  # or else "timeout"
                shown.append(_ended("\n".join(filter(None, [out, err])), status))
            case _:
                return items, False
    if not shown:
        return items, False
    return "\n".join(text for text, _ in shown), any(failed for _, failed in shown)


def _ended(output: str, status: object) -> tuple[str, bool]:
    if status in (None, 0, "0"):
        return output, False
    return f"Exit code {status}\n{output}", True
