# yaml-language-server: $schema=../../schemas/machine.schema.json
params:
  failure_modes:
    description: >-
      The failure-mode library. A mode fits when the audit reports all of its signs. Entries
      given with --params are added to these.
    default:
      locked:      {signs: [has play, stops hard],     advice: "Find the key, or whoever has it."}
      jammed:      {signs: [has play, does not slide], advice: Something binds it. Have it cleared rather than forced.}
      false_panel: {signs: [no play],                  advice: It is not made to move. Look for another way in.}
      unpowered:   {signs: [no response, no lights],   advice: Check its supply and its switch.}
      forbidden:   {signs: [responds, refuses],        advice: Ask for access.}
      missing:     {signs: [not found],                advice: Check its name and its place; it may have been moved.}
    rows:
      signs: {each: str}
      advice: {default: ""}
    row_rules:
      A mode needs at least one sign: row.signs
