// Each device's memory, and what is resident on it.

import { byId, element, formatBytes, table, whenChanged } from "./dom.js";

function residentRow({ graph, component, bytes, pinned }) {
  return [graph, pinned ? `${component}, pinned` : component, formatBytes(bytes)];
}

function devicePanel({ position, name, used, budget, resident = [] }) {
  const title = position === undefined ? "Host" : `${position}: ${name}`;
  const panel = element(
    "div",
    {},
    element(
      "div",
      { className: "heading" },
      element("strong", {}, title),
      element("small", {}, `${formatBytes(used)} of ${formatBytes(budget)}`),
    ),
    element("progress", { value: used / budget, ariaLabel: `Memory used on ${title}` }),
  );
  if (resident.length > 0) {
    panel.append(table(["Graph", "Resident", "Size"], resident.map(residentRow)));
  }
  return panel;
}

export const showDevices = whenChanged((node) => {
  byId("devices").replaceChildren(...[node.host, ...node.devices].map(devicePanel));
});
