// A compiled scene.

import { InvalidError } from './errors.js';
import { Folder, bytesOf, urlOf } from './files.js';
import { Handle, bytesAt, call, init, lend, out, textAt, withFonts, word } from './runtime.js';

/**
 * @typedef {import('./files.js').Contents} Contents
 * @typedef {import('./files.js').LoadOptions} LoadOptions
 */

/** @type {WeakMap<Scene, Handle>} */
const handles = new WeakMap();

/** @param {Scene} scene */
export function idOf(scene) {
  const handle = handles.get(scene);
  if (!handle) throw new InvalidError(`${scene} is no scene; give what \`await Scene.open(url)\` gives`);
  return handle.id;
}

/** The scene that the last call has left. @param {Folder} [folder] @returns {Scene} */
export const takeScene = (folder) => new /** @type {any} */ (Scene)(folder);

/** @param {string} entry @param {import('./runtime.js').Store} store @param {Folder} [folder] */
function compile(entry, store, folder) {
  call('web_scene_read', entry, lend(store), out);
  return takeScene(folder);
}

/** A scene that has been read, checked and compiled. Any number of simulations can share it. */
export class Scene {
  #folder;

  /** @private @param {Folder} [folder] */
  constructor(folder) {
    handles.set(this, new Handle('scene_destroy'));
    this.#folder = folder;
    call('web_scene_facts', idOf(this), out);
    const facts = JSON.parse(textAt(word()));
    /** @type {string} */
    this.name = facts.name;
    /** @type {number} Steps a second. */
    this.tickRate = facts.tick_rate;
    /** @type {string[]} What it was read from, relative to the scene file's folder. */
    this.files = facts.files;
    /** @type {string[]} The default comes first. */
    this.locales = facts.locales;
    /** @type {import('./errors.js').Fault[]} What `cuework check` would warn of. */
    this.warnings = facts.warnings;
  }

  /**
   * Fetches a TOML or JSON scene file, and the files that it names. In Node it may be a path.
   * @param {string | URL} place @param {LoadOptions} options
   */
  static async open(place, options = {}) {
    await init(options);
    const url = urlOf(place);
    const [folder, entry] = [new Folder(url), decodeURIComponent(url.pathname.replace(/.*\//, ''))];
    const fetched = new Map();
    return withFonts(() => folder.supply(() => compile(entry, folder, folder), options, fetched), options);
  }

  /**
   * Compiles the scene file `entry` from files that are at hand, by their paths. It keeps them, for sounds and reloads.
   * @param {string} entry @param {Map<string, Contents> | Record<string, Contents>} files @param {LoadOptions} options
   */
  static async fromFiles(entry, files, options = {}) {
    await init(options);
    const known = files instanceof Map ? files : new Map(Object.entries(files));
    const read = (/** @type {string} */ path) => {
      const file = known.get(path);
      if (file === undefined) throw new Error('it is not among the files that were given');
      return bytesOf(file);
    };
    return withFonts(() => compile(entry, { read }), options);
  }

  /** Compiles TOML or JSON that names no other file. @param {Contents} text */
  static fromText(text) {
    return Scene.fromFiles('scene.toml', { 'scene.toml': text });
  }

  /** Compiles an object with the shape of a scene file. @param {object} data */
  static fromData(data) {
    return Scene.fromFiles('scene.json', { 'scene.json': JSON.stringify(data, null, 2) });
  }

  /** Fetches and decodes a sound that `play_sound` will name, so that no step waits for it. @param {string} path */
  async preloadSound(path) {
    const preload = () => call('scene_preload_sound', idOf(this), path);
    await (this.#folder ? this.#folder.supply(preload, {}) : preload());
  }

  /** Lets go of a preloaded sound. @param {string} path */
  unloadSound(path) {
    call('scene_unload_sound', idOf(this), path);
  }

  /** The font file that a glyph's shape names, and the index of its face in that. @param {number} font */
  font(font) {
    call('scene_font', idOf(this), font, out, out + 4, out + 8);
    return { bytes: bytesAt(word(0), word(1)).slice(), face: word(2) };
  }

  /** Frees it now, rather than when it is collected. Its simulations go on. */
  close() {
    handles.get(this)?.close();
  }
}
