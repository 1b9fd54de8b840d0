//! What navigation saves.

use std::collections::{BTreeMap, VecDeque};

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_config::{Destination, NodeIndex};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::keys::AgentKeys;
use super::mesh::Spot;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) agents: BTreeMap<ObjectId, Agent>,
    /// For each passage, whether a path could go through it when an agent last moved.
    pub(super) passable: Vec<bool>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Agent {
    pub goal: Option<Goal>,
    /// The stop of its patrol that `goal` is.
    pub patrol: Option<u32>,
    /// Nothing when it must be planned again.
    pub route: Option<Route>,
    /// Where it was on the mesh when it last moved.
    pub spot: Option<Spot>,
    /// What it chose in the last step.
    pub velocity: Vec3,
    /// Seconds without progress.
    pub stuck: f32,
    /// The goal that it rests at, so that others with that goal can gather around it.
    pub rests_at: Option<Vec3>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Goal {
    Point(Vec3),
    Object(ObjectId),
    /// A patrol's stop that names no object.
    Missing,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Route {
    /// The corners that are still ahead. The last is the end, so there is always one.
    pub corners: VecDeque<Vec3>,
    /// The passages that are still ahead, each with where it is entered.
    pub passages: VecDeque<(u32, Vec3)>,
    /// The point that it was planned to, before that was put on the mesh.
    pub aim: Vec3,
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
    /// Sets out, or with no goal halts.
    pub fn head_for(&mut self, goal: Option<Goal>) {
        *self = Self { goal, velocity: goal.map_or(Vec3::ZERO, |_| self.velocity), ..Self::default() };
    }

    pub fn patrol_to(&mut self, stop: u32, spec: &AgentKeys, store: &ActorStore) {
        let stop = stop % spec.patrol.len() as u32;
        self.head_for(Some(Goal::new(&spec.patrol[stop as usize], store)));
        self.patrol = Some(stop);
    }

    pub fn lose_way(&mut self) {
        (self.route, self.spot, self.rests_at) = (None, None, None);
    }
}
