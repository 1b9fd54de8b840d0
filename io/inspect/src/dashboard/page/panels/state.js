// An actor's state, with what the wiring cares about first.

import { h } from '../core/dom.js';
import { decimal, exact, plural, shown } from '../core/format.js';
import { interact, whyNoOrders } from '../core/orders.js';
import { explainState, select } from '../core/ui.js';
import { line, meter, section } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { valueTree } from '../widgets/values.js';
import { systemSections } from './systems.js';

/** A value that tells why it is so. @param {Subject} subject @param {unknown} value @param {number} tick */
function askable(subject, value, tick) {
  const label = `Why is ${subject.node ?? subject.var ?? subject.object} ${exact(value)}?`;
  const onclick = () => explainState(subject, tick);
  return h('button.value', { 'aria-label': label, 'title': label, 'class': value === null && 'is-none', onclick },
    exact(value));
}

/** A gate, and what it saw at `tick`. @param {Verdict} verdict @param {number} tick @param {string} [guards] */
export function gateCard({ gate, needs, passes, saw }, tick, guards) {
  const seen = (/** @type {Verdict['saw'][0]} */ one) => h('div.line', null,
    h('span.dim', null, 'saw'),
    h('span.grow', null, h('button.link', { onclick: () => select(one.object) }, one.object),
      (one.node ?? one.var) && ` · ${one.node ?? one.var}`),
    askable(one, one.value, tick));
  return h('div.gate', { class: passes ? 'passes' : 'fails' },
    h('div.line', null,
      h('code.grow', { title: gate }, gate),
      h('span.verdict', null, icon(passes ? 'check' : 'close'), passes ? 'passes' : 'fails')),
    h('div.dim', null, guards && `${guards}: `, needs),
    saw.length ? saw.map(seen) : h('div.dim', null, 'Its address matches nothing.'));
}

/** A button for each choice of each point. @param {string} object @param {State} state */
export function choices(object, { points = [] }) {
  return points.flatMap(({ node, choices }) => choices.map((choice, index) => h('div.line', { key: `${node} ${index}` },
    h('button.button', {
      class: choice.available ? 'primary' : 'doubtful', disabled: whyNoOrders() !== '',
      title: whyNoOrders() || `Use ${node}`,
      // By the second click of a pair, the button may offer the opposite.
      onclick: (/** @type {MouseEvent} */ { detail }) => detail < 2 && interact(object, node, index, choice),
    }, icon(choice.available ? 'start' : 'lock'), choice.label ?? choice.verb),
    h('span.grow.dim.wrap', null, choice.available ? `at ${node}` : choice.message ?? choice.reason))));
}

/** @param {string} object @param {Record<string, Run>} runs */
function groups(object, runs) {
  return Object.entries(runs).map(([key, run]) => h('div.line.gauge', { key, class: run.playing && 'is-playing' },
    h('span.grow', null, h('button.link', { onclick: () => select(object, 'group', key) }, key),
      run.playing && icon('start', { 'role': 'img', 'aria-hidden': false, 'aria-label': 'playing' })),
    meter(key, run.progress),
    h('span.dim.mono', null, `${run.time.toFixed(2)} / ${run.duration.toFixed(2)} s`)));
}

/** @param {Record<string, Cycle>} all */
const cycles = (all) =>
  Object.entries(all).map(([key, { next }]) => line(key, h('span.dim', null, 'next'), h('span.chip', null, next)));

/** @param {Record<string, number>} all */
export function weights(all) {
  return Object.entries(all).map(([clip, weight]) => h('div.line.gauge.is-playing', { key: clip },
    h('span.grow', null, clip), meter(clip, weight), h('span.dim.mono', null, `${Math.round(weight * 100)}%`)));
}

/** @param {string} object @param {State} state @param {number} tick */
function objectState(object, { nodes = {}, vars = {}, animator, ...state }, tick) {
  const node = (/** @type {[string, Pose]} */ [node, pose]) => line(node,
    pose.enabled === false ? h('span.chip', null, 'off') : pose.visible === false && h('span.chip', null, 'hidden'),
    h('span.dim.mono.place', { title: 'Its place in the world' },
      pose.world_position.map((part) => decimal(part, 1)).join(', ')),
    askable({ object, node }, pose.state, tick));
  return [
    section('Nodes', Object.entries(nodes).map(node)),
    section('Variables',
      Object.entries(vars).map(([name, is]) => line(name, askable({ object, var: name }, is, tick)))),
    section('Groups', groups(object, state.groups ?? {})),
    section('Cycles', cycles(state.cycles ?? {})),
    animator && section('Animator', [
      line('state', h('span.chip', null, shown(animator.state))),
      Object.entries(animator.params).map(([name, value]) => line(name, h('span.mono', null, shown(value)))),
      weights(animator.weights),
    ]),
  ];
}

/** @param {Actor} actor @param {Detail} detail */
export function stateOf({ kind, name }, detail) {
  const { state, gates, tick, omitted } = detail;
  /** Its shape goes by the kind. @type {any} */
  const all = state ?? {};
  const fields = Object.entries(all).map(([key, value]) => valueTree(key, value));
  if (kind === 'system') return section('State', fields.length ? fields : [h('p.dim', null, 'It has none to show.')]);
  const gateCards = section('Gates', gates.map(({ guards, verdict }) => gateCard(verdict, tick, guards.name)));
  const designed = () => {
    if (kind === 'group') return [section('Runs', groups(name, all)), gateCards];
    if (kind === 'cycle') return [section('Cycle', cycles(all)), gateCards];
    const why = (/** @type {string} */ system) =>
      h('button.link', { onclick: () => explainState({ object: name, var: system }, tick) }, 'Why?');
    if (!all.glyphs) {
      const own = [section('Points', choices(name, all)), gateCards, objectState(name, all, tick)];
      return [own, systemSections(all, detail, why)];
    }
    const facts = ['playback', 'stage', 'time', 'revealed'].map((key) => valueTree(key, all[key]));
    return section('Text', [h('blockquote', null, all.plain), facts]);
  };
  return [designed(), h('section.part', null,
    valueTree('All fields', all),
    omitted > 0 && h('p.dim', null, `${plural(omitted, 'more item')} left out.`))];
}
