// The controls that hold one value.

import { h } from '../../core/dom.js';
import { complain } from '../../core/notice.js';
import { iconButton, keys } from '../../widgets/controls.js';

/** What a field showed when typing in it began. @type {WeakMap<Element, string>} */
const typedOver = new WeakMap();

/** @param {EventTarget | null} element */
export const isBeingTypedIn = (element) => element instanceof Element && typedOver.has(element);

/**
 * A field that keeps what is typed in it, whatever is drawn meanwhile, and commits that on Enter or on leaving.
 * @param {string} tag @param {string} label @param {string} text @param {(text: string) => unknown} commit
 * @param {Props} [props]
 */
export function field(tag, label, text, commit, props) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const before = typedOver.get(target);
    if (!typedOver.delete(target) || target.value === text) return;
    if (before === text) return commit(target.value);
    complain(new Error(`${label} has been changed elsewhere, so “${target.value}” was not saved.`));
  };
  return h(tag, {
    'aria-label': label, 'spellcheck': 'false', 'autocomplete': 'off', onchange, 'onfocusout': onchange, ...props,
    'oninput': (/** @type {{target: HTMLInputElement}} */ event) => {
      if (!typedOver.has(event.target)) typedOver.set(event.target, text);
      props?.oninput?.(event);
    },
    'onkeydown': (/** @type {KeyboardEvent} */ event) => {
      if (event.key === 'Escape' && event.target instanceof Element) typedOver.delete(event.target);
    },
    'after': (/** @type {HTMLInputElement} */ element) => {
      if (!typedOver.has(element) && element.value !== text) element.value = text;
    },
  });
}

/**
 * An empty field that hands over what is typed, on Enter.
 * @param {string} label @param {(text: string) => unknown} take
 */
export function adder(label, take, /** @type {Props} */ props = {}) {
  const Enter = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    const text = input.value.trim();
    input.value = '';
    if (text) take(text);
  };
  const plain = { spellcheck: 'false', autocomplete: 'off', onkeydown: keys({ Enter }), onfocusout: Enter };
  return h('input.adder', { 'aria-label': label, 'placeholder': 'Add…', ...plain, ...props });
}

/** A menu that does something, and goes back to its title. @param {string} label @param {string[][]} options */
export function menu(label, options, /** @type {(value: string) => unknown} */ take) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => target.value && take(target.value);
  return options.length > 0 && h('select.adder', { 'aria-label': label, 'value': '', onchange },
    h('option', { value: '' }, 'Add…'),
      options.map(([value, title]) => h('option', { key: value, value, title }, value)));
}

/** Text that is no JSON is a string. @param {string} text */
export function parseLoose(text) {
  try {
    return JSON.parse(text) ?? text;
  } catch {
    return text;
  }
}

/** @param {unknown} value */
export const looseText = (value) =>
  (value === undefined ? '' : typeof value === 'string' && parseLoose(value) === value ? value : JSON.stringify(value));

/** What is no number stays text, for the engine to refuse with its cause. @param {string} text */
export const parseNumber = (text) => (text.trim() && Number.isFinite(Number(text)) ? Number(text) : text);

/** Strings as chips. @param {string} label @param {string[]} items @param {(items: string[]) => unknown} commit */
export function chips(label, items, commit, /** @type {Props} */ props) {
  const chip = (/** @type {string} */ item, /** @type {number} */ at) => h('span.token', { key: `${at} ${item}` },
    field('input', `${label} ${at}`, item, (text) => commit(items.toSpliced(at, 1, ...(text.trim() ? [text] : []))),
      { ...props, id: null, style: { width: `${item.length + 4}ch` } }),
    iconButton('close', `Remove ${item}`, () => commit(items.toSpliced(at, 1))));
  return h('div.tokens', null, items.map(chip), adder(`Add to ${label}`, (text) => commit([...items, text]), props));
}
