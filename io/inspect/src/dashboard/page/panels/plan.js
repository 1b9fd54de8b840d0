// Painting the map.

import { decimal, roundStep, shorten } from '../core/format.js';
import { color, roleColor } from '../core/theme.js';
import { circle, trace } from '../widgets/canvas.js';

/** With more objects in sight, only the selection is named. */
const MAX_NAMED = 120;

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {(place: Vector) => Vector} ToPixel
 * @typedef {{width: number, height: number}} Size
 */

/** The names that were last painted. @type {{name: string, x: number, y: number, half: number}[]} */
let labels = [];

/** The object whose name is written at a pixel. @param {Vector} pixel */
export const nameAt = ([left, top]) =>
  labels.find(({ x, y, half }) => Math.abs(left - x) <= half && Math.abs(top - y + 4) <= 6)?.name;

/** @param {Pen} pen @param {Size} size @param {Vector} origin @param {number} scale */
function grid(pen, { width, height }, [x0, y0], scale) {
  const metres = roundStep(32 / scale);
  const step = metres * scale;
  pen.fillStyle = color('grid');
  for (let x = x0 % step; x < width; x += step) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = y0 % step; y < height; y += step) pen.fillRect(0, Math.round(y), width, 1);
  [pen.fillStyle, pen.textAlign] = [color('dim'), 'right'];
  pen.fillRect(width - 10 - step, height - 10, step, 2);
  pen.fillText(`${decimal(metres)} m`, width - 10, height - 15);
}

/** @param {Pen} pen @param {NonNullable<Plan['density']>} density @param {ToPixel} toPixel */
function heat(pen, { origin, cell, cells }, toPixel) {
  const most = Math.max(...cells.map(([, , count]) => count));
  const corner = (/** @type {number} */ x, /** @type {number} */ z) =>
    toPixel([origin[0] + x * cell, origin[1] + z * cell]).map(Math.round);
  pen.fillStyle = color('accent');
  for (const [x, z, count] of cells) {
    const [[left, top], [right, bottom]] = [corner(x, z), corner(x + 1, z + 1)];
    pen.globalAlpha = 0.15 + (0.6 * count) / most;
    pen.fillRect(left, top, Math.max(1, right - left), Math.max(1, bottom - top));
  }
  pen.globalAlpha = 1;
}

/** Begins the path of a shape. @param {Pen} pen @param {Shape} shape @param {ToPixel} toPixel */
function outline(pen, { center, outline, round }, toPixel) {
  const [middle, corners] = [toPixel(center), outline?.map(toPixel) ?? []];
  if (corners.length < 2) return circle(pen, middle, 3);
  const toSide = (/** @type {Vector} */ [x, y], /** @type {number} */ at) => {
    const [nextX, nextY] = corners[(at + 1) % corners.length];
    return Math.hypot((x + nextX) / 2 - middle[0], (y + nextY) / 2 - middle[1]);
  };
  if (round) return circle(pen, middle, Math.min(...corners.map(toSide)));
  trace(pen, corners);
  pen.closePath();
}

/** Names objects where there is room. @param {Pen} pen @param {Plan} plan @param {ToPixel} toPixel */
function names(pen, { shapes, points }, toPixel, /** @type {string | undefined} */ selected) {
  labels = [];
  const places = new Map(shapes.map(({ object, center }) => [object, center]));
  points.forEach(({ object, at }) => places.set(object, at));
  const wanted = places.size > MAX_NAMED ? [] : [...points.map(({ object }) => object), ...places.keys()];
  const [text, dim] = [color('text'), color('dim')];
  // The middle of the baseline, and half the width, of each thing that a name may not cover.
  const taken = wanted.length ? points.map(({ at }) => toPixel(at)).map(([x, y]) => [x, y + 4, 1]) : [];
  [pen.textAlign, pen.strokeStyle, pen.lineWidth] = ['center', color('sunken'), 3];
  for (const name of new Set([selected ?? '', ...wanted])) {
    const place = places.get(name);
    if (!place) continue;
    const [[x, middle], label] = [toPixel(place), shorten(name, 16)];
    const half = pen.measureText(label).width / 2 + 3;
    const isFree = (/** @type {number} */ y) =>
      taken.every(([a, b, c]) => Math.abs(a - x) > c + half || Math.abs(b - y) > 12);
    const y = [middle + 21, middle - 14].find(isFree) ?? (name === selected ? middle + 21 : undefined);
    if (y === undefined) continue;
    taken.push([x, y, half]);
    labels.push({ name, x, y, half });
    pen.fillStyle = name === selected ? text : dim;
    pen.strokeText(label, x, y);
    pen.fillText(label, x, y);
  }
}

/**
 * @param {Pen} pen @param {Plan} plan @param {Size} size @param {{x: number, z: number, scale: number}} sight
 * @param {string | undefined} selected @param {Vector | undefined} origin That of the selection, in the world.
 */
export function paintPlan(pen, plan, size, { x, z, scale }, selected, origin) {
  /** @type {ToPixel} */
  const toPixel = (place) => [size.width / 2 + (place[0] - x) * scale, size.height / 2 + (place[1] - z) * scale];
  const [accent, text] = [color('accent'), color('text')];
  grid(pen, size, toPixel([0, 0]), scale);
  if (plan.density) heat(pen, plan.density, toPixel);
  // A crowd has no shapes, so the selection is drawn as a point.
  if (plan.density && selected && origin) {
    plan = { ...plan, points: [{ object: selected, at: [origin[0], origin[2]] }] };
  }
  for (const shape of plan.shapes) {
    pen.fillStyle = pen.strokeStyle = roleColor(shape.role);
    outline(pen, shape, toPixel);
    pen.globalAlpha = shape.role === 'none' ? 0.14 : 0.55;
    pen.fill();
    pen.globalAlpha = 1;
    [pen.strokeStyle, pen.lineWidth] = shape.object === selected ? [accent, 2.5] : [pen.strokeStyle, 1];
    pen.stroke();
    if (!shape.facing) continue;
    const [[px, py], [dx, dy]] = [toPixel(shape.center), shape.facing];
    trace(pen, [[px + dx * 14, py + dy * 14], [px - dy * 4, py + dx * 4], [px + dy * 4, py - dx * 4]]);
    pen.fillStyle = text;
    pen.fill();
  }
  for (const { object, at } of plan.points) {
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [roleColor('point'), object === selected ? accent : '#0009', 1.5];
    circle(pen, toPixel(at), object === selected ? 5.5 : 3.5);
    pen.fill();
    pen.stroke();
  }
  names(pen, plan, toPixel, selected);
}
