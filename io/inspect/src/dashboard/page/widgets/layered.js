// A layered drawing of a directed graph, from left to right.

const [GAP_X, GAP_Y, GAP_PART, LANE] = [38, 16, 30, 8];
const SWEEPS = 4;

/**
 * A vertex, or the place where a long edge crosses a layer. `y` is of its middle.
 * @typedef {{width: number, height: number, layer: number, x: number, y: number, before: Slot[], after: Slot[]}} Slot
 * @typedef {{from: number, to: number}} Arc
 */

/** @param {number} width @param {number} height @returns {Slot} */
const slot = (width, height, layer = 0) => ({ width, height, layer, x: 0, y: 0, before: [], after: [] });

/** Sets each vertex's layer, ignoring the edges that close a loop. @param {Slot[]} slots @param {Arc[]} edges */
function rank(slots, edges) {
  const targets = slots.map((_, at) => edges.filter(({ from }) => from === at).map(({ to }) => to));
  const [seen, order] = [new Set(), /** @type {number[]} */ ([])];
  const visit = (/** @type {number} */ at) => {
    if (seen.has(at)) return;
    seen.add(at);
    targets[at].forEach(visit);
    order.unshift(at);
  };
  slots.forEach((_, at) => visit(at));
  const onward = (/** @type {number} */ at) => targets[at].filter((to) => order.indexOf(to) > order.indexOf(at));
  for (const at of order) {
    for (const to of onward(at)) slots[to].layer = Math.max(slots[to].layer, slots[at].layer + 1);
  }
  // What could be further left is drawn next to what it feeds.
  for (const at of order.toReversed()) {
    if (onward(at).length) slots[at].layer = Math.min(...onward(at).map((to) => slots[to].layer)) - 1;
  }
}

/** @param {Slot[]} slots @returns {Slot[][]} */
function connectedParts(slots) {
  const seen = new Set();
  return slots.flatMap((first) => {
    if (seen.has(first)) return [];
    const part = new Set([first]);
    for (const one of part) [...one.before, ...one.after].forEach((other) => part.add(other));
    part.forEach((one) => seen.add(one));
    return [[...part]];
  });
}

/** Puts each slot of a layer as near its neighbours as there is room for. @param {Slot[]} layer */
function settle(layer, /** @type {'before' | 'after'} */ side) {
  for (const one of layer) {
    if (one[side].length) one.y = one[side].reduce((all, { y }) => all + y, 0) / one[side].length;
  }
  layer.sort((a, b) => a.y - b.y);
  let [floor, pushed] = [-Infinity, 0];
  for (const one of layer) {
    const y = Math.max(one.y, floor + one.height / 2);
    [pushed, one.y, floor] = [pushed + y - one.y, y, y + one.height / 2 + GAP_Y];
  }
  layer.forEach((one) => (one.y -= pushed / layer.length));
}

/** Lays out one connected part from the origin, and gives its size. @param {Slot[]} part */
function arrange(part) {
  const ranks = [...new Set(part.map(({ layer }) => layer))].sort((a, b) => a - b);
  const layers = ranks.map((rank) => part.filter(({ layer }) => layer === rank));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    layers.forEach((layer) => settle(layer, 'before'));
    layers.toReversed().forEach((layer) => settle(layer, 'after'));
  }
  const top = Math.min(...part.map(({ y, height }) => y - height / 2));
  let x = 0;
  for (const layer of layers) {
    const width = Math.max(...layer.map((one) => one.width));
    layer.forEach((one) => Object.assign(one, { x, y: one.y - top, width }));
    x += width + GAP_X;
  }
  return [x - GAP_X, Math.max(...part.map(({ y, height }) => y + height / 2))];
}

/** An SVG path through points, level at each. @param {Vector[]} points */
export function curve([first, ...rest]) {
  return rest.reduce((path, [x, y], at) => {
    const [lastX, lastY] = at ? rest[at - 1] : first;
    return `${path}C${(lastX + x) / 2} ${lastY} ${(lastX + x) / 2} ${y} ${x} ${y}`;
  }, `M${first[0]} ${first[1]}`);
}

/** An SVG path that hangs under a vertex, from one point of its edge back to another. @param {Vector[]} points */
export const loop = ([[fromX, y], [toX]]) => `M${fromX} ${y}C${fromX + 6} ${y + 19} ${toX - 6} ${y + 19} ${toX} ${y}`;

/**
 * Gives each vertex its box, and each edge its points. Parts that are not connected share rows up to `room` wide.
 * @param {Vector[]} sizes @param {Arc[]} edges @param {number} room
 */
export function layered(sizes, edges, room) {
  const boxes = sizes.map(([width, height]) => slot(width, height));
  rank(boxes, edges);
  const chains = edges.map(({ from, to }) => {
    const [left, right] = [boxes[from], boxes[to]].sort((a, b) => a.layer - b.layer);
    const between = Array.from({ length: right.layer - left.layer - 1 }, (_, at) => slot(0, LANE, left.layer + at + 1));
    const chain = [left, ...between, right];
    chain.slice(1).forEach((one, at) => {
      one.before.push(chain[at]);
      chain[at].after.push(one);
    });
    return chain;
  });
  const parts = connectedParts(boxes).map((part) => ({ part, size: arrange(part) }));
  const limit = Math.max(room, ...parts.map(({ size }) => size[0]));
  let [x, y, width, height] = [0, 0, 0, 0];
  for (const { part, size } of parts) {
    if (x + size[0] > limit) [x, y] = [0, height + GAP_PART];
    part.forEach((one) => Object.assign(one, { x: one.x + x, y: one.y + y }));
    [width, height, x] = [Math.max(width, x + size[0]), Math.max(height, y + size[1]), x + size[0] + 1.5 * GAP_PART];
  }
  const routes = chains.map((chain, at) => {
    const [{ x, y, height }] = chain;
    if (edges[at].from === edges[at].to) return [40, 14].map((along) => [x + along, y + height / 2]);
    const isBack = chain[0] !== boxes[edges[at].from];
    // An edge that runs back keeps clear of the one that runs forward.
    const drop = isBack ? 12 : 0;
    const points = chain.flatMap(({ x, y, width }) => [[x, y + drop], [x + width, y + drop]]).slice(1, -1);
    return isBack ? points.reverse() : points;
  });
  return { boxes, routes, width, height };
}
