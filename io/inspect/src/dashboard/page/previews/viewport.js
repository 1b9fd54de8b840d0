// A moment of a preview: rendered if the server can, and as a wireframe if not.

import { ask } from '../core/client.js';
import { h, redraw } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { roundStep } from '../core/format.js';
import { color } from '../core/theme.js';
import { Box, canvas, circle, trace } from '../widgets/canvas.js';
import { iconButton, waiting } from '../widgets/controls.js';
import { Orbit } from '../widgets/orbit.js';
import { paintPicture, pictureSize, pictures, whyNoPictures } from '../widgets/picture.js';
import { extentOf } from '../widgets/vectors.js';

/** The phases whose extents the camera takes in. */
const FRAMED_PHASES = [0, 0.35, 0.7, 1];

/** @type {Feed<Moment>} */
export const moments = new Feed('preview');
const box = new Box();
const orbit = new Orbit(box);
/** @type {{subject: string, extent: Vector[] | null}} */
let framing = { subject: '', extent: null };
let prefersWires = false;

const reset = () => framing.extent && orbit.frame(framing.extent, 1.25);

/**
 * Aims the camera once for the whole preview, so that it holds still while the user scrubs.
 * @param {string} subject @param {{tick: number, preview: object}} question
 */
async function frame(subject, { tick, preview }) {
  const own = (framing = { subject, extent: null });
  /** @type {Vector[]} */
  const corners = [];
  for (const phase of FRAMED_PHASES) {
    // The feed shows the same refusal, if there is one.
    const moment = await ask('preview', { tick, preview: { ...preview, phase } }).catch(() => null);
    if (framing !== own) return;
    corners.push(...(moment?.sketch.extent ?? []));
  }
  if (!corners.length) corners.push([-1, 0, -1], [1, 2, 1]);
  framing.extent = extentOf(corners);
  reset();
  redraw();
}

/** @param {CanvasRenderingContext2D} pen @param {Orbit} orbit @param {Sketch} sketch @param {Vector[]} extent */
export function paintSketch(pen, orbit, { lines, dots }, [low, high]) {
  const project = orbit.projector();
  const stroke = (/** @type {Vector[]} */ ends) => {
    trace(pen, ends.map(project).filter((end) => end !== null));
    pen.stroke();
  };
  const step = roundStep(Math.max(0.5, ...high.map((part, axis) => part - low[axis])) / 6);
  const [x, y, z, reach] = [(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2, 4 * step];
  pen.strokeStyle = color('line');
  for (let line = -4; line <= 4; line++) {
    stroke([[x + line * step, y, z - reach], [x + line * step, y, z + reach]]);
    stroke([[x - reach, y, z + line * step], [x + reach, y, z + line * step]]);
  }
  [pen.strokeStyle, pen.fillStyle, pen.lineWidth, pen.lineCap] = [color('accent'), color('move'), 1.75, 'round'];
  lines.forEach(stroke);
  for (const dot of dots) {
    const at = project(dot);
    if (!at) continue;
    circle(pen, at, Math.max(1.5, (dot[3] * at[2]) / 2));
    pen.fill();
  }
}

/**
 * The moment that a preview's player is at. `piece` is what it plays, and `name` tells that from the object's others.
 * @param {import('./view.js').Take} take @param {string} name @param {object} piece
 */
export function momentOf({ object, tick, player }, name, piece) {
  player.advance();
  const subject = JSON.stringify([object, name, tick]);
  const question = { tick, preview: { ...piece, object, phase: player.phase } };
  const moment = moments.read(question, subject);
  player.length = moment?.length ?? player.length;
  return { question, subject, moment };
}

/**
 * Gives the pane, and the moment that it shows. `marked` finds a place in that to put a ring on.
 * @param {import('./view.js').Take} take @param {string} name @param {object} piece
 * @param {(moment: Moment) => Vector | undefined} [marked]
 */
export function viewport(take, name, piece, marked) {
  const { question, subject, moment: answer } = momentOf(take, name, piece);
  if (framing.subject !== subject) frame(subject, question);
  const [{ extent }, { camera }, lack] = [framing, orbit, whyNoPictures()];
  const moment = extent ? answer : undefined;
  const isRendered = moment && lack === null && !prefersWires && box.width > 0;
  const picture = isRendered ? pictures.read({ ...question, size: pictureSize(box), camera }, subject) : undefined;
  const place = moment && marked?.(moment);
  const paint = (/** @type {CanvasRenderingContext2D} */ pen) => {
    if (picture) paintPicture(pen, picture, box);
    else if (moment && extent) paintSketch(pen, orbit, moment.sketch, extent);
    const at = place && orbit.projector()(place);
    if (!at) return;
    [pen.strokeStyle, pen.lineWidth] = [color('move'), 2.5];
    circle(pen, at, 8);
    pen.stroke();
  };
  const drawn = picture ? 'picture' : moment && 'wireframe';
  const pane = h('div.pane', null,
    canvas(box, [picture, moment, place, JSON.stringify(camera)], paint,
      { 'aria-label': 'Preview', 'data-ready': drawn, ...orbit.controls(reset) }),
    !moment && waiting(moments),
    h('div.tools', null, lack && h('span.chip', { title: lack }, 'Wireframe: no renderer'), h('span.spacer'),
      !lack && iconButton('object', 'Wireframe', () => (prefersWires = !prefersWires),
        { 'aria-pressed': prefersWires }),
      iconButton('fit', 'Frame the preview', reset)));
  return { pane, moment };
}
