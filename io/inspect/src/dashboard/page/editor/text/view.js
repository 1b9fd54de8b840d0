// The Text view: a text's markup or an animation's curves, above how it looks in each language.

import { h } from '../../core/dom.js';
import { Feed } from '../../core/feed.js';
import { session } from '../../core/session.js';
import { Player } from '../../previews/player.js';
import { momentOf } from '../../previews/viewport.js';
import { Box, canvas } from '../../widgets/canvas.js';
import { empty, waiting } from '../../widgets/controls.js';
import { paintPicture, pictureSize } from '../../widgets/picture.js';
import { add, set } from '../edits.js';
import { field } from '../form/fields.js';
import { isSame, ownerOf } from '../paths.js';
import { isSelected, project, selectAll, source, thingOf, valueAt } from '../source.js';
import { curveEditor, stageOf } from './curves.js';

const MAX_LANGUAGES = 6;
const MAX_GLYPHS = 40;
/** Markup is saved once typing has paused for this long. */
const PAUSE_MS = 500;

/** @type {Feed<Outline>} */
const outlines = new Feed('outline');
const screens = Array.from({ length: MAX_LANGUAGES }, () =>
  ({ box: new Box(), feed: /** @type {Feed<ImageBitmap>} */ (new Feed('picture')) }));
const player = Object.assign(new Player(), { phase: 1 });
let [chosenStage, timer] = ['', 0];

/** @param {string} object @param {string} wanted */
function previews(object, wanted) {
  const stages = outlines.read({ object, tick: 0 }, object)?.stages ?? [];
  const stage = stages.find((name) => name === wanted) ?? stages[0];
  if (!stage) return { stages, pane: h('div.panes', null, h('div.pane', null, waiting(outlines))) };
  const { question, subject } = momentOf({ object, tick: 0, player }, `stage ${stage}`, { kind: 'text', stage });
  const screen = (/** @type {string | null} */ locale, /** @type {number} */ at) => {
    const { box, feed } = screens[at];
    const shot = { ...question, preview: { ...question.preview, locale }, size: pictureSize(box) };
    const picture = box.width ? feed.read(shot, subject) : undefined;
    return h('div.pane.screen', null,
      canvas(box, [picture], (pen) => picture && paintPicture(pen, picture, box),
        { 'aria-label': ['Preview', locale].filter(Boolean).join(' in '), 'data-ready': picture && 'text' }),
      !picture && waiting(feed), locale && h('div.tools', null, h('span.chip', null, locale)));
  };
  const locales = session.status.locales.slice(0, MAX_LANGUAGES);
  return { stages, stage,
    pane: [h('div.panes', null, (locales.length ? locales : [null]).map(screen)), player.controls(stage)] };
}

/** @param {Path} thing */
function markup(thing) {
  const { text = '', message, animation } = valueAt(thing) ?? {};
  const { stages, stage, pane } = previews(`${thing[1]}`, chosenStage);
  const oninput = (/** @type {{target: Element}} */ { target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => target.dispatchEvent(new Event('change')), PAUSE_MS);
  };
  const isUsed = (/** @type {string} */ name) =>
    isSame(name, animation) || `${text}`.toLowerCase().includes(`<${name.toLowerCase()}`);
  return [
    h('div.bar', null,
      h('div.segments', null, stages.map((name) =>
        h('button', { 'aria-pressed': name === stage, 'onclick': () => (chosenStage = name) }, name))),
      project()?.names.text_animations.filter(isUsed).map((name) =>
        h('button.link', { onclick: () => selectAll([['text_animations', name]]) }, `Curves of ${name}`))),
    message ? h('p.padded.dim', null, `Its words are the message ${message}, in the files of its languages.`)
      : field('textarea.markup', 'Markup', text, (typed) => set([...thing, 'text'], typed), { key: thing[1], oninput }),
    pane,
  ];
}

/** A button for each glyph of a span, which gives that one its own delay or tweaks. @param {Path} stage */
function glyphs(stage) {
  const singles = valueAt([...stage, 'glyphs']) ?? [];
  const glyph = (/** @type {unknown} */ _, /** @type {number} */ index) => {
    const at = singles.findIndex((/** @type {Props} */ single) => single.index === index);
    const path = [...stage, 'glyphs', at];
    return h('button', {
      'aria-label': `Glyph ${index}`, 'aria-pressed': isSelected(path), 'class': at >= 0 && 'link',
      'onclick': () => (at < 0 ? add([...stage, 'glyphs'], { index }) : selectAll([path])),
    }, index, at >= 0 && '*');
  };
  return h('div.bar', null, h('span.dim', null, 'One glyph'),
    h('div.segments.shelf', null, Array.from({ length: MAX_GLYPHS }, glyph)));
}

export function textView() {
  const thing = ownerOf(source.selection[0]);
  if (thing[0] === 'texts') return markup(thing);
  if (thing[0] !== 'text_animations') return empty('text', 'Select a text or a text animation');
  const user = thingOf(thing)?.user;
  return [
    curveEditor(thing), glyphs([...thing, stageOf(thing)]),
    user ? previews(user, stageOf(thing)).pane
      : h('p.padded.dim', null, `Give a text the tag <${thing[1]}> to see it here.`),
  ];
}
