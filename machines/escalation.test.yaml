# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: escalation.yaml

scenarios:
  each floor is the least confidence of its tier:
    - emits: {tier: {name: NONE, check_every: 10s}}
    - {send: {assess: {confidence: 80}}, states: NONE, emits: []}
    - {send: {assess: {confidence: 79}}, states: ENHANCED_MONITORING}
    - {send: {assess: {confidence: 59}}, states: PLAN_SIMPLIFICATION}
    - {send: {assess: {confidence: 39}}, states: EMERGENCY_PROTOCOL}
    - send: {assess: {confidence: 19}}
      emits: {tier: {name: RESET_CONDITION, level: 4, check_every: 500ms}}

  severity alone can raise the tier, past those between:
    - send: {assess: {confidence: 100, severity: HIGH}}
      emits: {tier: {name: EMERGENCY_PROTOCOL}}

  a limit holds it down:
    - send: {assess: {confidence: 0, limit: MEDIUM}}
      states: PLAN_SIMPLIFICATION

  it comes down once things have looked better for the hold:
    - send: [&bad {assess: {confidence: 30}}, &good {assess: {confidence: 100}}]
    - {wait: 29s, send: *good, states: EMERGENCY_PROTOCOL}
    - {wait: 1s, send: *good, states: NONE}

  a relapse starts the hold again:
    - send: [*bad, *good]
    - {wait: 20s, send: [*bad, *good]}
    - {wait: 20s, send: *good, states: EMERGENCY_PROTOCOL}

  just above the floor is not enough to come down:
    - send: {assess: {confidence: 70}}
    - {send: {assess: {confidence: 84}}, wait: 1min, repeat: 5, emits: []}
    - {send: {assess: {confidence: 85}}, wait: 30s, repeat: 2, states: NONE}

  it can start in any tier:
    params: {start: PLAN_SIMPLIFICATION}
    steps:
      - {states: PLAN_SIMPLIFICATION, context: {level: 2}}

  a row says what leads to its tier, and what the tier asks for:
    params:
      tiers: {NONE: {floor: 90}, ENHANCED_MONITORING: {check_every: 1min, actions: [look]}, PLAN_SIMPLIFICATION: {severities: []}}
    steps:
      - {send: {assess: {confidence: 85}}, emits: {tier: {name: ENHANCED_MONITORING, check_every: 1min, actions: [look]}}}
      - {send: {assess: {confidence: 85, severity: MEDIUM}}, emits: []}

  with no hysteresis and no hold, it follows each assessment:
    params: {hysteresis: 0, hold: 0s}
    steps:
      - {send: [*bad, {assess: {confidence: 80}}], states: NONE}
