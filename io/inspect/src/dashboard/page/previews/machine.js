// A state machine, with the state that it is in at the time cursor.

import { h } from '../core/dom.js';
import { decimal, shorten, shown } from '../core/format.js';
import { selectedDetail } from '../panels/inspector.js';
import { Box } from '../widgets/canvas.js';
import { empty, keys } from '../widgets/controls.js';
import { arrowheads, figure } from '../widgets/figure.js';
import { viewport } from './viewport.js';

const [WIDTH, HEIGHT, BOW] = [100, 42, 26];

const box = new Box();
/** The state that the user has chosen to see, by player. @type {WeakMap<object, string>} */
const chosen = new WeakMap();

/** Where the line from the middle of a state to `toward` leaves it. @param {Vector} middle @param {Vector} toward */
function rim([x, y], toward) {
  const [dx, dy] = [toward[0] - x, toward[1] - y];
  const share = 1 / Math.max(Math.abs(dx) / (WIDTH / 2 + 3), Math.abs(dy) / (HEIGHT / 2 + 3));
  return `${x + dx * share} ${y + dy * share}`;
}

/**
 * It bows to its own left by `bows`, so that the ways between two states stay apart.
 * @param {Transition} way @param {Vector} from @param {Vector} to @param {number} bows @param {boolean} isLive
 */
function arrow({ when, interrupts, fade }, from, to, bows, isLive) {
  const [dx, dy] = from === to ? [1, 0] : [to[0] - from[0], to[1] - from[1]];
  const bow = (BOW * (bows + (from === to ? 2 : 0))) / Math.hypot(dx, dy);
  const aside = (/** @type {number} */ by) =>
    [(from[0] + to[0]) / 2 + dy * bow * by, (from[1] + to[1]) / 2 - dx * bow * by];
  const [bend, [x, y], tone] = [aside(1.3), aside(1), isLive ? 'drives' : 'calls'];
  const words = when.join(', ');
  const manner = `fading for ${decimal(fade)} s${interrupts ? ', also during a fade' : ''}`;
  return h('g.edge', { class: tone }, h('title', null, `${words}, ${manner}`),
    h('path', { 'd': `M${rim(from, bend)}Q${bend.join(' ')} ${rim(to, bend)}`, 'marker-end': `url(#arrow-${tone})` }),
    h('text', { x, y: y + 3 }, words));
}

/** @param {Rig} rig @param {string | null} live @param {string} seen @param {(name: string) => void} choose */
function diagram({ states, transitions }, live, seen, choose) {
  const all = states.length + Number(transitions.some(({ from }) => from === null));
  const [wide, high] = [Math.max(150, all * 30), Math.max(100, all * 20)];
  const places = Array.from({ length: all }, (_, at) => {
    const angle = (2 * Math.PI * at) / all;
    return [WIDTH / 2 + wide * (1 - Math.cos(angle)), HEIGHT / 2 + high * (1 - Math.sin(angle))];
  });
  const corner = (/** @type {number} */ at) => `translate(${places[at][0] - WIDTH / 2} ${places[at][1] - HEIGHT / 2})`;
  const state = (/** @type {Rig['states'][0]} */ { name, plays }, /** @type {number} */ at) => h('g.vertex.centred', {
    'transform': corner(at), 'role': 'button', 'tabindex': 0, 'aria-label': `State ${name}`,
    'aria-current': name === live,
    'class': `${name === live ? 'is-live' : ''} ${name === seen ? 'is-selected' : ''}`,
    'onclick': () => choose(name), 'onkeydown': keys({ 'Enter': () => choose(name), ' ': () => choose(name) }),
  }, h('title', null, `${name}: ${plays?.clip ?? plays?.mix ?? 'at rest'}`),
  h('rect', { width: WIDTH, height: HEIGHT, rx: 10 }), h('text.name', { x: WIDTH / 2, y: 18 }, shorten(name, 12)),
  h('text.note', { x: WIDTH / 2, y: 33 }, shorten(plays?.clip ?? plays?.mix ?? 'at rest', 16)),
  name === live && h('g.tag', { transform: `translate(${WIDTH - 36} -9)` },
    h('rect', { width: 32, height: 15, rx: 7.5 }), h('text', { x: 16, y: 11 }, 'now')));
  const way = (/** @type {Transition} */ one, /** @type {number} */ at) => arrow(one,
    places[one.from ?? states.length], places[one.to],
    transitions.slice(0, at).filter(({ from, to }) => from === one.from && to === one.to).length
      + Number(transitions.some(({ from, to }) => from === one.to && to === one.from)),
    one.from === null || states[one.from].name === live);
  return figure('State machine', { width: 2 * wide + WIDTH, height: 2 * high + HEIGHT }, box, null,
    arrowheads(['calls', 'drives']), transitions.map(way), states.map(state),
    all > states.length && h('g.vertex.centred.any', { transform: corner(states.length) },
      h('rect', { width: WIDTH, height: HEIGHT, rx: HEIGHT / 2 }), h('text.name', { x: WIDTH / 2, y: 25 }, 'any')));
}

/** @param {import('./view.js').Take} take @param {Rig} rig */
export function machinePreview(take, rig) {
  const { player } = take;
  const { state: live = null, params = {} } = selectedDetail()?.state?.animator ?? {};
  const seen = rig.states.find(({ name }) => name === (chosen.get(player) ?? live)) ?? rig.states[0];
  const pane = seen.plays ? viewport(take, `state ${seen.name}`, { kind: 'state', state: seen.name, params }).pane
    : h('div.pane', null, empty('clip', 'This state plays nothing'));
  const values = Object.entries(params).map(([name, value]) => h('span.chip', null, `${name} = ${shown(value)}`));
  return [
    h('div.panes', null, pane, h('div.side', null,
      h('div.scroll.board', { after: box.watch }, diagram(rig, live, seen.name, (name) => chosen.set(player, name))),
      values.length > 0 && h('div.foot.legend', null, values))),
    player.controls(seen.name),
  ];
}
