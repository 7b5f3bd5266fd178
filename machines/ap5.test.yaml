# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: ap5.yaml

scenarios:
  two long runs add up to activate it:
    - &long_run
      send: [&up {block: {direction: up, pct: 60}}, *up, &down {block: {direction: down, pct: 60}}, *down, *down]
      states: observing
      context: {cum: 60}
    - send: [*up, *up, *up]
      states: active
      emits: {activated: {pattern: ap5, reason: total}}

  a short run starts the count again:
    - *long_run
    - send: [*up, *up, *down]
      states: observing
      context: {cum: 0}

  a strong second block activates it, and it calls the new run:
    - &activate
      send: [*up, *up, *down, {block: {direction: down, pct: 70}}, *down]
      emits: {activated: {reason: strong}}
    - &win
      send: [*up, *up]
      states: active
      emits: [{signal: {direction: up}}, {judged: {profit: 60}}]

  a short run ends it, even after a right call:
    - *activate
    - *win
    - send: *down
      states: observing
      emits: {deactivated: {reason: break}}

  a wrong call ends it:
    - *activate
    - send: [*up, *down]
      states: observing
      emits: [signal, {judged: {profit: -60}}, {deactivated: {reason: loss}}]

  a lower `strong` takes a weaker block:
    params: {strong: 60}
    steps: [{send: [*up, *up, *down, *down, *down], emits: {activated: {reason: strong}}}]

  a lower `total` takes a smaller sum:
    params: {total: 60}
    steps: [{send: [*up, *up, *down, *down, *down], emits: {activated: {reason: total}}}]
