# yaml-language-server: $schema=../schemas/machine.schema.json
machine: tool_loop
description: >-
  Watches an agent's tool calls, and tells it what to doubt when they stop bringing anything new.
  Each new result lowers the stage by one.
plugins: [calls]
include: parts/results.yaml
main_params: [identical_limits, stale_limits, waiting_tools, exempt_calls, patience]

params:
  # Four counts, and how high any one of them must be for each step up. A turn counts once.
  identical_limits:
    description: Calls in a row that are the same, with the same outcome.
    default: {retry: 3, change_method: 4, question_assumption: 6, hand_over: 8}
    fields: &from_two {retry: &two {min: 2}, change_method: *two, question_assumption: *two, hand_over: *two}
  stale_limits:
    description: Calls in a row that bring only what was seen before.
    default: {retry: 4, change_method: 6, question_assumption: 10, hand_over: 14}
    fields: &from_one {retry: &one {min: 1}, change_method: *one, question_assumption: *one, hand_over: *one}
  failure_limits:
    description: Calls in a row that fail, however much they differ.
    default: {retry: 4, change_method: 12, question_assumption: 16, hand_over: 20}
    fields: *from_one
  setback_limits:
    description: Times that one failure comes back, whatever is tried in between.
    default: {retry: 4, change_method: 6, question_assumption: 10, hand_over: 14}
    fields: *from_two
  setbacks_apart: {default: 6, min: 0, description: After this many other calls a failure is forgotten.}
  remind_every: {default: 8, min: 1, description: The last advice comes again after this many fruitless turns.}
  advice:
    description: What the model is told at each stage, after the evidence.
    fields: {retry: str, change_method: str, question_assumption: str}
    default:
      retry: Check the arguments and correct them before you retry, or use the result that you have.
      change_method: Retrying will not help. Change method, with another tool or another route to the goal.
      question_assumption: >-
        Something that you assume is false. Say what you assumed, and test it. If you cannot,
        stop calling tools and hand over to the user with what you tried.

  # What is no loop.
  exempt_calls:
    description: Calls that count neither for nor against the agent.
    default: []
    rows: &rule
      tool: {type: glob, default: '*'}
      args: {default: {}, each_key: glob, each: pattern}
  thinking_tools: {default: [think], each: glob, description: 'Tools that are never headway, but can repeat.'}
  waiting_tools:
    description: Tools that are meant to be called again and again until something changes.
    default: [wait, sleep, '*scroll*']
    each: glob
  waiting_calls:
    description: Other calls that wait.
    default:
      - args: {'*': '^\s*sleep \d|(?i)^page.?(up|down)$'}
      - args: {action: '(?i)^(scroll.{0,8}|wait)$'}
      - args: {command: ^$}
      - args: {chars: ^$}
    rows: *rule
  pause: {default: null, type: duration, description: 'If set, a call this long after the last is waiting too.'}
  patience: {default: 1h, description: How long waiting may go on with no headway and no advice.}
  max_waits: {default: 100, min: 0, description: How many calls may wait like that.}

context:
  waits: 0
  unadvised: 0  # fruitless turns since the last advice
  counted: false  # whether this turn has been

events:
  call:
    tool: str
    args: &text {type: any, default: null, lenient: true, kept: false}
    result: *text
    error:
      <<: *text
      description: Whether the call failed, or the error's text.
      default: false
      values: {"yes": true, "no": false, none: false, "null": false, n/a: false}
    turn: {type: any, default: null, description: Calls of one turn were made together.}
emits:
  doubt: {stage: int, why: str, calls: {type: int, description: How many calls back the evidence reaches.}}
  headway: {stage: int}
  hand_over: {why: str}

define:
  is_among(tools): calls.listed_as(event.tool, tools) != null
  fits(rules): rules and calls.why(rules, event.tool, event.args) != null
  failed: calls.shows("failure")
  not_ready: calls.shows("running") and not calls.shows("nothing")
  paused: pause != null and calls.gap() >= pause
  waiting: is_among(waiting_tools) or fits(waiting_calls) or (not failed and (not_ready or paused))
  setbacks: calls.setbacks(setbacks_apart)
  stale: calls.in_a_row("stale")

  repeating(limit): calls.in_a_row("identical") >= identical_limits[limit]
  # One look back over earlier work earns a nudge at most. A loop meets its own tail.
  circling(limit): stale >= stale_limits[limit] and (limit == "retry" or calls.lap() < stale)
  failing(limit): calls.in_a_row("failures") >= failure_limits[limit]
  set_back(limit): failed and setbacks >= setback_limits[limit]
  stuck(limit): repeating(limit) or circling(limit) or failing(limit) or set_back(limit)

  count(limit): '"identical" if repeating(limit) else "stale" if circling(limit) else "failures" if failing(limit) else "setbacks"'
  evidence(limit): calls.evidence(count(limit), event.tool, setbacks_apart)
  doubt(number, name):
    - unadvised = 0
    - emit("doubt", stage=number, why=f"{evidence(name)} {advice[name]}", calls=calls.reach(count(name), setbacks_apart))

on:
  call:
    - {description: one of the exempt calls is set aside, if: fits(exempt_calls), do: []}
    - description: any other is read, without its times, ids and counters
      do:
        - >-
          calls.read(event.tool, event.args, event.result, event.error, event.turn, now,
          ignored=ignored_args, masks=masks, noise=noise, signs=signs, news=news)
        - let is_waiting = waiting
        - {if: is_waiting or not_ready, do: calls.note_wait()}
        - send("read", tool=event.tool, is_waiting=is_waiting)
  read:
    - {description: a new thought counts neither way, if: calls.is_new() and is_among(thinking_tools), do: []}
    - description: a new result restarts the counts, and is fresh unless one failure keeps coming back
      if: calls.is_new()
      do: [calls.start_counting(), waits = 0, counted = true, {if: setbacks < setback_limits.retry, do: send("fresh")}]
    - {description: a turn counts only once, if: counted and not calls.is_new_turn(), do: []}
    - description: waiting restarts the counts, for up to {patience} or {max_waits} calls
      if: event.is_waiting and waits < max_waits and calls.stalled_for() < patience
      do: [calls.start_counting(), waits += 1, counted = false]
    - description: any other call is counted as fruitless
      do: [calls.note_fruitless(), unadvised += 1, counted = true, 'send("fruitless", tool=event.tool)']
  fruitless:
    description: at the last stage, advise again every {remind_every} turns, and hand over at the last limits
    if: active("question_assumption")
    do:
      - {if: unadvised >= remind_every and stuck("question_assumption"), do: 'doubt(3, "question_assumption")'}
      - {if: stuck("hand_over"), do: 'emit("hand_over", why=evidence("hand_over"))'}

states:
  stage:
    each:
      working: {means: '"Calls are bringing new results."', limit: '"retry"'}
      retry: {means: '"Stage 1. The model is told to check its call."', limit: '"change_method"'}
      change_method: {means: '"Stage 2. It is told to try another way."', limit: &last '"question_assumption"'}
      question_assumption: {means: '"Stage 3. It is told to test what it assumes."', limit: *last}
    description: '{stage.means}'
    on:
      fruitless:
        description: a count reaches its limit for the next stage
        if: stage.name != stage.limit and stuck(stage.limit)
        to: stage.next
        do: doubt(stage.place + 1, stage.limit)
      fresh:
        description: a result is new
        if: stage.place > 0
        to: stage.previous
        do: emit("headway", stage=stage.place - 1)

promises:
  advises_before_it_hands_over: {never: emitted("hand_over") and not active("question_assumption")}
  waiting_is_bounded: {never: waits > max_waits}
