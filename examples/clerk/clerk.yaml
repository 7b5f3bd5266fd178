machine: clerk
description: An LLM agent. It asks a model, runs the tools that the model calls, and asks a person before a risky one.

params:
  risky: {default: [refund], description: Tools that need a person's approval.}
  approval_limit: {default: 24h, description: Silence for this long is a no.}
  model_limit: {default: 1min, description: How long the model may take.}
  max_turns: {default: 10, min: 1, description: How often the model is asked for one request.}

context:
  messages: []
  calls: []  # those of the model's last reply
  turns: 0

define:
  note(role, content): 'messages += [{"role": role, "content": content}]'

initial: idle
states:
  idle:
    on:
      prompt: {to: thinking, do: [turns = 0, 'note("user", event.text)']}
  thinking:
    description: The model is asked.
    entry: turns += 1
    always: {description: 'over {max_turns} turns', if: turns > max_turns, to: idle, do: 'emit("answer", text="I give up.")'}
    on:
      done.thinking: {to: deciding, do: ['calls = event.result["calls"]', 'note("model", event.result)']}
      error.thinking: resting
    after:
      model_limit: {to: paused, do: 'emit("paused", why="The model did not answer in time.")'}
  paused:
    description: No timer leads on from here, or time away would use up the turns.
    on: {resume: thinking}
  resting:
    after: {2s * turns: thinking}
  deciding:
    always:
      - {description: no calls, if: not calls, to: idle, do: 'emit("answer", text=messages[-1]["content"]["text"])'}
      - {description: a risky call, if: 'any(call["tool"] in risky for call in calls)', to: asking}
      - to: acting
  asking:
    description: A person is asked.
    entry: emit("question", calls=calls)
    on:
      approve: acting
      resume: {do: 'emit("question", calls=calls)'}
      reject: {to: thinking, do: 'note("tools", "A person said no.")'}
    after:
      approval_limit: {to: thinking, do: 'note("tools", "Nobody approved this in time.")'}
  acting:
    description: The calls run, side by side.
    on:
      done.acting: {to: thinking, do: 'note("tools", event.result)'}
