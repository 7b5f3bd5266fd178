# The addresses are from the symbols and routines of the pret/pokered disassembly, and the Data
# Crystal RAM map. This map has NOT been run against the real game, only against examples/cartridge,
# which was written from the same documents. Yellow's addresses differ.
version: 2
description: Pokémon Red and Blue, English releases.
tuning: pokemon_red  # its rungs

characters:  # a tile's number, and the characters from there on; any other tile is a space
  0x80: ABCDEFGHIJKLMNOPQRSTUVWXYZ
  0xA0: abcdefghijklmnopqrstuvwxyzé
  0xE6: "?!."
  0xF6: "0123456789"

values:
  map: {at: 0xD35E}
  y: {at: 0xD361}
  x: {at: 0xD362}

  is_battle: {at: 0xD057, one_of: [1, 2, 0xFF]}  # wild, trainer, just lost
  against_trainer: {at: 0xD057, one_of: [2]}
  trainer_name:  # this byte is not cleared after a battle
    at: 0xD031
    when: [against_trainer]
    names: {
      0x22: Brock, 0x23: Misty, 0x24: Surge, 0x25: Erika, 0x26: Koga, 0x27: Blaine, 0x28: Sabrina,
      0x1D: Giovanni, 0x2C: Lorelei, 0x21: Bruno, 0x2E: Agatha, 0x2F: Lance, 0x2B: Champion}
    otherwise: Trainer
  gym_leader: {at: 0xD05C, above: 0, below: 9, when: [against_trainer]}
  elite_four: {at: 0xD031, one_of: [0x2C, 0x21, 0x2E, 0x2F, 0x2B], when: [against_trainer]}
  enemy_level: {at: 0xCFF3, when: [is_battle]}
  enemy_hp: {at: 0xCFE6, size: 2, when: [is_battle]}
  party_level: {at: 0xD18C}  # of the first member

  # One flag serves text and menus, so the screen tells them apart: 20 tiles a row, from 0xC3A0.
  text_open: {at: 0xCFC4, bit: 0, unless: [is_battle]}
  text_box: {at: 0xC490, one_of: [0x79], when: [text_open]}  # its corner starts row 12
  in_party: {at: 0xD09B, one_of: [0x40], when: [text_open]}  # a text box shows here too
  in_save: {at: 0xC3F5, size: 6, contains: BADGES, when: [text_open]}  # and here
  has_dialog: {any_of: [text_box], when: [text_open], unless: [in_party, in_save]}
  dialog_text: {at: 0xC4B8, size: 60, text: true, when: [has_dialog]}  # rows 14 to 16
  is_shop: {at: 0xC3B6, size: 3, contains: BUY, when: [has_dialog]}

  is_menu: {at: 0xCFC4, bit: 0, unless: [is_battle, has_dialog]}
  list_box: {at: 0xC3CC, one_of: [0x79], when: [is_menu]}
  in_bag: {at: 0xCF8B, size: 2, little_endian: true, one_of: [0xD31D], when: [list_box]}
  menu_type: {first_of: {in_party: pokemon, in_save: save, in_bag: bag}}

  # The flag stays set afterwards, but these words stand only while B would cancel the evolution.
  evolved: {at: 0xD121, one_of: [1]}
  is_evolving: {at: 0xC4B8, size: 60, contains: is evolving, when: [evolved]}

  others_led: {at: 0xD730, bit: 0}  # a script walks another character
  player_led: {at: 0xD730, bit: 7}
  buttons_ignored: {at: 0xCD6B, above: 0}
  scripted: {any_of: [others_led, player_led, buttons_ignored], unless: [is_battle, text_open]}
  screen_type: {first_of: {scripted: cutscene}}

state: [is_battle, trainer_name, gym_leader, elite_four, enemy_level, party_level,
        has_dialog, dialog_text, is_shop, is_menu, menu_type, is_evolving, screen_type]

# The menu cursor is left out: scrolling a list is not getting anywhere.
progress: [map, x, y, enemy_hp, dialog_text]
