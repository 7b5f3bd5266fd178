"""`diagram --trace` and `review` read a trace as `run` and `watch` do."""

import gzip
from pathlib import Path

from drawn import RETRY, RETRY_ROWS, words

import stepwell
from stepwell.cli.traces import TraceOptions

STUCK = Path(__file__).parents[2] / "examples" / "stuck_agent.csv"


def test_a_watchdog_reads_what_watch_does(cli, tmp_path):
    packed = tmp_path / "trace.gz"
    packed.write_bytes(gzip.compress(STUCK.read_bytes().replace(b"t,mode", b"when,mode")))
    asked = ("diagram", "watchdog", "--focus", "escalation", "--detail", "brief")
    status, dot, _ = cli(*asked, "--trace", packed, "--map", "t=when")
    assert status == 0
    assert "PLAN_SIMPLIFICATION \N{MULTIPLICATION SIGN}1" in words(dot)
    assert "RESET_CONDITION (never)" in words(dot)


def test_a_watchdog_starts_from_its_profile_file_and_leaves_it_alone(cli, write, tmp_path):
    rows, path = write("t,mode\n0,menu\n9,battle\n", "rows.csv"), tmp_path / "profiles.json"
    assert cli("watch", rows, "--profiles", path)[0] == 0
    learned, known = path.read_bytes(), []

    def follow(track):
        known.append([*track.run.plugins["measures"].basis.profiles.knowledge.profiles])

    for params, given in (
        ({}, None),
        ({}, path),
        ({"persistence": True, "profile_file": str(path)}, None),
    ):
        trace = TraceOptions(str(rows), None, None, None, None, False, given)
        list(trace.play(stepwell.load("watchdog", params), follow))
    assert [len(names) for names in known] == [0, 1, 1]
    assert path.read_bytes() == learned


def test_a_picture_mentions_skipped_rows_and_has_nothing_that_a_plugin_printed(cli, write):
    machine = write(RETRY.replace('emit("attempt")', "chatter()"))
    plugin = write("def chatter():\n    print('hello')", "noisy.py")
    rows = write(RETRY_ROWS + '    {"event": "faild"}', "rows.jsonl")
    status, dot, err = cli("diagram", machine, "--plugin", plugin, "--trace", rows, "--keep-going")
    assert (status, dot.startswith("digraph"), "hello" in err) == (0, True, True)
    assert "Skipped 1 bad row." in words(dot)
