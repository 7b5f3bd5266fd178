"use strict";
// page.py joins the scripts of this folder into one. This one hands each part of the page's data to
// the script that shows it, and keeps the address in step with what is showing.

const byId = (id) => document.getElementById(id);
let machine = null;
let ask = null; // On the live page: a function that sends the server a request.

function start() {
  const parts = JSON.parse(byId("data").textContent);
  if (parts.machine) receive(parts);
  else connect();
}

// The live page gets its parts one by one, and again whenever they change.
function receive(news) {
  const isFirst = !machine;
  if (news.machine) {
    machine = new Machine(news.machine);
    document.title = `${machine.name}: review`;
    byId("name").textContent = machine.name;
    byId("about").textContent = byId("about").title = machine.description;
    showFindings(machine.findings);
    diagram.counted.clear(); // They have to wait for the replay.
  }
  if (!machine) return;
  if (news.params) showParams(news.params);
  if (news.proofs) showProofs(news.proofs);
  for (const kind of ["agent", "trace", "trial"]) {
    if (news[kind] && news[kind].edition === machine.edition) player.take(kind, news[kind]);
  }
  if (news.pictures || news.counts) diagram.take(news.pictures, news.counts);
  if (news.machine) source.refresh();
  if (isFirst) showTab(ask || !player.run ? "params" : "step");
  if (isFirst) diagram.show(address.wanted.get("picture") ?? "/");
  player.refresh();
  if (isFirst) diagram.bringIntoView([stage.querySelector(".stirred:not(.cluster)")]);
}

// Only a picture that the reader opens is a new entry, so Back returns from it at the same step.
const address = {
  wanted: new URLSearchParams(location.hash.slice(1)),

  get hash() {
    const shown = { picture: diagram.key, ...(player.run && { run: player.run.id, step: player.at }) };
    return `#${new URLSearchParams(shown)}`;
  },

  // Browsers allow only so many of these a second, and a slider makes more.
  update() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), 200);
  },

  write() { history.replaceState(null, "", this.hash); },
};

addEventListener("popstate", () => {
  diagram.show(new URLSearchParams(location.hash.slice(1)).get("picture") ?? "/");
});

function showTab(name) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = tab.id === `tab-${name}`;
  }
  for (const section of document.querySelectorAll("[data-tabs]")) {
    section.hidden = !section.dataset.tabs.split(" ").includes(name);
  }
  byId("panel").scrollTo(0, 0);
}

const isTabShown = (name) => byId(`tab-${name}`).ariaSelected === "true";

for (const tab of document.querySelectorAll("[role=tab]")) {
  tab.addEventListener("click", () => showTab(tab.id.slice("tab-".length)));
}
