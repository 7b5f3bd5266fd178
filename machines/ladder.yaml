# yaml-language-server: $schema=../schemas/machine.schema.json
machine: ladder
description: Press one rung's buttons, give the agent a turn, and go on until it gets somewhere.

main_params: [rungs]
params:
  mode: {default: DIALOG, description: The mode that the agent is stuck in.}
  rungs:
    description: What to press. They come from the table ladders of breakout, which explains the keys.
    default: [{name: skip, press: b, times: 2}, {name: leave, press: a, then: down}]
    rows:
      name: str
      press: str
      times: {default: 1, min: 1, max: 1000}
      wait: {default: null, type: duration, min: 1ms}
      then: {default: ""}
    rules:
      A ladder needs a rung: len(rungs) > 0
  attempts: {default: 2, min: 1, max: 100, description: Times to go through all the rungs.}
  enclosing: {default: [BATTLE, DIALOG, MENU], each: str, description: Modes that the agent must leave to be free.}
  forced: {default: false, description: "If true, headway inside the mode doesn't hold the ladder back."}
  wait: {default: 400ms, min: 0s, description: "From one press to the next, unless the rung says."}
  hold: {default: 130ms, min: 10ms, description: How long a button stays down; at most half the wait.}
  turn: {default: 5s, min: 0s, description: How long the agent plays after a rung that changed nothing.}
  long_turn: {default: 30s, min: 0s, description: How long it plays after one that reached new ground.}
  turn_looks: {default: 3, min: 0, description: "Further observations in a turn, for slow agents."}
  backoff: {default: 2s, min: 0s, description: Added to an attempt's last turn; doubles each time.}
  patience: {default: 2min, min: 0s, description: How long a stall lasts before it counts.}

context:
  attempt: 1
  rung: 0
  presses: []     # still to come while the game is in `mode`
  afterwards: []  # and once it has left
  new_ground: false
  looks: 0

events:
  look: {mode: str, headway: bool}
emits:
  controls: {held: bool}
  rung: {rung: str, attempt: int}
  press: {button: str, hold: duration}

define:
  this: rungs[rung]
  last_rung: rung == len(rungs) - 1
  pace: this.wait or wait
  turn_length: (long_turn if new_ground else turn) + (backoff * 2 ** (attempt - 1) if last_rung else 0)
  stuck: upper(event.mode) == mode
  outside: upper(event.mode) not in enclosing
  headway: event.headway and not (forced and stuck)
  note_ground: [new_ground = new_ground or headway]
  to_come: presses if stuck else afterwards
  press_next:
    - emit("press", button=to_come[0], hold=min(hold, pace / 2))
    - {if: stuck, do: "presses = presses[1:]", else: "afterwards = afterwards[1:]"}

states:
  pressing:
    description: The ladder has the controls, and ground that it covers proves nothing.
    entry:
      - presses = split(this.press) * this.times
      - afterwards = split(this.then)
      - new_ground = false
      - emit("controls", held=true)
      - emit("rung", rung=this.name, attempt=attempt)
    exit: emit("controls", held=false)
    states:
      taking_over:
        description: The agent's last move may yet turn out to be headway.
        on:
          look:
            - {if: headway, to: recovering, description: That move was headway.}
            - {to: waiting, description: That move was not headway.}
      waiting:
        on:
          look: {do: note_ground, description: Note any new ground.}
        after:
          pace: {to: due, description: "{wait}, unless the rung says otherwise."}
      due:
        description: Only an observation presses, so presses never merge under a slow host.
        on:
          look:
            - {if: to_come, to: waiting, do: [note_ground, press_next], description: "The rung's next button, in the mode or after it."}
            - {to: letting_go, do: note_ground, description: No button is left.}
      letting_go:
        description: The last press may yet reach new ground, which is not the agent's doing.
        on:
          look: {to: agents_turn, do: note_ground, description: Hand the controls back.}

  watching:
    description: The agent has the controls, and only its own headway counts.
    on:
      look:
        - {if: headway and outside, to: freed, description: "Headway outside {enclosing}."}
        - {if: headway, to: recovering, description: "Headway inside {enclosing}."}
    states:
      agents_turn:
        after:
          turn_length: {to: judging, description: "{turn}, or {long_turn} if the rung reached new ground."}
      recovering:
        description: It is getting somewhere, but is not out yet.
        after:
          patience: judging
      judging:
        description: A slow agent gets {turn_looks} more observations.
        entry: looks = 0
        on:
          look:
            - {if: not headway and looks < turn_looks, do: looks += 1, description: Count one without headway.}
            - {if: not headway and stuck, to: next_rung, description: Still stuck in the mode.}
            - {if: outside and mode in enclosing, for: patience, to: freed, description: "It stays outside {enclosing}, even without headway."}
            - {if: not headway, for: patience, to: failed, description: No headway in another mode.}

  next_rung:
    always:
      - {if: not last_rung, to: pressing, do: rung += 1, description: There is another rung.}
      - {if: attempt < attempts, to: pressing, do: [attempt += 1, rung = 0], description: "From the first again, {attempts} times in all."}
      - {to: failed, description: All attempts are used up.}

  freed: {type: final}
  failed: {type: final}

promises:
  keeps_to_its_attempts:
    never: attempt > attempts
  presses_only_with_the_controls:
    never: emitted("press") and not active("pressing")
  may_free:
    can_reach: freed
