# yaml-language-server: $schema=../schemas/machine.schema.json
machine: tool_loop
description: >-
  Watches an agent's tool calls and tells it what to doubt when they stop bringing anything new.
  Each new result lowers the stage by one.
plugins: [calls]

params:
  # Each list of limits is for stage 1, stage 2, stage 3 and the hand-over.
  repeats:
    default: [2, 3, 5, 7]
    description: Repeats of one call with one result, with no headway between.
  circling:
    default: [4, 6, 10, 14]
    description: Stale calls with no headway between, once one of them has come round again.
  failures:
    default: [4, 12, 16, 20]
    description: Failed calls in a row, however much they differ.
  advice:
    default:
      - Check the arguments and correct them before you retry, or use the result that you have.
      - Retrying will not help. Change method, with another tool or another route to the goal.
      - >-
        Something that you assume is false. Say what you assumed and test it. If you cannot,
        stop calling tools and hand over to the user with what you tried.
    description: What the model is told at each stage, after the evidence.
  waiting_tools:
    default: [wait, sleep]
    description: Tools that are meant to be called again and again until something changes.
  pause: {default: 15s, min: 0, description: A call this long after the last one is waiting too.}
  patience: {default: 10min, min: 0, description: How long waiting may go on with no headway.}
  max_waits: {default: 50, min: 0, description: How many calls may wait with no headway.}
  memory: {default: 256, min: 32, description: How many recent results and errors are known.}

context:
  stage: 0
  waits: 0

events:
  call:
    tool: str
    args: {type: any, default: null}
    result: {type: any, default: null}
    error: {default: false}

define:
  patient: waits < max_waits and calls.stalled_for() < patience
  waiting: event.tool in waiting_tools or calls.gap() >= pause
  repeating(n): calls.repeats() >= repeats[n - 1]
  in_circles(n): calls.stale() >= circling[n - 1] and calls.came_round()
  stuck(n): repeating(n) or in_circles(n) or calls.failures() >= failures[n - 1]
  evidence(n): >-
    f"You have repeated the same {event.tool} call {calls.repeats()} times and got the same result."
    if repeating(n) else
    f"{calls.stale()} calls, the last to {event.tool}, have brought only what you had seen before."
    if in_circles(n) else
    f"Your last {calls.failures()} calls have failed, the last to {event.tool}."
  doubt(n):
    - emit("doubt", stage=n, why=f"{evidence(n)} {advice[n - 1]}")
  relent:
    - emit("headway", stage=stage - 1)
  hand_over:
    - emit("hand_over", why=evidence(4))

on:
  call:
    do:
      - calls.record(event.tool, event.args, event.result, event.error, now, memory)
      - send("recorded", tool=event.tool, error=event.error)
  recorded:
    - if: calls.is_new() and not event.error
      do: [calls.restart_counts(), waits = 0, send("fresh")]
    - if: waiting and patient and not event.error
      do: [calls.restart_counts(), waits += 1]
    - do: send("fruitless", tool=event.tool)

states:
  working:
    description: Calls are bringing new results.
    entry: stage = 0
    on:
      fruitless:
        - {if: stuck(2), to: change_method, do: doubt(2)}  # a long cycle shows only now
        - {if: stuck(1), to: retry, do: doubt(1)}
  retry:
    description: Doubt the call.
    entry: stage = 1
    on:
      fresh: {to: working, do: relent}
      fruitless: {if: stuck(2), to: change_method, do: doubt(2)}
  change_method:
    description: Doubt the method.
    entry: stage = 2
    on:
      fresh: {to: retry, do: relent}
      fruitless: {if: stuck(3), to: question_assumption, do: doubt(3)}
  question_assumption:
    description: Doubt the premise. If the loop goes on even so, the host should stop it.
    entry: stage = 3
    on:
      fresh: {to: change_method, do: relent}
      fruitless: {if: stuck(4), do: hand_over}

promises:
  always_forgives:
    can_always_reach: working
  can_hand_over:
    can_reach: question_assumption
  waiting_is_bounded:
    never: waits > max_waits
