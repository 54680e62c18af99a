// Moves a picture by pointer, by keyboard and by its buttons.

import { element } from "./dom.js";

const PAN_STEP = 60;
const ZOOM_STEP = 1.5;
const MAX_CLICK_DRIFT = 4;

function followPointer(picture) {
  const { canvas } = picture;
  let press;
  canvas.onpointerdown = ({ button, pointerId, offsetX, offsetY }) => {
    if (button === 0) {
      press = { x: offsetX, y: offsetY, isDrag: false };
      canvas.setPointerCapture(pointerId);
    }
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    if (!press) {
      picture.hover(picture.vertexAt(x, y));
    } else if (press.isDrag || Math.hypot(x - press.x, y - press.y) > MAX_CLICK_DRIFT) {
      picture.pan(x - press.x, y - press.y);
      press = { x, y, isDrag: true };
    }
  };
  canvas.onpointerup = ({ offsetX, offsetY }) => {
    if (press && !press.isDrag) {
      picture.onPick?.(picture.vertexAt(offsetX, offsetY));
    }
    press = undefined;
  };
  canvas.onpointercancel = () => (press = undefined);
  canvas.onpointerleave = () => picture.hover(undefined);
  // Until the picture has the focus, the wheel scrolls the page. A pinch comes with Ctrl.
  canvas.onwheel = (event) => {
    if (event.ctrlKey || document.activeElement === canvas) {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      picture.zoom(2 ** (-pixels / 300), event.offsetX, event.offsetY);
    }
  };
}

// Returns the buttons.
export function addGestures(picture) {
  const keys = {
    ArrowLeft: () => picture.pan(PAN_STEP, 0),
    ArrowRight: () => picture.pan(-PAN_STEP, 0),
    ArrowUp: () => picture.pan(0, PAN_STEP),
    ArrowDown: () => picture.pan(0, -PAN_STEP),
    "+": () => picture.zoom(ZOOM_STEP),
    "=": () => picture.zoom(ZOOM_STEP),
    "-": () => picture.zoom(1 / ZOOM_STEP),
    0: () => picture.fit(),
  };
  picture.canvas.onkeydown = (event) => {
    if (event.key in keys && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      keys[event.key]();
    }
  };
  followPointer(picture);
  const button = (text, label, key) =>
    element("button", { className: "quiet", ariaLabel: label, title: `${label} (${key})`, onclick: keys[key] }, text);
  const buttons = [button("+", "Zoom in", "+"), button("−", "Zoom out", "-"), button("Fit", "Fit", "0")];
  return element("div", { className: "zoom" }, ...buttons);
}
