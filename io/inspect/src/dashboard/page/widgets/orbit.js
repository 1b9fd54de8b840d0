// A camera that circles a point. Y is up, and the field of view is vertical.

import { clamp } from '../core/format.js';
import { navigating } from './gestures.js';
import { dot, sum } from './vectors.js';

const FOV = 40;
const SLOPE = Math.tan((FOV * Math.PI) / 360);
const NEAR = 1e-3;

export class Orbit {
  look = [0, 0, 0];
  yaw = 0.5;
  pitch = 0.5;
  /** Of the ball about `look` that is kept in view. */
  radius = 5;
  #box;

  /** @param {import('./canvas.js').Box} box */
  constructor(box) {
    this.#box = box;
  }

  /** @param {Vector[]} extent */
  frame([low, high], margin = 1, pitch = 0.35) {
    this.look = sum([low, 0.5], [high, 0.5]);
    this.radius = Math.max(0.25, Math.hypot(...sum([high, 0.5], [low, -0.5]))) * margin;
    [this.yaw, this.pitch] = [0.5, pitch];
  }

  #axes() {
    const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    const [right, up, back] = [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [sy * cp, sp, cy * cp]];
    const { width, height } = this.#box;
    const distance = this.radius / SLOPE / Math.min(1, width / height || 1);
    return { right, up, back, distance, eye: sum([this.look, 1], [back, distance]), focal: height / 2 / SLOPE };
  }

  get camera() {
    return { eye: this.#axes().eye, look: this.look, fov: FOV };
  }

  /** Gives a function from a point to its pixel and the pixels in a metre there, or null behind the eye. */
  projector() {
    const [{ right, up, back, eye, focal }, { width, height }] = [this.#axes(), this.#box];
    return (/** @type {Vector} */ point) => {
      const way = sum([point, 1], [eye, -1]);
      const depth = -dot(way, back);
      const scale = focal / depth;
      return depth < NEAR ? null : [width / 2 + dot(way, right) * scale, height / 2 - dot(way, up) * scale, scale];
    };
  }

  /** The line of sight through a pixel. @param {Vector} pixel */
  ray([x, y]) {
    const [{ right, up, back, eye, focal }, { width, height }] = [this.#axes(), this.#box];
    const way = sum([right, x - width / 2], [up, height / 2 - y], [back, -focal]);
    return { eye, way: sum([way, 1 / Math.hypot(...way)]) };
  }

  /** Where that meets a plane, if it does. @param {Vector} pixel @param {Vector} point @param {Vector} normal */
  meet(pixel, point, normal) {
    const { eye, way } = this.ray(pixel);
    const distance = dot(sum([point, 1], [eye, -1]), normal) / dot(way, normal);
    return distance > 0 && Number.isFinite(distance) ? sum([eye, 1], [way, distance]) : null;
  }

  /** The props of the element that steers it. @param {() => void} reset @param {(at: Vector) => void} [click] */
  controls(reset, click) {
    return navigating({
      reset,
      click,
      zoom: (factor) => (this.radius = clamp(this.radius / factor, 0.02, 1e5)),
      drag: (dx, dy, isPan) => {
        const { right, up, distance, focal } = this.#axes();
        if (isPan) this.look = sum([this.look, 1], [right, (-dx * distance) / focal], [up, (dy * distance) / focal]);
        else [this.yaw, this.pitch] = [this.yaw - dx / 150, clamp(this.pitch + dy / 150, -1.5, 1.5)];
      },
    });
  }
}
