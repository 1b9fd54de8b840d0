// The link to the server: which world is shown, how it stands, and getting back after a loss.

import { client, giveUp, refusal, setToken } from './client.js';
import { redraw } from './dom.js';
import { announce, hangUp, listen } from './stream.js';

const RETRY_MS = 1000;
/** A running world that takes no step for this long, and for three of its ticks, has stalled. */
const STALL_MS = 2000;

export const session = {
  /** It is `missing` while the server answers, but cannot show the world. */
  link: /** @type {'connecting' | 'open' | 'lost' | 'locked' | 'missing'} */ ('connecting'),
  /** Why it is not open. */
  trouble: '',
  /** It grows when earlier answers may be of another run. */
  epoch: 0,
  /** Whether the world should be running, and is not. */
  isStalled: false,
  /** @type {string[]} */
  worlds: [],
  /** @type {About} */
  about: { version: '', roles: {}, events: [], overlays: [], templates: [] },
  /** @type {Status} */
  status: {
    kind: 'served', history: '', scene: null, tick_rate: null, locales: [], first: 0, last: 0, revision: 0, unread: 0,
    step_micros: null, can_order: false, has_clock: false, paused: true, speed: 1,
  },
};

/** @type {((old: Status | null) => void)[]} */
const statusListeners = [];
/** @type {(() => void)[]} */
const worldListeners = [];
let wake = () => {};
let stallTimer = 0;

/** `listener` gets the status before, or null after connecting. @param {(old: Status | null) => void} listener */
export const onStatus = (listener) => statusListeners.push(listener);

/** `listener` is called when another world is shown. @param {() => void} listener */
export const onWorld = (listener) => worldListeners.push(listener);

export const tickRate = () => session.status.tick_rate ?? 60;

/** Has the status sent without waiting for its turn. */
export const refresh = () => announce(true);

/** Connects anew with another token, or with none. @param {string | null} token */
export function signIn(token) {
  setToken(token);
  if (session.link !== 'locked') session.link = 'connecting';
  hangUp();
  wake();
}

/** @param {string} name */
export function showWorld(name) {
  client.world = name;
  if (session.link === 'open' || session.link === 'missing') session.link = 'connecting';
  worldListeners.forEach((listener) => listener());
  redraw();
  refresh();
}

/** @param {Status} old */
function watchForStall(old) {
  const { last, paused, speed } = session.status;
  if (last === old.last && paused === old.paused && speed === old.speed && stallTimer) return;
  clearTimeout(stallTimer);
  session.isStalled = false;
  stallTimer = setTimeout(() => {
    session.isStalled = !paused;
    redraw();
  }, Math.max(STALL_MS, 3000 / tickRate() / speed));
}

/** @param {import('./stream.js').Report} report */
function hear({ worlds, status, trouble }) {
  session.worlds = worlds ?? session.worlds;
  redraw();
  if (!status) {
    // A world that has been chosen is never changed for another unasked.
    if (!client.world && session.worlds.length) return showWorld(session.worlds[0]);
    const isAbsent = trouble?.status === 404 || trouble?.status === 403;
    session.link = isAbsent ? 'missing' : 'lost';
    session.trouble = client.world ? trouble?.message ?? '' : 'the server has no world to show';
    return giveUp();
  }
  const [old, isNew] = [session.status, session.link !== 'open'];
  if (status.history !== old.history) session.epoch++;
  Object.assign(session, { status, about: status.about ?? session.about, link: 'open', trouble: '' });
  watchForStall(old);
  statusListeners.forEach((listener) => listener(isNew || status.history !== old.history ? null : old));
}

/** Keeps the link for as long as the page lives, but for while it is hidden. */
export async function connect() {
  document.addEventListener('visibilitychange', () => (document.hidden ? hangUp() : wake()));
  for (;;) {
    try {
      while (!document.hidden) await listen(hear);
    } catch (error) {
      const { status, message } = refusal(error);
      [session.link, session.trouble] = [status === 401 || status === 403 ? 'locked' : 'lost', message];
      giveUp();
      redraw();
    }
    await new Promise((resolve) => {
      wake = () => resolve(null);
      if (session.link !== 'locked' && !document.hidden) setTimeout(wake, RETRY_MS);
    });
  }
}
