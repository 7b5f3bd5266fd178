# yaml-language-server: $schema=../schemas/machine.schema.json
machine: nudge
description: Presses that suit any game. Wait while waiting pays, and then try the nudge that has paid best in this mode.
plugins: [emulator, odds, stall]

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
      hold:         {press: one, times: 40, until: new_ground, idle: 3, hope: 0.15}
    rows:
      press: {choices: [random, each, one], description: A row that presses one button stands for a nudge for each.}
      times: {default: 1, min: 1, max: 200, description: How many buttons are drawn; or how often each comes.}
      repeat: {default: 1, min: 1, max: 50, description: Presses of each before the next.}
      again: {default: 0.0, min: 0, max: 1, description: The chance that a button which changed something is kept.}
      until: {default: done, choices: [done, change, new_ground], description: What ends it early.}
      idle: {default: null, type: int, min: 1, description: So many presses on end that change nothing end it too.}
      hope: {default: 0.3, min: 0, max: 1, description: Its success rate before any try. With 0 it is never tried.}
    rules:
      Some rung needs hope; to have no nudges, set nudges to false: any(row.hope for row in values(rungs))
  roaming: {default: 0.1, min: 0, max: 1, description: The share of time on the move over known ground that is a stall.}
  eager_roaming: {default: 0.5, min: 0, max: 1, description: That share while help is eager.}
  longest_look: {default: 2s, min: 1ms, description: "The most that one observation adds to a stall, for slow agents."}
  gain: {default: 2, min: 1, description: New progress values that the agent must reach itself for a nudge to have freed it.}
  pace: {default: 400ms, min: 0s, description: From one press to the next.}
  hold: {default: 130ms, min: 10ms, description: How long a button stays down.}
  rates:
    description: How success rates are read.
    default: {}
    fields:
      window: {default: 20, min: 1, max: 1000, description: Outcomes kept for each nudge or wait in each mode.}
      good_wait: {default: 0.6, min: 0.01, max: 1, description: It waits on if this share of such stalls ended by themselves.}
      headway: {default: 0.25, min: 0, max: 1, description: What a nudge that brings headway is worth beside one that brings a reward.}

context:
  mode: ""
  place: ""
  looked_at: 0.0
  may_press: true
  rewarded: null  # since the last nudge began; null in a game without rewards
  rung: wander    # the last nudge: its row, ...
  credit: []      # ... the names under which it is on trial, ...
  tried_in: ""    # ... its mode, ...
  waited: 0.0     # ... and the stall that it ended
  presses: []     # still to come
  pressed: ""
  pressed_at: 0.0
  unchanged: 0    # presses on end that changed nothing
  found: false    # the last press reached new ground
  in_vain: false  # nothing new has been reached since the last nudge began
  gained: 0       # the agent's own new progress values since then
  tried: []       # since it was last freed

events:
  glance:
    mode: str
    place: str
    headway: bool
    reward: {type: float, default: null}
    may_press: {default: true}
    eager: {default: false, description: "Wait no longer than first_wait."}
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
  earned: event.reward != null and event.reward > 0
  note_glance:
    - mode = event.mode
    - place = event.place
    - may_press = event.may_press
    - looked_at = now
    - in_vain = in_vain and not (event.headway or earned)
    - {if: event.reward != null, do: rewarded = bool(rewarded or earned)}

  learned_wait(allowance): odds.wait(mode, first_wait, allowance, rates)
  wait: first_wait if event.eager or in_vain else learned_wait(0 if event.hurry else patience)
  overdue: stall.seconds() >= (min(wait, longest_wait) if longest_wait else wait)
  waiting_paid(seconds): ['odds.stall_ended(mode, first_wait, seconds, rates)']
  waiting_failed: ['odds.stall_lasted(mode, first_wait, stall.seconds(), rates)']

  this: rungs[rung]
  is_over: >-
    not presses or this.until == "change" and unchanged == 0 or this.until == "new_ground" and found
    or this.idle != null and unchanged >= this.idle
  choose(hurry):
    - let untried = emulator.nudges(rungs, tried)
    - {if: not untried, do: emit("all_tried")}
    - let nudge = emulator.pick(odds.best(untried if hurry and untried else emulator.nudges(rungs, []), mode, rates), now)
    - rung = nudge["rung"]
    - presses = emulator.sequence(this, nudge["button"], now)
    - credit = [nudge["name"]]
    - tried = tried + [name for name in credit if name not in tried]
    - tried_in = mode
    - emit("nudged", rung=nudge["name"], mode=mode)
  press_next:
    - let keep = unchanged == 0 and this.again > 0 and (found or emulator.random(now) < this.again)
    - pressed = emulator.usable(pressed if keep and pressed else presses[0], now)
    - presses = presses[1:]
    - pressed_at = now
    - unchanged += 1
    - found = false
    - emit("press", button=pressed, hold=hold)
  # The button that did it is on trial too, so that next time it can be tried alone.
  credit_button:
    - for: name in rungs
      if: rungs[name].press == "one" and f"{name} {pressed}" not in credit
      do: credit = credit + [f"{name} {pressed}"]
  judge(freed):
    - {for: name in credit, do: 'odds.record_nudge(name, tried_in, freed, rewarded, rates)'}
    - credit = []
  end_episode(freed): [judge(freed), in_vain = false, "tried = []"]
  won: [rewarded = null if rewarded == null else true, end_episode(true)]

on:
  ladder_took_over: {to: watching, do: [waiting_failed, "credit = []"], description: A ladder has the controls.}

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
            - gained += gain if earned else 1
            - {if: credit and gained >= gain and tried, do: ['emit("paid", rung=credit[0], mode=tried_in)', "tried = []"]}
            - {if: earned or gained >= gain and rewarded == null, do: judge(true)}
        - description: Neither, so the stall grows.
          do:
            - stall.add(event.place, min(now - looked_at, longest_look), eager_roaming if event.eager else roaming)
            - note_glance
            - {if: stall.seconds() >= first_wait, do: 'send("stall", eager=event.eager, hurry=event.hurry)'}
      insist: {if: may_press, to: pressing, do: [judge(gained >= gain), choose(false)], description: A break-out is forced.}
      restart:
        - {if: event.reason == "natural", to: watching, do: won, description: The episode ended well.}
        - {to: watching, do: [waiting_failed, end_episode(gained >= gain)], description: "It ended badly, or was cut off."}
    states:
      playing:
        on:
          stall:
            description: A stall of {first_wait}.
            to: waiting
            do: ['emit("stalled", wait=learned_wait(0))', 'send("stall", eager=event.eager, hurry=event.hurry)']
      waiting:
        description: Doing nothing is a choice too. It lasts {patience} at first, and then for as long as it has paid in this mode.
        on:
          stall:
            - &nudge
              description: The wait is over. Take the nudge that has paid best.
              if: may_press and overdue
              to: pressing
              do: [waiting_failed, judge(gained >= gain), waited = stall.seconds(), choose(event.hurry)]
            - {if: not may_press and overdue, to: held_back, do: emit("held_back"), description: "It is over, but pressing is not allowed."}
      held_back:
        on:
          stall: *nudge

  pressing:
    description: One press every {pace}. Ground that it covers proves nothing.
    entry:
      - gained = 0
      - in_vain = true
      - rewarded = null if rewarded == null else false
      - pressed = ""
      - unchanged = 0
      - emit("controls", held=true)
      - press_next
    exit: emit("controls", held=false)
    on:
      glance:
        description: Note what the last press did.
        do:
          - {if: event.place != place or event.mode != mode, do: unchanged = 0}
          - found = found or event.headway
          - {if: earned, do: credit_button}
          - note_glance
          - {if: now - pressed_at >= pace or not may_press, do: send("due")}
      due:
        - {if: not may_press, to: watching, do: "credit = []", description: Pressing is no longer allowed.}
        - {if: not is_over, do: press_next, description: Press the next button.}
        - {to: watching, do: {if: this.until == "change" and unchanged == 0, do: credit_button}, description: The nudge is over.}
      restart:
        - {if: event.reason == "natural", to: watching, do: [credit_button, won], description: It ended the episode well.}
        - {if: event.reason == "manual", to: watching, do: ["credit = []", end_episode(false)], description: The game was put back.}
        - {to: watching, do: [waiting_paid(waited), end_episode(false)], description: "It ended it badly, so waiting would have been better."}

promises:
  presses_only_when_allowed:
    never: emitted("press") and not may_press
  presses_only_with_the_controls:
    description: The agent and a nudge never press at once.
    never: emitted("press") and not active("pressing")
