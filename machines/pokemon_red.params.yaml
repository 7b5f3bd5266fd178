# The watchdog's rungs for Pokémon Red and Blue. The memory map pokemon_red selects them.
breakout.ladders:
  standard:  # back out, and spend nothing
    BATTLE:  # B finds the menu, wherever we are; RUN is at its bottom right
      - {name: flee, press: b b b right down a b b, times: 4}
    DIALOG:  # B, because a spare A would start the talk again
      - {name: skip, press: b, times: 30}
    MENU:
      - {name: close, press: b, times: 10}
    OVERWORLD:  # each attempt ends two steps further down and right
      - {name: step up, press: up, times: 2}
      - {name: step down, press: down, times: 4}
      - {name: step left, press: left, times: 2}
      - {name: step right, press: right, times: 4}
    OTHER:
      - {name: skip, press: b, times: 10}

  aggressive:  # give other answers, use other moves, go further
    BATTLE:  # trainers cannot be fled, and the first move may have no PP
      - {name: flee, press: b b b right down a b b, times: 2}
      - {name: try each move, press: b b b left up a down a, times: 5}
    DIALOG:
      - {name: skip, press: b, times: 30}
      - {name: next answer, press: down a, times: 10, wait: 800ms}
      - {name: walk away, press: b, times: 15, then: down left}
    MENU:  # on the naming screen B only deletes
      - {name: close, press: b, times: 10}
      - {name: accept, press: start b, times: 2}
    OVERWORLD:
      - {name: stride up, press: up, times: 12}
      - {name: stride down, press: down, times: 9}
      - {name: stride right, press: right, times: 12}
      - {name: stride left, press: left, times: 9}
    OTHER:
      - {name: confirm, press: a, times: 10}
      - {name: start, press: start b}

  immediate:  # whatever ends it soonest, even losing
    BATTLE:  # after a faint, B cannot leave the party screen
      - {name: try each move, press: b b b left up a down a, times: 5}
      - {name: next fighter, press: down a a, times: 6}
    DIALOG:
      - {name: skip, press: b, times: 30}
      - {name: last answer, press: up a, times: 10, wait: 800ms}
      - {name: walk away, press: b a, times: 10, then: up right}
    MENU:
      - {name: close, press: start b b, times: 8}
      - {name: next item, press: down a b b, times: 8}
    OVERWORLD:
      - {name: run down, press: down, times: 30}
      - {name: run up, press: up, times: 40}
      - {name: run left, press: left, times: 30}
      - {name: run right, press: right, times: 40}
    OTHER:
      - {name: mash, press: a b start b, times: 8}

  force:  # every button, whatever it buys, uses up or agrees to
    BATTLE:
      - {name: use an item, press: b b b left down a a a, times: 3}
      - {name: mash, press: a down a right a b up a left a, times: 4}
    DIALOG:
      - {name: mash, press: a down a b up a start, times: 5}
    MENU:
      - {name: mash, press: down a right a start select b b b, times: 4}
    OVERWORLD:
      - {name: try every side, press: up a right a down a left a, times: 4}
    OTHER:
      - {name: mash, press: a b start select up right down left, times: 5}
