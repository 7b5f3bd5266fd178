# yaml-language-server: $schema=../schemas/machine.schema.json
machine: watchdog
description: Learn what is normal for an agent, notice when it is stuck, and say what to do about it.
include:
  - parts/watchdog/per_mode.yaml  # a row for each mode: its norm, its ladder, and its checkpoints
  - parts/watchdog/hosting.yaml   # the params that the class `Watchdog` and `stepwell watch` read
  - parts/game_state.yaml         # the raw state that `modes` classifies

params:
  stall_after:
    default: 3min45s
    min: 1s
    description: This long without new progress is a stall. Each mode's limit starts here, and is then fitted.
  ladder_wait: {default: 1min, min: 1s, description: A break-out has failed if the agent is still stuck after this.}
  reset_after:
    default: 10min
    min: 0s
    nullable: true
    description: The least time stuck before a reset or a reload; null is never. Every break-out must have failed too.
  breakout_strategy:
    default: adaptive
    choices: [adaptive, standard, aggressive]
    description: The break-out to start from; "adaptive" goes by the anomaly and by what has worked.
  cumulative_limit: {default: 0s, min: 0s, description: "A session's budget for each mode, stuck or not. 0 is none."}
  learning: {default: true, description: Learn how long this agent's stays and droughts last.}
  adaptive_thresholds: {default: true, description: Judge by what was learned and not by the norms and stall_after alone.}
  hands_on: {default: false, description: Whether it carries break-outs out; an emulator turns this on.}
  history: {default: 50, min: 1, max: 1000, description: "Break-outs, and changes of tier, that are kept."}
  release: {default: 0.6, min: 0.05, max: 1, description: An anomaly ends when its value falls to this share of its threshold.}
main_params:
  [stall_after, ladder_wait, reset_after, breakout_strategy, cumulative_limit, learning, adaptive_thresholds,
   persistence, profile_file, escalation.tiers, per_mode, response.responses]

events:
  observe:
    mode: str
    sub_mode: {default: ""}
    progress: {type: any, default: null, description: Anything that names where the agent is.}
    reason: &reason
      default: natural
      choices: [natural, interrupt, error, manual]
      description: Why the last stay ended, if it has. Only a natural end is learned from.
    confidence: {type: float, default: null, min: 0, max: 100, description: The host's own score.}
    action: {type: any, default: null, description: What the agent last did.}
    action_ok: {type: bool, default: null, description: Whether that worked.}
  restart:  # a new episode, or a checkpoint restored: known ground is new again
    reason: {<<: *reason, default: manual}
emits:
  anomaly: {type: str, severity: str, value: float, threshold: float, why: str, mode: str, sub_mode: str}
  cleared: {type: str, severity: str, value: float, threshold: float, why: str}
  notice: {message: str}

context:
  standing: {}  # the latest report of each rule that is raised
  mode_confidence: 1.0

define:
  review: [progress.learn, send("read_progress"), send("try_rules"), send("respond"), send("set_tier")]
  rank: '{"NONE": 0, "LOW": 1, "MEDIUM": 2, "HIGH": 3, "CRITICAL": 4}'
  reached(value, limits): max([[0, "NONE"]] + [[rank[each], each] for each in limits if value >= limits[each]])[1]
  lasting(seconds): duration(round(seconds))

type: parallel
states:
  classifier:
    description: Turns a raw game state into an observation.
    invoke: {machine: modes, private: [classified]}
    on:
      classified:
        description: Pass it on.
        do:
          - mode_confidence = event.confidence
          - send("observe", mode=event.mode, sub_mode=event.sub_mode, progress=event.progress)
  stay:
    use: parts/watchdog/stay.yaml
    with:
      moving: progress.moving
      leeway: 0 if tiers.recovering else progress.leeway
      trapped: response.stuck and patterns.trap
      on_observe: host.take
      on_begin: progress.begin_stay
      on_end: progress.end_stay
  progress:
    use: parts/watchdog/progress.yaml
    with: {name: stay.name, silent: stay.silent, memory: stay.memory, on_change: stay.set_lengths, restless: patterns.restless, trapped: patterns.trap}
  patterns: {use: parts/watchdog/patterns.yaml, with: {moving: progress.moving}}
  host: {use: parts/watchdog/host.yaml, with: {soonest_stall: progress.soonest_stall, span: progress.span}}

  anomalies:
    description: Each rule raises an anomaly when its value reaches a limit, and clears it when that has fallen well below.
    type: parallel
    states:
      rule:
        description: "{rule.about}"
        # To add a rule, add a row. Its limits may be written out, as in '{"HIGH": 20min}'.
        # Rules are tried at each review: every `stay.review_every`, or `stay.longest_rest` during headway.
        each:
          no_headway:
            about: '"No new progress for about {stall_after}."'
            value: progress.stalled_for
            limits: progress.stall_limits
            why: 'f"No headway for {lasting(progress.stalled_for)}: {progress.stall_cause}"'
          duration:
            about: '"A stay is far longer than is usual in its mode."'
            value: stay.length
            limits: stay.lengths
            why: f"{stay.name} has lasted {lasting(stay.length)}, and is usually over within {lasting(stay.long)}"
          slowdown:
            about: '"Progress comes more slowly than usual."'
            value: progress.slower
            limits: progress.slowdown_limits
            why: f"Steps take {progress.slower:.0f}% longer than usual"
          trend:
            about: '"Stay after stay runs long."'
            value: stay.excess
            limits: stay.trend_limits
            why: f"Recent stays ran long by {stay.excess:.1f} deviations in all"
          cumulative_limit:
            about: '"A mode has used up its budget of time, if it has one."'
            value: stay.spent
            limits: '{"HIGH": cumulative_limit}'
            why: f"{stay.name} has used up its {lasting(cumulative_limit)}"
          oscillation: &cycle
            about: '"Two stays alternate, with no headway."'
            value: patterns.laps_of_two
            limits: patterns.laps_allowed
            why: patterns.cycle
          repetition: {<<: *cycle, about: '"A longer cycle of stays comes round."', value: patterns.laps_of_more}
          switch_rate:
            about: '"The mode changes very often, with no headway."'
            value: patterns.switches
            limits: patterns.switch_limits
            why: f"The mode changes {patterns.switches:.1f} times a minute"
          stickiness:
            about: '"One mode takes nearly all the time, with no headway."'
            value: patterns.stickiness
            limits: patterns.sticky_limits
            why: f"{stay.mode} took {patterns.stickiness:.0f}% of the last {lasting(patterns.sticky_window)}"
          failed_actions:
            about: '"Most of the latest actions failed."'
            value: host.failed
            limits: host.failure_limits
            why: f"{host.failed:.0f}% of the latest actions failed"
          cumulative_hour:
            {about: '"Stuck for much of an hour."', value: response.lost("hour"), limits: response.lost_limits.hour, why: response.losses("hour")}
          cumulative_day:
            {about: '"Stuck for much of a day."', value: response.lost("day"), limits: response.lost_limits.day, why: response.losses("day")}
          cumulative_session:
            {about: '"Stuck for long in all."', value: response.lost("session"), limits: response.lost_limits.session, why: response.losses("session")}
        states:
          quiet:
            on:
              try_rules:
                description: Its value has reached a limit.
                if: rule.value > 0 and any(rule.value >= limit for limit in values(rule.limits))
                to: raised
          raised:
            description: It is reported, and gets the actions that the table of responses has for its severity.
            entry:
              - let value = rule.value
              - let severity = reached(value, rule.limits)
              - let threshold = rule.limits[severity]
              - let why = rule.why
              - 'standing[rule.name] = {"severity": severity, "value": round(value, 1), "threshold": threshold, "why": why}'
              - >-
                emit("anomaly", type=rule.name, severity=severity, value=round(value, 1),
                threshold=round(threshold, 1), why=why, mode=stay.mode, sub_mode=stay.sub_mode)
              - response.answer(rule.name)
            on:
              try_rules:
                - description: It has reached a higher limit.
                  if: rank[reached(rule.value, rule.limits)] > rank[standing[rule.name]["severity"]]
                  to: raised
                - description: Its value is below {release} of that limit.
                  if: rule.value < release * standing[rule.name]["threshold"] or standing[rule.name]["severity"] not in rule.limits
                  to: quiet
                  do:
                    - >-
                      emit("cleared", type=rule.name, severity=standing[rule.name]["severity"], value=round(rule.value, 1),
                      threshold=round(standing[rule.name]["threshold"], 1), why=response.ending(rule.name))
                    - standing = without(standing, rule.name)

  response:
    use: parts/watchdog/response.yaml
    with: {mode: stay.mode, moving: progress.moving, on_its_way: progress.on_its_way, wait: progress.span(ladder_wait)}
  tiers:
    use: parts/watchdog/tiers.yaml
    with: {host_score: host.score, cost: response.cost, ceiling: response.ceiling, resetting: response.resetting, ask: response.ask}
  rescue: {use: parts/watchdog/rescue.yaml, with: {stuck: response.stuck, may_reset: response.may_reset}}

# A reset is asked for only in `resetting`. More promises are in parts/watchdog/response_alone.yaml and tiers_alone.yaml.
promises:
  no_early_reset:
    never: active("resetting") and (reset_after == null or now - response.stuck_at < reset_after)
  no_reset_with_headway:
    never: response.reset_with_headway

# For stored runs of Stepwell 0.1. A name that only moved into a part needs no line here.
formerly:
  context:
    tainted: stay.was_stuck
    next_judged:  # every such run has it, and none knows when it got stuck
      becomes:
        response.stuck: stored.context["ladder"] != ""
        response.asked_in: stored.context["mode"]
        response.stuck_at: >-
          stored.context["stalled_at"] + stored.context["stall_limits"]["HIGH"] if stored.context["moving"] == false
          else max(0.0, stored.context["assessed_at"] - stored.context["failures"] * ladder_wait)
        progress.limits: progress.first_limits
  states:
    tracking: stay
    patterns: patterns
    host: host.nothing_to_tell
    anomalies: {pick: '["anomalies." + row.name + (".raised" if row.name in standing else ".quiet") for row in rows("rule")]'}
    response.stuck.beyond_help:
      pick: '"response.stuck.beyond_help." + ("resetting" if stored.context["tier"] == "RESET_CONDITION" else "waiting")'
