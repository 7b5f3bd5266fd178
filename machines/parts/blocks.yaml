# yaml-language-server: $schema=../../schemas/machine.schema.json
description: What every pattern takes in, and the two ways in which one becomes active.

params:
  strong: {default: 70, type: float, min: 0, description: One confirming block this strong activates.}
  total: {default: 100, type: float, min: 0, description: So do confirming blocks that add up to this.}

events:
  block:
    direction: {choices: [up, down], from: dir, values: {1: up, -1: down}}
    pct: {type: float, min: 0, max: 100}
