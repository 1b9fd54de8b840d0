//! The log of an embedded simulation.

use std::path::Path;

use cuework_actors::workers::ProcessBound;
use cuework_io::log::{Entry, LogBuffer};
use cuework_io::{Logging, Recorder};

use super::Simulation;
use crate::Error;

impl Simulation {
    /// Logs everything from now on to `path`, for `cuework replay`. It ends any earlier recording.
    ///
    /// It replaces only an older log, which comes back if this one cannot be written.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        self.begin_log(|this| Ok(Recorder::create(path.as_ref(), this.session.engine.scene(), this.threads > 1)?))
    }

    /// [`Simulation::record`] for a host that keeps its files itself. [`Simulation::take_log`] gives the bytes.
    pub fn record_in_memory(&mut self) -> Result<(), Error> {
        self.stop_recording()?;
        self.log = LogBuffer::default();
        self.begin_log(|this| Ok(Recorder::in_memory(&this.log, this.session.engine.scene())))
    }

    /// Takes what a log in memory has grown by since the last call. Joined, the pieces replay at any time, and have their index
    /// after [`Simulation::stop_recording`].
    pub fn take_log(&mut self) -> Result<Vec<u8>, Error> {
        self.check_process()?;
        self.write_log(true).map(|()| self.log.take())
    }

    fn begin_log(&mut self, create: impl FnOnce(&Self) -> Result<Recorder, Error>) -> Result<(), Error> {
        let start = if self.is_pristine { None } else { Some(Entry::Restore(self.tick(), self.save_bytes()?)) };
        let mut recorder = create(self)?;
        recorder.write(self.session.log_head().into_iter().chain(start).collect())?;
        self.session.set_logging(Logging::All);
        self.recorder = Some(ProcessBound::new(recorder));
        Ok(())
    }

    /// Finishes the log and waits for the disk. Dropping the simulation does too, but cannot report a failure.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.check_process()?;
        let Some(mut recorder) = self.recorder.take() else { return Ok(()) };
        let last = self.session.take_entries();
        self.session.set_logging(Logging::Off);
        Ok(recorder.finish(last)?)
    }

    /// Hands the log what has been noted, if that `is_due`. A failure ends the recording.
    pub(super) fn write_log(&mut self, is_due: bool) -> Result<(), Error> {
        let Some(recorder) = self.recorder.as_deref_mut() else { return Ok(()) };
        let written = if is_due { recorder.write(self.session.take_entries()) } else { recorder.check() };
        if written.is_err() { self.stop_recording() } else { Ok(()) }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // There is no one to tell of a failure.
        let _ = self.stop_recording();
    }
}
