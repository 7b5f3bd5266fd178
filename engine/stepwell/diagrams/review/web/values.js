// Text from the machine or the trace is only ever set as text: by textContent, or by append().

const isSomething = (item) => item || item === "";

// `kind` is a class, or else properties. Content that is false, null or 0 is left out.
function tag(name, kind, ...content) {
  const properties = typeof kind === "string" ? kind && { className: kind } : kind;
  const element = Object.assign(document.createElement(name), properties);
  element.append(...content.filter(isSomething));
  return element;
}

function fill(id, items) {
  byId(id).replaceChildren(...items.filter(Boolean));
}

// A text, or the rows of a table. A long one shows its start, and opens to the whole in its place.
function value(shown) {
  if (Array.isArray(shown)) {
    const [heads, ...rows] = shown;
    const line = (cells, name) => tag("tr", "", ...cells.map((cell) => tag(name, "", cell)));
    const table = scrolling(tag("table", "", heads.some(Boolean) && line(heads, "th"), ...rows.map((row) => line(row, "td"))));
    return rows.length <= 6 ? table : folded(`${rows.length} rows`, table);
  }
  if (shown.length <= 200) return tag("code", "value", shown);
  return folded(`${[...shown.slice(0, 280)].slice(0, 140).join("")}…`, tag("code", "", shown));
}

const folded = (start, whole) => tag("details", "value", tag("summary", "", tag("code", "", start)), whole);
const scrolling = (table) => tag("div", "scrolling", table);

// As a machine file spells it.
function duration(seconds) {
  let rest = Math.round(seconds * 1000);
  const parts = Object.entries({ d: 86400e3, h: 3600e3, min: 60e3 }).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count ? count + unit : "";
  });
  return parts.join("") + (rest ? `${rest / 1000}s` : "") || "0s";
}
