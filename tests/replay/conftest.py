import pytest
from piping import RECONNECT, as_text, parsed


@pytest.fixture
def play(cli, write):
    """Runs rows through `run --json`, and gives its status, lines and errors."""

    def play(*rows, machine=RECONNECT, options=()):
        status, out, err = cli("run", machine, write(as_text(*rows), "in.txt"), "--json", *options)
        return status, parsed(out), err

    return play
