// The package's calls, in Node.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { Scene, Simulation, records } from '../../io/web/src/index.js';
import { play } from './games.js';
import { BINARY, SCRIPT, VAULT, host, repo, scratch } from './harness.js';

const CART = `[objects.cart]
shape.box = [1, 2, 3]
states.Far.position = [6, 0, 0]
groups.Go = { easing = "linear", actions.Move.keyframes = [{ time = 1, state = "Far" }] }`;
const VIEWPORT = { size: [640, 360] };
const go = { cmd: 'execute', object: 'cart', action: 'Go' };

test('a bad scene rejects with its line, and bad calls throw, and all leave the module usable', async () => {
  const error = await Scene.fromText('[objects.cart]\n\npositon = [0, 0, 0]').catch((error) => error);
  assert.equal(error.name, 'SceneError');
  assert.match(error.message, /scene\.toml:3:1[^]*position/);
  assert.deepEqual([error.faults[0].line, error.faults[0].code], [3, 'unknown-key']);
  await assert.rejects(Scene.open('no/such.toml'), /SceneError[^]*such\.toml/);
  await assert.rejects(Scene.fromText(new Uint8Array([0xc3, 0x28, 0, 1])), { name: 'SceneError' });
  await assert.rejects(Scene.fromText(`a = ${'['.repeat(100_000)}`), { name: 'SceneError' });
  const lua = { 'scene.toml': 'objects.a.script = "a.lua"', 'a.lua': `x = ${'('.repeat(5000)}` };
  await assert.rejects(Scene.fromFiles('scene.toml', lua), /a\.lua:1/);
  await assert.rejects(Simulation.replay(new Uint8Array(99)), { name: 'FileError' });

  const scene = await Scene.fromText(CART);
  const world = new Simulation(scene);
  for (const bad of [
    () => world.submit({ cmd: 'exectue' }),
    () => world.submit({ cmd: 'teleport', object: 'cart', position: [NaN, 0, 0] }),
    () => world.submit(undefined),
    () => world.read({ cmd: 'query', object: 'nothing' }),
    () => world.advance(-1),
    () => world.frame(1, { size: [0, 0] }),
    () => world.frame(1, { ...VIEWPORT, overlays: ['bones'] }),
    () => world.nodeId('cart\0'),
    () => world.restore({}),
    () => world.connection,
    () => new Simulation(Promise.resolve(scene)),
  ]) assert.throws(bad, { name: 'InvalidError' }, String(bad));
  assert.throws(() => world.load(new Uint8Array(9)), { name: 'FileError' });
  world.submit(go);
  play(world, '', 60);
  assert.deepEqual(world.read({ cmd: 'query', object: 'cart' }).nodes.Root.position, [6, 0, 0]);
  world.close();
  assert.throws(() => world.step(), /closed/);
});

test('frames are typed arrays of changes, which outlast the next call', async () => {
  const world = new Simulation(await Scene.fromText(CART));
  const first = world.frame(1, { ...VIEWPORT, camera: { position: [1, 2, 9], rotation: [0, 0, 0, 1], fov: 50 } });
  world.submit(go);
  play(world, '', 30);
  const [second, third] = [world.frame(1, VIEWPORT), world.frame(1, { ...VIEWPORT, overlays: ['bounds'] })];

  assert.equal(first.info.flags, records.FrameInfo.RESET);
  assert.deepEqual([...first.info.camera.position, first.info.camera.fov], [1, 2, 9, 50]);
  const xs = [...first.vertices].map(({ position }) => position[0]);
  assert.deepEqual([first.parts.length, first.indices.length, Math.max(...xs)], [1, 36, 0.5]);
  assert.equal(first.vertices.floats.length, first.meshes.at(0).vertices.count * first.vertices.stride);
  assert.deepEqual([second.info.tick, second.info.seconds, second.meshes.length], [30, 0.5, 0]);
  assert.equal(second.placements.at(0).matrix.rows[3], 3);
  assert.deepEqual(world.nodeName(second.poses.at(0).id), { object: 'cart', node: 'Root' });
  assert.deepEqual([third.placements.length, third.lines.length], [0, 12]);
});

test('snapshots, reloads and a log that is still being written replay alike', async () => {
  const world = new Simulation(await Scene.fromText(CART));
  world.record();
  const before = world.snapshot();
  world.submit(go);
  play(world, '', 5);
  world.restore(before);
  assert.ok(play(world, '', 5).some(({ event }) => event === 'retracted'));
  world.reloadScene(await Scene.fromData({ objects: { cart: {} }, texts: { sign: { text: 'Héllo' } } }));
  play(world, '', 5);
  assert.equal(world.text('sign').glyphs.length, 5);

  for (const log of [world.log(), world.stopRecording()]) {
    const again = await Simulation.replay(log);
    assert.throws(() => again.submit(go), /only its log/);
    assert.equal(again.playback.stepsLeft, 15);
    again.advance(1, 100);
    assert.deepEqual([again.hash(), again.playback.stepsLeft], [world.hash(), 0]);
    assert.throws(() => again.step(), /has ended/);
  }
});

test('a scene is fetched by its URL, each file once', async (t) => {
  const [{ url, asked, missing }, seen] = [await host(t, repo('examples')), new Set()];
  const scene = await Scene.open(`${url}/vault/scene.toml`, { onProgress: ({ url }) => seen.add(url) });
  assert.deepEqual(asked.toSorted(), scene.files.map((path) => `/vault/${path}`).sort());
  assert.equal(seen.size, asked.length);
  missing.add('/vault/assets/guard.glb');
  await assert.rejects(Scene.open(`${url}/vault/scene.toml`), /404 for .*guard\.glb[^]*\.toml:\d+/);
});

test('the mix is the native one', async (t) => {
  const wav = `${scratch(t)}/mix.wav`;
  execFileSync(BINARY, ['run', VAULT, '--ticks', '50', '--audio', wav], { stdio: 'pipe' });
  const world = new Simulation(await Scene.open(VAULT));
  play(world, '', 50);
  const [mix, file] = [world.mix(), readFileSync(wav)];
  const first = file.indexOf('data') + 8;
  const read = (at) => (file[34] === 16 ? file.readInt16LE(first + 2 * at) / 32767 : file.readFloatLE(first + 4 * at));
  assert.equal(mix.length, 2 * 800 * 50);
  assert.ok(mix.some((sample) => Math.abs(sample) > 0.001));
  assert.ok(mix.every((sample, at) => Math.abs(sample - read(at)) < 1e-4));
});

test('memory is level over 100,000 steps', () => {
  // A process of its own, since what other tests have freed would hide a leak.
  const program = `
    import { readFileSync } from 'node:fs';
    import { Scene, Simulation, memoryBytes } from ${JSON.stringify(repo('io/web/src/index.js'))};
    import { play } from ${JSON.stringify(repo('tests/web/games.js'))};
    const world = new Simulation(await Scene.open(${JSON.stringify(VAULT)}));
    play(world, readFileSync(${JSON.stringify(SCRIPT)}, 'utf8'), 3000);
    const sizes = [];
    for (let step = 1; step <= 100_000; step++) {
      world.submit({ cmd: 'mouse_move', delta: [3, 0] });
      world.step();
      world.events();
      if (step % 10 === 0) world.frame(1, { size: [640, 360] }), world.mix(), world.hash();
      if (step % 1000 === 0) world.snapshot().close(), world.save();
      if (step % 10_000 === 0) sizes.push(memoryBytes());
    }
    console.log(JSON.stringify(sizes));`;
  const sizes = JSON.parse(execFileSync(process.execPath, ['--input-type=module', '--eval', program]));
  assert.ok(sizes.at(-1) - sizes[1] <= 1 << 18, String(sizes));
});
