//! The level as one player sees a race: the sites that it may hurry to, and the doors and decks on the way to those.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::ObjectRef;
use cuework_config::{Bounds, Tick};
use glam::{Vec3, Vec3Swizzles};

use super::super::map::{Area, Areas, Label, Map, Reach, StandId, Travel};
use super::super::mechanisms::ObjectSet;
use super::super::relevance::Footprint;
use super::super::{Explorer, GAIN};
use super::race::{Lead, Race};
use crate::physics::Occluder;

/// A point, a zone, or one side of a door or a deck.
struct Site {
    /// Its object's bit.
    of: ObjectSet,
    bounds: Bounds,
    /// From how far it can be used.
    reach: f32,
    /// Where from. There is none for a point that something hides.
    areas: Areas,
    /// The metres of a plain walk to it, which may be infinite.
    walk: f32,
}

/// A door or a deck, as something that may come to join some areas.
struct Way {
    /// Its object's bit, and those of the objects that work it or that it works.
    bit: ObjectSet,
    partners: ObjectSet,
    object: ObjectId,
    bounds: Bounds,
    is_deck: bool,
    /// The most metres a second at which it can go.
    speed: f32,
    /// A door's two sides, or each room that a deck passes.
    ends: Vec<Areas>,
    /// All of those.
    areas: Areas,
}

pub(super) struct Course<'a> {
    explorer: &'a Explorer<'a>,
    player: ObjectRef<'a>,
    map: &'a Map,
    here: u32,
    /// Around where it is, or where it may have been waiting.
    start: Bounds,
    travel: &'a Travel,
    ways: Vec<Way>,
    /// The areas at the ends of each link.
    links: Vec<[u32; 2]>,
    sites: Vec<Site>,
    /// The objects whose sites are known.
    surveyed: ObjectSet,
}

/// The metres between two boxes, as seen from above.
fn distance(a: Bounds, b: Bounds) -> f32 {
    (a.min - b.max).max(b.min - a.max).max(Vec3::ZERO).xz().length()
}

fn point(at: Vec3) -> Bounds {
    Bounds::around(at, Vec3::ZERO)
}

fn grown(bounds: Bounds, margin: f32) -> Bounds {
    Bounds { min: bounds.min - margin, max: bounds.max + margin }
}

impl<'a> Course<'a> {
    pub fn new(
        explorer: &'a Explorer<'a>,
        player: ObjectRef<'a>,
        map: &'a Map,
        sources: &[StandId],
        travel: &'a Travel,
    ) -> Self {
        let (store, mechanisms) = (explorer.engine.store(), &explorer.rules.mechanisms);
        let way = |object: ObjectId, bounds, is_deck, ends: Vec<Areas>| {
            let bit = store.get(object).map_or(0, |owner| 1 << mechanisms.bit(owner));
            let speed = store.get(object).map_or(f32::INFINITY, |owner| explorer.top_speed(owner));
            Way {
                speed,
                bit,
                partners: mechanisms.partners(bit),
                object,
                bounds,
                is_deck,
                areas: ends.iter().flatten().copied().collect(),
                ends,
            }
        };
        let doors = map
            .barriers(&explorer.rules.atlas.doorways)
            .iter()
            .map(|door| way(door.object, door.bounds, false, door.sides.to_vec()));
        let decks = explorer.sweeps().filter(|&(owner, _)| explorer.has_deck(owner)).map(|(owner, bounds)| {
            let mut areas = map.areas_in(bounds);
            let room = |area: &u32| map.areas[*area as usize].room;
            areas.sort_by_key(room);
            way(owner.id, bounds, true, areas.chunk_by(|a, b| room(a) == room(b)).map(Areas::from).collect())
        });
        let start = sources.iter().map(|&stand| point(map.feet(stand))).reduce(Bounds::union);
        Self {
            explorer,
            player,
            map,
            here: map.stands[sources[0]].area,
            start: start.expect("a player stands somewhere"),
            travel,
            ways: doors.chain(decks).collect(),
            sites: Vec::new(),
            surveyed: 0,
            links: explorer.links(player, map).map(|(.., ends)| ends.map(|stand| map.stands[stand].area)).collect(),
        }
    }

    fn stride(&self) -> f32 {
        (self.map.gait.sprint_speed * self.explorer.engine.scene().rate.step_seconds()).max(1e-6)
    }

    fn point_site(&self, owner: ObjectRef<'_>, of: ObjectSet, at: Vec3) -> Option<Site> {
        let (map, gait) = (self.map, self.map.gait);
        let eye = |stand: StandId| {
            let feet = map.feet(stand);
            feet.with_y(at.y.clamp(feet.y + gait.eye.min(0.5), feet.y + gait.eye + gait.apex()))
        };
        let metres = |stand: StandId| self.travel.metres(stand).unwrap_or(f32::INFINITY);
        let mut stands: Vec<_> =
            map.stands_around(at, gait.range).filter(|&stand| eye(stand).distance(at) <= gait.range).collect();
        stands.sort_unstable_by(|&a, &b| metres(a).total_cmp(&metres(b)).then(a.cmp(&b)));
        let physics = self.explorer.physics().filter(|_| self.player.template.interactor.is_some());
        let mut site = Site { of, bounds: point(at), reach: gait.range, areas: Areas::new(), walk: f32::INFINITY };
        let (pair, last) = ([self.player.id, owner.id], Occluder::default());
        for &stand in &stands {
            let area = map.stands[stand].area;
            let is_hidden = || physics.is_some_and(|physics| physics.hides_again([eye(stand), at], pair, &last));
            if !site.areas.contains(&area) && !is_hidden() {
                site.areas.push(area);
                site.walk = site.walk.min(metres(stand));
            }
        }
        (!stands.is_empty()).then_some(site)
    }

    fn floor_site(&self, of: ObjectSet, bounds: Bounds, areas: Areas) -> Site {
        let (map, is_in) = (self.map, |stand: StandId| areas.contains(&self.map.stands[stand].area));
        let near = map.stands_in(grown(bounds, 2.0)).filter_map(|stand| Some((stand, self.travel.metres(stand)?)));
        let near = near.filter(|&(stand, _)| distance(point(map.feet(stand)), bounds) < 1.0);
        let walks = near.filter(|&(stand, _)| is_in(stand) || map.neighbours(stand).any(is_in));
        let walk = walks.map(|(_, metres)| metres).fold(f32::INFINITY, f32::min);
        Site { of, bounds, reach: 1.0, areas, walk }
    }

    fn survey(&mut self, owner: ObjectRef<'_>, of: ObjectSet) {
        let (map, store) = (self.map, self.explorer.engine.store());
        let (mut points, mut sites) = (Vec::<Vec3>::new(), Vec::new());
        let declared = owner.template.points.iter().map(|own| owner.point_position(own));
        for at in declared.chain(store.points(owner).into_iter().map(|(_, at)| at)) {
            points.extend(points.iter().all(|known| known.distance(at) > 0.7).then_some(at));
        }
        if !self.explorer.rules.dependencies.is_used_up(owner, store) {
            sites.extend(points.into_iter().filter_map(|at| self.point_site(owner, of, at)));
        }
        let areas_with = |test: &dyn Fn(&Label) -> bool| -> Areas {
            (0..).zip(&map.areas).filter(|(_, area)| test(&area.label)).map(|(index, _)| index).collect()
        };
        for (index, sensor) in (0..).zip(&map.sensors).filter(|(_, sensor)| sensor.object() == owner.id) {
            for bounds in sensor.bounds(store) {
                let felt = areas_with(&|label| label.sensors.contains(&index));
                let areas = if felt.is_empty() { map.areas_in(grown(bounds, 2.0)) } else { felt };
                sites.push(self.floor_site(of, bounds, areas));
            }
        }
        for area in areas_with(&|label| label.doorway == Some(owner.id)) {
            sites.push(self.floor_site(of, map.areas[area as usize].bounds, Areas::from_elem(area, 1)));
        }
        for way in self.ways.iter().filter(|way| way.object == owner.id) {
            sites.extend(way.ends.iter().map(|end| self.floor_site(of, way.bounds, end.clone())));
        }
        if self.explorer.footprint(owner) == Footprint::Changing && sites.is_empty() {
            // An open door that parts no floor.
            let sweep = self.explorer.sweeps().find(|(other, _)| other.id == owner.id);
            sites.extend(sweep.map(|(_, bounds)| self.floor_site(of, bounds, map.areas_in(bounds))));
        }
        self.sites.append(&mut sites);
    }

    /// Where one could get if all ways opened but those that `is_shut`, and without entering the region `without`.
    fn reach(&self, from: &[u32], is_shut: impl Fn(&Way) -> bool, without: Option<u32>) -> Reach {
        let ways = self.ways.iter().filter(|way| !is_shut(way)).map(|way| &way.areas[..]);
        let groups: Vec<_> = ways.chain(self.links.iter().map(|ends| &ends[..])).collect();
        let is_gone = |deck: NodeRef| self.ways.iter().any(|way| way.object == deck.object && is_shut(way));
        let is_own = |area: &Area| std::ptr::eq(area, &self.map.areas[self.here as usize]);
        let is_allowed =
            |area: &Area| Some(area.region) != without && (is_own(area) || !area.label.deck.is_some_and(is_gone));
        self.map.reach(from, &groups, is_allowed)
    }

    /// Whether there is another way between two of its ends, so that it may be a short cut to anywhere.
    fn is_loop(&self, way: &Way, open: &Reach) -> bool {
        let is_own =
            |deck: NodeRef| self.ways.iter().any(|other| other.object == deck.object && other.bit & way.partners != 0);
        let is_floor = |area: &u32| {
            let Area { label, stands, .. } = &self.map.areas[*area as usize];
            !label.deck.is_some_and(is_own) && !(way.is_deck && (label.doorway.is_some() || stands.len() <= 3))
        };
        let ends: Vec<_> = way.ends.iter().filter(|end| open.has_any(end) && end.iter().any(is_floor)).collect();
        let leads_to_another = |this: usize| {
            let reach = self.reach(ends[this], |other| other.bit & way.partners != 0, None);
            (0..ends.len()).any(|that| that != this && reach.has_any(ends[that]))
        };
        (way.is_deck && ends.len() == 1) || (0..ends.len()).any(leads_to_another)
    }

    /// The lead of going so many metres to a site. There is none unless that gains on a plain walk.
    fn lead_to(&self, site: &Site, metres: f32, race: &Race) -> Lead {
        let steps = (metres - site.reach).max(0.0) / self.stride();
        let own = Lead { direct: steps as Tick, any: steps as Tick };
        if steps + (GAIN as f32) < site.walk / self.stride() { race.lead(site.of).max(own) } else { Lead::NEVER }
    }

    /// Adds to a race the ways that lead to the sites of those who take part in it.
    pub fn extend(&mut self, race: &mut Race) {
        let (explorer, new) = (self.explorer, (race.direct | race.ways(Tick::MAX)) & !self.surveyed);
        self.surveyed |= new;
        for owner in explorer.relevant().filter(|owner| !explorer.rules.cast.names.contains(owner.name())) {
            let of = 1 << explorer.rules.mechanisms.bit(owner);
            if of & new != 0 {
                self.survey(owner, of);
            }
        }
        let reach = |is_shut: &dyn Fn(&Way) -> bool| self.reach(&[self.here], is_shut, None);
        let (open, afoot) = (reach(&|_| false), reach(&|way| way.is_deck));
        let direct = race.direct;
        for way in self.ways.iter().filter(|way| way.bit & direct == 0 && open.has_any(&way.areas)) {
            let (without, is_loop) = (reach(&|other| other.bit & way.partners != 0), self.is_loop(way, &open));
            for site in self.sites.iter().filter(|site| site.of & way.partners == 0) {
                // A door cannot shorten a ride, and a deck that takes part has sites of its own.
                let may_shorten = is_loop && (way.is_deck || afoot.has_any(&site.areas));
                if open.has_any(&site.areas) && (may_shorten || !without.has_any(&site.areas)) {
                    let metres = distance(self.start, way.bounds) + distance(way.bounds, site.bounds);
                    let heights = site.areas.iter().map(|&area| self.map.areas[area as usize].bounds);
                    let gap = heights
                        .map(|floor| (self.start.min - floor.max).max(floor.min - self.start.max).y)
                        .fold(f32::MAX, f32::min);
                    let metres = match way.is_deck {
                        true => metres + self.map.gait.sprint_speed * gap.max(0.0) / way.speed,
                        false => metres.max(distance(self.start, site.bounds)),
                    };
                    let lead = self.lead_to(site, metres, race);
                    race.add_ways(way.partners, lead.any);
                    if explorer.rules.mechanisms.needs(site.of) & explorer.facts.active != 0 {
                        race.far_lead = race.far_lead.min(lead.direct);
                    }
                }
            }
        }
        // What hides a point may be a shutter.
        for site in
            self.sites.iter().filter(|site| site.areas.is_empty() && site.of & race.direct != 0).collect::<Vec<_>>()
        {
            let near =
                self.map.movers_near(site.bounds.min, site.reach).filter_map(|id| explorer.engine.store().get(id));
            race.direct |= near.fold(0, |set, owner| {
                set | explorer.rules.mechanisms.partners(1 << explorer.rules.mechanisms.bit(owner))
            });
        }
    }

    /// The lead of going over from one stand to another, in another region.
    pub fn crossing(&self, [from, to]: [StandId; 2], race: &Race) -> Lead {
        let (there, area) = (point(self.map.feet(to)), [self.map.stands[to].area]);
        let region = self.map.areas[self.here as usize].region;
        let beyond = self.reach(&area, |way| way.is_deck && way.bit & race.direct != 0, Some(region));
        let is_ahead = |site: &&Site| site.walk.is_finite() || beyond.has_any(&site.areas);
        let metres = self.travel.metres(from).unwrap_or(f32::INFINITY) + distance(point(self.map.feet(from)), there);
        let lead = |site: &Site| self.lead_to(site, metres + distance(there, site.bounds), race);
        self.sites.iter().filter(is_ahead).map(lead).fold(Lead::NEVER, Lead::min)
    }
}
