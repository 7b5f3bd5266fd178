# yaml-language-server: $schema=../schemas/machine.schema.json
machine: escalation
description: Tiers of concern. It goes up at once, and comes down only when things stay better.

params:
  tiers:
    description: A row for each tier. The lower its floor, the higher the tier.
    default:
      NONE:                {floor: 80, severities: [],         check_every: 10s,   actions: [continue_normal]}
      ENHANCED_MONITORING: {floor: 60, severities: [LOW],      check_every: 5s,    actions: [increase_check_frequency, log_verbose]}
      PLAN_SIMPLIFICATION: {floor: 40, severities: [MEDIUM],   check_every: 2s,    actions: [simplify_strategy, force_progress]}
      EMERGENCY_PROTOCOL:  {floor: 20, severities: [HIGH],     check_every: 1s,    actions: [activate_failsafe, attempt_recovery]}
      RESET_CONDITION:     {floor: 0,  severities: [CRITICAL], check_every: 500ms, actions: [full_reset, reload_checkpoint]}
    rows:
      floor: {min: 0, max: 100, description: The least confidence that stays in this tier.}
      severities: {default: [], each: {choices: &severities [NONE, LOW, MEDIUM, HIGH, CRITICAL]}}
      check_every: {min: 1ms, description: How often the agent should be checked.}
      actions: {each: str}
    row_rules:
      A tier that shares its floor needs a severity, or it is never reached: >-
        row.severities or highest or row == [other for other in values(tiers) if other.floor == row.floor][0]
      A tier with a lower floor must not be for milder severities: >-
        all(min(rank[s] for s in row.severities) <= max(rank[s] for s in other.severities)
        for other in values(tiers) if other.floor < row.floor and row.severities and other.severities)
  hysteresis: {default: 5, type: float, min: 0, max: 100, description: Points above a floor to come down.}
  hold: {default: 30s, description: How long things must look better before it comes down.}
  start: {default: null, type: str, choices: {of: tiers}, description: The tier at the start; null is the calmest.}
  highest: {default: null, type: str, choices: {of: tiers}, description: No higher tier is asked for; null is the top.}

context: {level: 0}

events:
  assess:
    confidence: {type: float, min: 0, max: 100}
    severity: {default: NONE, choices: *severities}
    limit: {default: CRITICAL, choices: *severities, description: Go no higher than its tier.}
emits:
  tier: {name: str, level: int, check_every: duration, actions: list}

define:
  rank: '{"NONE": 0, "LOW": 1, "MEDIUM": 2, "HIGH": 3, "CRITICAL": 4}'
  naming(severity): '[row.place for row in rows("tier") if severity in row.severities]'
  # A severity that no tier names shares the tier of a milder one.
  level_for: >-
    {severity: max(naming(severity) or [0] + [place for milder in rank if rank[milder] < rank[severity]
    for place in naming(milder)]) for severity in rank}
  top: max(row.place for row in rows("tier") if highest in [null, row.name])
  allowed: top if event.limit == "CRITICAL" else min(top, level_for[event.limit])
  # Full confidence clears every floor, however wide the margin.
  floors_missed(margin): sum(event.confidence < min(row.floor + margin, 100) for row in values(tiers))
  wanted(margin): min(max(floors_missed(margin), level_for[event.severity]), allowed)

initial: {pick: start or 0}
on:
  assess:
    - description: >-
        ↑ Up at once, by as many tiers as it takes, if confidence is below the tier's range or the severity is
        a higher tier's. The worse of the two counts. Never above {highest or the top tier}, or the event's limit.
      if: wanted(0) > level
      pick: wanted(0)
    - description: >-
        ↓ Down only after {hold} in which every assessment was better: confidence at least {hysteresis} points
        above the top of the tier's range, and a milder severity. It goes straight to the calmest tier that the last allows.
      if: wanted(hysteresis) < level
      for: hold
      pick: wanted(hysteresis)

states:
  tier:
    each: tiers
    order: -tier.floor
    description: Confidence {tier.floor} to {tier.previous.floor or 100}. Check every {tier.check_every}.
    entry:
      - level = tier.place
      - emit("tier", name=tier.name, level=level, check_every=tier.check_every, actions=tier.actions)

promises:
  always_recovers:
    description: From any tier it can get to any other, the calmest and the top included.
    can_always_reach: tier
