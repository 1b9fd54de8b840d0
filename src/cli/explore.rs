//! `cuework explore`.

use std::path::{Path, PathBuf};

use cuework_actors::protocol::as_printed;
use cuework_inspect::explore::{Findings, Gap, Made, Options, Progress, QUERY_ID, Verb, Verdict, Way, explore};
use cuework_io::Folder;
use cuework_io::output::Kind;
use cuework_systems::explore::Rules;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::account::harmless;
use super::output::{Stdout, Threads};
use super::{Outcome, Stop, counted, remark};

const MAX_STATES: u32 = 200_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file, with an `explore` table.
    scene: PathBuf,
    /// Write a script for each finding into this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Give up after finding this many states.
    #[arg(long, value_name = "N", default_value_t = MAX_STATES, value_parser = clap::value_parser!(u32).range(1..))]
    max_states: u32,
    /// How many play. Default: each object with a controller.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    players: Option<u32>,
    /// Try every move in every state, with none put off or reused.
    #[arg(long)]
    all_orders: bool,
    /// Then serve a script in the dashboard until Ctrl-C, at its last move: one such as `dead-end-2`, or else the first fault's.
    #[cfg(feature = "server")]
    #[arg(long, value_name = "SCRIPT", num_args = 0..=1, default_missing_value = "", require_equals = true)]
    dashboard: Option<String>,
    /// Where to serve it, on loopback. [default: a free port]
    #[cfg(feature = "server")]
    #[arg(long, value_name = "HOST:PORT", requires = "dashboard", value_parser = super::serve::address)]
    listen: Option<std::net::SocketAddr>,
    /// Print one line of JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

/// Each way that was found: its heading, and the name of its script.
fn ways(found: &Findings) -> Vec<(String, String, &Way)> {
    let goal = found.goal.iter().map(|way| ("The goal is reached".to_owned(), "goal.jsonl".to_owned(), way));
    let dead_ends = found.dead_ends.iter().zip(1..).map(|(way, number)| {
        let loss = if found.solvable.is_some() { "the goal is out of reach" } else { "there is no way back" };
        (format!("Dead end {number}: {loss}"), format!("dead-end-{number}.jsonl"), way)
    });
    let broken = found.broken.iter().map(|breach| {
        let heading = format!("Broken `never`: {} can hold", breach.gates.join(" and "));
        (heading, format!("never-{}.jsonl", breach.index + 1), &breach.way)
    });
    goal.chain(dead_ends).chain(broken).collect()
}

fn verdict(found: &Findings, has_goal: bool, nevers: usize) -> Vec<String> {
    let mut lines = Vec::new();
    match found.solvable {
        Some(false) => lines.push("The goal cannot be reached.".to_owned()),
        None if has_goal => lines.push("No way to the goal was found.".to_owned()),
        _ => {}
    }
    let states = format!("{} state{}", HumanCount(found.states as u64), if found.states == 1 { "" } else { "s" });
    let gap = |Gap { object, feature }: &Gap| format!("{:>7}  {object}: {feature}", "");
    if !found.uncovered.is_empty() {
        lines.push("The search could not cover:".to_owned());
        lines.extend(found.uncovered.iter().map(gap));
    }
    lines.extend(found.at_limit.then(|| {
        format!("The search is incomplete: it stopped at its limit of {states}, so the rest is unchecked. Raise --max-states.")
    }));
    let players = if found.players.len() > 1 {
        format!(" for {}", counted(found.players.len(), "player"))
    } else {
        String::new()
    };
    lines.push(match found.verdict {
        Verdict::Undecided => format!("Undecided{players}: no fault was found in {states}, but there may be one."),
        Verdict::Fault if found.dead_ends.is_empty() => format!("Not safe{players}, in a search of {states}."),
        Verdict::Fault => {
            let are = if found.dead_states == 1 { "is a dead end" } else { "are dead ends" };
            format!("Not safe{players}: {} of {states} {are}.", HumanCount(found.dead_states as u64))
        }
        Verdict::Safe => {
            let goal = if has_goal { "the goal can be reached from each" } else { "nobody can fall out of the level" };
            let rest = match (nevers, has_goal) {
                (0, true) => "",
                (0, false) => ", and there is no `goal` or `never` in `[explore]` to check",
                _ => ", and no `never` is broken",
            };
            format!("Safe{players}. The search is complete, with {states}: {goal}{rest}.")
        }
    });
    lines
}

fn account(found: &Findings, out: Option<&Path>) -> Vec<String> {
    let mut lines = Vec::new();
    for (heading, file, way) in ways(found) {
        lines.push(format!("{heading} after {}, at tick {}:", counted(way.moves.len(), "move"), way.tick));
        lines.extend(way.moves.iter().map(|Made { tick, words }| format!("{tick:>7}  {words}")));
        lines.extend(
            way.needs_luck.then(|| format!("{:>7}  This takes other random draws than the scene's `seed` gives.", "")),
        );
        lines.extend(out.map(|folder| format!("{:>7}  script: {}", "", folder.join(file).display())));
        lines.push(String::new());
    }
    if !found.never_started.is_empty() {
        lines.push("These groups can never start:".to_owned());
        lines.extend(found.never_started.iter().map(|Verb { object, group }| format!("{:>7}  {object}: {group}", "")));
        lines.push(String::new());
    }
    lines
}

fn unwritable(path: &Path, error: std::io::Error) -> Stop {
    Stop::BadInput(format!(
        "error: {}: cannot write there: {error}\n = help: give --out another folder",
        path.display()
    ))
}

/// Whether a file is one that `explore` wrote, going by its name and by the `id` of its last query.
fn is_own_script(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")).unwrap_or_default();
    let number = stem.strip_prefix("dead-end-").or(stem.strip_prefix("never-"));
    let is_signed =
        |text: String| text.lines().last().is_some_and(|line| line.contains(&format!(r#""id":"{QUERY_ID}""#)));
    (stem == "goal" || number.is_some_and(|number| number.parse::<u32>().is_ok()))
        && std::fs::read_to_string(path).is_ok_and(is_signed)
}

/// Writes each script, and removes those of earlier searches that this one has not found.
fn write_scripts(found: &Findings, folder: &Path) -> Outcome {
    let ways = ways(found);
    for (_, file, way) in &ways {
        let lines = way.script.iter().map(|line| format!("{}\n", as_printed(line)));
        Kind::Script.write(&folder.join(file), lines.collect::<String>().as_bytes())?;
    }
    for entry in std::fs::read_dir(folder).map_err(|error| unwritable(folder, error))?.flatten() {
        if ways.iter().all(|(_, file, _)| entry.file_name() != file.as_str()) && is_own_script(&entry.path()) {
            std::fs::remove_file(entry.path()).map_err(|error| unwritable(&entry.path(), error))?;
        }
    }
    Ok(())
}

/// Records a script, and serves the log at the tick of its last move.
#[cfg(feature = "server")]
fn show(found: &Findings, name: &str, arguments: &Arguments) -> Outcome {
    let ways = ways(found);
    let first_fault = ways.iter().find(|(_, file, _)| file != "goal.jsonl").or(ways.first());
    let named = ways.iter().find(|(_, file, _)| file.trim_end_matches(".jsonl") == name.trim_end_matches(".jsonl"));
    let Some((_, file, way)) = (if name.is_empty() { first_fault } else { named }) else {
        let known: Vec<_> = ways.iter().map(|(_, file, _)| file.trim_end_matches(".jsonl")).collect();
        let help = if known.is_empty() {
            "leave out --dashboard".to_owned()
        } else {
            format!("give one of {}", known.join(", "))
        };
        return Err(Stop::BadInput(format!("error: the search has found no such script to show\n = help: {help}")));
    };
    let folder = tempfile::tempdir().map_err(|error| unwritable(&std::env::temp_dir(), error))?;
    let (log, mut simulation) = (folder.path().join("found.mcap"), crate::Simulation::open(&arguments.scene, 1)?);
    let mut player = super::script::Player::new(way.script.clone(), 0);
    simulation.record(&log)?;
    while simulation.tick() < way.tick + u64::from(simulation.scene().tick_rate()) {
        player.cue(&mut simulation, drop);
        simulation.step()?;
    }
    simulation.stop_recording()?;
    remark(format_args!(
        "note: the dashboard shows {file} at tick {}, where its last move is made",
        way.last_move_tick
    ));
    super::replay::serve(&log, arguments.listen, arguments.threads.count(), &format!("/#tick={}", way.last_move_tick))
}

/// What `cuework explore` prints with its defaults, and whether the level is safe.
#[cfg(feature = "server")]
pub fn report(level: cuework_systems::Level, tell: &dyn Fn(usize)) -> (Vec<String>, bool) {
    let (has_goal, nevers) = (!level.exploration.goal.is_empty(), level.exploration.never.len());
    let options = Options::new(MAX_STATES as usize, std::thread::available_parallelism().map_or(1, usize::from));
    let search =
        |rules| explore(rules, options, |progress: Progress| tell(progress.states)).map_err(|it| it.to_string());
    match Rules::new(level, None).map_err(|fault| fault.to_string()).and_then(search) {
        Ok(found) => ([account(&found, None), verdict(&found, has_goal, nevers)].concat(), found.safe),
        Err(why) => (vec![why], false),
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (folder, entry) = Folder::of(&arguments.scene);
    let level = cuework_io::compile(&entry, &folder).map_err(crate::Error::from)?;
    let (has_goal, nevers) = (!level.exploration.goal.is_empty(), level.exploration.never.len());
    let players = arguments.players.map(|count| count as usize);
    let mut rules = Rules::new(level.clone(), players).map_err(|fault| Stop::BadInput(format!("error: {fault}")))?;
    rules.tries_all_orders = arguments.all_orders;
    // Before the search, which may be long.
    if let Some(out) = &arguments.out {
        std::fs::create_dir_all(out).map_err(|error| unwritable(out, error))?;
    }

    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} moves, {msg}");
    let bar = ProgressBar::new(1).with_style(style.expect("the template is well formed"));
    let mut told = 0;
    let report = |Progress { states, tried, waiting }| {
        bar.set_length((tried + waiting) as u64);
        bar.set_position(tried as u64);
        bar.set_message(format!("{} states", HumanCount(states as u64)));
        if bar.is_hidden() && bar.elapsed().as_secs() >= told + 1 + told / 4 {
            told = bar.elapsed().as_secs();
            let [states, tried, waiting] = [states, tried, waiting].map(|count| HumanCount(count as u64));
            remark(format_args!("note: {told} s: {states} states, {tried} moves tried, {waiting} to try"));
        }
    };
    let (max_states, threads) = (arguments.max_states as usize, arguments.threads.count());
    let found = explore(rules, Options::new(max_states, threads), report);
    let seconds = bar.elapsed().as_secs_f64();
    bar.finish_and_clear();
    let found = found.map_err(|failure| Stop::Verdict(format!("error: {failure}")))?;

    let mut stdout = Stdout::new();
    if arguments.json {
        stdout.line(as_printed(&found));
    } else {
        let lines = [account(&found, arguments.out.as_deref()), verdict(&found, has_goal, nevers)].concat();
        lines.iter().for_each(|line| stdout.line(harmless(line)));
    }
    stdout.finish()?;
    arguments.out.iter().try_for_each(|out| write_scripts(&found, out))?;
    if found.solvable == Some(false) && !level.warnings.listed.is_empty() {
        remark("note: the scene has warnings, which `cuework check` lists");
    }
    let pace = HumanCount((found.states as f64 / seconds) as u64);
    remark(format_args!("note: {seconds:.1} s on {}, {pace} states a second", counted(threads, "thread")));
    #[cfg(feature = "server")]
    arguments.dashboard.iter().try_for_each(|name| show(&found, name, arguments))?;
    if found.safe { Ok(()) } else { Err(Stop::Verdict(String::new())) }
}
