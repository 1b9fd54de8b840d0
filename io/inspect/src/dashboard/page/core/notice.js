// One passing line, for what an action has come to.

import { redraw } from './dom.js';

const SHOWN_MS = 7000;

/**
 * One with `holds` stays for as long as that is true, and no longer.
 * @typedef {{text: string, tone?: 'bad' | 'warn', action?: [string, () => void], holds?: () => boolean}} Notice
 */

/** @type {Notice | null} */
let shown = null;
let timer = 0;

export function shownNotice() {
  if (shown?.holds?.() === false) shown = null;
  return shown;
}

/** @param {Notice | null} notice */
export function notify(notice) {
  shown = notice;
  clearTimeout(timer);
  if (notice && !notice.holds) timer = setTimeout(() => notify(null), SHOWN_MS);
  redraw();
}

/** @param {Error} error */
export const complain = ({ message }) => notify({ text: message, tone: 'bad' });
