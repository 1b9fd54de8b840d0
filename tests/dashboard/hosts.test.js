// The dashboard wherever else it runs: in a host, behind TLS, and behind a cluster's gateway.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { BINARY, SCENE, here, open, scratch, serve, shoot, start, until } from './harness.js';
import { button, choose, inspector, sees, send, show, surface, tick, why } from './parts.js';

/** What a user does first, on a gallery that runs. */
async function useIt(page) {
  await sees(page, /^Live$/);
  await surface(page, 'Map').waitFor();
  await choose(page, 'door');
  await button(inspector(page), 'Open').first().click();
  await sees(why(page), 'Open was refused');
  await choose(page, 'lever');
  await button(inspector(page), 'Unlock').first().click();
  await sees(page, /“Unlock” ran in step \d+/);
  await button(inspector(page), 'Why is Arm Unlocked?').waitFor();
  await send(page, '{"cmd": "interact", "object": "dor"}');
  await sees(page.getByRole('alert'), 'did you mean door?');
  await button(page, 'Pause').click();
  await sees(page, /^Paused$/);
  const before = await tick(page);
  await button(page, 'Step forward').click();
  await until(async () => (await tick(page)) > before);
  await show(page, 'Previews');
  await choose(page, 'sign');
  await surface(page, 'Preview').waitFor();
}

test('in a host', async (t) => {
  const host = await start(t, [SCENE], { binary: join(dirname(BINARY), 'examples/inspect') });
  const page = await open(t, host.url);
  await sees(page, 'Embedded');
  await useIt(page);
  await shoot(page, 'host');
});

test('behind TLS, with a token', async (t) => {
  const [key, cert, tokens] = ['key.pem', 'cert.pem', 'tokens'].map((name) => join(scratch(t), name));
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const curve = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  execFileSync('openssl', ['req', '-x509', ...curve, ...subject, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  writeFileSync(tokens, 'boss admin\n');
  const { url } = await serve(t, ['--tls-cert', cert, '--tls-key', key, '--token-file', tokens]);
  assert.match(url, /^https:/);
  const page = await open(t, `${url}/#token=boss`);
  await button(page, 'Play').click();
  await useIt(page);

  writeFileSync(tokens, 'other admin\n');
  await page.getByLabel('Token').waitFor();
});

test('behind a cluster’s gateway, and through the loss of a worker', async (t) => {
  const program = execFileSync(here('../../.ci/nats'), { encoding: 'utf8' }).trim();
  const nats = spawn(program, ['--jetstream', '--addr', '127.0.0.1', '--port', '-1', '--store_dir', scratch(t)]);
  const ended = once(nats, 'exit');
  t.after(() => nats.kill('SIGKILL') && ended);
  let log = '';
  nats.stderr.on('data', (chunk) => (log += chunk));
  const [, address] = await until(() => /client connections on (\S+)[^]*Server is ready/.exec(log));
  const cell = ['--nats', `nats://${address}`];
  const worker = () => start(t, ['worker', SCENE, ...cell]);
  const [first, gateway] = [await worker(), await start(t, ['serve', ...cell])];
  const page = await open(t, gateway.url);
  await useIt(page);

  await worker();
  await first.stop('SIGTERM');
  await choose(page, 'door');
  await until(async () => (await gateway.ask('status').catch(() => null)) && !(await page.locator('.banner').count()));
  await button(inspector(page), 'Open').first().click();
  await button(page, 'Step now').click();
  await sees(page, /“Open” ran in step \d+/);
});
