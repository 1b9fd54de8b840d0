// The actors. Only the rows near the screen are asked for and drawn.

import { ask } from '../core/client.js';
import { focus, h, redraw } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { clamp, plural } from '../core/format.js';
import { onWorld } from '../core/session.js';
import { time } from '../core/time.js';
import { keyOf, labelOf, ui } from '../core/ui.js';
import { empty, keys, searchBox, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { RowWindow, rowStyle } from '../widgets/rows.js';

/** @type {Feed<Rows>} */
const feed = new Feed('actors');
const rowWindow = new RowWindow();
/** @type {Set<string>} */
const open = new Set();
let search = '';
/** The row that the keys are on, and whether it is to be selected when it arrives. */
let [active, isWanted] = [0, false];
/** A row to scroll to, once the list is as long as it will be. @type {number | null} */
let revealed = null;

/** @param {number} index */
function scrollTo(index) {
  active = index;
  rowWindow.scrollTo(index);
}

/** @param {number} index */
function go(index) {
  scrollTo(clamp(index, 0, Math.max(0, (feed.value?.total ?? 0) - 1)));
  isWanted = true;
}

/** @param {number} index */
const rowAt = (index) => feed.value?.rows[index - feed.value.offset];

/** Brings the row of a selection that was made elsewhere into sight. @param {Actor} actor */
async function reveal({ name, part }) {
  const find = () => ask('actors', { tick: time.cursor, search, open: [...open], limit: 0, reveal: name });
  if (part) open.add(name);
  let found = await find();
  if (found.revealed === null) {
    search = '';
    for (let above = name; above; ) {
      above = (await ask('actor', { tick: time.cursor, actor: { kind: 'object', name: above } })).state.parent;
      if (above) open.add(above);
    }
    found = await find();
  }
  if (found.revealed !== null && ui.selected?.name === name) revealed = found.revealed;
  redraw();
}

/** @param {Row | undefined} row */
function toggle(row) {
  if (typeof row?.open === 'boolean' && !open.delete(row.actor.name)) open.add(row.actor.name);
}

function foldOrClimb() {
  const row = rowAt(active);
  if (!row || !feed.value) return;
  if (row.open && open.has(row.actor.name)) return toggle(row);
  const { rows, offset } = feed.value;
  const above = rows.findLastIndex(({ depth }, at) => at + offset < active && depth < row.depth);
  if (above >= 0) go(above + offset);
}

const page = () => rowWindow.visible - 1;
const onkeydown = keys({
  ArrowDown: () => go(ui.selected ? active + 1 : active),
  ArrowUp: () => go(active - 1),
  PageDown: () => go(active + page()),
  PageUp: () => go(active - page()),
  Home: () => go(0),
  End: () => go(Infinity),
  ArrowRight: () => (rowAt(active)?.open ? go(active + 1) : toggle(rowAt(active))),
  ArrowLeft: foldOrClimb,
  Enter: () => {
    go(active);
    focus('inspector');
  },
});

/** @param {Row} row @param {number} index */
function item(row, index) {
  const { actor, depth, summary, busy } = row;
  // A link cannot tell a text from an object, and selects both as objects.
  const isSelected = [actor, { ...actor, kind: actor.kind === 'text' ? 'object' : actor.kind }]
    .some((one) => keyOf(one) === keyOf(ui.selected));
  if (isSelected && !isWanted) active = index;
  return h('div.actor', {
    'key': keyOf(actor), 'id': `actor-${index}`, 'role': 'treeitem', 'aria-label': labelOf(actor),
    'aria-description': [actor.kind, summary].filter(Boolean).join(', '), 'aria-level': depth + 1,
    'aria-expanded': row.open, 'aria-selected': isSelected,
    'style': rowStyle(index, depth),
    'onclick': () => ([active, ui.selected] = [index, actor]),
    'ondblclick': () => {
      toggle(row);
      redraw();
    },
  },
  h('span.twisty', { onclick: () => toggle(row) }, row.open !== null && icon('chevron')),
  icon(actor.kind), h('span.name', null, actor.part ?? actor.name), h('span.summary', null, summary),
  h('span.pulse', { class: busy && 'is-on', title: busy && 'At work' }));
}

function finder() {
  const set = (/** @type {string} */ text) => {
    search = text;
    scrollTo(0);
  };
  const enter = () => {
    go(0);
    focus('tree');
  };
  return searchBox('Search actors', search, set, {
    id: 'actor-search', onkeydown: keys({ ArrowDown: enter, Enter: enter }),
  });
}

export function tree() {
  // The inspector says so if there is no such object at this tick.
  if (ui.needsReveal && ui.selected) reveal(ui.selected).catch(() => {});
  ui.needsReveal = false;
  const { range } = rowWindow;
  const rows = range ? feed.atCursor({ search, open: [...open], ...range }) : undefined;
  if (isWanted && feed.isCurrent) [ui.selected, isWanted] = [rowAt(active)?.actor ?? ui.selected, false];
  const items = rows?.rows.map((row, at) => item(row, rows.offset + at));
  const after = () => {
    if (revealed === null || !feed.isCurrent) return;
    scrollTo(revealed);
    revealed = null;
  };
  const list = {
    'id': 'tree', 'role': 'tree', 'aria-label': 'Actors', 'tabindex': 0, onkeydown, after,
    'aria-activedescendant': rowAt(active) && `actor-${active}`,
  };
  return h('nav.panel.actors', { 'aria-label': 'Actors' },
    h('div.bar', null, finder()),
    rowWindow.list(list, rows?.total ?? 0, items,
      rows ? rows.total === 0 && empty('search', 'No actor matches') : waiting(feed)),
    h('div.foot', null, rows && `${plural(rows.objects, 'object')} · ${plural(rows.total, 'row')}`));
}

onWorld(() => {
  open.clear();
  search = '';
});
