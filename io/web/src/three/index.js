// Draws frames with three.js.

import * as THREE from 'three';
import { FrameInfo, Removal } from '../records.js';
import { Lights } from './lights.js';
import { Parts } from './parts.js';
import { Lines, Particles, Sheets } from './quads.js';
import { makeSky } from './sky.js';

/** Metres. */
const [NEAR, FAR] = [0.05, 2000];

/** Shows one simulation with three.js's own meshes, skeletons and lights. */
export class ThreeView {
  /** All that is drawn in the world. */
  root = new THREE.Group();
  /** The scene's camera. */
  camera = new THREE.PerspectiveCamera(60, 1, NEAR, FAR);
  /** The texts on the screen and the prompt, in pixels from the top left. */
  screen = new THREE.Scene();
  #screenCamera = new THREE.OrthographicCamera(0, 1, 0, 1, -1, 1);
  #parts = new Parts(this.root);
  #sheets = new Sheets(this.root, this.screen);
  #particles = new Particles(this.root);
  #lines = new Lines(this.root);
  #lights;
  /** @type {THREE.Texture | undefined} Absent if the scene is the host's. */
  #sky;

  /**
   * @param {THREE.WebGLRenderer} renderer
   * @param {{ scene?: THREE.Scene, shadows?: number, showsPrompt?: boolean }} options With a `scene` of your own, its
   *   sky and the renderer's settings are left alone. `shadows` is how many lamps may cast those, the nearest first.
   */
  constructor(renderer, { scene, shadows = 4, showsPrompt = true } = {}) {
    this.renderer = renderer;
    this.scene = scene ?? new THREE.Scene();
    this.scene.add(this.root);
    this.#lights = new Lights(this.root, shadows);
    this.#sheets.showsPrompt = showsPrompt;
    if (!scene) {
      this.scene.environment = this.#sky = makeSky();
      renderer.toneMapping = THREE.NeutralToneMapping;
      renderer.shadowMap.enabled = true;
    }
  }

  /**
   * Takes a simulation's frame, applies it and renders it.
   * @param {import('../simulation.js').Simulation} world @param {number} alpha What `advance` gave.
   * @param {Omit<import('../frame.js').Viewport, 'size' | 'camera'> & { camera?: THREE.PerspectiveCamera }} options
   */
  draw(world, alpha, { camera, ...options } = {}) {
    const { x, y } = this.renderer.getDrawingBufferSize(new THREE.Vector2());
    const own = camera && {
      position: camera.getWorldPosition(new THREE.Vector3()).toArray(),
      rotation: camera.getWorldQuaternion(new THREE.Quaternion()).toArray(),
      fov: camera.fov,
    };
    const density = this.renderer.getPixelRatio();
    const frame = world.frame(alpha, { density, ...options, size: [x || 1, y || 1], camera: own });
    this.apply(frame);
    this.render(camera);
    return frame;
  }

  /** Brings what is drawn up to a frame. It needs every one. @param {import('../records.js').Frame} frame */
  apply(frame) {
    const { flags, camera, environment, particleImage } = frame.info;
    if (flags & FrameInfo.RESET) this.clear();
    for (const { kind, id } of frame.removals) {
      if (kind === Removal.PART) this.#parts.remove(id);
      else if (kind === Removal.SKIN) this.#parts.removeSkin(id);
      else if (kind === Removal.LIGHT) this.#lights.remove(id);
      else if (kind === Removal.SHEET) this.#sheets.remove(id);
    }
    this.camera.position.fromArray(camera.position);
    this.camera.quaternion.fromArray(camera.rotation);
    this.camera.fov = camera.fov;
    this.#parts.apply(frame);
    this.#lights.apply(frame, this.camera.position);
    this.#sheets.apply(frame);
    this.#particles.apply(frame, this.camera.quaternion, this.#parts.materials.image(particleImage));
    this.#lines.apply(frame);
    if (this.#sky) {
      const { background, ambient, exposure } = environment;
      this.scene.background = background[3] ? new THREE.Color().fromArray(background) : this.#sky;
      this.scene.backgroundIntensity = this.scene.environmentIntensity = ambient;
      this.renderer.toneMappingExposure = exposure;
    }
  }

  /** Renders the scene, and over it what is on the screen. @param {THREE.Camera} camera */
  render(camera = this.camera) {
    const { renderer } = this;
    const { x, y } = renderer.getDrawingBufferSize(new THREE.Vector2());
    this.camera.aspect = x / (y || 1);
    this.camera.updateProjectionMatrix();
    Object.assign(this.#screenCamera, { right: x, bottom: y }).updateProjectionMatrix();
    renderer.render(this.scene, camera);
    const { autoClear } = renderer;
    renderer.autoClear = false;
    renderer.render(this.screen, this.#screenCamera);
    renderer.autoClear = autoClear;
  }

  /** Frees all that frames have brought. The first frame of another simulation does so too. */
  clear() {
    for (const holder of [this.#parts, this.#lights, this.#sheets, this.#particles]) holder.clear();
  }

  dispose() {
    this.clear();
    this.#lines.dispose();
    this.#sky?.dispose();
    this.root.removeFromParent();
  }
}
