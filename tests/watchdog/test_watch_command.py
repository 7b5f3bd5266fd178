import json
import subprocess
import sys
from pathlib import Path

import pytest

import stepwell
from stepwell.watchdog.watching import Watching

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "examples" / "stuck_agent.csv"
MACHINE = stepwell.load("watchdog")


@pytest.fixture
def watch(cli, write):
    def watch(rows, *options):
        if isinstance(rows, list):
            rows = write("".join(json.dumps(row) + "\n" for row in rows), "trace.jsonl")
        status, out, err = cli("watch", rows, "--json", *options)
        assert status == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return watch


@pytest.fixture
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks" / "watchdog")


def of_kind(lines, kind):
    return [line for line in lines if line["kind"] == kind]


def lines_of(source, machine=MACHINE, **options):
    watching = Watching(machine, print, **options)
    lines = [line for outcome in watching.replay.play(source) for line in watching.lines(outcome)]
    return lines + watching.summaries(), watching


def frozen(start=0, seconds=300, **more):
    return [{"t": start + t, "mode": "a", "progress": 1, **more} for t in range(0, seconds, 5)]


def test_times_are_on_the_traces_own_clock(watch):
    start = 1_800_000_000
    lines = watch(frozen(start))
    assert (lines[0]["t"], lines[-1]["kind"]) == (start, "summary")
    assert [line["t"] for line in of_kind(lines, "anomaly")] == [start + 225]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [({"t": 1, "mode": "a", "progress": 1}, "backwards"), ({"t": 101, "progress": 1}, "'mode'")],
)
def test_a_bad_row_is_reported_at_its_line(bad, cause):
    rows = frozen()
    rows.insert(21, bad)
    with pytest.raises(stepwell.FileError, match=f":22:.*{cause}"):
        lines_of(rows)
    lines, _ = lines_of(rows, keep_going=True)
    assert [line["line"] for line in of_kind(lines, "error")] == [22]
    assert lines[-1]["rows"] == len(rows) - 1


def test_raw_game_states_in_a_table(write):
    trace = write("T;Is Battle;Mode;progress\n0;yes;;a\n10,5;no;;b\n20;no;Rest;c\n", "game.csv")
    sequence = lines_of(trace)[1].status()["sequence"]
    assert sequence == ["BATTLE/WILD_NORMAL", "OVERWORLD/NAVIGATION", "REST"]


def test_each_agent_has_its_own_run(watch):
    moving = [row | {"progress": row["t"], "agent": "y"} for row in frozen()]
    lines = watch(frozen(agent="x") + moving, "--by", "agent")
    assert [line["run"] for line in of_kind(lines, "anomaly")] == ["x"]
    assert [line["run"] for line in of_kind(lines, "summary")] == ["x", "y"]


def test_a_stored_run_goes_on_where_it_stood(watch, tmp_path):
    store, rows = ("--store", tmp_path / "runs.db"), frozen()
    first, second = watch(rows[:30], *store), watch(rows[30:], *store)
    assert (second[0]["kind"], second[0]["rows"], second[0]["mode"]) == ("start", 30, "A")
    assert len(of_kind(first + second, "status")) == len(rows)
    assert of_kind(first + second, "anomaly") == of_kind(lines_of(rows)[0], "anomaly")


def test_the_flags_set_params(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = write("t,mode\n0,a\n20,b\n100,b\n", "trace.csv")
    status, out, err = cli(
        *("watch", trace, "--mode-duration-profile", "--no-mode-duration-threshold"),
        *("--mode-breakout-strategy", "Aggressive", "--mode-escalation-tier", "enhanced"),
        *("--mode-cumulative-limit", "60", "--no-mode-sequence-check"),
        *("--mode-profile-persistence", "--mode-anomaly-logging"),
    )
    assert status == 0
    assert out.startswith(" 0:00:00  tier      ENHANCED_MONITORING")
    assert "0:01:20  HIGH      cumulative_limit" in out
    assert "break_out_aggressive" in out
    assert "cumulative_limit anomaly" in err
    assert "sample_count" in (tmp_path / "data" / "duration_profiles.json").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mode-escalation-tier", "panic"], "must be one of"),
        (["--machine", "st"], "not a watchdog"),
    ],
)
def test_bad_options(cli, options, message):
    status, _, err = cli("watch", SAMPLE, *options)
    assert (status, message in err) == (2, True)


def test_a_pipe_is_answered_row_by_row_and_takes_edits(write):
    tuning = write("stall_after: 1h\n", "tuning.yaml")
    command = [sys.executable, "-m", "stepwell", "watch", "-", "--json", "--keep-going"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, "--reload", "--params", tuning], text=True, **pipes) as watch:

        def ask(text):
            print(text, file=watch.stdin, flush=True)
            while (line := json.loads(watch.stdout.readline()))["kind"] not in ("status", "error"):
                pass
            return line

        rows = [json.dumps(row) for row in frozen(seconds=200)]
        assert not any(ask(row)["stuck"] for row in rows[:20])
        assert ask("{oops")["line"] == 21
        tuning.write_text("stall_after: soon\n")
        assert not any(ask(row)["stuck"] for row in rows[20:30])
        tuning.write_text("stall_after: 2min\n")
        answers = [ask(row) for row in rows[30:34]]
        assert answers[-1]["anomalies"][0]["value"] > 120  # The stall began before the edit.
        _, err = watch.communicate()
    assert "tuning.yaml:1:" in err
    assert "reloaded tuning.yaml" in err


def test_timers_fire_while_a_pipe_is_idle():
    command = [sys.executable, "-m", "stepwell", "watch", "-", "--mode-cumulative-limit", "100ms"]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as watch:
        print('{"mode": "a"}', file=watch.stdin, flush=True)
        assert any("cumulative_limit" in line for line in watch.stdout)
        watch.communicate()


def test_each_long_freeze_of_a_real_agent_is_caught_within_ten_minutes(shared):
    lines, _ = lines_of(shared / "emerald" / "trace.jsonl")
    stalls = [line for line in lines if line.get("type") == "no_headway"]
    for freeze in (4598, 13230, 15622, 24676):
        assert [line for line in stalls if line["t"] <= freeze + 600][-1]["kind"] == "anomaly"


def test_a_real_agent_that_is_never_stuck_gets_no_break_out(shared):
    lines, _ = lines_of(shared / "games" / "lmgame_gpt4o_2048.jsonl")
    assert [line for line in lines if "break_out" in line.get("action", "")] == []
    assert lines[-1]["rows"] == 574


def test_simulated_faults_are_caught(benchmarks):
    import detection

    reports = detection.measure(MACHINE, [7], hours=4, faults=3, inputs=["5% junk"])
    assert reports["5% junk", "watchdog"]["caught"] == 3
    assert reports["5% junk", "watchdog"]["false_alarms"] <= 2
