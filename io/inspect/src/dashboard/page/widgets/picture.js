// Pictures from the server's renderer, which it may lack.

import { Feed } from '../core/feed.js';

/** Without a GPU, each pixel costs the server dearly. */
const MAX_SIDE = 1280;

/** One picture is on the screen at a time. @type {Feed<ImageBitmap>} */
export const pictures = new Feed('picture');
/** @type {Feed<{lack: string | null}>} */
const renderer = new Feed('renderer');

/** Why this server can render nothing: null if it can, and undefined until it has said. */
export const whyNoPictures = () => renderer.read({})?.lack;

/** @param {import('./canvas.js').Box} box */
export function pictureSize({ width, height }) {
  const scale = Math.min(devicePixelRatio, MAX_SIDE / Math.max(width, height));
  return [Math.round(width * scale), Math.round(height * scale)];
}

/** @param {CanvasRenderingContext2D} pen @param {ImageBitmap} picture @param {import('./canvas.js').Box} box */
export function paintPicture(pen, picture, { width, height }) {
  // One of an earlier size keeps its shape.
  const wide = (picture.width * height) / picture.height;
  pen.drawImage(picture, (width - wide) / 2, 0, wide, height);
}
