"""States that are made from a table, and parts with a scope of their own."""

import pytest

import stepwell

GEARS = """
    params:
      gears: {low: {top: 20}, high: {top: 90}}
    events: {speed: {kmh: float}}
    on:
      speed:
        pick: min([row.place for row in rows("gear") if event.kmh <= row.top], default=0)
    states:
      gear:
        each: gears
        order: gear.top
        entry: emit("gear", name=gear.name, place=gear.place, top=gear.top)
    """
ALARMS = """
    params: {limits: {heat: 90, smoke: 5}}
    type: parallel
    states:
      alarm:
        each: limits
        entry: emit("armed", name=alarm.name)
        states:
          quiet: {on: {read: {if: 'get(event, alarm.name, 0) > alarm', to: ringing}}}
          ringing: {after: {1min: quiet}}
    """
COUNTER = """
    takes: [step]
    gives: [n, full, clear, share]
    params: {most: 3}
    context: {n: 0}
    define:
      full: active("stopped")
      share(of): n / of
      clear: [n = 0]
    states:
      counting:
        on: {tick: {do: n += step}}
        always: {if: n >= most, to: stopped}
      stopped:
    promises:
      bounded: {never: n < 0}
    """
PAIR = """
    context: {n: 100, step: 1}
    type: parallel
    on:
      ask: {do: ['emit("are", a=slow.n, full=fast.full, share=fast.share(n))', slow.clear]}
    states:
      slow: {use: counter.yaml}
      fast: {use: counter.yaml, with: {step: step + slow.n}}
    """


def test_a_tuning_adds_removes_and_reorders_states(load):
    machine = load(GEARS)
    tuned = machine.retuned({"gears": {"mid": {"top": 50}, "low": {"top": 70}, "high": None}})
    assert [state.name for state in tuned.chart.root.children] == ["mid", "low"]
    [emit] = tuned.start().send("speed", kmh=60).emitted
    assert emit.data == {"name": "low", "place": 1, "top": 70}
    assert machine.start().send("speed", kmh=60).entered == ["high"]


def test_a_retune_that_keeps_the_rows_keeps_the_chart(load):
    machine = load(GEARS)
    tuned = machine.retuned({"gears.low.top": 30})
    assert tuned.chart is machine.chart
    assert tuned.start().send("speed", kmh=25).entered == ["low"]


def test_a_parent_gives_rows_and_a_tuning_goes_on_top(load, write):
    write(GEARS, "gears.yaml")
    parent = """
        params: {mine: {a: {top: 1}}}
        invoke: {machine: gears, params: {gears: mine}}
        """
    run = load(parent, params={"mine.b": {"top": 0}}).start()
    assert (run.states, run.send("speed", kmh=1).entered) == (["b"], ["a"])


def test_rows_that_only_a_run_knows_are_refused(load, write):
    write(GEARS, "gears.yaml")
    machine = load("""
        context: {mine: {a: {top: 1}}}
        invoke: {machine: gears, params: {gears: mine}}
        """)
    with pytest.raises(stepwell.StepError, match="rows of 'gear', which must be known at load"):
        machine.start()


def test_a_stored_run_starts_a_new_rows_region_and_drops_a_lost_one(start, clock):
    run = start(ALARMS)
    run.send("read", smoke=9)
    tuned = run.machine.retuned({"limits": {"heat": None, "gas": 1}})
    clock.advance(30)
    restored = tuned.restore(run.snapshot(), clock)
    assert restored.states == ["smoke.ringing", "gas.quiet"]
    assert [emit.data for emit in restored.poll().emitted] == [{"name": "gas"}]
    run.reload(tuned)
    assert (run.states, run.due_in) == (restored.states, 30)


def test_cells_that_are_written_in_place_are_expressions_or_actions(start):
    run = start("""
        context: {a: 0, b: 0}
        define:
          report: emit(rule.name, value=rule.value)
        type: parallel
        states:
          rule:
            each:
              double: {value: 2 * event.x, count: [a += 1]}
              late: {value: elapsed, count: [b += 2]}
            on: {go: {to: rule, do: [report, rule.count]}}
        """)
    assert [emit[:2] for emit in run.send("go", x=4).emitted] == [("double", {"value": 8})]
    assert run.context == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("gears: {top gear: {top: 1}}", "tuning.yaml:1:9: the row 'top gear' cannot name a state"),
        ("gears: {low: null, high: null}", "tuning.yaml:1:8: .*at least one row"),
    ],
)
def test_bad_rows_are_refused_at_the_tunings_line(load, write, change, message):
    with pytest.raises(stepwell.FileError, match=message):
        load(GEARS, params=write(change, "tuning.yaml"))


def test_a_row_that_lacks_a_field_which_is_read_is_refused_with_the_tunings_line(load, write):
    for change in ("gears: {mid: {tpo: 50}}", "gears: {low: {top: null}}"):
        with pytest.raises(stepwell.FileError, match=r"tuning.yaml:1:"):
            load(GEARS.replace("order: gear.top", ""), params=write(change, "tuning.yaml"))


def test_a_cell_that_nothing_reads_is_still_checked(load):
    with pytest.raises(stepwell.FileError, match="unknown name 'nope'"):
        load("states: {s: {each: {a: {x: nope}}}}")


def test_each_use_of_a_part_has_its_own_names(start, write):
    write(COUNTER, "counter.yaml")
    run = start(PAIR, params={"slow.most": 9, "fast": {"most": 5}})
    run.send("tick")
    run.send("tick")
    assert run.states == ["slow.counting", "fast.stopped"]
    assert run.send("ask").emitted[0].data == {"a": 2, "full": True, "share": 0.05}
    assert run.context == {"n": 100, "step": 1, "slow.n": 0, "fast.n": 5}
    assert [promise.name for promise in run.machine.chart.promises] == [
        "slow.bounded",
        "fast.bounded",
    ]
    assert run.machine.restore(run.snapshot()).context == run.context


def test_a_parts_user_adds_its_own_ways_out_and_may_make_one_for_each_row(start, write):
    write(
        "takes: [row]\nentry: emit(row.name)\nstates: {a: {on: {go: b}}, b: {type: final}}",
        "p.yaml",
    )
    run = start("""
        states:
          stage:
            each: [first, second]
            use: p.yaml
            with: {row: stage}
            entry: emit("outer")
            done: stage.next
          over:
        """)
    assert [emit.name for emit in run.send("go").emitted] == ["outer", "second"]
    assert run.send("go").entered == ["second.b", "over"]


def test_a_name_that_only_one_part_has_needs_no_prefix(load, write):
    write(COUNTER, "counter.yaml")
    before = load("machine: m\ncontext: {n: 2}\nstates: {a: {states: {counting: }}}").start()
    after = load(
        "machine: m\nstates: {a: {use: counter.yaml, with: {step: 1}}}", params={"most": 7}
    )
    assert (after.params, after.params["most"]) == ({"a.most": 7}, 7)
    assert after.restore(before.snapshot()).context == {"a.n": 2}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("machine", "a=slow.n", "a=slow.most", "the part 'slow' gives no 'most'"),
        ("machine", "slow.clear]", "slow.n = 0]", "read-only from outside"),
        ("machine", "{step: step +", "{stpe: step +", "takes no 'stpe'; did you mean 'step'"),
        ("machine", ", step: 1}", "}", r"machine.yaml:6:\d+: this part takes 'step'"),
        ("machine", "slow: {use", "slow: {type: parallel, use", "gets its `type` from there"),
        ("counter", "takes: [step]", "", "unknown name 'step'; declare it in .*`takes`"),
        ("counter", "n += step", "step = 1", "'step' cannot be assigned to"),
        ("counter", "to: stopped", "to: fast", "unknown state 'fast'"),
        ("counter", "[n, full", "[m, full", "no 'm' to give"),
        ("counter", "  stopped:", "  stopped: {use: counter.yaml}", "uses itself in the end"),
    ],
)
def test_a_part_keeps_to_its_scope(load, write, file, old, new, message):
    texts = {"machine": PAIR, "counter": COUNTER}
    texts[file] = texts[file].replace(old, new)
    write(texts["counter"], "counter.yaml")
    with pytest.raises(stepwell.FileError, match=message):
        load(texts["machine"])


def test_a_part_alone_can_be_checked_but_not_run(cli, write):
    path = write(COUNTER.replace("  stopped:", "  stopped: {type: final}"), "counter.yaml")
    assert cli("check", path, "--strict")[0] == 0
    with pytest.raises(stepwell.StepwellError, match="runs only under a `use`"):
        stepwell.load(path).start()


def test_parts_cannot_multiply_without_bound(load, write, monkeypatch):
    monkeypatch.setattr("stepwell.limits.MADE_STATES", 100)
    for level in range(20):
        write(f"states: {{a: &next {{use: p{level + 1}.yaml}}, b: *next}}", f"p{level}.yaml")
    write("states: {a: }", "p20.yaml")
    with pytest.raises(stepwell.FileError, match="past the limit of 100 states"):
        load("states: {a: {use: p0.yaml}}")


def test_a_promise_of_a_part_is_its_users_too_unless_it_is_for_the_part_alone(load, write):
    promises = "promises: {shared: {can_reach: a}, own: {can_reach: a, alone: true}}"
    part = write(f"states: {{a: }}\n{promises}", "part.yaml")
    whole = load("states: {p: {use: part.yaml}}")
    assert [promise.name for promise in whole.chart.promises] == ["p.shared"]
    assert [promise.name for promise in stepwell.load(part).chart.promises] == ["shared", "own"]
