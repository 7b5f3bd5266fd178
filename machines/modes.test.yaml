machine: modes.yaml

scenarios:
  battles are told apart by the opponent, then by levels:
    - send: {game_state: {is_battle: true, gym_leader: Brock, trainer_name: Brock}}
      states: BATTLE.GYM_LEADER
    - send: {game_state: {is_battle: true, elite_four: true}}
      states: BATTLE.ELITE_FOUR
    - send: {game_state: {is_battle: true, trainer_name: Joey}}
      states: BATTLE.TRAINER
    - send: {game_state: {is_battle: true, gym_leader: "No", elite_four: "false", trainer_name: false}}
      states: BATTLE.WILD_NORMAL
    - send: {game_state: {is_battle: true, enemy_level: 5, party_level: 10}}
      states: BATTLE.WILD_EASY
    - send: {game_state: {is_battle: true, enemy_level: 15, party_level: 10}}
      states: BATTLE.WILD_HARD
    - send: {game_state: {is_battle: true, enemy_level: 14, party_level: 10}}
      states: BATTLE.WILD_NORMAL
    - send: {game_state: {is_battle: true, enemy_level: 30}}
      states: BATTLE.WILD_NORMAL

  dialogs are told apart by whole words, then by length:
    - send: {game_state: {has_dialog: true, dialog_text: "A new QUEST!"}}
      states: DIALOG.QUEST
    - send: {game_state: {has_dialog: true, dialog_text: "One question, please."}}
      states: DIALOG.NPC_SHORT
    - send: {game_state: {has_dialog: true, dialog_text: "Want to buy it?"}}
      states: DIALOG.SHOP
    - send: {game_state: {has_dialog: true, dialog_text: 'Your "quest"…'}}
      states: DIALOG.QUEST
    - send: {game_state: {has_dialog: true, dialog_text: BUY/SELL}}
      states: DIALOG.SHOP
    - send: {game_state: {has_dialog: true, dialog_text: "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11"}}
      states: DIALOG.NPC_LONG

  the other modes:
    - send: {game_state: {is_menu: true}}
      states: MENU.PAUSE
    - send: {game_state: {is_menu: true, menu_type: " bag"}}
      states: MENU.BAG
    - send: {game_state: {screen_type: cutscene, dialog_text: It is evolving!}}
      states: CUTSCENE.EVOLUTION
    - send: {game_state: {screen_type: transition}}
      states: TRANSITION
    - send: {game_state: {near_pc: true, near_npc: true}}
      states: OVERWORLD.PC
    - send: game_state
      emits: {classified: {mode: OVERWORLD, sub_mode: NAVIGATION, confidence: 1}}

  confidence falls with each source that disagrees:
    - send: {game_state: {is_battle: true, screen_type: battle}}
      context: {confidence: 1}
    - send: {game_state: {is_battle: true, screen_type: menu}}
      context: {mode: BATTLE, confidence: 0.6}
    - send: {game_state: {is_battle: true, screen_type: menu, is_menu: true}}
      context: {mode: BATTLE, confidence: 0.4}

  the screen decides what no flag denies:
    - send: {game_state: {screen_type: battle}}
      context: {mode: BATTLE, confidence: 1}
    - send: {game_state: {screen_type: Dialog, is_battle: false}}
      states: DIALOG.NPC_SHORT
    - send: {game_state: {screen_type: menu}}
      states: MENU.PAUSE
    - send: {game_state: {screen_type: battle, is_battle: false}}
      context: {mode: OVERWORLD, confidence: 0.6}
    - send: {game_state: {screen_type: world map}}
      context: {mode: WORLD MAP, confidence: 1}

  a screen that resembles nothing is not guessed at:
    - send: {game_state: {screen_type: unknown}}
      context: {mode: UNKNOWN, confidence: 0}
    - send: {game_state: {screen_type: unknown, is_battle: false}}
      context: {mode: OVERWORLD, confidence: 0.6}

  an evolution outranks the battle that it follows:
    - send: {game_state: {is_battle: true, is_evolving: true}}
      context: {mode: CUTSCENE, sub_mode: EVOLUTION, confidence: 1}

  a host that names its mode is believed:
    - send: {game_state: {mode: " Compiling", sub_mode: tests, is_battle: true}}
      states: named_by_host
      context: {mode: COMPILING, sub_mode: TESTS}

  a host's flags and its count of lines tell dialogs apart too:
    - {send: {game_state: {has_dialog: true, is_tutorial: true, is_quest: true}}, states: DIALOG.TUTORIAL}
    - {send: {game_state: {has_dialog: true, is_quest: true, is_shop: true}}, states: DIALOG.QUEST}
    - {send: {game_state: {has_dialog: true, line_count: 11}}, states: DIALOG.NPC_LONG}
    - {send: {game_state: {has_dialog: true, line_count: 10}}, states: DIALOG.NPC_SHORT}

  it can be tuned to another game:
    params: {level_gap: 2, long_dialog: 3, words.QUEST: [mission], doubts.screen: 0.5}
    steps:
      - {send: {game_state: {is_battle: true, enemy_level: 8, party_level: 10}}, states: BATTLE.WILD_EASY}
      - {send: {game_state: {has_dialog: true, line_count: 4}}, states: DIALOG.NPC_LONG}
      - {send: {game_state: {has_dialog: true, dialog_text: Your mission}}, states: DIALOG.QUEST}
      - {send: {game_state: {is_battle: true, screen_type: menu}}, context: {confidence: 0.5}}
