//! Stands in for the script system in a build without the `script` feature, where no scene with a script loads.

mod keys;
pub(crate) mod protocol;

use std::borrow::Cow;
use std::convert::Infallible;

use cuework_actors::scheduler::Scheduler;
use cuework_config::{Scene, ScriptDef};

use crate::Level;
use crate::script::keys::ScriptCheck;
use crate::system::{KeyCompiler, Names, SceneRef, System, SystemContext, World};

fn check_script(_: &ScriptDef) -> ScriptCheck {
    Err((None, "this build cannot run scripts".to_owned()))
}

pub(crate) fn appoint_judge(Level { callbacks: Callbacks, .. }: &Level, _: &mut Scheduler) {}

#[derive(Clone)]
pub(crate) struct Callbacks;

impl Callbacks {
    pub fn new(_: &Scene) -> Self {
        Self
    }
}

pub(crate) struct Scripts;

impl System for Scripts {
    const NAME: &'static str = "script";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = Infallible;
    type Mail = ();
    type Event = ();
    type State = ();
    type Saved = ();

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::ScriptKeys)
    }

    fn is_needed(_: SceneRef<'_>) -> bool {
        false
    }

    fn open((): (), world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore((), world)
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> Cow<'_, ()> {
        Cow::Borrowed(&())
    }

    fn restore((): (), _: World<'_>) -> Self {
        Self
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }
}
