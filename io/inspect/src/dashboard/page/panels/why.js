// The chain of causes of an event, a message or a state.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count, exact, shown } from '../core/format.js';
import { seek } from '../core/time.js';
import { select, ui } from '../core/ui.js';
import { empty, iconButton, prose, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { gateCard } from './state.js';

/** @type {Record<string, Feed<Why>>} */
const feeds = { why: new Feed('why'), why_event: new Feed('why_event'), why_message: new Feed('why_message') };

/** @param {Link} link */
function step({ tick, kind, name, object, part, system, text, data }) {
  const jump = { 'aria-label': `Go to step ${count(tick)}`, 'title': 'Show the world after this step' };
  return h('li', { class: `is-${kind}` },
    h('button.tick.link', { ...jump, onclick: () => seek(tick + 1) }, count(tick)),
    h('span.knot', { title: kind }, icon(kind)),
    h('span.grow.wrap', null,
      h('b', null, name), ' ',
      object ? h('button.link', { onclick: () => select(object) }, object) : system, part && `/${part}`, ' ',
      h('span.dim', { title: data && JSON.stringify(data) }, prose(text))));
}

/** @param {Link[]} links */
const chain = (links) => links.length > 0 && h('ol.chain', { 'aria-label': 'Causes' }, links.map(step));

/** @param {Rejection} refusal */
function refused(refusal) {
  const { tick, group, reason, message, gate } = refusal;
  return [
    h('p.lead', null, icon('refusal'), h('b', null, `${group ?? 'It'} was refused`), ` in step ${count(tick)}`,
      !gate && `: ${message ?? reason}`),
    gate && gateCard(/** @type {Verdict} */ (refusal), tick),
    chain(refusal.chain),
  ];
}

/** @param {Why} why @param {boolean} isOfState */
function answer(why, isOfState) {
  const hasValue = isOfState && (why.node ?? why.var ?? (shown(why.state) !== 'none'));
  const isUnchanged = why.chain.length === 0 && !why.agent && (hasValue || !why.refusal);
  const unchanged = isOfState ? `Nothing has changed it since tick ${count(why.since)}.`
    : why.is_between_steps ? 'It came between two steps, from a load or a reload.' : 'No cause is on record.';
  return h('div.scroll.padded', { key: JSON.stringify(ui.inquiry) },
    why.agent && h('p.lead', null, `At tick ${count(why.tick)}, `, h('b', null, why.object), ` ${why.agent.doing}.`),
    why.agent && chain(why.agent.chain),
    why.refusal && refused(why.refusal),
    hasValue && h('p.lead', null, `At tick ${count(why.tick)}, `, h('b', null, why.node ?? why.var ?? why.object),
      ' is ', h('span.chip', null, exact(why.state))),
    isUnchanged && h('p.dim', null, unchanged),
    chain(why.chain));
}

export function whyPanel() {
  const { inquiry } = ui;
  const body = (/** @type {import('../core/ui.js').Inquiry} */ { kind, question }) => {
    const why = feeds[kind].read(question, JSON.stringify(question));
    if (why) return answer(why, kind === 'why');
    return feeds[kind].isCurrent && !feeds[kind].error ? empty('help', 'No cause is on record') : waiting(feeds[kind]);
  };
  return h('section.panel.why', { 'id': 'why', 'aria-label': 'Why', 'tabindex': -1 },
    h('div.bar', null, h('h2', null, 'Why'), h('span.grow.dim', null, prose(inquiry?.title ?? '')),
      inquiry && iconButton('close', 'Close Why', () => (ui.inquiry = null))),
    inquiry ? body(inquiry) : empty('help', 'Ask why', 'Click any event, message, state or variable for its causes.'));
}
