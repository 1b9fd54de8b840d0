// A box for any command, as JSON.

import { ask } from '../core/client.js';
import { focus, h, redraw } from '../core/dom.js';
import { acknowledge, whyNoOrders } from '../core/orders.js';
import { session } from '../core/session.js';
import { selectedName } from '../core/ui.js';
import { iconButton, withValue } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';

let text = '';
/** @type {{text: string, isError: boolean} | null} */
let outcome = null;

/** @param {Schema} schema */
const resolve = (schema) => session.about.commands.$defs?.[schema.$ref?.split('/').pop() ?? ''] ?? schema;

/** @param {Schema} schema */
const nameOf = (schema) => schema.properties?.cmd.const ?? '';

/** A value of a field's type, to be typed over. @param {Schema} field */
function blank(field) {
  const { type, minItems = 0, enum: options } = resolve(field);
  /** @type {Record<string, unknown>} */
  const blanks = { string: '', boolean: true, array: Array(minItems).fill(0), object: {} };
  return options?.[0] ?? blanks[[type].flat()[0] ?? ''] ?? 0;
}

/** @param {string} cmd */
function useTemplate(cmd) {
  const schema = session.about.commands.oneOf?.find((one) => nameOf(one) === cmd);
  const { properties = {}, required = [] } = resolve(schema ?? {});
  const names = required.filter((key) => key !== 'cmd');
  const fields = Object.fromEntries(names.map((key) => [key, blank(properties[key])]));
  text = JSON.stringify({ cmd, ...fields, ...(properties.object && { object: selectedName() ?? fields.object }) });
  focus('command');
}

/** @param {Event} event */
async function send(event) {
  event.preventDefault();
  if (!text.trim()) return;
  try {
    /** @type {Ack} */
    const ack = await ask('command', { text });
    const read = ack.replies?.length ? ack.replies : ack.value;
    outcome = read === undefined ? null : { text: JSON.stringify(read, null, 2), isError: false };
    if (!outcome) acknowledge('The command', ack);
  } catch (error) {
    outcome = { text: /** @type {Error} */ (error).message, isError: true };
  }
  redraw();
}

export function commandBox() {
  const [barred, isLog] = [whyNoOrders(), session.status.kind === 'log'];
  const hint = isLog ? barred : barred ? 'A read in JSON, such as a query' : 'A JSON command, or an array';
  const templates = (session.about.commands.oneOf ?? []).toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) send(event);
  };
  return h('form.panel.command', { onsubmit: send },
    outcome && h('div.outcome', null,
      h('pre.scroll', { 'role': outcome.isError ? 'alert' : 'log', 'aria-label': 'Reply', 'tabindex': 0,
        'class': outcome.isError && 'bad' }, outcome.text),
      iconButton('close', 'Clear the reply', () => (outcome = null))),
    h('fieldset.bar', { disabled: isLog },
      icon('command'),
      h('textarea', {
        'id': 'command', 'aria-label': 'Command', 'rows': Math.min(6, text.split('\n').length), 'spellcheck': 'false',
        'placeholder': hint, 'value': text,
        'oninput': withValue((typed) => (text = typed)), onkeydown,
      }),
      h('select', { 'aria-label': 'Template', 'value': '', 'onchange': withValue(useTemplate) },
        h('option', { value: '' }, 'Template…'),
        templates.map((one) => h('option', { value: nameOf(one), title: one.description }, nameOf(one)))),
      h('button.button', null, 'Send')));
}
