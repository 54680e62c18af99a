// Each device's memory, and what is resident on it, summed by graph.

import { byId, element, formatBytes, table, whenChanged } from "./dom.js";

// The graphs whose components are shown, by device and name. They stay open while the figures change.
const opened = new Set();

const total = (parts) => parts.reduce((sum, { bytes }) => sum + bytes, 0);

function componentRow({ column, component, bytes, pinned }) {
  const name = column === undefined ? component : `${column}: ${component}`;
  return [pinned ? `${name}, pinned` : name, formatBytes(bytes)];
}

function graphDetails(position, parts) {
  const { graph } = parts[0];
  const id = `resident:${position}:${graph}`;
  const size = `${parts.some(({ pinned }) => pinned) ? "pinned, " : ""}${formatBytes(total(parts))}`;
  const details = element(
    "details",
    { open: opened.has(id), ontoggle: () => (details.open ? opened.add(id) : opened.delete(id)) },
    element("summary", { id }, graph, element("small", {}, size)),
    table(["Component", "Size"], parts.map(componentRow)),
  );
  return details;
}

function devicePanel({ node, position, name, used, budget, resident = [] }) {
  const device = position === undefined ? "Host" : `${position}: ${name}`;
  const title = node > 0 ? `${device}, process ${node}` : device;
  const byGraph = new Map(resident.map(({ graph }) => [graph, []]));
  resident.forEach((part) => byGraph.get(part.graph).push(part));
  const largestFirst = [...byGraph.values()].sort((one, other) => total(other) - total(one));
  return element(
    "div",
    {},
    element(
      "div",
      { className: "heading" },
      element("strong", {}, title),
      element("small", {}, `${formatBytes(used)} of ${formatBytes(budget)}`),
    ),
    element("progress", { value: used / budget, ariaLabel: `Memory used on ${title}` }),
    ...largestFirst.map((parts) => graphDetails(position, parts)),
  );
}

export const showDevices = whenChanged((node) => {
  const focused = byId("devices").querySelector(":focus")?.id;
  const hosts = [node.host, ...node.nodes.slice(1)];
  byId("devices").replaceChildren(...[...hosts, ...node.devices].map(devicePanel));
  byId(focused)?.focus({ preventScroll: true });
});
