// Line icons on a grid of 16.

import { h } from '../core/dom.js';

/** @type {Record<string, string>} */
const PATHS = {
  play: 'M5 3v10l8-5z',
  pause: 'M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z',
  back: 'M4 3.5v9M12 3.5v9L6.5 8z',
  forward: 'M12 3.5v9M4 3.5v9L9.5 8z',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3 3',
  chevron: 'M6 4l4 4-4 4',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3 8.5l3.5 3.5L13 4.5',
  plus: 'M8 3v10M3 8h10',
  undo: 'M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  bin: 'M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9',
  grid: 'M2.5 6h11M2.5 10h11M6 2.5v11M10 2.5v11',
  minus: 'M3 8h10',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  theme: 'M8 2a6 6 0 1 0 6 7 4.5 4.5 0 0 1-6-7z',
  help: 'M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.8M8 12.8v.1',
  dock: 'M2 3h12v10H2zM2 9.5h12',
  lock: 'M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5',
  warning: 'M8 2.5l6 11H2zM8 7v3M8 11.8v.1',
  refusal: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM4.2 4.2l7.6 7.6',
  start: 'M5.5 4v8l6.5-4z',
  other: 'M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z',
  stop: 'M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5z',
  system: 'M4 4h8v8H4zM6.5 2v2M9.5 2v2M6.5 12v2M9.5 12v2M2 6.5h2M2 9.5h2M12 6.5h2M12 9.5h2',
  object: 'M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6',
  group: 'M2.5 4h7M5 8h8.5M3.5 12h6',
  cycle: 'M13 8a5 5 0 1 1-1.7-3.8M12 2v2.8H9.2',
  text: 'M3.5 5V3.5h9V5M8 3.5v9M6 12.5h4',
  node: 'M8 2.5L13.5 8 8 13.5 2.5 8z',
  var: 'M5 3C3 6 3 10 5 13M11 3c2 3 2 7 0 10M6.5 6.5l3 3M9.5 6.5l-3 3',
  rule: 'M2.5 3.5h11L9.5 8.5v4.5l-3-1.5v-3z',
  trigger: 'M9 2L3.5 9H8l-1 5 5.5-7H8z',
  command: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  mail: 'M2.5 4h11v8h-11zM2.5 4.5L8 9l5.5-4.5',
  sense: 'M1.5 8C4 3 12 3 14.5 8 12 13 4 13 1.5 8zM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z',
  layers: 'M8 2.5l6 3.3-6 3.3-6-3.3zM2 9.8l6 3.3 6-3.3',
  camera: 'M2 4.5h8.5v7H2zM10.5 7L14 5v6l-3.5-2',
  clip: 'M8 2.5v.1M4 6.5l4-1 4 1M8 5.5v4L5.5 14M8 9.5l2.5 4.5',
  machine: 'M2 2.5h5v4H2zM9 9.5h5v4H9zM7 4.5h4.5v5M9 11.5H4.5v-5',
  mix: 'M2.5 13L8 3l5.5 10zM8 9.5v.1',
  emitter: 'M8 14V9M6 11L3.5 7.5M10 11l2.5-3.5M8 5.5V3M4 3.5v.1M12 3.5v.1',
};
/** @type {Record<string, string>} */
const ALIASES = { event: 'trigger', gate: 'lock', turn: 'system', script: 'command' };

/** @param {string} name @param {Props} [props] */
export function icon(name, props) {
  const d = PATHS[ALIASES[name] ?? name] ?? PATHS.other;
  const frame = { 'class': `is-${name}`, 'viewBox': '0 0 16 16', 'width': 16, 'height': 16, 'aria-hidden': true };
  return h('svg.icon', { ...frame, ...props }, h('path', { d }));
}
