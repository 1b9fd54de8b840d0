// A frame's lights.

import * as THREE from 'three';
import { Light } from '../records.js';

/** @typedef {THREE.DirectionalLight | THREE.PointLight | THREE.SpotLight} Lamp */

const KINDS = [THREE.DirectionalLight, THREE.PointLight, THREE.SpotLight];
/** Metres around the camera in which a sun casts shadows, and the texels across that. */
const [SUN_REACH, SUN_TEXELS] = [24, 2048];
const { DEG2RAD } = THREE.MathUtils;

/** Has a sun's shadows follow the camera, by whole texels so that their edges do not crawl. */
function follow(/** @type {THREE.DirectionalLight} */ sun, /** @type {THREE.Vector3} */ eye) {
  const texel = (2 * SUN_REACH) / SUN_TEXELS;
  sun.position.copy(eye).applyQuaternion(sun.quaternion.clone().invert());
  sun.position.divideScalar(texel).round().multiplyScalar(texel).applyQuaternion(sun.quaternion);
}

export class Lights {
  /** @type {Map<number, { lamp: Lamp, hasShadows: boolean }>} By node. */
  #shown = new Map();
  #root;
  #mostShadows;

  /** @param {THREE.Object3D} root @param {number} mostShadows */
  constructor(root, mostShadows) {
    this.#root = root;
    this.#mostShadows = mostShadows;
  }

  /** @param {number} kind */
  #make(kind) {
    const lamp = new KINDS[kind]();
    Object.assign(lamp.shadow, { bias: -0.0002, normalBias: 0.03 });
    if (lamp instanceof THREE.DirectionalLight) {
      const [left, right] = [-SUN_REACH, SUN_REACH];
      Object.assign(lamp.shadow.camera, { left, right, bottom: left, top: right, near: 4 * left, far: 4 * right });
      lamp.shadow.mapSize.setScalar(SUN_TEXELS);
    } else {
      lamp.shadow.camera.near = 0.1;
    }
    if ('target' in lamp) lamp.add(lamp.target.translateZ(-1));
    this.#root.add(lamp);
    return lamp;
  }

  /** @param {import('../records.js').Frame} frame @param {THREE.Vector3} eye */
  apply(frame, eye) {
    for (const { node, kind, hasShadows, position, direction, color, intensity, range, cone } of frame.lights) {
      if (!(this.#shown.get(node)?.lamp instanceof KINDS[kind])) this.remove(node);
      const lamp = this.#shown.get(node)?.lamp ?? this.#make(kind);
      this.#shown.set(node, { lamp, hasShadows: hasShadows === 1 && this.#mostShadows > 0 });
      lamp.position.fromArray(position);
      // The same way round as three.js turns the shadows' camera.
      const way = new THREE.Matrix4().lookAt(new THREE.Vector3(), new THREE.Vector3().fromArray(direction), lamp.up);
      lamp.quaternion.setFromRotationMatrix(way);
      lamp.color.fromArray(color);
      lamp.intensity = intensity;
      if (kind !== Light.DIRECTIONAL) Object.assign(lamp, { distance: range });
      if (kind === Light.SPOT) {
        Object.assign(lamp, { angle: Math.min(cone[1], 89) * DEG2RAD, penumbra: 1 - cone[0] / (cone[1] || 1) });
      }
    }
    const lamps = [];
    for (const { lamp, hasShadows } of this.#shown.values()) {
      lamp.castShadow = hasShadows;
      if (lamp instanceof THREE.DirectionalLight) follow(lamp, eye);
      else if (hasShadows) lamps.push(lamp);
    }
    lamps.sort((a, b) => a.position.distanceToSquared(eye) - b.position.distanceToSquared(eye));
    for (const lamp of lamps.slice(Math.min(this.#mostShadows, frame.info.environment.shadowedLights))) {
      lamp.castShadow = false;
    }
  }

  /** @param {number} node */
  remove(node) {
    this.#shown.get(node)?.lamp.removeFromParent().dispose();
    this.#shown.delete(node);
  }

  clear() {
    for (const node of this.#shown.keys()) this.remove(node);
  }
}
