#!/usr/bin/env node
// `cuework run --json` and `cuework replay` on the npm package, so that saves can cross to and from it.

import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import * as cuework from '../../io/web/src/index.js';
import { play, replay } from './games.js';

const text = { type: 'string' };
const { positionals: [verb, file], values } = parseArgs({
  allowPositionals: true,
  options: { script: text, ticks: text, load: text, save: text, record: text, json: { type: 'boolean' } },
});

if (verb === 'replay') {
  // A run that is saved at tick 0 leaves a log with no steps.
  console.error(`verified, to hash ${await replay(cuework, readFileSync(file), 0)}`);
} else {
  const world = new cuework.Simulation(await cuework.Scene.open(file));
  if (values.load) world.load(readFileSync(values.load));
  if (values.record) world.record();
  const events = play(world, readFileSync(values.script, 'utf8'), Number(values.ticks));
  events.push({ tick: world.tick, event: 'finished', hash: world.hash() });
  console.log(events.map((event) => JSON.stringify(event)).join('\n'));
  if (values.record) writeFileSync(values.record, world.stopRecording());
  if (values.save) writeFileSync(values.save, world.save());
}
