// What is shown while the server wants a token.

import { token } from '../core/client.js';
import { h } from '../core/dom.js';
import { session, signIn } from '../core/session.js';
import { logo } from './header.js';

/** @type {WeakSet<Element>} */
const focused = new WeakSet();

export function tokenPrompt() {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    signIn(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get('token')));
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
    token() !== null && h('p.bad', { role: 'alert' }, `Refused: ${session.trouble}`),
    h('button.button.primary', null, 'Connect')));
}
