// What is offered as a field is typed in, and the help of the key that has the focus.

import { h, redraw } from '../../core/dom.js';
import { session } from '../../core/session.js';
import { ownerOf } from '../paths.js';
import { project, valueAt } from '../source.js';

/** Keys whose values name a thing, with its section or the kind of its file. */
const NAMED = /** @type {Record<string, string>} */ ({
  prefab: 'prefabs', parent: 'objects', object: 'objects', patrol: 'objects', player: 'objects', spawn: 'objects',
  materials: 'materials', machine: 'state_machines', blend_space: 'blend_spaces', particles: 'particles',
  system: 'particles', animation: 'text_animations', mesh: 'model', import: 'model', convex: 'model', clips: 'model',
  texture: 'picture', script: 'script', sound: 'sound', sounds: 'sound', trigger_sound: 'sound',
  continuous_sound: 'sound',
});
const TAGS = ['tags', 'on_start', 'on_completed', 'on_rejected', 'enter', 'leave', 'open_with', 'call'];
const GATES = ['gates', 'when', 'goal', 'never', 'open_when'];

/** @type {Path | null} */
export let focused = null;

/** The props of a field for a path. @param {Path} path */
export const suggesting = (path) => ({
  list: 'suggestions',
  onfocusin() {
    focused = path;
    redraw();
  },
  onblur() {
    focused = null;
    redraw();
  },
});

/** @param {Path} path @returns {string[]} */
function suggestionsFor(path) {
  const [key, known] = [`${path.findLast((step) => typeof step === 'string')}`, project()];
  const own = (/** @type {string} */ table) => Object.keys(valueAt([...ownerOf(path), table]) ?? {});
  const [verbs, nodes, words] = [[...own('groups'), ...own('cycles')], own('nodes'), known?.names.words ?? []];
  if (TAGS.includes(key)) {
    const identity = key === 'tags' && path.length > 1 ? [`=${path[1]}`, '#Grab', '#Carry'] : [];
    return [...verbs.map((verb) => `!${verb}`), ...identity, ...words.filter((word) => word.startsWith('!'))];
  }
  if (GATES.includes(key)) {
    const states =
      ['', ...nodes.map((node) => `@${node}`)].flatMap((node) => own('states').map((it) => `${node}:=${it}`));
    return [...states, ...own('vars').map((name) => `{${name}>0}`), ...words.filter((word) => /^%.*[:{]/.test(word))];
  }
  if (key === 'cmd') return session.about.templates.map(({ command }) => command.cmd);
  if (key === 'state') return [...own('states'), '@Zero', '@Start', '@Loop'];
  if (['initial_state', 'from', 'to'].includes(key)) return own('states');
  if (['groups', 'group', 'action'].includes(key)) return verbs;
  if (['node', 'deck'].includes(key) || (key === 'parent' && path.includes('nodes'))) return nodes;
  if (key.endsWith('target') && path.includes('groups')) return nodes.map((node) => `@${node}`);
  const kind = key === 'target' ? 'objects' : NAMED[key];
  return known?.names[kind] ?? known?.assets.filter((asset) => asset.kind === kind).map(({ path }) => path) ?? [];
}

export const suggestions = () => h('datalist', { id: 'suggestions' },
  focused && [...new Set(suggestionsFor(focused))].map((value) => h('option', { key: value, value })));
