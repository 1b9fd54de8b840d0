//! Who makes the moves, and how each gets about.

use cuework_actors::protocol::hash_of;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::Interactor;
use cuework_config::{Name, Template, TemplateId};
use serde::Serialize;

use crate::Engine;
use crate::input::{ControllerDef, Input, own_object};
use crate::navigation::AgentKeys;
use crate::physics::{Character, Figure, is_hosted};
use crate::protocol::Command;
use crate::protocol::commands::Join;

/// The most players that a search takes.
pub const MAX_PLAYERS: usize = 8;
/// Metres a second, for a player that has neither a controller nor an agent to say.
const USUAL_SPEED: f32 = 4.0;

/// Those who play.
#[derive(Default)]
pub(super) struct Cast {
    pub names: Vec<Name>,
    pub templates: Vec<TemplateId>,
    /// What seats those who have no controller of their own yet.
    pub joins: Vec<Command>,
}

impl Cast {
    /// Chooses `count` players, or by default as many as the scene declares.
    pub fn new(engine: &Engine, count: Option<usize>) -> Result<Self, String> {
        let (store, input) = (engine.store(), engine.world().system::<Input>());
        let (scene, mut cast) = (store.scene(), Self::default());
        let named = scene.exploration.player.as_ref().and_then(|name| store.named(name));
        let controlled = store.objects().filter(|owner| owner.template.is_controlled);
        let mut listed: Vec<_> = named
            .into_iter()
            .chain(controlled.filter(|owner| named.is_none_or(|named| named.id != owner.id)))
            .collect();
        let usual = if named.is_some() { 1 } else { listed.len().max(1) };
        if scene.players.is_none() && listed.iter().all(|owner| !owner.template.is_controlled) {
            let others = store
                .objects()
                .filter(|owner| owner.template.interactor.is_some() && named.is_none_or(|named| named.id != owner.id));
            listed.extend(others.collect::<Vec<_>>());
        }
        if listed.is_empty() && scene.players.is_none() {
            listed.extend(store.named(&"player".into()));
        }
        let wanted = count.unwrap_or(usual);
        if wanted > MAX_PLAYERS {
            return Err(format!(
                "`explore` takes at most {MAX_PLAYERS} players, and not {wanted}; give a smaller number to --players"
            ));
        }
        listed.truncate(wanted);
        let mut taken: Vec<_> = store.objects().filter_map(|owner| input?.player_of(owner.id)).collect();
        let mut seat = || {
            let free = (0..=u8::MAX).find(|number| !taken.contains(number)).unwrap_or_default();
            taken.push(free);
            free
        };
        for owner in &listed {
            if owner.template.is_controlled && input.and_then(|input| input.player_of(owner.id)).is_none() {
                cast.joins.push(Join::new(i64::from(seat()), owner.name().clone()).into());
            }
            cast.names.push(owner.name().clone());
            cast.templates.push(owner.template_id());
        }
        let prefab =
            scene.players.as_ref().and_then(|def| Some((&def.prefab, scene.prefabs.get(&def.prefab)?.as_ref().ok()?)));
        while let Some((name, prefab)) = prefab.filter(|_| cast.names.len() < wanted) {
            let number = seat();
            debug_assert!(own_object(store, number).is_none(), "nobody has joined before the first step");
            cast.joins.push(Join::new(i64::from(number), "").into());
            cast.names.push(format!("{name}{number}").into());
            cast.templates.push(prefab.template);
        }
        if count.is_some_and(|count| count > cast.names.len()) {
            let found = cast.names.len();
            return Err(format!(
                "--players is {wanted}, but the scene has objects for {found}; give more objects a `controller`, or declare `players`"
            ));
        }
        Ok(cast)
    }

    /// The player at a position, unless it has been despawned or left in another level.
    pub fn get<'a>(&self, store: &'a ActorStore, who: usize) -> Option<ObjectRef<'a>> {
        store.named(&self.names[who])
    }
}

/// What moves a player.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) enum Drive {
    /// Its controller, by input.
    Input,
    /// `set_velocity`, for a character that has no controller.
    Velocity,
    /// `teleport`, in small steps.
    Teleport,
}

/// How a player gets about.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Gait {
    pub drive: Drive,
    /// Nothing for one that glides through everything.
    pub figure: Option<Figure>,
    pub needs_floor: bool,
    pub speed: f32,
    pub sprint_speed: f32,
    pub crouch_speed: f32,
    /// 0 if it cannot jump.
    pub jump_speed: f32,
    pub gravity: f32,
    /// The height of its eye.
    pub eye: f32,
    /// How far it reaches, which is 0 for a controller with no interactor.
    pub range: f32,
}

impl Gait {
    pub fn of(engine: &Engine, player: ObjectRef<'_>) -> Self {
        let template: &Template = player.template;
        let (character, def) = (template.keys::<Character>(), template.keys::<ControllerDef>());
        let input = engine.world().system::<Input>().zip(def);
        let bound = |action: fn(&ControllerDef) -> Option<usize>| {
            input.filter(|(input, def)| input.bindings(engine.store(), player).has(action(def))).map(|(_, def)| def)
        };
        let usual_speed = template.keys::<AgentKeys>().map_or(USUAL_SPEED, |agent| agent.speed);
        let speed = if def.is_some() {
            bound(|def| def.walk[1]).or(bound(|def| def.walk[0])).map_or(0.0, |def| def.speed)
        } else {
            usual_speed
        };
        let eye = template.interactor.as_ref().map_or(0.0, |spec| spec.eye[1]);
        let figure = character.map(|spec| Figure {
            radius: spec.radius + 0.9 * spec.skin_width,
            height: spec.height,
            low_height: bound(|def| def.crouch).map(|_| spec.stature(true)),
            step: spec.step_height,
            least_up: libm::cosf(spec.slope_limit.to_radians()) - 1e-4,
        });
        // One that the host moves is taken to be a small ball at its eye.
        let ball = Figure {
            radius: 0.15,
            height: eye.max(0.25) + 0.15,
            low_height: None,
            step: eye.max(0.25) - 0.15,
            least_up: 1.0,
        };
        let is_walked = character.is_some() && !is_hosted(template);
        Self {
            drive: if def.is_some() {
                Drive::Input
            } else if is_walked {
                Drive::Velocity
            } else {
                Drive::Teleport
            },
            figure: figure.or(def.is_none().then_some(ball)),
            needs_floor: character.is_some(),
            speed,
            sprint_speed: bound(|def| def.sprint)
                .filter(|_| speed > 0.0)
                .map_or(speed, |def| def.sprint_speed.max(speed)),
            crouch_speed: def.map_or(speed, |def| def.crouch_speed),
            jump_speed: bound(|def| def.jump).filter(|_| is_walked).map_or(0.0, |def| def.jump_speed),
            gravity: character.map_or(0.0, |spec| spec.gravity),
            eye,
            range: template
                .interactor
                .as_ref()
                .map_or(if def.is_some() { 0.0 } else { Interactor::default().range }, |spec| spec.range),
        }
    }

    /// How high it jumps.
    pub fn apex(&self) -> f32 {
        if self.jump_speed > 0.0 { (self.jump_speed * self.jump_speed / (2.0 * self.gravity)).min(100.0) } else { 0.0 }
    }

    pub fn hash(&self) -> u64 {
        hash_of(self)
    }
}
