# yaml-language-server: $schema=../schemas/machine.schema.json
machine: ap5
description: "AP5: runs of three or more follow one another."
include: parts/runs.yaml

define:
  pattern: '"ap5"'
  confirming: pcts[1]  # the second block of the three
  long_run: cur == 3 and prev >= 2
  short_run: flip and prev < 3

states:
  observing:
    description: Each run of three after a run of two or more adds up.
    on:
      check: {if: short_run, do: cum = 0}
      confirm:
        - {if: long_run and enough, to: active, do: cum += confirming}
        - {if: long_run, do: cum += confirming}
  active:
    description: After a long run, expect the new one to go on.
    entry: activate
    on:
      judge:
        - {if: loss, to: observing, do: [settle, deactivate("loss")]}
        - {if: called, do: settle}
      check: {if: short_run, to: observing, do: deactivate("break")}
      offer: {if: flip and prev >= 3, do: predict(direction)}

promises:
  can_activate:
    can_reach: active
