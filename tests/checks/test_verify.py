"""Small machines, each with a verdict that can be worked out by hand."""

import json

import pytest

from stepwell.checks.proofs import verify
from stepwell.runtime.loading import load_machine

pytestmark = pytest.mark.slow

BAD = "promises: {p: {never: active('bad')}}"


def gate(fields, guard, extra=""):
    """`bad` is entered if the guard can be true."""
    return f"""
        events: {{e: {fields}}}
        {extra}
        states: {{a: {{on: {{e: {{if: {json.dumps(guard)}, to: bad}}}}}}, bad: }}
        {BAD}
        """


def stored(field, first, keep, guard):
    """A field is kept by one event, and tested at a later one."""
    return f"""
        events: {{put: {{x: {field}}}, test: {{y: {field}}}}}
        context: {{v: {first}}}
        states:
          a: {{on: {{put: {{if: {json.dumps(keep)}, to: b, do: v = event.x}}}}}}
          b: {{on: {{test: {{if: {json.dumps(guard)}, to: bad}}}}}}
          bad:
        {BAD}
        """


def counter(step, guard, promise):
    return f"""
        context: {{n: 0, m: 0}}
        events: {{e: }}
        states: {{a: {{on: {{e: {{if: {guard}, do: [{step}]}}}}}}}}
        promises: {{p: {promise}}}
        """


def race(first, second):
    return f"""
        type: parallel
        events: {{e: }}
        states:
          one: {{states: {{a: {first}, b: {{after: {{3s: c}}}}, c: }}}}
          two: {{states: {{x: {{after: {{{second}: y}}}}, y: }}}}
        promises: {{p: {{never: active('y') and not active('c')}}}}
        """


def retry(test):
    return f"""
        params: {{max_attempts: 3, backoff: 2s}}
        context: {{attempts: 0, last_error: ""}}
        events: {{start: , succeeded: , failed: {{reason: str}}}}
        states:
          idle: {{on: {{start: trying}}}}
          trying:
            entry: [attempts += 1, 'emit("attempt", number=attempts)']
            on:
              succeeded: finished
              failed: [{{if: {test}, to: waiting, do: last_error = event.reason}}, gave_up]
          waiting: {{after: {{backoff * attempts: trying}}}}
          finished: {{type: final}}
          gave_up: {{type: final}}
        promises:
          bounded: {{never: attempts > max_attempts}}
          may_succeed: {{can_reach: finished}}
          stops: {{ends: true}}
        """


def timed(states, promise=BAD, context="{}"):
    return f"events: {{e: , f: {{x: float}}}}\ncontext: {context}\nstates: {states}\n{promise}"


INT, FLOAT, TWO = "{x: int}", "{x: float}", "{x: int, y: int}"
HOME = "promises: {p: {can_always_reach: a}}"
ENDS = "promises: {p: {ends: true}}"

# Each with the number of rows in its shortest counterexample.
BROKEN = {
    "a narrow gap": (1, gate(FLOAT, "0.1 < event.x < 0.1001")),
    "an equation": (1, gate(INT, "3 * event.x + 1 == 1000")),
    "two fields": (1, gate(TWO, "event.x + event.y == 17 and event.x - event.y == 5")),
    "a remainder": (1, gate(INT, "event.x % 7 == 3 and event.x // 7 == 100")),
    "a square": (1, gate(INT, "event.x * event.x == 1369")),
    "a product": (1, gate(TWO, "event.x * event.y == 35 and 1 < event.x < event.y")),
    "float arithmetic": (1, gate(FLOAT, "event.x / 3 + 0.5 > 10 and event.x < 29")),
    "text": (1, gate("{x: str}", "event.x not in ['a', ''] and len(event.x) == 5")),
    "a prefix": (1, gate("{x: str}", "startswith(event.x, 'rm') and event.x != 'rm'")),
    "a long text with a prefix": (
        1,
        gate("{x: str}", "startswith(event.x, 'ab') and len(event.x) > 5"),
    ),
    "text between two others": (1, gate("{x: str}", "'m' < event.x < 'n'")),
    "a number within text": (1, gate(INT, "f'id{event.x}' == 'id42'")),
    "a table": (1, gate("{x: str}", "get(t, event.x, 0) > 1", "params: {t: {a: 1, b: 2}}")),
    "a list": (1, gate("{x: any}", "len(event.x) > 2")),
    "a field left out": (1, gate("{x: {type: int, default: null}}", "event.x == null")),
    "stored, then scaled": (2, stored("int", 0, "event.x > 10", "2 * v == 46")),
    "stored, then matched": (2, stored("str", "''", "event.x != ''", "event.y == v")),
    "stored, then exceeded": (2, stored("float", 0, "event.x > 7", "v < event.y < 7.5")),
    "a long count": (300, counter("n += 1", "true", "{never: n == 300}")),
    "rounding": (3, counter("n += 0.1", "n < 1", "{never: 0.3 < n < 0.35}")),
    "a tie goes to the timer armed first": (1, race("{after: {2s: b}}", "5s")),
    "an event that comes late": (1, race("{on: {e: b}}", "5s")),
    "so late that t looks like a Unix time": (2, timed("{a: {after: {20000d: bad}}, bad: }")),
    "a window in time": (1, timed("{a: {on: {e: {if: 4 < elapsed < 4.5, to: bad}}}, bad: }")),
    "for": (2, timed("{a: {on: {f: {if: event.x > 1, for: 5s, to: bad}}}, bad: }")),
    "time alone": (1, timed("{a: }", "promises: {p: {never: now > 100}}")),
    "between two timers": (1, timed("{a: {after: {1s: bad}}, bad: {after: {0s: a}}}")),
    "an error": (
        1,
        timed("{a: {on: {f: {do: n = 1 / event.x}, error: bad}}, bad: }", BAD, "{n: 0}"),
    ),
    "an error in what decides nothing": (
        3,
        timed(
            "{a: {on: {e: {do: [n += 1, m = 1 / (n - 3)]}, error: bad}}, bad: }",
            BAD,
            "{n: 0, m: 0}",
        ),
    ),
    "a failed timer is spent": (
        1,
        timed("{a: {on: {e: b}}, b: {after: {0s: {to: a, do: n = 1 / n}}}}", HOME, "{n: 0}"),
    ),
    "undeclared events": (
        1,
        "states: {a: {on: {'*': {if: event.x == 'k', to: bad}}}, bad: }\n" + BAD,
    ),
    "from the start": (0, "states: {bad: }\n" + BAD),
    "no way there": (
        0,
        gate(INT, "2 * event.x == 1").replace("never: active('bad')", "can_reach: bad"),
    ),
    "a trap": (1, timed("{a: {on: {e: b}}, b: }", HOME)),
    "a trap for some values": (
        1,
        timed(
            "{a: {on: {f: {to: b, do: v = event.x}}}, b: {on: {e: {if: v < 5, to: a}}}}",
            HOME,
            "{v: 0}",
        ),
    ),
    "a way back only from above zero": (
        1,
        "events: {set: {x: int}, e: }\ncontext: {n: 0}\n"
        "states: {a: {on: {set: {to: b, do: n = event.x}}}, "
        "b: {on: {e: [{if: n != 0, do: n -= 1}, a]}}}\n" + HOME,
    ),
    "a way back that closes": (
        1,
        timed("{a: {on: {e: b}}, b: {on: {e: {if: now < 9, to: a}}}}", HOME),
    ),
    "a cycle": (2, timed("{a: {on: {e: b}}, b: {on: {e: a}}}", ENDS)),
    "a ticking timer": (1, timed("{a: {after: {1s: a}}}", ENDS)),
    "an endless step": (1, timed("{a: {on: {e: b}}, b: {always: b}}", ENDS)),
    "a cycle that keeps a log": (
        None,
        timed("{a: {on: {e: {do: ['log += [1]', 'n = log[-1]']}}}}", ENDS, "{n: 0, log: []}"),
    ),
    "a countdown that may start below zero": (
        2,
        "events: {set: {x: int}, e: }\ncontext: {n: 0}\n"
        "states: {a: {on: {set: {to: b, do: n = event.x}}}, "
        "b: {on: {e: {if: n != 0, do: n -= 1}}}}\n" + ENDS,
    ),
    "a counter with no end": (None, counter("n += 1", "n >= 0", "{ends: true}")),
}

PROVED = {
    "no integer between": gate(INT, "1 < event.x < 2"),
    "parity": gate(TWO, "2 * event.x == 2 * event.y + 1"),
    "a field's bounds": gate("{x: {min: 0, max: 10, type: float}}", "event.x * 3 > 30"),
    "a small square": gate("{x: {min: -9, max: 9, type: int}}", "event.x * event.x == 50"),
    "scaled": gate(FLOAT, "event.x * 3 + 1 > 10 and event.x < 3"),
    "choices": gate("{x: {choices: [a, b]}}", "event.x not in ['a', 'b']"),
    "one text, two values": gate("{x: str}", "upper(event.x) == 'A' and upper(event.x) == 'B'"),
    "stored within bounds": stored("float", 0, "event.x <= 10", "v > 10"),
    "stored text": stored("str", "''", "event.x != 'root'", "event.y == v and event.y == 'root'"),
    "a far limit": counter("n += 1", "n < 1000000", "{never: n > 1000000}"),
    "always even": counter("n += 2", "true", "{never: n == 1001}"),
    "in step": counter("n += 1, m += 1", "true", "{never: n != m}"),
    "a far end": counter("n += 1", "n < 1000000", "{ends: true}"),
    "timers in order": race("{after: {2s: b}}", "5001ms"),
    "a timer comes first": timed(
        "{a: {after: {5s: b}, on: {e: {if: elapsed >= 5, to: bad}}}, b: , bad: }"
    ),
    "for outlasts the stay": timed("{a: {after: {5s: a}, on: {e: {for: 5s, to: bad}}}, bad: }"),
    "a stamp": timed(
        "{a: {entry: t = now, after: {5s: a}}}", "promises: {p: {never: now - t > 5}}", "{t: 0}"
    ),
    "a balance": timed(
        "{a: {on: {f: {if: 0 <= event.x <= n, do: n -= event.x}, e: {do: n += 10}}}}",
        "promises: {p: {never: n < 0}}",
        "{n: 100}",
    ),
    "a budget": timed(
        "{a: {on: {f: {if: n + event.x <= 100, do: n += event.x}}}}",
        "promises: {p: {never: n > 100}}",
        "{n: 0}",
    ),
    "a failed step changes nothing": timed(
        "{a: {on: {e: {to: bad, do: n = 1 / n}}}, bad: }", BAD, "{n: 0}"
    ),
    "a growing log": timed(
        "{a: {on: {f: {do: 'log += [event.x]'}}}}",
        "promises: {p: {never: not active('a')}}",
        "{log: []}",
    ),
    "passed through": timed("{a: {on: {e: b}}, b: {always: a}}", "promises: {p: {can_reach: b}}"),
    "a way back for each value": timed(
        "{a: {on: {f: {to: b, do: v = event.x}}}, b: {on: {f: {if: event.x > v, to: a}}}}",
        HOME,
        "{v: 0}",
    ),
    "a way back by counting down": timed(
        "{a: {on: {e: b}}, b: {on: {e: {do: n += 1}, f: [{if: n > 0, do: n -= 1}, a]}}}",
        HOME,
        "{n: 0}",
    ),
    "ignored events are no transitions": timed("{a: {on: {e: b}}, b: }", ENDS),
    "a cycle that runs out of items": timed(
        "{a: {on: {e: {do: ['n += 1', 'm = [1, 2, 3][n]']}}}}", ENDS, "{n: 0, m: 0}"
    ),
    "a deadline": timed("{a: {after: {1s: {if: now < 30, to: a}}}}", ENDS),
}


@pytest.fixture
def verdicts(write):
    def verdicts(text, bound=30_000):
        return list(verify(load_machine(write(text), assume_plugins=True), bound))

    return verdicts


@pytest.mark.parametrize(("rows", "text"), BROKEN.values(), ids=BROKEN)
def test_a_false_promise_is_broken_by_a_shortest_trace(verdicts, rows, text):
    [verdict] = verdicts(text)
    assert verdict.result == "broken", verdict.reason
    assert rows in (len(verdict.trace), None), verdict.trace


@pytest.mark.parametrize("text", PROVED.values(), ids=PROVED)
def test_a_true_promise_is_proved(verdicts, text):
    [verdict] = verdicts(text)
    assert verdict.result == "proved", verdict


@pytest.mark.parametrize(
    "text",
    [
        counter("n += 1", "true", "{never: n == 1000000}"),
        gate(FLOAT, "event.x + 1 == event.x and event.x < 1e30"),
        gate(INT, "event.x * event.x - event.x == 999000000 * 999000001"),
        gate("{x: str}", "event.x[::-1] == 'drowssap' + event.x[:0]"),
    ],
    ids=["too deep", "only floats do that", "not linear", "text operations"],
)
def test_a_false_promise_that_is_out_of_reach_is_never_proved(verdicts, text):
    assert verdicts(text, bound=500)[0].result != "proved"


def test_a_promise_that_cannot_be_evaluated_is_not_proved(verdicts):
    [verdict] = verdicts(timed("{a: }", "promises: {p: {never: n > 1}}", "{n: null}"))
    assert (verdict.result, "cannot be evaluated" in verdict.reason) == ("undecided", True)


def test_a_machine_that_cannot_start_proves_nothing(verdicts):
    [verdict] = verdicts(timed("{a: {entry: n = 1 / n}}", ENDS, "{n: 0}"))
    assert (verdict.result, "fails as it starts" in verdict.reason) == ("undecided", True)


def test_retry_is_proved_past_its_free_text_and_its_timers(verdicts):
    assert [v.result for v in verdicts(retry("attempts < max_attempts"))] == ["proved"] * 3


def test_a_plugins_result_is_a_free_choice_that_the_verdict_names(verdicts):
    [verdict] = verdicts(gate("{}", "sensor.read() == 42"))
    assert (verdict.result, "plugins" in verdict.reason) == ("broken", True)
    assert verdict.plugin_results == [{"call": "sensor.read", "result": 42}]


def test_a_plugin_may_raise_where_errors_are_handled(verdicts):
    [verdict] = verdicts(timed("{a: {on: {e: {do: act()}, error: bad}}, bad: }"))
    assert verdict.plugin_results == [{"call": "act", "raises": True}]


@pytest.mark.parametrize(("limit", "result"), [(9, "broken"), (10, "proved")])
def test_values_are_followed_into_a_child_and_back(verdicts, write, limit, result):
    write(
        """
        params: {cap: 0}
        events: {f: {x: int}}
        on: {f: {if: event.x <= cap, do: 'emit("took", amount=event.x)'}}
        """,
        "child.yaml",
    )
    [verdict] = verdicts(f"""
        events: {{open: {{cap: {{type: int, max: 5}}}}, f: {{x: int}}}}
        states:
          a: {{on: {{open: b}}}}
          b:
            invoke: {{machine: child.yaml, params: {{cap: 2 * event.cap}}}}
            on: {{took: {{if: event.amount > {limit}, to: bad}}}}
          bad:
        {BAD}
        """)
    assert verdict.result == result


@pytest.mark.parametrize(
    ("child", "handler"),
    [
        ("""on: {e: {do: 'emit("rang.twice")'}}""", "on: {rang: bad}"),
        ("""on: {e: {do: 'emit("rang" if now > 1 else "x")'}}""", "on: {rang: bad}"),
        ("states: {a: {on: {e: z}}, z: {type: final}}", "done: bad"),
        ("context: {n: 0}\non: {e: {do: n = 1 / n}}", "on: {error: bad}"),
    ],
    ids=["an emit", "a computed emit", "its end", "its failure"],
)
def test_a_child_that_is_heard_is_never_left_out(verdicts, write, child, handler):
    write(f"events: {{e: }}\n{child}", "child.yaml")
    states = f"states: {{a: {{invoke: child.yaml, {handler}}}, bad: }}"
    assert verdicts(f"events: {{e: }}\n{states}\n{BAD}")[0].result == "broken"


@pytest.mark.parametrize(
    ("pick", "promise", "result"),
    [
        ("p", "never: active('b')", "proved"),
        ("p", "never: active('b') or active('a') and not p", "broken"),
        ("p", "can_reach: b", "broken"),
        ("1 - p", "never: active('b') and p", "proved"),
        ("1 - p", "never: not active('a')", "broken"),
        ("n", "never: active('b')", "broken"),
    ],
)
def test_a_pick_by_params_decides_without_exploring(verdicts, pick, promise, result):
    text = f"""
        params: {{p: 0}}
        context: {{n: 1}}
        initial: {{pick: {pick}}}
        states: {{a: , b: }}
        promises: {{p: {{{promise}}}}}
        """
    assert verdicts(text, bound=0 if result == "proved" else 99)[0].result == result


def test_the_bound_also_limits_the_ways_through_a_promise(verdicts):
    wide = "sum([int(event.x > n) + int(event.y > n) for n in range(100)]) < 0"
    text = gate(TWO, "true").replace("active('bad')", json.dumps(wide))
    assert verdicts(text, bound=100)[0].result == "undecided"


def test_the_command_writes_a_trace_that_run_replays(cli, write, tmp_path):
    path = write(retry("attempts <= max_attempts"))
    status, out, _ = cli("verify", path, "--json", "--traces", tmp_path / "traces")
    lines = list(map(json.loads, out.splitlines()))
    assert status == 1
    assert [(line["promise"], line["result"]) for line in lines] == [
        ("bounded", "broken"),
        ("may_succeed", "proved"),
        ("stops", "proved"),
    ]
    [file] = (tmp_path / "traces").iterdir()
    assert list(map(json.loads, file.read_text().splitlines())) == lines[0]["trace"]
    status, out, _ = cli("run", path, file, "--json")
    assert (status, json.loads(out.splitlines()[-1])["context"]["attempts"]) == (0, 4)


def test_the_command_exits_0_only_if_all_is_proved(cli, write):
    path = write(retry("attempts < 3"))
    assert cli("verify", path)[0] == 0
    assert cli("verify", path, "--set", "max_attempts=2")[0] == 1
    status, out, _ = cli(
        "verify", write(counter("n += 1", "true", "{never: n == 9999}")), "--bound", 99
    )
    assert (status, out.split()[0]) == (1, "undecided")
    assert cli("verify", write("states: {a: {on: {e: nowhere}}}"))[0] == 2


def test_a_promises_name_cannot_lead_out_of_the_folder(cli, write, tmp_path):
    cli(
        "verify", write("states: {a: }\npromises: {../up: {never: 'true'}}"), "-o", tmp_path / "out"
    )
    assert [path.name for path in tmp_path.rglob("*.jsonl")] == ["___up.jsonl"]


@pytest.mark.parametrize(("nullable", "result"), [("true", "broken"), ("false", "proved")])
def test_a_child_is_given_null_only_for_a_nullable_param(verdicts, write, nullable, result):
    write(
        f"""
        params: {{cap: {{type: int, default: 3, nullable: {nullable}}}}}
        events: {{f: }}
        on: {{f: {{if: cap == null, do: 'emit("uncapped")'}}}}
        """,
        "child.yaml",
    )
    [verdict] = verdicts(f"""
        events: {{open: {{cap: {{type: int, default: null}}}}, f: }}
        states:
          a: {{on: {{open: b}}}}
          b:
            invoke: {{machine: child.yaml, params: {{cap: event.cap}}}}
            on: {{uncapped: bad}}
          bad:
        {BAD}
        """)
    assert verdict.result == result
