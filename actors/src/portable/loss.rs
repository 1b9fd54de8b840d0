//! What a scene has no place for, and whether that is most of what was stored.

use std::fmt;

use cuework_config::{Name, Scene};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::protocol::format::{Object, Portable};

/// What a message names before it says "and more".
const LISTED: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
struct Share {
    lost: usize,
    stored: usize,
}

impl Share {
    fn is_most(self) -> bool {
        2 * self.lost > self.stored
    }
}

/// What is dropped when state is carried into another scene.
#[derive(Clone, Debug, Default)]
pub struct Loss {
    /// Each thing, as its object and what of that, such as `node Leaf`.
    pub dropped: Vec<(Name, String)>,
    /// Objects, texts, and the changes that play has made to objects.
    things: Share,
    /// The changes alone, so that shared scenery cannot outweigh a whole game's progress.
    changes: Share,
    /// How many objects lose a change.
    changed_objects: usize,
}

impl Object {
    fn changes(&self) -> usize {
        let single = [self.home.is_some(), self.script.is_some()].into_iter().filter(|&is_there| is_there).count();
        single + self.nodes.len() + self.runs.len() + self.cycles.len() + self.vars.len()
    }
}

impl Loss {
    /// Weighs what opening `saved` in `scene` has `dropped`. `is_kept` says whether an object has a place there.
    pub(super) fn new(
        saved: &Portable,
        scene: &Scene,
        dropped: Vec<(Name, String)>,
        is_kept: impl Fn(&Name) -> bool,
    ) -> Self {
        let mut counts = FxHashMap::<&Name, usize>::default();
        for (object, _) in &dropped {
            *counts.entry(object).or_default() += 1;
        }
        let mut loss = Self::default();
        for object in &saved.objects {
            let (name, stored) = (Name::new(&object.name), object.changes());
            let lost = if is_kept(&name) { counts.get(&name).map_or(0, |&count| count.min(stored)) } else { stored };
            loss.changes.stored += stored;
            loss.changes.lost += lost;
            loss.changed_objects += usize::from(lost > 0);
            loss.things.lost += usize::from(!is_kept(&name));
        }
        let declared = scene.objects.iter().map(|(object, _)| &object.name).take_while(|_| !saved.despawned.is_empty());
        let declared: FxHashSet<&Name> = declared.collect();
        let forgotten = saved.despawned.iter().filter(|name| !declared.contains(&Name::new(name))).count();
        let unplaced = saved.texts.iter().filter(|text| !scene.texts.defs.contains_key(&Name::new(&text.name))).count();
        loss.things.lost += loss.changes.lost + forgotten + unplaced;
        loss.things.stored = loss.changes.stored + saved.objects.len() + saved.despawned.len() + saved.texts.len();
        Self { dropped, ..loss }
    }

    /// Adds what another level of the same world loses.
    pub fn add(&mut self, mut other: Self) {
        self.dropped.append(&mut other.dropped);
        for (own, more) in [(&mut self.things, other.things), (&mut self.changes, other.changes)] {
            own.lost += more.lost;
            own.stored += more.stored;
        }
        self.changed_objects += other.changed_objects;
    }

    /// The loss of all of a level that the game no longer has.
    pub fn of_level(name: &str, saved: &Portable) -> Self {
        let changes = saved.objects.iter().map(Object::changes).sum();
        let things = changes + saved.objects.len() + saved.despawned.len() + saved.texts.len();
        Self {
            dropped: vec![(name.into(), "level".to_owned())],
            things: Share { lost: things, stored: things },
            changes: Share { lost: changes, stored: changes },
            changed_objects: saved.objects.iter().filter(|object| object.changes() > 0).count(),
        }
    }

    /// Whether nothing is dropped.
    pub fn is_empty(&self) -> bool {
        self.dropped.is_empty() && self.things.lost == 0
    }

    /// Whether it looks like the wrong scene rather than an edit. Changes that are lost from one object alone are an edit.
    pub fn is_most(&self) -> bool {
        self.things.is_most() || (self.changes.is_most() && self.changed_objects > 1)
    }
}

/// Writes a loss as "2 of the 3 things that are stored (object `hero`)".
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_most() && !self.things.is_most() {
            true => write!(f, "{} of the {} changes that are stored", self.changes.lost, self.changes.stored)?,
            false => write!(f, "{} of the {} things that are stored", self.things.lost, self.things.stored)?,
        }
        let named = self.dropped.iter().take(LISTED).map(|(object, what)| match what.contains(' ') {
            true => format!("{what} of `{object}`"),
            false => format!("{what} `{object}`"),
        });
        let more = if self.dropped.len() > LISTED { ", and more" } else { "" };
        if self.dropped.is_empty() { Ok(()) } else { write!(f, " ({}{more})", named.collect::<Vec<_>>().join(", ")) }
    }
}
