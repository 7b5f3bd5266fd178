# yaml-language-server: $schema=../schemas/scenarios.schema.json
machine: guard.yaml

scenarios:
  a loop is advised, warned, refused and stopped:
    - {send: &ran {call: {tool: search, args: order 17, result: nothing}}, repeat: 10, emits: [advise, advise, advise]}
    - {send: &again {request: {tool: search, args: order 17}}, emits: [allow]}
    - {send: *ran, emits: [advise], states: refusing}
    - {send: *again, repeat: 9, emits: [deny, deny, deny, deny, deny, deny, deny, deny, deny]}
    - {send: *again, emits: [stop], states: stopped}
    - {send: {request: {tool: read}}, emits: [stop]}
    - {send: prompt, states: [running, advising]}

  a wait lifts a refusal, and a new outcome ends them:
    - {send: *ran, repeat: 11, states: refusing}
    - {wait: 30s, send: *again, emits: [allow]}
    - {send: {call: {tool: read, result: the order book}}, states: advising}

  a host that only reports is told to stop as well:
    - {send: *ran, repeat: 20, states: running}
    - {send: *ran, emits: [stop]}

  a person may decide on a hopeless loop:
    params: {hopeless: ask}
    steps:
      - {send: *ran, repeat: 21, states: hopeless}
      - {send: *again, emits: [ask]}
      - {send: {approve: {hint: Try the archive.}}, emits: {allow: {message: Try the archive.}}, states: advising}

  a cap bounds calls that all differ:
    params: {caps: [{tool: send, args: {to: pat}, most: 2, why: Pat has it.}]}
    steps:
      - {send: &mail {request: {tool: send, args: {to: pat}}}, repeat: 2, emits: [allow, allow]}
      - {send: *mail, emits: {deny: {message: This send call is over its cap of 2. Pat has it.}}}
      - {send: {request: {tool: send, args: {to: kim}}}, emits: [allow]}
      - {send: {request: {tool: call, args: {to: pat}}}, emits: [allow]}
      - {send: prompt}
      - {send: *mail, emits: [allow]}

  a phase allows its tools, and moves on after a success:
    params:
      phases:
        plan: {tools: [read], instructions: Read first., next: {propose: act}}
        act: {tools: [edit]}
    steps:
      - {send: {request: {tool: read}}, emits: [allow]}
      - send: {request: {tool: edit}}
        emits:
          deny:
            message: >-
              This edit call is not allowed in the phase plan. Read first. You may use read, propose.
              Once propose succeeds, the phase act begins.
      - {send: {call: {tool: propose}}, states: act}
      - {send: {request: {tool: edit}}, emits: [allow]}

  a denied call never runs:
    params: {denied: [{tool: bash, args: {command: 'rm\s+-rf'}, why: Use the bin.}]}
    steps:
      - send: {request: {tool: bash, args: {command: cd out && rm -rf .}}}
        emits: {deny: {message: This bash call is not allowed. Use the bin.}}
      - {send: {request: {tool: bash, args: {command: ls}}}, emits: [allow]}
      - {send: {request: {tool: explain, args: {command: rm -rf}}}, emits: [allow]}

  a gated call waits:
    params: {gated: [{tool: deploy, args: {to: live}, why: Users will see it.}]}
    steps:
      - send: {request: {tool: deploy, args: {to: live}}}
        emits: {ask: {message: This deploy call needs approval. Users will see it.}}
      - {send: {request: {tool: deploy, args: {to: test}}}, emits: [allow]}
      - {send: {request: {tool: link, args: {to: live}}}, emits: [allow]}

  each call at the gate has its own answer and its own deadline:
    params: {gated: [{tool: deploy}], max_waiting: 3}
    steps:
      - {send: {request: {tool: deploy, id: a}}, emits: [ask], states: oversight_gate}
      - {wait: 30min, send: {request: {tool: deploy, id: b}}, emits: [ask]}
      - {send: {request: {tool: deploy, id: c}}, emits: [ask]}
      - {send: {request: {tool: deploy, id: d}}, emits: {deny: {id: d}}}
      - {send: {deny: {id: c}}, emits: {deny: {id: c}}}
      - {wait: 30min, emits: {deny: {id: a}}}
      - {send: {approve: {id: a}}, emits: []}
      - {send: approve, emits: {allow: {id: b}}, states: clear}

  the call after the last in the budget stops the run:
    params: {max_calls: 2}
    steps:
      - {send: *again, repeat: 3, emits: [allow, allow, stop]}

  spent tokens stop the run:
    params: {max_tokens: 1000}
    steps:
      - {send: {spend: {tokens: 500}}, repeat: 2, emits: [stop]}

  a budget may outlast a prompt:
    params: {max_tokens: 1000, budgets_last: conversation}
    steps:
      - {send: {spend: {tokens: 1000}}, emits: [stop]}
      - {send: prompt, emits: [stop], states: stopped}

  spent money stops the run:
    params: {max_cost: 1}
    steps:
      - {send: {spend: {cost: 1.5}}, emits: [stop]}

  shadow mode only reports:
    params: {shadow: true, gated: [{tool: deploy}], denied: [{tool: wipe}]}
    steps:
      - {send: {request: {tool: deploy}}, emits: {allow: {would: ask}}, states: clear}
      - {send: {request: {tool: wipe}}, emits: {allow: {would: deny}}}

  waiting with nothing new ends too:
    params: {repeats: {waiting: 3}}
    steps:
      - {send: &slept {call: {tool: sleep, result: slept}}, repeat: 3, states: running}
      - {send: *slept, states: [hopeless, stopped]}

  on guesses it refuses early, and relents at headway:
    params: {refuse_from: 2}
    steps:
      - {send: *ran, repeat: 4, states: strict}
      - {send: *again, emits: [deny]}
      - {send: {call: {tool: read, result: the order book lists every order}}, states: advising}

  on guesses it stops an agent that ignores refusals:
    params: {refuse_from: 2}
    steps:
      - {send: *ran, repeat: 4}
      - {send: *again, repeat: 4, emits: [deny, deny, deny, stop]}
      - {send: {spend: {tokens: 5}}, emits: [stop], context: {tokens: 5}}

  on guesses it stops a loop that outlasts all advice:
    params: {refuse_from: 2}
    steps:
      - {send: *ran, repeat: 8, states: [hopeless, stopped]}

  a call that never ran gives its share of the budget back:
    params: {max_calls: 1}
    steps:
      - {send: [*again, {cancel: {tool: search, args: order 17}}, *again], emits: [allow, allow]}

  a person may give a hopeless loop up:
    params: {hopeless: ask}
    steps:
      - {send: *ran, repeat: 21}
      - {send: [*again, deny], emits: [ask, deny, stop]}

  an agent that keeps making denied calls is stopped:
    params: {denied: [{tool: search}], max_refusals: {denied: 2}}
    steps:
      - {send: *again, repeat: 3, emits: [deny, deny, stop]}

  a new prompt ends what was waiting for approval:
    params: {gated: [{tool: search}]}
    steps:
      - {send: [*again, prompt, approve], emits: [ask], states: clear}
