// Commands. They always go to the present, wherever the cursor is, and what is said of one is what came of it.

import { Refusal, ask } from './client.js';
import { redraw } from './dom.js';
import { Feed } from './feed.js';
import { count } from './format.js';
import { complain, notify } from './notice.js';
import { onWorld, session } from './session.js';
import { goLive, step, time } from './time.js';
import { explainEvent } from './ui.js';

const UNCONFIRMED = 'It may still run. If you send it again unchanged, it runs only once.';

/** @typedef {{what: string, ack: Ack, done: (outcome: Outcome) => void}} Order */

/** @type {Feed<Outcome>} */
const outcomes = new Feed('outcome');
/** Those that have been acknowledged and have yet to run, oldest first. @type {Order[]} */
let waiting = [];
/** The key of each text that may have reached the server, and has not been acknowledged. @type {Map<string, string>} */
const unconfirmed = new Map();

/** Why no command can be given, or nothing. */
export function whyNoOrders() {
  if (session.link !== 'open') return 'There is no connection to the world.';
  if (session.status.can_order) return '';
  return session.status.kind === 'log' ? 'A log cannot be changed.' : 'This token may only read.';
}

/** @param {Order} order */
function announceWait(order) {
  const holds = () => waiting.includes(order);
  if (!session.status.paused) return notify({ text: `${order.what} has been sent.`, holds });
  const stepNow = () => {
    goLive();
    step(1);
  };
  const text = `${order.what} runs in the next step, as the world is paused.`;
  notify({ text, action: ['Step now', stepNow], holds });
}

/** @param {Order} order @param {Outcome} outcome */
function announceOutcome({ what }, { step, failures: [failure] }) {
  /** @type {[string, () => void] | undefined} */
  const action = time.cursor === null ? undefined : ['Show the present', goLive];
  if (!failure) return notify({ text: `${what} ran in step ${count(step)}.`, action });
  notify({ text: `${what}, in step ${count(step)}: ${failure.text}`, tone: 'bad', action });
  explainEvent(failure);
}

/**
 * Sends commands, and gives their acknowledgement. `done` is called once any that are no reads have run.
 * @param {string} what @param {string} text @param {Order['done']} [done] @returns {Promise<Ack>}
 */
export async function send(what, text, done = () => {}) {
  const key = unconfirmed.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  unconfirmed.set(text, key);
  const ack = await ask('command', { text, key }).catch((/** @type {Refusal} */ error) => {
    if (error.status === 0 || error.status >= 500) throw new Refusal(error.status, `${error.message}. ${UNCONFIRMED}`);
    unconfirmed.delete(text);
    throw error;
  });
  unconfirmed.delete(text);
  if (ack.writes.length) {
    // A load may have taken the world back to before the others.
    waiting = [...waiting.filter((other) => other.ack.tick <= ack.tick), { what, ack, done }];
    announceWait(waiting[waiting.length - 1]);
  }
  redraw();
  return ack;
}

/**
 * The world refuses it if the choice has become another since it was shown.
 * @param {string} object @param {string} node @param {number} index @param {Choice} choice
 */
export function interact(object, node, index, choice) {
  const text = JSON.stringify({ cmd: 'interact', object, node, choice: index, verb: choice.verb });
  send(`“${choice.label ?? choice.verb}”`, text).catch(complain);
}

/** Called in each drawing of the page, to hear what has come of the oldest order. */
export function followOrders() {
  const [order] = waiting;
  if (!order) return;
  const question = { from: order.ack.tick, writes: order.ack.writes };
  const outcome = outcomes.read(question, JSON.stringify(question));
  if (!outcome && (!outcomes.error || outcomes.error.isPassing)) return;
  waiting.shift();
  redraw();
  if (!outcome) return complain(new Error(`${order.what}: ${outcomes.error?.message}`));
  announceOutcome(order, outcome);
  order.done(outcome);
}

onWorld(() => {
  waiting = [];
  unconfirmed.clear();
  notify(null);
});
