// The one canvas of all graphs. It lays them out itself, so that no file holds a position.

import { h } from '../../core/dom.js';
import { shorten } from '../../core/format.js';
import { Box } from '../../widgets/canvas.js';
import { keys } from '../../widgets/controls.js';
import { arrowheads, figure } from '../../widgets/figure.js';
import { Drag } from '../../widgets/gestures.js';
import { curve, layered, loop } from '../../widgets/layered.js';
import { idOf } from '../paths.js';
import { choose, faultsIn, isSelected } from '../source.js';

const [WIDTH, HEAD, PIN] = [132, 42, 17];
const MAX_BLOCKS = 150;

/**
 * `gives` is whether a link can set out from it. `join` makes a link, or moves one that there is.
 * @typedef {{id: string, title: string, note?: string, path?: Path, tone?: string | false, gives?: boolean,
 *   pins?: string[]} & Props} Block
 * @typedef {{from: string, to: string, pin?: string, label?: string, tone?: string, path: Path} & Props} Wire
 * @typedef {{blocks: Block[], wires: Wire[], tools?: Child,
 *   join: (from: Block, to: Block, pin: string | undefined, old?: Wire) => unknown}} Diagram
 */

const box = new Box();
/** The link that is being drawn, from its fixed end to the pointer. @type {Drag<Vector[]>} */
const drawn = new Drag();

/** @param {Path | undefined} path */
const choosing = (path) => path && {
  'role': 'button', 'tabindex': 0, 'aria-pressed': isSelected(path),
  'onclick': (/** @type {MouseEvent} */ event) => choose(path, event),
  'onkeydown': keys({ Enter: (event) => choose(path, event) }),
};

/**
 * A dot that a link is dragged from. `drop` gets the block and the pin under the pointer.
 * @param {string} label @param {Vector} at @param {Vector} anchor @param {(id: string, pin?: string) => void} drop
 */
function port(label, [cx, cy], anchor, drop) {
  return h('circle.port', {
    'key': label, 'aria-label': label, cx, cy, 'r': 6,
    ...drawn.handle({
      measure(_, { clientX, clientY, currentTarget }) {
        const toFigure = /** @type {SVGGraphicsElement} */ (currentTarget).getScreenCTM()?.inverse();
        const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toFigure);
        // A link that is let go on its own dot is not made.
        return Math.hypot(x - cx, y - cy) > 8 ? [anchor, [x, y]] : null;
      },
      drop(_, { clientX, clientY }) {
        const under =
          document.elementsFromPoint(clientX, clientY).map((element) => element.closest('[data-block]')).find(Boolean);
        if (under instanceof SVGElement) drop(under.dataset.block ?? '', under.dataset.pin);
      },
    }),
  });
}

/** @param {Block} block @param {{x: number, y: number, height: number}} place */
function blockOf({ id, title, note = '', path, tone, pins = [] }, { x, y, height }) {
  const marks = [tone, path && isSelected(path) && 'is-selected', path && faultsIn(path).length && 'has-fault'];
  const pin = (/** @type {string} */ name, /** @type {number} */ at) => h('g.pin', {
    'data-block': id, 'data-pin': name, 'aria-label': `${title} ${name}`,
    'transform': `translate(0 ${HEAD + at * PIN})`,
  }, h('rect', { width: WIDTH, height: PIN }), h('circle', { cy: PIN / 2, r: 3.5 }), h('text', { x: 10, y: 12 }, name));
  return h('g.vertex', {
    'key': id, 'data-block': id, 'aria-label': title, 'class': marks.filter(Boolean).join(' '),
    'transform': `translate(${x} ${y - height / 2})`, ...choosing(path),
  }, h('title', null, `${title} ${note}`), h('rect', { width: WIDTH, height, rx: 9 }),
  h('text.name', { x: 10, y: 18 }, shorten(title, 15)), h('text.note', { x: 10, y: 33 }, shorten(note, 20)),
    pins.map(pin));
}

/** @param {string} label @param {Diagram} diagram */
export function graphCanvas(label, { blocks: all, wires: every, tools, join }) {
  const blocks = all.slice(0, MAX_BLOCKS);
  const indexOf = (/** @type {string} */ id) =>
    blocks.findIndex((block) => block.id.toLowerCase() === id.toLowerCase());
  const wires = every.filter(({ from, to }) => indexOf(from) >= 0 && indexOf(to) >= 0);
  const sizes = blocks.map(({ pins = [] }) => [WIDTH + 30, HEAD + pins.length * PIN + (pins.length ? 6 : 0)]);
  const arcs = wires.map(({ from, to }) => ({ from: indexOf(from), to: indexOf(to) }));
  const layout = layered(sizes, arcs, box.width);
  const routes = layout.routes.map((points, at) => {
    const [{ from, to }, { pin }] = [arcs[at], wires[at]];
    if (from === to) return points;
    const [start, end] = [layout.boxes[from], layout.boxes[to]];
    const row = blocks[to].pins?.indexOf(pin ?? '') ?? -1;
    // Each box keeps room at its right for labels, and links between the same two keep apart.
    const twins = arcs.slice(0, at).filter((arc) => arc.from === from && arc.to === to).length;
    const y = row < 0 ? points[points.length - 1][1] - 9 * twins : end.y - end.height / 2 + HEAD + (row + 0.5) * PIN;
    return start.x < end.x ? points.with(0, [start.x + WIDTH, start.y]).with(-1, [end.x, y])
      : points.with(-1, [end.x + WIDTH, y]);
  });
  const wire = (/** @type {Wire} */ { from, to, label: words, tone = 'calls', path }, /** @type {number} */ at) => {
    const [points, own] = [routes[at], isSelected(path) ? 'drives' : tone];
    const d = arcs[at].from === arcs[at].to ? loop(points) : curve(points);
    const name = `${blocks[indexOf(from)].title} to ${blocks[indexOf(to)].title}`;
    const [x, y] = [0, 1].map((axis) => (points[0][axis] + points[1][axis]) / 2);
    return h('g.edge', { 'key': idOf(path), 'class': own, 'aria-label': name, ...choosing(path) },
      h('title', null, words),
      h('path.reach', { d }), h('path', { d, 'marker-end': `url(#arrow-${own})` }),
      h('text', { x, y: y + (points[0][0] < points[1][0] ? -6 : 14) }, shorten(words ?? '', 12)));
  };
  const outputs = blocks.map((block, at) => {
    const place = [layout.boxes[at].x + WIDTH, layout.boxes[at].y];
    return block.gives
      && port(`Link from ${block.title}`, place, place, (id, pin) => join(block, blocks[indexOf(id)], pin));
  });
  const ends = wires.map((old, at) => {
    const [first, last, { from, to }] = [routes[at][0], routes[at][routes[at].length - 1], arcs[at]];
    return isSelected(old.path) && h('g.ends', null,
      port('Start of the link', first, last, (id) => join(blocks[indexOf(id)], blocks[to], old.pin, old)),
      port('End of the link', last, first, (id, pin) => join(blocks[from], blocks[indexOf(id)], pin, old)));
  });
  const hint = all.length > blocks.length ? `Only the first ${MAX_BLOCKS} of ${all.length} are shown.`
    : 'Drag from a dot to link. Select a link to move its ends.';
  return [
    h('div.bar', null, tools, h('span.dim.grow', null, hint)),
    h('div.scroll.board', { after: box.watch },
      figure(label, layout, box, null, arrowheads(['calls', 'drives', 'passes', 'fails']),
      wires.map(wire), blocks.map((block, at) => blockOf(block, layout.boxes[at])), outputs, ends,
      drawn.value && h('g.edge.drives', null, h('path', { d: curve(drawn.value) })))),
  ];
}
