// A world of 100,000 objects.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { SERVE, open, scratch, shoot, start } from './harness.js';
import { actor, choose, inspector, sees } from './parts.js';

const [OBJECTS, ROW] = [100_000, 400];
const MAX_BYTES = 200_000;

test('only what is on the screen is sent and drawn', async (t) => {
  const scene = join(scratch(t), 'crowd.json');
  const post = (_, at) => [`post${at}`, { prefab: 'post', position: [at % ROW, 0, Math.floor(at / ROW)] }];
  const objects = Object.fromEntries(Array.from({ length: OBJECTS }, post));
  const prefabs = { post: { shape: { box: [0.4, 1, 0.4] } } };
  writeFileSync(scene, JSON.stringify({ name: 'crowd', prefabs, objects }));
  const [{ url }, page, sizes] = [await start(t, [...SERVE, scene]), await open(t, 'about:blank'), []];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => sizes.push(payload.length)));
  await page.goto(url);
  const tree = page.getByRole('tree');

  await sees(page, '100,000 objects');
  await tree.evaluate((list) => (list.scrollTop = list.scrollHeight / 2));
  await actor(page, 'post50010').waitFor();
  await tree.press('End');
  await inspector(page).getByRole('heading', { name: 'post99999' }).waitFor();
  await sees(page, '100,000 shapes');
  await shoot(page, 'crowd');
  assert.ok((await page.getByRole('treeitem').count()) < 100);
  assert.ok((await page.locator('*').count()) < 2000);

  await tree.press('Home');
  await actor(page, 'post0').waitFor();
  await choose(page, 'post99999');
  await sees(page, '1 row');
  const largest = Math.max(...sizes);
  assert.ok(largest > 0 && largest < MAX_BYTES, `an answer had ${largest} bytes`);
});
