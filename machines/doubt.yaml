# yaml-language-server: $schema=../schemas/machine.schema.json
machine: doubt
description: >-
  When the world resists, doubt the execution, then the method, then the assumptions. Never push
  harder.
plugins: [deviation, diagnose]
include: parts/failure_modes.yaml

params:
  subject: {default: the object, description: The one thing that this run acts on and learns about.}
  escalate_below: {default: 0.1, min: 0, max: 1, description: Less of the expected change escalates.}
  tolerance: {default: 0.1, min: 0, max: 0.99, description: A miss by this share still succeeds.}
  noise: {default: 0.0, min: 0, description: A miss by this distance still succeeds.}
  force: {default: 20.0, min: 0, description: The force of every try at every stage.}
  force_limit: {default: 25.0, min: 0, description: The Class B limit. It caps `force`.}
  adjustments: [as planned, adjust the grip, adjust the angle]
  variations: [change the method, change the order of steps, clear obstructions]
  questions:
    - Does it work the way I think it does?
    - Is something hidden holding it?
    - Can this be done at all?
  max_retries: {default: 3, min: 1, description: Tries in stage 1.}
  max_variations: {default: 3, min: 1, description: Tries in stage 2.}
  max_audits: {default: 3, min: 1, description: Questions in stage 3.}
  max_revisions: {default: 2, min: 0, description: Fresh starts with a revised belief.}
  max_approvals: {default: 1, min: 0, description: Fresh starts that the gate may grant.}
  retry_timeout: {default: 30s, min: 0}
  variation_timeout: {default: 1min, min: 0}
  audit_timeout: {default: 2min, min: 0}
  gate_timeout: {default: 1h, min: 0}

context:
  tries: 0  # in this stage
  revisions: 0
  approvals: 0
  effort: 0.0  # the force that the host is allowed right now
  damaged: false
  action: ""
  belief: ""
  symptoms: []
  diagnosis: null
  tried: []
  doubted: []
  learned: ""

events:
  result:
    expected: any
    observed: {type: any, default: null}
  damage:
    what: {default: cause unknown}
  revised:
    belief: str
  uncertain:
    symptoms: {type: any, default: []}
  risky:
    why: {default: high value or irreversible}
  approve:
  deny:

define:
  share: deviation.share(event.expected, event.observed)
  worked: deviation.miss(event.expected, event.observed, noise) <= tolerance
  may_ask: approvals < max_approvals
  advice: get(get(failure_modes, diagnosis, {}), "advice", "")
  note:
    - 'tried += [{"action": action, "share": share}]'
  begin(what):
    - tries = 0
    - doubted += [what]
  ask(request, options):
    - action = options[tries % len(options)]
    - tries += 1
    - effort = min(force, force_limit)
    - emit(request, action=action, number=tries, force=effort, belief=belief)
  retry:
    - ask("attempt", adjustments)
  vary:
    - ask("variation", variations)
  audit:
    - ask("audit", questions)
  learn(fact):
    - 'learned = strip(f"{subject}: {fact}")'
  conclude(result):
    - effort = 0.0
    - emit("outcome", result=result, tried=tried, doubted=doubted, diagnosis=diagnosis, learned=learned)

on:
  damage:
    to: halted
    do: [damaged = true, 'learn(f"damaged ({event.what})")']

states:
  physical_retry:
    description: Stage 1. Same method, adjusted.
    entry: [begin("execution"), retry]
    on:
      result:
        - {if: worked, to: succeeded, do: note}
        - {if: share >= escalate_below and tries < max_retries, do: [note, retry]}
        - {to: logical_variation, do: note}
    after:
      retry_timeout: logical_variation

  logical_variation:
    description: Stage 2. Same goal, other methods.
    entry: [begin("method"), vary]
    on:
      result:
        - {if: worked, to: succeeded, do: note}
        - {if: tries < max_variations, do: [note, vary]}
        - {to: assumption_audit, do: note}
    after:
      variation_timeout: assumption_audit

  assumption_audit:
    description: Stage 3. Is the task what it seems?
    entry: [begin("assumptions"), audit]
    on:
      revised:
        - if: revisions < max_revisions
          to: physical_retry
          do: [revisions += 1, belief = event.belief]
        - to: failure_library
      uncertain: {to: failure_library, do: symptoms = event.symptoms}
      risky:
        - {if: may_ask, to: oversight_gate, do: learn(event.why)}
        - {to: gave_up, do: learn(event.why)}
      result:  # of a probe
        - {if: worked, to: succeeded, do: note}
        - {if: tries < max_audits, do: [note, audit]}
        - {to: failure_library, do: note}
      error: {to: gave_up, do: 'learn(f"the audit failed ({event.message})")'}
    after:
      audit_timeout: failure_library

  failure_library:
    description: Do the symptoms fit a known failure?
    entry:
      - diagnosis = diagnose(symptoms, failure_modes)
      - learn(f"{diagnosis}. {advice}" if diagnosis else "resists for no known reason")
    always:
      - {if: diagnosis != null, to: diagnosed}
      - {if: may_ask, to: oversight_gate}
      - to: gave_up

  oversight_gate:
    description: Hands off until someone decides. Silence denies.
    entry:
      - effort = 0.0
      - emit("oversight", why=learned)
    on:
      approve: {to: physical_retry, do: approvals += 1}
      deny: denied
    after:
      gate_timeout: denied

  succeeded:
    type: final
    entry:
      - learn(f"worked ({belief}; {action})" if belief else f"worked ({action})")
      - conclude("succeeded")
  diagnosed: {type: final, entry: conclude("diagnosed")}
  denied: {type: final, entry: conclude("denied")}
  gave_up: {type: final, entry: conclude("gave_up")}
  halted: {type: final, entry: conclude("halted")}

promises:
  always_ends:
    ends: true
  never_acts_after_damage:
    never: damaged and (effort > 0 or not active("halted"))
  force_stays_in_class_b:
    never: effort > force_limit
  hands_off_at_the_gate:
    never: active("oversight_gate") and effort > 0
  revisions_are_limited:
    never: revisions > max_revisions or approvals > max_approvals
