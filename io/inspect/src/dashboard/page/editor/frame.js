// What the editor adds to the dashboard's page: its views, its panels, its buttons and its keys.

import { h } from '../core/dom.js';
import { session } from '../core/session.js';
import { selectedName, ui } from '../core/ui.js';
import { iconButton, keys, prose } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { addCopies, copiedText, copies, paste } from './clipboard.js';
import { redo, removeSelection, undo } from './edits.js';
import { isBeingTypedIn } from './form/fields.js';
import { hasSchema } from './form/schema.js';
import { graphView } from './graph/view.js';
import { isSame } from './paths.js';
import { problemsView } from './problems.js';
import { gizmo } from './scene/gizmo.js';
import { begin, hasBegun, play, stop } from './scene/play.js';
import { sceneView } from './scene/view.js';
import { frameSelection } from './scene/viewport.js';
import { isModel, project, readSource, selectAll, source } from './source.js';
import { textView } from './text/view.js';
import { timelineView } from './timeline.js';

const FIELDS = 'input:not([type=range], [type=checkbox]), textarea, select';

/** @type {Record<string, () => Child>} */
export const EDITOR_VIEWS = {
  Scene: sceneView, Timeline: () => hasSchema() && timelineView(), Graph: graphView, Text: () =>
    hasSchema() && textView(),
  Problems: problemsView,
};

/** Those that this page has. A model has nothing to edit. */
export const editorViews = () => (isModel() ? { Scene: sceneView, Problems: problemsView } : EDITOR_VIEWS);

/** Each with its keys, and what it does with the place of the one pressed. */
export const EDITOR_KEYS = /** @type {[string[], string, (which: number) => unknown][]} */ ([
  [['m', 'r', 'x'], 'Move, turn, scale', (which) =>
    (gizmo.tool = /** @type {const} */ (['Move', 'Turn', 'Scale'])[which])],
  [['f'], 'Frame the selection', frameSelection],
  [['Delete'], 'Delete the selection', removeSelection],
]);

export const isEditor = () => session.status.kind === 'editor';

let isOpen = false;

/** Called in each drawing of the page. The dashboard's views and the address select too. */
export function followSource() {
  if (!isOpen) [isOpen, ui.isDockOpen] = [true, false];
  const name = selectedName();
  if (name && !isSame(name,
    source.selection[0][1])) selectAll([[ui.selected?.kind === 'text' ? 'texts' : 'objects', name]]);
  if (ui.view === 'View') ui.view = 'Scene';
  readSource();
}

export function editorButtons() {
  const [undoes, redoes] = project()?.labels ?? [];
  const onclick = () => {
    ui.view = 'Scene';
    begin();
  };
  return [
    iconButton('undo', 'Undo', undo, { disabled: !undoes && !source.held.sets.length, title: `Undo ${undoes ?? ''}` }),
    iconButton('redo', 'Redo', redo, { disabled: !redoes, title: `Redo ${redoes ?? ''}` }),
    !play.isOn && !isModel() && h('button.button.primary', { onclick }, icon('play'), 'Play-test'),
    (play.isOn || hasBegun()) && h('button.button', { onclick: stop }, icon('stop'), 'Stop'),
  ];
}

/** The error that keeps the files on the disk from compiling, in words. */
export function sourceTrouble() {
  const fault = project()?.faults.find((own) => !own.is_warning);
  return fault && h('div.banner', { role: 'alert' }, icon('warning'),
    h('span', null, `${fault.file}:${fault.line}: `, prose(fault.text), '. The world is as it last compiled.'));
}

export function listenForEdits() {
  const isForScene = (/** @type {Event} */ event) => isEditor() && !event.defaultPrevented && !ui.isHelpOpen
    && !(event.target instanceof Element && event.target.matches(FIELDS));
  const run =
    keys(Object.fromEntries(EDITOR_KEYS.flatMap(([all, , act]) => all.map((key, at) => [key, () => act(at)]))));
  addEventListener('keydown', (event) => {
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    const chord = key === 'y' || (key === 'z' && event.shiftKey) ? redo : key === 'z' ? undo
      : key === 'd' && isForScene(event) && (() => addCopies(copies()));
    if (chord && isEditor() && !event.defaultPrevented && !isBeingTypedIn(event.target)) {
      event.preventDefault();
      chord();
    } else if (isForScene(event)) run(event);
  });
  for (const type of /** @type {const} */ (['copy', 'cut'])) {
    document.addEventListener(type, (event) => {
      if (!isForScene(event) || `${getSelection()}` || !copies().length) return;
      event.preventDefault();
      event.clipboardData?.setData('text/plain', copiedText());
      if (type === 'cut') removeSelection();
    });
  }
  document.addEventListener('paste', (event) =>
    isForScene(event) && paste(event.clipboardData?.getData('text/plain') ?? ''));
}
