machine: nudge.yaml
params: {first_wait: 2s, longest_wait: 8s, stays_out: 3s}
stubs: {emulator.buttons: [a, b]}

scenarios:
  it waits a stall out at first, and not again once that has failed:
    params: {rungs: {wander: {times: 1}}}
    steps:
      - {wait: 1s, send: &stuck {glance: {mode: FIELD, place: pit, headway: false}}, repeat: 7, emits: []}
      - wait: 1s
        send: *stuck
        emits: [{nudged: {rung: wander, mode: FIELD}}, {controls: {held: true}}, press]
        calls: [{odds.note: [wait after 2s/FIELD, false]}, {odds.note: [wait after 4s/FIELD, false]}]
      - {wait: 1s, send: *stuck, emits: {controls: {held: false}}}
      - {wait: 1s, send: *stuck, repeat: 2, states: pressing, calls: {odds.note: [wander/FIELD, false]}}

  an agent whose pauses end by themselves is left alone:
    - &pause {wait: 1s, send: *stuck, repeat: 7, emits: []}
    - &resume {send: &moving {glance: {mode: FIELD, place: road, headway: true}}, calls: {odds.note: [wait after 4s/FIELD, true]}}
    - *pause
    - *resume

  a rung has paid only when the agent itself makes headway:
    - send: [*stuck, insist]
    - {wait: 1s, send: *moving, emits: {controls: {held: false}}}
    - {send: *moving, emits: []}
    - {send: *moving, emits: {paid: {rung: wander, mode: FIELD}}}

  the button that ends a search gets the credit too:
    params: {rungs: {each in turn: {hope: 1}}}
    stubs: {emulator.shuffle: [b, a]}
    steps:
      - send: [*stuck, insist]
      - {wait: 1s, send: *stuck, repeat: 3, emits: [{press: {button: b}}, {press: {button: b}}, {press: {button: a}}]}
      - {wait: 1s, send: *moving, repeat: 3, calls: [{odds.note: [each in turn/FIELD, true]}, {odds.note: [hold a/FIELD, true]}]}

  without leave it stops at once, and starts nothing:
    - send: [*stuck, insist]
    - {send: &barred {glance: {mode: FIELD, place: pit, headway: false, may_press: false}}, emits: {controls: {held: false}}}
    - {wait: 1s, send: [*barred, insist], repeat: 20, emits: []}

  an episode that is cut off in a stall shows that waiting didn't pay:
    - {wait: 1s, send: *stuck, repeat: 3}
    - {send: {restart: {reason: interrupt}}, calls: {odds.note: [wait after 2s/FIELD, false]}}
    - {send: [insist, restart], states: watching}
