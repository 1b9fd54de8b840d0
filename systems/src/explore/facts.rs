//! How the objects that matter stand, and what is under way among them.

use std::sync::Arc;

use cuework_actors::protocol::{Playback, hash_of};
use cuework_actors::store::ObjectRef;
use cuework_config::{Name, NodeIndex, Tick, Transform, Var};
use glam::Vec3;
use smallvec::SmallVec;

use super::Rules;
use super::mechanisms::ObjectSet;
use super::relevance::Relevance;
use crate::Engine;
use crate::navigation::Navigation;
use crate::physics::{Physics, constraints_of};

/// Seconds between the looks at what moves for long.
pub(super) const SAMPLE: f32 = 0.25;
/// A run that is shorter than this is only looked at as it starts and ends.
const LONG_RUN: f32 = 1.5;
/// Metres, and parts of a quaternion, by which two resting poses must differ to be two.
const POSE_GRAIN: [f32; 2] = [0.05, 0.02];

/// How the objects that matter stand.
#[derive(Clone)]
pub(super) struct Facts {
    pub relevance: Arc<Relevance>,
    pub hash: u64,
    /// The same, leaving out poses, and which runs are playing or done.
    pub shown: u64,
    /// The same, leaving out what goes along to another level.
    pub of_level: u64,
    /// The part of `hash` that says which cargo is astir.
    pub of_cargo: u64,
    /// The part of `hash` that each object has, by its bit.
    pub parts: [u64; 64],
    /// The steps that each run, timer and walk has left, by its id.
    pub clocks: SmallVec<[(u64, Tick); 4]>,
    /// The objects that have something under way.
    pub active: ObjectSet,
    /// For each thing that is under way, the objects that it can change or depend on, and their partners.
    pub stirs: SmallVec<[ObjectSet; 4]>,
    /// Whether something is under way that has no clock, or that changes with no event to say so.
    pub is_astir: bool,
    /// Whether a run is playing whose end changes nothing, so that whatever can be done now can be done after it.
    pub is_settling: bool,
    /// Whether any of that begins again when it ends.
    pub repeats: bool,
    /// Whether a script runs in every step.
    pub ticks: bool,
    pub is_held_up: bool,
    /// Whether a collider or a zone is on a long way.
    pub has_traffic: bool,
    /// The next tick at which that is to be looked at.
    pub next_sample: Option<Tick>,
}

pub(super) fn rounded(pose: &Transform, [length, turn]: [f32; 2]) -> [i64; 10] {
    let rotation = pose.rotation * 1f32.copysign(pose.rotation.w + 1e-3);
    let ([x, y, z], [i, j, k, w], [a, b, c]) =
        ((pose.position / length).to_array(), (rotation / turn).to_array(), (pose.scale / turn).to_array());
    [x, y, z, i, j, k, w, a, b, c].map(|part| part.round() as i64)
}

impl Rules {
    /// The values that gates compare a number variable with, in order.
    pub(super) fn thresholds(&self, name: &Name) -> Vec<f64> {
        let compared = self.game.exploration.compared.get(name);
        let mut values: Vec<f64> =
            compared.iter().flat_map(|known| &known.values).filter_map(|value| value.parse().ok()).collect();
        values.sort_unstable_by(f64::total_cmp);
        values
    }

    /// A hash of all that can be told of a variable's value. Nothing if that is nothing.
    fn class_of(&self, name: &Name, value: &Var, is_continuous: bool) -> Option<u64> {
        if self.game.exploration.reads_any_var && !is_continuous {
            return Some(hash_of(value));
        }
        let compared = self.game.exploration.compared.get(name)?;
        match value {
            // No gate can tell it from others like it, whatever is appended.
            Var::Text(text)
                if !compared.is_ordered && compared.values.iter().all(|known| !known.starts_with(text.as_str())) =>
            {
                None
            }
            Var::Number(number) => {
                let (thresholds, drift) = (self.thresholds(name), self.drifts.get(name).copied().unwrap_or(0.0));
                let is_past = thresholds.iter().all(|threshold| (number - threshold) * drift > 0.0);
                let sides: SmallVec<[_; 4]> =
                    thresholds.iter().map(|threshold| number.total_cmp(threshold) as i8).collect();
                Some(if is_continuous || is_past { hash_of(&&sides[..]) } else { hash_of(value) })
            }
            _ => Some(hash_of(value)),
        }
    }
}

impl Facts {
    pub fn new(rules: &Rules, engine: &Engine) -> Self {
        let (store, world) = (engine.store(), engine.world());
        let mut facts = Self {
            relevance: rules.narrowed(rules.dependencies.spent(store)),
            hash: 0,
            shown: 0,
            of_level: 0,
            of_cargo: 0,
            parts: [0; 64],
            clocks: SmallVec::new(),
            active: 0,
            stirs: SmallVec::new(),
            is_astir: false,
            is_settling: false,
            repeats: false,
            ticks: false,
            is_held_up: false,
            has_traffic: false,
            next_sample: None,
        };
        let (relevance, physics) = (facts.relevance.clone(), world.system::<Physics>());
        let awake: SmallVec<[_; 4]> =
            physics.iter().flat_map(|physics| physics.awake_bodies()).map(|(node, _)| node).collect();
        let players: SmallVec<[_; 4]> =
            (0..rules.cast.names.len()).filter_map(|who| rules.cast.get(store, who)).collect();
        let held: SmallVec<[_; 4]> = players.iter().filter_map(|player| Some(physics?.held_by(player.id)?.0)).collect();
        let mut cargo = SmallVec::new();
        for owner in store.objects().filter(|owner| relevance.has(owner.template_id())) {
            let has_fallen = |node: NodeIndex| owner.world(node).position.y < -rules.radius;
            let is_moving =
                awake.iter().any(|body| body.object == owner.id && !held.contains(body) && !has_fallen(body.node));
            let (own, is_busy) = facts.add_object(rules, engine, owner);
            let is_cargo = !is_busy && rules.is_cargo(owner.template_id());
            let own = hash_of(&(owner.name(), owner.template_id(), own, is_moving && !is_cargo));
            facts.of_cargo = facts.of_cargo.wrapping_add(if is_moving && is_cargo { hash_of(owner.name()) } else { 0 });
            if is_busy || is_moving {
                facts.active |= 1 << rules.mechanisms.bit(owner);
                facts.shown = facts.shown.wrapping_add(u64::from(is_moving));
                let scope = rules.mechanisms.scope(owner);
                if is_cargo { &mut cargo } else { &mut facts.stirs }.push(scope | rules.mechanisms.partners(scope));
            }
            facts.is_astir |= is_moving;
            facts.add(rules.mechanisms.bit(owner), own);
            facts.of_level = facts.of_level.wrapping_add(if owner.template.persists { 0 } else { own });
        }
        for name in &rules.texts {
            let Some((playback, stage)) = engine.text_stage(name) else { continue };
            let hash = hash_of(&(name, playback as u8, stage as u8));
            facts.add(0, hash);
            facts.shown = facts.shown.wrapping_add(hash);
            facts.is_astir |= playback == Playback::Playing;
            facts.stirs.extend((playback == Playback::Playing).then_some(ObjectSet::MAX));
        }
        // Cargo is astir whenever it rides, and is no part of that race.
        if facts.stirs.is_empty() {
            facts.stirs = cargo;
        }
        facts.hash = facts.hash.wrapping_add(facts.of_cargo);
        facts.clocks.sort_unstable();
        facts
    }

    /// All of `stirs`.
    pub fn busy(&self) -> ObjectSet {
        self.stirs.iter().fold(0, |all, set| all | set)
    }

    /// Those of `stirs` that have any of some objects, or else all.
    pub fn busy_with(&self, objects: ObjectSet) -> ObjectSet {
        let sets = self.stirs.iter().copied().filter(|set| set & objects != 0);
        sets.reduce(|all, set| all | set).unwrap_or_else(|| self.busy())
    }

    /// Whether something is under way that makes time matter.
    pub fn is_pressing(&self) -> bool {
        !self.clocks.is_empty() || self.is_astir
    }

    fn add(&mut self, bit: usize, hash: u64) {
        let part = &mut self.parts[bit];
        (self.hash, *part) = (self.hash.wrapping_add(hash), part.wrapping_add(hash));
    }

    /// Notes what an object has under way. Gives its hash, and whether it has anything.
    fn add_object(&mut self, rules: &Rules, engine: &Engine, owner: ObjectRef<'_>) -> (u64, bool) {
        let (store, template, traits) = (engine.store(), owner.template, &rules.traits[owner.template_id().get()]);
        let (situation, step, known) =
            (store.situation(owner, traits.is_heard), store.scene().rate.step_seconds(), self.clocks.len());
        let mut sum = situation.hash;
        let mut add = |hash: u64| sum = sum.wrapping_add(hash);

        let glides = traits.posed_nodes.iter().any(|&node| store.is_under_way(owner, node));
        let is_traffic = traits.roams
            && (glides || !store.scene().exploration.ties[owner.template_id().get()].written.tags.is_empty());
        let is_silent = traits.is_silent && !rules.tries_all_orders;
        let sample = ((SAMPLE / step).round() as Tick).max(1);
        for countdown in situation.countdowns.iter().filter(|countdown| !countdown.only_moves || traits.roams) {
            let left = countdown.left.ticks_to_cover();
            if is_silent && !countdown.repeats {
                self.is_settling = true;
                continue;
            }
            self.clocks.push((countdown.id, left));
            self.repeats |= countdown.repeats;
            let circles = countdown.repeats && is_traffic && (glides || countdown.only_moves);
            if circles || (is_traffic && countdown.length.ticks_to_cover() as f32 * step >= LONG_RUN) {
                let due = store.world_tick() + (left.max(1) - 1) % sample + 1;
                self.next_sample = Some(self.next_sample.map_or(due, |known| known.min(due)));
                self.has_traffic |= !circles;
            }
            // Waiting can be worth it for what goes round, so each part of its lap is a state.
            add(if circles { hash_of(&(countdown.id, left.div_ceil(sample))) } else { 0 });
        }
        for (index, (name, value)) in
            template.vars.keys().zip(owner.vars()).enumerate().filter(|(_, (name, _))| self.relevance.has_var(name))
        {
            let is_continuous = constraints_of(template).any(|(_, (_, spec))| spec.var == Some(index as u32));
            add(rules.class_of(name, value, is_continuous).map_or(0, |class| hash_of(&(index, class))));
        }
        self.shown = self.shown.wrapping_add(hash_of(&(owner.name(), sum.wrapping_sub(situation.runs))));
        let mut add = |hash: u64| sum = sum.wrapping_add(hash);
        for &node in traits.posed_nodes.iter().filter(|&&node| !owner.is_hung(node)) {
            let pose = store.resting_pose(owner, node).map(|pose| Transform {
                position: pose.position.clamp(Vec3::splat(-rules.radius), Vec3::splat(rules.radius)),
                ..pose
            });
            add(pose.map_or(0, |pose| hash_of(&(node, rounded(&pose, POSE_GRAIN)))));
        }
        if let Some(physics) = engine.world().system::<Physics>().filter(|_| constraints_of(template).next().is_some())
        {
            add(physics.constraint_settings(owner));
        }
        let navigation = engine.world().system::<Navigation>().filter(|_| self.relevance.has_walk(owner.template_id()));
        if let Some((errand, seconds)) = navigation.and_then(|navigation| navigation.errand(owner, store)) {
            let place = owner.world(NodeIndex::ROOT).position.round().as_ivec3();
            add(hash_of(&(
                errand,
                (template.zone.is_some() || seconds.is_none() && !template.points.is_empty())
                    .then_some(place.to_array()),
            )));
            self.clocks.extend(seconds.map(|seconds| (hash_of(owner.name()), (seconds / step) as Tick)));
            self.is_astir |= seconds.is_some();
            self.shown = self.shown.wrapping_add(sum);
        }
        self.ticks |= traits.ticks && owner.script(store.scene()).is_some();
        self.is_held_up |= owner.is_held_up();
        (sum, self.clocks.len() > known || owner.is_held_up() || traits.ticks)
    }
}
