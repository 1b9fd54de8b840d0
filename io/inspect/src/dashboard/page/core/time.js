// The time cursor. At the present it drives the world's clock if it may; anywhere else it moves by itself.

import { ask } from './client.js';
import { redraw } from './dom.js';
import { clamp, count } from './format.js';
import { complain, notify } from './notice.js';
import { onStatus, onWorld, refresh, session, tickRate } from './session.js';
import { explainEvent } from './ui.js';

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];
const FRAME_MS = 33;
/** Between two searches of the live world's new steps, for a page whose break is its own. */
const SEARCH_MS = 200;
/** For this long after an order to the clock, the next goes by that and not by the status. */
const ORDER_MS = 400;

export const time = {
  /** Null is the present, or the end of a log. @type {number | null} */
  cursor: null,
  /** Of playback. The world has its own. */
  speed: 1,
  /** @type {Breakpoint | null} */
  breakpoint: null,
};

/** The playback under way. It may go as far as `clear`, and stops there if there is a `hit`. */
let playback = /** @type {{timer: number, clear: number, hit: Cue | null} | null} */ (null);
let orders = Promise.resolve();
/** @type {{change: Props, until: number}} */
let ordered = { change: {}, until: 0 };
/** The last hit of the world's own break that the page has known of. */
let knownHit = '';
/** How far the page has searched the live world for its own break, if it is doing so. @type {number | null} */
let searched = null;

export const shownTick = () => time.cursor ?? session.status.last;
export const drivesClock = () => time.cursor === null && session.status.has_clock && session.status.can_order;
export const isRunning = () => (time.cursor === null ? !session.status.paused : playback !== null);
const isLive = () => time.cursor === null && session.status.kind !== 'log';
export const speed = () => (isLive() ? session.status.speed : time.speed);
/** At the present, only whoever drives the clock has a speed to set. */
export const canSetSpeed = () => !isLive() || drivesClock();
/** The clock, as it will be once the last order has been carried out. */
const intended = () => ({ ...session.status, ...(performance.now() < ordered.until && ordered.change) });

/** Orders go one at a time, to keep their order. @param {string} kind @param {object} order */
function give(kind, order) {
  const isOpen = () => session.link === 'open' || Promise.reject(new Error('There is no connection to the world.'));
  orders = orders.then(isOpen).then(() => ask(kind, order)).then(refresh, complain);
}

/** The page shows nothing of it until the world has. @param {Props} change */
function setClock(change) {
  const { paused, speed } = intended();
  ordered = { change: { paused, speed, ...change }, until: performance.now() + ORDER_MS };
  give('clock', change);
}

/** @param {number | null} cursor */
function hold(cursor) {
  clearInterval(playback?.timer);
  [playback, time.cursor] = [null, cursor];
  redraw();
}

export const goLive = () => hold(null);

/** @param {number} tick */
export function seek(tick) {
  const { first, last, paused } = session.status;
  hold(tick >= last && paused ? null : clamp(Math.round(tick), first, last));
}

/** Shows the world as an event left it, and why it came. @param {Cue} cue */
export function visit(cue) {
  seek(cue.shown);
  explainEvent(cue);
}

/** Its notice lasts until time moves on. @param {Cue} hit */
function announce(hit, lead = 'Break') {
  const [tick, text] = [shownTick(), `${lead} in step ${count(hit.tick)}: ${hit.subject} · ${hit.text}`];
  explainEvent(hit);
  notify({ text, tone: 'warn', holds: () => shownTick() === tick && !isRunning() && time.breakpoint !== null });
}

/**
 * Looks for the breakpoint's next event, while `goesOn` says to.
 * @param {number} tick @param {(reached: number) => boolean} goesOn @returns {Promise<Cue | null>}
 */
async function search(tick, goesOn) {
  while (time.breakpoint && tick < session.status.last) {
    const { hit, searched: reached } = await ask('next', { tick, on: time.breakpoint });
    if (hit || !goesOn(reached) || reached <= tick) return hit;
    tick = reached;
  }
  return null;
}

/** From the present there is nothing ahead, so it begins at the start and says so. */
export async function findNext(wraps = time.cursor === null) {
  const [{ cursor }, { first, last }] = [time, session.status];
  const goesOn = (/** @type {number} */ reached) => reached < last && time.cursor === cursor;
  const hit = await search(wraps ? first : cursor ?? first, goesOn).catch(complain);
  if (hit === undefined || time.cursor !== cursor) return;
  if (hit) {
    hold(hit.shown);
    announce(hit, wraps ? 'From the start of the history, the first is' : 'The next is');
  } else if (wraps) notify({ text: 'There is no such event in the history.' });
  else notify({ text: 'There is no such event from here on.', action: ['From the start', () => findNext(true)] });
}

/** @param {number} from */
function play(from) {
  hold(from);
  let [place, then, isSearching] = [from, performance.now(), false];
  const advance = () => {
    const [now, { first, last }] = [performance.now(), session.status];
    const seconds = document.hidden ? 0 : (now - then) / 1000;
    const limit = time.breakpoint ? own.clear : Infinity;
    [place, then] = [Math.max(first, Math.min(place + seconds * tickRate() * time.speed, limit)), now];
    time.cursor = Math.floor(place);
    if (own.hit && place >= limit) {
      seek(limit);
      announce(own.hit);
    } else if (place >= last) goLive();
    else if (place >= limit && !isSearching) lookAhead();
    redraw();
  };
  const lookAhead = async () => {
    isSearching = true;
    try {
      own.hit = await search(own.clear, (reached) => {
        own.clear = reached;
        return false;
      });
    } catch (error) {
      if (playback === own) hold(time.cursor);
      complain(/** @type {Error} */ (error));
    }
    if (own.hit) own.clear = own.hit.shown;
    isSearching = false;
  };
  /** @type {NonNullable<typeof playback>} */
  const own = { timer: setInterval(advance, FRAME_MS), clear: from, hit: null };
  playback = own;
}

export function togglePlay() {
  const { status } = session;
  if (drivesClock()) setClock({ paused: !intended().paused });
  else if (isRunning()) hold(shownTick());
  else play(time.cursor ?? status.first);
}

/** @param {number} steps */
export function step(steps) {
  if (steps > 0 && drivesClock()) give('clock', { step: steps });
  else seek(shownTick() + steps);
}

/** @param {number} speed */
export function setSpeed(speed) {
  if (drivesClock()) setClock({ speed });
  else if (canSetSpeed()) time.speed = speed;
}

/** Goes to the next of `SPEEDS`, or with -1 the one before. @param {number} way */
export function changeSpeed(way) {
  const now = isLive() ? intended().speed : time.speed;
  setSpeed(SPEEDS[clamp(SPEEDS.findLastIndex((speed) => speed <= now) + way, 0, SPEEDS.length - 1)]);
}

/** @param {Breakpoint | null} on */
export function setBreakpoint(on) {
  time.breakpoint = on;
  if (session.status.can_order) give('break', { on });
  if (playback) play(shownTick());
}

/** Whether the page follows a live world that it cannot stop, and so must look for its break itself. */
const hasOwnBreak = () => isLive() && !session.status.can_order && time.breakpoint !== null && session.link === 'open';

/** @param {number} from */
async function searchLive(from) {
  for (searched = from; hasOwnBreak(); await new Promise((done) => setTimeout(done, SEARCH_MS))) {
    const hit = await search(Math.min(searched, session.status.last), (reached) => {
      searched = reached;
      return false;
    }).catch(() => null);
    // The reply can be ahead of the status, which would take a cursor beyond its end for the present.
    if (!hit || hit.shown > session.status.last || !hasOwnBreak()) continue;
    hold(hit.shown);
    announce(hit);
    // Going back to live begins a new search, from the present, however soon it comes.
    break;
  }
  searched = null;
}

/** @param {Status | null} old */
function followWorldsBreak(old) {
  const { hit, has_clock: hasClock, paused, last } = session.status;
  if (!hit || JSON.stringify(hit) === knownHit) return;
  // A served world pauses a moment after its hit.
  const isThere = hasClock ? paused && last - hit.shown <= 1 : old !== null && time.cursor === null;
  if (!isThere && hasClock && last - hit.shown <= 1) return;
  knownHit = JSON.stringify(hit);
  if (!isThere) return;
  if (!hasClock) hold(Math.min(hit.shown, last));
  announce(hit);
}

onWorld(() => {
  goLive();
  time.breakpoint = null;
});

onStatus((old) => {
  const { status } = session;
  if (time.cursor !== null) time.cursor = time.cursor > status.last ? null : Math.max(time.cursor, status.first);
  if (!status.can_order) {
    if (searched === null && hasOwnBreak()) searchLive(old?.last ?? status.last);
    return;
  }
  if (JSON.stringify(status.break) !== JSON.stringify(old?.break)) time.breakpoint = status.break ?? null;
  followWorldsBreak(old);
});
