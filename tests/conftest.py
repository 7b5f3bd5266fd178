import os
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings

import stepwell
from piping import RECONNECT, as_text, parsed

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("STEPWELL_DATA") or ROOT.parent / "shared" / "data").absolute()
NO_DATA = "needs the outside data that CONTRIBUTING.md lists; set STEPWELL_DATA to its folder"

os.environ["STEPWELL_HOOK_IDLE"] = "0"  # Only the tests of the hook's helper may start one.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is no part of the project."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture
def write(tmp_path):
    """Writes a file in the test's own folder, and gives its path."""

    def write(text, name="machine.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    """Loads a machine from its text."""
    return lambda text, **options: stepwell.load(write(text), **options)


@pytest.fixture
def clock():
    return stepwell.ManualClock()


@pytest.fixture
def start(load, clock):
    """Starts a machine from its text, on the test's `clock`."""
    return lambda text, **options: load(text, **options).start(clock=clock)


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process, and gives its status, output and errors."""
    from stepwell.cli import run_command

    def cli(*arguments):
        capfd.readouterr()
        status = run_command([str(argument) for argument in arguments])
        return status, *capfd.readouterr()

    return cli


@pytest.fixture
def play(cli, write):
    """Runs rows through `run --json`, and gives its status, lines and errors."""

    def play(*rows, machine=RECONNECT, options=()):
        status, out, err = cli("run", machine, write(as_text(*rows), "in.txt"), "--json", *options)
        return status, parsed(out), err

    return play


@pytest.fixture(scope="session")
def need():
    """Skips a test unless these programs are installed."""

    def need(*programs):
        for program in programs:
            if not shutil.which(program):
                pytest.skip(f"needs the program {program}")

    return need


def pytest_sessionfinish(session):
    """CI installs everything, so there a test may be skipped only for want of the outside data."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if os.environ.get("STEPWELL_NO_SKIPS") and any(NO_DATA not in it.longrepr[2] for it in skipped):
        reporter.write_line("\nSTEPWELL_NO_SKIPS is set, and a test was skipped")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
