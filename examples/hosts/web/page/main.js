// Plays the exported scene, or with `?server=` a served world. A log that is dropped on the page is replayed.

import { Input, Scene, Simulation, Sound } from 'cuework';
import { ThreeView } from 'cuework/three';
import { WebGLRenderer } from 'three';
import { element, hideNotice, showNotice, showProgress } from './notice.js';

const query = new URLSearchParams(location.search);
const [canvas, sound] = [element('game'), new Sound()];
const input = new Input(canvas);
/** What is being played. The browser's console has it too. */
const game = (/** @type {any} */ (globalThis).game = {
  /** @type {Simulation | undefined} */ world: undefined,
  /** @type {ThreeView | undefined} */ view: undefined,
  /** @type {'alone' | 'online' | 'replay'} */ mode: 'alone',
  isRunning: false,
  isRecording: false,
});
let last = 0;

/** @param {unknown} error */
const describe = (error) => (error instanceof Error ? error.message : String(error));

function makeView() {
  try {
    const renderer = new WebGLRenderer({ canvas, antialias: !query.has('plain') });
    return new ThreeView(renderer, query.has('plain') ? { shadows: 0 } : {});
  } catch (error) {
    throw new Error(`${describe(error)} This page needs WebGL 2; turn on the browser's hardware acceleration.`);
  }
}

/**
 * Goes on with another world, or says why there is none.
 * @param {typeof game.mode} mode @param {string} title @param {(options: object) => Promise<Simulation>} open
 */
async function start(mode, title, open) {
  try {
    game.view ??= makeView();
    const world = await open({ onProgress: showProgress(title) });
    if (game.isRecording) toggleRecording();
    game.world?.close();
    Object.assign(game, { world, mode, isRunning: true });
    element('record').disabled = mode === 'replay';
    last = 0;
    hideNotice();
    canvas.focus();
  } catch (error) {
    showNotice(`${title} has failed`, describe(error), { canGoOn: game.isRunning });
  }
}

/** @param {Simulation} world */
function statusOf(world) {
  if (game.mode === 'replay') {
    const { stepsLeft, isChecked } = world.playback;
    if (stepsLeft) return `Replaying: tick ${world.tick}, with ${stepsLeft} to go`;
    return isChecked ? `Verified: it ends on hash ${world.hash()}` : 'Ended. The log is from another version.';
  }
  if (game.mode === 'alone') return '';
  const { isSynced, isPaused, player, ping } = world.connection;
  return isSynced ? `Player ${player} · ${isPaused ? 'paused' : `${Math.round(1000 * ping)} ms`}` : 'Connecting again…';
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const [{ world, view, mode }, commands] = [game, input.take()];
  element('hint').hidden = !game.isRunning || input.isLocked || mode === 'replay';
  if (!world || !view || !game.isRunning) return;
  try {
    if (mode !== 'replay') commands.forEach((command) => world.submit(command));
    const alpha = world.advance(last && Math.max(now - last, 0) / 1000);
    last = now;
    const failures = world.events().filter(({ event }) => event === 'command_failed' || event === 'script_failed');
    const refusals = mode === 'online' ? world.messages().filter(({ event }) => event === 'error') : [];
    for (const { message } of [...failures, ...refusals]) console.warn(message);
    const [ratio, { clientWidth, clientHeight }] = [query.has('plain') ? 1 : Math.min(devicePixelRatio, 2), canvas];
    if (canvas.width !== Math.floor(clientWidth * ratio) || canvas.height !== Math.floor(clientHeight * ratio)) {
      view.renderer.setDrawingBufferSize(clientWidth, clientHeight, ratio);
    }
    view.draw(world, alpha);
    sound.play(world);
    element('status').value = statusOf(world);
  } catch (error) {
    game.isRunning = false;
    showNotice(mode === 'replay' ? 'The replay has stopped' : 'The game has stopped', describe(error));
  }
}

function toggleRecording() {
  game.isRecording = !game.isRecording;
  element('record').textContent = game.isRecording ? 'Stop and download' : 'Record';
  canvas.focus();
  if (game.isRecording) return game.world?.record();
  const href = URL.createObjectURL(new Blob([game.world?.stopRecording() ?? '']));
  Object.assign(document.createElement('a'), { href, download: 'game.mcap' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {File | undefined} file */
function replay(file) {
  if (!file) return;
  start('replay', `Opening ${file.name}`, async (options) => Simulation.replay(await file.arrayBuffer(), options));
}

for (const button of element('pad').children) input.bindButton(button, button.dataset.button);
element('record').addEventListener('click', toggleRecording);
element('replay').addEventListener('click', () => element('log').click());
element('log').addEventListener('change', () => {
  replay(element('log').files[0]);
  element('log').value = '';
});
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  replay(event.dataTransfer?.files[0]);
});

const server = query.get('server');
if (server) {
  // What follows `#` is never sent to the host of the page.
  const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
  const player = Number(query.get('player'));
  start('online', `Joining ${server}`, (options) => Simulation.connect(server, { ...options, token, player }));
} else {
  start('alone', 'Loading', async (options) => {
    const response = await fetch('game.json');
    if (!response.ok) throw new Error(`The server answered ${response.status} for game.json, which names the scene.`);
    const scene = await Scene.open((await response.json()).scene, options);
    document.title = scene.name;
    return new Simulation(scene);
  });
}
requestAnimationFrame(frame);
