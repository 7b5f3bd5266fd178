DOOR = """
    events: {open: , shut: , knock.twice: , lock: {code: int}}
    states:
      closed:
        on: {open: ajar, knock: {do: []}, lock: {if: event.code == 1, to: locked}}
      ajar:
        after: {5s: closed}
      locked: {type: final}
    """


def test_a_run_accepts_what_an_active_state_has_a_transition_for(start):
    run = start(DOOR)
    assert run.accepts() == ["open", "knock.twice", "lock"]
    run.send("open")
    assert run.accepts() == []


def test_a_run_that_is_done_accepts_nothing(start):
    run = start(DOOR + "on: {shut: closed}")
    run.send("lock", code=1)
    assert run.accepts() == []


def test_without_declarations_it_lists_its_keys_and_its_childs_but_not_its_own_sends(start, write):
    write(DOOR, "door.yaml")
    run = start("{invoke: door.yaml, on: {ring: {do: send('rung')}, rung error: {do: []}}}")
    assert run.accepts() == ["ring", "open", "knock.twice", "lock"]


def test_a_step_is_handled_if_its_event_took_a_transition(start, clock):
    run = start(DOOR)
    events = [("shut", {}), ("lock", {"code": 2}), ("knock.twice", {}), ("open", {})]
    assert [run.send(name, **data).handled for name, data in events] == [False, False, True, True]
    clock.advance(6)
    step = run.send("shut")
    assert (step.entered, step.handled) == (["closed"], False)
