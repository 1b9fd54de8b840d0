// Commands. They always go to the present, wherever the cursor is.

import { ask } from './client.js';
import { count } from './format.js';
import { complain, notices, notify } from './notice.js';
import { onStatus, onWorld, session } from './session.js';
import { goLive, step, time } from './time.js';
import { explainState } from './ui.js';

/** A choice that is likely to be refused, to explain once its step has been taken. */
let doubted = /** @type {{object: string, tick: number} | null} */ (null);
/** The offer to take a step, which lapses once that has been taken. */
let offer = /** @type {{notice: import('./notice.js').Notice, tick: number} | null} */ (null);

/** Why no command can be given, or nothing. */
export function whyNoOrders() {
  if (session.status.can_order) return '';
  return session.status.kind === 'log' ? 'A log cannot be changed.' : 'This token may only read.';
}

/** @param {string} what @param {Ack} ack */
export function acknowledge(what, { tick }) {
  if (session.status.paused) {
    const stepNow = () => {
      goLive();
      step(1);
    };
    const text = `${what} runs in the next step, as the world is paused.`;
    offer = { notice: { text, action: ['Step now', stepNow], stays: true }, tick };
    notify(offer.notice);
  } else if (time.cursor !== null) {
    notify({ text: `${what} went to the present, in step ${count(tick)}.`, action: ['Show the present', goLive] });
  } else notify({ text: `${what} went to step ${count(tick)}.` });
}

/** @param {string} object @param {string} node @param {number} index @param {Choice} choice */
export function interact(object, node, index, { verb, available }) {
  ask('command', { text: JSON.stringify({ cmd: 'interact', object, node, choice: index }) }).then((ack) => {
    acknowledge(`“${verb}”`, ack);
    doubted = available ? null : { object, tick: ack.tick };
  }, complain);
}

onWorld(() => {
  doubted = null;
  notify(null);
});

onStatus(() => {
  if (notices.shown === offer?.notice && session.status.last > offer.tick) notify(null);
  if (!doubted || session.status.last <= doubted.tick) return;
  explainState({ object: doubted.object }, doubted.tick + 1);
  doubted = null;
});
