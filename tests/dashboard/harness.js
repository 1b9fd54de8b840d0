// Starts servers and browsers for the tests.
//
// CUEWORK              The binary. Default: target/debug/cuework.
// CHROMIUM             The browser. Default: /usr/bin/chromium.
// CUEWORK_PAGE         A folder to take the page from, such as io/inspect/src/dashboard/page, to skip a build.
// CUEWORK_SHOTS        A folder to save a screenshot of every view in, light and dark.
// CUEWORK_PATIENCE_MS  How long to wait for anything. Default: a minute.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { waitingFor } from './until.js';

const PATIENCE_MS = Number(process.env.CUEWORK_PATIENCE_MS ?? 60_000);
/** As in io/inspect/src/dashboard/page.rs. */
const POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'";
const { CUEWORK, CHROMIUM = '/usr/bin/chromium', CUEWORK_PAGE, CUEWORK_SHOTS } = process.env;

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const BINARY = CUEWORK ? resolve(CUEWORK) : here('../../target/debug/cuework');
export const SCENE = here('scene.toml');
/** In memory, so that no test finds the world of another. */
export const SERVE = ['serve', '--in-memory', '--paused'];
/** The environment of a server that finds no adapter. It starts sooner, too. */
export const NO_ADAPTER = { VK_DRIVER_FILES: '/nonexistent', VK_ICD_FILENAMES: '/nonexistent' };

let browser;
/** A test's later hooks are skipped once one has failed, and a server that is left would keep the run going. */
const children = [];
after(async () => {
  children.forEach((child) => child.kill('SIGKILL'));
  await (await browser)?.close();
});

/** A folder that goes with the test. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'cuework-dashboard-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the binary until the test ends, and waits for it to listen. */
export async function start(t, args, { env = NO_ADAPTER, port = 0, binary = BINARY, world = 'gallery', token } = {}) {
  const child = spawn(binary, [...args, '--listen', `127.0.0.1:${port}`], { env: { ...process.env, ...env } });
  const ended = once(child, 'exit');
  children.push(child);
  const stop = async (signal = 'SIGKILL') => {
    child.kill(signal);
    await ended;
  };
  t.after(() => stop());
  let output = '';
  const url = await new Promise((listening, failed) => {
    const read = (chunk) => {
      const found = /listening on (https?:\/\/[\d.]+:\d+)\/?\s/.exec((output += chunk));
      if (found) listening(found[1]);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    ended.then(() => failed(new Error(`it ended before it listened:\n${output}`)), failed);
  });
  const ask = async (ask, question) => {
    const body = JSON.stringify({ world, ask, ...question });
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(`${url}/dashboard/ask`, { method: 'POST', body, headers });
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  };
  return { url, stop, ask, command: (command) => ask('command', { text: JSON.stringify(command) }) };
}

/** Serves the gallery, paused at tick 0. */
export const serve = (t, args = [], options = {}) => start(t, [...SERVE, SCENE, ...args], options);

async function servePageFromDisk(context) {
  // Chromium takes a page that came from no server for a public one.
  await context.grantPermissions(['local-network-access']);
  await context.route(({ pathname }) => pathname === '/' || pathname.startsWith('/dashboard/page/'), (route) => {
    const name = new URL(route.request().url()).pathname.replace(/^\/(dashboard\/page\/)?/, '') || 'index.html';
    return route.fulfill({ path: join(CUEWORK_PAGE, name), headers: { 'Content-Security-Policy': POLICY } });
  });
}

/** Opens a page. The test fails if that throws, logs an error or opens a dialog. */
export async function open(t, url, viewport = { width: 1440, height: 900 }) {
  browser ??= chromium.launch({ executablePath: CHROMIUM, args: ['--no-sandbox'] });
  const context = await (await browser).newContext({ viewport, ignoreHTTPSErrors: true });
  context.setDefaultTimeout(PATIENCE_MS);
  if (CUEWORK_PAGE) await servePageFromDisk(context);
  const [page, faults] = [await context.newPage(), []];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('console', (message) => {
    // Chromium logs every refusal, and the page handles those. It fetches the icon again at each change of address.
    const isRefusal = /\/dashboard\/(ask|stream|page\/icon)\b/.test(`${message.location().url} ${message.text()}`);
    if (message.type() === 'error' && !isRefusal) faults.push(`${message.location().url}: ${message.text()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const until = waitingFor(PATIENCE_MS);

export async function shoot(page, name) {
  if (!CUEWORK_SHOTS) return;
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await sleep(350);
    await page.screenshot({ path: join(CUEWORK_SHOTS, `${name}-${colorScheme}.png`) });
  }
}
