//! What the unit tests of the systems share: a world from text, and the contract that each system must keep.

use std::io;
use std::sync::Arc;

use cuework_actors::workers::Tuning;
use cuework_config::asset::{Model, Sound};
use cuework_config::{Assets, ReadBeside};
use serde_json::{Value, json};

use super::{System, SystemVocabulary};
use crate::{Engine, Level, Portable, State};

/// Files by their names. Any sound is a second of silence.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Assets for Files<'_> {
    fn read(&self, path: &str) -> io::Result<Arc<[u8]>> {
        let found = self.0.iter().find(|(name, _)| *name == path);
        found.map(|(_, text)| text.as_bytes().into()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn identify(&self, path: &str) -> String {
        path.to_owned()
    }

    fn display(&self, path: &str) -> String {
        path.to_owned()
    }

    fn decode_model(&self, _: &str, _: &[u8], _: &mut ReadBeside<'_>) -> Result<Model, String> {
        Err("these tests read no models".to_owned())
    }

    fn decode_sound(&self, _: Arc<[u8]>) -> Result<Sound, String> {
        Ok(Sound { rate: 600, channels: 1, samples: [0.0; 600].into() })
    }

    fn check_image(&self, _: &[u8]) -> Result<(), String> {
        Ok(())
    }
}

pub(crate) struct TestWorld(Engine);

impl TestWorld {
    /// A world of the text `scene`, which may name `files`.
    pub fn new(scene: &str, files: &[(&str, &str)]) -> Self {
        let files = [&[("scene.toml", scene)], files].concat();
        let scene = cuework_config::compile("scene.toml", &Files(&files), &SystemVocabulary::default());
        let level = scene.and_then(Level::new).unwrap_or_else(|faults| panic!("{faults}"));
        Self(Engine::new(level.clone(), State::initial(&level), Tuning::new(1)))
    }

    /// Gives `commands` to the first of `steps` steps, and gives the events of them all.
    pub fn run(&mut self, commands: &[Value], steps: u32) -> Vec<Value> {
        let mut commands: Vec<_> = commands.iter().map(|command| command.to_string().parse().unwrap()).collect();
        let mut events = Vec::new();
        for _ in 0..steps {
            self.0.step(&std::mem::take(&mut commands), &mut events).unwrap();
        }
        events.iter().map(|event| json!(event)).collect()
    }

    pub fn query(&self, object: &str) -> Value {
        json!(self.0.view(self.0.store().require(&object.into()).unwrap()))
    }

    fn has<S: System>(&self) -> bool {
        self.0.systems().iter().any(|(name, _)| *name == S::NAME)
    }

    /// Checks that `S` is at work here and not in an empty scene, and that both forms of its state hold all of it.
    pub fn assert_resumes<S: System>(&mut self) {
        assert!(self.has::<S>() && !Self::new("[objects.crate]", &[]).has::<S>());
        let (level, state) = (self.0.scene().clone(), self.0.snapshot());
        let resume = |state| Self(Engine::new(level.clone(), state, Tuning::new(1)));
        let by_name = |state: &State| Portable::new(state, &level);

        let (reopened, loss) = Portable::decode(&by_name(&state).encode()).unwrap().open(&level);
        assert!(loss.is_empty());
        let part = |state: &State| by_name(state).to_json()["systems"][S::NAME].clone();
        assert_eq!(part(&resume(reopened).0.snapshot()), part(&state));

        let mut copy = resume(State::decode(&state.encode()).unwrap());
        assert_eq!(copy.run(&[], 90), self.run(&[], 90));
        assert_eq!(copy.0.digests(), self.0.digests());
    }
}

/// The ticks of the events of one kind.
pub(crate) fn ticks_of(kind: &str, events: &[Value]) -> Vec<u64> {
    events.iter().filter(|event| event["event"] == kind).map(|event| event["tick"].as_u64().unwrap()).collect()
}
