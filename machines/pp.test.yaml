# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: pp.yaml

scenarios:
  two cycles add up to activate it:
    - &cycle
      send: [&up {block: {direction: up, pct: 60}}, &down {block: {direction: down, pct: 60}}, *down]
      states: observing
      context: {cum: 60, cycles: 1}
    - send: [*up, *down, *down]
      states: active
      emits: {activated: {pattern: pp, reason: total}}

  a run of three starts the count again:
    - *cycle
    - send: *down
      context: {cum: 0, cycles: 0}

  so do two singles, once both have ended:
    - *cycle
    - send: [*up, *down]
      context: {cum: 60}
    - send: *up
      context: {cum: 0, cycles: 0}

  a strong first block activates it, and it calls a single:
    - &activate
      send: [*up, {block: {direction: down, pct: 70}}, *down]
      emits: {activated: {reason: strong}}
    - send: *up
      emits: {signal: {direction: down}}
    - send: *down
      states: active
      emits: {judged: {profit: 60}}

  a wrong call ends it:
    - *activate
    - send: [*up, *up]
      states: observing
      emits: [signal, {judged: {profit: -60}}, {deactivated: {reason: loss}}]

  a run of three ends it:
    - *activate
    - send: *down
      states: observing
      emits: {deactivated: {reason: break}}

  a lower `strong` takes a weaker block:
    params: {strong: 60}
    steps: [{send: [*up, *down, *down], emits: {activated: {reason: strong}}}]

  a lower `total` takes a smaller sum:
    params: {total: 60}
    steps: [{send: [*up, *down, *down], emits: {activated: {reason: total}}}]
