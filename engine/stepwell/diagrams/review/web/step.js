// One step of a run: its plain reason first, then what happened, and then the expressions.
// recording.py describes the data.

function showStep(run, at) {
  const { pool, steps, machine: its } = run;
  const step = steps[at];
  const [active, before] = [pool[step.active], pool[steps[at - 1]?.active] ?? []];
  const reasons = run.reasonsOf(step);
  const lead = plainReasons(run, at);
  const list = (id, values) => fill(id, values.filter(Boolean).map(value));
  fill("lead", lead.map((sentence) => tag("p", "", sentence)));
  byId("gist").textContent = byId("gist").title = lead.join(" · ");
  list("event", [pool[step.event]]);
  list("error", [step.error]);
  list("left", its.paths(before.filter((key) => !active.includes(key))));
  list("entered", at ? its.paths(pool[step.entered]) : []);
  list("emitted", (step.emitted ?? []).map((index) => pool[index]));
  byId("active").textContent = its.paths(active).join("\n");
  listReasons(run, reasons);
  listContext(run, at);
}

// What its emits say, or else the machine's own words for the transitions that made a difference.
function plainReasons(run, at) {
  const { pool, steps, machine: its } = run;
  const step = steps[at];
  if (step.error) return ["The step failed."];
  if (step.says) return step.says.map((index) => pool[index]);
  if (run.kind === "agent") {
    const stirred = its.stirred(pool[step.active]).map((key) => its.states.get(key).path);
    return [`In ${(stirred.length ? stirred : its.paths(pool[step.active]).slice(0, 3)).join(", ")}.`];
  }
  if (!at) return ["The start."];
  const taken = run.reasonsOf(step).filter(([, turn]) => turn).map(([key]) => its.ways.get(key));
  const moved = taken.filter((way) => way.moves);
  const left = pool[steps[at - 1].active].filter((key) => !pool[step.active].includes(key));
  const led = moved.filter((way) => left.some((key) => way.state === "/" || its.lineage(key).includes(way.state)));
  const told = [led, moved, taken.slice(0, 1)].find((ways) => ways.length);
  if (!told) return ["No transition was taken."];
  return [...new Set(told.map((way) => way.description || way.path))];
}

function listReasons(run, reasons) {
  const lists = { taken: [], reactions: [], refused: [] };
  for (const reason of reasons) {
    const [key, turn] = reason;
    const list = !turn ? "refused" : run.machine.ways.get(key).moves ? "taken" : "reactions";
    lists[list].push(reasonItem(run, reason));
  }
  const titles = { taken: "Taken", reactions: "Taken without leaving a state", refused: "Not taken" };
  for (const [id, items] of Object.entries(lists)) {
    fill(id, items);
    byId(id).previousElementSibling.textContent = `${titles[id]} (${items.length})`;
    byId(id).parentElement.open = id === "taken" || (!lists.taken.length && items.length <= 3);
  }
}

function reasonItem({ pool, machine: its }, [key, turn, cause, why, ...values]) {
  const { path, description, actions } = its.ways.get(key);
  const listed = (pairs) => tag("dl", "", ...pairs.flatMap((pair) => {
    const [text, filled] = pool[pair].map((index) => pool[index]);
    return [tag("dt", "", text), tag("dd", "", value(filled))];
  }));
  const [guard, behind] = [values.slice(0, 2), values.slice(2)];
  return tag("li", "",
    tag("button", { className: "link", onclick: () => source.reveal(key) }, turn && `${turn}. `, tag("span", "", description || path)),
    Boolean(description) && tag("span", "place", path),
    pool[cause] && value(pool[cause]),
    tag("p", "quiet", pool[why]),
    listed(guard),
    behind.length && tag("details", "", tag("summary", "", "The values behind that"), listed(behind)),
    turn && actions && value(`do ${actions}`));
}

function listContext({ pool, steps }, at) {
  const context = new Map();
  for (const step of steps.slice(0, at + 1)) {
    for (const name in step.context) context.set(name, step.context[name]);
  }
  const changed = (at > 0 && steps[at].context) || {};
  fill("context", [...context].filter(([, index]) => index !== null).flatMap(([name, index]) => [
    tag("dt", Object.hasOwn(changed, name) && "fresh", name),
    tag("dd", "", value(pool[index])),
  ]));
}
