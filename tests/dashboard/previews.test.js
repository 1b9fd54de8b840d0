// Each preview changes with its control. There is no adapter, so these are the page's own drawings.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { SERVE, SCENE, here, open, scratch, shoot, start, until } from './harness.js';
import { button, changes, preview, sees, show, surface } from './parts.js';

/** The gallery has no blend space of one parameter. */
const RUNNER = `
[objects.runner]
mesh = "../scenarios/assets/biped.gltf"
animator = { machine = "run", params = { pace = 0 } }
[state_machines.run]
states.go.blend_space = "stride"
[blend_spaces.stride]
params = ["pace"]
samples = [{ clip = "Stand", at = [0] }, { clip = "Walk", at = [2] }]
`;

test('previews', async (t) => {
  const folder = scratch(t);
  writeFileSync(join(folder, 'biped.gltf'), readFileSync(here('../scenarios/assets/biped.gltf')));
  writeFileSync(join(folder, 'scene.toml'), (readFileSync(SCENE) + RUNNER).replaceAll('../scenarios/assets/', ''));
  const server = await start(t, [...SERVE, join(folder, 'scene.toml')]);
  const page = await open(t, server.url);
  const [canvas, slider] = [surface(page, 'Preview'), page.getByLabel('Preview time')];
  const weight = async (clip) => Number(await page.getByRole('group', { name: 'Weights' })
    .getByRole('meter', { name: clip }).getAttribute('aria-valuenow'));
  await sees(page, 'Only the map is shown');
  await show(page, 'Previews');

  await t.test('a group’s timeline', async () => {
    await preview(page, 'door', 'Open');
    await sees(page.getByRole('group', { name: 'Timeline' }), 'Swing');
    await changes(canvas, () => slider.fill('60'));
    await shoot(page, 'preview-group');
    await changes(canvas, () => button(page, 'Play the preview').click());
    await button(page, 'Pause the preview').click();
  });

  await t.test('a text’s stages', async () => {
    for (const stage of ['outro', 'default', 'intro']) {
      await preview(page, 'sign', stage);
      await changes(canvas, () => slider.fill('65'));
    }
    await shoot(page, 'preview-text');
  });

  await t.test('a clip with its joints', async () => {
    await preview(page, 'guard', 'Walk');
    const hips = page.getByRole('group', { name: 'Joints' }).getByRole('button', { name: /^Hips/ });
    await changes(canvas, () => hips.click());
    const before = await hips.innerText();
    await changes(canvas, () => slider.fill('40'));
    assert.notEqual(await hips.innerText(), before);
    await shoot(page, 'preview-clip');
  });

  await t.test('a state machine follows the live state', async () => {
    await preview(page, 'guard', 'State machine');
    const live = page.getByRole('group', { name: 'State machine' }).locator('[aria-current="true"]');
    await sees(live, /^idle$/);
    await server.command({ cmd: 'set_param', object: 'guard', name: 'pace', value: 1 });
    await server.ask('clock', { step: 20 });
    await sees(live, /^walk$/);
    await changes(canvas, () => slider.fill('30'));
    await shoot(page, 'preview-machine');
  });

  await t.test('a blend space, by pointer and by keys', async () => {
    await preview(page, 'guard', 'gait');
    const space = page.getByRole('slider', { name: 'Blend cursor' });
    const { width, height } = await space.boundingBox();
    await space.dragTo(space, { targetPosition: { x: width - 8, y: height - 8 } });
    await until(async () => (await weight('Walk')) === 100);
    for (const key of Array(6).fill(['ArrowUp', 'ArrowLeft', 'ArrowLeft']).flat()) await space.press(key);
    await until(async () => (await weight('Squat')) > 0);
    await shoot(page, 'preview-blend');

    await preview(page, 'runner', 'stride');
    await until(async () => (await weight('Walk')) === 30);
    await space.press('ArrowRight');
    await until(async () => (await weight('Walk')) === 35);
    await shoot(page, 'preview-line');
  });

  await t.test('an emitter with its graph', async () => {
    await preview(page, 'grinder', 'sparks');
    await sees(page.getByRole('group', { name: 'Emitter graph' }), 'random_range');
    await changes(canvas, () => slider.fill('50'));
    await sees(page, /^\d\d particles$/);
    await shoot(page, 'preview-emitter');
  });
});
