// A particle system: its value nodes, and the keys that they feed.

import { complain } from '../../core/notice.js';
import { add, change, setting } from '../edits.js';
import { looseText, menu } from '../form/fields.js';
import { get, isSame } from '../paths.js';
import { selectAll, valueAt } from '../source.js';

const KEYS = ['rate', 'burst', 'max', 'duration', 'life', 'velocity', 'spread', 'gravity', 'size', 'color', 'alpha'];
/** Each op with its inputs, as a new node has them. */
const OPS = /** @type {Record<string, Props>} */ ({
  const: { value: 1 }, random_range: { min: 0, max: 1 }, add: { a: 0, b: 0 }, multiply: { a: 1, b: 1 },
  lerp: { a: 0, b: 1, t: 0.5 },
});
/** No node can be called this. */
const EMITTER = '';

/** Each string in a term, with its place. @param {unknown} term @param {Path} path @returns {[string, Path][]} */
const namesIn = (term, path) => (typeof term === 'string' ? [[term, path]]
  : Array.isArray(term) ? term.flatMap((part, at) => namesIn(part, [...path, at])) : []);

/** @param {Path} thing @returns {import('./canvas.js').Diagram} */
export function particlesOf(thing) {
  const nodes = valueAt([...thing, 'nodes']) ?? {};
  const blocks = [
    ...Object.entries(nodes).map(([name, { op = 'const', ...inputs }]) => ({
      id: name, title: name, note: `${op} ${Object.values(inputs).map(looseText).join(' ')}`, gives: true,
      path: [...thing, 'nodes', name], pins: Object.keys(OPS[op] ?? {}),
    })),
    { id: EMITTER, title: `${thing[1]}`, note: 'emitter', path: thing, pins: KEYS },
  ];
  const wires = blocks.flatMap(({ id, path: holder, pins }) => pins.flatMap((pin) =>
    namesIn(valueAt([...holder, pin]), [...holder, pin]).filter(([name]) => get(nodes, [name]))
      .map(([from, path]) => ({ from, to: id, pin, path }))));
  return {
    blocks, wires,
    join(from, to, pin, old) {
      if (!pin || !from.gives) return complain(new Error('A link goes from a node to an input, such as `rate`.'));
      const isSamePin = old && old.pin === pin && isSame(old.to, to.id);
      // A number in an array cannot be left out.
      const freed = !old || isSamePin ? []
        : [typeof old.path.at(-1) === 'number' ? setting(old.path, 0) : { op: 'remove', path: old.path }];
      change(`Link ${from.title}`, [...freed, setting(isSamePin ? old.path : [...(to.path ?? []), pin], from.id)]);
      selectAll([to.path ?? thing]);
    },
    tools: menu('Add a node', Object.keys(OPS).map((op) => [op]), (op) =>
      add([...thing, 'nodes'], { op, ...OPS[op] }, op)),
  };
}
