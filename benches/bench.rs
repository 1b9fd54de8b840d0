//! Criterion, keeping each workload's median so that ratios can be taken within one run.

use std::cell::{LazyCell, RefCell};
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use cuework::{Scene, Simulation};

const SAMPLES: usize = 20;
const ROUNDS: usize = 9;

pub struct Bench {
    criterion: Criterion,
    rows: Vec<String>,
}

impl Bench {
    pub fn new() -> Self {
        let criterion = Criterion::default()
            .sample_size(SAMPLES)
            .warm_up_time(Duration::from_secs(1))
            .measurement_time(Duration::from_secs(3));
        Self { criterion: criterion.configure_from_args(), rows: Vec::new() }
    }

    /// For a workload that is too long for Criterion's samples: whether the run has no filter, or one that names it.
    pub fn is_chosen(&self, name: &str) -> bool {
        let mut arguments = std::env::args().skip(1);
        std::env::args().any(|argument| argument == "--bench")
            && arguments.find(|argument| !argument.starts_with('-')).is_none_or(|filter| name.contains(&filter))
    }

    /// Times what `prepare` gives, and returns its median in seconds.
    pub fn time<F: FnMut()>(&mut self, id: (&str, &str), prepare: impl FnOnce() -> F) -> Option<f64> {
        let samples = self.sample(id, prepare, |work, rounds| (timed(rounds, work), ()));
        median(samples, |(seconds, ())| seconds).map(|(seconds, ())| seconds)
    }

    /// Adds the ratio of two workloads to the table. They take turns, so a machine whose speed drifts slows both alike.
    pub fn compare<A: FnMut(), B: FnMut()>(&mut self, id: (&str, &str), what: &str, prepare: impl FnOnce() -> (A, B)) {
        let samples = self.sample(id, prepare, |(over, under), rounds| {
            let (spent, mut beside, mut turns) = (timed(rounds, over), Duration::ZERO, 0);
            while beside.is_zero() || beside < spent.mul_f64(0.9) {
                beside += timed(rounds, under);
                turns += rounds;
            }
            (spent, beside.as_secs_f64() / turns as f64)
        });
        let (over, under) = median(samples, |(over, under)| over / under).unzip();
        self.ratio(what, over, under);
    }

    /// Adds the ratio of two workloads that time themselves, since only a part of each counts. They take turns too.
    pub fn compare_parts<A, B>(&mut self, id: (&str, &str), what: &str, prepare: impl FnOnce() -> (A, B))
    where
        A: FnMut() -> Duration,
        B: FnMut() -> Duration,
    {
        let samples = self.sample(id, prepare, |(over, under), rounds| {
            let (over, under) =
                (0..rounds).fold(<(Duration, Duration)>::default(), |sums, _| (sums.0 + over(), sums.1 + under()));
            (over, under.as_secs_f64() / rounds as f64)
        });
        let (over, under) = median(samples, |(over, under)| over / under).unzip();
        self.ratio(what, over, under);
    }

    /// Adds how much quicker the steps of a workload are on two threads than on one.
    pub fn threads<F: FnMut() -> Duration>(&mut self, group: &str, what: &str, prepare: impl Fn(usize) -> F) {
        self.compare_parts((group, "threads"), &format!("a step of {what}: one thread / two"), || {
            (prepare(1), prepare(2))
        });
    }

    /// Adds the median of a ratio that takes seconds to measure once.
    pub fn rounds(&mut self, what: &str, mut ratio: impl FnMut() -> f64) {
        let mut ratios = [(); ROUNDS].map(|()| ratio());
        ratios.sort_by(f64::total_cmp);
        self.note(what, format!("{:.3}  (from {:.3} to {:.3})", ratios[ROUNDS / 2], ratios[0], ratios[ROUNDS - 1]));
    }

    /// Each sample's seconds a round, with what else `run` gave. Nothing is prepared if a filter leaves it out.
    fn sample<W, T>(
        &mut self,
        (group, name): (&str, &str),
        prepare: impl FnOnce() -> W,
        run: impl Fn(&mut W, u64) -> (Duration, T),
    ) -> Vec<(f64, T)> {
        let (work, mut samples) = (LazyCell::new(|| RefCell::new(prepare())), Vec::new());
        self.criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            let work = &mut *work.borrow_mut();
            bencher.iter_custom(|rounds| {
                let (spent, more) = run(work, rounds);
                samples.push((spent.as_secs_f64() / rounds as f64, more));
                spent
            });
        });
        samples
    }

    /// Adds `over / under` to the table, if both were measured.
    pub fn ratio(&mut self, what: &str, over: Option<f64>, under: Option<f64>) {
        if let Some((over, under)) = over.zip(under) {
            self.note(what, format!("{:.2}  ({:.4} ms / {:.4} ms)", over / under, over * 1e3, under * 1e3));
        }
    }

    pub fn note(&mut self, what: &str, figure: String) {
        self.rows.push(format!("{what:<68}{figure}"));
    }

    pub fn report(self) {
        println!("\n{}", self.rows.join("\n"));
    }
}

fn timed(rounds: u64, work: &mut impl FnMut()) -> Duration {
    let began = Instant::now();
    (0..rounds).for_each(|_| work());
    began.elapsed()
}

fn median<T: Copy>(mut samples: Vec<T>, key: impl Fn(T) -> f64) -> Option<T> {
    // The earlier samples are the warm-up.
    let mut measured = samples.split_off(samples.len().saturating_sub(SAMPLES));
    measured.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    measured.get(measured.len() / 2).copied()
}

/// The median seconds a tick of the Bevy peer that `CUEWORK_PEER` names, at its fastest settings.
pub fn peer(workload: &str, count: usize) -> Option<f64> {
    let settings = if workload.contains("idle") { &[][..] } else { &[("STATIC_OPT", "0"), ("NLERP", "1")] };
    let output = Command::new(std::env::var_os("CUEWORK_PEER")?)
        .args([workload, &count.to_string(), "100"])
        .envs(settings.to_vec())
        .output();
    median_in(output.expect("CUEWORK_PEER names a program"))
}

/// The same of Godot's own nodes, in the `godot` that `CUEWORK_GODOT` names.
pub fn godot(workload: &str, count: usize) -> Option<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/godot/main.gd");
    let output = Command::new(std::env::var_os("CUEWORK_GODOT")?)
        .args(["--headless", "--fixed-fps", "60", "--script", script, "--", workload, &count.to_string(), "50"])
        .output();
    median_in(output.expect("CUEWORK_GODOT names a program"))
}

fn median_in(output: std::process::Output) -> Option<f64> {
    let text = String::from_utf8(output.stdout).ok()?;
    Some(text.split_once("median=")?.1.split_once("ms")?.0.parse::<f64>().ok()? / 1e3)
}

pub fn scene(json: &serde_json::Value) -> Scene {
    Scene::from_text(&json.to_string()).unwrap_or_else(|error| panic!("{error}"))
}

/// One frame of a host: a step, and then every event and pose is read. Gives how many there were.
pub fn frame(simulation: &mut Simulation) -> (usize, usize) {
    simulation.step().expect("a benchmark's step succeeds");
    consume(simulation)
}

/// The seconds that so many frames take.
pub fn frames(simulation: &mut Simulation, count: usize) -> f64 {
    timed(count as u64, &mut || _ = frame(simulation)).as_secs_f64()
}

/// The ratio of the times of so many frames of each. They take short turns, so a machine whose speed drifts slows both alike.
pub fn in_turns(over: &mut Simulation, under: &mut Simulation, count: usize) -> f64 {
    const TURN: usize = 10;
    let turn = |(a, b): (f64, f64), _| (a + frames(over, TURN), b + frames(under, TURN));
    let (over, under) = (0..count / TURN).fold((0.0, 0.0), turn);
    over / under
}

/// Frames of which only the step is timed. `read` takes what there is besides events and poses.
pub fn stepper(mut simulation: Simulation, mut read: impl FnMut(&mut Simulation)) -> impl FnMut() -> Duration {
    move || {
        let spent = timed(1, &mut || simulation.step().expect("a benchmark's step succeeds"));
        consume(&mut simulation);
        read(&mut simulation);
        spent
    }
}

fn consume(simulation: &mut Simulation) -> (usize, usize) {
    let events = simulation.events().map(black_box).count();
    let poses = simulation.poses(1.0);
    black_box(poses.iter().map(|pose| pose.position[1]).sum::<f32>());
    (events, poses.len())
}
