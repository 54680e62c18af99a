// Turns the vertices' values into colours and sizes, and explains the colours in a legend.

import { counted, element, formatCount, formatValue } from "./dom.js";
import { extent } from "./scene.js";

// Each shows on a light and on a dark page. A palette's first colour is for vertices with no value.
const NO_VALUE = "#9aa3b0";
const GROUPS = [
  ...["#3f7fe0", "#ee8a2b", "#2fa866", "#e0504f", "#9a6be0", "#22b2c6"],
  ...["#e868b4", "#c4ad1f", "#a8714a", "#84bd3c", "#5b5fc7", "#1f8f87"],
];
const RAMP = ["#5a55d0", "#8445c4", "#ad3aa8", "#cf4a86", "#e76663", "#f58843", "#f8ad2a"];

// Where the largest is this many times the median, an even scale would make most values look alike.
const SKEW = 16;

// Returns `low`, `high`, `isLog`, and `fraction`, which places a number from 0 to 1, and its inverse.
export function scaleOf(numbers) {
  const sorted = Float64Array.from(numbers).filter(Number.isFinite).sort();
  const [low, high] = [sorted[0], sorted.at(-1)];
  const positive = sorted.filter((number) => number > 0);
  const isLog = low >= 0 && high > SKEW * positive[positive.length >> 1];
  // Zeros, and scores that only rounding keeps from zero, go with the least on a logarithmic scale.
  const least = isLog ? Math.max(positive[0], high * 1e-9) : low;
  const [warp, unwarp] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const span = warp(high) - warp(least);
  return {
    low,
    high,
    isLog,
    fraction: (number) => (span > 0 ? (warp(Math.max(number, least)) - warp(least)) / span : 0),
    at: (fraction) => unwarp(warp(least) + fraction * span),
  };
}

// Each distinct value with how often it occurs, the commonest first.
export function tally(values) {
  const counts = new Map();
  values.forEach((value) => counts.set(value, (counts.get(value) ?? 0) + 1));
  counts.delete(undefined);
  return [...counts].sort((one, other) => other[1] - one[1]);
}

function swatch(colour) {
  const node = element("span", { className: "swatch" });
  node.style.background = colour;
  return node;
}

const legendItem = (...children) => element("li", {}, ...children);

// `taken` maps labels to colours. It is kept while a picture grows, so that no group changes colour.
function groupColours(values, taken) {
  const groups = tally(values);
  for (const [label] of groups) {
    if (!taken.has(label) && taken.size < GROUPS.length) {
      taken.set(label, taken.size + 1);
    }
  }
  const palette = [NO_VALUE, ...GROUPS];
  const legend = groups
    .filter(([label]) => taken.has(label))
    .map(([label, count]) =>
      legendItem(swatch(palette[taken.get(label)]), String(label), element("small", {}, `(${formatCount(count)})`)),
    );
  if (groups.length > legend.length) {
    legend.push(legendItem(swatch(NO_VALUE), counted(groups.length - legend.length, "more group")));
  }
  return { palette, colours: values.map((label) => taken.get(label) ?? 0), tintsEdges: true, legend };
}

function scoreColours(values) {
  const numbers = values.map(Number);
  const { low, high, isLog, fraction } = scaleOf(numbers);
  const colourOf = (number) => (Number.isFinite(number) ? 1 + Math.round(fraction(number) * (RAMP.length - 1)) : 0);
  const colours = numbers.map(colourOf);
  const ramp = element("span", { className: "ramp" }, ...RAMP.map(swatch));
  const note = element("small", {}, isLog ? "logarithmic" : "");
  const legend = [
    ...(low === undefined ? [] : [legendItem(formatValue(low, 3), ramp, formatValue(high, 3), note)]),
    ...(colours.includes(0) ? [legendItem(swatch(NO_VALUE), "no finite value")] : []),
  ];
  return { palette: [NO_VALUE, ...RAMP], colours, legend };
}

export function plainColours(scene, isGrey = false) {
  return { palette: [NO_VALUE, GROUPS[0]], colours: scene.ids.map(() => (isGrey ? 0 : 1)), legend: [] };
}

export const coloursOf = (values, asGroups, taken) =>
  asGroups ? groupColours(values, taken) : scoreColours(values);

// Radii in pixels, which are smaller in a fuller picture. A vertex's area follows its value.
export function radiiOf(scene, values) {
  const usual = Math.min(8, Math.max(0.7, 60 / scene.ids.length ** 0.42));
  if (!values) {
    return scene.ids.map(() => usual);
  }
  const numbers = values.map((value) => (Number.isFinite(Number(value)) ? Number(value) : NaN));
  const [least, high] = extent(numbers.filter(Number.isFinite));
  const low = Math.min(least, 0);
  const parts = numbers.map((number) => Math.sqrt((number - low) / (high - low) || 0));
  // Where most values are near the largest, the vertices must not all be large.
  const mean = parts.reduce((sum, part) => sum + part, 0) / parts.length;
  const range = Math.min(7 + 0.4 * usual, (0.7 * usual) / mean);
  return parts.map((part) => 0.6 * usual + range * part);
}
