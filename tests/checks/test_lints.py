import pytest

import stepwell
from stepwell.checks.lint import lint
from stepwell.language.shipped import shipped_names

REGIONS = """
type: parallel
states:
  other: {{states: {{x: {{on: {{e: y}}}}, y: {{on: {{e: x}}}}}}}}
  one: {}
"""

PICKS = "on: {{e: {{pick: '{}'}}}}\nstates: {{calm: , busy: }}\n"
ROWS = "params: {t: {a: {x: 1}, b: {x: 2}, c: {x: 3}}}\n"

FAULTY = {
    "a handler for its own state's entry": (
        "uncaught-entry",
        "context: {n: 0}\nstates: {a: {on: {e: b}}, b: {entry: n = 1 / event.x, on: {error: a}}}",
    ),
    "braces in a key": (
        "braces-in-event",
        "states: {s: {each: [a, b], on: {'got.{s.name}': s.next}}}",
    ),
    "no way in": ("unreachable-state", "states: {a: {on: {e: a}}, b: {states: {c: {on: {e: a}}}}}"),
    "history never targeted": (
        "unreachable-state",
        "states: {a: {on: {e: a}}, h: {type: history}}",
    ),
    "no way out": ("dead-end", "states: {a: {on: {e: b}}, b: }"),
    "done cannot lead out of a state that is not final": (
        "dead-end",
        "states: {p: {done: p, states: {a: {on: {e: b, f: c}}, b: , c: {type: final}}}}",
    ),
    "a region that done waits for": (
        "dead-end",
        """
        states:
          p:
            type: parallel
            done: z
            states:
              one: {states: {a: {on: {e: b, f: c}}, b: , c: {type: final}}}
              two: {states: {d: {type: final}}}
          z: {type: final}
        """,
    ),
    "a final state whose done nobody takes": (
        "dead-end",
        "states: {a: {on: {e: p}}, p: {states: {b: {on: {e: c}}, c: {type: final}}}}",
    ),
    "no final child": ("never-done", "states: {p: {done: p, states: {a: {on: {e: a}}}}}"),
    "after one with no guard": (
        "shadowed-transition",
        "states: {a: {on: {e: [a, {if: event.x, to: a}]}}}",
    ),
    "after a wildcard": ("shadowed-transition", "states: {a: {on: {'*': a, e: a}}}"),
    "after a prefix": ("shadowed-transition", "states: {a: {on: {e: a, e.f: a}}}"),
    "after a looser limit": (
        "shadowed-transition",
        "states: {a: {on: {e: [{if: event.x > 5, to: a}, {if: event.x >= 9, to: a}]}}}",
    ),
    "after a limit written the other way round": (
        "shadowed-transition",
        "states: {a: {on: {e: [{if: 5 < event.x, to: a}, {if: event.x == 9, to: a}]}}}",
    ),
    "after a guard and its opposite": (
        "shadowed-transition",
        "states: {a: {on: {e: [{if: event.x > 5, to: a}, {if: event.x <= 5, to: a}, a]}}}",
    ),
    "after a sooner timer": ("shadowed-transition", "states: {a: {after: {5s: a, 1s: a}}}"),
    "one guard that implies the other": (
        "eventless-cycle",
        "context: {n: 0}\n"
        "states: {a: {always: {if: n > 0, to: b}}, b: {always: {if: n > 1, to: a}}}",
    ),
    "in a state that is left at once": (
        "shadowed-transition",
        "states: {a: {always: b, on: {e: b}}, b: {type: final}}",
    ),
    "two states": ("eventless-cycle", "states: {a: {always: b}, b: {always: a}}"),
    "a guard that nothing changes": (
        "eventless-cycle",
        "context: {n: 0, m: 0}\nstates: {a: {always: {if: n == 0, do: m += 1}}}",
    ),
    "declared": ("unhandled-event", "events: {e: , f: }\nstates: {a: {on: {e: a}}}"),
    "sent": ("unhandled-event", """states: {a: {on: {e: {do: 'send("f")'}}}}"""),
    "elapsed": ("time-in-always", "states: {a: {always: {if: elapsed > 5s, to: a}}}"),
    "for": ("time-in-always", "states: {a: {always: {for: 5s, to: a}}}"),
    "a region's own handler": (
        "restarts-regions",
        REGIONS.format("{on: {f: b}, states: {a: {on: {e: b}}, b: {on: {e: a}}}}"),
    ),
    "into another region": ("restarts-regions", REGIONS.format("{states: {a: {on: {f: y}}}}")),
    "the parallel state's own handler": (
        "restarts-regions",
        "on: {f: a}" + REGIONS.format("{states: {a: }}"),
    ),
    "param": ("unused-param", "params: {p: 1}\nstates: {a: {on: {e: a}}}"),
    "context": ("unused-context", "context: {c: 1}\nstates: {a: {on: {e: a}}}"),
    "a param that only its own rule reads": (
        "unused-param",
        "params: {p: {default: 1, rules: {small: p < 5}}}",
    ),
    "a param that only shows under a former name": (
        "unused-param",
        "params: {p: 1}\nformerly: {params: {q: {was: p / 2, becomes: {p: 2 * q}}}}",
    ),
    "an emit": ("unused-emit", "emits: {a: , b: }\nentry: emit('a')"),
    "sent in a loop": (
        "unhandled-event",
        "entry: {for: n in range(3), if: n > 1, do: send('f')}",
    ),
    "a delay": ("delayed-send", "entry: send('e', delay=5s)\non: {e: {do: emit('x')}}"),
    "fields that the child reads": (
        "starved-child",
        "events: {call: {tool: str}}\nstates: {a: {invoke: tool_loop}}",
    ),
    "none of the child's events": (
        "starved-child",
        "events: {e: }\nstates: {a: {invoke: escalation, on: {e: a}}}",
    ),
    "in a conditional": ("unknown-pick", PICKS.format('"calm" if event.x else "bussy"')),
    "in a definition": (
        "unknown-pick",
        PICKS.format("way(event.x)") + """define: {way(x): '"clam" if x > 1 else "busy"'}""",
    ),
    "in a default": ("unknown-pick", PICKS.format("event.to or p") + "params: {p: clam}"),
    "among a param's choices": (
        "unknown-pick",
        PICKS.format("p") + "params: {p: {default: calm, choices: [calm, bussy]}}",
    ),
    "among a field's choices": (
        "unknown-pick",
        PICKS.format("event.to") + "events: {e: {to: {choices: [calm, bussy]}}}",
    ),
    "in a table": (
        "unknown-pick",
        PICKS.format('t[event.x]["to"]') + "params: {t: {a: {to: calm, x: y}, b: {to: bussy}}}",
    ),
    "in a mapping": ("unknown-pick", PICKS.format('get({"a": "clam"}, event.x, "busy")')),
    "an index": ("unknown-pick", PICKS.format("2 if event.x else 0")),
    "at the start": ("unknown-pick", "params: {p: b}\ninitial: {pick: p}\nstates: {a: }"),
    "once for all rows": (
        "shadowed-transition",
        ROWS + "on: {f: {pick: event.to}}\nstates: {s: {each: t, on: {e: [s, {do: emit('x')}]}}}",
    ),
    "rows with no way in": ("unreachable-state", ROWS + "states: {s: {each: t, on: {e: s}}}"),
}

SOUND = {
    "a handler beside an entry that cannot fail": (
        "context: {n: 8}\nstates: {a: {entry: n = n / 2, on: {error: a}}}"
    ),
    "a handler for an activity": (
        "context: {n: 8}\nstates: {a: {entry: n = 1 / n, on: {error done.a: a}}}"
    ),
    "one state": "states: {a: }",
    "picked": "initial: {pick: '1'}\non: {e: {pick: event.to}}\nstates: {a: , b: , c: }",
    "left through its parent": "on: {e: a}\nstates: {a: {on: {f: b}}, b: }",
    "a region at rest": REGIONS.format("{states: {a: {on: {f: b}}, b: }}"),
    "an internal transition": REGIONS.format(
        "{on: {f: {to: b, internal: true}}, states: {a: , b: }}"
    ),
    "a restart that is asked for": REGIONS.format("{states: {a: {on: {f: [{to: [a, x]}]}}}}"),
    "a history restarts a child": """
        states:
          out: {on: {e: second, f: h}}
          p:
            on: {g: out}
            states: {a: , b: {states: {first: , second: }}, h: {type: history}}
        """,
    "the tighter limit first": (
        "states: {a: {on: {e: [{if: event.x > 9, to: a}, {if: event.x >= 9, to: a}]}}}"
    ),
    "a case is left between two guards": (
        "states: {a: {on: {e: [{if: event.x > 5, to: a}, {if: event.x < 5, to: a}, a]}}}"
    ),
    "the limit itself is left": (
        "states: {a: {on: {e: [{if: event.x > 5, to: a}, {if: event.x == 5, to: a}]}}}"
    ),
    "a sooner timer that may stay": (
        "context: {n: 0}\nstates: {a: {after: {1s: [{if: n < 3, do: n += 1}, a], 5s: a}}}"
    ),
    "a sooner timer that can be retuned": "params: {p: 1s}\nstates: {a: {after: {p: a, 5s: a}}}",
    "a final state whose done is taken": (
        "states: {a: {on: {e: p}}, p: {done: a, states: {c: {type: final}}}}"
    ),
    "for lets others go first": "states: {a: {on: {e: [{for: 5s, to: a}, a]}}}",
    "a wildcard takes no error": "states: {a: {on: {'*': a, error: a}}}",
    "one of two events is left": "states: {a: {on: {e: a, e f: a}}}",
    "a counted loop": """
        context: {n: 0}
        states:
          a: {always: [{if: n > 3, to: z}, b]}
          b: {entry: n += 1, always: a}
          z: {type: final}
        """,
    "opposite guards": """
        context: {hot: false}
        states: {a: {always: {if: hot, to: b}}, b: {always: {if: not hot, to: a}}}
        """,
    "time decided on entry": (
        "states: {a: {always: [{if: now > 5, to: b}, c]}, b: {type: final}, c: {type: final}}"
    ),
    "context for the host": "context: {c: 1}\nstates: {a: {on: {e: {do: c = 2}}}}",
    "a param that only makes states": ROWS + "on: {e: {pick: event.to}}\nstates: {s: {each: t}}",
    "a param that only bounds another": (
        "params: {most: 9, p: {default: 1, rules: {small: p < most}}}\nentry: emit('x', p=p)"
    ),
    "a param that only places stored runs": (
        "params: {p: a}\nstates: {a: }\nformerly: {states: {old: {pick: p}}}"
    ),
    "a line that only some rows need": """
        on: {f: {pick: event.to}}
        states:
          s:
            each: {a: {low: 1, high: 5}, b: {low: 5, high: 5}}
            on: {e: [{if: event.x > s.high, to: a}, {if: event.x > s.low, to: b}]}
        """,
    "a cycle that a branch ends": """
        context: {n: 0}
        states: {a: {always: {if: n < 3, do: {for: i in range(2), if: i, do: n += 1}}}}
        """,
    "a delay that is read": "entry: send('e', delay=5s)\non: {e: {if: event.delay}}",
    "an emit in a branch": "emits: {a: , b: }\nentry: {if: now, do: emit('a'), else: emit('b')}",
    "a choice that is tested first": (
        PICKS.format('"calm" if p == "auto" else p')
        + "params: {p: {default: auto, choices: [auto, busy]}}"
    ),
    "no choice": PICKS.format("p or 0") + "params: {p: ''}",
    "an event for a child": (
        "events: {assess: {confidence: float}}\nstates: {a: {invoke: escalation}}"
    ),
}


@pytest.mark.parametrize(("code", "text"), FAULTY.values(), ids=FAULTY)
def test_a_fault_gives_its_finding_and_no_other(load, code, text):
    assert [finding.code for finding in lint(load(text))] == [code]


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_a_sound_machine_raises_no_alarm(load, text):
    assert lint(load(text)) == []


@pytest.mark.parametrize("name", shipped_names())
def test_shipped_machines_are_clean(name):
    assert [str(finding.problem) for finding in lint(stepwell.load(name))] == []


def test_a_machine_may_override_or_ignore_what_it_includes(load, write):
    write("params: {spare: 1}\nevents: {e: , unused: }\non: {e: {do: 'emit(\"x\")'}}", "part.yaml")
    assert lint(load("include: part.yaml\non: {e: a}\nstates: {a: }")) == []


def test_a_child_machine_is_linted_in_its_own_file(load, write):
    child = write("states: {a: {on: {e: b}}, b: }", "child.yaml")
    [finding] = lint(load("states: {a: {invoke: child.yaml}}"))
    assert (finding.code, finding.at.file) == ("dead-end", str(child))


def codes(machine):
    return [finding.code for finding in lint(machine)]


def test_a_starved_child_is_told_which_fields_it_lacks_through_any_level(load, write):
    write(
        "events: {e: {x: {default: null}, idle: {default: null}}}\non: {e: {if: event.x}}", "b.yaml"
    )
    write("on: {e: {if: event.y}}\nstates: {s: {invoke: b.yaml}}", "a.yaml")
    [finding] = lint(load("events: {e: }\nstates: {s: {invoke: a.yaml}}"))
    assert finding.message.startswith("'a' reads x, y of 'e', which it never gets")
    assert codes(load("events: {e: {x: str, y: str}}\nstates: {s: {invoke: a.yaml}}")) == []


def test_a_pick_is_checked_as_it_is_tuned_or_as_its_parent_sets_it(load, write):
    child = write(PICKS.format("p") + "params: {p: calm}", "child.yaml")
    [finding] = lint(stepwell.load(child, {"p": "bussy"}))
    assert "did you mean 'busy'?" in finding.message
    parent = """states: {s: {invoke: {machine: child.yaml, params: {p: '"x"'}}}}"""
    assert codes(load(parent)) == ["unknown-pick"]


def test_active_is_checked_at_load_through_a_definition(load):
    with pytest.raises(stepwell.FileError, match="unknown state 'clam'"):
        load("define: {at(s): active(s)}\non: {e: {if: at('clam'), to: calm}}\nstates: {calm: }")


PART = """
takes: [eager]
gives: [count, full]
params: {most: 3, spare: 1}
context: {count: 0}
define: {full: count >= most}
on: {reset: {do: send("cleared")}}
states:
  waiting: {on: {e: [{if: eager, to: over}, {do: count += 1}]}}
  over:
"""


def test_a_part_is_linted_once_and_may_offer_more_than_its_user_needs(load, write):
    write(PART, "part.yaml")
    use = "{use: part.yaml, with: {eager: true}, on: {f: a, g: b}}"
    [finding] = lint(load(f"states: {{a: {use}, b: {use}}}"))
    assert finding.message.startswith("the param 'spare' is unused, so")
    assert finding.message.endswith("remove it")


def test_a_part_alone_is_not_blamed_for_what_its_user_supplies(write):
    assert codes(stepwell.load(write(PART))) == ["unused-param"]


def test_a_handler_that_the_part_always_beats_is_shadowed(load, write):
    write("on: {e: {do: emit('x')}}", "part.yaml")
    [finding] = lint(load("states: {a: {use: part.yaml, on: {e: a}}}"))
    assert "part.yaml:1, always wins" in finding.message


@pytest.mark.parametrize(
    ("outer", "inside", "found"),
    [
        ("", "entry: fetch()", ["uncaught-entry"]),
        ("", "states: {c: {entry: fetch()}}", ["uncaught-entry"]),
        ("", "entry: fetch(), exit: fetch()", ["uncaught-entry"]),
        ("error: a", "entry: fetch()", ["uncaught-entry"]),
        ("error: a", "entry: fetch(), exit: fetch()", []),
        ("", "after: {0s: {do: fetch()}}", []),
    ],
)
def test_a_handler_is_told_that_it_misses_its_own_entry(load, outer, inside, found):
    text = f"on: {{{outer}}}\nstates:\n  a: {{on: {{e: b}}}}\n  b: {{on: {{error: a}}, {inside}}}"
    assert codes(load(text, plugins={"fetch": lambda: None})) == found
