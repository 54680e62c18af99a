// Describes the chosen vertex. Its neighbours are buttons, which is how a keyboard walks the picture.

import { byId, counted, definitions, element, formatCount, formatValue } from "./dom.js";

const MAX_LISTED_NEIGHBOURS = 100;

function button(className, label, onclick) {
  return element("button", { className, onclick }, label);
}

// `measured` has each vertex's values by their title. The actions are `choose`, `expand` and `start`.
function describe(scene, vertex, measured, actions) {
  const ends = scene.endsAt(vertex);
  const hidden = scene.degrees[vertex] - ends.length;
  const neighbours = [...new Set(ends)].sort((one, other) => scene.degrees[other] - scene.degrees[one]);
  const listed = neighbours.slice(0, MAX_LISTED_NEIGHBOURS);
  const values = Object.entries(measured).map(([title, all]) => [title, formatValue(all[vertex] ?? "none", 4)]);
  const facts = {
    ...Object.fromEntries(values),
    degree: formatCount(scene.degrees[vertex]),
    "not drawn": hidden > 0 ? counted(hidden, "edge") : undefined,
  };
  const start = button("quiet", "Start from here", () => actions.start(vertex));
  const expand = hidden > 0 && !scene.isWhole ? [button("", "Expand", () => actions.expand(vertex))] : [];
  const item = (end) => element("li", {}, button("chip", scene.ids[end], () => actions.choose(end)));
  const rest = listed.length < neighbours.length ? `, of which these have the most edges` : "";
  return [
    element("h3", { tabIndex: -1 }, scene.ids[vertex]),
    element("dl", {}, ...definitions(facts)),
    element("div", { className: "row" }, ...expand, start),
    element("small", {}, `${counted(neighbours.length, "neighbour")} drawn${rest}`),
    element("ul", { className: "row", ariaLabel: "Neighbours" }, ...listed.map(item)),
  ];
}

export function inspect(scene, vertex, measured, actions) {
  const panel = byId("inspector");
  const hadFocus = panel.contains(document.activeElement);
  const hint = element("small", {}, "Click a vertex, or find one by its id. Drag to pan, and scroll to zoom.");
  panel.replaceChildren(...(vertex === undefined ? [hint] : describe(scene, vertex, measured, actions)));
  if (hadFocus) {
    panel.querySelector("h3")?.focus({ preventScroll: true });
  }
}
