# yaml-language-server: $schema=../../schemas/machine.schema.json
# How a tool call and its result are read. `tool_loop` includes this.
params:
  ignored_args:
    description: Arguments that only comment on a call. Advice leaves them out.
    default: [description, explanation, justification, reason, reasoning, thought]
    each: glob
  masks:
    description: What changes in a result by itself. Advice leaves it out.
    each: pattern
    default:
      times: '\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*|\b\d\d?:\d\d:\d\d[\d.,]*|(?i:\btimestamp)\w*\W{1,4}[\d.]+'
      durations: '\b(\d+m)?\d[\d.]* ?(ms|s|secs?|seconds)\b|(?i:\b(elapsed|duration|latency))\w*\W{1,4}[\d.]+'
      pids: '(?i)\bpg?id\W{1,4}\d+'
      ids: '(?i)\b0x[\da-f]{6,}|\b[\da-f]{8}(-[\da-f]{4,})+|\b[\da-f]{12,}\b|/tmp/tmp\w+|\b[a-z]+_[[:alnum:]]*\d[[:alnum:]]{15,}'
      fields: '(?i)\b(nonce|(request|trace|call|chunk).?id)\W{1,4}[\w.-]*\d[\w.-]*'
      counters: '(?i)\b\d+ times\b|\b(attempt|retry|moves|(read|call)(.?count| #))\W{0,3}\d+|\b(In |Out)\[\d+\]'
  noise:
    description: The only masks that are left out when a guard looks for exact repeats.
    fields: {always: {each: str}, in_failures: {each: str}}
    default: {always: [times, durations, pids], in_failures: [ids, fields]}
  signs:
    description: How a result shows what it is.
    keys: [failure, harmless, nothing, running, progress, done, hash]
    each: {each: pattern}
    default:
      failure:
        - '(?i)^\W*(observation\W+)?([\w.]*(error|exception)|fatal|failed|invalid|traceback)\b[^\n]*[^\s:]'
        - '(?im)\b[1-9]\d* (failed|failing)\b|^\W*(tests?|build|compilation) failed\b|^(success|ok): false$|^error: \S'
      harmless: ['(?im)^(error|failed): (false|0|none|null|\[\]|\{\})$']  # it shows no failure
      nothing:
        - '(?im)^((results|items|matches|hits|data): )?(\[\]|\{\})$'
        - '(?i)^.{0,40}\b(no|not|nothing|0)\b.{0,24}\b(found|results?|match\w*|running|pending)\b'
      running:
        - '(?i)^.{0,60}\b(running|pending|queued|in.progress|processing)\b.{0,30}\s*$'
        - '(?i)\b(status|state)\W{1,4}(running|pending|queued|in.progress|processing)\b|\b(still|process) running\b'
      progress: ['(?i)\d ?% (complete|done)|(progress|percent|done|processed|position)\W{1,4}\d', '^\PL*$']
      done:
        - '(?i)^.*\b(success\w*|completed|updated|created|saved|written|edited|applied|deleted|sent)\b'
        - '(?im)^(stdout: |status: (ok|success)|(success|ok): true)$'
      hash: ['^(\w+[:=-] ?)?[0-9a-fA-F]+$']  # it is never masked
  news:
    description: Overrides the constants by which a result counts as new.
    default: {}
    fields:
      least_share: &share {type: float, default: null, min: 0.01, max: 0.99}
      reworded: *share
      short: &count {type: int, default: null, min: 1}
      passage: *count
      calls: *count
      phrases: *count
      characters: {type: int, default: null, min: 100}
