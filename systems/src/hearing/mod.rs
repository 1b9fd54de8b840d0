//! Hearing: who is near enough to a noise. It uses nothing that a host's system cannot.

pub(crate) mod protocol;

use std::borrow::Cow;
use std::collections::BTreeSet;

use cuework_actors::protocol::ObjectId;
use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::protocol::EventKind;
use crate::system::{KeyCheck, Names, Notice, Object, Phase, System, SystemContext, Tags, World};
use protocol::HearingCommand;

/// Lets an object hear noises.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "write metres, such as 8, or a table with a `range` and `enter`")]
pub(crate) enum HearingKeys {
    /// Metres from its Root.
    Range(f32),
    Table {
        /// Metres from its Root.
        range: f32,
        /// Tags that run for each noise, with whoever made it as the instigator.
        #[serde(default)]
        enter: Tags,
    },
}

impl HearingKeys {
    pub(crate) fn range(&self) -> f32 {
        let (Self::Range(range) | Self::Table { range, .. }) = self;
        *range
    }
}

pub(crate) struct Hearing {
    listeners: BTreeSet<ObjectId>,
}

impl System for Hearing {
    const NAME: &'static str = "hearing";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = HearingKeys;
    type Command = HearingCommand;
    type Mail = ();
    type Event = EventKind;
    type State = ();
    type Saved = ();

    fn check_keys(keys: &mut HearingKeys, check: &mut KeyCheck<'_>) {
        check.require(keys.range() > 0.0, "range", "metres above 0");
        if let HearingKeys::Table { enter, .. } = keys {
            check.tags("enter", enter);
        }
    }

    fn open((): (), world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore((), world)
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> Cow<'_, ()> {
        Cow::Borrowed(&())
    }

    fn restore((): (), world: World<'_>) -> Self {
        Self { listeners: world.objects().filter(|object| object.keys::<Self>().is_some()).map(Object::id).collect() }
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(
        &mut self,
        HearingCommand::Noise(noise): HearingCommand,
        context: &mut SystemContext<'_>,
    ) -> Result<(), String> {
        let world = context.world();
        let maker = noise.object.as_ref().map(|name| world.named(name)).transpose()?;
        let position = noise
            .position
            .or(maker.map(Object::position))
            .ok_or("a noise needs a place; give it an `object` or a `position`")?;
        let loudness = Some(noise.loudness.unwrap_or(1.0) as f32)
            .filter(|&loudness| loudness >= 0.0)
            .ok_or("`loudness` cannot be negative")?;
        let others =
            self.listeners.iter().filter(|&&id| Some(id) != maker.map(Object::id)).filter_map(|&id| world.get(id));
        for (listener, keys) in others.filter_map(|listener| Some((listener, listener.keys::<Self>()?))) {
            if listener.is_enabled()
                && Vec3::from(listener.position()).distance(position.into()) <= keys.range() * loudness
            {
                let (object, other) = (listener.name().clone(), maker.map(|maker| maker.name().clone()));
                context.emit(EventKind::Heard { object, other, position: position.map(|part| part + 0.0) });
                if let HearingKeys::Table { enter, .. } = keys {
                    context.run_tags(listener, enter, maker.map(Object::id));
                }
            }
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice<'_>, _: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(object) => self.listeners.extend(object.keys::<Self>().map(|_| object.id())),
            Notice::Despawned(gone) => _ = self.listeners.remove(&gone.id),
            _ => {}
        }
    }

    fn has_turn(&self, _: Phase) -> bool {
        false
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "listeners": self.listeners.len() })
    }
}
