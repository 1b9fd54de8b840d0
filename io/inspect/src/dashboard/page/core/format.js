// Numbers and values in words.

const GROUPED = new Intl.NumberFormat('en');

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {number} value */
export const count = (value) => GROUPED.format(value);

/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} value */
export const decimal = (value, places = 3) => String(Number(value.toFixed(places)));

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(3)}%`;

/** @param {number} micros */
export function duration(micros) {
  if (micros >= 1000) return `${decimal(micros / 1000, micros >= 10_000 ? 1 : 2)} ms`;
  return `${decimal(micros, micros < 10 ? 1 : 0)} µs`;
}

/** As `m:ss.cc`. @param {number} seconds */
export function clock(seconds) {
  const hundredths = Math.round(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, '0')}`;
}

/** @param {unknown} value @returns {string} */
export function shown(value) {
  if (value === null || value === undefined) return 'none';
  if (typeof value === 'number') return Math.abs(value) < 1 ? String(Number(value.toPrecision(3))) : decimal(value);
  const part = (/** @type {unknown} */ item) => (typeof item === 'number' ? decimal(item) : shown(item));
  if (Array.isArray(value)) return value.map(part).join(', ') || 'none';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** A variable with all of its digits, since a gate compares them all. @param {unknown} value */
export const exact = (value) => (typeof value === 'number' ? String(value) : shown(value));

/** @param {string} text @param {number} most */
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** The least of 1, 2, 5, 10, … that is no less than `value`. @param {number} value */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1e-9)));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/** The multiples of a round step from `low` to `high`. @param {number} low @param {number} high */
export function ruler(low, high, most = 6, finest = 0) {
  const step = Math.max(finest, roundStep((high - low) / most));
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step + 1e-9)];
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => (first + index) * step);
}
