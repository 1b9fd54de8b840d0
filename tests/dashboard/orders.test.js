// The page does what it has shown, and says what came of it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { SERVE, here, open, scratch, serve, shoot, start, until } from './harness.js';
import { actor, button, events, inspector, reaches, scrubber, sees, send, show, tick, why } from './parts.js';

const toast = (page) => page.getByRole('status');

/** A way to a server that can hold back all that the server says. */
async function relay(t, url) {
  const [line, sockets] = [{ isHeld: false }, new Set()];
  const proxy = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    near.pipe(far);
    far.on('data', (chunk) => line.isHeld || near.write(chunk));
    for (const [one, other] of [[near, far], [far, near]]) {
      sockets.add(one.on('error', () => {}).on('close', () => other.destroy()));
    }
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  t.after(() => [...sockets].forEach((socket) => socket.destroy()) ?? proxy.close());
  return Object.assign(line, { url: `http://127.0.0.1:${proxy.address().port}` });
}

test('the verb that was shown is the one that runs', async (t) => {
  const server = await start(t, [...SERVE, here('../../examples/workshop/scene.toml')], { world: 'workshop' });
  const started = async () =>
    (await server.ask('events', { search: 'door action_started -bolt -rattle' })).map(({ event }) => event.group);
  const page = await open(t, `${server.url}/#object=door`);
  await button(inspector(page), 'Open').first().click();
  await button(page, 'Step now').click();
  await sees(toast(page), /“Open”, in step 0: .*refused/);
  await server.command({ cmd: 'interact', object: 'door', node: 'Bolt' });
  await server.ask('clock', { step: 119 });
  await server.ask('clock', { paused: false });
  await button(inspector(page), 'Open').first().dblclick({ delay: 120 });
  await sees(toast(page), /“Open” ran in step/);
  await button(inspector(page), 'Close').first().waitFor();
  await page.keyboard.press('Space');
  await sees(page, /^Paused$/);
  await server.ask('clock', { step: 120 });
  assert.deepEqual(await started(), ['Open']);

  await reaches(page, (await server.ask('status')).last);
  await page.goto(`${server.url}/#object=door&tick=120`);
  await sees(inspector(page), 'tick 120');
  await button(inspector(page), 'Open').first().click();
  await button(page, 'Step now').click();
  await sees(toast(page), /“Open”, in step \d+: .*offers Close now, and not Open/);
  assert.deepEqual(await started(), ['Open']);
});

test('the address holds the world, the selection, the view and the tick', async (t) => {
  const scene = join(scratch(t), 'yard.toml');
  writeFileSync(scene, 'name = "yard"\n[objects."old well"]\ngroups.Draw.actions.Wind.keyframes = [{ time = 1 }]\n');
  const server = await serve(t, [scene]);
  await server.ask('clock', { world: 'yard', step: 9 });
  const page = await open(t, server.url);
  await page.getByLabel('World', { exact: true }).selectOption('yard');
  await actor(page, 'old well').dblclick();
  await actor(page, 'old well / Draw').click();
  await show(page, 'Wiring');
  await scrubber(page).press('ArrowLeft');
  await until(() => page.url().endsWith('#world=yard&object=old%20well&group=Draw&view=Wiring&tick=8'));
  await page.reload();
  await sees(inspector(page), /group of old well · tick 8/);
  await page.getByRole('tab', { name: 'Wiring', selected: true }).waitFor();

  await fetch(`${server.url}/v1/worlds/yard`, { method: 'DELETE' });
  await sees(page.getByRole('alert'), /cannot be shown: .*yard/);
  await page.reload();
  await sees(page.getByRole('alert'), /cannot be shown: .*yard/);
  await shoot(page, 'missing');
  await fetch(`${server.url}/v1/worlds`, { method: 'POST', body: '{"name": "annex", "scene": "gallery"}' });
  await page.getByLabel('World', { exact: true }).selectOption('annex');
  await actor(page, 'lever').waitFor();
});

test('the box shows all that came of its commands, and a template keeps what was typed', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { paused: false });
  const page = await open(t, `${server.url}/#object=door`);
  const add = '{"cmd": "set_var", "object": "door", "name": "opened", "op": "add", "value": 0.0004}';
  await send(page, `[${add}, {"cmd": "query", "object": "lamb"}, {"cmd": "interact", "object": "dor"}]`);
  await sees(page.getByRole('alert'), /did you mean lamp\?[^]*did you mean door\?/);
  await sees(page.getByRole('log'), /2 commands went to step \d+, and 1 failed/);
  await button(inspector(page), 'Why is opened 0.0004?').waitFor();
  await shoot(page, 'outcome');
  await show(page, 'Warnings');
  assert.doesNotMatch(await page.locator('.warning-card', { hasText: 'command_failed' }).innerText(), /`/);

  const box = page.getByRole('textbox', { name: 'Command' });
  await box.fill(add);
  await page.getByLabel('Template').selectOption('execute');
  await until(async () => (await box.inputValue()) === `[${add},\n{"cmd":"execute","object":"door","action":""}]`);

  await send(page, '{"cmd": "despawn", "object": "door"}');
  await sees(inspector(page), 'No answer');
  await button(inspector(page), 'Why?').click();
  await sees(why(page), 'despawn');
});

test('a server that hangs or dies is never shown as live or paused, and a command runs once', async (t) => {
  const server = await serve(t);
  await server.ask('clock', { paused: false });
  const line = await relay(t, server.url);
  const page = await open(t, `${line.url}/#object=door`);
  await sees(page, /^Live$/);
  line.isHeld = true;
  await send(page, '{"cmd": "set_var", "object": "door", "name": "opened", "op": "add", "value": 1}');
  await sees(page, 'Not connected');
  await sees(page.getByRole('alert'), 'It may still run');
  await shoot(page, 'hung');
  line.isHeld = false;
  await button(page, 'Send').click();
  await sees(toast(page), /The command ran in step/);
  assert.equal((await server.command({ cmd: 'query', object: 'door' })).value.vars.opened, 1);

  await server.stop();
  await button(page, 'Pause').click();
  await sees(page, 'Not connected');
  assert.equal(await page.getByText('Paused', { exact: true }).count(), 0);
});

test('an observer sees the world’s speed, breaks while live, and signs out', async (t) => {
  const tokens = join(scratch(t), 'tokens');
  writeFileSync(tokens, 'boss admin\nguest observer\n');
  const server = await serve(t, ['--token-file', tokens], { token: 'boss' });
  await server.ask('clock', { paused: false, speed: 2 });
  const page = await open(t, `${server.url}/#token=guest`);
  await until(async () => (await page.getByLabel('Speed').inputValue()) === '2');
  assert.ok(await page.getByLabel('Speed').isDisabled());
  await page.getByLabel('Break on', { exact: true }).selectOption('action_completed');
  const seen = await tick(page);
  await until(async () => (await tick(page)) > seen);
  const { tick: sent } = await server.command({ cmd: 'interact', object: 'lever' });
  await sees(toast(page), /Break in step \d+: lever · Unlock completes/);
  await reaches(page, sent + 18);
  assert.equal((await server.ask('status')).paused, false);
  await button(page, 'Back to live').click();
  await toast(page).getByText('Break in step').waitFor({ state: 'hidden' });
  await button(page, 'Find').click();
  await sees(toast(page), 'From the start of the history');
  await button(page, 'Find').click();
  await button(toast(page), 'From the start').waitFor();

  await button(page, 'Sign out').click();
  await page.getByLabel('Token').waitFor();
  await page.reload();
  await page.getByLabel('Token').waitFor();
});

test('a reload shows while the world is paused', async (t) => {
  const scene = join(scratch(t), 'gallery.toml');
  writeFileSync(scene, 'name = "gallery"\nobjects = { a = {}, b = {}, urn.vars.ash = 1 }');
  const server = await start(t, [...SERVE, scene]);
  const page = await open(t, `${server.url}/#view=Warnings`);
  await page.getByLabel('Break on', { exact: true }).selectOption('state_dropped');
  await until(async () => (await server.ask('status')).break);
  writeFileSync(scene, 'name = "gallery"\nobjects = { a = {}, b = {} }');
  await send(page, '{"cmd": "reload_scene"}');
  await sees(page.locator('.warning-card'), 'state_dropped');
  await sees(events(page), 'urn');
  await sees(why(page), 'between two steps');
});
