//! Where a frame is seen from.

use cuework_actors::protocol::{DrawList, TextPlace};
use cuework_config::{Bounds, Transform};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::records::Camera;

/// Metres from the eye within which nothing is drawn. There is no far bound.
const NEAR: f32 = 0.02;
/// A scene with no camera is seen from the front, the right and above, through a long lens.
const FROM: Vec3 = Vec3::new(0.6, 0.45, 1.0);
const FRAMING_FOV: f32 = 35.0;
/// The share of the picture that it fills.
const FILL: f32 = 0.9;

/// How to take a picture of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// Width and height, above 0.
    pub size: [u32; 2],
    /// A pose and a vertical field of view in degrees, in place of the draw list's own.
    pub camera: Option<(Transform, f32)>,
    /// Pixels of the picture to each of the texts on the screen.
    pub density: f32,
}

/// The box around all that a draw list has in the world.
pub fn extent_of(list: &DrawList) -> Option<Bounds> {
    let solids = list
        .draws
        .iter()
        .filter_map(|draw| Some(list.scene.template(draw.template).node(draw.node).bounds?.transformed(&draw.world)));
    let joints = list.draws.iter().flat_map(|draw| {
        let matrices = draw.pose.iter().flat_map(|pose| &pose.matrices);
        matrices.map(|matrix| draw.world.point(matrix.w_axis.truncate()))
    });
    let points =
        joints.chain(list.lines.iter().flat_map(|(ends, _)| *ends)).map(|point| Bounds::around(point, Vec3::ZERO));
    let texts = list.texts.iter().filter_map(|text| match text.place {
        TextPlace::World(pose, _) => {
            Some(Bounds::around(Vec3::ZERO, Vec2::from(text.baked.layout.extent).extend(0.0) / 2.0).transformed(&pose))
        }
        TextPlace::Screen(_) => None,
    });
    let particles = list.emitters.iter().flat_map(|emitter| emitter.particles(&list.scene));
    let particles = particles.map(|(place, size)| Bounds::around(place, Vec3::splat(size / 2.0)));
    let all = solids.chain(points).chain(texts).chain(particles);
    all.filter(|bounds| (bounds.max - bounds.min).is_finite()).reduce(Bounds::union)
}

/// A camera that has all of `extent` in a picture of this size.
pub fn framing(extent: Option<Bounds>, [width, height]: [u32; 2]) -> (Transform, f32) {
    let extent = extent.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE));
    let (pose, up) = (Transform::aimed(FROM, Vec3::ZERO), FILL * libm::tanf(FRAMING_FOV.to_radians() / 2.0));
    let slopes = Vec2::new(up * width as f32 / height as f32, up);
    let corners: Vec<_> =
        extent.corners().into_iter().map(|corner| pose.rotation.inverse() * (corner - extent.center())).collect();
    // On each axis the view's two sides must clear every corner, and the eye is where they meet.
    let [low, high] = [-1.0, 1.0].map(|side| {
        corners.iter().map(|corner| side * corner.truncate() + slopes * corner.z).fold(Vec2::MIN, Vec2::max)
    });
    let distance = ((low + high) / (2.0 * slopes)).max_element().max(10.0 * NEAR);
    (
        Transform { position: extent.center() + pose.rotation * ((high - low) / 2.0).extend(distance), ..pose },
        FRAMING_FOV,
    )
}

/// A shot from one camera.
pub struct View {
    /// The camera's.
    pub pose: Transform,
    /// From the world to clip space, where nearer is deeper.
    pub to_screen: Mat4,
    /// In pixels of the picture.
    pub size: Vec2,
    /// See [`Shot::density`].
    pub density: f32,
    /// The tangents of half its fields of view.
    pub slopes: Vec2,
}

impl View {
    /// The shot's own camera is not looked at.
    pub fn new(camera: &Camera, &Shot { size, density, .. }: &Shot) -> Self {
        let (pose, fov, size) = (camera.pose(), camera.fov, glam::UVec2::from(size).as_vec2());
        let slopes = Vec2::new(size.x / size.y, 1.0) * libm::tanf(fov.to_radians() / 2.0);
        let lens = Mat4::from_cols(Vec4::X / slopes.x, Vec4::Y / slopes.y, -Vec4::W, Vec4::Z * NEAR);
        Self { pose, to_screen: lens * pose.matrix().inverse(), size, density, slopes }
    }

    /// Metres from the eye.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.pose.position.distance(point)
    }

    /// The metres across a pixel, a metre away.
    pub fn pixel(&self) -> f32 {
        2.0 * self.slopes.y / self.size.y
    }

    /// Where a point in front of the eye is, in the pixels that texts are placed by.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let clip = self.to_screen * point.extend(1.0);
        (clip.w > NEAR).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * self.size / self.density)
    }
}
