import signal
import subprocess
import sys
from pathlib import Path

import pytest

import stepwell
from gauge import GAUGE, json_lines, write_recording
from stepwell.tuning.scoring.labels import tally
from stepwell.tuning.sweep.space import Axis, Search, read_axes

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(GAUGE, "gauge.yaml")
    for name, blip in (("a", 6), ("b", 6), ("c", 7.5)):
        write_recording(write, name, blip)


@pytest.fixture
def sweep(cli):
    def sweep(*arguments, machine="gauge.yaml"):
        status, out, err = cli("sweep", machine, *arguments, "--json")
        assert status == 0, err
        *trials, summary = json_lines(out)
        return trials, summary

    return sweep


def test_labels_give_the_trade_off_and_the_held_out_recording_has_no_say(sweep):
    trials, summary = sweep("runs", "--vary", "limit=4..9:1")
    rows = [(t["params"]["limit"], t["false_alarms"], t["missed"], t["delay"]) for t in trials]
    assert rows == [
        (6, 0, 0, 0),
        (7, 0, 0, 10),
        (8, 0, 0, 20),
        (5, 2, 0, 0),
        (4, 2, 0, 0),
        (9, 0, 2, None),
    ]
    assert [trial["front"] for trial in trials] == [True] + [False] * 5
    assert (summary["best"], summary["held_out"]) == ({"limit": 6}, [str(Path("runs/c.csv"))])
    assert summary["holdout"]["best"]["false_alarms"] == 1


def test_an_expression_scores_and_a_requirement_rules_out(sweep):
    goal = ["--maximize", 'sum(a["level"] for a in alarm)', "--show", 'time_in["high"]']
    trials, summary = sweep("runs/a.csv", "--vary", "limit=6,7,8,9", *goal)
    assert (summary["best"], summary["score"], summary["holdout"]) == ({"limit": 5}, 13, None)
    assert trials[0]["shown"] == {'time_in["high"]': 120}
    _, summary = sweep("runs/a.csv", "--vary", "limit=6,7,8,9", *goal, "--require", "alarms < 2")
    assert summary["best"] == {"limit": 8}


def test_a_tuning_without_a_score_comes_last_and_none_at_all_is_a_finding(sweep, cli):
    trials, _ = sweep("runs/a.csv", "--vary", "limit=8,9", "--minimize", "1 / len(alarm)")
    assert (trials[-1]["score"], trials[-1]["error"]) == (None, "division by zero")
    options = ["--vary", "limit=8", "--require", "false", "-o", "best.yaml"]
    assert cli("sweep", "gauge.yaml", "runs", *options)[0] == 1
    assert not Path("best.yaml").exists()


def test_named_recordings_are_held_out_and_so_are_a_third_of_the_runs_of_one_file(sweep, write):
    _, summary = sweep("runs", "--vary", "limit=6..8:1", "--holdout", "runs/a.csv")
    assert summary["best"] == {"limit": 8}
    write("t,who,level\n1,a,6\n1,b,6\n1,c,9\n", "all.csv")
    goal = ["--maximize", 'sum(a["level"] for a in alarm)']
    _, summary = sweep("all.csv", "--by", "who", "--vary", "limit=7", *goal)
    assert (summary["score"], summary["holdout"]["best"]["score"]) == (12, 9)


def test_the_winner_is_written_with_the_tuning_that_it_was_scored_under(cli):
    options = ["--vary", "limit=6,7", "--set", "quiet=2min", "-o", "best.yaml", "--in-place"]
    status, out, _ = cli("sweep", "gauge.yaml", "runs", *options)
    assert (status, "Best: limit=6" in out) == (0, True)
    assert Path("best.yaml").read_text().endswith("\nlimit: 6\nquiet: 2min\n")
    edited = GAUGE.lstrip().replace("default: 5", "default: 6").replace("1min", "2min")
    assert Path("gauge.yaml").read_text() == edited


def test_labels_may_be_a_spreadsheet_with_timestamps(sweep, write):
    write("t,level\n2025-03-01T10:00:00Z,0\n2025-03-01T10:05:10Z,9\n", "stamped.csv")
    write("Start;End\n2025-03-01 10:05:00;2025-03-01 10:06:00\n", "stamped.labels.csv")
    trials, _ = sweep("stamped.csv", "--vary", "limit=6")
    assert (trials[0]["caught"], trials[0]["delay"]) == (1, 10)


@pytest.mark.parametrize("labels", ["[]", '{"seed": 1, "faults": []}', "start,end\n"])
def test_empty_labels_say_that_a_recording_is_healthy(sweep, write, labels):
    write(labels, "runs/a.labels.json")
    trials, _ = sweep("runs/a.csv", "--vary", "limit=5")
    assert (trials[0]["faults"], trials[0]["false_alarms"]) == (0, 2)


def test_an_alarm_just_after_a_fault_neither_catches_it_nor_is_false():
    counted = tally([5, 25, 31, 55, 56], [(10, 20), (50, 60)], grace=10, seconds=100)
    assert (counted.delays, counted.false_alarms, counted.healthy) == ([5], 2, 60)


def test_faults_that_overlap_excuse_an_alarm_once():
    counted = tally([5, 12, 28, 45, 70], [(10, 40), (20, 25), (30, 42)], grace=5, seconds=100)
    assert (counted.delays, counted.false_alarms) == ([2], 2)


def test_a_label_names_its_run_as_a_row_does(sweep, write):
    write("t,who,level\n1,7,9\n1,8,1\n1,9,1\n", "all.csv")
    write('[{"who": 7.0, "start": 0, "end": 1}]', "all.labels.json")
    trials, _ = sweep("all.csv", "--by", "who", "--vary", "limit=7")
    assert trials[0]["caught"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary limt=1", "did you mean 'limit'?"),
        ("--vary limit=5,11", "must be at most 10"),
        ("--vary limit=5..1", "LOW..HIGH"),
        ("--vary limit=1:5:2", "LOW..HIGH"),
        ("--vary quiet=10s-1min", "LOW..HIGH"),
        ("--vary limit --maximize time_in['hihg']", "did you mean 'high'?"),
        ("--vary limit=1..5:0", "step"),
        ("--vary quiet", "give values to try"),
        ("--vary limit=1 --vary limit=2", "twice"),
        ("--vary limit --maximize len(alram)", "did you mean 'alarm"),
        ("--vary limit --maximize now", "only inside a machine"),
        ("--vary limit --maximize __import__('os')", "cannot be called"),
        ("--vary limit --alarm alram", "nothing emits 'alram'"),
        ("--vary limit -o gauge.yaml", "one of the inputs"),
        ("--vary limit -o runs/a.labels.json", "one of the inputs"),
        ("--vary limit -o other.yaml", "is no tuning file"),
        ("--vary limit -o other.csv", "is no tuning file"),
        ("--vary limit -o nowhere/best.yaml", "no folder"),
        ("--vary limit --plot plot.doc", ".png"),
        ("--vary limit --holdout runs", "every recording is held out"),
        ("--vary limit --ray local", "HOST:PORT"),
        ("missing.csv --vary limit", "no recording 'missing.csv'"),
    ],
)
def test_a_mistake_is_refused_before_the_work(cli, write, options, message):
    write(GAUGE, "other.yaml")
    write("t,level\n0,1\n", "other.csv")
    status, out, err = cli("sweep", "gauge.yaml", "runs", *options.split())
    assert (status, out) == (2, "")
    assert message in err
    assert "Trying" not in err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.csv", "t,level\n0,1\n1,high\n", "c.csv:3:"),
        ("a.labels.json", '[{"start": 9000, "end": 9100}]', "lies outside"),
        ("a.labels.json", '[{"start": 9, "end": 1}]', "ends before it starts"),
        ("a.labels.json", "", "this file is empty"),
        ("a.labels.json", '[{"start": 9}]', "has no 'end'"),
    ],
)
def test_a_bad_recording_or_label_stops_the_sweep(cli, write, name, text, message):
    write(text, f"runs/{name}")
    status, _, err = cli("sweep", "gauge.yaml", "runs", "--vary", "limit")
    assert (status, message in err) == (2, True)


def test_ranges_keep_the_type_of_their_param():
    texts = ["hold=30s..90s", "tiers.NONE.floor=70..80:5", "start", "hysteresis=0.1..0.3:0.1"]
    grids = [axis.grid for axis in read_axes(stepwell.load("escalation"), texts)]
    assert grids[:2] == [(30, 45, 60, 75, 90), (70, 75, 80)]
    assert (len(grids[2]), grids[3]) == (5, (0.1, 0.2, 0.3))


def test_a_search_gets_nearer_than_a_grid_of_its_size_and_tries_nothing_twice():
    values = tuple(range(100))
    axes = [Axis(name, 0, values, ()) for name in "xyz"]

    def error(candidate):
        return (candidate["x"] - 36) ** 2 + (candidate["y"] - 71) ** 2 + (candidate["z"] - 13) ** 2

    errors = []
    for seed in range(9):
        ranked = []
        for candidates in Search(axes, 64, seed).rounds(ranked):
            ranked[:] = sorted(ranked + candidates, key=error)
        assert len({tuple(candidate.values()) for candidate in ranked}) == 64
        errors.append(error(ranked[0]))
    assert sorted(errors)[4] < error({"x": 33, "y": 66, "z": 0})


def test_a_search_gives_the_same_on_any_number_of_cores(sweep):
    options = ["runs", "--vary", "limit", "--vary", "quiet=1s..5min", "--search", "12"]
    assert sweep(*options, "-j", "1") == sweep(*options, "-j", "3")


SPY = """
import os
import signal
from pathlib import Path

def spy(limit):
    with open("calls", "a") as calls:
        calls.write(f"{limit}\\n")
    if limit == 9 and Path("stop").exists():
        os.kill(os.getppid(), int(Path("stop").read_text()))
        signal.pause()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_sweep_leaves_no_worker_and_goes_on_where_it_was(sweep, write, name):
    write(GAUGE + "entry: spy(limit)\n", "gauge.yaml")
    write(SPY, "spy.py")
    write(str(int(getattr(signal, name))), "stop")
    options = ["runs/a.csv", "--vary", "limit=0..9:1", "--plugin", "spy.py", "-j", "1"]
    # The pipes close, and this returns, only once the worker is gone as well.
    stopped = subprocess.run(
        [sys.executable, "-m", "stepwell", "sweep", "gauge.yaml", *options],
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert stopped.returncode == (130 if name == "SIGINT" else -signal.SIGKILL)
    assert "Traceback" not in stopped.stderr
    for file in ("stop", "calls"):
        Path(file).unlink()
    resumed = sweep(*options)
    assert 1 <= len(Path("calls").read_text().split()) <= 5
    assert not list(Path("cache").rglob("*.jsonl"))
    assert resumed == sweep(*options)


def test_scores_that_an_earlier_version_kept_in_one_file_are_resumed(cli, monkeypatch):
    monkeypatch.setattr("stepwell.tuning.sweep.progress.Progress.discard", lambda self: None)
    command = ["sweep", "gauge.yaml", "runs", "--vary", "limit=6"]
    cli(*command)
    for path in list(Path("cache").rglob("*.jsonl")):
        with path.with_name(f"{path.name.partition('.')[0]}.jsonl").open("a") as log:
            log.write(f'\n{path.read_text()}\n{{"cut')
        path.unlink()
    assert "2 done before" in cli(*command)[2]


def test_scores_are_not_resumed_once_a_recording_has_changed(cli, write, monkeypatch):
    monkeypatch.setattr("stepwell.tuning.sweep.progress.Progress.discard", lambda self: None)
    command = ["sweep", "gauge.yaml", "runs", "--vary", "limit=6"]
    cli(*command)
    assert "2 done before" in cli(*command)[2]
    write_recording(write, "a", blip=1)
    assert "done before" not in cli(*command)[2]


def test_scores_are_not_resumed_under_another_hold_out(sweep, monkeypatch):
    monkeypatch.setattr("stepwell.tuning.sweep.progress.Progress.discard", lambda self: None)
    sweep("runs", "--vary", "limit=6")
    held = ["--holdout", "runs/b.csv", "--holdout", "runs/c.csv"]
    trials, _ = sweep("runs", "--vary", "limit=6", *held)
    assert [trial["faults"] for trial in trials] == [1, 1]


def test_numbered_recordings_are_taken_in_their_order(sweep, write):
    for number in (1, 2, 10):
        write_recording(write, f"day{number}")
    _, summary = sweep("runs/day*", "--vary", "limit=1e-5")
    assert summary["held_out"] == ["runs/day10.csv"]


def test_an_earlier_tuning_file_is_replaced(sweep, write):
    write("limit: 9", "best.yaml")
    sweep("runs", "--vary", "limit=6", "-o", "best.yaml")
    assert stepwell.load("gauge.yaml", "best.yaml").params["limit"] == 6


def test_a_requirement_that_has_no_value_says_why(cli):
    status, _, err = cli(
        "sweep", "gauge.yaml", "runs", "--vary", "limit=6", "--require", "alarm[9]"
    )
    assert (status, "`alarm[9]` has no value" in err) == (1, True)


def test_the_plot_shows_the_trade_off(cli):
    pytest.importorskip("matplotlib")
    assert cli("sweep", "gauge.yaml", "runs", "--vary", "limit", "--plot", "p.svg")[0] == 0
    picture = Path("p.svg").read_text()
    assert all(
        text in picture for text in ("false alarms", "median delay", "best", "catches nothing")
    )


def test_a_watchdog_is_swept_on_its_traces(sweep, write):
    rows = [f"{t},OVERWORLD,{min(t, 100)}" for t in range(0, 300, 10)]
    write("\n".join(["t,mode,progress", *rows]), "trace.csv")
    write('[{"start": 100, "end": 290}]', "trace.csv.labels.json")
    trials, summary = sweep("trace.csv", "--vary", "stall_after=90s", machine="watchdog")
    assert summary["best"] == {"stall_after": 90}
    assert [trial["caught"] for trial in trials] == [1, 0]


def test_a_sweep_on_ray_brings_its_files_along_and_gives_the_same(sweep, write):
    pytest.importorskip("ray")
    write(GAUGE, "parts/gauge.yaml")
    write("entry: emit('ran', file=where())\nstates: {it: {use: parts/gauge.yaml}}", "gauge.yaml")
    write("def where():\n    return __file__", "where.py")
    is_a_copy = 'all("stepwell-" in each["file"] for each in ran)'
    options = ["runs", "--vary", "limit=4..9:1", "--plugin", "where.py", "--show", is_a_copy]
    launcher = Path(__file__).with_name("on_loopback_ray.py")
    command = [sys.executable, launcher, "sweep", "gauge.yaml", *options, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "on 1 Ray worker" in done.stderr
    *trials, summary = json_lines(done.stdout)
    assert all(trial.pop("shown") == {is_a_copy: True} for trial in trials)
    local, local_summary = sweep(*options[:-2])
    assert trials == local
    assert summary["holdout"]["best"]["score"] == local_summary["holdout"]["best"]["score"] == 1


@pytest.mark.parametrize(
    ("machine", "tuned_on", "held_out"), [("st", [69, -182], [-28, -241]), ("pp", [120], [-5])]
)
def test_real_blocks_give_the_profits_in_the_docs(sweep, shared, machine, tuned_on, held_out):
    options = ["--vary", "strong=90", "--vary", "total=180"]
    goal = ["--maximize", 'sum(j["profit"] for j in judged)']
    trials, summary = sweep(shared / "blocks" / "*.blocks.csv", *options, *goal, machine=machine)
    assert [trial["score"] for trial in trials][: len(tuned_on)] == tuned_on
    assert sorted({side["score"] for side in summary["holdout"].values()})[::-1] == held_out


HELP = "{floor: 30, check_every: 2s, actions: [ask]}"


@pytest.fixture
def tiers(cli, write):
    """A copy of `escalation`. Confidence is 35 for 10 s, which is no fault, and then 25."""
    cli("new", "tiers.yaml", "--from", "escalation")
    write("t,confidence\n0,90\n10,35\n20,25\n30,25\n", "dip.csv")
    write('[{"start": 20, "end": 30}]', "dip.labels.json")
    return ["sweep", "tiers.yaml", "dip.csv"]


@pytest.mark.parametrize("threads", [1, 2], ids=["forked", "spawned"])
def test_a_sweep_can_add_a_row_and_score_by_its_state(cli, tiers, monkeypatch, threads):
    monkeypatch.setattr("threading.active_count", lambda: threads)
    options = ["--vary", f"tiers.HELP=null,{HELP}", "--maximize", 'time_in["HELP"]', "-j", 1]
    status, out, _ = cli(*tiers, *options, "--json", "--in-place")
    added, current, _ = json_lines(out)
    assert (status, added["score"], current["score"]) == (0, 10, 0)
    assert (added["false_alarms"], current["false_alarms"]) == (0, 1)  # it has level 3 now
    assert stepwell.load("tiers.yaml").params["tiers"]["HELP"]["floor"] == 30


@pytest.mark.parametrize("vary", ["tiers={NONE: null}", "tiers.NONE=null"])
def test_a_sweep_can_remove_a_row(cli, tiers, vary):
    options = ["--vary", vary, "--minimize", 'time_in["NONE"]', "-o", "best.yaml", "--in-place"]
    status, out, _ = cli(*tiers, *options)
    assert (status, f"Best: {vary}\n" in out) == (0, True)
    assert Path("best.yaml").read_text().endswith("\ntiers: {NONE: null}\n")
    assert stepwell.load("tiers.yaml").start().states == ["ENHANCED_MONITORING"]


def test_values_that_break_a_rule_only_together_have_no_score(cli, tiers):
    floors = [
        "--vary",
        "tiers.PLAN_SIMPLIFICATION.floor=30,10",
        "--vary",
        "tiers.EMERGENCY_PROTOCOL.floor=35,5",
    ]
    status, out, _ = cli(*tiers, *floors, "--json", "-o", "best.yaml", "--in-place")
    *trials, summary = json_lines(out)
    broken = [tuple(t["params"].values()) for t in trials if "breaks a rule" in t.get("error", "")]
    assert (status, sorted(broken)) == (0, [(10, 35), (30, 35)])
    assert tuple(summary["best"].values()) == (30, 5)
    written = stepwell.load("escalation", "best.yaml").params
    assert written == stepwell.load("tiers.yaml").params
    assert written["tiers"]["EMERGENCY_PROTOCOL"]["floor"] == 5
