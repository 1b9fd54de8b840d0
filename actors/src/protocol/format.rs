//! The portable form. It is written with its field names, and holds only numbers, text and lists of them.
//!
//! What is still as the scene declared it is left out, so that it follows a patch. Times are millionths of a tick.
//!
//! A field that is added needs `#[serde(default)]`. Whole records do not have that, or one byte could stand for a large one.

use cuework_config::Var;
use serde::{Deserialize, Serialize};

use super::Memory;

macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        $item
    )*};
}

records! {
    /// Every actor, by name.
    pub struct Portable {
        /// The steps that the level has taken.
        pub(crate) tick: u64,
        /// What that falls short of the world's tick.
        #[serde(default)]
        pub(crate) epoch: u64,
        pub(crate) tick_rate: u32,
        pub(crate) next_id: u32,
        pub(crate) objects: Vec<Object>,
        /// The scene's objects that were despawned.
        pub(crate) despawned: Vec<String>,
        pub(crate) held: Vec<Held>,
        pub(crate) texts: Vec<Text>,
    }

    pub(crate) struct Text {
        pub name: String,
        /// The text's markup, if it has been replaced.
        pub text: Option<String>,
        /// The id of its message, if that has been replaced.
        #[serde(default)]
        pub message: Option<String>,
        pub values: Vec<(String, Value)>,
        pub duration: Option<i64>,
        /// Each with its first glyph, that glyph's start without pauses, glyphs a second, and the time up to
        /// which authored starts are kept.
        pub paces: Vec<(u32, i64, f64, Option<i64>)>,
        /// Each with its id, offset, the length of the text that that is of, and confidence.
        pub anchors: Vec<(String, u32, u32, f32)>,
        pub playback: String,
        pub stage: String,
        pub is_backward: bool,
        pub is_finishing: bool,
        /// Since it began to play.
        pub clock: i64,
        /// Since the stage began.
        pub time: i64,
        /// The times at which the intro, default stage and outro were left.
        pub left: [Option<i64>; 3],
        /// Whether it has given the events of time 0.
        pub has_cued: bool,
    }

    pub(crate) struct Object {
        pub name: String,
        pub id: u32,
        /// Present if it was spawned.
        pub prefab: Option<String>,
        /// The `@Zero` pose of the root node, if the object was spawned or teleported.
        pub home: Option<Pose>,
        pub nodes: Vec<Node>,
        pub runs: Vec<Run>,
        pub cycles: Vec<Cycle>,
        pub vars: Vec<(String, Value)>,
        pub vetoes: Vec<String>,
        /// The `when` of each rule that holds.
        pub rules_that_hold: Vec<String>,
        pub occupants: Vec<String>,
        pub aim: Option<[f32; 3]>,
        pub focus: Option<NodeName>,
        pub hold: Option<Hold>,
        /// Metres by which its eye is lowered.
        #[serde(default)]
        pub eye_drop: f32,
        pub script: Option<Memory>,
        /// Present if `attach` or `detach` has left it otherwise than it is declared.
        #[serde(default)]
        pub attachment: Option<Attachment>,
        /// Present if it is not declared where it is, in a game of several levels.
        #[serde(default)]
        pub origin: Option<Origin>,
        /// Each rule with a timer that holds, and the ticks for which it has.
        #[serde(default)]
        pub timers: Vec<(String, u64)>,
    }

    pub(crate) struct Origin {
        /// The level that declares it or its prefab. Absent for the first.
        pub level: Option<String>,
        /// The name that it is declared by, unless it was made from its `prefab`.
        pub object: Option<String>,
    }

    pub(crate) struct Attachment {
        /// Absent once it is detached.
        pub parent: Option<String>,
        /// Absent for the parent's Root.
        pub joint: Option<String>,
        /// Whether it only has that as its `parent`, and is not held there.
        #[serde(default)]
        pub is_loose: bool,
    }

    /// One of the three is present.
    pub(crate) struct Value {
        pub bool: Option<bool>,
        pub number: Option<f64>,
        pub text: Option<String>,
    }

    pub(crate) struct NodeName {
        pub object: String,
        pub node: String,
    }

    pub(crate) struct RunName {
        pub object: String,
        pub key: String,
    }

    pub(crate) struct Pose {
        pub position: [f32; 3],
        pub rotation: [f32; 4],
        pub scale: [f32; 3],
        /// What `angles` are from: `zero`, `parent`, a delta space, or anything else for nothing.
        pub basis: String,
        pub angles: [f32; 3],
    }

    pub(crate) struct Look {
        pub visible: bool,
        pub enabled: bool,
        pub materials: Vec<String>,
        /// Intensity, red, green, blue and temperature.
        pub light: Option<[f32; 5]>,
    }

    /// How a node stands. Each part is absent while it is as declared.
    pub(crate) struct Standing {
        pub pose: Option<Pose>,
        pub look: Option<Look>,
        /// Empty for no state.
        pub state: Option<String>,
    }

    pub(crate) struct Node {
        pub name: String,
        pub standing: Standing,
        pub is_moving: bool,
        /// The run that last drove it, if that ran to its end.
        pub finished_by: Option<RunName>,
        /// The `@Zero` pose of a body or walker that a system has moved, by which a patch is seen to have edited that.
        #[serde(default)]
        pub declared: Option<Pose>,
    }

    pub(crate) struct Target {
        pub address: String,
        /// The node that `#Self` means.
        pub anchor: String,
        /// Whether the call gave no target, and this only tells apart the nodes that `#Self` can mean.
        #[serde(default)]
        pub is_implied: bool,
    }

    pub(crate) struct Run {
        pub group: String,
        pub target: Option<Target>,
        /// Present while it plays.
        pub started: Option<u64>,
        /// What seeks have added while it plays, and where it was left at rest.
        pub time: i64,
        /// The tick at which a smooth stop began, and its length.
        pub coast: Option<(u64, i64)>,
        /// The tick at which it began to play back.
        pub reversed: Option<u64>,
        pub is_blocked: bool,
        /// Where cycles stood before it began.
        pub cycles_before: Vec<Cycle>,
        pub instigator: Option<String>,
        pub tracks: Vec<Track>,
        /// The loop's start and each action's key times, if speed limits set them by a node that has since gone.
        pub timing: Option<(i64, Vec<Vec<i64>>)>,
        /// The node that `#Self` means in `on_completed`, unless that is Root.
        #[serde(default)]
        pub anchor: Option<String>,
    }

    pub(crate) struct Track {
        pub action: String,
        pub node: NodeName,
        /// Present if the action drives the node.
        pub start: Option<Standing>,
        /// The `@Zero` pose of the root node when the run began, if the object has been teleported since.
        pub zero: Option<Pose>,
        pub offset_target: Option<([f32; 3], [f32; 4])>,
        pub parent_rotation: Option<[f32; 4]>,
    }

    pub(crate) struct Cycle {
        pub name: String,
        pub target: Option<Target>,
        pub index: u32,
    }

    pub(crate) struct Hold {
        pub since: u64,
        pub due: u64,
        pub choice: u32,
    }

    /// A held-over message. `kind` says what `text` is, and which other fields count.
    pub(crate) struct Held {
        pub to: String,
        pub instigator: Option<String>,
        /// `tag`, `verb`, `command`, `stop` or `use` (of the node `text`), `enter` (of the rule whose `when` is `text`),
        /// or `animate` (whose `text` is a node and a state's `animation` in JSON).
        pub kind: String,
        pub text: String,
        /// The choice of `use`, or the tag of `enter`.
        pub index: u32,
        /// Whether `stop` is immediate, or `enter` a retry.
        pub flag: bool,
        /// The run that sent `stop`.
        pub by: Option<RunName>,
        /// The node that `#Self` means in a `tag`, unless that is Root.
        #[serde(default)]
        pub anchor: Option<String>,
    }
}

impl From<&Var> for Value {
    fn from(var: &Var) -> Self {
        match var {
            Var::Bool(value) => Self { bool: Some(*value), ..Self::default() },
            Var::Number(value) => Self { number: Some(*value), ..Self::default() },
            text => Self { text: Some(text.to_string()), ..Self::default() },
        }
    }
}

impl Value {
    pub fn to_var(&self) -> Option<Var> {
        self.bool.map(Var::Bool).or(self.number.map(Var::Number)).or(self.text.clone().map(Var::Text))
    }
}

/// What a rule is known by, since it has no name: its kind and gates, and how many rules before it have the same.
pub(crate) fn rule_names(template: &cuework_config::Template) -> Vec<String> {
    let gates = |rule: &cuework_config::Rule| {
        let trigger = rule.event().map(|on| format!("on {}", on.event)).or(rule.period().map(|_| "every".to_owned()));
        trigger.into_iter().chain(rule.when.iter().map(ToString::to_string)).collect::<Vec<_>>().join(" ")
    };
    let all: Vec<String> = template.rules.iter().map(gates).collect();
    let mut counts = rustc_hash::FxHashMap::default();
    let name = |when| format!("{when} #{}", counts.entry(when).and_modify(|count| *count += 1).or_insert(0));
    all.iter().map(name).collect()
}
