// The time cursor. At the present it drives the world's clock if it may; anywhere else it moves by itself.

import { ask } from './client.js';
import { redraw } from './dom.js';
import { clamp, count } from './format.js';
import { complain, notices, notify } from './notice.js';
import { onStatus, onWorld, refresh, session, tickRate } from './session.js';
import { explainEvent } from './ui.js';

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];
const FRAME_MS = 50;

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
let hasOpened = false;

export const shownTick = () => time.cursor ?? session.status.last;
export const drivesClock = () => time.cursor === null && session.status.has_clock && session.status.can_order;
export const isRunning = () => (time.cursor === null ? !session.status.paused : playback !== null);
export const speed = () => (drivesClock() ? session.status.speed : time.speed);

/** Orders go one at a time, to keep their order. @param {string} kind @param {object} order */
function give(kind, order) {
  orders = orders.then(() => ask(kind, order)).then(refresh, complain);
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
  seek(cue.tick + 1);
  explainEvent(cue);
}

/** @param {Cue} hit */
function announce(hit) {
  explainEvent(hit);
  notify({ text: `Break in step ${count(hit.tick)}: ${hit.subject} · ${hit.text}`, tone: 'warn', stays: true });
}

/**
 * Looks for the breakpoint's next event, while `goesOn` says to.
 * @param {number} tick @param {(searched: number) => boolean} goesOn @returns {Promise<Cue | null>}
 */
async function search(tick, goesOn) {
  while (time.breakpoint && tick < session.status.last) {
    const { hit, searched } = await ask('next', { tick, on: time.breakpoint });
    if (hit || !goesOn(searched) || searched <= tick) return hit;
    tick = searched;
  }
  return null;
}

export async function findNext() {
  const [{ cursor }, { last }] = [time, session.status];
  const goesOn = (/** @type {number} */ searched) => searched < last && time.cursor === cursor;
  const hit = await search(cursor ?? session.status.first, goesOn).catch(complain);
  if (hit === undefined || time.cursor !== cursor) return;
  if (!hit) return notify({ text: 'There is no such event from here on.' });
  seek(hit.tick + 1);
  announce(hit);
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
      own.hit = await search(own.clear, (searched) => {
        own.clear = searched;
        return false;
      });
    } catch (error) {
      if (playback === own) hold(time.cursor);
      complain(/** @type {Error} */ (error));
    }
    if (own.hit) own.clear = own.hit.tick + 1;
    isSearching = false;
  };
  /** @type {NonNullable<typeof playback>} */
  const own = { timer: setInterval(advance, FRAME_MS), clear: from, hit: null };
  playback = own;
}

export function togglePlay() {
  const { status } = session;
  if (notices.shown?.stays) notify(null);
  if (drivesClock()) give('clock', { paused: (status.paused = !status.paused) });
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
  if (drivesClock()) give('clock', { speed: (session.status.speed = speed) });
  else time.speed = speed;
}

/** @param {Breakpoint | null} on */
export function setBreakpoint(on) {
  time.breakpoint = on;
  if (session.status.can_order) give('break', { on });
  if (playback) play(shownTick());
}

/** Goes to the tick that the address names, as in `#tick=120`. */
export function adoptTick() {
  const tick = new URLSearchParams(location.hash.slice(1)).get('tick');
  if (tick && /^\d+$/.test(tick) && session.link === 'open') seek(Number(tick));
}

onWorld(() => {
  goLive();
  time.breakpoint = null;
});

onStatus((old) => {
  const { status } = session;
  if (!hasOpened) adoptTick();
  hasOpened = true;
  const differs = (/** @type {'break' | 'hit'} */ key) => JSON.stringify(status[key]) !== JSON.stringify(old?.[key]);
  if (time.cursor !== null) time.cursor = time.cursor > status.last ? null : Math.max(time.cursor, status.first);
  if (status.can_order && differs('break')) time.breakpoint = status.break ?? null;
  if (!status.hit || !differs('hit')) return;
  if (status.has_clock) {
    if (old || (status.paused && status.last === status.hit.tick + 1)) announce(status.hit);
  } else if (old && time.cursor === null) {
    hold(Math.min(status.hit.tick + 1, status.last));
    announce(status.hit);
  }
});
