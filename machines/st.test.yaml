# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: st.yaml

scenarios:
  doubles count only after a run of three:
    - send: [&up {block: {direction: up, pct: 60}}, *up, &down {block: {direction: down, pct: 60}}, *down]
      states: waiting
      context: {indicator: false, cum: 0}
    - send: *down
      states: indicated
      context: {indicator: true}

  two doubles add up to activate it:
    - &indicator {send: *up, repeat: 3}
    - send: [*down, *down]
      states: indicated
      context: {cum: 60, doubles: 1}
    - send: [*up, *up]
      states: active
      emits: {activated: {pattern: st, reason: total}}

  another run of three starts the count again:
    - *indicator
    - send: [*down, *down, *down]
      states: indicated
      context: {indicator: true, cum: 0, doubles: 0}

  one strong double activates it, and it calls the next:
    - *indicator
    - &activate
      send: [*down, {block: {direction: down, pct: 70}}]
      emits: {activated: {reason: strong}}
    - send: *up
      emits: {signal: {direction: up}}
    - send: *up
      states: active
      emits: {judged: {profit: 60}}

  a wrong call ends it:
    - *indicator
    - *activate
    - send: [*up, *down]
      states: indicated
      context: {cum: 0}
      emits: [signal, {judged: {profit: -60}}, {deactivated: {reason: loss}}]

  a run of three ends it, and the indicator stays:
    - *indicator
    - *activate
    - send: *down
      states: indicated
      context: {indicator: true}
      emits: {deactivated: {reason: break}}

  a lower `strong` takes a weaker block:
    params: {strong: 60}
    steps: [{send: [*up, *up, *up, *down, *down], emits: {activated: {reason: strong}}}]

  a lower `total` takes a smaller sum:
    params: {total: 60}
    steps: [{send: [*up, *up, *up, *down, *down], emits: {activated: {reason: total}}}]
