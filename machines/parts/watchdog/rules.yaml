# yaml-language-server: $schema=../../../schemas/machine.schema.json
# To add a rule, add a row here, or in a tuning file:  rules: {tell_someone: {LOW: {when: time_stuck, at: 5min, actions: [notify]}}}
params:
  rules:
    description: >-
      For each rule and severity: when a measure is at a limit, that is an anomaly, and its actions are asked for.
      Unless the agent makes headway, it also costs confidence, and is stuck if the row has a break-out.
    default:
      no_headway:
        HIGH:     {when: time_stalled, at: 0s,    cost: 25, break_out: break_out_standard,  actions: [log_error]}
        CRITICAL: {when: time_stalled, at: 10min, cost: 40, break_out: break_out_immediate, actions: [log_critical, notify]}
      silence:
        HIGH:     {when: time_silent, at: 0s,    cost: 25, actions: [log_error]}
        CRITICAL: {when: time_silent, at: 10min, cost: 40, actions: [log_critical, notify]}
      duration:
        MEDIUM:   {when: stay_percentile, at: 95, cost: 5,  actions: [increase_monitoring, log_info]}
        HIGH:     {when: times_overdue,   at: 1,  cost: 10, break_out: break_out_standard, guess: true, actions: [log_error]}
        CRITICAL: {when: times_overdue,   at: 3,  cost: 25, break_out: break_out_standard, guess: true, actions: [log_critical, notify]}
      endless_stay:
        MEDIUM:   {when: times_p99, at: 2, actions: [log_warning, notify]}
      trend:
        LOW:      {when: long_stay_points, at: 5, cost: 2, actions: [monitor_closely]}
        MEDIUM:   {when: long_stay_points, at: 8, cost: 5, actions: [log_warning]}
      oscillation:
        LOW:      {when: laps_of_two, at: 5, cost: 2,  actions: [log_for_analysis]}
        HIGH:     {when: laps_of_two, at: 6, cost: 25, break_out: break_out_standard, guess: true, actions: [log_error]}
      repetition:
        LOW:      {when: laps_of_more, at: 5, cost: 2,  actions: [log_for_analysis]}
        HIGH:     {when: laps_of_more, at: 6, cost: 25, break_out: break_out_standard, guess: true, actions: [log_error]}
      switch_rate:
        MEDIUM:   {when: switches_a_minute, at: 5, cost: 5,  actions: [log_warning]}
        HIGH:     {when: switches_a_minute, at: 6, cost: 25, break_out: break_out_standard, guess: true, actions: [log_error]}
      stickiness:
        MEDIUM:   {when: percent_in_one_mode, at: 90, cost: 5, actions: [check_progress, log_warning]}
      slowdown:
        HIGH:     {when: percent_slower, at: 75, actions: [simplify_strategy, log_warning]}
      failed_actions:
        MEDIUM:   {when: percent_failed, at: 50, cost: 5,  actions: [log_warning]}
        HIGH:     {when: percent_failed, at: 90, cost: 25, break_out: break_out_standard, actions: [simplify_strategy, log_error]}
      cumulative_hour:
        LOW:      {when: stuck_this_hour, at: 15min, actions: [log_warning]}
        MEDIUM:   {when: stuck_this_hour, at: 30min, cost: 5,  actions: [increase_monitoring]}
        HIGH:     {when: stuck_this_hour, at: 50min, cost: 25, actions: [log_critical, escalate]}
      cumulative_day:
        LOW:      {when: stuck_this_day, at: 2h, actions: [log_warning]}
        MEDIUM:   {when: stuck_this_day, at: 4h, cost: 5,  actions: [increase_monitoring]}
        HIGH:     {when: stuck_this_day, at: 8h, cost: 25, actions: [log_critical, escalate]}
      cumulative_session:
        LOW:      {when: stuck_this_session, at: 30min, actions: [log_warning]}
        MEDIUM:   {when: stuck_this_session, at: 1h, cost: 5,  actions: [increase_monitoring]}
        HIGH:     {when: stuck_this_session, at: 2h, cost: 25, actions: [log_critical, escalate]}
      cumulative_limit:
        HIGH:     {when: times_budget, at: 1, cost: 25, break_out: force_break_out, forced: true, actions: [log_critical, escalate]}
    each:
      keys: [LOW, MEDIUM, HIGH, CRITICAL]
      rows:
        when:
          choices: [
            time_stalled, time_silent, time_stuck,  # the time in that state; `stalled` and `silent` begin after `stall_after`
            stuck_this_hour, stuck_this_day, stuck_this_session,  # while there is evidence that it is stuck, the time so lost
            time_in_stay, stay_percentile, times_p99,  # the running stay's length: as it is, and among its mode's stays
            times_overdue,                  # that over a length which is rare in its mode; only without progress values
            times_budget,                   # the mode's time in all, over `cumulative_limit`
            long_stay_points,               # a long stay adds up to 1.55, and a usual one takes 0.45 away
            laps_of_two, laps_of_more,      # stays that come round without headway; laps of uneven length count half
            switches_a_minute, percent_in_one_mode,  # without headway, over the last 5 min and 30 min
            percent_slower,                 # than the usual time between two progress values
            percent_failed]                 # of the last 20 actions, by the host's `action_ok`
        at: {type: float, min: 0, description: "A number, or a duration for a time."}
        cost: {default: 0.0, min: 0, max: 100, description: Confidence is at most 100 less the costs of all anomalies.}
        break_out: {default: null, type: str, choices: {of: break_outs}, description: The one to start from.}
        guess: {default: false, description: A healthy agent can look like this. Alone it leads to no stronger break-out and no reset.}
        forced: {default: false, description: Ask for the break-out even while the agent makes headway.}
        actions: {default: [], each: str, description: "Any names, for the host. Of them, notify tells a person."}
    rules:  # or being stuck would be its own cause, for ever
      A row on time stuck takes its break-out in actions: not any(row.break_out and "stuck" in row.when for rule in values(rules) for row in values(rule))
