// The live page's talk with its server. session.py says what can be asked.

const token = new URLSearchParams(location.search).get("token");
const urlOf = (path, more = {}) => `${path}?${new URLSearchParams({ token, ...more })}`;
const trouble = { mistake: "", failure: "" };
let lastRequest = Promise.resolve();

async function connect() {
  // One at a time, so that Save comes after the edit that the same click ended.
  ask = (request) => (lastRequest = lastRequest.then(() => send(request)));
  byId("tab-trial").hidden = false;
  tellConnection("live", "proved");
  for (let since = 0; ;) {
    const news = await fetch(urlOf("news", { since })).then((answer) => answer.json()).catch(() => null);
    if (!news) break;
    since = news.count;
    hear(news);
  }
  tellConnection("the server has stopped", "broken");
}

function hear(news) {
  for (const kind in trouble) trouble[kind] = news[kind] ?? trouble[kind];
  byId("mistake").textContent = trouble.mistake || trouble.failure;
  if ("awaited" in news) byId("player").dataset.awaited = news.awaited;
  if (news.params) offerSaving(news.params);
  const isAgentNew = news.agent && !player.parts.agent;
  receive(news);
  if (isAgentNew && !isTabShown("trial")) showTab("step");
  if (news.timelines && news.timelines.edition === machine.edition) player.takeTimelines(news.timelines);
  if (news.trial) showTrial(news.trial);
  if (news.trial) turnToTrial();
}

async function send(request) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const answer = await fetch(urlOf("ask"), options).then((sent) => sent.json())
    .catch(() => ({ error: "The server gave no answer; see its terminal." }));
  if (request.picture) return answer;
  Object.assign(byId("message"), { className: answer.error ? "broken" : "proved", textContent: answer.error ?? answer.message ?? "" });
  if (answer.file) tag("a", { download: answer.file, href: URL.createObjectURL(new Blob([answer.text])) }).click();
  return answer;
}

function tellConnection(text, kind) {
  Object.assign(byId("connection"), { hidden: false, textContent: text, className: `badge ${kind}` });
}

// The server writes only files that it was given. Anything else is a download.
function offerSaving({ unsaved, target, scenarios }) {
  byId("saving").hidden = !unsaved.length;
  byId("unsaved").textContent = `Not saved: ${unsaved.join(", ")}`;
  byId("save").textContent = target ? `Save in ${target}` : "Download the tuning";
  byId("keep").textContent = scenarios ? "Save as a scenario" : "Download as a scenario";
}

for (const name of ["save", "discard", "compare"]) byId(name).onclick = () => ask({ do: name });
