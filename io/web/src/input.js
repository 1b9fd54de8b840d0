// Turns keys, a locked pointer, pads and touches into a player's commands.

import { keyName } from './simulation.js';

/** @typedef {import('./simulation.js').Command} Command */

const MOUSE_BUTTONS = ['left', 'middle', 'right', 'x1', 'x2'];
/** In the order of the standard mapping, which has the triggers among the buttons. */
const PAD_BUTTONS = ['a', 'b', 'x', 'y', 'leftshoulder', 'rightshoulder', 'lefttrigger', 'righttrigger', 'back',
  'start', 'leftstick', 'rightstick', 'dpup', 'dpdown', 'dpleft', 'dpright', 'guide'];
const PAD_AXES = ['leftx', 'lefty', 'rightx', 'righty'];
/** The pad that touches stand for. Real ones have the numbers below. */
const TOUCH_PAD = 15;
/** Pixels of a drag that push the stick all the way. */
const STICK_REACH = 48;
/** Pixels of the mouse for one of a finger, which has less room. */
const TOUCH_GAIN = 2;
/** What one notch is in each `deltaMode`. */
const NOTCH = [100, 3, 1];

/**
 * The devices of one player. Keys count while `element` has the focus, and the mouse once a click has locked it.
 * A drag on the left half of it is a left stick, and on the right half the mouse.
 */
export class Input {
  /** @type {Command[]} */
  #commands = [];
  /** @type {Map<string, [number | boolean, Command]>} Each control that is not at rest, and what would release it. */
  #held = new Map();
  /** @type {Map<number, { isStick: boolean, x: number, y: number }>} */
  #touches = new Map();
  /** @type {Set<number>} */
  #pads = new Set();
  #listening = new AbortController();
  #element;

  /** @param {HTMLElement} element @param {{ player?: number }} options A predicting client needs no `player`. */
  constructor(element, { player } = {}) {
    this.player = player;
    this.#element = element;
    element.tabIndex = Math.max(element.tabIndex, 0);
    element.style.touchAction = 'none';
    this.#on(element, ['keydown', 'keyup'], (event) => this.#key(event));
    this.#on(element, ['mousedown', 'mouseup'], (event) => this.#button(event));
    this.#on(element, ['pointerdown', 'pointermove', 'pointerup', 'pointercancel'], (event) => this.#pointer(event));
    this.#on(element, ['contextmenu'], (event) => event.preventDefault());
    this.#on(element, ['wheel'], (event) => {
      if (this.isLocked) this.#commands.push({ cmd: 'scroll', delta: -event.deltaY / NOTCH[event.deltaMode] });
    });
    this.#on(element, ['blur'], () => this.#releaseAll());
    this.#on(document, ['pointerlockchange'], () => this.isLocked || this.#releaseAll());
  }

  /** Whether the mouse is the game's. Escape gives it back. */
  get isLocked() {
    return document.pointerLockElement === this.#element;
  }

  /** @param {EventTarget} target @param {string[]} types @param {(event: any) => void} listener */
  #on(target, types, listener) {
    for (const type of types) target.addEventListener(type, listener, { signal: this.#listening.signal });
  }

  /** Notes where a control stands, if that has changed. @param {Command} control @param {number | boolean} value */
  #set(control, value) {
    const [id, field] = [JSON.stringify(control), typeof value === 'number' ? 'value' : 'pressed'];
    if (Number(this.#held.get(id)?.[0] ?? 0) === Number(value)) return;
    this.#commands.push({ ...control, [field]: value });
    if (value) this.#held.set(id, [value, { ...control, [field]: field === 'value' ? 0 : false }]);
    else this.#held.delete(id);
  }

  /** For when the releases would go unheard. */
  #releaseAll() {
    for (const [, release] of this.#held.values()) this.#commands.push(release);
    this.#held.clear();
    this.#touches.clear();
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const [key, isDown] = [keyName(event.code), event.type === 'keydown'];
    // The browser keeps its function keys and Command, and Tab too unless the game has the mouse.
    const isBrowsers = event.metaKey || /^F\d+$/.test(key) || (key === 'Tab' && !this.isLocked);
    if (key && !isBrowsers && (this.isLocked || !event.ctrlKey)) event.preventDefault();
    if (key && !(isDown && event.metaKey)) this.#set({ cmd: 'key', key }, isDown);
  }

  /** @param {MouseEvent} event */
  #button(event) {
    const button = MOUSE_BUTTONS[event.button];
    if (this.isLocked && button) this.#set({ cmd: 'mouse_button', button }, event.type === 'mousedown');
  }

  /** @param {PointerEvent} event */
  #pointer(event) {
    if (event.pointerType !== 'mouse') return this.#touch(event);
    if (this.isLocked && (event.movementX || event.movementY)) {
      this.#commands.push({ cmd: 'mouse_move', delta: [event.movementX, event.movementY] });
    } else if (!this.isLocked && event.type === 'pointerup') {
      // It is refused for a moment after Escape, and then the next click locks it.
      this.#element.requestPointerLock()?.catch(() => {});
    }
  }

  /** @param {PointerEvent} event */
  #touch({ type, pointerId, clientX: x, clientY: y }) {
    if (type === 'pointerdown') {
      const { left, width } = this.#element.getBoundingClientRect();
      this.#touches.set(pointerId, { isStick: x < left + width / 2, x, y });
      return;
    }
    const [touch, isOver] = [this.#touches.get(pointerId), type !== 'pointermove'];
    if (isOver) this.#touches.delete(pointerId);
    if (touch?.isStick) {
      const reach = Math.max(STICK_REACH, Math.hypot(x - touch.x, y - touch.y));
      this.#set({ cmd: 'pad_axis', pad: TOUCH_PAD, axis: 'leftx' }, isOver ? 0 : (x - touch.x) / reach);
      this.#set({ cmd: 'pad_axis', pad: TOUCH_PAD, axis: 'lefty' }, isOver ? 0 : (y - touch.y) / reach);
    } else if (touch && !isOver) {
      this.#commands.push({ cmd: 'mouse_move', delta: [TOUCH_GAIN * (x - touch.x), TOUCH_GAIN * (y - touch.y)] });
      Object.assign(touch, { x, y });
    }
  }

  /** Has an element be a pad's button while it is pressed. @param {HTMLElement} element @param {string} button */
  bindButton(element, button) {
    element.style.touchAction = 'none';
    this.#on(element, ['pointerdown', 'pointerup', 'pointercancel', 'pointerleave'], (event) => {
      this.#set({ cmd: 'pad_button', pad: TOUCH_PAD, button }, event.type === 'pointerdown');
    });
    // It would take the focus, and with that release every key.
    this.#on(element, ['mousedown', 'contextmenu'], (event) => event.preventDefault());
  }

  #pollPads() {
    const found = navigator.getGamepads?.() ?? [];
    for (let pad = 0; pad < TOUCH_PAD; pad++) {
      const device = found[pad]?.mapping === 'standard' ? found[pad] : null;
      if (!device && !this.#pads.has(pad)) continue;
      if (!this.#pads.has(pad)) this.#commands.push({ cmd: 'pad_connected', pad, connected: true });
      this.#pads.add(pad);
      PAD_AXES.forEach((axis, index) => this.#set({ cmd: 'pad_axis', pad, axis }, device?.axes[index] ?? 0));
      PAD_BUTTONS.forEach((name, index) => {
        const { pressed = false, value = 0 } = device?.buttons[index] ?? {};
        if (name.endsWith('trigger')) this.#set({ cmd: 'pad_axis', pad, axis: name }, value);
        else this.#set({ cmd: 'pad_button', pad, button: name }, pressed);
      });
      if (!device && this.#pads.delete(pad)) this.#commands.push({ cmd: 'pad_connected', pad, connected: false });
    }
  }

  /** Takes the commands since the last call. Submit them in each frame, before `advance`. */
  take() {
    this.#pollPads();
    return this.#commands.splice(0).map((command) => ({ ...command, player: this.player }));
  }

  close() {
    this.#listening.abort();
    if (this.isLocked) document.exitPointerLock();
  }
}
