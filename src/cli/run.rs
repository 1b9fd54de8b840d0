//! `cuework run`.

use std::path::{Path, PathBuf};

use cuework::{Error, Event, FileError, Scene, Simulation, Tick};
use cuework_config::{ScriptLine, parse_script};
use cuework_io::Folder;

use super::output::{Options, Report};
use super::{Outcome, Stop, counted, remark};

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

/// Feeds a script to a simulation.
pub struct Player {
    lines: std::iter::Peekable<std::vec::IntoIter<ScriptLine>>,
}

impl Player {
    /// `lines` are sorted by tick. Those before `from` are skipped.
    pub fn new(mut lines: Vec<ScriptLine>, from: Tick) -> Self {
        lines.retain(|line| line.tick >= from);
        Self { lines: lines.into_iter().peekable() }
    }

    /// Answers the reads of the present tick and submits its commands. Gives the number of commands.
    pub fn cue(&mut self, simulation: &mut Simulation, mut report: impl FnMut(Event)) -> usize {
        simulation.events().for_each(&mut report);
        let (tick, mut submitted) = (simulation.tick(), 0);
        while let Some(ScriptLine { command, .. }) = self.lines.next_if(|line| line.tick == tick) {
            if command.is_read() {
                report(Event::reply(
                    tick,
                    command.read_id(),
                    simulation.read(command).map_err(|error| error.to_string()),
                ));
            } else {
                simulation.submit(command);
                submitted += 1;
            }
        }
        submitted
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let mut simulation = Simulation::open(&arguments.scene, arguments.output.threads())?;
    refuse_overwriting(arguments, &simulation.scene())?;
    let script = arguments.script.as_deref().map(read_script).transpose()?.unwrap_or_default();
    arguments.load.iter().try_for_each(|save| simulation.load(save))?;
    arguments.record.iter().try_for_each(|log| simulation.record(log))?;
    arguments.output.action_ticks.iter().for_each(|objects| simulation.subscribe_action_ticks(objects, true));
    simulation.set_sync_test(arguments.sync_test);

    let script_end = script.last().map_or(0, |line| line.tick).max(simulation.tick());
    let settling = MAX_SETTLING_SECONDS * Tick::from(simulation.scene().tick_rate());
    let last_tick =
        arguments.ticks.map_or(script_end.saturating_add(settling), |ticks| simulation.tick().saturating_add(ticks));
    let (mut player, mut report) =
        (Player::new(script, simulation.tick()), Report::new(&arguments.output, arguments.ticks));
    let writes_files = arguments.record.is_some() || arguments.save.is_some();
    let unplayed = loop {
        let submitted = player.cue(&mut simulation, |event| report.event(&event));
        if simulation.tick() == last_tick {
            break Some(submitted + player.lines.len());
        }
        let is_over = arguments.ticks.is_none() && simulation.tick() >= script_end && simulation.is_settled();
        if is_over || (report.is_closed() && !writes_files) {
            break None;
        }
        simulation.step()?;
        report.stepped();
    };
    let recorded = simulation.stop_recording();
    arguments.save.iter().try_for_each(|save| simulation.save(save)).and(recorded)?;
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

fn read_script(path: &Path) -> Result<Vec<ScriptLine>, Error> {
    let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "script", error))?;
    Ok(parse_script(&path.display().to_string(), &bytes)?)
}

/// A slip of the hand must not turn a scene or a script into a log.
fn refuse_overwriting(arguments: &Arguments, scene: &Scene) -> Outcome {
    let scene_files: Vec<_> = scene.files().map(|path| Folder::of(&arguments.scene).0.0.join(path)).collect();
    let is_same =
        |a: &PathBuf, b: &PathBuf| a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b));
    let inputs = || scene_files.iter().chain(&arguments.script);
    let log_clash = arguments
        .record
        .as_ref()
        .filter(|log| inputs().chain(&arguments.load).chain(&arguments.save).any(|other| is_same(log, other)));
    let save_clash = arguments.save.as_ref().filter(|save| inputs().any(|other| is_same(save, other)));
    log_clash.or(save_clash).map_or(Ok(()), |path| {
        Err(Stop::BadInput(format!(
            "error: {}: this run would overwrite a file that it also uses\n = help: choose another name",
            path.display()
        )))
    })
}
