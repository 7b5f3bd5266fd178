import socket

import pytest


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
