// Builds the page. Text always goes in as text nodes, so no name or id can become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function table(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element(
    "table",
    {},
    element("thead", {}, line("th", headings)),
    element("tbody", {}, ...rows.map((row) => line("td", row))),
  );
}

export const listItems = (texts = []) => texts.map((text) => element("li", {}, text));

// How a file was read, as load options are written.
export const readingOf = (load) =>
  Object.entries(load).map(([name, value]) => element("code", {}, `${name}=${value}`));

// The children of a <dl>, leaving out the terms that have no value.
export function definitions(terms) {
  return Object.entries(terms)
    .filter(([, value]) => value !== undefined && value !== "")
    .flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
}

// Wraps a drawing function so that polling disturbs no focus or selection while nothing changes.
export function whenChanged(draw) {
  let drawn;
  return (...data) => {
    const signature = JSON.stringify(data);
    if (signature !== drawn) {
      drawn = signature;
      draw(...data);
    }
  };
}

// Runs an action, and shows its failure in the element with this id.
export async function reporting(id, action) {
  byId(id).textContent = "";
  try {
    await action();
  } catch (error) {
    byId(id).textContent = error.message;
  }
}

export function actionButton(className, label, action) {
  return element("button", { className, onclick: () => reporting("job-error", action) }, label);
}

export function formatValue(value, digits = 7) {
  if (value?.im !== undefined) {
    const imaginary = formatValue(value.im);
    return `${formatValue(value.re)}${imaginary.startsWith("-") ? "" : "+"}${imaginary}i`;
  }
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(digits)) : value);
}

export const formatCount = (count) => count.toLocaleString("en-US");

export const counted = (count, one, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export const formatTime = (ms) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${Number(ms.toPrecision(3))} ms`;

export function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** unit).toFixed(unit > 0 ? 1 : 0)} ${units[unit]}`;
}
