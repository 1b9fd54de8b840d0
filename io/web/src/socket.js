// The connection of a predicting client. It connects again by itself, and fetches the world's files.

import { InvalidError } from './errors.js';
import { download, messageOf } from './files.js';

/** What the module is told, as in `io/c/src/web/host.rs`. */
const [OPENED, TEXT, BINARY, CLOSED, ENDED] = [1, 2, 3, 4, 5];
/** Messages that may wait for the game, which takes none while its tab is hidden. */
const INBOX = 4096;
const [CONNECT_MS, SILENCE_MS, FIRST_RETRY_MS, LAST_RETRY_MS] = [10_000, 15_000, 20, 2000];
/** How often a file that was asked for too soon is asked for again, and how long after. */
const [FILE_TRIES, FILE_RETRY_MS] = [40, 250];

/** @param {number} ms */
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** The URL of the world at `HOST:PORT/WORLD`, which means TLS unless the host is loopback. @param {string} address */
function worldUrl(address) {
  const [, scheme, rest] = /^(?:(\w+):\/\/)?(.*)$/s.exec(address) ?? [];
  const url = URL.parse(`http://${rest}`);
  const world = url?.pathname.replace(/^\/v1\/worlds(\/.*?)(\/stream)?\/?$/, '$1').replace(/^\/|\/$/g, '');
  if (!url || !world || !/^((ws|http)s?)?$/i.test(scheme ?? '')) {
    throw new InvalidError(`cannot connect to ${address}; write it as \`HOST:PORT/WORLD\`, or as the world's URL`);
  }
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  const isSecure = scheme ? /^(wss|https)$/i.test(scheme) : !isLoopback;
  return `http${isSecure ? 's' : ''}://${rest.split('/')[0]}/v1/worlds/${world}`;
}

export class Socket {
  /** @type {{ kind: number, contents: import('./files.js').Contents, time: number, socket?: WebSocket }[]} */
  #inbox = [];
  /** @type {WebSocket | undefined} The last whose opening the module has heard of. It writes for no other. */
  #known;
  /** @type {Map<string, Uint8Array | Error | undefined>} The files of the last snapshot, by their hashes. */
  #files = new Map();
  #closing = new AbortController();
  /** When something was first sent that nothing has come since, or 0. */
  #asked = 0;
  /** Gives the present connection up. @type {(reason: string) => void} */
  #drop = () => {};
  #url;
  #query;
  #onProgress;

  /** @param {string} address @param {{ token?: string, player?: number } & import('./files.js').LoadOptions} options */
  constructor(address, { token, player = 0, onProgress }) {
    this.token = token;
    this.#url = worldUrl(address);
    this.#query = `stream?mode=replica&encoding=binary&player=${player}`;
    this.#onProgress = onProgress;
    this.#keep(address);
  }

  /** @returns {Record<string, string>} */
  get #headers() {
    return this.token === undefined ? {} : { Authorization: `Bearer ${this.token}` };
  }

  /** @param {number} kind @param {import('./files.js').Contents} contents @param {WebSocket} [socket] */
  #deliver(kind, contents, socket) {
    this.#inbox.push({ kind, contents, time: performance.now(), socket });
  }

  /** Gives the reason why a connection has ended, or null if it never began. @returns {Promise<string | null>} */
  #converse() {
    const token = this.token === undefined ? '' : `&token=${encodeURIComponent(this.token)}`;
    const socket = new WebSocket(`${this.#url.replace('http', 'ws')}/${this.#query}${token}`);
    socket.binaryType = 'arraybuffer';
    return new Promise((ended) => {
      let isOpen = false;
      const patience = setTimeout(() => this.#drop(''), CONNECT_MS);
      this.#drop = (reason) => {
        clearTimeout(patience);
        socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
        socket.close();
        ended(isOpen ? reason : null);
      };
      socket.onopen = () => {
        clearTimeout(patience);
        isOpen = true;
        this.#asked = 0;
        this.#deliver(OPENED, '', socket);
      };
      socket.onmessage = ({ data }) => {
        this.#asked = 0;
        if (this.#inbox.length < INBOX) this.#deliver(typeof data === 'string' ? TEXT : BINARY, data);
        else this.#drop('the game has taken no messages for too long');
      };
      socket.onclose = ({ reason }) => this.#drop(reason || 'the connection was closed');
      socket.onerror = () => this.#drop('the connection has failed');
    });
  }

  /** A WebSocket never says why it was refused, but a plain request for the same URL does. */
  async #diagnose() {
    try {
      const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(CONNECT_MS)]);
      const response = await fetch(`${this.#url}/${this.#query}`, { headers: this.#headers, signal });
      const { status } = response;
      const { message = `the server answered ${status}` } = await response.json().catch(() => ({}));
      if (status === 400) return { why: 'no WebSocket gets through; have any proxy pass them on', isFinal: false };
      return { why: String(message), isFinal: status > 400 && status < 500 && status !== 429 };
    } catch (error) {
      const origin = globalThis.location ? `, with \`--allow-origin ${location.origin}\`` : '';
      return { why: `${messageOf(error)}; check that \`cuework serve\` is running there${origin}`, isFinal: false };
    }
  }

  /** @param {string} address */
  async #keep(address) {
    let [wait, hasOpened] = [FIRST_RETRY_MS, false];
    while (!this.#closing.signal.aborted) {
      const began = performance.now();
      /** @type {string | null} */
      let reason;
      try {
        reason = await this.#converse();
      } catch (error) {
        return this.#deliver(ENDED, `cannot connect to ${address}: ${messageOf(error)}`);
      }
      if (reason === null) {
        const { why, isFinal } = await this.#diagnose();
        if (isFinal || !hasOpened) return this.#deliver(ENDED, `cannot connect to ${address}: ${why}`);
      } else {
        hasOpened = true;
        this.#deliver(CLOSED, reason);
      }
      wait = Math.max(Math.min(2 * wait, LAST_RETRY_MS) - (performance.now() - began), FIRST_RETRY_MS);
      do await sleep(wait);
      while (this.#inbox.length >= INBOX && !this.#closing.signal.aborted);
    }
  }

  /** @param {string | Uint8Array<ArrayBuffer>} packet */
  send(packet) {
    if (this.#known?.readyState !== WebSocket.OPEN) return;
    this.#asked ||= performance.now();
    if (performance.now() - this.#asked > SILENCE_MS) this.#drop('the server has gone silent');
    else this.#known.send(packet);
  }

  receive() {
    const news = this.#inbox.shift();
    this.#known = news?.socket ?? this.#known;
    return news;
  }

  /** @param {string} hash */
  async #fetch(hash) {
    const options = { headers: this.#headers, signal: this.#closing.signal, onProgress: this.#onProgress };
    const url = new URL(`${this.#url}/files/${encodeURIComponent(hash)}`);
    for (let tries = 1; ; tries++) {
      const file = await download(url, options).catch((error) => error);
      if (file.status !== 429 || tries === FILE_TRIES) return this.#files.has(hash) && this.#files.set(hash, file);
      await sleep(FILE_RETRY_MS);
    }
  }

  /** Whether each of these files has come or failed. It fetches them, and forgets others. @param {string[]} hashes */
  hasFetched(hashes) {
    const missing = hashes.filter((hash) => !this.#files.has(hash));
    this.#files = new Map(hashes.map((hash) => [hash, this.#files.get(hash)]));
    missing.forEach((hash) => this.#fetch(hash));
    return hashes.every((hash) => this.#files.get(hash));
  }

  /** @param {string} hash */
  read(hash) {
    const file = this.#files.get(hash);
    if (file instanceof Uint8Array) return file;
    // The next snapshot tries again.
    this.#files.clear();
    throw file ?? new Error('it has not been fetched');
  }

  close() {
    this.#closing.abort();
    this.#drop('');
  }
}
