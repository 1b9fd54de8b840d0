// The same bits as the native build, in Node and in Chromium.

import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import * as cuework from '../../io/web/src/index.js';
import { play, replay } from './games.js';
import { PINNED, SCRIPT, VAULT, hostGame, native, open, pinnedLogs, repo, scratch } from './harness.js';

const { Scene, Simulation } = cuework;
const script = readFileSync(SCRIPT, 'utf8');

test('Node ends the vault and every other pinned game on its hash', async () => {
  const world = new Simulation(await Scene.open(VAULT));
  assert.ok(play(world, script, 4200).some(({ state }) => state === 'Escaped'));
  assert.equal(world.hash(), PINNED);
  for (const { name, path, isPinned } of pinnedLogs()) {
    const hash = await replay(cuework, readFileSync(path)).catch((error) => assert.fail(`${name}: ${error.message}`));
    assert.ok(isPinned(hash), name);
  }
});

test('Chromium does too, and saves and logs cross both ways', async (t) => {
  const [{ url, folder }, logs] = [await hostGame(t), pinnedLogs()];
  const at = (name) => join(folder, name);
  for (const path of [repo('tests/web/games.js'), SCRIPT, ...logs.map(({ path }) => path)]) {
    copyFileSync(path, at(path.split('/').pop()));
  }
  native('run', VAULT, '--script', SCRIPT, '--ticks', '2100', '--save', at('native.save'));
  writeFileSync(at('blank.html'), '<link rel="icon" href="data:,">');
  const page = await open(t, `${url}/blank.html`);
  const found = await page.evaluate(async (names) => {
    const [cuework, { play, replay }] = [await import('./cuework/src/index.js'), await import('./games.js')];
    const bytes = async (name) => (await fetch(name)).arrayBuffer();
    const [scene, script] = [await cuework.Scene.open('scene/scene.toml'), await (await fetch('script.jsonl')).text()];
    const [straight, resumed] = [new cuework.Simulation(scene), new cuework.Simulation(scene)];
    straight.record();
    play(straight, script, 2100);
    const save = straight.save().toBase64();
    play(straight, script, 2100);
    resumed.load(await bytes('native.save'));
    play(resumed, script, 2100);
    const pinned = [];
    for (const name of names) pinned.push(await replay(cuework, await bytes(name)));
    return { hashes: [straight.hash(), resumed.hash()], save, log: straight.stopRecording().toBase64(), pinned };
  }, logs.map(({ name }) => name));

  assert.deepEqual(found.hashes, [PINNED, PINNED]);
  logs.forEach(({ name, isPinned }, index) => assert.ok(isPinned(found.pinned[index]), name));
  writeFileSync(at('page.save'), found.save, 'base64');
  writeFileSync(at('page.mcap'), found.log, 'base64');
  assert.ok(readFileSync(at('page.save')).equals(readFileSync(at('native.save'))), 'the saves have the same bytes');
  const resumed = native('run', VAULT, '--script', SCRIPT, '--ticks', '2100', '--load', at('page.save'));
  assert.deepEqual([resumed.at(-1).hash, native('replay', at('page.mcap')).at(-1).hash], [PINNED, PINNED]);
});

/** Each allocates in another way that depends on the size of a pointer. */
const WORKLOADS = [
  'for i = 1, 30000 do local text = "n" .. i end',
  'for i = 1, 20000 do local point = { i, x = i } end',
  'local all = {} for i = 1, 20000 do all[i], all[-i] = i, i end',
  'for i = 1, 9000 do local a, b = i, i local get = function() return a + b end end',
  'for i = 1, 400 do local _ = table.concat({ ("x"):rep(3 * i), "y" }), ("ab"):rep(i):gsub("a", "cc") end',
  'local function dive(n) return n > 0 and 1 + dive(n - 1) or 0 end dive(20000)',
  'for i = 1, 500 do pcall(error, { i }) pcall(string.rep) for word in ("a b c"):gmatch("%a") do end end',
];

test("Lua's memory limit falls on the same byte", async (t) => {
  const folder = scratch(t);
  const filesOf = (work, bytes) => ({
    'scene.toml': 'objects.hog.script = "hog.lua"',
    'hog.lua': `function onTick() ${work}
      local _ = ("x"):rep(4096):rep(${bytes >> 12}), ("x"):rep(${bytes % 4096}) end`,
  });
  const failures = (events) => events.filter(({ event }) => event === 'script_failed');
  const run = async (files) => {
    const world = new Simulation(await Scene.fromFiles('scene.toml', files));
    const events = play(world, '', 1);
    world.close();
    return failures(events);
  };
  for (const work of WORKLOADS) {
    let [fits, over] = [56 << 20, 64 << 20];
    while (over - fits > 1) {
      const middle = (fits + over) >> 1;
      [fits, over] = (await run(filesOf(work, middle))).length ? [fits, middle] : [middle, over];
    }
    for (const bytes of [fits, over]) {
      const files = filesOf(work, bytes);
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      const own = await run(files);
      assert.deepEqual(own.map(({ message }) => /allocated over/.test(message)), bytes === over ? [true] : [], work);
      assert.deepEqual(failures(native('run', join(folder, 'scene.toml'), '--ticks', '1')), own, work);
    }
  }
});
