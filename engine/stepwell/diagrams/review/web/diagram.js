// The pictures: the machine's, and one for each part and child machine. One shows at a time.

const stage = byId("diagram");
const LEGIBLE = matchMedia("(max-width: 50rem)").matches ? 1 : 0.7; // text is 11 pixels high at 1
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const keysOf = (group, kind) => JSON.parse(group.dataset[kind] ?? "[]");

class Picture {
  constructor(text) {
    this.text = text;
    this.svg = tag("template", { innerHTML: text }).content.querySelector("svg");
    this.buttons = [...this.svg.querySelectorAll("[role=button]")];
    this.boxes = new Map(this.buttons.filter((box) => box.dataset.state).map((box) => [box.dataset.state, box]));
  }

  // The state's own box, or else that of the closest state around it.
  boxFor(key) {
    return machine.lineage(key).map((each) => this.boxes.get(each)).find(Boolean);
  }

  mark(name, kind, isMarked) {
    for (const group of this.svg.querySelectorAll(`[data-${kind}]`)) {
      group.classList.toggle(name, keysOf(group, kind).some((key) => isMarked(key, group)));
    }
  }
}

const diagram = {
  plain: new Map(),
  counted: new Map(),
  key: "/",
  view: null,
  scale: 1,
  lit: { active: [], entered: [], taken: [] },

  // Those that are not among the new ones stay until theirs have been drawn.
  take(pictures = {}, counts = {}) {
    for (const [known, texts] of [[this.plain, pictures], [this.counted, counts]]) {
      for (const [key, text] of Object.entries(texts)) {
        if (known.get(key)?.text !== text) known.set(key, new Picture(text));
      }
      for (const key of known.keys()) if (!machine.pictures.includes(key)) known.delete(key);
    }
    fill("picture", machine.pictures.map((key) => new Option(machine.states.get(key).path, key)));
    byId("picture").hidden = machine.pictures.length < 2;
    if (this.counted.size) byId("counted").parentElement.hidden = false;
    if (this.view) this.show(this.key);
  },

  show(wanted) {
    const key = machine.pictures.includes(wanted) ? wanted : "/";
    const view = (byId("counted").checked && this.counted.get(key)) || this.plain.get(key);
    const isRedrawn = key === this.key && this.view?.svg;
    if (key !== this.key) ask?.({ picture: key });
    this.key = byId("picture").value = key;
    byId("up").hidden = key === "/";
    if (view !== this.view) {
      const { scrollLeft, scrollTop } = stage;
      this.view = view ?? {};
      stage.replaceChildren(view?.svg ?? "");
      if (!view) return; // It is on its way.
      if (isRedrawn) this.resize();
      else this.fit(LEGIBLE);
      if (isRedrawn) stage.scrollTo(scrollLeft, scrollTop);
    }
    this.light(this.lit);
    source.offerMoves();
    address.update();
  },

  // At the reader's wish, so that Back returns.
  open(key) {
    if (key !== this.key) {
      address.write();
      history.pushState(null, "");
    }
    this.show(key);
    address.write();
    byId("canvas").scrollIntoView({ block: "nearest" });
  },

  // The picture that comes closest to a state. Of equals, the one that is showing.
  closestTo(key) {
    const around = [...machine.lineage(key), "/"];
    const distance = (each) => around.indexOf(this.plain.get(each).boxFor(key)?.dataset.state ?? "/");
    const fitting = [this.key, ...around].filter((each) => around.includes(each) && this.plain.has(each));
    return fitting.sort((one, other) => distance(one) - distance(other))[0] ?? "/";
  },

  light(lit) {
    const { view } = this;
    const { active, entered, taken } = this.lit = lit;
    if (!view?.svg) return;
    const stirred = machine.stirred(active);
    const hidden = Map.groupBy(stirred.filter((key) => !view.boxes.has(key)), (key) => view.boxFor(key));
    const fresh = machine.leaves(entered).map((key) => view.boxFor(key));
    const isActive = (key) => active.includes(key) && !machine.states.get(key)?.region;
    view.mark("active", "states", isActive);
    view.mark("stirred", "states", (key, box) => hidden.has(box) || (isActive(key) && !machine.isAtRest(key)));
    view.mark("entered", "states", (key, box) => fresh.includes(box) && !machine.states.get(key)?.region);
    view.mark("taken", "ways", (key) => taken.includes(key));
    for (const kind of ["states", "ways"]) view.mark("chosen", kind, (key) => key === source.chosen && key !== "/");
    for (const old of view.svg.querySelectorAll(".pill")) old.remove();
    for (const [box, keys] of hidden) if (box) this.addPill(box, keys);
  },

  // Names the states inside a box that the picture doesn't draw.
  addPill(box, keys) {
    const names = keys.map((key) => {
      const region = machine.lineage(key).find((each) => machine.states.get(each).region);
      const isOwn = !region || region.endsWith("/") || machine.lineage(box.dataset.state).includes(region);
      return (isOwn ? [key] : [region, key]).map((each) => machine.states.get(each).name).join(" ");
    });
    const [pill, ground, text] = ["g", "rect", "text"].map((name) => document.createElementNS(box.namespaceURI, name));
    const place = (element, spot) => Object.entries(spot).forEach((pair) => element.setAttribute(...pair));
    const { x, y, width } = box.getBBox();
    pill.classList.add("pill");
    pill.append(ground, text);
    text.textContent = names.slice(0, 2).join(", ") + (names.length > 2 ? ` +${names.length - 2}` : "");
    this.view.svg.querySelector(".graph").append(pill);
    place(text, { x: x + width - 10, y: y + 3.5 });
    const size = text.getBBox();
    place(ground, { x: size.x - 6, y: size.y - 1, width: size.width + 12, height: size.height + 2, rx: 8 });
  },

  // Scrolls the diagram, and never the page. If not all fit, the last one wins.
  bringIntoView(groups) {
    const frame = stage.getBoundingClientRect();
    const shift = (from, to, edge, room) => Math.min(from - edge - 24, Math.max(to - edge - room + 24, 0));
    for (const group of groups.filter(Boolean)) {
      const { left, right, top, bottom } = group.getBoundingClientRect();
      stage.scrollBy(shift(left, right, frame.left, stage.clientWidth), shift(top, bottom, frame.top, stage.clientHeight));
    }
  },

  resize() {
    const { style, viewBox } = this.view.svg;
    style.width = `${viewBox.baseVal.width * this.scale}px`;
    style.height = `${viewBox.baseVal.height * this.scale}px`;
  },

  zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
    const frame = stage.getBoundingClientRect();
    const before = this.view.svg.getBoundingClientRect();
    const across = (frame.left + x - before.left) / before.width;
    const down = (frame.top + y - before.top) / before.height;
    this.scale = Math.min(Math.max(this.scale * factor, 0.01), 8);
    this.resize();
    const after = this.view.svg.getBoundingClientRect();
    stage.scrollBy(after.left + across * after.width - frame.left - x, after.top + down * after.height - frame.top - y);
  },

  // Shows the whole picture, or else its whole width, but never at a scale below `least`.
  fit(least = 0) {
    const { width, height } = this.view.svg.viewBox.baseVal;
    const across = (stage.offsetWidth - 24) / width;
    const whole = Math.min(across, (stage.offsetHeight - 24) / height, 1.5);
    this.scale = whole >= least ? whole : Math.max(Math.min(across, 1.1), least);
    this.resize();
    stage.scrollTo(0, 0);
  },

  // A part opens. Of several states or transitions that are drawn as one, a lit one is meant.
  choose(group) {
    const kind = ["states", "ways", "hearers"].find((each) => each in group.dataset);
    const keys = keysOf(group, kind);
    const key = keys.find((each) => [...this.lit.active, ...this.lit.taken].includes(each)) ?? keys[0];
    const isPart = machine.pictures.includes(key) && key !== "/" && !machine.lineage(this.key).includes(key);
    source.choose(key, !isPart);
    if (isPart) this.open(key);
    if (isPart) stage.focus({ preventScroll: true });
  },

  // A state stands where its name does, which tells a frame from what it holds.
  neighbour(box, [dx, dy]) {
    const spot = (group) => (group.querySelector("text") ?? group).getBoundingClientRect();
    const from = spot(box);
    const costs = this.view.buttons.map((other) => {
      const [x, y] = [spot(other).x - from.x, spot(other).y - from.y];
      const ahead = x * dx + y * dy;
      return [ahead > 1 ? ahead + 2 * Math.abs(x * dy + y * dx) : Infinity, other];
    });
    return costs.filter(([cost]) => cost < Infinity).sort(([a], [b]) => a - b)[0]?.[1];
  },

  // Gives whether it had a use for the key. All others are left to the browser.
  press(key, box) {
    const next = box && key in DIRECTIONS && this.neighbour(box, DIRECTIONS[key]);
    if (next) {
      next.focus({ preventScroll: true });
      stage.scrollIntoView({ block: "nearest" }); // on a phone, choosing a state scrolled it away
      this.bringIntoView([next]);
    } else if (box && (key === "Enter" || key === " ")) this.choose(box);
    else if (key === "+" || key === "-") this.zoom(key === "+" ? 1.25 : 0.8);
    else if (key === "Escape") byId(player.run ? "slider" : "panel").focus();
    else return false;
    return true;
  },
};

byId("picture").onchange = ({ target }) => diagram.open(target.value);
byId("up").onclick = () => diagram.open("/");
byId("counted").onchange = () => diagram.show(diagram.key);
byId("zoom-in").onclick = () => diagram.zoom(1.25);
byId("zoom-out").onclick = () => diagram.zoom(0.8);
byId("zoom-fit").onclick = () => diagram.fit();

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const frame = stage.getBoundingClientRect();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  diagram.zoom(Math.exp(-pixels / 600), event.clientX - frame.left, event.clientY - frame.top);
}, { passive: false });

let dragged = 0;
stage.onpointerdown = () => { dragged = 0; };
stage.onpointermove = (event) => {
  if (event.buttons !== 1 || event.pointerType === "touch" || event.target === stage) return;
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  stage.scrollBy(-event.movementX, -event.movementY);
};
stage.onclick = ({ target }) => {
  const group = target.closest("[data-states], [data-ways], [data-hearers]");
  if (group && dragged < 5) diagram.choose(group);
};
stage.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (diagram.press(event.key, event.target.closest("[role=button]"))) event.preventDefault();
};
