"""What the watchdog has acknowledged or learned outlives its process, and counts once."""

import json
import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import stepwell
from piping import as_text, parsed, piped
from stepwell import FileError, Watchdog
from stepwell.store import Store, read_journal
from stepwell.store.database import Database
from stepwell.watchdog.lesson_log import LessonLog
from stepwell.watchdog.profile_file import ProfileFile
from stepwell.watchdog.watching import Watching

MACHINE = stepwell.load("watchdog")
STAYS = [{"t": 9 * n, "mode": "ab"[n % 2], "progress": n} for n in range(11)]
STALL = [{"t": t, "mode": "walk", "progress": t * (t > 400)} for t in range(0, 900, 5)]

forks = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


class Killed(BaseException):
    """Stands for a kill: nothing is saved after it."""


def kill(*_):
    raise Killed


@pytest.fixture
def file(tmp_path):
    return tmp_path / "profiles.json"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "runs.db"


@pytest.fixture
def watch(cli, write):
    def watch(rows, *options):
        status, out, err = cli("watch", write(as_text(*rows), "in.jsonl"), "--json", *options)
        assert (status, err) == (0, "")
        return parsed(out)

    return watch


def learned(file):
    return sum(entry.sample_count for entry in ProfileFile.read(file).entries.values())


def taught(file, **params):
    dog = Watchdog(params, machine=MACHINE, profiles=file)
    for row in STAYS:
        dog.observe(row)
    return dog


def in_worker(work):
    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join()
    return worker.exitcode


def watching(file, store, **options):
    machine = MACHINE.retuned({"persistence": True, "profile_file": str(file)})
    return Watching(machine, print, store=store, **options)


def answers(watching, rows):
    for update in watching.replay.play(rows):
        yield from watching.lines(update)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_signal_costs_a_stored_watch_no_stay(watch, file, db, how):
    options = ["--store", db, "--profiles", file]
    with piped(*options, command=[sys.executable, "-m", "stepwell", "watch"]) as peer:
        for row in STAYS:
            line = peer.ask(row)
            while line["kind"] != "status":
                line = peer.read()
        peer.process.send_signal(how)
        assert peer.process.wait() == -how
    assert how == signal.SIGKILL or learned(file) == 10
    watch([{"t": 91}], *options)
    with Store(db) as store:
        profiles = store.open("", MACHINE).run.plugins["measures"].basis.profiles
    assert (learned(file), profiles.count("A") + profiles.count("B")) == (10, 10)


@forks
def test_a_killed_program_leaves_its_stays_and_its_learner_to_the_next(file, tmp_path):
    params = {"estimator": {"stays_learned": 2}}

    def work():
        _kept = taught(file, **params)
        os.kill(os.getpid(), signal.SIGKILL)

    assert in_worker(work) == -signal.SIGKILL
    Watchdog(machine=MACHINE, profiles=file)
    taught(tmp_path / "whole.json", **params).close()
    after, whole = (ProfileFile.read(it).entries["A"] for it in (file, tmp_path / "whole.json"))
    assert (after.sample_count, after.estimate) == (5, whole.estimate)
    assert not Path(f"{file}-log").exists()


@forks
def test_a_worker_saves_as_it_ends_and_never_what_it_inherited(file):
    dog = taught(file)

    def go_on():
        for n, mode in enumerate("bab"):
            dog.observe(mode, progress=20 + n, t=100 + 9 * n)

    assert [in_worker(work) for work in (dog.close, dog.close, go_on)] == [0, 0, 0]
    assert learned(file) == 13
    dog.close()
    assert learned(file) == 13


@pytest.mark.parametrize("moment", ["announce", "clear"])
def test_a_kill_during_a_save_counts_no_stay_twice(file, monkeypatch, moment):
    dog = taught(file)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(LessonLog, moment, kill)
        dog.close()
    Watchdog(machine=MACHINE, profiles=file)
    assert learned(file) == 10


def test_stays_of_rows_that_are_sent_again_count_once(file, db, monkeypatch):
    with Store(db) as store, monkeypatch.context() as patch, pytest.raises(Killed):
        for line in answers(watching(file, store), STAYS):
            assert line["kind"] != "status"
            patch.setattr(Database, "commit", kill)
    with Store(db) as store:
        again = watching(file, store)
        assert list(answers(again, STAYS))[-1]["t"] == 90
        again.close()
    assert learned(file) == 10


def test_a_new_store_and_a_copy_of_one_teach_the_file_too(watch, file, db, tmp_path):
    watch(STAYS[:6], "--store", db, "--profiles", file)
    copy = shutil.copy(db, tmp_path / "copy.db")
    for store in (db, copy):
        watch(STAYS[6:], "--store", store, "--profiles", file)
    db.unlink()
    watch(STAYS, "--store", db, "--profiles", file)
    assert learned(file) == 5 + 2 * 5 + 10


def test_a_new_file_starts_from_what_the_stored_run_knows(watch, file, db):
    watch(STAYS[:6], "--store", db)
    watch(STAYS[6:], "--store", db, "--profiles", file)
    assert learned(file) == 10


def test_a_log_of_version_1_is_taken_in_whole(file):
    shutil.copy(Path(__file__).parent / "stored" / "profiles-log-1.jsonl", f"{file}-log")
    Watchdog(machine=MACHINE, profiles=file)
    saved = json.loads(file.read_text())
    assert {name: it["sample_count"] for name, it in saved["profiles"].items()} == {"A": 2, "B": 1}
    assert saved["breakouts"] == {"standard/A": [True]}


def test_a_newer_log_is_refused_and_kept(file):
    log = Path(f"{file}-log")
    log.write_text('{"version": 2, "lessons": {}}')
    with pytest.raises(FileError, match="newer Stepwell"):
        Watchdog(machine=MACHINE, profiles=file)
    assert log.exists()


def test_many_runs_share_their_saves_and_what_they_learn(cli, write, file, monkeypatch):
    saves, text = [], ProfileFile.text
    monkeypatch.setattr(ProfileFile, "text", lambda it: saves.append(it) or text(it))
    rows = [{"id": run, **row} for run in range(20) for row in STAYS[:3]]
    options = ("--by", "id", "--profiles", file, "--set", "save_every=1h")
    status, _, err = cli("watch", write(as_text(*rows), "in.jsonl"), *options)
    assert (status, err.count("\n"), "before a stall could show" in err) == (0, 1, True)
    assert (learned(file), len(saves)) == (40, 2)


def test_a_run_takes_only_the_newest_profiles_of_a_large_file(file, monkeypatch):
    monkeypatch.setattr("stepwell.plugins.watchdog.profiles.MOST_NAMES", 2)
    entry = {"sample_count": 1, "p50_duration": 5, "p95_duration": 9}
    ages = {"A": 3, "B": 1, "C": 2}
    file.write_text(json.dumps({name: entry | {"last_updated": t} for name, t in ages.items()}))
    assert list(Watchdog(machine=MACHINE, profiles=file).status()["profiles"]) == ["A", "C"]


def test_rows_share_commits_and_no_line_comes_before_its_own(file, db):
    seen, stored = 0, []
    with Store(db) as store:
        for line in answers(watching(file, store), STALL):
            if line["kind"] in ("anomaly", "action"):  # `last_emitted` can make up for these
                assert len(list(read_journal(db))) == seen + 1
            if line["kind"] == "status":
                seen += 1
                stored.append(len(list(read_journal(db))))
                assert seen <= stored[-1]
    assert seen == len(STALL) > 10 * len(set(stored))


def test_rows_before_a_bad_one_are_stored_and_answered(cli, write, db):
    trace = write(as_text(*STAYS, {"t": 1, "mode": "a"}), "in.jsonl")
    status, out, _ = cli("watch", trace, "--json", "--store", db)
    assert (status, out.count('"status"'), len(list(read_journal(db)))) == (2, 11, 11)


@pytest.mark.parametrize("cut", [1, 60, 150])
def test_a_resumed_watchs_summary_is_that_of_an_unbroken_one(watch, db, cut):
    watch(STALL[:cut], "--store", db)
    summary = watch(STALL[cut:], "--store", db)[-1]
    assert summary == watch(STALL)[-1]
    assert summary["anomalies"]["no_headway"] == 1
