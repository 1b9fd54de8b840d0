// Edits. They go one at a time, and each is saved or refused whole.

import { ask } from '../core/client.js';
import { redraw } from '../core/dom.js';
import { complain, notify } from '../core/notice.js';
import { refresh } from '../core/session.js';
import { freeName, idOf, isSection, isWithin, nameOf } from './paths.js';
import { outermost, project, selectAll, source, thingOf, valueAt } from './source.js';

/** @typedef {{revision: number, added: Path[], notes: string[]}} Done */

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @template T @param {(send: (edit: Props) => Promise<Done>) => Promise<T>} work */
function enqueue(work) {
  // As of now, since the edit rests on what is on the screen now.
  const outside = project()?.outside ?? 0;
  const outcome = queue.then(() => work((edit) => ask('edit', { edit, outside }))).catch(complain);
  queue = outcome.then(refresh).then(redraw);
  return outcome;
}

/** @param {Props} edit */
export const act = (edit) => enqueue(async (send) => {
  const done = await send(edit);
  notify(done.notes?.length ? { text: done.notes.join('; '), tone: 'warn' } : null);
  return done;
});

export const discardHeld = () => Object.assign(source.held, { sets: [], cause: '' });

/** @param {Path} path @param {unknown} value @returns {Change} */
export const setting = (path, value) => ({ op: 'set', path, value });

/**
 * Values that are refused are held, since many a key is only right together with the next.
 * @param {string} label @param {Change[]} changes
 */
export function change(label, changes) {
  const own = { sets: changes.filter(({ op }) => op === 'set'), revision: Infinity };
  source.unconfirmed.push(own);
  return enqueue(async (send) => {
    const { held } = source;
    const kept = held.sets.filter((set) => !changes.some(({ path }) => path && isWithin(set.path, path)));
    const save = (/** @type {Change[]} */ changes) => send({ act: 'change', label, changes });
    try {
      const done = await save([...kept, ...changes]).then((done) => discardHeld() && done, async (error) => {
        held.sets = kept;
        if (!kept.length) throw error;
        return save(changes).catch(() => Promise.reject(error));
      });
      own.revision = done.revision;
      return done;
    } catch (error) {
      own.revision = 0;
      if (own.sets.length < changes.length || held.outside !== project()?.outside) throw error;
      Object.assign(held, { sets: [...kept, ...changes], cause: /** @type {Error} */ (error).message });
    }
  });
}

/** @param {Path} path @param {unknown} value */
export const set = (path, value) => change(`Set ${nameOf(path)}`, [setting(path, value)]);

/** Adds to a list, or to a table under a free name, and selects that. @param {Path} into @param {unknown} value */
export async function add(into, value, /** @type {string | undefined} */ name = undefined) {
  const label = `Add ${name ?? `to ${nameOf(into)}`}`;
  if (isSection(into)) {
    const done = await change(label, [{ op: 'add', into, name, value }]);
    return done && selectAll(done.added);
  }
  // As a value, it is held if it lacks a key, which its form can then give.
  const path = [...into, name ? freeName(valueAt(into), name) : valueAt(into)?.length ?? 0];
  change(label, [setting(path, value)]);
  selectAll([path]);
}

/** @param {Path[]} paths */
export async function remove(paths) {
  const { held } = source;
  held.sets = held.sets.filter((set) => !paths.some((path) => isWithin(set.path, path)));
  // From the end of each list, so that no index moves.
  const written = paths.filter((path) => !thingOf(path) || valueAt(path) !== undefined)
    .sort((a, b) => b.length - a.length || idOf(b).localeCompare(idOf(a), 'en', { numeric: true }));
  if (!written.length) return true;
  const label = `Remove ${paths.length > 1 ? `${paths.length} things` : nameOf(paths[0])}`;
  return Boolean(await change(label, written.map((path) => ({ op: 'remove', path }))));
}

export async function removeSelection() {
  const paths = outermost();
  if (paths.length && (await remove(paths))) selectAll([paths[0].length > 2 ? paths[0].slice(0, 2) : []]);
}

/** What is held is taken back first. */
export const undo = () => (source.held.sets.length ? discardHeld() : act({ act: 'undo' }));
export const redo = () => act({ act: 'redo' });
