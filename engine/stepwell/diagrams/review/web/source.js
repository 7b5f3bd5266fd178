// The state or transition that the reader has chosen, in its file.

const source = {
  chosen: "/",

  choose(key, isToBeSeen = true) {
    this.chosen = key;
    if (isToBeSeen) showTab("source");
    this.refresh();
    diagram.light(diagram.lit);
    if (isToBeSeen) document.querySelector("aside").scrollIntoView({ block: "nearest" });
  },

  // The same from outside the diagram, which then goes there too.
  reveal(key) {
    const state = machine.ways.get(key)?.state ?? key;
    diagram.open(diagram.closestTo(state));
    this.choose(key);
    diagram.bringIntoView([diagram.view.boxFor(state), stage.querySelector(".chosen")]);
  },

  refresh() {
    if (!machine.states.has(this.chosen) && !machine.ways.has(this.chosen)) this.chosen = "/";
    const { path, description, place: [number, first, last], uses } =
      machine.states.get(this.chosen) ?? machine.ways.get(this.chosen);
    const { name, lines } = machine.files[number];
    byId("path").textContent = path;
    byId("at").textContent = `${name}:${first}`;
    byId("description").textContent = description;
    byId("definitions").textContent = machine.excerpts[uses];
    byId("uses").hidden = !machine.excerpts[uses];
    fill("yaml", lines.map((line, n) => tag(n + 1 >= first && n < last ? "mark" : "span", "", `${line}\n`)));
    this.scrollToIt();
    this.offerMoves();
  },

  scrollToIt() {
    byId("yaml").scrollTo(0, (byId("yaml").querySelector("mark")?.offsetTop ?? 0) - 40);
  },

  offerMoves() {
    byId("open").hidden = this.chosen === diagram.key || !machine.pictures.includes(this.chosen);
    byId("next-entry").hidden = !player.usesOf(this.chosen).length;
    byId("next-entry").textContent = `Go to where it is next ${machine.ways.has(this.chosen) ? "taken" : "entered"}`;
  },
};

byId("tab-source").addEventListener("click", () => source.refresh());
byId("open").onclick = () => diagram.open(source.chosen);
byId("next-entry").onclick = () => {
  const uses = player.usesOf(source.chosen);
  player.go(uses.find((n) => n > player.at) ?? uses[0]);
};
