"""Runs of the small shipped machines go on as they would have under the release that saved them."""

import json
import shutil
from pathlib import Path

import pytest

import stepwell
from stepwell.tuning.sweep.progress import Progress
from stepwell.tuning.sweep.search import Score

HERE = Path(__file__).parent
RELEASES = ("0.1", "0.2")
SMALL = ("ap5", "doubt", "escalation", "modes", "oz", "patterns", "pp", "st")


def stored_runs(release, machine):
    lines = (HERE / release / "runs" / f"{machine}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("machine", SMALL)
@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_run_takes_the_steps_that_it_would_have_taken(release, machine):
    for stored in stored_runs(release, machine):
        clock = stepwell.ManualClock()
        clock.set(stored["snapshot"]["now"])
        run = stepwell.load(machine, stored["params"]).restore(stored["snapshot"], clock)
        for then in stored["then"]:
            clock.set(then["t"])
            step = run.send(then["event"], **then["fields"])
            assert run.states == then["states"]
            assert [emit.name for emit in step.emitted] == then["emitted"]


def test_a_copy_of_a_machine_passes_its_scenario_file(cli):
    status, out, _ = cli("test", HERE / "0.2" / "escalation.test.yaml")
    assert (status, " 0 failed" in out) == (0, True)


@pytest.mark.parametrize("release", RELEASES)
def test_the_scores_of_an_interrupted_sweep_are_read(release, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    progress = Progress("job")
    progress.folder.mkdir(parents=True)
    shutil.copy(HERE / release / "sweep.jsonl", progress.folder / "job.jsonl")
    [score] = progress.read().values()
    assert Score(**score) == Score(2, {"alarms": 1})
