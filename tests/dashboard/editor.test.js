// `cuework edit`, used with the pointer and the keys alone.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BINARY, here, open, scratch, shoot, start, until } from './harness.js';
import { actor, button, changes, sees, show, surface, tick } from './parts.js';

const properties = (page) => page.getByRole('complementary', { name: 'Properties' });
const labelled = (within, name) => within.getByLabel(name, { exact: true });

async function edit(t, fill, options) {
  const folder = scratch(t);
  fill(folder);
  const file = join(folder, 'scene.toml');
  const server = await start(t, ['edit', file, '--no-browser'], { world: 'editor', ...options });
  const page = await open(t, server.url);
  await surface(page, 'Viewport').waitFor();
  const text = () => readFileSync(file, 'utf8');
  const says = (pattern) => until(() => pattern.test(text())).catch(() => assert.match(text(), pattern));
  return { folder, file, server, page, text, says };
}

const starter = (folder) => execFileSync(BINARY, ['new', folder], { stdio: 'pipe' });
const scene = (text) => (folder) => writeFileSync(join(folder, 'scene.toml'), text);

async function type(within, name, text) {
  await labelled(within, name).fill(text);
  await labelled(within, name).press('Enter');
}

async function middleOf(locator) {
  const { x, y, width, height } = await until(() => locator.boundingBox());
  return [x + width / 2, y + height / 2];
}

/** To another element, or by some pixels. */
async function drag(page, from, to) {
  const [x, y] = await middleOf(from);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(...(Array.isArray(to) ? [x + to[0], y + to[1]] : await middleOf(to)), { steps: 4 });
  await page.mouse.up();
}

/** Selects a row, and waits for its keys. */
async function pick(page, name, modifiers = []) {
  await actor(page, name).click({ modifiers });
  // Until the next frame, the form is still that of the last selection.
  const selected = page.getByRole('treeitem', { selected: true });
  await actor(page, name).and(selected).waitFor();
  if (!modifiers.length) await until(async () => (await selected.count()) === 1);
  await properties(page).locator('.adder').first().waitFor();
}

test('a locked gate, its key, a lift and a talking guard are made with no text editor', async (t) => {
  const { folder, page, text, says } = await edit(t, starter);
  const first = text();
  const make = async (shape, name, at) => {
    await show(page, 'Scene');
    await button(page.getByRole('group', { name: 'Library' }), shape).dragTo(surface(page, 'Viewport'));
    await until(async () => (await labelled(page, 'Name').inputValue()).startsWith(shape.toLowerCase()));
    await type(page, 'Name', name);
    await labelled(page, `Add to ${name}`).waitFor();
    for (const [axis, value] of at.entries()) await type(properties(page), `position ${'xyz'[axis]}`, `${value}`);
    await says(new RegExp(`objects.${name}]\nposition = \\[${at.join(', ')}]`));
  };
  const verb = async (name) => {
    await show(page, 'Timeline');
    await type(page, 'Add a group', name);
    await button(page, 'Add a key to Move').click();
    await button(page, 'Move y').waitFor();
  };

  await make('Sphere', 'key', [3, 0.5, 3]);
  await labelled(page, 'Add to key').selectOption('tags');
  await labelled(page, 'Add to tags').and(page.locator(':focus')).waitFor();
  await page.keyboard.type('=Key\n');
  await verb('Take');
  await button(page, 'Move y').press('ArrowUp');
  await says(/Take.*position = \[0, 0.1, 0]/);

  await make('Door', 'gate', [-3, 1.1, 3]);
  await verb('Open');
  await button(page, 'Turn').click();
  await button(page, 'Turn y').press('ArrowUp');
  await says(/Open.*rotation = \[0, 15, 0]/);
  await page.keyboard.press('m');
  await labelled(page, 'Add to groups.Open.gates').focus();
  await page.locator('#suggestions [value="%Key:=Take"]').waitFor({ state: 'attached' });
  await type(page, 'Add to groups.Open.gates', '%Key:=Take');

  await make('Box', 'lift', [3, 0.5, -4]);
  await verb('Up');
  await drag(page, button(page, 'Move y').locator('rect'), [0, -60]);
  await says(/Up.*position = \[0, [1-9](\.\d)?, 0]/);
  await drag(page, button(page, 'Key 1 of Move'), [-100, 0]);
  await says(/time = 0\.\d+, state = "Up"/);
  await shoot(page, 'editor-pose');
  await page.getByRole('group', { name: 'Scrub' }).click({ position: { x: 90, y: 5 } });
  await surface(page, 'Preview').waitFor();
  await shoot(page, 'editor-scrub');

  await pick(page, 'Texts');
  await type(page, 'Add to Texts', 'warning');
  await show(page, 'Text');
  await changes(surface(page, 'Preview'), () => labelled(page, 'Markup').fill('<wave>Halt!</wave> Who goes there?'));
  await shoot(page, 'editor-text');
  await make('Sphere', 'guard', [-3, 0.5, -4]);
  await show(page, 'Graph');
  await type(page, 'Add a verb', 'Talk');
  await labelled(page, 'Add to groups.Talk').selectOption('commands');
  await labelled(page, 'Add to groups.Talk.commands').selectOption('play_text');
  await type(page, 'groups.Talk.commands.0.object', 'warning');
  await says(/play_text", object = "warning"/);
  await drag(page, labelled(page, 'Link from Used'), page.locator('[data-block="verb Talk"]'));
  await says(/tags = \["!Talk"]/);
  await shoot(page, 'editor-logic');

  const uses = [[0, 'gate'], [1, 'key'], [80, 'gate'], [81, 'lift'], [82, 'guard']];
  writeFileSync(join(folder, 'made.toml'), `[[case]]\nname = "made"\nscene_file = "scene.toml"\nticks = 200
    script = [${uses.map(([at, object]) => `{ tick = ${at}, cmd = "interact", object = "${object}" }`)}]
    expect = [
      { event = { event = "action_rejected", object = "gate" }, at = [0] },
      { tick = 200, object = "gate", path = "nodes.Root.state", is = "Open" },
      { tick = 200, object = "lift", path = "nodes.Root.state", is = "Up" },
      { event = { event = "action_started", object = "guard" }, at = [82] },
      { tick = 200, object = "warning", path = "plain", is = "Halt! Who goes there?" },
    ]`);
  execFileSync(BINARY, ['test', 'tests.toml', 'made.toml'], { cwd: folder, encoding: 'utf8' });
  assert.deepEqual(first.split('\n').filter((line) => !text().includes(line)), []);
  await show(page, 'Problems');
  await button(page, 'Explore').click();
  await sees(page, /^Safe\. The search is complete/m);
  await shoot(page, 'editor-problems');
  while (text() !== first) {
    const before = text();
    await page.keyboard.press('Control+z');
    await until(() => text() !== before);
  }
});

test('overrides, several things at once, copies, parents, refusals and edits from outside', async (t) => {
  const { file, page, text, says } = await edit(t, scene(`[prefabs.crate]\nshape.box = [1, 1, 1]\nvars.mass = 2\n
[objects.a]\nprefab = "crate"\nposition = [1, 0, 0]\n\n[objects.b]\nprefab = "crate"\nposition = [4, 0, 0] # Far.\n`));
  await pick(page, 'a');
  await pick(page, 'b', ['Control']);
  await sees(page, '2 selected');
  await type(page, 'position y', '3');
  await says(/\[1, 3, 0][^]*\[4, 3, 0] # Far/);
  await pick(page, 'a');
  await type(page, 'vars.mass', '5');
  await says(/vars.mass = 5/);
  await shoot(page, 'editor-override');
  await button(page, 'Revert vars.mass').click();
  await until(async () => (await labelled(page, 'vars.mass').inputValue()) === '2');

  await actor(page, 'b').dragTo(actor(page, 'a'));
  await says(/\[3, 0, 0] # Far.\nparent = "a"/);
  await pick(page, 'b');
  await until(async () => (await labelled(page, 'parent').inputValue()) === 'a');
  await page.keyboard.press('Control+c');
  await page.keyboard.press('Control+v');
  await actor(page, 'b2').and(page.locator('[aria-selected=true]')).waitFor();
  await page.keyboard.press('Delete');
  await actor(page, 'b2').waitFor({ state: 'detached' });

  const saved = text();
  await pick(page, 'b');
  await type(page, 'parent', 'nobody');
  await sees(properties(page), /Not saved yet: .*nobody/);
  await shoot(page, 'editor-held');
  await button(page, 'Discard').click();
  await labelled(page, 'position x').fill('9');
  writeFileSync(file, saved.replace('[3, 0, 0]', '[7.5, 0.5, 0]'));
  await until(async () => (await labelled(page, 'position y').inputValue()) === '0.5');
  await labelled(page, 'position x').press('Enter');
  await sees(page, /changed elsewhere/);
  assert.match(text(), /\[7.5, 0.5, 0]/);
  writeFileSync(file, `${saved}sclae = 2\n`);
  await sees(properties(page), /unknown key/);
  await shoot(page, 'editor-fault');
});

test('graphs, samples and curves are edited by dragging', async (t) => {
  const { page, says } = await edit(t, scene(`
[state_machines.moves]
states = { Idle.clip = "Idle", Walk.clip = "Walk", Run.clip = "Run" }
transitions = [{ from = "Idle", to = "Walk", trigger = "go" }]
[blend_spaces.pace]
params = ["speed"]
samples = [{ clip = "Idle", at = [0] }, { clip = "Walk", at = [2] }]
[particles.sparks]
rate = "many"
nodes.many = { op = "const", value = 9 }
[text_animations.rise.intro]
layers = [{ curves.opacity = [[0, 0], [1, 1]] }]
[texts.sign]
text = "<rise>Hello</rise>"
`));
  const find = async (name, view) => {
    await page.getByRole('searchbox', { name: 'Search the scene' }).fill(name);
    await pick(page, name);
    await show(page, view);
  };
  await find('moves', 'Graph');
  await button(page, 'Idle to Walk').press('Enter');
  await drag(page, labelled(page, 'End of the link'), page.locator('[data-block="Run"]'));
  await says(/from = "Idle", to = "Run", trigger = "go"/);
  await button(page, 'Idle to Run').waitFor();
  await drag(page, labelled(page, 'Link from Run'), page.locator('[data-block="Walk"]'));
  await says(/from = "Run", to = "Walk"/);
  await shoot(page, 'editor-machine');
  await find('sparks', 'Graph');
  await button(page, 'many to sparks').press('Enter');
  await drag(page, labelled(page, 'End of the link'), labelled(page, 'sparks burst'));
  await says(/sparks]\n(?!.*rate)[^[]*burst = "many"/);
  await shoot(page, 'editor-particles');
  await find('pace', 'Graph');
  await drag(page, button(page, 'Walk').locator('circle'), [-150, 20]);
  await says(/"Walk", at = \[1\.\d+]/);
  await shoot(page, 'editor-samples');
  await find('rise', 'Text');
  await surface(page, 'Preview').waitFor();
  await changes(surface(page, 'Preview'), () => drag(page, button(page, 'Key 1').locator('circle'), [-60, 60]));
  await says(/\[\[0, 0], \[0\.\d+, 0\.\d+]]/);
  await button(page, 'Key 0').press('Enter');
  await button(page, 'cubic').click();
  await says(/interp = "cubic"/);
  await shoot(page, 'editor-curves');
  await button(page, 'Glyph 2').click();
  await labelled(page, 'Add to intro.glyphs.0').selectOption('start_delay');
  await type(page, 'intro.glyphs.0.start_delay', '0.5');
  await says(/index = 2, start_delay = 0.5/);
});

test('a level is play-tested and stopped, and an agent is sent over a baked navmesh', async (t) => {
  const { server, page, file, text, says } = await edit(t, starter);
  const place = async (name) =>
    (await server.ask('actor', { actor: { kind: 'object', name } })).state.nodes.Root.world_position;
  await button(page, 'Play-test').click();
  await page.locator('#play:focus').waitFor();
  await page.keyboard.down('s');
  await until(async () => (await place('player'))[2] > 1);
  await page.keyboard.up('s');
  await button(page, 'Stop').click();
  await until(async () => (await tick(page)) === 0);
  assert.deepEqual(await place('player'), [0, 0, 0]);

  await button(page, 'Navmesh').click();
  await labelled(page, 'Add to navmesh').waitFor();
  await changes(surface(page, 'Viewport'), () => button(page, 'Bake').click());
  await says(/navmesh/);
  writeFileSync(file, `${text()}\n[objects.dog]\nposition = [4, 0, 5]\nagent.speed = 0.1\n`);
  await pick(page, 'dog');
  await button(page, 'Go').click();
  await surface(page, 'Viewport').click();
  await until(async () => (await place('dog'))[0] < 3.9);
  await button(page, 'Halt').click();
  await sees(page, /^Live$/);
  await until(async () => {
    const [before, then] = [await place('dog'), await tick(page)];
    await until(async () => (await tick(page)) > then + 20);
    return `${before}` === `${await place('dog')}`;
  });
  assert.ok((await place('dog'))[0] > 2);
});

test('the vault is shown, and a click selects what is drawn', async (t) => {
  const copy = (folder) => cpSync(here('../../examples/vault'), folder, { recursive: true });
  const { page } = await edit(t, copy, { env: {} });
  await surface(page, 'Viewport').click();
  await button(page, 'Move x').waitFor();
  await shoot(page, 'editor-vault');
  await page.getByRole('searchbox', { name: 'Search the scene' }).fill('lift');
  await pick(page, 'lift');
  await show(page, 'Graph');
  await page.getByRole('group', { name: 'Logic' }).locator('.edge').first().waitFor({ state: 'attached' });
  await shoot(page, 'editor-vault-logic');
  await show(page, 'Timeline');
  await page.locator('.keyframe').first().click();
  await shoot(page, 'editor-vault-timeline');
});

const minus = (a, b) => a.map((part, axis) => part - b[axis]);
const dot = (a, b) => a.reduce((all, part, axis) => all + part * b[axis], 0);
const cross = (a, b) => [0, 1, 2].map((at) => a[(at + 1) % 3] * b[(at + 2) % 3] - a[(at + 2) % 3] * b[(at + 1) % 3]);
const unit = (way) => way.map((part) => part / Math.hypot(...way));

function assertNear(actual, wanted, slack) {
  assert.ok(wanted.every((part, at) => Math.abs(actual[at] - part) <= slack), `${actual} is not ${wanted}`);
}

/** Runs `act`, and waits until the file has changed. */
async function saving(text, act) {
  const before = text();
  await act();
  await until(() => text() !== before);
}

test('a gizmo takes its object to the point under the pointer, in any direction and from any side', async (t) => {
  const { page, server, text } =
    await edit(t, scene('[objects.a]\nposition = [1, 0.5, -1]\nshape.box = [1, 1, 1]\n'));
  const view = surface(page, 'Viewport');
  const place = async () =>
    (await server.ask('actor', { actor: { kind: 'object', name: 'a' } })).state.nodes.Root.world_position;
  await button(page, 'Snap').click();
  await pick(page, 'a');
  for (const orbit of [[0, 0], [-260, -50]]) {
    const { x, y, width, height } = await view.boundingBox();
    await page.mouse.move(x + 300, y + 80);
    await page.mouse.down();
    await page.mouse.move(x + 300 + orbit[0], y + 80 + orbit[1]);
    await page.mouse.up();
    // A click tells the server the camera, from which a pinhole projection is worked out here.
    const asked = page.waitForRequest((request) => request.postData()?.includes('"pick"'));
    await view.click({ position: { x: 5, y: 5 } });
    const { eye, look, fov } = (await asked).postDataJSON().shot.camera;
    await page.locator('[role=treeitem][aria-label=Scene][aria-selected=true]').waitFor();
    await pick(page, 'a');
    const ahead = unit(minus(look, eye));
    const right = unit(cross(ahead, [0, 1, 0]));
    const pixelOf = (point) => {
      const way = minus(point, eye);
      const scale = height / 2 / Math.tan((fov * Math.PI) / 360) / dot(way, ahead);
      return [x + width / 2 + dot(way, right) * scale, y + height / 2 - dot(way, cross(right, ahead)) * scale];
    };
    const moves = [
      ['x', [0.3, 0, 0]], ['x', [-2, 0, 0]], ['y', [0, 1.5, 0]], ['y', [0, -1.5, 0]], ['z', [0, 0, 2.5]],
      ['z', [0, 0, -0.4]], ['freely', [2, 0, -1]], ['freely', [-0.5, 0, 0.5]], ['freely', [0.2, 0, -1.6]],
    ];
    for (const [name, by] of moves) {
      const from = await place();
      const middle = button(page, 'Move freely').locator('rect');
      await until(async () => Math.hypot(...minus(await middleOf(middle), pixelOf(from))) < 1);
      // The handles are of one size on the screen, so 60 pixels from the middle are on an axis's line.
      const [way, metrePx] = [by.map((part) => Math.abs(Math.sign(part))),
        Math.hypot(...minus(pixelOf(from), pixelOf(from.map((part, axis) => part + right[axis]))))];
      const grip = from.map((part, axis) => part + (name === 'freely' ? 0 : (way[axis] * 60) / metrePx));
      await saving(text, async () => {
        await page.mouse.move(...pixelOf(grip));
        await page.mouse.down();
        await page.mouse.move(...pixelOf(grip.map((part, axis) => part + by[axis])), { steps: 2 });
        await page.mouse.up();
      });
      const wanted = from.map((part, axis) => part + by[axis]);
      assertNear(JSON.parse(/position = (.*)/.exec(text())[1]), wanted, 0.02);
      await until(async () => Math.hypot(...minus(await place(), wanted)) < 0.05);
    }
  }
  const [tools, picture] = [await page.getByRole('group', { name: 'Tool' }).boundingBox(), await view.boundingBox()];
  assert.ok(tools.y + tools.height <= picture.y, 'the tools cover the picture');
});

test('tangents are dragged, and neither a shaky click nor an abandoned drag changes a key', async (t) => {
  const { page, text } = await edit(t, scene(`[text_animations.rise]
params.steep = 1
[[text_animations.rise.intro.layers]]
curves.opacity = [{ time = 0, value = 0, interp = "cubic" }, [2, 1]]
curves.rotation = [{ time = 0, value = 0, interp = "cubic", leave = "$steep" }, [2, 1]]
`));
  await page.getByRole('searchbox', { name: 'Search the scene' }).fill('rise');
  await pick(page, 'rise');
  await show(page, 'Text');
  const key = (index) => button(page, `Key ${index}`).locator('circle');
  const [first, start] = [text(), await middleOf(key(1))];
  await drag(page, key(1), [2, -2]);
  await button(page, 'Key 1').and(page.locator('[aria-pressed=true]')).waitFor();
  assert.deepEqual(await middleOf(key(1)), start);
  assert.equal(await actor(page, 'rise').getAttribute('aria-current'), 'true');
  await page.mouse.move(...start);
  await page.mouse.down();
  await page.mouse.move(start[0] - 80, start[1] + 40);
  await until(async () => (await middleOf(key(1)))[0] < start[0] - 40);
  await page.keyboard.press('Escape');
  await page.mouse.up();

  // Each is a side, a place in seconds and value, and the slope and weight that reach it.
  const drags = [
    ['leave', [1, 0.8], [0.8, 0.5]], ['arrive', [1.5, 0.25], [1.5, 0.25]], ['leave', [0.5, 1], [2, 0.25]],
    ['leave', [2.3, 0.5], [0.25, 1]], ['arrive', [0.4, 1], [0, 0.8]],
  ];
  for (const [side, to, wanted] of drags) {
    const [[left, bottom], [right, top]] = [await middleOf(key(0)), await middleOf(key(1))];
    const knob = button(page, side === 'leave' ? 'Key 0 leave' : 'Key 1 arrive').locator('rect');
    const by = minus([left + (to[0] / 2) * (right - left), bottom + to[1] * (top - bottom)], await middleOf(knob));
    await saving(text, () => drag(page, knob, by));
    const found = new RegExp(`${side} = ([-\\d.e]+), ${side}_weight = ([\\d.]+)`).exec(text());
    assertNear(found.slice(1).map(Number), wanted, 0.12);
    await until(async () => {
      const [[x, y], [endX, endY]] = [await middleOf(key(0)), await middleOf(key(1))];
      const [slope, weight] = found.slice(1).map(Number);
      const [across, up] = side === 'leave' ? [weight, 2 * weight * slope] : [1 - weight, 1 - 2 * weight * slope];
      return Math.hypot(...minus(await middleOf(knob), [x + across * (endX - x), y + up * (endY - y)])) < 1;
    });
  }
  assert.match(text(), /opacity = \[\{ time = 0, value = 0, .*\{ time = 2, value = 1, arrive = 0, /);
  assert.ok(text().endsWith(first.slice(first.indexOf('curves.rotation'))));
  await shoot(page, 'editor-tangents');
  await button(page.getByRole('tabpanel'), 'rotation').click();
  await page.locator('.tangent.is-fixed').waitFor();
  assert.equal(await button(page, 'Key 0 leave').count(), 0);
});

test('gates are lit while they pass and stay selected when moved, and a gradient has no colour picker', async (t) => {
  const { page, server, says } = await edit(t, scene(`[objects.door]
vars.keys = 0
groups.Open.gates = ["{keys>=1.0}", "?{keys<1}"]
groups.Shut = {}
[particles.fire]
color = ["#ffffff", "#ff0000"]
[materials.oak]
color = "#7d522c"
`));
  await pick(page, 'door');
  await show(page, 'Graph');
  const lit = (gate) => until(async () => `${await page.locator('.vertex.is-live .name').allTextContents()}` === gate);
  await lit('?{keys<1}');
  await server.command({ cmd: 'set_var', object: 'door', name: 'keys', value: 1 });
  await server.ask('clock', { step: 1 });
  await lit('{keys>=1.0}');
  await button(page, '{keys>=1.0} to Open').press('Enter');
  await drag(page, labelled(page, 'End of the link'), page.locator('[data-block="verb Shut"]'));
  await says(/Shut.*keys>=1/);
  await button(page, '{keys>=1.0} to Shut').and(page.locator('[aria-pressed=true]')).waitFor({ state: 'attached' });
  for (const [name, pickers] of [['oak', 1], ['fire', 0]]) {
    await page.getByRole('searchbox', { name: 'Search the scene' }).fill(name);
    await pick(page, name);
    await labelled(page, `Add to ${name}`).waitFor();
    assert.equal(await labelled(page, 'Pick color').count(), pickers);
  }
});

test('a model that is opened alone offers no edits', async (t) => {
  const model = join(scratch(t), 'biped.gltf');
  cpSync(here('../scenarios/assets/biped.gltf'), model);
  const page = await open(t, (await start(t, ['edit', model, '--no-browser'], { world: 'editor' })).url);
  await pick(page, 'model');
  await page.locator('.gizmo .outline').waitFor({ state: 'attached' });
  assert.ok(await labelled(page, 'position x').isDisabled());
  for (const name of ['Move x', 'Turn', 'Box', 'Navmesh', 'Play-test']) {
    assert.equal(await button(page, name).count(), 0, name);
  }
  assert.equal(await page.getByRole('tab', { name: 'Timeline' }).count(), 0);
  await shoot(page, 'editor-model');
  await button(page, 'Joints and clips').click();
  await button(page, 'Walk').waitFor();
});
