// A clip, with the tree of the joints that it moves.

import { h } from '../core/dom.js';
import { rowList } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { viewport } from './viewport.js';

/** The joint that has a ring on it. */
let marked = '';

/**
 * The joints under `parent`, each before its own children.
 * @param {Rig['joints']} joints @param {number | null} parent @returns {{name: string, depth: number}[]}
 */
function descend(joints, parent, depth = 0) {
  return joints.flatMap((joint, at) =>
    joint.parent === parent ? [{ name: joint.name, depth }, ...descend(joints, at, depth + 1)] : []);
}

/** @param {import('./view.js').Take} take @param {string} clip @param {Rig} rig */
export function clipPreview(take, clip, { joints }) {
  const placeOf = (/** @type {Moment | undefined} */ at, name = marked) => at?.state.joints?.[name]?.world_position;
  const { pane, moment } = viewport(take, `clip ${clip}`, { kind: 'clip', clip }, placeOf);
  const rows = descend(joints, null).map(({ name, depth }) => h('button.row.joint', {
    'key': name, 'aria-current': name === marked, 'style': { '--depth': depth },
    'onclick': () => (marked = name === marked ? '' : name),
  }, icon('other'), h('span.grow', null, name),
  h('span.dim.mono', null,
    placeOf(moment, name)?.map((part) => (Math.round(part * 100) / 100 + 0).toFixed(2)).join('  '))));
  return [
    h('div.panes', null, pane, h('div.side', null, h('h3.padded', null, 'Joints'), rowList('Joints', rows))),
    take.player.controls(),
  ];
}
