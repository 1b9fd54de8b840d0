//! The editor's world, which stands at its start until it is played.

#![allow(clippy::disallowed_types, reason = "the clock only paces")]

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use cuework_actors::workers::Tuning;
use cuework_io::sound::Library;
use cuework_io::{Folder, Session, SoundSource, lock};
use cuework_systems::Engine;
use cuework_systems::protocol::Command;

use crate::dashboard::{Tap, TapChannel};

/// Steps that are due beyond these are dropped.
const MAX_STEPS: u32 = 8;

pub(super) struct Stage {
    session: Session,
    folder: PathBuf,
    pub line: Arc<TapChannel>,
    pub commands: Vec<Command>,
    then: Instant,
    /// The share of a step that is owed.
    owed: f64,
}

fn copy(start: &Engine) -> Engine {
    Engine::new(start.scene().clone(), start.snapshot(), Tuning::new(1))
}

fn sounds(folder: &std::path::Path) -> SoundSource {
    let library = Library::new(Folder(folder.to_owned()));
    SoundSource::Read(Box::new(move |path| library.fetch(path)))
}

impl Stage {
    pub fn new(start: &Engine, folder: PathBuf) -> Self {
        let (mut session, tap) = (Session::new(copy(start), sounds(&folder)), Tap::default());
        let line = tap.line.clone();
        lock(&line.control).is_paused = true;
        session.observe(Some(Box::new(tap)));
        session.pace(0);
        Self { session, folder, line, commands: Vec::new(), then: Instant::now(), owed: 0.0 }
    }

    /// Ends any play, and stands at `start`.
    pub fn stop(&mut self, start: &Engine) {
        lock(&self.line.control).is_paused = true;
        self.commands.clear();
        self.session.restart(copy(start), sounds(&self.folder));
    }

    /// Takes up an edited scene. A world that is being played goes on in it.
    pub fn follow(&mut self, start: &Engine) {
        match self.session.engine.tick() {
            0 => self.session.restart(copy(start), sounds(&self.folder)),
            _ => self.session.reload(start.scene().clone(), sounds(&self.folder), &mut Vec::new()),
        }
    }

    /// Takes the steps that are due.
    pub fn advance(&mut self) {
        let ((speed, asked), then) = (self.session.pace(MAX_STEPS), std::mem::replace(&mut self.then, Instant::now()));
        self.owed += (self.then - then).as_secs_f64() * speed * f64::from(self.session.engine.scene().rate.0);
        let due = (self.owed as u32).min(MAX_STEPS);
        self.owed = self.owed.fract();
        for _ in 0..asked + due {
            // The editor reloads by itself.
            self.commands.retain(|command| !matches!(command, Command::ReloadScene(_)));
            let stepped = self.session.step(&std::mem::take(&mut self.commands), &mut Vec::new());
            if !stepped.is_ok_and(|stepped| !stepped.is_at_break) {
                lock(&self.line.control).is_paused = true;
                break;
            }
        }
    }
}
