//! Steps a frame source by the clock, and sends its sound and events where they go.

use std::time::{Duration, Instant};

use crate::net::Figures;
use crate::{Command, Simulation};
use cuework_actors::protocol::DrawList;
use cuework_config::limits::MAX_CATCH_UP_SECONDS;
use cuework_io::Replay;
use cuework_io::sound::{Mixer, Speaker, Track};

use super::Arguments;
use crate::cli::frames::{FrameSource, Source};
use crate::cli::output::Report;
use crate::cli::{Outcome, Stop, overwrite, remark};

/// What a frame source's steps are taken by. Of a served world, those that are confirmed.
enum Runner<'a> {
    Simulation(&'a mut Simulation),
    Replay(&'a mut Replay),
}

impl Source {
    fn runner(&mut self) -> Runner<'_> {
        match self {
            Self::Live(simulation, _) => Runner::Simulation(simulation),
            Self::Served(remote) => Runner::Simulation(remote.predictor.confirmed()),
            Self::Log(replay) => Runner::Replay(replay),
        }
    }
}

pub struct Show {
    frames: FrameSource,
    /// Of the last two ticks.
    pub latest: [DrawList; 2],
    pub is_paused: bool,
    pub has_ended: bool,
    steps_left: Option<u64>,
    clock: Instant,
    /// The share of a step that has passed since the last one.
    owed: f64,
    report: Report,
    /// For a log. A simulation has its own.
    mixer: Mixer,
    speaker: Option<Speaker>,
    track: Option<Track>,
}

impl Show {
    pub fn begin(
        Arguments { record, output, ticks, mute, .. }: &Arguments,
        mut frames: FrameSource,
    ) -> Result<Self, Stop> {
        overwrite::refuse(record.as_ref(), &frames.inputs)?;
        overwrite::refuse(output.audio.as_ref(), frames.inputs.iter().chain(record))?;
        // Before the log, which takes the place of an older one as soon as it has begun.
        let track = output.audio.as_deref().map(Track::create).transpose()?;
        match frames.source.runner() {
            Runner::Simulation(simulation) => {
                record.iter().try_for_each(|log| simulation.record(log))?;
                output.action_ticks.iter().for_each(|objects| simulation.subscribe_action_ticks(objects, true));
                // What sounded before `--from` is not played.
                while simulation.mix(&mut [0.0; 4_096]) > 0 {}
            }
            Runner::Replay(_) if record.is_some() => {
                return Err(Stop::BadInput(
                    "error: a log cannot be recorded again\n = help: leave out --record".to_owned(),
                ));
            }
            Runner::Replay(replay) => output
                .action_ticks
                .iter()
                .for_each(|objects| replay.session.engine.subscribe(&objects.as_str().into(), true)),
        }
        if let Source::Served(remote) = &mut frames.source {
            output.action_ticks.iter().for_each(|objects| remote.predictor.subscribe_action_ticks(objects, true));
        }
        let frame = frames.frame()?;
        let help = "install an ALSA plug-in for your sound server, such as `pipewire-alsa` or `libasound2-plugins`, or give --mute";
        let warn = |why: &String| remark(format_args!("warning: playing with no sound device: {why}\n = help: {help}"));
        Ok(Self {
            frames,
            speaker: (!mute).then(|| Speaker::open(frame.scene.rate.0).inspect_err(warn).ok()).flatten(),
            track,
            latest: [frame.clone(), frame],
            is_paused: false,
            has_ended: false,
            steps_left: *ticks,
            clock: Instant::now(),
            owed: 0.0,
            report: Report::new(output, *ticks),
            mixer: Mixer::default(),
        })
    }

    pub fn is_log(&self) -> bool {
        matches!(self.frames.source, Source::Log(_))
    }

    /// Whether `--ticks` has run out.
    pub fn is_over(&self) -> bool {
        self.steps_left.is_some_and(|left| left == 0 || self.has_ended)
    }

    /// A log ignores it.
    pub fn submit(&mut self, command: Command) {
        match &mut self.frames.source {
            Source::Live(simulation, _) => simulation.submit(command),
            Source::Served(remote) => remote.submit(command),
            Source::Log(_) => {}
        }
    }

    /// For a served world: its figures, and whether it has the server's state.
    pub fn link(&self) -> Option<(Figures, bool)> {
        let Source::Served(remote) = &self.frames.source else { return None };
        Some((remote.predictor.figures(), remote.predictor.is_synced()))
    }

    /// Has a served world take the steps that are due. The server's clock is the one that counts.
    fn follow(&mut self) -> Result<bool, Stop> {
        let Source::Served(remote) = &mut self.frames.source else { return Ok(false) };
        let (before, old) = (remote.predictor.simulation().tick(), remote.predictor.figures());
        self.owed = remote.predictor.update()?.into();
        remote.take_news().for_each(|event| self.report.event(&event));
        let (steps, new) = (remote.predictor.simulation().tick().saturating_sub(before), remote.predictor.figures());
        // Reading the poses lets those that have come to rest be forgotten.
        remote.predictor.poses(1.0);
        self.steps_left = self.steps_left.map(|left| left.saturating_sub(steps));
        self.play_sound()?;
        let has_jumped = new.resyncs != old.resyncs || (new.lead == 0 && new.rollbacks != old.rollbacks);
        if steps > 0 || has_jumped {
            let frame = self.frames.frame()?;
            self.latest = [if has_jumped { &frame } else { &self.latest[1] }.clone(), frame];
        }
        self.report.flush();
        Ok(steps > 0)
    }

    /// Takes the steps that are due, and says whether there were any.
    pub fn advance(&mut self) -> Result<bool, Stop> {
        if self.link().is_some() {
            return self.follow();
        }
        let passed = std::mem::replace(&mut self.clock, Instant::now()).elapsed();
        let passed = if self.is_paused { Duration::ZERO } else { passed };
        self.owed += passed.as_secs_f64().min(MAX_CATCH_UP_SECONDS) * f64::from(self.latest[1].scene.rate.0);
        let due = self.owed as u64;
        self.owed = self.owed.fract();
        for later in (0..due.min(self.steps_left.unwrap_or(due))).rev() {
            self.has_ended = !self.frames.step()?;
            self.note_step()?;
            if later < 2 {
                self.latest.swap(0, 1);
                self.latest[1] = self.frames.frame()?;
            }
        }
        self.report.flush();
        Ok(due > 0)
    }

    /// Passes on the events and the sound of the step just taken.
    fn note_step(&mut self) -> Outcome {
        self.steps_left = self.steps_left.map(|left| left - 1);
        self.frames.events.drain(..).for_each(|event| self.report.event(&event));
        if let (Source::Log(replay), false) = (&self.frames.source, self.has_ended)
            && !replay.playhead.is_retaken()
        {
            self.mixer.note(&replay.session.engine);
        }
        self.play_sound()
    }

    fn play_sound(&mut self) -> Outcome {
        let mut mix = |block: &mut [f32]| {
            let count = match &mut self.frames.source {
                Source::Live(simulation, _) => simulation.mix(block),
                Source::Served(remote) => remote.predictor.mix(block),
                Source::Log(_) => self.mixer.mix(block),
            };
            if let Some(speaker) = &mut self.speaker {
                speaker.play(&block[..count]);
            }
            count
        };
        match &mut self.track {
            Some(track) => track.drain(mix)?,
            None => while mix(&mut [0.0; 2_048]) > 0 {},
        }
        Ok(())
    }

    /// The world between the last two ticks.
    pub fn frame(&self) -> DrawList {
        self.latest[1].blended(&self.latest[0], self.owed as f32)
    }

    pub fn finish(mut self) -> Outcome {
        let (finished, recorded) = match self.frames.source.runner() {
            Runner::Simulation(simulation) => (simulation.finished(), simulation.stop_recording()),
            Runner::Replay(replay) => (replay.session.engine.finished(), Ok(())),
        };
        self.track.map_or(Ok(()), Track::finish)?;
        self.report.finish(&finished).and(Ok(recorded?))
    }
}
