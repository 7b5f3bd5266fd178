"""The benchmarks still run, and the engines in them agree. Nothing here is timed."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "benchmarks" / "engine"


def output_of(script, *arguments):
    command = [sys.executable, FOLDER / script, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_every_engine_reaches_the_same_states():
    for peer in ("statemachine", "sismic", "xstate_statemachine"):
        pytest.importorskip(peer, reason="needs the `peers` group")
    assert "Stepwell / best peer" in output_of("speed.py", "--rounds", "1", "--scale", "0.011")


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_the_scale_benchmark_runs():
    output = output_of("scale.py", "--sizes", "10", "--events", "50")
    assert "allocated blocks" in output


def test_the_benchmark_of_interfaces_runs():
    output = output_of("../interfaces.py", "--only", "list", "--rounds", "1")
    assert output.splitlines()[-1].split()[0] == "list"
