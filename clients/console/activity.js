// Shows what the Explore panel is waiting for, and lets that be cancelled.

import { byId } from "./dom.js";

// The controller of each kind of work under way. New work cancels the old of its kind.
const underWay = new Map();

export function cancelAll() {
  underWay.forEach((controller) => controller.abort());
}

// `work` takes a watch for `runJob`. What it returns goes to `use`, unless it was cancelled meanwhile.
export async function attempt(kind, work, use) {
  const controller = new AbortController();
  const progress = byId("explore-progress");
  underWay.get(kind)?.abort();
  underWay.set(kind, controller);
  byId("explore-error").textContent = "";
  byId("explore-busy").hidden = false;
  progress.removeAttribute("value");
  try {
    const outcome = await work({ signal: controller.signal, onProgress: (part) => (progress.value = part) });
    controller.signal.throwIfAborted();
    use(outcome);
  } catch (error) {
    if (!controller.signal.aborted) {
      byId("explore-error").textContent = error.message;
    }
  } finally {
    if (underWay.get(kind) === controller) {
      underWay.delete(kind);
    }
    byId("explore-busy").hidden = underWay.size === 0;
  }
}
