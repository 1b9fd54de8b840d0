//! The edits that a page can ask for.

use cuework_actors::store::ActorStore;
use cuework_config::Name;
use serde::Deserialize;
use serde_json::Value;

use super::draft::Draft;
use super::gizmo::{self, Drag, Handle};
use super::path::{Path, Step, joined};

/// One part of an edit.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Change {
    Set {
        path: Path,
        value: Value,
    },
    Remove {
        path: Path,
    },
    /// At the end of an array, or under a free name that is like `name`. A thing goes into the file of `beside`.
    Add {
        into: Path,
        name: Option<String>,
        value: Value,
        beside: Option<Path>,
    },
    Drag {
        handles: Vec<Handle>,
        drag: Drag,
    },
    Reparent {
        handle: Handle,
        parent: Option<Name>,
    },
}

fn free_name(draft: &Draft<'_>, into: &[Step], name: &str) -> Path {
    let (stem, table) = (
        name.trim_end_matches(|letter: char| letter.is_ascii_digit()),
        draft.effective(into).filter(|_| into.len() > 1),
    );
    // Objects and texts share their names.
    let sections =
        if ["objects", "texts"].contains(&into[0].key()) { &["objects", "texts"][..] } else { &[into[0].key()] };
    let things =
        sections.iter().filter(|_| into.len() == 1).flat_map(|section| draft.things(section)).map(|(name, _)| name);
    let taken = rustc_hash::FxHashSet::from_iter(
        things.chain(table.iter().filter_map(Value::as_object).flat_map(|it| it.keys())).map(|name| Name::new(name)),
    );
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
    joined(into, names.find(|name| !taken.contains(&Name::new(name))).as_deref())
}

impl Change {
    /// It gives the place of what it has added. `store` is the world at its start.
    fn apply(self, draft: &mut Draft<'_>, store: &ActorStore) -> Result<Option<Path>, String> {
        match self {
            Self::Set { path, value } => draft.set(&path, value)?,
            Self::Remove { path } => draft.remove(&path)?,
            Self::Add { into, .. } if into.is_empty() => return Err("say what to add it to".to_owned()),
            Self::Add { into, name, value, beside } => {
                let length = || draft.effective(&into).and_then(|items| items.as_array().map(Vec::len)).unwrap_or(0);
                let path =
                    name.map_or_else(|| joined(&into, [Step::Index(length())]), |name| free_name(draft, &into, &name));
                draft.set_beside(&path, value, beside.as_ref().filter(|_| path.len() == 2).unwrap_or(&path))?;
                return Ok(Some(path));
            }
            Self::Drag { handles, drag } => gizmo::drag(store, draft, &handles, drag)?,
            Self::Reparent { handle, parent } => gizmo::reparent(store, draft, &handle, parent.as_ref())?,
        }
        Ok(None)
    }
}

/// It gives the places of all that they have added. Objects that are copied together hang on each other's copies.
pub(super) fn apply_all(changes: Vec<Change>, draft: &mut Draft<'_>, store: &ActorStore) -> Result<Vec<Path>, String> {
    let (mut added, mut copies) = (Vec::new(), rustc_hash::FxHashMap::default());
    for change in changes {
        let original = if let Change::Add { beside, .. } = &change { beside.clone() } else { None };
        let new = change.apply(draft, store)?;
        copies.extend(original.zip(new.clone()));
        added.extend(new);
    }
    for copy in &added {
        let (key, table) = (joined(copy, ["parent"]), &copy[..copy.len() - 1]);
        if let Some(parent) =
            draft.own(&key).and_then(Value::as_str).and_then(|name| copies.get(&joined(table, [name])))
        {
            draft.set(&key, parent[parent.len() - 1].key().into())?;
        }
    }
    Ok(added)
}
