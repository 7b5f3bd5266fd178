# yaml-language-server: $schema=../schemas/machine.schema.json
machine: guard
description: >-
  Answers for each tool call before it runs. It advises on a guess, and refuses or stops only on
  evidence: a rule, a spent budget, or exact repeats in spite of a warning.
plugins: [calls]
main_params: [denied, gated, caps, phases, max_calls, max_tokens, max_cost, hopeless, shadow]

params:
  denied:
    description: Calls that never run.
    default: []
    adds_up: true
    rows: &rule
      tool: {type: glob, default: '*', description: 'A name, in which * stands for anything.'}
      args: {default: {}, each_key: glob, each: pattern, description: What to find in each of these arguments.}
      why: {default: '', description: What the model or the approver is told.}
  gated: {description: Calls that wait for approval., default: [], adds_up: true, rows: *rule}
  caps:
    description: Calls that may run only so often.
    default: []
    adds_up: true
    rows: {<<: *rule, most: {type: int, min: 1}}
  phases:
    description: Which tools may be used when. The first phase is the start.
    default: {}
    rules: {Each phase is named with a word: all(name == str(name) for name in phases)}
    rows:
      tools: {default: [], each: glob}
      instructions: {default: '', description: What the model is told in this phase.}
      next: {default: {}, each_key: glob, each: {type: str, choices: {of: phases}}, description: Where a tool's success leads.}
  gate_timeout: {default: 1h, min: 1ms, description: Silence at the gate for this long denies.}
  max_waiting: {default: 100, min: 1, description: How many calls may wait at the gate.}
  max_calls: {default: null, type: int, min: 1, description: How many calls may run.}
  max_tokens: {default: null, type: int, min: 1, description: How many tokens may be spent.}
  max_cost: {default: null, type: float, min: 0.000001, description: 'How much may be spent, in your currency.'}
  budgets_last: {default: request, choices: [request, conversation], description: What budgets and caps are for.}
  hopeless: {default: stop, choices: [stop, ask, advise], description: What a loop gets that outlasts the advice.}
  repeats:
    description: Turns since an outcome was new, before quick exact repeats are refused, and before a loop is hopeless.
    default: {refuse: 10, hopeless: 20, ignored: 5, waiting: 200}
    fields: {refuse: &turns {type: int, min: 1}, hopeless: *turns, ignored: *turns, waiting: *turns}
  cool_off: {default: 30s, min: 1ms, description: A repeat this long after the last call is waiting.}
  refuse_from: {default: null, type: int, min: 1, max: 3, description: The stage from which guesses refuse too.}
  max_refusals:
    description: Turns that may be refused on a guess since headway, or by a rule in a row.
    default: {looping: 3, denied: 20}
    fields: {looping: *turns, denied: *turns}
  shadow: {default: false, description: 'If true, allow everything, and only report what would have been done.'}

context:
  made: 0
  tokens: 0
  cost: 0.0
  used: {}  # how often each cap has been
  refusals: {looping: 0, denied: 0}
  refused_turn: {looping: null, denied: null}
  waiting: {}  # the calls at the gate, by id
  current: null  # the phase
  strayed_in: ''  # a phase in which a call was allowed that it does not list
  trouble: ''  # why a loop is hopeless
  cause: ''  # of the stop

events:
  request:
    tool: str
    args: &args {type: any, default: null, kept: false}
    turn: &anything {type: any, default: null}
    id: {default: ''}
  approve: &answer
    id: {type: str, default: null, description: Null is the call that has waited longest.}
    hint: {default: '', description: The person's words for the model.}
  deny: *answer
  cancel: {tool: str, args: *args}
  spend: {tokens: {default: 0, min: 0}, cost: {default: 0.0, min: 0}}
  call:
    tool: str
    args: &text {<<: *args, lenient: true}
    result: *text
    error: {<<: *text, default: false}
    turn: *anything
  prompt:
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
  may_refuse: hopeless != "advise"
  refuses_on_guesses: may_refuse and refuse_from != null
  is_proven: may_refuse and calls.repeated_turns() >= repeats.refuse
  too_soon: may_refuse and active("loops.watching.refusing") and calls.is_too_soon(event.tool, event.args, now, cool_off)
  in_vain: refuses_on_guesses and active("loops.watching.strict") and calls.was_fruitless(event.tool, event.args)
  loop_gets(answer): hopeless == answer and active("loops.hopeless")
  warning: f"You are only repeating earlier calls. More will be refused, unless you wait {duration(cool_off)} between them."
  wait_words: f"keeps giving the same result. Do something else, or wait {duration(cool_off)} and call it again"
  repeat_words: wait_words if too_soon else "has brought nothing new before. Do something else" if in_vain else ""

  # A call is judged by a summary, which has none of its text and so can wait at the gate.
  summary: calls.summary(denied + gated + caps, event.tool, event.args)
  fitting(rules): rules and calls.fitting(rules, event.call)
  spent_caps: '[cap for cap in fitting(caps) if get(used, cap["key"], 0) >= cap["most"]]'
  phase_tools: phases[current].tools + keys(phases[current].next)
  is_outside(name): len(phases) > 0 and name not in phase_tools
  listed: calls.listed_as(event.call["tool"], phase_tools) if phases else null
  way_on: calls.listed_as(event.tool, keys(phases[current].next))
  about(words, why): strip(f"This {event.call['tool']} call {words}. {why}")
  gate_words: about("needs approval", fitting(gated)[0]["why"]) if fitting(gated) else ""
  question: strip(f"{trouble} May the agent go on? {gate_words}") if loop_gets("ask") else gate_words
  oldest: keys(waiting)[0]
  answered: oldest if event.id == null else event.id

  count(call, more):
    - made = max(0, made + more)
    - let before = used
    - for: cap in calls.fitting(caps, call)
      do: used[cap["key"]] = max(0, get(before, cap["key"], 0) + more)
  allow(name):
    - count(event.call, 1)
    - refusals["denied"] = 0
    - strayed_in = current if is_outside(name) else ""
    - emit("allow", id=event.id, message=event.approval or "")
  pay: [tokens += event.tokens, cost += event.cost]
  say(action, id, message):
    - emit("allow" if shadow else action, id=id, message=message, would=action if shadow else null)
  say_stop: ['say("stop", null, cause)']
  advise(message, stage, reach):
    - emit("advise", message=message, stage=stage, calls=reach, would="advise" if shadow else null)
  tally(kind):
    - refusals[kind] += 1 if event.turn == null or event.turn != refused_turn[kind] else 0
    - refused_turn[kind] = event.turn
  refuse(message):
    - tally("denied")
    - if: refusals["denied"] <= max_refusals.denied
      do: say("deny", event.id, message)
      else: send("halt", why=f"Calls were refused {refusals['denied']} times. {message}")
  turn_away(id, message, hint):
    - emit("deny", id=id, message=strip(f"{message} {hint}"))
    - {if: 'waiting[id]["in_loop"]', do: 'send("go_on" if hint else "give_up")'}
    - waiting = without(waiting, id)

type: parallel
states:
  loops:
    description: Advises on what looks like a loop. Refuses only exact repeats, made in haste after a warning.
    on:
      prompt go_on: {description: the counts start afresh, to: watching, internal: true}
    states:
      watching:
        invoke: {machine: tool_loop, private: [doubt, headway, hand_over]}
        description: The detector reads each result.
        entry: calls.forget()
        on:
          call: {description: count exact repeats, do: [calls.count_repeat(cool_off), send("counted")]}
          counted:
            description: '{repeats.waiting} turns have brought nothing new'
            if: may_refuse and calls.idle_turns() >= repeats.waiting
            to: hopeless
            do: trouble = f"{calls.idle_turns()} turns have brought nothing new."
          doubt:
            - description: advise, and refuse on guesses from the stage refuse_from
              if: refuses_on_guesses and event.stage >= refuse_from and not active("loops.watching.strict")
              to: strict
              internal: true
              do: advise(event.why, event.stage, event.calls)
            - {description: advise, do: 'advise(event.why, event.stage, event.calls)'}
        states:
          advising:
            description: A call that repeats itself still runs.
            on:
              counted:
                description: warn, after {repeats.refuse} turns of quick exact repeats
                if: is_proven
                to: refusing
                do: [calls.note_warning(), 'advise(warning, null, calls.in_turns(repeats.refuse))']
          refusing:
            description: A repeated call is refused for {cool_off}.
            on:
              request:
                description: count a repeat that comes too soon
                if: too_soon and not shadow
                do: ['calls.note_refusal(event.turn, now)', send("counted")]
              counted:
                - {description: an outcome is new, if: not is_proven, to: advising}
                - description: '{repeats.hopeless} such turns, with {repeats.ignored} refusals ignored'
                  if: calls.repeated_turns() >= repeats.hopeless and calls.ignored_turns() >= repeats.ignored
                  to: hopeless
                  do: trouble = f"{calls.repeated_turns()} turns only repeated earlier calls, in spite of refusals."
          strict:
            description: A call that seemed to bring nothing is refused.
            entry: refusals["looping"] = 0
            on:
              request: {description: count such a call, if: in_vain, do: [tally("looping"), send("counted")]}
              headway counted:
                description: a call has brought something new, or refuse_from is switched off
                if: '"stage" in event or not refuses_on_guesses'
                to: advising
              counted:
                description: over {max_refusals.looping} turns were refused
                if: refusals["looping"] > max_refusals.looping
                to: hopeless
                do: trouble = f"Calls were refused {refusals['looping']} times, as they had brought nothing new."
              hand_over: {description: the loop has outlasted all advice, to: hopeless, do: trouble = event.why}
      hopeless: {description: 'What the loop gets now: {hopeless}.'}

  agent:
    description: Judges each call by the rules, the phase, the budgets and the calls before it.
    on:
      prompt:
        description: the user has spoken, which ends a stop; budgets last a {budgets_last}
        to: running
        internal: true
        do: {if: budgets_last == "request", do: [made = 0, tokens = 0, cost = 0.0, 'used = {}']}
      cancel: {description: give back what a call that never ran had spent, do: 'count(summary, -1)'}
    states:
      running:
        description: Calls may run.
        entry: refusals["denied"] = 0
        on:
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
          request: {description: look the call up, do: 'send("judge", id=event.id, call=summary, turn=event.turn, loop=repeat_words, approval=null)'}
          call: {description: see what the detector makes of it, do: send("reported")}
          judge reported: {description: a loop is hopeless, if: loop_gets("stop"), to: stopped, do: cause = trouble}
          give_up: {description: a person has given a loop up, if: loop_gets("ask"), to: stopped, do: cause = trouble}
          judge:
            - description: a denied call is refused
              if: fitting(denied)
              do: refuse(about("is not allowed", fitting(denied)[0]["why"]))
            - description: so is one that has reached its cap
              if: spent_caps
              do: refuse(about(f"is over its cap of {spent_caps[0]['most']}", spent_caps[0]["why"]))
            - description: and a repeat, while those are refused
              if: event.loop and not loop_gets("ask")
              do: say("deny", event.id, about(event.loop, ""))
            - description: the budget of calls ({max_calls or no limit}) is spent, or another that has been lowered
              if: out_of_calls or out_of_tokens(0) or out_of_money(0)
              to: stopped
              do: cause = f"The budget of {max_calls} calls is spent." if out_of_calls else "The budget is spent."
            - description: a call that needs a person is held at the gate
              if: event.approval == null and (loop_gets("ask") or fitting(gated)) and (listed or not phases)
              do: send("hold", id=event.id, call=event.call, question=question, in_loop=loop_gets("ask"))
            - description: any other is allowed if the phase lists its tool
              do:
                - let name = listed
                - if: is_outside(name)
                  do: refuse(about(f"is not allowed in the phase {current}", calls.ways_on(phases[current])))
                  else: allow(name)
          halt: {description: 'over {max_refusals.denied} turns in a row were refused', to: stopped, do: cause = event.why}
      stopped:
        description: Says why. Nothing runs until the user speaks.
        entry: say_stop
        on:
          request call approve deny: {description: say stop again, do: say_stop}
          spend: {description: likewise, do: [pay, say_stop]}
          prompt:
            description: likewise, if a budget that lasts is spent
            if: budgets_last == "conversation" and (out_of_tokens(0) or out_of_money(0))
            do: say_stop

  gate:
    description: Holds a call until someone approves or denies it. Silence for {gate_timeout} denies.
    on:
      hold:
        - description: in shadow mode, let it run and report it
          if: shadow
          do: ['count(event.call, 1)', 'say("ask", event.id, event.question)']
        - description: deny it if {max_waiting} are waiting
          if: len(waiting) >= max_waiting
          do: emit("deny", id=event.id, message="Too many calls are waiting for approval.")
        - description: otherwise ask for approval
          to: oversight_gate
          internal: true
          do:
            - let until = waiting[event.id]["until"] if event.id in waiting else now + gate_timeout
            - 'waiting[event.id] = {"call": event.call, "in_loop": event.in_loop, "until": until}'
            - emit("ask", id=event.id, message=event.question)
    states:
      clear: {description: No call is waiting.}
      oversight_gate:
        description: Calls wait until someone decides.
        always: {description: the last has its answer, if: not waiting, to: clear}
        on:
          approve:
            description: that call is judged again, as approved
            if: answered in waiting
            to: oversight_gate
            do:
              - {if: 'waiting[answered]["in_loop"]', do: send("go_on")}
              - send("judge", id=answered, call=waiting[answered]["call"], turn=null, loop="", approval=event.hint)
              - waiting = without(waiting, answered)
          deny:
            description: that call is turned away
            if: answered in waiting
            to: oversight_gate
            do: turn_away(answered, "This call was not approved.", event.hint)
          prompt: {description: none of them can be approved any more, to: clear, do: 'waiting = {}'}
        after:
          waiting[oldest]["until"] - now if waiting else null:
            description: a call that has waited {gate_timeout} is turned away
            to: oversight_gate
            do: turn_away(oldest, f"Nobody approved this call within {duration(gate_timeout)}.", "")

  phase:
    description: Limits the tools to those of the phase, if there are any phases.
    on:
      call:
        description: a tool that leads on has succeeded
        if: phases and not event.error and way_on != null
        pick: phases[current].next[way_on]
        internal: true
    states:
      row:
        each: phases or ["any_tool"]
        description: The agent is in this phase.
        entry: current = row.name

formerly:
  states: {phase: phase}  # A run whose phase is not in the table goes on from the first.

promises:
  tools_stay_in_their_phase: {never: strayed_in == current}
  calls_stay_in_budget: {never: max_calls != null and made > max_calls and not shadow}
  spent_tokens_stop_it: {never: active("agent.running") and out_of_tokens(0)}
  spent_money_stops_it: {never: active("agent.running") and out_of_money(0)}
  nothing_runs_once_stopped: {never: active("agent.stopped") and emitted("allow") and not shadow}
