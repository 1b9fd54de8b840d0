// Places in a scene's data. Letter case does not count in a key.

/** The sections that the tree lists thing by thing. All other keys are the scene's settings. */
export const SECTIONS = /** @type {Record<string, [string, string]>} */ ({
  objects: ['Objects', 'object'], prefabs: ['Prefabs', 'layers'], texts: ['Texts', 'text'],
  materials: ['Materials', 'theme'], particles: ['Particles', 'emitter'], text_animations: ['Text animations', 'group'],
  state_machines: ['State machines', 'machine'], blend_spaces: ['Blend spaces', 'mix'],
});

/** @param {unknown} a @param {unknown} b */
export const isSame = (a, b) => String(a).toLowerCase() === String(b).toLowerCase();

/** @param {Path} path */
export const idOf = (path) => JSON.stringify(path).toLowerCase();

/** @param {Path} path @param {Path} start */
export const isWithin = (path, start) =>
  start.length <= path.length && start.every((step, at) => isSame(step, path[at]));

/** The thing that holds it, which for a setting is the scene. @param {Path} path */
export const ownerOf = (path) => (path.length > 1 && Object.hasOwn(SECTIONS, path[0]) ? path.slice(0, 2) : []);

/** @param {Path} path */
export const isSection = (path) => path.length === 1 && Object.hasOwn(SECTIONS, path[0]);

/** @param {any} value @returns {boolean} */
export const isTable = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** @param {any} holder @param {string | number} key */
const spelling = (holder, key) =>
  (Object.hasOwn(holder, key) ? key : Object.keys(holder).find((own) => isSame(own, key)));

/** @param {any} value @param {Path} path @returns {any} */
export const get = (value, path) => path.reduce((holder, step) => {
  const key = typeof holder === 'object' && holder !== null ? spelling(holder, step) : undefined;
  return key === undefined ? undefined : holder[key];
}, value);

/** A copy with `inner` at `path`. @param {any} value @param {Path} path @param {unknown} inner @returns {any} */
export function put(value, [step, ...rest], inner) {
  if (step === undefined) return inner;
  const own = put(get(value, [step]), rest, inner);
  if (typeof step === 'number') return Object.assign([...(value ?? [])], { [step]: own });
  return { ...value, [spelling(value ?? {}, step) ?? step]: own };
}

/** @param {Path} path */
export const nameOf = (path) =>
  (typeof path.at(-1) === 'number' ? path.slice(-2).join(' ') : `${path.at(-1) ?? 'Scene'}`);

/** A name like `stem` that a table lacks. @param {any} table @param {string} stem */
export function freeName(table, stem) {
  for (let number = 1; ; number++) {
    const name = number > 1 ? `${stem}${number}` : stem;
    if (get(table, [name]) === undefined) return name;
  }
}
