# What a Pokémon-like game shows at one moment. Any key may be left out.
events:
  game_state:
    is_battle: &flag {type: bool, default: null}  # null: the host cannot tell
    has_dialog: *flag
    is_menu: *flag
    screen_type: {default: "", description: "What vision makes of the screen, as a mode's name."}
    gym_leader: {type: any, default: null}
    elite_four: {type: any, default: null}
    trainer_name: {type: any, default: null}
    enemy_level: {default: 0}
    party_level: {default: 0}
    dialog_text: {default: ""}
    line_count: {default: 0, description: "Of the dialog, if its text is not given whole."}
    is_tutorial: {default: false}
    is_quest: {default: false}
    is_shop: {default: false}
    menu_type: {default: ""}
    is_evolving: {default: false}
    near_pc: {default: false}
    near_npc: {default: false}
    confidence: {type: float, default: null, min: 0, max: 100, description: "These four are the watchdog's, as in `observe`."}
    action: {type: any, default: null}
    action_ok: {type: bool, default: null}
    reward: {type: float, default: null}
    mode: {default: "", description: From a host that knows its mode. It is believed.}
    sub_mode: {default: ""}
    progress: {type: any, default: null, description: Passed on as it is.}
