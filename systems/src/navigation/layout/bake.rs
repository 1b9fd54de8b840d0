//! Bakes the map of a scene as it is declared, and finds what is wrong with that.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::scheduler::Scheduler;
use cuework_actors::snapshot::Snapshot;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_actors::workers::Tuning;
use cuework_config::limits::{MAX_AGENT_CELLS, MAX_AGENT_SIZES, MAX_FAULTS};
use cuework_config::{Code, Faults, NodeIndex, Problem, Scene, Template, TemplateId};
use cuework_navmesh::{Label, MAX_TILES, Map, Part, Profile, Tiling};

use super::items::{self, Placed, Role, anchor, label, owner_of};
use crate::navigation::keys::{AgentKeys, CarrierDef, Links, NavmeshDef, NavmeshSettings, SizeSpan};
use crate::physics::{Character, Solid};

/// An agent that is narrower than this share of the usual one gets cells of half the size.
const FINE_BELOW: f32 = 0.75;

/// A scene's map before its first step. Every simulation of the scene shares it.
pub(crate) struct BakedMap {
    pub(in crate::navigation) map: Arc<Map>,
    pub(super) placed: BTreeMap<Label, Placed>,
    /// For each template, the number of its agents' mesh.
    sizes: Vec<u8>,
    pub(in crate::navigation) settings: NavmeshSettings,
}

fn profile(settings: &NavmeshSettings, agent: Option<(&AgentKeys, Option<&Character>)>) -> Profile {
    let (keys, character) = (agent.map(|(keys, _)| keys), agent.and_then(|(_, character)| character));
    let radius = keys
        .and_then(|keys| keys.radius)
        .unwrap_or(settings.agent_radius.max(character.map_or(0.0, |character| character.radius)));
    let limit = |given: Option<f32>, own: Option<f32>, usual: f32| {
        given.into_iter().chain(own).reduce(f32::min).unwrap_or(usual)
    };
    Profile {
        radius,
        height: keys
            .and_then(|keys| keys.height)
            .unwrap_or(settings.agent_height.max(character.map_or(0.0, |character| character.height))),
        climb: limit(settings.agent_climb, character.map(|character| character.step_height), 0.4),
        slope: limit(settings.max_slope, character.map(|character| character.slope_limit), 45.0),
        cell_height: settings.cell_height,
        is_fine: radius < FINE_BELOW * settings.agent_radius,
    }
}

impl NavmeshDef {
    /// An error about the navmesh as a whole.
    fn fault(&self, message: &str, help: &str) -> Faults {
        let mut faults = self.place.clone();
        for fault in &mut faults.listed {
            (fault.message, fault.help) = (message.to_owned(), help.to_owned());
        }
        faults
    }

    /// The sizes of agent, the usual one first, and the number of each template's.
    fn profiles(&self, scene: &Scene) -> Result<(Vec<Profile>, Vec<u8>), Faults> {
        let is_too_wide = |profile: &Profile| profile.radius / self.settings.cell_size > MAX_AGENT_CELLS;
        let too_wide = "an agent can be at most 127 cells in radius";
        let (mut profiles, mut sizes) = (vec![profile(&self.settings, None)], Vec::new());
        if is_too_wide(&profiles[0]) {
            return Err(self.fault(too_wide, "raise `cell_size`"));
        }
        for template in scene.templates.iter() {
            let own = profile(&self.settings, template.keys::<AgentKeys>().map(|keys| (keys, template.keys())));
            let known = profiles.iter().position(|other| *other == own);
            let is_one_too_many = known.is_none() && profiles.len() == MAX_AGENT_SIZES;
            if let Some(&SizeSpan(span)) = template.keys().filter(|_| is_one_too_many || is_too_wide(&own)) {
                let (message, help) = match is_one_too_many {
                    true => {
                        ("agents can have at most 16 sizes, since each has a navmesh", "give it the size of another")
                    }
                    false => (too_wide, "raise the navmesh's `cell_size`"),
                };
                return Err(Faults::locate(
                    vec![Problem::new(Code::BadValue, span, message).help(help)],
                    false,
                    &self.sources,
                ));
            }
            sizes.push(known.or((is_one_too_many || is_too_wide(&own)).then_some(0)).unwrap_or_else(|| {
                profiles.push(own);
                profiles.len() - 1
            }) as u8);
        }
        Ok((profiles, sizes))
    }
}

/// Whether a floor can come where there is none at first, other than a carrier's deck.
fn can_gain_floors(store: &ActorStore) -> bool {
    let has_collider = |template: &Template| {
        template.node_indices().any(|node| {
            template.node(node).keys::<Solid>().is_some_and(Solid::meets_characters) && !template.is_loose(node)
        })
    };
    let comes_later = |owner: ObjectRef<'_>, node: NodeIndex| {
        items::role(store, owner, node).is_some_and(|role| role != Role::Fixed || !owner.is_enabled(node))
    };
    let mut others = store.objects().filter(|owner| owner.template.keys::<CarrierDef>().is_none());
    store.scene().prefabs.values().flatten().any(|prefab| has_collider(store.scene().template(prefab.template)))
        || others.any(|owner| owner.template.node_indices().any(|node| comes_later(owner, node)))
}

/// The ends of links and the landings that are on none of the meshes.
fn stray_ends(store: &ActorStore, map: &Map) -> Vec<Problem> {
    let mut problems = Vec::new();
    for owner in store.objects().filter(|owner| owner.template.has_ways) {
        let links = owner.template.keys::<Links>().into_iter().flat_map(|links| &links.0);
        let ends = links.flat_map(|(name, link)| link.ends.map(|end| (end, Some(name))));
        let stops = owner.template.keys::<CarrierDef>().into_iter().flat_map(|carrier| &carrier.stops);
        for (end, link) in ends.chain(stops.map(|stop| (stop.landing, None))) {
            let point = anchor(owner).point(end.point);
            if problems.len() <= MAX_FAULTS && map.meshes.iter().all(|mesh| mesh.end_spot(point).is_none()) {
                let what = link.map_or("a landing".to_owned(), |name| format!("an end of the link `{name}`"));
                let message = format!("{what} of `{}` is off the navmesh, at {point:.2} in the world", owner.name());
                let help = "put it within 1 m of a floor that an agent can stand on; it is measured in Root's space";
                problems.push(Problem::new(Code::BadValue, end.span, message).help(help));
            }
        }
    }
    problems
}

impl BakedMap {
    /// Gives the map with its warnings.
    pub fn new(scene: &Arc<Scene>, def: &NavmeshDef) -> Result<(Self, Faults), Faults> {
        let _span = tracing::debug_span!("bake").entered();
        let scheduler = Scheduler::new(scene.clone(), Snapshot::initial(scene), Tuning::new(1));
        let (store, settings, (profiles, sizes)) = (scheduler.store(), def.settings.clone(), def.profiles(scene)?);
        let mut placed = BTreeMap::new();
        for owner in store.objects() {
            placed.extend(
                items::parts(owner.template)
                    .filter_map(|part| Some((label(owner.id, part), items::placed(store, owner, part)?))),
            );
        }
        let mut map = Map::new(Tiling::new(settings.cell_size), &profiles);
        let is_scenery =
            |label: &Label, part: &Placed| part.role == Role::Fixed && matches!(label.part, Part::Collider(_));
        // Scenery comes first, since only that is refused for its size.
        for is_first in [true, false] {
            for (&label, part) in placed.iter().filter(|(label, part)| is_scenery(label, part) == is_first) {
                let fits =
                    items::item(scene, &settings, label.part, part).is_none_or(|item| map.insert(label, item).is_ok());
                if is_first && (!fits || map.tile_count() > MAX_TILES) {
                    let name = store.get(owner_of(label)).map_or("", |owner| owner.name().as_str());
                    let message = format!(
                        "with `{name}`, the navmesh would have over {MAX_TILES} tiles of 64 by 64 cells, which is too many"
                    );
                    return Err(def.fault(&message, "raise `cell_size`, or make the level's colliders smaller"));
                }
            }
        }
        map.update();
        map.freeze();

        let (is_empty, strays) =
            (map.meshes.iter().all(|mesh| mesh.polygons().next().is_none()), stray_ends(store, &map));
        // A floor that is spawned or slides out may yet put these right.
        let is_final = (is_empty || !strays.is_empty()) && !can_gain_floors(store);
        if is_final && is_empty {
            return Err(match placed.keys().any(|label| matches!(label.part, Part::Collider(_))) {
                true => def.fault(
                    "the navmesh is empty: there is nowhere for an agent to stand",
                    "lower `agent_radius` or `agent_height`, raise `max_slope`, or check that the floor's faces point up",
                ),
                false => def.fault(
                    "the navmesh is empty: the scene has no static collider",
                    "give the floor a `collider`; triggers, and what a body moves, are left out",
                ),
            });
        }
        let strays = Faults::locate(strays, !is_final, &def.sources);
        if is_final { Err(strays) } else { Ok((Self { map: Arc::new(map), placed, sizes, settings }, strays)) }
    }

    /// The number of the mesh that the agents of a template walk on.
    pub(in crate::navigation) fn size_of(&self, template: TemplateId) -> usize {
        self.sizes[template.get()].into()
    }
}
