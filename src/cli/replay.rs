//! `cuework replay`.

use std::path::PathBuf;

use cuework_actors::workers::Tuning;
use cuework_io::sound::{Mixer, Track};
use cuework_io::{Log, Replay, ReplayError};

use super::output::{Options, Report};
use super::{Outcome, Stop, counted, interrupt, overwrite, remark};
use crate::Tick;

#[derive(clap::Args)]
pub struct Arguments {
    /// A log that `--record` wrote. No other file is needed.
    log: PathBuf,
    #[command(flatten)]
    output: Options,
    /// Print events from this tick on, starting at the checkpoint before it.
    #[arg(long, value_name = "TICK", default_value_t = 0)]
    from: Tick,
    /// Stop at this tick. [default: the end]
    #[arg(long, value_name = "TICK")]
    to: Option<Tick>,
    /// Serve the log in the dashboard, until Ctrl-C.
    #[cfg(feature = "server")]
    #[arg(long, conflicts_with_all = ["from", "to", "json", "audio", "action_ticks"])]
    dashboard: bool,
    /// Where to serve it, on loopback. [default: a free port]
    #[cfg(feature = "server")]
    #[arg(long, value_name = "HOST:PORT", requires = "dashboard", value_parser = super::serve::address)]
    listen: Option<std::net::SocketAddr>,
}

/// Serves a log in the dashboard until Ctrl-C. `page` is added to the address that it prints.
#[cfg(feature = "server")]
pub fn serve(log: &std::path::Path, listen: Option<std::net::SocketAddr>, threads: usize, page: &str) -> Outcome {
    let (history, address) = (super::why::history_of(log)?, listen.unwrap_or(([127, 0, 0, 1], 0).into()));
    let dashboard =
        cuework_server::Dashboard::of_log(history, address, crate::simulation::dashboard::painter(), threads);
    let dashboard = dashboard.map_err(|why| Stop::BadInput(format!("error: {why}")))?;
    dashboard
        .wait_for_signal(|| super::serve::announce(&format!("{}{page}", dashboard.url().trim_end_matches('/'))))
        .map_err(super::serve::deaf)
}

impl From<ReplayError> for Stop {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Scene(faults) => Self::BadInput(faults.to_string()),
            ReplayError::File(_) => Self::BadInput(format!("error: {error}")),
            ReplayError::Failed(_) | ReplayError::Diverged { .. } => Self::Verdict(format!("error: {error}")),
        }
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    #[cfg(feature = "server")]
    if arguments.dashboard {
        return serve(&arguments.log, arguments.listen, arguments.output.threads.count(), "");
    }
    let (from, to) = (arguments.from, arguments.to.unwrap_or(Tick::MAX));
    if from > to {
        return Err(Stop::BadInput(format!("error: --from {from} is after --to {to}\n = help: swap them")));
    }
    overwrite::refuse(arguments.output.audio.as_ref(), [&arguments.log])?;
    let log = Log::open(&arguments.log)?;
    let (is_cut, version) = (log.is_cut, log.other_version());
    let mut replay = Replay::new(log, Tuning::new(arguments.output.threads.count()), from)?;
    arguments
        .output
        .action_ticks
        .iter()
        .for_each(|objects| replay.session.engine.subscribe(&objects.as_str().into(), true));
    let mut report = Report::new(
        &arguments.output,
        Some(replay.playhead.steps_left().min(to.saturating_sub(replay.session.engine.tick()))),
    );
    let (mut events, mut steps) = (Vec::new(), 0);
    if arguments.output.audio.is_some() {
        interrupt::defer();
    }
    let (mut track, mut mixer) = (arguments.output.audio.as_deref().map(Track::create).transpose()?, Mixer::default());
    while !interrupt::has_come() && (!report.is_closed() || track.is_some()) {
        let stepped = replay.step(to, &mut events);
        events.drain(..).filter(|event| event.tick >= from).for_each(|event| report.event(&event));
        if !stepped? {
            break;
        }
        if let Some(track) =
            track.as_mut().filter(|_| replay.session.engine.tick() > from && !replay.playhead.is_retaken())
        {
            mixer.note(&replay.session.engine);
            track.drain(|block| mixer.mix(block))?;
        }
        steps += 1;
        report.stepped();
    }
    track.map_or(Ok(()), Track::finish)?;
    let tick = replay.session.engine.tick();
    report.finish(&replay.session.engine.finished())?;
    interrupt::check()?;
    if is_cut {
        remark(format_args!(
            "note: {} is cut short, so it was replayed up to its last whole record, at tick {tick}",
            arguments.log.display()
        ));
    } else if tick < from || arguments.to.is_some_and(|to| tick < to) {
        remark(format_args!("note: the log ends at tick {tick}"));
    }
    match version {
        None => remark(format_args!("verified the hashes of {}", counted(steps, "step"))),
        Some(version) => remark(format_args!("note: the log is from {version}, so its hashes cannot be checked")),
    }
    Ok(())
}
