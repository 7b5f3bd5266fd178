# On top of `steps`, for break-outs that are carried out. The Gymnasium wrapper uses it with `rescue=True`.
hands_on: true
review_every: 5s  # nudges look at every step by themselves
breakout:
  stall: 10s
  rest: 128s
  long_rest: 512s
  nudge: {first_wait: 4s, patience: 64s}
  weighing: {trust_unproven: 1}  # episodes are soon lost, so help that gains nothing is checked early
