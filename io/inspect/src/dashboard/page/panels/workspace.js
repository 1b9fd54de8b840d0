// The middle of the page: a view, and under it the dock of events, causes and commands.

import { h } from '../core/dom.js';
import { ui } from '../core/ui.js';
import { editorViews, isEditor } from '../editor/frame.js';
import { problemsBadge } from '../editor/problems.js';
import { previewsView } from '../previews/view.js';
import { iconButton, tabPanel, tabs } from '../widgets/controls.js';
import { commandBox } from './command.js';
import { eventsPanel } from './events.js';
import { messagesView } from './mail.js';
import { sceneView } from './scene.js';
import { traceView } from './trace.js';
import { warningsBadge, warningsView } from './warnings.js';
import { whyPanel } from './why.js';
import { wiringView } from './wiring.js';

/** @type {Record<string, () => Child>} */
export const VIEWS = {
  View: sceneView,
  Trace: traceView,
  Messages: messagesView,
  Wiring: wiringView,
  Previews: previewsView,
  Warnings: warningsView,
};

/** Those that this page has. The editor's Scene takes the place of View. */
export const views = () =>
  (isEditor() ? { ...editorViews(), ...Object.fromEntries(Object.entries(VIEWS).slice(1)) } : VIEWS);

export function workspace() {
  const adorn = (/** @type {string} */ name) =>
    (name === 'Warnings' ? warningsBadge() : name === 'Problems' && problemsBadge());
  const [all, shown] = [views(), ui.view in views() ? ui.view : Object.keys(views())[0]];
  const toggle = () => (ui.isDockOpen = !ui.isDockOpen);
  return h('main.workspace', null,
    h('section.panel.views', null,
      h('div.bar.tabbed', null,
        tabs('views', Object.keys(all), shown, (name) => (ui.view = name), adorn),
        h('span.spacer'),
        iconButton('dock', 'Show the dock', toggle, { 'aria-pressed': ui.isDockOpen })),
      tabPanel('views', shown, all[shown]())),
    ui.isDockOpen && [h('div.dock', { class: ui.inquiry && 'is-asking' }, eventsPanel(), whyPanel()), commandBox()]);
}
