// Pages that predict a served world.
/* global game */

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { Simulation } from '../../io/web/src/index.js';
import { BINARY, delay, hostGame, open, outcomeOf, repo, scratch, shoot, start, until } from './harness.js';

const TOKENS = 'boss admin\nann player=0 replica\nbob player=1 replica\ncat player=2 replica\nthin player=3\n';

async function serve(t, scene, ...more) {
  const tokens = join(scratch(t), 'tokens');
  writeFileSync(tokens, TOKENS);
  const options = ['--in-memory', '--token-file', tokens, '--listen', '127.0.0.1:0', ...more];
  const server = start(t, BINARY, ['serve', scene, ...options]);
  const [, address] = await server.said(/listening on http:\/\/([\d.]+:\d+)/);
  const ask = async (path, body, method = body ? 'POST' : 'GET') => {
    const options = { method, body: body && JSON.stringify(body), headers: { Authorization: 'Bearer boss' } };
    const response = await fetch(`http://${address}/v1/worlds/${path}`, options);
    assert.ok(response.ok, await response.clone().text());
    return method === 'DELETE' || response.json();
  };
  return { address, ask };
}

test('two pages and a native client play through 100 ms of delay, and agree on every hash', async (t) => {
  const { url } = await hostGame(t);
  const { address, ask } = await serve(t, repo('examples/vault/coop.toml'), '--allow-origin', url);
  const line = await delay(t, address, 100);
  const pages = [];
  for (const token of ['ann', 'bob']) {
    const viewport = { width: 400, height: 240 };
    pages.push(await open(t, `${url}/?plain&server=${line.address}/coop#token=${token}`, { viewport }));
    assert.equal(await outcomeOf(pages.at(-1)), '');
  }
  const env = { ...process.env, CUEWORK_CACHE: scratch(t) };
  const bot = start(t, join(dirname(BINARY), 'examples/bot'), [`${line.address}/coop`, 'cat'], { env });
  await bot.said(/joined as player Some\(2\)/);

  const inputOf = async (player) => (await ask('coop/commands', { cmd: 'query', system: 'input', player })).value;
  const began = (await ask('coop')).tick;
  // Each walks about, and ends turned to where the others are.
  await Promise.all(pages.map(async (page, player) => {
    for (const key of ['W', 'A', 'S', 'D']) {
      await page.keyboard.down(key.toLowerCase());
      await until(async () => (await inputOf(player)).keys.includes(key));
      await page.keyboard.up(key.toLowerCase());
      await until(async () => !(await inputOf(player)).keys.length);
    }
    await page.evaluate((x) => game.world.submit({ cmd: 'mouse_move', delta: [x, 0] }), [400, -300][player]);
  }));
  await until(async () => (await ask('coop')).tick > began + 600);
  await ask('coop/clock', { paused: true });
  const { hash, tick } = await ask('coop');

  assert.deepEqual((await bot.said(/hash (\w+), (\d+) mismatches, (\d+) resyncs/)).slice(1), [hash, '0', '0']);
  for (const [player, page] of pages.entries()) {
    await page.getByText(`Player ${player} · paused`).waitFor();
    const [own, connection] = await page.evaluate(() => [game.world.hash(), game.world.connection]);
    assert.deepEqual([own, connection.mismatches], [hash, 0]);
    assert.ok(connection.rollbacks > 0 && connection.ping > 0.09, JSON.stringify(connection));
    t.diagnostic(`player ${player} at tick ${tick}: ${JSON.stringify(connection)}`);
    await shoot(page, `player-${player}`);
  }
});

test('a client comes back after a cut with no input lost or doubled, and ends with its world', async (t) => {
  const { address, ask } = await serve(t, repo('examples/vault/coop.toml'));
  const line = await delay(t, address, 40);
  const world = await Simulation.connect(`${line.address}/coop`, { token: 'bob' });
  t.after(() => world.close());
  const [messages, events] = [[], []];
  let moved = 0;
  const frame = (pixels) => {
    moved += pixels;
    if (pixels) world.submit({ cmd: 'mouse_move', delta: [pixels, 0] });
    world.advance(0);
    messages.push(...world.messages().map(({ event }) => event));
    events.push(...world.events());
  };
  for (const round of [1, 2, 3]) {
    const goal = world.tick + 20;
    await until(() => (frame(round), world.tick > goal));
    line.cut();
    await until(() => (frame(round), messages.filter((event) => event === 'welcome').length > round));
  }
  const query = { cmd: 'query', system: 'input', player: 1 };
  await until(async () => (frame(0), (await ask('coop/commands', query)).value.mouse_position[0] >= moved));
  assert.equal((await ask('coop/commands', query)).value.mouse_position[0], moved);
  assert.deepEqual([world.connection.mismatches, world.connection.player], [0, 1]);
  assert.ok(['predicted', 'confirmed'].every((word) => events.some(({ certainty }) => certainty === word)));

  await ask('coop', undefined, 'DELETE');
  await assert.rejects(until(() => frame(0)), /NetworkError.*coop/);
});

test('a page that cannot join says why', async (t) => {
  const [{ url }, stranger] = [await hostGame(t, repo('examples/hosts/level.toml')), await hostGame(t)];
  const { address } = await serve(t, repo('examples/hosts/level.toml'), '--allow-origin', url);
  for (const [link, words] of [
    [`${url}/?server=${address}/level`, /needs a token/],
    [`${url}/?server=${address}/level#token=thin`, /add the word `replica`/],
    [`${url}/?server=${address}/hall#token=boss`, /no world `hall`/],
    [`${url}/?server=${address}`, /HOST:PORT\/WORLD/],
    [`${stranger.url}/?server=${address}/level#token=boss`, new RegExp(`--allow-origin ${stranger.url}`)],
  ]) assert.match(await outcomeOf(await open(t, link)), words);
});
