# yaml-language-server: $schema=../schemas/machine.schema.json
machine: breakout
description: Free a stuck game by the gentlest means that works - buttons, a checkpoint, a reset.
include: parts/breakout/ladders.yaml
plugins: [emulator, checkpoints, odds]

main_params: [ladders, shipped_ladders, stall, nudge.first_wait, keep, max_resets]
params:
  stall: {default: 2min, min: 0s, description: No written ladder starts until this long without headway.}
  hurry_after: {default: 4min, min: 0s, description: "Stuck with no headway for this long, it gets nudge after nudge."}
  enclosing:
    default: [BATTLE, DIALOG, MENU, CUTSCENE, TRANSITION]
    each: str
    description: Modes that the agent must leave to be free, and in which no checkpoint is taken.
  checkpoints_in:
    description: Where that rule on checkpoints is overruled, by mode and sub-mode, by mode, or in ANY.
    default: {}
    each: bool
  never_press:
    description: Buttons that no rung may press, by mode, by mode and sub-mode, or in ANY.
    default: {CUTSCENE/EVOLUTION: [b]}
    each: {each: str}
    rules:
      Modes are written in capitals: all(name == upper(name) for name in never_press)
  starts:
    default:
      check_progress: standard
      break_out_standard: standard
      break_out_aggressive: aggressive
      break_out_immediate: immediate
      force_break_out: force
    each: {type: str, choices: {of: 'order + ["standard", "aggressive", "immediate", "force"]'}}
    description: The ladder that each request starts with, until success rates say otherwise.

  adaptive: {default: true, description: Choose ladders by their success rates.}
  rate_window: {default: 20, min: 1, max: 1000, description: Outcomes kept for each ladder and mode.}
  rate_from: {default: 5, min: 1, description: Outcomes needed before a rate is believed.}
  good_rate: {default: 0.5, min: 0, max: 1, description: The least rate of a ladder that works.}
  retry_every: {default: 5, min: 1, description: One in this many of a mode's break-outs starts from the gentlest.}

  buttons_only: {default: false, description: "If true, go on with nudges for ever: never restore, reset or give up."}
  checkpoint_every: {default: 2min, min: 1s, description: Healthy play between checkpoints.}
  keep: {default: 10, min: 0, max: 1000, description: Checkpoints kept. With 0 none is ever restored.}
  probation: {default: 2min, min: 0s, description: Play beyond a trap that shows it was avoided.}
  max_resets: {default: 1, min: 0, description: Resets in a whole run.}

  close_watch: {default: 5min, min: 1s, description: How long increased monitoring lasts.}
  least_scale: {default: 0.125, min: 0.001, max: 1, description: Each increase halves the check interval down to this share.}

context:
  mode: ""
  full_mode: ""    # with its sub-mode
  has_ladders: false
  place: null      # the latest progress value
  moved_at: 0.0
  may_reset: true
  asked: standard
  forced: false
  strategy: standard
  stuck_in: ""
  tried: []        # since the last healthy play
  nudging: false   # a nudge has the controls
  all_nudged: false
  breakouts: {}    # by mode, counted round up to retry_every
  retrying: false
  played: 0.0      # seconds of healthy play; it goes back with the game
  proven_at: 0.0   # until `played` is here, the checkpoint last restored is on trial
  dead_end: null   # the place where every ladder last failed
  put_back: false  # the restart that comes next is of its own making
  resets: 0
  scale: 1.0

events:
  look:
    mode: str
    sub_mode: {default: ""}
    headway: bool
    alarmed: {default: false, description: The watchdog thinks that the agent is stuck.}
    may_reset: {default: true, description: It has been stuck for long enough to throw play away.}
    progress: {type: any, default: null}
    reward: {type: float, default: null}
  request:
    action: str
    forced: {default: false, description: Press even while there is headway.}
  restart: {reason: {default: manual}}
emits:
  ladder_started: &outcome {strategy: str, mode: str}
  ladder_failed: *outcome
  freed: *outcome
  ladders_exhausted: {mode: str}
  checkpoint:
  passed_over:
  restored: {lost: duration}
  reset: {lost: duration}
  gave_up: {mode: str}
  monitoring: {scale: float}

define:
  insisted: event.forced and event.action in starts
  must_climb: insisted and has_ladders
  force: [note_request, forced = true, "tried = []"]
  got_free: event.state == "freed"
  succeed: [record(true), moved_at = now, forced = false, 'emit("freed", strategy=strategy, mode=stuck_in)']
  at_ease: event.calm and not nudging
  start_over: ["tried = []", moved_at = now]

  note_look:
    - if: full_mode != upper(f"{event.mode}/{event.sub_mode}")
      do:
        - mode = upper(event.mode)
        - full_mode = upper(f"{mode}/{event.sub_mode}")
        - has_ladders = len(written) > 0
    - place = event.progress
    - may_reset = event.may_reset and not buttons_only
    - put_back = false
  note_request: ["asked = starts[event.action]"]
  stalled: now - moved_at >= stall

  key(ladder): f"{ladder}/{mode}"
  rank(ladder): sum(index for index, each in enumerate(order) if each == ladder)
  written: '[name for name in ["per_mode"] + order if rungs_of(name)]'
  untried: "[name for name in written if key(name) not in tried]"
  promising(ladder): >-
    odds.success_rate(key(ladder)) >= good_rate
    if adaptive and odds.tries(key(ladder)) >= rate_from
    else ladder == "per_mode" or rank(ladder) >= rank(asked)
  preferred: "[option for option in untried if retrying or promising(option)] + untried"
  count_breakout:
    - breakouts[mode] = (get(breakouts, mode, 0) + 1) % retry_every
    - retrying = adaptive and breakouts[mode] == 0
  record(success):
    - odds.note(f"{strategy}/{stuck_in}", success, rate_window)
  fail: [record(false), 'emit("ladder_failed", strategy=strategy, mode=stuck_in)']

  can_nudge: shipped_ladders and len(emulator.buttons()) > 0
  # Where nothing is written for the mode, a nudge needs no request. Elsewhere it follows the ladders.
  may_nudge: active("last_rungs") or not (active("gave_up") or active("climbing")) and (nudging or not has_ladders)
  hurry: active("last_rungs") and (may_reset or has_ladders or now - moved_at >= hurry_after)
  glance(headway): ['send("glance", mode=mode, place=str(place), headway=headway, may_press=may_nudge, hurry=hurry)']
  banned(chord): >-
    any(button in get(never_press, name, []) for name in [mode, full_mode, "ANY"] for button in split(lower(chord), "+"))

  on_trial: played < proven_at
  same_trap: on_trial and place != null and place == dead_end
  may_save: ([checkpoints_in[name] for name in [full_mode, mode, "ANY"] if name in checkpoints_in] + [mode not in enclosing])[0]
  checkpoint_due: >-
    keep > 0 and not on_trial and not nudging and may_save
    and (checkpoints.count() == 0 or played - checkpoints.newest() >= checkpoint_every)
  take_checkpoint: ["checkpoints.take(played, keep)", emit("checkpoint")]
  go_back_to(moment): [played = moment, moved_at = now, "tried = []"]
  start_trial:
    - emit("restored", lost=played - checkpoints.newest())
    - proven_at = max(proven_at, played + probation)
    - go_back_to(checkpoints.newest())
  reset:
    - emulator.reset()
    - put_back = true
    - emit("reset", lost=played)
    - resets += 1
    - proven_at = 0.0
    - go_back_to(0.0)
  scale_checks(share): [scale = share, 'emit("monitoring", scale=scale)']

entry:
  - 'emulator.check({"per_mode": mode_ladders}, ["per_mode"], attempts)'
  - emulator.check(ladders, order, attempts)
  - emulator.check(shipped, order, attempts)

on:
  look:
    - description: There is headway.
      if: event.headway
      do:
        - note_look
        - played += min(now - moved_at, stall) if active("healthy") else 0
        - moved_at = now
        - send("moved", calm=not event.alarmed)
    - {do: [note_look, send("still")], description: There is no headway.}
  press:
    description: Press it, unless it is forbidden in this mode.
    if: not (banned(event.button) or put_back or active("gave_up"))
    do: emulator.press(event.button, event.hold)

type: parallel
states:
  rescue:
    description: >-
      Once asked, and after {stall} without headway: each written ladder, each nudge, the newest
      checkpoint, older ones, and at most {max_resets} reset. Then it gives up until the alarm is over.
      Healthy play gets a checkpoint every {checkpoint_every}, but not in a battle, a dialog or the like.
    on:
      restart:
        if: not put_back
        to: healthy
        internal: true
        do: [checkpoints.clear(), played = 0.0, proven_at = 0.0, moved_at = now]
        description: A new episode.
    states:
      healthy:
        description: The only state in which checkpoints are taken.
        entry: ["tried = []", forced = false, all_nudged = false]
        on:
          moved: {if: event.calm and checkpoint_due, do: take_checkpoint, description: "Take one every {checkpoint_every}."}
          request:
            - &forced {if: must_climb, to: climbing, do: force, description: "Forced, and a ladder is written."}
            - &insist {if: insisted, do: send("insist"), description: "Forced, with no ladder: nudge."}
            - {if: event.action in starts, to: checking_progress, do: note_request, description: A break-out is wanted.}

      checking_progress:
        description: An agent that still gets somewhere is left alone.
        on:
          request: [*forced, *insist, {if: event.action in starts, do: note_request, description: Note which is wanted.}]
          moved:
            - {if: event.calm, to: healthy, description: The alarm is over.}
            - {do: "tried = []", description: Every ladder may be tried again.}
          still:
            - {if: stalled and same_trap and may_reset, to: falling_back, description: The same trap again.}
            - {if: stalled and not same_trap, to: choosing, do: count_breakout, description: "No headway for {stall}."}

      choosing:
        description: The gentlest promising ladder first; in the end, every ladder.
        always:
          - {if: untried, to: climbing, description: One is left.}
          - {to: last_rungs, do: all_nudged = not can_nudge, description: None is left.}

      climbing:
        description: A ladder presses its buttons.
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
            attempts: get(attempts, strategy, 1)
            forced: forced
            enclosing: enclosing
            patience: stall
        done:
          - {if: got_free, to: checking_progress, do: succeed, description: Freed.}
          - {if: forced, to: healthy, do: fail, description: A forced one failed.}
          - {to: choosing, do: fail, description: Failed.}

      last_rungs:
        description: Every nudge is tried before play is thrown away, and they go on until that is allowed.
        on:
          moved: {if: at_ease, to: healthy, description: The alarm is over.}
          paid: {to: checking_progress, do: start_over, description: A nudge worked.}
          all_tried: {do: all_nudged = true, description: Each nudge has had its turn.}
        always:
          description: All have failed, and the watchdog allows a reset.
          if: all_nudged and may_reset
          to: falling_back
          do: [dead_end = place, 'emit("ladders_exhausted", mode=mode)']

      falling_back:
        always:
          - {if: checkpoints.count() == 0, to: last_resort, description: There is no checkpoint.}
          - {if: on_trial, to: passing_over, description: The newest led back into the trap.}
          - to: restoring

      restoring:
        description: Load the newest checkpoint.
        entry: put_back = checkpoints.load()
        always:
          - {if: put_back, to: checking_progress, do: start_trial, description: Loaded.}
          - {to: passing_over, description: The emulator refused it.}

      passing_over:
        description: Drop the newest checkpoint.
        entry: [checkpoints.drop(), emit("passed_over")]
        always:
          - {if: checkpoints.count() > 0, to: restoring, description: There is an older one.}
          - to: last_resort

      last_resort:
        always:
          - {if: resets < max_resets, to: checking_progress, do: reset, description: "Reset the game, at most {max_resets} in a run."}
          - to: gave_up

      gave_up:
        description: Nothing more is pressed. Detection goes on.
        entry: emit("gave_up", mode=mode)
        on:
          moved: {if: event.calm, to: healthy, description: The alarm is over.}

  nudges:
    description: Presses that suit any game. Where no ladder is written for the mode they come unasked, and elsewhere after the ladders.
    initial: {pick: int(can_nudge)}
    states:
      without: {description: "They are switched off, or there are no buttons."}
      ready:
        invoke: {machine: nudge, private: [press, all_tried]}
        on:
          moved: {do: glance(true), description: Tell nudge of the headway.}
          still: {do: glance(false), description: Tell nudge that there is none.}
          controls: {do: nudging = event.held and not active("climbing"), description: Note who has the controls.}

  monitoring:
    description: On request, the agent is checked twice as often for {close_watch}. Nothing is pressed.
    on:
      request: {if: event.action == "increase_monitoring", to: increased, internal: true, description: More monitoring is wanted.}
    states:
      usual:
      increased:
        description: Each request halves the interval, down to {least_scale} of the usual.
        entry: scale_checks(max(scale / 2, least_scale))
        after:
          close_watch: {to: usual, do: scale_checks(1.0), description: Back to the usual.}

promises:
  keeps_to_its_resets:
    never: resets > max_resets
  saves_no_trap:
    description: No checkpoint is taken in a battle, a dialog or the like.
    never: emitted("checkpoint") and mode in enclosing

formerly:
  states: {nudges: }
