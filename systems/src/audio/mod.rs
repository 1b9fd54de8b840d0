//! The audio actor. It owns the voices, and a mixer only renders what it says of them.

mod acoustics;
mod commands;
mod falloff;
mod hearing;
mod keys;
mod portable;
pub(crate) mod protocol;
pub(crate) mod replies;
mod state;
#[cfg(test)]
mod tests;
mod voices;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuework_actors::protocol::{ObjectId, SoundMail, hash_of};
use cuework_actors::store::ActorStore;
use cuework_config::Time;
use cuework_config::asset::Sound;
use cuework_config::command::Query;

use crate::Ongoing;
use crate::protocol::{EventKind, Reply};
use crate::state::Names;
use crate::sustaining::Sustaining;
use crate::system::{Answer, KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use keys::ListenerDef;
use portable::Portable;
use protocol::AudioCommand;
use state::{State, Voice};
use voices::voice_of;

pub use acoustics::Reverb;
pub use hearing::Sounding;

/// The files that commands have named, each decoded or with the reason why it could not be.
pub type SoundCache = BTreeMap<Arc<str>, Result<Arc<Sound>, String>>;

pub(crate) struct Audio {
    state: State,
    listeners: BTreeSet<ObjectId>,
    /// The zones that have a reverb.
    rooms: BTreeSet<ObjectId>,
    sustaining: Sustaining,
    /// The voices that reached their ends in the last step, which a mixer has yet to play out.
    spent: Vec<Voice>,
}

/// A file of the scene, or one that was supplied since.
pub(crate) fn find_sound<'a>(path: &str, world: World<'a>) -> Result<&'a Arc<Sound>, String> {
    match (world.store.scene().sounds.get(path), world.systems.sounds.get(path)) {
        (Some(sound), _) | (_, Some(Ok(sound))) => Ok(sound),
        (_, Some(Err(flaw))) => Err(flaw.clone()),
        (None, None) => Err(format!("the sound `{path}` has not been read; list it in the scene's `sounds`")),
    }
}

/// The objects that have keys which compile to a `T`.
fn objects_with<T: std::any::Any>(store: &ActorStore) -> BTreeSet<ObjectId> {
    let has_any = store.scene().templates.iter().any(|template| template.keys::<T>().is_some());
    let objects = has_any.then(|| store.objects()).into_iter().flatten();
    objects.filter(|owner| owner.template.keys::<T>().is_some()).map(|owner| owner.id).collect()
}

impl Audio {
    fn new(store: &ActorStore, state: State) -> Self {
        Self {
            state,
            sustaining: Sustaining::new(store),
            listeners: objects_with::<ListenerDef>(store),
            rooms: objects_with::<Reverb>(store),
            spent: Vec::new(),
        }
    }

    /// The files of its voices.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<str>> {
        self.state.voices.iter().map(|voice| &voice.sound)
    }

    /// A `state_dropped` event for each voice whose file cannot be used.
    pub fn lost<'a>(&'a self, world: World<'a>) -> impl Iterator<Item = EventKind> {
        self.state.voices.iter().filter(move |voice| find_sound(&voice.sound, world).is_err()).map(|voice| {
            let object = voice.object.as_ref().unwrap_or(&voice.name);
            EventKind::StateDropped { object: object.clone(), what: format!("sound {}", voice.sound) }
        })
    }

    fn is_used(&self) -> bool {
        !(self.state.voices.is_empty()
            && self.state.waiting.is_empty()
            && self.state.hushed.is_empty()
            && self.spent.is_empty())
    }
}

impl System for Audio {
    const NAME: &'static str = "audio";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = AudioCommand;
    type Mail = SoundMail;
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::AudioKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        !scene.sounds.is_empty() || !scene.buses.is_empty()
    }

    fn open(saved: Portable, world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        saved.open(world.store)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn admit(&mut self, arrivals: Portable, _: Names<'_>, world: World<'_>) -> Result<(), String> {
        self.state.buses = arrivals.volumes(world.store.scene());
        Ok(())
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self::new(world.store, state)
    }

    fn digest(&self) -> u64 {
        let State { voices, buses, waiting, hushed } = &self.state;
        let is_empty = voices.is_empty() && buses.is_empty() && waiting.is_empty() && hushed.is_empty();
        if is_empty { 0 } else { hash_of(&self.state) }
    }

    fn command(&mut self, command: AudioCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context)
    }

    fn mail(&mut self, object: ObjectId, mail: SoundMail, context: &mut SystemContext<'_>) {
        let (state, key, action) = match mail {
            SoundMail::Sound { state, key, action } => (state, key, action),
            SoundMail::Sustain => return self.sustaining.insert(object),
        };
        if let Some(owner) = context.store.get(object)
            && let Some(effects) = &owner.template.states[state.get()].effects
            && let Some((def, offset)) = &effects.trigger
        {
            let delay = Some(*offset).filter(|&offset| offset > Time::ZERO);
            // With no voice to spare, the sound is not heard.
            let _ =
                self.start(voice_of(owner, &key, &action), def, Some(owner), context, |voice| voice.play.delay = delay);
        }
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => {
                self.listeners.extend(owner.template.keys::<ListenerDef>().map(|_| owner.id));
                self.rooms.extend(owner.template.keys::<Reverb>().map(|_| owner.id));
                self.start_own(owner, context);
            }
            Notice::Despawned(gone) => {
                self.listeners.remove(&gone.id);
                self.rooms.remove(&gone.id);
            }
            Notice::Teleported(_) | Notice::Reparented(_) => {}
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        match phase {
            Phase::Prepare => self.is_used(),
            Phase::Report => self.is_used() || !self.sustaining.is_empty(),
            _ => false,
        }
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        if phase == Phase::Prepare {
            return step.run(|context| self.begin_step(context));
        }
        let _span = tracing::debug_span!("audio").entered();
        step.run(|context| self.finish(context));
    }

    fn query(&self, _: &Query, world: World<'_>) -> Answer {
        Ok(Reply::Audio(self.view(world, None)))
    }

    fn is_settled(&self, _: World<'_>) -> bool {
        self.state.voices.iter().all(|voice| voice.play.loops && voice.play.leaving.is_none())
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.state.voices.iter().any(|voice| voice.play.delay.is_none())
    }

    fn ongoing(&self, _: World<'_>) -> Vec<Ongoing> {
        let begun = self.state.voices.iter().filter(|voice| voice.play.delay.is_none());
        begun.map(|voice| [true, false].map(|is_start| voice.event(is_start))).collect()
    }
}
