// The events up to the cursor, latest first.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count } from '../core/format.js';
import { explainEvent, ui } from '../core/ui.js';
import { empty, prose, rowList, searchBox, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';

/** @type {Feed<Cue[]>} */
const feed = new Feed('events');
let search = '';

/** @param {Cue[]} cues */
function list(cues) {
  const asked = JSON.stringify(ui.inquiry?.question.event);
  /** Equal events in one step still need keys of their own. @type {Map<string, number>} */
  const repeats = new Map();
  return rowList('Events', cues.map((cue) => {
    const words = JSON.stringify(cue.event);
    repeats.set(words, (repeats.get(words) ?? 0) + 1);
    return h('button.row', {
      'key': `${words} ${repeats.get(words)}`, 'aria-current': words === asked,
      'title': `${cue.event.event}: ${cue.text}`, 'onclick': () => explainEvent(cue),
    }, h('span.tick', null, count(cue.tick)), icon(cue.class),
    h('span.grow', null, h('b', null, cue.subject), ' ', prose(cue.text)));
  }));
}

export function eventsPanel() {
  const cues = feed.atCursor({ search, limit: 100 });
  return h('section.panel.events', null,
    h('div.bar', null, h('h2', null, 'Events'),
      searchBox('Filter events', search, (text) => (search = text), { id: 'event-search' })),
    cues ? (cues.length ? list(cues) : empty('event', search ? 'No event matches' : 'No events yet')) : waiting(feed));
}
