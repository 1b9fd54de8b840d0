// A preview's own time.

import { h, redraw } from '../core/dom.js';
import { iconButton, withValue } from '../widgets/controls.js';

const FRAME_MS = 33;
/** A longer gap between two drawings means that it was off the screen. */
const MAX_GAP_MS = 500;

export class Player {
  /** How far it is, from 0 to 1. */
  phase = 0;
  isPlaying = false;
  /** In seconds, as the server has last said. */
  length = 0;
  #then = 0;
  #timer = 0;

  /** Moves on, if it is playing. */
  advance() {
    const [now, { length }] = [performance.now(), this];
    if (this.isPlaying && length > 0) {
      if (now - this.#then < MAX_GAP_MS) this.phase = (this.phase + (now - this.#then) / 1000 / length) % 1;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(redraw, FRAME_MS);
    }
    this.#then = now;
  }

  /** @param {number} phase */
  seek(phase) {
    [this.phase, this.isPlaying] = [phase, false];
  }

  /** @param {Child} [note] */
  controls(note) {
    const { length } = this;
    const seconds = `${(this.phase * length).toFixed(2)} / ${length.toFixed(2)} s`;
    const toggle = () => ([this.isPlaying, this.#then] = [!this.isPlaying, performance.now()]);
    return h('div.bar.player', null,
      iconButton(this.isPlaying ? 'pause' : 'play', `${this.isPlaying ? 'Pause' : 'Play'} the preview`, toggle),
      h('input', {
        'type': 'range', 'min': 0, 'max': 100, 'aria-label': 'Preview time', 'aria-valuetext': seconds,
        'value': `${Math.round(this.phase * 100)}`, 'oninput': withValue((value) => this.seek(Number(value) / 100)),
      }),
      h('span.mono', null, seconds), note && h('span.chip', null, note));
  }
}
