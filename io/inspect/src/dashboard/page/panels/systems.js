// What the systems keep of an object.

import { h } from '../core/dom.js';
import { decimal, shown } from '../core/format.js';
import { select } from '../core/ui.js';
import { line, section } from '../widgets/controls.js';
import { valueTree } from '../widgets/values.js';

/** Those whose fields are shown as they are, by their titles. */
const PLAIN = {
  Body: 'body', Character: 'character', Controller: 'controller', Interactor: 'interactor', Bulges: 'bulges',
  Particles: 'particles', Script: 'script',
};

/** @param {string} name */
const link = (name) => h('button.link', { key: name, onclick: () => select(name) }, name);

/** @param {string[] | undefined} all @param {string} none */
const names = (all, none) =>
  (all?.length ? all.map((name) => h('div.line', { key: name }, link(name))) : [h('p.dim', null, none)]);

/** @param {unknown} value */
const fields = (value) => Object.entries(value ?? {}).map(([key, inner]) => valueTree(key, inner));

/** @param {[string, NonNullable<State['constraints']>[string]]} entry */
const constraint = ([name, { value, status, other, motor }]) => line(name,
  other && link(other), motor && h('span.chip', { title: shown(motor) }, 'motor'),
  h('span.mono', null, decimal(value, 2)), h('span.chip', { class: status === 'broken' && 'warn' }, status));

/** @param {State & Props} state @param {Detail} detail @param {(system: string) => VNode} askable */
export function systemSections(state, { systems, doing }, askable) {
  const { parent, parent_joint: joint, constraints = {}, agent, sight } = state;
  const { occupants = [], rules = [], vetoes = [] } = state;
  return [
    parent && joint && section('Attached', [line(joint, h('span.dim', null, 'of'), link(parent))]),
    agent && section('Agent', [h('p', null, `It ${doing ?? 'stands idle'}.`), fields(agent)]),
    sight && section('Sees', names(sight, 'No one.')),
    occupants.length > 0 && section('In its zone', names(occupants, '')),
    section('Constraints', Object.entries(constraints).map(constraint)),
    section('Rules', rules.map((holds, at) =>
      line(`rule ${at + 1}`, h('span.chip', { class: holds && 'good' }, holds ? 'holds' : 'does not hold')))),
    section('Vetoes', vetoes.map((name) => line(name))),
    state.script_failed && section('Script failed', [h('p.bad', null, 'It is switched off. Warnings says why.')]),
    Object.entries(PLAIN).map(([title, key]) => section(title, fields(state[key]))),
    systems.filter((name) => name !== 'sight').map((name) => section(name, [askable(name), fields(state[name])])),
  ];
}
