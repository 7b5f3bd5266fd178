# yaml-language-server: $schema=../schemas/machine.schema.json
machine: breakout
description: Free a stuck game by the gentlest means that works - buttons, a checkpoint, a reset.
include: parts/ladders.yaml
plugins: [emulator, checkpoints, profiles]

params:
  stall: {default: 2min, min: 0s, description: Nothing is pressed until this long without headway.}
  enclosing:
    default: [BATTLE, DIALOG, MENU, CUTSCENE, TRANSITION]
    description: Modes that the agent must leave to be free, and in which no checkpoint is taken.
  starts:
    default:
      check_progress: standard
      break_out_standard: standard
      break_out_aggressive: aggressive
      break_out_immediate: immediate
      force_break_out: force
    description: The ladder that each request starts with, until success rates say otherwise.

  adaptive: {default: true, description: Choose ladders by their success rates.}
  rate_window: {default: 20, min: 1, description: Outcomes kept for each ladder and mode.}
  rate_from: {default: 5, min: 1, description: Outcomes needed before a rate is believed.}
  good_rate: {default: 0.5, min: 0, max: 1, description: The least rate of a ladder that works.}
  retry_every: {default: 5, min: 1, description: One in this many of a mode's break-outs starts from the gentlest.}

  checkpoint_every: {default: 2min, min: 1s, description: Healthy play between checkpoints.}
  keep: {default: 10, min: 0, description: Checkpoints kept. With 0 none is ever restored.}
  probation: {default: 2min, min: 0s, description: Play beyond a trap that shows it was avoided.}
  max_resets: {default: 1, min: 0, description: Resets in a whole run.}

  close_watch: {default: 5min, min: 1s, description: How long increased monitoring lasts.}
  least_scale: {default: 0.125, min: 0, max: 1, description: Each increase halves the check interval down to this share.}

context:
  mode: ""
  place: null      # the latest progress value
  moved_at: 0.0
  asked: standard
  strategy: standard
  stuck_in: ""
  tried: []        # since the last healthy play
  breakouts: {}    # by mode, counted round up to retry_every
  retrying: false
  played: 0.0      # seconds of healthy play; it goes back with the game
  proven_at: 0.0   # until `played` is here, the checkpoint last restored is on trial
  dead_end: null   # the place where every ladder last failed
  resets: 0
  scale: 1.0

events:
  look:
    mode: str
    headway: bool
    alarmed: {default: false, description: The watchdog thinks that the agent is stuck.}
    progress: {type: any, default: null}
  request: {action: str}

define:
  note_look: [mode = upper(event.mode), place = event.progress]
  note_request: ["asked = starts[event.action]"]
  stalled: now - moved_at >= stall

  key(ladder): f"{ladder}/{mode}"
  rank(ladder): sum(index for index, each in enumerate(order) if each == ladder)
  rungs_of(ladder): get(ladders[ladder], mode, get(ladders[ladder], "OTHER", []))
  untried: "[name for name in order if key(name) not in tried and rungs_of(name)]"
  promising(ladder): >-
    profiles.success_rate(key(ladder)) >= good_rate
    if adaptive and profiles.tries(key(ladder)) >= rate_from
    else rank(ladder) >= rank(asked)
  preferred: "[option for option in untried if retrying or promising(option)] + untried"
  count_breakout:
    - breakouts[mode] = (get(breakouts, mode, 0) + 1) % retry_every
    - retrying = adaptive and breakouts[mode] == 0
  record(success):
    - profiles.record(f"{strategy}/{stuck_in}", success, rate_window)

  on_trial: played < proven_at
  same_trap: on_trial and place != null and place == dead_end
  checkpoint_due: >-
    keep > 0 and not on_trial and mode not in enclosing
    and (checkpoints.count() == 0 or played - checkpoints.newest() >= checkpoint_every)
  take_checkpoint: ["checkpoints.take(played, keep)", emit("checkpoint")]
  go_back_to(moment): [played = moment, moved_at = now, "tried = []"]
  start_trial:
    - emit("restored", lost=played - checkpoints.newest())
    - proven_at = max(proven_at, played + probation)
    - go_back_to(checkpoints.newest())
  reset:
    - emulator.reset()
    - emit("reset", lost=played)
    - resets += 1
    - proven_at = 0.0
    - go_back_to(0.0)
  scale_checks(share): [scale = share, 'emit("monitoring", scale=scale)']

entry: emulator.check(ladders, order, attempts)

on:
  look:
    - if: event.headway
      do:
        - note_look
        - played += min(now - moved_at, stall) if active("healthy") else 0
        - moved_at = now
        - send("moved", calm=not event.alarmed)
    - do: [note_look, send("still")]

type: parallel
states:
  rescue:
    states:
      healthy:
        description: The only state in which checkpoints are taken.
        entry: tried = []
        on:
          moved: {if: event.calm and checkpoint_due, do: take_checkpoint}
          request: {if: event.action in starts, to: checking_progress, do: note_request}

      checking_progress:
        description: An agent that still gets somewhere is left alone.
        on:
          request: {if: event.action in starts, do: note_request}
          moved: [{if: event.calm, to: healthy}, {do: "tried = []"}]
          still:
            - {if: stalled and same_trap, to: falling_back}
            - {if: stalled, to: choosing, do: count_breakout}

      choosing:
        description: The gentlest promising ladder first; in the end, every ladder.
        always:
          - {if: untried, to: climbing}
          - {to: falling_back, do: [dead_end = place, 'emit("ladders_exhausted", mode=mode)']}

      climbing:
        entry:
          - strategy = preferred[0]
          - stuck_in = mode
          - tried = tried + [key(strategy)]
          - emit("ladder_started", strategy=strategy, mode=mode)
        invoke:
          machine: ladder
          private: [press]
          params:
            mode: mode
            rungs: rungs_of(strategy)
            attempts: attempts[strategy]
            enclosing: enclosing
            patience: stall
        on:
          press: {do: "emulator.press(event.button, event.hold)"}
        done:
          - if: event.state == "freed"
            to: checking_progress
            do: [record(true), moved_at = now, 'emit("freed", strategy=strategy, mode=stuck_in)']
          - to: choosing
            do: [record(false), 'emit("ladder_failed", strategy=strategy, mode=stuck_in)']

      falling_back:
        description: A checkpoint that is still on trial has led back into the trap.
        always:
          - {if: checkpoints.count() == 0, to: last_resort}
          - {if: on_trial, to: passing_over}
          - to: restoring

      restoring:
        entry: send("loaded" if checkpoints.load() else "refused")
        on:
          loaded: {to: checking_progress, do: start_trial}
          refused: passing_over

      passing_over:
        entry: [checkpoints.drop(), emit("passed_over")]
        always:
          - {if: checkpoints.count() > 0, to: restoring}
          - to: last_resort

      last_resort:
        always:
          - {if: resets < max_resets, to: checking_progress, do: reset}
          - to: gave_up

      gave_up:
        description: Nothing more is pressed. Detection goes on.
        entry: emit("gave_up", mode=mode)
        on:
          moved: {if: event.calm, to: healthy}

  monitoring:
    on:
      request: {if: event.action == "increase_monitoring", to: increased, internal: true}
    states:
      usual:
      increased:
        entry: scale_checks(max(scale / 2, least_scale))
        after:
          close_watch: {to: usual, do: scale_checks(1.0)}

promises:
  keeps_to_its_resets:
    never: resets > max_resets
  may_climb:
    can_reach: climbing
