//! `cuework run`.

use std::path::PathBuf;

use cuework_config::limits::MAX_SECONDS;
use cuework_io::output::Kind;
use cuework_io::sound::Track;
use cuework_systems::protocol::ScriptLine;

use super::output::{Options, Report};
use super::script::{Player, read_script};
use super::{Outcome, Stop, counted, interrupt, overwrite, remark};
use crate::{Simulation, Tick};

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
    /// Load that even if most of it has no place in the scene.
    #[arg(long, requires = "load")]
    allow_state_loss: bool,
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

    simulation.allow_state_loss(arguments.allow_state_loss);
    arguments.load.iter().try_for_each(|save| simulation.load(save))?;
    refuse_overwriting(arguments, &simulation, &script)?;
    arguments.output.action_ticks.iter().for_each(|objects| simulation.subscribe_action_ticks(objects, true));
    simulation.set_sync_test(arguments.sync_test);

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
    let writes_files = arguments.record.is_some() || arguments.save.is_some() || arguments.output.audio.is_some();
    if writes_files {
        interrupt::defer();
    }
    let mut track = arguments.output.audio.as_deref().map(Track::create).transpose()?;
    // Last, since a log that has begun takes the place of the older one.
    arguments.record.iter().try_for_each(|log| simulation.record(log))?;
    let mut play = || loop {
        let submitted = player.cue(&mut simulation, |event| report.event(&event));
        if simulation.tick() == last_tick {
            return Ok::<_, Stop>(Some(submitted + player.remaining()));
        }
        let is_over = arguments.ticks.is_none() && simulation.tick() >= script_end && simulation.is_settled();
        if is_over || interrupt::has_come() || (report.is_closed() && !writes_files) {
            return Ok(None);
        }
        simulation.step()?;
        track.iter_mut().try_for_each(|track| track.drain(|block| simulation.mix(block)))?;
        report.stepped();
    };
    let unplayed = play()?;
    let (recorded, mixed) = (simulation.stop_recording(), track.map_or(Ok(()), Track::finish));
    arguments.save.iter().try_for_each(|save| simulation.save(save)).and(recorded)?;
    mixed?;
    report.finish(&simulation.finished())?;
    interrupt::check()?;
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
    overwrite::refuse(output.audio.as_ref(), inputs.iter().chain(load).chain(save).chain(record))?;
    // The save is written last, when a refusal would waste the run.
    Ok(save.iter().try_for_each(|save| Kind::Save.check(save).map(drop))?)
}
