machine: fetch
description: Fetch a page, with a time limit on each attempt.

params:
  limit: {default: 1s, description: How long an attempt may take.}
  tries: {default: 3, min: 1, description: Attempts before giving up.}

context:
  attempt: 0
  page: null

initial: fetching
states:
  fetching:
    entry: attempt += 1
    on:
      done.fetching: {to: fetched, do: page = event.result}
      error.fetching: {to: resting, do: 'emit("trouble", why=event.message)'}
    after:
      limit: {to: resting, do: 'emit("trouble", why="too slow")'}
  resting:
    always: {if: attempt >= tries, to: gave_up}
    after:
      50ms * attempt: fetching
  fetched: {type: final}
  gave_up: {type: final}
