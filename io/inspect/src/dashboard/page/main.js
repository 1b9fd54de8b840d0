// The dashboard's page. `core/` holds its state and its link to the server, `widgets/` the parts that know nothing of
// a world, and `panels/` and `previews/` what is on the screen.

import { followAddress } from './core/address.js';
import { h, mount } from './core/dom.js';
import { followOrders } from './core/orders.js';
import { connect, session } from './core/session.js';
import { time } from './core/time.js';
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
  const state = `is-${session.link} ${time.cursor === null ? '' : 'is-past'}`;
  const panels = [tree(), workspace(), inspector(), transport()];
  // Until the status has come, no control knows what it may do.
  panels.forEach(({ props }) => (props.inert = session.link === 'connecting' || session.link === 'missing'));
  return [h('div.frame', { class: state }, header(), banner(), panels, toast()), help()];
}

followAddress(Object.keys(VIEWS));
mount(/** @type {Element} */ (document.getElementById('app')), page);
listenForShortcuts();
explainClippedText();
connect();
