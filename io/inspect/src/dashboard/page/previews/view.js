// What can be previewed of the selection. Previews play on a copy of the world at one tick, so they change nothing.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { count } from '../core/format.js';
import { session } from '../core/session.js';
import { shownTick } from '../core/time.js';
import { keyOf, selectedName, ui } from '../core/ui.js';
import { empty, iconButton, waiting } from '../widgets/controls.js';
import { icon } from '../widgets/icons.js';
import { blendPreview } from './blend.js';
import { clipPreview } from './clip.js';
import { emitterPreview } from './emitter.js';
import { groupPreview } from './group.js';
import { machinePreview } from './machine.js';
import { Player } from './player.js';
import { textPreview } from './text.js';

/**
 * @typedef {{object: string, tick: number, player: Player}} Take
 * @typedef {{kind: string, name: string, show: (take: Take) => Child}} Item
 */

/** @type {Record<string, string>} */
const KINDS = {
  group: 'Group', text: 'Stage', machine: 'Animator', mix: 'Blend space', clip: 'Clip', emitter: 'Emitter',
};

/** @type {Feed<Outline>} */
const feed = new Feed('outline');
let opened = { selection: '', tick: 0, chosen: '', player: new Player() };

/** @param {Outline} outline */
function itemsOf({ groups, stages, rig, emitters }) {
  /** @type {(kind: string, name: string, show: Item['show']) => Item} */
  const item = (kind, name, show) => ({ kind, name, show });
  return [
    ...groups.map((key) => item('group', key, (take) => groupPreview(take, key))),
    ...stages.map((stage) => item('text', stage, (take) => textPreview(take, stage))),
    ...(rig?.states.length ? [item('machine', 'State machine', (take) => machinePreview(take, rig))] : []),
    ...(rig?.mixes.map((mix) => item('mix', mix.name, (take) => blendPreview(take, mix))) ?? []),
    ...(rig?.clips.map((clip) => item('clip', clip, (take) => clipPreview(take, clip, rig))) ?? []),
    ...emitters.map((emitter) => item('emitter', emitter.name, (take) => emitterPreview(take, emitter))),
  ];
}

/** @type {Element | null} */
let sighted = null;

/** Scrolls to the chosen one of many, once. @param {Element} button */
function keepInSight(button) {
  if (button !== sighted) button.scrollIntoView({ block: 'nearest', inline: 'center' });
  sighted = button;
}

export function previewsView() {
  const object = selectedName();
  const hint = 'Groups, texts, clips, state machines, blend spaces and emitters play here, on a copy of the world.';
  if (!object) return empty('play', 'Select an object or a text', hint);
  const [selection, { first, last }] = [`${session.epoch} ${keyOf(ui.selected)} ${ui.selected?.run}`, session.status];
  if (selection !== opened.selection) {
    const chosen = `group ${ui.selected?.run ?? ui.selected?.part}`;
    opened = { selection, tick: shownTick(), chosen, player: new Player() };
  }
  // Where the object does not exist, the copy follows the cursor until it does.
  const isAbsent = feed.error?.isPassing === false && feed.question.tick === opened.tick;
  if (opened.tick < first || opened.tick > last || isAbsent) opened.tick = shownTick();
  const outline = feed.read({ object, tick: opened.tick }, object);
  if (!outline) return waiting(feed);
  const items = itemsOf(outline);
  if (!items.length) return empty('play', `${object} has nothing to preview`, hint);

  const idOf = (/** @type {Item} */ { kind, name }) => `${kind} ${name}`;
  const chosen = items.find((item) => idOf(item) === opened.chosen)
    ?? items.find((item) => idOf(item).startsWith(`${opened.chosen}:`)) ?? items[0];
  const button = (/** @type {Item} */ item) => h('button', {
    'key': idOf(item), 'aria-pressed': item === chosen, 'title': KINDS[item.kind],
    'after': item === chosen && keepInSight,
    'onclick': () => Object.assign(opened, { chosen: idOf(item), tick: shownTick(), player: new Player() }),
  }, icon(item.kind), item.name);
  return [
    h('div.bar', null,
      h('div.segments.shelf', { 'role': 'group', 'aria-label': 'Previews' }, items.map(button)), h('span.spacer'),
      h('span.dim', null, `Copy of tick ${count(opened.tick)}`),
      iconButton('cycle', 'Copy the world at the cursor', () => (opened.tick = shownTick()))),
    h('div.preview', { key: idOf(chosen) }, chosen.show({ object, tick: opened.tick, player: opened.player })),
  ];
}
