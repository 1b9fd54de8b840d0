// Says what takes the room in the module: each crate's code, and the data, as they are and under Brotli.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';

const read = (path) => readFileSync(join(import.meta.dirname, '../..', path));
/** As the linker leaves it, with the names of its functions. */
const file = read('target/web/wasm32-unknown-unknown/web/cuework_c.wasm');
const [IMPORTS, CODE, DATA] = [2, 10, 11];
/** Their code is other crates', by which it is counted where its name shows one. */
const GENERIC = new Set(['core', 'alloc', 'std', 'hashbrown', 'indexmap', 'smallvec', 'serde', 'serde_core']);

function reader(bytes) {
  let at = 0;
  const number = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      value += (bytes[at] & 127) * 2 ** shift;
      if (bytes[at++] < 128) return value;
    }
  };
  const chunk = () => {
    const length = number();
    return bytes.subarray(at, (at += length));
  };
  return { number, chunk, hasMore: () => at < bytes.length };
}

function sections(bytes) {
  const [found, { number, chunk, hasMore }] = [new Map(), reader(bytes)];
  while (hasMore()) found.set(number(), chunk());
  return found;
}

/** The crates in a mangled name: the first of its path, and those of its type arguments. */
function cratesOf(name) {
  const [, length, rest] = /^_ZN(\d+)(.*)/.exec(name) ?? [];
  const path = (rest?.slice(0, Number(length)) ?? name).replaceAll('..', '::').replace(/\$\w+\$/g, ' ');
  return /^\w+$/.test(path) && rest ? [path] : [...path.matchAll(/(?<![\w:])([a-z]\w*)::/g)].map(([, crate]) => crate);
}

function crateOf(name) {
  const own = cratesOf(name).find((crate) => !GENERIC.has(crate));
  return own ?? (/^_ZN|::/.test(name) ? 'Rust, collections and serde' : 'Lua and C');
}

const module = sections(file.subarray(8));
const [custom] = WebAssembly.Module.customSections(new WebAssembly.Module(file), 'name');
const naming = reader(sections(Buffer.from(custom)).get(1));
const names = new Map(Array.from({ length: naming.number() }, () => [naming.number(), naming.chunk().toString()]));
const [code, groups] = [reader(module.get(CODE)), new Map([['data', [module.get(DATA)]]])];
for (let [index, left] = [reader(module.get(IMPORTS)).number(), code.number()]; left--; index++) {
  const crate = crateOf(names.get(index) ?? '');
  groups.set(crate, groups.get(crate) ?? []).get(crate).push(code.chunk());
}

function row(name, bytes, quality) {
  const packed = brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
  return { name, kB: Math.round(bytes.length / 1e3), packed: Math.round(packed.length / 1e3) };
}

const rows = [...groups].map(([name, bodies]) => row(name, Buffer.concat(bodies), 9));
console.table(rows.sort((a, b) => b.packed - a.packed).slice(0, 40));
console.log(row('the whole, as it is shipped', read('io/web/cuework.wasm'), 11));
