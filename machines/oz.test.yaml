# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: oz.yaml

scenarios:
  two flip-backs add up to activate it:
    - &flip_back
      send: [&up {block: {direction: up, pct: 60}}, &down {block: {direction: down, pct: 60}}, *down, *down]
      states: observing
      context: {cum: 60}
    - send: [*up, *down, *down, *down]
      states: calling
      emits: {activated: {pattern: oz, reason: total}}

  a short flip-back starts the count again:
    - *flip_back
    - send: [*up, *down, *down, *up]
      states: observing
      context: {cum: 0}

  after a right call and a long flip-back, it calls again:
    - &activate
      send: [*up, {block: {direction: down, pct: 70}}, *down, *down]
      emits: {activated: {reason: strong}}
    - &win
      send: [*up, *down]
      states: watching
      emits: [{signal: {direction: down}}, {judged: {profit: 60}}]
    - send: [*down, *down, *up]
      states: calling
      emits: {signal: {direction: down}}

  a short flip-back after a right call ends it:
    - *activate
    - *win
    - send: [*down, *up]
      states: observing
      emits: {deactivated: {reason: break}}

  a wrong call ends it:
    - *activate
    - send: [*up, *up]
      states: observing
      emits: [signal, {judged: {profit: -60}}, {deactivated: {reason: loss}}]

  a lower `strong` takes a weaker block:
    params: {strong: 60}
    steps: [{send: [*up, *down, *down, *down], emits: {activated: {reason: strong}}}]

  a lower `total` takes a smaller sum:
    params: {total: 60}
    steps: [{send: [*up, *down, *down, *down], emits: {activated: {reason: total}}}]
