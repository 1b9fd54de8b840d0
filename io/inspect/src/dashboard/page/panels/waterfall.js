// One step's spans, with a lane for each thread.

import { h } from '../core/dom.js';
import { count, duration, percent, ruler } from '../core/format.js';

export const PHASES = ['decide', 'advance', 'move', 'finish'];
const ROW_PX = 21;

/** The phase that a span runs in, on any thread. @param {Span | undefined} span @param {Span[]} spans */
export function phaseOf(span, spans) {
  const holds = (/** @type {Span} */ { name, start, length }) =>
    span && PHASES.includes(name) && start <= span.start && span.start < start + length;
  return spans.find(holds)?.name ?? 'other';
}

/** @param {Waterfall} step */
export function waterfall({ tick, measured, spans }) {
  const whole = Math.max(1, ...spans.map(({ start, length }) => start + length));
  const phases = spans.filter(({ name }) => PHASES.includes(name));
  const bar = (/** @type {Span} */ span) => {
    const name = span.name === 'task' ? `task ${span.number ?? ''}` : span.name;
    return h('div.span', {
      class: PHASES.includes(span.name) && 'is-phase',
      title: `${name}: ${duration(span.length)}, from ${duration(span.start)}`,
      style: {
        'left': percent(span.start / whole), 'width': percent(span.length / whole), 'top': `${span.depth * ROW_PX}px`,
        '--tint': `var(--${span.name === 'step' ? 'other' : phaseOf(span, phases)})`,
      },
    }, h('b', null, name), h('span', null, duration(span.length)));
  };
  const lane = (/** @type {number} */ number) => {
    const own = spans.filter(({ lane }) => lane === number);
    const height = `${(Math.max(...own.map(({ depth }) => depth)) + 1) * ROW_PX}px`;
    return h('div.lane', { key: number }, h('span.dim', null, number ? `worker ${number}` : 'caller'),
      h('div.spans', { style: { height } }, own.map(bar)));
  };
  const notch = (/** @type {number} */ micros) =>
    h('span.notch', { style: { left: percent(micros / whole) } }, micros ? duration(micros) : '0');
  const origin = measured ? 'Timed as it happened' : 'It was not timed as it happened, so it was taken again';
  return [
    h('div.caption', null, h('h3', null, `Step ${count(tick)}`),
      h('span.chip', { class: measured ? 'good' : 'warn', title: origin }, measured ? 'measured' : 'replayed')),
    h('div.waterfall', { 'role': 'group', 'aria-label': 'Waterfall' },
      h('div.lane', null, h('span'), h('div.axis', null, ruler(0, whole * 0.95, 7).map(notch))),
      [...new Set(spans.map(({ lane }) => lane))].sort((a, b) => a - b).map(lane)),
  ];
}
