// The frame of a diagram.

import { h } from '../core/dom.js';
import { clamp } from '../core/format.js';

const MARGIN = 18;
/** Below this its text is hard to read, so it scrolls instead. */
const MIN_SCALE = 0.75;

/**
 * An SVG that fits `box` if it can.
 * @param {string} label @param {{width: number, height: number}} size @param {import('./canvas.js').Box} box
 * @param {number} zoom @param {...Child} children
 */
export function figure(label, size, box, zoom, ...children) {
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN];
  const scale = clamp(Math.min(box.width / width, box.height / height), MIN_SCALE, 1.15) * zoom;
  return h('svg.figure', {
    'role': 'group', 'aria-label': label, 'viewBox': `${-MARGIN} ${-MARGIN} ${width} ${height}`,
    'width': Math.floor(width * scale), 'height': Math.floor(height * scale),
  }, children);
}

/** A marker `#arrow-TONE` for each class of edge. @param {string[]} tones */
export function arrowheads(tones) {
  const frame = { markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: 'auto', markerUnits: 'userSpaceOnUse' };
  return h('defs', null, tones.map((tone) =>
    h('marker.edge', { id: `arrow-${tone}`, class: tone, ...frame }, h('polygon', { points: '0,0.5 8,4 0,7.5' }))));
}
