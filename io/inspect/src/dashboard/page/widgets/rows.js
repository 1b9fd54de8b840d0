// A long list of rows of one height. Only those near the screen are asked for and drawn.

import { h, redraw } from '../core/dom.js';
import { clamp } from '../core/format.js';
import { Box } from './canvas.js';

const ROW_PX = 26;
/** The window moves by this many rows, and holds as many more on each side. */
const STRIDE = 16;

/** The style that puts a row in its place. @param {number} index @param {number} depth */
export const rowStyle = (index, depth) => ({ 'top': `${index * ROW_PX}px`, '--depth': depth });

export class RowWindow {
  #box = new Box();

  /** The rows to ask for, or null until the list has a size. */
  get range() {
    const { element, height } = this.#box;
    const top = Math.floor((element?.scrollTop ?? 0) / ROW_PX / STRIDE);
    return height ? { offset: Math.max(0, top - 1) * STRIDE, limit: Math.ceil(height / ROW_PX) + 3 * STRIDE } : null;
  }

  /** How many whole rows are in sight. */
  get visible() {
    return Math.floor(this.#box.height / ROW_PX);
  }

  /** Scrolls no further than it takes to show a row. @param {number} index */
  scrollTo(index) {
    const { element, height } = this.#box;
    if (element) element.scrollTop = clamp(element.scrollTop, (index + 1) * ROW_PX - height, index * ROW_PX);
  }

  /**
   * The scrolling list, as long as `total` rows. `note` stands in where there are none.
   * @param {Props} props @param {number} total @param {Child} rows @param {Child} note
   */
  list(props, total, rows, note) {
    const after = (/** @type {Element} */ element) => {
      this.#box.watch(element);
      props.after?.(element);
    };
    return h('div.scroll', { ...props, onscroll: redraw, after },
      h('div.extent', { style: { height: `${total * ROW_PX}px` } }, rows), note);
  }
}
