// The Scene view: the viewport, what can be put into it, and navigation.

import { h } from '../../core/dom.js';
import { ui } from '../../core/ui.js';
import { change, setting } from '../edits.js';
import { isSame } from '../paths.js';
import { choose, isModel, isSelected, selectAll, source, valueAt } from '../source.js';
import { library } from './library.js';
import { give, hasBegun, play, run } from './play.js';
import { middle, overlays, viewport } from './viewport.js';

/** The agents that the next click sends off. @type {string[]} */
let sent = [];

/** @param {Path} path @returns {Handle[]} */
function handlesOf([section, object, table, name]) {
  if (section !== 'objects' || object === undefined) return [];
  const part = { nodes: 'node', states: 'state' }[`${table}`];
  return [{ object: `${object}`, ...(part && name !== undefined && { [part]: `${name}` }) }];
}

/** A first click selects an object, and the next the node. @type {NonNullable<Parameters<typeof viewport>[1]>} */
function click(found, point, press) {
  if (sent.length) {
    give(...sent.splice(0).map((object) => ({ cmd: 'go_to', object, target: point })));
    return run();
  }
  if (!found) return selectAll([]);
  const thing = [found.kind === 'text' ? 'texts' : 'objects', found.object];
  const node = [...thing, 'nodes', found.node ?? ''];
  const isInside = isSame(source.selection[0][1], found.object) && !(press?.shiftKey && isSelected(thing));
  choose(isInside && valueAt(node) !== undefined ? node : thing, press);
}

function navigation() {
  const agents =
    source.selection.filter((path) => path[0] === 'objects' && path.length === 2 && valueAt([...path, 'agent']))
    .map(([, name]) => `${name}`);
  const bake = () => {
    overlays.add('navmesh');
    if (valueAt(['navmesh']) === undefined) change('Bake', [setting(['navmesh'], {})]);
  };
  const halt = () => give(...agents.map((object) => ({ cmd: 'halt', object })));
  return [
    agents.length > 0 && [
      h('button.button', { 'aria-pressed': sent.length > 0, 'onclick': () => (sent = sent.length ? [] : agents) },
        'Go'),
      h('button.button', { disabled: !hasBegun(), onclick: halt, title: 'Stop the agent where it is' }, 'Halt'),
    ],
    isSelected(['navmesh']) ? h('button.button.primary', { onclick: bake }, 'Bake')
      : h('button.button', { onclick: () => selectAll([['navmesh']]) }, 'Navmesh'),
  ];
}

function modelBar() {
  const onclick = () => {
    selectAll([['objects', 'model']]);
    ui.view = 'Previews';
  };
  return h('div.bar', null, h('span.dim.grow', null, 'A model is only looked at. To place it, open a scene.'),
    h('button.button', { onclick }, 'Joints and clips'));
}

export function sceneView() {
  const hint = play.isOn ? 'Click the picture to look around. Esc gives the mouse back.'
    : sent.length ? 'Click where to go.' : hasBegun() ? 'Stop, to go back to the start and its gizmos.'
      : 'Click an object, and again for its node. Drag from the library below.';
  return [
    h('div.panes', null, viewport(source.selection.flatMap(handlesOf), click)),
    isModel() ? modelBar()
      : [h('div.bar', null, h('span.dim.grow', null, hint), navigation()), !play.isOn && library(middle)],
  ];
}
