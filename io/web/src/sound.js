// Plays a world's mix through Web Audio.

const RATE = 48_000;
/** Seconds of sound that are kept in hand against a late frame, and the most that may pile up. */
const [LEAD, MOST_LEAD] = [0.06, 0.3];

/** Plays what a simulation mixes. Browsers keep it silent until the player's first click, key or touch. */
export class Sound {
  /** Where the queued sound ends, in samples of the context's time. */
  #end = 0;
  #listening = new AbortController();
  #isOwn;

  /** @param {{ context?: AudioContext }} options Only a context at 48 kHz plays with no seams. */
  constructor({ context } = {}) {
    this.#isOwn = !context;
    this.context = context ?? new AudioContext({ sampleRate: RATE });
    /** All of it goes through this, to the speakers unless it is connected elsewhere. */
    this.output = new GainNode(this.context);
    this.output.connect(this.context.destination);
    for (const gesture of ['pointerup', 'keydown']) {
      addEventListener(gesture, () => this.context.resume(), { capture: true, signal: this.#listening.signal });
    }
  }

  /** Queues the sound of the steps since the last call. @param {import('./simulation.js').Simulation} world */
  play(world) {
    const [samples, now] = [world.mix(), this.context.currentTime * RATE];
    if (!samples.length || this.context.state !== 'running' || this.#end > now + MOST_LEAD * RATE) return;
    const buffer = new AudioBuffer({ numberOfChannels: 2, length: samples.length / 2, sampleRate: RATE });
    for (const side of [0, 1]) {
      const channel = buffer.getChannelData(side);
      for (let at = 0; at < channel.length; at++) channel[at] = samples[2 * at + side];
    }
    if (this.#end < now) this.#end = Math.ceil(now + LEAD * RATE);
    const source = new AudioBufferSourceNode(this.context, { buffer });
    source.connect(this.output);
    source.start(this.#end / RATE);
    this.#end += buffer.length;
  }

  close() {
    this.#listening.abort();
    this.output.disconnect();
    if (this.#isOwn) this.context.close();
  }
}
