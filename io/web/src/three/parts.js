// A frame's meshes and skins, and the parts that draw them.

import * as THREE from 'three';
import { Matrix, Mesh, Part, Vertex } from '../records.js';
import { Materials } from './materials.js';

/**
 * @typedef {import('../records.js').Frame} Frame
 * @typedef {THREE.Object3D & { material: any, morphTargetInfluences?: number[] }} Drawn
 */

/** The words at which a vertex has its fields. */
const [POSITION, NORMAL, UV, COLOR, JOINTS, WEIGHTS] = [0, 3, 6, 8, 12, 14];

/** @param {THREE.Matrix4} matrix @param {Float32Array} rows */
export function setMatrix(matrix, [a, b, c, d, e, f, g, h, i, j, k, l]) {
  matrix.set(a, b, c, d, e, f, g, h, i, j, k, l, 0, 0, 0, 1);
}

/** @param {import('../records.js').Bounds} bounds */
const boxOf = ({ min, max }) => new THREE.Box3().setFromArray([...min, ...max]);

/** @param {Mesh} mesh @param {Frame} frame */
function makeGeometry({ flags, vertices, indices, morphCount, morphs, bounds }, frame) {
  const [geometry, floats] = [new THREE.BufferGeometry(), frame.vertices.floatsOf(vertices)];
  const buffer = new THREE.InterleavedBuffer(floats, Vertex.WORDS);
  const add = (/** @type {string} */ name, /** @type {number} */ size, /** @type {number} */ offset) =>
    geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, size, offset));
  add('position', 3, POSITION);
  add('uv', 2, UV);
  if (flags & Mesh.HAS_NORMALS) add('normal', 3, NORMAL);
  if (flags & Mesh.HAS_COLORS) add('color', 4, COLOR);
  if (flags & Mesh.SKINNED) {
    add('skinWeight', 4, WEIGHTS);
    const halves = new Uint16Array(floats.buffer, floats.byteOffset, 2 * floats.length);
    const jointOf = (/** @type {unknown} */ _, /** @type {number} */ at) =>
      halves[2 * ((at >> 2) * Vertex.WORDS + JOINTS) + (at & 3)];
    const joints = Uint16Array.from({ length: 4 * vertices.count }, jointOf);
    geometry.setAttribute('skinIndex', new THREE.BufferAttribute(joints, 4));
  }
  geometry.setIndex(new THREE.BufferAttribute(frame.indices.subarray(indices.first, indices.first + indices.count), 1));
  const targets = (/** @type {number} */ offset) => Array.from({ length: morphCount }, (_, target) => {
    const first = morphs.first + 6 * target * vertices.count;
    const shifts = new THREE.InterleavedBuffer(frame.numbers.subarray(first, first + 6 * vertices.count), 6);
    return new THREE.InterleavedBufferAttribute(shifts, 3, offset);
  });
  if (morphCount) geometry.morphAttributes.position = targets(0);
  if (morphCount && flags & Mesh.HAS_NORMALS) geometry.morphAttributes.normal = targets(3);
  geometry.morphTargetsRelative = true;
  geometry.boundingBox = boxOf(bounds);
  geometry.boundingSphere = geometry.boundingBox.getBoundingSphere(new THREE.Sphere());
  return geometry;
}

export class Parts {
  materials = new Materials();
  /** @type {{ record: Mesh, geometry: THREE.BufferGeometry }[]} */
  #meshes = [];
  /** @type {Map<number, THREE.Skeleton>} */
  #skins = new Map();
  /** @type {Map<number, Drawn>} */
  #drawn = new Map();
  #root;

  /** @param {THREE.Object3D} root */
  constructor(root) {
    this.#root = root;
  }

  /** @param {Part} part @returns {Drawn} */
  #make(part) {
    const [{ record, geometry }, skeleton] = [this.#meshes[part.mesh], this.#skins.get(part.skin)];
    /** @type {new (geometry: THREE.BufferGeometry, material: THREE.Material) => Drawn} */
    const Kind = [THREE.Points, THREE.LineSegments, skeleton ? THREE.SkinnedMesh : THREE.Mesh][record.corners - 1];
    const drawn = new Kind(geometry, this.materials.of(part, record));
    if (drawn instanceof THREE.SkinnedMesh && skeleton) {
      // The matrices are in the mesh's own space, so the bones are in no scene.
      drawn.bindMode = THREE.DetachedBindMode;
      drawn.bind(skeleton, new THREE.Matrix4());
    }
    Object.assign(drawn, { matrixAutoUpdate: false, receiveShadow: true, userData: { node: part.node } });
    this.#root.add(drawn);
    this.#drawn.set(part.id, drawn);
    return drawn;
  }

  /** @param {Frame} frame */
  apply(frame) {
    this.materials.apply(frame);
    for (const record of frame.meshes) this.#meshes[record.id] = { record, geometry: makeGeometry(record, frame) };
    for (const { id, matrices } of frame.skins) {
      const bones = () => Array.from({ length: matrices.count }, () => new THREE.Bone());
      const [skeleton, rows] = [this.#skins.get(id) ?? new THREE.Skeleton(bones()), frame.matrices.floatsOf(matrices)];
      skeleton.bones.forEach((bone, index) => setMatrix(bone.matrixWorld, rows.subarray(index * Matrix.WORDS)));
      this.#skins.set(id, skeleton);
    }
    for (const part of frame.parts) {
      const drawn = this.#drawn.get(part.id) ?? this.#make(part);
      drawn.material = this.materials.of(part, this.#meshes[part.mesh].record, drawn.material);
      drawn.castShadow = !(part.flags & Part.BLENDED) && !drawn.material.transmission;
    }
    for (const { part, matrix } of frame.placements) {
      const drawn = /** @type {Drawn} */ (this.#drawn.get(part));
      setMatrix(drawn.matrix, matrix.rows);
      drawn.matrixWorldNeedsUpdate = true;
    }
    for (const { part, bounds, morphWeights: { first, count } } of frame.deformations) {
      const [drawn, boundingBox] = [/** @type {Drawn} */ (this.#drawn.get(part)), boxOf(bounds)];
      Object.assign(drawn, { boundingBox, boundingSphere: boundingBox.getBoundingSphere(new THREE.Sphere()) });
      if (count) drawn.morphTargetInfluences = [...frame.numbers.subarray(first, first + count)];
    }
  }

  /** @param {number} id */
  remove(id) {
    this.materials.release(this.#drawn.get(id)?.removeFromParent().material);
    this.#drawn.delete(id);
  }

  /** @param {number} id */
  removeSkin(id) {
    this.#skins.get(id)?.dispose();
    this.#skins.delete(id);
  }

  clear() {
    for (const id of this.#drawn.keys()) this.remove(id);
    for (const id of this.#skins.keys()) this.removeSkin(id);
    for (const { geometry } of this.#meshes.splice(0)) geometry.dispose();
    this.materials.clear();
  }
}
