// Copying and pasting, as JSON on the system's clipboard, so that it works between scenes too.

import { complain } from '../core/notice.js';
import { change } from './edits.js';
import { isSame, nameOf, ownerOf } from './paths.js';
import { outermost, selectAll, source, valueAt } from './source.js';

/** @typedef {{path: Path, value: unknown}} Copy */

/** An object keeps its prefab, and a part of one takes along all that it has from there. @returns {Copy[]} */
export const copies = () =>
  outermost().map((path) => ({ path, value: valueAt(path, path.length > 2 ? 'value' : 'own') }))
  .filter(({ value }) => value !== undefined);

/** The table or list that a copy goes into: one of its own kind, at or around the selection. @param {Path} from */
function placeFor(from) {
  const [home, [target]] = [from.slice(0, -1), source.selection];
  const isBuilt = (/** @type {Path} */ path) => ['objects', 'prefabs'].includes(`${path[0]}`);
  if (from.length <= 2 || !ownerOf(target).length || !(target[0] === from[0] || (isBuilt(target) && isBuilt(from)))) {
    return home;
  }
  const own = target.findLastIndex((step, at) => at > 1 && isSame(step, home.at(-1)));
  if (own >= 0) return target.slice(0, own + 1);
  const shared = target.length <= home.length && target.length > 2 && isSame(target.at(-2), home[target.length - 2]);
  const above = shared ? target : ownerOf(target);
  return [...above, ...home.slice(above.length)];
}

/** @param {Copy[]} all */
export async function addCopies(all, isInPlace = true) {
  if (!all.length) return;
  const adding = (/** @type {Copy} */ { path, value }) => ({
    op: 'add', into: isInPlace ? path.slice(0, -1) : placeFor(path), value, beside: path,
    name: typeof path.at(-1) === 'string' ? path.at(-1) : undefined,
  });
  const done = await change(`Copy ${all.length > 1 ? `${all.length} things` : nameOf(all[0].path)}`, all.map(adding));
  if (done) selectAll(done.added);
}

export const copiedText = () => JSON.stringify({ cuework: copies() });

/** @param {string} text */
export function paste(text) {
  Promise.resolve().then(() => addCopies(JSON.parse(text).cuework, false))
    .catch(() => complain(new Error('The clipboard holds nothing of a scene. Copy something here first.')));
}
