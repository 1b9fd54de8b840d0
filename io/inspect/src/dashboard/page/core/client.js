// The one request that the page makes.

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

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** @param {string} token */
export const setToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

/** Takes a token out of the address, where it would be bookmarked and shared. */
export function adoptToken() {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null) return;
  setToken(token);
  history.replaceState(null, '', location.pathname + location.search);
}

/**
 * Gives the JSON answer, or a picture as an `ImageBitmap`. It throws only a `Refusal`.
 * @param {string} kind @param {object} [question] @param {number} [patienceMs] @returns {Promise<any>}
 */
export async function ask(kind, question = {}, patienceMs = 120_000) {
  const token = sessionStorage.getItem(TOKEN);
  if (token && /[^ -~]/.test(token)) throw new Refusal(401, 'a token has only ASCII characters');
  try {
    const response = await fetch('/dashboard/ask', {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', ...(token ? { Authorization: `Bearer ${token}` } : {}) },
      body: JSON.stringify({ world: client.world || undefined, ask: kind, ...question }),
      signal: AbortSignal.timeout(patienceMs),
    });
    if (!response.ok) {
      // A proxy's refusal is not JSON.
      const { message } = await response.json().catch(() => ({}));
      throw new Refusal(response.status, message ?? `the server answered ${response.status}`);
    }
    const isPicture = response.headers.get('Content-Type') === 'image/png';
    return isPicture ? await createImageBitmap(await response.blob()) : await response.json();
  } catch (error) {
    throw refusal(error);
  }
}

/** @param {unknown} error */
export const refusal = (error) => (error instanceof Refusal ? error : new Refusal(0, 'the server does not answer'));
