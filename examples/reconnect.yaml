# yaml-language-server: $schema=../schemas/machine.schema.json
machine: reconnect
description: Dial until the line is up, and pause twice as long after each refusal.

params:
  pause: {default: 100ms, description: The first pause.}
  patience: {default: 5, min: 1, description: Refusals in a row before giving up.}

context:
  refusals: 0

events:
  connected:
  refused: {why: {default: ""}}
  dropped:

states:
  dialling:
    entry: emit("dial", attempt=refusals + 1)
    on:
      connected: {to: online, do: refusals = 0}
      refused:
        - {if: refusals + 1 < patience, to: pausing, do: refusals += 1}
        - to: unreachable
  pausing:
    after:
      pause * 2 ** (refusals - 1): dialling
  online:
    on:
      dropped: dialling
  unreachable: {type: final}
