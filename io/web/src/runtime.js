// The one WebAssembly module, which is Cuework's C library: loading it, calling it, and what it calls.

import { CueworkError, FileError, InvalidError, NetworkError, SceneError, StepError } from './errors.js';
import { bytesOf, download, isOnDisk, messageOf, readNow, urlOf } from './files.js';

/**
 * @typedef {import('./files.js').LoadOptions} LoadOptions
 * @typedef {{ read(path: string): Uint8Array }} Store
 * @typedef {number | bigint | boolean | string | Uint8Array | null} Argument
 */

/** By `CueworkStatus`. */
const ERRORS = [CueworkError, InvalidError, InvalidError, InvalidError, InvalidError, SceneError, FileError, StepError,
  NetworkError];
/** Room for any one result. */
const OUT_BYTES = 1024;
/** WASI's `ENOSYS`. */
const UNSUPPORTED = 52;
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** @type {Promise<void> | undefined} */
let loading;
/** @type {Record<string, any>} */
let module;
/** @type {DataView<ArrayBuffer>} */
let data;
/** @type {Uint8Array} What the module is about to take. */
let pending = new Uint8Array();
/** Why the module has stopped for good, or nothing. */
let fault = '';
/** @type {URL[]} */
let fontUrls = [];
/** @type {Uint8Array[] | undefined} */
let fonts;
/** @type {Promise<void> | undefined} */
let fetchingFonts;
let lacksFonts = false;
/** @type {Map<number, any>} The stores and sockets that the module holds by number. */
const lent = new Map();
let lastLent = 0;

/** The address at which calls leave their results. */
export let out = 0;

/** The module's memory. A view of it ends whenever it grows, so none is kept over a call. */
export function memory() {
  if (data?.buffer !== module.memory.buffer) data = new DataView(module.memory.buffer);
  return data;
}

/** The size of the module's memory, which never shrinks. */
export const memoryBytes = () => (module ? memory().byteLength : 0);
/** @param {number} index A word of the last result. */
export const word = (index = 0) => memory().getUint32(out + 4 * index, true);
/** @param {number} address @param {number} length */
export const bytesAt = (address, length) => new Uint8Array(memory().buffer, address >>> 0, length >>> 0);
/** @param {number} address @param {number} length */
const textOf = (address, length) => decoder.decode(bytesAt(address, length));

/** @param {number} address Of a string that ends in NUL. */
export function textAt(address) {
  const all = new Uint8Array(memory().buffer);
  return decoder.decode(all.subarray(address >>> 0, all.indexOf(0, address >>> 0)));
}

/** Gives the module a store or a socket, until it lets go. @param {object} thing */
export function lend(thing) {
  lent.set(++lastLent, thing);
  return lastLent;
}

/** Leaves what `read` gives for the module, or else why it failed. @param {() => Uint8Array} read */
function offer(read) {
  try {
    pending = read();
    return true;
  } catch (error) {
    pending = bytesOf(messageOf(error));
    return false;
  }
}

/** Fetches the built-in fonts, once. @param {LoadOptions} options */
export function fetchFonts(options = {}) {
  return (fetchingFonts ??= Promise.all(fontUrls.map((url) => download(url, options))).then(
    (files) => void (fonts = files),
    (error) => {
      fetchingFonts = undefined;
      throw new NetworkError(`cannot fetch the built-in fonts: ${messageOf(error)}; serve them, or tell \`init\``);
    },
  ));
}

/**
 * Runs `work`, and again with the built-in fonts if it has failed for want of them.
 * @template T @param {() => T | Promise<T>} work @param {LoadOptions} options
 */
export async function withFonts(work, options) {
  const hadFonts = Boolean(fonts);
  try {
    return await work();
  } catch (error) {
    if (hadFonts || !lacksFonts) throw error;
  }
  await fetchFonts(options);
  return work();
}

/** Has the fonts fetched if a frame has lacked them for its prompt. One failure ends that. */
export function supplyFonts() {
  if (lacksFonts && !fetchingFonts) {
    fetchFonts().catch((error) => {
      fetchingFonts = Promise.reject(error);
      fetchingFonts.catch(console.error);
    });
  }
}

/** @type {Record<string, (...given: any[]) => unknown>} As `io/c/src/web/host.rs` declares them. */
const IMPORTS = {
  pending_length: () => pending.length,
  take_pending(address) {
    bytesAt(address, pending.length).set(pending);
    pending = new Uint8Array();
  },
  release(id) {
    lent.get(id)?.close?.();
    lent.delete(id);
  },
  seconds: () => performance.now() / 1000,
  random: () => Math.random(),
  report_fault: (address, length) => (fault = textOf(address, length)),
  read_file: (id, address, length) => offer(() => lent.get(id).read(textOf(address, length))),
  read_font(index) {
    lacksFonts = !fonts && !isOnDisk(fontUrls[index]);
    return !lacksFonts && offer(() => fonts?.[index] ?? readNow(fontUrls[index]));
  },
  send: (id, address, length, isText) =>
    lent.get(id).send(isText ? textOf(address, length) : bytesAt(address, length).slice()),
  receive(id, age) {
    const news = lent.get(id).receive();
    if (!news) return 0;
    pending = bytesOf(news.contents);
    memory().setFloat64(age >>> 0, (performance.now() - news.time) / 1000, true);
    return news.kind;
  },
  has_fetched: (id, address, length) => lent.get(id).hasFetched(textOf(address, length).split(' ').filter(Boolean)),
};

/** The C library asks for these. Lua seeds its tables by the clock, which changes no result. */
const WASI = new Proxy({}, { get: () => () => UNSUPPORTED });

/**
 * Loads the module. Whatever opens a scene does so by itself, so call this only to choose where it comes from.
 * @param {LoadOptions & { module?: string | URL | BufferSource | WebAssembly.Module, fonts?: string | URL }} options
 *   `fonts` is the folder of the built-in fonts.
 */
export function init(options = {}) {
  return (loading ??= load(options).catch((error) => {
    loading = undefined;
    throw error;
  }));
}

/** @param {NonNullable<Parameters<typeof init>[0]>} options */
async function load(options) {
  // Bundlers find a file only by such a literal.
  fontUrls = [
    new URL('../fonts/DejaVuSans.ttf', import.meta.url),
    new URL('../fonts/DejaVuSans-Bold.ttf', import.meta.url),
    new URL('../fonts/DejaVuSans-Oblique.ttf', import.meta.url),
    new URL('../fonts/DejaVuSans-BoldOblique.ttf', import.meta.url),
  ];
  if (options.fonts) {
    const folder = urlOf(options.fonts).href.replace(/\/?$/, '/');
    fontUrls = ['', '-Bold', '-Oblique', '-BoldOblique'].map((face) => new URL(`DejaVuSans${face}.ttf`, folder));
  }
  /** @type {any} */
  let source = options.module ?? new URL('../cuework.wasm', import.meta.url);
  if (typeof source === 'string' || source instanceof URL) {
    source = await download(urlOf(source), options).catch((error) => {
      throw new NetworkError(`cannot fetch cuework.wasm: ${messageOf(error)}; serve it, or give \`init\` its URL`);
    });
  }
  const compiled = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source).catch((error) => {
    const needs = 'it needs Node 24, Chrome 137, Firefox 131, Safari 18.4 or later';
    throw new CueworkError(`cannot compile cuework.wasm: ${messageOf(error)}; ${needs}`);
  });
  module = (await WebAssembly.instantiate(compiled, { cuework: IMPORTS, wasi_snapshot_preview1: WASI })).exports;
  module.cuework_web_start();
  out = module.cuework_web_allocate(OUT_BYTES) >>> 0;
}

/** @param {Argument} argument @param {number[]} copies */
function pass(argument, copies) {
  if (typeof argument !== 'string' && !(argument instanceof Uint8Array)) return argument;
  if (typeof argument === 'string' && argument.includes('\0')) {
    throw new InvalidError(`${JSON.stringify(argument)} has a NUL in it; take that out`);
  }
  const bytes = bytesOf(argument);
  const address = module.cuework_web_allocate(bytes.length + 1) >>> 0;
  if (!address) throw new InvalidError(`there is no memory for ${bytes.length} bytes; give less`);
  copies.push(address);
  bytesAt(address, bytes.length).set(bytes);
  memory().setUint8(address + bytes.length, 0);
  return address;
}

/** Calls `cuework_NAME`, and gives what that returns. @param {string} name @param {Argument[]} given */
export function callRaw(name, ...given) {
  if (!fault) {
    /** @type {number[]} */
    const copies = [];
    try {
      return module[`cuework_${name}`](...given.map((argument) => pass(argument, copies)));
    } catch (error) {
      // Any other error has come before the module was entered.
      if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) throw error;
      fault ||= error.message;
    } finally {
      if (!fault) copies.forEach((address) => module.cuework_web_free(address));
    }
  }
  throw new StepError(`Cuework has a fault: ${fault}; load the page again, and report it`);
}

/** The same for one that gives a status, which is thrown. @param {string} name @param {Argument[]} given */
export function call(name, ...given) {
  const status = callRaw(name, ...given);
  if (!status) return;
  const error = new (ERRORS[status] ?? CueworkError)(textAt(callRaw('last_error')));
  if (error instanceof SceneError) error.faults = JSON.parse(textAt(callRaw('web_faults')));
  throw error;
}

/** Frees what a program has dropped without closing. */
const collector = new FinalizationRegistry((/** @type {[string, bigint]} */ [destroy, id]) => {
  if (!fault) callRaw(destroy, id);
});

/** Something in the module, which is freed by `close` or when it is collected. */
export class Handle {
  #id;
  #destroy;

  /** Takes the id that the last call has left. @param {string} destroy */
  constructor(destroy) {
    this.#id = memory().getBigUint64(out, true);
    this.#destroy = destroy;
    collector.register(this, [destroy, this.#id], this);
  }

  get id() {
    if (!this.#id) throw new InvalidError('this has been closed; make a new one');
    return this.#id;
  }

  close() {
    const id = this.#id;
    this.#id = 0n;
    if (collector.unregister(this)) call(this.#destroy, id);
  }
}
