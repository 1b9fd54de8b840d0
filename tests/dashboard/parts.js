// The parts of the page, found as a user finds them: by role and by name.

import { until } from './harness.js';

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const inspector = (page) => page.getByRole('complementary', { name: 'Inspector' });
export const why = (page) => page.getByRole('region', { name: 'Why' });
export const events = (page) => page.getByRole('group', { name: 'Events' });
export const scrubber = (page) => page.getByRole('slider', { name: 'Tick' });
export const actor = (page, name) => page.getByRole('treeitem', { name, exact: true });
export const surface = (page, name) => page.locator(`canvas[aria-label="${name}"][data-ready]`);

export const sees = (within, text) => within.getByText(text).first().waitFor();
export const show = (page, view) => page.getByRole('tab', { name: new RegExp(`^${view}`) }).click();
export const tick = async (page) => Number(await scrubber(page).getAttribute('aria-valuenow'));
export const reaches = (page, wanted) => until(async () => (await tick(page)) === wanted);
export const pixels = (canvas) => canvas.evaluate((element) => element.toDataURL());

export async function choose(page, name) {
  await page.getByRole('searchbox', { name: 'Search actors' }).fill(name);
  await actor(page, name).click();
  await inspector(page).getByRole('heading', { name, exact: true }).waitFor();
}

export async function preview(page, object, name) {
  await choose(page, object);
  await button(page.getByRole('group', { name: 'Previews' }), name).click();
  await page.getByRole('button', { name, exact: true, pressed: true }).waitFor();
}

/** Waits for a canvas to show something else after `act`. */
export async function changes(canvas, act) {
  const before = await pixels(canvas);
  await act();
  await until(async () => (await pixels(canvas)) !== before);
}

/** Gives the gallery a past: the door refuses in step 5, the wiring loops in 30, and the door opens from 80. */
export async function playStory(server) {
  for (const [step, object] of [[5, 'door'], [25, 'echo'], [10, 'lever'], [40, 'door']]) {
    await server.ask('clock', { step });
    await server.command({ cmd: 'interact', object });
  }
  await server.ask('clock', { step: 80 });
}

export async function send(page, text) {
  await page.getByRole('textbox', { name: 'Command' }).fill(text);
  await button(page, 'Send').click();
}

/** Clicks at X and Z on a map that frames the whole world. */
export async function clickOnMap(page, server, place) {
  const [map, { core: [low, high] }] = [surface(page, 'Map'), await server.ask('map')];
  const { width, height } = await map.boundingBox();
  const [[x, wide], [z, deep]] = [0, 2].map((at) => [(low[at] + high[at]) / 2, (high[at] - low[at]) * 1.05 + 3]);
  const scale = Math.min(width / wide, height / deep);
  await map.click({ position: { x: width / 2 + (place[0] - x) * scale, y: height / 2 + (place[1] - z) * scale } });
}
