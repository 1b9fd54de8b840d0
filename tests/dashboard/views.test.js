// Each view, on a paused world with a past.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { SERVE, open, scratch, serve, shoot, start, until } from './harness.js';
import {
  actor, button, changes, choose, clickOnMap, inspector, playStory, preview, reaches, sees, send, show, surface, tick,
  why,
} from './parts.js';

const MARKUP = '<img src=x onerror=alert(1)>';

test('every view shows the world, and none changes it', async (t) => {
  const server = await serve(t, [], { env: {} });
  await playStory(server);
  const hash = async ({ url } = server) => (await (await fetch(`${url}/v1/worlds/gallery`)).json()).hash;
  const before = await hash();
  const page = await open(t, server.url);
  await surface(page, 'Rendered scene').or(page.getByText('Only the map is shown')).waitFor();
  const hasAdapter = await surface(page, 'Rendered scene').isVisible();

  await t.test('the rendered scene orbits, takes overlays and picks', async (t) => {
    const picture = surface(page, 'Rendered scene');
    if (!hasAdapter) return t.skip('there is no adapter');
    await picture.click();
    await inspector(page).getByRole('heading', { name: 'room' }).waitFor();
    await changes(picture, () => picture.press('ArrowLeft'));
    await page.getByText('Overlays').click();
    await changes(picture, () => page.getByLabel('bounds').check());
    await shoot(page, 'view');
    await page.keyboard.press('Escape');
    await page.getByLabel('bounds').waitFor({ state: 'hidden' });
    await page.keyboard.press('Enter');
    await page.getByText('colliders').click();
    await sees(page, 'Overlays · 2');
    await actor(page, 'room').click();
    await page.getByLabel('bounds').waitFor({ state: 'hidden' });
  });

  await t.test('messages are filtered and explained', async () => {
    await show(page, 'Messages');
    await page.getByLabel('Filter messages').fill('door -glide');
    const rows = page.getByRole('group', { name: 'Messages' }).getByRole('button');
    await rows.first().waitFor();
    await until(async () => !/echo|Glide/.test((await rows.allInnerTexts()).join()));
    await rows.filter({ hasText: 'Hinge comes to rest' }).first().click();
    await button(why(page), 'Go to step 80').first().waitFor();
    await actor(page, 'door').click();
    await show(page, 'Mail');
    await sees(page.getByRole('group', { name: 'Mail' }), 'from door/Open');
    await shoot(page, 'messages');
    await actor(page, 'physics').click();
    await sees(inspector(page), 'a step');
    await show(page, 'State');
  });

  await t.test('the wiring shows gates as they stand at the cursor', async () => {
    await show(page, 'Wiring');
    const graph = page.getByRole('group', { name: 'Wiring' });
    await button(graph, 'group Open of door').click();
    await button(graph, 'node Hinge of door, isolated, Open').waitFor();
    assert.equal(await graph.locator('g.edge.passes').count(), 2);
    await shoot(page, 'wiring');
    await page.getByRole('button', { name: /^Step 5: door/ }).click();
    await until(async () => (await graph.locator('g.edge.fails').count()) === 2);
    await button(page, 'Back to live').click();
  });

  await t.test('a bar of the chart leads to its step', async () => {
    await show(page, 'Trace');
    await sees(page.getByRole('group', { name: 'Waterfall' }), 'advance');
    await shoot(page, 'trace');
    await page.getByLabel('Time of each step').click();
    await until(async () => (await tick(page)) < 160);
    await page.getByRole('heading', { name: `Step ${(await tick(page)) - 1}` }).waitFor();
  });

  await t.test('a wiring loop is named', async () => {
    await show(page, 'Warnings');
    await button(page.locator('.warning-card', { hasText: 'wiring_loop' }), 'Go to step 30').click();
    await reaches(page, 31);
    await sees(why(page), 'Ping was refused');
    await shoot(page, 'warnings');
    await button(page, 'Back to live').click();
  });

  await t.test('a preview is rendered', async () => {
    await show(page, 'Previews');
    for (const [object, name] of [['door', 'Open'], ['guard', 'Walk'], ['grinder', 'sparks'], ['sign', 'intro']]) {
      // A wireframe stands in until the first picture comes, and that change is not the one to wait for.
      const drawn = object === 'sign' ? 'text' : hasAdapter ? 'picture' : 'wireframe';
      const canvas = surface(page, 'Preview').and(page.locator(`[data-ready="${drawn}"]`));
      await preview(page, object, name);
      await changes(canvas, () => page.getByLabel('Preview time').fill('60'));
      await shoot(page, `rendered-${object}`);
    }
  });

  assert.match(before, /^[0-9a-f]{16}$/);
  assert.equal(await hash(), before);
  const unseen = await serve(t);
  await playStory(unseen);
  for (const one of [server, unseen]) await one.ask('clock', { step: 60 });
  assert.equal(await hash(), await hash(unseen));
});

test('with no adapter, in a narrow window', async (t) => {
  const server = await serve(t);
  const page = await open(t, server.url, { width: 1000, height: 700 });

  await t.test('the map selects, and uses a point', async () => {
    await sees(page, /Only the map is shown: .*adapter/);
    await clickOnMap(page, server, [1.3, -2.8]);
    await button(page.getByRole('group', { name: 'Choices on the map' }), 'Unlock').click();
    await button(page, 'Step now').click();
    await sees(page, 'Unlock starts');
    await shoot(page, 'narrow');
    await changes(surface(page, 'Map'), () => surface(page, 'Map').press('+'));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1000);
  });

  await t.test('the command box has templates, and shows errors and replies', async () => {
    await page.getByLabel('Template').selectOption('interact');
    const box = page.getByRole('textbox', { name: 'Command' });
    await until(async () => (await box.inputValue()) === '{"cmd":"interact","object":"lever"}');
    await send(page, '{"cmd": "interakt"}');
    await sees(page.getByRole('alert'), 'did you mean interact?');
    await send(page, '{"cmd": "query", "system": "scene"}');
    await sees(page.getByRole('log'), '"tick_rate": 60');
    await button(page, 'Clear the reply').click();
  });

  await t.test('markup in names and texts shows as typed', async () => {
    await choose(page, MARKUP);
    await inspector(page).getByRole('button', { name: /^Why is note/ }).click();
    await sees(why(page), '<script>alert(2)</script> & <b>bold</b>');
    await send(page, JSON.stringify([
      { cmd: 'set_var', object: MARKUP, name: 'note', value: '<svg onload=alert(3)>' },
      { cmd: 'set_text', object: 'sign', text: '&lt;marquee&gt;hi&lt;/marquee&gt;' },
    ]));
    await sees(page, 'The command runs in the next step');
    await button(page, 'Step now').click();
    await show(page, 'Messages');
    await sees(page.getByRole('group', { name: 'Messages' }), '<svg onload=alert(3)>');
    await shoot(page, 'markup');
    await choose(page, 'sign');
    await sees(inspector(page), '<marquee>hi</marquee>');
    assert.equal(await page.locator('#app :is(img:not(.logo), script, marquee, [onload])').count(), 0);
  });
});

test('a script that was switched off is named and explained', async (t) => {
  const folder = scratch(t);
  writeFileSync(join(folder, 'bell.lua'), 'function onEvent() error("<b>cracked</b>") end');
  writeFileSync(join(folder, 'scene.toml'), `name = "gallery"
[objects.bell]
script = "bell.lua"
groups.Ring.actions.Swing.keyframes = [{ time = 1, state = "@Zero" }]`);
  const server = await start(t, [...SERVE, join(folder, 'scene.toml')]);
  await server.command({ cmd: 'execute', object: 'bell', action: 'Ring' });
  await server.ask('clock', { step: 10 });
  const page = await open(t, server.url);
  await sees(page, '1 object');
  await show(page, 'Warnings');
  const card = page.locator('.warning-card', { hasText: 'script_off' });
  await sees(card, '<b>cracked</b>');
  await button(card, 'Go to step 0').click();
  await sees(why(page), 'onEvent');
  assert.match(await why(page).getByRole('listitem').first().innerText(), /execute\s+bell/);
});
