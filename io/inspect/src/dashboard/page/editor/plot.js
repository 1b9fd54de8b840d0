// Points on two axes, which are dragged: a curve's keys, or a blend space's samples.

import { h, redraw } from '../core/dom.js';
import { decimal, roundStep, ruler } from '../core/format.js';
import { Box } from '../widgets/canvas.js';
import { keys } from '../widgets/controls.js';
import { placeOf } from '../widgets/gestures.js';
import { idOf } from './paths.js';
import { choose, isSelected } from './source.js';

const MARGIN_PX = 36;
/** The snaps across the plot, at most. */
const SNAPS = 100;

/**
 * One that `isFixed` stands for a parameter, so it cannot be dragged.
 * @typedef {{path: Path, at: Vector, label: string, isFixed?: boolean}} Point
 */

const box = new Box();
/** @type {{from: Vector, shift: Vector} | null} */
let held = null;

/**
 * `line` draws an SVG path through the points as they stand, given a function from a point to its pixel.
 * @param {string} label @param {Point[]} points
 * @param {{move: (points: Point[]) => unknown, add: (at: Vector) => unknown, isFlat?: boolean,
 *   line?: (points: Point[], pixel: (at: Vector) => Vector) => string}} actions
 */
export function plot(label, points, { move, add, isFlat, line }) {
  const [low, high] =
    [Math.min, Math.max].map((end) => [0, 1].map((axis) => end(0, ...points.map(({ at }) => at[axis]))));
  const size = [0, 1].map((axis) => (high[axis] - low[axis]) * 1.2 || 1);
  const scale = [(box.width - 2 * MARGIN_PX) / size[0], (2 * MARGIN_PX - box.height) / size[1]];
  const origin = [MARGIN_PX - low[0] * scale[0], isFlat ? box.height / 2 : box.height - MARGIN_PX - low[1] * scale[1]];
  const pixel = (/** @type {Vector} */ at) => at.map((part, axis) => origin[axis] + part * scale[axis]);
  const steps = size.map((span) => roundStep(span / SNAPS));
  const snap = (/** @type {Vector} */ at) =>
    at.map((part, axis) => (isFlat && axis ? 0 : Number(decimal(Math.round(part / steps[axis]) * steps[axis], 6))));
  const isMoved = (/** @type {Point} */ point) => isSelected(point.path) && !point.isFixed;
  const shifted = (/** @type {Point} */ point, /** @type {Vector} */ shift) =>
    ({ ...point, at: point.at.map((part, axis) => Number(decimal(part + shift[axis], 6))) });
  const save = (/** @type {Vector} */ shift) =>
    shift.some(Boolean) && move(points.filter(isMoved).map((it) => shifted(it, shift)));
  const shown = points.map((point) => (held && isMoved(point) ? shifted(point, held.shift) : point));
  const nudge = (/** @type {number} */ x, /** @type {number} */ y) => () => save(snap([x * steps[0], y * steps[1]]));
  const dot = (/** @type {Point} */ { path, at, label: name, isFixed }) => h('g.point', {
    'key': idOf(path), 'role': 'button', 'tabindex': 0, 'aria-label': name, 'aria-pressed': isSelected(path),
    'class': isFixed && 'is-fixed', 'transform': `translate(${pixel(at).join(' ')})`,
    'onkeydown': keys({
      ArrowLeft: nudge(-1, 0), ArrowRight: nudge(1, 0), ArrowUp: nudge(0, 1), ArrowDown: nudge(0, -1),
      Enter: (event) => choose(path, event),
    }),
    'ondblclick': (/** @type {Event} */ event) => event.stopPropagation(),
    onpointerdown(/** @type {PointerEvent} */ event) {
      /** @type {Element} */ (event.currentTarget).setPointerCapture(event.pointerId);
      if (!isSelected(path) || event.shiftKey) choose(path, event);
      held = { from: [event.clientX, event.clientY], shift: [0, 0] };
    },
    onpointermove(/** @type {PointerEvent} */ { clientX, clientY }) {
      if (!held) return;
      held.shift = snap([(clientX - held.from[0]) / scale[0], (clientY - held.from[1]) / scale[1]]);
      redraw();
    },
    onpointerup: () => held && save(held.shift),
    onlostpointercapture: () => (held = null),
  }, h('circle', { r: 6 }), h('text', { y: -11 }, name));
  const grid =
    [0, 1].slice(0, isFlat ? 1 : 2).map((axis) => ruler(low[axis], low[axis] + size[axis], 5).map((value) => {
    const [x, y] = pixel([value, value]);
    return [h('path.rule', { d: axis ? `M${MARGIN_PX} ${y}H${box.width}` : `M${x} 0V${box.height - 18}` }),
      h('text.dim', axis ? { x: MARGIN_PX / 2, y: y + 4 } : { x, y: box.height - 5 }, decimal(value))];
  }));
  const ondblclick = (/** @type {MouseEvent} */ event) =>
    add(snap([placeOf(event).x, placeOf(event).y].map((part, axis) => (part - origin[axis]) / scale[axis])));
  return h('div.pane', { after: box.watch },
    box.width > 0 && h('svg.plot', { 'role': 'group', 'aria-label': label, ondblclick },
    grid, line && shown.length > 0 && h('path.curve', { d: line(shown, pixel) }), shown.map(dot)));
}
