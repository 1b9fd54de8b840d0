// What can be put into the scene: plain shapes, its prefabs, and the models and sounds of its folder.

import { h } from '../../core/dom.js';
import { searchBox } from '../../widgets/controls.js';
import { icon } from '../../widgets/icons.js';
import { add } from '../edits.js';
import { project } from '../source.js';

const MAX_SHOWN = 60;

/**
 * `lift` is from the ground to its origin.
 * @typedef {{label: string, icon: string, value: Props, lift?: number}} Item
 */

/** @type {Item[]} */
const PLAIN = [
  { label: 'Empty', icon: 'node', value: {} },
  { label: 'Box', icon: 'object', value: { shape: { box: [1, 1, 1] } }, lift: 0.5 },
  { label: 'Sphere', icon: 'other', value: { shape: { sphere: 0.5 } }, lift: 0.5 },
  { label: 'Wall', icon: 'object', value: { shape: { box: [2, 2.5, 0.2] }, body: { type: 'static' } }, lift: 1.25 },
  { label: 'Door', icon: 'object', value: { shape: { box: [1.2, 2.2, 0.1] }, body: { type: 'kinematic' } }, lift: 1.1 },
  { label: 'Light', icon: 'emitter', value: { light: {} }, lift: 2 },
];

let search = '';
/** @type {Item | null} */
export let dragged = null;

/** @param {Item} item @param {Vector} point */
export function place({ label, value, lift = 0 }, [x, y, z]) {
  const name = label.replace(/^.*\/|\.\w+$/g, '').replace(/[^\p{L}\p{N}_-]+/gu, '_').toLowerCase();
  add(['objects'], { position: [x, y + lift, z].map((part) => Number(part.toFixed(3))), ...value }, name || 'object');
}

/** @param {() => Vector} middle Where one goes that is clicked. */
export function library(middle) {
  const { names, assets = [] } = project() ?? {};
  const files = (/** @type {string} */ kind) => assets.filter((asset) => asset.kind === kind).map(({ path }) => path);
  const all = [
    ...PLAIN, ...(names?.prefabs ?? []).map((prefab) => ({ label: prefab, icon: 'layers', value: { prefab } })),
    ...files('model').map((mesh) => ({ label: mesh, icon: 'clip', value: { mesh } })),
    ...files('sound').map((sound) => ({ label: sound, icon: 'play', value: { audio: { sound } } })),
  ].filter(({ label }) => label.toLowerCase().includes(search.trim().toLowerCase()));
  const tile = (/** @type {Item} */ item) => h('div.button', {
    key: `${item.icon} ${item.label}`, role: 'button', tabindex: 0, draggable: 'true', title: item.label,
    ondragstart: () => (dragged = item), ondragend: () => (dragged = null), onclick: () => place(item, middle()),
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key === 'Enter' && place(item, middle()),
  }, icon(item.icon), item.label.replace(/^.*\//, ''));
  return h('div.library', { 'role': 'group', 'aria-label': 'Library' },
    searchBox('Search the library', search, (text) => (search = text), { title: null }),
    all.slice(0, MAX_SHOWN).map(tile),
    all.length > MAX_SHOWN && h('span.dim', null, `and ${all.length - MAX_SHOWN} more`));
}
