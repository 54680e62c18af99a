// The list of graphs, and the panel for the selected one. The URL's fragment holds its name.

import { graphPath, request } from "./api.js";
import { byId, definitions, element, formatBytes, formatCount, reporting, whenChanged } from "./dom.js";
import { drawDegrees, drawSparsity } from "./plots.js";

let selected;

export function selectGraph(name) {
  history.replaceState(null, "", `#${name}`);
}

const showList = whenChanged((graphs, selectedName) => {
  const item = ({ name, edges }) => {
    const button = element(
      "button",
      { className: "heading", ariaCurrent: String(name === selectedName) },
      element("strong", {}, name),
      element("small", {}, `${formatCount(edges)} edges`),
    );
    button.onclick = () => (location.hash = name);
    return element("li", {}, button);
  };
  byId("graphs").replaceChildren(...graphs.map(item));
});

function showFacts(graph) {
  const isSquare = graph.rows === graph.cols;
  const { warnings, ...reading } = graph.load;
  const type = graph.type.record?.map((field) => field.join(" ")).join(", ") ?? graph.type;
  const facts = definitions({
    [isSquare ? "Vertices" : "Size"]: isSquare
      ? formatCount(graph.rows)
      : `${formatCount(graph.rows)} × ${formatCount(graph.cols)}`,
    Edges: `${formatCount(graph.edges)}, ${graph.directed ? "directed" : "undirected"}`,
    Loops: formatCount(graph.self_loops),
    Values: graph.iso ? `${type}, all equal` : type,
    Storage: `${graph.format}, ${formatBytes(graph.bytes)}`,
    Version: graph.version,
  });
  byId("graph-name").textContent = graph.name;
  byId("facts").replaceChildren(...facts);
  byId("reading").replaceChildren(
    ...Object.entries(reading).map(([name, value]) => element("code", {}, `${name}=${value}`)),
  );
  byId("warnings").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
}

const showGraph = whenChanged((graph) => {
  showFacts(graph);
  drawSparsity(byId("sparsity"), []);
  drawDegrees(byId("degrees"), []);
  byId("degrees-caption").textContent = "";
  reporting("graph-error", async () => {
    const profile = await request("GET", `${graphPath(graph.name)}/profile`);
    if (profile.name === selected?.name) {
      const kind = graph.directed ? "out-degree" : "degree";
      drawSparsity(byId("sparsity"), profile.blocks);
      drawDegrees(byId("degrees"), profile.degrees);
      byId("degrees-caption").textContent =
        `Vertices by ${kind}; the largest is ${formatCount(profile.max_degree)}`;
    }
  });
});

// Returns the selected graph's name, if there is any graph.
export function showGraphs(graphs) {
  selected = graphs.find((graph) => `#${graph.name}` === location.hash) ?? graphs[0];
  byId("welcome").hidden = Boolean(selected);
  byId("sample").hidden = Boolean(selected);
  byId("graph").hidden = !selected;
  showList(graphs.map(({ name, edges }) => ({ name, edges })), selected?.name);
  if (selected) {
    selectGraph(selected.name);
    showGraph({ ...selected, resident: undefined });
  }
  return selected?.name;
}

export function setUpGraphs(onChange) {
  window.onhashchange = onChange;
  byId("delete").onclick = () => {
    const { name } = selected;
    if (confirm(`Delete ${name}? This cannot be undone.`)) {
      reporting("graph-error", () => request("DELETE", graphPath(name)).then(onChange));
    }
  };
}
