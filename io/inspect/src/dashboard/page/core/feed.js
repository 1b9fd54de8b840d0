// Answers that are kept fresh. A feed's question stands only while it is read, and it is read only while the page is
// drawn, so nothing is worked out for a view that is off the screen.

import { client } from './client.js';
import { redraw } from './dom.js';
import { watch } from './stream.js';
import { time } from './time.js';

/** The questions that may be unanswered at once. The server passes over all but the last. */
const MAX_OPEN = 256;

let feeds = 0;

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

  #id = feeds++;
  #kind;
  #subject = '';
  #serial = 0;
  #text = '';
  /** The questions about this subject, by serial. @type {Map<number, Props>} */
  #open = new Map();
  #answered = '';

  /** @param {string} kind */
  constructor(kind) {
    this.#kind = kind;
  }

  /** The answer at the time cursor. @param {Props} [question] @param {string} [subject] */
  atCursor(question = {}, subject = '') {
    return this.read({ ...question, tick: time.cursor }, subject);
  }

  /**
   * The latest answer. It stands in while the next is awaited, unless it was about another `subject`.
   * @param {Props} question @param {string} [subject]
   */
  read(question, subject = '') {
    const [about, text] = [`${client.world} ${subject}`, JSON.stringify(question)];
    if (about !== this.#subject) {
      [this.#subject, this.value, this.error, this.#answered, this.#text] = [about, undefined, null, '', ''];
      this.#open.clear();
    }
    if (text !== this.#text) {
      this.#text = text;
      this.#open.set(++this.#serial, question).delete(this.#serial - MAX_OPEN);
    }
    this.isCurrent = timeless(question) === this.#answered;
    watch(this.#id, this.#serial, { ...question, ask: this.#kind }, this.#take);
    return this.value;
  }

  /** @type {import('./stream.js').Listener} */
  #take = (serial, value, error) => {
    const question = this.#open.get(serial);
    if (!question) return;
    this.error = error;
    if (!error?.isPassing) {
      if (this.value instanceof ImageBitmap) this.value.close();
      [this.value, this.question, this.#answered] = [value ?? undefined, question, timeless(question)];
    }
    redraw();
  };
}

/** @param {Props} question */
const timeless = (question) => JSON.stringify({ ...question, tick: undefined });
