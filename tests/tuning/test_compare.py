from pathlib import Path

import pytest

from gauge import GAUGE, json_lines, write_recording


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(GAUGE, "gauge.yaml")
    write_recording(write, "a")


def test_two_tunings_part_at_a_row_and_have_their_totals(cli):
    status, out, _ = cli("compare", "gauge.yaml", "runs", "--set", "limit=7", "--json")
    first, totals = json_lines(out)
    assert status == 0
    assert first["parts"] == {
        "t": 100,
        "row": 2,
        "line": 3,
        "before": {"states": ["high"], "emitted": [{"name": "alarm", "data": {"level": 6}}]},
        "after": {"states": ["low"], "emitted": []},
    }
    figures = [
        [side[key] for key in ("alarms", "false_alarms", "delay", "time_in")]
        for side in (totals["before"], totals["after"])
    ]
    assert figures == [[2, 1, 0, {"low": 480, "high": 120}], [1, 0, 10, {"low": 540, "high": 60}]]


def test_two_files_can_part_at_a_timer_between_rows(cli, write):
    write(GAUGE.replace("1min", "90s"), "slow.yaml")
    status, out, _ = cli("compare", "gauge.yaml", "slow.yaml", "runs", "--explain", "--strict")
    assert status == 1
    assert "quiet: 1min -> 1min30s" in out
    assert "first part at 2min40s" in out
    assert "No timer was due." in out
    assert "in high 2min 3min +1min" in " ".join(out.split())


def test_a_change_that_makes_no_difference_says_so(cli):
    options = ["--before-set", "limit=1", "--set", "limit=2", "--strict"]
    status, out, _ = cli("compare", "gauge.yaml", "runs", *options)
    assert status == 0
    assert out.splitlines()[2:] == [
        "The edit changed nothing. No difference in states or emits, in 1 recording."
    ]


PUMP = """
params: {warm: 1, hot: 5, tool: fan}
events: {read: {level: float}}
type: parallel
states:
  inner:
    states:
      cold: {on: {read: {if: event.level > warm, to: warm}}}
      warm:
  outer:
    states:
      idle: {on: {read: {if: event.level > hot, to: acting}}}
      acting: {entry: ['emit("action", action=tool, why="too hot")', 'emit("noted")']}
"""


def words(out):
    return [" ".join(line.split()) for line in out.splitlines() if line]


def test_it_leads_with_what_a_host_sees_and_leaves_out_what_is_unchanged(cli, write):
    write(PUMP, "pump.yaml")
    write("t,level\n10,2\n20,4\n30,6\n40,6\n", "heat.csv")
    assert words(cli("compare", "pump.yaml", "heat.csv", "--set=warm=3", "--set=hot=3")[1])[2:] == [
        "heat.csv: they first part at 20s, row 2 (line 3)",
        "before no action fan until 30s",
        "after emit action fan why=too hot",
        "emit noted",
        "before after change",
        "in inner.cold 10s 20s +10s",
        "in inner.warm 30s 20s -10s",
        "in outer.idle 30s 20s -10s",
        "in outer.acting 10s 20s +10s",
    ]
    inner = words(cli("compare", "pump.yaml", "heat.csv", "--set", "warm=3")[1])
    assert inner[1] == "heat.csv: they first part at 10s, row 1 (line 2), but emit the same"


def test_actions_are_counted_apart(cli, write):
    write(PUMP, "pump.yaml")
    out = cli("compare", "pump.yaml", "runs", "--set", "tool=vent")[1]
    assert words(out)[-3:] == [
        "before after change",
        "emit action fan 1 0 -1",
        "emit action vent 0 1 +1",
    ]


def test_the_watchdog_is_compared_by_its_emits_and_tiers(cli):
    trace = Path(__file__).parents[2] / "examples/stuck_agent.csv"
    lines = words(cli("compare", "watchdog", trace, "--set", "stall_after=1min")[1])
    assert "anomaly no_headway" in lines[2]
    states = [line.split()[1] for line in lines if line.startswith("in ")]
    assert states and all(state.rpartition(".")[2].isupper() for state in states)


def test_an_added_state_that_no_run_enters_is_named(cli, write):
    passing = "  passing: {always: high}\n  spare: {states: {a: , b: }}\n"
    write(GAUGE.replace("to: high", "to: passing") + passing, "more.yaml")
    out = cli("compare", "gauge.yaml", "more.yaml", "runs")[1]
    assert out.splitlines()[1:] == ["The added state spare was never entered."]
    totals = json_lines(cli("compare", "gauge.yaml", "more.yaml", "runs", "--json")[1])[-1]
    assert totals["never_entered"] == ["spare"]


def test_without_time_states_are_counted_in_rows_and_runs_are_kept_apart(cli, write):
    write("who,level\na,0\nb,9\na,6\na,0\n", "untimed.csv")
    _, out, _ = cli("compare", "gauge.yaml", "untimed.csv", "--by", "who", "--set", "limit=7")
    assert "untimed.csv [a]: they first part at row 2 (line 4)" in out
    assert "They part in 1 of 2 runs." in out
    assert "in high 3 rows 1 row -2 rows" in " ".join(out.split())


@pytest.mark.parametrize("sources", [["runs", "rows.csv"], ["rows.csv", "runs"]])
def test_rows_are_not_added_to_seconds(cli, write, sources):
    write("level\n1\n9\n1\n", "rows.csv")
    _, out, err = cli("compare", "gauge.yaml", *sources, "--set", "limit=7", "--json")
    assert sum(json_lines(out)[-1]["before"]["time_in"].values()) == 600
    assert "no time passes in rows.csv" in err


def test_a_column_that_is_ignored_is_mentioned(cli, write):
    write("t,level,levle\n0,1,2\n", "typo.csv")
    assert "'levle'" in cli("compare", "gauge.yaml", "typo.csv", "--set", "limit=7")[2]


def test_doubtful_times_are_mentioned_in_whichever_recording_has_them(cli, write):
    write("t,level\n1045,1\n1102,9\n1107,1\n", "clock.csv")
    err = cli("compare", "gauge.yaml", "runs", "clock.csv", "--set", "limit=7")[2]
    assert "clock.csv: 't' is 1045, which could be seconds or a time of day" in err


def test_the_timeline_has_a_lane_for_each_state_and_keeps_names_as_text(cli, write):
    pytest.importorskip("matplotlib")
    write_recording(write, "$^$")
    assert cli("compare", "gauge.yaml", "runs", "--set", "limit=7", "--plot", "p.svg")[0] == 0
    picture = Path("p.svg").read_text()
    assert all(text in picture for text in ("high", "emit alarm", "labelled fault", "$^$.csv"))
    assert "(alarms)" not in picture  # that lane would repeat `emit alarm`


def test_without_time_an_emit_is_drawn_where_its_state_begins(cli, write, monkeypatch):
    pytest.importorskip("matplotlib")
    drawn = {}
    monkeypatch.setattr(
        "stepwell.tuning.scoring.plots._draw_timeline", lambda *a: drawn.update(a[-1])
    )
    write("level\n1\n1\n9\n1\n", "rows.csv")
    cli("compare", "gauge.yaml", "rows.csv", "--set", "limit=10", "--plot", "p.svg")
    assert (drawn["high"], drawn["emit alarm"]) == (([(2, 2)], []), ([(2, 0)], []))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("runs", "something to compare with"),
        ("gauge.yaml", "at least one recording"),
        ("tuning.yaml runs", "write --params before it"),
        ("- --set limit=1", "must be a file"),
        ("runs --set limit=1 --event raed", "did you mean 'read'?"),
        ("runs --set limit=1 --grace soon", "takes a duration"),
    ],
)
def test_a_mistake_is_refused(cli, write, arguments, message):
    write("limit: 7", "tuning.yaml")
    status, _, err = cli("compare", "gauge.yaml", *arguments.split())
    assert (status, message in err) == (2, True)


def test_an_added_tier_takes_its_place_and_is_no_alarm_for_its_level(cli, write):
    write("t,confidence\n0,35\n10,25\n20,5\n30,5\n", "dip.csv")
    tier = "tiers.HELP={floor: 30, check_every: 2s, actions: []}"
    _, out, _ = cli("compare", "escalation", "dip.csv", "--set", tier, "--all")
    rows = [line.split() for line in out.splitlines()]
    assert ["alarms", "2", "2"] in rows
    states = [row[1] for row in rows if row[:1] == ["in"]]
    assert states == ["NONE", "HELP", "EMERGENCY_PROTOCOL", "RESET_CONDITION"]


def test_a_param_that_has_moved_is_compared_with_what_it_was(cli, write):
    write(GAUGE.replace("limit", "most").replace("1min", "2min"), "part.yaml")
    write("states: {it: {use: part.yaml}}\nformerly: {params: {limit: it.most}}", "new.yaml")
    _, out, _ = cli("compare", "gauge.yaml", "new.yaml", "runs")
    assert out.split("\n\n")[0] == "quiet: 1min -> 2min"
