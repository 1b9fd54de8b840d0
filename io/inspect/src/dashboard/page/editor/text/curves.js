// A text animation's curves: a stage, one of its layers, and one of that layer's channels.

import { h } from '../../core/dom.js';
import { empty } from '../../widgets/controls.js';
import { add, change, set, setting } from '../edits.js';
import { menu } from '../form/fields.js';
import { formOf } from '../form/schema.js';
import { get, isTable } from '../paths.js';
import { plot } from '../plot.js';
import { selectAll, source, valueAt } from '../source.js';

export const STAGES = ['intro', 'default', 'outro'];

/** @param {any} key @returns {Props} */
const whole = (key) => (isTable(key) ? key : { time: key?.[0], value: key?.[1] });

/** The stage that is selected, or else the first. @param {Path} thing */
export const stageOf = (thing) =>
  STAGES.find((stage) => source.selection[0][2] === stage) ?? STAGES.find((stage) => valueAt([...thing, stage]))
    ?? STAGES[0];

/** A number, or what a parameter's name stands for. @param {Path} thing @param {unknown} operand */
function numberOf(thing, operand) {
  if (typeof operand !== 'string') return Number(operand) || 0;
  const [name, part] = operand.slice(1).split('.');
  const value = valueAt([...thing, 'params', name]);
  return Number(part ? get(value, ['xyzwrgba'.indexOf(part) % 4]) : value) || 0;
}

/** As the engine has it: steps, lines and weighted Hermite cubics. @param {Path} thing */
const lineOf = (thing) =>
  (/** @type {import('../plot.js').Point[]} */ points, /** @type {(at: Vector) => Vector} */ pixel) => {
  const sorted = points.toSorted((a, b) => a.at[0] - b.at[0]);
  const handle = (/** @type {number} */ index, /** @type {string} */ side, /** @type {number} */ span) => {
    const [{ at, path }, before, after] = [sorted[index], sorted[index - 1]?.at, sorted[index + 1]?.at];
    const key = whole(valueAt(path));
    const usual = before && after ? (after[1] - before[1]) / (after[0] - before[0] || 1) : 0;
    const reach = span * numberOf(thing, key[`${side}_weight`] ?? 1 / 3);
    return pixel([at[0] + reach, at[1] + reach * numberOf(thing, key[side] ?? usual)]).join(' ');
  };
  return sorted.map(({ at }, index) => {
    const [[x, y], before] = [pixel(at), sorted[index - 1]];
    if (!before) return `M${x} ${y}`;
    const [{ interp }, span] = [whole(valueAt(before.path)), at[0] - before.at[0]];
    if (interp === 'cubic') return `C${handle(index - 1, 'leave', span)} ${handle(index, 'arrive', -span)} ${x} ${y}`;
    return interp === 'constant' ? `H${x}V${y}` : `L${x} ${y}`;
  }).join('');
};

/** @param {Path} thing @param {Path} curve */
function curvePlot(thing, curve) {
  const points =
    (valueAt(curve) ?? []).map(whole).map((/** @type {Props} */ { time, value }, /** @type {number} */ index) => ({
    path: [...curve, index], at: [time, value].map((operand) => numberOf(thing, operand)), label: `Key ${index}`,
    isFixed: typeof time === 'string' || typeof value === 'string',
  }));
  const moved = (/** @type {import('../plot.js').Point} */ { path, at: [time, value] }) =>
    setting(path, isTable(valueAt(path)) ? { ...valueAt(path), time, value } : [time, value]);
  return plot('Curve', points,
    { line: lineOf(thing), add: (at) => add(curve, at), move: (all) => change('Move keys', all.map(moved)) });
}

/** @param {Path} thing */
export function curveEditor(thing) {
  const [[path], stage] = [source.selection, [...thing, stageOf(thing)]];
  const layers = valueAt([...stage, 'layers']) ?? [];
  const layer = [...stage, 'layers', path[3] === 'layers' && layers[path[4]] ? path[4] : 0];
  const channels = Object.keys(valueAt([...layer, 'curves']) ?? {});
  const channel = channels.find((name) => name === path[6]) ?? channels[0];
  const tab = (/** @type {string} */ name, /** @type {Path} */ own, /** @type {boolean} */ isChosen) =>
    h('button', { 'key': name, 'aria-pressed': isChosen, 'onclick': () => selectAll([own]) }, name);
  const others = (formOf([...layer, 'curves']).own.propertyNames?.enum ?? []).filter((/** @type {string} */ it) =>
    !channels.includes(it));
  const addCurve = async (/** @type {string} */ name) =>
    (await set([...layer, 'curves', name], [[0, 0], [0.3, 1]])) && selectAll([[...layer, 'curves', name]]);
  const selected = source.selection.filter((own) => own.length === 8 && own[5] === 'curves');
  const interp = (/** @type {string} */ name) => h('button', {
    'aria-pressed': (whole(valueAt(selected[0])).interp ?? 'linear') === name,
    'onclick': () =>
      change(`Make ${name}`, selected.map((own) => setting(own, { ...whole(valueAt(own)), interp: name }))),
  }, name);
  return [
    h('div.bar.wrapping', null,
      h('div.segments', null, STAGES.map((name) => tab(name, [...thing, name], name === stage[2]))),
      h('div.segments', null,
        [...layers.keys()].map((at) => tab(`Layer ${at}`, [...stage, 'layers', at], at === layer[4]))),
      h('button.button', { onclick: () => add([...stage, 'layers'], { curves: { opacity: [[0, 0], [0.3, 1]] } }) },
        'Add a layer'),
      h('div.segments', null, channels.map((name) => tab(name, [...layer, 'curves', name], name === channel))),
      menu('Add a curve', others.map((/** @type {string} */ name) => [name]), addCurve), h('span.spacer'),
      selected.length > 0 && h('div.segments', null, ['linear', 'constant', 'cubic'].map(interp))),
    h('div.panes', null, channel ? curvePlot(thing, [...layer, 'curves', channel])
      : h('div.pane', null, empty('group', 'This stage has no curve yet'))),
  ];
}
