// A whole run from left to right: one region's states, and the emits. On the live page it stands
// below the same as it was before the edits. timeline.py describes the data.

const MOST_EMIT_ROWS = 4;
const SNAP = 8; // pixels

const timeline = {
  run: null,
  lane: null, // that the reader chose

  show(run) {
    this.run = run;
    const sides = run.was ? { was: run.was, now: run.timeline } : { states: run.timeline };
    const all = Object.values(sides);
    this.isTimed = all.some(({ end: [t] }) => t > run.steps[0].t);
    this.from = this.position([run.steps[0].t, run.steps[0].row]);
    this.length = Math.max(...all.map(({ end }) => this.position(end))) - this.from + !this.isTimed;
    const lanes = this.lanesOf(all);
    const key = lanes.includes(this.lane) ? this.lane : lanes[0];
    fill("lane", lanes.map((each) => new Option((run.timeline.lanes[each] ?? run.was.lanes[each]).title, each)));
    byId("lane").value = key;
    byId("lane").hidden = lanes.length < 2;
    const colours = this.coloursOf(all.map((side) => side.lanes[key]).filter(Boolean).reverse());
    const rows = this.emitRows(all, colours);
    this.cursor = tag("div", "cursor");
    fill("tracks", [
      ...Object.entries(sides).map(([name, side], n) => tag("div", { className: "side", id: name },
        this.track(tag("strong", "", name), "states", this.bands(side.lanes[key]?.stays ?? [], colours)),
        ...rows.map(([title, has]) => this.track(title, "emits", this.ticks(side.emits.filter(has), all.at(n - 1)))))),
      this.track("", "axis", this.axis()),
      tag("div", "overlay", this.cursor),
    ]);
    this.tellEffect(run);
  },

  pointAt({ t, row }) {
    this.cursor.style.left = `${100 * this.share([t, row])}%`;
  },

  position([t, row]) { return this.isTimed ? t : row; },
  share(moment) { return (this.position(moment) - this.from) / this.length; },
  when(position) { return this.isTimed ? duration(position) : `row ${position}`; },

  // Those in which something happens. Tiers come first, and then whichever visits most states.
  lanesOf(sides) {
    const lanes = sides.flatMap((side) => Object.entries(side.lanes));
    const variety = ({ stays }) => new Set(stays.map(([, , name]) => name)).size;
    const lively = lanes.filter(([, lane]) => lane.ranked || variety(lane) > 1);
    const sorted = (lively.length ? lively : lanes).sort(([, a], [, b]) => b.ranked - a.ranked || variety(b) - variety(a));
    return [...new Set(sorted.map(([key]) => key))];
  },

  // Hues. Tiers go from green to red; other states only need telling apart.
  coloursOf(lanes) {
    const names = [...new Set(lanes.flatMap((lane) => lane.states))];
    const ranked = (name) => {
      const { states } = lanes.find((lane) => lane.states.includes(name));
      const place = states.indexOf(name);
      return place ? 100 - 80 * (place - 1) / Math.max(states.length - 2, 1) : 150;
    };
    const hues = [70, 255, 20, 305, 200, 105, 345];
    const others = names.filter((name) => name !== lanes[0].rest);
    const apart = (name) => hues[others.indexOf(name) % hues.length] ?? 150;
    return new Map(names.map((name) => [name, lanes[0].ranked ? ranked(name) : apart(name)]));
  },

  // Each with a test for its emits. Those that come in most kinds have a row to themselves, and
  // one that only announces the states above it has none.
  emitRows(sides, states) {
    const byName = Map.groupBy(sides.flatMap((side) => side.emits), ([, , name]) => name);
    const kinds = (name) => new Set(byName.get(name).map(([, , , kind]) => kind)).size;
    const isEcho = (name) => byName.get(name).every(([, , , kind]) => kind && states.has(kind));
    const names = [...byName.keys()].filter((name) => !isEcho(name)).sort((a, b) => kinds(b) - kinds(a));
    const own = names.length > MOST_EMIT_ROWS ? names.slice(0, MOST_EMIT_ROWS - 1) : names;
    const rows = own.map((name) => [name, (emit) => emit[2] === name]);
    return own === names ? rows : [...rows, ["others", (emit) => names.indexOf(emit[2]) >= own.length]];
  },

  track(title, kind, items) {
    const strip = tag("div", `strip ${kind}`, ...items);
    strip.onclick = ({ clientX }) => this.goTo(strip, clientX);
    return tag("div", "track", tag("span", "title", title), strip);
  },

  // Each reaches to the next. What begins in the same thousandth of the width is drawn as one.
  laidOut(moments, make) {
    const groups = [...Map.groupBy(moments, (moment) => Math.floor(1000 * this.share(moment))).values()];
    return groups.map((group, n) => {
      const [from, to] = [this.share(group[0]), groups[n + 1] ? this.share(groups[n + 1][0]) : 1];
      const item = Object.assign(make(group), { moment: group[0] });
      Object.assign(item.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
      return item;
    });
  },

  bands(stays, colours) {
    return this.laidOut(stays, (group) => {
      const name = group.at(-1)[2];
      const band = tag("div", { title: `${name}, from ${this.when(this.position(group.at(-1)))}` }, tag("span", "", name));
      if (name) band.style.setProperty("--hue", colours.get(name));
      return band;
    });
  },

  // One that the other side lacks at that moment stands out.
  ticks(emits, other) {
    const theirs = new Set(other.emits.map(String));
    const isMixed = emits.some(([, , name]) => name !== emits[0][2]);
    return this.laidOut(emits, (group) => {
      const words = new Set(group.map(([, , name, kind]) => (isMixed ? `${name} ${kind}`.trim() : kind)));
      const text = [...words].join(", ");
      const className = group.every((emit) => theirs.has(String(emit))) ? "" : "differs";
      return tag("div", { className, title: `${this.when(this.position(group[0]))}: ${text || group[0][2]}` }, tag("span", "", text));
    });
  },

  axis() {
    const units = this.isTimed ? [0.001, 0.01, 0.1, 1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 86400] : [];
    const most = Math.max(byId("tracks").clientWidth / 120, 2);
    const gap = units.find((unit) => this.length / unit <= most) ??
      Math.ceil(this.length / most / (units.at(-1) ?? 1)) * (units.at(-1) ?? 1);
    const first = Math.ceil(this.from / gap);
    const marks = Array.from({ length: Math.ceil((this.from + this.length) / gap) - first }, (_, n) => (first + n) * gap);
    return this.laidOut(marks.map((at) => [at, at]), ([[at]]) => tag("div", "", this.when(at)));
  },

  // To the change that was clicked, if one is near, or else to that moment.
  goTo(strip, x) {
    const distance = (item) => Math.abs(item.getBoundingClientRect().left - x);
    const [near] = [...strip.children].filter((item) => distance(item) <= SNAP).sort((a, b) => distance(a) - distance(b));
    const { left, width } = strip.getBoundingClientRect();
    const position = this.from + this.length * (x - left) / width;
    const moment = this.isTimed ? [position, Infinity] : [Infinity, position];
    player.go(this.run.stepAt(near && !strip.matches(".axis") ? near.moment : moment));
  },

  tellEffect({ was, edited, parting }) {
    const told = parting ? `The first difference is at ${this.when(this.position(parting))}` : "The edit changes nothing on this recording";
    Object.assign(byId("effect"), {
      hidden: !was,
      disabled: !parting,
      textContent: edited ? told : "Edit a param or save a file, and see here what it changes",
      onclick: () => player.go(this.run.stepAt(parting)),
    });
    byId("compare").hidden = !(was && edited);
  },
};

byId("lane").onchange = ({ target }) => {
  timeline.lane = target.value;
  timeline.show(player.run);
  player.refresh();
};
