// Where the steps up to the cursor spent their time.

import { h, redraw } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count, duration, ruler } from '../core/format.js';
import { tickRate } from '../core/session.js';
import { color } from '../core/theme.js';
import { seek, step } from '../core/time.js';
import { Box, canvas, trace } from '../widgets/canvas.js';
import { empty, keys, meter, waiting } from '../widgets/controls.js';
import { placeOf } from '../widgets/gestures.js';
import { PHASES, phaseOf, waterfall } from './waterfall.js';

const [LEFT, TOP, BOTTOM] = [52, 18, 18];
/** A short history does not get wider bars than this many would have. */
const MIN_BARS = 60;

/** @type {Feed<Timing>} */
export const timing = new Feed('timing');
const box = new Box();
/** The pointer's place along the chart. @type {number | null} */
let pointer = null;

/** @param {Step[]} steps */
const barWidth = (steps) => (box.width - LEFT) / Math.max(MIN_BARS, steps.length);

/** @param {Step[]} steps @param {number | null} x @returns {Step | undefined} */
const stepAt = (steps, x) => (x === null ? undefined : steps[Math.floor((x - LEFT) / barWidth(steps))]);

/** @param {Step[]} steps @param {number} share */
const quantile = (steps, share) =>
  steps.map(({ micros }) => micros).sort((a, b) => a - b)[Math.round((steps.length - 1) * share)];

/** @param {CanvasRenderingContext2D} pen @param {Step[]} steps */
function paint(pen, steps) {
  // Neither a few spikes nor a distant budget may flatten the rest.
  const [budget, usual] = [1e6 / tickRate(), Math.min(quantile(steps, 1), quantile(steps, 0.9) * 2.5) * 1.1 || 1];
  const most = budget < usual * 2 ? Math.max(usual, budget * 1.1) : usual;
  const [floor, width] = [box.height - BOTTOM, barWidth(steps)];
  const y = (/** @type {number} */ micros) => floor - Math.min(1, micros / most) * (floor - TOP);
  const [dim, line, other, bad, ...fills] = ['dim', 'line', 'other', 'bad', ...PHASES].map(color);
  pen.textAlign = 'right';
  for (const micros of ruler(0, most, 4)) {
    pen.fillStyle = line;
    pen.fillRect(LEFT, Math.round(y(micros)), box.width, 1);
    pen.fillStyle = dim;
    pen.fillText(micros ? duration(micros) : '0', LEFT - 6, y(micros) + 4);
  }
  const hovered = stepAt(steps, pointer);
  steps.forEach((one, at) => {
    const snap = (/** @type {number} */ edge) =>
      Math.round((LEFT + edge * width) * devicePixelRatio) / devicePixelRatio;
    const bar = (/** @type {number} */ from, /** @type {number} */ to, /** @type {string} */ fill) => {
      pen.fillStyle = fill;
      pen.fillRect(snap(at), y(to), snap(at + 1) - snap(at) - (width > 4 ? 1 : 0), y(from) - y(to));
    };
    if (one === hovered) bar(0, most, dim);
    bar(0, one.micros, other);
    one.phases?.reduce((below, micros, phase) => {
      bar(below, below + micros, fills[phase]);
      return below + micros;
    }, 0);
    if (one.micros > most) bar(most * 0.97, most, one.micros > budget ? bad : dim);
  });
  pen.fillStyle = dim;
  pen.textAlign = 'center';
  for (const tick of ruler(steps[0].tick, steps[steps.length - 1].tick, box.width / 110, 1)) {
    const x = LEFT + (steps.findIndex((one) => one.tick === tick) + 0.5) * width;
    if (x > LEFT && x < box.width - 16) pen.fillText(count(tick), x, box.height - 4);
  }
  const level = budget > most ? TOP - 4 : y(budget);
  [pen.strokeStyle, pen.fillStyle, pen.textAlign] = [bad, bad, 'right'];
  pen.setLineDash([4, 4]);
  trace(pen, [[LEFT, level], [box.width, level]]);
  pen.stroke();
  pen.fillText(`budget ${duration(budget)}${budget > most ? ', off the scale ↑' : ''}`, box.width - 2, level - 4);
}

/** @param {Step[]} steps */
function chart(steps) {
  const point = (/** @type {number | null} */ x) => {
    pointer = x;
    redraw();
  };
  const onclick = (/** @type {MouseEvent} */ event) => {
    const chosen = stepAt(steps, placeOf(event).x);
    if (chosen) seek(chosen.tick + 1);
  };
  return h('div.chart', null, canvas(box, [steps, pointer], (pen) => paint(pen, steps), {
    'aria-label': 'Time of each step', 'tabindex': 0, onclick,
    'onpointermove': (/** @type {MouseEvent} */ event) => point(placeOf(event).x), 'onpointerleave': () => point(null),
    'onkeydown': keys({ ArrowLeft: () => step(-1), ArrowRight: () => step(1) }),
  }));
}

/** @param {Timing} answer */
function means({ means, waterfall }) {
  const spans = waterfall?.spans ?? [];
  const rows = Object.entries(means).filter(([name]) => !['step', 'task', ...PHASES].includes(name));
  const most = Math.max(...rows.map(([, micros]) => micros));
  return rows.sort(([a], [b]) => a.localeCompare(b)).map(([name, micros]) => h('div.line.gauge', { key: name },
    h('span.grow', null, name),
    meter(name, micros / most, `var(--${phaseOf(spans.find((span) => span.name === name), spans)})`),
    h('span.dim.mono', null, duration(micros))));
}

export function traceView() {
  const answer = timing.atCursor();
  if (!answer) return waiting(timing);
  const { steps } = answer;
  if (!steps.length) return empty('group', 'No step leads to this tick', 'Take a step, or scrub forward.');
  const hovered = stepAt(steps, pointer);
  const key = (/** @type {string} */ name, /** @type {number | undefined} */ micros) => h('span.key', null,
    h('i', { style: { background: `var(--${name})` } }), name, micros ? h('span.dim', null, duration(micros)) : null);
  return h('div.scroll.padded.trace', null,
    h('div.caption', null, h('h3', null, 'Tick time'),
      h('span.dim', null, hovered ? `step ${count(hovered.tick)}: ${duration(hovered.micros)}`
        : `median ${duration(quantile(steps, 0.5))} · worst ${duration(quantile(steps, 1))}`),
      h('span.spacer'),
      h('span.dim', null, hovered ? 'this step:' : 'mean:'),
      PHASES.map((name, at) => key(name, hovered ? hovered.phases?.[at] : answer.means[name])), key('other', 0)),
    chart(steps),
    answer.waterfall && waterfall(answer.waterfall),
    h('div.caption', null, h('h3', null, 'Mean by system')),
    h('div.means', null, means(answer)));
}
