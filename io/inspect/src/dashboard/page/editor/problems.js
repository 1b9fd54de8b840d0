// What `cuework check` and `cuework explore` find.

import { h } from '../core/dom.js';
import { count } from '../core/format.js';
import { empty, prose } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { act } from './edits.js';
import { ownerOf } from './paths.js';
import { project, selectAll } from './source.js';

export function problemsBadge() {
  const all = project()?.faults.length ?? 0;
  return all > 0 && h('span.badge', null, all);
}

/** @param {Fault} fault */
function problem({ path, is_warning: isWarning, file, line, text }) {
  return h('button.row.problem', { disabled: !path, onclick: () => selectAll([ownerOf(path ?? [])]) },
    icon(isWarning ? 'warning' : 'refusal'), h('span.grow.wrap', null, prose(text)),
      h('span.dim', null, `${file}:${line}`));
}

export function problemsView() {
  const { faults = [], exploration, revision } = project() ?? {};
  const { states, lines, is_safe: isSafe } = exploration ?? {};
  return [
    h('div.bar', null,
      h('button.button.primary', { disabled: states !== undefined, onclick: () => act({ act: 'explore' }) }, 'Explore'),
      h('span.dim', null,
        states === undefined ? 'Searches the level for dead ends.' : `Searching: ${count(states)} states`),
      h('span.spacer'),
      lines && (exploration?.revision === revision
        ? h('span.chip', { class: isSafe ? 'good' : 'bad' }, isSafe ? 'Safe' : 'Not shown to be safe')
        : h('span.chip.warn', null, 'The scene has changed since'))),
    h('div.scroll', null, faults.map(problem),
      lines && h('pre.padded.report', { 'aria-label': 'Findings' }, lines.join('\n')),
      !faults.length && !lines && empty('check', 'No errors and no warnings')),
  ];
}
