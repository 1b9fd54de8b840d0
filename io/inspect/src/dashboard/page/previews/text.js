// A stage of a text. The server draws it from the glyphs that a game is given, and needs no adapter for that.

import { h } from '../core/dom.js';
import { ui } from '../core/ui.js';
import { Box, canvas } from '../widgets/canvas.js';
import { waiting } from '../widgets/controls.js';
import { paintPicture, pictureSize, pictures } from '../widgets/picture.js';
import { momentOf, moments } from './viewport.js';

const box = new Box();

/** @param {import('./view.js').Take} take @param {string} stage */
export function textPreview(take, stage) {
  const { question, subject, moment } = momentOf(take, `stage ${stage}`, { kind: 'text', stage, locale: ui.locale });
  const picture = moment && box.width ? pictures.read({ ...question, size: pictureSize(box) }, subject) : undefined;
  return [
    h('div.panes', null, h('div.pane.screen', null,
      canvas(box, [picture], (pen) => picture && paintPicture(pen, picture, box),
        { 'aria-label': 'Preview', 'data-ready': picture && 'text' }),
      !picture && waiting(moment ? pictures : moments))),
    take.player.controls(moment?.notes.endless && 'endless'),
  ];
}
