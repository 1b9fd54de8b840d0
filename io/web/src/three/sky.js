// Cuework's sky, which is both what is behind everything and the light from all around.

import * as THREE from 'three';

const [WIDTH, HEIGHT] = [256, 128];
const [ZENITH, HORIZON] = [new THREE.Color(0.24, 0.38, 0.62), new THREE.Color(0.56, 0.62, 0.68)];
const [NADIR, GROUND] = [new THREE.Color(0.11, 0.115, 0.13), new THREE.Color(0.3, 0.32, 0.35)];

export function makeSky() {
  const texels = new Uint16Array(4 * WIDTH * HEIGHT);
  for (let row = 0; row < HEIGHT; row++) {
    const up = -Math.cos((Math.PI * (row + 0.5)) / HEIGHT);
    const above = HORIZON.clone().lerp(ZENITH, Math.sqrt(Math.max(up, 0)));
    const below = GROUND.clone().lerp(NADIR, Math.sqrt(Math.max(-up, 0)));
    const color = below.lerp(above, THREE.MathUtils.smoothstep(up, -0.04, 0.04));
    const texel = [...color, 1].map(THREE.DataUtils.toHalfFloat);
    for (let column = 0; column < WIDTH; column++) texels.set(texel, 4 * (row * WIDTH + column));
  }
  const sky = new THREE.DataTexture(texels, WIDTH, HEIGHT, THREE.RGBAFormat, THREE.HalfFloatType);
  sky.mapping = THREE.EquirectangularReflectionMapping;
  sky.magFilter = sky.minFilter = THREE.LinearFilter;
  sky.needsUpdate = true;
  return sky;
}
