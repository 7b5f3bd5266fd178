# yaml-language-server: $schema=../../../schemas/machine.schema.json
params:
  per_mode:
    description: What a sub-mode lacks it takes from its mode, and then from ANY. A norm counts until the agent's own is learned.
    default:  # A norm is the usual range of a stay, its p95 and its p99.
      OVERWORLD:             {norm: [5s,   5min,  10min, 30min], open_ended: true}
      OVERWORLD/NAVIGATION:  {norm: [5s,   5min,  10min, 30min], open_ended: true}
      OVERWORLD/INTERACTION: {norm: [10s,  1min,  3min,  10min]}
      BATTLE:                {norm: [45s,  4min,  8min,  15min], checkpoints: false}
      BATTLE/WILD_EASY:      {norm: [30s,  2min,  5min,  10min]}
      BATTLE/WILD_HARD:      {norm: [1min, 5min,  10min, 20min]}
      BATTLE/TRAINER:        {norm: [2min, 10min, 20min, 40min]}
      BATTLE/GYM_LEADER:     {norm: [3min, 15min, 30min, 1h]}
      BATTLE/ELITE_FOUR:     {norm: [5min, 30min, 1h,    2h]}
      DIALOG:                {norm: [10s,  2min,  5min,  10min], checkpoints: false}
      DIALOG/NPC_SHORT:      {norm: [5s,   30s,   1min,  3min]}
      DIALOG/NPC_LONG:       {norm: [30s,  3min,  10min, 20min]}
      DIALOG/TUTORIAL:       {norm: [1min, 10min, 30min, 1h]}
      DIALOG/QUEST:          {norm: [30s,  5min,  15min, 30min]}
      MENU:                  {norm: [10s,  1min,  3min,  10min], checkpoints: false}
      MENU/PAUSE:            {norm: [5s,   1min,  3min,  10min]}
      MENU/POKEMON:          {norm: [10s,  2min,  5min,  15min]}
      MENU/BAG:              {norm: [10s,  1min,  3min,  10min]}
      CUTSCENE:              {norm: [10s,  2min,  5min,  10min], checkpoints: false}
      CUTSCENE/INTRO:        {norm: [30s,  5min,  10min, 20min]}
      CUTSCENE/EVOLUTION:    {norm: [10s,  1min,  3min,  5min]}
      CUTSCENE/VICTORY:      {norm: [5s,   30s,   1min,  2min]}
      TRANSITION:            {norm: [1s,   10s,   20s,   1min], checkpoints: false}
      ANY:                   {norm: [20s,  3min,  5min,  10min], open_ended: true}
    rows:
      norm: {default: null, fields: {low: &length {type: duration, min: 1ms, max: 365d}, high: *length, p95: *length, p99: *length}}
      checkpoints: {default: null, type: bool, description: "Whether checkpoints may be taken here. If no row says, they may."}
      open_ended: {default: false, description: "With headway, no stay is too long until a few have ended. It goes with the norm."}
    rules: {All other modes need the norm of ANY: '"ANY" in per_mode and per_mode["ANY"].norm != null'}
    row_rules:
      A norm's lengths come in rising order: not row.norm or row.norm.low <= row.norm.high and row.norm.low <= row.norm.p95 <= row.norm.p99
