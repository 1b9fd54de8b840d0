// A form for any part of a scene, made from the schema. It shows the first of several things, and edits them all.

import { focus, h } from '../../core/dom.js';
import { session } from '../../core/session.js';
import { iconButton, prose, withValue } from '../../widgets/controls.js';
import { icon } from '../../widgets/icons.js';
import { change, remove, setting } from '../edits.js';
import { SECTIONS, idOf, isWithin, nameOf, ownerOf } from '../paths.js';
import { choose, faultsIn, source, valueAt } from '../source.js';
import { adder, chips, field, looseText, menu, parseLoose, parseNumber } from './fields.js';
import { choicesOf, formOf, sampleOf } from './schema.js';
import { suggesting } from './suggestions.js';

/** The entries of a longer table or list begin folded. */
const MAX_UNFOLDED = 3;
const MAX_SHOWN = 200;
const POSE = ['position', 'rotation', 'scale'];

/** Keys that have been added and have no value yet, so that no file has them. @type {Path[]} */
let drafts = [];
/** Whether each is open, where the user has chosen. @type {Map<string, boolean>} */
const folds = new Map();

/** @param {Path} path */
const labelOf = (path) => path.slice(ownerOf(path).length).join('.');
/** @param {Path[]} paths @param {string | number} step */
const under = (paths, step) => paths.map((path) => [...path, step]);

/** @param {Path[]} paths @param {(old: any) => unknown} next */
const update = (paths, next) =>
  change(`Set ${nameOf(paths[0])}`, paths.map((path) => setting(path, next(valueAt(path)))));

/** @param {Path[]} paths */
function drop(paths) {
  drafts = drafts.filter((draft) => !isWithin(draft, paths[0]));
  remove(paths.filter((path) => valueAt(path, 'own') !== undefined || typeof path.at(-1) === 'number'));
}

/** An entry, or a table whose being there says something, is written at once. @param {Path[]} paths */
function begin(paths, isEntry = true) {
  const [path] = paths;
  const { kind, own, isOptional } = formOf(path);
  folds.set(idOf(path), true);
  if (kind === 'variant') return update(paths, () => sampleOf(path));
  if (kind === 'table' && !own.required && (isEntry || isOptional)) return update(paths, () => ({}));
  drafts.push(path);
  focus(`key ${idOf(path)}`);
}

/** @param {Path[]} paths @param {import('./schema.js').Form} form @returns {Child} */
function control(paths, form) {
  const [[path], { kind, own, usual }] = [paths, form];
  const [value, label, props] = [valueAt(path), labelOf(path), { id: `key ${idOf(path)}`, ...suggesting(path) }];
  const isMixed = (/** @type {(value: any) => unknown} */ part) =>
    paths.some((other) => looseText(part(valueAt(other))) !== looseText(part(value)));
  const write = (/** @type {unknown} */ next) => update(paths, () => next);
  if (kind === 'flag') {
    const after = (/** @type {HTMLInputElement} */ box) =>
      (box.indeterminate = isMixed((it) => it) || value === undefined);
    const checked = value ?? usual ?? false;
    return h('input',
      { 'type': 'checkbox', 'aria-label': label, ...props, checked, after, 'oninput': () => write(!checked) });
  }
  if (kind === 'choice') {
    const shown = isMixed((it) => it) ? '' : value ?? '';
    return h('select', { 'aria-label': label, ...props, 'value': shown, 'onchange': withValue(write) },
      [...new Set([shown, ...choicesOf(form)])].map((word) => h('option', { key: word, value: word }, word)));
  }
  if (kind === 'chips') {
    const items = [value ?? []].flat().map(String);
    // Each thing keeps the items that only it has.
    const commit = (/** @type {string[]} */ next) =>
      update(paths, (old = []) => (looseText(old) === looseText(items) ? next
      : [...old.filter((/** @type {string} */ it) => next.includes(it) || !items.includes(it)),
        ...next.filter((it) => !items.includes(it) && !old.includes(it))]));
    return chips(label, items, commit, props);
  }
  if (kind === 'vector') {
    const plain = usual ?? Array(own.maxItems).fill(path.at(-1) === 'scale' ? 1 : 0);
    const part = (/** @type {number} */ _, /** @type {number} */ at) => {
      const differs = isMixed((it) => (it ?? plain)[at]);
      const commit = (/** @type {string} */ text) => update(paths, (old) => (old ?? plain).with(at, parseNumber(text)));
      return field('input', `${label} ${'xyzw'[at]}`, differs ? '' : looseText(value?.[at]), commit,
        { ...props, id: at ? null : props.id, placeholder: differs ? 'mixed' : `${plain[at]}` });
    };
    return h('span.vector', null, plain.map(part));
  }
  const parse = kind === 'text' ? String : kind === 'number' ? parseNumber : parseLoose;
  const [text, differs] = [kind === 'text' ? `${value ?? ''}` : looseText(value), isMixed((it) => it)];
  const commit = (/** @type {string} */ typed) => (typed === '' && kind !== 'text' ? drop(paths) : write(parse(typed)));
  // A gradient is no one colour, and a pick would replace all of it.
  const isGradient = Array.isArray(value) && value.some((part) => typeof part !== 'number');
  const swatch = /color|emissive|background/.test(nameOf(path)) && kind === 'loose' && !isGradient && h('input', {
    'type': 'color', 'aria-label': `Pick ${label}`, 'onchange': withValue(write),
    'after': (/** @type {HTMLInputElement} */ input) => {
      if (input !== document.activeElement) input.value = /^#\w{6}/.exec(text)?.[0] ?? '#808080';
    },
  });
  const placeholder = differs ? 'mixed' : looseText(usual);
  // An `input` would drop the line breaks.
  return [swatch,
    field(text.includes('\n') ? 'textarea' : 'input', label, differs ? '' : text, commit, { ...props, placeholder })];
}

/** The rows of a table or a list, and what adds to it. @param {Path[]} paths @returns {Child} */
export function entries(paths) {
  const [[path], value] = [paths, valueAt(paths[0])];
  const [{ kind, own, options }, label] = [formOf(path, value), `Add to ${labelOf(path) || nameOf(path)}`];
  const drafted = drafts.filter((draft) => draft.length > path.length && isWithin(draft, path));
  const present = kind === 'list' ? [...(value ?? []).keys()] : Object.keys(value ?? {});
  const isPosed = POSE.every((key) => own.properties?.[key]) && !isWithin(path, ['texts']);
  const fixed = kind === 'variant' ? [] : [...(isPosed ? POSE : []), ...(own.required ?? [])];
  const steps = [...new Set([...fixed, ...present, ...drafted.map((draft) => draft[path.length])])];
  const rows = steps.slice(0, MAX_SHOWN).map((step) =>
    row(under(paths, step), kind !== 'table' && steps.length > MAX_UNFOLDED));
  const more = steps.length > MAX_SHOWN && h('p.dim', null, `The file has ${steps.length - MAX_SHOWN} more.`);
  if (kind === 'variant') {
    const onchange = withValue((key) => update(paths, () => ({ [key]: sampleOf([...path, key]) })));
    return [h('select', { 'aria-label': `Kind of ${labelOf(path)}`, 'value': present[0], onchange },
      options.map(({ required: [key] }) => h('option', { value: key }, key))), rows];
  }
  if (kind === 'map') return [rows, more,
    adder(label, (name) => begin(under(paths, name)), { placeholder: 'Add a name…' })];
  if (kind === 'table') {
    const absent =
      Object.keys(own.properties).filter((key) => !steps.includes(key) && !(!path.length && key in SECTIONS));
    const described = absent.sort().map((key) => [key, formOf([...path, key]).help]);
    return [rows, menu(label, described, (key) => begin(under(paths, key), false))];
  }
  const ends = paths.map((list) => [...list, valueAt(list)?.length ?? 0]);
  if (path.at(-1) !== 'commands') {
    return [rows, more, h('button.button.adder', { 'aria-label': label, 'onclick': () => begin(ends) }, 'Add')];
  }
  const { templates } = session.about;
  return [rows, menu(label, templates.map(({ command, description }) => [command.cmd, description]), (cmd) => {
    const blank = Object.entries(templates.find(({ command }) => command.cmd === cmd)?.command ?? {});
    // With no `object`, a command is for the one that gives it.
    drafts.push(...blank.filter(([, given]) => given === '').map(([key]) => [...ends[0], key]));
    update(ends, () => Object.fromEntries(blank.filter(([, given]) => given !== '')));
  })];
}

/** One key with its value. @param {Path[]} paths @returns {VNode} */
export function row(paths, isFolded = false) {
  const [[path], value] = [paths, valueAt(paths[0])];
  const [form, id, label] = [formOf(path, value), idOf(path), labelOf(path)];
  const [isOwn, hasPrefab] = [valueAt(path, 'own') !== undefined, valueAt(path, 'inherited') !== undefined];
  const isGroup = ['list', 'map', 'table', 'variant'].includes(form.kind);
  const isOpen = isGroup && (folds.get(id) ?? (!isFolded || faultsIn(path).length > 0));
  const faults = faultsIn(path).filter((fault) => !isOpen || fault.path?.length === path.length);
  const marks = [
    hasPrefab && (isOwn ? 'is-override' : 'is-inherited'), faults.length && 'has-fault',
    source.held.sets.some((set) => idOf(set.path) === id) && 'is-held',
  ];
  const name = isGroup
    ? h('button.key-name', { 'aria-expanded': isOpen, 'aria-label': label, 'onclick': () => folds.set(id, !isOpen) },
      h('span.twisty', null, icon('chevron')), `${path.at(-1)}`)
    : h('span.key-name', null, `${path.at(-1)}`);
  const canDrop = isOwn || typeof path.at(-1) === 'number'
    || (value === undefined && drafts.some((it) => idOf(it) === id));
  // Once it is selected, it can be renamed, copied or posed.
  const isPart = ['table', 'map'].includes(form.kind) && ['list', 'map'].includes(formOf(path.slice(0, -1)).kind);
  const isOverride = isOwn && hasPrefab && typeof path.at(-1) === 'string';
  return h('div.entry', { key: id, class: marks.filter(Boolean).join(' ') },
    h('div.key-line', { title: form.help }, name, h('span.key-value', null, !isGroup && control(paths, form)),
      isPart && iconButton('chevron', `Select ${label}`, (event) => choose(path, event)),
      iconButton(isOverride ? 'cycle' : 'close', `${isOverride ? 'Revert' : 'Remove'} ${label}`, () => drop(paths),
        { disabled: !canDrop })),
    faults.map(({ text, is_warning: isWarning }) => h('p.fault', { class: !isWarning && 'bad' }, prose(text))),
    isOpen && h('div.entries', null, entries(paths)));
}
