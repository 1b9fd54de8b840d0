//! Which colliders meet.

use std::collections::BTreeMap;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_config::Name;
use rapier3d::prelude::{ActiveHooks, Collider};

use super::Solid;
use super::keys::CharacterMeets;
use super::state::{Label, State, Walker};
use super::worn::Wearers;

/// What a collider asks rapier for if there is anything that it does not meet.
pub(super) const SELECTIVE: ActiveHooks =
    ActiveHooks::FILTER_CONTACT_PAIRS.union(ActiveHooks::FILTER_INTERSECTION_PAIR);
/// The channel of every character.
pub(super) const CHARACTER: &str = "character";

#[derive(Clone, Copy)]
pub(super) struct Filter<'a> {
    pub store: &'a ActorStore,
    pub apart: &'a BTreeMap<[ObjectId; 2], u32>,
    pub walkers: &'a BTreeMap<ObjectId, Walker>,
    pub wearers: &'a Wearers,
}

fn solid(label: Label, store: &ActorStore) -> Option<&Solid> {
    store.get(label.node.object)?.template.node(label.node.node).keys::<Solid>()
}

pub(super) fn is_on_channel(label: Label, channel: &Name, store: &ActorStore) -> bool {
    if label.is_character {
        *channel == CHARACTER
    } else {
        solid(label, store).is_some_and(|solid| solid.channel == *channel)
    }
}

impl<'a> Filter<'a> {
    pub fn new(state: &'a State, store: &'a ActorStore) -> Self {
        Self { store, apart: &state.constraints.apart, walkers: &state.walkers, wearers: &state.wearers }
    }

    /// Whether one can stop the other. A character does not stop what it stands on, since it goes with that.
    pub fn collide(&self, a: &Collider, b: &Collider) -> bool {
        let rides = |rider: Label, other: Label| {
            let ground = rider.is_character.then(|| self.walkers.get(&rider.node.object)?.ground).flatten();
            ground.is_some_and(|ground| ground.node.object == other.node.object)
        };
        let labels = [a, b].map(Label::of);
        !rides(labels[0], labels[1]) && !rides(labels[1], labels[0]) && self.meet(a, b)
    }

    pub fn meet(&self, a: &Collider, b: &Collider) -> bool {
        if !(a.active_hooks() | b.active_hooks()).contains(SELECTIVE) {
            return true;
        }
        let [a, b] = [a, b].map(Label::of);
        let pair = [a.node.object.min(b.node.object), a.node.object.max(b.node.object)];
        pair[0] != pair[1]
            && !self.apart.contains_key(&pair)
            && !self.wearers.are_together(pair)
            && self.lists(a, b)
            && self.lists(b, a)
    }

    /// Whether the `collides_with` of `own`, if it has any, has the channel of `other`.
    fn lists(&self, own: Label, other: Label) -> bool {
        let channels = match own.is_character {
            true => self.store.get(own.node.object).and_then(|owner| Some(&owner.template.keys::<CharacterMeets>()?.0)),
            false => solid(own, self.store).and_then(|solid| solid.collides_with.as_ref()),
        };
        channels.is_none_or(|channels| channels.iter().any(|channel| is_on_channel(other, channel, self.store)))
    }
}
