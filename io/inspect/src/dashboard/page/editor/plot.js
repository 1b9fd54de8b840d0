// Points on two axes, which are dragged: a curve's keys, or a blend space's samples.

import { h } from '../core/dom.js';
import { decimal, roundStep, ruler } from '../core/format.js';
import { Box } from '../widgets/canvas.js';
import { keys } from '../widgets/controls.js';
import { Drag, placeOf } from '../widgets/gestures.js';
import { idOf } from './paths.js';
import { choose, isSelected, pressing } from './source.js';

const MARGIN_PX = 36;
/** The snaps across the plot, at most. */
const SNAPS = 100;

/**
 * One that `isFixed` stands for a parameter, so it cannot be dragged.
 * @typedef {{path: Path, at: Vector, label: string, isFixed?: boolean}} Point
 */

/**
 * A handle on a line from a point, which is dragged by itself. `limit` gives the nearest place that it can have.
 * @typedef {{label: string, from: Vector, at: Vector, isFixed: boolean, limit: (at: Vector) => Vector,
 *   move: (at: Vector) => unknown}} Tangent
 */

const box = new Box();
/** How far the selected points are being moved. @type {Drag<Vector>} */
const pointDrag = new Drag();
/** @type {Drag<{label: string, at: Vector}>} */
const tangentDrag = new Drag();

/**
 * `line` draws an SVG path through the points and tangents as they stand, given a function to their pixels.
 * @param {string} label @param {Point[]} points
 * @param {{move: (points: Point[]) => unknown, add: (at: Vector) => unknown, isFlat?: boolean,
 *   tangentsOf?: (points: Point[]) => Tangent[],
 *   line?: (points: Point[], tangents: Tangent[], pixel: (at: Vector) => Vector) => string}} actions
 */
export function plot(label, points, { move, add, isFlat, tangentsOf = () => [], line }) {
  const all = [...points, ...tangentsOf(points)];
  const [low, high] = [Math.min, Math.max].map((end) => [0, 1].map((axis) => end(0, ...all.map(({ at }) => at[axis]))));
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
  const shown = points.map((point) => (pointDrag.value && isMoved(point) ? shifted(point, pointDrag.value) : point));
  const tangents = tangentsOf(shown);
  const shownTangents =
    tangents.map((own) => (own.label === tangentDrag.value?.label ? { ...own, ...tangentDrag.value } : own));
  const shiftOf = (/** @type {Vector} */ by) => by.map((part, axis) => part / scale[axis]);
  const arrows = (/** @type {(shift: Vector) => unknown} */ nudge) => {
    const by = (/** @type {number} */ x, /** @type {number} */ y) => () => nudge(snap([x * steps[0], y * steps[1]]));
    return { ArrowLeft: by(-1, 0), ArrowRight: by(1, 0), ArrowUp: by(0, 1), ArrowDown: by(0, -1) };
  };
  const dot = (/** @type {Point} */ { path, at, label: name, isFixed }) => h('g.point', {
    'key': idOf(path), 'role': 'button', 'tabindex': 0, 'aria-label': name, 'aria-pressed': isSelected(path),
    'class': isFixed && 'is-fixed', 'transform': `translate(${pixel(at).join(' ')})`,
    'onkeydown': keys({ ...arrows(save), Enter: (event) => choose(path, event) }),
    ...pointDrag.handle({ press: pressing(path), measure: (by) => snap(shiftOf(by)), drop: save }),
  }, h('circle', { r: 6 }), h('text', { y: -11 }, name));
  const knob = (/** @type {Tangent} */ tangent, /** @type {number} */ index) => {
    const [x, y] = pixel(shownTangents[index].at);
    // It snaps as seen from its point, so that it can be made exactly level.
    const reached = (/** @type {Vector} */ shift) =>
      tangent.limit(snap(tangent.at.map((part, axis) => part + shift[axis] - tangent.from[axis]))
        .map((part, axis) => tangent.from[axis] + part));
    const controls = !tangent.isFixed && {
      'role': 'button', 'tabindex': 0, 'aria-label': tangent.label,
      'onkeydown': keys(arrows((shift) => tangent.move(reached(shift)))),
      ...tangentDrag.handle({
        measure: (by) => ({ label: tangent.label, at: reached(shiftOf(by)) }), drop: ({ at }) => tangent.move(at),
      }),
    };
    return h('g.tangent', { key: tangent.label, class: tangent.isFixed && 'is-fixed', ...controls },
      h('path', { d: `M${pixel(tangent.from).join(' ')}L${x} ${y}` }),
      h('rect', { x: x - 5, y: y - 5, width: 10, height: 10, rx: 2 }));
  };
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
    grid, line && shown.length > 0 && h('path.curve', { d: line(shown, shownTangents, pixel) }),
    tangents.map(knob), shown.map(dot)));
}
