// The page's link to the server: losing it, tokens, `#tick`, several worlds, breaks, and how little it is sent.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { open, scratch, serve, shoot, until } from './harness.js';
import { actor, button, choose, inspector, reaches, sees, show, surface, why } from './parts.js';

test('it reconnects to a server that was restarted', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { step: 30 });
  const page = await open(t, server.url);
  await choose(page, 'door');
  await sees(inspector(page), 'tick 30');
  await server.stop();
  await sees(page.getByRole('alert'), 'Reconnecting');
  await shoot(page, 'lost');

  const again = await serve(t, [], { port: new URL(server.url).port });
  await page.getByRole('alert').waitFor({ state: 'hidden' });
  await again.ask('clock', { step: 7 });
  await sees(inspector(page), 'tick 7');
});

test('a break stops the live world at its event', async (t) => {
  const server = await serve(t);
  const page = await open(t, server.url);
  await actor(page, 'lever').waitFor();
  await page.getByLabel('Object to break on').fill('lev*');
  await page.getByLabel('Break on', { exact: true }).selectOption('action_completed');
  await until(async () => (await server.ask('status')).break?.object === 'lev*');
  await server.command({ cmd: 'interact', object: 'lever' });
  await button(page, 'Play').click();
  await sees(page, /Break in step \d+: lever · Unlock completes/);
  const { paused, hit } = await server.ask('status');
  assert.ok(paused);
  await reaches(page, hit.tick + 1);
  await sees(why(page), 'interact');
  await shoot(page, 'break');
});

test('a slow world with no clock is paused on the page alone', async (t) => {
  const server = await serve(t);
  const page = await open(t, 'about:blank');
  // As a host that steps by itself would answer.
  const status = { kind: 'embedded', has_clock: false, paused: false, step_micros: 9000 };
  await page.routeWebSocket('**/dashboard/stream', (near) => near.connectToServer().onMessage((text) => {
    const report = JSON.parse(text);
    near.send(report.status ? JSON.stringify({ ...report, status: { ...report.status, ...status } }) : text);
  }));
  await page.goto(server.url);
  await sees(page, 'Embedded');
  await show(page, 'Messages');
  await sees(page, 'Pause to see the mail');
  await server.ask('break', { on: { event: 'action_completed' } });
  await server.command({ cmd: 'interact', object: 'lever' });
  await server.ask('clock', { paused: false });
  await sees(page.getByRole('group', { name: 'Messages' }), 'Unlock completes');
  await server.ask('clock', { step: 60 });
  await sees(page, '1.0 s back');
  await reaches(page, (await server.ask('status')).hit.tick + 1);
});

test('a token is asked for, or taken from the address', async (t) => {
  const tokens = join(scratch(t), 'tokens');
  writeFileSync(tokens, 'boss admin\nguest observer\nann player=0\n');
  const { url } = await serve(t, ['--token-file', tokens]);
  const page = await open(t, url);
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Connect').click();
  await sees(page.getByRole('alert'), 'Refused');
  await shoot(page, 'token');
  await page.getByLabel('Token').fill('ann');
  await button(page, 'Connect').click();
  await sees(page.getByRole('alert'), 'use the dashboard');
  await page.getByLabel('Token').fill('boss');
  await button(page, 'Connect').click();
  await button(page, 'Step forward').click();
  await reaches(page, 1);
  await page.reload();
  await actor(page, 'door').waitFor();

  const guest = await open(t, `${url}/#token=guest`);
  await choose(guest, 'lever');
  assert.doesNotMatch(guest.url(), /guest/);
  assert.ok(await button(inspector(guest), 'Unlock').first().isDisabled());
  const box = guest.getByRole('textbox', { name: 'Command' });
  await box.fill('{"cmd": "query", "object": "lever"}');
  await box.press('Enter');
  await sees(guest.getByRole('log'), '"Locked"');
  await box.fill('{"cmd": "interact", "object": "lever"}');
  await box.press('Enter');
  await sees(guest.getByRole('alert'), 'it may only read');
});

test('an address that names a tick opens at it', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { step: 30 });
  const page = await open(t, `${server.url}/#tick=12`);
  await reaches(page, 12);
  await choose(page, 'door');
  await sees(inspector(page), 'tick 12');

  // Only the fragment changes, so the page is not loaded again.
  await page.goto(`${server.url}/#tick=5`);
  await reaches(page, 5);
  await page.goto(`${server.url}/#tick=999`);
  await reaches(page, 30);
  await reaches(await open(t, `${server.url}/#tick=soon`), 30);
});

test('another world can be picked', async (t) => {
  const scene = join(scratch(t), 'yard.toml');
  writeFileSync(scene, 'name = "yard"\n[objects.well]\n');
  const page = await open(t, (await serve(t, [scene])).url);
  await actor(page, 'door').click();
  await page.getByLabel('World', { exact: true }).selectOption('yard');
  await actor(page, 'well').waitFor();
  await sees(inspector(page), 'No actor is selected');
});

test('a tick of the past is answered once, and only for what is on the screen', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { step: 10 });
  const [page, heard] = [await open(t, 'about:blank'), []];
  let questions = {};
  page.on('websocket', (socket) => {
    socket.on('framesent', ({ payload }) => ({ questions } = JSON.parse(payload)));
    socket.on('framereceived', ({ payload }) => heard.push(JSON.parse(payload)));
  });
  await page.goto(`${server.url}/#object=door&tick=0`);
  await surface(page, 'Map').waitFor();
  await sees(page, 'Only the map is shown');
  await sees(inspector(page), 'tick 0');
  const isAnswered = ([feed, [serial]]) => heard.some((one) => one.feed === Number(feed) && one.serial === serial);
  await until(() => Object.entries(questions).every(isAnswered));
  await server.ask('clock', { paused: false });
  await until(() => heard.some(({ status }) => status?.last > 40));
  heard.length = 0;
  await until(() => heard.filter(({ status }) => status).length > 20);
  const answered = heard.filter(({ feed }) => feed !== undefined).map(({ feed }) => questions[feed][1].ask);
  assert.deepEqual(answered.filter((kind) => !['marks', 'warnings'].includes(kind)), []);
  const asked = Object.values(questions).map(([, { ask }]) => ask);
  assert.deepEqual(asked.sort(), ['actor', 'actors', 'events', 'map', 'marks', 'renderer', 'warnings']);
});
