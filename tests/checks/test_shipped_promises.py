"""Every shipped promise is proved, and `verify` notices when a machine is broken on purpose."""

import re
import shutil

import pytest

import stepwell
from stepwell.checks.proofs import verify
from stepwell.language.shipped import MACHINES, shipped_names

pytestmark = pytest.mark.slow

# By machine and promise: a pattern in the machine's file, and what to put there to break it.
BREAKAGES = {
    "st needs_an_indicator": (r"indicator = true", "indicator = false"),
    "pp can_activate": (r"to: active\b", "to: observing"),
    "oz can_activate": (r"to: active\b", "to: observing"),
    "ap5 can_activate": (r"to: active\b", "to: observing"),
    "patterns all_four_watch": (r"type: parallel", "initial: st"),
    "modes flags_outrank_the_screen": (r" and event.is_battle == null, to", ", to"),
    "modes evolutions_show": (r"is_evolving, to: CUTSCENE", "is_evolving, to: BATTLE"),
    "watchdog no_early_reset": (
        r"\ntype:",
        "\nalways: {if: not active('stuck'), to: resetting}\ntype:",
    ),
    "escalation always_recovers": (r"< place\b", "< place < 4"),
    "doubt always_ends": (r"revisions \+= 1", "revisions += 0"),
    "doubt never_acts_after_damage": (r"to: halted\b", "to: physical_retry"),
    "tool_loop waiting_is_bounded": (r"waits < max_waits", "waits < max_waits + 1"),
    "guard spent_tokens_stop_it": (r"if: out_of_tokens\(event.tokens\)", "if: out_of_tokens(0)"),
    "ladder keeps_to_its_attempts": (r"attempt < attempts", "attempt <= attempts"),
    "breakout saves_no_trap": (
        r"entry: emulator.check\(ladders\)",
        """entry: [mode = "MENU", emit("checkpoint")]""",
    ),
    "nudge presses_only_with_the_controls": (
        r"entry: stall.clear\(\)",
        'entry: emit("press", button="a", hold=1)',
    ),
}
# For shorter traces.
SMALLER = {"tool_loop": {"max_waits": 0}, "guard": {"max_tokens": 1}, "ladder": {"attempts": 1}}


@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_promise_is_proved(name):
    verdicts = verify(stepwell.load(name))
    assert [(v.promise.name, v.reason) for v in verdicts if v.result != "proved"] == []


def test_every_shipped_machine_has_a_breakage():
    assert {case.split()[0] for case in BREAKAGES} == set(shipped_names())


@pytest.mark.parametrize("case", BREAKAGES)
def test_a_broken_machine_is_caught(tmp_path, case):
    name, promise = case.split()
    path = shutil.copytree(MACHINES, tmp_path / "machines") / f"{name}.yaml"
    text, changes = re.subn(*BREAKAGES[case], path.read_text(encoding="utf-8"))
    assert changes, "the machine has been edited; give this test a new pattern"
    path.write_text(text, encoding="utf-8")
    machine = stepwell.load(path, params=SMALLER.get(name))
    names = [each.name for each in machine.chart.promises if each.name.startswith(promise)]
    assert any(verdict.result == "broken" for verdict in verify(machine, names=names))
