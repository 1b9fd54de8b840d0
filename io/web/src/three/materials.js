// A frame's images and materials.

import * as THREE from 'three';
import { Material, Mesh, Part } from '../records.js';

/** @typedef {import('../records.js').Frame} Frame */

const WRAPS = [THREE.RepeatWrapping, THREE.MirroredRepeatWrapping, THREE.ClampToEdgeWrapping];

/** @param {Uint8Array} pixels @param {number} width @param {number} height @param {boolean} isColor */
export function makeTexture(pixels, width, height, isColor) {
  const texture = new THREE.DataTexture(pixels, width, height);
  texture.colorSpace = isColor ? THREE.SRGBColorSpace : THREE.NoColorSpace;
  texture.magFilter = texture.minFilter = THREE.LinearFilter;
  texture.needsUpdate = true;
  return texture;
}

export class Materials {
  /** @type {THREE.Texture[]} */
  #images = [];
  /** @type {Map<string, THREE.Texture>} Each way in which an image is sampled. */
  #maps = new Map();
  /** @type {Material[]} */
  #records = [];
  /** @type {Map<string, THREE.Material>} Those of the parts that are not painted. */
  #shared = new Map();

  /** @param {Frame} frame */
  apply(frame) {
    for (const { id, isColor, size, pixels } of frame.images) {
      this.#images[id] = makeTexture(frame.pixels.bytesOf(pixels), size[0], size[1], isColor === 1);
    }
    for (const record of frame.materials) this.#records[record.id] = record;
  }

  /** @param {number} id @returns {THREE.Texture | undefined} */
  image(id) {
    return this.#images[id];
  }

  /** @param {import('../records.js').TextureMap} map */
  #map({ image, wrap, isPixelated }) {
    const key = `${image} ${wrap} ${isPixelated}`;
    if (this.#images[image] && !this.#maps.has(key)) {
      const texture = this.#images[image].clone();
      [texture.wrapS, texture.wrapT] = [WRAPS[wrap[0]], WRAPS[wrap[1]]];
      texture.magFilter = isPixelated ? THREE.NearestFilter : THREE.LinearFilter;
      Object.assign(texture, { minFilter: THREE.LinearMipmapLinearFilter, generateMipmaps: true, anisotropy: 4 });
      this.#maps.set(key, texture);
    }
    return this.#maps.get(key) ?? null;
  }

  /** @param {Part} part @param {Mesh} mesh */
  #make(part, mesh) {
    const record = this.#records[part.material];
    const [transparent, isInsideOut] = [Boolean(part.flags & Part.BLENDED), part.flags & Part.INSIDE_OUT];
    const plain = {
      map: this.#map(record.colorMap),
      vertexColors: Boolean(mesh.flags & Mesh.HAS_COLORS),
      transparent,
      depthWrite: !transparent,
      alphaTest: transparent ? 0 : record.cutoff,
      side: record.flags & Material.DOUBLE_SIDED ? THREE.DoubleSide : isInsideOut ? THREE.BackSide : THREE.FrontSide,
    };
    if (mesh.corners === 1) return new THREE.PointsMaterial({ ...plain, size: 2, sizeAttenuation: false });
    if (mesh.corners === 2) return new THREE.LineBasicMaterial(plain);
    if (record.flags & Material.UNLIT) return new THREE.MeshBasicMaterial(plain);
    const lit = {
      ...plain,
      flatShading: !(mesh.flags & Mesh.HAS_NORMALS),
      metalness: record.metallic,
      roughness: record.roughness,
      metalnessMap: this.#map(record.finishMap),
      roughnessMap: this.#map(record.finishMap),
      emissive: new THREE.Color().fromArray(record.emissive),
      emissiveMap: this.#map(record.emissiveMap),
      normalMap: this.#map(record.normalMap),
      // With no tangents, three.js takes V to run upwards.
      normalScale: new THREE.Vector2(record.normalStrength, -record.normalStrength),
      aoMap: this.#map(record.occlusionMap),
      aoMapIntensity: record.occlusionStrength,
    };
    const { transmission, transmissionMap } = record;
    if (!transmission) return new THREE.MeshStandardMaterial(lit);
    return new THREE.MeshPhysicalMaterial({ ...lit, transmission, transmissionMap: this.#map(transmissionMap) });
  }

  /**
   * The material of a part. One that is painted has its own, which takes each new colour.
   * @param {Part} part @param {Mesh} mesh @param {THREE.Material} [last] What it has had, which is kept or freed.
   */
  of(part, mesh, last) {
    const [key, isOwn] = [`${part.material} ${part.flags} ${mesh.flags} ${mesh.corners}`, part.flags & Part.PAINTED];
    const material = (last?.name === key ? last : this.#shared.get(key)) ?? this.#make(part, mesh);
    if (last !== material) this.release(last);
    if (!isOwn) this.#shared.set(key, material);
    Object.assign(material, { name: key, opacity: part.color[3] });
    /** @type {THREE.MeshBasicMaterial} */ (material).color.fromArray(part.color);
    return material;
  }

  /** @param {THREE.Material} [material] One that a part no longer has. */
  release(material) {
    if (material && this.#shared.get(material.name) !== material) material.dispose();
  }

  clear() {
    for (const thing of [...this.#images, ...this.#maps.values(), ...this.#shared.values()]) thing?.dispose();
    [this.#images, this.#records] = [[], []];
    this.#maps.clear();
    this.#shared.clear();
  }
}
