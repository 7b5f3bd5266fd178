// The params, with tables as tables. On the live page each value is a field to type in.
// sections.py describes the data.

const opened = new Map(); // whether a table or a form is unfolded, where the reader has said

function showParams({ all }) {
  const typing = byId("params").contains(document.activeElement) && document.activeElement;
  const scrolled = [...byId("params").querySelectorAll(".scrolling[id]")].map((each) => [each.id, each.scrollLeft]);
  const rest = all.filter((param) => !param.main);
  fill("params", [
    ...all.filter((param) => param.main).map(paramItem),
    rest.length && unfolding("#more", false, tag("summary", "quiet", `${rest.length} more`), ...rest.map(paramItem)),
    !all.length && tag("p", "quiet", "It has no params."),
  ]);
  for (const [id, left] of scrolled) byId(id)?.scrollTo(left, 0);
  const again = typing && byId(typing.id);
  if (!again) return;
  if (typing.value !== typing.defaultValue && !typing.isSent) again.value = typing.value;
  again.focus({ preventScroll: true });
  again.setSelectionRange?.(typing.selectionStart, typing.selectionEnd);
}

function unfolding(name, isOpen, ...content) {
  const details = tag("details", { open: opened.get(name) ?? isOpen }, ...content);
  details.ontoggle = () => opened.set(name, details.open);
  return details;
}

function paramItem(param) {
  const { name, about, notes, rows, gone } = param;
  const told = [tag("p", "quiet", about), ...notes.map((note) => tag("div", "note", value(note)))];
  if (!rows) return tag("div", "param", tag("code", "name", name), cell(param, param, {}, param), ...told);
  const isEdited = gone.length || rows.some((row) => row.added || row.cells.some((each) => "was" in each));
  const summary = tag("summary", "", tag("code", "name", name), tag("span", isEdited ? "was" : "quiet",
    ` ${rows.length} ${rows.length === 1 ? "row" : "rows"}${isEdited ? ", edited" : ""}`));
  const removed = gone.length && tag("p", "was", `Removed: ${gone.join(", ")}`);
  return tag("div", "param table", unfolding(name, rows.length <= 8, summary, ...told, paramTable(param), removed, rowForm(param)));
}

const isEditable = (param) => ask && !param.locked;

function paramTable(param) {
  const { name, depth, columns, rows, list, fixed } = param;
  const heads = columns.map((column) => tag("th", { title: column.about }, column.name));
  const lines = rows.map(({ keys, cells, added }, row) => {
    const isRepeated = (n) => n < keys.length - 1 && keys.slice(0, n + 1).every((key, m) => key === rows[row - 1]?.keys[m]);
    const names = Array.from({ length: list ? 0 : depth }, (_, n) => tag("th", "", !isRepeated(n) && keys[n]));
    const remove = tag("button", { ariaLabel: `Remove ${keys.join(" ")}`, onclick: () => ask({ param: name, remove: row }) }, "×");
    return tag("tr", added && "added", ...names,
      ...cells.map((each, column) => tag("td", "", cell(param, each, { row, column }, columns[column]))),
      isEditable(param) && !fixed && tag("td", "remove", remove));
  });
  const head = columns.some((column) => column.name) && tag("tr", "", !list && tag("th", { colSpan: depth }), ...heads);
  return rows.length && Object.assign(scrolling(tag("table", "", head, ...lines)), { id: `table ${name}` });
}

function cell(param, { text, was }, where, { choices, name }) {
  if (!isEditable(param)) return tag("div", "cell", value(text || (where.row === undefined ? "null" : "")));
  const keys = param.rows ? [...param.rows[where.row].keys, name] : [];
  const id = ["param", param.name, ...keys].filter(Boolean).join(" ");
  const placeholder = param.rows ? "" : "none";
  const [input, ...rest] = field({ id, defaultValue: text, ariaLabel: id, size: Math.min(text.length || 1, 44), placeholder }, choices);
  input.onchange = async () => {
    if (!input.isConnected) return;
    input.isSent = true;
    const { error } = await ask({ param: param.name, ...where, text: input.value });
    Object.assign(input, { isSent: !error, ariaInvalid: Boolean(error) });
  };
  return tag("div", was ? "cell edited" : "cell", input, ...rest, was && tag("span", "was", `was ${was}`));
}

// An input, and the list of what it suggests.
function field(properties, choices = []) {
  const input = tag("input", { autocomplete: "off", spellcheck: false, ...properties });
  if (!choices.length) return [input];
  const list = tag("datalist", { id: `choices ${input.id}` }, ...choices.map((choice) => new Option(choice)));
  input.setAttribute("list", list.id);
  return [input, list];
}

function rowForm(param) {
  if (!isEditable(param) || param.fixed) return null;
  const labelled = (label, n, { about, choices } = {}) =>
    tag("label", { title: about ?? "" }, tag("span", "", label), ...field({ id: `new ${param.name} ${n}` }, choices));
  const names = Array.from({ length: param.list ? 0 : param.depth }, (_, n) => labelled(n ? "within it" : "name", `key ${n}`));
  const cells = param.columns.map((column, n) => labelled(column.name || "value", n, column));
  const form = tag("form", "fields", ...names, ...cells, tag("button", "", "Add"));
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = (labels) => labels.map((label) => Object.assign(label.control, { isSent: true }).value);
    ask({ param: param.name, names: typed(names), texts: typed(cells) });
  };
  return unfolding(`new ${param.name}`, false, tag("summary", "quiet", "Add a row"), form);
}
