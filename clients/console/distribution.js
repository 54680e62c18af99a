// How a vector's values are spread: groups as their sizes, and scores as a histogram.

import { post } from "./api.js";
import { counted, element, formatCount, formatValue } from "./dom.js";
import { drawHistogram } from "./plots.js";
import { scaleOf, tally } from "./scales.js";

const GROUPING_OPERATIONS = ["components", "leiden", "label_propagation"];
const MAX_GROUPS = 12;
const BINS = 24;

export const isGrouping = ({ op }) => GROUPING_OPERATIONS.includes(op);
// Labels have no type. With `sizes`, a grouping operation has counted them already.
export const hasLabels = ({ result }) => !result.type;
export const hasSizes = (job) => isGrouping(job) && !hasLabels(job);

function sizesFigure(largest, count) {
  const item = ([label, size]) => {
    const bar = element("span", { className: "bar" });
    bar.style.width = `${(100 * size) / largest[0][1]}%`;
    return element("li", {}, element("span", {}, String(label)), bar, element("span", {}, formatCount(size)));
  };
  const which = largest.length < count ? `The ${largest.length} largest of ` : "The sizes of ";
  return element(
    "figure",
    {},
    element("ul", { className: "sizes" }, ...largest.map(item)),
    element("figcaption", {}, `${which}${counted(count, "group")}, by label`),
  );
}

// Integers of a short range get a bin each.
function binsOf(numbers) {
  const scale = scaleOf(numbers);
  const { low, high } = scale;
  const isShort = low === high || (numbers.every(Number.isSafeInteger) && high - low < 2 * BINS);
  const bins = Array.from({ length: isShort ? high - low + 1 : BINS }, (_, bin) => ({
    from: isShort || bin === 0 ? low + bin : scale.at(bin / BINS),
    to: isShort ? low + bin : scale.at((bin + 1) / BINS),
    count: 0,
  }));
  for (const number of numbers) {
    bins[isShort ? number - low : Math.min(BINS - 1, Math.floor(scale.fraction(number) * BINS))].count++;
  }
  return { bins, low, high, isLog: scale.isLog && !isShort };
}

function histogramFigure(values) {
  const numbers = values.map(Number).filter(Number.isFinite);
  if (numbers.length === 0) {
    return "";
  }
  const { bins, low, high, isLog } = binsOf(numbers);
  const caption = [
    `${counted(numbers.length, "value")} from ${formatValue(low, 3)} to ${formatValue(high, 3)}`,
    isLog ? ", in logarithmic bins" : "",
    numbers.length < values.length ? `; ${formatCount(values.length - numbers.length)} not finite` : "",
  ];
  return element("figure", {}, drawHistogram(bins), element("figcaption", {}, ...caption));
}

export async function distributionOf(job) {
  const path = `v1/jobs/${job.id}/result`;
  if (hasSizes(job)) {
    const { ids, values } = await post(path, { top: MAX_GROUPS });
    return sizesFigure(ids.map((label, entry) => [label, values[entry]]), job.result.count);
  }
  const { values } = await post(path, {});
  if (hasLabels(job)) {
    const groups = tally(values);
    return sizesFigure(groups.slice(0, MAX_GROUPS), groups.length);
  }
  return histogramFigure(values);
}
