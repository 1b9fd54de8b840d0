// The Graph view: the selection's logic, state machine, particle nodes or blend space.

import { h } from '../../core/dom.js';
import { Feed } from '../../core/feed.js';
import { empty } from '../../widgets/controls.js';
import { add, change, setting } from '../edits.js';
import { ownerOf } from '../paths.js';
import { plot } from '../plot.js';
import { selectAll, source, thingOf, valueAt } from '../source.js';
import { graphCanvas } from './canvas.js';
import { logicOf } from './logic.js';
import { machineOf } from './machine.js';
import { particlesOf } from './particles.js';

/** The keys of an object that name something with a graph of its own. */
const USED = /** @type {[string, Path][]} */ ([
  ['state_machines', ['animator', 'machine']], ['blend_spaces', ['animator', 'blend_space']],
  ['particles', ['particles']],
]);

/** @type {Feed<Detail>} */
const details = new Feed('actor');

/** @param {Path} thing */
function blendSpace(thing) {
  const [{ params = [], samples = [] } = {}, list] = [valueAt(thing), [...thing, 'samples']];
  const points = samples.map((/** @type {Props} */ { clip, at }, /** @type {number} */ index) =>
    ({ path: [...list, index], at: [0, 1].map((axis) => Number(at?.[axis]) || 0), label: `${clip}` }));
  const trimmed = (/** @type {Vector} */ at) => at.slice(0, Math.max(1, params.length));
  return [
    h('div.bar', null, h('b', null, params.length > 1 ? `${params[0]} across, ${params[1]} up` : params[0]),
      h('span.dim', null, 'Drag a sample, or double-click for another.')),
    h('div.panes', null, plot('Samples', points, {
      isFlat: params.length < 2, add: (at) => add(list, { clip: samples.at(-1)?.clip ?? 'Idle', at: trimmed(at) }),
      move: (moved) => change('Move samples', moved.map(({ path, at }) => setting([...path, 'at'], trimmed(at)))),
    })),
  ];
}

export function graphView() {
  const thing = ownerOf(source.selection[0]);
  const name = thing[0] === 'objects' ? `${thing[1]}` : thing[0] !== 'text_animations' && thingOf(thing)?.user;
  const live = name ? details.atCursor({ actor: { kind: 'object', name } }, name) : undefined;
  if (thing[0] === 'state_machines') return graphCanvas('State machine', machineOf(thing, live));
  if (thing[0] === 'particles') return graphCanvas('Particle nodes', particlesOf(thing));
  if (thing[0] === 'blend_spaces') return blendSpace(thing);
  if (thing[0] !== 'objects' && thing[0] !== 'prefabs') {
    return empty('machine', 'Select an object, a prefab, a state machine, a blend space or particles');
  }
  const logic = logicOf(thing, live);
  const links = USED.map(([section, key]) => [section, valueAt([...thing, ...key])]).filter(([, used]) => used)
    .map((path) => h('button.link', { onclick: () => selectAll([path]) }, path[1]));
  return graphCanvas('Logic', { ...logic, tools: [logic.tools, links] });
}
