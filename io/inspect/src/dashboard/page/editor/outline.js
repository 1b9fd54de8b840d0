// The scene's things as a tree. Only the rows near the screen are asked for and drawn.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { plural } from '../core/format.js';
import { keys, searchBox, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { RowWindow, rowStyle } from '../widgets/rows.js';
import { change } from './edits.js';
import { SECTIONS, idOf, isSection, isWithin, nameOf, ownerOf } from './paths.js';
import { choose, faultsIn, isSelected, outermost, selectAll, source } from './source.js';

/** @type {Feed<Branches>} */
const feed = new Feed('source');
const rowWindow = new RowWindow();
/** @type {Map<string, Path>} */
const open = new Map([[idOf(['objects']), ['objects']]]);
let search = '';
/** A row that is shown, with all above it, though that is folded. @type {Path | undefined} */
let reveal;
let needsScroll = false;
/** @type {Path[]} */
let dragged = [];

/** @param {Path} path */
const isNode = (path) => path.length === 4 && path[2] === 'nodes';

/** The row of a path, or of the thing or node that it is a part of. @param {Path} path */
const rowOf = (path) => path.slice(0, path[2] === 'nodes' && ['objects', 'prefabs'].includes(`${path[0]}`) ? 4 : 2);

/** @param {Branch} row */
function toggle({ path, open: isOpen }) {
  // What was open only to reveal a row stays open.
  for (const other of feed.value?.rows ?? []) if (other.open) open.set(idOf(other.path), other.path);
  reveal = undefined;
  if (isOpen) open.delete(idOf(path));
  else open.set(idOf(path), path);
}

/** The changes that hang the dragged rows on `target`, if they can hang there. @param {Path} target */
function reparenting(target) {
  const fits = (/** @type {Path} */ path) => path[0] === 'objects' && target[0] === 'objects' && !isWithin(target, path)
    && (isNode(path) ? isWithin(target, ownerOf(path)) : path.length === 2 && target.length <= 2);
  return dragged.every(fits) ? dragged.map((path) =>
    ({ op: 'reparent', handle: { object: path[1], node: path[3] }, parent: target[isNode(path) ? 3 : 1] })) : [];
}

/** @param {number} way @param {KeyboardEvent} event */
function walk(way, event) {
  const rows = feed.value?.rows ?? [];
  const row = rows[rows.findIndex(({ path }) => idOf(path) === idOf(rowOf(source.selection.at(-1) ?? []))) + way];
  if (row) choose(row.path, event);
}

/** @param {boolean} isOpen */
const fold = (isOpen) => () =>
  feed.value?.rows.filter((row) => isSelected(row.path) && row.open === isOpen).forEach(toggle);
const onkeydown = keys({
  ArrowDown: (event) => walk(1, event), ArrowUp: (event) =>
    walk(-1, event), ArrowLeft: fold(true), ArrowRight: fold(false),
});

/** @param {Branch} row @param {number} index */
function item(row, index) {
  const [{ path, depth, note }, faults] = [row, faultsIn(row.path)];
  const name = isSection(path) ? SECTIONS[path[0]][0] : nameOf(path);
  const onclick = (/** @type {MouseEvent} */ event) => {
    const rows = feed.value?.rows ?? [];
    const ends = [rows.findIndex((other) => idOf(other.path) === idOf(source.selection[0])), rows.indexOf(row)];
    if (!event.shiftKey || ends[0] < 0) return choose(path, event, false);
    const range = rows.slice(Math.min(...ends), Math.max(...ends) + 1).map((other) => other.path);
    selectAll((ends[0] > ends[1] ? range.reverse() : range).filter((other) => other.length > 1), false);
  };
  return h('div.actor', {
    'key': idOf(path), 'role': 'treeitem', 'aria-label': isNode(path) ? `${path[1]} / ${name}` : name,
    'aria-level': depth + 1, 'aria-expanded': row.open, 'aria-selected': isSelected(path), onclick,
    'style': rowStyle(index, depth), 'class': path.length < 2 && 'is-heading',
    'aria-current': source.selection.some((other) => idOf(rowOf(other)) === idOf(path)),
    'draggable': path[0] === 'objects' && path.length > 1 && 'true',
    'ondragstart': () => (dragged = isSelected(path) ? outermost() : [path]), 'ondragend': () => (dragged = []),
    'ondragover': (/** @type {Event} */ event) => reparenting(path).length && event.preventDefault(),
    'ondrop': () => {
      open.set(idOf(path), path);
      change(`Hang on ${name}`, reparenting(path));
    },
  },
  h('span.twisty', { onclick: () => toggle(row) }, row.open !== null && icon('chevron')),
  icon(isNode(path) ? 'node' : SECTIONS[path[0]]?.[1] ?? 'system'), h('span.name', null, name),
  h('span.summary', null, note),
  faults.length > 0 && h('span.badge', { title: faults[0].text }, faults.length));
}

export function outline() {
  const last = source.selection[source.selection.length - 1];
  if (source.needsReveal) [reveal, needsScroll] = [rowOf(last), true];
  source.needsReveal = false;
  const { range } = rowWindow;
  const rows = range ? feed.read({ read: 'tree', search, open: [...open.values()], reveal, ...range }) : undefined;
  const after = () => {
    if (!needsScroll || !feed.isCurrent) return;
    const at = rows?.revealed ?? null;
    if (at !== null) rowWindow.scrollTo(at);
    needsScroll = false;
  };
  const list = { 'id': 'tree', 'role': 'tree', 'aria-label': 'Things', 'aria-multiselectable': true, 'tabindex': 0 };
  return h('nav.panel.actors', { 'aria-label': 'Things' },
    h('div.bar', null,
      searchBox('Search the scene', search, (text) => (search = text), { id: 'actor-search', title: null })),
    rowWindow.list({ ...list, onkeydown, after }, rows?.total ?? 0,
      rows?.rows.map((row, at) => item(row, rows.offset + at)), !rows && waiting(feed)),
    h('div.foot', null, rows && plural(rows.total, 'row')));
}
