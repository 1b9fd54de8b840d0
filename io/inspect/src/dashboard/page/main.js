// The dashboard's page. `core/` holds its state and its link to the server, `widgets/` the parts that know nothing of
// a world, `panels/` and `previews/` what is on the screen, and `editor/` what `cuework edit` adds.

import { followAddress } from './core/address.js';
import { h, mount } from './core/dom.js';
import { followOrders } from './core/orders.js';
import { connect, session } from './core/session.js';
import { time } from './core/time.js';
import { ui } from './core/ui.js';
import { suggestions } from './editor/form/suggestions.js';
import { EDITOR_VIEWS, editorButtons, followSource, isEditor, listenForEdits, sourceTrouble } from './editor/frame.js';
import { outline } from './editor/outline.js';
import { properties } from './editor/properties.js';
import { banner, header, toast } from './panels/header.js';
import { inspector } from './panels/inspector.js';
import { help, listenForShortcuts } from './panels/shortcuts.js';
import { tokenPrompt } from './panels/token.js';
import { transport } from './panels/transport.js';
import { tree } from './panels/tree.js';
import { VIEWS, workspace } from './panels/workspace.js';
import { explainClippedText } from './widgets/tooltips.js';

function page() {
  if (session.link === 'locked') return [tokenPrompt()];
  followOrders();
  if (isEditor()) followSource();
  const state = `is-${session.link} ${time.cursor === null ? '' : 'is-past'}`;
  const isEditing = isEditor() && ui.view in EDITOR_VIEWS;
  const panels = [isEditing ? outline() : tree(), workspace(), isEditing ? properties() : inspector(), transport()];
  panels[0].props.key = panels[2].props.key = `${isEditing}`;
  // Until the status has come, no control knows what it may do.
  panels.forEach(({ props }) => (props.inert = session.link === 'connecting' || session.link === 'missing'));
  const top = isEditor() ? [header(editorButtons()), banner() || sourceTrouble()] : [header(null), banner()];
  return [h('div.frame', { class: state }, top, panels, toast()), help(), isEditing && suggestions()];
}

followAddress(Object.keys({ ...VIEWS, ...EDITOR_VIEWS }));
mount(/** @type {Element} */ (document.getElementById('app')), page);
listenForEdits();
listenForShortcuts();
explainClippedText();
connect();
