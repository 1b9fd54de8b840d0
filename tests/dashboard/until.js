// Waiting, for the browser tests of the dashboard and of the npm package.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Gives a function that waits until `check` gives something true, and gives that. */
export const waitingFor = (patienceMs) => async (check) => {
  for (const began = Date.now(); Date.now() - began < patienceMs; await sleep(30)) {
    const outcome = await check();
    if (outcome) return outcome;
  }
  assert.fail(`this never came true: ${check}`);
};
