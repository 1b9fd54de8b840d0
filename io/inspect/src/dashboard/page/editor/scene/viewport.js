// The world as the editor shows it: rendered if the server can, and as lines if not.

import { ask } from '../../core/client.js';
import { h, redraw } from '../../core/dom.js';
import { Feed } from '../../core/feed.js';
import { complain } from '../../core/notice.js';
import { ui } from '../../core/ui.js';
import { overlayMenu } from '../../panels/scene.js';
import { paintSketch } from '../../previews/viewport.js';
import { Box, canvas } from '../../widgets/canvas.js';
import { iconButton, withValue } from '../../widgets/controls.js';
import { placeOf } from '../../widgets/gestures.js';
import { Orbit } from '../../widgets/orbit.js';
import { paintPicture, pictureSize, pictures, whyNoPictures } from '../../widgets/picture.js';
import { extentOf } from '../../widgets/vectors.js';
import { isModel } from '../source.js';
import { gizmo, gizmoOf, grips } from './gizmo.js';
import { dragged, place } from './library.js';
import { hasBegun, play, playing } from './play.js';

const GROUND = [[-4, 0, -4], [4, 0, 4]];

/** @typedef {{object: string, kind: string, node?: string, point?: Vector}} Found */

const box = new Box();
const orbit = new Orbit(box);
/** @type {Feed<Sketch>} */
const sketches = new Feed('sketch');
/** @type {Set<string>} */
export const overlays = new Set();
let isFramed = false;
/** The press that a click began with, for its modifier keys. @type {MouseEvent | undefined} */
let press;

async function frameAll() {
  isFramed = true;
  /** @type {Plan | void} */
  const plan = await ask('map').catch(complain);
  // The core holds only the middles of things, so a wide ground does not count.
  orbit.frame(plan?.core ?? GROUND, 1, 0.9);
  orbit.radius = Math.max(orbit.radius + 1, GROUND[1][0]);
  redraw();
}

export function frameSelection() {
  const corners = grips.value?.flatMap(({ position, boxes }) => [position, ...boxes.flat()]);
  if (!corners?.length) return frameAll();
  const { yaw, pitch } = orbit;
  orbit.frame(extentOf(corners), 2.5, pitch);
  orbit.yaw = yaw;
}

/** @param {Vector} pixel @returns {Promise<Found | null>} */
const pick = ([x, y]) =>
  ask('pick', { shot: { size: pictureSize(box), camera: orbit.camera }, at: [x / box.width, y / box.height] });

/** @param {Vector} point */
const snapped = (point) => point.map((part, axis) =>
  (gizmo.snaps && axis !== 1 ? Math.round(part / gizmo.steps.Move) * gizmo.steps.Move : part));

/** @param {Vector} pixel */
const groundAt = (pixel) => orbit.meet(pixel, [0, 0, 0], [0, 1, 0]) ?? orbit.look;

export const middle = () => snapped(orbit.look.with(1, 0));

function tools() {
  const tool = (/** @type {typeof gizmo.tool} */ name) =>
    h('button', { 'aria-pressed': gizmo.tool === name, 'onclick': () => (gizmo.tool = name) }, name);
  const setStep = withValue((text) => Number(text) > 0 && (gizmo.steps[gizmo.tool] = Number(text)));
  return [
    h('div.segments', { 'role': 'group', 'aria-label': 'Tool' }, tool('Move'), tool('Turn'), tool('Scale')),
    iconButton('grid', 'Snap', () => (gizmo.snaps = !gizmo.snaps), { 'aria-pressed': gizmo.snaps }),
    h('input.step',
      { 'key': gizmo.tool, 'aria-label': 'Snap by', 'placeholder': gizmo.steps[gizmo.tool], 'oninput': setStep }),
    iconButton('node', 'Use its own axes', () => (gizmo.isLocal = !gizmo.isLocal), { 'aria-pressed': gizmo.isLocal }),
  ];
}

/** @param {Handle[]} handles @param {(found: Found | null, point: Vector, press?: MouseEvent) => void} [click] */
export function viewport(handles, click) {
  if (!isFramed) frameAll();
  const [lack, shown] = [whyNoPictures(), [...overlays]];
  const shot = { size: pictureSize(box), camera: play.isOn ? null : orbit.camera, overlays: shown, locale: ui.locale };
  const picture = lack === null && box.width ? pictures.atCursor(shot, 'editor') : undefined;
  const sketch = lack ? sketches.atCursor({ overlays: shown }) : undefined;
  const paint = (/** @type {CanvasRenderingContext2D} */ pen) =>
    (picture ? paintPicture(pen, picture, box) : sketch && paintSketch(pen, orbit, sketch, GROUND));
  const onclick = (/** @type {Vector} */ pixel) =>
    pick(pixel).then((found) => click?.(found, found?.point ?? groundAt(pixel), press), complain);
  const ondrop = (/** @type {DragEvent} */ event) => {
    const [item, pixel] = [dragged, [placeOf(event).x, placeOf(event).y]];
    if (item) pick(pixel).then((found) => place(item, snapped(found?.point ?? groundAt(pixel))), complain);
  };
  const dropping = { ondrop, ondragover: (/** @type {Event} */ event) => dragged && event.preventDefault() };
  // The tools are above the picture, since a scene may draw its texts anywhere in it.
  const bar = h('div.bar', null, !hasBegun() && !isModel() && tools(),
    lack && h('span.chip', { title: lack }, 'Wireframe: no renderer'),
    h('span.spacer'), overlayMenu(overlays), iconButton('fit', 'Frame the selection', frameSelection));
  const pane = h('div.pane', { onpointerdown: (/** @type {MouseEvent} */ event) => (press = event) },
    canvas(box, [picture, sketch, sketch && JSON.stringify(orbit.camera)], paint, {
      'aria-label': 'Viewport', 'data-ready': (picture ?? sketch) !== undefined,
      ...(play.isOn ? playing : { ...orbit.controls(frameAll, onclick), ...dropping }),
    }),
    // A gizmo stands where its thing starts.
    !hasBegun() && gizmoOf(orbit, handles));
  return h('div.viewport', null, bar, pane);
}
