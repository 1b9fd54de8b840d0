// Messages: the whole stream, and one actor's with its cost.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count, duration } from '../core/format.js';
import { session } from '../core/session.js';
import { isRunning, time } from '../core/time.js';
import { explainMessage, keyOf, ui } from '../core/ui.js';
import { empty, prose, rowList, searchBox, stat, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { timing } from './trace.js';

/** Messages are found by taking steps again, which a world with slower steps than this would feel. */
const MAX_LIVE_MICROS = 4000;
const LIMIT = 150;

/** @type {Feed<Mail>[]} */
const [stream, own] = [new Feed('mail'), new Feed('mail')];
let search = '';

function tooHeavy() {
  const micros = session.status.step_micros ?? 0;
  return time.cursor === null && isRunning() && micros > MAX_LIVE_MICROS && empty('pause', 'Pause to see the mail',
    `Messages are found by replaying steps. At ${duration(micros)} each, that would slow the live world.`);
}

/** @param {Link} record @param {...Child} cells */
function row(record, ...cells) {
  const { kind, question } = ui.inquiry ?? {};
  const isAsked = kind === 'why_message' && question?.tick === record.tick && question.index === record.index;
  return h('button.row', {
    'key': `${record.tick} ${record.index}`, 'aria-current': isAsked, 'title': record.text,
    'onclick': () => explainMessage(record),
  }, h('span.tick', null, count(record.tick)), cells);
}

/** @param {Mail} mail */
const span = ({ steps: [from, to] }) => `ticks ${count(from)} to ${count(to)}`;

export function messagesView() {
  const heavy = tooHeavy();
  const mail = heavy ? undefined : stream.atCursor({ search, limit: LIMIT });
  const message = (/** @type {Message} */ { record, from, to }) => row(record,
    h('span.kind', { class: `is-${record.kind}` }, icon(record.kind), record.kind), h('b.what', null, record.name),
    h('span.route', null, from && h('span.dim', null, `${from} → `), to), h('span.grow.dim', null, prose(record.text)));
  const list = (/** @type {Mail} */ { messages }) =>
    messages.length ? rowList('Messages', messages.map(message)) : empty('mail', 'No messages in these ticks');
  return [
    h('div.bar', null, searchBox('Filter messages', search, (text) => (search = text)), h('span.spacer'),
      mail && h('span.dim', null, `${count(mail.messages.length)} of ${count(mail.in)} in ${span(mail)}`)),
    heavy || (mail ? list(mail) : waiting(stream)),
  ];
}

/** @param {Actor} actor @param {Detail} detail */
export function actorMail(actor, detail) {
  const heavy = tooHeavy();
  const mail = heavy ? undefined : own.atCursor({ actor, limit: LIMIT }, keyOf(actor));
  const mean = actor.kind === 'system' && timing.atCursor()?.means[actor.name === 'script' ? 'scripts' : actor.name];
  const message = (/** @type {Message} */ { record, from, to, way }) => row(record,
    h('span.way', { class: way }, way),
    h('span.grow', null, h('b', null, record.name), ' ', h('span.dim', null, record.text),
      h('small', null, way === 'in' ? from && `from ${from}` : record.kind === 'event' ? 'an event' : `to ${to}`)));
  return [
    h('div.stats', null,
      mail && [stat('in', count(mail.in)), stat('out', count(mail.out)), stat('on its mail', duration(mail.micros))],
      actor.kind === 'system' ? stat('a step', mean ? duration(mean) : '–')
        : stat('moving', count(detail.moving_nodes))),
    heavy || (mail ? [
      mail.messages.length ? rowList('Mail', mail.messages.map(message)) : empty('mail', 'No mail'),
      h('div.foot', null, `In ${span(mail)}`),
    ] : waiting(own)),
  ];
}
