// A box for any command, as JSON.

import { focus, h, redraw } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { send, whyNoOrders } from '../core/orders.js';
import { onWorld, session } from '../core/session.js';
import { selectedName } from '../core/ui.js';
import { iconButton, prose, withValue } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';

let text = '';
/** The text as the last template left it, which the next may replace. */
let templated = '';
let isSending = false;
/** All that came of the last text. @type {{replies: string[], faults: string[], note: string} | null} */
let outcome = null;

/** What has been typed stays, and the template joins it in an array. @param {string} cmd */
function useTemplate(cmd) {
  const command = session.about.templates.find((template) => template.command.cmd === cmd)?.command ?? {};
  const fresh = JSON.stringify({ ...command, ...('object' in command && { object: selectedName() ?? '' }) });
  const typed = text === templated ? '' : text.trim().replace(/^\[([^]*)\]$/, '$1').trim();
  text = typed ? `[${typed},\n${fresh}]` : (templated = fresh);
  focus('command');
}

/** @param {Event} event */
async function submit(event) {
  event.preventDefault();
  if (!text.trim() || isSending || session.link !== 'open') return;
  /** @type {NonNullable<typeof outcome>} */
  const own = { replies: [], faults: [], note: '' };
  [isSending, outcome] = [true, null];
  let writes = '';
  const done = (/** @type {Outcome} */ { step, failures }) => {
    own.faults.push(...failures.map(({ text }) => text));
    own.note = `${writes} went to step ${count(step)}${failures.length ? `, and ${failures.length} failed` : ''}.`;
  };
  try {
    const ack = await send('The command', text, done);
    for (const { value, error } of ack.replies ?? ('value' in ack ? [ack] : [])) {
      if (error) own.faults.push(error);
      else own.replies.push(JSON.stringify(value, null, 2));
    }
    writes = plural(ack.writes.length, 'command');
    own.note = ack.writes.length ? `${writes} will run in the next step.` : '';
  } catch (error) {
    own.faults.push(/** @type {Error} */ (error).message);
  }
  [isSending, outcome] = [false, own];
  redraw();
}

/** A command that has simply run needs no more than its notice. */
function outcomePane() {
  if (!outcome || outcome.replies.length + outcome.faults.length === 0) return null;
  const { replies, faults, note } = outcome;
  return h('div.outcome', null,
    h('div.scroll', { tabindex: 0 },
      faults.length > 0 && h('pre.bad', { role: 'alert' }, prose(faults.join('\n'))),
      h('pre', { 'role': 'log', 'aria-label': 'Reply' }, [note, ...replies].filter(Boolean).join('\n'))),
    iconButton('close', 'Clear the reply', () => (outcome = null)));
}

export function commandBox() {
  const [barred, isLog] = [whyNoOrders(), session.status.kind === 'log'];
  const hint = isLog || session.link !== 'open' ? barred
    : barred ? 'A read in JSON, such as a query' : 'A JSON command, or an array';
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) submit(event);
  };
  return h('form.panel.command', { onsubmit: submit },
    outcomePane(),
    h('fieldset.bar', { disabled: isLog },
      icon('command'),
      h('textarea', {
        'id': 'command', 'aria-label': 'Command', 'rows': Math.min(6, text.split('\n').length), 'spellcheck': 'false',
        'placeholder': hint, 'value': text,
        'oninput': withValue((typed) => (text = typed)), onkeydown,
      }),
      h('select', { 'aria-label': 'Template', 'value': '', 'onchange': withValue(useTemplate) },
        h('option', { value: '' }, 'Template…'),
        session.about.templates.map(({ command: { cmd }, description }) =>
          h('option', { value: cmd, title: description }, cmd))),
      h('button.button', { disabled: isSending || session.link !== 'open' }, isSending ? 'Sending…' : 'Send')));
}

onWorld(() => (outcome = null));
