// The selected actor.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count } from '../core/format.js';
import { shownTick } from '../core/time.js';
import { explainState, keyOf, select, ui } from '../core/ui.js';
import { empty, tabPanel, tabs, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { actorMail } from './mail.js';
import { stateOf } from './state.js';

/** @type {Feed<Detail>} */
const feed = new Feed('actor');
let tab = 'State';

/** How the selection stands at the cursor. */
export const selectedDetail = () =>
  (ui.selected ? feed.atCursor({ actor: ui.selected, locale: ui.locale }, keyOf(ui.selected)) : undefined);

/** @param {Actor} actor @param {Detail | undefined} detail */
function heading({ kind, name, part }, detail) {
  const owner = part ? name : detail?.state?.parent;
  const why = () => explainState({ object: name }, detail?.tick ?? shownTick());
  return h('div.heading', null,
    h('span.emblem', null, icon(kind)),
    h('div.titles', null,
      h('h2', null, part ?? name),
      h('span.dim', null, detail?.state?.glyphs ? 'text' : kind,
        owner && [part ? ' of ' : ' under ', h('button.link', { onclick: () => select(owner) }, owner)],
        detail?.prefab && ` · prefab ${detail.prefab}`,
        detail && ` · tick ${count(detail.tick)}`)),
    kind !== 'system' && h('button.button', { onclick: why, title: 'Its last change, or refusal' }, 'Why?'));
}

export function inspector() {
  const [actor, detail] = [ui.selected, selectedDetail()];
  const body = (/** @type {Actor} */ actor) => {
    if (!detail) return waiting(feed);
    return tab === 'Mail' ? actorMail(actor, detail) : h('div.scroll', { key: keyOf(actor) }, stateOf(actor, detail));
  };
  const hint = ['Choose one in the tree or on the map, or press ', h('kbd', null, '/'), ' to search.'];
  return h('aside.panel.inspector', { 'id': 'inspector', 'aria-label': 'Inspector', 'tabindex': -1 },
    actor ? [
      heading(actor, detail),
      h('div.bar.tabbed', null, tabs('detail', ['State', 'Mail'], tab, (name) => (tab = name),
        (name) => name === 'Mail' && ' and cost')),
      tabPanel('detail', tab, body(actor)),
    ] : empty('object', 'No actor is selected', hint));
}
