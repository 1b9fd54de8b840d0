// An emitter, with the graph of the nodes that feed it.

import { h } from '../core/dom.js';
import { plural, shorten } from '../core/format.js';
import { Box } from '../widgets/canvas.js';
import { figure } from '../widgets/figure.js';
import { curve, layered } from '../widgets/layered.js';
import { viewport } from './viewport.js';

const [HEAD, ROW, LETTER, MAX_LETTERS] = [38, 18, 6, 20];

const box = new Box();

/** @param {Emitter} emitter */
function graph({ name, nodes, pins }) {
  const cards = [...nodes, { name, op: 'emitter', pins }];
  const letters = (/** @type {Pin} */ pin) => pin.name.length + Math.min(MAX_LETTERS, pin.text.length);
  const sizes = cards.map(({ name, op, pins }) => [
    24 + LETTER * Math.max(Math.min(MAX_LETTERS, name.length), op.length - 1, ...pins.map(letters)),
    HEAD + ROW * pins.length + 6,
  ]);
  const edges = cards.flatMap(({ pins }, to) =>
    pins.flatMap((pin, row) => pin.from.map((from) => ({ from, to, row }))));
  const layout = layered(sizes, edges, box.width);
  const wires = edges.map(({ to, row }, at) => {
    const { x, y, height } = layout.boxes[to];
    const points = [...layout.routes[at].slice(0, -1), [x, y - height / 2 + HEAD + ROW * (row + 0.6)]];
    return h('g.edge.drives', null, h('path', { d: curve(points) }));
  });
  const card = (/** @type {Emitter['nodes'][0]} */ { name, op, pins }, /** @type {number} */ at) => {
    const { x, y, width, height } = layout.boxes[at];
    const pin = (/** @type {Pin} */ { name, text, from }, /** @type {number} */ row) =>
      h('g.pin', { transform: `translate(0 ${HEAD + ROW * (row + 0.6)})`, class: from.length > 0 && 'is-fed' },
        h('title', null, `${name}: ${text}`), h('circle', { r: 3 }), h('text.note', { x: 9, y: 3.5 }, name),
        h('text.amount', { x: width - 8, y: 3.5 }, shorten(text, MAX_LETTERS)));
    const transform = `translate(${x} ${y - height / 2})`;
    return h('g.vertex', { transform, class: at === nodes.length && 'is-selected' },
      h('title', null, name), h('rect', { width, height, rx: 8 }),
      h('text.name', { x: 9, y: 17 }, shorten(name, MAX_LETTERS)),
      h('text.note', { x: 9, y: 30 }, op), h('line', { x2: width, y1: HEAD - 1, y2: HEAD - 1 }), pins.map(pin));
  };
  return figure('Emitter graph', layout, box, null, wires, cards.map(card));
}

/** @param {import('./view.js').Take} take @param {Emitter} emitter */
export function emitterPreview(take, emitter) {
  const { pane, moment } = viewport(take, `emitter ${emitter.name}`, { kind: 'emitter', system: emitter.name });
  return [
    h('div.panes', null, pane, h('div.side', null, h('div.scroll.board', { after: box.watch }, graph(emitter)))),
    take.player.controls(moment && plural(moment.alive, 'particle')),
  ];
}
