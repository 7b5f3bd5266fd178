# yaml-language-server: $schema=../schemas/machine.schema.json
machine: oz
description: "OZ: a single is followed by a run of three or more."
include: parts/runs.yaml

define:
  pattern: '"oz"'
  confirming: pcts[2]  # the first block of the three
  flip_back: cur == 3 and prev == 1
  short_run: flip and prev < 3

states:
  observing:
    description: Each run of three after a single adds up.
    on:
      check: {if: short_run and prev2 == 1, do: cum = 0}
      confirm:
        - {if: flip_back and enough, to: active, do: cum += confirming}
        - {if: flip_back, do: cum += confirming}
  active:
    entry: activate
    states:
      calling:
        description: At a flip, expect a single.
        on:
          offer: {if: flip, do: predict(opposite)}
          judge:
            - {if: loss, to: observing, do: [settle, deactivate("loss")]}
            - {if: called, to: won, do: settle}
      won:
        description: The winning block's own flip doesn't count.
        on:
          offer: watching
      watching:
        description: The flip back must reach three.
        on:
          check:
            - {if: short_run, to: observing, do: deactivate("break")}
            - {if: flip, to: calling}

promises:
  can_activate:
    can_reach: active
