//! Runs a case through things that must change nothing: rollbacks, loads, other thread counts and late joins.

use std::path::Path;

use crate::{Command, Event, EventKind, Scene, Simulation, Tick};
use cuework_actors::protocol::as_printed;
use cuework_inspect::{Change, first_change};

use super::audit::Mirror;
use super::file::{Case, Twist, TwistKind};
use super::trial::{Course, Verdict, compare_replay};
use crate::cli::script::Player;

struct Run<'a> {
    case: &'a Case,
    log: &'a Path,
    simulation: Simulation,
    threads: usize,
    mirror: Mirror,
    /// All that the present simulation has given, which its log must give too.
    given: Vec<Event>,
    /// What a host is left believing.
    believed: Vec<Event>,
}

pub fn run(case: &Case, scene: &Scene, log: &Path, straight: &Course) -> Verdict<()> {
    let (simulation, mirror) = (Simulation::new(scene, 1), Mirror::default());
    let mut run = Run { case, log, simulation, threads: 1, mirror, given: Vec::new(), believed: Vec::new() };
    run.simulation.record(log)?;
    for tick in 0..=case.ticks {
        for twist in case.twists.iter().filter(|twist| twist.tick == tick) {
            run.twist(twist).map_err(|error| format!("in the `{}` at tick {tick}, {error}", twist.kind.word()))?;
        }
        let readings = run.audit().map_err(|error| format!("with twists, at tick {tick}, {error}"))?;
        let mark = (run.simulation.hash(), readings);
        if mark != straight.marks[tick as usize] {
            let what = if mark.0 == straight.marks[tick as usize].0 { "a reply" } else { "the hash" };
            return Err(format!("with twists, {what} differs at tick {tick}{}", run.difference(scene)?).into());
        }
        if tick < case.ticks { run.step(|_, _| true)? } else { run.end_log()? }
    }
    // A step that is taken again gives only its new events, so they come out of order.
    let [found, wanted] = [&run.believed, &straight.events].map(|events| {
        let events = events.iter().filter(|event| event.tick < case.ticks && event.kind.name() != "reply");
        let mut lines: Vec<_> = events.map(|event| (event.tick, as_printed(&event.kind).to_string())).collect();
        lines.sort();
        lines.push((case.ticks, "nothing".to_owned()));
        lines
    });
    match found.iter().zip(&wanted).find(|(found, wanted)| found != wanted) {
        Some(((tick, found), (due, wanted))) => {
            Err(format!("with twists, the host is left with {found} at tick {tick}, in place of {wanted} at {due}")
                .into())
        }
        None => Ok(()),
    }
}

impl Run<'_> {
    fn audit(&mut self) -> Result<u64, String> {
        if self.case.audit { self.mirror.check(&mut self.simulation) } else { Ok(0) }
    }

    /// How it differs from a straight run to the same tick.
    fn difference(&self, scene: &Scene) -> Verdict<String> {
        let (mut straight, mut player) = (Simulation::new(scene, 1), Player::new(self.case.script.clone(), 0));
        while straight.tick() < self.simulation.tick() {
            player.cue(&mut straight, drop);
            straight.step()?;
        }
        let change = first_change([self.simulation.engine(), straight.engine()]);
        Ok(change
            .map(|Change { actor, field, a, b }| format!(": `{field}` of `{actor}` is {a} in place of {b}"))
            .unwrap_or_default())
    }

    /// Steps with those commands of this tick that pass `keep`, which is told their places in the script.
    fn step(&mut self, keep: impl Fn(usize, &Command) -> bool) -> Verdict<()> {
        let tick = self.simulation.tick();
        let due = self.case.script.iter().enumerate().filter(|(_, line)| line.tick == tick && !line.command.is_read());
        for (_, line) in due.filter(|(place, line)| keep(*place, &line.command)) {
            self.simulation.submit(line.command.clone());
        }
        self.simulation.step()?;
        let events: Vec<_> = self.simulation.events().collect();
        if events.iter().any(|event| event.kind.name() == "scene_reloaded") {
            self.forget_from(tick);
        }
        for event in &events {
            if let EventKind::Retracted { original, .. } = &event.kind {
                let place = self.believed.iter().position(|given| *given == **original);
                self.believed.remove(place.ok_or_else(|| format!("{} was never given", as_printed(event)))?);
            } else {
                self.believed.push(event.clone());
            }
        }
        self.given.extend(events);
        Ok(())
    }

    /// After a load or a reload, every step is new.
    fn forget_from(&mut self, tick: Tick) {
        self.believed.retain(|event| event.tick < tick);
    }

    /// Goes on as a client does that has guessed the commands wrongly.
    fn stray(&mut self, steps: Tick) -> Verdict<()> {
        for _ in 0..steps {
            self.step(|place, command| place % 2 == 0 && !matches!(command, Command::ReloadScene(_)))?;
            self.audit()?;
        }
        Ok(())
    }

    fn end_log(&mut self) -> Verdict<()> {
        self.simulation.stop_recording()?;
        self.given.push(self.simulation.finished());
        compare_replay("the replay with twists", self.log, self.threads, &std::mem::take(&mut self.given))
    }

    fn twist(&mut self, &Twist { tick, kind, steps, threads }: &Twist) -> Verdict<()> {
        match kind {
            TwistKind::Rollback => {
                let snapshot = self.simulation.snapshot()?;
                self.stray(steps)?;
                return Ok(self.simulation.restore(&snapshot)?);
            }
            TwistKind::Load => {
                let save = self.simulation.save_bytes()?;
                self.stray(steps)?;
                self.simulation.load_bytes(&save)?;
            }
            TwistKind::Resume | TwistKind::Join => {
                self.end_log()?;
                let mut next = Simulation::spread_thin(&self.simulation.scene(), threads);
                match kind {
                    #[cfg(feature = "server")]
                    TwistKind::Join => next.join(&self.simulation)?,
                    #[cfg(not(feature = "server"))]
                    TwistKind::Join => Err("this build has no `server` feature")?,
                    _ => next.load_bytes(&self.simulation.save_bytes()?)?,
                }
                (self.simulation, self.threads, self.mirror) = (next, threads, Mirror::default());
                self.simulation.record(self.log)?;
            }
        }
        self.forget_from(tick);
        Ok(())
    }
}
