# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: doubt.yaml
params: {subject: drawer 3}

scenarios:
  a minor deviation is retried with no more force:
    - emits: {attempt: {action: as planned, force: 20}}
    - send: &halfway {result: {expected: 50, observed: 25}}
      states: physical_retry
      emits: {attempt: {action: adjust the grip, number: 2, force: 20}}
    - send: &opened {result: {expected: 50, observed: 49}}
      states: succeeded
      context: {learned: "drawer 3: worked (adjust the grip)", doubted: [execution]}

  under a tenth of the expected change escalates at once:
    - send: &stuck {result: {expected: 50, observed: 4.9}}
      states: logical_variation
      emits: {variation: {action: change the method, force: 20}}
    - send: *opened
      states: succeeded

  every stage has its limit of tries:
    - {send: *halfway, repeat: 3, states: logical_variation}
    - {send: *halfway, repeat: 3, states: assumption_audit}
    - {send: *halfway, repeat: 2, states: assumption_audit}
    - {send: *halfway, states: oversight_gate}

  every stage has its timeout, and silence at the gate denies:
    - {wait: 30s, states: logical_variation}
    - {wait: 1min, states: assumption_audit}
    - {wait: 2min, states: oversight_gate}
    - {wait: 1h, states: denied, emits: {outcome: {result: denied}}}

  a revised belief starts again, but not for ever:
    params: {max_revisions: 1}
    steps:
      - &to_the_audit {send: *stuck, repeat: 4, states: assumption_audit}
      - send: {revised: {belief: it slides sideways}}
        states: physical_retry
        emits: {attempt: {number: 1, belief: it slides sideways}}
      - *to_the_audit
      - send: {revised: {belief: it swings}}
        states: oversight_gate

  a probe may turn out to work:
    - *to_the_audit
    - {send: *opened, states: succeeded}

  symptoms are looked up in the library:
    - *to_the_audit
    - send: {uncertain: {symptoms: [has play, stops hard]}}
      states: diagnosed
      emits: {outcome: {diagnosis: locked, doubted: [execution, method, assumptions]}}

  a library that is down sends the case to the gate:
    stubs: {diagnose: {raises: no connection}}
    steps:
      - *to_the_audit
      - {send: uncertain, states: oversight_gate}

  a risky case waits at the gate, which is asked only once:
    - *to_the_audit
    - send: {risky: {why: an heirloom}}
      emits: {oversight: {why: "drawer 3: an heirloom"}}
      context: {effort: 0}
    - send: approve
      emits: {attempt: {approved: true}}
    - *to_the_audit
    - {send: risky, states: gave_up}

  the gate may say no:
    - *to_the_audit
    - {send: [risky, deny], states: denied}

  damage halts it:
    - send: {damage: {what: a crack}}
      done: true
      emits: {outcome: {result: halted, learned: "drawer 3: damaged (a crack)"}}

  the safety limit caps the force:
    params: {force: 90}
    steps:
      - emits: {attempt: {force: 25}}

  stage 1 may ease off, and stage 2 has the full force again:
    params: {ease_off: 0.25, force: 40}
    steps:
      - emits: {attempt: {force: 25}}
      - {send: *halfway, emits: {attempt: {force: 18.75}}}
      - {send: *stuck, emits: {variation: {force: 25}}}

  a drawer known to be locked is not fought again:
    params: {known: {subject: drawer 3, result: diagnosed, diagnosis: locked}}
    steps:
      - {states: diagnosed, context: {tried: [], diagnosis: locked}}

  what was damaged is not touched without approval:
    params: {known: {subject: drawer 3, result: halted, learned: it broke}}
    steps:
      - {states: oversight_gate, emits: {oversight: {why: it broke}}}
      - {send: approve, states: physical_retry}

  the variation that worked comes first:
    params: {known: {subject: drawer 3, action: clear obstructions}}
    steps:
      - {states: logical_variation, emits: {variation: {action: clear obstructions}}}
      - {send: *stuck, emits: {variation: {action: change the method}}}

  so do the adjustment and the belief:
    params: {known: {subject: drawer 3, action: adjust the angle, belief: it sags}}
    steps:
      - emits: {attempt: {action: adjust the angle, belief: it sags}}

  a wider tolerance takes a near miss:
    params: {tolerance: 0.5}
    steps: [{send: *halfway, states: succeeded}]

  fewer retries end stage 1 sooner:
    params: {max_retries: 1}
    steps: [{send: *halfway, states: logical_variation}]

  a lower safety limit caps the usual force:
    params: {force_limit: 10}
    steps: [{emits: {attempt: {force: 10}}}]

  a row adds a failure mode:
    params: {failure_modes.frozen: {signs: [cold], advice: Thaw it.}}
    steps:
      - *to_the_audit
      - {send: {uncertain: {symptoms: [cold]}}, context: {learned: "drawer 3: frozen. Thaw it."}}
