# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: watchdog.yaml

scenarios:
  a frozen agent gets each break-out and each tier in turn, and only then a reset:
    - {send: &still {observe: {mode: walk, progress: here}}, wait: 15s, repeat: 14, states: [advancing, calm]}
    - &a_review {send: *still, wait: 15s}
    - states: [stalled, breaking_out]
      context: {confidence: 75}
      emits_include:
        - anomaly: {type: no_headway, severity: HIGH, value: 225, threshold: 225}
        - action: {action: break_out_standard}
        - tier: {name: ENHANCED_MONITORING}
    - <<: *a_review
      repeat: 39
      states: beyond_help
      context: {confidence: 20}
      emits_include:
        - action: {action: break_out_aggressive}
        - tier: {name: PLAN_SIMPLIFICATION}
        - action: {action: break_out_immediate}
        - action: {action: force_break_out}
        - tier: {name: EMERGENCY_PROTOCOL}
    - <<: *a_review
      states: [resetting, RESET_CONDITION]
      emits_include: [{anomaly: {type: no_headway, severity: CRITICAL}}, {action: {action: full_reset}}]
    - wait: 9h
      states: silent
      emits_include:
        - anomaly: {type: cumulative_hour}
        - anomaly: {type: stickiness}
        - anomaly: {type: cumulative_session}
        - anomaly: {type: cumulative_day, severity: HIGH}
    - send: &away [{observe: {mode: walk, progress: there}}, {observe: {mode: walk, progress: there}}]
      states: [reporting, advancing, calm]
      emits_include: {cleared: {type: no_headway}}

  going round a few values is a stall, and a restart ends it:
    - send: [{observe: {mode: walk, progress: 1}}, {observe: {mode: walk, progress: 2}}]
      wait: 5s
      repeat: 42
      states: [stalled, breaking_out]
    - send: restart
      states: [between_stays, unknown, calm, NONE]
      context: {confidence: 100}
      emits_include: [{stay: {reason: manual}}, {cleared: {type: no_headway}}]

  an agent that stops giving values is judged by length again:
    - {send: *still, wait: 15s, states: advancing}
    - {send: &blind {observe: {mode: walk}}, wait: 15s, repeat: 13, states: unknown}
    - {<<: *a_review, repeat: 16, states: stalled}
    - {send: *blind, wait: 15s, repeat: 13, states: unknown}

  a silence is a rule of its own, and never gets a break-out:
    - {send: *still, wait: 225s, states: silent, emits_include: {anomaly: {type: silence, severity: HIGH}}}
    - {wait: 1d, states: calm, emits_include: {action: {action: notify}}, emits_exclude: {anomaly: {type: no_headway}}}
    - {send: *still, states: [reporting, advancing], emits_include: {cleared: {type: silence}}}

  a slow agent has eight rows:
    - {send: *still, wait: 1min, repeat: 7, emits_exclude: {anomaly: {type: no_headway}}}
    - {send: *still, wait: 1min, emits_include: {anomaly: {type: no_headway}}}

  without progress values, a long stay is an anomaly until values excuse it:
    - {send: {game_state: {has_dialog: true}}, context: {sub_mode: NPC_SHORT}}
    - wait: 20min
      emits_include:
        - anomaly: {type: duration, severity: MEDIUM}
        - anomaly: {type: duration, severity: HIGH}
        - anomaly: {type: duration, severity: CRITICAL}
    - send: {game_state: {has_dialog: true, progress: 1}}
      states: [advancing, calm]
      emits_include: {cleared: {type: duration}}

  so does the end of the stay:
    - {send: *blind, wait: 15min, states: suspected}
    - {send: {observe: {mode: talk}}, states: calm, emits_include: {cleared: {type: duration}}}

  a guess gets one break-out and a closer look, and then a person is told:
    - {send: *blind, wait: 10min, states: [suspected, NONE], emits_include: {action: {action: break_out_standard}}}
    - wait: 1d
      states: [suspected, ENHANCED_MONITORING]
      emits_include: {action: {action: notify, cause: stuck}}
      emits_exclude: [{action: {action: break_out_aggressive}}, {action: {action: full_reset}}, {anomaly: {type: cumulative_day}}]

  evidence takes over from a guess:
    - {send: *blind, wait: 10min, states: suspected}
    - {send: {observe: {mode: walk, action_ok: false}}, wait: 1s, repeat: 35, states: breaking_out}

  two modes that alternate quickly:
    - send: {observe: {mode: start}}
    - wait: 10s
      send: [{observe: {mode: talk}}, *blind]
      repeat: 16
      emits_include: [{anomaly: {type: oscillation, severity: HIGH}}, {anomaly: {type: switch_rate}}]

  three modes that come round:
    - send: {observe: {mode: start}}
    - wait: 30s
      send: [{observe: {mode: a}}, {observe: {mode: b}}, {observe: {mode: c}}]
      repeat: 7
      emits_include: {anomaly: {type: repetition, severity: HIGH}}

  an anomaly during headway asks for its actions, and costs nothing:
    stubs: {measures.read: {percent_slower: 100, percent_failed: 100}}
    steps:
      - send: *still
        states: [calm, NONE]
        context: {confidence: 100}
        emits_include: [{anomaly: {type: slowdown}}, {action: {action: simplify_strategy}}]

  a break-out that is followed by headway has worked:
    - {<<: *a_review, repeat: 15, states: breaking_out}
    - {send: *away, calls: {odds.record: [break_out_standard, WALK, true]}}

  actions that keep failing are an anomaly, until they work:
    - send: {observe: {mode: walk, action: up, action_ok: false}}
      wait: 1s
      repeat: 30
      emits_include: [{anomaly: {type: failed_actions, severity: HIGH}}, {action: {action: break_out_standard}}]
    - {wait: 270s, states: beyond_help}
    - {send: {observe: {mode: walk, action: up, action_ok: true}}, wait: 1s, repeat: 30, states: calm}

  the host's own doubts raise the tier, but never to a reset:
    - send: {game_state: {confidence: 5}}
      states: EMERGENCY_PROTOCOL
      context: {confidence: 20}

  a host whose episodes are too short is told so:
    - {send: [*still, restart], repeat: 4, emits_exclude: notice}
    - {send: [*still, restart], emits_include: notice}
    - {send: [*still, restart], repeat: 9, emits_exclude: notice}

  a budget runs out on time, and forces its break-out even during headway:
    params: {cumulative_limit: 20s}
    steps:
      - {send: *still, wait: 19s, emits_exclude: anomaly}
      - {wait: 1s, states: calm, emits_include: [{anomaly: {type: cumulative_limit}}, {action: {action: force_break_out}}]}

  # Retuning

  stall_after, ladder_wait and reset_after set the times:
    params: {stall_after: 1min, ladder_wait: 30s, reset_after: 195s}
    steps:
      - &a_minute {<<: *a_review, repeat: 4}
      - {states: stuck}
      - {<<: *a_review, repeat: 3, emits_include: {action: {action: break_out_aggressive}}}
      - {<<: *a_review, repeat: 9, states: beyond_help}
      - {<<: *a_review, emits_include: [{tier: {name: EMERGENCY_PROTOCOL}}, {tier: {name: RESET_CONDITION}}]}

  drain, recovery, hysteresis and hold set the pace of the tiers:
    params: {stall_after: 1min, drain: 40, recovery: 40, escalation.hysteresis: 10, escalation.hold: 15s}
    steps:
      - *a_minute
      - {<<: *a_minute, context: {confidence: 35}, states: EMERGENCY_PROTOCOL}
      - {send: *away, wait: 30s, context: {confidence: 55}, states: EMERGENCY_PROTOCOL}
      - {wait: 15s, states: PLAN_SIMPLIFICATION}

  numbers within same_within are one place:
    params: {stall_after: 1min, same_within: 0.1}
    steps:
      - send: [{observe: {mode: walk, progress: [0.99, 2]}}, {observe: {mode: walk, progress: [1.01, 2.01]}}]
        wait: 15s
        repeat: 4
        emits_include: {anomaly: {why: "No headway for 1min: the progress value stays the same"}}

  a row adds a rule:
    params: {stall_after: 1min, rules: {tell_someone: {LOW: {when: time_stuck, at: 1min, actions: [notify]}}}}
    steps:
      - {<<: *a_review, repeat: 7, emits_exclude: {action: {action: notify}}}
      - {<<: *a_review, emits_include: [{anomaly: {type: tell_someone, why: Stuck for 1min}}, {action: {action: notify}}]}

  a rule's row has its limit, its cost and its break-out:
    params: {stall_after: 1min, rules.no_headway.HIGH: {at: 15s, cost: 45, break_out: break_out_immediate}}
    steps:
      - {<<: *a_minute, states: [stalled, calm]}
      - {<<: *a_review, context: {confidence: 55}, states: [break_out_immediate, PLAN_SIMPLIFICATION]}

  a row that is no guess leads to a reset:
    params: {rules.duration.CRITICAL.guess: false}
    steps:
      - {send: *blind, wait: 1h, states: resetting, emits_include: {action: {action: full_reset}}}

  a forced break-out does not wait for a stall:
    params: {rules: {hurry: {LOW: {when: time_in_stay, at: 10s, break_out: break_out_standard, forced: true}}}}
    steps:
      - {<<: *a_review, states: calm, emits_include: {action: {action: break_out_standard, cause: hurry}}}

  a reset that is wanted too soon is held back:
    params: {stall_after: 1min, reset_after: 0s, break_outs: [break_out_standard, break_out_immediate, force_break_out], rules.no_headway.HIGH.actions: [reload_checkpoint]}
    steps:
      - {<<: *a_review, repeat: 16, states: beyond_help, emits_exclude: {action: {action: reload_checkpoint}}}
      - {<<: *a_review, emits_include: {action: {action: reload_checkpoint, cause: no_headway}}}

  a reset that was held back is forgotten with its cause:
    params: {stall_after: 1min, rules.no_headway.HIGH.actions: [full_reset]}
    steps:
      - {<<: *a_minute, context: {held_back: {full_reset: no_headway}}}
      - {send: *away, states: calm}
      - {send: {observe: {mode: walk, action_ok: false}}, wait: 10s, repeat: 22, states: stuck, context: {held_back: {}}}

  a tier's row has its floor, its pace and its actions:
    params: {stall_after: 1min, tiers: {ENHANCED_MONITORING: {floor: 74}, PLAN_SIMPLIFICATION: {check_every: 3s, actions: [think]}}}
    steps:
      - *a_minute
      - {<<: *a_review, emits_include: [{tier: {name: PLAN_SIMPLIFICATION, check_every: 3s}}, {action: {action: think}}]}

  confidence stops short of a tier for worse severities than stand:
    params: {stall_after: 1min, drain: 1000, tiers.EMERGENCY_PROTOCOL.severities: [CRITICAL]}
    steps:
      - {<<: *a_review, repeat: 6, context: {confidence: 40}, states: PLAN_SIMPLIFICATION}

  a stay far beyond its norm tells a person, in spite of headway:
    params: {stall_after: 1h, per_mode.walk: {norm: [5s, 10s, 20s, 30s]}}
    steps:
      - {<<: *a_review, repeat: 8, states: [calm, NONE], emits_include: {action: {action: notify, cause: endless_stay}}}

  unless its mode is open-ended:
    params: {stall_after: 1h, per_mode.TRANSITION.open_ended: true}
    steps:
      - {send: {observe: {mode: transition, progress: 1}}, wait: 5min, emits_exclude: anomaly}

  # With an emulator

  it presses, restores, resets and gives up:
    params: &hands_on
      {stall_after: 1min, hands_on: true, reset_after: 1min, breakout.stall: 10s, breakout.nudges: false, breakout.ladder.turn: 0s,
       breakout.ladder.turn_looks: 0, breakout.ladders: {standard: {OTHER: [{name: back, press: b}]}}}
    stubs: {emulator: null, emulator.buttons: []}
    steps:
      - send: {observe: {mode: dialog, progress: here}}
        wait: 2s
        repeat: 200
        states: resetting
        emits_include: [ladder_started, controls, ladder_failed, reset, gave_up]

  a ladder that frees the agent is logged:
    params: {<<: *hands_on, breakout.ladder.turn: 1min}
    stubs: {emulator: null, emulator.buttons: []}
    steps:
      - {send: {observe: {mode: menu, progress: here}}, wait: 2s, repeat: 40, emits_include: ladder_started}
      - {send: *away, calls: measures.log_attempt, emits_include: freed}

  each column of a rung decides what is pressed:
    params: {<<: *hands_on, breakout.ladders: {standard: {MENU: [{name: mine, press: start, times: 2, wait: 5s, then: up}]}}}
    steps:
      - {send: &menu {observe: {mode: menu, progress: here}}, wait: 2s, repeat: 32, emits_include: {rung: {rung: mine}}}
      - {send: *menu, wait: 2s, repeat: 8}
      - {send: {observe: {mode: walk, progress: here}}, wait: 6s, repeat: 3, emits_include: {did: {what: "pressed start, up, 3 times"}}}

  closer monitoring shortens the checks:
    params: {hands_on: true}
    steps:
      - {send: {observe: {mode: transition}}, wait: 30s, emits_include: {monitoring: {scale: 0.5}}}

  a mode's row says whether checkpoints are taken in it:
    params: {hands_on: true, per_mode.WALK: {checkpoints: false}}
    steps:
      - {send: *away, wait: 5s, repeat: 4, emits_exclude: checkpoint}
