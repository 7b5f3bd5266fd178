# yaml-language-server: $schema=../schemas/machine.schema.json
machine: escalation
description: Tiers of concern. It goes up at once, and comes down only when things stay better.
main_params: [tiers, hysteresis, hold]
gives: [tiers, current, place, rank, tier_at, lowest_confidence]  # to the watchdog, of which it is a part

params:
  tiers:
    description: A row for each tier. To put a tier off, lower the floor of the calmer one before it.
    default:
      NONE:                {floor: 80, severities: [NONE],     check_every: 10s,   actions: [continue_normal]}
      ENHANCED_MONITORING: {floor: 60, severities: [LOW],      check_every: 5s,    actions: [increase_check_frequency, log_verbose]}
      PLAN_SIMPLIFICATION: {floor: 40, severities: [MEDIUM],   check_every: 2s,    actions: [simplify_strategy, force_progress]}
      EMERGENCY_PROTOCOL:  {floor: 20, severities: [HIGH],     check_every: 1s,    actions: [activate_failsafe, attempt_recovery]}
      RESET_CONDITION:     {floor: 0,  severities: [CRITICAL], check_every: 500ms, actions: [full_reset, reload_checkpoint]}
    rows:
      floor: {min: 0, max: 100, description: Confidence below this leads to the next tier.}
      severities: {default: [], each: {choices: &severities [NONE, LOW, MEDIUM, HIGH, CRITICAL]}}
      check_every: {type: duration, min: 1ms, description: How often the agent should be checked.}
      actions: {each: str}
    row_rules:
      No two tiers share a floor, or one would never be reached: sum(other.floor == row.floor for other in values(tiers)) == 1
      A tier with a lower floor must not be for milder severities: >-
        all(mildest(row) <= mildest(other) for other in values(tiers) if other.floor < row.floor and other.severities)
  hysteresis: {default: 5, type: float, min: 0, max: 100, description: Points above a floor to come down.}
  hold: {default: 30s, description: How long things must look better before it comes down.}
  start: {default: null, type: str, choices: {of: tiers}, description: The tier at the start; null is the calmest.}
  highest: {default: null, type: str, choices: {of: tiers}, description: No higher tier is asked for; null is the top.}

context: {current: "", level: 0}
events:
  assess:
    confidence: {type: float, min: 0, max: 100}
    severity: {default: NONE, choices: *severities}
    limit: {default: CRITICAL, choices: *severities, description: Go no higher than its tier.}
emits:
  tier: {name: str, level: int, check_every: duration, actions: list}

define:
  place: 'get({row.name: row.place for row in rows("tier")}, current, level)'  # by name, since a reload may add or remove rows
  rank: '{"NONE": 0, "LOW": 1, "MEDIUM": 2, "HIGH": 3, "CRITICAL": 4}'
  mildest(row): min([rank[each] for each in row.severities] or [0])
  # A severity leads to the highest tier that is for it, or for a milder one.
  levels_up_to(severity): '[row.place for row in rows("tier") if 0 < mildest(row) <= rank[severity]]'
  level_for: '{severity: max(levels_up_to(severity) or [0]) for severity in rank}'
  top: max(row.place for row in rows("tier") if highest in [null, row.name])
  allowed: top if event.limit == "CRITICAL" else min(top, level_for[event.limit])
  # Full confidence clears every floor, however wide the margin.
  floors_missed(margin): sum(event.confidence < min(row.floor + margin, 100) for row in values(tiers))
  wanted(margin): min(max(floors_missed(margin), level_for[event.severity]), allowed)
  # For the watchdog, by the rank of its worst anomaly: confidence drains into no tier for worse ones, nor into CRITICAL's.
  barred(worst): max([-1] + [row.floor for row in values(tiers) if mildest(row) > worst or "CRITICAL" in row.severities])
  lowest_confidence: '[min([100] + [row.floor for row in values(tiers) if row.floor > barred(worst)]) for worst in values(rank)]'
  tier_at(number): rows("tier")[min(number, len(tiers) - 1)]

initial: {pick: start or 0}
on:
  assess:
    - description: Up at once, if confidence is below the tier's range or the severity is a higher tier's.
      if: wanted(0) > place
      pick: wanted(0)
      internal: true
    - description: Down after {hold} with confidence {hysteresis} points above the range, and a milder severity.
      if: wanted(hysteresis) < place
      for: hold
      pick: wanted(hysteresis)
      internal: true

states:
  tier:
    each: tiers
    order: -tier.floor
    description: '{tier.floor} ≤ confidence < {tier.previous.floor or ∞}'
    entry:
      - current = tier.name
      - level = tier.place
      - emit("tier", name=tier.name, level=level, check_every=tier.check_every, actions=tier.actions)

promises:
  always_recovers: {description: From any tier it can get to any other., can_always_reach: tier, alone: true}
