// The small parts that every panel is made of.

import { focus, h } from '../core/dom.js';
import { clamp, percent } from '../core/format.js';
import { icon } from './icons.js';

/** @param {string} name @param {string} label @param {(event: MouseEvent) => void} onclick @param {Props} [props] */
export function iconButton(name, label, onclick, props) {
  return h('button.tool', { 'type': 'button', 'aria-label': label, 'title': label, onclick, ...props }, icon(name));
}

/** @param {(value: string) => void} use @returns {(event: Event) => void} */
export const withValue = (use) => (event) => use(/** @type {HTMLInputElement} */ (event.target).value);

/** @param {string} label @param {string} value @param {(value: string) => void} set @param {Props} [props] */
export function searchBox(label, value, set, props) {
  const words = { 'aria-label': label, 'placeholder': label, 'title': 'Every word must match, and no -word.' };
  const input = { type: 'search', spellcheck: 'false', autocomplete: 'off', value, oninput: withValue(set) };
  return h('label.search', null, icon('search'), h('input', { ...words, ...input, ...props }));
}

/**
 * A listener that runs the action of a key, and keeps the key from the page's shortcuts.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions @returns {(event: KeyboardEvent) => void}
 */
export const keys = (actions) => (event) => {
  // Many layouts type `[` with AltGr, which Windows reports as Ctrl and Alt.
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
  if (isChord || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key](event);
};

/**
 * The tabs of the `tabPanel` with the same `id`.
 * @param {string} id @param {string[]} names @param {string} chosen @param {(name: string) => void} choose
 * @param {(name: string) => Child} [adorn]
 */
export function tabs(id, names, chosen, choose, adorn) {
  const go = (/** @type {number} */ index) => {
    const name = names[(index + names.length) % names.length];
    choose(name);
    focus(`${id}-${name}`);
  };
  const at = names.indexOf(chosen);
  const onkeydown = keys({
    ArrowLeft: () => go(at - 1), ArrowRight: () => go(at + 1), Home: () => go(0), End: () => go(-1),
  });
  const tab = (/** @type {string} */ name) => h('button', {
    'role': 'tab', 'id': `${id}-${name}`, 'aria-selected': name === chosen, 'aria-controls': id,
    'tabindex': name === chosen ? 0 : -1, 'onclick': () => choose(name),
  }, name, adorn?.(name));
  return h('div.tabs', { 'role': 'tablist', 'aria-label': id, onkeydown }, names.map(tab));
}

/** @param {string} id @param {string} chosen @param {...Child} children */
export function tabPanel(id, chosen, ...children) {
  return h('div.tab-panel', { id, 'key': chosen, 'role': 'tabpanel', 'aria-labelledby': `${id}-${chosen}` }, children);
}

/**
 * A list of buttons that is one stop for Tab, and is walked with the arrows.
 * @param {string} label @param {VNode[]} rows
 */
export function rowList(label, rows) {
  const move = (/** @type {(row: Element) => Element | null | undefined} */ find) => (/** @type {Event} */ event) => {
    const [list, row] = /** @type {Element[]} */ ([event.currentTarget, event.target]);
    /** @type {HTMLElement | null} */ (row === list ? list.firstElementChild : find(row))?.focus();
  };
  const onkeydown = keys({
    ArrowDown: move((row) => row.nextElementSibling),
    ArrowUp: move((row) => row.previousElementSibling),
    Home: move((row) => row.parentElement?.firstElementChild),
    End: move((row) => row.parentElement?.lastElementChild),
  });
  rows.forEach((row) => (row.props.tabindex = -1));
  return h('div.rows.scroll', { 'role': 'group', 'aria-label': label, 'tabindex': 0, onkeydown }, rows);
}

/** A message of the server's, with what it has in backticks as code. @param {string} text */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h('code', null, part) : part));

/** @param {string} name @param {string} title @param {Child} [hint] */
export function empty(name, title, hint) {
  return h('div.empty', null, icon(name), h('strong', null, title), hint && h('p', null, hint));
}

/** What stands in for an answer that has not come. @param {{error: Error | null}} feed */
export function waiting({ error }) {
  return error ? empty('warning', 'No answer', prose(error.message)) : h('div.empty.loading', null, 'Loading…');
}

/** @param {string} title @param {Child[]} children */
export function section(title, children) {
  return children.length > 0 && h('section.part', { 'aria-label': title }, h('h3', null, title), children);
}

/** A name, and after it what is said of that. @param {string} name @param {...Child} children */
export const line = (name, ...children) => h('div.line', { key: name }, h('span.grow', null, name), children);

/** @param {string} label @param {number} share @param {string} [fill] */
export function meter(label, share, fill) {
  const value = clamp(share || 0, 0, 1);
  const aria = { 'role': 'meter', 'aria-label': label, 'aria-valuenow': Math.round(value * 100) };
  return h('span.meter', aria, h('i', { style: { width: percent(value), background: fill } }));
}

/** @param {string} label @param {string} value */
export const stat = (label, value) => h('div.stat', null, h('b', null, value), h('span', null, label));
