// The rendered scene beside the map.

import { ask } from '../core/client.js';
import { h } from '../core/dom.js';
import { complain } from '../core/notice.js';
import { session } from '../core/session.js';
import { select, ui } from '../core/ui.js';
import { Box, canvas } from '../widgets/canvas.js';
import { iconButton, keys, prose, waiting } from '../widgets/controls.js';
import { placeOf } from '../widgets/gestures.js';
import { icon } from '../widgets/icons.js';
import { Orbit } from '../widgets/orbit.js';
import { paintPicture, pictureSize, pictures, whyNoPictures } from '../widgets/picture.js';
import { mapPane, worldCore } from './map.js';

/** The core holds only the middles of things. */
const MARGIN_METRES = 1;

const box = new Box();
const orbit = new Orbit(box);
/** @type {Set<string>} */
const overlays = new Set();
let [usesOwnCamera, isHidden] = [false, false];
/** The core that the camera was last aimed at. @type {Vector[] | null} */
let framed = null;

/** Selects what the picture on the screen shows there. @param {Vector} pixel */
function pick([x, y]) {
  const { tick, ...shot } = pictures.question;
  if (!pictures.value) return;
  ask('pick', { tick, shot: { ...shot, overlays: [] }, at: [x / box.width, y / box.height] })
    .then((found) => found && select(found.object, found.kind), complain);
}

/** @param {Set<string>} overlays */
export function overlayMenu(overlays) {
  const option = (/** @type {string} */ name) => h('label', null,
    h('input', {
      type: 'checkbox', checked: overlays.has(name), oninput: () => overlays.delete(name) || overlays.add(name),
    }),
    name.replaceAll('_', ' '));
  const onfocusout = (/** @type {{currentTarget: HTMLDetailsElement, relatedTarget: Node | null}} */ event) => {
    if (!event.currentTarget.contains(event.relatedTarget)) event.currentTarget.open = false;
  };
  const onkeydown = keys({
    Escape: ({ currentTarget }) => {
      const menu = /** @type {HTMLDetailsElement} */ (currentTarget);
      menu.open = false;
      menu.querySelector('summary')?.focus();
    },
  });
  return h('details.menu', { onfocusout, onkeydown },
    h('summary.button', null, icon('layers'), 'Overlays', overlays.size > 0 && ` · ${overlays.size}`),
    h('div.options', { tabindex: -1 }, session.about.overlays.map(option)));
}

/** @param {boolean} canRender */
function picturePane(canRender) {
  const core = worldCore();
  if (core && core !== framed) {
    // Tall things and lights would draw the eye off the ground.
    const [low, high] = core;
    orbit.frame([low, [high[0], (low[1] + high[1]) / 2, high[2]]], 1, 0.6);
    [orbit.radius, framed] = [Math.max(orbit.radius + MARGIN_METRES, 2), core];
  }
  const camera = usesOwnCamera ? null : orbit.camera;
  const question = { size: pictureSize(box), camera, overlays: [...overlays], locale: ui.locale };
  const picture = canRender && framed && box.width ? pictures.atCursor(question, 'scene') : undefined;
  const reset = () => ([framed, usesOwnCamera] = [null, false]);
  const onclick = (/** @type {MouseEvent} */ event) => pick([placeOf(event).x, placeOf(event).y]);
  return h('div.pane.picture', null,
    canvas(box, [picture], (pen) => picture && paintPicture(pen, picture, box), {
      'aria-label': 'Rendered scene', 'data-ready': picture !== undefined,
      ...(usesOwnCamera ? { onclick } : orbit.controls(reset, pick)),
    }),
    !picture && waiting(pictures),
    h('div.tools', null, overlayMenu(overlays), h('span.spacer'),
      iconButton('camera', 'Use the scene’s camera', () => (usesOwnCamera = !usesOwnCamera),
        { 'aria-pressed': usesOwnCamera }),
      iconButton('fit', 'Frame the scene', reset),
      iconButton('close', 'Show only the map', () => (isHidden = true))));
}

/** One line, which opens to the server's advice if it has any. @param {string} lack */
function lackNote(lack) {
  const [reason, help] = lack.split(/\s*= help: /);
  const line = ['Only the map is shown: ', prose(reason)];
  return help ? h('details.note', null, h('summary', null, line), prose(help)) : h('div.note', null, line);
}

export function sceneView() {
  const lack = whyNoPictures();
  const show = h('button.button', { onclick: () => (isHidden = false) }, icon('camera'), 'Render');
  return [
    lack && lackNote(lack),
    h('div.panes', null, !lack && !isHidden && picturePane(lack === null), mapPane(!lack && isHidden && show)),
  ];
}
