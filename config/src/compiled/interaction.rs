//! How an object is set off: its verbs and cycles, interaction points, keys and zones.

use std::sync::Arc;

use glam::Vec3;

use super::{CycleIndex, GroupIndex, NodeIndex, Template};
use crate::model::Table;
use crate::tag::{Address, Clause, Tag, Tags};
use crate::{Name, Pattern, Transform};

/// A cycle or a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Verb {
    Cycle(CycleIndex),
    Group(GroupIndex),
}

/// A cycle as it was declared.
#[derive(Debug)]
pub struct CycleDef {
    /// Never empty.
    pub steps: Vec<Step>,
    /// The step that runs first.
    pub start: u32,
}

/// One turn of a cycle.
#[derive(Debug)]
pub struct Step {
    /// What a prompt shows in place of the verb.
    pub label: Option<std::sync::Arc<str>>,
    /// What it runs.
    pub work: StepWork,
}

/// What a cycle's step runs.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum StepWork {
    Group(GroupIndex),
    Tag(Arc<Tag>),
}

impl Step {
    /// The group, if the step is a plain one.
    pub fn group(&self) -> Option<GroupIndex> {
        if let StepWork::Group(group) = self.work { Some(group) } else { None }
    }

    /// The group that it is about: itself, or a tag's first verb if the object runs that, with the verb's one target.
    pub fn lead<'a>(&'a self, template: &Template) -> Option<(GroupIndex, Option<&'a Arc<Address>>)> {
        let StepWork::Tag(tag) = &self.work else { return Some((self.group()?, None)) };
        let clause = tag.clauses.first()?;
        let is_own = clause.targets.len() <= 1 && clause.targets.iter().all(|to| to.split_delegation().is_none());
        match template.verb_named(&clause.verb)? {
            Verb::Group(group) if is_own => Some((group, clause.targets.first())),
            _ => None,
        }
    }
}

/// A node that a player can use.
#[derive(Debug)]
pub struct Point {
    /// The node.
    pub node: NodeIndex,
    /// Where it lies in the node's space.
    pub offset: Vec3,
    /// Whether it stays out of a folded menu.
    pub is_unique: bool,
    /// Whether a controller that uses it begins to type, and whether it then runs its verbs too.
    pub typing: Option<bool>,
    /// Never empty.
    pub choices: Vec<Choice>,
    /// What it adds to a folded menu.
    pub folded: Vec<Choice>,
}

/// One row of a prompt.
#[derive(Debug)]
pub struct Choice {
    /// The verb that the row shows.
    pub lead: Arc<Clause>,
    /// All that runs, in order.
    pub clauses: Vec<Arc<Clause>>,
}

/// How typed keys become verbs.
#[derive(Debug)]
pub struct Keyboard {
    /// Run on a key's node.
    pub verb: Name,
    /// Comes before a key's label in the name of its node.
    pub prefix: String,
    /// The position of the variable that a key's label is appended to.
    pub variable: Option<u32>,
    /// Keys that run a tag instead.
    pub commands: Table<Arc<Tag>>,
}

/// A space that runs tags when it is entered and left.
#[derive(Debug)]
pub struct Zone {
    /// The form, around the origin of `place`.
    pub form: ZoneForm,
    /// In Root's space.
    pub place: Transform,
    /// Whether it has no shape of its own, and is a sphere as large as the longest range of any interactor.
    pub follows_range: bool,
    /// Who counts.
    pub detects: Vec<Detect>,
    /// Whether one counts as soon as its colliders overlap the zone, rather than by its Root.
    pub tests_overlap: bool,
    /// Whether `enter` and `leave` run for each that comes or goes.
    pub runs_for_each: bool,
    /// Run when the first comes inside.
    pub enter: Tags,
    /// Run when the last has gone.
    pub leave: Tags,
}

/// The form of a zone.
#[derive(Debug)]
pub enum ZoneForm {
    /// Half its sizes.
    Box(Vec3),
    /// Its radius.
    Sphere(f32),
    /// The colliders, or else the shapes, of the objects with a matching `=Name`.
    Volumes(Pattern),
}

/// A kind of object that a zone looks out for.
#[derive(Clone, Debug, PartialEq)]
pub enum Detect {
    /// One with an interactor.
    Interactor,
    /// One with a character.
    Character,
    /// One whose Root is a body that is not static.
    Body,
    /// One whose Root has a matching `=Name`.
    Tagged(Pattern),
}
