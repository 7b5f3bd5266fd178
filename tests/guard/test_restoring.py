"""A guard that is saved, stored or reloaded keeps its rules and its time, and none of the text."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import stepwell
from stepwell import Guard, ManualClock, SnapshotError
from stepwell.language.shipped import MACHINES
from stepwell.store import Store

RELEASED = Path(__file__).parents[1] / "released" / "0.2"
GATED = {"gated": [{"tool": "pay"}]}
NO_DROP = {"denied": [{"tool": "drop"}]}


def released(what):
    lines = (RELEASED / "runs" / "guard.jsonl").read_text(encoding="utf-8").splitlines()
    return next(run for run in map(json.loads, lines) if run["what"] == what)


def reloaded(guard, params):
    guard.run.reload(guard.run.machine.retuned(params))
    return guard


@pytest.fixture
def hours_later(monkeypatch):
    now = time.time()
    return lambda hours: monkeypatch.setattr(time, "time", lambda: now + hours * 3600)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Guard(NO_DROP),
        lambda: Guard(machine=stepwell.load("guard", NO_DROP)),
        lambda: Guard(run=stepwell.load("guard", NO_DROP).start()),
        lambda: reloaded(Guard(), NO_DROP),
    ],
    ids=["params", "machine", "run", "reload"],
)
def test_rules_must_be_given_again_however_they_came(make):
    guard = make()
    for lacking in ({}, {"machine": "guard"}):
        with pytest.raises(SnapshotError, match="give them again"):
            Guard(snapshot=guard.snapshot(), **lacking)
    with pytest.raises(SnapshotError, match="give them again"):
        Guard(snapshot=guard.run.snapshot())
    assert Guard(NO_DROP, snapshot=guard.snapshot()).before("drop").action == "deny"
    assert Guard({}, snapshot=guard.snapshot()).before("drop").action == "allow"


def test_so_must_an_edited_file_or_a_tuned_machine_under_the_params(tmp_path):
    path = Path(shutil.copy(MACHINES / "guard.yaml", tmp_path))
    text = path.read_text(encoding="utf-8").replace("default: []", "default: [{tool: drop}]", 1)
    path.write_text(text, encoding="utf-8")
    for machine in (path, stepwell.load("guard", NO_DROP)):
        saved = Guard(GATED, machine=machine).snapshot()
        with pytest.raises(SnapshotError, match="had a machine"):
            Guard(GATED, snapshot=saved)
        assert Guard(GATED, machine=machine, snapshot=saved).before("drop").action == "deny"


@pytest.mark.parametrize("had_params", [True, False])
def test_so_must_those_of_an_old_snapshot(had_params):
    saved = released("the call 'p' waits for approval")["snapshot"] | {"had_params": had_params}
    with pytest.raises(SnapshotError, match="give them again"):
        Guard(snapshot=saved)


@pytest.mark.parametrize(
    ("hours", "downtime", "action"),
    [(0.9, None, "allow"), (1.1, None, "deny"), (2, 0, "allow"), (0, "1h", "deny")],
)
def test_time_away_counts_unless_the_downtime_is_given(hours_later, hours, downtime, action):
    guard = Guard(GATED)
    guard.before("pay")
    saved = guard.snapshot()
    hours_later(hours)
    assert Guard(GATED, snapshot=saved, downtime=downtime).approve().action == action


@pytest.mark.parametrize(("told", "action"), [({}, "deny"), ({"count_downtime": False}, "allow")])
def test_it_counts_for_a_durable_guard(tmp_path, hours_later, told, action):
    machine = stepwell.load("guard", GATED)
    with Store(tmp_path / "guard.db") as store:
        Guard(run=store.open("a", machine)).before("pay")
    hours_later(2)
    with Store(tmp_path / "guard.db") as store:
        assert Guard(run=store.open("a", machine, **told)).approve().action == action


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        ({"tool": "pay"}, "deny"),
        ({"tool": "pay", "args": {"to": "^eve$"}}, "deny"),
        ({"tool": "drop"}, "allow"),
    ],
)
def test_a_waiting_call_meets_the_rules_that_came_after_it(rule, action):
    first = GATED | {"denied": [{"tool": "pay", "args": {"to": "^mallory$"}}]}
    guard = Guard(first)
    guard.before("pay", {"to": "eve"})
    restored = Guard(machine=stepwell.load("guard", first).retuned({"denied": [rule]}), params={},
                     snapshot=guard.snapshot())  # fmt: skip
    assert reloaded(guard, {"denied": [rule]}).approve().action == action
    assert restored.approve().action == action


def test_a_loop_goes_on_through_snapshots_that_hold_no_text():
    params = GATED | {"caps": [{"args": {"*": "."}, "most": 99}]}
    guard, actions = Guard(params, clock=ManualClock()), []

    def saved_and_restored(verdict):
        text = json.dumps(guard.snapshot())
        assert "hunter2" not in text
        actions.append(verdict.action)
        return Guard(params, snapshot=json.loads(text), clock=ManualClock())

    guard = saved_and_restored(guard.before("pay", {"hunter2": "hunter2"}))
    guard = saved_and_restored(guard.cancel("login", "hunter2"))
    for _ in range(21):
        guard = saved_and_restored(guard.before("login", "hunter2"))
        if actions[-1] == "allow":
            guard = saved_and_restored(guard.after("login", "hunter2", "hunter2", "bad hunter2"))
    assert actions[-10:] == ["deny"] * 9 + ["stop"]
    saved_and_restored(guard.after("login", "hunter2", "hunter2"))


def test_a_call_that_waited_under_the_release_is_answered(hours_later):
    run = released("the call 'p' waits for approval")
    hours_later(2)  # It has no wall time.
    guard = Guard(run["params"] | {"max_calls": 4}, snapshot=run["snapshot"])
    assert [guard.approve("p").action, guard.before("read").action] == ["allow", "stop"]
    denying = Guard({"denied": [{"tool": "pay"}]}, snapshot=run["snapshot"])
    assert denying.approve("p").action == "deny"


@pytest.mark.parametrize(
    ("what", "tuning", "actions"),
    [
        ("three calls made", {}, ["allow", "allow", "advise"]),
        ("after advise", {}, ["advise", "allow", "advise"]),
        ("after deny", {}, ["allow", "advise", "allow"]),
        ("after deny", {"refuse_from": 2}, ["deny", "deny", "stop"]),
        ("after stop", {}, ["stop"] * 3),
    ],
)
def test_a_loop_that_the_release_stored_goes_on(what, tuning, actions):
    run, call = released(what), ("search", {"q": "x"})
    guard = Guard(run["params"] | tuning, snapshot=run["snapshot"])
    for action in actions:
        verdict = guard.before(*call)
        verdict = guard.after(*call, "nothing found") if verdict.action == "allow" else verdict
        assert verdict.action == action
    assert guard.run.context["tokens"] == 1200


@pytest.mark.parametrize(("told", "action"), [({"count_downtime": False}, "allow"), ({}, "deny")])
def test_a_store_of_the_release_goes_on(tmp_path, hours_later, told, action):
    with closing(sqlite3.connect(tmp_path / "guard.db")) as database:
        database.executescript((RELEASED / "guard-store.sql").read_text(encoding="utf-8"))
        [[saved_at]] = database.execute("SELECT saved_at FROM runs")
    hours_later((saved_at - time.time()) / 3600 + 2)
    with Store(tmp_path / "guard.db") as store:
        guard = Guard(run=store.open("g", stepwell.load("guard", GATED), **told))
        assert (guard.run.context["made"], guard.approve("p").action) == (1, action)


def test_a_budget_that_a_reload_lowers_below_what_is_spent_stops_the_next_call():
    guard = Guard({"max_tokens": 1000})
    guard.spend(500)
    assert reloaded(guard, {"max_tokens": 400}).before("read").action == "stop"
