"""Child machines, included files and tuning."""

import pytest

import stepwell

PARENT = """
    params: {patience: 2}
    context: {log: []}
    events: {hit: {force: {default: 1}}, leave: }
    states:
      busy:
        invoke: {machine: child.yaml, params: {limit: patience}, private: [counted]}
        exit: emit("parent left")
        on:
          hit: {do: 'log += ["parent"]'}
          counted: {do: 'log += [event.n]'}
          leave: idle
        done: {to: idle, do: 'emit("over", **event)'}
      idle:
"""


@pytest.fixture(autouse=True)
def child(write):
    write(
        """
        params: {limit: {default: 9, min: 1}, weights: {a: 1, b: 2}, wait: 1min}
        context: {n: 0}
        events: {hit: {force: int}}
        states:
          counting:
            exit: emit("child left")
            after: {wait: bored}
            on:
              hit: {do: [n += 10 // event.force // 10, 'emit("counted", n=n)']}
            always: {if: n >= limit, to: full}
          full: {type: final}
          bored: {type: final}
        """,
        "child.yaml",
    )


def said(step):
    return [emit.name for emit in step.emitted]


def test_a_childs_leaves_show_under_its_state_and_its_emits_reach_the_parent(start):
    run = start(PARENT)
    assert run.states == ["busy.counting"]
    assert said(run.send("hit")) == []
    assert run.context["log"] == ["parent", 1]


def test_done_has_the_childs_state_and_context(start):
    run = start(PARENT)
    run.send("hit")
    assert run.send("hit").emitted[-1].data == {"state": "full", "context": {"n": 2}}
    assert run.states == ["idle"]


def test_leaving_the_state_stops_the_child_first(start):
    run = start(PARENT)
    step = run.send("leave")
    assert (said(step), step.exited) == (["child left", "parent left"], ["busy.counting", "busy"])
    assert run.next_due is None


def test_a_childs_timer_can_end_it(start, clock):
    run = start(PARENT)
    clock.advance(60)
    assert run.poll().emitted[-1].data["state"] == "bored"


def test_a_childs_failure_rolls_back_both_and_goes_to_the_parent(start):
    run = start(PARENT + "    on: {error: idle}")
    assert run.send("hit", force=0).error.at.file.endswith("child.yaml")
    assert (run.states, run.context) == (["idle"], {"log": []})


def test_a_machine_that_is_only_a_child_ends_with_it(start, clock):
    run = start("invoke: child")
    assert run.states == ["counting"]
    clock.advance(60)
    run.poll()
    assert (run.done, run.states) == (True, ["bored"])


@pytest.mark.parametrize("params", [{"child.limit": 1}, {"child": {"limit": 1}}, {"patience": 1}])
def test_a_child_is_retuned_by_its_name(start, params):
    run = start(PARENT, params=params)
    run.send("hit")
    assert run.states == ["idle"]


def test_a_tuning_file_holds_only_what_differs(load, write):
    tuning = write("child:\n  wait: 1h\n  weights: {b: 5, c: 6}\nchild.weights.a: null", "t.yaml")
    params = load(PARENT, params=tuning).params
    assert params == {
        "patience": 2,
        "child.limit": 9,
        "child.weights": {"b": 5, "c": 6},
        "child.wait": 3600,
    }


def test_a_tuning_files_faults_have_their_lines(load, write):
    tuning = write("limit: 3\nchild.limit: 0\nchild.weights: {a: lots}", "t.yaml")
    with pytest.raises(stepwell.FileError) as caught:
        load(PARENT, params=tuning)
    assert [(p.at.line, p.message) for p in caught.value.problems] == [
        (1, "unknown param 'limit'; did you mean 'child.limit'?"),
        (2, "'child.limit' must be at least 1, not 0"),
        (3, '\'child.weights\' at ["a"] must be a number, not "lots"'),
    ]


def test_include_merges_declarations_and_the_own_handler_comes_first(start, write):
    write("params: {step: 2}\ncontext: {n: 0}\non: {go: {do: n += step}}", "part.yaml")
    run = start("include: part.yaml\non: {go: {if: n > 0, do: n = -1}}")
    assert [run.send("go") and run.context["n"] for _ in range(2)] == [2, -1]


def test_a_restarted_child_does_not_hear_the_one_before_it(start, write):
    write("states: {a: {exit: emit('bye'), on: {bye: z}}, z: {type: final}}", "parting.yaml")
    run = start("states: {a: {invoke: parting.yaml, on: {again: a}, done: b}, b: }")
    run.send("again")
    assert run.states == ["a.a"]


def test_a_table_is_retuned_with_the_text_that_json_has(load):
    params = {"by_level": {"1": "9s"}, "waits": [0, "4s"]}
    machine = load("params: {by_level: {1: 2s, 2: 3s}, waits: [0, 5min]}", params=params)
    assert machine.params == {"by_level": {1: 9, 2: 3}, "waits": [0, 4]}


def test_an_entry_of_a_childs_table_is_suggested_with_the_childs_name(load):
    with pytest.raises(stepwell.FileError, match=r"did you mean 'escalation\.tiers\.NONE\.floor'"):
        load("invoke: escalation", params={"tiers.NONE.floor": 70})
