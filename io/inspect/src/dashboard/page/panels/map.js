// The world from above: X to the right and Z down.

import { h, redraw } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { clamp, count, decimal } from '../core/format.js';
import { onWorld } from '../core/session.js';
import { keyOf, select, selectedName, ui } from '../core/ui.js';
import { Box, canvas } from '../widgets/canvas.js';
import { iconButton, waiting, withValue } from '../widgets/controls.js';
import { navigating } from '../widgets/gestures.js';
import { selectedDetail } from './inspector.js';
import { nameAt, paintPlan } from './plan.js';
import { choices } from './state.js';

/** Something small is hit from this far. */
const REACH_PX = 9;
const MARGIN_METRES = 1.5;
const LOWEST = -1e9;
/** Square metres. */
const SMALL_AREA = 1;
/** Square metres from which a shape counts as a floor. */
const FLOOR_AREA = 8;

/** @type {Feed<Plan>} */
const feed = new Feed('map');
const box = new Box();
/** The box around the middles of all things, as it was when the map was framed. @type {Vector[] | null} */
let core = null;
/** Where the user has moved to, with the pixels in a metre. @type {{x: number, z: number, scale: number} | null} */
let moved = null;

/** A height on the storey that is shown, or null for all of them. @type {number | null} */
let height = LOWEST;
/** The selection whose storey has been gone to, and the level that was framed. */
let [followed, level] = ['', ''];

export const worldCore = () => core;

function sight() {
  if (moved) return moved;
  const [low, high] = core ?? [[0, 0, 0], [0, 0, 0]];
  const [wide, deep] = [0, 2].map((axis) => (high[axis] - low[axis]) * 1.05 + 2 * MARGIN_METRES);
  return { x: (low[0] + high[0]) / 2, z: (low[2] + high[2]) / 2, scale: Math.min(box.width / wide, box.height / deep) };
}

/** @param {Vector} pixel */
function toWorld([px, py]) {
  const { x, z, scale } = sight();
  return [x + (px - box.width / 2) / scale, z + (py - box.height / 2) / scale];
}

/** @param {number} factor @param {Vector} [at] */
function zoom(factor, at = [box.width / 2, box.height / 2]) {
  const [[x, z], scale] = [toWorld(at), clamp(sight().scale * factor, 1e-3, 2000)];
  moved = { x: x - (at[0] - box.width / 2) / scale, z: z - (at[1] - box.height / 2) / scale, scale };
}

/** Outlines are convex. @param {Vector[]} outline @param {Vector} point */
function holds(outline, [x, z]) {
  return outline.length > 2 && outline.every(([ax, az], at) => {
    const [bx, bz] = outline[(at + 1) % outline.length];
    return (bx - ax) * (z - az) - (bz - az) * (x - ax) >= 0;
  });
}

/** @param {Vector[] | null} outline */
const area = (outline) => (outline ?? []).reduce((sum, [ax, az], at, all) => {
  const [bx, bz] = all[(at + 1) % all.length];
  return sum + (ax * bz - bx * az) / 2;
}, 0);

/** A point that is near wins, and then the smallest thing, which lies on the larger. @param {Vector} pixel */
function click(pixel) {
  if (!feed.value) return;
  const [place, { shapes, points, density }] = [toWorld(pixel), feed.value];
  if (density) return zoom(4, pixel);
  const away = (/** @type {Vector} */ [x, z]) => Math.hypot(x - place[0], z - place[1]) * sight().scale;
  const isSmall = (/** @type {Shape} */ { outline }) => area(outline) < SMALL_AREA;
  const under = shapes.filter(({ outline }) => outline && holds(outline, place))
    .sort((a, b) => Number(b.is_drawn) - Number(a.is_drawn) || area(a.outline) - area(b.outline))[0];
  // What is hard to hit is taken from nearby, unless one such has been hit.
  const small = under && isSmall(under) ? [] : shapes.filter(isSmall);
  const spots = [...points, ...small.map(({ object, center }) => ({ object, at: center }))];
  const near = spots.filter(({ at }) => away(at) < REACH_PX).sort((a, b) => away(a.at) - away(b.at))[0];
  // A name is written on the floor around its object.
  const named = under && area(under.outline) < FLOOR_AREA ? undefined : nameAt(pixel);
  const found = near?.object ?? named ?? under?.object;
  if (!found) return;
  followed = found;
  select(found);
}

function reset() {
  [core, moved] = [feed.value?.core ?? core, null];
}

/** @param {number} dx @param {number} dy */
function drag(dx, dy) {
  const { x, z, scale } = sight();
  moved = { x: x - dx / scale, z: z - dy / scale, scale };
}

/** The selection's choices, to use without leaving the map. */
function actions() {
  const [name, state] = [selectedName(), selectedDetail()?.state];
  const buttons = name && state && ui.selected?.kind === 'object' ? choices(name, state) : [];
  const props = { 'key': keyOf(ui.selected), 'role': 'group', 'aria-label': 'Choices on the map' };
  return buttons.length > 0 && h('div.actions', props, h('b', null, name), h('div.scroll', null, buttons));
}

/** Goes to the storey of what has been selected elsewhere. */
function followSelection() {
  const [name, root] = [selectedName() ?? '', selectedDetail()?.state?.nodes?.Root];
  if (name === followed || (name && !root)) return;
  followed = name;
  if (root && height !== null) height = root.world_position[1];
}

/** @param {Plan} plan */
function storeyPicker({ storeys, storey }) {
  const onchange = withValue((index) => (height = index ? storeys[Number(index)] : null));
  const option = (/** @type {number} */ floor, /** @type {number} */ at) =>
    h('option', { key: at, value: `${at}` }, `Storey at ${decimal(floor, 1)} m`);
  return storeys.length > 1 && h('select', { 'aria-label': 'Storey', 'value': `${storey ?? ''}`, onchange },
    storeys.map(option).reverse(), h('option', { value: '' }, 'All storeys'));
}

/** @param {Child} tool */
export function mapPane(tool) {
  // A little more than is seen, so that a pan shows no bare edge.
  const corners = [[-0.15, -0.15], [1.15, 1.15]].flatMap(([x, y]) => toWorld([x * box.width, y * box.height]));
  followSelection();
  const plan = box.width && box.height ? feed.atCursor({ bounds: core && corners, height }) : undefined;
  if (plan && (!core || plan.level !== level)) {
    [core, level, moved] = [plan.core ?? [[0, 0, 0], [0, 0, 0]], plan.level, null];
    // The rendered scene is framed by it too, and has been drawn already.
    redraw();
  }
  const [view, name] = [sight(), selectedName()];
  const origin = plan?.density && selectedDetail()?.state?.nodes?.Root?.world_position;
  const paint = (/** @type {CanvasRenderingContext2D} */ pen) => plan && paintPlan(pen, plan, box, view, name, origin);
  return h('div.pane.map', { key: 'map' },
    canvas(box, [plan, view.x, view.z, view.scale, name, origin], paint,
      { 'aria-label': 'Map', 'data-ready': plan !== undefined, ...navigating({ drag, zoom, click, reset }) }),
    !plan && waiting(feed),
    h('div.tools', null, tool, plan && storeyPicker(plan),
      plan?.density && h('span.chip', null, `${count(plan.count)} shapes: zoom in to see each`), h('span.spacer'),
      iconButton('minus', 'Zoom the map out', () => zoom(1 / 1.5)),
      iconButton('plus', 'Zoom the map in', () => zoom(1.5)),
      iconButton('fit', 'Frame the map', reset)),
    actions());
}

onWorld(() => ([core, moved, height] = [null, null, LOWEST]));
