// Records of plain numbers, as typed arrays and as objects.

/** One record of a list. Its getters read the list's own arrays. */
export class Record {
  /** @param {List<any>} list @param {number} at The position of its first word there. */
  constructor(list, at) {
    this.list = list;
    this.at = at;
  }
}

/**
 * Records of one kind, one after another. It is a copy, so it lasts for as long as it is kept.
 * @template T
 */
export class List {
  #Kind;

  /** @param {{ WORDS: number, new (list: List<any>, at: number): T }} Kind @param {ArrayBuffer} buffer */
  constructor(Kind, buffer) {
    this.#Kind = Kind;
    /** The same memory as bytes, as 32-bit integers and as floats. */
    this.bytes = new Uint8Array(buffer);
    this.words = new Uint32Array(buffer);
    this.floats = new Float32Array(buffer);
    /** The words in one record. */
    this.stride = Kind.WORDS;
    this.length = this.words.length / this.stride;
  }

  /** @param {number} index */
  at(index) {
    return index >= 0 && index < this.length ? new this.#Kind(this, index * this.stride) : undefined;
  }

  *[Symbol.iterator]() {
    for (let at = 0; at < this.words.length; at += this.stride) yield new this.#Kind(this, at);
  }

  /** The records of a span, as floats. @param {{ first: number, count: number }} span */
  floatsOf({ first, count }) {
    return this.floats.subarray(first * this.stride, (first + count) * this.stride);
  }

  /** The records of a span, as bytes. @param {{ first: number, count: number }} span */
  bytesOf({ first, count }) {
    return this.bytes.subarray(4 * first * this.stride, 4 * (first + count) * this.stride);
  }
}
