//! Flies each particle from its birth, and reads its curves at its age.

use cuework_actors::protocol::DrawList;
use cuework_config::text::pigment::to_srgb;
use cuework_config::{ParticleDef, Scene};
use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::images::Images;
use crate::records::Particle;
use crate::{Frame, View};

/// Pixels across the soft disc that a particle with no texture is.
pub(crate) const DISC_SIDE: u32 = 128;

/// The one image that all of a scene's particles are cut from.
pub(crate) struct Sprites {
    pub image: u32,
    /// For each system, the left and top of its texture there and its size, from 0 to 1. Nothing if it has none.
    pub textures: Vec<Option<[Vec2; 2]>>,
    /// The same for the disc.
    pub disc: [Vec2; 2],
}

/// The bytes of the disc, premultiplied.
pub(crate) fn disc() -> Vec<u8> {
    let pixel = |index: u32| {
        let offset = (UVec2::new(index % DISC_SIDE, index / DISC_SIDE).as_vec2() + 0.5) / DISC_SIDE as f32 * 2.0 - 1.0;
        let core = (1.0 - offset.length_squared()).max(0.0);
        let (alpha, light) = (core * core, to_srgb(core * core));
        [light, light, light, alpha].map(|part| (255.0 * part).round() as u8)
    };
    (0..DISC_SIDE * DISC_SIDE).flat_map(pixel).collect()
}

#[cfg(not(feature = "images"))]
impl Sprites {
    fn new(scene: &Scene, images: &mut Images, frame: &mut Frame) -> Self {
        let image = images.add([DISC_SIDE; 2], &disc(), true, frame);
        Self { image, textures: vec![None; scene.particles.len()], disc: [Vec2::ZERO, Vec2::ONE] }
    }
}

/// Each key is a value, and the share of the life at which it has it.
fn curve(keys: &[[f32; 4]], share: f32) -> Vec3 {
    keys.windows(2).fold(keys.first().map_or(Vec3::ONE, |key| Vec3::from_slice(key)), |value, pair| {
        let part = (share - pair[0][3]) / (pair[1][3] - pair[0][3]).max(1e-6);
        value.lerp(Vec3::from_slice(&pair[1]), part.clamp(0.0, 1.0))
    })
}

/// `rows` are those of one particle of an emitter.
fn particle(def: &ParticleDef, rows: &[[f32; 4]], texture: Option<[Vec2; 2]>, disc: [Vec2; 2]) -> Particle {
    let ([start, velocity, gravity], age) = ([0, 1, 2].map(|row| Vec3::from_slice(&rows[row])), rows[0][3].max(0.0));
    let (share, mut keys) = (age / rows[1][3], &rows[3..]);
    let [size, color, alpha, own_alpha] =
        def.curves.each_ref().map(|own| curve(keys.split_off(..own.len()).unwrap_or_default(), share));
    let [corner, cell] = def.sprite.as_ref().zip(texture).map_or(disc, |(sprite, [corner, whole])| {
        let once = ((share * sprite.frames as f32) as u32).min(sprite.frames - 1);
        let frame = sprite.fps.map_or(once, |fps| (age * fps) as u32 % sprite.frames);
        let cell = whole / UVec2::from(sprite.grid).as_vec2();
        [corner + cell * UVec2::new(frame % sprite.grid[0], frame / sprite.grid[0]).as_vec2(), cell]
    });
    Particle {
        position: (start + (velocity + gravity * age / 2.0) * age).into(),
        is_additive: def.is_additive.into(),
        color: color.extend((alpha.x * own_alpha.x).clamp(0.0, 1.0)).into(),
        uvs: (Vec4::new(corner.x, corner.y, corner.x + cell.x, corner.y + cell.y)).into(),
        // A frame keeps its shape, with its longer side as long as the particle's size.
        size: (cell / cell.max_element() * size.x.max(0.0)).into(),
    }
}

pub(crate) fn add(
    list: &DrawList,
    view: &View,
    (sprites, images): (&mut Option<Sprites>, &mut Images),
    frame: &mut Frame,
) {
    let scene: &Scene = &list.scene;
    let mut all = Vec::new();
    for emitter in &list.emitters {
        let (sprites, system) =
            (sprites.get_or_insert_with(|| Sprites::new(scene, images, frame)), emitter.system as usize);
        let rows = emitter.records.chunks(emitter.stride(scene));
        all.extend(rows.map(|rows| particle(&scene.particles[system], rows, sprites.textures[system], sprites.disc)));
    }
    let mut order: Vec<_> = all.iter().map(|particle| view.distance(particle.position.into())).zip(0u32..).collect();
    // Of two that are equally far, the older is behind.
    order.sort_unstable_by(|(a, x), (b, y)| b.total_cmp(a).then(x.cmp(y)));
    frame.particles.extend(order.into_iter().filter(|(far, _)| !far.is_nan()).map(|(_, index)| all[index as usize]));
}
