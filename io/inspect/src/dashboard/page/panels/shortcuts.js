// The keys that work anywhere, and the help that lists them.

import { focus, h } from '../core/dom.js';
import { notify } from '../core/notice.js';
import { session, tickRate } from '../core/session.js';
import { toggleTheme } from '../core/theme.js';
import * as clock from '../core/time.js';
import { explainState, selectedName, ui } from '../core/ui.js';
import { EDITOR_KEYS, isEditor } from '../editor/frame.js';
import { iconButton, keys } from '../widgets/controls.js';
import { hop } from './scrubber.js';
import { VIEWS, views } from './workspace.js';

/** Buttons that do something, as against those that choose a row or a tab. */
const ONE_SHOT = 'button.button, button.tool';

/** @param {string} id */
function focusDock(id) {
  ui.isDockOpen = true;
  focus(id);
}

function explainSelection() {
  const object = selectedName();
  if (!object) return;
  explainState({ object }, clock.shownTick());
  focus('why');
}

/** Each with its keys, and what it does with the place of the one pressed. */
const SHORTCUTS = /** @type {[string[], string, (which: number) => unknown][]} */ ([
  [[' '], 'Pause or play', clock.togglePlay],
  [[',', '.'], 'One step back, forward', (which) => clock.step(which ? 1 : -1)],
  [['<', '>'], 'One second back, forward', (which) => clock.step(Math.round(tickRate()) * (which ? 1 : -1))],
  [['p', 'n'], 'Previous, next mark', (which) => hop(which ? 1 : -1)],
  [['[', ']'], 'Slower, faster', (which) => clock.changeSpeed(which ? 1 : -1)],
  [['l'], 'Back to live', clock.goLive],
  [['s'], 'Go to the scrubber', () => focus('scrubber')],
  [['b'], 'Break on an event', () => focus('break-event')],
  [['/'], 'Search the actors', () => focus('actor-search')],
  [['a', 'i'], 'Go to the actors, the inspector', (which) => focus(which ? 'inspector' : 'tree')],
  [['w'], 'Why is the selection as it is?', explainSelection],
  [['e', 'c'], 'Go to the events, the command box', (which) => focusDock(which ? 'command' : 'event-search')],
  [Object.keys(VIEWS).map((_, at) => `${at + 1}`), 'Choose a view', (which) => (ui.view = Object.keys(views())[which])],
  [['d'], 'Show or hide the dock', () => (ui.isDockOpen = !ui.isDockOpen)],
  [['t'], 'Light or dark', toggleTheme],
  [['?'], 'This help', () => (ui.isHelpOpen = true)],
]);

/** @type {[string[], string][]} */
const LOCAL_KEYS = [
  [['Esc'], 'Leave a field, or close Why'],
  [['↑', '↓'], 'Walk a tree or a list'],
  [['←', '→'], 'Fold a row; change tab; scrub'],
  [['←', '↑', '↓', '→'], 'Orbit (Shift pans); pan the map'],
  [['+', '-', '0'], 'Zoom in, out, and frame all'],
  [['Enter'], 'Select what is in the middle'],
];

/** @type {[string[], string][]} */
const CHORDS =
  [[['Z', 'Y'], 'With Ctrl: undo, redo'], [['C', 'X', 'V', 'D'], 'With Ctrl: copy, cut, paste, duplicate']];

export function listenForShortcuts() {
  // A button that keeps the focus after a click would take the next Space for itself.
  addEventListener('click', ({ detail, target }) => {
    if (detail > 0 && target instanceof Element) /** @type {HTMLElement | null} */ (target.closest(ONE_SHOT))?.blur();
  });
  const run = keys(Object.fromEntries(SHORTCUTS.flatMap(([all, , act]) => all.map((key, at) => [key, () => act(at)]))));
  addEventListener('keydown', (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.defaultPrevented || ui.isHelpOpen || session.link !== 'open') return;
    const isTyping = target.matches('input:not([type=range], [type=checkbox]), textarea, select');
    if (event.key === 'Escape') {
      if (isTyping) return target.blur();
      ui.inquiry = null;
      notify(null);
    } else if (!isTyping && !(event.key === ' ' && target.matches('button, summary, input[type=checkbox]'))) run(event);
  });
}

export function help() {
  const line = (/** @type {[string[], string, ...unknown[]]} */ [all, text]) => h('div.field', null,
    h('span', null, text), h('span', null, all.map((key) => h('kbd', null, key.trim() || 'Space'))));
  const after = (/** @type {HTMLDialogElement} */ dialog) => {
    if (dialog.open !== ui.isHelpOpen) dialog[ui.isHelpOpen ? 'showModal' : 'close']();
  };
  const close = () => (ui.isHelpOpen = false);
  return h('dialog.help', { 'aria-label': 'Keyboard shortcuts', after, 'oncancel': close }, ui.isHelpOpen && [
    h('div.bar', null, h('h2', null, 'Keyboard shortcuts'), h('span.spacer'), iconButton('close', 'Close', close)),
    h('h3', null, 'Anywhere'), h('div.columns', null, SHORTCUTS.map(line)),
    isEditor() && [h('h3', null, 'Editing'), h('div.columns', null, [...EDITOR_KEYS, ...CHORDS].map(line))],
    h('h3', null, 'In what has the focus'), h('div.columns', null, LOCAL_KEYS.map(line)),
  ]);
}
