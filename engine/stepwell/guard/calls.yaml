machine: guard
description: Does nothing. `stepwell loops` plays rows to it, to have them read as a guard's events.
events:
  call:
    tool: str
    args: &anything {type: any, default: null, lenient: true}
    result: *anything
    error: {type: any, default: false, lenient: true, values: {"yes": true, "no": false, none: false, "null": false, n/a: false}}
    turn: {type: any, default: null}
  prompt:
  spend: {tokens: {default: 0, min: 0}, cost: {default: 0.0, min: 0}}
  # A guard's own journal has these too.
  request:
  approve:
  deny:
  cancel:
states:
  reading:
