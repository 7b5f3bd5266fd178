"""`stepwell hook`, fed with each client's messages. No client is run."""

import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from hooked import EVENTS, advice, decision, only

import stepwell
from stepwell.store import Store, StoreError, read_journal

RELEASED = Path(__file__).parents[1] / "released" / "0.2"
GATED = [{"args": {"command": "^deploy"}}]
PHASES = {
    "plan": {"tools": [], "instructions": "Plan first.", "next": {"shell": "act"}},
    "act": {"tools": ["edit"], "instructions": "Now act."},
}
REJECTED = "The user doesn't want to proceed with this tool use."


def on_disk():
    return b"".join(path.read_bytes() for path in Path().glob("hook.db*"))


def test_a_loop_is_advised_refused_and_stopped_until_the_next_prompt(client):
    client.options = ["--params", "strict"]
    stop = "deny" if client.name == "codex" else "stop"  # It would run a call that is "stopped".
    came = [client.call() for _ in range(8)]
    assert came == ["ran", "ran", "advised", "advised", "deny", "deny", "deny", stop]
    assert client.call("ls") == stop
    assert client.send("prompt") == {}
    assert client.call() == "ran"


@only("claude")
def test_the_loops_of_conversations_and_sub_agents_are_kept_apart(client):
    agents = [{}, {"session_id": "two"}, {"agent_id": "a"}, {"agent_id": "b"}]
    assert {client.call(**agent) for _ in range(2) for agent in agents} == {"ran"}
    client.send("prompt")
    assert [client.call(**agent) for agent in agents] == ["ran", "advised", "ran", "ran"]
    assert [client.call(agent_id="a") for _ in range(2)] == ["ran", "advised"]


@only("claude")
def test_sub_agents_share_the_conversations_caps_and_budget(client):
    client.tune(caps=[{**GATED[0], "most": 1}], gated=GATED, max_calls=2)
    assert client.call("deploy", agent_id="a") == "ask"
    client.send("after", "deploy", agent_id="a")
    assert [client.call("deploy"), client.call("deploy", agent_id="b")] == ["deny", "deny"]
    assert [client.call(agent_id=agent) for agent in "bc"] == ["ran", "stop"]
    client.send("prompt")
    assert client.call(agent_id="c") == "ran"


@only("claude")
def test_sub_agents_share_the_conversations_phase(client):
    client.tune(phases=PHASES)
    assert client.call(tool_name="edit", agent_id="a") == "deny"
    client.send("before", agent_id="a")
    assert "Now act." in advice(client.send("after", agent_id="a"))
    assert [client.call(), client.call(agent_id="b")] == ["deny", "deny"]
    assert decision(client.send("before", tool_name="edit", agent_id="b")) is None


@only("claude")
def test_a_machine_that_finds_no_loops_hears_of_every_agents_calls(client):
    Path("own.yaml").write_text(
        "emits: {allow: }\nevents: {request: {tool: str}, call: }\ninitial: fresh\n"
        "states: {spent: , fresh: {on: {request: {do: emit('allow')}, call: spent}}}"
    )
    client.options = ["--machine", "own.yaml"]
    assert [client.call(agent_id="a"), client.call(agent_id="b")] == ["ran", "deny"]


@only("claude")
@pytest.mark.parametrize(
    "fields",
    [{"source": "loop_wakeup"}, {"prompt": "Note:\n<task-notification>done"}, {"agent_id": "a"}],
)
def test_what_no_person_has_said_is_no_new_request(client, fields):
    client.tune(max_calls=1)
    client.call()
    client.send("prompt", **fields)
    assert client.call("ls") == "stop"


def test_a_phase_lasts_the_conversation_and_its_words_are_context(client):
    client.tune(phases=PHASES)
    assert "Plan first." in advice(client.send("prompt"))
    assert client.call(tool_name="edit") == "deny"
    client.send("before")
    assert "Now act." in advice(client.send("after"))
    assert "Now act." in advice(client.send("prompt"))
    assert (client.call(tool_name="edit"), client.call()) == ("ran", "deny")


FAILURES = {
    "claude": lambda text: {"hook_event_name": "PostToolUseFailure", "error": text},
    "gemini": lambda text: {
        "tool_response": {
            "llmContent": f"<untrusted_context>\nOutput: {text}\nExit Code: 1\n</untrusted_context>"
        }
    },
    "codex": lambda text: {"tool_response": f"Exit code: 1\nWall time: 0 seconds\nOutput:\n{text}"},
}


def test_failures_count_however_they_are_worded(client):
    for word in ("north", "south", "east", "west"):
        reply = client.send("after", word, **FAILURES[client.name](f"{word} is closed"))
    assert "failed" in advice(reply)


@only("claude", "gemini")
def test_the_client_asks_its_user_and_a_result_shows_the_approval(client):
    client.tune(gated=GATED, max_calls=1)
    ids = ({"tool_use_id": "a"}, {"tool_use_id": "b"}) if client.name == "claude" else ({}, {})
    assert client.call("deploy a", **ids[0]) == "ask"
    question = client.send("before", "deploy b", **ids[1])
    assert (decision(question), "systemMessage" in question) == ("ask", client.name == "gemini")
    assert client.send("after", "deploy b", **ids[1]) == {}
    assert client.call() == "stop"


@only("codex", "claude")
def test_codex_is_refused_what_it_cannot_ask_or_stop_whichever_hook_it_runs(client):
    client.tune(gated=GATED, max_calls=1)
    came = [client.call(it, turn_id="1", tool_use_id=it) for it in ("deploy", "make", "ls")]
    assert came == ["deny", "ran", "deny"]


@only("claude")
def test_copilot_gets_its_own_fields_and_cursor_is_blocked(client):
    client.tune(denied=[{"args": {"command": "^rm"}}])
    assert client.send("before", "rm a")["permissionDecision"] == "deny"
    assert list(client.send("before", "rm a", tool_use_id="a")) == ["hookSpecificOutput"]
    for ticket in ("apples", "bread", "cheese", "dates"):
        result = {"result_type": "success", "text_result_for_llm": ticket}
        assert client.send("PostToolUse", "next", tool_result=result) == {}
    assert client.feed(client.message("preToolUse"))[0] == 2
    assert "Cursor" in client.errors
    assert client.send("postToolUse") == {}


@only("claude")
@pytest.mark.parametrize("options", [["--batches"], []])
def test_a_call_that_two_events_report_counts_once(client, options):
    client.options = options
    replies = [client.turn((f"t{n}", "make", "after", "no rule")) for n in range(3)]
    assert list(map(len, replies)) == [0, 0, 1]
    assert "3 times" in advice(replies[2][0])


@only("claude")
def test_a_batch_is_one_turn_and_tells_of_calls_that_were_rejected_unseen(client):
    client.options = ["--batches"]
    failing = [(it, f"ping {it}", "PostToolUseFailure", f"{it} is down") for it in "abcde"]
    assert client.turn(*failing) == []
    edit = {"tool_name": "Edit", "tool_response": "<tool_use_error>No such text</tool_use_error>"}
    replies = [
        client.send("PostToolBatch", tool_calls=[edit | {"tool_use_id": id}]) for id in "xyz"
    ]
    assert advice(replies[-1])


@only("claude")
def test_a_call_that_never_ran_spends_nothing_and_moves_no_phase(client):
    client.tune(phases=PHASES, gated=GATED)
    client.options += ["--batches"]
    client.turn(("a", "make", None, REJECTED), ("b", "deploy", None, REJECTED))
    assert client.stored()["made"] == 0
    client.turn(("c", "make", None, "Another hook said no"), ("d", "ls", "PostToolUseFailure", "?"))
    unseen = {"tool_name": "shell", "tool_use_id": "x", "tool_response": "The hook has failed"}
    client.send("PostToolBatch", tool_calls=[unseen])
    assert client.stored()["current"] == "plan"
    client.turn(("e", "deploy", "after", "done"))
    assert client.stored()["current"] == "act"


@only("claude")
@pytest.mark.parametrize(("report", "phase"), [("after", "act"), ("PostToolUseFailure", "plan")])
def test_a_report_that_its_batch_will_follow_needs_no_machine(client, monkeypatch, report, phase):
    client.tune(phases=PHASES)
    client.options += ["--batches"]
    client.turn()
    client.send("before", tool_use_id="a")
    with monkeypatch.context() as patch:
        patch.setattr("stepwell.cli.commands.hook.load_machine", None)
        assert client.send(report, tool_use_id="a", error="no") == {}
    client.send("PostToolBatch", tool_calls=[{"tool_name": "shell", "tool_use_id": "a"}])
    assert client.stored()["current"] == phase


@only("claude")
def test_a_message_that_fails_halfway_leaves_nothing_behind(client, monkeypatch):
    client.tune(gated=GATED)
    client.call("deploy a", tool_use_id="a")  # Its timer would have the run saved as it closes.
    monkeypatch.setattr("stepwell.hook.agent.unkept_budget", None)
    assert client.feed(client.message("before"))[0] == 2
    assert client.stored()["made"] == 0


@only("claude")
def test_loops_are_found_although_the_batches_never_come(client, monkeypatch):
    monkeypatch.setattr("stepwell.hook.agent._MOST_UNBATCHED", 1)
    client.options = ["--batches"]
    assert [client.call(tool_use_id=id) for id in "abcd"][-1] == "advised"


@only("claude")
def test_shadow_mode_only_tells_the_user(client):
    client.tune(denied=[{"tool": "shell"}], shadow=True)
    reply = client.send("before")
    assert list(reply) == ["systemMessage"]
    assert "would deny" in reply["systemMessage"]


@only("claude")
def test_a_budget_that_a_hook_cannot_keep_is_refused_at_set_up_and_named_once_after_it(client):
    client.tune(max_tokens=1000)
    assert client.feed("", "--settings") == (2, {})
    assert "cannot keep max_tokens" in client.errors
    assert "max_tokens" in client.send("before")["systemMessage"]
    assert client.send("before") == {}


@only("claude")
def test_old_conversations_are_cleared_away(client, monkeypatch):
    client.call(session_id="old")
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    client.call(session_id="new")
    with Store("hook.db") as store:
        assert store.ids() == ["claude/new/main"]


@only("claude")
@pytest.mark.parametrize("is_own", [False, True])
def test_no_text_of_arguments_or_results_is_kept_whatever_the_machine(client, is_own):
    Path("own.yaml").write_text(
        "emits: {allow: {message: str}}\nstates: {a: }\nevents: {request: {tool: str, args: any}}"
        '\non: {request: {do: \'emit("allow", message=f"{event.args}")\'}}'
    )
    client.options = ["--machine", "own.yaml"] if is_own else []
    assert client.call("echo MARKER", result="MARKER") == "ran"
    client.tune(gated=GATED)
    assert client.call("deploy MARKER", session_id="two") == "ask"
    assert b"MARKER" not in on_disk()
    with pytest.raises(StoreError, match="can't be replayed"):
        next(read_journal("hook.db"))


@only("claude")
def test_a_store_of_the_last_release_goes_on_without_its_text(client):
    with closing(sqlite3.connect("hook.db")) as database:
        database.executescript((RELEASED / "hook-store.sql").read_text())
    Path("hook.db").chmod(0o644)
    client.tune(max_calls=4)
    assert client.call(session_id="s") == "ran"
    assert (b"MARKER" in on_disk(), b"0.txt" in on_disk()) == (False, False)
    assert {path.stat().st_mode & 0o777 for path in Path().glob("hook.db*")} == {0o600}
    assert client.call("ls", session_id="s") == "stop"


@only("claude")
def test_a_question_that_the_last_release_noted_as_an_empty_run_is_answered(client):
    client.tune(gated=GATED)
    machine = stepwell.load("guard", "tuning.json")
    with Store("hook.db") as store:
        guard = stepwell.Guard(run=store.open("claude/one/main", machine))
        guard.before("shell", {"command": "deploy"}, id="q")
        store.open("claude/one/main/asked/q", machine)
    client.send("after", "deploy", tool_use_id="q")
    assert client.stored()["made"] == 1


@only("claude")
def test_the_journal_of_other_runs_is_not_wiped(client):
    with Store("hook.db") as store:
        store.open("mine", stepwell.load("guard")).send("spend", tokens=1)
    assert client.feed(client.message("before")) == (2, {})
    assert len(list(read_journal("hook.db"))) == 1


@only("claude")
@pytest.mark.parametrize(
    "result", ["x" * 600_000, "\ud83d\x00", float("nan"), 10**400, None], ids=type
)
def test_any_result_is_taken(client, result):
    replies = [client.send("after", result=result) for _ in range(3)]
    assert replies[:2] == [{}, {}]
    assert advice(replies[2])


@only("claude")
@pytest.mark.parametrize("fault", ["tuning", "store", "folder"])
def test_a_broken_guard_blocks_calls_but_no_prompt_or_result(client, fault, monkeypatch):
    client.tune(**{"max_cals": 3} if fault == "tuning" else {})
    if fault != "tuning":
        Path("hook.db").write_text("no database " * 100)
    if fault == "folder":
        monkeypatch.setattr("typer.get_app_dir", lambda name: f"hook.db/{name}")
        client.store = []
    assert client.feed(client.message("before")) == (2, {})
    assert ("max_calls" if fault == "tuning" else "hook.db") in client.errors
    assert list(client.send("after")) == list(client.send("prompt")) == ["systemMessage"]


@only("claude")
@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": 3}'])
def test_what_is_no_message_is_refused(client, text):
    assert client.feed(text) == (2, {})
    assert "message" in client.errors


def test_other_events_are_left_alone_but_another_clients_are_not(client):
    assert client.send("Notification") == {}
    other = "claude" if client.name == "gemini" else "gemini"
    assert client.feed(client.message(EVENTS[other]["before"]))[0] == 2
    assert f"stepwell hook {other}" in client.errors


def test_a_hook_that_cannot_start_blocks_only_calls(client, monkeypatch):
    monkeypatch.setattr("sys.executable", str(Path("it's gone/python").absolute()))
    hooks = client.feed("", "--settings")[1]["hooks"]
    hooks = {event: entry["hooks"][0] for event, [entry] in hooks.items()}
    ran = {
        e: subprocess.run(h["command"], shell=True, capture_output=True) for e, h in hooks.items()
    }
    before = EVENTS[client.name]["before"]
    assert [event for event in hooks if ran[event].returncode == 2] == [before]
    blocking = [event for event in hooks if hooks[event].get("onFailure") == "block"]
    assert blocking == [before] * (client.name == "claude")


def test_the_command_is_quoted_for_windows(client, monkeypatch):
    monkeypatch.setattr(
        "stepwell.hook.settings.sys",
        SimpleNamespace(platform="win32", executable=r"C:\Bo's R&D\python.exe"),
    )
    hook = client.feed("", "--settings")[1]["hooks"][EVENTS[client.name]["before"]][0]["hooks"][0]
    start = {
        "claude": r"C:\Bo's R&D\python.exe",
        "gemini": r"& 'C:\Bo''s R&D\python.exe' '-P'",
        "codex": r'''"C:\Bo's R&D\python.exe" "-P"''',
    }
    assert hook["command"].startswith(start[client.name])
    assert ("args" in hook) == (client.name == "claude")
