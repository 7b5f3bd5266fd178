# yaml-language-server: $schema=../schemas/machine.schema.json
machine: modes
description: Names the mode and sub-mode that a game is in, and says how sure that is.
include: [parts/game_state.yaml, parts/vision.yaml]
main_params: [level_gap, long_dialog, words, doubts]

params:
  level_gap: {default: 5, min: 1, description: Levels that make a wild battle easy or hard.}
  long_dialog: {default: 10, min: 0, description: A dialog of more lines than this is long.}
  words:
    description: Whole words that mark a kind of dialog or cutscene.
    default:
      TUTORIAL: [tutorial, tutorials]
      QUEST: [quest, quests]
      SHOP: [shop, shops, shopping, buy, buying]
      EVOLUTION: [evolution, evolving, evolved]
      VICTORY: [victory]
    keys: [TUTORIAL, QUEST, SHOP, EVOLUTION, VICTORY]
    each: {type: list, each: str}
  doubts:
    description: What is taken off a confidence of 1 when sources disagree.
    default: {screen: 0.4, flag: 0.2, text: 0.1}
    fields: {screen: &share {min: 0.0, max: 1.0, type: float}, flag: *share, text: *share}

emits:
  classified: {mode: str, sub_mode: str, confidence: float, progress: any}

context: {mode: "", sub_mode: "", confidence: 0.0}

define:
  screen: upper(strip(event.screen_type))
  no_flags: event.is_battle == null and event.has_dialog == null and event.is_menu == null
  spoken: split(join(split(lower(event.dialog_text), "/"), " "))
  says(kind): any(strip(word, ".,!?:;'\"()[]*-…‘’“”") in get(words, kind, []) for word in spoken)
  # These hold a name or a flag, and a flag may come as text.
  given(value): lower(strip(str(value))) not in ["", "false", "no", "0", "0.0", "none", "null", "[]", "{}"]
  lines: max(event.line_count, len(split(strip(event.dialog_text), "\n")))
  level_lead: event.party_level - event.enemy_level if event.party_level and event.enemy_level else 0

  battle: >-
    "GYM_LEADER" if given(event.gym_leader) else
    "ELITE_FOUR" if given(event.elite_four) else
    "TRAINER" if given(event.trainer_name) else
    "WILD_EASY" if level_lead >= level_gap else
    "WILD_HARD" if level_lead <= -level_gap else "WILD_NORMAL"
  dialog: >-
    "TUTORIAL" if event.is_tutorial or says("TUTORIAL") else
    "QUEST" if event.is_quest or says("QUEST") else
    "SHOP" if event.is_shop or says("SHOP") else
    "NPC_LONG" if lines > long_dialog else "NPC_SHORT"
  menu: upper(strip(event.menu_type)) if upper(strip(event.menu_type)) in ["POKEMON", "BAG", "SAVE"] else "PAUSE"
  cutscene: >-
    "EVOLUTION" if event.is_evolving or says("EVOLUTION") else
    "VICTORY" if says("VICTORY") else "INTRO"
  overworld: '"PC" if event.near_pc else "INTERACTION" if event.near_npc else "NAVIGATION"'

  # Each source that speaks for another mode than the chosen one raises a doubt.
  known_modes: '["BATTLE", "DIALOG", "MENU", "CUTSCENE", "TRANSITION", "OVERWORLD"]'
  screen_differs: (screen in known_modes or screen == "UNKNOWN") and screen != mode
  other_flags: >-
    0 if event.is_evolving else
    int(event.is_battle == true and mode != "BATTLE")
    + int(event.has_dialog == true and mode != "DIALOG")
    + int(event.is_menu == true and mode != "MENU")
  stray_text: event.dialog_text != "" and mode in ["OVERWORLD", "TRANSITION"]
  doubt: >-
    1 if mode == "UNKNOWN" else
    doubts.screen * screen_differs + doubts.flag * other_flags + doubts.text * stray_text

  classify(name, kind):
    - mode = name
    - sub_mode = kind
    - confidence = round(max(0.0, 1.0 - doubt), 3)
    - emit("classified", mode=mode, sub_mode=sub_mode, confidence=confidence, progress=event.progress)

on:
  game_state:
    - {if: event.mode, to: named_by_host, description: The host names the mode.}
    - {if: event.is_evolving, to: CUTSCENE, description: An evolution is flagged.}  # it runs before a battle's flag is cleared
    - {if: event.is_battle, to: BATTLE, description: A battle is flagged.}
    - {if: event.has_dialog, to: DIALOG, description: A dialog is flagged.}
    - {if: event.is_menu, to: MENU, description: A menu is flagged.}
    - {if: screen == "BATTLE" and event.is_battle == null, to: BATTLE, description: &seen "The screen shows one, and no flag denies it."}
    - {if: screen == "DIALOG" and event.has_dialog == null, to: DIALOG, description: *seen}
    - {if: screen == "MENU" and event.is_menu == null, to: MENU, description: *seen}
    - {if: screen == "CUTSCENE", to: CUTSCENE, description: The screen shows a cutscene.}
    - {if: screen == "TRANSITION", to: TRANSITION, description: The screen shows a transition.}
    - {if: screen and screen not in known_modes and no_flags, to: named_by_screen, description: "Another screen, and the flags are left out."}
    - {to: OVERWORLD, description: No flag is set and no other rule fits.}

states:
  unseen:
  BATTLE:
    description: By the opponent. A wild one is easy or hard at {level_gap} levels' difference.
    entry: classify("BATTLE", battle)
    initial: {pick: battle}
    states: {GYM_LEADER: , ELITE_FOUR: , TRAINER: , WILD_EASY: , WILD_NORMAL: , WILD_HARD: }
  DIALOG:
    description: By its flags or its words, or else long if it has over {long_dialog} lines.
    entry: classify("DIALOG", dialog)
    initial: {pick: dialog}
    states: {TUTORIAL: , QUEST: , SHOP: , NPC_LONG: , NPC_SHORT: }
  MENU:
    description: By its type, or else PAUSE.
    entry: classify("MENU", menu)
    initial: {pick: menu}
    states: {POKEMON: , BAG: , SAVE: , PAUSE: }
  CUTSCENE:
    description: By its flag or its words, or else INTRO.
    entry: classify("CUTSCENE", cutscene)
    initial: {pick: cutscene}
    states: {EVOLUTION: , VICTORY: , INTRO: }
  TRANSITION:
    description: Between two scenes.
    entry: classify("TRANSITION", "TRANSITION_GENERIC")
  OVERWORLD:
    description: By what the player is near, or else NAVIGATION.
    entry: classify("OVERWORLD", overworld)
    initial: {pick: overworld}
    states: {PC: , INTERACTION: , NAVIGATION: }
  named_by_screen:
    description: UNKNOWN, if the frame resembles none of the screenshots.
    entry: classify(screen, "")
  named_by_host:
    description: Any names serve, in any letter case.
    entry: classify(upper(strip(event.mode)), upper(strip(event.sub_mode)))

promises:
  evolutions_show:
    description: No other flag hides an evolution, which a press of B would cancel.
    never: event.is_evolving and not active("EVOLUTION") and not active("named_by_host")
  flags_outrank_the_screen:
    description: No screen makes a battle of what the game says is none.
    never: active("BATTLE") and event.is_battle == false
  can_tell_a_quest:
    description: The words for a quest are not all taken by the kind that is tried first.
    can_reach: QUEST
