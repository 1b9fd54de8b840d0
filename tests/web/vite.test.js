// The packed package, in a new project outside the checkout.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { host, open, repo, scratch, start } from './harness.js';

const fenced = (file, language) =>
  new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'm').exec(readFileSync(repo(file), 'utf8'))[1];

test("from the tarball, in a fresh Vite project, the manual's ten lines open a door", async (t) => {
  const [cwd, program] = [scratch(t), fenced('docs/web.md', 'js')];
  const run = (name, ...args) => execFileSync(name, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  assert.ok(program.trim().split('\n').length <= 10);
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  run('npm', 'pack', repo('io/web'));
  run('npm', 'install', '--no-audit', '--no-fund', 'vite@8', './cuework-0.1.0.tgz');
  run('mkdir', 'public');
  for (const place of ['door.toml', 'public/door.toml']) writeFileSync(join(cwd, place), fenced('README.md', 'toml'));
  writeFileSync(join(cwd, 'index.html'), '<script type="module" src="/main.ts"></script>');
  writeFileSync(join(cwd, 'main.ts'), program);

  const tsc = [repo('node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', 'main.ts'];
  run(...tsc);
  assert.match(run('node', 'main.ts'), /door has played Open/);
  run('npx', 'vite', 'build');
  const options = { cwd, env: { ...process.env, NO_COLOR: '1' } };
  const vite = start(t, 'node', ['node_modules/vite/bin/vite.js', '--host', '127.0.0.1', '--port', '0'], options);
  for (const url of [(await host(t, join(cwd, 'dist'))).url, (await vite.said(/http:\/\/[\d.]+:\d+/))[0]]) {
    const page = await open(t, 'about:blank');
    const said = page.waitForEvent('console', (message) => message.text() === 'door has played Open');
    await page.goto(url);
    await said;
  }

  writeFileSync(join(cwd, 'main.ts'), program.replace('world.step()', 'world.step("twice")'));
  assert.throws(() => run(...tsc), ({ stdout }) => stdout.includes('Expected 0 arguments'));
});
