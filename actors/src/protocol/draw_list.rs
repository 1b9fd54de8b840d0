//! A draw list: all that it takes to draw one tick. It owns its data, so a renderer can keep it while the simulation goes on.

use std::sync::Arc;

use cuework_config::text::Baked;
use cuework_config::{Glow, LightDef, MaterialId, Name, NodeIndex, Scene, TemplateId, Tick, Transform};
use glam::{Mat4, Vec3};
use smallvec::SmallVec;

use super::{ChoiceView, Glyph, NodeId, TextId};

/// Metres that something may move between two frames and still be blended. More is a teleport.
const LEAP: f32 = 2.0;

/// Something to draw over a scene, to see how it works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Overlay {
    /// The box around what each object draws, in its role's colour.
    Bounds,
    /// Each point, with its name.
    Points,
    /// Each interactor's cone.
    ViewCone,
    /// From each interactor to the points in its range: green if clear, red if blocked.
    LineOfSight,
    /// Each gate: green if it passes, red if not.
    Gates,
    /// Each point's addresses: blue if they match, red if not.
    Tags,
    /// Colliders, triggers and characters' capsules.
    Colliders,
    /// Each constraint: its anchors, and its axis and limits or its line.
    Constraints,
    /// The navmesh, with passages in another colour.
    Navmesh,
    /// The bones of each model that can be posed.
    Skeleton,
    /// Where each group takes its nodes, with the pivot, the direction and the height above the ground.
    Paths,
    /// A box where each key puts its nodes.
    Ghosts,
    /// Each zone: green while someone is in it.
    Zones,
    /// Each watcher's cone with a line to whom it sees, and how far each listener hears.
    Senses,
    /// Each agent's way to its goal.
    Routes,
}

impl Overlay {
    /// Every one.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
    /// The overlays' names, as [`str::parse`] takes them.
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;
}

/// One tick of a simulation, for a renderer.
#[derive(Clone)]
pub struct DrawList {
    /// What its indices are of.
    pub scene: Arc<Scene>,
    /// The number of steps taken.
    pub tick: Tick,
    /// The only nodes that were looked at, unless all were. Any of those that is not listed shows nothing.
    pub visited: Option<Vec<NodeId>>,
    /// Since tick 0.
    pub seconds: f64,
    /// Sorted by id.
    pub draws: Vec<Draw>,
    /// Sorted by id.
    pub lights: Vec<Lamp>,
    /// The camera nodes, each with its pose and vertical field of view in degrees.
    pub lenses: Vec<(NodeId, Transform, f32)>,
    /// Where it is seen from, with the vertical field of view in degrees, if the scene says.
    pub camera: Option<(Transform, f32)>,
    /// In the order declared.
    pub texts: Vec<TextDraw>,
    /// The emitters that have living particles.
    pub emitters: Vec<EmitterDraw>,
    /// The object that the player controls.
    pub viewer: Option<Name>,
    /// The viewer's body, which is left out of `draws` while the camera is inside it.
    pub unseen: Vec<Draw>,
    /// What the player may use.
    pub prompt: Option<Prompt>,
    /// Whether the camera is a player's eye, so that its middle is worth marking.
    pub has_crosshair: bool,
    /// Whether the scene's rain or snow falls in it.
    pub has_weather: bool,
    /// The lines of overlays and debug marks: two ends in the world, and a linear colour.
    pub lines: Vec<([Vec3; 2], Vec3)>,
    /// The overlays' labels: a place in the world, plain text, and a linear colour.
    pub labels: Vec<(Vec3, String, Vec3)>,
}

/// A node that draws a shape, a mesh or both.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Draw {
    pub id: NodeId,
    pub template: TemplateId,
    pub node: NodeIndex,
    pub world: Transform,
    pub materials: SmallVec<[MaterialId; 2]>,
    /// By slot. A single colour is for them all.
    pub paint: Vec<[f32; 4]>,
    pub finish: PaintedFinish,
    /// Present if its model is not at rest.
    pub pose: Option<Box<ModelPose>>,
}

/// The values other than its colour that `paint` has put in place of a material's.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct PaintedFinish {
    /// The linear light that it gives.
    pub emissive: Option<[f32; 3]>,
    /// From 0 to 1.
    pub metallic: Option<f32>,
    /// From 0 to 1.
    pub roughness: Option<f32>,
}

/// A model as animation has left it.
#[derive(Clone, Default, PartialEq)]
pub struct ModelPose {
    /// Each joint's matrix, in the model's space.
    pub matrices: Vec<Mat4>,
    /// The morph weights of all the model's nodes.
    pub morphs: Vec<f32>,
    /// The amount and axis of each of its animator's bulges.
    pub swells: Vec<(f32, Vec3)>,
    /// The nodes of the model that are not drawn, sorted.
    pub hidden: Vec<u32>,
    /// The nodes that a state has given materials, with one for each of their primitives.
    pub materials: Vec<(u32, SmallVec<[MaterialId; 4]>)>,
}

/// A light that shines.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Lamp {
    pub id: NodeId,
    pub def: LightDef,
    pub glow: Glow,
    pub world: Transform,
}

/// A text.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct TextDraw {
    pub id: TextId,
    pub baked: Arc<Baked>,
    pub glyphs: Vec<Glyph>,
    pub place: TextPlace,
}

/// Where a text is.
#[derive(Clone, Copy)]
pub enum TextPlace {
    /// Pixels to its box's top left.
    Screen([f32; 2]),
    /// The middle of its box, with a scale that takes pixels to metres, and whether it turns to the camera.
    World(Transform, bool),
}

/// The particles of one emitter.
#[derive(Clone)]
pub struct EmitterDraw {
    /// One of the scene's.
    pub system: u32,
    /// For each particle: where it was born with its age, its velocity with its life, its gravity, and then each key
    /// of its curves as a value with its share of that life.
    pub records: Vec<[f32; 4]>,
}

impl EmitterDraw {
    /// The records of one particle.
    pub fn stride(&self, scene: &Scene) -> usize {
        3 + scene.particles[self.system as usize].curves.iter().map(Vec::len).sum::<usize>()
    }

    /// Where each particle is, and its size at birth.
    pub fn particles(&self, scene: &Scene) -> impl Iterator<Item = (Vec3, f32)> {
        self.records.chunks(self.stride(scene)).map(|rows| {
            let ([start, velocity, gravity], age) = ([0, 1, 2].map(|row| Vec3::from_slice(&rows[row])), rows[0][3]);
            (start + (velocity + gravity * age / 2.0) * age, rows[3][0].abs())
        })
    }
}

/// What a player may do with the point in focus.
#[derive(Clone)]
pub struct Prompt {
    /// In the world.
    pub position: Vec3,
    /// Never empty. The `message` of each is for the player: its hint, if a gate refuses it.
    pub choices: Vec<ChoiceView>,
    /// The one that the button would use.
    pub chosen: usize,
    /// How much of a hold has passed, from 0 to 1.
    pub confirm: f32,
}

/// Moves `now` back towards `before`, unless it has leapt from there.
fn rewind(now: &mut Transform, before: &Transform, share: f32) {
    if now.position.distance(before.position) <= LEAP && now != before && share > 0.0 {
        now.position = now.position.lerp(before.position, share);
        (now.rotation, now.scale) = (now.rotation.lerp(before.rotation, share), now.scale.lerp(before.scale, share));
    }
}

impl DrawList {
    /// A list of nothing, at tick 0.
    pub fn new(scene: Arc<Scene>) -> Self {
        Self {
            scene,
            tick: 0,
            visited: None,
            seconds: 0.0,
            draws: Vec::new(),
            lights: Vec::new(),
            lenses: Vec::new(),
            camera: None,
            texts: Vec::new(),
            emitters: Vec::new(),
            viewer: None,
            unseen: Vec::new(),
            prompt: None,
            has_crosshair: false,
            has_weather: true,
            lines: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// Has it seen from another place than the scene says.
    pub fn look_from(&mut self, camera: (Transform, f32)) {
        (self.camera, self.has_crosshair) = (Some(camera), false);
        self.draws.append(&mut self.unseen);
        self.draws.sort_by_key(|draw| draw.id);
    }

    /// A copy of only what [`DrawList::rewind`] reads of the list before.
    #[must_use]
    pub fn moving_parts(&self) -> Self {
        let text = |text: &TextDraw| TextDraw { glyphs: Vec::new(), baked: text.baked.clone(), ..*text };
        Self {
            tick: self.tick,
            seconds: self.seconds,
            draws: self.draws.iter().filter(|draw| draw.pose.is_some()).cloned().collect(),
            camera: self.camera,
            texts: self.texts.iter().map(text).collect(),
            ..Self::new(self.scene.clone())
        }
    }

    /// The list `alpha` of the way from `before` to this one.
    #[must_use]
    pub fn blended(&self, before: &Self, alpha: f32) -> Self {
        let (mut list, share) = (self.clone(), 1.0 - alpha.clamp(0.0, 1.0));
        list.rewind(before, share);
        for draw in &mut list.draws {
            if let Ok(old) = before.draws.binary_search_by_key(&draw.id, |old| old.id) {
                rewind(&mut draw.world, &before.draws[old].world, share);
            }
        }
        for lamp in &mut list.lights {
            if let Ok(old) = before.lights.binary_search_by_key(&lamp.id, |old| old.id) {
                rewind(&mut lamp.world, &before.lights[old].world, share);
            }
        }
        list
    }

    /// Takes all but the places of nodes a share of the way back to `before`.
    pub fn rewind(&mut self, before: &Self, share: f32) {
        let seconds_back = (self.seconds - before.seconds).max(0.0) * f64::from(share);
        self.seconds -= seconds_back;
        for Draw { id, world, pose, .. } in &mut self.draws {
            let Some(pose) = pose else { continue };
            let old = before.draws.binary_search_by_key(id, |old| old.id).ok().map(|index| &before.draws[index]);
            let old = old.filter(|old| old.world.position.distance(world.position) <= LEAP);
            if let Some(old) = old.and_then(|old| old.pose.as_ref()) {
                pose.matrices.iter_mut().zip(&old.matrices).for_each(|(now, &old)| *now += (old - *now) * share);
                pose.morphs.iter_mut().zip(&old.morphs).for_each(|(now, old)| *now += (old - *now) * share);
            }
        }
        if let Some(((now, fov), (old, old_fov))) = self.camera.as_mut().zip(before.camera) {
            if now.position.distance(old.position) <= LEAP {
                *fov += (old_fov - *fov) * share;
            }
            rewind(now, &old, share);
        }
        for text in &mut self.texts {
            let old = before.texts.binary_search_by_key(&text.id.0, |old| old.id.0).map(|old| before.texts[old].place);
            if let (TextPlace::World(now, _), Ok(TextPlace::World(old, _))) = (&mut text.place, old) {
                rewind(now, &old, share);
            }
        }
        for emitter in &mut self.emitters {
            let stride = emitter.stride(&self.scene);
            emitter.records.iter_mut().step_by(stride).for_each(|[.., age]| *age -= seconds_back as f32);
        }
    }
}
