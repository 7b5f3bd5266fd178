# For an agent whose time is counted in steps or turns. A second is a step, and a minute is 60.
row_time: 1s
review_every: 1s
stall_after: 20s
ladder_wait: 10s
reset_after: 100s
drain: 60
recovery: 300
escalation.hold: 10s

rules:
  no_headway: {CRITICAL: {at: 100s}}
  slowdown: {HIGH: null, MEDIUM: {when: percent_slower, at: 75, actions: [log_warning]}}
  switch_rate: null  # a new mode at every step is common

estimator:
  company: 1  # every new value is believed at once
  circling_share: 1
  wandering_share: 1
  loop_leaks: 0
  restless: 1000
  way_out_after: 10
  least_share: 0.5
  most_share: 15
  block: 100
  score_lasts: 10
  actions_last: 30
