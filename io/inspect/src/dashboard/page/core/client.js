// The page's token, and its plain requests: orders, and questions that are asked once.

const TOKEN = 'cuework-token';

/** A request that failed. `status` is 0 if no answer came. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same question may fare better later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const client = { world: '' };
let awaited = new AbortController();

export const token = () => sessionStorage.getItem(TOKEN);

/** @param {string | null} given */
export function setToken(given) {
  if (given === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, given.trim());
}

/** Fails every request that is under way. */
export function giveUp() {
  awaited.abort();
  awaited = new AbortController();
}

/** It throws only a `Refusal`. @param {string} path @param {string | undefined} body @param {number} patienceMs */
export async function request(path, body, patienceMs) {
  const own = token();
  if (own && /[^ -~]/.test(own)) throw new Refusal(401, 'a token has only ASCII characters');
  try {
    const response = await fetch(path, {
      method: body ? 'POST' : 'GET',
      headers: { 'Content-Type': 'application/json', ...(own ? { Authorization: `Bearer ${own}` } : {}) },
      body,
      signal: AbortSignal.any([awaited.signal, AbortSignal.timeout(patienceMs)]),
    });
    if (response.ok) return body ? await response.json() : null;
    // A proxy's refusal is not JSON.
    const { message } = await response.json().catch(() => ({}));
    throw new Refusal(response.status, message ?? `the server answered ${response.status}`);
  } catch (error) {
    throw refusal(error);
  }
}

/** @param {string} kind @param {object} [question] @returns {Promise<any>} */
export const ask = (kind, question = {}) =>
  request('/dashboard/ask', JSON.stringify({ world: client.world, ask: kind, ...question }), 120_000);

/** @param {unknown} error */
export const refusal = (error) => (error instanceof Refusal ? error : new Refusal(0, 'the server does not answer'));
