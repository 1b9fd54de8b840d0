// The controls of time.

import { h } from '../core/dom.js';
import { clock, count } from '../core/format.js';
import { session, tickRate } from '../core/session.js';
import {
  SPEEDS, canSetSpeed, findNext, goLive, isRunning, setBreakpoint, setSpeed, shownTick, speed, step, time, togglePlay,
} from '../core/time.js';
import { iconButton, withValue } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { scrubber } from './scrubber.js';

/** The object pattern, while it is typed or has no event to go with. @type {string | null} */
let draft = null;

function breakpoint() {
  const [event, object] = [time.breakpoint?.event ?? '', draft ?? time.breakpoint?.object ?? ''];
  const set = (/** @type {string} */ event, /** @type {string} */ pattern) => {
    draft = event ? null : pattern;
    setBreakpoint(event ? { event, object: pattern.trim() || null } : null);
  };
  return h('div.breakpoint', { 'role': 'group', 'aria-label': 'Breakpoint', 'class': event && 'is-set' },
    h('label', { for: 'break-event' }, icon('stop'), 'Break on'),
    h('select', { id: 'break-event', value: event, onchange: withValue((event) => set(event, draft ?? object)) },
      h('option', { value: '' }, 'nothing'),
      session.about.events.toSorted().map((name) => h('option', { value: name }, name))),
    h('input', {
      'aria-label': 'Object to break on', 'placeholder': 'any object', 'title': 'It may hold * and ?',
      'spellcheck': 'false', 'value': object,
      'oninput': withValue((text) => (draft = text)), 'onchange': withValue((text) => set(event, text)),
    }),
    h('button.button', { disabled: !event, onclick: () => findNext(), title: 'Go to its next case in the history' },
      'Find'));
}

function whereabouts() {
  const { kind, paused, last } = session.status;
  if (time.cursor === null) {
    const [tone, text] = session.link !== 'open' ? ['bad', 'Not connected'] : kind === 'log' ? ['', 'End of log']
      : paused ? ['warn', 'Paused'] : session.isStalled ? ['bad', 'Not stepping'] : ['good', 'Live'];
    return h('span.chip.beacon', { class: tone }, text);
  }
  return [
    h('span.chip.beacon.past', null, `${((last - time.cursor) / tickRate()).toFixed(1)} s back`),
    h('button.button', { onclick: goLive }, kind === 'log' ? 'To the end' : 'Back to live'),
  ];
}

export function transport() {
  const speeds = [...new Set([...SPEEDS, speed()])].sort((a, b) => a - b);
  return h('footer.panel.transport', { 'aria-label': 'Time' },
    h('div.bar', null,
      iconButton('back', 'Step back', () => step(-1)),
      iconButton(isRunning() ? 'pause' : 'play', isRunning() ? 'Pause' : 'Play', togglePlay, { class: 'primary' }),
      iconButton('forward', 'Step forward', () => step(1)),
      h('select', {
        'aria-label': 'Speed', 'value': `${speed()}`, 'onchange': withValue((to) => setSpeed(+to)),
        'disabled': !canSetSpeed(), 'title': !canSetSpeed() && 'The world’s own speed, which this page cannot set',
      }, speeds.map((speed) => h('option', { key: speed, value: `${speed}` }, `${speed}×`))),
      h('span.readout', null,
        h('span.dim', null, 'tick'), h('b', null, count(shownTick())),
        h('span.dim', null, clock(shownTick() / tickRate()))),
      whereabouts(), h('span.spacer'), breakpoint()),
    scrubber());
}
