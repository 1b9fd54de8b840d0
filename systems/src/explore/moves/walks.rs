//! Walking, jumping and dropping to other areas.

use std::collections::BTreeMap;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ObjectRef;
use cuework_config::{NodeIndex, Tick};
use glam::Vec3;

use super::super::map::{Area, Flight, Label, Map, Sensor, Spot, StandId};
use super::super::mechanisms::ObjectSet;
use super::super::players::Drive;
use super::super::{Explorer, Gap, Pace};
use super::{Deed, Lead, Lister};
use crate::navigation::Navigation;

impl Lister<'_> {
    pub(super) fn name(&self, object: ObjectId) -> String {
        self.store.get(object).map(|owner| owner.name().to_string()).unwrap_or_default()
    }

    pub(super) fn scope_of(&self, object: ObjectId) -> ObjectSet {
        self.store.get(object).map_or(0, |owner| self.explorer.rules.mechanisms.scope(owner))
    }

    /// The sensors that feel someone under the first label, and not under the second.
    fn sensors_only_in<'l>(&'l self, these: &'l Label, those: &'l Label) -> impl Iterator<Item = Sensor> {
        these
            .sensors
            .iter()
            .filter(|index| !those.sensors.contains(index))
            .map(|&index| self.map.sensors[usize::from(index)])
    }

    /// Such as "out of the zone of hall and onto lift", and the mechanisms that notice it.
    fn change(&self, to: StandId) -> (String, ObjectSet) {
        let (from, area, feet) =
            (&self.here.label, self.map.area_of(to), (self.map.feet(to) * 10.0).round() / 10.0 + 0.0);
        let (mut parts, mut scope) = (Vec::new(), 0);
        for (words, these, those) in [(["out of", "off"], from, &area.label), (["into", "onto"], &area.label, from)] {
            for sensor in self.sensors_only_in(these, those) {
                scope |= self.scope_of(sensor.object());
                parts.push(match sensor {
                    Sensor::Zone(object) => format!("{} the zone of {}", words[0], self.name(object)),
                    Sensor::Trigger(node) => format!("{} {}", words[0], self.name(node.object)),
                    Sensor::Solid(node) => format!("{} {}", words[1], self.name(node.object)),
                });
            }
            let deck = these.deck.filter(|deck| those.deck.is_none_or(|other| other.object != deck.object));
            parts.extend(deck.map(|deck| format!("{} {}", words[1], self.name(deck.object))));
        }
        if parts.is_empty() {
            let doorway = area.label.doorway.map(|door| format!("up to {}", self.name(door)));
            parts.push(doorway.unwrap_or_else(|| format!("to {:.1}, {:.1}, {:.1}", feet.x, feet.y, feet.z)));
        }
        parts.dedup();
        (parts.join(" and "), scope)
    }

    /// Steps over the region's border into each area beyond it.
    fn list_crossings(&mut self) {
        let (map, region) = (self.map, self.here.region);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let border = map
            .region(region)
            .filter(|area| area.neighbours.iter().any(|&next| map.areas[next as usize].region != region));
        for &from in border.flat_map(|area| &area.stands).filter(|&&stand| !map.stands[stand].is_inner) {
            for to in map.neighbours(from).filter(|&to| !self.is_own(to)) {
                groups.entry(map.stands[to].area).or_default().push((from, to));
            }
        }
        let has_room = |to: StandId| {
            let area = map.area_of(to);
            area.label.doorway.is_none()
                || !groups
                    .keys()
                    .map(|&other| &map.areas[other as usize])
                    .any(|other| other.region == area.region && other.label.doorway.is_none())
        };
        for crossings in groups.values() {
            let (words, scope) = self.change(crossings[0].1);
            // A door takes part only if the border cannot be got to beside it.
            let gate = crossings.iter().map(|&(from, _)| self.lead_at(map.area_of(from))).fold(Lead::NOW, Lead::max);
            let (sides, mut by_side) = (self.sides(scope), BTreeMap::<_, Vec<_>>::new());
            crossings.iter().for_each(|&(from, to)| by_side.entry(sides(map.feet(to))).or_default().push(from));
            let beyond = |from: StandId, lure: Option<Vec3>| {
                let ends = crossings.iter().filter(|crossing| crossing.0 == from).map(|crossing| crossing.1);
                let left = |to: StandId| lure.map_or(0.0, |lure| (lure - map.feet(to)).with_y(0.0).length());
                let unease = |to: StandId| map.discomfort(to) + map.feet(to).distance(map.feet(from)) + left(to);
                ends.min_by(|&a, &b| unease(a).total_cmp(&unease(b))).unwrap_or(from)
            };
            for stands in by_side.values_mut() {
                stands.dedup();
                let centre = stands.iter().map(|&stand| map.feet(stand)).sum::<Vec3>() / stands.len() as f32;
                for (index, (from, lure)) in self
                    .pick_crossings(stands, scope, |stand| 0.1 * map.feet(stand).distance(centre))
                    .into_iter()
                    .enumerate()
                {
                    // One more step, so that a player who stops a little short is across.
                    let to = beyond(from, lure);
                    let ahead = 2.0 * map.feet(to) - map.feet(from);
                    let deeper = map
                        .neighbours(to)
                        .filter(|&next| {
                            map.stands[next].area == map.stands[to].area && map.feet(next).distance(ahead) < 0.1
                        })
                        .last();
                    let (lead, deed) =
                        (gate.min(self.lead_across(from, to)), Deed::Step(map.spot(deeper.unwrap_or(to))));
                    self.offer_walk(lead, from, deed, (format!("walk {words}"), scope), index > 0 || !has_room(to));
                }
            }
        }
    }

    /// Walks to the other areas of the region, where it can matter in which of them the player is.
    fn list_strolls(&mut self) {
        let (map, is_resting) = (self.map, self.standing.pace == Pace::Resting);
        let is_other =
            |area: &&Area| !std::ptr::eq(*area, self.here) && (!is_resting || self.standing.players.len() > 1);
        for area in map.region(self.here.region).filter(is_other).collect::<Vec<_>>() {
            let is_hurried = !is_resting && area.label.doorway.is_none();
            let stands = if is_hurried { &area.stands[..] } else { std::slice::from_ref(&area.middle) };
            let Some(&stand) = self.pick(stands, 0, |stand| 40.0 * map.discomfort(stand), |_| true).first() else {
                continue;
            };
            let stand =
                if self.effort(stand) >= 50.0 { self.pick(&area.stands, 0, |_| 0.0, |_| true)[0] } else { stand };
            let around = area.neighbours.iter().map(|&next| &map.areas[next as usize]);
            let lead = around.chain([area]).map(|area| self.lead_at(area)).fold(Lead::NEVER, Lead::min);
            self.offer_walk(lead, stand, Deed::Stay, (format!("walk {}", self.change(stand).0), 0), false);
        }
    }

    fn list_flight(&mut self, flight: &Flight) {
        let edge = self.map.feet(flight.from) + 1e-3;
        let (words, scope) = flight.to.map_or_else(
            || (format!("out of the level at {:.1}, {:.1}, {:.1}", edge.x, edge.y, edge.z), 0),
            |to| self.change(to),
        );
        let aim = flight.to.map_or(Spot::fixed(flight.aim), |to| self.map.spot(to));
        let is_low = flight.to.is_some_and(|to| self.map.stands[to].hold.is_low);
        let deed = Deed::Leap { aim, jumps: flight.jumps, is_from_edge: flight.is_from_edge, is_low };
        // Where it could walk instead, it need not jump before a deck or a door is gone.
        let is_walkable = flight.to.is_some_and(|to| self.map.area_of(to).island == self.here.island);
        let gate = if is_walkable { Lead::NEVER } else { self.lead_at(self.map.area_of(flight.from)) };
        let lead = gate.min(flight.to.map_or(Lead::NEVER, |to| self.lead_across(flight.from, to)));
        let words = format!("{} {words}", if flight.jumps { "jump" } else { "drop" });
        self.offer_walk(lead, flight.from, deed, (words, scope), false);
    }

    /// Jumps up into a zone that no stand is in, and walks into a collider that feels it.
    fn list_touches(&mut self) {
        let (map, world) = (self.map, (self.store, self.explorer.physics()));
        let borders = map
            .region(self.here.region)
            .flat_map(|area| area.neighbours.iter().map(|&next| &map.areas[next as usize]).chain([area]));
        let known: Vec<_> = borders.flat_map(|area| area.label.sensors.iter().copied()).collect();
        for (_, sensor) in (0..).zip(map.sensors.iter().copied()).filter(|(index, _)| !known.contains(index)) {
            for bounds in sensor.bounds(self.store) {
                let (scope, name) = (self.scope_of(sensor.object()), self.name(sensor.object()));
                let around =
                    map.stands_around(bounds.center(), (bounds.max - bounds.center()).with_y(0.0).length() + 0.8);
                let stands: Vec<_> = around.filter(|&stand| self.is_own(stand)).collect();
                let nearest = |stand: StandId| (map.feet(stand) + Vec3::Y).clamp(bounds.min, bounds.max);
                let (picked, deed, words) = if let Sensor::Solid(_) = sensor {
                    let gap = |stand: StandId| nearest(stand).distance(map.feet(stand) + Vec3::Y);
                    let picked = self.pick(&stands, 0, gap, |stand| gap(stand) < 1.0).first().copied();
                    (picked, picked.map(|stand| Deed::Touch(nearest(stand))), format!("walk into {name}"))
                } else {
                    let rises = |stand: StandId| {
                        [0.3, 0.6, 0.97]
                            .map(|share| (share * map.gait.apex()).min(map.stands[stand].hold.top - map.feet(stand).y))
                    };
                    let hops = |stand| {
                        rises(stand)
                            .into_iter()
                            .any(|rise| sensor.feels(world, map.gait.figure, map.feet(stand) + Vec3::Y * rise, None))
                    };
                    let low: Vec<_> = stands
                        .into_iter()
                        .filter(|&stand| {
                            map.gait.apex() > 0.0
                                && (0.0..3.0 + map.gait.apex()).contains(&(bounds.min.y - map.feet(stand).y))
                        })
                        .collect();
                    let picked =
                        self.pick(&low, 0, |stand| map.feet(stand).distance(bounds.center()), hops).first().copied();
                    let hop =
                        |stand| Deed::Leap { aim: map.spot(stand), jumps: true, is_from_edge: false, is_low: false };
                    (picked, picked.map(hop), format!("jump up into {name}"))
                };
                if let Some((stand, deed)) = picked.zip(deed) {
                    self.offer(stand, deed, words, scope, false);
                }
            }
        }
    }

    fn list_links(&mut self) {
        let (map, stride) = (self.map, self.map.gait.speed * self.store.scene().rate.step_seconds());
        for (owner, metres, [start, end]) in self.explorer.links(self.player, map) {
            if self.is_own(start) {
                let deed = Deed::Link { to: map.feet(end), steps: (metres / stride) as Tick };
                let label = (format!("take a link of {}", owner.name()), self.change(end).1);
                self.offer_walk(self.lead_across(start, end), start, deed, label, false);
            }
        }
    }

    pub(super) fn list_walks(&mut self) {
        let (map, region) = (self.map, self.here.region);
        let is_dragging = self
            .explorer
            .physics()
            .and_then(|physics| physics.held_by(self.player.id))
            .is_some_and(|grip| grip.1.is_some());
        if map.gait.speed == 0.0 || is_dragging {
            return;
        }
        if map.runs_out(region) {
            self.gaps.push(Gap::new(self.player.name(), "all the floor that it can walk on, which is too large"));
        }
        self.list_crossings();
        self.list_strolls();
        map.flights(region).iter().for_each(|flight| self.list_flight(flight));
        self.list_touches();
        self.list_links();
    }
}

impl Explorer<'_> {
    /// Each link that a player can take, with its length and its ends. A controller has no input that takes one.
    pub(super) fn links<'s>(
        &'s self,
        player: ObjectRef<'s>,
        map: &'s Map,
    ) -> impl Iterator<Item = (ObjectRef<'s>, f32, [StandId; 2])> {
        let can_take = move |owner: &ObjectRef<'_>| map.gait.drive != Drive::Input && owner.is_enabled(NodeIndex::ROOT);
        let stand_at =
            move |end: Vec3| map.under(end + Vec3::Y, 1.0, player.id).filter(|&stand| map.feet(stand).y > end.y - 1.0);
        self.engine.store().objects().filter(can_take).flat_map(move |owner| {
            Navigation::links(owner)
                .filter_map(move |[from, to]| Some((owner, from.distance(to), [stand_at(from)?, stand_at(to)?])))
        })
    }
}
