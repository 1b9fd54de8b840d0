// Times the vault's play-through in Node against a native build on one thread. Give it that build's `cuework`.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Scene, Simulation } from '../../io/web/src/index.js';
import { play } from '../../tests/web/games.js';

const [TICKS, ROUNDS] = [4200, 15];
const vault = join(import.meta.dirname, '../../examples/vault');
const [scene, script] = [join(vault, 'scene.toml'), join(vault, 'script.jsonl')];
const [compiled, lines] = [await Scene.open(scene), readFileSync(script, 'utf8')];

function time(work) {
  const began = performance.now();
  work();
  return performance.now() - began;
}

const run = ['run', scene, '--script', script, '--json', '--threads', '1', '--ticks'];
const native = (ticks) => time(() => execFileSync(process.argv[2], [...run, ticks], { stdio: 'pipe' }));

const rounds = Array.from({ length: ROUNDS }, () => {
  const world = new Simulation(compiled);
  const own = time(() => play(world, lines, TICKS));
  world.close();
  // Starting and loading are no part of stepping.
  return [own, native(TICKS) - native(0)];
});
const [own, theirs] = rounds.sort(([a, b], [c, d]) => a / b - c / d)[ROUNDS >> 1];
const each = (ms) => `${((1000 * ms) / TICKS).toFixed(0)} µs a step`;
console.log(`WebAssembly takes ${(own / theirs).toFixed(2)} of the native time: ${each(own)} and ${each(theirs)}`);
