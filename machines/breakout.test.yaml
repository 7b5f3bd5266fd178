machine: breakout.yaml
params:  # one press to a ladder, so that each fails at the fifth of a row of looks
  order: [standard, aggressive]
  attempts: {standard: 1, aggressive: 1}
  ladders:
    standard: {OTHER: [{name: gently, press: b}]}
    aggressive: {OTHER: [{name: firmly, press: a}]}
  ladder.turn_looks: 0

scenarios:
  checkpoints are taken only in calm play outside battles, dialogs and menus:
    - send:
        - {look: {mode: BATTLE, headway: true}}
        - {look: {mode: FIELD, headway: true, alarmed: true}}
        - &stuck {look: {mode: FIELD, headway: false, alarmed: true, progress: pit}}
      emits: []
    - send: &moving {look: {mode: FIELD, headway: true}}
      emits: checkpoint
    - {wait: 1min, send: *moving, repeat: 4, emits: [checkpoint, checkpoint]}

  an agent that gets somewhere is left alone:
    - send: [{request: {action: check_progress}}, {request: {action: break_out_aggressive}}]
      context: {asked: aggressive}
    - wait: 100s
      send: [*stuck, {look: {mode: FIELD, headway: true, alarmed: true}}]
      repeat: 5
      emits: []
    - {send: *moving, states: healthy}

  a ladder that frees the game is recorded:
    - send: &help {request: {action: break_out_standard}}
    - wait: 2min
      send: *stuck
      repeat: 5
      calls: {emulator.press: [b, 130ms]}
    - send: *moving
      emits: {freed: {strategy: standard, mode: FIELD}}
      calls: {odds.record: [standard, FIELD, true]}

  it escalates through the ladders, a checkpoint and a reset, and then says that it gives up:
    - send: [*moving, *help]
    - &exhaust {wait: 2min, send: *stuck, repeat: 11}
    - emits_include:
        - {ladder_failed: {strategy: standard}}
        - {ladder_failed: {strategy: aggressive}}
        - ladders_exhausted
        - restored
    - wait: 2min
      send: *stuck
      emits: [passed_over, reset, {did: {what: reset the game}}]
      calls: emulator.reset
    - *exhaust
    - {emits_include: gave_up, emits_exclude: reset}
    - {wait: 1h, send: [*help, *stuck], emits: []}
    - {send: *moving, states: healthy}

  a checkpoint that leads to a trap again is passed over for an older one:
    - {send: *moving, wait: 2min, repeat: 2}
    - send: *help
    - *exhaust
    - wait: 2min
      send: {look: {mode: FIELD, headway: false, progress: another pit}}
      repeat: 11
      emits_include: [ladders_exhausted, passed_over, {restored: {lost: 2min}}]

  increased monitoring halves the check interval for a while:
    - send: {request: {action: increase_monitoring}}
      repeat: 4
      emits:
        - {monitoring: {scale: 0.5}}
        - {monitoring: {scale: 0.25}}
        - {monitoring: {scale: 0.125}}
        - {monitoring: {scale: 0.125}}
    - {wait: 5min, emits: {monitoring: {scale: 1}}}

  a forced request is carried out in spite of headway, and never leads to a restore:
    - {send: [*moving, &force {request: {action: force_break_out, forced: true}}], states: climbing}
    - {wait: 1s, send: &walking {look: {mode: FIELD, headway: true}}, repeat: 2, calls: {emulator.press: [b]}}
    - {wait: 1min, send: *walking, repeat: 3, states: healthy, emits_include: ladder_failed, emits_exclude: restored}
    - {send: [*help, *force], states: climbing}

  nothing is thrown away until the watchdog allows it:
    - send: [*moving, *help]
    - {wait: 2min, send: &too_soon {look: {mode: FIELD, headway: false, may_reset: false}}, repeat: 50, states: last_rungs}
    - {send: *stuck, emits_include: restored}

  a new episode has no use for the last one's checkpoints:
    - {send: [*moving, *help, restart], states: healthy, calls: checkpoints.clear}
    - {send: *moving, emits: checkpoint}

  each column of a rung decides what is pressed:
    params: {ladders: {standard: {FIELD: [{name: mine, press: start, times: 2, wait: 5s, then: down}]}}, stall: 10s}
    steps:
      - {send: *help}
      - {wait: 10s, send: [*stuck, *stuck], emits_include: {rung: {rung: mine}}}
      - {wait: 4s, send: *stuck, states: pressing.waiting}
      - {wait: 5s, send: *stuck, repeat: 2, calls: [{emulator.press: [start]}, {emulator.press: [start]}]}
      - {wait: 5s, send: &out {look: {mode: ROAD, headway: false}}, calls: {emulator.press: [down]}}
      - {wait: 5s, send: *out, repeat: 2, emits_include: {did: {what: "pressed start, down, 3 times"}}}

  checkpoints and resets can be forbidden:
    params: {keep: 0, max_resets: 0}
    steps:
      - {send: [*moving, *help], emits: []}
      - *exhaust
      - {emits_include: gave_up, emits_exclude: [restored, reset]}

  nudges come after the ladders, and before a restore:
    params: &few {nudge.rungs: {wander: {times: 1}, burst: {hope: 0}, lunge: {hope: 0}, each in turn: {hope: 0}, hold: {hope: 0}}}
    stubs: &buttons {emulator.buttons: [a, b], emulator.sequence: [a]}
    steps:
      - send: [*moving, *help]
      - {wait: 2min, send: *stuck, repeat: 11, states: last_rungs, emits_exclude: nudged}
      - {wait: 2s, send: *stuck, repeat: 10, emits_include: [nudged, ladders_exhausted, restored]}

  a nudge that pays ends the break-out:
    params: *few
    stubs: *buttons
    steps:
      - send: [*moving, *help]
      - {wait: 2min, send: *stuck, repeat: 11}
      - {wait: 2s, send: *stuck, repeat: 5, emits_include: nudged}
      - {send: {look: {mode: FIELD, headway: true, alarmed: true}}, repeat: 2, states: checking_progress}

  where no ladder is written, a nudge needs no request:
    params: &unwritten {ladders: {standard: null, aggressive: null}, nudge.patience: 8s}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *stuck, repeat: 4, states: [healthy, pressing]}
      - {send: [restart, *force], states: pressing}

  nudges can be switched off:
    params: {<<: *unwritten, nudges: false}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *stuck, repeat: 20, emits: []}

  it withdraws from an agent that earns less with help, and tries again ever more rarely:
    params: {<<: *unwritten, rest: 1min}
    stubs: *buttons
    steps:
      - {wait: 2s, send: &still {look: {mode: FIELD, headway: false, reward: 0}}, repeat: 4, emits_include: nudged}
      - wait: 1s
        send: &hurt {look: {mode: FIELD, headway: false, reward: -1}}
        repeat: 3
        emits_include: {withdrew: {why: "in 100 observations the agent had a reward of -100 with help, and 0 alone"}}
      - {wait: 2s, send: [*force, *still], repeat: 119, emits: []}
      - {wait: 2s, send: *still, emits_include: [resumed, nudged]}
      - {wait: 1s, send: *hurt, repeat: 3, states: withdrawn}
      - {wait: 15min, states: withdrawn}
      - {wait: 1min, states: patient}

  now and then it stands back, to see how the agent does alone:
    params: {<<: *unwritten, rest: 20s}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *stuck, repeat: 29, states: comparing}
      - {wait: 2s, send: *stuck, repeat: 5, emits: []}
      - {wait: 20s, send: *stuck, emits_include: nudged}

  an agent whose stalls end but earn nothing gets eager help, until that earns nothing either:
    params: {ladders: {standard: null, aggressive: null}, rest: 20s}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *still, repeat: 15, emits: []}
      - {send: [*moving, *still], states: eager}
      - {wait: 2s, send: *still, repeat: 4, emits_include: nudged}
      - {wait: 2s, send: *still, repeat: 20, states: patient}

  a forced request is a nudge where no ladder is written, even while it checks for progress:
    params: *unwritten
    stubs: *buttons
    steps:
      - {send: [*help, *stuck], states: checking_progress}
      - {send: *force, states: pressing}

  the nudges end when the alarm does:
    params: {nudges: false}
    steps:
      - {send: *help}
      - {wait: 2min, send: *too_soon, repeat: 11, states: last_rungs}
      - {send: {look: {mode: FIELD, headway: true, may_reset: false}}, states: healthy}

  no ladder starts once it has withdrawn:
    stubs: {merits.shortfall: 2}
    steps:
      - {send: [*stuck, *help], states: withdrawn}
      - {wait: 2min, send: *stuck, repeat: 3, states: checking_progress, emits: [], calls: merits.held_back}

  while it stands back it can still withdraw:
    params: {ladders: {standard: null, aggressive: null}, rest: 20s}
    stubs: {<<: *buttons, merits.trust: 0}
    steps:
      - {wait: 2s, send: *still, states: standing_back}
      - {stubs: {merits.shortfall: 2}, send: *still, emits_include: withdrew}

  eager help is compared with play alone too:
    params: {ladders: {standard: null, aggressive: null}, rest: 20s}
    stubs: {<<: *buttons, merits.trust: 0}
    steps:
      - {wait: 2s, send: *still, repeat: 15, states: standing_back}
      - {send: [*moving, *still], states: eager}
      - {send: *still, states: comparing}
      - {wait: 20s, states: eager}

  once its presses earn more than the agent does, a long wait for them is waste too:
    params: {<<: *unwritten, rest: 16s, long_rest: 0s, nudge.first_wait: 2s, nudge.rungs.wander.times: 3, weighing: {trust_unproven: 100}}
    stubs: {<<: *buttons, emulator.sequence: [a, a, a]}
    steps:
      - {wait: 2s, send: *still, repeat: 4, states: pressing}
      - {wait: 1s, send: &paid {look: {mode: FIELD, headway: false, reward: 1}}, repeat: 3}
      - {wait: 2s, send: *still, repeat: 12, states: eager}

  an agent that wins goes back to patient help:
    params: {ladders: {standard: null, aggressive: null}, rest: 20s}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *still, repeat: 15}
      - {send: [*moving, *still, {restart: {reason: interrupt}}], states: eager}
      - {send: {restart: {reason: natural}}, states: patient}

  before presses take the agent's place, it sees what waiting brings:
    params: {<<: *unwritten, rest: 16s, long_rest: 1min}
    stubs: {<<: *buttons, merits.presses_earn_more: true}
    steps:
      - {wait: 2s, send: *still, repeat: 29, states: waiting_it_out, emits: []}
      - {wait: 2s, send: *still, repeat: 3, emits_include: {nudged: {rung: mash}}}

  that wait is over once a stall has ended and brought nothing:
    params: {<<: *unwritten, rest: 16s, long_rest: 1min}
    stubs: {<<: *buttons, merits.presses_earn_more: true}
    steps:
      - {wait: 2s, send: *still, repeat: 10, states: waiting_it_out}
      - {send: *moving, states: patient}

  eager help that earns less is withdrawn:
    params: {ladders: {standard: null, aggressive: null}, rest: 20s}
    stubs: *buttons
    steps:
      - {wait: 2s, send: *still, repeat: 15}
      - {send: [*moving, *still], states: eager}
      - {stubs: {merits.shortfall: 2}, send: *still, emits_include: withdrew}

  a guess gets the gentlest ladder, and the next waits for evidence:
    - {send: *help}
    - {wait: 2min, send: {look: {mode: FIELD, headway: false, alarmed: true, guess: true}}, repeat: 20, emits_exclude: {ladder_started: {strategy: aggressive}}}
    - {send: *stuck, emits_include: {ladder_started: {strategy: aggressive}}}

  it waits a stall out even if it was only standing back:
    params: {<<: *unwritten, rest: 20s}
    stubs: {<<: *buttons, merits.trust: 0}
    steps:
      - {wait: 2s, send: *still, states: standing_back}
      - {stubs: {merits.presses_earn_more: true}, send: *still, states: waiting_it_out}
