machine: watchdog.yaml

scenarios:
  a frozen agent gets each break-out in turn, and only then a reset:
    - send: &still {observe: {mode: walk, progress: here}}
      wait: 5s
      repeat: 44
      states: [advancing, calm]
    - {send: *still, wait: 5s}
    - states: [frozen, breaking_out]
      emits_include:
        - anomaly: {type: no_headway, severity: HIGH, value: 225, threshold: 225}
        - action: {action: break_out_standard}
        - tier: {name: PLAN_SIMPLIFICATION}
    - wait: 3min
      emits_include:
        - action: {action: break_out_aggressive}
        - tier: {name: EMERGENCY_PROTOCOL}
        - action: {action: break_out_immediate}
        - action: {action: force_break_out}
    - wait: 1min
      states: beyond_help
    - wait: 7min
      states: silent
      emits_include:
        - anomaly: {type: no_headway, severity: CRITICAL}
        - action: {action: full_reset}
    - wait: 9h
      emits_include:
        - anomaly: {type: cumulative_hour}
        - anomaly: {type: stickiness}
        - anomaly: {type: cumulative_session}
        - anomaly: {type: cumulative_day, severity: HIGH}
    - send: [{observe: {mode: walk, progress: there}}, {observe: {mode: walk, progress: there}}]
      wait: 15s
      states: [observed, advancing, calm]
      emits_include: {cleared: {type: no_headway}}

  going round a few values is a stall, and a restart ends it:
    - send: [{observe: {mode: walk, progress: 1}}, {observe: {mode: walk, progress: 2}}]
      wait: 5s
      repeat: 42
      states: [circling, breaking_out]
    - send: restart
      states: [between_stays, unknown, calm]
      context: {tiers.tier: NONE, tiers.confidence: 100}
      emits_include: [{stay: {reason: manual}}, {cleared: {type: no_headway}}]

  known ground is a stall in the end, until the values stop coming:
    params: {loop_visits: 1000}
    steps:
      - send: [{observe: {mode: walk, progress: 1}}, {observe: {mode: walk, progress: 2}}]
        wait: 10s
        repeat: 46
        states: barren
      - send: &blind {observe: {mode: walk}}
        wait: 10s
        repeat: 15
        states: unknown

  an agent that stops giving values is judged by length again:
    - send: {observe: {mode: walk, progress: 1}}
    - {wait: 2s, send: [{observe: {mode: walk, progress: 2}}, {observe: {mode: walk, progress: 3}}]}
    - wait: 15s
      states: advancing
    - {send: *blind, wait: 10s, repeat: 20}
    - states: unknown

  a second value that is the same, long after the first, is no headway:
    - {send: *still, wait: 15min}
    - send: *still
      states: [unknown, stuck]
      emits_exclude: cleared
    - {send: *still, wait: 15min, repeat: 8}
    - states: [frozen, stuck]
      emits_include: {anomaly: {type: no_headway}}

  a slow agent has its eight rows before its first step too:
    - {send: *still, wait: 1min, repeat: 7, emits_exclude: {anomaly: {type: no_headway}}}
    - {send: *still, wait: 1min, emits_include: {anomaly: {type: no_headway}}}

  progress values that excuse an overdue stay end its anomaly for good:
    - {send: *blind, wait: 15min}
    - send: [{observe: {mode: walk, progress: 1}}, {observe: {mode: walk, progress: 2}}]
      wait: 1min
      states: [advancing, calm]
      emits_include: {cleared: {type: duration}}
      emits_exclude: anomaly

  without progress values, a long stay is an anomaly, and is not learned:
    - send: {game_state: {has_dialog: true}}
      context: {stay.name: DIALOG/NPC_SHORT}
    - wait: 20min
      emits_include:
        - anomaly: {type: duration, severity: MEDIUM}
        - anomaly: {type: duration, severity: HIGH}
        - anomaly: {type: duration, severity: CRITICAL}
    - send: *blind
      emits_include: {cleared: {type: duration}}
      context: {stay.excess: 0}
    - wait: 10s
      send: {restart: {reason: natural}}
      calls: {profiles.learn: [WALK, 10]}

  two modes that alternate quickly:
    - send: {observe: {mode: start}}
    - wait: 10s
      send: [{observe: {mode: talk}}, {observe: {mode: walk}}]
      repeat: 16
      emits_include:
        - anomaly: {type: oscillation, severity: HIGH}
        - anomaly: {type: switch_rate}

  three modes that come round:
    - send: {observe: {mode: start}}
    - wait: 30s
      send: [{observe: {mode: a}}, {observe: {mode: b}}, {observe: {mode: c}}]
      repeat: 7
      emits_include: {anomaly: {type: repetition, severity: HIGH}}

  stays that run long are a trend:
    params: {trend_limits: {LOW: 1}}
    steps:
      - send: {observe: {mode: menu}}
        wait: 4min
      - send: *blind
        emits_include: {anomaly: {type: trend, severity: LOW}}

  a slow-down asks for no break-out:
    stubs: {headway.slowdown: 2}
    steps:
      - {send: *still, wait: 5s, repeat: 4}
      - states: calm
        emits_include: [{anomaly: {type: slowdown, value: 100}}, {tier: {name: ENHANCED_MONITORING}}]

  a budget runs out on time:
    params: {cumulative_limit: 20s}
    steps:
      - {send: *blind, wait: 19s, emits_exclude: anomaly}
      - wait: 1s
        emits_include: [{anomaly: {type: cumulative_limit}}, {action: {action: force_break_out}}]

  a budget forces its break-out even while the agent makes headway:
    params: {cumulative_limit: 20s}
    steps:
      - send: [*still, {observe: {mode: walk, progress: there}}]
        wait: 5s
        repeat: 6
        states: [advancing, calm]
        emits_include: {action: {action: force_break_out}}

  a break-out that is followed by headway has worked:
    - {send: *still, wait: 10s, repeat: 24, states: breaking_out}
    - send: [{observe: {mode: walk, progress: there}}, {observe: {mode: walk, progress: there}}]
      wait: 15s
      calls: {profiles.record: [break_out_standard/WALK, true]}

  reviews go on after one that failed:
    - {send: *blind, stubs: {stays.share: {in_turn: [0, {raises: no share}, 0]}}}
    - {wait: 15s, error: no share}
    - {wait: 11min, states: silent, emits_include: {anomaly: {type: duration}}}
    - {stubs: {stays.share: {in_turn: [{raises: no share}, 0]}}, wait: 1min, error: no share}
    - {wait: 20min, emits_include: {anomaly: {type: duration, severity: CRITICAL}}}

  a reset waits for `reset_after`, and then comes at once:
    params: {reset_after: 1h}
    steps:
      - {send: *still, wait: 1min, repeat: 67, emits_exclude: {action: {action: full_reset}}}
      - {states: beyond_help.waiting, context: {tiers.tier: EMERGENCY_PROTOCOL}}
      - {send: *still, wait: 1min, emits_include: [{action: {action: full_reset}}], states: resetting}

  the host's own doubts raise the tier, but never to a reset:
    - send: {game_state: {confidence: 5}}
      emits_include: {tier: {name: EMERGENCY_PROTOCOL}}
      emits_exclude: {action: {action: full_reset}}

  actions that keep failing are an anomaly:
    - send: {observe: {mode: walk, action: up, action_ok: false}}
      wait: 2s
      repeat: 30
      emits_include: [{anomaly: {type: failed_actions, severity: HIGH}}, {action: {action: break_out_standard}}]

  a host whose episodes are too short is told so:
    - {send: [*still, restart], repeat: 4, emits_exclude: notice}
    - {send: [*still, restart], emits_include: notice}
    - {send: [*still, restart], repeat: 9, emits_exclude: notice}

  with an emulator, it presses, restores, resets and gives up:
    params:
      hands_on: true
      stall_after: 20s
      least_rows: 1
      breakout.stall: 10s
      breakout.attempts: {standard: 1, aggressive: 1, immediate: 1, force: 1}
      breakout.ladder.turn: 0s
      breakout.ladder.turn_looks: 0
    steps:
      - send: {observe: {mode: dialog, progress: here}}
        wait: 2s
        repeat: 900
        states: beyond_help
        emits_include: [ladder_started, controls, ladder_failed, reset, gave_up]

  with an emulator, a ladder that frees the agent is noted:
    params: {hands_on: true, stall_after: 20s, least_rows: 1, breakout.stall: 10s, breakout.ladder.turn: 1min}
    steps:
      - {send: {observe: {mode: menu, progress: here}}, wait: 2s, repeat: 40, emits_include: ladder_started}
      - send: [{observe: {mode: walk, progress: there}}, {observe: {mode: walk, progress: there}}]
        emits_include: freed
