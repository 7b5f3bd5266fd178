// The runs that can be stepped through: a recording's, an agent's, and the one played by hand.

const RUN_KINDS = { agent: "agent", trace: "recording", trial: "what you played" };
const ROUTINE = 20; // re-entries of one state, from which they may be a heartbeat

class Run {
  constructor(kind, run, { pool, edited }) {
    Object.assign(this, run, { kind, pool, edited, machine, id: `${kind}:${run.name}` });
  }

  reasonsOf(step) {
    return (this.pool[step.reasons] ?? []).map((index) => this.pool[index]);
  }

  where(test) {
    return this.steps.flatMap((step, n, steps) => (test(step, steps[n - 1]) ? [n] : []));
  }

  // A state that is entered again counts, unless it is so at every tenth step, and with no emit.
  get changes() {
    if (this.found) return this.found;
    const again = this.where((step, before) => step.active === before?.active && this.pool[step.entered].length);
    const alike = [...Map.groupBy(again, (n) => this.steps[n].entered).values()];
    const isRoutine = ({ length }) => length >= Math.max(ROUTINE, this.steps.length / 10);
    const counted = alike.flatMap((each) => each.filter((n) => !isRoutine(each) || this.steps[n].emitted));
    const moves = this.where((step, before) => step.active !== before?.active);
    return this.found = [...moves, ...counted].sort((a, b) => a - b);
  }

  // The last step up to this moment, whose time or row may be Infinity. Of a timer and an event
  // that share it, the one with news.
  stepAt([t, row]) {
    const same = this.where((step) => step.t === t && step.row === row);
    const news = same.find((n) => this.steps[n].emitted || this.changes.includes(n));
    const isBefore = (step) => (step.t === t || t === Infinity ? step.row <= row : step.t < t);
    return news ?? Math.max(this.steps.findLastIndex(isBefore), 0);
  }

  // Where this run has the step that an earlier edition of it had. An edit may add or remove timers.
  counterpart(old, at) {
    const { t, row } = old.steps[at];
    const isSame = (step) => step.t === t && step.row === row;
    return this.where(isSame)[old.where(isSame).indexOf(at)] ?? this.stepAt([t, row]);
  }
}

const player = {
  parts: {},
  runs: [],
  run: null,
  at: 0,

  // A recording stays at its step. The others go on to their newest, unless the reader went back.
  take(kind, part) {
    const { run: old, at } = this;
    const own = part.runs.map((run) => new Run(kind, run, part));
    this.parts[kind] = part;
    this.runs = Object.keys(RUN_KINDS).flatMap((each) => (each === kind ? own : this.runs.filter((run) => run.kind === each)));
    const title = (run) => [RUN_KINDS[run.kind], run.name].filter(Boolean).join(" ");
    const isMenuKept = this.runs.length === byId("run").length && this.runs.every((run) => byId("run").namedItem(run.id));
    if (!isMenuKept) fill("run", this.runs.map((run) => tag("option", { id: run.id, value: run.id }, title(run))));
    byId("run").hidden = this.runs.length < 2;
    byId("tab-step").hidden = false;
    const wanted = own.find((run) => run.id === address.wanted.get("run"));
    const next = this.runs.find((run) => run.id === old?.id);
    if (wanted) {
      address.wanted.delete("run");
      const step = kind === "trace" ? Math.max(parseInt(address.wanted.get("step")) || 0, 0) : Infinity;
      this.choose(wanted, Math.min(step, wanted.steps.length - 1));
    } else if (!next) this.choose(this.runs.find((run) => run.kind !== "trial"));
    else if (next !== old) {
      const wasPlayed = kind === "trial" && next.machine === old.machine;
      const grows = wasPlayed || (kind !== "trace" && at === old.steps.length - 1);
      this.choose(next, grows ? next.steps.length - 1 : next.counterpart(old, at));
      this.mustFollow = grows && next.machine === old.machine;
    }
    if (this.run) byId("run").value = this.run.id;
    this.showCaveats();
  },

  // They come before the steps that go with them.
  takeTimelines({ runs, edited }) {
    for (const { name, timeline, was, parting } of runs) {
      Object.assign(this.runs.find(({ id }) => id === `trace:${name}`) ?? {}, { timeline, was, parting, edited });
    }
    this.choose(this.run, this.at);
    this.refresh();
  },

  choose(run, at = !run || run.kind === "trace" ? 0 : run.steps.length - 1) {
    if (run && !this.run) byId("remembered").open = Object.keys(run.steps[at].context ?? {}).length <= 12;
    Object.assign(this, { run, at });
    byId("player").hidden = byId("follow").parentElement.hidden = !run;
    if (run) timeline.show(run);
    if (run) byId("run").value = run.id;
  },

  showCaveats() {
    const parts = Object.entries(this.parts)
      .filter(([kind, { runs }]) => kind === this.run?.kind || !runs.length).map(([, part]) => part);
    const skipped = parts.flatMap((part) => part.skipped).map((cause) => tag("p", "", cause));
    fill("caveats", [
      ...[...new Set(parts.flatMap((part) => part.notes))].map((note) => tag("p", "", note)),
      skipped.length && tag("details", "", tag("summary", "", "The rows that were skipped"), ...skipped),
    ]);
  },

  // The steps that enter a state, or take a transition.
  usesOf(key) {
    const { run } = this;
    const isUsed = (step) => run.pool[step.entered].includes(key) || run.reasonsOf(step).some(([way, turn]) => turn && way === key);
    return run?.where(isUsed) ?? [];
  },

  // At the reader's wish.
  go(at) {
    const isNext = at === this.at + 1;
    address.wanted.delete("run");
    this.at = Math.min(Math.max(at, 0), this.run.steps.length - 1);
    if (isTabShown("source")) showTab("step");
    this.refresh();
    this.follow(isNext);
    address.update();
  },

  refresh() {
    const { run, at } = this;
    if (!run) return;
    const step = run.steps[at];
    if (step !== this.shown) {
      Object.assign(byId("slider"), { max: run.steps.length - 1, value: at });
      const line = step.line ? `, line ${step.line}` : "";
      byId("position").textContent = `step ${at} of ${run.steps.length - 1}, at ${duration(step.t)}${line}`;
      showStep(run, at);
      this.shown = step;
    }
    timeline.pointAt(step);
    // An edit renumbers the transitions.
    const taken = run.machine === machine ? run.reasonsOf(step).filter(([, turn]) => turn).map(([key]) => key) : [];
    diagram.light({ active: run.pool[step.active], entered: at ? run.pool[step.entered] : [], taken });
    if (this.mustFollow) this.follow(true);
    this.mustFollow = false;
  },

  // One thing leads to another within a step, so the last new state is its outcome. After a jump,
  // that of the latest change counts.
  follow(isNext) {
    if (!byId("follow").checked) return;
    const { pool, steps } = this.run;
    const at = isNext ? this.at : steps.findLastIndex((step, n) => n <= this.at && step.active !== steps[n - 1]?.active);
    const [active, before] = [pool[steps[at].active], pool[steps[at - 1]?.active] ?? []];
    const fresh = machine.leaves(pool[steps[at].entered]).filter((key) => active.includes(key) && !before.includes(key));
    if (at === 0) diagram.show("/");
    else if (fresh.length) diagram.show(diagram.closestTo(fresh.at(-1)));
    const boxes = (at === 0 ? fresh.slice(0, 1) : fresh).map((key) => diagram.view.boxFor?.(key));
    diagram.bringIntoView([...stage.querySelectorAll(".taken"), ...boxes]);
  },
};

byId("run").onchange = ({ target }) => {
  player.choose(player.runs.find((run) => run.id === target.value));
  player.showCaveats();
  player.go(player.at);
};
byId("slider").oninput = ({ target }) => player.go(target.valueAsNumber);
byId("follow").onchange = () => player.follow(false);
byId("back").onclick = () => player.go(player.at - 1);
byId("forward").onclick = () => player.go(player.at + 1);
byId("last-change").onclick = () => player.go(player.run.changes.findLast((n) => n < player.at) ?? 0);
byId("next-change").onclick = () => player.go(player.run.changes.find((n) => n > player.at) ?? Infinity);
