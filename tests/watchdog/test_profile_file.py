import json
import subprocess
import sys
from pathlib import Path

import pytest

import stepwell
from stepwell import FileError, Watchdog

MACHINE = stepwell.load("watchdog")
FIGURES = {
    "mode": "BATTLE", "sub_mode": "WILD", "sample_count": 200, "mean_duration": 1100.5,
    "std_duration": 400, "min_duration": 300, "max_duration": 3000, "p50_duration": 1000,
    "p75_duration": 1300, "p95_duration": 2000, "p99_duration": 2600, "last_updated": 1767000000,
    "trend": "stable", "trend_slope": 0,
}  # fmt: skip
OLD = json.dumps({"BATTLE/WILD": FIGURES}, indent=2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "profiles.json"


def watchdog(path):
    return Watchdog(machine=MACHINE, profiles=path)


def teach(dog, stays):
    for stay in range(2 * stays + 1):
        dog.observe("ab"[stay % 2], t=30 * stay)
    return dog


def counts(path):
    return {k: v["sample_count"] for k, v in json.loads(path.read_text())["profiles"].items()}


def test_nothing_is_written_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    teach(Watchdog(machine=MACHINE), 2).close()
    assert list(tmp_path.iterdir()) == []


def test_what_is_learned_comes_back_whole(path):
    with teach(watchdog(path), 8) as first:
        first.run.plugins["odds"].record("standard", "A", True)
    saved = json.loads(path.read_text())
    assert saved["version"] == 2
    assert saved["profiles"]["A"].keys() > FIGURES.keys()
    again = watchdog(path).status()
    assert again["profiles"] == first.status()["profiles"]
    assert again["breakouts"] == {"standard/A": {"tries": 1, "success_rate": 1}}


@pytest.mark.parametrize("stays", [2, 40])
def test_figures_that_are_edited_count_and_are_kept(path, stays):
    teach(watchdog(path), stays).close()
    saved = json.loads(path.read_text())
    saved["profiles"]["A"] |= {"p50_duration": 600, "p95_duration": 1200}
    path.write_text(json.dumps(saved))
    with watchdog(path) as dog:
        dog.observe("a", t=0)
        assert dog.status()["thresholds"]["MEDIUM"] == pytest.approx(1200, rel=0.3)
        dog.observe("b", t=600)
    learned = json.loads(path.read_text())["profiles"]["A"]
    assert learned["p50_duration"] == pytest.approx(600, rel=0.3)


def test_a_watchdog_that_is_dropped_saves(path):
    teach(watchdog(path), 5)
    assert counts(path) == {"A": 5, "B": 5}


def test_two_processes_lose_no_stay(path):
    code = (
        "import stepwell, sys\n"
        "with stepwell.Watchdog({'save_every': 0}, profiles=sys.argv[1]) as dog:\n"
        "    print(flush=True); input()\n"
        "    for stay in range(61): dog.observe('ab'[stay % 2], t=30 * stay)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    both = [subprocess.Popen([sys.executable, "-c", code, path], **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in both:
        process.communicate()
    assert counts(path) == {"A": 60, "B": 60}


@pytest.mark.parametrize(
    "saved",
    [
        OLD.encode(),
        OLD.encode("utf-8-sig"),
        OLD.replace("\n", "\r\n").encode("utf-16"),
        f"```json\n{OLD}\n```\n".encode(),
        OLD.lower().replace("p95_duration", "P95 Duration").encode(),
        OLD.replace("1100.5", '"1100,5"').replace(": 200,", ': "200",').encode(),
    ],
    ids=["plain", "bom", "utf-16", "fenced", "case", "numbers as text"],
)
def test_a_ptp_01x_file_is_used_however_it_was_saved(path, saved):
    path.write_bytes(saved)
    dog = watchdog(path)
    dog.observe("battle", "wild")
    assert dog.status()["thresholds"]["MEDIUM"] == pytest.approx(2000, rel=0.05)
    assert dog.status()["profiles"]["BATTLE/WILD"]["mean_duration"] == 1100.5


def test_a_profile_that_is_not_taught_is_written_back_as_it_was(path):
    path.write_text(OLD)
    teach(watchdog(path), 1).close()
    assert json.loads(path.read_text())["profiles"]["BATTLE/WILD"] == FIGURES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OLD[:90], "not JSON"),
        ("[1, 2]", "must be a JSON object"),
        ('{"name": "my-package"}', "must be a JSON object"),
        ('{"version": 3, "profiles": {}}', "newer Stepwell"),
        ('{"version": 1, "settings": {}}', "'settings' has no place"),
        ('{"version": 1, "breakouts": {"a": 3}}', "list of true and false"),
        (OLD.replace("2000", "NaN"), "'p95_duration' of 'BATTLE/WILD' is wrong"),
        (OLD.replace("sample_count", "n"), "has no 'sample_count'"),
        (json.dumps({"a": FIGURES, "A": FIGURES}), "twice"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_reported_and_left_alone(path, text, cause):
    path.write_text(text)
    with pytest.raises(FileError, match=rf"profiles.json:\d+:\d+: .*{cause}"):
        watchdog(path)
    assert path.read_text() == text


def test_damage_in_mid_run_does_not_stop_the_agent_or_lose_its_stays(path, caplog):
    dog = watchdog(path)
    path.write_text("{oops")
    teach(dog, 3)
    assert "not saved" in caplog.text
    with pytest.raises(FileError):
        dog.close()
    assert path.read_text() == "{oops"
    path.unlink()
    dog.close()
    assert counts(path) == {"A": 3, "B": 3}


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path.write_text(OLD)
    dog = watchdog(path)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", disk_full)
        with pytest.raises(FileError, match="No space left"):
            teach(dog, 1).close()
    assert path.read_text() == OLD
    dog.close()


def test_the_profiles_command(path, cli):
    assert "make it with" in cli("profiles", path)[2]
    path.write_text(OLD.replace("BATTLE/WILD", "BATTLE/\\u001b[2J"))
    status, out, _ = cli("profiles", path)
    assert (status, "33min20s" in out, "\x1b" in out) == (0, True, False)
    assert json.loads(cli("profiles", path, "--json")[1])["p95_duration"] == 2000


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_file_still_opens_whole(path, version):
    stored = (Path(__file__).parent / "stored" / f"profiles-{version}.json").read_text()
    path.write_text(stored)
    with Watchdog(machine=MACHINE, profiles=path) as dog:
        dog.observe("new", t=0)
        dog.observe("other", t=10)
    before, after = json.loads(stored), json.loads(path.read_text())
    assert after["profiles"].pop("NEW")["sample_count"] == 1
    assert after["profiles"] == before["profiles"]
    assert after["breakouts"] == before["breakouts"]
    assert after.get("droughts", {}) == before.get("droughts", {})
