"""Agents' logs as they are. Each writer tells the same turns in another format."""

import gzip
import io
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import stepwell
from stepwell.cli import run_command
from stepwell.replay import Replay


def call(query, result=None):
    return {"tool": "search", "args": {"q": query}, "result": result or f"about {query}"}


TURNS = [[call("orders"), call("refunds")], [call("parcels", "line one\nline two")]]
WORK = [[call(word)] for word in ("orders", "refunds", "parcels")]
LOOP = [*WORK, *[[call("order 17", "nothing found")]] * 24]


def openai(turns):
    """Results come in reverse, and each turn numbers its calls anew."""
    messages = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Find it."}]
    for turn in turns:
        asked = [
            {"id": f"c{n}", "function": {"name": c["tool"], "arguments": json.dumps(c["args"])}}
            for n, c in enumerate(turn)
        ]
        said = [
            {"role": "tool", "tool_call_id": f"c{n}", "content": c["result"]}
            for n, c in enumerate(turn)
        ]
        messages += [{"role": "assistant", "content": None, "tool_calls": asked}, *said[::-1]]
    return [*messages, {"role": "assistant", "content": "Done."}]


def anthropic(turns):
    messages = [{"role": "user", "content": "Find it."}]
    for t, turn in enumerate(turns):
        asked = [
            {"type": "tool_use", "id": f"{t}.{n}", "name": c["tool"], "input": c["args"]}
            for n, c in enumerate(turn)
        ]
        said = [
            {
                "type": "tool_result",
                "tool_use_id": f"{t}.{n}",
                "content": [{"type": "text", "text": c["result"]}],
                "is_error": c.get("error", False),
            }
            for n, c in enumerate(turn)
        ]
        messages += [
            {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, *asked]},
            {"role": "user", "content": said[::-1]},
        ]
    return messages


def responses(turns):
    items = [{"role": "user", "content": "Find it."}]
    for t, turn in enumerate(turns):
        for kind in ("function_call", "function_call_output"):
            for n, c in enumerate(turn):
                asked = {"name": c["tool"], "arguments": json.dumps(c["args"])}
                fields = asked if kind == "function_call" else {"output": c["result"]}
                items.append({"type": kind, "call_id": f"{t}.{n}", **fields})
    return items


def atif(turns, with_ids=True):
    steps = [{"source": "user", "message": "Find it."}]
    for t, turn in enumerate(turns):
        asked = [
            {"tool_call_id": f"{t}.{n}", "function_name": c["tool"], "arguments": c["args"]}
            for n, c in enumerate(turn)
        ]
        said = [
            {"content": c["result"], **({"source_call_id": f"{t}.{n}"} if with_ids else {})}
            for n, c in enumerate(turn)
        ]
        steps.append({"source": "agent", "tool_calls": asked, "observation": {"results": said}})
    numbered = [{"step_id": n, **step} for n, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "clerk"}, "steps": numbered}


def atif_with_results_apart(turns):
    steps = []
    for step in (log := atif(turns))["steps"]:
        steps += [step, {"source": "system", "observation": step.pop("observation", None)}]
    return log | {"steps": steps}


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def otlp(turns):
    """A line for each turn, with the agent's span last, as exporters write it."""

    def span(id, parent, second, operation, **attributes):
        named = {"gen_ai.operation.name": operation} | {
            f"gen_ai.tool.{name.replace('_', '.')}": value for name, value in attributes.items()
        }
        times = {"startTimeUnixNano": f"{second}000000000", "endTimeUnixNano": f"{second}500000000"}
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in named.items()]
        return {"traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": pairs, **times}

    batches = [
        [span(f"step{t}", "agent", t, "step")]
        + [
            span(
                f"{t}.{n}",
                f"step{t}",
                t,
                "execute_tool",
                name=c["tool"],
                call_arguments=json.dumps(c["args"]),
                call_result=c["result"],
            )
            for n, c in enumerate(turn)
        ]
        for t, turn in enumerate(turns, 1)
    ]
    batches.append([span("agent", "", 1, "invoke_agent")])
    return [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]} for spans in batches]


def copilot(turns):
    events = [("user.message", {"content": "Find it."})]
    for turn in turns:
        events.append(("assistant.message", {}))
        for n, c in enumerate(turn):
            asked = {"toolCallId": n, "toolName": c["tool"], "arguments": c["args"]}
            events.append(("tool.execution_start", asked))
        for n, c in enumerate(turn):
            said = {"toolCallId": n, "success": True, "result": {"content": c["result"]}}
            events.append(("tool.execution_complete", said))
    return [{"type": kind, "data": data} for kind, data in events]


def with_whole_replies(turns):
    return [
        {"choices": [{"message": each}]} if each["role"] == "assistant" else each
        for each in openai(turns)
    ]


def inspect_ai(turns):
    for message in (messages := openai(turns)):
        for asked in message.get("tool_calls", ()):
            asked |= {"arguments": asked["function"]["arguments"], "function": "search"}
    return {"samples": [{"messages": messages}]}


WRITERS = {
    "otlp": lambda turns: lines(otlp(turns)),
    "pasted": lambda turns: f"```\n{lines(openai(turns))}```".replace("assistant", "Assistant"),
    "copilot": lambda turns: lines(copilot(turns)),
    "whole replies": lambda turns: lines(with_whole_replies(turns)),
    "inspect": lambda turns: json.dumps(inspect_ai(turns)),
    "resumed": lambda turns: lines(
        [{"uuid": str(n), "message": m} for n, m in enumerate(anthropic(turns))] * 2
    ),
    "openai": lambda turns: json.dumps(openai(turns), indent=1),
    "openai request": lambda turns: json.dumps({"tools": [{"a": 1}], "messages": openai(turns)}),
    "openai lines": lambda turns: lines(openai(turns)),
    "responses": lambda turns: json.dumps({"input": responses(turns)}),
    "anthropic": lambda turns: json.dumps(anthropic(turns)),
    "wrapped lines": lambda turns: lines(
        [{"type": "summary"}, *({"type": m["role"], "message": m} for m in anthropic(turns))]
    ),
    "atif": lambda turns: json.dumps(atif(turns), indent=2),
    "atif without ids": lambda turns: json.dumps(atif(turns, with_ids=False)),
    "atif with results apart": lambda turns: json.dumps(atif_with_results_apart(turns)),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    return lambda *words: (run_command(list(words)), *capsys.readouterr())


def read(log, name="log.json"):
    """The calls that a machine gets, each with its run and time."""
    text = log if isinstance(log, str | bytes) else json.dumps(log)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [
        {**update.step.data, "run": update.track.key, "t": update.step.t}
        for update in Replay(stepwell.load("tool_loop")).play(name)
        if update.kind == "row"
    ]


def pick(calls, *fields):
    return [tuple(each[field] for field in fields) for each in calls]


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_calls_are_paired_with_their_results_and_turns(write):
    made = [{**each, "turn": n} for n, turn in enumerate(TURNS, 1) for each in turn]
    fields = ("tool", "args", "result", "turn")
    assert pick(read(write(TURNS)), *fields) == pick(made, *fields)


def test_swe_agent_is_read_from_its_trajectory_or_else_its_history():
    steps = [{"action": "ls -a\n", "observation": "a.py"}, {"action": "pytest", "observation": ""}]
    history = [
        {"role": "assistant", "content": "", "action": "rm a", "is_demo": True},
        {"role": "user", "content": "Mend it."},
    ]
    for step in steps:
        history.append({"role": "assistant", "content": "Next.", "action": step["action"]})
        history.append({"role": "user", "content": step["observation"]})
    wanted = [("ls", {"command": "ls -a\n"}, "a.py"), ("pytest", {"command": "pytest"}, "")]
    for log in ({"trajectory": steps, "history": history}, {"history": history}):
        assert pick(read(log, "run.traj"), "tool", "args", "result") == wanted


def test_the_built_in_tools_of_the_responses_api_are_calls_too():
    items = [
        {"type": "apply_patch_call", "call_id": "a", "operation": {"path": "a.py"}},
        {"type": "apply_patch_call_output", "call_id": "a", "status": "failed", "output": "no"},
        {"type": "local_shell_call", "call_id": "b", "action": {"command": ["ls"]}},
        {"type": "local_shell_call_output", "id": "b", "output": "a.py"},
        {"type": "computer_call", "call_id": "c", "action": None, "actions": ["click"]},
        {"type": "computer_call_output", "call_id": "c", "output": "seen"},
        {
            "type": "function_call",
            "call_id": "d",
            "namespace": "crm",
            "name": "get",
            "arguments": "{}",
        },
        {"type": "function_call_output", "call_id": "d", "output": "Ann"},
    ]
    assert pick(read(items), "tool", "args", "result", "error") == [
        ("apply_patch", {"path": "a.py"}, "no", True),
        ("local_shell", {"command": ["ls"]}, "a.py", False),
        ("computer", ["click"], "seen", False),
        ("crm.get", {}, "Ann", False),
    ]


def test_errors_broken_arguments_and_calls_that_never_returned():
    assert pick(read(anthropic([[call("a"), {**call("b"), "error": True}]])), "error") == [
        (False,),
        (True,),
    ]
    messages = openai([[call("a")], [call("b")]])[:-2]
    messages[2]["tool_calls"][0]["function"]["arguments"] = '{"q": '
    assert pick(read(messages), "args") == [('{"q": ',)]


def test_atif_has_times_sub_agents_and_copied_steps():
    log = atif(WORK)
    for step, second in zip(log["steps"], (0, 5, 7, 37), strict=True):
        step["timestamp"] = f"2026-01-05T10:00:{second:02}Z"
    log["steps"][1]["is_copied_context"] = True
    log["subagent_trajectories"] = [{**atif(WORK[:1]), "trajectory_id": "scout"}]
    assert pick(read(log), "run", "t") == [("main", 0), ("main", 30), ("sub-agent scout", 0)]


@pytest.mark.parametrize(
    "mark",
    [
        lambda name, line: line | {"parent_tool_use_id": name},
        lambda name, line: line | {"isSidechain": True, "agentId": name},
        lambda name, line: {"data": {"type": "agent_progress", "agentId": name, "message": line}},
    ],
)
def test_the_messages_of_sub_agents_stay_apart(mark):
    log = [mark(name, {"message": each}) for each in anthropic(WORK[:1]) for name in "ab"]
    assert pick(read(lines([{"role": "user", "content": "Go."}, *log])), "run") == [
        ("sub-agent a",),
        ("sub-agent b",),
    ]


def test_harbors_notes_are_left_out_and_its_marks_are_read():
    log = atif([[call("a", 'Updated.\n\n[metadata] {"originalFile": "..."}')], [call("b")]])
    log["steps"][2]["extra"] = {"is_sidechain": True, "agent_id": "x"}
    log["steps"][2]["observation"]["results"][0]["extra"] = {"error": "gone"}
    assert pick(read(log), "run", "result", "error") == [
        ("main", "Updated.", False),
        ("sub-agent x", "about b", True),
    ]


def test_spans_of_the_sdks_console_exporter_are_read_with_their_agents_apart():
    trace = pytest.importorskip("opentelemetry.sdk.trace", reason="needs opentelemetry-sdk")
    export = pytest.importorskip("opentelemetry.sdk.trace.export")
    provider, out = trace.TracerProvider(), io.StringIO()
    provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter(out=out)))

    def span(operation, **more):
        attributes = {"gen_ai.operation.name": operation, **more}
        return provider.get_tracer("test").start_as_current_span(operation, attributes=attributes)

    tool = {"gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": '{"q": 1}'}
    answered = tool | {"gen_ai.tool.call.result": "a"}
    with (
        span("invoke_agent"),
        span("execute_tool", **answered),
        suppress(KeyError),
        span("invoke_agent"),
        span("execute_tool", **tool),
    ):
        raise KeyError("q")
    calls = read(out.getvalue())
    assert pick(calls, "args", "result", "error") == [
        ({"q": 1}, "KeyError: 'q'", True),
        ({"q": 1}, "a", False),
    ]
    assert calls[0]["run"] != calls[1]["run"]


def test_conversations_and_requests_are_runs_of_their_own():
    chat = openai(WORK[:1])
    both = lines([{"id": "ann", "messages": chat + chat[1:]}, {"messages": chat}, chat])
    assert pick(read(both), "run") == [("ann",), ("ann request 2",), ("2",), ("3",)]
    nudged = [*chat[:-1], {"role": "user", "content": "Here is a screenshot."}, *chat[2:]]
    assert pick(read(nudged), "run") == [(None,), (None,)]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"```json\n// from Monday\n{text}\n```\n",
    ],
)
def test_a_log_is_the_same_however_it_was_saved(save):
    assert read(save(WRITERS["openai"](TURNS))) == read(openai(TURNS))


def test_a_log_comes_through_a_pipe():
    command = [sys.executable, "-m", "stepwell", "run", "tool_loop", "-", "--json"]
    done = subprocess.run(command, input=WRITERS["atif"](TURNS), capture_output=True, text=True)
    assert (done.stderr, done.stdout.count('"event": "call"')) == ("", 3)


@pytest.mark.parametrize(
    "row",
    [
        {"role": "assistant", "content": "Looking.", **call("a")},
        {"args": {"messages": openai(WORK)}, "tool": "search", "result": "about a"},
    ],
)
def test_rows_that_look_like_messages_stay_rows(row):
    assert pick(read(lines([row] * 2)), "result") == [("about a",)] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WRITERS["openai"](TURNS)[:-40], r"log.json:\d\d:.*broken JSON"),
        (json.dumps(openai([])), "no tool call with a result"),
        (WRITERS["openai"](TURNS).replace('"name"', '"label"'), "not known: .* no name"),
        (WRITERS["anthropic"](TURNS).replace('"input"', '"with"'), "not known: .* are 'with'"),
        (WRITERS["otlp"](TURNS).replace("tool.call", "other"), "have them recorded"),
    ],
    ids=["cut off", "no calls", "no names", "no arguments", "spans without content"],
)
def test_a_log_that_cannot_be_judged_is_refused(text, cause):
    with pytest.raises(stepwell.FileError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("tool,arguments,output\nbash,ls,a.py\n", "--map args=arguments --map result=output"),
        (lines([{"tool": "bash", "args": "ls", "observation": "a"}]), "--map result=observation"),
        (lines([{"tool": "bash", "eingabe": "ls"}]), "--map args=COLUMN --map result=COLUMN"),
    ],
)
def test_calls_are_not_judged_on_their_names_alone(cli, text, hint):
    Path("calls.txt").write_text(text)
    status, out, errors = cli("run", "tool_loop", "calls.txt", "--json")
    assert (status, hint in errors, '"call"' in out) == (2, True, False)


@pytest.mark.parametrize(
    ("text", "maps"),
    [
        ("tool,arguments,output\nbash,ls,a.py\n", ["args=arguments", "result=output"]),
        ("tool,args,output\nbash,ls,a.py\n", ["result="]),
        ("tool,args,result,output_note\nbash,ls,a.py,fine\n", []),
        ("run_id,step,tool,output_tokens\n1,1,bash,20\n", []),
    ],
)
def test_calls_with_nothing_overlooked_are_judged(cli, text, maps):
    Path("calls.csv").write_text(text)
    assert cli("run", "tool_loop", "calls.csv", *(f"--map={each}" for each in maps))[0] == 0


@pytest.fixture
def logs():
    Path("logs/monday").mkdir(parents=True)
    Path("logs/good.json").write_text(WRITERS["atif"](WORK))
    Path("logs/stuck.json").write_text(WRITERS["openai"](LOOP))
    Path("logs/monday/settings.json").write_text('{"model": "large"}')
    Path("logs/monday/rows.jsonl").write_text(lines(turn[0] for turn in LOOP[:8]))


def test_loops_says_which_runs_looped_from_where_and_what_a_stop_saves(cli, logs):
    status, out, errors = cli("loops", "logs", "--json")
    runs = {Path(run["file"]).name: run for run in map(json.loads, out.splitlines())}
    figures = ("calls", "looped", "began", "advised", "seen", "refused", "stopped", "saved")
    assert {name: pick([run], *figures)[0] for name, run in runs.items()} == {
        "good.json": (3, False, None, None, None, None, None, 0),
        "stuck.json": (27, True, 4, 6, 7, 15, 24, 4),
        "rows.jsonl": (8, True, 4, 6, 7, None, None, 0),
    }
    assert "same search call" in runs["stuck.json"]["why"]
    assert (status, "settings.json" in errors) == (1, True)
    assert "2 of 3 runs looped. Stops would have saved 4 of 38 calls." in cli("loops", "logs")[1]
    assert cli("loops", "logs", "--json", "--set", "shadow=true")[1] == out


def test_loops_ends_with_0_for_healthy_logs_and_2_for_none(cli, logs):
    assert cli("loops", "logs", "--set", "tool_loop.waiting_tools=[search]")[0] == 0
    status, _, errors = cli("loops", "logs/monday/settings.json")
    assert (status, "no known format of log" in errors) == (2, True)


def judged(cli, text, *options):
    Path("log.jsonl").write_text(text)
    _, out, errors = cli("loops", "log.jsonl", "--json", *options)
    return [json.loads(line) for line in out.splitlines()], errors


def test_a_broken_line_costs_only_that_line(cli):
    whole = WRITERS["openai lines"](LOOP[:8]).splitlines()[:-1]
    [run], errors = judged(cli, "\n".join([*whole[:3], whole[3][:30], *whole[4:]])[:-10])
    assert (run["calls"], run["looped"]) == (6, True)
    assert "log.jsonl:4:" in errors
    assert "left out, as are 1 more" in errors


@pytest.mark.parametrize("first", ["Warning: no input", 'ent": "cut"}'])
def test_so_does_a_stray_first_line(cli, first):
    [run], errors = judged(cli, f"{first}\n{WRITERS['openai lines'](LOOP[:8])}")
    assert (run["calls"], "log.jsonl:1:" in errors) == (8, True)


@pytest.mark.parametrize(
    ("log", "known", "unknown"),
    [
        (openai, '"arguments"', '"params"'),
        (openai, '"content": "about', '"content": null, "output": "about'),
        (anthropic, '0.0", "content"', '0.0", "output"'),
    ],
)
def test_arguments_or_results_in_an_unknown_place_are_refused(cli, log, known, unknown):
    runs, errors = judged(cli, json.dumps(log(WORK)).replace(known, unknown))
    assert (runs, "unless" in errors) == ([], True)


def test_an_empty_log_is_named(cli):
    assert "log.jsonl:1:1: it has no calls" in judged(cli, "")[1]


def test_compare_names_the_events_that_a_log_does_not_try(cli, logs):
    out = cli("compare", "guard", "logs/good.json", "--set", "max_calls=1")[1]
    assert ("max_calls: null -> 1" in out, "not tried: request, " in out) == (True, True)


def test_loops_keeps_a_guard_for_the_conversation_and_tells_it_of_each_prompt(cli, monkeypatch):
    monkeypatch.setattr("stepwell.guard.judging._MOST_IN_MEMORY", 1)
    rows = [{"event": "call", **turn[0]} for turn in WORK]
    log = lines(row | {"id": id} for row in [*rows[:2], {"event": "prompt"}, *rows] for id in "ab")
    for lasts, stop in (("request", None), ("conversation", 2)):
        runs, _ = judged(cli, log, "--by=id", "--set=max_calls=3", f"--set=budgets_last={lasts}")
        assert pick(runs, "run", "stopped")[::2] == [("a", None), ("a request 2", stop)]


def test_loops_counts_what_rows_say_was_spent(cli):
    rows = [row for [each] in WORK for row in ({"event": "spend", "tokens": 6}, each)]
    [run], _ = judged(cli, lines([{"event": "prompt"}, *rows]), "--set=max_tokens=10")
    assert pick([run], "run", "looped", "stopped", "saved") == [(None, False, 2, 2)]


def test_loops_goes_by_the_logs_times(cli):
    def refused(gap):
        log = [
            {"message": each, "timestamp": f"2026-01-05T10:{n * gap // 60:02}:{n * gap % 60:02}Z"}
            for n, each in enumerate(anthropic(LOOP))
        ]
        return judged(cli, lines(log))[0][0]["refused"]

    assert (refused(1), refused(40)) == (15, None)


def test_compare_and_sweep_read_logs(cli, logs):
    vary = ["--vary", "repeats.waiting=10,20", "--maximize", "len(stop)", "-j", "1"]
    for words in (
        ["compare", "guard", "logs", "--set", "repeats.waiting=10"],
        ["sweep", "guard", "logs", *vary],
    ):
        status, out, errors = cli(*words)
        assert (status, "stop" in out) == (0, True), errors


def test_review_reads_a_log(cli, logs, need):
    need("dot")
    assert cli("review", "tool_loop", "--trace", "logs/stuck.json", "-o", "page.html")[0] == 0
    assert "same search call" in Path("page.html").read_text()
