//! `cuework run`.

use std::path::PathBuf;

use cuework::{Simulation, Tick};
use cuework_config::ScriptLine;
use cuework_config::limits::MAX_SECONDS;

use cuework_io::sound::Track;

use super::output::{Options, Report};
use super::script::{Player, read_script};
use super::{Outcome, Stop, counted, overwrite, remark};

/// With no `--ticks`, how long after the script a level is given to come to rest. Wiring can keep one moving for ever.
const MAX_SETTLING_SECONDS: Tick = 3_600;

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file.
    scene: PathBuf,
    /// Commands in JSON Lines, each with its `tick`.
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Steps to take. [default: until the script is used up and nothing but loops is moving]
    #[arg(long, value_name = "N")]
    ticks: Option<Tick>,
    #[command(flatten)]
    output: Options,
    /// Write a log for `cuework replay`.
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Resume from a save, skipping the script's lines for earlier ticks.
    #[arg(long, value_name = "SAVE")]
    load: Option<PathBuf>,
    /// Write a save after the last step.
    #[arg(long, value_name = "SAVE")]
    save: Option<PathBuf>,
    /// Rewind and take every step a second time, and fail unless it goes the same way.
    #[arg(long)]
    sync_test: bool,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let mut simulation = Simulation::open(&arguments.scene, arguments.output.threads.count())?;
    let script = read_script(arguments.script.as_deref())?;

    arguments.load.iter().try_for_each(|save| simulation.load(save))?;
    refuse_overwriting(arguments, &simulation, &script)?;
    arguments.record.iter().try_for_each(|log| simulation.record(log))?;
    arguments.output.action_ticks.iter().for_each(|objects| simulation.subscribe_action_ticks(objects, true));
    simulation.set_sync_test(arguments.sync_test);
    let mut track = arguments.output.audio.as_deref().map(Track::create).transpose()?;

    let script_end = script.last().map_or(0, |line| line.tick).max(simulation.tick());
    let (rate, wait) = (Tick::from(simulation.scene().tick_rate()), script_end - simulation.tick());
    if arguments.ticks.is_none() && wait / rate > MAX_SECONDS as Tick {
        let help = "mend that `tick`, or give --ticks";
        return Err(Stop::BadInput(format!(
            "error: the script's tick {script_end} is over {MAX_SECONDS} s away\n = help: {help}"
        )));
    }
    let settling = MAX_SETTLING_SECONDS * rate;
    let last_tick =
        arguments.ticks.map_or(script_end.saturating_add(settling), |ticks| simulation.tick().saturating_add(ticks));
    let (mut player, mut report) =
        (Player::new(script, simulation.tick()), Report::new(&arguments.output, arguments.ticks));
    let writes_files = arguments.record.is_some() || arguments.save.is_some() || track.is_some();
    let unplayed = loop {
        let submitted = player.cue(&mut simulation, |event| report.event(&event));
        if simulation.tick() == last_tick {
            break Some(submitted + player.remaining());
        }
        let is_over = arguments.ticks.is_none() && simulation.tick() >= script_end && simulation.is_settled();
        if is_over || (report.is_closed() && !writes_files) {
            break None;
        }
        simulation.step()?;
        track.iter_mut().try_for_each(|track| track.drain(|block| simulation.mix(block)))?;
        report.stepped();
    };
    let recorded = simulation.stop_recording();
    arguments.save.iter().try_for_each(|save| simulation.save(save)).and(recorded)?;
    track.map_or(Ok(()), Track::finish)?;
    report.finish(simulation.tick(), simulation.hash())?;
    match (unplayed, arguments.ticks) {
        (Some(_), None) => {
            remark("note: the level was still moving an hour after the script ended; give --ticks to run for longer")
        }
        (Some(lines @ 1..), _) if arguments.save.is_none() => {
            remark(format_args!("note: {} of the script came too late to be played", counted(lines, "line")))
        }
        _ => {}
    }
    Ok(())
}

fn refuse_overwriting(arguments: &Arguments, simulation: &Simulation, script: &[ScriptLine]) -> Outcome {
    let Arguments { record, load, save, output, .. } = arguments;
    let mut inputs = overwrite::files_of(simulation, &arguments.scene, script);
    inputs.extend(arguments.script.clone());
    // A save may replace the one that the run began from.
    overwrite::refuse(save.as_ref(), &inputs)?;
    overwrite::refuse(record.as_ref(), inputs.iter().chain(load).chain(save))?;
    overwrite::refuse(output.audio.as_ref(), inputs.iter().chain(load).chain(save).chain(record))
}
