// The page's WebSocket. It tells the server what is on the screen, and is sent those answers as they change.

import { Refusal, client, request, token } from './client.js';
import { afterDrawing } from './dom.js';

const PATH = '/dashboard/stream';
/** The server says something every second. */
const SILENCE_MS = 3000;

/**
 * @typedef {(serial: number, value: any, error: Refusal | null) => void} Listener
 * @typedef {{world: string, worlds: string[] | null, status?: Status & {about?: About},
 *   trouble?: {status: number, message: string}}} Report
 */

/** @type {WebSocket | null} */
let socket = null;
/** By feed: the questions of the drawing that is under way, and of the last. @type {Props[]} */
let [wanted, shown] = [{}, {}];
/** @type {Map<number, Listener>} */
const listeners = new Map();
let said = '';

/**
 * Keeps a question standing until a drawing of the page leaves it out.
 * @param {number} feed @param {number} serial @param {Props} question @param {Listener} listener
 */
export function watch(feed, serial, question, listener) {
  wanted[feed] = [serial, question];
  listeners.set(feed, listener);
}

/** Says what is on the screen, if that is new or `anyway`. The server then looks at the world at once. */
export function announce(anyway = false) {
  const text = JSON.stringify({ world: client.world, questions: shown });
  if (socket?.readyState !== WebSocket.OPEN || (text === said && !anyway)) return;
  said = text;
  socket.send(text);
}

/** A copy with `value` at `path`, which shares all else. @param {any} old @param {(string | number)[]} path */
function changed(old, [key, ...rest] = [], /** @type {unknown} */ value) {
  if (key === undefined) return value;
  /** @type {unknown} */
  const inner = changed(old[key], rest, value);
  return Array.isArray(old) ? old.with(Number(key), inner) : { ...old, [key]: inner };
}

/** Ends it, as if the server had. */
export let hangUp = () => {};

/** Listens until it is hung up, or fails with a `Refusal`. @param {(report: Report) => void} hear */
export async function listen(hear) {
  await request(PATH, undefined, SILENCE_MS);
  const url = new URL(PATH, location.href.replace(/^http/, 'ws'));
  if (token()) url.searchParams.set('token', token() ?? '');
  const own = (socket = Object.assign(new WebSocket(url), { binaryType: 'arraybuffer' }));
  /** Each feed's last JSON, which changes are made to. @type {Map<number, unknown>} */
  const bases = new Map();
  let [timer, pictures] = [0, Promise.resolve()];
  /** @param {MessageEvent} event */
  const take = ({ data }) => {
    if (data instanceof ArrayBuffer) {
      const [feed, serial] = [0, 4].map((at) => new DataView(data).getUint32(at, true));
      // One after another, to keep their order.
      pictures = pictures.then(() => createImageBitmap(new Blob([data.slice(8)])))
        .then((picture) => listeners.get(feed)?.(serial, picture, null), () => {});
      return;
    }
    const { feed, serial, value, changes, error, ...report } = JSON.parse(data);
    if (feed === undefined) return report.world === client.world && hear(report);
    if (error) return listeners.get(feed)?.(serial, undefined, new Refusal(error.status, error.message));
    const patch = (/** @type {unknown} */ old, /** @type {[string[], unknown]} */ [path, to]) => changed(old, path, to);
    bases.set(feed, changes ? changes.reduce(patch, bases.get(feed)) : value);
    listeners.get(feed)?.(serial, bases.get(feed), null);
  };
  await new Promise((resolve, reject) => {
    const fail = () => reject(new Refusal(0, 'the server does not answer'));
    const wait = () => {
      clearTimeout(timer);
      // What came while the page was busy is read first.
      timer = setTimeout(() => (timer = setTimeout(fail, 100)), SILENCE_MS);
    };
    hangUp = () => resolve(null);
    Object.assign(own, { onopen: () => announce(true), onclose: fail });
    own.onmessage = (event) => {
      wait();
      take(event);
    };
    wait();
  }).finally(() => {
    clearTimeout(timer);
    own.onmessage = null;
    own.close();
  });
}

afterDrawing(() => {
  [shown, wanted] = [wanted, {}];
  announce();
});
