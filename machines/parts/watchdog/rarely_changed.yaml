params:
  sequence_check: {default: true, description: Look for patterns in the sequence of stays.}
  normal_sequences:
    description: Stays, by how their names start, that may come round for ever unless progress values show a stall.
    default:
      exploring: [OVERWORLD/NAVIGATION, OVERWORLD/INTERACTION, DIALOG/NPC_SHORT]
      battling: [BATTLE/WILD, BATTLE/WILD]
      shopping: [OVERWORLD/INTERACTION, DIALOG/SHOP, MENU/BAG]
      healing: [OVERWORLD/NAVIGATION, DIALOG/NPC, MENU/POKEMON]
    each: {each: str}
  grinding: {default: [[OVERWORLD, BATTLE]], each: {each: str}, description: Modes that may alternate at an uneven pace for ever.}
  loop_visits: {default: 5.0, min: 1, description: Visits to each progress value that make a loop.}
  fit:
    description: The bounds of a fitted stall limit. Left out, they are 0.2 and 2.4 times stall_after.
    default: {}
    fields: {least: &bound {type: duration, default: null, min: 1s}, most: *bound}
    rules: {The least is no more than the most: not fit.least or not fit.most or fit.least <= fit.most}
  estimator:
    description: Changes to the constants in stepwell/plugins/watchdog/constants.py.
    default: {}
    each: {type: float, min: 0, max: 1_000_000}
    keys:
      [values_kept, values_archived, company, junk_share, blind_after, pace_steps, circling_share, wandering_share,
       loop_leaks, loop_release, restless, least_rows, longest_row, way_out_after, least_share, most_share, block, blocks,
       lower_after, lower_to, caution, common, raise_to, ending_share, helped, stays_learned, rare, very_rare, patience,
       least_long, least_overdue, extreme, believe_after, trend_clip, trend_slack, trend_most, longest_cycle,
       steady_laps, steady_wobble, uneven_lap, lap_overrun, trap_laps, switch_window, sticky_window, action_window,
       actions_last, score_lasts, short_episodes, history, longest_rest]

  # For the class `Watchdog` and `stepwell watch`
  persistence: {default: false, description: Whether what is learned is kept in profile_file.}
  profile_file: {default: data/duration_profiles.json, description: Relative to the working folder.}
  save_every: {default: 5s, min: 0s, description: The least wall time between two saves.}
  anomaly_logging: {default: false, description: Whether each anomaly goes to the log as well.}
  row_time: {default: null, type: duration, min: 1ms, description: The time that an observation without `t` counts as.}
  turn_time: {default: 10s, min: 0s, description: "While an emulator is paused, an agent's think counts as at least this."}
