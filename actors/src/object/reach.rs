//! What a player's own `interact` and `type_key` must pass: the range, sight and hold that `use` would need.

use std::sync::Arc;

use cuework_config::command::{Interact, TypeKey};
use cuework_config::tag::Address;
use cuework_config::{Name, NodeIndex, Time};
use glam::Vec3;

use super::outlook;
use super::points::{eye, offer, points};
use crate::protocol::{Call, Caller};
use crate::store::{ActorStore, Colliders, ObjectRef};

/// What keeps a player from using something. Each has the cause and the remedy in words.
pub enum Obstacle {
    /// It is too far away, or out of sight.
    OutOfReach(String),
    /// It has a `confirm_time`.
    NeedsHold(String),
}

/// A command that a player may give at a distance.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum PlayerAction<'a> {
    Interact(&'a Interact),
    TypeKey(&'a TypeKey),
}

impl From<Obstacle> for String {
    fn from(obstacle: Obstacle) -> Self {
        let (Obstacle::OutOfReach(words) | Obstacle::NeedsHold(words)) = obstacle;
        words
    }
}

impl ActorStore {
    /// What keeps the instigator of a command with `as_player` from giving it now.
    ///
    /// It fails if the command names something that is not there.
    pub fn obstacle(&self, action: PlayerAction<'_>, colliders: &dyn Colliders) -> Result<Option<Obstacle>, String> {
        let (PlayerAction::Interact(Interact { object, instigator, as_player: Some(true), .. })
        | PlayerAction::TypeKey(TypeKey { object, instigator, as_player: Some(true), .. })) = action
        else {
            return Ok(None);
        };
        let player =
            self.require(instigator.as_ref().ok_or("`as_player` needs an `instigator`; name the player's object")?)?;
        let (owner, caller) = (self.require(object)?, Caller { instigator: Some(player.id), ..Caller::default() });
        let (places, hold) = match action {
            PlayerAction::Interact(Interact { node, choice, .. }) => {
                let point = offer(self, owner, node.as_ref().map(|name| owner.require_node(name)).transpose()?)?;
                let hold = point.choice(choice.unwrap_or(0)).map(|(anchor, choice)| {
                    outlook::of_choice(self, owner, choice, Caller { anchor, ..caller }).confirm_time
                });
                (point.places(owner).collect(), hold.unwrap_or_default())
            }
            PlayerAction::TypeKey(TypeKey { key, .. }) => {
                (self.typing_places(owner), self.key_hold(owner, key, caller))
            }
        };
        let needs_hold = || {
            let seconds = self.scene.rate.seconds(hold);
            Obstacle::NeedsHold(format!("`{object}` must be held for {seconds} s; look at it, and send `use`"))
        };
        let miss = misses(player, owner, &places, colliders).map(Obstacle::OutOfReach);
        Ok(miss.or_else(|| (hold > Time::ZERO).then(needs_hold)))
    }

    /// A typeable object is reached at its Root or at any of its points.
    fn typing_places(&self, owner: ObjectRef<'_>) -> Vec<Vec3> {
        let mut places =
            Vec::from_iter(owner.is_enabled(NodeIndex::ROOT).then(|| owner.world(NodeIndex::ROOT).position));
        for point in points(self, owner) {
            places.extend(point.places(owner));
        }
        places
    }

    /// The `confirm_time` of what a key would run.
    fn key_hold(&self, owner: ObjectRef<'_>, key: &Name, caller: Caller) -> Time {
        let Some(keyboard) = &owner.template.keyboard else { return Time::ZERO };
        let node = owner.template.node_named(&format!("{}{key}", keyboard.prefix).into());
        let caller = Caller { anchor: node.unwrap_or_default(), ..caller };
        match (keyboard.commands.get(key), node) {
            (Some(tag), _) => outlook::of_tag(self, owner, tag, caller).confirm_time,
            (None, Some(_)) => {
                let (verb, target) = (Some(keyboard.verb.clone()), Some(Arc::new(Address::this_node())));
                outlook::of_call(self, owner, &Call { verb, target, caller, barred: None }).confirm_time
            }
            (None, None) => Time::ZERO,
        }
    }
}

/// Why none of the `places` of `owner` is both in the player's range and in its sight, if none is.
fn misses(player: ObjectRef<'_>, owner: ObjectRef<'_>, places: &[Vec3], colliders: &dyn Colliders) -> Option<String> {
    let (name, object) = (player.name(), owner.name());
    let Some(((eye, _), spec)) = eye(player).zip(player.template.interactor.as_ref()) else {
        return Some(format!("`{name}` reaches nothing; give it an `interactor`"));
    };
    let mut near = places.iter().filter(|&&place| eye.distance(place) <= spec.range).peekable();
    if near.peek().is_none() {
        return Some(format!("`{object}` is beyond the {} m that `{name}` reaches; go nearer", spec.range));
    }
    let is_hidden = near.all(|&place| colliders.hides([eye, place], player.id, owner.id));
    is_hidden.then(|| format!("`{object}` is out of the sight of `{name}`; go round what is in the way"))
}
