"""The example of an LLM agent, across restarts."""

import runpy
import sys
import time
from pathlib import Path

import pytest

CLERK = str(Path(__file__).resolve().parent.parent / "examples" / "clerk" / "clerk.py")


@pytest.fixture
def clerk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    began = time.time()

    def run(*words, hours_later=0):
        monkeypatch.setattr(sys, "argv", [CLERK, *words])
        monkeypatch.setattr(time, "time", lambda: began + hours_later * 3600)
        runpy.run_path(CLERK)
        return capsys.readouterr().out

    return run


def test_an_open_question_is_asked_again_after_a_restart(clerk):
    question = clerk("Refund 3 and 4")
    assert question.startswith("question")
    assert clerk(hours_later=1) == question


def test_a_late_approval_refunds_nothing_and_the_model_gets_to_answer(clerk):
    clerk("Refund 3")
    assert clerk("approve", hours_later=48).splitlines() == [
        "That can't be taken while it is paused.",
        "answer {'text': 'That is all.'}",
    ]
