machine: ladder.yaml
params:
  rungs: [{name: skip, press: b, times: 2}, {name: leave, press: a, then: down}]
  turn_looks: 0

scenarios:
  a timer makes a press due, and the next observation performs it:
    - emits: [{controls: {held: true}}, {rung: {rung: skip, attempt: 1}}]
    - send: [&stuck {look: {mode: DIALOG, headway: false}}, *stuck]
      emits: []
    - wait: 1h
      states: due
      emits: []
    - send: [*stuck, *stuck]
      emits: {press: {button: b, hold: 130ms}}

  a short wait shortens the hold, so that presses stay apart:
    params: {rungs: [{name: hurry, press: b, wait: 50ms}]}
    steps:
      - send: *stuck
      - wait: 50ms
        send: *stuck
        emits: {press: {hold: 25ms}}

  it stops pressing when the mode changes, and waits for the agent's own headway:
    - send: *stuck
    - wait: 1s
      send: [&moving {look: {mode: OVERWORLD, headway: true}}, *moving]
      states: agents_turn
      emits: {controls: {held: false}}
    - wait: 29s
      states: agents_turn
    - send: *moving
      states: freed

  buttons for afterwards are pressed once the mode has changed:
    params: {rungs: [{name: leave, press: a, times: 9, then: down}]}
    steps:
      - send: *stuck
      - wait: 1s
        send: &outside {look: {mode: overworld, headway: false}}
        emits: {press: {button: down}}

  it climbs every rung on every attempt, backing off, and then fails:
    params: {rungs: [{name: first, press: b}, {name: second, press: a}], wait: 1s}
    steps:
      - &rung {wait: 1s, send: *stuck, repeat: 4}
      - {wait: 5s, send: *stuck, emits_include: {rung: {rung: second, attempt: 1}}}
      - *rung
      - {wait: 6s, send: *stuck, emits: []}
      - {wait: 1s, send: *stuck, emits_include: {rung: {rung: first, attempt: 2}}}
      - *rung
      - {wait: 5s, send: *stuck}
      - *rung
      - {wait: 8s, send: *stuck, done: false}
      - {wait: 1s, send: *stuck, states: failed}

  a slow agent gets its turn in observations as well:
    params: {turn_looks: 2}
    steps:
      - {wait: 1min, send: *stuck, repeat: 7, states: judging}
      - {send: *stuck, emits_include: {rung: {rung: leave}}}

  nothing is pressed while the agent gets on inside the mode:
    - send: &reading {look: {mode: DIALOG, headway: true}}
      states: recovering
    - wait: 100s
      send: [*stuck, *reading]
      repeat: 10
      emits: []
    - wait: 2min
      send: *stuck
      states: pressing

  a game that stays out of the mode is free:
    - {wait: 1min, send: *outside, repeat: 5, done: false}
    - {wait: 1min, send: *outside, states: freed}

  a game that is stuck in another mode is not:
    - {wait: 1min, send: {look: {mode: MENU, headway: false}}, repeat: 6, states: failed}

  each column of a rung decides what is pressed:
    params: {rungs: [{name: mine, press: start, times: 2, wait: 5s, then: up}]}
    steps:
      - {emits_include: {rung: {rung: mine}}}
      - send: *stuck
      - {wait: 4s, send: *stuck, emits: []}
      - {wait: 5s, send: *stuck, repeat: 2, emits: [{press: {button: start}}, {press: {button: start}}]}
      - {wait: 5s, send: *outside, emits: {press: {button: up}}}
