// Light and dark, and the colours that canvases need.

import { redraw } from './dom.js';
import { session } from './session.js';

const KEY = 'cuework-theme';
const system = matchMedia('(prefers-color-scheme: dark)');
const root = document.documentElement;
const preferred = () => (system.matches ? 'dark' : 'light');

export const theme = () => root.dataset.theme;

function apply() {
  root.dataset.theme = localStorage.getItem(KEY) ?? preferred();
  redraw();
}

/** Going back to the system's theme follows the system again. */
export function toggleTheme() {
  const other = theme() === 'dark' ? 'light' : 'dark';
  if (other === preferred()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, other);
  apply();
}

/** One of the colours of `theme.css`. @param {string} name */
export const color = (name) => getComputedStyle(root).getPropertyValue(`--${name}`);

/** @param {string} role */
export const roleColor = (role) => `color(srgb-linear ${(session.about.roles[role] ?? [0.4, 0.4, 0.4]).join(' ')})`;

system.addEventListener('change', apply);
apply();
