// Try it: a button for each event that the run accepts now. trial.py describes the data.

const eventForms = new Map(); // kept, with what was typed into them

function showTrial({ events, played, due, problem }) {
  const focused = document.activeElement;
  fill("events", events.length ? events.map(eventForm) : [tag("p", "quiet", "It accepts no event now.")]);
  if (focused.isConnected) focused.focus({ preventScroll: true });
  fill("played", played.map((move) => tag("li", "", value(move))));
  byId("played").scrollTo(0, byId("played").scrollHeight);
  byId("stopped").textContent = problem;
  byId("undo").disabled = byId("restart").disabled = byId("keep").disabled = !played.length && !problem;
  Object.assign(byId("to-timer"), {
    hidden: due === null,
    textContent: `Next timer, in ${due}`,
    onclick: () => ask({ trial: "wait", text: due }),
  });
}

function eventForm(event) {
  const kind = JSON.stringify(event);
  if (eventForms.has(kind)) return eventForms.get(kind);
  const labels = event.fields.map(({ name, required, hint, about, choices }) => tag("label", { title: about },
    tag("span", "", name), ...field({ id: `event ${event.name} ${name}`, placeholder: hint, required }, choices)));
  const isAtHand = (_, n) => labels.length <= 3 || event.fields[n].required;
  const rest = labels.filter((label, n) => !isAtHand(label, n));
  const form = tag("form", "fields event", tag("button", "primary", event.name), ...labels.filter(isAtHand),
    rest.length && tag("details", "", tag("summary", "quiet", `${rest.length} more fields`), tag("div", "fields", ...rest)));
  form.onsubmit = (submitted) => {
    submitted.preventDefault();
    const fields = Object.fromEntries(event.fields.map(({ name }, n) => [name, labels[n].control.value]));
    ask({ trial: "send", event: event.name, fields });
  };
  return eventForms.set(kind, form).get(kind);
}

// While its tab is open, the diagram and the timeline are those of the trial.
function turnToTrial() {
  const run = player.runs.find(({ kind }) => kind === "trial");
  if (!run || run === player.run || !isTabShown("trial")) return;
  player.choose(run);
  player.go(player.at);
}

byId("tab-trial").addEventListener("click", () => (player.parts.trial ? turnToTrial() : ask({ trial: "begin" })));
byId("undo").onclick = () => ask({ trial: "undo" });
byId("restart").onclick = () => ask({ trial: "restart" });
byId("wait").onsubmit = (event) => {
  event.preventDefault();
  ask({ trial: "wait", text: new FormData(event.target).get("text") });
};
byId("scenario").onsubmit = (event) => {
  event.preventDefault();
  ask({ trial: "save", name: new FormData(event.target).get("title") });
};
