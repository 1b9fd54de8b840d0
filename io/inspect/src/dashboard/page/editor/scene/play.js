// Play-testing: the keyboard and the mouse go to the world as player 0's.

import { ask } from '../../core/client.js';
import { focus } from '../../core/dom.js';
import { complain } from '../../core/notice.js';
import { session } from '../../core/session.js';
import { goLive, togglePlay } from '../../core/time.js';
import { act } from '../edits.js';

const BUTTONS = ['left', 'middle', 'right', 'x1', 'x2'];
/** SDL's names, where they are not the browser's. */
const KEYS = /** @type {Record<string, string>} */ ({
  Enter: 'Return', Minus: '-', Equal: '=', BracketLeft: '[', BracketRight: ']', Backslash: '\\', Semicolon: ';',
  Quote: '\'', Backquote: '`', Comma: ',', Period: '.', Slash: '/', ControlLeft: 'Left Ctrl',
  ControlRight: 'Right Ctrl',
  ShiftLeft: 'Left Shift', ShiftRight: 'Right Shift', AltLeft: 'Left Alt', AltRight: 'Right Alt',
});
const KNOWN = /^(Key.|Digit.|Arrow.+|Numpad\d|Space|Tab|Backspace)$/;

/** Whether the view is the player's. */
export const play = { isOn: false };
/** @type {Props[]} */
let unsent = [];
let isSending = false;
/** What lets go of each thing that is down. @type {Map<string, Props>} */
const down = new Map();

/** Commands go in order, and those that wait go together. @param {...Props} commands */
export async function give(...commands) {
  unsent.push(...commands);
  if (isSending) return;
  for (isSending = true; unsent.length; ) {
    const text = JSON.stringify(unsent);
    unsent = [];
    await ask('command', { text }).catch(complain);
  }
  isSending = false;
}

export const hasBegun = () => session.status.last > 0 || !session.status.paused;

export function run() {
  goLive();
  if (session.status.paused) togglePlay();
}

export function begin() {
  play.isOn = true;
  run();
  focus('play');
}

export function stop() {
  play.isOn = false;
  goLive();
  act({ act: 'stop' });
}

/** @param {Props} command @param {boolean} pressed */
function press(command, pressed) {
  const id = JSON.stringify(command);
  if (pressed === down.has(id)) return;
  if (!down.delete(id)) down.set(id, { ...command, pressed: false });
  give({ ...command, pressed });
}

/** By a key's place, so that WASD is where it should be on any layout. @param {KeyboardEvent} event */
function onkey(event) {
  const { code, type } = event;
  const key = KEYS[code] ?? (KNOWN.test(code) && code.replace(/^(Key|Digit|Arrow)/, '').replace('Numpad', 'Keypad '));
  if (code === 'Escape') /** @type {HTMLElement} */ (event.target).blur();
  if (!key) return;
  event.preventDefault();
  press({ cmd: 'key', key }, type === 'keydown');
}

/** The props of the picture. The first click only takes hold of the pointer. */
export const playing = {
  id: 'play', role: 'application', tabindex: 0, onkeydown: onkey, onkeyup: onkey,
  oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
  onmousedown(/** @type {MouseEvent} */ { target, button }) {
    if (document.pointerLockElement) press({ cmd: 'mouse_button', button: BUTTONS[button] }, true);
    else /** @type {Element} */ (target).requestPointerLock()?.catch(complain);
  },
  onmouseup: (/** @type {MouseEvent} */ { button }) => press({ cmd: 'mouse_button', button: BUTTONS[button] }, false),
  onmousemove: (/** @type {MouseEvent} */ { movementX, movementY }) =>
    document.pointerLockElement && give({ cmd: 'mouse_move', delta: [movementX, movementY] }),
  onwheel: (/** @type {WheelEvent} */ { deltaY }) => give({ cmd: 'scroll', delta: -Math.sign(deltaY) }),
  onblur() {
    if (play.isOn) give(...down.values());
    down.clear();
  },
};
