// Reads files: by `fetch`, from Node's disk, or at once in the middle of a step.

/**
 * @typedef {(loaded: { url: string, bytes: number, total: number }) => void} Progress
 *   Told of each file as it comes. `total` is 0 while it is not known.
 * @typedef {{ onProgress?: Progress, signal?: AbortSignal }} LoadOptions
 * @typedef {Uint8Array | ArrayBuffer | string} Contents
 */

/** @type {any} Absent in a browser. It is not imported, so that bundlers leave it alone. */
const node = /** @type {any} */ (globalThis).process?.getBuiltinModule;
const encoder = new TextEncoder();

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {Contents} contents */
export function bytesOf(contents) {
  if (typeof contents === 'string') return encoder.encode(contents);
  if (ArrayBuffer.isView(contents)) return new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
  if (contents instanceof ArrayBuffer) return new Uint8Array(contents);
  throw new TypeError(`expected bytes or a string, and got ${contents}`);
}

/** In Node, a string with no scheme is a path. @param {string | URL} place */
export function urlOf(place) {
  if (node && typeof place === 'string' && !/^\w{2,}:/.test(place)) {
    return /** @type {URL} */ (node('node:url').pathToFileURL(place));
  }
  return new URL(place, globalThis.document?.baseURI ?? globalThis.location?.href);
}

/** @param {URL} url */
export const isOnDisk = (url) => Boolean(node) && url.protocol === 'file:';

/** @param {URL} url @param {number} status @param {string | null} type */
function check(url, status, type) {
  if (status < 200 || status > 299) {
    throw Object.assign(new Error(`the server answered ${status} for ${url}`), { status });
  }
  // Many servers answer for a missing file with their front page.
  if (type?.startsWith('text/html')) throw new Error(`the server has a web page in place of ${url}`);
}

/** @param {URL} url @param {LoadOptions & { headers?: HeadersInit }} options @returns {Promise<Uint8Array>} */
export async function download(url, { onProgress, signal, headers } = {}) {
  if (isOnDisk(url)) return readNow(url);
  const response = await fetch(url, { signal, headers });
  check(url, response.status, response.headers.get('content-type'));
  // The length of a compressed body says nothing of the file's.
  const total = response.headers.has('content-encoding') ? 0 : Number(response.headers.get('content-length'));
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, stream) {
      bytes += chunk.length;
      onProgress?.({ url: url.href, bytes, total });
      stream.enqueue(chunk);
    },
  });
  const whole = new Uint8Array(await new Response(response.body?.pipeThrough(counter)).arrayBuffer());
  onProgress?.({ url: url.href, bytes, total: bytes });
  return whole;
}

/** A step cannot wait for a promise, and must not go otherwise than on other hosts. @param {URL} url */
export function readNow(url) {
  if (isOnDisk(url)) return /** @type {Uint8Array} */ (node('node:fs').readFileSync(url));
  if (!globalThis.XMLHttpRequest) throw new Error(`Node cannot fetch ${url} within a step; preload it`);
  const request = new XMLHttpRequest();
  request.open('GET', url, false);
  // A page's blocking request gives only text, and this encoding has one character for each byte.
  request.overrideMimeType('text/plain; charset=x-user-defined');
  request.send();
  check(url, request.status, request.getResponseHeader('content-type'));
  return Uint8Array.from(request.responseText, (letter) => letter.charCodeAt(0));
}

/** Its failure becomes an event, which must read as on other hosts. @param {URL} url */
function readInStep(url) {
  try {
    return readNow(url);
  } catch (error) {
    const { code, status } = /** @type {{ code?: string, status?: number }} */ (error);
    throw code === 'ENOENT' || status === 404 ? new Error('there is no such file') : error;
  }
}

/** The files beside a scene file. What has not been fetched is noted while it compiles, and read at once later. */
export class Folder {
  /** @type {Map<string, Uint8Array | Error>} */
  #fetched = new Map();
  /** @type {Set<string> | null} */
  #wanted = null;
  #base;

  /** @param {URL} base */
  constructor(base) {
    this.#base = base;
  }

  /** @param {string} path */
  #urlOf(path) {
    return new URL(`./${path.split('/').map(encodeURIComponent).join('/')}`, this.#base);
  }

  /** @param {string} path */
  read(path) {
    const file = this.#fetched.get(path);
    if (file instanceof Error) throw file;
    if (file) return file;
    if (!this.#wanted) return readInStep(this.#urlOf(path));
    if (isOnDisk(this.#base)) return readNow(this.#urlOf(path));
    this.#wanted.add(path);
    throw new Error('it has not been fetched yet');
  }

  /**
   * Runs `work` until it asks for no file that has not been fetched, and gives its last outcome.
   * @template T @param {() => T} work @param {LoadOptions} options
   * @param {Map<string, Uint8Array | Error>} fetched Gets the files, so that another try need not fetch them again.
   * @returns {Promise<T>}
   */
  async supply(work, options, fetched = new Map()) {
    for (;;) {
      /** @type {Set<string>} */
      const wanted = new Set();
      [this.#fetched, this.#wanted] = [fetched, wanted];
      try {
        return work();
      } catch (error) {
        if (!wanted.size) throw error;
      } finally {
        [this.#fetched, this.#wanted] = [new Map(), null];
      }
      const get = (/** @type {string} */ path) => download(this.#urlOf(path), options).catch((error) => error);
      await Promise.all([...wanted].map(async (path) => fetched.set(path, await get(path))));
      options.signal?.throwIfAborted();
    }
  }
}
