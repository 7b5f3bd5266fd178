# yaml-language-server: $schema=../schemas/machine.schema.json
machine: watchdog
description: Learn what is normal for an agent, notice when it is stuck, and say what to do about it.
include:
  - parts/watchdog/rules.yaml           # `rules`: what counts as trouble, and what to ask for
  - parts/watchdog/per_mode.yaml        # `per_mode`: how long each mode is expected to take
  - parts/watchdog/rarely_changed.yaml  # The third table, `tiers`, is in escalation.yaml.
  - parts/game_state.yaml
plugins: [measures, odds]
main_params: [stall_after, ladder_wait, reset_after, drain, recovery, same_within, rules, per_mode, breakout.ladders]

params:
  stall_after: {default: 3min45s, min: 1s, description: "This long with nothing new is a stall, at first. Each mode then learns its own, from 0.2 to 2.4 times this."}
  ladder_wait: {default: 1min, min: 1s, description: A break-out has failed if the agent is still stuck after this.}
  reset_after:
    default: 10min
    min: 0s
    nullable: true
    description: The time stuck before a reset and the last tier; null is never. Every break-out must have failed too.
  drain: {default: 10.0, min: 0, max: 1_000_000, description: Confidence lost for each minute stuck. Less puts off every tier.}
  recovery: {default: 100.0, min: 0.001, max: 1_000_000, description: Confidence regained each minute when not stuck.}
  same_within: {default: 0.0, min: 0, description: Numbers in progress values that are this close are one place.}

  review_every: {default: 15s, min: 100ms, max: 1d, description: How often the rules are tried.}
  release: {default: 0.6, min: 0.05, max: 1, description: An anomaly ends when its measure falls below this share of its limit.}
  cumulative_limit: {default: 0s, min: 0s, description: "A session's budget for each mode, stuck or not. 0 is none."}
  learning: {default: true, description: Learn what is normal for this agent in each mode.}
  adaptive_thresholds: {default: true, description: "Judge by what was learned, and not by per_mode and stall_after alone."}
  break_outs:
    description: The gentlest first.
    default: [break_out_standard, break_out_aggressive, break_out_immediate, force_break_out]
    each: str
  breakout_strategy:
    default: adaptive
    choices: [adaptive, standard, aggressive]
    description: The break-out to start from; "adaptive" goes by the rule and by what has worked.
    rules: {It is one of the break-outs: 'breakout_strategy == "adaptive" or "break_out_" + breakout_strategy in break_outs'}
  resets: {default: [full_reset, reload_checkpoint], each: str, description: The actions that wait for reset_after.}
  carried_out: {default: true, description: "Whether the host carries break-outs out. If not, none gets a success rate."}
  hands_on: {default: false, description: Whether the watchdog carries them out itself. An emulator turns this on.}

context:
  mode: ""
  sub_mode: ""
  mode_confidence: 1.0
  reward: null
  measured: {}        # each measure that applies now, with its value
  standing: {}        # each rule that is raised, with its report
  stuck_at: 0.0
  asked: ""           # the break-out last asked for, while the agent is stuck
  asked_in: ""        # the mode that it was in
  last_failed: ""
  deserved: 100.0     # the confidence, before it is held to its range
  confidence: 100.0
  scored_at: 0.0
  last_tier: ""       # the one that was last acted on, unless that is the calmest
  held_back: {}       # each reset that was called for too soon, with its cause
entry: configure

type: parallel  # A review passes from top to bottom, as the events review, measure, measured, judged, score, scored and assessed.
states:
  classifier:
    description: Turns a raw game state into an observation.
    invoke: {machine: modes, private: [classified]}
    on:
      game_state:
        description: Note what the host reports.
        do: [reward = event.reward, 'measures.hear(now, event.confidence, event.action, event.action_ok)']
      classified:
        description: Pass it on.
        do:
          - mode_confidence = event.confidence
          - send("observe", mode=event.mode, sub_mode=event.sub_mode, progress=event.progress, reward=reward)

  observations:
    description: A review comes with each stay in a mode, and every {review_every} within one, or less often during steady headway.
    states:
      between_stays:
        on:
          observe: {description: A stay begins., to: in_a_stay, do: begin_stay}
      in_a_stay:
        description: Its length is learned when it ends.
        exit: emit("stay", mode=mode, sub_mode=sub_mode, seconds=measures.end_stay(now, event.reason), reason=event.reason)
        on:
          observe:
            - {description: Another mode., if: 'measures.is_another_stay(event.mode, event.sub_mode)', to: in_a_stay, do: begin_stay}
            - {description: The same mode., do: [let is_news = see, {if: is_news, do: send("news")}]}
          news: {description: Review at once., to: reporting, internal: true, do: review}
          restart: {description: Afresh., to: between_stays, do: ['measures.restart(now, event.reason)', review]}
        states:
          reporting:
            after:
              measures.rest(now):
                - description: Nothing observed for about {stall_after}.
                  if: measures.silence(now) >= measures.silence_limit()
                  to: silent
                  do: review
                - {description: Review., to: reporting, do: review}
          silent:
            after:
              max(review_every, measures.silence(now) / 20): {description: Ever fewer reviews., to: silent, do: review}

  progress:
    description: The agent makes headway while its progress values are new.
    on:
      measure:
        description: Take the measures.
        do: ['measured = measures.read(now, active("advancing"), active("stalled"))', send("measured")]
    states:
      unknown:
        description: There are no progress values to go by.
        on:
          review: {description: Values come., if: measures.has_values(), to: advancing}
      advancing:
        description: New values come.
        on:
          review:
            - &blind {description: Values stop., if: not measures.has_values(), to: unknown}
            - {description: "Nothing new for about {stall_after}.", if: measures.idle_time() >= measures.idle_limit(), to: stalled}
      stalled:
        description: It stands still, goes round a loop, or wanders over known ground.
        on:
          review:
            - *blind
            - {description: Something new., if: measures.idle_time() < release * measures.idle_limit(), to: advancing}

  anomalies:
    description: Each rule compares its measures with its limits.
    type: parallel
    on:
      measure:
        description: Drop any rule that a reload has removed, and judge what the others find.
        do:
          - {for: name in standing, if: 'standing[name]["severity"] not in get(rules, name, {})', do: clear(name)}
          - send("judged")
    states:
      rule:
        each: rules
        states:
          quiet:
            on:
              measured: {description: A measure is at a limit., if: reached, to: raised}
          raised:
            description: Report it, and ask for its actions.
            entry:
              - standing[rule.name] = measures.report(now, max(reached)[1], rules[rule.name])
              - emit("anomaly", type=rule.name, mode=mode, sub_mode=sub_mode, **standing[rule.name])
              - ask(limit(rule.name)["actions"], rule.name)
              - if: headway and limit(rule.name)["forced"] and limit(rule.name)["break_out"]
                do: send("wanted", action=limit(rule.name)["break_out"], cause=rule.name, forced=true)
            on:
              measured:
                - description: It falls below {release} of the limit.
                  if: rule.name not in standing or not reaches(limit(rule.name), release)
                  to: quiet
                  do: {if: rule.name in standing, do: clear(rule.name)}
                - description: It is at a higher limit.
                  if: reached and max(reached)[0] > escalation.rank[standing[rule.name]["severity"]]
                  to: raised

  response:
    description: On evidence, ask for a stronger break-out every {ladder_wait}. A reset comes last.
    states:
      calm:
        entry: [asked = "", measures.get_free(now)]
        on:
          judged:
            - &evidence {description: Evidence calls for a break-out., if: needs_help, to: stuck}
            - {description: Only a guess calls for one., if: calling, to: suspected}
      suspected:
        description: It may only be slow, so it gets one break-out, and no reset.
        entry: ['asked = first_of([break_outs[called_for]])', 'ask([asked], "stuck")', 'measures.get_stuck(now, is_guess=true)']
        after:
          30min: {description: Tell a person., do: 'ask(["notify"], "stuck")'}
        on:
          judged: [*evidence, {description: The trouble is over., if: not calling, to: calm}]
      stuck:
        description: The time counts as lost.
        entry: [stuck_at = now, last_failed = "", "held_back = {}", 'measures.get_stuck(now, is_guess=false)']
        on:
          judged: {description: The trouble is over., if: not needs_help, to: calm}
          restart: calm
        always: {description: It makes headway., if: headway, to: calm}
        states:
          breaking_out:
            description: Start from the one that is called for, unless it mostly fails in this mode.
            initial: {pick: 'first_of(break_outs[called_for:])'}
            on:
              failed: {description: That was the last., if: 'last_failed == break_outs[-1]', to: beyond_help}
              gave_up: {description: The emulator has tried everything., if: hands_on, to: beyond_help}
            states:
              break_out:
                each: break_outs
                description: Ask for it.
                entry: [asked = break_out.name, asked_in = mode, 'ask([asked], "stuck")', measures.trying(now)]
                always: {description: It makes headway again., if: headway, to: calm, do: record(true)}
                on:
                  judged:
                    - {description: It worked., if: not needs_help, to: calm, do: record(true)}
                    - description: Still stuck after {ladder_wait}.
                      if: elapsed >= ladder_wait and not hands_on and not measures.on_its_way(now)
                      do: [record(false), last_failed = break_out.name, send("failed")]
                  failed: {description: Try the next., if: 'last_failed != break_outs[-1]', to: break_out.next}
          beyond_help:
            description: Every break-out has failed.
            on:
              judged: {description: "Stuck for {reset_after or ever}, and not on its way out.", if: needs_help and reset_is_due, to: resetting}
          resetting:
            description: Only now may a reset be asked for.
            entry: {for: action in held_back, do: 'ask([action], held_back[action])'}

  confidence:
    description: >-
      Each anomaly takes off its cost, unless there is headway. Being stuck drains {drain} a minute, but not into a tier
      for worse severities than stand; a guess counts as LOW. After {reset_after or ever} stuck it falls to 0. It recovers by {recovery} a minute.
    on:
      score:
        description: Drain or recover, then count the anomalies and the host's own score.
        if: standing or confidence < 100 or measures.host_score(now) < 100
        do:
          - let drifted = confidence + (-drain if active("stuck") else recovery) * (now - max(scored_at, stuck_at)) / 1min
          - let cost = 0 if headway else sum(limit(name)["cost"] for name in standing)
          - let worst = escalation.rank["LOW"] if active("suspected") else max([0] + [escalation.rank[standing[name]["severity"]] for name in standing])
          - let by_the_rules = max(min(drifted, 100 - cost), min(confidence, escalation.lowest_confidence[worst]))
          - let by_the_host = max(measures.host_score(now), escalation.lowest_confidence[escalation.rank["HIGH"]])
          - deserved = 0 if active("resetting") else min(by_the_rules, by_the_host)
          - confidence = clamp(deserved, 0, 100)
          - scored_at = now
      judged: {description: Score it now., do: [send("score"), send("scored")]}
      restart: {description: Full confidence., do: confidence = 100}

  escalation:
    description: The tier follows confidence, one tier at a time. The last comes after {reset_after or ever} stuck.
    use: escalation.yaml
    on:
      scored:
        description: Assess it, but as no lower than the next tier's floor, so that none is skipped.
        if: confidence < 100 or escalation.place > 0 or last_tier
        do: ['send("assess", confidence=max(confidence, escalation.tier_at(escalation.place + 1)["floor"]))', send("assessed")]
      assessed:
        description: Ask for the actions of a higher tier, or of the calmest.
        if: last_tier != (escalation.current if escalation.place else "")
        do:
          - let new = escalation.tiers[escalation.current]
          - {if: 'escalation.place == 0 or new["floor"] <= get(escalation.tiers, last_tier, new)["floor"]', do: 'ask(new["actions"], "tier")'}
          - measures.log_tier(now, last_tier or escalation.tier_at(0)["name"], escalation.current, confidence, keys(standing))
          - last_tier = escalation.current if escalation.place else ""
          - send("scored")
      restart: {description: Back to the calmest., if: escalation.place > 0, pick: 0, internal: true}

  actions:
    description: What is wanted goes to the host. Resets wait for the state resetting, whoever wants them.
    on:
      wanted:
        - {description: Too soon., if: event.action in resets and not active("resetting"), do: 'held_back[event.action] = event.cause'}
        - {description: Ask the host., do: 'emit("action", action=event.action, cause=event.cause, mode=mode)'}

  rescue:
    description: With an emulator, the machine breakout carries out what is asked for.
    initial: {pick: int(hands_on)}
    states:
      advising: {description: There is no emulator.}
      acting:
        invoke:
          machine: breakout
          params:
            enclosing: '[name for name in checkpoints_in if not checkpoints_in[name]]'
            checkpoints_in: checkpoints_in
            adaptive: breakout_strategy == "adaptive"
        on:
          observe:
            description: Tell it how things stand.
            do: >-
              send("look", mode=event.mode, sub_mode=event.sub_mode, progress=event.progress, reward=event.reward,
              alarmed=asked != "", guess=active("suspected"), may_reset=active("stuck") and reset_is_due,
              headway=not asked if event.progress == null else measures.is_new())
          wanted: {description: Pass it on., do: 'send("request", action=event.action, forced=event.forced)'}
          controls: {description: What its presses achieve is not learned., do: measures.taken_over(now)}
          freed: {description: Log it., do: 'measures.log_attempt(now, event.strategy, event.mode, true)'}
          ladder_failed: {description: Log it., do: 'measures.log_attempt(now, event.strategy, event.mode, false)'}
          restored reset: {description: The game was put back., do: send("restart")}

define:  # the words used above
  see: measures.see(now, event.progress, event.confidence, event.action, event.action_ok)
  configure:
    - measures.configure(now, stall_after=stall_after, same_within=same_within, cumulative_limit=cumulative_limit,
      review_every=review_every, learning=learning, adaptive_thresholds=adaptive_thresholds,
      sequence_check=sequence_check, loop_visits=loop_visits, fit=fit, estimator=estimator)
  with_norms: '{upper(name): row for name, row in items(per_mode) if row["norm"]}'
  begin_stay:
    - mode = upper(strip(event.mode))
    - sub_mode = upper(strip(event.sub_mode))
    - let row = get(with_norms, f"{mode}/{sub_mode}", get(with_norms, mode, with_norms["ANY"]))
    - measures.begin_stay(now, mode, sub_mode, event.reason, row, normal_sequences, grinding)
    - let is_news = see
    - review
  review:
    - configure
    - {for: hint in measures.update(now), do: 'emit("notice", message=hint)'}
    - send("review")
    - send("measure")
  headway: active("advancing") and not active("silent")

  # Anomalies
  reaches(row, share): row["when"] in measured and measured[row["when"]] >= share * row["at"]
  reached: '[[escalation.rank[each], each] for each in rules[rule.name] if reaches(rules[rule.name][each], 1)]'
  limit(name): rules[name][standing[name]["severity"]]
  clear(name):
    - emit("cleared", type=name, **measures.ending(now, standing[name]))
    - standing = without(standing, name)
  ask(actions, cause): [{for: action in actions, do: 'send("wanted", action=action, cause=cause, forced=false)'}]

  # The response
  calling: '[limit(name) for name in standing if limit(name)["break_out"] and not headway]'
  needs_help: not headway and any(not row["guess"] for row in calling)
  called_for: max(place for place, each in enumerate(break_outs) if any(row["break_out"] == each for row in calling))
  first_of(options): odds.gentlest(options, mode) if breakout_strategy == "adaptive" else [each for each in break_outs if endswith(each, breakout_strategy)][0]
  record(freed):
    - if: carried_out and not hands_on
      do: ['odds.record(break_out.name, asked_in, freed)', 'measures.log_attempt(now, break_out.name, asked_in, freed)']
  reset_is_due: reset_after != null and now - stuck_at >= reset_after and not measures.on_its_way(now)
  checkpoints_in: '{upper(name): row["checkpoints"] for name, row in items(per_mode) if row["checkpoints"] != null}'

events:
  observe:
    mode: str
    sub_mode: {default: ""}
    progress: {type: any, default: null, description: Anything that names where the agent is.}
    reason: &reason {default: natural, choices: [natural, interrupt, error, manual], description: Why the last stay ended.}
    confidence: {type: float, default: null, min: 0, max: 100, description: The host's own score.}
    action: {type: any, default: null, description: What the agent last did.}
    action_ok: {type: bool, default: null, description: Whether that worked.}
    reward: {type: float, default: null, description: Earned since the last observation. Only a rescue reads it.}
  restart: {reason: {<<: *reason, default: manual}}  # a new episode, or a checkpoint restored
emits:
  anomaly: {type: str, severity: str, measure: str, value: float, threshold: float, why: str, mode: str, sub_mode: str}
  cleared: {type: str, severity: str, measure: str, value: float, threshold: float, why: str}
  action: {action: str, cause: str, mode: str}
  stay: {mode: str, sub_mode: str, seconds: float, reason: str}
  notice: {message: str}

promises:
  no_early_reset: {never: active("resetting") and (reset_after == null or now - stuck_at < reset_after)}
  no_reset_with_headway: {never: active("resetting") and headway}
  gentler_means_first: {never: 'active("resetting") and not hands_on and last_failed != break_outs[-1]'}
  returns_to_calm: {never: active("stuck") and headway}
  confidence_in_range: {never: confidence < 0 or confidence > 100}
