"""What must hold for every chart, tried on charts made at random from fixed seeds."""

import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepwell
from stepwell.language.fields import EventType, Field

pytestmark = pytest.mark.slow

EVENTS = ["a", "b", "c"]
ACTIONS = ["n += 1", "n = n * 2 % 7", "emit('out', n=n)", "send('inner')", "n += 0 // (n % 11 - 7)"]


def random_states(random, invokes):
    """Every state by name, the top level first, and the names of the history states."""
    everyone, histories = {}, []

    def state(name, depth, may_end):
        body = {"entry": [f"emit('+{name}')"], "exit": [f"emit('-{name}')"]}
        everyone[name] = body
        if depth < 3 and random.random() < (1, 0.6, 0.35)[depth]:
            is_parallel = random.random() < 0.4
            names = [f"{name}{i}" for i in range(random.randint(2, 3))]
            body["states"] = {n: state(n, depth + 1, depth > 0 and not is_parallel) for n in names}
            if is_parallel:
                body["type"] = "parallel"
            elif random.random() < 0.2:
                body["initial"] = {"pick": "n % 2"}
            if depth and random.random() < 0.4:
                body["states"][f"{name}h"] = {"type": "history", "deep": random.random() < 0.5}
                histories.append(f"{name}h")
        elif may_end and random.random() < 0.2:
            body["type"] = "final"
        elif invokes and random.random() < 0.2:
            body["invoke"] = "child.json"
        return body

    state("s", 0, False)
    return everyone, histories


def random_chart(random, invokes):
    """A machine as JSON data. Each state logs its entries and exits."""
    everyone, histories = random_states(random, invokes)
    top, targets = everyone["s"], [*list(everyone)[1:], *histories]

    def transition(repeats):
        guards = ["n % 2", "n % 3 == 0", "elapsed > 1", f"active('{random.choice(targets)}')"]
        keys = {
            "to": (0.8, random.choice(targets)),
            "if": (0.4, random.choice(guards)),
            "do": (0.6, random.sample(ACTIONS, 2)),
            "internal": (0.2, True),
            "for": (0.1 * repeats, "1s"),
        }
        return {key: value for key, (chance, value) in keys.items() if random.random() < chance}

    for body in everyone.values():
        if body.get("type") != "final":
            events = random.sample([*EVENTS, "inner"], random.randint(0, 2))
            body["on"] = {event: [transition(True), transition(True)] for event in events}
            if random.random() < 0.3:
                body["after"] = {random.choice(["1s", "2500ms"]): transition(False)}
            if random.random() < 0.1:
                body["always"] = {"if": "n % 5 == 4", "do": "n += 1", "to": random.choice(targets)}
            if body is not top and ("states" in body or "invoke" in body):
                body["done"] = transition(False)
    return {"context": {"n": 0}, **top}


@pytest.fixture(params=range(25))
def case(request, write, monkeypatch):
    """A chart, its machine, and a script of (seconds to wait, event)."""
    monkeypatch.setattr("stepwell.limits.MICROSTEPS", 200)
    random = Random(request.param)
    write(
        json.dumps(random_chart(random, False)).replace("'+", "'*").replace("'-", "'/"),
        "child.json",
    )
    chart = random_chart(random, True)
    script = [(random.choice([0, 0.5, 1]), random.choice(EVENTS)) for _ in range(25)]
    return chart, stepwell.load(write(json.dumps(chart), "top.json")), script


def attempt(call):
    try:
        return call().emitted
    except stepwell.StepError as error:
        return error.message


def active_in(body, name, leaves):
    """The active states from this one down, having checked that they are a legal set."""
    children = {n: b for n, b in body.get("states", {}).items() if b.get("type") != "history"}
    entered = {leaf[0] for leaf in leaves if leaf}
    if not children:
        assert "invoke" in body or not entered
        return {name}
    assert entered <= set(children)
    assert len(entered) == (len(children) if body.get("type") == "parallel" else 1)
    below = {child: [leaf[1:] for leaf in leaves if leaf[0] == child] for child in entered}
    return {name}.union(*(active_in(children[child], child, below[child]) for child in entered))


def test_the_configuration_is_legal_and_matches_the_entries_and_exits(case, clock):
    chart, machine, script = case
    run, inside = machine.start(clock), set()

    def follow(step):
        for name in (emit.name for emit in step.emitted if emit.name[0] in "+-"):
            assert (name[1:] in inside) == (name[0] == "-")
            inside.symmetric_difference_update({name[1:]})

    steps = [run.start_step]
    run.on_step(steps.append)
    for wait, event in script:
        clock.advance(wait)
        attempt(lambda event=event: run.send(event))
        while steps:
            follow(steps.pop(0))
        active = active_in(chart, "s", [path.split(".") for path in run.states])
        assert inside == (set() if run.done else active)


def test_a_failed_step_changes_nothing(case, clock, monkeypatch):
    """Each event is first made to fail at the very end of its step, when most has changed."""
    _, machine, script = case
    run, twin = machine.start(clock), machine.start(clock)
    interpreter = type(run._root)

    def fail_at_the_end(self, signal, data):
        patch.undo()
        self.settle(self.take(signal, data))
        raise KeyboardInterrupt

    for wait, event in script:
        clock.advance(wait)
        while isinstance(attempt(run.poll), str) | isinstance(attempt(twin.poll), str):
            pass
        before = run.snapshot()
        if not run.done:
            with monkeypatch.context() as patch:
                patch.setattr(interpreter, "take", fail_at_the_end)
                with pytest.raises((KeyboardInterrupt, stepwell.StepError)):
                    run.send(event)
        assert run.snapshot() == before
        assert attempt(lambda e=event: run.send(e)) == attempt(lambda e=event: twin.send(e))


def test_a_run_restored_or_explained_at_any_point_goes_on_identically(case, clock):
    _, machine, script = case
    unbroken, broken = machine.start(clock), machine.start(clock)
    for number, (wait, event) in enumerate(script):
        clock.advance(wait)
        saved = json.loads(json.dumps(broken.snapshot()))
        broken = machine.restore(saved, clock, explain=number % 2 == 0)
        outcomes = [attempt(lambda r=run, e=event: r.send(e)) for run in (unbroken, broken)]
        assert outcomes[0] == outcomes[1]
        assert broken.snapshot() == unbroken.snapshot()


@given(st.data())
def test_the_quick_check_of_an_event_agrees_with_the_full_one(data):
    values = st.sampled_from([None, True, 0, 1, 1.0, -2.5, 9, float("nan"), "a", "1s", [1]])
    spec = st.builds(
        Field,
        name=st.just("x"),
        type=st.sampled_from(["any", "int", "float", "str", "bool", "duration", "list"]),
        required=st.booleans(),
        default=st.sampled_from([None, 1]),
        min=st.sampled_from([None, 0]),
        max=st.sampled_from([None, 1]),
        choices=st.sampled_from([None, (1, "a")]),
    )
    event = EventType("go", {"x": data.draw(spec), "y": Field("y", "list", default=[])})
    for _ in range(10):
        fields = data.draw(st.dictionaries(st.sampled_from("xxxyz"), values, max_size=2))
        if (quick := event.at_a_glance(fields)) is not None:
            assert repr(quick) == repr(event.check(fields))


def test_a_plan_does_the_same_once_it_is_compiled(case, monkeypatch):
    _, machine, script = case
    runs = []
    for uses in (1, 10**9):
        monkeypatch.setattr("stepwell.runtime.table._USES_BEFORE_COMPILING", uses)
        run, seen = machine.reloaded().start(own := stepwell.ManualClock()), []
        for wait, event in script * 2:
            own.advance(wait)
            seen.append((attempt(lambda run=run, event=event: run.send(event)), run.snapshot()))
        runs.append(seen)
    assert runs[0] == runs[1]
