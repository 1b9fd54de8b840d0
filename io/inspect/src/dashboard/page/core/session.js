// The link to the server: which world is shown, how it stands, and getting back after a loss.

import { Refusal, ask, client, refusal } from './client.js';
import { redraw } from './dom.js';

const POLL_MS = 220;
const RETRY_MS = 1000;
const PATIENCE_MS = 20_000;

export const session = {
  /** @type {'connecting' | 'open' | 'lost' | 'locked'} */
  link: 'connecting',
  /** Why it is not open. */
  trouble: '',
  /** It grows when earlier answers may be of another run. */
  epoch: 0,
  /** @type {string[]} */
  worlds: [],
  /** @type {About} */
  about: { version: '', roles: {}, events: [], overlays: [], commands: {} },
  /** @type {Status} */
  status: {
    kind: 'served', scene: null, tick_rate: null, first: 0, last: 0, revision: 0, unread: 0, step_micros: null,
    can_order: false, has_clock: false, paused: true, speed: 1,
  },
};

/** @type {((old: Status | null) => void)[]} */
const statusListeners = [];
/** @type {(() => void)[]} */
const worldListeners = [];
let wake = () => {};
let isStale = false;

/** `listener` gets the status before, or null after connecting. @param {(old: Status | null) => void} listener */
export const onStatus = (listener) => statusListeners.push(listener);

/** `listener` is called when another world is shown. @param {() => void} listener */
export const onWorld = (listener) => worldListeners.push(listener);

export const tickRate = () => session.status.tick_rate ?? 60;

/** Asks for the status without waiting for its turn. */
export function refresh() {
  isStale = true;
  wake();
}

/** @param {string} name */
export function showWorld(name) {
  client.world = name;
  session.link = 'connecting';
  worldListeners.forEach((listener) => listener());
  redraw();
  refresh();
}

export async function listWorlds() {
  session.worlds = (await ask('worlds', {}, PATIENCE_MS)).map((/** @type {{name: string}} */ { name }) => name);
}

async function poll() {
  const isNew = session.link !== 'open';
  if (isNew) {
    await listWorlds();
    if (!session.worlds.length) throw new Refusal(404, 'the server has no world to show');
    if (!session.worlds.includes(client.world)) showWorld(session.worlds[0]);
    session.about = await ask('about', {}, PATIENCE_MS);
  }
  const { world } = client;
  const status = await ask('status', {}, PATIENCE_MS);
  if (world !== client.world) return;
  const old = session.status;
  // A server that came back between two polls shows only in its clock.
  if (isNew || status.last < old.last) session.epoch++;
  Object.assign(session, { status, link: 'open', trouble: '' });
  statusListeners.forEach((listener) => listener(isNew ? null : old));
  if (isNew || JSON.stringify(status) !== JSON.stringify(old)) redraw();
}

/** Keeps the status fresh for as long as the page lives. */
export async function connect() {
  document.addEventListener('visibilitychange', refresh);
  for (;;) {
    isStale = false;
    try {
      if (!document.hidden) await poll();
    } catch (error) {
      const { status, message } = refusal(error);
      if (status !== 429) session.link = status === 401 || status === 403 ? 'locked' : 'lost';
      session.trouble = message;
      redraw();
    }
    if (isStale) continue;
    await new Promise((resolve) => {
      wake = () => resolve(null);
      if (session.link !== 'locked') setTimeout(wake, session.trouble ? RETRY_MS : POLL_MS);
    });
  }
}
