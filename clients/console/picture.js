// A node-link picture that pans and zooms.
//
// A large scene is painted off the screen once the camera rests, for a few milliseconds of each frame.
// Meanwhile the last finished image is moved and scaled, which costs the same for any scene.

import { element } from "./dom.js";
import { addGestures } from "./gestures.js";
import { paintRing, paintRoute, paintScene } from "./paint.js";
import { extent } from "./scene.js";

const SLICE_MS = 8;
const REST_MS = 120;
const MARGIN = 34;
const REACH = 6;
const MAX_UNSLICED_SHAPES = 2000;
const MAX_FITTED_SCALE = 2;
const [MIN_ZOOM, MAX_ZOOM] = [0.25, 500];

// Reading a pixel makes such a canvas do its work at once, so that a slice can be timed.
const offScreen = () => document.createElement("canvas").getContext("2d", { willReadFrequently: true });

function scaled(numbers, factor, offset) {
  const result = new Float64Array(numbers.length);
  for (let index = 0; index < numbers.length; index++) {
    result[index] = offset + factor * numbers[index];
  }
  return result;
}

class Picture extends HTMLElement {
  canvas = element("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Picture of the graph. Arrows pan, plus and minus zoom, and 0 fits it",
  });
  // Takes the vertex that was clicked, if any.
  onPick;

  #scene;
  #look;
  #marks = {};
  #hovered;
  // A place in the scene is at `left + scale * x`, `top + scale * y` on the canvas.
  #camera;
  #fittedScale;
  #view;
  #draft = { context: offScreen() };
  #finished = { context: offScreen() };
  #painter;
  #frame;
  #restsAt = 0;
  #resizes = new ResizeObserver(() => this.fit());
  #scheme = matchMedia("(prefers-color-scheme: dark)");

  connectedCallback() {
    this.replaceChildren(this.canvas, addGestures(this));
    this.#resizes.observe(this);
    this.#scheme.onchange = () => this.#repaint();
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#scheme.onchange = null;
  }

  // A `look` has a `palette`, and each vertex's place in that and radius, as `colours` and `radii`.
  show(scene, look) {
    const smallestFirst = [...scene.ids.keys()].sort((a, b) => look.radii[a] - look.radii[b] || b - a);
    this.#look = { ...look, smallestFirst };
    if (scene === this.#scene) {
      this.#repaint();
      return;
    }
    this.#scene = scene;
    this.#marks = {};
    this.#hovered = this.#camera = this.#finished.camera = undefined;
    this.fit();
  }

  // Rings a `vertex`, and with it stresses `edges`, which are pairs of vertices.
  mark(marks) {
    this.#marks = marks;
    this.#requestFrame();
  }

  hover(vertex) {
    if (vertex !== this.#hovered) {
      this.#hovered = vertex;
      this.canvas.classList.toggle("over-vertex", vertex !== undefined);
      this.#requestFrame();
    }
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this;
    if (!this.#scene || width === 0) {
      return;
    }
    const [[left, right], [top, bottom]] = [extent(this.#scene.x), extent(this.#scene.y)];
    const filling = Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top));
    const scale = this.#scene.isWhole && filling < Infinity ? filling : Math.min(filling, MAX_FITTED_SCALE);
    this.#fittedScale = scale;
    this.#aim((left + right) / 2, (top + bottom) / 2, scale);
  }

  centre(vertex) {
    this.#aim(this.#scene.x[vertex], this.#scene.y[vertex], Math.max(this.#camera.scale, 3 * this.#fittedScale));
  }

  pan(dx, dy) {
    const { left, top, scale } = this.#camera;
    this.#move({ left: left + dx, top: top + dy, scale });
  }

  // The point at x and y stays where it is.
  zoom(factor, x = this.clientWidth / 2, y = this.clientHeight / 2) {
    const { left, top, scale } = this.#camera;
    const wanted = (scale * factor) / this.#fittedScale;
    const by = (Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, wanted)) * this.#fittedScale) / scale;
    this.#move({ left: x + (left - x) * by, top: y + (top - y) * by, scale: scale * by });
  }

  vertexAt(pointX, pointY) {
    const { x, y, radii } = this.#currentView();
    let [nearest, least] = [undefined, REACH];
    for (let vertex = 0; vertex < x.length; vertex++) {
      const gap = Math.sqrt((x[vertex] - pointX) ** 2 + (y[vertex] - pointY) ** 2) - radii[vertex];
      if (gap < least) {
        [nearest, least] = [vertex, gap];
      }
    }
    return nearest;
  }

  // Where a vertex is on the canvas.
  placeOf(id) {
    const [{ x, y }, vertex] = [this.#currentView(), this.#scene.find(id)];
    return { x: x[vertex], y: y[vertex] };
  }

  #move(camera) {
    this.#camera = camera;
    this.#restsAt = performance.now() + REST_MS;
    this.#repaint();
  }

  #aim(x, y, scale) {
    this.#camera = { left: this.clientWidth / 2 - scale * x, top: this.clientHeight / 2 - scale * y, scale };
    this.#repaint();
  }

  #currentView() {
    if (!this.#view) {
      const { left, top, scale } = this.#camera;
      const growth = Math.min((scale / this.#fittedScale) ** 0.35, this.#scene.isWhole ? 4 : 1.5);
      const shrinkage = Math.min(1, Math.sqrt(this.clientWidth / 700));
      const style = getComputedStyle(this);
      this.#view = {
        x: scaled(this.#scene.x, scale, left),
        y: scaled(this.#scene.y, scale, top),
        radii: scaled(this.#look.radii, growth * shrinkage, 0),
        width: this.clientWidth,
        height: this.clientHeight,
        ratio: devicePixelRatio,
        theme: { background: style.backgroundColor, text: style.color, accent: style.accentColor },
      };
    }
    return this.#view;
  }

  #repaint() {
    this.#view = this.#painter = undefined;
    this.ariaBusy = "true";
    this.#requestFrame();
  }

  #requestFrame() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      if (this.#camera && this.clientWidth > 0) {
        this.#paintSlice();
        this.#present();
      }
    });
  }

  #clear(context) {
    const [width, height] = [this.clientWidth, this.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (context.canvas.width !== width || context.canvas.height !== height) {
      Object.assign(context.canvas, { width, height });
    }
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
  }

  #paintSlice() {
    if (this.ariaBusy !== "true") {
      return;
    }
    const isLarge = this.#scene.ids.length + this.#scene.sources.length > MAX_UNSLICED_SHAPES;
    if (isLarge && this.#finished.camera && performance.now() < this.#restsAt) {
      this.#requestFrame();
      return;
    }
    const { context } = this.#draft;
    if (!this.#painter) {
      const view = this.#currentView();
      this.#clear(context);
      Object.assign(this.#draft, { camera: this.#camera, width: view.width, height: view.height });
      this.#painter = paintScene(context, this.#scene, this.#look, view);
    }
    const sliceEnd = performance.now() + SLICE_MS;
    while (!this.#painter.next().done) {
      context.getImageData(0, 0, 1, 1);
      if (isLarge && performance.now() > sliceEnd) {
        this.#requestFrame();
        return;
      }
    }
    [this.#finished, this.#draft] = [this.#draft, this.#finished];
    this.ariaBusy = "false";
  }

  #present() {
    const context = this.canvas.getContext("2d");
    const image = this.#finished.camera ? this.#finished : this.#draft;
    const { left, top, scale } = this.#camera;
    const by = scale / image.camera.scale;
    this.#clear(context);
    const corner = [left - by * image.camera.left, top - by * image.camera.top];
    context.drawImage(image.context.canvas, ...corner, by * image.width, by * image.height);
    const ringed = [this.#marks.vertex, this.#hovered].filter((vertex) => vertex !== undefined);
    if (ringed.length === 0) {
      return;
    }
    const drawn = [context, this.#scene, this.#look, this.#currentView()];
    paintRoute(...drawn, this.#marks.edges ?? []);
    for (const vertex of ringed) {
      paintRing(...drawn, vertex);
    }
  }
}

customElements.define("graph-picture", Picture);
