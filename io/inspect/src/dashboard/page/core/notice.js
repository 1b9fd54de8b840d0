// One passing line, for what an action has come to.

import { redraw } from './dom.js';

const SHOWN_MS = 7000;

/** @typedef {{text: string, tone?: 'bad' | 'warn', action?: [string, () => void], stays?: boolean}} Notice */

export const notices = { shown: /** @type {Notice | null} */ (null) };
let timer = 0;

/** @param {Notice | null} notice */
export function notify(notice) {
  notices.shown = notice;
  clearTimeout(timer);
  if (notice && !notice.stays) timer = setTimeout(() => notify(null), SHOWN_MS);
  redraw();
}

/** @param {Error} error */
export const complain = ({ message }) => notify({ text: message, tone: 'bad' });
