// What is shown while the server wants a token.

import { hasToken, setToken } from '../core/client.js';
import { h } from '../core/dom.js';
import { refresh, session } from '../core/session.js';
import { logo } from './header.js';

/** @type {WeakSet<Element>} */
const focused = new WeakSet();

export function tokenPrompt() {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    setToken(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get('token')));
    refresh();
  };
  const after = (/** @type {HTMLElement} */ input) => {
    if (!focused.has(input)) input.focus();
    focused.add(input);
  };
  return h('main.gatehouse', null, h('form.card', { onsubmit },
    logo(),
    h('h1', null, 'This server needs a token'),
    h('p.dim', null, 'Give an admin’s or an observer’s from its token file. It is kept until this tab closes.'),
    h('input', { 'type': 'password', 'name': 'token', 'aria-label': 'Token', 'autocomplete': 'off', 'required': true,
      'placeholder': 'Token', after }),
    hasToken() && h('p.bad', { role: 'alert' }, `Refused: ${session.trouble}`),
    h('button.button.primary', null, 'Connect')));
}
