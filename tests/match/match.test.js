// The crypt, played to its end on a server from a page and from Godot. `.ci/match` sets GODOT and GODOT_PROJECT.
/* global game */

import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  BINARY, delay, hostGame, native, open, outcomeOf, repo, scratch, shoot, start, until,
} from '../web/harness.js';

const [SCENE, SCRIPT] = ['scene.toml', 'script.jsonl'].map((name) => repo(`examples/crypt/${name}`));
const LAST_TICK = 3640;

/** Runs in the page, which draws nothing meanwhile. With a software renderer, steps would come several to a frame. */
async function playPart([lines, lastTick]) {
  const { world } = game;
  game.isRunning = false;
  while (world.tick < lastTick || !world.connection.isPaused) {
    while (lines[0]?.tick <= world.tick) world.submit({ ...lines.shift(), tick: undefined });
    world.advance(0);
    world.events();
    await new Promise((resume) => setTimeout(resume));
  }
  game.isRunning = true;
}

test('a page and Godot play the crypt to its end through 100 ms of delay, and its log replays', async (t) => {
  const [{ url }, folder] = [await hostGame(t, SCENE), scratch(t)];
  const [tokens, data] = [join(folder, 'tokens'), join(folder, 'data')];
  writeFileSync(tokens, 'boss admin\nann player=0 replica\nbob player=1 replica\n');
  const options = ['--paused', '--data', data, '--token-file', tokens, '--allow-origin', url];
  const server = start(t, BINARY, ['serve', SCENE, ...options, '--listen', '127.0.0.1:0']);
  const [, address] = await server.said(/listening on http:\/\/([\d.]+:\d+)/);
  const ask = async (path, body) => {
    const options = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
    const headers = { Authorization: 'Bearer boss' };
    return (await fetch(`http://${address}/v1/worlds/chapel${path}`, { ...options, headers })).json();
  };

  const world = `${(await delay(t, address, 100)).address}/chapel`;
  const page = await open(t, `${url}/?plain&server=${world}#token=ann`);
  assert.equal(await outcomeOf(page), '');
  const { GODOT, GODOT_PROJECT } = process.env;
  const program = ['--headless', '--path', GODOT_PROJECT, '--script', repo('tests/match/player.gd')];
  const env = { ...process.env, CUEWORK_CACHE: scratch(t) };
  const godot = start(t, GODOT, [...program, '--', world, 'bob', SCRIPT, '1'], { env });
  await godot.said(/joined/);

  const lines = readFileSync(SCRIPT, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
  const played = page.evaluate(playPart, [lines.filter(({ player }) => player === 0), LAST_TICK]);
  // Both must have measured their lines before the first input is due.
  await new Promise((resume) => setTimeout(resume, 3000));
  await ask('/clock', { paused: false });
  await new Promise((resume) => setTimeout(resume, (1000 * LAST_TICK) / 60));
  await until(async () => (await ask('')).tick > LAST_TICK);
  const { hash, tick } = await ask('/clock', { paused: true });
  await played;
  await page.waitForFunction((tick) => game.world.tick === tick, tick);

  const ends = {
    page: await page.evaluate(() => ({ hash: game.world.hash(), connection: game.world.connection })),
    godot: JSON.parse((await godot.said(/ended (.*)\n/))[1]),
  };
  t.diagnostic(JSON.stringify(ends));
  await shoot(page, 'match');
  for (const { hash: own, connection } of Object.values(ends)) {
    assert.deepEqual([own, connection.mismatches], [hash, 0]);
    assert.ok(connection.rollbacks > 0 && connection.ping > 0.09);
  }
  assert.equal((await ask('/commands', { cmd: 'query', object: 'task' })).value.plain, 'All three of you are free.');

  await server.stop();
  const logs = join(data, 'worlds/chapel');
  const segments = readdirSync(logs).filter((name) => /^\d+\.mcap$/.test(name)).sort();
  const events = segments.flatMap((name) => native('replay', join(logs, name)));
  assert.ok(events.some(({ event }) => event === 'level_changed'));
  assert.deepEqual(events.at(-1), { tick, event: 'finished', hash });
});
