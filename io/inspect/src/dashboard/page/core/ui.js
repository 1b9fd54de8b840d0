// What the user has chosen to look at.

import { redraw } from './dom.js';
import { onWorld, session } from './session.js';

/** @typedef {{kind: 'why' | 'why_event' | 'why_message', question: Props, title: string}} Inquiry */

export const ui = {
  view: 'View',
  /** @type {Actor | null} */
  selected: null,
  /** Whether the tree has yet to scroll to that. */
  needsReveal: false,
  /** @type {Inquiry | null} */
  inquiry: null,
  /** The language of texts and choices, or null for the default. @type {string | null} */
  locale: null,
  isDockOpen: true,
  isHelpOpen: false,
};

/** @param {Actor | null} actor */
export const labelOf = (actor) => (actor ? [actor.name, actor.part].filter(Boolean).join(' / ') : '');

/** @param {Actor | null} actor */
export const keyOf = (actor) => JSON.stringify([actor?.kind, actor?.name, actor?.part]);

/** The object or text that is selected, or whose part is. */
export const selectedName = () => (ui.selected?.kind === 'system' ? undefined : ui.selected?.name);

/**
 * Selects from outside the tree. `key` is a verb, or one of its runs.
 * @param {string} name @param {ActorKind} [kind] @param {string} [key]
 */
export function select(name, kind = 'object', key = undefined) {
  [ui.selected, ui.needsReveal] = [{ kind, name, part: key?.split(':')[0], run: key }, true];
  redraw();
}

/** @param {Inquiry} inquiry */
function explain(inquiry) {
  [ui.inquiry, ui.isDockOpen] = [inquiry, true];
  redraw();
}

/** @param {Subject} subject @param {number} tick */
export function explainState({ object, node, var: name }, tick) {
  const title = [object, node ?? name].filter(Boolean).join(' · ');
  explain({ kind: 'why', question: { object, node, var: name, tick }, title });
}

/** @param {Cue} cue */
export function explainEvent({ tick, event, subject, text }) {
  explain({ kind: 'why_event', question: { tick, event }, title: [subject, text].filter(Boolean).join(' · ') });
}

/** @param {Link} link */
export function explainMessage({ tick, index, object, name, text }) {
  const title = [object, text || name].filter(Boolean).join(' · ');
  explain({ kind: 'why_message', question: { tick, index }, title });
}

// The first world is no other than the one that an address with no name meant.
onWorld(() => session.epoch > 0 && Object.assign(ui, { selected: null, inquiry: null, locale: null }));
