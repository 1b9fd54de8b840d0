// The story of the locked door: by pointer, by keyboard, and in a log.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { BINARY, SCENE, here, open, scratch, serve, shoot, start, until } from './harness.js';
import { button, choose, events, inspector, reaches, scrubber, sees, show, tick, why } from './parts.js';

const hingeIs = (page, state) => button(inspector(page), `Why is Hinge ${state}?`);

async function readsRefusal(page) {
  await sees(why(page), 'Open was refused');
  await sees(why(page), '?%Lever:=Unlocked');
  await button(why(page), 'Why is Arm Locked?').waitFor();
  assert.match(await why(page).getByRole('listitem').first().innerText(), /interact\s+door/);
}

test('a locked door is tried, explained, unlocked, opened and scrubbed shut', async (t) => {
  const page = await open(t, (await serve(t)).url);
  await choose(page, 'door');
  await sees(inspector(page), 'fails');
  await button(inspector(page), 'Open').first().click();
  await sees(page, 'runs in the next step');
  await button(page, 'Step now').click();
  await readsRefusal(page);
  await shoot(page, 'refusal');

  await button(page, 'Play').click();
  await button(why(page), 'lever').click();
  await button(inspector(page), 'Unlock').first().click();
  await button(inspector(page), 'Why is Arm Unlocked?').waitFor();
  await choose(page, 'door');
  await sees(inspector(page), 'passes');
  await button(inspector(page), 'Open').first().click();
  await hingeIs(page, 'Open').click();
  await sees(why(page), 'Hinge comes to rest');

  await scrubber(page).click({ position: { x: 2, y: 7 } });
  await hingeIs(page, 'Closed').waitFor();
  await sees(inspector(page), 'fails');
  await button(page, 'Back to live').click();
  await hingeIs(page, 'Open').waitFor();
});

test('the same is done by keyboard alone', async (t) => {
  const page = await open(t, (await serve(t)).url);
  const { keyboard } = page;
  const find = async (name) => {
    await keyboard.press('/');
    await keyboard.press('Control+A');
    await keyboard.type(name);
    await keyboard.press('Enter');
    await inspector(page).getByRole('heading', { name, exact: true }).waitFor();
  };
  const use = async (verb) => {
    const choice = button(inspector(page), verb).first();
    await choice.waitFor();
    await keyboard.press('i');
    await until(() => keyboard.press('Tab').then(() => choice.evaluate((one) => one === document.activeElement)));
    await keyboard.press('Enter');
    await sees(page, `“${verb}” runs in the next step`);
  };
  await sees(page, '12 objects');
  await find('door');
  await keyboard.press('ArrowRight');
  await page.getByRole('treeitem', { name: 'door / Toggle' }).waitFor();
  await keyboard.press('ArrowDown');
  await sees(inspector(page), 'group of');
  await keyboard.press('ArrowLeft');
  await use('Open');
  await keyboard.press('.');
  await readsRefusal(page);
  assert.equal(await button(page, 'Step now').count(), 0);

  await find('lever');
  await use('Unlock');
  await keyboard.press('>');
  await reaches(page, 61);
  await find('door');
  await use('Open');
  await keyboard.press('>');
  await hingeIs(page, 'Open').waitFor();
  await keyboard.press('s');
  await keyboard.press('Home');
  await hingeIs(page, 'Closed').waitFor();
  await keyboard.press('n');
  await reaches(page, 1);
  await keyboard.press('l');
  await hingeIs(page, 'Open').waitFor();

  await keyboard.press('2');
  await page.getByRole('group', { name: 'Waterfall' }).waitFor();
  await keyboard.press('?');
  await page.getByRole('dialog', { name: 'Keyboard shortcuts' }).waitFor();
  await shoot(page, 'help');
  await keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await keyboard.press('t');
  assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
});

test('a log is inspected and played back, but not changed', async (t) => {
  const log = join(scratch(t), 'gallery.mcap');
  execFileSync(BINARY, ['run', SCENE, '--script', here('script.jsonl'), '--ticks', '700', '--record', log]);
  const page = await open(t, (await start(t, ['replay', log, '--dashboard'])).url);
  await choose(page, 'door');
  await hingeIs(page, 'Open').waitFor();
  assert.ok(await button(inspector(page), 'Close').first().isDisabled());
  assert.ok(await page.getByRole('textbox', { name: 'Command' }).isDisabled());

  await events(page).getByRole('button', { name: /Open is refused/ }).click();
  await readsRefusal(page);
  await button(why(page), 'Go to step 10').first().click();
  await reaches(page, 11);
  await hingeIs(page, 'Closed').waitFor();
  await button(page, 'Step back').click();
  await reaches(page, 10);

  await page.getByLabel('Break on', { exact: true }).selectOption('var_changed');
  await page.getByLabel('Speed').selectOption('8');
  await button(page, 'Play').click();
  await sees(page, 'Break in step 610');
  assert.equal(await tick(page), 611);
  await show(page, 'Trace');
  await sees(page, 'replayed');
  await shoot(page, 'log');

  await page.getByRole('button', { name: /^Step 300: echo/ }).click();
  await reaches(page, 301);
  await sees(why(page), 'tags ran tags more than 16 deep');
});
