// One world: the page's own, a served one that it predicts, or a log that it replays.

import { InvalidError } from './errors.js';
import { bytesOf } from './files.js';
import { copy, copyList, readFrame } from './frame.js';
import { Glyph, GlyphShape, Pose } from './records.js';
import { Handle, call, callRaw, fetchFonts, init, lend, memory, out, textAt, word } from './runtime.js';
import { idOf, takeScene } from './scene.js';
import { Socket, sleep } from './socket.js';

/**
 * @typedef {{ cmd: string, [field: string]: unknown }} Command As in docs/commands.md.
 * @typedef {{ tick: number, event: string, object?: string, identity?: string,
 *   certainty?: 'predicted' | 'confirmed' | 'retracted', [field: string]: any }} Event
 *   Only a predicting client's have a `certainty`.
 * @typedef {{ ping: number, lead: number, rollbacks: number, corrections: number, lateInputs: number,
 *   mismatches: number, player: number | null, isSynced: boolean, isPaused: boolean }} Connection
 * @typedef {import('./files.js').LoadOptions} LoadOptions
 * @typedef {import('./scene.js').Scene} Scene
 */

/** In place of a scene: the last call has made the simulation. */
const MADE = /** @type {any} */ (Symbol());
const JOIN_POLL_MS = 5;
/** @type {WeakMap<Snapshot, Handle>} */
const snapshots = new WeakMap();

const count = (offset = 0) => Number(memory().getBigUint64(out + offset, true));
const json = () => JSON.parse(textAt(word()));
const floats = (/** @type {number} */ each) => new Float32Array(copy(word(0), 4 * each * word(1)));

/** @param {Command | string} command */
function encode(command) {
  if (typeof command === 'string') return command;
  return JSON.stringify(command ?? null, (key, value) => {
    // JSON would write null, which most fields take for "not given".
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new InvalidError(`\`${key}\` of \`${command.cmd}\` is ${value}; give a finite number`);
    }
    return ArrayBuffer.isView(value) ? Array.from(/** @type {Float32Array} */ (value)) : value;
  });
}

/** A simulation between two steps, in memory. */
export class Snapshot {
  /** Frees it now, rather than when it is collected. */
  close() {
    snapshots.get(this)?.close();
  }
}

/** One running world. */
export class Simulation {
  #handle;
  /** @type {Socket | undefined} */
  #socket;
  /** @type {Uint8Array[]} What has been taken of the log. */
  #log = [];

  /** A world at tick 0. @param {Scene} scene */
  constructor(scene) {
    if (scene !== MADE) call('create', idOf(scene), 1, out);
    this.#handle = new Handle('destroy');
  }

  /**
   * Joins a served world, at `HOST:PORT/WORLD` or its URL, and predicts it. Call `advance` in each frame.
   * @param {string} address @param {{ token?: string, player?: number } & LoadOptions} options
   */
  static async connect(address, options = {}) {
    await init(options);
    // The server may bring a scene with text at any moment.
    await fetchFonts(options);
    const socket = new Socket(address, options);
    call('web_join', address, lend(socket), options.player ?? 0, out);
    const joining = new Handle('web_join_destroy');
    try {
      for (;;) {
        options.signal?.throwIfAborted();
        call('web_join_poll', joining.id, out);
        if (count()) break;
        await sleep(JOIN_POLL_MS);
      }
      const joined = new Simulation(MADE);
      joined.#socket = socket;
      return joined;
    } finally {
      joining.close();
    }
  }

  /**
   * Plays a log, which holds its scene. Each step is checked against the log's hashes, and throws if it differs.
   * @param {Uint8Array | ArrayBuffer} log @param {LoadOptions} options
   */
  static async replay(log, options = {}) {
    await init(options);
    const bytes = bytesOf(log);
    // A reload in the log may bring a scene with text.
    await fetchFonts(options);
    call('replay', bytes, bytes.length, out);
    return new Simulation(MADE);
  }

  /** @param {string} name @param {import('./runtime.js').Argument[]} given */
  #call(name, ...given) {
    call(name, this.#handle.id, ...given);
  }

  /** Queues a command for the next step, which may answer `command_failed`. @param {Command | string} command */
  submit(command) {
    this.#call('submit', encode(command));
  }

  /** Answers a read, such as a `query` or a `raycast`, at once. @param {Command | string} command @returns {any} */
  read(command) {
    this.#call('read', encode(command), out);
    return json();
  }

  /** Takes one step. */
  step() {
    this.#call('step');
  }

  /** Takes the steps that `seconds` covers, and gives the share of one that is left over. @param {number} seconds */
  advance(seconds, maxSteps = 8) {
    this.#call('advance', seconds, maxSteps, out);
    return memory().getFloat32(out, true);
  }

  /** Takes the events since the last call. They pile up until they are taken. @returns {Event[]} */
  events() {
    this.#call('web_events', out);
    return json();
  }

  /** The number of steps taken. */
  get tick() {
    this.#call('tick', out);
    return count();
  }

  /** Whether nothing but loops would go on moving without another command. */
  get isSettled() {
    this.#call('is_settled', out);
    return memory().getUint8(out) === 1;
  }

  /** The scene that it runs now. */
  get scene() {
    this.#call('scene', out);
    return takeScene();
  }

  /** A hash of all state that can affect a later step, in hexadecimal. A predicting client gives the confirmed one. */
  hash() {
    this.#call('hash', out);
    return memory().getBigUint64(out, true).toString(16).padStart(16, '0');
  }

  /** What has changed of all that is drawn. @param {number} alpha @param {import('./frame.js').Viewport} viewport */
  frame(alpha, viewport) {
    return readFrame(this.#handle.id, alpha, viewport);
  }

  /** The poses of the nodes that have changed since the last call or frame. */
  poses(alpha = 1) {
    this.#call('poses', alpha, out, out + 4);
    return copyList(Pose, word(0), word(1));
  }

  /** The id that a node has in poses and frames. @param {string} object */
  nodeId(object, node = 'Root') {
    this.#call('node_id', object, node, out);
    return word();
  }

  /** @param {number} id */
  nodeName(id) {
    this.#call('node_name', id, out, out + 4);
    return { object: textAt(word(0)), node: textAt(word(1)) };
  }

  /** A column-major matrix for each joint of a node's glTF mesh. @param {number} id */
  joints(id, alpha = 1) {
    this.#call('joints', id, alpha, out, out + 4);
    return floats(16);
  }

  /** That mesh's morph weights. @param {number} id */
  morphs(id) {
    this.#call('morphs', id, out, out + 4);
    return floats(1);
  }

  /** That mesh's vertices in the node's space: morphed, skinned and bulged. @param {number} id */
  vertices(id) {
    this.#call('vertices', id, out, out + 4);
    return floats(3);
  }

  /** A text's glyphs as they stand, and the outlines that draw them. @param {string} name */
  text(name) {
    this.#call('text_id', name, out);
    const id = word();
    this.#call('glyphs', id, out, out + 4);
    const glyphs = copyList(Glyph, word(0), word(1));
    this.#call('glyph_shapes', id, out, out + 4);
    return { glyphs, shapes: copyList(GlyphShape, word(0), word(1)) };
  }

  /** The voices that are playing. @returns {any[]} */
  voices() {
    this.#call('voices', out);
    return json();
  }

  /** Takes the sound of the steps since the last call: left and right in turn, at 48 kHz. */
  mix() {
    this.#call('web_mix', out, out + 4);
    return floats(1);
  }

  /** Has texts, labels and hints given in the nearest language, or with null the default. @param {string | null} tag */
  setLocale(tag) {
    this.#call('set_locale', tag ?? null);
  }

  /** Turns `action_tick` events on or off for the objects whose names fit. @param {string} objects */
  subscribeActionTicks(objects, on = true) {
    this.#call('subscribe_action_ticks', objects, on);
  }

  /** Copies the state, without the commands that are queued. */
  snapshot() {
    this.#call('snapshot', out);
    const snapshot = new Snapshot();
    snapshots.set(snapshot, new Handle('snapshot_destroy'));
    return snapshot;
  }

  /** Goes back, or on, to a snapshot of the same scene. @param {Snapshot} snapshot */
  restore(snapshot) {
    this.#call('restore', snapshots.get(snapshot)?.id ?? 0n);
  }

  /** Makes a restore a retry rather than a rollback: the steps to come give all their events, and retract none. */
  forgetFuture() {
    this.#call('forget_future');
  }

  /** A save, as `cuework run --save` writes it. */
  save() {
    this.#call('save_bytes', out, out + 4);
    return new Uint8Array(copy(word(0), word(1)));
  }

  /** Resumes from a save. One that is refused changes nothing. @param {Uint8Array | ArrayBuffer} save */
  load(save, { allowStateLoss = false } = {}) {
    const bytes = bytesOf(save);
    this.#call('allow_state_loss', allowStateLoss);
    this.#call('load_bytes', bytes, bytes.length);
  }

  /** Swaps in an edited scene, and carries the state over by name. @param {Scene} scene */
  reloadScene(scene) {
    this.#call('reload_scene', idOf(scene));
  }

  /** Logs everything from now on, in memory. It forgets any earlier log. */
  record() {
    this.#call('record_in_memory');
    this.#log = [];
  }

  /** Ends the log, and gives it. */
  stopRecording() {
    this.#call('stop_recording');
    const log = this.log();
    this.#log = [];
    return log;
  }

  /** The log so far, while the recording goes on. It replays, but has no index. */
  log() {
    this.#call('take_log', out, out + 4);
    this.#log.push(new Uint8Array(copy(word(0), word(1))));
    const whole = new Uint8Array(this.#log.reduce((sum, piece) => sum + piece.length, 0));
    this.#log.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
    return whole;
  }

  /** For a replay: the steps that are left, and whether its hashes are checked, which another version's are not. */
  get playback() {
    this.#call('playback', out);
    return { stepsLeft: count(), isChecked: memory().getUint8(out + 8) === 1 };
  }

  /** How a predicting client is doing. `ping` is in seconds. @returns {Connection} */
  get connection() {
    this.#call('connection', out);
    const [lead, rollbacks, corrections, lateInputs, mismatches] = [8, 16, 24, 32, 40].map(count);
    const [ping, player] = [memory().getFloat64(out, true), memory().getInt32(out + 48, true)];
    const [isSynced, isPaused] = [52, 53].map((offset) => memory().getUint8(out + offset) === 1);
    const own = player < 0 ? null : player;
    return { ping, lead, rollbacks, corrections, lateInputs, mismatches, player: own, isSynced, isPaused };
  }

  /** Takes a predicting client's welcomes, refusals, answers, lost connections and news of players. @returns {any[]} */
  messages() {
    this.#call('messages', out);
    return json();
  }

  /** Goes on with another token for the same rights, and gives the `number` of its answer. @param {string} token */
  renewToken(token) {
    this.#call('renew_token', token, out);
    if (this.#socket) this.#socket.token = token;
    return count();
  }

  /** Frees it, and ends its connection. */
  close() {
    this.#handle.close();
  }
}

/** The name that `key` takes for a `KeyboardEvent`'s `code`, such as `W` for `KeyW`, or "". @param {string} code */
export const keyName = (code) => textAt(callRaw('web_key_name', code));
