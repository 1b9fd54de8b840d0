// The exported game, as a player meets it.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { SCRIPT, VAULT, hostGame, native, open, outcomeOf, repo, scratch, shoot, until } from './harness.js';

/** Little to draw, since the tests have no graphics card. */
const ROOM = `[objects]
floor = { position = [0, -0.5, 0], collider.box = [900, 1, 900] }
hero = { character = {}, controller = {}, interactor.eye = [0, 1.6, 0], listener = {} }`;
const LEVER = `
[objects.lever]
position = [0, 1.6, -1]
shape.box = [0.1, 0.4, 0.1]
states.Pulled.rotation = [40, 0, 0]
groups.Pull.actions.Tilt.keyframes = [{ time = 0.2, state = "Pulled" }]`;

async function room(t, text, options) {
  const scene = join(scratch(t), 'a room.toml');
  writeFileSync(scene, text);
  writeFileSync(join(scene, '../bell.wav'), readFileSync(repo('examples/vault/assets/chime.wav')));
  const site = await hostGame(t, scene);
  const page = await open(t, `${site.url}/?plain`, options);
  assert.equal(await outcomeOf(page), '');
  const read = (query) => page.evaluate((query) => globalThis.game.world.read({ cmd: 'query', ...query }), query);
  const hero = async () => (await read({ object: 'hero' })).nodes.Root;
  return { ...site, page, read, hero, isPulled: async () => (await read({ object: 'lever' })).nodes.Root.rotation[0] };
}

async function drop(page, name, bytes) {
  await page.evaluate(([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.fromBase64(text)], name));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, [name, bytes.toString('base64')]);
}

test('keys and the mouse play, and what is recorded verifies natively and replays in the page', async (t) => {
  const { page, hero, isPulled, asked } = await room(t, ROOM + LEVER);
  await until(() => asked.some((path) => path.endsWith('.ttf')));
  await page.click('#record');
  await page.keyboard.press('e');
  await until(isPulled);
  await page.mouse.click(320, 200);
  await page.waitForFunction(() => document.pointerLockElement);
  await page.mouse.move(380, 200, { steps: 3 });
  await page.keyboard.down('s');
  await until(async () => Math.hypot(...(await hero()).position) > 1 && (await hero()).rotation[1] !== 0);
  await page.evaluate(() => document.exitPointerLock());
  await page.waitForFunction(() => !globalThis.game.world.read({ cmd: 'query', system: 'input' }).keys.length);

  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#record')]);
  const events = native('replay', await download.path());
  assert.ok(events.some(({ event, object }) => event === 'action_completed' && object === 'lever'));
  await drop(page, 'game.mcap', readFileSync(await download.path()));
  await page.getByText(`Verified: it ends on hash ${events.at(-1).hash}`).waitFor();

  await drop(page, 'notes.txt', Buffer.from('no log at all'));
  await page.getByText('this is not a Cuework log').waitFor();
  await page.click('#dismiss');
  assert.equal(await outcomeOf(page), '');
});

test('touches and pads play', async (t) => {
  const { page, hero, read, isPulled } = await room(t, ROOM + LEVER, { hasTouch: true, isMobile: true });
  await page.tap('[data-button="x"]');
  await until(isPulled);
  await shoot(page, 'touch');
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...points) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
  await touch('touchStart', [100, 200], [400, 150]);
  await touch('touchMove', [100, 300], [440, 150]);
  await until(async () => (await hero()).position[2] > 1 && (await hero()).rotation[1] !== 0);
  await touch('touchEnd');
  const axis = async (name) => (await read({ system: 'input' })).actions[name];
  await until(async () => (await axis('MoveY')) === 0);

  const plug = (pad) => page.evaluate((pad) => void (navigator.getGamepads = () => [null, pad]), pad);
  await plug({ mapping: 'standard', axes: [1, 0, 0, 0], buttons: [{ pressed: true, value: 1 }] });
  await until(async () => (await axis('MoveX')) === 1 && (await axis('Jump')));
  await plug(null);
  await until(async () => (await axis('MoveX')) === 0 && !(await axis('Jump')));
});

test('a sound that only a command names is fetched and heard, and no font is without text', async (t) => {
  const { page, asked } = await room(t, ROOM);
  await page.evaluate(() => {
    const { start } = AudioBufferSourceNode.prototype;
    globalThis.loudest = 0;
    AudioBufferSourceNode.prototype.start = function (when) {
      globalThis.loudest = this.buffer.getChannelData(0).reduce((a, b) => Math.max(a, b), globalThis.loudest);
      start.call(this, when);
    };
  });
  await page.keyboard.press('x');
  await until(() => page.evaluate(() => {
    globalThis.game.world.submit({ cmd: 'play_sound', voice: 'bell', sound: 'bell.wav' });
    return globalThis.loudest > 0.01;
  }));
  assert.deepEqual(asked.filter((path) => /\.(ttf|wav)$/.test(path)), ['/scene/bell.wav']);
});

test('the page says what it lacks', async (t) => {
  const { url, missing, folder } = await hostGame(t);
  for (const [path, words] of [
    ['/three/three.core.js', /cannot start[^]*whole exported folder/],
    ['/game.json', /404 for game\.json/],
    ['/cuework/cuework.wasm', /cannot fetch cuework\.wasm.*404/],
    ['/cuework/fonts/DejaVuSans-Bold.ttf', /built-in fonts.*404/],
    ['/scene/assets/guard.glb', /404 for .*guard\.glb[^]*\.toml:\d+/],
  ]) {
    missing.add(path);
    assert.match(await outcomeOf(await open(t, url)), words);
    missing.delete(path);
  }
  writeFileSync(join(folder, 'scene/doors.toml'), '\n[objects.<b>]');
  const page = await open(t, url);
  assert.match(await outcomeOf(page), /doors\.toml:2[^]*<b>/);
  await shoot(page, 'error');
});

test('three.js draws the vault with its guard skinned, its texts and its lamps', async (t) => {
  const { url, folder } = await hostGame(t);
  native('run', VAULT, '--script', SCRIPT, '--ticks', '230', '--save', join(folder, 'vault.save'));
  const page = await open(t, url);
  assert.equal(await outcomeOf(page), '');
  const found = await page.evaluate(async () => {
    const [THREE, { world, view }] = [await import('three'), Object.assign(globalThis.game, { isRunning: false })];
    world.load(await (await fetch('vault.save')).arrayBuffer());
    const camera = new THREE.PerspectiveCamera(60, 640 / 360, 0.05, 100);
    camera.position.set(-4.6, 1.7, 1.4);
    camera.lookAt(-0.4, 1.4, -2);
    view.renderer.setSize(640, 360, false);
    view.draw(world, 1, { camera });

    // Cuework's own skinning is the oracle, in the node's space.
    const skinned = view.root.children.filter((child) => child.isSkinnedMesh);
    const vertices = world.vertices(skinned[0].userData.node);
    const drawn = skinned.flatMap((mesh) => Array.from({ length: mesh.geometry.attributes.position.count },
      (_, index) => mesh.getVertexPosition(index, new THREE.Vector3()).toArray()).flat());
    const kinds = view.root.children.map(({ type, material }) => (material?.forceSinglePass ? 'Quads' : type));
    const error = drawn.reduce((most, number, at) => Math.max(most, Math.abs(number - vertices[at])), 0);
    return { counts: [drawn.length, vertices.length], error, kinds: [...new Set(kinds)] };
  });
  await shoot(page, 'vault');
  assert.ok(found.counts[0] > 1000 && found.counts[0] === found.counts[1] && found.error < 1e-4, JSON.stringify(found));
  for (const kind of ['Mesh', 'Quads', 'PointLight', 'DirectionalLight']) assert.ok(found.kinds.includes(kind), kind);
});
