"""What lasts from one of the user's messages to the next: phases do, and budgets may."""

import shutil
from pathlib import Path

import pytest

import stepwell
from stepwell import Guard
from stepwell.checks.proofs import verify
from stepwell.language.shipped import MACHINES

PLAN = {"tools": ["read", "docs.*"], "instructions": "Read first.", "next": {"propose": "act"}}
PHASES = {"phases": {"plan": PLAN, "act": {"tools": ["read", "edit"]}}}
PHASED = stepwell.load("guard", PHASES)  # Each tuning of the phases builds a new chart.
NAMES = ["edit", "propose", "docs.search", "Read"]


def test_a_phase_offers_its_tools_and_moves_on_after_a_success():
    guard = Guard(machine=PHASED)
    assert (guard.tools(NAMES), guard.instructions) == (NAMES[1:], "Read first.")
    assert guard.before("propose").action == "allow"
    guard.after("propose", error="no plan was given")
    assert guard.phase == "plan"
    guard.after("propose")
    guard.prompt()
    assert (guard.phase, guard.tools(NAMES), guard.instructions) == ("act", ["edit", "Read"], "")
    assert [guard.before(tool).action for tool in ("edit", "propose")] == ["allow", "deny"]


def test_a_refusal_shows_the_way_on_and_asks_nobody_and_spends_nothing():
    guard = Guard({"max_calls": 1, "gated": [{"tool": "edit"}]}, machine=PHASED)
    assert guard.before("edit").message == (
        "This edit call is not allowed in the phase plan. Read first. "
        "You may use read, docs.*, propose. Once propose succeeds, the phase act begins."
    )
    assert guard.before("read").action == "allow"


def test_an_approval_does_not_outlast_its_phase():
    guard = Guard({"gated": [{"tool": "docs.*"}]}, machine=PHASED)
    asked = guard.before("docs.search")
    guard.after("propose")
    assert (asked.action, guard.approve(asked.id).action) == ("ask", "deny")


@pytest.mark.parametrize("params", [{}, PHASES | {"shadow": True}], ids=["no phases", "shadow"])
def test_the_model_is_offered_everything_with(params):
    guard = Guard(params)
    assert (guard.tools(iter(NAMES)), guard.instructions) == (NAMES, "")


@pytest.mark.parametrize("name", ["running", "hopeless", "strict", "agent", "loops", "row"])
def test_a_phase_may_have_any_name(name):
    guard = Guard({"phases": {"plan": {"next": {"go": name}}, name: {"tools": ["edit"]}}})
    guard.after("go")
    assert (guard.tools(NAMES), guard.before("edit").action) == (["edit"], "allow")
    assert guard.before("read").action == "deny"


def test_a_way_to_no_phase_is_refused_and_so_is_a_number_for_a_name():
    with pytest.raises(stepwell.FileError, match="named with a word"):
        Guard({"phases": {1: {}}})
    with pytest.raises(stepwell.FileError, match="did you mean 'plan'"):
        Guard({"phases": {"plan": {"next": {"redo": "plam"}}}})


def test_a_run_whose_phase_is_gone_starts_at_the_first():
    added = Guard(PHASES, snapshot=Guard().snapshot())
    renamed = Guard({"phases": {"study": {}}}, snapshot=added.snapshot())
    removed = Guard({}, snapshot=added.snapshot())
    assert (added.phase, renamed.phase, removed.phase) == ("plan", "study", None)


def test_phases_and_budgets_are_proved_for_a_tuning():
    machine = stepwell.load("guard", PHASES | {"max_calls": 50, "gated": [{"tool": "edit"}]})
    names = ["tools_stay_in_their_phase", "calls_stay_in_budget"]
    assert [verdict.result for verdict in verify(machine, names=names)] == ["proved"] * 2


def test_a_guard_that_skips_its_check_of_the_phase_is_not_proved(tmp_path):
    path = Path(shutil.copy(MACHINES / "guard.yaml", tmp_path))
    text = path.read_text(encoding="utf-8").replace("if: is_outside(name)", "if: made > 5")
    path.write_text(text, encoding="utf-8")
    assert Guard(PHASES, machine=path).before("edit").action == "allow"
    results = [
        next(verify(stepwell.load(machine, PHASES), 1500, ["tools_stay_in_their_phase"])).result
        for machine in ("guard", path)
    ]
    assert [result == "proved" for result in results] == [True, False]


@pytest.mark.parametrize(("lasts", "then"), [("request", "allow"), ("conversation", "stop")])
@pytest.mark.parametrize("budget", ["max_calls", "max_tokens", "max_cost"])
def test_a_prompt_renews_a_budget_unless_it_lasts(budget, lasts, then):
    guard = Guard({budget: 1, "budgets_last": lasts})
    guard.before("read")
    guard.spend(tokens=1, cost=1)
    assert guard.before("read").action == "stop"
    # An agent that is out of calls may still answer.
    assert guard.prompt().action == ("allow" if budget == "max_calls" else then)
    assert guard.before("read").action == then


def test_a_prompt_ends_a_loop_its_stop_and_the_wait_for_approval():
    guard = Guard({"refuse_from": 2, "gated": [{"tool": "pay"}], "budgets_last": "conversation"})
    guard.before("pay", id="p")
    first = [guard.after("search").action for _ in range(8)]
    assert (first[-1], guard.prompt().action, guard.approve("p").action) == (
        "stop",
        "allow",
        "deny",
    )
    assert [guard.after("search").action for _ in range(8)] == first


def test_two_caps_on_one_tool_count_a_call_once_and_a_cancelled_one_not_at_all():
    guard = Guard({"caps": [{"tool": "send_*", "most": most} for most in (3, 2)], "max_calls": 3})
    assert [guard.before("send_mail").action for _ in range(3)] == ["allow", "allow", "deny"]
    guard.cancel("send_mail")
    tools = ["send_fax", "send_mail", "read", "read"]
    assert [guard.before(tool).action for tool in tools] == ["allow", "deny", "allow", "stop"]


def test_approvals_do_not_lift_a_cap():
    guard = Guard({"caps": [{"tool": "pay", "most": 1}], "gated": [{"tool": "pay"}]})
    assert [guard.before("pay").action for _ in range(2)] == ["ask", "ask"]
    assert [guard.approve().action for _ in range(2)] == ["allow", "deny"]


def test_a_machine_without_the_event_forgets_nothing_and_says_so():
    path = Path(__file__).parents[2] / "examples" / "phases.yaml"
    guard = Guard({"max_calls": 1}, machine=path)
    guard.before("read")
    assert guard.before("read").message == "The budget of calls is spent."
    guard.prompt()
    guard = Guard({"max_calls": 1}, machine=path, snapshot=guard.snapshot())
    assert "take the event `prompt`" in guard.before("read").message
