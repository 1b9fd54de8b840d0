// What the tests do alike in Node and in a page.

/** Takes `ticks` steps with the commands of a script, and gives the events. */
export function play(world, script, ticks) {
  const lines = script.split('\n').filter((line) => line.trim()).map((line) => JSON.parse(line));
  const [due, events] = [Map.groupBy(lines, ({ tick = 0 }) => tick), world.events()];
  for (const end = world.tick + ticks; world.tick < end; events.push(...world.events())) {
    for (const line of due.get(world.tick) ?? []) world.submit({ ...line, tick: undefined });
    world.step();
  }
  return events;
}

/** Gives the hash that a log ends on, having checked every step. */
export async function replay({ Simulation }, log, leastSteps = 1) {
  const world = await Simulation.replay(log);
  const { isChecked, stepsLeft } = world.playback;
  if (!isChecked || stepsLeft < leastSteps) throw new Error('the log has nothing to check');
  while (world.playback.stepsLeft) world.step();
  const hash = world.hash();
  world.close();
  return hash;
}
