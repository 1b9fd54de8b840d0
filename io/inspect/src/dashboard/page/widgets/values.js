// Any JSON value as a tree. A branch is built only while it is open.

import { h } from '../core/dom.js';
import { shown } from '../core/format.js';

/** The paths of the open branches, so that the same fields are open for every actor. @type {Set<string>} */
const opened = new Set();

/** @param {unknown} value */
function isLeaf(value) {
  if (Array.isArray(value)) return value.length <= 6 && value.every((item) => typeof item !== 'object');
  return value === null || typeof value !== 'object' || Object.keys(value).length === 0;
}

/** @param {string} name @param {unknown} value @param {string} path @returns {VNode} */
export function valueTree(name, value, path = name) {
  if (isLeaf(value)) {
    return h('div.field', { key: name }, h('span.dim', null, name), h('span.mono', null, shown(value)));
  }
  const entries = Object.entries(/** @type {object} */ (value));
  const ontoggle = (/** @type {{target: HTMLDetailsElement}} */ { target }) =>
    target.open ? opened.add(path) : opened.delete(path);
  const size = Array.isArray(value) ? `[${entries.length}]` : `{${entries.length}}`;
  return h('details.branch', { key: name, open: opened.has(path), ontoggle },
    h('summary', null, name, ' ', h('span.dim.mono', null, size)),
    opened.has(path) && entries.map(([key, inner]) => valueTree(key, inner, `${path}/${key}`)));
}
