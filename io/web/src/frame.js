// Asks the module for a frame, and copies its lists out.

import { InvalidError } from './errors.js';
import { List } from './list.js';
import { Frame, FrameInfo, OVERLAYS } from './records.js';
import { call, memory, out, supplyFonts, word } from './runtime.js';

/**
 * @typedef {object} Viewport
 * @property {[number, number]} size Width and height, in pixels.
 * @property {number} [density] Pixels to one of a text on the screen. Default: 1.
 * @property {number} [player] Whose camera and prompt. A predicting client takes its own.
 * @property {{ position: ArrayLike<number>, rotation: ArrayLike<number>, fov: number }} [camera] Default: the scene's.
 * @property {(keyof typeof OVERLAYS)[]} [overlays]
 */

/** @type {Map<unknown, List<any>>} Most lists of most frames are empty, and share these. */
const EMPTY = new Map();

/** @param {number} address @param {number} bytes */
export const copy = (address, bytes) => memory().buffer.slice(address, address + bytes);

/**
 * @template T @param {{ WORDS: number, new (list: List<any>, at: number): T }} Kind
 * @param {number} address @param {number} count @returns {List<T>}
 */
export function copyList(Kind, address, count) {
  const list = (count ? undefined : EMPTY.get(Kind)) ?? new List(Kind, copy(address, 4 * Kind.WORDS * count));
  if (!count) EMPTY.set(Kind, list);
  return list;
}

/** @param {keyof typeof OVERLAYS} name */
function bitOf(name) {
  if (Object.hasOwn(OVERLAYS, name)) return OVERLAYS[name];
  throw new InvalidError(`there is no overlay \`${name}\`; there are ${Object.keys(OVERLAYS).join(', ')}`);
}

/** A `CueworkViewport`. @param {Viewport} viewport */
function encode({ size, density = 1, player = 0, camera, overlays = [] }) {
  const words = new Uint32Array(14);
  const floats = new Float32Array(words.buffer);
  words.set([size[0], size[1], 0, player, overlays.reduce((all, name) => all | bitOf(name), 0)]);
  floats[2] = density;
  if (camera) floats.set([...Array.from(camera.position), ...Array.from(camera.rotation), camera.fov], 6);
  return new Uint8Array(words.buffer);
}

/** @param {bigint} simulation @param {number} alpha @param {Viewport} viewport */
export function readFrame(simulation, alpha, viewport) {
  call('frame', simulation, alpha, encode(viewport), out);
  supplyFonts();
  let at = FrameInfo.WORDS;
  return new Frame(
    new FrameInfo(copyList(FrameInfo, out, 1), 0),
    (Kind) => copyList(Kind, word(at++), word(at++)),
    (bytes) => copy(word(at++), bytes * word(at++)),
  );
}
