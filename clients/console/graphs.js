// The panel for the selected graph.

import { pathOf, request } from "./api.js";
import { byId, definitions, formatBytes, formatCount, listItems, readingOf, reporting, whenChanged } from "./dom.js";
import { drawDegrees, drawSparsity } from "./plots.js";

let shown;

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
    Storage: `${graph.format}, ${formatBytes(graph.bytes)}${graph.distributed ? ", distributed" : ""}`,
    Version: graph.version,
  });
  byId("graph-name").textContent = graph.name;
  byId("facts").replaceChildren(...facts);
  byId("reading").replaceChildren(...readingOf(reading));
  byId("warnings").replaceChildren(...listItems(warnings));
}

export const showGraph = whenChanged((graph) => {
  shown = graph;
  byId("graph").hidden = !graph;
  if (!graph) {
    return;
  }
  showFacts(graph);
  drawSparsity(byId("sparsity"), []);
  drawDegrees(byId("degrees"), []);
  byId("degrees-caption").textContent = "";
  reporting("graph-error", async () => {
    const profile = await request("GET", `${pathOf("graph", graph.name)}/profile`);
    if (shown === graph) {
      const kind = graph.directed ? "out-degree" : "degree";
      drawSparsity(byId("sparsity"), profile.blocks);
      drawDegrees(byId("degrees"), profile.degrees);
      byId("degrees-caption").textContent =
        `Vertices by ${kind}; the largest is ${formatCount(profile.max_degree)}`;
    }
  });
});
