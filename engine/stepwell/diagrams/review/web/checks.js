// What `verify` and `check` say.

function showProofs(proofs) {
  const items = proofs.map(({ name, description, code, result, reason, rows }) => tag("li", "",
    tag("span", `badge ${result}`, result),
    tag("strong", "", name),
    tag("p", "", description),
    tag("code", "value", code),
    tag("p", "quiet", reason),
    rows && tag("details", "", tag("summary", "", "Rows for stepwell run"), tag("pre", "", rows))));
  fill("proofs", items.length ? items : [tag("li", "quiet", "This machine makes no promises.")]);
  countTrouble();
}

function showFindings(findings) {
  const items = findings.map(({ code, at, state, message }) => tag("li", "",
    tag("span", "badge undecided", code),
    state ? tag("button", { className: "link place", onclick: () => source.reveal(state) }, at) : tag("span", "place", at),
    tag("p", "", message)));
  fill("findings", items.length ? items : [tag("li", "quiet", "stepwell check finds nothing.")]);
  countTrouble();
}

// So that it is seen from another tab.
function countTrouble() {
  const { length } = document.querySelectorAll("#proofs .broken, #findings .badge");
  fill("tab-checks", ["Checks", length && tag("span", "count", String(length))]);
}
