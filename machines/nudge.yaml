# yaml-language-server: $schema=../schemas/machine.schema.json
machine: nudge
description: A ladder for any game. Wait while waiting pays, and then try the rung that has paid best in this mode.
plugins: [emulator, odds]

params:
  rungs:
    description: They know nothing of the game but the names of its buttons.
    default:
      wander:       {press: random, times: 40, again: 0.6, until: new_ground, hope: 0.5}
      burst:        {press: random, times: 10}
      lunge:        {press: random, times: 4, repeat: 6}
      each in turn: {press: each, repeat: 3, until: change}
      hold:         {press: one, repeat: 3}
    rows:
      press: {choices: [random, each, one], description: "A row with `one` makes a rung for each button."}
      times: {default: 1, min: 1, max: 200, description: How many buttons are drawn; or how often each comes.}
      repeat: {default: 1, min: 1, max: 50, description: Presses of each before the next.}
      again: {default: 0.0, min: 0, max: 1, description: The chance that a button which changed something is kept.}
      until: {default: done, choices: [done, change, new_ground], description: What ends the rung early.}
      hope: {default: 0.3, min: 0, max: 1, description: Its success rate before any try. With 0 it is never tried.}
    rules:
      Some rung needs hope; to have no nudges, set shipped_ladders to false: any(row.hope for row in values(rungs))
  first_wait: {default: 8s, min: 100ms, description: The shortest stall that gets a nudge. Each wait doubles it.}
  longest_wait:
    default: 2min
    description: A stall this long gets one in any case.
    rules:
      The longest wait is no shorter than the first: longest_wait >= first_wait
  longest_look: {default: 2s, min: 1ms, description: "The most that one observation adds to a stall, for slow agents."}
  roaming: {default: 0.2, min: 0, max: 1, description: The share of time on the move over known ground that is a stall.}
  good_wait: {default: 0.6, min: 0, max: 1, description: It waits on if this share of such stalls ended by themselves.}
  recheck: {default: 50, min: 1, description: "After this many nudges, twice as many and so on, a stall is waited out."}
  gain: {default: 2, min: 1, description: New progress values that the agent must reach itself for a rung to have paid.}
  stays_out: {default: 16s, min: 0s, description: A rung has also paid if the agent plays this long and stalls in another mode.}
  window: {default: 20, min: 1, max: 1000, description: Outcomes kept for each rung and mode.}
  useful_buttons: {default: 3, min: 1, description: How many buttons are expected to help. They share the hope of a `one` rung.}
  pace: {default: 400ms, min: 0s, description: From one press to the next.}
  hold: {default: 130ms, min: 10ms, description: How long a button stays down.}

context:
  mode: ""
  place: ""
  may_press: true
  looked_at: 0.0
  time_at: {}     # since the last headway: seconds at each place ...
  stale: 0.0      # ... and in all
  waits: []       # the waits that this stall has been given
  nudges: 0
  rechecks: 0
  rung: ""        # on trial: its row, ...
  credit: []      # ... the names that it is recorded under, ...
  tried_in: ""    # ... and the mode
  presses: []
  pressed: ""
  pressed_at: 0.0
  changed: false  # since the last press
  found: false
  gained: 0
  tried: {}       # since the agent's last headway

events:
  glance:
    mode: str
    place: str
    headway: bool
    may_press: {default: true}
    hurry: {default: false, description: Don't wait; and take the rungs that have not been tried first.}
  insist:
  restart: {reason: {default: manual}}
emits:
  controls: {held: bool}
  press: {button: str, hold: duration}
  nudged: {rung: str, mode: str}
  paid: {rung: str, mode: str}
  all_tried:

define:
  # One try that went as hoped stands in for experience.
  rate(name, hope): >-
    (odds.success_rate(f"{name}/{mode}") * odds.tries(f"{name}/{mode}") + hope)
    / (odds.tries(f"{name}/{mode}") + 1)
  note_glance:
    - changed = changed or event.place != place or event.mode != mode
    - found = found or event.headway
    - mode = event.mode
    - place = event.place
    - may_press = event.may_press
    - looked_at = now

  # Waiting. An agent that comes back to one place stalls sooner than one that roams.
  note_stall:
    - let seconds = min(now - looked_at, longest_look)
    - time_at[event.place] = get(time_at, event.place, 0) + seconds
    - stale += seconds
    - note_glance
  limit: min(first_wait * 2 ** len(waits), longest_wait)
  stalled: max(time_at[place], stale * (1 if event.hurry else roaming)) >= limit
  this_wait: f"wait after {duration(limit)}"
  worth_waiting: limit < longest_wait and (rate(this_wait, 1) >= good_wait or nudges == recheck * 2 ** rechecks)
  forget_stall: ["time_at = {}", stale = 0.0, "waits = []"]
  judge_waits(ended_well):
    - {for: name in waits, do: 'odds.note(name, ended_well, window)'}
    - forget_stall

  # Choosing. The options are the rows, and for a row with `one` each of the buttons.
  this: rungs[rung]
  buttons: emulator.buttons()
  options(share): >-
    {strip(f"{name} {button}"): {"row": name, "button": button, "hope": rungs[name].hope * (share if button else 1)}
    for name in rungs if rungs[name].hope for button in (buttons if rungs[name].press == "one" else [""])}
  choose(untried_first):
    - let known = options(min(1, useful_buttons / len(buttons)))
    - let untried = [name for name in known if f"{name}/{mode}" not in tried]
    - {if: not untried, do: emit("all_tried")}
    - 'let rates = {name: rate(name, known[name]["hope"]) for name in (untried if untried_first and untried else keys(known))}'
    - let best = max(values(rates))
    - let name = emulator.draw([each for each in rates if rates[each] == best], 1, f"rung {now}")[0]
    - rung = known[name]["row"]
    - >-
      let drawn = emulator.draw(buttons, this.times, f"buttons {now}") if this.press == "random"
      else (emulator.shuffle(buttons, now) if this.press == "each" else [known[name]["button"]]) * this.times
    - presses = [button for button in drawn for each in range(this.repeat)]
    - credit = [name]
    - tried_in = mode
    - tried[f"{name}/{mode}"] = true
    - emit("nudged", rung=name, mode=mode)

  press_next:
    - pressed = pressed if changed and this.again and (found or emulator.random(now) < this.again) else presses[0]
    - presses = presses[1:]
    - pressed_at = now
    - changed = false
    - found = false
    - emit("press", button=pressed, hold=hold)
  cut_short: this.until == "change" and changed or this.until == "new_ground" and found
  # The button that ended a search is on trial too, so that next time it can be tried alone.
  credit_button: ['credit = credit + [f"{name} {pressed}" for name in rungs if rungs[name].press == "one"]']
  judge_rung(success):
    - {for: name in credit, do: 'odds.note(f"{name}/{tried_in}", success, window)'}
    - {if: success and credit, do: 'emit("paid", rung=credit[0], mode=tried_in)'}
    - credit = []

states:
  watching:
    description: The agent has the controls, and only its own headway counts.
    entry: forget_stall
    on:
      glance:
        - description: Headway. After {gain} new values, the previous rung has paid.
          if: event.headway
          do:
            - note_glance
            - judge_waits(true)
            - gained += 1
            - {if: gained >= gain, do: [judge_rung(true), "tried = {}"]}
        - description: No headway. After {first_wait}, and at each doubling of that, this counts as a stall.
          do: [note_stall, {if: stalled, do: 'send("stall", hurry=event.hurry)'}]
      stall:
        - {if: not may_press, do: [forget_stall, "credit = []"], description: Pressing is not allowed just now.}
        - description: Such stalls mostly end by themselves, so wait on, up to {longest_wait}. Never wait in a hurry.
          if: not event.hurry and worth_waiting
          do: waits = waits + [f"{this_wait}/{mode}"]
        - description: >-
            Take the rung with the best success rate in this mode; in a hurry, first those not tried
            since the last headway. The previous rung has paid if this stall is in another mode, {stays_out} or more after it.
          to: pressing
          do:
            - judge_waits(false)
            - judge_rung(mode != tried_in and now - pressed_at >= stays_out)
            - choose(event.hurry)
      insist: {if: may_press, to: pressing, do: choose(false), description: A break-out is forced; take the best rung.}
      restart:
        description: If the episode ended naturally, the previous rung has paid.
        to: watching
        do:
          - {if: event.reason == "natural", do: judge_rung(true), else: judge_waits(false)}
          - credit = []
          - tried = {}

  pressing:
    description: One press for each observation at most. Ground that it covers proves nothing.
    entry:
      - rechecks += int(nudges == recheck * 2 ** rechecks)
      - nudges += 1
      - gained = 0
      - changed = false
      - emit("controls", held=true)
      - press_next
    exit: emit("controls", held=false)
    on:
      glance:
        description: A press is due every {pace}.
        do: [note_glance, {if: now - pressed_at >= pace or not may_press, do: send("due")}]
      due:
        - {if: not may_press, to: watching, do: "credit = []", description: Pressing is no longer allowed.}
        - {if: cut_short, to: watching, do: {if: this.press == "each", do: credit_button}, description: The rung has found what it sought.}
        - {if: presses, do: press_next, description: Press the next button.}
        - {to: watching, description: No press is left.}
      restart:
        description: The rung has ended the episode. It has paid if that end was a natural one.
        to: watching
        do: [{if: this.press != "one", do: credit_button}, judge_rung(event.reason == "natural"), "tried = {}"]

promises:
  presses_only_when_allowed:
    never: emitted("press") and not may_press
  presses_only_with_the_controls:
    description: The agent and a rung never press at once.
    never: emitted("press") and not active("pressing")
