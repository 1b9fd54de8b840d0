// The frame of a diagram.

import { h } from '../core/dom.js';
import { clamp } from '../core/format.js';

const MARGIN = 18;
/** Below this its text is hard to read, so it scrolls instead. */
const MIN_SCALE = 0.75;

/** @typedef {{width: number, height: number}} Size */

/** The scale at which all of it is in `box`. @param {Size} size @param {Size} box */
const fitting = (size, box) =>
  clamp(Math.min(box.width / (size.width + 2 * MARGIN), box.height / (size.height + 2 * MARGIN)), 0.01, 1.15);

/** The least zoom from 1 up at which it can be read. @param {Size} size @param {Size} box */
export const legibleZoom = (size, box) => Math.max(1, MIN_SCALE / fitting(size, box));

/**
 * An SVG that fits `box` at a `zoom` of 1. With none it is as small as can be read.
 * @param {string} label @param {Size} size @param {Size} box @param {number | null} zoom @param {...Child} children
 */
export function figure(label, size, box, zoom, ...children) {
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN];
  const scale = fitting(size, box) * (zoom ?? legibleZoom(size, box));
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
