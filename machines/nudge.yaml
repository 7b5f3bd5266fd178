# yaml-language-server: $schema=../schemas/machine.schema.json
machine: nudge
description: Presses that suit any game. Wait while waiting pays, and then try the nudge that has paid best in this mode.
plugins: [emulator, odds, stall, trial]

main_params: [rungs, first_wait, patience]
params:
  first_wait: {default: 8s, min: 100ms, description: The shortest stall that gets a nudge. Longer waits are its doublings.}
  patience: {default: 2min, min: 0s, description: The wait in a mode of which nothing is known yet.}
  longest_wait: {default: null, type: duration, min: 100ms, description: "A stall this long gets a nudge, even if such stalls end by themselves."}
  rungs:
    description: The kinds of nudge. They know nothing of the game but the names of its buttons.
    default:
      wander:       {press: random, times: 40, again: 0.9, until: new_ground, hope: 0.5}
      burst:        {press: random, times: 30, again: 0.9, hope: 0.49}
      lunge:        {press: random, times: 4, repeat: 6}
      each in turn: {press: each, repeat: 3, until: change}
      hold:         {press: one, times: 40, until: new_ground, idle: 3, hope: 0.15, use: both}
      mash:         {press: random, times: 60, hope: 1, use: earning}
    rows:
      press: {choices: [random, each, one], description: A row that presses one button stands for a nudge for each.}
      times: {default: 1, min: 1, max: 200, description: How many buttons are drawn; or how often each comes.}
      repeat: {default: 1, min: 1, max: 50, description: Presses of each before the next.}
      again: {default: 0.0, min: 0, max: 1, description: The chance that a button which changed something is kept.}
      until: {default: done, choices: [done, change, new_ground], description: What ends it early.}
      idle: {default: null, type: int, min: 1, description: So many presses on end that change nothing end it too.}
      hope: {default: 0.3, min: 0, max: 1, description: Its success rate before any try. With 0 it is never tried.}
      use: {default: freeing, choices: [freeing, earning, both], description: "Those for earning serve while presses earn more than the agent's own moves."}
    rules:
      Some rung needs hope; to have no nudges, set nudges to false: any(row.hope and row.use != "earning" for row in values(rungs))
  roaming: {default: 0.1, min: 0, max: 1, description: The share of time on the move over known ground that is a stall.}
  eager_roaming: {default: 1.0, min: 0, max: 1, description: That share while help is eager.}
  longest_look: {default: 2s, min: 1ms, description: "The most that one observation adds to a stall, for slow agents."}
  gain: {default: 2, min: 1, description: New progress values that the agent must reach itself for a nudge to have freed it.}
  pace: {default: 400ms, min: 0s, description: From one press to the next.}
  hold: {default: 130ms, min: 10ms, description: How long a button stays down.}
  rates: {default: {}, keys: [window, good_wait, headway], each: {type: float, min: 0.01}, description: Changes to the constants of the plugin odds.}

context:
  mode: ""
  may_press: true
  earning: false

events:
  glance:
    mode: str
    place: str
    headway: bool
    reward: {type: float, default: null}
    may_press: {default: true}
    eager: {default: false, description: "Wait no longer than first_wait."}
    earning: {default: false, description: Presses earn more than the agent's own moves.}
    hurry: {default: false, description: "Have no patience, and take untried nudges first."}
  insist:
  ladder_took_over:
  restart: {reason: {default: manual}}
emits:
  stalled: {wait: duration}
  held_back:
  controls: {held: bool}
  press: {button: str, hold: duration}
  nudged: {rung: str, mode: str}
  paid: {rung: str, mode: str}
  all_tried:

define:
  earned: (event.reward or 0) > 0
  freed: trial.gained() >= gain
  note_glance:
    - trial.see(now, event.mode, event.place, event.headway, event.reward, active("pressing"))
    - mode = event.mode
    - may_press = event.may_press
    - earning = event.earning

  learned_wait(allowance): odds.wait(mode, first_wait, allowance, rates)
  wait: first_wait if event.eager or trial.is_in_vain() else learned_wait(0 if event.hurry else patience)
  overdue: stall.seconds() >= min(wait, longest_wait or wait)
  waiting_paid(seconds): ['odds.stall_ended(mode, first_wait, seconds, rates)']
  waiting_failed: ['odds.stall_lasted(mode, first_wait, stall.seconds(), rates)']
  judge(success, has_won): ['odds.record_nudges(trial.close(success, has_won), rates)']
  end_episode(success): ['judge(success or event.reason == "natural", event.reason == "natural")', trial.end_episode()]
  drop_trial: ['trial.close(false, false)']

  choose(hurry):
    - judge(freed, false)
    - let usable = earning and emulator.nudges(rungs, "earning") or emulator.nudges(rungs, "freeing")
    - let untried = trial.untried(usable)
    - {if: not untried, do: emit("all_tried")}
    - let nudge = emulator.pick(odds.best(untried if hurry and untried else usable, mode, rates), now)
    - trial.begin(nudge, emulator.sequence(nudge, now), mode, stall.seconds())
    - emit("nudged", rung=nudge["name"], mode=mode)
  next_button: emulator.usable(trial.next_button(emulator.random(now)), now)
  press_next: emit("press", button=trial.press(now, next_button), hold=hold)

on:
  ladder_took_over: {to: watching, do: [waiting_failed, drop_trial], description: A ladder has the controls.}

states:
  watching:
    description: The agent has the controls, and only its own headway counts.
    entry: stall.clear()
    on:
      glance:
        - description: Headway or a reward. Any stall has ended by itself.
          if: event.headway or earned
          to: watching
          do:
            - waiting_paid(stall.seconds())
            - note_glance
            - {if: (earned or freed) and trial.confirm(), do: 'emit("paid", rung=trial.name(), mode=trial.mode())'}
            - {if: earned or freed and event.reward == null, do: 'judge(true, false)'}
        - description: Neither, so the stall grows.
          do:
            - stall.add(event.place, min(trial.since_look(now), longest_look), eager_roaming if event.eager else roaming)
            - note_glance
            - {if: stall.seconds() >= first_wait, do: &stall 'send("stall", eager=event.eager, hurry=event.hurry)'}
      insist: {if: may_press, to: pressing, do: choose(false), description: A break-out is forced.}
      restart: {to: watching, do: [{if: event.reason != "natural", do: waiting_failed}, end_episode(freed)], description: The episode is over.}
    states:
      playing:
        on:
          stall: {to: waiting, do: ['emit("stalled", wait=learned_wait(0))', *stall], description: "A stall of {first_wait}."}
      waiting:
        description: Doing nothing is a choice too. It lasts {patience} at first, and then for as long as it has paid in this mode.
        on:
          stall:
            - &nudge {if: may_press and overdue, to: pressing, do: [waiting_failed, choose(event.hurry)], description: The wait is over.}
            - {if: not may_press and overdue, to: held_back, do: emit("held_back"), description: "It is over, but pressing is not allowed."}
      held_back:
        on: {stall: *nudge}

  pressing:
    description: One press every {pace}. Ground that it covers proves nothing.
    entry: ['emit("controls", held=true)', press_next]
    exit: emit("controls", held=false)
    on:
      glance: {do: [note_glance, {if: trial.since_press(now) >= pace or not may_press, do: send("due")}], description: Note what the last press did.}
      due:
        - {if: not may_press, to: watching, do: drop_trial, description: Pressing is no longer allowed.}
        - {if: not trial.is_over(), do: press_next, description: Press the next button.}
        - {to: watching, do: trial.let_go(false), description: The nudge is over.}
      restart:
        - {if: event.reason == "natural", to: watching, do: [trial.let_go(true), end_episode(true)], description: It ended the episode well.}
        - {if: event.reason == "manual", to: watching, do: [drop_trial, end_episode(false)], description: The game was put back.}
        - {to: watching, do: [waiting_paid(trial.waited()), end_episode(false)], description: "It ended it badly, so waiting would have been better."}

promises:
  presses_only_when_allowed:
    never: emitted("press") and not may_press
  presses_only_with_the_controls:
    never: emitted("press") and not active("pressing")
