// Dragging, clicking and zooming, by pointer and by keys.

import { redraw } from '../core/dom.js';
import { clamp } from '../core/format.js';
import { keys } from './controls.js';

/** A press that moves less than this is a click. */
const SLACK_PX = 4;
const KEY_PX = 32;

/** @type {{moved: number, x: number, y: number} | null} */
let press = null;

/** Where an event is in the element that listens. @param {MouseEvent} event */
export function placeOf(event) {
  const { left, top, width, height } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top, width, height };
}

/** @param {PointerEvent} event */
const capture = (event) => /** @type {Element} */ (event.currentTarget).setPointerCapture(event.pointerId);

/** @param {PointerEvent} event */
const isHeld = (event) => /** @type {Element} */ (event.currentTarget).hasPointerCapture(event.pointerId);

/**
 * The props of something that follows a held pointer. `set` gets its place, from 0 to 1 each way.
 * @param {(x: number, y: number) => void} set
 */
export function sliding(set) {
  const follow = (/** @type {PointerEvent} */ event) => {
    if (!isHeld(event)) return;
    const { x, y, width, height } = placeOf(event);
    set(clamp(x / width, 0, 1), clamp(y / height, 0, 1));
    redraw();
  };
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    if (event.button !== 0) return;
    capture(event);
    follow(event);
  };
  return { onpointerdown, onpointermove: follow };
}

/**
 * A drag of a handle, which shows while it lasts and takes effect when it ends. Escape abandons it.
 * @template T
 */
export class Drag {
  /** What letting go would do: null until the pointer has moved further than in a click. @type {T | null} */
  value = null;
  /** Where the press was, in the window. @type {Vector | null} */
  #from = null;
  #hasMoved = false;

  constructor() {
    addEventListener('keydown', (event) => {
      if (event.key !== 'Escape' || !this.#from) return;
      event.preventDefault();
      this.#end();
    }, true);
  }

  #end = () => {
    [this.value, this.#from, this.#hasMoved] = [null, null, false];
    redraw();
  };

  /**
   * The props of a handle. `measure` gets the pixels since the press, and gives undefined to keep the last value.
   * @param {{press?: (event: PointerEvent) => void, measure: (by: Vector, event: PointerEvent) => T | null | undefined,
   *   drop: (value: T, event: PointerEvent) => unknown}} actions
   */
  handle({ press, measure, drop }) {
    return {
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        if (event.button !== 0) return;
        capture(event);
        this.#end();
        this.#from = [event.clientX, event.clientY];
        press?.(event);
      },
      onpointermove: (/** @type {PointerEvent} */ event) => {
        if (!this.#from || !isHeld(event)) return;
        const by = [event.clientX - this.#from[0], event.clientY - this.#from[1]];
        this.#hasMoved ||= Math.hypot(...by) >= SLACK_PX;
        const value = this.#hasMoved ? measure(by, event) : undefined;
        if (value !== undefined) this.value = value;
        redraw();
      },
      onpointerup: (/** @type {PointerEvent} */ event) => this.value !== null && drop(this.value, event),
      onlostpointercapture: this.#end,
      // The surface under a handle adds something on a double click.
      ondblclick: (/** @type {Event} */ event) => event.stopPropagation(),
    };
  }
}

/**
 * The props of a surface that is moved about. A drag is `isOther` with Shift or another button.
 * @param {{drag: (dx: number, dy: number, isOther: boolean) => void, zoom: (factor: number, at?: Vector) => void,
 *   click?: (at: Vector) => void, reset: () => void}} actions
 */
export function navigating({ drag, zoom, click, reset }) {
  const nudge = (/** @type {number} */ x, /** @type {number} */ y) => (/** @type {KeyboardEvent} */ event) =>
    drag(x * KEY_PX, y * KEY_PX, event.shiftKey);
  return {
    role: 'application',
    tabindex: 0,
    class: 'navigable',
    oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
    onpointerdown(/** @type {PointerEvent} */ event) {
      capture(event);
      press = { moved: 0, x: event.clientX, y: event.clientY };
    },
    onpointermove(/** @type {PointerEvent} */ event) {
      if (!press || !isHeld(event)) return;
      const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
      press = { moved: press.moved + Math.hypot(dx, dy), x: event.clientX, y: event.clientY };
      if (press.moved >= SLACK_PX) drag(dx, dy, event.shiftKey || event.buttons > 1);
      redraw();
    },
    onpointerup(/** @type {PointerEvent} */ event) {
      const { x, y } = placeOf(event);
      if (press && press.moved < SLACK_PX && event.button === 0) click?.([x, y]);
      press = null;
    },
    onwheel(/** @type {WheelEvent} */ event) {
      const { x, y } = placeOf(event);
      event.preventDefault();
      zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 500), [x, y]);
      redraw();
    },
    onkeydown: keys({
      'ArrowLeft': nudge(1, 0), 'ArrowRight': nudge(-1, 0), 'ArrowUp': nudge(0, 1), 'ArrowDown': nudge(0, -1),
      '+': () => zoom(1.25), '=': () => zoom(1.25), '-': () => zoom(0.8), '0': reset,
      'Enter': ({ target }) => target instanceof Element && click?.([target.clientWidth / 2, target.clientHeight / 2]),
    }),
  };
}
