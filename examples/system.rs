//! Health and damage, as a system from outside the crate.
//!
//! `cargo run --example system` plays a short scene. With arguments it is the `cuework` program with this system in it:
//! `cargo run --example system -- replay LOG --dashboard`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::process::ExitCode;

use cuework::command::Execute;
use cuework::system::{Names, Notice, Object, ObjectId, Phase, Step, SystemContext, World};
use cuework::view::ObjectView;
use cuework::{Command, Name, Scene, Simulation, System};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `[health]` in a scene.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Everything that is hurt and alive gains a point once in this many ticks.
    heal_every: std::num::NonZeroU64,
}

/// `health` in an object or a prefab.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// The points that it starts with.
    max: u32,
    /// A group of its own, which plays when it dies.
    on_death: Option<Name>,
}

/// What a host, a keyframe or a script can tell it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "cmd", rename_all = "snake_case")]
pub enum HealthCommand {
    /// Takes points from an object.
    Damage {
        /// Who is hurt.
        object: Name,
        /// How many points.
        amount: u32,
    },
    /// Gives an object all its points back, even if it is dead.
    Revive {
        /// Who is revived.
        object: Name,
    },
}

/// What it reports.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum HealthEvent {
    /// An object has lost points.
    Damaged {
        /// Who is hurt.
        object: Name,
        /// The points that it still has.
        left: u32,
    },
    /// An object has lost its last point.
    Died {
        /// Who is dead.
        object: Name,
    },
}

/// The points that each hurt object has lost. An ordered map, so that every run visits them alike.
pub struct Health(BTreeMap<ObjectId, u32>);

impl Health {
    /// The points that an object has, if it has health.
    fn points(&self, object: Object<'_>) -> Option<u32> {
        let lost = self.0.get(&object.id()).copied().unwrap_or(0);
        Some(object.keys::<Self>()?.max.saturating_sub(lost))
    }

    fn set_points(&mut self, object: Object<'_>, points: u32, context: &SystemContext<'_>) {
        match object.keys::<Self>().map_or(0, |keys| keys.max - points) {
            0 => self.0.remove(&object.id()),
            lost => self.0.insert(object.id(), lost),
        };
        context.trace_change(object, &points);
    }

    fn damage(&mut self, object: Object<'_>, keys: &Keys, amount: u32, context: &mut SystemContext<'_>) {
        let Some(points) = self.points(object).filter(|&points| points > 0) else { return };
        let (name, left) = (object.name(), points.saturating_sub(amount));
        self.set_points(object, left, context);
        context.emit(HealthEvent::Damaged { object: name.clone(), left });
        if left == 0 {
            context.emit(HealthEvent::Died { object: name.clone() });
            if let Some(group) = &keys.on_death {
                context.submit(Execute::new(name).action(group));
            }
        }
    }

    /// Those that are hurt and alive, each with its points.
    fn wounded<'a>(&self, world: World<'a>) -> Vec<(Object<'a>, u32)> {
        let hurt = self.0.keys().filter_map(|&id| world.get(id));
        hurt.filter_map(|object| Some((object, self.points(object).filter(|&points| points > 0)?))).collect()
    }
}

impl System for Health {
    const NAME: &'static str = "health";

    type Settings = Settings;
    type Keys = Keys;
    type Command = HealthCommand;
    type Mail = ();
    type Event = HealthEvent;
    type State = BTreeMap<ObjectId, u32>;
    type Saved = BTreeMap<String, u32>;

    fn open(saved: Self::Saved, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Self {
        let mut state = BTreeMap::new();
        for (name, lost) in saved {
            let object = world.named(&Name::new(&name)).ok();
            match object.and_then(|object| Some((object.id(), object.keys::<Self>()?))) {
                Some((id, keys)) => state.extend([(id, lost.min(keys.max))]),
                None => dropped(&name, "health".to_owned()),
            }
        }
        Self(state)
    }

    fn save(state: &Self::State, names: Names<'_>) -> Self::Saved {
        state.iter().filter_map(|(&id, &lost)| Some((names.object(id)?, lost))).collect()
    }

    fn state(&self) -> Cow<'_, Self::State> {
        Cow::Borrowed(&self.0)
    }

    fn restore(state: Self::State, _: World<'_>) -> Self {
        Self(state)
    }

    fn command(&mut self, command: HealthCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (HealthCommand::Damage { object: name, .. } | HealthCommand::Revive { object: name }) = &command;
        let object = context.world().named(name)?;
        let keys = object.keys::<Self>().ok_or_else(|| format!("`{name}` has no health; give it `health.max`"))?;
        match command {
            HealthCommand::Damage { amount, .. } => self.damage(object, keys, amount, context),
            HealthCommand::Revive { .. } => self.set_points(object, keys.max, context),
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice<'_>, _: &mut SystemContext<'_>) {
        if let Notice::Despawned(gone) = notice {
            self.0.remove(&gone.id);
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Report && !self.0.is_empty()
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        step.run(|context| {
            let settings = context.world().scene().settings::<Self>();
            if settings.is_some_and(|settings| context.tick() % settings.heal_every == 0) {
                for (object, points) in self.wounded(context.world()) {
                    self.set_points(object, points + 1, context);
                }
            }
        });
    }

    fn can_execute(&self, _: Object<'_>, _: &Name, instigator: Option<Object<'_>>) -> Result<(), String> {
        match instigator.filter(|&instigator| self.points(instigator) == Some(0)) {
            Some(dead) => Err(format!("{} is dead", dead.name())),
            None => Ok(()),
        }
    }

    fn describe(&self, object: Object<'_>, view: &mut ObjectView, _: World<'_>) {
        if let Some(points) = self.points(object) {
            view.systems.insert(Self::NAME.into(), points.into());
        }
    }

    fn is_settled(&self, world: World<'_>) -> bool {
        world.scene().settings::<Self>().is_none() || self.wounded(world).is_empty()
    }
}

/// A trap that hurts a knight, and a gate that he can open while he lives.
pub const SCENE: &str = r#"
health.heal_every = 60

[objects.knight]
health = { max = 10, on_death = "Fall" }
states.Down.rotation = [90, 0, 0]
groups.Fall.actions.Tip.keyframes = [{ time = 0.5, state = "Down" }]

[objects.trap]
states.Out.position = [0, 0.5, 0]
groups.Spring.actions.Stab.keyframes = [
    { time = 0.1, state = "Out", commands = [{ cmd = "damage", object = "knight", amount = 6 }] },
    { time = 0.2, state = "@Zero" },
]

[objects.gate]
states.Up.position = [0, 3, 0]
groups.Raise.actions.Slide.keyframes = [{ time = 1, state = "Up" }]
"#;

fn play() -> Result<(), Box<dyn std::error::Error>> {
    let mut simulation = Simulation::new(&Scene::from_text(SCENE)?, 1);
    for tick in 0..90 {
        match tick {
            0 => simulation.submit(Execute::new("trap").action("Spring")),
            20 => simulation.submit(Command::from_data(&HealthCommand::Damage { object: "knight".into(), amount: 9 })?),
            70 => simulation.submit(Execute::new("gate").action("Raise").instigator("knight")),
            _ => {}
        }
        simulation.step()?;
        for event in simulation.events() {
            println!("{}", serde_json::to_string(&event)?);
        }
    }
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    cuework::register::<Health>()?;
    if std::env::args().len() > 1 {
        return Ok(cuework::cli::main());
    }
    play().map(|()| ExitCode::SUCCESS)
}
