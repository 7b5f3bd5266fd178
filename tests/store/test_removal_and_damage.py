"""What a store lets others see, what it lets go of, and how far damage reaches."""

import gc
import os
import sqlite3
import weakref
from contextlib import closing

import pytest

from stepwell.store import Store, StoreError, read_journal

NOTES = """
    context: {n: 0, note: ''}
    events: {go: {note: {default: ''}}}
    on: {go: {do: [n += 1, note = event.note]}}
    states: {only: {after: {10s: {do: n += 100}}}}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store" / "runs.db"


@pytest.fixture
def machine(load):
    return load(NOTES)


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    monkeypatch.setattr("stepwell.store.journal._ROWS_PER_SEGMENT", 4)


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize("is_there", [False, True])
def test_a_store_and_the_files_beside_it_are_for_their_owner_alone(machine, path, is_there):
    umask = os.umask(0)
    try:
        if is_there:
            path.touch()
        with Store(path) as store:
            store.open("a", machine).send("go")
            modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    finally:
        os.umask(umask)
    assert modes == {f"runs.db{end}": 0o600 for end in ("", "-wal", "-shm", "-lock")}


def test_a_store_that_its_owner_has_shared_stays_shared(path):
    Store(path).close()
    path.chmod(0o660)
    path.with_name("runs.db-lock").unlink(missing_ok=True)
    with Store(path):
        assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o660}


def test_what_is_removed_is_gone_from_the_files_at_once(machine, path):
    with Store(path) as store:
        store.open("secret", machine).send("go", note="MARKER " * 3000)
    with closing(sqlite3.connect(path)) as other_build:  # It leaves copies in free pages.
        other_build.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE copy AS SELECT * FROM runs; DROP TABLE copy"
        )
    with Store(path) as store:
        store.open("other", machine).send("go", note="stays")
        store.open("secret", machine).send("go", note="MARKER")
        store.remove("secret")
        assert b"MARKER" not in on_disk(path)
        assert b"secret" not in on_disk(path)
    assert [row["note"] for row in read_journal(path)] == ["stays"]


@pytest.mark.parametrize("writer", ["stays", "has gone"])
def test_a_reader_wipes_what_it_has_held_up(machine, path, writer):
    with Store(path) as store:
        store.open("secret", machine).send("go", note="MARKER")
        readers = [read_journal(path), read_journal(path)]
        assert [next(reader)["note"] for reader in readers] == ["MARKER"] * 2
        store.remove("secret")
        if writer == "has gone":
            store.close()
        for reader in readers:
            reader.close()
        assert b"MARKER" not in on_disk(path)


def test_another_programs_reader_only_puts_the_wiping_off(machine, path):
    with Store(path) as store:
        store.open("secret", machine).send("go", note="MARKER")
        with closing(sqlite3.connect(path)) as reader:
            reader.executescript("BEGIN; SELECT * FROM runs")
            store.remove("secret")
        store.open("other", machine)
        assert b"MARKER" not in on_disk(path)


def test_a_closed_run_is_committed_and_freed(machine, path):
    with Store(path) as store:
        with store.open("a", machine) as run:
            run.run.send("go")
        with pytest.raises(StoreError, match="'a' has been closed"):
            run.send("go")
        again = store.open("a", machine)
        run.close()
        run = weakref.ref(run.run)
        gc.collect(1)
        assert (run(), again.context["n"]) == (None, 1)
        again.send("go")


def test_a_run_can_be_removed_after_a_change_of_folder(machine, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with Store(path.name) as store:
        store.open("secret", machine).send("go", note="MARKER")
        monkeypatch.chdir("/")
        store.remove("secret")
        assert b"MARKER" not in on_disk(path)


def test_removing_an_open_run_closes_it(machine, path):
    with Store(path) as store:
        run = store.open("a", machine)
        run.run.send("go")
        store.remove("a")
        with pytest.raises(StoreError, match="closed"):
            run.send("go")
    with Store(path) as store:
        assert (store.ids(), list(read_journal(path))) == ([], [])


def test_a_run_is_not_removed_in_the_middle_of_its_own_step(machine, path, caplog):
    with Store(path) as store:
        run = store.open("a", machine)
        run.run.on_step(lambda _: store.remove("a"))
        run.send("go")
        assert store.ids() == ["a"]
    assert "inside one of its own steps" in caplog.text


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_neither_write_nor_close(machine, path):
    with Store(path) as store:
        run = store.open("a", machine)
        uses = [lambda: run.send("go"), lambda: store.remove("a"), lambda: store.open("b", machine)]
        if (child := os.fork()) == 0:
            refused = 0
            try:
                run.run.send("go")
                store.close()
                for use in uses:
                    with pytest.raises(StoreError, match="before a fork"):
                        use()
                    refused += 1
            finally:
                os._exit(refused)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == len(uses)
        with pytest.raises(StoreError, match="another writer"):
            Store(path, wait=0)
        run.send("go")
    assert len(list(read_journal(path))) == 1


@pytest.mark.parametrize("flip", [1, 128])
@pytest.mark.parametrize("text", [b"victim", b"MARKER"])
def test_a_damaged_row_blocks_neither_its_removal_nor_other_runs(machine, path, text, flip):
    with Store(path) as store:
        store.open("victim", machine).send("go", note="MARKER")
        store.open("older", machine).send("go")
    sound = path.read_bytes()
    places = [at for at in range(len(sound)) if sound.startswith(text, at)]
    assert len(places) >= 3
    for at in places:
        path.write_bytes(sound[:at] + bytes([sound[at] ^ flip]) + sound[at + 1 :])
        with Store(path) as store:
            for name in ("older", "newer"):
                run = store.open(name, machine)
                for _ in range(5):
                    run.send("go")
            assert len(list(read_journal(path, "older"))) == 6
            store.remove("victim")
            assert store.ids() == ["older", "newer"]
            assert store.open("victim", machine).context["n"] == 0
        assert len(list(read_journal(path))) == 11
        assert text[1:] not in on_disk(path).replace(b'"victim"', b"")


def test_a_damaged_segment_costs_only_its_own_rows(machine, path):
    with Store(path) as store:
        runs = [store.open(name, machine) for name in "ab"]
        for run in runs * 5:
            run.send("go")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE segments SET entries = x'00' || entries WHERE number = 1")
    with Store(path) as store:
        store.remove("a")
        assert store.open("b", machine).context["n"] == 5
    rows = []
    with pytest.raises(StoreError, match="some rows may be missing"):
        rows.extend(read_journal(path))
    assert [row["run"] for row in rows] == ["b"] * 3


@pytest.mark.parametrize(("told", "left"), [(None, 6), (True, 6), (False, 10)])
def test_a_host_can_count_downtime_once_unless_the_store_was_told(
    machine, clock, path, monkeypatch, told, left
):
    for wall in (1000, 1004):
        monkeypatch.setattr("time.time", lambda wall=wall: wall)
        with Store(path) as store:
            run = store.open("a", machine, clock=clock, count_downtime=told)
            run.count_downtime()
            run.count_downtime()
    assert run.due_in == left
