# yaml-language-server: $schema=../schemas/machine.schema.json
machine: doubt
description: >-
  When the world resists, doubt the execution, then the method, then the assumptions. Never push
  harder.
plugins: [deviation, diagnose]
include: parts/failure_modes.yaml

params:
  subject: {default: the object, description: The one thing that this run acts on and learns about.}
  known:
    description: The lesson of an earlier run. It counts only if it is about this subject.
    fields:
      version: {default: 1, min: 1, max: 1}
      subject: {default: ''}
      result: {default: succeeded}
      diagnosis: {default: null, type: str}
      belief: {default: ''}
      action: {default: '', description: What worked.}
      learned: {default: ''}
    default: {}
  escalate_below: {default: 0.1, min: 0, max: 1, description: Less of the expected change escalates.}
  tolerance: {default: 0.1, min: 0, max: 0.99, description: A miss by this share still succeeds.}
  noise: {default: 0.0, min: 0, description: A miss by this distance still succeeds.}
  force: {default: 20.0, min: 0, description: The most force that any try may use.}
  force_limit: {default: 25.0, min: 0, description: The safety limit (Class B). It caps the force.}
  ease_off: {default: 0.0, min: 0, max: 0.9, description: Each retry in stage 1 sheds this share of its force.}
  adjustments:
    description: What stage 1 asks for, in turn.
    default: [as planned, adjust the grip, adjust the angle]
    each: str
  variations:
    description: What stage 2 asks for, in turn.
    default: [change the method, change the order of steps, clear obstructions]
    each: str
  questions:
    description: What stage 3 asks, in turn.
    default:
      - Does it work the way I think it does?
      - Is something hidden holding it?
      - Can this be done at all?
    each: str
  max_retries: {default: 3, min: 1, description: Tries in stage 1.}
  max_variations: {default: 3, min: 1, description: Tries in stage 2.}
  max_audits: {default: 3, min: 1, description: Questions in stage 3.}
  max_revisions: {default: 2, min: 0, description: Fresh starts with a revised belief.}
  max_approvals: {default: 1, min: 0, description: Fresh starts that the gate may grant.}
  retry_timeout: {default: 30s, description: Time for all of stage 1.}
  variation_timeout: {default: 1min, description: Time for all of stage 2.}
  audit_timeout: {default: 2min, description: Time for all of stage 3.}
  gate_timeout: {default: 1h, description: Silence at the gate for this long denies.}
main_params: [subject, force, force_limit, tolerance, max_retries, failure_modes]

context:
  tries: 0  # in this stage
  revisions: 0
  approvals: 0
  effort: 0.0  # the force that the host is allowed right now
  damaged: false
  belief: ""
  symptoms: []
  diagnosis: null
  tried: []
  doubted: []
  learned: ""

events:
  result:
    expected: {type: any, description: A number or a vector.}
    observed: {type: any, default: null, description: In the same units. Null is no reading.}
    late: {default: false, description: The stage's time ran out during this try.}
  damage:
    what: {default: cause unknown}
  revised:
    belief: {default: a revised belief}
  uncertain:
    symptoms: {default: []}
  risky:
    why: {default: high value or irreversible}
  approve:
  deny:
emits:
  attempt: &trial {action: str, number: int, force: float, belief: str, approved: bool}
  variation: *trial
  audit: *trial
  oversight: {why: str}
  outcome: {result: str, tried: list, doubted: list, diagnosis: any, learned: str}

define:
  share: deviation.share(event.expected, event.observed)
  worked: deviation.miss(event.expected, event.observed, noise) <= tolerance
  minor_deviation: share >= escalate_below
  may_try(limit): tries < limit and not event.late
  action: tried[-1]["action"]
  full_force: min(force, force_limit)
  remembered: known.subject == subject
  explained: known.result == "diagnosed"
  failed: known.result != "succeeded"
  best_first(options): >-
    [known.action] + [each for each in options if each != known.action]
    if remembered and known.action in options else options
  advice: get(get(failure_modes, diagnosis, {}), "advice", "")

  begin(what):
    - tries = 0
    - symptoms = []
    - doubted += [what]
  ask(request, options, strength):
    - 'tried += [{"action": options[tries % len(options)] if options else "again", "share": null}]'
    - tries += 1
    - effort = min(strength, full_force)
    - emit(request, action=action, number=tries, force=effort, belief=belief, approved=approvals > 0)
  retry:
    - ask("attempt", best_first(adjustments), effort * (1 - ease_off) if tries else full_force)
  vary:
    - ask("variation", best_first(variations), full_force)
  audit:
    - ask("audit", questions, full_force)
  note:
    - tried[-1]["share"] = share
  learn(fact):
    - 'learned = strip(f"{subject}: {fact}")'
  look_up:
    - diagnosis = diagnose(symptoms, failure_modes)
    - learn(f"{diagnosis}. {advice}" if diagnosis else "resists for no known reason")
  learn_what_worked:
    - learn(f"worked ({belief}; {action})" if belief else f"worked ({action})")
  conclude(result):
    - effort = 0.0
    - emit("outcome", result=result, tried=tried, doubted=doubted, diagnosis=diagnosis, learned=learned)

on:
  damage:
    description: Something broke.
    to: halted
    do: [damaged = true, 'learn(f"damaged ({event.what})")']

states:
  recalling:
    description: What is already known of this subject?
    always:
      - {description: Nothing., if: not remembered, to: physical_retry}
      - {description: Why it fails., if: explained, to: diagnosed, do: [learned = known.learned, diagnosis = known.diagnosis]}
      - {description: It failed before., if: failed, to: referral, do: learned = known.learned}
      - description: Another method worked.
        if: known.action in variations
        to: logical_variation
        do: belief = known.belief
      - {description: It worked before., to: physical_retry, do: belief = known.belief}

  physical_retry:
    description: Stage 1. Same method, adjusted. Here and later, force stays within {force} (its limit is {force_limit}).
    entry: [begin("execution"), retry]
    on:
      result:
        - &worked {description: It worked., if: worked, to: succeeded, do: note}
        - description: At least {escalate_below} of the expected change. Try again, up to {max_retries} tries in all.
          if: minor_deviation and may_try(max_retries)
          do: [note, retry]
        - description: Less than {escalate_below} of the expected change, or the tries are used up.
          to: logical_variation
          do: note
    after:
      retry_timeout: logical_variation

  logical_variation:
    description: Stage 2. Same goal, other methods.
    entry: [begin("method"), vary]
    on:
      result:
        - *worked
        - description: Try the next method, up to {max_variations} in all.
          if: may_try(max_variations)
          do: [note, vary]
        - {description: The methods are used up., to: assumption_audit, do: note}
    after:
      variation_timeout: assumption_audit

  assumption_audit:
    description: Stage 3. Is the task what it seems?
    entry: [begin("assumptions"), audit]
    on:
      revised:
        - description: Start afresh with the new belief, up to {max_revisions} times.
          if: revisions < max_revisions
          to: physical_retry
          do: [revisions += 1, belief = event.belief]
        - {description: The fresh starts are used up., to: failure_library}
      uncertain: {description: The agent can't tell., to: failure_library, do: symptoms = event.symptoms}
      risky: {description: Too much is at stake., to: referral, do: learn(event.why)}
      result:  # of a probe
        - *worked
        - description: Ask the next question, up to {max_audits} in all.
          if: may_try(max_audits)
          do: [note, audit]
        - {description: The questions are used up., to: failure_library, do: note}
      error:  # a library that is down must not leave the run here for ever
        description: The audit itself failed.
        to: referral
        do: learn(f"the audit failed ({event.message})")
    after:
      audit_timeout: failure_library

  failure_library:
    description: Do the symptoms fit a known failure?
    entry: look_up
    always:
      - {description: 'Yes.', if: diagnosis, to: diagnosed}
      - {description: 'No.', to: referral}

  referral:
    description: Ask a person, but not again and again.
    always:
      - description: An approval is left, of {max_approvals} in a run.
        if: approvals < max_approvals
        to: oversight_gate
      - {description: None is left., to: gave_up}

  oversight_gate:
    description: Hands off until someone decides. Silence denies.
    entry:
      - effort = 0.0
      - emit("oversight", why=learned)
    on:
      approve: {description: Start afresh., to: physical_retry, do: approvals += 1}
      deny: denied
    after:
      gate_timeout: denied

  succeeded: {description: It keeps what worked., type: final, entry: [learn_what_worked, conclude("succeeded")]}
  diagnosed: {description: It names the cause., type: final, entry: conclude("diagnosed")}
  denied: {description: It may not go on., type: final, entry: conclude("denied")}
  gave_up: {description: Nobody is asked again., type: final, entry: conclude("gave_up")}
  halted: {description: Nothing more is tried., type: final, entry: conclude("halted")}

promises:
  always_ends:
    ends: true
  never_acts_after_damage:
    never: damaged and (effort > 0 or not active("halted"))
  force_stays_in_class_b:
    never: effort > force_limit
  force_never_grows:
    never: effort > force
  hands_off_at_the_gate:
    never: active("oversight_gate") and effort > 0
  fresh_starts_are_limited:
    never: revisions > max_revisions or approvals > max_approvals
