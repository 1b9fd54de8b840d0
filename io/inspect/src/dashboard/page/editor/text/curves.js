// A text animation's curves: a stage, one of its layers, and one of that layer's channels.

import { h } from '../../core/dom.js';
import { clamp } from '../../core/format.js';
import { empty } from '../../widgets/controls.js';
import { add, change, set, setting } from '../edits.js';
import { menu } from '../form/fields.js';
import { formOf } from '../form/schema.js';
import { get, isTable } from '../paths.js';
import { plot } from '../plot.js';
import { selectAll, source, valueAt } from '../source.js';

export const STAGES = ['intro', 'default', 'outro'];
/** A dragged tangent spans at least this share of its segment, since one with no span has no slope. */
const MIN_WEIGHT = 0.02;

/**
 * @typedef {import('../plot.js').Point} Point
 * @typedef {import('../plot.js').Tangent} Tangent
 */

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

/** @param {Point[]} points */
const inTime = (points) => points.toSorted((a, b) => a.at[0] - b.at[0]);

/** @param {Point} point @param {string} side */
const tangentLabel = (point, side) => `${point.label} ${side}`;

/** The two handles of each cubic segment, as the engine has them. @param {Path} thing */
const tangentsOf = (thing) => (/** @type {Point[]} */ points) => {
  const sorted = inTime(points);
  /** @param {number} index @param {string} side @param {number} span Negative, for one that arrives. */
  const tangent = (index, side, span) => {
    const [{ at: from, path }, before, after] = [sorted[index], sorted[index - 1]?.at, sorted[index + 1]?.at];
    const key = whole(valueAt(path));
    const usual = before && after ? (after[1] - before[1]) / (after[0] - before[0] || 1) : 0;
    const [slope, weight] = [key[side] ?? usual, key[`${side}_weight`] ?? 1 / 3];
    const reach = span * numberOf(thing, weight);
    const rounded = (/** @type {number} */ value) => Number(value.toPrecision(3));
    return {
      label: tangentLabel(sorted[index], side), from, at: [from[0] + reach, from[1] + reach * numberOf(thing, slope)],
      isFixed: !span || typeof slope === 'string' || typeof weight === 'string',
      limit: (/** @type {Vector} */ [time, value]) =>
        [from[0] + span * clamp((time - from[0]) / span, MIN_WEIGHT, 1), value],
      move: (/** @type {Vector} */ [time, value]) => change('Move a tangent', [setting(path, {
        ...key, [side]: rounded((value - from[1]) / (time - from[0])),
        [`${side}_weight`]: rounded((time - from[0]) / span),
      })]),
    };
  };
  return sorted.slice(0, -1).flatMap(({ at, path }, index) => {
    const span = sorted[index + 1].at[0] - at[0];
    return whole(valueAt(path)).interp === 'cubic'
      ? [tangent(index, 'leave', span), tangent(index + 1, 'arrive', -span)] : [];
  });
};

/** Steps, lines and cubics. @param {Point[]} points @param {Tangent[]} tangents */
function line(points, tangents, /** @type {(at: Vector) => Vector} */ pixel) {
  const handle = (/** @type {Point} */ point, /** @type {string} */ side) =>
    pixel((tangents.find(({ label }) => label === tangentLabel(point, side)) ?? point).at).join(' ');
  return inTime(points).map((point, index, sorted) => {
    const [[x, y], before] = [pixel(point.at), sorted[index - 1]];
    if (!before) return `M${x} ${y}`;
    const { interp } = whole(valueAt(before.path));
    if (interp === 'cubic') return `C${handle(before, 'leave')} ${handle(point, 'arrive')} ${x} ${y}`;
    return interp === 'constant' ? `H${x}V${y}` : `L${x} ${y}`;
  }).join('');
}

/** @param {Path} thing @param {Path} curve */
function curvePlot(thing, curve) {
  const points =
    (valueAt(curve) ?? []).map(whole).map((/** @type {Props} */ { time, value }, /** @type {number} */ index) => ({
    path: [...curve, index], at: [time, value].map((operand) => numberOf(thing, operand)), label: `Key ${index}`,
    isFixed: typeof time === 'string' || typeof value === 'string',
  }));
  const moved = (/** @type {Point} */ { path, at: [time, value] }) =>
    setting(path, isTable(valueAt(path)) ? { ...valueAt(path), time, value } : [time, value]);
  return plot('Curve', points, {
    line, tangentsOf: tangentsOf(thing), add: (at) => add(curve, at),
    move: (all) => change('Move keys', all.map(moved)),
  });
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
    'disabled': !selected.length,
    'aria-pressed': selected.length > 0 && (whole(valueAt(selected[0])).interp ?? 'linear') === name,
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
      // Always there: if selecting a key made the bar wrap, the plot would move under the pointer.
      h('div.segments', null, ['linear', 'constant', 'cubic'].map(interp))),
    h('div.panes', null, channel ? curvePlot(thing, [...layer, 'curves', channel])
      : h('div.pane', null, empty('group', 'This stage has no curve yet'))),
  ];
}
