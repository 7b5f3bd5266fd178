import json
import runpy
from pathlib import Path

import pytest

import stepwell

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MACHINE = stepwell.load("tool_loop")


def call(tool, args=None, result="same", error=False):
    return {"tool": tool, "args": args, "result": result, "error": error}


def doubts(calls, every=0, machine=MACHINE):
    """{how many calls had been made: the stage that was emitted}"""
    clock = stepwell.ManualClock()
    run = machine.start(clock=clock)
    found = {}
    for made, fields in enumerate(calls, 1):
        clock.advance(every)
        for emit in run.send("call", **fields).emitted:
            if emit.name == "doubt":
                found[made] = emit.data["stage"]
    return found


LOOPS = {
    "one call": ([call("ls")] * 9, {3: 1, 4: 2, 6: 3}),
    "two in turn": ([call("a"), call("b")] * 7, {6: 1, 8: 2, 12: 3}),
    "a long cycle": ([call("open", n) for n in range(9)] * 3, {13: 1, 19: 2, 20: 3}),
    "reworded, same error": (
        [call("sql", n, "denied", True) for n in range(12)],
        {4: 1, 7: 2, 11: 3},
    ),
    "a request id in the error": (
        [call("get", "/", f"500 id={n}", True) for n in range(12)],
        {4: 1, 7: 2, 11: 3},
    ),
    "the error as text": ([call("get", n, None, "denied") for n in range(7)], {4: 1, 7: 2}),
    "a failing edit, and a look at the file": (
        [c for n in range(5) for c in (call("edit", n, "no match", True), call("read"))],
        {6: 1, 8: 2},
    ),
    "a poll that has stopped moving": (
        [call("status", 1, min(n, 3)) for n in range(10)],
        {6: 1, 7: 2, 9: 3},
    ),
    "a switch flipped to and fro": (
        [call("toggle", 1, n % 2) for n in range(12)],
        {6: 1, 8: 2, 12: 3},
    ),
    "reading again and again what an edit changed": (
        [call("read", 1, "old"), call("edit"), *[call("read", 1, "new")] * 4],
        {5: 1, 6: 2},
    ),
    "ever new failures": ([call("sh", n, n, True) for n in range(16)], {4: 1, 12: 2, 16: 3}),
    "a time in the result": (
        [call("sh", "make", f"done at 10:00:{n + 10} in 0.{n}s") for n in range(6)],
        {3: 1, 4: 2, 6: 3},
    ),
    "a reworded description": (
        [call("sh", {"command": "ls", "description": f"try {n}"}) for n in range(4)],
        {3: 1, 4: 2},
    ),
    "new edits, and the same test result": (
        [c for n in range(10) for c in (call("edit", n), call("test", 1, f"1 failed in {n}s"))],
        {8: 1, 12: 2, 20: 3},
    ),
    "a reworded question, and the same answer": (
        [call("ask", f"when is it due, try {n}", "It is due on the 4th of May") for n in range(7)],
        {5: 1, 7: 2},
    ),
    "the same batch in every turn": (
        [call("get", n) | {"turn": turn} for turn in range(7) for n in range(3)],
        {13: 1, 19: 2},
    ),
    "a service that is not running": ([call("ps", 1, "web is not running")] * 4, {3: 1, 4: 2}),
    "a long answer, whatever is asked": (
        [call("click", n, " ".join(f"link{k}" for k in range(30))) for n in range(7)],
        {5: 1, 7: 2},
    ),
    "a complaint that quotes the arguments": (
        [call("look_up", {"q": f"pump {n}"}, f"No results for 'pump {n}'.") for n in range(7)],
        {5: 1, 7: 2},
    ),
    "keys in another order": (
        [call("f", {"a": 1, 2: 2}), call("f", {2: 2, "a": 1})] * 2,
        {3: 1, 4: 2},
    ),
}
WORK = {
    "polling that moves": [call("status", 1, f"{n // 2}%") for n in range(80)],
    "a batch": [call("delete", n, "ok") for n in range(80)],
    "a batch with gaps": [call("get", n, "404" if n % 3 else n, n % 3 > 0) for n in range(80)],
    "edit and test": [
        c for n in range(40) for c in (call("edit", n), call("test", 1, f"{40 - n // 3} failed"))
    ],
    "hashes that change": [call("look", 1, f"{n * 7919**3:040x}") for n in range(1, 30)],
    "named hashes": [call("look", 1, f"sha256:{n * 7919**3:064x}") for n in range(1, 30)],
    "a download": [call("look", 1, f"got {n * 12_345_678} bytes") for n in range(1, 30)],
    "a grid": [call("set", {"x": x, "y": y}, "ok") for x in range(9) for y in range(9)],
    "one command over many files": [call("sh", f"git add src/{n}.py", "") for n in range(30)],
    "small edits to one file": [
        call("edit", f"rename a to b in line {n}", "The file src/app/main.py has been updated.")
        for n in range(30)
    ],
    "a long log that grows in the middle": [
        call("cat", 1, "start\n" * 3000 + "x\n" * n + "end\n" * 3000) for n in range(8)
    ],
    "a long status with its progress": [
        call("status", 1, f"Job 7 of project alpha is being built by worker nine, and is {n}% done")
        for n in range(9)
    ],
    "an error field that is empty": [
        call("get", n, json.dumps({"error": [False, "", 0, None][n % 4], "value": n}))
        for n in range(9)
    ],
    "a wordy silence": [
        call("sh", f"git mv src/{n}.py lib", dict.fromkeys(["stdout", *"abcde"], ""))
        for n in range(9)
    ],
    "ticking off a list": [
        call("todo", [k < n for k in range(9)], "The list was updated.") for n in range(9)
    ],
    "a shell's sleep": [call("sh", {"command": "sleep 5 && ls out"}, "")] * 30,
    "a job that runs for a while": [call("status", 1, s) for s in ("queued", *["running"] * 8, 0)],
    "a look between steps": [c for n in range(40) for c in (call("put", n), call("list"))],
    "sleeping between polls": [call("status", 1, "pending"), call("sleep", 5)] * 30,
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_climbs_the_stages(name):
    calls, stages = LOOPS[name]
    assert doubts(calls) == stages


@pytest.mark.parametrize("name", WORK)
def test_repetition_that_is_work_raises_no_doubt(name):
    assert doubts(WORK[name]) == {}


@pytest.mark.parametrize(
    "result",
    [
        "NameError: no df",
        "3 failed, 9 passed",
        '{"data": null, "error": "Unauthorized"}',
        {"success": False},
    ],
)
def test_a_failure_without_a_flag_is_known_by_its_words(result):
    assert doubts([call("act", n, result) for n in range(7)]) == {4: 1, 7: 2}


@pytest.mark.parametrize(
    "noise",
    ["req_{0}QzLmXwPkRtYvHgNs", "ABCDEF0{0}-ABCD-ABCD", "0m{0}.5s", "Out[{0}]"],
)
def test_what_changes_by_itself_is_no_news(noise):
    assert doubts([call("ls", 1, f"a.py {noise.format(n)}") for n in range(3)]) == {3: 1}


def test_reading_everything_again_earns_only_a_nudge():
    assert doubts([call("read", n, n) for n in range(20)] * 2) == {24: 1}


def test_failures_that_change_are_not_called_the_same():
    run = MACHINE.start(clock=stepwell.ManualClock())
    steps = [run.send("call", **call("test", 1, f"{n} failed", True)) for n in range(6, 0, -1)]
    (doubt,) = (emit.data for step in steps for emit in step.emitted)
    assert doubt["stage"] == 1
    assert "same outcome" not in doubt["why"]


def test_slow_polling_is_waiting_until_patience_runs_out():
    assert doubts([call("status", 1, "pending")] * 30, every=180) == {22: 1, 23: 2, 25: 3}


def test_waiting_is_bounded_where_time_stands_still():
    assert doubts([call("wait")] * 110) == {103: 1, 104: 2, 106: 3}


def test_a_slow_model_is_not_waiting_unless_a_pause_is_set():
    assert doubts([call("search")] * 4, every=60) == {3: 1, 4: 2}
    assert doubts([call("search")] * 4, every=60, machine=MACHINE.retuned({"pause": "15s"})) == {}


@pytest.mark.parametrize("result", [b"\xff", {1, 2}, "\ud800", "ab " * 400_000], ids=type)
def test_any_result_is_accepted(result):
    assert doubts([call("get", 1, result)] * 3) == {3: 1}


def test_a_run_that_the_release_stored_keeps_its_count():
    stored = json.loads((HERE / "stored" / "tool_loop-1.json").read_text(encoding="utf-8"))
    run = MACHINE.restore(stored, clock=stepwell.ManualClock())
    again = call("bash", {"command": "make", "description": "build"}, "up to date in 0.5s")
    said = [[emit.name for emit in run.send("call", **again).emitted] for _ in range(5)]
    assert said == [["doubt"], [], ["doubt"], [], ["hand_over"]]


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_a_run_of_a_release_takes_the_steps_that_it_would_have_taken(release):
    path = HERE.parent / "released" / release / "runs" / "tool_loop.jsonl"
    for stored in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        clock = stepwell.ManualClock(stored["snapshot"]["now"])
        run = MACHINE.restore(stored["snapshot"], clock)
        for then in stored["then"]:
            clock.set(then["t"])
            step = run.send(then["event"], **then["fields"])
            assert (run.states, [it.name for it in step.emitted]) == (
                then["states"],
                then["emitted"],
            )
            run = MACHINE.restore(run.snapshot(), clock)


@pytest.mark.parametrize(("seconds", "outcome"), [(5, "2c3e857a39e4"), (5.0, "27c67316e1e0")])
def test_a_call_is_known_by_the_digest_that_0_1_gave_it(seconds, outcome):
    stored = json.loads((HERE / "stored" / "tool_loop-1.json").read_text(encoding="utf-8"))
    stored["plugins"]["calls"]["outcomes"] = [outcome]
    run = MACHINE.retuned({"waiting_tools": []}).restore(stored, clock=stepwell.ManualClock())
    run.send("call", **call("wait", {"seconds": seconds, 1: "é"}, [seconds], None))
    assert run.states == ["change_method"]


def test_slow_failures_are_not_waiting():
    assert doubts([call("get", 1, "timed out", True)] * 4, every=30) == {3: 1, 4: 2}


def test_a_tool_can_be_declared_a_waiting_one():
    machine = MACHINE.retuned({"waiting_tools": ["*status"]})
    assert doubts([call("mcp__ci__Status")] * 30, machine=machine) == {}


def test_a_snapshot_keeps_the_count_and_none_of_the_text():
    run = MACHINE.start(clock=stepwell.ManualClock())
    for _ in range(3):
        run.send("call", **call("login", "hunter2", "a secret"))
    assert "hunter2" not in json.dumps(run.snapshot())
    run = MACHINE.restore(json.loads(json.dumps(run.snapshot())), clock=stepwell.ManualClock())
    (doubt,) = run.send("call", **call("login", "hunter2", "a secret")).emitted
    assert doubt.data["stage"] == 2
    assert "login call 4 times" in doubt.data["why"]


def test_memory_stays_bounded():
    run = MACHINE.retuned({"news": {"calls": 20, "phrases": 256}}).start(
        clock=stepwell.ManualClock()
    )
    sizes = []
    for start in (100, 200, 300):
        for n in range(start, start + 100):
            run.send("call", **call("read", n, n))
        sizes.append(len(json.dumps(run.snapshot())))
    assert max(sizes) < 1.2 * sizes[0]


def test_a_memory_from_a_newer_version_is_refused():
    calls = MACHINE.start().plugins["calls"]
    with pytest.raises(stepwell.SnapshotError, match="another version"):
        calls.restore({**calls.snapshot(), "version": 3})


def test_recorded_loops_are_flagged_and_recorded_work_is_not(shared):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "tool_loop.py"))
    runs = [run for run in benchmark["read"](shared / "agents") if "failure" not in run[0]]
    ours, openhands = (
        benchmark["score"](benchmark["RULES"][rule], runs) for rule in ("tool_loop", "OpenHands")
    )
    assert openhands["hit the turn limit"] == [26, 29]
    assert ours["hit the turn limit"][0] >= 28
    assert ours["swe success"][0] <= 1
    assert ours["dojo success"][0] <= 4


def test_runs_with_their_text_that_hit_the_limit_are_flagged(shared):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "tool_loop.py"))
    runs = list(benchmark["read_set"](shared / "trajectories" / "repairagent.jsonl.gz"))
    scores = benchmark["score"](benchmark["tool_loop"], runs)
    assert scores["repairagent limit"][0] >= 0.6 * 33
    assert scores["repairagent success"] == [0, 7]
