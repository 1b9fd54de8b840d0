// A group's timeline: a track for each action, with its keys.

import { h } from '../core/dom.js';
import { decimal, percent, ruler } from '../core/format.js';
import { sliding } from '../widgets/gestures.js';
import { viewport } from './viewport.js';

/** Its keys are where the run puts them, after any speed limits. @param {import('./view.js').Take} take */
export function groupPreview(take, /** @type {string} */ key) {
  const [{ player }, { pane, moment }] = [take, viewport(take, `group ${key}`, { kind: 'group', key })];
  const { timeline: { length = 0, loop = null, tracks = [] } = {}, time: now = 0, after } = moment?.notes ?? {};
  const share = (/** @type {number} */ time) => percent(length ? time / length : 0);
  const lane = (/** @type {Track} */ { keys }) => h('div.track', null,
    [...new Set(keys.map(({ time }) => time))].map((time, at, times) => {
      const [from, states] = [times[at - 1] ?? 0, keys.filter((one) => one.time === time).map(({ state }) => state)];
      const label = states.filter(Boolean).join(', ');
      return h('div.stretch', {
        class: `${label ? '' : 'is-bare'} ${now >= time ? 'is-reached' : ''}`,
        title: `${label || 'A key'} at ${decimal(time)} s`, style: { left: share(from), width: share(time - from) },
      }, h('span', null, label), h('i'));
    }));
  const notch = (/** @type {number} */ time) => h('span.notch', { style: { left: share(time) } }, `${decimal(time)} s`);
  return [
    h('div.panes', null, pane, h('div.side.scroll.padded', null, h('h3', null, 'Timeline'),
      h('div.timeline', { 'role': 'group', 'aria-label': 'Timeline' },
        h('div.labels', null, tracks.map(({ name, target }) => h('div', null, name, h('small', null, target)))),
        h('div.tracks', sliding((phase) => player.seek(phase)),
          h('div.axis', null, ruler(0, length * 0.9, 4, 0.01).map(notch)),
          loop && h('div.lap', { title: 'It loops', style: { left: share(loop[0]), width: share(loop[1] - loop[0]) } }),
          tracks.map(lane),
          h('div.playhead', { style: { left: share(now) } }))))),
    player.controls([after && `after ${after}`, loop && `loops from ${decimal(loop[0])} s`].filter(Boolean).join(', ')),
  ];
}
