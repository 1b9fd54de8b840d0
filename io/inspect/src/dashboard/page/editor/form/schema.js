// The scene's JSON Schema, boiled down to the control that each key needs.

import { ask } from '../../core/client.js';
import { redraw } from '../../core/dom.js';
import { isTable } from '../paths.js';

/**
 * `loose` is any value that is written on one line.
 * @typedef {'flag' | 'number' | 'text' | 'choice' | 'vector' | 'chips' | 'loose' | 'list' | 'map' | 'table' |
 *   'variant'} Kind
 * @typedef {{kind: Kind, options: Props[], own: Props, help: string, usual: any, isOptional: boolean}} Form
 */

const RETRY_MS = 1000;

/** @type {Props | null} */
let root = null;
let isAsked = false;

export function hasSchema() {
  if (!isAsked) {
    isAsked = true;
    ask('source', { read: 'schema' }).then((schema) => (root = schema), async () => {
      await new Promise((done) => setTimeout(done, RETRY_MS));
      isAsked = false;
    }).then(redraw);
  }
  return root !== null;
}

/** @param {any} node */
const defined = (node) => root?.$defs[node?.$ref?.split('/').at(-1)];

/** Each form that a value may take. @param {any} node @returns {Props[]} */
function optionsOf(node) {
  const inner = node?.$ref ? [defined(node)] : node?.anyOf ?? node?.oneOf ?? node?.allOf;
  if (inner) return inner.flatMap(optionsOf);
  if (!node?.type) return [isTable(node) ? node : {}];
  return [node.type].flat().filter((type) => type !== 'null').map((type) => ({ ...node, type }));
}

/** @param {Props[]} options @param {unknown} value @returns {Kind} */
function kindOf(options, value) {
  const [own] = options;
  if (options.every((option) => 'const' in option || option.enum)) return 'choice';
  if (options.length > 1 && options.every(({ properties }) => properties)) return 'variant';
  if (options.length > 1 || !own.type) {
    return !isTable(value) ? 'loose' : options.some(({ properties }) => properties) ? 'table' : 'map';
  }
  if (own.type === 'object') return own.properties ? 'table' : 'map';
  if (own.type === 'boolean') return 'flag';
  if (own.type !== 'array') return own.type === 'string' ? 'text' : 'number';
  const types = optionsOf(own.items).map(({ type }) => type);
  if (types.every((type) => type === 'string')) return 'chips';
  if (types.every((type) => type === 'number' || type === 'integer')) {
    return own.maxItems <= 4 && own.minItems === own.maxItems ? 'vector' : 'loose';
  }
  return types.includes('object') || types.every((type) => type === 'array') ? 'list' : 'loose';
}

/** @param {any} node @param {Path} steps */
const descend = (node, steps) => steps.reduce((above, step) => optionsOf(above).map((option) =>
  (typeof step === 'number' ? option.items ?? option.prefixItems?.[step]
    : Object.hasOwn(option.properties ?? {}, step) ? option.properties[step] : option.additionalProperties))
  .find(Boolean), node);

/** @param {Path} path @param {unknown} value @returns {Form} */
export function formOf(path, value = undefined) {
  const node = descend(root, path);
  const options = optionsOf(node);
  return {
    kind: kindOf(options, value), options, own: options.find(({ properties }) => properties) ?? options[0],
    help: node?.description ?? defined(node)?.description ?? options[0].description ?? '',
    usual: node?.default ?? undefined,
    isOptional: Boolean(node?.anyOf),
  };
}

/** @param {Form} form @returns {string[]} */
export const choicesOf = ({ options }) => options.flatMap((option) => option.enum ?? [option.const]).filter(Boolean);

/** The plainest value that a path may have. @param {Path} path @returns {any} */
export function sampleOf(path) {
  const form = formOf(path);
  const { kind, own } = form;
  if (kind === 'table' || kind === 'variant') {
    return Object.fromEntries((own.required ?? []).map((/** @type {string} */ key) => [key, sampleOf([...path, key])]));
  }
  if (kind === 'vector') return Array(own.maxItems).fill(1);
  return kind === 'number' ? 1 : choicesOf(form)[0] ?? '';
}
