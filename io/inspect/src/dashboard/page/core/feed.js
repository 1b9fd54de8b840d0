// Answers that are kept fresh. A feed asks only when it is read, and it is read only while the page is drawn, so
// nothing is asked for a view that is off the screen or in a hidden tab.

import { ask, client, refusal } from './client.js';
import { redraw } from './dom.js';
import { session } from './session.js';
import { time } from './time.js';

/** Between requests when only time has passed, when the user has changed the question, and after a failure. */
const GAP_MS = { time: 220, question: 70, failure: 1500 };

/** @template T */
export class Feed {
  /** @type {T | undefined} */
  value;
  /** @type {import('./client.js').Refusal | null} */
  error = null;
  /** Whether `value` or `error` is for the question that was last read, though perhaps at an earlier time. */
  isCurrent = false;
  /** The question that `value` answers. @type {Props} */
  question = {};

  #kind;
  #subject = '';
  #sent = { words: '', version: '', at: -Infinity };
  #answered = '';
  #isBusy = false;
  #timer = 0;

  /** @param {string} kind */
  constructor(kind) {
    this.#kind = kind;
  }

  /**
   * The answer at the time cursor.
   * @param {Props} [question] @param {string} [subject] @param {unknown} [version]
   */
  atCursor(question = {}, subject = '', version = '') {
    // A question about the present waits a while for the world's next step, and a paused world takes none.
    const { paused, last } = session.status;
    const tick = time.cursor ?? (paused ? last : null);
    return this.read({ ...question, tick }, subject, [tick ?? last, version]);
  }

  /**
   * The latest answer. It stands in while the next is awaited, unless it was about another `subject`.
   * The same question is asked again only when `version` changes, or the past does.
   * @param {Props} question @param {string} [subject] @param {unknown} [version]
   */
  read(question, subject = '', version = '') {
    const about = `${client.world} ${subject}`;
    if (about !== this.#subject) {
      [this.#subject, this.value, this.error, this.#answered, this.#sent.words] = [about, undefined, null, '', ''];
    }
    const words = JSON.stringify({ ...question, tick: undefined });
    const stamp = JSON.stringify([session.epoch, session.status.revision, question.tick, version]);
    this.isCurrent = words === this.#answered;
    const isSame = words === this.#sent.words;
    const isSettled = isSame && stamp === this.#sent.version && !this.error?.isPassing;
    if (isSettled || this.#isBusy || session.link !== 'open') return this.value;

    const gap = this.error?.isPassing ? GAP_MS.failure : isSame ? GAP_MS.time : GAP_MS.question;
    const wait = this.#sent.at + gap - performance.now();
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = setTimeout(redraw, wait);
    else this.#send(question, words, stamp);
    return this.value;
  }

  /** @param {Props} question @param {string} words @param {string} version */
  async #send(question, words, version) {
    const subject = this.#subject;
    this.#sent = { words, version, at: performance.now() };
    this.#isBusy = true;
    const [value, error] = await ask(this.#kind, question).then((value) => [value, null], (e) => [null, refusal(e)]);
    this.#isBusy = false;
    if (subject === this.#subject) {
      this.error = error;
      if (!error?.isPassing) {
        if (this.value instanceof ImageBitmap) this.value.close();
        [this.value, this.question, this.#answered] = [value ?? undefined, question, words];
      }
    }
    redraw();
  }
}

/** The `version` of a question about the whole history. */
export const wholeHistory = () => [session.status.first, session.status.last, session.status.unread];
