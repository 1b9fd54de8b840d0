// What has gone wrong anywhere in the history, by name.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count } from '../core/format.js';
import { seek, visit } from '../core/time.js';
import { ui } from '../core/ui.js';
import { empty, prose, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';

/** @type {Record<string, string>} */
const MEANINGS = {
  wiring_loop: 'Verbs call each other without end.',
  overrun: 'A step took longer than its tick.',
  script_off: 'A script failed, and was switched off.',
  command_failed: 'A command could not be carried out.',
  state_dropped: 'Some state did not fit the scene.',
  crushed: 'Something was caught by a moving part.',
  path_failed: 'An agent found no way.',
  out_of_bounds: 'Something left the part of the world that can be simulated.',
  constraint_broken: 'A constraint was torn apart.',
  doubtful_wiring: 'The scene may not do what was meant.',
};

/** @type {Feed<Warning[]>} */
const feed = new Feed('warnings');
const read = () => feed.read({});

export function warningsBadge() {
  const all = read()?.length ?? 0;
  return all > 0 && h('span.badge', null, all);
}

/** @param {Warning} warning */
function card(warning) {
  const { name, tick, subject, text, event } = warning;
  const onclick = () => {
    if (event) return visit(/** @type {Cue} */ (warning));
    seek((tick ?? 0) + 1);
    ui.view = 'Trace';
  };
  return h('div.warning-card', { key: `${name} ${subject} ${name === 'overrun' || text}` },
    icon('warning'),
    h('div.grow.wrap', null,
      h('div', null, h('code', null, name), ' ', h('span.dim', null, MEANINGS[name])),
      h('div', null, h('b', null, subject), ' ', prose(text))),
    h('span.chip', null, `${count(warning.count)}×`),
    tick !== undefined && h('button.button', { onclick }, `Go to step ${count(tick)}`));
}

export function warningsView() {
  const all = read();
  if (!all) return waiting(feed);
  return all.length ? h('div.scroll.padded', null, all.map(card))
    : empty('check', 'No warnings', 'Wiring loops, overruns and scripts that were switched off are listed here.');
}
