// A stage of a text, drawn from its glyphs in the browser's font.

import { h } from '../core/dom.js';
import { Box, canvas } from '../widgets/canvas.js';
import { waiting } from '../widgets/controls.js';
import { moments } from './viewport.js';

const ENDLESS_SECONDS = 4;
/** The baseline's share of the way down a glyph's cell, and the cell's height in ems. */
const [ASCENT, CELL] = [0.8, 1.2];

const box = new Box();

/** @param {CanvasRenderingContext2D} pen @param {State} state */
function paint(pen, { glyphs = [], extent: [width, height] = [1, 1] }) {
  const zoom = Math.min(2.5, box.width / (width + 80), box.height / (height + 80));
  const family = getComputedStyle(pen.canvas).fontFamily;
  pen.translate((box.width - width * zoom) / 2, (box.height - height * zoom) / 2);
  pen.scale(zoom, zoom);
  [pen.strokeStyle, pen.lineWidth, pen.textAlign] = ['#fff3', 1 / zoom, 'center'];
  pen.strokeRect(0, 0, width, height);
  let [line, spacing] = [0, 0];
  for (const glyph of glyphs) {
    if (glyph.line !== line) [line, spacing] = [glyph.line, 0];
    const { position, translation, advance, size, shear, scale } = glyph;
    const pivot = [glyph.pivot[0] * advance, (glyph.pivot[1] - ASCENT) * size * CELL];
    pen.save();
    pen.translate(position[0] + spacing + translation[0] + pivot[0], position[1] + translation[1] + pivot[1]);
    pen.rotate((glyph.rotation * Math.PI) / 180);
    pen.transform(1, shear[1], shear[0], 1, 0, 0);
    pen.scale(scale[0], scale[1]);
    pen.font = `${size}px ${family}`;
    pen.fillStyle = `rgb(${glyph.display_color.join(' ')} / ${glyph.opacity})`;
    pen.fillText(glyph.text, advance / 2 - pivot[0], -pivot[1]);
    pen.restore();
    spacing += glyph.letter_spacing;
  }
}

/** @param {import('./view.js').Take} take @param {Outline['stages'][0]} stage */
export function textPreview({ object, tick, player }, stage) {
  const length = stage.endless ? Math.max(stage.length, ENDLESS_SECONDS) : stage.length;
  const preview = { kind: 'text', object, stage: stage.name, time: player.advance(length) };
  const state = moments.read({ tick, preview }, `${object} stage ${stage.name}`)?.state;
  return [
    h('div.panes', null, h('div.pane.screen', null,
      canvas(box, [state], (pen) => state && paint(pen, state),
        { 'aria-label': 'Preview', 'data-ready': state && 'text' }),
      !state && waiting(moments))),
    player.controls(length, stage.endless && 'endless'),
  ];
}
