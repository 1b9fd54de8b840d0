//! What navigation saves.

use std::collections::VecDeque;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_config::{Destination, NodeIndex, Tick};
use cuework_navmesh::crowd::Walker;
use cuework_navmesh::{Hop, Label};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::keys::AgentKeys;
use super::layout::Layout;
use super::links::Crossing;
use super::replies::{Delay, PathFailure};
use crate::state::HashedMap;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) agents: HashedMap<ObjectId, Agent>,
    pub(super) layout: Layout,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Agent {
    pub goal: Option<Goal>,
    /// Its speed for this goal, unless that is its own.
    pub speed: Option<f32>,
    /// Whether `goal` is a stop of its patrol.
    pub is_patrolling: bool,
    /// The stop of its patrol that it is heading for, or was.
    pub stop: u32,
    pub walker: Walker,
    /// Present with the walker's route.
    pub plan: Option<Plan>,
    pub transit: Option<Box<Transit>>,
    /// The carriers that have not come for it on the way to this goal.
    pub shunned: Vec<ObjectId>,
    /// The latest things that have stopped it on the way to this goal, and that the mesh does not know of.
    pub snags: VecDeque<Snag>,
    /// What held it up in the last step.
    pub delay: Option<(Delay, Option<ObjectId>)>,
    /// Why it gave up its last goal, and the passage that was closed or whatever held it up.
    pub gave_up: Option<(PathFailure, Option<ObjectId>)>,
    /// The goal that it rests at, so that others with that goal can gather around it.
    pub rests_at: Option<Vec3>,
    /// Where it stood before it gave way, and the seconds for which it has been left in peace since.
    pub home: Option<(Vec3, f32)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Goal {
    Point(Vec3),
    Object(ObjectId),
    /// A patrol's stop that names no object.
    Missing,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Snag {
    Object(ObjectId),
    /// A place that its character could not get to, for all that the mesh leads there.
    Place(Vec3),
}

/// What an agent knows of its route, besides the corners.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The point that it was planned to, before that was put on the mesh.
    pub aim: Vec3,
    pub tick: Tick,
    /// The sides of passages that are still ahead, each with where it is entered.
    pub passages: VecDeque<(Label, Vec3)>,
    /// The passages that were closed to it. The way may be shorter once one is not.
    pub barred: Vec<Label>,
    /// The link or carrier that the route ends at, and the points of the way on from there.
    pub onward: Option<Box<(Hop, Vec<Vec3>)>>,
    /// Whether the mesh has changed where that could matter.
    pub is_stale: bool,
    pub minds_leaves: bool,
    /// Whether it goes round some who stand in the way.
    pub is_detour: bool,
    /// Whether it leads over a gap between a deck and a landing.
    pub is_off_mesh: bool,
}

/// An agent's dealings with a link or a carrier.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Transit {
    pub hop: Hop,
    /// When it began to wait. The longest waiting is served first.
    pub since: Tick,
    /// When it was given a place on a deck, until that moves off.
    pub boarded: Option<Tick>,
    pub stage: Stage,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Stage {
    Waiting,
    /// It has its turn at a link, and walks up to that.
    Approaching,
    Crossing(Crossing),
    /// It walks to its place on a deck, which is in the deck's space.
    Boarding(Vec3),
    Riding,
    /// It walks off a deck.
    Leaving,
}

impl Goal {
    pub fn new(destination: &Destination, store: &ActorStore) -> Self {
        match destination {
            Destination::Point(point) => Self::Point((*point).into()),
            Destination::Object(name) => store.named(name).map_or(Self::Missing, |target| Self::Object(target.id)),
            _ => Self::Missing,
        }
    }

    pub fn place(self, store: &ActorStore) -> Option<Vec3> {
        match self {
            Self::Point(point) => Some(point),
            Self::Object(id) => store.get(id).map(|target| target.world(NodeIndex::ROOT).position),
            Self::Missing => None,
        }
    }
}

impl Agent {
    /// Sets out, or with no goal halts. One that is on a link or aboard a carrier gets to the other end first.
    pub fn head_for(&mut self, goal: Option<Goal>) {
        let mut walker = std::mem::take(&mut self.walker);
        walker.start_afresh();
        if goal.is_none() {
            walker.velocity = glam::Vec2::ZERO;
        }
        let transit = self.transit.take().filter(|transit| match transit.stage {
            Stage::Crossing(_) | Stage::Riding => true,
            Stage::Leaving => goal.is_some(),
            Stage::Waiting | Stage::Approaching | Stage::Boarding(_) => false,
        });
        *self = Self { goal, stop: self.stop, walker, transit, ..Self::default() };
    }

    pub fn patrol_to(&mut self, stop: u32, spec: &AgentKeys, store: &ActorStore) {
        let stop = stop % spec.patrol.len() as u32;
        self.head_for(Some(Goal::new(&spec.patrol[stop as usize], store)));
        (self.stop, self.is_patrolling) = (stop, true);
    }

    /// Has it plan again.
    pub fn drop_route(&mut self) {
        self.walker.drop_route();
        self.plan = None;
    }

    /// Whether it needs a step even if it is in nobody's way.
    pub fn is_active(&self) -> bool {
        self.goal.is_some() || self.transit.is_some() || self.home.is_some() || !self.walker.is_at_rest()
    }

    pub fn stage(&self) -> Option<&Stage> {
        self.transit.as_ref().map(|transit| &transit.stage)
    }

    /// Goes on to another stage of its transit, or with none ends that.
    pub fn enter(&mut self, stage: Option<Stage>) {
        self.transit = self.transit.take().zip(stage).map(|(transit, stage)| Box::new(Transit { stage, ..*transit }));
        self.walker.start_afresh();
        self.plan = None;
    }
}
