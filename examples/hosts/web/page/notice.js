// What covers the game: the progress of a load, or what has gone wrong.

/** @param {string} id @returns {any} */
export const element = (id) => document.getElementById(id);

/** @param {string} title @param {string} detail @param {{ isLoading?: boolean, canGoOn?: boolean }} options */
export function showNotice(title, detail, { isLoading = false, canGoOn = false } = {}) {
  element('title').textContent = title;
  element('detail').textContent = detail;
  element('progress').hidden = !isLoading;
  element('dismiss').hidden = !canGoOn;
  element('notice').hidden = false;
  if (!isLoading) document.exitPointerLock?.();
}

export function hideNotice() {
  element('notice').hidden = true;
}

/** Shows a load, and gives what to tell of its files. @param {string} title @returns {import('cuework').Progress} */
export function showProgress(title) {
  /** @type {Map<string, { bytes: number, total: number }>} */
  const files = new Map();
  showNotice(title, '', { isLoading: true });
  element('progress').removeAttribute('value');
  return (file) => {
    const all = [...files.set(file.url, file).values()];
    const bytes = all.reduce((sum, { bytes }) => sum + bytes, 0);
    if (element('progress').hidden) return;
    element('detail').textContent = `${file.url.split('/').pop()?.slice(0, 32)}\n${(bytes / 1e6).toFixed(1)} MB so far`;
    if (all.some(({ total }) => !total)) element('progress').removeAttribute('value');
    else element('progress').value = bytes / all.reduce((sum, { total }) => sum + total, 0);
  };
}

element('dismiss').addEventListener('click', hideNotice);
