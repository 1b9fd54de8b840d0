// A group's actions as tracks of keys. A key's state is posed with the gizmo, or the real object is scrubbed.

import { h } from '../core/dom.js';
import { Feed } from '../core/feed.js';
import { decimal, percent, ruler } from '../core/format.js';
import { Player } from '../previews/player.js';
import { viewport as preview } from '../previews/viewport.js';
import { empty, iconButton, keys } from '../widgets/controls.js';
import { Drag, placeOf, sliding } from '../widgets/gestures.js';
import { add, change, setting } from './edits.js';
import { adder } from './form/fields.js';
import { row } from './form/form.js';
import { freeName, isSame, ownerOf } from './paths.js';
import { viewport } from './scene/viewport.js';
import { choose, isSelected, pressing, selectAll, source, thingOf, valueAt } from './source.js';

const SNAP_SECONDS = 0.05;

/** @type {Feed<Outline>} */
const outlines = new Feed('outline');
const player = new Player();
let isScrubbing = false;
/** The seconds by which the selected keys are being moved. @type {Drag<number>} */
const drag = new Drag();

/** @param {number} seconds */
const snapped = (seconds) => Number(decimal(Math.round(seconds / SNAP_SECONDS) * SNAP_SECONDS));
/** @param {Path} path */
const timeOf = (path) => Number(valueAt([...path, 'time'])) || 0;
const selectedKeys = () => source.selection.filter((path) => path.length === 8 && path[6] === 'keyframes');

/** @param {Path[]} paths @param {number} shift */
const moveKeys = (paths, shift) => change('Move keys',
  paths.map((path) => setting([...path, 'time'], Number(decimal(Math.max(0, timeOf(path) + shift))))));

/** It comes with a state of its own, to be posed. @param {Path} action @param {number} time */
async function addKey(action, time) {
  const states = [...ownerOf(action), 'states'];
  const state = freeName(valueAt(states), `${action[3]}`);
  const key = { op: 'add', into: [...action, 'keyframes'], value: { time, state } };
  const done = await change('Add a key', [setting([...states, state], {}), key]);
  isScrubbing = false;
  if (done) selectAll(done.added);
}

/** @param {Path} action @param {number} length The seconds across the track. */
function track(action, length) {
  const diamond = (/** @type {Props} */ { state }, /** @type {number} */ index) => {
    const path = [...action, 'keyframes', index];
    const time = Math.max(0, timeOf(path) + (isSelected(path) ? drag.value ?? 0 : 0));
    const nudge = (/** @type {number} */ way) => () =>
      moveKeys(isSelected(path) ? selectedKeys() : [path], way * SNAP_SECONDS);
    return h('div.keyframe', {
      'role': 'button', 'tabindex': 0, 'aria-label': `Key ${index} of ${action[5]}`, 'aria-pressed': isSelected(path),
      'title': `${decimal(time)} s`, 'style': { left: percent(time / length) },
      'onkeydown': keys({ ArrowLeft: nudge(-1), ArrowRight: nudge(1), Enter: (event) => choose(path, event) }),
      ...drag.handle({
        press(event) {
          pressing(path)(event);
          isScrubbing = false;
        },
        measure([across], { currentTarget }) {
          const width = /** @type {Element} */ (currentTarget).parentElement?.clientWidth ?? 1;
          return snapped(timeOf(path) + (across / width) * length) - timeOf(path);
        },
        drop: (shift) => shift && moveKeys(selectedKeys(), shift),
      }),
    }, h('i'), h('span', null, state));
  };
  const ondblclick = (/** @type {MouseEvent} */ event) =>
    addKey(action, snapped((placeOf(event).x / placeOf(event).width) * length));
  return h('div.track', { 'key': action[5], 'role': 'group', 'aria-label': `Track ${action[5]}`, ondblclick },
    (valueAt([...action, 'keyframes']) ?? []).map(diamond));
}

/** The picture, and the seconds that it is at. @param {Path} group @returns {[Child, number | null]} */
function picture(group) {
  const object = group[0] === 'objects' ? `${group[1]}` : thingOf(group)?.user;
  if (!object) return [h('div.pane', null, empty('object', 'No object is made from this prefab')), null];
  const key = outlines.read({ object, tick: 0 }, object)?.groups.find((run) => isSame(run.split(':')[0], group[3]));
  if (isScrubbing && key) {
    const { pane, moment } =
      preview({ object, tick: 0, player }, `trails ${key}`, { kind: 'group', key, trails: true });
    return [pane, moment?.notes.time ?? null];
  }
  const posed = selectedKeys().filter((path) => path[0] === 'objects').flatMap((path) => {
    const [state, target] = [valueAt([...path, 'state']), valueAt([...path.slice(0, 6), 'target'])];
    return typeof state === 'string' && !state.startsWith('@') ? [{ object, state, node: target?.replace(/^@/, '') }]
      : [];
  });
  return [viewport(posed), null];
}

/** @param {Path} group */
function sheet(group) {
  const actions = Object.keys(valueAt([...group, 'actions']) ?? {}).map((name) => [...group, 'actions', name]);
  const endOf = (/** @type {Path} */ action) =>
    Math.max(0, ...(valueAt([...action, 'keyframes']) ?? []).map((/** @type {Props} */ { time }) => Number(time) || 0));
  const end = Math.max(0, ...actions.map(endOf));
  const [length, [pane, now]] = [Math.max(1, end) * 1.3, picture(group)];
  const scrub = sliding((share) => {
    isScrubbing = true;
    player.seek(end ? Math.min(1, (share * length) / end) : 0);
  });
  const label = (/** @type {Path} */ action) => h('div', { key: action[5] },
    h('button.grow', { onclick: () => selectAll([action]) }, action[5],
      h('small', null, valueAt([...action, 'target']))),
    iconButton('plus', `Add a key to ${action[5]}`, () => addKey(action, snapped(endOf(action) + 1))));
  return [
    h('div.panes', null, pane), isScrubbing && player.controls(),
    h('div.sheet', null,
      h('div.scroll.padded', null, h('div.timeline', null,
        h('div.labels', null, actions.map(label)),
        h('div.tracks', null,
          h('div.axis', { 'role': 'group', 'aria-label': 'Scrub', ...scrub },
            ruler(0, length * 0.9, 6, 0.01).map((time) =>
            h('span.notch', { style: { left: percent(time / length) } }, `${decimal(time)} s`))),
          actions.map((action) => track(action, length)),
          now !== null && h('div.playhead', { style: { left: percent(Math.min(1, now / length)) } }))),
      adder('Add a track', (name) =>
        add([...group, 'actions'], { keyframes: [{ time: 0 }] }, name), { placeholder: 'Add a track…' })),
      h('div.scroll.padded.form', null,
        [[...group, 'easing'], [...group, 'gates'], [...ownerOf(group), 'cycles']].map((path) => row([path])))),
  ];
}

export function timelineView() {
  const [[path], thing] = [source.selection, ownerOf(source.selection[0])];
  if (!['objects', 'prefabs'].includes(`${thing[0]}`)) return empty('group', 'Select an object or a prefab');
  const names = Object.keys(valueAt([...thing, 'groups']) ?? {});
  const chosen = names.find((name) => path[2] === 'groups' && isSame(name, path[3])) ?? names[0];
  const tab = (/** @type {string} */ name) =>
    h('button',
      { 'key': name, 'aria-pressed': name === chosen, 'onclick': () => selectAll([[...thing, 'groups', name]]) }, name);
  const mode = (/** @type {string} */ name, /** @type {boolean} */ scrubs) =>
    h('button', { 'aria-pressed': isScrubbing === scrubs, 'onclick': () => (isScrubbing = scrubs) }, name);
  return [
    h('div.bar', null, h('div.segments.shelf', { 'role': 'group', 'aria-label': 'Groups' }, names.map(tab)),
      adder('Add a group', (name) =>
        add([...thing, 'groups'], { actions: { Move: { keyframes: [{ time: 0 }] } } }, name),
        { placeholder: 'Add a group…' }),
      h('span.spacer'), h('div.segments', null, mode('Pose', false), mode('Scrub', true))),
    chosen ? sheet([...thing, 'groups', chosen])
      : empty('group', `${thing[1]} has no group yet`, 'A group is a verb, such as Open.'),
  ];
}
