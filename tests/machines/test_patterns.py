import csv

import pytest

import stepwell

PATTERNS = ("st", "pp", "oz", "ap5")


def play(machine, lengths, pct=40, **params):
    """A run that has seen runs of these lengths, in alternating directions."""
    run = stepwell.load(machine, params=params).start()
    for number, length in enumerate(lengths):
        for _ in range(length):
            run.send("block", direction=("up", "down")[number % 2], pct=pct)
    return run


def phase(run):
    return run.states[0].split(".")[0]


def test_st_needs_an_indicator():
    assert play("st", [2, 2, 2], pct=100).states == ["observing.waiting"]


def test_st_can_activate_on_the_first_double_after_the_indicator():
    assert phase(play("st", [3, 2], pct=70)) == "active"
    assert phase(play("st", [3, 2], pct=69)) == "observing"


def test_st_activates_when_weak_doubles_add_up():
    assert phase(play("st", [3, 2, 2], pct=50)) == "active"
    assert phase(play("st", [3, 2, 2], pct=49)) == "observing"


def test_a_run_of_three_empties_the_total_of_st():
    assert play("st", [2, 2, 3]).context["cum"] == 0
    assert play("st", [3, 2]).context["cum"] == 40
    assert play("st", [3, 2, 3]).context["cum"] == 0


def test_st_keeps_its_indicator_after_a_break():
    assert play("st", [2, 2, 3, 2]).context["indicator"] is True


def test_pp_needs_a_cycle():
    assert phase(play("pp", [2, 2], pct=100)) == "observing"


def test_pp_can_activate_on_one_cycle():
    assert phase(play("pp", [1, 2], pct=70)) == "active"


def test_a_run_of_three_resets_the_cycles_of_pp():
    assert play("pp", [1, 2]).context["cycles"] == 1
    assert play("pp", [1, 2, 3]).context["cycles"] == 0


def test_two_finished_singles_reset_the_cycles_of_pp():
    assert play("pp", [1, 1]).context["cycles"] == 0
    assert play("pp", [1, 2, 1, 1]).context["cycles"] == 1
    assert play("pp", [1, 2, 1, 1, 1]).context["cycles"] == 0


def test_thresholds_retune_all_patterns_or_one():
    assert "st.active" in play("patterns", [3, 2], strong=40).states
    assert "st.active" not in play("patterns", [3, 2], **{"strong": 40, "st.strong": 41}).states


def test_a_wrong_signal_is_judged_and_ends_the_pattern():
    run = play("st", [3, 2, 1], pct=80)
    emitted = run.send("block", direction="down", pct=30).emitted
    assert [(emit.name, emit.data) for emit in emitted] == [
        ("judged", {"pattern": "st", "profit": -30}),
        ("deactivated", {"pattern": "st", "reason": "loss"}),
    ]


@pytest.mark.parametrize(
    "block", [{"direction": "flat", "pct": 5}, {"direction": "up", "pct": 101}]
)
def test_anything_but_a_block_is_refused(block):
    with pytest.raises(stepwell.EventError):
        stepwell.load("patterns").start().send("block", **block)


@pytest.mark.parametrize("number", range(1, 11))
def test_states_and_signals_match_a_real_recording(shared, number):
    blocks, expected = (
        list(
            csv.DictReader((shared / "blocks" / f"{number:02}.{kind}.csv").read_text().splitlines())
        )
        for kind in ("blocks", "expected")
    )
    run = stepwell.load("patterns").start()
    for index, (block, wanted) in enumerate(zip(blocks, expected, strict=True)):
        step = run.send("block", direction=block["direction"], pct=float(block["pct"]))
        seen = {"block": str(index)} | {f"{name}_signal": "" for name in PATTERNS}
        seen |= dict(path.split(".")[:2] for path in run.states)
        signals = [emit.data for emit in step.emitted if emit.name == "signal"]
        seen |= {f"{signal['pattern']}_signal": signal["direction"] for signal in signals}
        assert seen == wanted
