# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: tool_loop.yaml

scenarios:
  a loop climbs the stages and is handed over:
    - send: &again {call: {tool: search, args: order 17, result: nothing}}
      repeat: 3
      emits: {doubt: {stage: 1}}
    - {send: *again, emits: {doubt: {stage: 2}}}
    - {send: *again, repeat: 2, emits: {doubt: {stage: 3}}}
    - {send: *again, repeat: 2, emits: [hand_over]}

  each new result lowers the stage by one:
    - {send: *again, repeat: 6, states: question_assumption}
    - {send: {call: {tool: read, args: 1}}, emits: {headway: {stage: 2}}}
    - {send: {call: {tool: read, args: 2}}, states: retry}
    - {send: {call: {tool: read, args: 3}}, states: working}

  a new failure is no headway:
    - {send: *again, repeat: 4, states: change_method}
    - {send: {call: {tool: read, error: no such file}}, states: change_method, emits: []}

  a slow model is not waiting:
    - {wait: 30s, send: *again, repeat: 4, states: change_method}

  polling a job is waiting, until patience runs out:
    params: {patience: 10min}
    steps:
      - {wait: 30s, send: &poll {call: {tool: status, result: running}}, repeat: 20, emits: []}
      - {wait: 30s, send: *poll, repeat: 3, states: change_method}

  a tool may be meant to be called again and again:
    params: {waiting_tools: [search]}
    steps:
      - {send: *again, repeat: 9, emits: []}

  lower limits on identical calls bring each step sooner:
    params: {identical_limits: {retry: 2, change_method: 3, question_assumption: 4, hand_over: 5}}
    steps:
      - {send: *again, repeat: 2, states: retry}
      - {send: *again, states: change_method}
      - {send: *again, states: question_assumption}
      - {send: *again, emits: [hand_over]}

  so do lower limits on calls that bring nothing new:
    params: {stale_limits: {retry: 1, change_method: 3, question_assumption: 4, hand_over: 5}}
    steps:
      - {send: *again}
      - {send: &other {call: {tool: read, result: an old page}}}
      - {send: *again, states: retry}
      - {send: *other}
      - {send: *again, states: change_method}
      - {send: *other, states: question_assumption}
      - {send: *again, emits: [hand_over]}

  a thought is no headway:
    - {send: *again, repeat: 3, states: retry}
    - {send: {call: {tool: think, args: a new idea}}, emits: [], states: retry}

  an exempt call counts neither way:
    params: {exempt_calls: [{tool: click, args: {name: Next}}]}
    steps:
      - {send: *again, repeat: 3, states: retry}
      - {send: {call: {tool: click, args: {name: Next month}}}, repeat: 9, emits: []}
      - {send: *again, states: change_method}
      - {send: {call: {tool: click, args: {name: Back}}}, states: retry}
      - {send: {call: {tool: press, args: {name: Next}}}, states: working}

  calls of one turn count once:
    - {send: {call: {tool: fetch, error: refused, turn: 1}}, repeat: 9, emits: []}
