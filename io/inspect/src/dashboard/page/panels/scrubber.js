// The whole history as a slider, with a mark wherever something happened.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { clamp, clock, count, percent, ruler } from '../core/format.js';
import { session, tickRate } from '../core/session.js';
import { goLive, seek, shownTick, visit } from '../core/time.js';
import { Box } from '../widgets/canvas.js';
import { keys } from '../widgets/controls.js';
import { sliding } from '../widgets/gestures.js';

const MARK_PX = 9;

/** @type {Feed<Marks>} */
const feed = new Feed('marks');
const box = new Box();

/** Goes to the next mark, or with -1 the one before. @param {number} way */
export function hop(way) {
  const cues = (feed.value?.marks ?? []).map(({ gravest }) => gravest);
  const cue = (way > 0 ? cues : cues.reverse()).find(({ shown }) => (shown - shownTick()) * way > 0);
  if (cue) visit(cue);
}

export function scrubber() {
  const [{ first, last }, now, rate] = [session.status, shownTick(), tickRate()];
  const left = (/** @type {number} */ tick) => percent(clamp((tick - first) / Math.max(1, last - first), 0, 1));
  const marks = box.width ? feed.read({ bins: Math.ceil(box.width / MARK_PX) })?.marks : [];
  const mark = (/** @type {Marks['marks'][0]} */ { count: all, gravest: cue }) => {
    const label = `Step ${count(cue.tick)}: ${cue.subject} · ${cue.text}${all > 1 ? ` (and ${all - 1} more)` : ''}`;
    return h('button.mark', {
      'key': cue.shown, 'class': cue.class, 'style': { left: left(cue.shown) }, 'tabindex': -1,
      'aria-label': label, 'title': label, 'onclick': () => visit(cue),
    });
  };
  const by = (/** @type {number} */ ticks) => (/** @type {KeyboardEvent} */ { shiftKey }) =>
    seek(shownTick() + ticks * (shiftKey ? 10 : 1));
  const slider = {
    'id': 'scrubber', 'role': 'slider', 'tabindex': 0, 'aria-label': 'Tick', 'after': box.watch,
    'aria-valuemin': first, 'aria-valuemax': last, 'aria-valuenow': now,
    'onkeydown': keys({
      ArrowLeft: by(-1), ArrowDown: by(-1), ArrowRight: by(1), ArrowUp: by(1), PageDown: by(-rate), PageUp: by(rate),
      Home: () => seek(first), End: goLive,
    }),
    ...sliding((x) => (x === 1 ? goLive() : seek(first + x * (last - first)))),
  };
  const seconds = ruler(first / rate, last / rate, Math.max(2, box.width / 110), 0.1);
  return h('div.scrubber', null,
    h('div.marks', null, marks?.map(mark)),
    h('div.slider', slider,
      h('div.rail', null, h('i', { style: { width: left(now) } })),
      seconds.map((at) => h('span.notch', { key: at, style: { left: left(at * rate) } }, clock(at).replace('.00', ''))),
      h('div.thumb', { style: { left: left(now) } })));
}
