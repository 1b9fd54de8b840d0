// Starts what the tests need. CUEWORK and CHROMIUM name those programs, and CUEWORK_SHOTS a folder for screenshots.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createSocketServer } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { waitingFor } from '../dashboard/until.js';

const PATIENCE_MS = 120_000;
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };
const { CUEWORK, CHROMIUM = '/usr/bin/chromium', CUEWORK_SHOTS } = process.env;

export const repo = (path = '') => join(import.meta.dirname, '../..', path);
export const BINARY = CUEWORK ? resolve(CUEWORK) : repo('target/debug/cuework');
export const [VAULT, SCRIPT] = [repo('examples/vault/scene.toml'), repo('examples/vault/script.jsonl')];
/** The hash that the vault's play-through ends on, after 4,200 steps. */
export const PINNED = /"finished","hash":"(\w+)"/.exec(readFileSync(repo('tests/suite/architectures.rs'), 'utf8'))[1];

/** Runs the native binary, and gives its events. */
export function native(...args) {
  const printed = execFileSync(BINARY, [...args, '--json'], { encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });
  return printed.trim().split('\n').map((line) => JSON.parse(line));
}

/** The logs of the native tests that pin a hash, each with the hash that it ends on. `.ci/web` has them written. */
export function pinnedLogs() {
  const folder = repo('target/tmp/pinned');
  const names = readdirSync(folder);
  assert.ok(names.length >= 10, `${names} are too few`);
  const sources = readdirSync(repo('tests/suite'), { recursive: true }).filter((name) => name.endsWith('.rs'));
  const pins = sources.map((name) => readFileSync(repo(`tests/suite/${name}`), 'utf8')).join();
  // The scripts' test pins what is printed, which holds its hash.
  const isPinned = (name, hash) => name === 'scripts.mcap' || pins.includes(`"${hash} `);
  return names.map((name) => ({ name, path: join(folder, name), isPinned: (hash) => isPinned(name, hash) }));
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'cuework-web-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections?.()));
  return `127.0.0.1:${server.address().port}`;
}

/** Serves a folder as any static host would. `asked` gets each path, and those in `missing` are not found. */
export async function host(t, folder) {
  const [asked, missing] = [[], new Set()];
  const server = createServer(({ url }, response) => {
    const path = decodeURIComponent(new URL(url, 'http://localhost').pathname).replace(/\/$/, '/index.html');
    asked.push(path);
    try {
      const body = readFileSync(join(folder, missing.has(path) ? 'nothing' : path));
      response.writeHead(200, { 'Content-Type': TYPES[extname(path)] ?? '', 'Content-Length': body.length }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  return { url: `http://${await listen(t, server)}`, asked, missing };
}

/** Exports a scene as a game, and serves that. */
export async function hostGame(t, scene = VAULT) {
  const folder = scratch(t);
  execFileSync(process.execPath, [repo('examples/hosts/web/export.js'), scene, folder]);
  return { folder, ...(await host(t, folder)) };
}

/** Runs a program until the test ends. `said` waits for its output to match. */
export function start(t, program, args, options = {}) {
  const child = spawn(program, args, options);
  const ended = once(child, 'close');
  const stop = () => (child.kill('SIGKILL'), ended);
  t.after(stop);
  let [output, isOver] = ['', false];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  ended.then(() => (isOver = true));
  const said = (pattern) => until(() => pattern.exec(output) ?? (isOver && assert.fail(`it has ended:\n${output}`)));
  return { said, stop };
}

/** A line to a server on loopback, with half of `roundTrip` milliseconds each way. */
export async function delay(t, address, roundTrip) {
  const sockets = new Set();
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const carry = (from, to) => {
    sockets.add(from.setNoDelay());
    from.on('data', (chunk) => setTimeout(() => to.write(chunk), roundTrip / 2));
    from.on('error', () => {}).on('close', () => sockets.delete(from) && setTimeout(() => to.end(), roundTrip / 2));
  };
  const server = createSocketServer((near) => {
    const far = connect(Number(address.split(':')[1]), '127.0.0.1');
    carry(near, far);
    carry(far, near);
  });
  t.after(cut);
  return { address: await listen(t, server), cut };
}

let browser;
after(async () => (await browser)?.close());

/** Opens a page. The test fails if that throws, or logs an error that is not a failed request. */
export async function open(t, url, options = {}) {
  browser ??= chromium.launch({ executablePath: CHROMIUM, args: ['--no-sandbox', '--enable-unsafe-swiftshader'] });
  const context = await (await browser).newContext({ viewport: { width: 640, height: 360 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const [page, faults] = [await context.newPage(), []];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => {
    const isRequest = /Failed to load resource|WebSocket connection|blocked by CORS/.test(message.text());
    if (message.type() === 'error' && !isRequest) faults.push(message.text());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const until = waitingFor(PATIENCE_MS);

/** Waits until a game's page plays or has said why not, and gives that reason. */
export async function outcomeOf(page) {
  await page.waitForFunction(() => ['notice', 'progress'].some((id) => document.getElementById(id).hidden));
  return (await page.isVisible('#notice')) ? page.innerText('#notice') : '';
}

export const shoot = (page, name) => page.screenshot({ path: CUEWORK_SHOTS && join(CUEWORK_SHOTS, `${name}.png`) });
