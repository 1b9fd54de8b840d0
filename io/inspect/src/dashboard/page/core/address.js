// The page's address holds the world, the selection, the view and the tick, so that it can be reloaded and shared.

import { client } from './client.js';
import { afterDrawing, redraw } from './dom.js';
import { onStatus, session, showWorld, signIn } from './session.js';
import { goLive, seek, time } from './time.js';
import { select, ui } from './ui.js';

/** Browsers ignore an address that changes too often. */
const WRITE_MS = 300;
const KINDS = /** @type {const} */ (['object', 'text', 'system']);
const PARTS = /** @type {const} */ (['group', 'cycle']);

/** A tick to go to, once the history is known. @type {number | null} */
let wantedTick = null;
let timer = 0;
/** The fragment that was last read or written. */
let known = '';

function fragment() {
  const [fields, actor, tick] = [new URLSearchParams(), ui.selected, wantedTick ?? time.cursor];
  if (client.world) fields.set('world', client.world);
  if (actor) fields.set(actor.part ? 'object' : actor.kind, actor.name);
  if (actor?.part) fields.set(actor.kind, actor.run ?? actor.part);
  if (ui.view !== 'View') fields.set('view', ui.view);
  if (tick !== null) fields.set('tick', `${tick}`);
  return fields.size ? `#${String(fields).replaceAll('+', '%20')}` : '';
}

function write() {
  clearTimeout(timer);
  timer = 0;
  // One that the user has just given is about to be read.
  if (location.hash !== known || known === fragment()) return;
  history.replaceState(null, '', location.pathname + location.search + fragment());
  known = location.hash;
}

function goToWantedTick() {
  if (wantedTick === null || session.link !== 'open') return;
  seek(wantedTick);
  wantedTick = null;
}

/** Shows what the address names, and takes a token out of it. @param {string[]} views */
function read(views) {
  known = location.hash;
  const fields = new URLSearchParams(known.slice(1).replaceAll('+', '%2B'));
  const [token, world, view, tick] = ['token', 'world', 'view', 'tick'].map((key) => fields.get(key));
  if (token !== null) signIn(token);
  if (world && world !== client.world) showWorld(world);
  const [kind, part] = [KINDS.find((key) => fields.get(key)), PARTS.find((key) => fields.get(key))];
  if (kind) select(fields.get(kind) ?? '', part ?? kind, (part && fields.get(part)) ?? undefined);
  ui.view = views.find((name) => name.toLowerCase() === view?.toLowerCase()) ?? views[0];
  wantedTick = tick && /^\d+$/.test(tick) ? Number(tick) : null;
  if (wantedTick === null) goLive();
  goToWantedTick();
  write();
  redraw();
}

/** @param {string[]} views */
export function followAddress(views) {
  read(views);
  addEventListener('hashchange', () => read(views));
  // So that a reload finds the very last change.
  addEventListener('beforeunload', write);
  onStatus(goToWantedTick);
  afterDrawing(() => (timer ||= setTimeout(write, WRITE_MS)));
}
