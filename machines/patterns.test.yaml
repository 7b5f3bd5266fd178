# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: patterns.yaml

scenarios:
  each pattern follows the same blocks by itself:
    - states: [st.observing, pp.observing, oz.observing, ap5.observing]
    - send: [&up {block: {direction: up, pct: 80}}, &down {block: {direction: down, pct: 80}}, *down]
      emits: {activated: {pattern: pp}}
    - send: *down
      emits: [{deactivated: {pattern: pp}}, {activated: {pattern: oz}}]
    - send: [*up, *up, *up]
      states: [st.observing, pp.observing, oz.observing, ap5.active]
      emits_include: [{activated: {pattern: st}}, {deactivated: {pattern: st}}]

  one param retunes all four:
    params: {strong: 90}
    steps:
      - send: [*up, *down, *down, *down, *up, *up, *up]
        emits: []

  one pattern can be retuned alone:
    params: {pp.strong: 90}
    steps:
      - send: [*up, *down, *down, *down]
        emits: {activated: {pattern: oz}}

  a block out of range is refused:
    - send: {block: {direction: up, pct: 101}}
      error: must be at most 100

  one total serves all four:
    params: {strong: 90, total: 80}
    steps:
      - {send: [*up, *down, *down], emits: {activated: {pattern: pp, reason: total}}}
