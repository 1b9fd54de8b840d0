// The page's link to the server: losing it, tokens, `#tick`, several worlds, breaks, and how little it asks.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { open, scratch, serve, shoot, until } from './harness.js';
import { actor, button, choose, inspector, reaches, scrubber, sees, show, surface, why } from './parts.js';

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
  const page = await open(t, server.url);
  // As a host that steps by itself would answer.
  const status = { kind: 'embedded', has_clock: false, paused: false, step_micros: 9000 };
  await page.route('**/dashboard/ask', async (route) => {
    if (route.request().postDataJSON().ask !== 'status') return route.fallback();
    return server.ask('status').then((own) => route.fulfill({ json: { ...own, ...status } }), () => route.abort());
  });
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
  assert.equal(guest.url(), `${url}/`);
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

test('a tick of the past is asked about once, and only for what is on the screen', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { step: 10 });
  const [page, asked, awaited] = [await open(t, server.url), [], new Set()];
  const follows = (kind) => ['status', 'marks', 'warnings'].includes(kind);
  page.on('request', (request) => {
    asked.push(request.postDataJSON()?.ask);
    if (!follows(asked.at(-1))) awaited.add(request);
  });
  page.on('requestfinished', (request) => awaited.delete(request));
  const polls = (more) => {
    const all = () => asked.filter((kind) => kind === 'status').length;
    const wanted = all() + more;
    return until(() => all() >= wanted);
  };
  await choose(page, 'door');
  await surface(page, 'Map').waitFor();
  await sees(page, 'Only the map is shown');
  await scrubber(page).press('Home');
  await sees(inspector(page), 'tick 0');
  await server.ask('clock', { paused: false });
  // A feed sends its question about tick 0 only once its last has been answered.
  await until(() => awaited.size === 0);
  await polls(6);
  asked.length = 0;
  await polls(4);
  assert.deepEqual(asked.filter((kind) => !follows(kind)), []);
});
