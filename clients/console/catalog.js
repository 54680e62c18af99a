// The lists of graphs and tables, and which one is selected. The URL's fragment holds its name.

import { pathOf, request } from "./api.js";
import { byId, counted, element, reporting, whenChanged } from "./dom.js";

let selected;

export function select(name) {
  history.replaceState(null, "", `#${name}`);
}

function listItem({ name, size }, selectedName) {
  const button = element(
    "button",
    { name, className: "heading", ariaCurrent: String(name === selectedName) },
    element("strong", {}, name),
    element("small", {}, size),
  );
  button.onclick = () => (location.hash = name);
  return element("li", {}, button);
}

const showLists = whenChanged((lists, selectedName) => {
  for (const [id, items] of Object.entries(lists)) {
    const hadFocus = byId(id).contains(document.activeElement);
    byId(id).replaceChildren(...items.map((item) => listItem(item, selectedName)));
    if (hadFocus) {
      byId(id).querySelector('[aria-current="true"]')?.focus();
    }
  }
  byId("tables-title").hidden = lists.tables.length === 0;
});

// Returns the selected description with its `kind`, if there is any graph or table.
export function showCatalog(graphs, tables) {
  const described = (kind) => (item) => ({ ...item, kind, resident: undefined });
  const all = [...graphs.map(described("graph")), ...tables.map(described("table"))];
  selected = all.find(({ name }) => `#${name}` === location.hash) ?? all[0];
  byId("welcome").hidden = Boolean(selected);
  byId("sample").hidden = Boolean(selected);
  const lists = {
    graphs: graphs.map(({ name, edges }) => ({ name, size: counted(edges, "edge") })),
    tables: tables.map(({ name, rows }) => ({ name, size: counted(rows, "row") })),
  };
  showLists(lists, selected?.name);
  if (selected) {
    select(selected.name);
  }
  return selected;
}

export function setUpCatalog(onChange) {
  window.onhashchange = onChange;
  for (const kind of ["graph", "table"]) {
    byId(`${kind}-delete`).onclick = () => {
      const { name } = selected;
      if (confirm(`Delete ${name}? This cannot be undone.`)) {
        reporting(`${kind}-error`, () => request("DELETE", pathOf(kind, name)).then(onChange));
      }
    };
  }
}
