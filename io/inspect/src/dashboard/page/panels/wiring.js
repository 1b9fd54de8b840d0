// Who calls, drives and gates whom.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { clamp, shorten, shown } from '../core/format.js';
import { roleColor } from '../core/theme.js';
import { explainState, select, selectedName, ui } from '../core/ui.js';
import { Box } from '../widgets/canvas.js';
import { empty, iconButton, keys, waiting } from '../widgets/controls.js';
import { arrowheads, figure, legibleZoom } from '../widgets/figure.js';
import { icon } from '../widgets/icons.js';
import { curve, layered, loop } from '../widgets/layered.js';

const HEIGHT = 42;
const ROLES = { none: 'plain', target: 'target', point: 'point', both: 'both', isolated: 'driven by the selection' };

/** @type {Feed<Graph>} */
const feed = new Feed('graph');
const box = new Box();
let isFocused = false;
/** Times the scale at which all of it fits. Null is the least that can be read. @type {number | null} */
let zoom = null;
/** That of the last drawing. */
let shownZoom = 1;
/** States change at every tick, and the shape hardly ever. */
let cached = { shape: '', layout: layered([], [], 0) };

/** @param {Graph} graph */
function layOut({ vertices, edges }) {
  const width = (/** @type {Vertex} */ { object, name, role }) =>
    clamp(Math.max(name.length * 7.2 + 38, (object.length + (role ? role.length + 3 : 0)) * 5.6 + 18), 70, 170);
  const sizes = vertices.map((vertex) => [width(vertex), HEIGHT]);
  const shape = JSON.stringify([sizes, edges.map(({ from, to }) => [from, to]), box.width]);
  if (shape !== cached.shape) cached = { shape, layout: layered(sizes, edges, box.width - 60) };
  return cached.layout;
}

/** @param {Vertex} vertex */
function isSelected({ object, kind, name }) {
  const { selected } = ui;
  return object === selectedName() && (!selected?.part || (selected.kind === kind && selected.part === name));
}

/**
 * @param {Vertex} vertex @param {{x: number, y: number, width: number}} box @param {boolean} isDriven
 * @param {number} tick
 */
function card(vertex, { x, y, width }, isDriven, tick) {
  const { object, kind, name, playing } = vertex;
  const role = isDriven ? 'isolated' : vertex.role;
  const state = playing ? 'playing' : (vertex.state ?? null) === null ? '' : shorten(shown(vertex.state), 14);
  const onclick = () => {
    if (kind === 'group' || kind === 'cycle') return select(object, kind, name);
    select(object);
    if (kind === 'node' || kind === 'var') explainState({ object, [kind]: name }, tick);
  };
  const label = [`${kind} ${name} of ${object}`, role, state].filter(Boolean).join(', ');
  const tagWidth = state.length * 5.8 + 12;
  return h('g.vertex', {
    'key': `${object} ${kind} ${name}`, 'transform': `translate(${x} ${y - HEIGHT / 2})`, 'role': 'button',
    'tabindex': 0, 'aria-label': label, onclick, 'onkeydown': keys({ 'Enter': onclick, ' ': onclick }),
    'class': [role && 'has-role', playing && 'is-live', isSelected(vertex) && 'is-selected'].filter(Boolean).join(' '),
    'style': { '--role': role && roleColor(role) },
  },
  h('title', null, label), h('rect', { width, height: HEIGHT, rx: 8 }),
  icon(kind, { x: 8, y: 7, width: 14, height: 14 }),
  h('text.name', { x: 26, y: 18 }, shorten(name, 18)),
  h('text.note', { x: 9, y: 34 }, shorten(object, 17),
    role && ` · ${isDriven ? 'driven' : role.replace('none', 'plain')}`),
  state && h('g.tag', { transform: `translate(${width - tagWidth - 4} -10)` },
    h('rect', { width: tagWidth, height: 15, rx: 7.5 }), h('text', { x: tagWidth / 2, y: 11 }, state)));
}

/** @param {Pick<Edge, 'kind' | 'passes'>} edge @param {Vector[]} points */
function wire({ kind, passes }, points, isLoop = false) {
  const tone = passes === null ? kind : passes ? 'passes' : 'fails';
  const [x, y] = [0, 1].map((axis) => (points[0][axis] + points[1][axis]) / 2 - (axis ? 0 : 3));
  return h('g.edge', { class: tone },
    h('title', null, passes === null ? kind : `a gate that ${tone}`),
    h('path', { 'd': isLoop ? loop(points) : curve(points), 'marker-end': `url(#arrow-${tone})` }),
    passes !== null && [h('circle', { cx: x, cy: y, r: 7.5 }),
      icon(passes ? 'check' : 'close', { x: x - 5, y: y - 5, width: 10, height: 10 })]);
}

function legend() {
  const sample = (/** @type {string} */ kind, /** @type {boolean | null} */ passes = null) => h('span.key', null,
    h('svg', { width: 32, height: 16 }, wire({ kind, passes }, [[2, 8], [30, 8]])), kind);
  return h('div.foot.legend', null,
    Object.entries(ROLES).map(([role, text]) =>
      h('span.key', null, h('i', { style: { background: roleColor(role) } }), text)),
    h('span.spacer'),
    sample('calls'), sample('drives'), sample('commands'), sample('passes', true), sample('fails', false));
}

/** @param {Graph} graph */
function drawing(graph) {
  const { vertices, edges, tick } = graph;
  if (!vertices.length) return empty('machine', 'Nothing is wired here');
  const layout = layOut(graph);
  const drives = edges.filter(({ kind, from }) => kind === 'drives' && ui.selected?.part && isSelected(vertices[from]));
  shownZoom = zoom ?? legibleZoom(layout, box);
  return figure('Wiring', layout, box, shownZoom,
    arrowheads(['calls', 'drives', 'commands', 'passes', 'fails']),
    edges.map((edge, at) => wire(edge, layout.routes[at], edge.from === edge.to)),
    vertices.map((vertex, at) => card(vertex, layout.boxes[at], drives.some(({ to }) => to === at), tick)));
}

export function wiringView() {
  const object = isFocused ? selectedName() : undefined;
  const graph = feed.atCursor({ object }, object);
  const scope = (/** @type {string} */ label, /** @type {boolean} */ value) =>
    h('button', { 'aria-pressed': isFocused === value, 'onclick': () => (isFocused = value) }, label);
  const hint = isFocused && !object ? 'No object is selected.' : graph?.cut && 'It is cut: only a part is drawn.';
  return [
    h('div.bar', null, h('div.segments', null, scope('Whole level', false), scope('Around the selection', true)),
      h('span.grow.dim', null, hint),
      iconButton('minus', 'Zoom out', () => (zoom = Math.max(0.25, shownZoom / 1.25))),
      iconButton('plus', 'Zoom in', () => (zoom = Math.min(32, shownZoom * 1.25))),
      iconButton('fit', 'Fit', () => (zoom = 1))),
    h('div.scroll.board', { after: box.watch }, graph ? drawing(graph) : waiting(feed)),
    legend(),
  ];
}
