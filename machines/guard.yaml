# yaml-language-server: $schema=../schemas/machine.schema.json
machine: guard
description: >-
  Answers for each tool call before it runs. It advises an agent that loops, refuses the repeats
  once the advice is ignored, and stops a run that is hopeless or has spent its budget.
plugins: [calls]
main_params: [denied, gated, max_calls, max_tokens, max_cost, shadow]

params:
  denied:
    description: Calls that never run.
    default: []
    adds_up: true
    rows: &rule
      tool: {default: '*', description: 'A name, in which * stands for anything.'}
      args: {default: {}, each: pattern, description: What to find in each of these arguments.}
      why: {default: '', description: What the model or the approver is told.}
  gated: {description: Calls that wait for approval., default: [], adds_up: true, rows: *rule}
  gate_timeout: {default: 1h, min: 1ms, description: Silence at the gate for this long denies.}
  max_waiting: {default: 100, min: 1, description: How many calls may wait at the gate.}
  max_calls: {default: null, type: int, min: 1, description: How many calls may run.}
  max_tokens: {default: null, type: int, min: 1, description: How many tokens may be spent.}
  max_cost: {default: null, type: float, min: 0.000001, description: 'How much may be spent, in your currency.'}
  refuse_from: {default: 2, min: 1, max: 3, description: The stage of doubt from which repeats are refused.}
  max_refusals:
    description: Turns that may be refused before a stop. Repeats count until headway, denied calls in a row.
    default: {looping: 3, denied: 20}
    fields: {looping: {min: 1}, denied: {min: 1}}
  shadow: {default: false, description: 'If true, allow everything, and only report what would have been done.'}

context:
  made: 0
  tokens: 0
  cost: 0.0
  refusals: {looping: 0, denied: 0}
  refused_turn: {looping: null, denied: null}
  deadlines: {}  # of the calls at the gate, by id
  cause: ''

events:
  request:
    tool: str
    args: &anything {type: any, default: null}
    turn: *anything
    id: {default: ''}
  approve: &answer
    id: {type: str, default: null, description: Null is the call that has waited longest.}
  deny: *answer
  spend:
    tokens: {default: 0, min: 0}
    cost: {default: 0.0, min: 0}
  call:
    tool: str
    args: &any_size {type: any, default: null, lenient: true}
    result: *any_size
    error: {type: any, default: false, lenient: true}
    turn: *anything
emits:
  allow: &verdict
    id: *anything
    message: {default: ''}
    would: {default: null, type: str, description: What shadow mode held back.}
    stage: {default: null, type: int, description: 'With advice, the stage of doubt.'}
    calls: {default: null, type: int, description: 'With advice, how far back the evidence reaches.'}
  advise: *verdict
  ask: *verdict
  deny: *verdict
  stop: *verdict

define:
  out_of_calls: max_calls != null and made >= max_calls
  out_of_tokens(more): max_tokens != null and tokens + more >= max_tokens
  out_of_money(more): max_cost != null and cost + more >= max_cost
  oldest: keys(deadlines)[0]
  answered: oldest if event.id == null else event.id
  about(words, why): strip(f"This {event.tool} call {words}. {why}")

  pay: [tokens += event.tokens, cost += event.cost]
  allow(id): [made += 1, 'refusals["denied"] = 0', 'emit("allow", id=id)']
  say(action, id, message):
    - emit("allow" if shadow else action, id=id, message=message, would=action if shadow else null)
  advise:
    - >-
      emit("allow" if shadow else "advise", message=event.why, would="advise" if shadow else null,
      stage=event.stage, calls=event.calls)
  refuse(kind, message):
    - refusals[kind] += 1 if event.turn == null or event.turn != refused_turn[kind] else 0
    - refused_turn[kind] = event.turn
    - >-
      send("refused" if refusals[kind] <= max_refusals[kind] else "hopeless",
      id=event.id, why=message, times=refusals[kind])
  turn_away(id, message):
    - emit("deny", id=id, message=message)
    - deadlines = without(deadlines, id)

type: parallel
states:
  watching:
    description: >-
      Identical calls raise the doubt to stage 1, 2 and 3 after {tool_loop.identical_limits.retry},
      {tool_loop.identical_limits.change_method} and {tool_loop.identical_limits.question_assumption}
      in a row, and hand over after {tool_loop.identical_limits.hand_over}. Other loops take longer.
    invoke: {machine: tool_loop, private: [doubt, headway, hand_over]}

  agent:
    description: >-
      Allows a call unless it is denied or gated. Advises on doubt, and from stage {refuse_from}
      refuses repeats. Stops on a hand-over, a spent budget, or over {max_refusals.looping} refused
      repeats.
    states:
      running:
        on:
          # A run remembers its last event, so those with the agent's text are followed by others.
          request:
            description: look the call up, then judge it
            do: >-
              send("judge", tool=event.tool, id=event.id, turn=event.turn,
              denial=calls.why(denied, event.tool, event.args),
              question=calls.why(gated, event.tool, event.args),
              repeats=calls.was_fruitless(event.tool, event.args))
          judge:
            - description: a denied call is refused
              if: event.denial != null
              do: refuse("denied", about("is not allowed", event.denial))
            - description: while refusing, so is a call that brought nothing before
              if: event.repeats and active("refusing")
              do: refuse("looping", about("has brought nothing new before", "Do something else."))
            - description: a gated call is held at the gate
              if: event.question != null and not out_of_calls
              do: send("hold", id=event.id, question=about("needs approval", event.question))
            - description: any other call is cleared
              do: send("cleared", id=event.id)
          cleared:
            - description: the budget of calls ({max_calls or no limit}) is spent
              if: out_of_calls
              to: stopped
              do: cause = f"The budget of {max_calls} calls is spent."
            - {description: allow the call, do: allow(event.id)}
          spend:
            - description: the budget of tokens ({max_tokens or no limit}) is spent
              if: out_of_tokens(event.tokens)
              to: stopped
              do: [pay, 'cause = f"The budget of {max_tokens} tokens is spent."']
            - description: the budget of money ({max_cost or no limit}) is spent
              if: out_of_money(event.cost)
              to: stopped
              do: [pay, 'cause = f"The cost has reached its budget of {max_cost}."']
            - {description: add up tokens and cost, do: pay}
          refused: {description: deny the call and say why, do: 'say("deny", event.id, event.why)'}
          hopeless:
            description: over {max_refusals.looping} refused repeats, or {max_refusals.denied} denied calls in a row
            to: stopped
            do: cause = f"Calls were refused {event.times} times. {event.why}"
          hand_over: {description: the loop has outlasted all advice, to: stopped, do: cause = event.why}
        states:
          advising:
            description: A call that repeats itself still runs.
            on:
              doubt:
                - description: advise, at stage {refuse_from} or above
                  if: event.stage >= refuse_from
                  to: refusing
                  do: advise
                - {description: 'advise, at a lower stage', do: advise}
          refusing:
            description: A call that brought nothing is not run again.
            entry: refusals["looping"] = 0
            on:
              doubt: {description: advise again, do: advise}
              headway: {description: a call has brought something new, to: advising}
      stopped:
        description: Says why. Nothing runs any more.
        entry: say("stop", null, cause)
        on:
          request call spend approve deny: {description: it is too late, do: send("too_late")}
          too_late: {description: say stop again, do: 'say("stop", null, cause)'}

  gate:
    description: >-
      Holds each gated call until someone approves or denies it. Silence for {gate_timeout} denies.
    on:
      hold:
        - description: in shadow mode, let it run and report it
          if: shadow
          do: [made += 1, 'say("ask", event.id, event.question)']
        - description: deny it if {max_waiting} are waiting
          if: len(deadlines) >= max_waiting
          do: emit("deny", id=event.id, message="Too many calls are waiting for approval.")
        - description: otherwise ask for approval
          to: oversight_gate
          internal: true
          do:
            - deadlines[event.id] = get(deadlines, event.id, now + gate_timeout)
            - emit("ask", id=event.id, message=event.question)
    states:
      clear:
        description: No call is waiting.
      oversight_gate:
        description: Calls wait until someone decides.
        always: {description: the last has its answer, if: not deadlines, to: clear}
        on:
          approve:
            description: that call is cleared to run
            if: answered in deadlines
            to: oversight_gate
            do: ['send("cleared", id=answered)', 'deadlines = without(deadlines, answered)']
          deny:
            description: that call is turned away
            if: answered in deadlines
            to: oversight_gate
            do: turn_away(answered, "This call was not approved.")
        after:
          deadlines[oldest] - now if deadlines else null:
            description: a call that has waited {gate_timeout} is turned away
            to: oversight_gate
            do: turn_away(oldest, f"Nobody approved this call within {duration(gate_timeout)}.")

promises:
  calls_stay_in_budget:
    never: max_calls != null and made > max_calls and not shadow
  spent_tokens_stop_it:
    never: active("running") and out_of_tokens(0)
  spent_money_stops_it:
    never: active("running") and out_of_money(0)
  nothing_runs_once_stopped:
    never: active("stopped") and emitted("allow") and not shadow
