// The handles that move, turn and scale. A drag shows as an outline, and is saved when it ends.

import { h } from '../../core/dom.js';
import { Feed } from '../../core/feed.js';
import { decimal } from '../../core/format.js';
import { keys } from '../../widgets/controls.js';
import { Drag } from '../../widgets/gestures.js';
import { cross, dot, edges, sum } from '../../widgets/vectors.js';
import { change } from '../edits.js';
import { isModel } from '../source.js';

const REACH_PX = 78;
const AXES = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
/** The fourth handle moves along the ground, or scales all ways. */
const NAMES = ['x', 'y', 'z', 'freely'];
/** A ring whose plane the view meets at less than this sine follows the pointer's x instead. */
const GRAZING = 0.1;

export const gizmo = {
  /** @type {'Move' | 'Turn' | 'Scale'} */
  tool: 'Move',
  snaps: true,
  steps: { Move: 0.1, Turn: 15, Scale: 0.1 },
  isLocal: false,
};

/** @type {Feed<Grip[]>} */
export const grips = new Feed('source');
/** @type {Drag<Props>} */
const held = new Drag();

/** @param {Grip} grip */
const axesOf = (grip) => (gizmo.isLocal || gizmo.tool === 'Scale' ? grip.axes : AXES);

/** The drag for metres, degrees or growth along one handle. @param {Grip} grip @param {number} axis */
function dragOf(grip, axis, /** @type {number} */ amount, aside = 0) {
  const way = axesOf(grip)[axis];
  if (gizmo.tool === 'Turn') return { turn: { axis: way, degrees: amount } };
  if (gizmo.tool === 'Move') return { move: way ? sum([way, amount]) : [amount, 0, aside] };
  return { scale: AXES.map((_, at) => (at === axis || !way ? Math.max(0.01, 1 + amount) : 1)) };
}

/**
 * How far the pointer has taken a handle.
 * @param {import('../../widgets/orbit.js').Orbit} orbit @param {Grip} grip @param {number} axis @param {Vector[]}
 *   pixels
 */
function measure(orbit, grip, axis, pixels) {
  const [way, across] = [axesOf(grip)[axis], pixels[1][0] - pixels[0][0]];
  const sight = orbit.ray(pixels[0]).way;
  const on = (/** @type {Vector} */ normal) => pixels.map((pixel) => orbit.meet(pixel, grip.position, normal));
  if (gizmo.tool === 'Scale' && !way) return [across / REACH_PX];
  const [from, to] = on(!way ? AXES[1] : gizmo.tool === 'Turn' ? way : sum([sight, 1], [way, -dot(sight, way)]));
  if (gizmo.tool === 'Turn' && (!from || !to || Math.abs(dot(sight, way)) < GRAZING)) return [across];
  if (!from || !to) return null;
  const [a, b] = [from, to].map((point) => sum([point, 1], [grip.position, -1]));
  if (gizmo.tool === 'Turn') return [(Math.atan2(dot(cross(a, b), way), dot(a, b)) * 180) / Math.PI];
  if (!way) return [b[0] - a[0], b[2] - a[2]];
  return [gizmo.tool === 'Move' ? dot(b, way) - dot(a, way) : dot(b, way) / dot(a, way) - 1];
}

/** Where a drag takes a point that goes with `grip`. @param {Props} drag @param {Grip} grip @param {Vector} pivot */
const dragged = ({ move, turn, scale }, grip, pivot) => (/** @type {Vector} */ point) => {
  if (move) return sum([point, 1], [move, 1]);
  const arm = sum([point, 1], [turn ? pivot : grip.position, -1]);
  if (scale) return grip.axes.reduce((all, way, at) => sum([all, 1], [way, dot(arm, way) * scale[at]]), grip.position);
  const [sin, cos] = [Math.sin, Math.cos].map((ratio) => ratio((turn.degrees * Math.PI) / 180));
  return sum([pivot, 1], [arm, cos], [cross(turn.axis, arm), sin], [turn.axis, dot(turn.axis, arm) * (1 - cos)]);
};

/** @param {import('../../widgets/orbit.js').Orbit} orbit @param {Handle[]} handles */
export function gizmoOf(orbit, handles) {
  const all = handles.length ? grips.read({ read: 'handles', handles }, JSON.stringify(handles)) : undefined;
  const [project, grip] = [orbit.projector(), all?.[0]];
  const middle = grip && project(grip.position);
  if (!all || !grip || !middle) return null;
  const line = (/** @type {Vector[]} */ points) => {
    const pixels = points.map(project);
    return pixels.every(Boolean) ? `M${pixels.map((at) => at?.slice(0, 2).join(' ')).join('L')}` : '';
  };
  const save = (/** @type {Props} */ drag) =>
    change(`${gizmo.tool} ${handles[0].state ?? handles[0].node ?? handles[0].object}`,
      [{ op: 'drag', handles, drag }]);
  const pixelOf = (/** @type {PointerEvent} */ event) => {
    const frame = /** @type {SVGElement} */ (event.currentTarget).ownerSVGElement?.getBoundingClientRect();
    return [event.clientX - (frame?.left ?? 0), event.clientY - (frame?.top ?? 0)];
  };
  const [reach, step] = [REACH_PX / middle[2], gizmo.steps[gizmo.tool]];
  const handle = (/** @type {string} */ name, /** @type {number} */ axis) => {
    const [way, right, up] = [0, 1, 2].map((turn) => (axis < 3 ? axesOf(grip)[(axis + turn) % 3] : [0, 0, 0]));
    const tip = sum([grip.position, 1], [way, reach]);
    const ring = Array.from({ length: 49 }, (_, at) => (at * Math.PI) / 24)
      .map((angle) => sum([grip.position, 1], [right, reach * Math.cos(angle)], [up, reach * Math.sin(angle)]));
    const [d, [x, y] = middle] = [line(gizmo.tool === 'Turn' ? ring : [grip.position, tip]), project(tip) ?? undefined];
    const nudge = (/** @type {number} */ sign) => () => save(dragOf(grip, axis, sign * step));
    return h('g.handle', {
      'key': name, 'class': `is-${name}`, 'role': 'button', 'tabindex': 0, 'aria-label': `${gizmo.tool} ${name}`,
      'onkeydown': keys({ ArrowRight: nudge(1), ArrowUp: nudge(1), ArrowLeft: nudge(-1), ArrowDown: nudge(-1) }),
      ...held.handle({
        measure(by, event) {
          const snap = (/** @type {number} */ amount) =>
            (gizmo.snaps === event.altKey ? amount : Math.round(amount / step) * step);
          const to = pixelOf(event);
          const amounts = measure(orbit, grip, axis, [[to[0] - by[0], to[1] - by[1]], to])?.map(snap);
          if (!amounts?.every(Number.isFinite)) return undefined;
          return amounts.some(Boolean) ? dragOf(grip, axis, amounts[0], amounts[1]) : null;
        },
        drop: save,
      }),
    }, h('path.reach', { d }), h('path', { d }),
    gizmo.tool !== 'Turn'
      && h('rect', { x: x - 6, y: y - 6, width: 12, height: 12, rx: gizmo.tool === 'Move' ? 6 : 1 }));
  };
  const drag = held.value;
  const outlines = all.flatMap((own) => own.boxes.flatMap((corners) =>
    edges(drag ? corners.map(dragged(drag, own, grip.position)) : corners).map(line)));
  return h('svg.gizmo', { 'role': 'group', 'aria-label': 'Gizmo' }, h('path.outline', { d: outlines.join('') }),
    !isModel() && NAMES.slice(0, gizmo.tool === 'Turn' ? 3 : 4).map(handle),
    drag && h('text', { x: middle[0] + 14, y: middle[1] + 24 },
      drag.turn ? `${decimal(drag.turn.degrees, 1)}°`
        : (drag.move ?? drag.scale).map((/** @type {number} */ it) => decimal(it, 2)).join(', ')));
}
