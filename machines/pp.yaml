# yaml-language-server: $schema=../schemas/machine.schema.json
machine: pp
description: "Ping-pong: singles and doubles take turns."
include: parts/runs.yaml

context: {cycles: 0}

define:
  pattern: '"pp"'
  confirming: pcts[1]  # the double's first block
  cycle: cur == 2 and prev == 1
  two_singles: flip and prev == 1 and prev2 == 1  # both finished: this run may yet be a double
  broken: cur >= 3 or two_singles
  count: [cum += confirming, cycles += 1]

states:
  observing:
    description: Each single followed by a double adds up.
    on:
      check: {if: broken, do: [cum = 0, cycles = 0]}
      confirm:
        - {if: cycle and enough, to: active, do: count}
        - {if: cycle, do: count}
  active:
    description: After a double, expect a single.
    entry: activate
    on:
      judge:
        - {if: loss, to: observing, do: [settle, deactivate("loss")]}
        - {if: called, do: settle}
      check: {if: broken, to: observing, do: [cycles = 0, deactivate("break")]}
      offer: {if: flip and prev == 2, do: predict(opposite)}

promises:
  can_activate:
    can_reach: active
