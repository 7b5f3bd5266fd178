machine: nudge.yaml
stubs: {emulator.sequence: [a]}

scenarios:
  it has patience with the first stall, and half as much with each that doesn't end:
    params: {first_wait: 2s, patience: 8s}
    steps:
      - {wait: 1s, send: &stuck {glance: {mode: FIELD, place: pit, headway: false}}, repeat: 7, emits: stalled}
      - {wait: 1s, send: *stuck, emits: [{nudged: {rung: wander, mode: FIELD}}, {controls: {held: true}}, press]}
      - {wait: 1s, send: &moving {glance: {mode: FIELD, place: road, headway: true}}, emits: {controls: {held: false}}}
      - {wait: 1s, send: *stuck, repeat: 3, states: waiting}
      - {wait: 1s, send: *stuck, states: pressing}

  the wait grows for as long as stalls end by themselves:
    params: &brief {first_wait: 2s, patience: 8s}
    steps:
      - {wait: 1s, send: *stuck, repeat: 7, emits_exclude: nudged}
      - send: *moving
      - {wait: 1s, send: *stuck, repeat: 15, emits_exclude: nudged}
      - send: *moving
      - {wait: 1s, send: *stuck, repeat: 31, emits_exclude: nudged}
      - {wait: 1s, send: *stuck, states: pressing}

  a longest wait holds whatever has been learned:
    params: {longest_wait: 10s}
    steps:
      - {wait: 1s, send: *stuck, repeat: 10, states: pressing}

  a nudge has paid only when the agent itself makes headway:
    - send: [*stuck, insist]
    - {wait: 1s, send: *moving, emits: {controls: {held: false}}}
    - {send: *moving, emits: []}
    - {send: *moving, emits: {paid: {rung: wander, mode: FIELD}}}

  the button that ends a search gets the credit too:
    params: {rungs: {each in turn: {hope: 1}}}
    stubs: {emulator.sequence: [b, a, b]}
    steps:
      - send: [*stuck, insist]
      - {wait: 1s, send: *stuck, emits: {press: {button: a}}}
      - wait: 1s
        send: *moving
        repeat: 3
        calls: {odds.record_nudges: [[[each in turn, FIELD, true, null], [hold a, FIELD, true, null]]]}

  without leave it stops at once, and starts nothing:
    params: *brief
    steps:
      - send: [*stuck, insist]
      - {send: &barred {glance: {mode: FIELD, place: pit, headway: false, may_press: false}}, emits: {controls: {held: false}}}
      - {wait: 1s, send: [*barred, insist], repeat: 20, emits: [stalled, held_back]}

  a nudge that loses the episode counts in favour of waiting:
    params: *brief
    steps:
      - {wait: 1s, send: *stuck, repeat: 8, states: pressing}
      - send: {restart: {reason: interrupt}}
      - {wait: 1s, send: *stuck, repeat: 31, emits_exclude: nudged}

  a row says how its presses are drawn, and its hope puts it first:
    params: {rungs: {lunge: {press: each, times: 2, repeat: 5, hope: 0.9}}}
    steps:
      - send: [*stuck, insist]
        emits_include: {nudged: {rung: lunge}}
        calls: {emulator.sequence: [{press: each, times: 2, repeat: 5, again: 0, until: done, idle: null, hope: 0.9, use: freeing,
                                     name: lunge, button: "", rows_of_one: [hold]}]}

  a row says which button is kept, and what ends it:
    params: {rungs: {wander: {again: 1, until: done, idle: 2}}}
    stubs: {emulator.sequence: [a, b, b, b, b], emulator.random: 0.95}
    steps:
      - send: [*stuck, insist]
      - {wait: 1s, send: *moving, emits: {press: {button: a}}}
      - {wait: 1s, send: *stuck, emits: {press: {button: a}}}
      - {wait: 1s, send: *stuck, emits: {press: {button: b}}}
      - {wait: 1s, send: *stuck, states: watching}

  a stall that a ladder or the episode's end cuts off has not ended by itself:
    params: *brief
    steps:
      - {wait: 1s, send: *stuck, repeat: 7}
      - send: ladder_took_over
      - {wait: 1s, send: *stuck, repeat: 3}
      - send: {restart: {reason: interrupt}}
      - {wait: 1s, send: *stuck, repeat: 2, states: pressing}

  a nudge that wins the episode has paid:
    - {send: [*stuck, insist, {restart: {reason: natural}}], calls: {odds.record_nudges: [[[wander, FIELD, true, null], [hold a, FIELD, true, null]]]}}

  a nudge that was held back comes as soon as it is allowed:
    params: *brief
    steps:
      - {wait: 1s, send: *barred, repeat: 9, states: held_back}
      - {wait: 1s, send: *stuck, states: pressing}

  a nudge gets neither credit nor blame if the game is put back:
    - {send: [*stuck, insist, restart], states: watching, calls: {odds.record_nudges: [[]]}}

  of the rewards during one nudge, only the first is put down to a button:
    stubs: {emulator.sequence: [a, b, b], emulator.random: 0.95}
    steps:
      - send: [*stuck, insist]
      - wait: 1s
        send: {glance: {mode: FIELD, place: pit, headway: false, reward: 1}}
        repeat: 4
        calls: {odds.record_nudges: [[[wander, FIELD, true, true], [hold a, FIELD, true, true]]]}

  for eager help, time on the move over known ground is a stall in full:
    params: *brief
    steps:
      - wait: 1s
        send: {glance: {mode: FIELD, place: here, headway: false, eager: true}}
      - {wait: 1s, send: {glance: {mode: FIELD, place: there, headway: false, eager: true}}, states: pressing}

  while presses earn more than the agent does, a row for earning comes first:
    steps:
      - send: [&earning {glance: {mode: FIELD, place: pit, headway: false, earning: true}}, insist]
        emits_include: {nudged: {rung: mash}}

  a row's use says when it serves, and with none for earning the others do:
    params: {rungs: {mash: {use: freeing, hope: 0.9}, hold: {use: freeing}}}
    steps:
      - {send: [*earning, insist], emits_include: {nudged: {rung: mash}}}
      - {send: [restart, *stuck, insist], emits_include: {nudged: {rung: mash}}}
