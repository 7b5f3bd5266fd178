"""Each host's wrapping of a tool's result."""

import pytest

from stepwell.inputs.logs.results import of_claude_tool, unwrapped

CODEX = "Chunk ID: a1\nWall time: 0.2 seconds\nProcess {}\nOriginal token count: 1\nOutput:\nno"
GEMINI = "<untrusted_context>\nOutput: {}\nProcess Group PGID: 7\n</untrusted_context>"
TEXT, PICTURE = {"type": "text", "text": "no"}, {"type": "image", "text": None, "path": "a.png"}
FAILED = ("Exit code 2\nno", True)


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (CODEX.format("exited with code 0"), ("no", False)),
        (CODEX.format("exited with code 2"), FAILED),
        (CODEX.format("running with session ID 4"), ("no\nThe process is still running.", False)),
        ('{"output":"no","metadata":{"exit_code":2,"duration_seconds":0.1}}', FAILED),
        (GEMINI.format("no\nExit Code: 2"), FAILED),
        (GEMINI.format("(empty)"), ("", False)),
        ("Exit code 2\nno", FAILED),
        ("<tool_use_error>no</tool_use_error>", ("no", True)),
        ("no\n\n<system-reminder>\nMind this.\n</system-reminder>\n", ("no", False)),
        ([{"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 2}}], FAILED),
        (
            [{"stdout": "", "stderr": "", "outcome": {"type": "timeout"}}],
            ("Exit code timeout\n", True),
        ),
        ([TEXT, TEXT], ("no\nno", False)),
        ([TEXT, PICTURE], (["no", PICTURE], False)),
        ({"content": [TEXT], "isError": True}, ("no", True)),
    ],
)
def test_a_wrapper_is_taken_off_and_its_failure_kept(result, shown):
    assert unwrapped(result) == shown


@pytest.mark.parametrize(
    "result",
    [
        "Output: 3",
        '{"output": 3}',
        [],
        [{"id": 7, "text": "a post"}],
        {"content": [1], "id": 2},
        None,
    ],
)
def test_what_only_resembles_a_wrapper_stays(result):
    assert unwrapped(result) == (result, False)


@pytest.mark.parametrize(
    ("own", "shown"),
    [
        ({"stdout": "ok", "stderr": "", "interrupted": False}, "ok"),
        ({"filePath": "a.py", "originalFile": "build failed"}, "The file a.py has been updated."),
        ({"type": "text", "file": {"content": "a = 1", "numLines": 1}}, "a = 1"),
        ({"filenames": [], "durationMs": 4}, "No files found"),
        ({"query": "q", "results": [{"tool_use_id": "new", "content": ["hit"]}]}, [["hit"]]),
        ({"rows": 3}, {"rows": 3}),
    ],
)
def test_an_object_of_claude_codes_tools_becomes_what_the_model_reads(own, shown):
    assert of_claude_tool(own) == shown
