// The keys of what is selected.

import { h } from '../core/dom.js';
import { empty, iconButton, prose } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { addCopies, copies } from './clipboard.js';
import { act, add, discardHeld, removeSelection } from './edits.js';
import { adder, field } from './form/fields.js';
import { entries, row } from './form/form.js';
import { formOf, hasSchema } from './form/schema.js';
import { focused } from './form/suggestions.js';
import { SECTIONS, idOf, isSection, isTable, nameOf, ownerOf } from './paths.js';
import { faultsIn, isModel, selectAll, source, thingOf, valueAt } from './source.js';

/** What a new thing of a section begins as, where an empty table would not do. */
const STARTS = /** @type {Props} */ ({
  texts: { text: 'Text' }, state_machines: { states: { Idle: { clip: 'Idle' } } },
  blend_spaces: { params: ['speed'], samples: [{ clip: 'Idle', at: [0] }] },
  text_animations: { intro: { glyph_delay: 0.05, layers: [{ curves: { opacity: [[0, 0], [0.3, 1]] } }] } },
});
const RENAMED = /** @type {Record<string, string>} */ ({ nodes: 'node', states: 'state', groups: 'group' });

/** @param {Path} path */
function title(path) {
  const isBuilt = path[0] === 'objects' || path[0] === 'prefabs';
  const kind = path.length === 2 && path[0] === 'objects' ? 'object' : isBuilt && path.length === 4 && RENAMED[path[2]];
  if (source.selection.length > 1) return h('h2', null, `${source.selection.length} selected`);
  if (!kind) return h('h2', null, isSection(path) ? SECTIONS[path[0]][0] : nameOf(path));
  return field('input.title', 'Name', nameOf(path), async (name) => {
    const rename =
      { act: 'rename', thing: path[1], is_prefab: path[0] === 'prefabs', kind, old: path.at(-1), new: name };
    if ((await act(rename)) && idOf(source.selection[0]) === idOf(path)) selectAll([path.with(-1, name)]);
  });
}

/** @param {Path} path */
function heading(path) {
  const [owner, canGo] = [ownerOf(path), path.length > 1];
  return h('div.heading', null, h('span.emblem', null, icon(SECTIONS[path[0]]?.[1] ?? 'system')),
    h('div.titles', null, title(path), h('span.dim', null,
      owner.length > 0 && path.length > 2 && [h('button.link', { onclick: () => selectAll([owner]) }, owner[1]), ' · '],
      !isSection(path) && !isModel() && thingOf(path)?.file)),
    canGo && [iconButton('layers', 'Duplicate', () => addCopies(copies())),
      iconButton('bin', 'Delete', removeSelection)]);
}

/** @param {Path} path */
function body(path) {
  if (isSection(path)) {
    const label = `Add to ${SECTIONS[path[0]][0]}`;
    return [h('p.dim', null, prose(formOf(path).help)),
      adder(label, (name) => add(path, STARTS[path[0]] ?? {}, name), { placeholder: 'Add a name…' })];
  }
  if (!thingOf(path)) return h('div.empty.loading', null, 'Loading…');
  if (thingOf(path)?.value === null) return empty('search', `No file of the scene declares ${path[1]}`);
  const alike = source.selection.filter((other) => formOf(other).own.properties === formOf(path).own.properties);
  if (!isTable(valueAt(path) ?? {}) || formOf(path, valueAt(path)).kind === 'loose') return row([path]);
  const own = faultsIn(path).filter((fault) => fault.path?.length === path.length);
  return [own.map(({ text }) => h('p.fault', null, prose(text))), entries(alike)];
}

export function properties() {
  const [[path], { sets, cause }] = [source.selection, source.held];
  return h('aside.panel.inspector', { 'id': 'inspector', 'aria-label': 'Properties', 'tabindex': -1 },
    h('fieldset.properties', { key: source.selection.map(idOf).join(), disabled: isModel() },
      heading(path), h('div.scroll.padded.form', null, hasSchema() && body(path))),
    sets.length > 0 && h('div.held', { role: 'alert' },
      h('span', null, h('b', null, 'Not saved yet: '), prose(cause)),
      h('button.button', { onclick: discardHeld }, 'Discard')),
    h('div.foot.wrap', null, prose((focused && formOf(focused).help) || 'A key’s help shows here.')));
}
