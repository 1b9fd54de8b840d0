// The vault: what a click selects, its previews and wiring, and a view that moves.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SERVE, here, open, shoot, start, until } from './harness.js';
import { button, changes, choose, clickOnMap, inspector, pixels, preview, sees, show, surface } from './parts.js';

const serveVault = (t, options) =>
  start(t, [...SERVE, here('../../examples/vault/scene.toml')], { world: 'vault', ...options });
const isSelected = (page, name) => inspector(page).getByRole('heading', { name, exact: true }).waitFor();

test('with no adapter', async (t) => {
  const server = await serveVault(t);
  await server.ask('clock', { step: 30 });
  const page = await open(t, server.url);
  await sees(page, 'Only the map is shown');

  await t.test('the map shows a storey, and a click selects what is on it', async () => {
    for (const [name, at] of [['desk', [5.4, -2.6]], ['guard', [5.1, 1]], ['ground_floor', [0.2, -1.8]]]) {
      await clickOnMap(page, server, at);
      await isSelected(page, name);
    }
    await changes(surface(page, 'Map'), () => page.getByLabel('Storey').selectOption({ label: 'Storey at 3.2 m' }));
    await clickOnMap(page, server, [0.2, -1.8]);
    await isSelected(page, 'crate');
    await sees(inspector(page).getByRole('region', { name: 'Body' }), 'sleeping');
    await shoot(page, 'vault-map');
    await choose(page, 'keypad');
    await until(async () => (await page.getByLabel('Storey').inputValue()) === '2');
  });

  await t.test('an agent has its panel, and a clipped name its tooltip', async () => {
    await choose(page, 'guard');
    await sees(inspector(page).getByRole('region', { name: 'Agent' }), 'is on patrol');
    await page.getByRole('searchbox', { name: 'Search actors' }).fill('night');
    const summary = page.getByRole('treeitem', { name: 'greeting' }).locator('.summary');
    await summary.hover();
    assert.match(await summary.getAttribute('title'), /^Closed for the night/);
  });

  await t.test('a run’s key opens its own preview, and a lift goes all the way', async () => {
    await page.goto(`${server.url}/#object=desk&group=Shut:@Middle&view=Previews`);
    await page.getByRole('button', { name: 'Shut:@Middle', pressed: true }).waitFor();
    await sees(page, 'after Open:@Middle');
    await changes(surface(page, 'Preview'), () => page.getByLabel('Preview time').fill('80'));
    await preview(page, 'lift', 'To2');
    await sees(page, '0.00 / 3.57 s');
  });

  await t.test('a preview comes back where its object exists', async () => {
    await server.command({ cmd: 'spawn', object: 'spare', prefab: 'lever' });
    await server.ask('clock', { step: 5 });
    await page.goto(`${server.url}/#object=spare&view=Previews&tick=3`);
    await sees(page.getByRole('tabpanel', { name: 'Previews' }), 'No answer');
    await button(page, 'Back to live').click();
    await surface(page, 'Preview').waitFor();
  });

  await t.test('the wiring fits', async () => {
    await show(page, 'Wiring');
    await button(page.getByRole('group', { name: 'Wiring' }), 'script guard.lua of guard').waitFor();
    await button(page, 'Fit').click();
    const overflow = (board) => board.scrollWidth - board.clientWidth + board.scrollHeight - board.clientHeight;
    await until(async () => (await page.locator('.board').evaluate(overflow)) === 0);
    await shoot(page, 'vault-wiring');
  });

  await t.test('the smallest window has room for a preview', async () => {
    const small = await open(t, `${server.url}/#object=guard&view=Previews`, { width: 960, height: 560 });
    assert.ok((await surface(small, 'Preview').boundingBox()).height > 200);
    await shoot(small, 'vault-small');
  });

  await t.test('a moving map is pushed as changes, and nothing is polled', async () => {
    const [moving, requests, frames] = [await open(t, 'about:blank'), [], []];
    moving.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => frames.push(JSON.parse(payload))));
    await moving.goto(server.url);
    const map = await until(() => frames.find(({ value }) => value?.shapes));
    moving.on('request', (request) => requests.push(request.url()));
    const pictures = new Set();
    await server.ask('clock', { paused: false });
    await until(async () => pictures.add(await pixels(surface(moving, 'Map'))).size > 20);
    const own = frames.filter(({ feed, changes }) => feed === map.feed && changes);
    const sizes = own.map((frame) => JSON.stringify(frame).length);
    assert.ok(sizes.length >= 15 && sizes.at(-1) < JSON.stringify(map).length / 10, `${sizes}`);
    assert.deepEqual(requests.filter((url) => url.endsWith('/ask')), []);
  });
});

test('with an adapter, a click selects what is drawn, and a preview has no rain', async (t) => {
  const server = await serveVault(t, { env: {} });
  if ((await server.ask('renderer')).lack) return t.skip('there is no adapter');
  const page = await open(t, server.url);
  const picture = surface(page, 'Rendered scene');
  await picture.waitFor();
  await shoot(page, 'vault');
  // Only the player is orange.
  const findOrange = (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const isOrange = (at, [red, green, blue] = data.subarray(4 * at)) =>
      red > 90 && red > 1.7 * green && green > 2 * blue;
    const found = Array.from({ length: data.length / 4 }, (_, at) => at)
      .filter((at) => [0, 1, -1, canvas.width, -canvas.width].every((aside) => isOrange(at + aside)));
    return { x: found[found.length >> 1] % canvas.width, y: Math.floor(found[found.length >> 1] / canvas.width) };
  };
  for (let zooms = 0; zooms < 2; zooms++) await changes(picture, () => picture.press('ArrowUp'));
  await picture.click({ position: await picture.evaluate(findOrange) });
  await isSelected(page, 'player');
  await changes(picture, () => button(page, 'Use the scene’s camera').click());
  const { width, height } = await picture.boundingBox();
  await picture.click({ position: { x: width / 2, y: height - 4 } });
  await isSelected(page, 'ground_floor');

  await show(page, 'Previews');
  await preview(page, 'lift', 'To0');
  const canvas = surface(page, 'Preview').and(page.locator('[data-ready="picture"]'));
  // The sky is smooth, and rain would streak it.
  const streaks = (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(2, 2, canvas.width - 4, 12);
    return data.filter((own, at) => at % (4 * (canvas.width - 4)) >= 4 && Math.abs(own - data[at - 4]) > 6).length;
  };
  assert.equal(await canvas.evaluate(streaks), 0);
  await preview(page, 'guard', 'Walk');
  await changes(canvas, () => page.getByLabel('Preview time').fill('30'));
  await shoot(page, 'vault-guard');
});
