// Cuework in browsers and Node. docs/web.md is the manual.

export * from './errors.js';
export { Input } from './input.js';
export { List } from './list.js';
export * as records from './records.js';
export { init, memoryBytes } from './runtime.js';
export { Scene } from './scene.js';
export { Simulation, Snapshot, keyName } from './simulation.js';
export { Sound } from './sound.js';

/**
 * @typedef {import('./files.js').Progress} Progress
 * @typedef {import('./frame.js').Viewport} Viewport
 * @typedef {import('./records.js').Frame} Frame
 * @typedef {import('./simulation.js').Command} Command
 * @typedef {import('./simulation.js').Event} Event
 */
