//! What the player could do next.

use std::collections::BTreeSet;

use cuework_actors::inspect::Attempt;
use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::ObjectRef;
use cuework_config::command::{Interact, Teleport, TypeKey};
use cuework_config::model::Interactor;
use cuework_config::{Bounds, NodeIndex};
use glam::Vec3;

use super::terrain::{Stand, Terrain, spread};
use super::{Explorer, Outcome, Rules, Standing};
use crate::Engine;
use crate::physics::Solid;
use crate::protocol::Command;
use crate::senses::{zone_bounds, zone_holds};

/// How far outside a zone something is put.
const CLEARANCE: f32 = 1.0;

/// One thing that the player does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Move {
    /// For a report.
    pub words: String,
    /// They go to one step.
    pub commands: Vec<Command>,
    /// What follows them.
    pub wait: Wait,
}

/// How long the player then waits. Held-over messages are always let run out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wait {
    /// Not at all.
    #[default]
    None,
    /// Until the state changes.
    Change,
    /// Until all is still or patience ends, passing through every state on the way.
    Long,
}

/// What tells one place from another, rooms aside.
#[derive(Clone, PartialEq)]
struct Setting {
    zones: Vec<ObjectId>,
    deck: Option<NodeRef>,
}

/// The zones that something is in, each with the rooms where it ends. Leaving one may shut the way to the others.
#[derive(Default)]
struct Exits(Vec<(ObjectId, Vec<u32>)>);

impl Exits {
    fn lead_to(&self, setting: &Setting, room: u32) -> bool {
        self.0.iter().all(|(zone, rooms)| setting.zones.contains(zone) || rooms.contains(&room))
    }
}

struct Lister<'a> {
    rules: &'a Rules,
    engine: &'a Engine,
    terrain: Terrain<'a>,
    zones: Vec<ObjectRef<'a>>,
    setting: Setting,
    exits: Exits,
    /// Whether a mechanism keeps the player from the others.
    is_kept: bool,
    /// The places that walks have been listed to.
    walked: Vec<(Setting, u32)>,
    moves: Vec<Move>,
}

fn teleport(object: ObjectRef<'_>, to: Vec3) -> Command {
    Teleport::new(object.name().clone()).position(to.to_array()).into()
}

fn use_it(owner: ObjectRef<'_>, what: &Attempt, player: Option<ObjectRef<'_>>) -> Move {
    let (object, instigator) = (owner.name(), player.map(|player| player.name().clone()));
    let (words, command) = match what {
        Attempt::Key(key) => {
            let mut command = TypeKey::new(object.clone(), key.clone());
            command.instigator = instigator;
            (format!("type {key} on {object}"), command.into())
        }
        Attempt::Choice(node, choice, verb) => {
            let mut command = Interact::new(object.clone()).node(owner.template.node_name(*node).clone());
            (command.choice, command.instigator) = ((*choice > 0).then_some(*choice as i64), instigator);
            let part =
                if *node == NodeIndex::ROOT { String::new() } else { format!("/{}", owner.template.node_name(*node)) };
            (format!("use {object}{part}: {verb}"), command.into())
        }
    };
    Move { words, commands: vec![command], wait: Wait::None }
}

fn counts(zone: ObjectRef<'_>, visitor: ObjectRef<'_>, engine: &Engine) -> bool {
    let kinds = zone.template.zone.iter().flat_map(|zone| &zone.detects);
    zone.id != visitor.id && kinds.into_iter().any(|kind| visitor.template.is(kind, &engine.scene().tags))
}

/// The objects that can be picked up, and that some zone looks out for.
pub(super) fn portables(engine: &Engine) -> impl Iterator<Item = ObjectRef<'_>> {
    let strengths =
        engine.scene().templates.iter().filter_map(|template| Some(template.interactor.as_ref()?.grab_mass));
    let limit = strengths.reduce(f32::max).unwrap_or(Interactor::default().grab_mass);
    engine.store().objects().filter(move |body| {
        let mass = body.template.node(NodeIndex::ROOT).keys::<Solid>().and_then(|solid| Some(solid.body?.mass));
        body.template.is_detected
            && body.can_be_grabbed()
            && !body.template.node(NodeIndex::ROOT).is_constrained
            && mass.is_none_or(|mass| mass <= limit)
    })
}

/// Whether a body would have to be carried from room to room to reach a zone that counts it.
pub(super) fn has_errands(rules: &Rules, engine: &Engine) -> bool {
    let (store, Some(terrain)) = (engine.store(), Terrain::new(rules, engine)) else { return false };
    portables(engine).any(|body| {
        let home = terrain.room_at(body.world(NodeIndex::ROOT).position);
        let zones = store.objects().filter(|&zone| counts(zone, body, engine));
        zones.flat_map(|zone| zone_bounds(store, zone)).any(|bounds| terrain.room_at(bounds.center()) != home)
    })
}

impl<'a> Lister<'a> {
    fn new(rules: &'a Rules, engine: &'a Engine, terrain: Terrain<'a>, is_kept: bool) -> Self {
        let zones = engine.store().objects().filter(|owner| owner.template.zone.is_some()).collect();
        let (setting, exits) = (Setting { zones: Vec::new(), deck: None }, Exits::default());
        let mut lister =
            Self { rules, engine, terrain, zones, setting, exits, is_kept, walked: Vec::new(), moves: Vec::new() };
        lister.setting = lister.setting_of(lister.terrain.player, lister.terrain.here.feet, lister.terrain.here.deck);
        lister.exits = lister.exits_of(&lister.setting, lister.terrain.here.room);
        lister
    }

    fn exits_of(&self, setting: &Setting, room: u32) -> Exits {
        let of = |&zone: &ObjectRef<'_>| {
            let stands = self.stands_by(zone);
            let is_outside =
                |stand: &Stand| !zone_holds(self.terrain.store, self.engine.world().system(), zone, stand.feet);
            stands
                .iter()
                .any(is_outside)
                .then(|| (zone.id, stands.iter().map(|stand| stand.room).chain([room]).collect()))
        };
        Exits(self.zones.iter().filter(|zone| setting.zones.contains(&zone.id)).filter_map(of).collect())
    }

    fn setting_of(&self, visitor: ObjectRef<'_>, place: Vec3, deck: Option<NodeRef>) -> Setting {
        let holds = |zone: &&ObjectRef<'_>| {
            counts(**zone, visitor, self.engine)
                && zone_holds(self.terrain.store, self.engine.world().system(), **zone, place)
        };
        Setting { zones: self.zones.iter().filter(holds).map(|zone| zone.id).collect(), deck }
    }

    /// Such as "out of hall and into lift".
    fn change(&self, from: &Setting, to: &Setting) -> String {
        let name = |id: ObjectId| self.terrain.store.get(id).map(|owner| owner.name().to_string()).unwrap_or_default();
        let only = |word: &str, these: &Setting, those: &Setting| -> Vec<String> {
            let zones = these.zones.iter().filter(|zone| !those.zones.contains(zone));
            zones.map(|&zone| format!("{word} the zone of {}", name(zone))).collect()
        };
        let deck = |word: &str, deck: Option<NodeRef>| {
            Vec::from_iter(deck.filter(|_| from.deck != to.deck).map(|deck| format!("{word} {}", name(deck.object))))
        };
        let parts = [deck("off", from.deck), only("out of", from, to), deck("onto", to.deck), only("into", to, from)];
        Some(parts.concat().join(" and ")).filter(|words| !words.is_empty()).unwrap_or("to another room".to_owned())
    }

    /// Lists a walk to a stand, if that changes anything and none like it is listed. Says whether one now is.
    fn walk(&mut self, stand: Stand) -> bool {
        let place = (self.setting_of(self.terrain.player, stand.feet, stand.deck), stand.room);
        if self.walked.contains(&place) {
            return true;
        }
        let is_open = place.0 != self.setting && self.exits.lead_to(&place.0, stand.room) && self.terrain.fits(&stand);
        if is_open {
            let words = format!("walk {}", self.change(&self.setting, &place.0));
            let commands = vec![teleport(self.terrain.player, stand.feet)];
            self.moves.push(Move { words, commands, wait: Wait::None });
            self.walked.push(place);
        }
        is_open
    }

    /// Lists each use from each room and side that it can be reached from.
    fn uses(&mut self, owner: ObjectRef<'_>, point: Vec3, uses: &[Attempt]) {
        let (player, mechanisms) = (self.terrain.player, &self.rules.mechanisms);
        let sided = mechanisms.parts(mechanisms.of(owner.id)).sided.iter().filter_map(|&id| self.terrain.store.get(id));
        let roots: Vec<_> = sided.map(|object| object.world(NodeIndex::ROOT)).collect();
        let (mut tried, mut elsewhere) = (Vec::<(u32, Vec<bool>)>::new(), Vec::new());
        for stand in self.terrain.stands_around(point, &self.rules.decks) {
            let way = (stand.room, roots.iter().map(|root| root.local_point(stand.feet).z < 0.0).collect());
            if tried.contains(&way) || !self.terrain.reaches(&stand, point, owner.id) {
                continue;
            }
            if self.setting_of(player, stand.feet, stand.deck) != self.setting {
                elsewhere.push(stand);
            } else if self.terrain.fits(&stand) {
                tried.push(way);
                let approach = (stand.feet != self.terrain.here.feet).then(|| teleport(player, stand.feet));
                for mut listed in uses.iter().map(|what| use_it(owner, what, Some(player))) {
                    listed.commands.splice(..0, approach.clone());
                    self.moves.push(listed);
                }
            }
        }
        if tried.is_empty() && elsewhere.is_empty() && !self.terrain.has_map() {
            // Nothing says that it cannot be reached, so it is used from wherever the eye meets it.
            let eye = player.eye().map_or(Vec3::ZERO, |(eye, _)| eye - self.terrain.here.feet);
            for mut listed in uses.iter().map(|what| use_it(owner, what, Some(player))) {
                listed.commands.insert(0, teleport(player, point - eye));
                self.moves.push(listed);
            }
        }
        if tried.is_empty() || !self.is_kept {
            elsewhere.into_iter().for_each(|stand| _ = self.walk(stand));
        }
    }

    /// Spots in and around a zone.
    fn stands_by(&self, zone: ObjectRef<'_>) -> Vec<Stand> {
        let spots = zone_bounds(self.terrain.store, zone).into_iter().flat_map(|bounds| {
            let outside = spread(bounds, 1.0, CLEARANCE).skip(1);
            spread(bounds, 0.6, 0.0).chain(outside).map(move |spot| spot.with_y(bounds.center().y))
        });
        spots.filter_map(|spot| self.terrain.stand_near(spot, &self.rules.decks)).collect()
    }

    fn carries(&mut self, body: ObjectRef<'_>, stands: &[Stand]) {
        let (decks, from) = (&self.rules.decks, body.world(NodeIndex::ROOT).position);
        let can_go = |stand: &Stand| {
            self.exits.lead_to(&self.setting_of(self.terrain.player, stand.feet, stand.deck), stand.room)
        };
        let is_in_reach = |stand: Stand| can_go(&stand) && self.terrain.reaches(&stand, from, body.id);
        let is_free = body.is_enabled(NodeIndex::ROOT) && !self.terrain.store.is_posed(body, NodeIndex::ROOT);
        if !is_free || (self.terrain.has_map() && !self.terrain.stands_around(from, decks).any(is_in_reach)) {
            return;
        }
        let room = |room: Option<u32>| room.filter(|_| self.rules.has_errands);
        let before = self.setting_of(body, from, self.terrain.whereabouts(from, decks).deck);
        let home = self.terrain.room_at(from);
        let (exits, mut tried) = (self.exits_of(&before, home.unwrap_or_default()), vec![(before.clone(), room(home))]);
        let is_away = |stand: &Stand| stand.feet.distance(self.terrain.here.feet) > CLEARANCE / 2.0;
        for stand in stands.iter().filter(|stand| is_away(stand) && can_go(stand)).collect::<Vec<_>>() {
            let to = self.terrain.resting_place(body, stand.feet);
            let place = (self.setting_of(body, to, stand.deck), room(Some(stand.room)));
            let is_open = !tried.contains(&place) && exits.lead_to(&place.0, stand.room);
            if is_open && (self.terrain.fits(stand) || !self.terrain.has_map()) {
                let words = format!("carry {} {}", body.name(), self.change(&before, &place.0));
                self.moves.push(Move { words, commands: vec![teleport(body, to)], wait: Wait::None });
                tried.push(place);
            }
        }
    }

    /// Lists walks that change the deck or a zone that is allowed, each disturbing as few other zones as it can.
    fn walks(&mut self, stands: impl Iterator<Item = Stand>, is_allowed: impl Fn(ObjectId) -> bool) {
        let split = |setting: Setting| {
            let (zones, others): (Vec<_>, Vec<_>) = setting.zones.into_iter().partition(|&zone| is_allowed(zone));
            (Setting { zones, ..setting }, others)
        };
        let (now, others_now) = split(self.setting.clone());
        let rank = |stand: Stand| {
            let (setting, others) = split(self.setting_of(self.terrain.player, stand.feet, stand.deck));
            let kept = others.iter().filter(|zone| others_now.contains(zone)).count();
            (others.len() + others_now.len() - 2 * kept, setting, stand)
        };
        let mut ways: Vec<_> = stands.map(rank).filter(|(_, setting, _)| *setting != now).collect();
        ways.sort_by_key(|&(disturbed, ..)| disturbed);
        let mut reached = Vec::new();
        for (disturbed, setting, stand) in ways {
            let is_bettered = reached.iter().any(|(least, known)| *least < disturbed && *known == setting);
            if !is_bettered && self.walk(stand) {
                reached.push((disturbed, setting));
            }
        }
    }

    fn list(&mut self, is_allowed: impl Fn(ObjectId) -> bool) {
        let (store, decks, player) = (self.terrain.store, &self.rules.decks, self.terrain.player);
        for owner in store.objects().filter(|owner| owner.id != player.id && is_allowed(owner.id)) {
            store
                .uses(owner, player.template.is_controlled)
                .iter()
                .for_each(|(point, uses)| self.uses(owner, *point, uses));
        }
        let on_decks = decks.iter().filter(|deck| is_allowed(deck.object));
        let mut anywhere: Vec<_> = on_decks.flat_map(|&deck| self.terrain.stands_on(deck, decks)).collect();
        anywhere.extend(self.terrain.middles(decks));
        let by_zones = |lister: &Self, visitor: ObjectRef<'_>| -> Vec<Stand> {
            let zones =
                lister.zones.iter().filter(|&&zone| is_allowed(zone.id) && counts(zone, visitor, lister.engine));
            zones.flat_map(|&zone| lister.stands_by(zone)).collect()
        };
        self.walks(by_zones(self, player).into_iter().chain(anywhere.iter().copied()), &is_allowed);
        for body in portables(self.engine) {
            let mut stands = by_zones(self, body);
            stands.extend(anywhere.iter().filter(|_| self.rules.has_errands));
            self.carries(body, &stands);
        }
    }

    fn wait_at(&mut self, mut stands: impl Iterator<Item = Stand>, words: &str) {
        let (player, here) = (self.terrain.player, self.terrain.here.feet);
        let is_alike = |stand: &Stand| self.setting_of(player, stand.feet, stand.deck) == self.setting;
        if let Some(stand) = stands.find(|stand| stand.feet != here && is_alike(stand) && self.terrain.fits(stand)) {
            self.moves.push(Move {
                words: words.to_owned(),
                commands: vec![teleport(player, stand.feet)],
                wait: Wait::Change,
            });
        }
    }

    /// Waits on the other sides of a passage that shut, and out of the way of a run that was held up.
    fn waits_elsewhere(&mut self, outcome: &Outcome) {
        let (here, mut stands) = (self.terrain.here, self.terrain.middles(&self.rules.decks).collect::<Vec<_>>());
        if let Some(regions) = &outcome.regions {
            let region = |stand: &Stand| regions.get(stand.room as usize).copied();
            let others: BTreeSet<_> = stands.iter().map(region).filter(|&other| other != region(&here)).collect();
            for other in others {
                self.wait_at(stands.iter().copied().filter(|stand| region(stand) == other), "walk to another room");
            }
        }
        if outcome.was_held_up {
            let aside = spread(Bounds::around(here.feet, Vec3::ZERO), 0.0, 2.0 * CLEARANCE);
            stands.extend(aside.filter_map(|spot| self.terrain.stand_near(spot, &self.rules.decks)));
            self.wait_at(stands.into_iter().filter(|stand| stand.room == here.room), "step aside");
        }
    }
}

impl Explorer<'_> {
    /// The moves from where the engine stands, but for waiting there. `waited` is what that came to.
    pub fn moves(&self, standing: &Standing, waited: &Outcome) -> Vec<Move> {
        let (store, mechanisms) = (self.engine.store(), &self.rules.mechanisms);
        let is_allowed = |object: ObjectId| {
            let mechanism = mechanisms.of(object);
            standing.keepers.is_empty()
                || standing.keepers.contains(&mechanism)
                || mechanisms.parts(mechanism).is_unbounded
        };
        let Some(terrain) = Terrain::new(self.rules, &self.engine) else {
            // A player that has been despawned does nothing more.
            let owners = store.objects().filter(|owner| self.rules.player.is_none() && is_allowed(owner.id));
            let of = |owner| {
                store
                    .uses(owner, false)
                    .into_iter()
                    .flat_map(|(_, uses)| uses)
                    .map(move |what| use_it(owner, &what, None))
            };
            return owners.flat_map(of).collect();
        };
        let mut lister = Lister::new(self.rules, &self.engine, terrain, !standing.keepers.is_empty());
        lister.list(is_allowed);
        lister.waits_elsewhere(waited);
        lister.moves
    }
}
