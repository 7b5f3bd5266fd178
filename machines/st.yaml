# yaml-language-server: $schema=../schemas/machine.schema.json
machine: st
description: "Street: once a run of three has been seen, runs come in twos."
include: parts/runs.yaml

context: {indicator: false, doubles: 0}

define:
  pattern: '"st"'
  confirming: pcts[0]  # the double's second block
  double: cur == 2 and prev >= 2
  count: [cum += confirming, doubles += 1]

states:
  observing:
    states:
      waiting:
        description: No run of three yet.
        on:
          check: {if: cur >= 3, to: indicated, do: indicator = true}
      indicated:
        description: Doubles add up. The indicator is never lost.
        on:
          check: {if: cur >= 3, do: [cum = 0, doubles = 0]}
          confirm:
            - {if: double and enough, to: active, do: count}
            - {if: double, do: count}
  active:
    description: After a double, expect another.
    entry: activate
    on:
      judge:
        - {if: loss, to: indicated, do: [settle, deactivate("loss")]}
        - {if: called, do: settle}
      check: {if: cur >= 3, to: indicated, do: [doubles = 0, deactivate("break")]}
      offer: {if: flip and prev == 2, do: predict(direction)}

promises:
  needs_an_indicator:
    description: ST is never active without an indicator.
    never: active("active") and not indicator
  can_activate:
    can_reach: active
