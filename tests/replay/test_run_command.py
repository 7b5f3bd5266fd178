import csv
import json
import sys

import pytest

import stepwell
from piping import RECONNECT, ROOT, as_text, parsed
from stepwell.cli import streams
from stepwell.replay import Replay

REFUSED, CONNECTED = {"event": "refused"}, {"event": "connected"}
SECOND_DIAL = {"name": "dial", "data": {"attempt": 2}}
TYPED = """
    machine: typed
    context: {seen: null}
    events:
      reading:
        level: {type: float, max: 100}
        ok: {default: true}
        kind: {default: hot, choices: [hot, cold], from: k, values: {1: hot, -1: cold}}
        extra: {type: any, default: null}
    states:
      only:
        on:
          reading:
            do:
              - seen = [event.level, event.ok, event.kind, event.extra]
              - emit("inverse", value=1 / event.level)
"""


def test_json_has_a_start_line_and_a_line_for_each_row(play):
    status, lines, err = play({"t": 1, **REFUSED}, {"t": 2}, {"t": 3, **CONNECTED})
    assert (status, err) == (0, "")
    assert [(line["t"], line["event"], *line["states"]) for line in lines] == [
        (0, None, "dialling"),
        (1, "refused", "pausing"),
        (2, None, "dialling"),
        (3, "connected", "online"),
    ]
    assert lines[2] == {
        "t": 2.0,
        "event": None,
        "states": ["dialling"],
        "context": {"refusals": 1},
        "emitted": [SECOND_DIAL],
    }


def test_a_line_includes_what_timers_did_before_its_row(play):
    _, lines, _ = play({"t": 1, **REFUSED}, {"t": 9, **CONNECTED})
    assert (lines[-1]["states"], lines[-1]["emitted"]) == (["online"], [SECOND_DIAL])


def test_time_stands_still_in_a_file_without_t(play):
    _, lines, _ = play(REFUSED, CONNECTED, options=["--set", "pause=0.001ms"])
    assert (lines[-1]["t"], lines[-1]["states"]) == (0, ["pausing"])


@pytest.mark.parametrize(
    "times",
    [
        ("2026-01-05T10:00:00Z", "2026-01-05 11:01:30+01:00"),
        (1767607200, 1767607290),
        (1767607200000, 1767607290000),
        ("10:00:00", "10:01:30"),
        ("0s", "1min30s"),
    ],
)
def test_timestamps_count_from_the_first_row(play, times):
    _, lines, _ = play(*({"t": t} for t in times))
    assert [line["t"] for line in lines] == [0, 0, 90]


@pytest.mark.parametrize("later", ["13/02/2026", "01/14/2026"])
def test_a_later_date_shows_the_order_of_day_and_month(play, later):
    status, lines, err = play("T,event", "01/02/2026,", f"{later},")
    assert (status, lines[-1]["t"], err) == (0, 12 * 86400, "")


def test_the_order_of_day_and_month_is_guessed_only_where_nothing_depends_on_it(play, tmp_path):
    one_day = ["t,event", "01/02/2026 10:00,", "01/02/2026 10:05,"]
    status, lines, err = play(*one_day)
    assert (status, lines[-1]["t"]) == (0, 300)
    assert "01/02/2026 with the month first" in err
    for status, _, err in (
        play(*one_day, "02/02/2026 10:00,"),
        play(*one_day, options=["--store", tmp_path / "runs.db"]),
    ):
        assert status == 2
        assert "day or the month first" in err


def test_a_legacy_encoding_matters_only_in_a_column_that_is_used(cli, write, tmp_path):
    rows = tmp_path / "in.csv"
    rows.write_bytes("event;why;Straße\nrefused;busy;Café\nrefused;Café;\n".encode("cp1252"))
    status, out, err = cli("run", RECONNECT, rows, "--json")
    assert (status, len(parsed(out))) == (2, 2)
    assert "in.csv:3:1: this line is not UTF-8" in err
    takes_every_column = write("machine: m\nstates: {a: }")
    assert "in.csv:2:1: this line is not UTF-8" in cli("run", takes_every_column, rows)[2]


def test_an_empty_input_gives_the_start_line(play):
    status, [line], _ = play()
    assert (status, line["states"]) == (0, ["dialling"])


def test_a_row_after_the_end_changes_nothing(play):
    status, lines, _ = play(REFUSED, CONNECTED, options=["--set", "patience=1"])
    assert (status, lines[-1]) == (0, {**lines[-2], "event": "connected"})


BAD_ROWS = [
    ({"t": 1, **CONNECTED}, "goes backwards"),
    ({"t": 9, "event": "conected"}, "did you mean 'connected'"),
    ({"t": 9, "evnt": "connected"}, "needs an 'event'"),
    ({"t": 9, "type": "connected"}, "needs an 'event'"),
    ({"t": 9, **REFUSED, "why": 7}, "'why' of 'refused' must be text"),
    ({"t": "2026-01-05"}, "rows before have seconds"),
    ('{"t": 9', "broken JSON"),
]


@pytest.mark.parametrize(("row", "cause"), BAD_ROWS)
def test_a_bad_row_stops_the_command_and_the_rows_before_it_stand(play, row, cause):
    status, lines, err = play({"t": 2, **REFUSED}, row, {"t": 10})
    assert (status, len(lines)) == (2, 2)
    assert "in.txt:2:" in err
    assert cause in err


@pytest.mark.parametrize(("row", "cause"), BAD_ROWS)
def test_keep_going_answers_a_bad_row_which_takes_no_time(play, row, cause):
    status, lines, _ = play({"t": 2, **REFUSED}, row, {"t": 2.05}, options=["--keep-going"])
    assert (status, lines[2]["line"]) == (0, 2)
    assert cause in lines[2]["error"]
    assert (lines[3]["t"], lines[3]["states"]) == (2.05, ["pausing"])


def test_a_failed_step_names_the_row_and_the_expression(play, write):
    status, _, err = play({"level": 1}, {"level": 0}, machine=write(TYPED))
    assert status == 2
    assert "in.txt:2:" in err
    assert "machine.yaml:15:" in err


def test_a_first_row_of_only_t_may_have_an_ignored_column(play):
    status, lines, _ = play({"t": 1, "comment": "warming up"})
    assert (status, lines[-1]["t"], lines[-1]["event"]) == (0, 1, None)


def test_other_columns_are_ignored_with_one_notice(play):
    status, lines, err = play({**REFUSED, "wy": "x"}, {"t": 1, "note": "y"}, {**CONNECTED, "b": 1})
    assert (status, lines[-1]["states"]) == (0, ["online"])
    assert (
        err == "note: ignoring columns that the machine doesn't use: 'wy' (did you mean 'why'?)\n"
    )


@pytest.mark.parametrize(
    "rows",
    [
        ["level,ok,kind,extra", '70.5,false,cold,"[3, 4]"', "2,,,"],
        ["sep=;", "Readings", "", " Level (%) ;OK;K;Extra", "70,5%;No;-1;[3, 4]", ";;;", "2;n/a"],
        [{"Level": "70.5", "ok": 0, "kind": "COLD", "extra": [3, 4]}, {"level": 2, "ok": None}],
    ],
)
def test_cells_become_the_declared_types_and_empty_ones_are_missing(play, write, rows):
    status, lines, err = play(*rows, machine=write(TYPED))
    assert (status, err) == (0, "")
    assert [line["context"]["seen"] for line in lines[1:]] == [
        [70.5, False, "cold", [3, 4]],
        [2, True, "hot", None],
    ]


def test_a_wrong_choice_is_told_every_spelling(play, write):
    assert "one of hot, cold, 1, -1, not 0" in play({"level": 1, "k": 0}, machine=write(TYPED))[2]


def test_a_machine_that_declares_no_events_gets_every_column(play, write):
    machine = write("machine: m\nstates: {a: {on: {go: {do: 'emit(\"got\", n=event.n + 1)'}}}}")
    _, lines, err = play("event,n", "go,41", machine=machine)
    assert (lines[1]["emitted"][0]["data"], err) == ({"n": 42}, "")
    assert (
        "'n' is \"1.200\", which could" in play("event;n", "go;1,5", "go;1.200", machine=machine)[2]
    )


def test_by_gives_each_value_a_run_a_clock_and_a_start_line(play):
    rows = [{"id": "a", "t": 50, **REFUSED}, {"id": 7, "t": 1, **CONNECTED}, {"id": "a", "t": 51}]
    _, lines, _ = play(*rows, options=["--by", "id"])
    assert [(line["run"], line["t"], *line["states"]) for line in lines] == [
        ("a", 0, "dialling"),
        ("a", 50, "pausing"),
        (7, 0, "dialling"),
        (7, 1, "online"),
        ("a", 51, "dialling"),
    ]


def test_by_takes_equal_numbers_for_one_run_and_refuses_nan(play):
    rows = [{"id": value, "t": 1} for value in (7, 7.0, float("nan"))]
    status, lines, err = play(*rows, options=["--by", "id"])
    assert (status, [line["run"] for line in lines]) == (2, [7, 7, 7])
    assert "'id' must be text or a number" in err


def test_ctrl_c_still_gives_the_summary(cli, write):
    plugin = write("def stop() -> None:\n    raise KeyboardInterrupt\n", "keys.py")
    machine = write("machine: m\nstates: {a: {on: {go: b}}, b: {on: {go: {do: stop()}}}}")
    status, out, _ = cli("run", machine, write("event\ngo\ngo\n", "in.csv"), "--plugin", plugin)
    assert status == 130
    assert "1 row, now in b" in out


def test_a_misspelt_by_column_gets_a_suggestion(play):
    status, _, err = play({"host": "a", **REFUSED}, options=["--by", "hots"])
    assert status == 2
    assert "did you mean --by host?" in err


def test_set_goes_on_top_of_a_tuning_file(play, write):
    options = ["--params", write("pause: 1h\npatience: 1", "tuning.yaml"), "--set", "patience=2"]
    _, lines, _ = play(REFUSED, {"t": 3599}, {"t": 3600}, options=options)
    assert [line["states"] for line in lines[2:]] == [["pausing"], ["dialling"]]


def test_what_a_plugin_prints_stays_out_of_the_json(play, write):
    plugin = write("def shout() -> int:\n    print('hello')\n    return 4\n", "noisy.py")
    machine = write("machine: m\ncontext: {n: 0}\nstates: {a: {entry: n = shout()}}")
    _, [line], err = play(machine=machine, options=["--plugin", plugin])
    assert (line["context"], err) == ({"n": 4}, "hello\n")


def test_the_timeline_shows_each_timer_at_its_own_time_and_sums_the_stays(cli, write):
    rows = write(as_text({"t": 1, **REFUSED}, {"t": 8, **CONNECTED}, {"t": 10}), "in.jsonl")
    _, out, _ = cli("run", RECONNECT, rows, "--set", "pause=3s")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "4s (timer) pausing -> dialling" in lines
    assert "3 rows, 10s, now in online" in lines
    assert {"dialling 2 0 5s 50%", "pausing 1 1 3s 30%", "online 1 2 2s 20%", "dial 2"} < {*lines}


def test_the_timeline_folds_an_uneventful_stretch(cli, write):
    _, out, _ = cli("run", RECONNECT, write("event\n" + "connected\n" * 100, "in.csv"))
    assert out.count("connected") == 4
    assert "(96 more with no new state or emit)" in out


def test_an_input_cannot_drive_the_terminal(cli, write):
    rows = write(as_text({"id": "\x1b[2J", **REFUSED, "why": "\x9b1m", "\x1b[0m": 1}), "in.jsonl")
    _, out, err = cli("run", RECONNECT, rows, "--by", "id")
    assert "\\x1b[2J" in out
    assert not {"\x1b", "\x9b"} & {*out, *err}


def test_explain_shows_guards_with_their_values(cli, write, play):
    _, out, _ = cli("run", RECONNECT, write("event\nrefused\n", "in.csv"), "--explain")
    assert "0 + 1 < 5" in out
    _, lines, _ = play(REFUSED, options=["--explain"])
    assert [each["verdict"] for each in lines[1]["explain"][0]["considered"]] == [
        "taken",
        "not tried",
    ]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_slow_file_has_a_progress_bar_on_a_terminal(play, monkeypatch, is_terminal):
    monkeypatch.setattr(streams, "_BAR_AFTER", 0)
    monkeypatch.setattr(streams, "_BAR_EVERY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    _, lines, err = play(REFUSED, CONNECTED)
    assert (len(lines), "100%" in err) == (3, is_terminal)


def test_moments_give_timers_one_by_one():
    updates = Replay(stepwell.load(RECONNECT), moments=True).play([REFUSED, {"t": 5, **CONNECTED}])
    assert [(step.t, *states) for update in updates for step, states in update.moments] == [
        (0, "dialling"),
        (0, "pausing"),
        (0.1, "dialling"),
        (5, "online"),
    ]


def test_every_pattern_activates_and_signals_on_the_sample(cli):
    _, out, _ = cli("run", "patterns", ROOT / "examples" / "blocks.csv", "--json")
    seen = {(e["name"], e["data"]["pattern"]) for line in parsed(out) for e in line["emitted"]}
    assert seen >= {(n, p) for n in ("activated", "signal") for p in ("st", "pp", "oz", "ap5")}


def test_a_raw_recording_runs_as_it_is(cli, shared):
    status, out, _ = cli("run", "patterns", shared / "blocks" / "05.recording.json", "--json")
    with (shared / "blocks" / "05.expected.csv").open() as file:
        expected = [[row[p] for p in ("st", "pp", "oz", "ap5")] for row in csv.DictReader(file)]
    assert status == 0
    assert [[s.split(".")[1] for s in line["states"]] for line in parsed(out)[1:]] == expected


def test_wide_characters_keep_the_columns_straight(cli, write):
    machine = write("states: {待機: {on: {進む: busy}}, busy: {on: {stop: 待機}}}")
    out = cli("run", machine, write("event\n進む\nstop\n", "in.csv"))[1]
    lines = out.translate(dict.fromkeys(map(ord, "待機進む"), "..")).splitlines()
    assert lines[2].index("->") == lines[3].index("->")
    assert len({len(line) for line in lines[-3:]}) == 1


def test_a_row_that_takes_no_transition_shows_the_run_as_it_stands(cli, write):
    machine = write(
        "context: {n: 0}\non: {add: {do: n += 1}}\n"
        "states: {a: {after: {5s: b}, on: {idle: {if: n > 9, to: b}}}, b: }"
    )
    events = ["idle", "idle", "other", "add", "idle", "idle", "idle", "", "idle"]
    rows = [
        {"id": key, "t": t, "event": e} for t, e in enumerate(events) for key in ('"t": 1.0', 7)
    ]
    path = write("".join(f"{json.dumps(row)}\n" for row in rows), "in.jsonl")
    plain, explained = (
        [*map(json.loads, cli("run", machine, path, "--json", "--by=id", *more)[1].splitlines())]
        for more in ([], ["--explain"])
    )
    assert plain == [{k: v for k, v in line.items() if k != "explain"} for line in explained]
    assert (plain[-1]["t"], plain[-1]["states"], plain[-1]["context"]) == (8, ["b"], {"n": 1})


def test_an_emit_that_a_failed_row_left_unprinted_is_printed_once(play, write, tmp_path):
    machine = write("""
        events: {ping: {n: int}}
        states:
          a: {after: {5s: {to: b, do: emit("late")}}}
          b: {on: {ping: {if: 1 / event.n > 1, to: a}}}
    """)
    options = ["--store", tmp_path / "runs.db"]
    assert play({"t": 9, "n": 0}, machine=machine, options=[*options, "--keep-going"])[0] == 0
    _, lines, _ = play({"t": 10, "n": 1}, {"t": 11, "n": 1}, machine=machine, options=options)
    assert [len(line["emitted"]) for line in lines] == [0, 1, 0]
