// The scene's files as the page knows them, and what is selected in them.

import { redraw } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { notify } from '../core/notice.js';
import { session } from '../core/session.js';
import { ui } from '../core/ui.js';
import { get, idOf, isWithin, ownerOf, put } from './paths.js';

export const MAX_SELECTED = 200;

/** @type {Feed<Project>} */
const projects = new Feed('source');
/** @type {Feed<{revision: number, things: Thing[]}>} */
const things = new Feed('source');

export const source = {
  /** It is never empty. The first is the one that is shown. @type {Path[]} */
  selection: [[]],
  /** Whether the tree has yet to scroll to that. */
  needsReveal: false,
  /**
   * Values that are shown until the files, as of `revision`, have them.
   * @type {{sets: Change[], revision: number}[]}
   */
  unconfirmed: [],
  /**
   * Values that were refused, and go along with the next edit.
   * @type {{sets: Change[], cause: string, outside: number}}
   */
  held: { sets: [], cause: '', outside: 0 },
};

export const project = () => projects.value;

/** Whether a model is open with no scene. The server then makes up a scene file, named after the model. */
export const isModel = () => /\.(glb|gltf|obj)$/i.test(session.status.scene ?? '')
  && (things.value?.things ?? []).every(({ file }) => file === `${session.status.scene}.json`);

/** Called in each drawing of the page. */
export function readSource() {
  const owners = new Map(source.selection.map(ownerOf).map((path) => [idOf(path), path]));
  const [known, answer] =
    [projects.read({ read: 'project' }), things.read({ read: 'things', paths: [...owners.values()] })];
  source.unconfirmed = source.unconfirmed.filter(({ revision }) => revision > (answer?.revision ?? 0));
  // They were typed over what another program has since changed.
  if (known && known.outside !== source.held.outside) source.held = { sets: [], cause: '', outside: known.outside };
}

/** The thing that holds a path, if it is selected. @param {Path} path */
export const thingOf = (path) => things.value?.things.find((thing) => idOf(thing.path) === idOf(ownerOf(path)));

/** What holds at a path: in all, as it is written there, or as its prefab has it. @param {Path} path */
export function valueAt(path, /** @type {'value' | 'own' | 'inherited'} */ side = 'value') {
  const [owner, thing] = [ownerOf(path), thingOf(path)];
  let value = thing?.[side] ?? undefined;
  for (const { sets } of side === 'inherited' || !thing ? [] : [source.held, ...source.unconfirmed]) {
    for (const set of sets.filter((set) => idOf(ownerOf(set.path)) === idOf(owner))) {
      value = put(value, set.path.slice(owner.length), set.value);
    }
  }
  return get(value, path.slice(owner.length));
}

/** @param {Path} path */
export const isSelected = (path) => source.selection.some((other) => idOf(other) === idOf(path));

/** @param {Path[]} paths */
export function selectAll(paths, needsReveal = true) {
  if (paths.length > MAX_SELECTED) notify({ text: `Only ${MAX_SELECTED} things can be selected at once.`,
    tone: 'warn' });
  Object.assign(source, { selection: paths.length ? paths.slice(0, MAX_SELECTED) : [[]], needsReveal });
  const [section, name] = ownerOf(source.selection[0]);
  const kind = /** @type {Record<string, ActorKind>} */ ({ objects: 'object', texts: 'text' })[section];
  ui.selected = kind ? { kind, name: `${name}` } : null;
  redraw();
}

/** @param {MouseEvent | KeyboardEvent | undefined} event */
const isAdding = (event) => event?.shiftKey || event?.ctrlKey || event?.metaKey;

/** With Shift, Ctrl or Cmd held, it joins the selection or leaves it. @param {Path} path */
export function choose(path, /** @type {MouseEvent | KeyboardEvent | undefined} */ event, needsReveal = true) {
  if (!isAdding(event)) return selectAll([path], needsReveal);
  const others = source.selection.filter((other) => other.length > 1 && idOf(other) !== idOf(path));
  selectAll(isSelected(path) ? others : [...others, path], false);
}

/** A press that may begin a drag keeps a selection that it is part of. @param {Path} path */
export const pressing = (path) => (/** @type {MouseEvent} */ event) => {
  if (!isSelected(path) || isAdding(event)) choose(path, event);
};

/** What is selected and is no part of anything else that is. */
export const outermost = () => source.selection.filter((path, _, all) =>
  ownerOf(path).length + path.length > 1 && !all.some((other) => other.length < path.length && isWithin(path, other)));

/** The errors and warnings at a path and under it. @param {Path} path */
export const faultsIn = (path) => (project()?.faults ?? []).filter((fault) =>
  fault.path && isWithin(fault.path, path) && (path.length > 0 || ownerOf(fault.path).length === 0));
