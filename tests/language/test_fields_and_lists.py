"""Fields that are not kept or are tables, lists that add up, and rows' neighbours."""

import json

import pytest

import stepwell
from stepwell.checks.proofs import verify
from stepwell.runtime.loading import load_machine

SECRET = """
    context: {size: 0}
    events: {say: {text: {type: str, kept: false}, who: str}}
    on: {say: {do: size = len(event.text)}}
    """


def test_a_field_that_is_not_kept_stays_out_of_snapshots(start):
    run = start(SECRET)
    assert run.send("say", text="hunter2", who="ann").data["text"] == "hunter2"
    assert run.snapshot()["event"] == {"who": "ann"}
    assert run.machine.restore(run.snapshot()).context == {"size": 7}


def test_it_stays_out_of_a_child_that_it_was_passed_to(start, write):
    write("on: {say: {do: []}}", "child.yaml")
    run = start(SECRET + "invoke: child.yaml")
    run.send("say", text="hunter2", who="ann")
    assert "hunter2" not in json.dumps(run.snapshot())


def test_it_stays_out_of_a_parent_that_declares_no_events(start, write):
    write(SECRET, "child.yaml")
    run = start("{invoke: child.yaml, on: {say: {do: []}}}")
    run.send("say", text="hunter2", who="ann")
    assert "hunter2" not in json.dumps(run.snapshot())


def test_nor_is_it_kept_in_the_message_of_an_error(start):
    run = start(SECRET.replace("len(event.text)}", "int(event.text)}, error: {do: []}"))
    assert "hunter2" in run.send("say", text="hunter2", who="ann").error.message
    assert "hunter2" not in json.dumps(run.snapshot())


def test_an_emit_cannot_have_such_a_field(load):
    with pytest.raises(stepwell.FileError, match="only an event's field can be left unkept"):
        load("emits: {said: {text: {type: str, kept: false}}}")


@pytest.mark.parametrize(
    "later", ["after: {5s: {do: size = len(event.text)}}", "exit: size = len(event)"]
)
def test_code_that_may_run_after_a_restore_cannot_read_it(load, later):
    with pytest.raises(stepwell.FileError, match="'text' is not kept; read it under `on`"):
        load(SECRET + later)


CALLS = """
    context: {paid: 0}
    events:
      reply:
        call: {fields: {tool: str, args: {fields: {sum: {min: 0, type: int}}}, note: {default: ''}}}
    states:
      thinking:
        on: {reply: {if: event.call.tool == "pay" and event.call.args.sum <= 50, to: paying}}
      paying:
        entry: paid = event.call.args.sum
    """


def test_a_typed_field_is_read_with_a_dot(start, load):
    run = start(CALLS)
    run.send("reply", call={"tool": "pay", "args": {"sum": 7}})
    assert run.context == {"paid": 7}
    with pytest.raises(stepwell.FileError, match="no field 'tol'; did you mean 'tool'"):
        load(CALLS.replace("call.tool", "call.tol"))


def test_a_proof_follows_it(load):
    promises = "promises: {capped: {never: paid > 50}, small: {never: paid > 49}}"
    capped, small = verify(load(CALLS + promises))
    assert (capped.result, small.result) == ("proved", "broken")
    assert small.trace[0]["call"]["args"] == {"sum": 50}


def test_a_proof_follows_it_into_a_child(load, write):
    write(CALLS + "exit: emit('paid', sum=paid)\n    on: {reply: {do: []}}", "child.yaml")
    events = CALLS[CALLS.index("    events") : CALLS.index("    states")]
    promise = "    promises: {p: {never: emitted('paid')}}"
    [verdict] = verify(load(f"{events}    invoke: child.yaml\n{promise}"))
    assert verdict.result == "proved"


@pytest.mark.parametrize(
    ("field", "action", "named"),
    [
        ("list", "n = sum(x for x in event.x) - sum(event.x)", "`event.x`"),
        ("int", "n = event.x * event.x * event.x % 9", "`event.x`"),
        ("int", "n += 1", "`n`"),
    ],
)
def test_an_undecided_names_the_value_that_it_could_not_follow(load, field, action, named):
    text = f"""
        context: {{n: 0}}
        events: {{e: {{x: {field}}}}}
        on: {{e: {{do: '{action}'}}}}
        promises: {{p: {{never: n == {100000 if "+=" in action else 4}}}}}
        """
    [verdict] = verify(load(text), 300)
    assert verdict.result == "undecided"
    assert named in verdict.reason.partition("could not follow")[2]


BANNED = "params: {banned: {default: [spam], each: str, adds_up: true}}"


def test_a_list_that_adds_up_keeps_what_each_tuning_gave(load, write):
    machine = load(BANNED).retuned(write("banned: [eggs]", "one.yaml"))
    assert machine.retuned({"banned": ["ham", "eggs"]}).params["banned"] == ["spam", "eggs", "ham"]
    assert machine.retuned({"banned": []}).reloaded().params["banned"] == ["spam", "eggs"]
    assert machine.retuned(write("banned: null", "none.yaml")).params["banned"] == []
    with pytest.raises(stepwell.FileError, match="is left empty; write"):
        machine.retuned(write("banned:\n# - ham", "bare.yaml"))


def test_each_set_adds_to_it_too(write):
    settings = ["banned=null", "banned=[eggs]", "banned=[ham]"]
    assert load_machine(write(BANNED), settings).params["banned"] == ["eggs", "ham"]


@pytest.mark.parametrize(
    ("tunings", "banned"),
    [([["eggs"]], ["ham", "eggs"]), ([[]], ["ham"]), ([None], []), ([None, ["eggs"]], ["eggs"])],
)
def test_it_adds_to_what_a_parent_gives(load, write, tunings, banned):
    write(BANNED.replace("spam", "") + "\nentry: emit('banned', all=banned)", "child.yaml")
    machine = load("invoke: {machine: child.yaml, params: {banned: '[\"ham\"]'}}")
    for tuning in tunings:
        machine = machine.retuned({"child.banned": tuning})
    assert machine.start().start_step.emitted[0].data["all"] == banned


@pytest.mark.parametrize("rows", ["gears", "{low: {top: 20 + gear.place}, high: {top: 200}}"])
def test_a_row_reads_its_neighbours(start, rows):
    run = start(
        """
        params: {gears: {low: {top: 20}, high: {top: 200}}}
        states:
          gear:
            each: ROWS
            entry: emit("range", low=gear.previous.top or 0, above=gear.next.name)
            on:
              up: gear.next
              speed: {if: gear.previous and event.kmh < gear.previous.top, to: gear.previous}
        """.replace("ROWS", rows)
    )
    assert run.start_step.emitted[0].data == {"low": 0, "above": "high"}
    assert not run.send("speed", kmh=5).handled
    assert run.send("up").emitted[0].data == {"low": 20, "above": None}
    assert run.send("speed", kmh=5).entered == ["low"]


@pytest.mark.parametrize("rules", [{"a|b": "c"}, {"a": "c|d"}])
def test_a_glob_is_checked_as_a_key_and_as_an_entry(load, rules):
    machine = load("params: {rules: {default: {'a*': 'b*'}, each: glob, each_key: glob}}")
    with pytest.raises(stepwell.FileError, match="is one name, not a list"):
        machine.retuned({"rules": rules})


def test_a_setting_may_be_empty_text(write):
    assert load_machine(write("params: {name: x}"), ['name=""']).params == {"name": ""}
