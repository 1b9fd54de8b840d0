//! One emitter. Each of its particles is drawn from the emitter's seed and its own number.

use std::f32::consts::TAU;

use cuework_actors::protocol::{EmitterDraw, NodeRef, ObjectId, as_printed, hash_of};
use cuework_actors::store::ActorStore;
use cuework_config::limits::MAX_PARTICLES;
use cuework_config::{Drawing, Name, ParticleDef, Scene, Tick, Transform, chance};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::frame::{Item, Playhead, coarse, coarse_point, coarse_turn};

/// Seconds by which a life may seem to miss the step that it was written to end on.
const SLACK: f64 = 1e-6;
/// Metres. A longer move that is as unlike the one before it is a jump, such as a key with no time before it makes.
const CUT: f32 = 2.0;

/// What keeps an emitter going.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Lifetime {
    /// It emits for its `duration`, even if its system loops.
    Nothing,
    Object,
    /// A run's key, and one of its actions.
    Action(Name, Name),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Emitter {
    /// The name of the object whose it is, which events give even after a despawn.
    pub object: Name,
    /// The id of the object whose it is. A later object may take its name.
    pub owner: Option<ObjectId>,
    pub system: u32,
    /// Nothing once it has ceased to emit.
    pub node: Option<NodeRef>,
    pub hold: Lifetime,
    pub flow: Flow,
}

/// It is part of the portable form too, so fields may be added but none may change its meaning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Flow {
    seed: u64,
    /// In its node's space.
    pub offset: Transform,
    pub steps: Tick,
    /// Particles that have been due, whether or not there was room for them.
    counted: u64,
    /// Where it was at the end of the last step, unless it has been teleported since.
    pub place: Option<Vec3>,
    pub alive: Vec<Particle>,
    pub has_ended: bool,
    /// How it moved in the last step.
    #[serde(default)]
    stride: Vec3,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Particle {
    number: u64,
    /// Seconds since the emitter began.
    born: f64,
    life: f32,
    /// The emitter's, at its birth.
    pose: Transform,
}

impl Flow {
    pub fn new(seed: u64, offset: Transform) -> Self {
        Self {
            seed,
            offset,
            steps: 0,
            counted: 0,
            place: None,
            alive: Vec::new(),
            has_ended: false,
            stride: Vec3::ZERO,
        }
    }

    fn seed_of(&self, number: u64) -> u64 {
        self.seed.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

impl Emitter {
    fn def<'a>(&self, scene: &'a Scene) -> &'a ParticleDef {
        &scene.particles[self.system as usize]
    }

    pub fn is_endless(&self, scene: &Scene) -> bool {
        self.node.is_some() && self.hold != Lifetime::Nothing && self.def(scene).looping
    }

    /// Takes a step, and says whether it has ended with that. Its births come out of `allowance`.
    pub fn step(&mut self, store: &ActorStore, allowance: &mut usize) -> bool {
        let (def, is_endless, step) =
            (self.def(store.scene()), self.is_endless(store.scene()), 1.0 / f64::from(store.scene().rate.0));
        let (own, flow) = (Drawing::new(def, self.flow.seed), &mut self.flow);
        let [rate, burst, max, duration] =
            [&def.rate, &def.burst, &def.max, &def.duration].map(|value| f64::from(own.get(value).x.max(0.0)));
        flow.steps += 1;
        let now = flow.steps as f64 * step;
        let is_alive = |particle: &Particle| now + SLACK < particle.born + f64::from(particle.life);
        flow.alive.retain(is_alive);
        let source = self.node.and_then(|node| Some((store.get(node.object)?, node.node)));
        if let Some((owner, node)) = source {
            let (pose, burst) = (owner.world(node).then(&flow.offset), burst.round());
            let (before, due) = (
                flow.place.replace(pose.position),
                (burst + rate * (if is_endless { now } else { now.min(duration) } + SLACK)) as u64,
            );
            let stride = before.map_or(Vec3::ZERO, |before| pose.position - before);
            let is_cut = stride.length() > CUT && stride.distance(flow.stride) > CUT;
            let before = before.filter(|_| !is_cut);
            flow.stride = stride;
            let room = (max as usize).min(MAX_PARTICLES).saturating_sub(flow.alive.len());
            for number in (flow.counted..due).take(if owner.is_enabled(node) { room.min(*allowance) } else { 0 }) {
                *allowance -= 1;
                let (seed, turn) = (flow.seed_of(number), number as f64 + 1.0 - burst);
                let (born, drawing) = (if turn > 0.0 { (turn / rate).min(now) } else { 0.0 }, Drawing::new(def, seed));
                let [shortest, longest] = def.life.each_ref().map(|end| drawing.get(end).x);
                // A moving emitter leaves its particles along its way, not in a clump for each step.
                let position =
                    pose.position.lerp(before.unwrap_or(pose.position), ((now - born) / step).min(1.0) as f32);
                let life = shortest + (longest - shortest) * chance(seed, 0);
                flow.alive.extend(
                    Some(Particle { number, born, life, pose: Transform { position, ..pose } }).filter(is_alive),
                );
            }
            flow.counted = due;
        }
        let is_spent = source.is_none() || (!is_endless && (rate == 0.0 || now + SLACK >= duration));
        self.node = self.node.filter(|_| source.is_some());
        flow.has_ended = is_spent && flow.alive.is_empty();
        flow.has_ended
    }

    /// Lists it while it emits, with one draw of its system's numbers.
    pub fn list_item(&self, scene: &Scene, visit: &mut dyn FnMut(Item<'_>)) {
        let Some(at) = self.node.filter(|_| !self.flow.has_ended) else { return };
        let (def, offset, is_endless) = (self.def(scene), self.flow.offset, self.is_endless(scene));
        let time = self.flow.steps as f64 / f64::from(scene.rate.0);
        let describe = || {
            let drawing = Drawing::new(def, self.flow.seed);
            let number = |value| as_printed(&drawing.get(value).x);
            let vector = |value| as_printed(&drawing.get(value).truncate());
            let curve = |index: usize| -> Vec<_> {
                let value = |value| if index == 1 { vector(value) } else { number(value) };
                def.curves[index].iter().map(|(share, own)| json!([as_printed(share), value(own)])).collect()
            };
            let sprite = def.sprite.as_ref().map(|sprite| {
                json!({ "image": sprite.image, "grid": sprite.grid, "frames": sprite.frames, "fps": as_printed(&sprite.fps) })
            });
            json!({
                "system": scene.particles.keys()[self.system as usize], "node": at.id(), "time": coarse(time, 10),
                "offset": coarse_point(offset.position), "rotation": coarse_turn(offset.rotation),
                "scale": coarse_point(offset.scale), "looping": is_endless, "duration": number(&def.duration),
                "rate": number(&def.rate), "burst": number(&def.burst), "max": number(&def.max),
                "life": def.life.each_ref().map(number), "velocity": vector(&def.velocity), "spread": number(&def.spread),
                "gravity": vector(&def.gravity), "size": curve(0), "color": curve(1), "alpha": curve(2),
                "color_alpha": curve(3), "additive": def.is_additive, "sprite": sprite,
            })
        };
        let (owner, node, playheads) = (Some(at.object), Some(at.node), &[Playhead { time, speed: 1.0, lap: None }]);
        let item = Item::new("effects", self.flow.seed, hash_of(&(at, offset, is_endless)), &describe);
        visit(Item { owner, node, playheads, ..item });
    }

    /// Nothing while it has no particles.
    pub fn draw(&self, scene: &Scene) -> Option<EmitterDraw> {
        let (def, now, mut records) = (self.def(scene), self.flow.steps as f64 / f64::from(scene.rate.0), Vec::new());
        for &Particle { number, born, life, pose } in &self.flow.alive {
            let (seed, size) = (self.flow.seed_of(number), pose.scale.abs().max_element());
            let drawing = Drawing::new(def, seed);
            let (velocity, spread) =
                (drawing.get(&def.velocity).truncate(), drawing.get(&def.spread).x.clamp(0.0, 180.0));
            // Evenly over the cap of the cone.
            let aside = libm::acosf(1.0 - chance(seed, 1) * (1.0 - libm::cosf(spread.to_radians())));
            let axis = velocity.normalize_or(Vec3::Y);
            let stray = Quat::from_axis_angle(axis, TAU * chance(seed, 2))
                * Quat::from_axis_angle(axis.any_orthonormal_vector(), aside);
            let flight = [
                pose.position.extend((now - born) as f32),
                (pose.rotation * stray * velocity * size).extend(life),
                drawing.get(&def.gravity),
            ];
            records.extend(flight.map(<[f32; 4]>::from));
            for (curve, scale) in def.curves.iter().zip([size, 1.0, 1.0, 1.0]) {
                records.extend(
                    curve
                        .iter()
                        .map(|(share, value)| <[f32; 4]>::from((drawing.get(value).truncate() * scale).extend(*share))),
                );
            }
        }
        (!records.is_empty()).then_some(EmitterDraw { system: self.system, records })
    }
}
