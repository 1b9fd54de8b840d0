// Copies the page, the package, three.js and a scene's files into one folder.

import { cpSync, existsSync, globSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { Scene } from '../../../io/web/src/index.js';

const CHECKOUT = join(import.meta.dirname, '../../..');
/** What an export writes besides the page. It replaces nothing else. */
const FOLDERS = ['cuework', 'three', 'scene'];

/** @param {string} file @param {string} folder */
const isIn = (file, folder) => !relative(folder, file).startsWith('..');

/** @param {string} entry @param {string} out */
async function exportGame(entry, out) {
  const folder = dirname(entry);
  if (existsSync(out) && readdirSync(out).length && !existsSync(join(out, 'game.json'))) {
    throw new Error(`error: ${out} holds other files; give an empty folder, or an earlier export`);
  }
  const { files } = await Scene.open(entry);
  // A command or a script may play a sound that the scene does not list.
  const sounds = globSync('**/*.{wav,ogg,oga,flac,mp3,WAV,OGG,FLAC,MP3}', { cwd: folder, exclude: ['node_modules'] });
  const wanted = [...files, ...sounds].map((path) => resolve(folder, path));
  if (files.some((path) => isIn(resolve(folder, path), out))) {
    throw new Error(`error: ${out} holds the scene's own files; give another folder`);
  }
  let top = folder;
  while (!wanted.every((file) => isIn(file, top))) top = dirname(top);

  for (const name of FOLDERS) rmSync(join(out, name), { recursive: true, force: true });
  const copy = (from, to) => cpSync(from, join(out, to), { recursive: true, dereference: true });
  copy(join(import.meta.dirname, 'page'), '');
  for (const name of ['src', 'fonts', 'cuework.wasm']) copy(join(CHECKOUT, 'io/web', name), join('cuework', name));
  for (const name of ['LICENSE', 'build/three.core.js', 'build/three.module.js']) {
    copy(join(CHECKOUT, 'node_modules/three', name), join('three', basename(name)));
  }
  for (const file of wanted.filter((file) => !isIn(file, out))) copy(file, join('scene', relative(top, file)));
  const scene = ['scene', ...relative(top, entry).split(sep)].map(encodeURIComponent).join('/');
  writeFileSync(join(out, 'game.json'), `${JSON.stringify({ scene })}\n`);
}

try {
  const paths = process.argv.slice(2).map((path) => resolve(path));
  if (paths.length !== 2) throw new Error('error: give SCENE and FOLDER');
  await exportGame(paths[0], paths[1]);
  console.log(`serve ${paths[1]} with any web server`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
