//! What the tests share.

use std::path::{Path, PathBuf};
use std::process::Command;

use cuework::command::Query;
use cuework::{Scene, Simulation};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use serde_json::Value;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

pub const WORKSHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/workshop/scene.toml");
pub const WORKSHOP_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/workshop/script.jsonl");

pub const COURTYARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/courtyard/scene.toml");
pub const COURTYARD_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/courtyard/script.jsonl");

pub const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/dashboard/scene.toml");
pub const GALLERY_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/dashboard/script.jsonl");

/// A cart that goes 6 m along X in a second, and a pump that loops.
pub const YARD: &str = r#"
[prefabs.cart]
nodes.Flag.position = [0, 1, 0]
states.Far.position = [6, 0, 0]
groups.Go = { easing = "linear", actions.Move.keyframes = [{ time = 1, state = "Far" }] }
[objects.cart]
prefab = "cart"
[objects.pump]
states.Out.position = [0, 1, 0]
groups.Run.actions.Move.keyframes = [{ time = 0.2, state = "Out" }, { time = 0.5, state = "@Loop" }]
"#;

pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[cfg(feature = "server")]
pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// Every file in and under a folder, by its path from there.
pub fn contents(folder: &Path) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.flat_map(|entry| match entry.path().is_dir() {
        true => contents(&entry.path())
            .into_iter()
            .map(|(path, bytes)| (Path::new(&entry.file_name()).join(path), bytes))
            .collect(),
        false => vec![(entry.file_name().into(), std::fs::read(entry.path()).unwrap())],
    });
    files.collect()
}

pub fn scene(text: &str) -> Scene {
    Scene::from_text(text).unwrap_or_else(|error| panic!("{error}"))
}

/// Where the log of a game with a pinned hash goes, if `CUEWORK_PINNED` names a folder for those. `.ci/web` replays them.
pub fn pinned_log(name: &str) -> Option<PathBuf> {
    std::env::var_os("CUEWORK_PINNED").map(|folder| Path::new(&folder).join(format!("{name}.mcap")))
}

/// Has a simulation write that log, if it `is_plain`: on one thread, and never rewound or saved.
pub fn record_pinned(simulation: &mut Simulation, name: &str, is_plain: bool) {
    if let Some(path) = pinned_log(name).filter(|_| is_plain) {
        simulation.record(path).unwrap();
    }
}

pub fn simulation(text: &str) -> Simulation {
    Simulation::new(&scene(text), 1)
}

pub fn submit(simulation: &Simulation, json: &str) {
    simulation.submit(json.parse::<cuework::Command>().unwrap());
}

/// Takes `steps` steps, and gives their events as JSON.
pub fn run(simulation: &mut Simulation, steps: u64) -> Vec<Value> {
    (0..steps).for_each(|_| simulation.step().unwrap());
    simulation.events().map(|event| serde_json::to_value(event).unwrap()).collect()
}

pub fn query(simulation: &Simulation, object: &str) -> Value {
    serde_json::to_value(simulation.read(Query::new().object(object)).unwrap()).unwrap()
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for a wider search.
pub fn seeded(cases: u32) -> ProptestConfig {
    let asked = ProptestConfig::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { asked.cases } else { cases };
    let rng_seed = if asked.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { asked.rng_seed };
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..asked }
}

/// Everything that is traced while `work` runs.
pub fn trace(work: impl FnOnce()) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let subscriber = || {
        let all = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_span_events(FmtSpan::NEW);
        all.with_writer(file.reopen().unwrap()).finish()
    };
    // While there is only one subscriber, tracing asks whichever thread reaches a trace first, and other tests have none.
    let _second = tracing::Dispatch::new(subscriber());
    tracing::subscriber::with_default(subscriber(), work);
    std::fs::read_to_string(file.path()).unwrap()
}

/// A layer that panics when the cart's group is told to end, which stands in for a fault in that actor.
struct Trap;

impl<S: tracing::Subscriber> Layer<S> for Trap {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!("{field}={value:?} ");
        });
        assert!(!line.contains(r#"object="cart" mail="End""#), "sprung");
    }
}

/// Does `work` with a [`Trap`] set.
pub fn trap<T>(work: impl FnOnce() -> T) -> T {
    let set = || tracing::Dispatch::new(tracing_subscriber::registry().with(Trap));
    // Two, as in `trace`, and they outlast the threads that `work` starts.
    static TRAPS: std::sync::OnceLock<[tracing::Dispatch; 2]> = std::sync::OnceLock::new();
    tracing::dispatcher::with_default(&TRAPS.get_or_init(|| [set(), set()])[0], work)
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// A signal is status -1.
    pub fn of(mut command: Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in:\n{}", self.stderr);
        }
        self
    }
}

/// A scratch folder that the binary runs in.
pub struct Shell(tempfile::TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        // `CUEWORK_BIN` is another build, or one behind an emulator.
        let mut command = Command::new(std::env::var_os("CUEWORK_BIN").unwrap_or(env!("CARGO_BIN_EXE_cuework").into()));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn cuework(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(arguments))
    }
}

/// Compiles a scene whose other files are `m.glb` and the test assets.
pub fn compile(text: &str, model: &[u8]) -> Result<Scene, cuework::Error> {
    let (text, model) = (text.to_owned(), model.to_vec());
    Scene::read("scene.toml", move |path: &str| match path {
        "scene.toml" => Ok(text.as_bytes().to_vec()),
        "m.glb" => Ok(model.to_vec()),
        rig => std::fs::read(repo("tests/scenarios/assets").join(rig)),
    })
}

pub fn open(text: &str, model: &[u8]) -> Simulation {
    Simulation::new(&compile(text, model).unwrap_or_else(|error| panic!("{error}")), 1)
}

/// Runs another program in a shell's folder.
pub fn tool(shell: &Shell, line: &str) {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(shell.path(""));
    Outcome::of(command).expect(0, &[]);
}

pub fn asset(name: &str) -> Vec<u8> {
    std::fs::read(repo("tests/scenarios/assets").join(name)).unwrap()
}

/// The reply to a read that is written as JSON.
pub fn read(simulation: &Simulation, read: Value) -> Value {
    serde_json::to_value(simulation.read(read.to_string().parse::<cuework::Command>().unwrap()).unwrap()).unwrap()
}
