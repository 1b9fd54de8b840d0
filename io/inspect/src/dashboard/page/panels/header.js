// The top of the page, and what it has to announce.

import { client, token } from '../core/client.js';
import { h } from '../core/dom.js';
import { count, duration } from '../core/format.js';
import { notify, shownNotice } from '../core/notice.js';
import { session, showWorld, signIn, tickRate } from '../core/session.js';
import { toggleTheme } from '../core/theme.js';
import { ui } from '../core/ui.js';
import { iconButton, meter, prose, withValue } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';

const KINDS = { served: 'Served', embedded: 'Embedded', log: 'Log', editor: 'Editor' };

export const logo = () => h('img.logo', { src: '/dashboard/page/icon.svg', alt: '' });

const worldName = () => (session.status.kind === 'served' ? client.world : session.status.scene ?? '');

function worldPicker() {
  const { worlds } = session;
  if (session.status.kind !== 'served' || worlds.every((name) => name === client.world)) {
    return h('span.world', null, worldName());
  }
  return h('select.world', { 'aria-label': 'World', 'value': client.world, 'onchange': withValue(showWorld) },
    [...new Set([...worlds, client.world])].map((name) => h('option', { key: name, value: name }, name)));
}

function localePicker() {
  const { locales } = session.status;
  const onchange = withValue((tag) => (ui.locale = tag === locales[0] ? null : tag));
  return locales.length > 1 && h('select', { 'aria-label': 'Language', 'value': ui.locale ?? locales[0], onchange },
    locales.map((tag) => h('option', { key: tag, value: tag }, tag)));
}

/** @param {Child} buttons */
export function header(buttons) {
  const { kind, can_order: canOrder, step_micros: micros, unread } = session.status;
  const load = ((micros ?? 0) * tickRate()) / 1e6;
  const after = () => {
    const title = worldName() ? `${worldName()} · Cuework` : 'Cuework';
    if (document.title !== title) document.title = title;
  };
  return h('header.top', { after },
    logo(), h('h1', { title: `Version ${session.about.version}` }, 'Cuework'), h('span.dim', null, '/'), worldPicker(),
    session.epoch > 0 && [h('span.chip', null, KINDS[kind]), !canOrder && h('span.chip', null, 'Read only')],
    unread > 0 && h('span.dim', null, `Reading the log: ${count(unread)} steps to go`),
    h('span.spacer'),
    micros !== null && h('span.load', { title: 'The mean of the last steps, and its share of a tick' },
      h('span.dim', null, 'step'), h('b', null, duration(micros)),
      meter('Share of a tick', load, load > 1 ? 'var(--bad)' : 'var(--good)'),
      h('span.dim', null, `${Math.round(load * 100)}% of ${tickRate()} Hz`)),
    buttons, localePicker(),
    token() !== null && h('button.button', { onclick: () => signIn(null) }, 'Sign out'),
    iconButton('theme', 'Switch between light and dark', toggleTheme),
    iconButton('help', 'Keyboard shortcuts', () => (ui.isHelpOpen = true)));
}

export function banner() {
  const { link, trouble, status } = session;
  const text = link === 'lost' ? `Connection lost: ${trouble}. Reconnecting…`
    : link === 'missing' ? `This world cannot be shown: ${trouble}`
      : status.error && `The world has stopped: ${status.error}`;
  return text && h('div.banner', { role: 'alert' }, icon('warning'), h('span', null, prose(text)));
}

export function toast() {
  const notice = shownNotice();
  const onclick = () => {
    notify(null);
    notice?.action?.[1]();
  };
  return h('div.toasts', { role: 'status' }, notice && h('div.toast', { class: notice.tone },
    h('span', null, prose(notice.text)),
    notice.action && h('button.button', { onclick }, notice.action[0]),
    iconButton('close', 'Dismiss', () => notify(null))));
}
