import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock

import stepwell
from piping import RECONNECT, ROOT, RUN, as_text, parsed, piped
from stepwell.store import Store, StoreError, read_journal

REFUSED, CONNECTED = {"event": "refused"}, {"event": "connected"}
COUNTER = """
    machine: counter
    context: {n: 0}
    events: {add: }
    states:
      only:
        on: {add: {do: n += 1}}
        after: {10s: {do: n += 100}}
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.db"


@pytest.fixture
def stored(play, path):
    return lambda *rows, options=(), **more: play(
        *rows, options=["--store", path, *options], **more
    )


@pytest.fixture
def machine():
    return stepwell.load(RECONNECT)


@pytest.mark.parametrize("start", [0, 1767607200])
def test_a_run_in_pieces_gives_the_lines_of_an_unbroken_one(play, stored, start):
    events = [REFUSED, {}, REFUSED, {}, CONNECTED]
    rows = [{"t": start + n / 8, **event} for n, event in enumerate(events)]
    _, whole, _ = play(*rows)
    for count, row in enumerate(rows):
        _, [resumed, line], _ = stored(row)
        assert line == whole[count + 1]
        before = whole[count]
        extra = {"event": None, "emitted": [], "rows": count, "last_emitted": before["emitted"]}
        assert resumed == (before | extra if count else before)


def test_no_row_is_skipped_for_being_like_a_stored_one(stored, write):
    stored({}, {}, machine=write(COUNTER))
    _, lines, _ = stored({}, {}, machine=write(COUNTER))
    assert [line["context"]["n"] for line in lines] == [2, 3, 4]


def test_a_row_from_before_the_stored_time_is_refused(stored):
    stored({"t": 5})
    status, _, err = stored({"t": 4, **REFUSED})
    assert status == 2
    assert "a stored run takes only rows that follow" in err


def test_a_row_from_before_the_stored_wall_time_is_refused(stored, machine, clock, path):
    with Store(path) as store:
        run = store.open("", machine, clock=clock)
        clock.advance(5)
        run.send("connected")
    assert "from 5 s into the run to 4 s" in stored({"t": 4})[2]
    assert stored({"t": 5})[0] == 0


def test_a_run_keeps_its_timestamps_through_a_visit_from_python(stored, machine, clock, path):
    stored({"id": 7, "t": "2026-01-05T10:00:00"}, options=["--by", "id"])
    with Store(path) as store:
        store.open("7", machine, clock=clock).send("connected")
    _, lines, _ = stored({"id": 7, "t": "2026-01-05T10:01:00"}, options=["--by", "id"])
    assert (lines[-1]["run"], lines[-1]["t"], lines[-1]["states"]) == (7, 60, ["online"])


def test_with_by_every_stored_run_has_its_start_line(stored):
    stored({"id": "a", **REFUSED}, {"id": 7, **CONNECTED}, options=["--by", "id"])
    _, lines, _ = stored(options=["--by", "id"])
    assert [(line["run"], *line["states"]) for line in lines] == [("a", "pausing"), (7, "online")]
    status, lines, err = stored(REFUSED)
    assert (status, lines) == (2, [])
    assert "add --by" in err


def test_a_stored_run_goes_on_under_a_new_tuning(stored):
    stored(REFUSED)
    _, lines, _ = stored({"t": 1, **REFUSED}, options=["--set", "patience=2"])
    assert lines[-1]["states"] == ["unreachable"]


def test_a_run_whose_state_is_gone_is_refused_and_kept(stored, write):
    stored(REFUSED)
    status, _, err = stored(machine=write(RECONNECT.read_text().replace("pausing", "resting")))
    assert status == 2
    assert "'pausing', which 'reconnect' no longer has" in err
    assert stored()[1][0]["states"] == ["pausing"]


def test_a_second_writer_gives_up_and_a_timer_survives_the_kill_of_the_first(cli, stored, path):
    with piped(RECONNECT, "--store", path, "--set", "pause=1h") as peer:
        peer.read()
        refused = peer.ask(REFUSED)
        with pytest.raises(StoreError, match=r"another writer still has it after 0\.02 s"):
            Store(path, wait="20ms")
        assert len(parsed(cli("journal", path)[1])) == 1
    _, lines, _ = stored({"t": refused["t"] + 3599}, {"t": refused["t"] + 3601})
    assert [line["states"] for line in lines] == [["pausing"], ["pausing"], ["dialling"]]


def test_stored_timers_fire_on_a_pipe_whose_rows_have_no_t(stored, path):
    stored({"id": "a", **REFUSED}, {"id": "b", "t": 5, **REFUSED}, options=["--by", "id"])
    with piped(RECONNECT, "--store", path, "--by", "id") as peer:
        assert [peer.read()["states"] for _ in "ab"] == [["pausing"], ["pausing"]]
        timer = peer.read()
        assert (timer["run"], timer["t"], timer["states"]) == ("a", 0.1, ["dialling"])
        timer = peer.ask({"id": "b", "event": "dropped"})
        assert (timer["run"], timer["t"], timer["states"]) == ("b", 5.1, ["dialling"])


def test_random_kills_lose_and_repeat_nothing():
    benchmark = [sys.executable, ROOT / "benchmarks" / "kills.py", "--kills", "5"]
    done = subprocess.run(benchmark, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[:2] == ["kills", "5"]


def test_a_file_that_cannot_grow_stops_the_command_at_what_it_acknowledged(stored, write, path):
    machine, rows = write(COUNTER), write("{}\n" * 1000, "in.jsonl")
    capped = ["sh", "-c", 'ulimit -f 400; exec "$@"', "sh"]
    done = subprocess.run(
        [*capped, *RUN, machine, rows, "--json", "--store", path], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr.startswith(f"cannot use the store {path}: the disk is full")
    acknowledged = parsed(done.stdout)[-1]["context"]
    assert stored(machine=machine)[1][0]["context"] == acknowledged != {"n": 0}


def test_after_a_full_disk_a_run_must_be_opened_again(machine, path):
    with Store(path) as store:
        run = store.open("a", machine)
        store._database._sql.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="the disk is full; free"):
            run.send("refused", why="x" * 50_000)
        with pytest.raises(StoreError, match="open it again"):
            run.poll()
    with Store(path) as store:
        assert store.open("a", machine).states == ["dialling"]


def test_the_journal_is_compacted_and_replays_to_the_same_lines(cli, play, stored, write, path):
    machine = write(COUNTER)
    rows = [{"t": n / 100, "event": "add" if n % 7 else None} for n in range(2100)]
    _, lines, _ = stored(*rows, machine=machine)
    _, journal, _ = cli("journal", path)
    assert play(*journal.splitlines(), machine=machine)[1] == lines
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM journal").fetchone() == (100,)
        [packed] = database.execute("SELECT sum(length(entries)) FROM segments").fetchone()
    assert packed < len(journal) / 5


def test_a_journal_from_python_replays_with_its_timers(play, load, write, clock, path):
    with Store(path) as store:
        run = store.open("a", load(COUNTER), clock=clock)
        run.send("add")
        clock.advance(11)
        run.poll()
        run.poll()
    rows = list(read_journal(path))
    assert rows == [{"run": "a", "t": 0, "event": "add"}, {"run": "a", "t": 10, "event": None}]
    assert play(*rows, machine=write(COUNTER))[1][-1]["context"] == run.context == {"n": 101}


def test_plugin_state_is_stored_and_recovery_calls_no_plugin(load, path):
    calls = []

    class Tally:
        total = 0

        def bump(self) -> int:
            calls.append(self.total)
            self.total += 1
            return self.total

        def snapshot(self):
            return self.total

        def restore(self, total):
            self.total = total

    text = "machine: m\nstates: {a: {entry: tally.bump(), on: {again: a}}}"
    for _ in range(2):
        with Store(path) as store:
            store.open("a", load(text, plugins=[Tally])).send("again")
    assert calls == [0, 1, 2]


@pytest.mark.parametrize(("count_downtime", "left"), [(False, 10), (True, 6)])
def test_downtime_counts_only_if_asked(load, clock, path, monkeypatch, count_downtime, left):
    for wall in (1000, 1004):
        monkeypatch.setattr("time.time", lambda wall=wall: wall)
        with Store(path) as store:
            run = store.open("a", load(COUNTER), clock=clock, count_downtime=count_downtime)
    assert run.due_in == left


def test_a_listeners_send_is_committed_with_the_step_that_it_answers(machine, clock, path):
    with Store(path) as store:
        run = store.open("a", machine, clock=clock)
        run.run.on_emit(lambda _: run.send("connected"))
        run.send("refused")
        clock.advance(1)
        run.poll()
    assert [row["event"] for row in read_journal(path, "a")] == ["refused", "connected"]
    with Store(path) as store:
        assert store.open("a", machine).states == ["online"]


def test_threads_share_a_store(load, clock, path):
    machine = load(COUNTER)
    with Store(path) as store, ThreadPoolExecutor(4) as pool:
        runs = [store.open(name, machine, clock=clock) for name in "ab"]
        list(pool.map(lambda run: run.send("add"), runs * 50))
        with pytest.raises(StoreError, match="already open"):
            store.open("a", machine)
    with Store(path) as store:
        assert [store.open(name, machine).context["n"] for name in store.ids()] == [50, 50]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 3", "upgrade Stepwell"),
        ("PRAGMA application_id = 1", "not a Stepwell store"),
        ("UPDATE runs SET record = '{'", "damaged"),
        ("UPDATE runs SET record = '{}'", "damaged"),
        ("UPDATE runs SET record = '[1]'", "damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused(stored, path, statement, cause):
    stored()
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
    status, _, err = stored()
    assert status == 2
    assert cause in err


def test_another_file_is_not_overwritten(stored, path):
    path.write_text("my notes\n")
    status, _, err = stored()
    assert (status, path.read_text()) == (2, "my notes\n")
    assert "not a Stepwell store" in err


def test_an_empty_file_becomes_a_store_but_not_in_silence(cli, stored, path):
    path.touch()
    assert "it is empty" in cli("journal", path)[2]
    assert stored(REFUSED)[::2] == (0, f"note: {path} is empty, so a new store begins in it\n")
    assert stored(REFUSED)[::2] == (0, "")


def test_a_store_that_was_emptied_after_a_crash_is_refused(machine, path, tmp_path):
    with Store(tmp_path / "whole.db") as store:
        store.open("x", machine)
        latest = (tmp_path / "whole.db-wal").read_bytes()
    path.touch()
    (tmp_path / "runs.db-wal").write_bytes(latest)
    with pytest.raises(StoreError, match="it has been emptied"):
        Store(path)
    assert (tmp_path / "runs.db-wal").read_bytes() == latest


def test_another_programs_lock_file_is_left_alone(stored, path):
    with FileLock(f"{path}.lock"):
        assert stored()[0] == 0


def test_a_field_named_run_cannot_pass_for_the_id_in_a_journal(cli, load, path):
    with Store(path) as store:
        store.open("a", load("machine: m\nstates: {only: }")).send("go", run="b")
    status, _, err = cli("journal", path)
    assert status == 2
    assert "with --run" in err
    assert parsed(cli("journal", path, "--run", "a")[1])[0]["run"] == "b"


@pytest.mark.parametrize("events", ["", "events: {go: {t: int, event: str}}"])
def test_fields_named_t_and_event_replay_beside_the_rows_own(cli, play, write, clock, path, events):
    text = "context: {seen: []}\non: {go: {do: 'seen += [[now, event.t, event.event]]'}}"
    machine = write(f"{events}\n{text}\nstates: {{only: }}")
    with Store(path) as store:
        run = store.open("", stepwell.load(machine), clock=clock)
        for now, t in ((5, 99), (6, 20)):
            clock.set(now)
            run.send("go", t=t, event="other")
    _, lines, err = play(*cli("journal", path)[1].splitlines(), machine=machine)
    assert (lines[-1]["context"]["seen"], err) == ([[5, 99, "other"], [6, 20, "other"]], "")


def test_a_field_that_would_pass_for_another_is_not_exported(load, path):
    with Store(path) as store:
        store.open("", load("states: {only: }")).send("go", **{"event.t": 1})
    with pytest.raises(StoreError, match=r"field named 'event\.t'"):
        list(read_journal(path))


def test_no_changed_bit_of_what_is_stored_goes_unnoticed(load, clock, path):
    machine = load(COUNTER)
    with Store(path) as store:
        store.open("north", machine, clock=clock).send("add")
    sound = path.read_bytes()
    # The id is in the table, its index and the journal.
    marks = re.finditer(rb'north|(?<="n": )1|add|(?<="rows": )1', sound)
    places = [mark.start() for mark in marks]
    assert len(places) >= 6
    for place in places:
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 2]) + sound[place + 1 :])
        with pytest.raises(StoreError, match="damaged"):
            with Store(path) as store:
                assert store.open("north", machine, clock=clock).context == {"n": 1}
            list(read_journal(path))


def test_writers_that_overlap_take_turns(load, clock, path):
    machine = load(COUNTER)

    def visit(_):
        with Store(path) as store:
            run = store.open("a", machine, clock=clock)
            run.send("add")
            return run.context["n"]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(visit, range(12))) == list(range(1, 13))


def test_a_forked_child_does_not_keep_the_store_of_a_parent_that_has_died(path):
    script = f"""
import os, sys
from stepwell.store import Store
store = Store({str(path)!r})
if os.fork() == 0:
    print(flush=True)
    sys.stdin.read()
os._exit(0)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        parent.stdout.readline()
        parent.wait()
        with Store(path, wait=0) as store:
            assert store.ids() == []


def test_idle_runs_are_removed_with_their_journals(load, clock, path, monkeypatch):
    monkeypatch.setattr("stepwell.store.journal._ROWS_PER_SEGMENT", 4)
    machine, began = load(COUNTER), time.time()
    with Store(path) as store:
        old, busy = (store.open(name, machine, clock=clock) for name in ("old", "busy"))
        for run in [old] * 5 + [busy, old] * 2:
            run.send("add")
        old.close()
        monkeypatch.setattr("time.time", lambda: began + 7200)
        busy.send("add")
    with Store(path) as store:
        assert (store.ids(idle="3h"), store.ids(idle="1h")) == ([], ["old"])
        store.remove(*store.ids(idle="1h"))
        assert store.ids() == ["busy"]
        assert store.open("old", machine).context == {"n": 0}
    assert [row["run"] for row in read_journal(path)] == ["busy"] * 3


def test_steps_on_the_plain_run_are_stored_as_the_store_closes(load, clock, path):
    with Store(path) as store:
        store.open("a", load(COUNTER), clock=clock).run.send("add")
    with Store(path) as store:
        assert store.open("a", load(COUNTER)).context == {"n": 1}


@pytest.mark.parametrize("by", [[], ["--by", "id"]])
def test_a_resumed_runs_summary_is_that_of_an_unbroken_one(cli, stored, write, path, by):
    events = ["refused", None, "refused", "nonsense", "connected", "dropped", "refused", None]
    rows = [
        {"t": n / 8, "event": event} | ({"id": run} if by else {})
        for n, event in enumerate(events)
        for run in "ab"[: 1 + bool(by)]
    ]

    def summary(rows, *options):
        source = write(as_text(*rows), "in.jsonl")
        return cli("run", RECONNECT, source, "-q", "--keep-going", *by, *options)[1]

    summary(rows[:2], "--store", path)
    stored(*rows[2:-3], options=["--keep-going", *by])
    assert summary(rows[-3:], "--store", path) == summary(rows)


def test_a_summary_says_what_it_leaves_out(cli, machine, write, clock, path):
    with Store(path) as store:
        store.open("", machine, clock=clock).send("connected")
    for count in ("1 row", "2 rows"):
        source = write(as_text({"event": "dropped"}), "in.jsonl")
        out = cli("run", RECONNECT, source, "-q", "--store", path)[1]
        assert out.startswith(f"{count} (and 1 stored without totals)")


def test_journal_names_what_is_missing(cli, stored, path):
    assert "no such file" in cli("journal", path)[2]
    assert not path.exists()
    stored({"id": "alpha", **REFUSED}, options=["--by", "id"])
    assert "did you mean 'alpha'" in cli("journal", path, "--run", "alhpa")[2]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_timer_whose_step_failed_is_tried_again_and_stored(load, clock, path, restarts):
    outcomes = [ConnectionError("down"), None]

    def post():
        if error := outcomes.pop(0):
            raise error

    machine = load("states: {a: {after: {5s: {to: sent, do: post()}}}, sent: }", plugins=[post])
    with Store(path) as store:
        run = store.open("a", machine, clock=clock)
        clock.advance(6)
        with pytest.raises(stepwell.StepError, match="down"):
            run.poll()
        if restarts:
            run.close()
            store.open("a", machine, clock=clock).poll()
        else:
            run.retry_timers()
    with Store(path) as store:
        assert (store.open("a", machine).states, outcomes) == (["sent"], [])
