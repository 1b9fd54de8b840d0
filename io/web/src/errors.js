// What calls throw. Each message has the place, the cause and the remedy.

/**
 * @typedef {object} Fault
 * @property {string} code A stable word, such as `unknown-key`.
 * @property {string} file
 * @property {number} line From 1, or 0 if it is about the whole file.
 * @property {number} column
 * @property {string} message
 * @property {string} help
 */

/** Any of Cuework's errors. */
export class CueworkError extends Error {
  name = 'CueworkError';
}

/** A scene has errors. */
export class SceneError extends CueworkError {
  name = 'SceneError';
  /** @type {Fault[]} The first hundred. */
  faults = [];
}

/** A save or a log cannot be read, or a replay has diverged. */
export class FileError extends CueworkError {
  name = 'FileError';
}

/** A command is malformed, a read has no answer, or the thing has been closed. */
export class InvalidError extends CueworkError {
  name = 'InvalidError';
}

/** Cuework has a fault. */
export class StepError extends CueworkError {
  name = 'StepError';
}

/** A server or a file cannot be reached. */
export class NetworkError extends CueworkError {
  name = 'NetworkError';
}
