"""Other names for columns, and other ways to write a time."""

import gzip
import json
import os
import pickle
import threading
from datetime import datetime, timedelta

import pytest

from piping import RECONNECT, as_text, parsed
from stepwell.inputs.columns.dialect import Dialect
from stepwell.tuning.scoring.recordings import Feed

SECONDS = range(0, 301, 5)
COUNTER = "events: {e: {n: int}}\ncontext: {n: 0}\non: {e: {do: n = event.n}}\nstates: {a: }"


def at(pattern):
    return lambda s: (datetime(2025, 3, 4, 23, 58) + timedelta(seconds=s)).strftime(pattern)


def frozen(column="t", spell=str, progress="here"):
    return f"{column},mode,progress\n" + "".join(f"{spell(s)},walk,{progress}\n" for s in SECONDS)


def nested():
    return as_text(*({"at": {"s": s}, "bot": {"is": "walk", "xy": [s, 7]}} for s in SECONDS))


NESTED_MAP = ("--map", "t=at.s", "--map", "mode=bot.is", "--map", "progress=bot.xy.1")


@pytest.fixture
def watch(cli, tmp_path):
    """Gives the seconds and the standing anomalies, or else the refusal."""

    def watch(content, *options, pipe=False):
        data, path = content.encode() if isinstance(content, str) else content, tmp_path / "trace"
        path.unlink(missing_ok=True)
        if pipe:
            os.mkfifo(path)
            threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
        else:
            path.write_bytes(data)
        status, out, err = cli("watch", path, "--json", *options)
        if status:
            assert (status, "summary" in out) == (2, False)
            return err
        return parsed(out)[-1]["seconds"], "no_headway" in parsed(out)[-1]["standing"]

    return watch


FROZEN = (300, True)


@pytest.mark.parametrize(
    ("column", "spell", "options"),
    [
        ("timestamp", str, ()),
        ("Time (s)", str, ()),
        ("elapsed_ms", lambda s: s * 1000, ()),
        ("timeMillis", lambda s: s * 1000, ()),
        ("Time (minutes)", lambda s: s / 60, ()),
        ("hours", lambda s: s / 3600, ("--map", "t=hours")),
        ("t", lambda s: 2460748.5 + s / 86400, ("--time-format", "serial")),
        ("t", at("%y%m%d%H%M%S"), ("--time-format", "%y%m%d%H%M%S")),
        ("@timestamp", at("%d-%b-%y %H:%M:%S"), ()),
        ("Date,Time", at("%Y-%m-%d,%H:%M:%S"), ()),
        ("t", at("%Y%m%d%H%M%S"), ()),
        ("t", at("%Y%m%d%H%M%S123"), ()),
        ("t", lambda s: 45730.5 + s, ()),
        ("t", lambda s: f"{1741949700 + s:.9E}", ()),
        ("t", lambda s: 45730.5 + s / 86400, ("--time-format", "serial")),
        (
            "when",
            at("%d/%m/%Y %H:%M:%S"),
            ("--map", "t=When", "--time-format", "%d/%m/%Y %H:%M:%S"),
        ),
        ("t,when", lambda s: f"1,{s}", ("--map", "t=when")),
        ("t", lambda s: f"10{s // 60}{s % 60:02}.0", ("--time-format", "%H%M%S")),  # from 1:00:00
        ("t,timestamp", lambda s: f"{s},{at('%F %T')(s + 3600 * (s > 99))}", ()),  # a pause
        ("t,date,elapsed", lambda s: f"{s},{at('%F')(s)},{s % 15 * 9}", ()),
        ("t,timestamp", lambda s: f"{s},{at('%F %T')(s * 9)}", ("--time-format", "s")),
        ("t", lambda s: "" if s % 100 else s, ()),
    ],
)
def test_a_frozen_agent_is_caught_however_its_time_is_written(watch, column, spell, options):
    assert watch(frozen(column, spell), *options) == FROZEN


def test_json_numbers_are_read_as_text_is(watch):
    def rows(spell):
        return as_text(*({"t": spell(s), "mode": "a", "progress": 1} for s in SECONDS))

    assert watch(rows(lambda s: int(at("%Y%m%d%H%M%S")(s)))) == FROZEN
    assert watch(rows(lambda s: s * 1000.0), "--time-format", "ms") == FROZEN


@pytest.mark.parametrize(
    ("column", "spell", "advice"),
    [
        ("turn,when", lambda s: f"{s},{at('%F %T')(s)}", "add --map t=when"),
        ("note", lambda s: "x", "no row has a time"),
        ("t", lambda s: 5, "no time passes"),
        ("t", lambda s: f"{(1741949700 + s) * 1000:.5E}", "cut to a few digits"),
        ("t", lambda s: 45730.5 + s / 86400, "--time-format serial"),
        ("t", lambda s: round(45730 + s / 120, 5), "--time-format serial"),
        ("t", lambda s: 0.5 + s / 86400, "--time-format serial"),
        ("t", lambda s: 2460748.5 + s / 86400, "--time-format serial"),
        ("t", lambda s: 60748.5 + s / 86400, "--time-format serial"),
        ("t", at("%y%m%d%H%M%S"), "not between 2001 and 2100"),
        ("t", lambda s: (63877543500 + s) * 10**7, "not between 2001 and 2100"),
        ("t", lambda s: f"10{s // 60:02}{s % 60:02}", "--time-format %H%M%S"),
        ("t", lambda s: 105_800 + s // 30 // 2 * 100 + s // 30 % 2 * 30 + 4000 * (s >= 120), "%S"),
        ("t", lambda s: f"{10 + (57 + s // 60) // 60}{(57 + s // 60) % 60:02}", "format %H%M"),
        ("t,timestamp", lambda s: f"{s // 5},{at('%F %T')(s)}", "--map t=timestamp or"),
        ("t,time_ms", lambda s: f"{s // 5 % 20},{(1741949700 + s) * 1000}", "each 5 s of"),
        ("t", lambda s: s if s < 30 else "", "the 55 rows from line 8 on have no time"),
        ("t", lambda s: at("%F %T")(s) if s > 270 else "", "the first 55 rows have no time"),
        ("t", lambda s: at("%Y%m%d")(s * 86400), "--time-format %Y%m%d"),
        ("elapsed", lambda s: s % 7, "'t' is the column 'elapsed'"),
    ],
)
def test_a_file_with_no_usable_time_is_refused_with_what_would_help(watch, column, spell, advice):
    assert advice in watch(frozen(column, spell))


@pytest.mark.parametrize(
    ("column", "spell", "doubt"),
    [
        ("t", lambda s: 1010 + s // 60, "--time-format %H%M"),
        ("t", lambda s: 45730 + s // 5, "--time-format serial"),
        ("t,timestamp", lambda s: f"{s / 20},{at('%F %T')(s)}", "each 20 s of 'timestamp'"),
        ("t", lambda s: min(s, 30), "the 54 rows from line 9 on all have the same time"),
        ("t", lambda s: s / 10 if s < 280 else "", "the 5 rows from line 58 on have no time"),
    ],
)
def test_times_that_may_be_seconds_or_not_give_no_clean_bill(cli, write, column, spell, doubt):
    status, out, _ = cli("watch", write(frozen(column, spell), "in.csv"))
    assert (status, "can't tell if stuck" in out, doubt in out) == (0, True, True)


@pytest.mark.parametrize(
    ("times", "time_format", "is_refused"),
    [
        ([20251217, 20251218], "%Y%m%d", True),
        ([0.5, 0.500115741, 0.500231481], "serial", True),
        ([0.000412, 0.000533], "serial", False),
        ([46008.25, 46008.29167, 46008.33333], "serial", True),
        ([46008.27, 46008.61, 46009.4], "serial", False),
        ([1045, 1100, 1115, 1130, 1145, 1200], "%H%M", True),
        ([1045, 1102, 1107], "%H%M", False),
        ([103122, 103344, 104338], "%H%M%S", False),
    ],
)
def test_no_machine_takes_a_date_or_a_clock_for_seconds_in_silence(
    cli, write, times, time_format, is_refused
):
    rows = write(as_text(*({"t": t} for t in times)), "in.jsonl")
    status, _, err = cli("run", RECONNECT, rows)
    assert (status, err.split()[-1]) == (2 * is_refused, time_format)
    assert cli("run", RECONNECT, rows, "--time-format", "s")[::2] == (0, "")


def test_an_empty_trace_gives_no_clean_bill(cli, write):
    assert "can't tell if stuck" in cli("watch", write("t,mode\n", "in.csv"))[1]


@pytest.mark.parametrize("times", [range(60), range(100, 900, 100), range(1000, 1120)])
def test_ordinary_seconds_raise_no_doubt(cli, write, times):
    rows = as_text(*({"t": t, "mode": "a", "progress": t} for t in times))
    _, out, err = cli("watch", write(rows, "in.jsonl"))
    assert ("not stuck" in out, err) == (True, "")


def test_steps_are_counted_on_purpose(watch):
    trace = frozen("t,timestamp", lambda s: f"{s // 5},{at('%F %T')(s)}")
    assert watch(trace, "--params", "steps") == (60, True)


@pytest.mark.parametrize("pipe", [False, True])
def test_one_run_whose_time_is_renamed_midway_is_refused(watch, pipe):
    rows = [
        {"id": run, "time" if run and s > 20 else "t": s, "mode": "a"}
        for s in SECONDS
        for run in (0, 1)
    ]
    said = watch(as_text(*rows), "--by", "id", pipe=pipe)
    assert "trace:12:1: the 56 rows from line 12 on have no time" in said
    assert ("note: the 10 rows from line 12" in said) == pipe


def test_seconds_that_look_like_serial_dates_can_be_called_seconds(watch):
    assert watch(frozen("t", lambda s: 45730 + s / 1000), "--time-format", "s") == (0.3, False)


def test_quick_rows_that_go_on_for_long_are_in_seconds(watch):
    times = [45730 + n / 1000 for n in range(300)] + [46130]
    assert watch(as_text(*({"t": t, "mode": "a"} for t in times)))[0] == 400


def test_a_mode_is_the_same_however_its_accents_are_stored(cli, write):
    rows = write(as_text({"t": 0, "mode": "caf\xe9"}, {"t": 1, "mode": "cafe\u0301"}), "in.jsonl")
    assert parsed(cli("watch", rows, "--json")[1])[-1]["stays"] == 1


def test_a_pipe_is_judged_when_it_ends_and_needs_no_time(watch):
    assert watch(frozen("timestamp"), pipe=True) == FROZEN
    assert watch(frozen("note", lambda s: "x"), pipe=True)[1] is False
    assert "--time-format serial" in watch(frozen("t", lambda s: 45730 + s / 86400), pipe=True)
    assert "no row has 'pos'" in watch(frozen(), "--map", "progress=pos", pipe=True)


def test_map_reaches_nested_fields(watch):
    assert watch(nested(), *NESTED_MAP) == FROZEN
    assert watch(json.dumps({"log": parsed(nested())}), *NESTED_MAP) == FROZEN
    assert "add --map t=at.s" in watch(nested(), *NESTED_MAP[2:])
    table = frozen(progress='"{""x"": [1]}"').replace("mode,progress", "event,pos.old")
    assert watch(table, "--map", "mode=event", "--map", "progress=pos.old.x") == FROZEN


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--map=progress=progres", "no row has 'progres'; did you mean 'progress'?"),
        ("--map=progres=mode", "no field 'progres'; did you mean 'progress'?"),
        ("--map=progress", "FIELD=COLUMN"),
        ("--time-format=days", "s, ms, us"),
        ("--time-format=%m %H:%m", "must fit --time-format %m %H:%m"),
        ("--time-format=%H:%M", "must fit --time-format %H:%M"),
    ],
)
def test_a_wrong_option_is_refused(watch, option, message):
    assert message in watch(frozen(), option)


def test_a_column_that_is_a_field_or_of_no_use_is_no_time(play, write):
    timer = "events: {e: {time: int}}\nstates: {a: {after: {1s: b}}, b: }"
    assert play("time", "5", "3", machine=write(timer))[1][-1]["states"] == ["a"]
    assert play("n,ts", "1,5", "2,3", machine=write(COUNTER))[1][-1]["context"] == {"n": 2}
    assert play("event,ts", "refused,5")[1][-1]["t"] == 5
    assert play("event,ts", "refused,5", options=["--map", "t="])[1][-1]["t"] == 0


@pytest.mark.parametrize("pipe", [False, True])
def test_a_gzipped_log_is_read(watch, pipe):
    text = frozen().encode()
    assert watch(gzip.compress(text[:99]) + gzip.compress(text[99:]), pipe=pipe) == FROZEN
    assert "cannot unpack" in watch(gzip.compress(text)[:-20], pipe=pipe)


@pytest.mark.parametrize("missing", ["NA", "NaN", "null", "None", "#N/A", "#VALUE!"])
def test_a_missing_progress_value_is_an_empty_cell(watch, missing):
    assert watch(frozen(progress=missing)) == (300, False)


def test_a_position_is_no_number(watch):
    rows = "".join(f'{s}.125,walk,"3,1{"0" * s}"\n' for s in SECONDS)
    assert watch(f"t,mode,progress\n{rows}300.125,walk,1.234\n") == (300, False)


@pytest.mark.parametrize("separator", ",;\t")
def test_a_comma_in_one_column_leaves_the_others_alone(play, write, separator):
    for position in ("here", '"3,7"'):
        _, lines, _ = play(
            f"n{separator}pos", f"2.000{separator}{position}", machine=write(COUNTER)
        )
        assert lines[-1]["context"] == {"n": 2}


def test_the_numbers_of_a_table_with_semicolons_share_their_decimal_comma(play, write):
    assert play("t;n", "0,5;2.000", machine=write(COUNTER))[1][-1]["context"] == {"n": 2000}


def test_the_pictures_take_a_map(cli, write, tmp_path, need):
    need("dot")
    options = ["--trace", write("kind\nrefused\n", "in.csv"), "--map", "event=kind"]
    usual = cli("diagram", RECONNECT, "--trace", write("event\nrefused\n", "usual.csv"))
    assert cli("diagram", RECONNECT, *options) == usual
    assert cli("review", RECONNECT, "--no-proofs", "-o", tmp_path / "a.html", *options)[0] == 0
    assert "add --trace" in cli("diagram", RECONNECT, *options[2:])[2]


def test_compare_and_sweep_read_packed_recordings_with_a_map(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = write('[{"start": 0, "end": 200000}]', "logs/a.labels.json").parent
    (folder / "a.csv.gz").write_bytes(gzip.compress(frozen("when", lambda s: s * 1000).encode()))
    options = ["watchdog", folder, "--json", "--time-format", "ms"]
    assert "--map t=when" in cli("compare", *options, "--set", "stall_after=1min")[2]
    options += ["--map", "t=when"]
    totals = parsed(cli("compare", *options, "--set", "stall_after=1min")[1])[-1]
    assert (totals["before"]["caught"], totals["after"]["caught"]) == (0, 1)
    status, out, _ = cli("sweep", *options, "--vary", "stall_after=1min,1h", "-j", "2")
    assert (status, '"caught": 1' in out) == (0, True)


def test_a_sweep_under_another_map_is_another_sweep():
    """Its progress is kept under the text of its job, and its workers get the job pickled."""
    feeds = [Feed(dialect=Dialect.of(*each)) for each in [([], None), (["t=a"], None), ([], "ms")]]
    assert len({repr(pickle.loads(pickle.dumps(feed))) for feed in feeds}) == 3


def test_a_picture_of_the_watchdog_reads_a_trace_as_watch_does(cli, write):
    status, dot, _ = cli("diagram", "watchdog", "--trace", write(frozen(), "frozen.csv"))
    assert status == 0 and dot != cli("diagram", "watchdog")[1]
    timeless = write(frozen("note", lambda s: "x"), "timeless.csv")
    assert "no row has a time" in cli("diagram", "watchdog", "--trace", timeless)[2]
