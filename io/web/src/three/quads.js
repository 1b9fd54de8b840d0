// What is made of loose quads and lines: texts, the prompt, particles and the overlays.

import * as THREE from 'three';
import { Line, Quad, Sheet } from '../records.js';
import { makeTexture } from './materials.js';
import { setMatrix } from './parts.js';

/** @typedef {import('../records.js').Frame} Frame */

/** The floats of a corner: its position, its place in the texture and its colour. */
const CORNER = 9;
const CORNER_ORDER = [0, 1, 2, 0, 2, 3];
const FLAT = {
  vertexColors: true,
  transparent: true,
  depthWrite: false,
  side: THREE.DoubleSide,
  forceSinglePass: true,
};

/** Geometry that is written anew, and grows when it must. */
class Batch {
  #buffer = new THREE.InterleavedBuffer(new Float32Array(), CORNER);

  /** @param {THREE.Mesh | THREE.LineSegments} object */
  constructor(object) {
    this.object = Object.assign(object, { frustumCulled: false, matrixAutoUpdate: false, visible: false });
  }

  /** Gives the floats of that many corners, to fill. @param {number} corners */
  write(corners) {
    if (corners > this.#buffer.count) {
      this.#buffer = new THREE.InterleavedBuffer(new Float32Array(2 * corners * CORNER), CORNER);
      this.#buffer.setUsage(THREE.DynamicDrawUsage);
      this.object.geometry.dispose();
      this.object.geometry = new THREE.BufferGeometry()
        .setAttribute('position', new THREE.InterleavedBufferAttribute(this.#buffer, 3, 0))
        .setAttribute('uv', new THREE.InterleavedBufferAttribute(this.#buffer, 2, 3))
        .setAttribute('color', new THREE.InterleavedBufferAttribute(this.#buffer, 4, 5));
      // Sorting would otherwise work it out once, from corners that are about to change.
      this.object.geometry.boundingSphere = new THREE.Sphere(new THREE.Vector3(), Infinity);
    }
    this.object.geometry.setDrawRange(0, corners);
    this.object.visible = this.#buffer.needsUpdate = corners > 0;
    return this.#buffer.array;
  }

  dispose() {
    this.object.removeFromParent().geometry.dispose();
  }
}

/** The texts and the prompt, which are cut from the glyph atlas. */
export class Sheets {
  showsPrompt = true;
  /** @type {Map<number, Batch>} */
  #batches = new Map();
  #inWorld = new THREE.MeshBasicMaterial({ ...FLAT, toneMapped: false });
  #onScreen = new THREE.MeshBasicMaterial({ ...FLAT, toneMapped: false, depthTest: false });
  /** @type {THREE.DataTexture | undefined} */
  #atlas;
  #root;
  #screen;

  /** @param {THREE.Object3D} root @param {THREE.Object3D} screen */
  constructor(root, screen) {
    this.#root = root;
    this.#screen = screen;
  }

  /** @param {Frame} frame */
  #patch(frame) {
    const side = frame.info.atlasSide;
    if (this.#atlas?.image.width !== side) {
      this.#atlas?.dispose();
      this.#atlas = makeTexture(new Uint8Array(4 * side * side), side, side, true);
      for (const material of [this.#inWorld, this.#onScreen]) material.setValues({ map: this.#atlas });
    }
    const texels = /** @type {Uint8Array} */ (this.#atlas.image.data);
    for (const { origin: [left, top], size: [width, height], pixels } of frame.patches) {
      const bytes = frame.pixels.bytesOf(pixels);
      for (let row = 0; row < height; row++) {
        texels.set(bytes.subarray(4 * row * width, 4 * (row + 1) * width), 4 * ((top + row) * side + left));
      }
    }
    this.#atlas.needsUpdate = true;
  }

  /** @param {Frame} frame */
  apply(frame) {
    if (frame.patches.length) this.#patch(frame);
    for (const { id, flags, matrix, quads } of frame.sheets) {
      if (id === Sheet.PROMPT && !this.showsPrompt) continue;
      const [batch, isInWorld] = [this.#batches.get(id) ?? new Batch(new THREE.Mesh()), flags & Sheet.IN_WORLD];
      const { object } = batch;
      this.#batches.set(id, batch);
      (isInWorld ? this.#root : this.#screen).add(object);
      object.material = isInWorld ? this.#inWorld : this.#onScreen;
      Object.assign(object, { renderOrder: isInWorld ? 0 : id, matrixWorldNeedsUpdate: true });
      setMatrix(object.matrix, matrix.rows);
      if (flags & Sheet.ONLY_MOVED) continue;
      const [from, to] = [frame.quads.floatsOf(quads), batch.write(CORNER_ORDER.length * quads.count)];
      for (let quad = 0, at = 0; quad < from.length; quad += Quad.WORDS) {
        for (const corner of CORNER_ORDER) {
          const own = quad + 2 * corner;
          [to[at], to[at + 1], to[at + 3], to[at + 4]] = [from[own], from[own + 1], from[own + 8], from[own + 9]];
          for (let part = 0; part < 4; part++) to[at + 5 + part] = from[quad + 16 + part];
          at += CORNER;
        }
      }
    }
  }

  /** @param {number} id */
  remove(id) {
    this.#batches.get(id)?.dispose();
    this.#batches.delete(id);
  }

  clear() {
    for (const id of this.#batches.keys()) this.remove(id);
    for (const thing of [this.#atlas, this.#inWorld, this.#onScreen]) thing?.dispose();
    this.#atlas = undefined;
  }
}

export class Particles {
  /** Premultiplied, so that one draw has those that add their light and those that cover. */
  #material = new THREE.MeshBasicMaterial({
    ...FLAT,
    blending: THREE.CustomBlending,
    blendSrc: THREE.OneFactor,
    blendDst: THREE.OneMinusSrcAlphaFactor,
  });
  #batch = new Batch(new THREE.Mesh(undefined, this.#material));

  /** @param {THREE.Object3D} root */
  constructor(root) {
    root.add(Object.assign(this.#batch.object, { renderOrder: 1 }));
    // three.js makes the colour sRGB, which must come before its alpha is multiplied in. An additive one's is negative.
    this.#material.onBeforeCompile = (shader) => {
      shader.fragmentShader = shader.fragmentShader
        .replace('#include <opaque_fragment>', `
          gl_FragColor = vec4(outgoingLight / max(sampledDiffuseColor.a, 1e-4), diffuseColor.a);`)
        .replace('#include <premultiplied_alpha_fragment>', `
          gl_FragColor = vec4(gl_FragColor.rgb * abs(gl_FragColor.a), max(gl_FragColor.a, 0.0));`);
    };
  }

  /** @param {Frame} frame @param {THREE.Quaternion} facing @param {THREE.Texture} [image] */
  apply({ particles }, facing, image) {
    if (image && this.#material.map !== image) Object.assign(this.#material, { map: image, needsUpdate: true });
    const [right, up] = [[1, 0], [0, 1]].map(([x, y]) => new THREE.Vector3(x, y, 0).applyQuaternion(facing).toArray());
    const to = this.#batch.write(image ? CORNER_ORDER.length * particles.length : 0);
    let at = 0;
    for (const { position, isAdditive, color, uvs, size } of image ? particles : []) {
      for (const corner of CORNER_ORDER) {
        const [isRight, isLow] = [corner === 1 || corner === 2, corner >= 2];
        const [x, y] = [(isRight ? 0.5 : -0.5) * size[0], (isLow ? -0.5 : 0.5) * size[1]];
        for (let axis = 0; axis < 3; axis++) to[at + axis] = position[axis] + x * right[axis] + y * up[axis];
        [to[at + 3], to[at + 4]] = [uvs[isRight ? 2 : 0], uvs[isLow ? 3 : 1]];
        to.set(color, at + 5);
        if (isAdditive) to[at + 8] *= -1;
        at += CORNER;
      }
    }
  }

  clear() {
    this.#batch.write(0);
    this.#batch.object.geometry.dispose();
    this.#material.dispose();
  }
}

/** The overlays' lines, which show through everything. */
export class Lines {
  #material = new THREE.LineBasicMaterial({ ...FLAT, depthTest: false, toneMapped: false });
  #batch = new Batch(new THREE.LineSegments(undefined, this.#material));

  /** @param {THREE.Object3D} root */
  constructor(root) {
    root.add(Object.assign(this.#batch.object, { renderOrder: 2 }));
  }

  /** @param {Frame} frame */
  apply({ lines: { floats, length } }) {
    const to = this.#batch.write(2 * length);
    for (let end = 0; end < 2 * length; end++) {
      const line = floats.subarray((end >> 1) * Line.WORDS);
      to.set([...line.subarray(3 * (end & 1), 3 * (end & 1) + 3), 0, 0, ...line.subarray(6, 9), 1], end * CORNER);
    }
  }

  dispose() {
    this.#batch.dispose();
    this.#material.dispose();
  }
}
