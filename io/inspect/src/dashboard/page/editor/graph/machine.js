// A state machine: its states, and its transitions as links.

import { add, change, setting } from '../edits.js';
import { adder } from '../form/fields.js';
import { isSame } from '../paths.js';
import { valueAt } from '../source.js';

const SIGNS = /** @type {Record<string, string>} */ ({ greater: '>', less: '<', equal: '=' });

/** @param {Props} condition @returns {string} */
const wordsOf = ({ param, op = 'greater', value = 0, trigger, when = [], at_end: atEnd }) =>
  [param && `${param} ${SIGNS[op]} ${value}`, trigger, ...when.map(wordsOf),
    atEnd && 'at end'].filter(Boolean).join(', ');

/** @param {Path} thing @param {Detail | undefined} live @returns {import('./canvas.js').Diagram} */
export function machineOf(thing, live) {
  const [{ states = {}, transitions = [] } = {}, list] = [valueAt(thing), [...thing, 'transitions']];
  const state = (/** @type {[string, any]} */ [name, { clip, blend_space: space }]) => ({
    id: name, title: name, note: clip ?? space ?? 'at rest', path: [...thing, 'states', name], gives: true,
    tone: isSame(live?.state?.animator?.state, name) && 'is-live',
  });
  return {
    blocks: [...Object.entries(states).map(state), { id: '*', title: 'Any state', tone: 'any', gives: true }],
    wires: transitions.map((/** @type {Props} */ way, /** @type {number} */ at) =>
      ({ from: `${way.from}`, to: `${way.to}`, label: wordsOf(way), path: [...list, at] })),
    join: ({ id: from }, { id: to }, _, old) => (old
      ? change('Move a transition', [setting([...old.path, 'from'], from), setting([...old.path, 'to'], to)])
      : add(list, { from, to, at_end: true })),
    tools: adder('Add a state', (name) =>
      add([...thing, 'states'], { clip: name }, name), { placeholder: 'Add a state…' }),
  };
}
