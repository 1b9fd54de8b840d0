// A blend space of one or two parameters, with a cursor to move through it.

import { h } from '../core/dom.js';
import { clamp, decimal, percent } from '../core/format.js';
import { weights } from '../panels/state.js';
import { keys } from '../widgets/controls.js';
import { sliding } from '../widgets/gestures.js';
import { viewport } from './viewport.js';

/** The share of each side that lies beyond the outermost samples, and that a key moves the cursor by. */
const [MARGIN, NUDGE] = [0.12, 0.05];

/** The cursor, from 0 to 1 across the samples, for each time that a space is opened. @type {WeakMap<object, Vector>} */
const cursors = new WeakMap();

/** @param {import('./view.js').Take} take @param {Mix} mix */
export function blendPreview(take, { name, params, samples }) {
  const { player } = take;
  const isFlat = params.length < 2;
  const [low, high] = [Math.min, Math.max].map((end) =>
    [0, 1].map((axis) => end(...samples.map(({ at }) => at[axis]))));
  const size = [0, 1].map((axis) => high[axis] - low[axis] || 1);
  const cursor = () => cursors.get(player) ?? [0.3, isFlat ? 0 : 0.3];
  const put = (/** @type {number} */ x, /** @type {number} */ y) =>
    cursors.set(player, [clamp(x, 0, 1), isFlat ? 0 : clamp(y, 0, 1)]);
  const nudge = (/** @type {number} */ x, /** @type {number} */ y) => () =>
    put(cursor()[0] + x * NUDGE, cursor()[1] + y * NUDGE);
  const at = cursor().map((share, axis) => low[axis] + share * size[axis]);
  const { pane, moment } = viewport(take, `mix ${name}`, { kind: 'mix', mix: name, at });
  const shares = Object.fromEntries(samples.map(({ clip }) => [clip, moment?.state.animator?.weights[clip] ?? 0]));

  const inset = (/** @type {number} */ share) => MARGIN + share * (1 - 2 * MARGIN);
  const outset = (/** @type {number} */ share) => (share - MARGIN) / (1 - 2 * MARGIN);
  const place = (/** @type {Vector} */ point) => {
    const [x, y] = [0, 1].map((axis) => inset((point[axis] - low[axis]) / size[axis]));
    return { left: percent(x), top: percent(isFlat ? 0.5 : 1 - y) };
  };
  const words = params.map((param, axis) => `${param} ${decimal(at[axis], 2)}`).join(', ');
  const space = {
    'class': isFlat && 'is-flat', 'role': 'slider', 'tabindex': 0, 'aria-label': 'Blend cursor',
    'aria-valuetext': words, 'aria-valuemin': low[0], 'aria-valuemax': high[0], 'aria-valuenow': at[0],
    'onkeydown': keys({
      ArrowLeft: nudge(-1, 0), ArrowRight: nudge(1, 0), ArrowUp: nudge(0, 1), ArrowDown: nudge(0, -1),
    }),
    ...sliding((x, y) => put(outset(x), outset(1 - y))),
  };
  return [
    h('div.panes', null, pane, h('div.side.scroll.padded', null,
      h('div.caption', null, h('h3', null, 'Blend space'), h('span.spacer'), h('span.mono', null, words)),
      h('div.space', space,
        h('span.across', null, `${params[0]} →`), !isFlat && h('span.upward', null, `${params[1]} →`),
        samples.map(({ clip, at }) =>
          h('div.sample', { style: { ...place(at), '--weight': shares[clip] } }, h('span', null, clip))),
        h('div.cursor', { style: place(at) })),
      h('div', { 'role': 'group', 'aria-label': 'Weights' }, weights(shares)))),
    player.controls(),
  ];
}
