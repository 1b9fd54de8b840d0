//! The editor: a scene's own text, changed piece by piece, and a world that follows it.

mod change;
mod draft;
mod gizmo;
mod path;
mod project;
mod rename;
mod stage;
mod text;
mod views;

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use cuework_actors::workers::Tuning;
use cuework_io::lock;
use cuework_systems::protocol::Command;
use cuework_systems::{Engine, Level, State};
use serde::Deserialize;
use serde_json::{Value, json};

pub use change::Change;
pub use path::{Path, Step};
pub use project::Project;
pub use rename::{Kind, Rename};
pub use text::SceneFile;

use crate::dashboard::TapChannel;
use stage::Stage;

const STEP_WAIT: Duration = Duration::from_millis(4);
/// Between two looks at the files.
const FILE_WAIT: Duration = Duration::from_millis(100);
/// The selected things that are described.
const MAX_DESCRIBED: usize = 200;

/// Searches a level for dead ends. It tells how many states it has found as it goes, and gives its report and whether that is good.
pub type Explorer = fn(Level, &dyn Fn(usize)) -> (Vec<String>, bool);

/// What the editor's page reads.
#[derive(Deserialize)]
#[serde(tag = "read", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Read {
    Schema,
    Project,
    Tree(views::Window),
    Things { paths: Vec<Path> },
    Handles { handles: Vec<gizmo::Handle> },
}

/// What the editor's page has done.
#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Action {
    Change { label: String, changes: Vec<Change> },
    Rename(Rename),
    Undo,
    Redo,
    Stop,
    Explore,
}

struct Work {
    project: Project,
    /// The world at its start.
    start: Engine,
    /// The number of edits, and of those that other programs have made.
    revisions: [u64; 2],
}

/// A scene that is open in the editor.
pub struct Editor {
    work: Mutex<Work>,
    stage: Mutex<Stage>,
    /// The way from its world to a dashboard.
    pub line: Arc<TapChannel>,
    explorer: Explorer,
    /// How the last search stands.
    exploration: Mutex<Value>,
}

fn start_of(level: &Level) -> Engine {
    Engine::new(level.clone(), State::initial(level), Tuning::new(1))
}

fn repeat(editor: Weak<Editor>, wait: Duration, work: fn(&Editor)) -> std::io::Result<()> {
    let run = move || {
        while editor.upgrade().map(|editor| work(&editor)).is_some() {
            std::thread::sleep(wait);
        }
    };
    std::thread::Builder::new().name("cuework-editor".to_owned()).spawn(run).map(drop)
}

impl Editor {
    /// Its threads run the world and watch the files, until it is dropped.
    pub fn start(project: Project, explorer: Explorer) -> std::io::Result<Arc<Self>> {
        let start = start_of(&project.level);
        let stage = Stage::new(&start, project.folder().to_owned());
        let (line, work) = (stage.line.clone(), Work { project, start, revisions: [0; 2] }.into());
        let editor = Arc::new(Self { work, stage: stage.into(), line, explorer, exploration: Mutex::default() });
        repeat(Arc::downgrade(&editor), STEP_WAIT, |editor| lock(&editor.stage).advance())?;
        repeat(Arc::downgrade(&editor), FILE_WAIT, |editor| editor.refresh(&mut lock(&editor.work)))?;
        Ok(editor)
    }

    /// Queues a command for the world's next step.
    pub fn submit(&self, command: Command) {
        lock(&self.stage).commands.push(command);
    }

    fn follow(&self, work: &mut Work) {
        work.revisions[0] += 1;
        if Arc::ptr_eq(work.start.scene().first(), work.project.level.first()) {
            return self.line.touch();
        }
        work.start = start_of(&work.project.level);
        lock(&self.stage).follow(&work.start);
    }

    fn refresh(&self, work: &mut Work) {
        if work.project.refresh() {
            work.revisions[1] += 1;
            self.follow(work);
        }
    }

    /// Answers a question of the page.
    pub fn read(&self, read: Read) -> Value {
        let Work { project, start, revisions: [revision, outside] } = &*lock(&self.work);
        match read {
            Read::Schema => cuework_systems::system::scene_schema().to_value(),
            Read::Project => json!({
                "revision": revision, "outside": outside, "labels": project.labels(), "faults": project.located_faults(),
                "names": project.names(), "assets": views::assets(project.folder()), "exploration": *lock(&self.exploration),
            }),
            Read::Tree(window) => project.tree(window),
            Read::Things { paths } => {
                json!({ "revision": revision, "things": Value::from_iter(paths.iter().map(|path| project.thing(path))) })
            }
            Read::Handles { handles } => {
                let described =
                    handles.iter().filter_map(|handle| gizmo::describe(start.store(), &project.draft(), handle));
                described.take(MAX_DESCRIBED).collect()
            }
        }
    }

    fn explore(self: &Arc<Self>, level: Level, revision: u64) -> Result<(), String> {
        let mut exploration = lock(&self.exploration);
        if exploration.get("states").is_some() {
            return Err("a search is under way; wait for its end".to_owned());
        }
        let editor = self.clone();
        let search = move || {
            let tell = |news: Value| {
                *lock(&editor.exploration) = news;
                editor.line.touch();
            };
            let (lines, is_safe) = (editor.explorer)(level, &|states| tell(json!({ "states": states })));
            tell(json!({ "lines": lines, "is_safe": is_safe, "revision": revision }));
        };
        std::thread::Builder::new().spawn(search).map_err(|error| format!("cannot start a thread: {error}"))?;
        *exploration = json!({ "states": 0 });
        self.line.touch();
        Ok(())
    }

    /// `outside` is the number of other programs' edits that the page had seen. One that it had not is never overwritten.
    pub fn act(self: &Arc<Self>, action: Action, outside: u64) -> Result<Value, String> {
        let work = &mut *lock(&self.work);
        self.refresh(work);
        let (mut added, mut notes) = (Vec::new(), Vec::new());
        match action {
            Action::Stop => lock(&self.stage).stop(&work.start),
            Action::Explore => return self.explore(work.project.level.clone(), work.revisions[0]).map(|()| json!({})),
            _ if outside != work.revisions[1] => {
                return Err("another program has just changed the scene; look at it, and try again".to_owned());
            }
            Action::Change { label, changes } => {
                let mut draft = work.project.draft();
                added = change::apply_all(changes, &mut draft, work.start.store())?;
                let changed = draft.finish()?;
                work.project.commit(label, &changed, |_| Ok(()))?;
                self.follow(work);
            }
            Action::Rename(rename) => {
                notes = work.project.rename(&rename)?;
                self.follow(work);
            }
            Action::Undo | Action::Redo => {
                work.project.undo(matches!(action, Action::Redo))?;
                self.follow(work);
            }
        }
        Ok(json!({ "revision": work.revisions[0], "added": added, "notes": notes }))
    }
}
