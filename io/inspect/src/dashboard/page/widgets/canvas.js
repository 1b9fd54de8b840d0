// Elements that know their size, and canvases that are painted only when something has changed.

import { h, redraw } from '../core/dom.js';
import { theme } from '../core/theme.js';

/** The size of an element, in CSS pixels. Give `watch` as its `after`. */
export class Box {
  width = 0;
  height = 0;
  /** @type {Element | null} */
  element = null;
  #observer = new ResizeObserver((entries) => {
    const { width, height } = entries[entries.length - 1].contentRect;
    if (width > 0) [this.width, this.height] = [Math.round(width), Math.round(height)];
    redraw();
  });

  watch = (/** @type {Element} */ element) => {
    if (element === this.element) return;
    this.#observer.disconnect();
    this.#observer.observe((this.element = element));
  };
}

/** @type {WeakMap<Element, unknown[]>} */
const painted = new WeakMap();

/**
 * A canvas that fills its parent. `paint` works in CSS pixels, and is called when one of `inputs` is new.
 * @param {Box} box @param {unknown[]} inputs @param {(pen: CanvasRenderingContext2D) => void} paint
 * @param {Props} [props]
 */
export function canvas(box, inputs, paint, props) {
  const after = (/** @type {HTMLCanvasElement} */ element) => {
    box.watch(element);
    const [now, before] = [[box.width, box.height, devicePixelRatio, theme(), ...inputs], painted.get(element)];
    const pen = element.getContext('2d');
    if (!pen || !box.width || !box.height || (before && now.every((input, at) => input === before[at]))) return;
    painted.set(element, now);
    [element.width, element.height] = [box.width * devicePixelRatio, box.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(element).fontFamily}`;
    pen.lineJoin = 'round';
    paint(pen);
  };
  return h('canvas', { role: 'img', ...props, after });
}

/** Begins a path through `points`. @param {CanvasRenderingContext2D} pen @param {Vector[]} points */
export function trace(pen, points) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
}

/** Begins a circle. @param {CanvasRenderingContext2D} pen @param {Vector} center @param {number} radius */
export function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}
