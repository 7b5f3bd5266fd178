# yaml-language-server: $schema=../schemas/machine.schema.json
machine: breakout
description: Free a stuck game by buttons, a checkpoint or a reset. Withdraw if the agent does better alone.
plugins: [emulator, checkpoints, odds, merits]

main_params: [ladders, nudges, stall, keep, max_resets, rest]
params:
  ladders:
    description: The buttons to press in a menu, a dialog or any OTHER mode. Pokémon's are in the tuning pokemon_red.
    default: {}
    keys: &ladder_names {of: 'order + ["standard", "aggressive", "immediate", "force"]'}
    each:
      type: map
      each:
        rows:
          name: {type: str, description: For the log.}
          press: {type: str, description: "Buttons, one after another; a+b holds two at once. It stops when the mode changes."}
          times: {default: 1, min: 1, max: 1000, description: How often to go through them.}
          wait: {default: null, type: duration, min: 1ms, description: From one press to the next.}
          then: {default: "", description: Buttons for once the mode has changed.}
    row_rules:
      Modes are written in capitals: all(name == upper(name) for name in row)
  order: {default: [standard, aggressive, immediate, force], each: str, description: "The ladders, least destructive first."}
  attempts:
    description: Times that each ladder goes through its rungs; once if it has no number here.
    default: {standard: 3, aggressive: 5, immediate: 3, force: 1}
    keys: *ladder_names
    each: {type: int, min: 1, max: 100}
  adaptive: {default: true, description: Choose ladders by their success rates.}
  rates: {default: {}, keys: [window, after, good, retry_every], each: {type: float, min: 0.01}, description: Changes to the constants of the plugin odds.}

  stall: {default: 2min, min: 0s, description: No ladder starts until this long without headway.}
  nudges: {default: true, description: "Press buttons that suit any game, where no ladder is written or all have failed."}
  hurry_after: {default: 4min, min: 0s, description: "Stuck with no headway for this long, it tries each nudge in turn."}
  enclosing: {default: [BATTLE, DIALOG, MENU, CUTSCENE, TRANSITION], each: str, description: Modes that the agent must leave to be free.}
  never_press: {default: {CUTSCENE/EVOLUTION: [b]}, each: {each: str}, description: "Buttons that no rung may press, by mode, sub-mode or ANY."}

  buttons_only: {default: false, description: "If true, go on with nudges for ever: never restore, reset or give up."}
  checkpoint_every: {default: 2min, min: 1s, description: Healthy play between checkpoints.}
  checkpoints_in: {default: {}, each: bool, description: "Where they are taken or not, whatever is enclosing: by mode and sub-mode, by mode, or in ANY."}
  keep: {default: 10, min: 0, max: 1000, description: Checkpoints kept. With 0 none is ever restored.}
  probation: {default: 2min, min: 0s, description: Play beyond a trap that shows it was avoided.}
  max_resets: {default: 1, min: 0, description: Resets in a whole run.}

  rest: {default: 4min, min: 1s, description: "How long the agent is first left alone, to see how it does. Each later rest is longer."}
  long_rest: {default: 16min, min: 0s, description: "Before presses take the agent's place, a stall is left to run for up to this."}
  tolerance: {default: 1.5, min: 0.01, description: "By how many standard errors helped play must be behind, for it to withdraw."}
  weighing:
    description: Changes to the constants of the comparison, which the plugin merits explains.
    default: {}
    keys: [follows, verdict, least_allowance, hopeless, lost_episodes, forgiven, proven,
           missed_rewards, trust_unproven, trust_headway, trust_reward]
    each: {type: float, min: 0.01}

  close_watch: {default: 5min, min: 1s, description: How long increased monitoring lasts.}
  least_scale: {default: 0.125, min: 0.001, max: 1, description: Each increase halves the check interval down to this share.}

context:
  mode: ""
  full_mode: ""    # with its sub-mode
  has_ladders: false
  place: null      # the latest progress value
  moved_at: 0.0
  guess: false
  may_reset: true
  asked: standard
  forced: false
  strategy: standard
  stuck_in: ""
  tried: []        # since the last healthy play
  has_controls: false
  pressed: []      # since it took them
  all_nudged: false
  dead_end: null   # the place where every ladder last failed
  put_back: false  # the restart that comes next is of its own making
  resets: 0
  rests: 1         # the length of the next rest, in multiples of `rest` ...
  restraint: 1     # ... and of the stalls that call for eager help
  has_waited: false  # for a whole long_rest
  scale: 1.0

events:
  look:
    mode: str
    sub_mode: {default: ""}
    headway: bool
    alarmed: {default: false, description: The watchdog thinks that the agent is stuck.}
    guess: {default: false, description: "A healthy agent can look the same, so only the gentlest ladder is tried."}
    may_reset: {default: true, description: It has been stuck for long enough to throw play away.}
    progress: {type: any, default: null}
    reward: {type: float, default: null, description: "Since the last look, if the game has rewards."}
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
  did: {what: str}
  withdrew: {why: str}
  resumed:
  monitoring: {scale: float}

define:
  note_look:
    - if: full_mode != upper(f"{event.mode}/{event.sub_mode}")
      do:
        - mode = upper(event.mode)
        - full_mode = upper(f"{mode}/{event.sub_mode}")
        - has_ladders = any(rungs_of(name) for name in order)
    - place = event.progress
    - may_reset = event.may_reset and not (buttons_only or event.guess)
    - guess = event.guess
    - put_back = false
    - merits.see(now, event.reward, event.headway and not has_controls, rest, weighing)
  glance:
    - if: not active("climbing")
      do: >-
        send("glance", mode=mode, place=str(place), headway=event.headway, reward=event.reward,
        may_press=may_nudge, eager=active("eager"), hurry=hurry, earning=merits.presses_earn_more())

  # Ladders
  for_this_mode(table): get(table, full_mode, get(table, mode, get(table, "OTHER", [])))
  rungs_of(ladder): for_this_mode(get(ladders, ladder, {}))
  untried: '[name for name in (order[:1] if guess and not forced else order) if rungs_of(name) and f"{name}/{mode}" not in tried]'
  called_for: odds.first_from(asked, order, untried)
  stalled: now - moved_at >= max(stall, merits.usual_stall()) and not has_controls
  wanted: '"break_out" in event.action or event.action == "check_progress"'
  insisted: event.forced and wanted and not (has_controls or active("withdrawn"))
  note_request: ['asked = ([name for name in order if name in event.action] + ["standard"])[0]']
  succeed: ['odds.record(strategy, stuck_in, true, rates)', 'emit("freed", strategy=strategy, mode=stuck_in)']
  fail: ['odds.record(strategy, stuck_in, false, rates)', 'emit("ladder_failed", strategy=strategy, mode=stuck_in)']

  # Nudges
  can_nudge: nudges and len(emulator.buttons()) > 0
  nudge_is_next: (active("last_rungs") and not guess or has_controls or not has_ladders) and not active("gave_up")
  may_start: active("helping") or has_ladders and may_reset and not active("withdrawn")
  may_nudge: nudge_is_next and may_start and can_nudge
  hurry: active("last_rungs") and (may_reset or has_ladders or now - moved_at >= hurry_after)
  all_failed: all_nudged and not untried and may_reset and not active("withdrawn")

  # Checkpoints
  note_dead_end: [dead_end = place, 'emit("ladders_exhausted", mode=mode)']
  same_trap: checkpoints.is_on_trial() and place != null and place == dead_end
  may_save: ([checkpoints_in[name] for name in [full_mode, mode, "ANY"] if name in checkpoints_in] + [mode not in enclosing])[0]
  is_calm: active("healthy") and not (event.alarmed or checkpoints.is_on_trial() or has_controls)
  checkpoint_due: keep > 0 and is_calm and may_save and checkpoints.is_due(checkpoint_every)
  went_back(what): ['emit("did", what=what)', put_back = true, moved_at = now, "tried = []"]
  start_trial:
    - let lost = checkpoints.go_back(probation)
    - emit("restored", lost=lost)
    - went_back(f"restored a checkpoint from {duration(round(lost))} of play earlier")
  reset_game: [emulator.reset(), 'emit("reset", lost=checkpoints.clear())', resets += 1, went_back("reset the game")]

  does_harm: merits.shortfall(active("eager")) >= tolerance
  is_wasteful: merits.wasted_time() >= rest * restraint and can_nudge and not has_ladders
  check_is_due: merits.unchecked_time() >= rest * rests * merits.trust(active("eager"))
  withdraw(was_eager): ['emit("withdrew", why=merits.evidence(was_eager))', restraint *= 8, send("withdraw")]
  has_won: event.reason == "natural" and not merits.presses_earn_more()
  must_wait_it_out: not has_waited and merits.fruitless_time() < rest and (is_wasteful or merits.presses_earn_more())
  end_episode: merits.end_episode(now, event.reason)
  scale_checks(share): [scale = share, 'emit("monitoring", scale=scale)']

entry: emulator.check(ladders)

on:
  look:
    - description: There is headway, or a reward.
      if: event.headway or (event.reward or 0) > 0
      do:
        - note_look
        - checkpoints.play(min(now - moved_at, stall) if active("healthy") else 0)
        - moved_at = now
        - {if: checkpoint_due, do: [checkpoints.take(keep), emit("checkpoint")]}
        - send("moved", calm=not event.alarmed)
        - glance
    - {do: [note_look, send("still"), glance], description: There is neither.}
  press:
    description: Press it, unless it is forbidden in this mode.
    if: not (put_back or active("gave_up") or emulator.is_listed(event.button, never_press, [full_mode, mode, "ANY"]))
    do: ['emulator.press(event.button, event.hold)', merits.pressed(now), "pressed = pressed + [event.button]"]
  controls:
    description: Note who has the controls, and say what was pressed.
    do:
      - has_controls = event.held
      - {if: pressed, do: ['emit("did", what=emulator.told(pressed))', "pressed = []"]}

type: parallel
states:
  rescue:
    description: "After {stall} without headway: buttons, then a checkpoint, then a reset, at most {max_resets} in a run."
    on:
      restart: {if: not put_back, to: healthy, internal: true, do: [checkpoints.clear(), moved_at = now], description: A new episode.}
      withdraw: {to: healthy, internal: true, description: It withdraws.}
    states:
      healthy:
        description: Take a checkpoint every {checkpoint_every}, and keep {keep}.
        entry: ["tried = []", forced = false, all_nudged = false]
        on:
          request:
            - &forced {if: insisted and has_ladders, to: climbing, do: [note_request, forced = true, "tried = []"], description: Forced.}
            - &insist {if: insisted, do: send("insist"), description: "Forced, with no ladder: nudge."}
            - {if: wanted, to: checking_progress, do: note_request, description: A break-out is wanted.}

      buttons:
        description: Each ladder, and then each nudge.
        states:
          checking_progress:
            description: An agent that still gets somewhere is left alone.
            on:
              request: [*forced, *insist, {if: wanted, do: note_request, description: Note which is wanted.}]
              moved:
                - {if: event.calm, to: healthy, description: The alarm is over.}
                - {do: "tried = []", description: Every ladder may be tried again.}
              still:
                - {if: stalled and has_ladders and active("withdrawn"), do: send("hold_back"), description: It has withdrawn.}
                - {if: stalled and same_trap and may_reset, to: checkpoint, description: The same trap again.}
                - {if: stalled and not same_trap, to: choosing, description: "No headway for {stall}."}

          choosing:
            description: The gentlest ladder that works in this mode; in the end, every ladder.
            always:
              - {if: untried, to: climbing, description: One is left.}
              - {to: last_rungs, do: all_nudged = not can_nudge, description: None is left.}

          climbing:
            description: A ladder presses its buttons.
            entry:
              - strategy = odds.gentlest(untried, mode, called_for, rates) if adaptive else called_for
              - stuck_in = mode
              - tried = tried + [f"{strategy}/{mode}"]
              - emit("ladder_started", strategy=strategy, mode=mode)
              - send("ladder_took_over")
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
              - {if: event.state == "freed", to: checking_progress, do: [succeed, moved_at = now, forced = false], description: Freed.}
              - {if: forced, to: healthy, do: fail, description: A forced one failed.}
              - {to: choosing, do: fail, description: Failed.}

          last_rungs:
            description: Every nudge is tried before play is thrown away.
            on:
              moved: {if: event.calm and not has_controls, to: healthy, description: The alarm is over.}
              paid: {to: checking_progress, do: ["tried = []", moved_at = now], description: A nudge worked.}
              still: {if: untried, to: choosing, description: The guess has become evidence.}
              all_tried: {do: all_nudged = true, description: Each nudge has had its turn.}
            always: {if: all_failed, to: checkpoint, do: note_dead_end, description: "All have failed, and a reset is allowed."}

      checkpoint:
        description: Load the newest. One that led back into the trap, or that the emulator refuses, is passed over.
        entry: [let dropped = checkpoints.load(), {if: dropped > 0, do: emit("passed_over")}]
        always:
          - {if: checkpoints.count() > 0, to: checking_progress, do: start_trial, description: Loaded.}
          - {to: reset, description: None is left.}

      reset:
        description: No checkpoint can help.
        always:
          - {if: resets < max_resets, to: checking_progress, do: reset_game, description: "Reset the game, at most {max_resets} in a run."}
          - {to: gave_up, description: No reset is left.}

      gave_up:
        description: Nothing more is pressed. Detection goes on.
        entry: emit("gave_up", mode=mode)
        on:
          moved: {if: event.calm, to: healthy, description: The alarm is over.}

  nudging:
    description: Where no ladder is written for the mode, nudges come unasked. Elsewhere they follow the ladders.
    invoke: {machine: nudge, private: [press, stalled, held_back, all_tried]}
    on:
      stalled: {do: merits.stalled(event.wait), description: Note the stall.}
      held_back: {if: nudge_is_next and not may_start, do: send("hold_back"), description: Its help is held back.}

  judgement:
    description: Compare helped play with play alone, by reward, or else by the agent's own headway.
    on:
      hold_back: {do: merits.held_back(), description: What follows is play alone.}
      restart: {do: end_episode, description: The episode is over.}
    states:
      helping:
        states:
          patient:
            description: Help comes once a stall has outlasted those that end by themselves.
            on:
              still moved:
                - &harmful {if: does_harm, to: withdrawn, do: [withdraw(false), rests *= 4], description: The agent does better alone.}
                - &unknown {if: must_wait_it_out, to: waiting_it_out, description: "More help is due, but what does waiting bring?"}
              still:
                - &wasteful {if: is_wasteful, to: eager, do: merits.begin_trial(), description: Its stalls waste much of its time.}
                - {if: check_is_due, to: standing_back, description: It is time to compare.}
          eager:
            description: A nudge comes at every stall.
            on:
              still moved:
                - {if: does_harm, to: withdrawn, do: withdraw(true), description: It earns less for that.}
                - {if: merits.is_hopeless(), to: patient, do: [restraint *= 4, merits.begin_trial()], description: It earns nothing for that.}
              still: {if: check_is_due, to: comparing, do: merits.held_back(), description: It is time to compare.}
              restart: {if: has_won, to: patient, do: [end_episode, restraint *= 8], description: "It wins, so it needs no stand-in."}
          as_before: {type: history}
      waiting_it_out:
        description: The agent may be waiting for something larger, so a stall is left to its end, or for {long_rest}.
        on:
          still moved: {if: not must_wait_it_out, to: as_before, description: That is now known.}
        after:
          long_rest: {to: as_before, do: [has_waited = true, merits.checked(), merits.begin_trial()], description: That is long enough.}
      standing_back:
        description: No nudge begins, unless play would be thrown away next.
        on:
          hold_back: {to: comparing, do: merits.held_back(), description: One would have begun.}
          still: [*harmful, *unknown, *wasteful]
      comparing:
        description: The agent plays alone.
        after:
          rest * rests: {to: as_before, do: [merits.checked(), rests *= 2], description: "{rest} at first, and twice as long each time."}
      withdrawn:
        description: Nothing is pressed, restored or reset.
        entry: merits.begin_trial()
        after:
          rest * rests: {to: helping, do: emit("resumed"), description: "It tries again, ever more rarely."}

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
    never: emitted("checkpoint") and mode in enclosing
