//! What the editor's page is told of the files.

use std::collections::BTreeSet;
use std::path::Path as FilePath;

use cuework_config::{Name, fold};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Project;
use super::draft::{BUILT, Draft};
use super::path::{Path, Step, get, joined};

/// The sections that are listed thing by thing. All other keys are the scene's settings.
const SECTIONS: [&str; 8] =
    ["objects", "prefabs", "texts", "materials", "particles", "text_animations", "state_machines", "blend_spaces"];
const MAX_ROWS: usize = 200;
/// Names that are offered for a field, and files that are listed.
const MAX_LISTED: usize = 1_000;
/// The entries of the folder that are looked at, which may be a whole disk.
const MAX_VISITED: usize = 20_000;

/// The rows of the tree that are on the screen.
#[derive(Deserialize)]
pub struct Window {
    search: String,
    open: Vec<Path>,
    offset: usize,
    limit: usize,
    /// A row whose position is wanted. What is above it counts as open.
    reveal: Option<Path>,
}

/// Children by their parents' names.
type Families = FxHashMap<Option<Name>, Vec<Name>>;

struct Tree<'a> {
    draft: &'a Draft<'a>,
    open: FxHashSet<Path>,
    /// Each with its depth, and whether it is open if it can be.
    rows: Vec<(Path, usize, Option<bool>)>,
}

fn families<'a>(all: impl Iterator<Item = (&'a String, Option<&'a str>)>) -> Families {
    let (all, mut families) = (Vec::from_iter(all), Families::default());
    let names = FxHashSet::from_iter(all.iter().map(|(name, _)| Name::new(name)));
    for (name, parent) in all {
        families
            .entry(parent.map(Name::new).filter(|parent| names.contains(parent)))
            .or_default()
            .push(Name::new(name));
    }
    families
}

impl Tree<'_> {
    fn add(&mut self, path: Path, depth: usize, can_open: bool) -> bool {
        let is_open = can_open && self.open.contains(&path);
        self.rows.push((path, depth, can_open.then_some(is_open)));
        is_open
    }

    fn nodes(&mut self, table: &[Step], nodes: &Families, parent: Option<Name>, depth: usize) {
        for name in nodes.get(&parent).into_iter().flatten() {
            self.add(joined(table, [name.as_str()]), depth, false);
            self.nodes(table, nodes, Some(name.clone()), depth + 1);
        }
    }

    fn things(&mut self, section: &str, things: &Families, parent: Option<Name>, depth: usize) {
        for name in things.get(&parent).into_iter().flatten() {
            let (path, is_built) = (vec![section.into(), Step::Key(name.clone())], BUILT.contains(&section));
            let own = self.draft.own(&path).filter(|_| is_built).into_iter();
            let has_nodes = own
                .flat_map(|own| self.draft.prefabs_of(own).map(|it| it.1).chain([own]))
                .any(|it| it.get("nodes").is_some());
            if self.add(path.clone(), depth, has_nodes || things.contains_key(&Some(name.clone()))) {
                let table = joined(&path, ["nodes"]);
                let nodes = self.draft.effective(&table).unwrap_or_default();
                let nodes = nodes.as_object().into_iter().flatten().filter(|(name, _)| Name::new(name) != "Root");
                self.nodes(
                    &table,
                    &families(nodes.map(|(name, node)| (name, node["parent"].as_str()))),
                    None,
                    depth + 1,
                );
                self.things(section, things, Some(name.clone()), depth + 1);
            }
        }
    }
}

/// The models, sounds, pictures and scripts in a folder and under it.
pub(super) fn assets(folder: &FilePath) -> Vec<Value> {
    let kinds =
        [("model", "glb gltf obj"), ("sound", "wav ogg flac mp3"), ("picture", "png jpg jpeg webp"), ("script", "lua")];
    let (mut found, mut folders, mut visited) = (BTreeSet::new(), std::collections::VecDeque::from([String::new()]), 0);
    while let Some(above) = folders.pop_front() {
        for entry in
            folder.join(".").join(&above).read_dir().into_iter().flatten().flatten().take(MAX_VISITED - visited)
        {
            visited += 1;
            let Some(name) = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.')) else {
                continue;
            };
            let ending = name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(format!("{above}{name}/"));
            } else if let Some((kind, _)) =
                kinds.iter().find(|(_, endings)| endings.split(' ').any(|own| own == ending))
            {
                found.insert((*kind, format!("{above}{name}")));
            }
        }
    }
    found.into_iter().take(MAX_LISTED).map(|(kind, path)| json!({ "kind": kind, "path": path })).collect()
}

/// An object or a text that shows a state machine, a prefab or a text animation at work.
fn user<'a>(draft: &'a Draft<'_>, path: &[Step]) -> Option<&'a String> {
    let [section, Step::Key(name)] = path else { return None };
    let is_it = |value: &Value| value.as_str().is_some_and(|own| *name == own);
    let has_machine = |own: &Value| is_it(&own["animator"]["machine"]);
    let has_tag = |markup: &str| {
        ["<", "id=\""].iter().any(|before| fold(markup).contains(&format!("{before}{}", fold(name.as_str()))))
    };
    let found = match section.key() {
        "state_machines" => draft
            .things("objects")
            .find(|(_, own)| has_machine(own) || draft.prefabs_of(own).any(|it| has_machine(it.1))),
        "prefabs" => draft.things("objects").find(|(_, own)| is_it(&own["prefab"])),
        "text_animations" => {
            draft.things("texts").find(|(_, own)| is_it(&own["animation"]) || own["text"].as_str().is_some_and(has_tag))
        }
        _ => None,
    };
    found.map(|(name, _)| name)
}

impl Project {
    pub(super) fn tree(&self, Window { search, open, offset, limit, reveal }: Window) -> Value {
        let draft = &self.draft();
        let parent =
            |path: &Path| Some(vec!["objects".into(), draft.effective(&joined(path, ["parent"]))?.as_str()?.into()]);
        let thing = reveal.as_ref().and_then(|path| path.get(..2)).map(<[Step]>::to_vec);
        let skipped = usize::from(reveal.as_ref().is_some_and(|path| path.len() == 2));
        let above = std::iter::successors(thing, parent).take(cuework_config::limits::MAX_CHAIN).skip(skipped);
        let open = open
            .into_iter()
            .chain(above)
            .chain(reveal.iter().map(|path| path.iter().take(1).cloned().collect()))
            .collect();
        let (mut tree, search) = (Tree { draft, open, rows: Vec::new() }, fold(search.trim()));
        tree.add(Path::new(), 0, false);
        for section in SECTIONS {
            let found = draft.things(section).filter(|(name, _)| search.is_empty() || fold(name).contains(&search));
            let things =
                families(found.map(|(name, own)| (name, own["parent"].as_str().filter(|_| section == "objects"))));
            tree.open.extend((!search.is_empty()).then(|| vec![section.into()]));
            if (search.is_empty() || !things.is_empty()) && tree.add(vec![section.into()], 0, !things.is_empty()) {
                tree.things(section, &things, None, 1);
            }
        }
        let row = |(path, depth, open): &(Path, usize, Option<bool>)| {
            let note = draft.own(&joined(path, ["prefab"])).filter(|_| path.len() == 2);
            json!({ "path": path, "depth": depth, "open": open, "note": note })
        };
        let rows = Vec::from_iter(tree.rows.iter().skip(offset).take(limit.min(MAX_ROWS)).map(row));
        let revealed = tree.rows.iter().position(|(path, ..)| Some(path) == reveal.as_ref());
        json!({ "rows": rows, "offset": offset, "total": tree.rows.len(), "revealed": revealed })
    }

    /// What is written at a path, and all that holds there. With no path, the scene's settings.
    pub(super) fn thing(&self, path: &[Step]) -> Value {
        let draft = self.draft();
        if path.is_empty() {
            let keys = BTreeSet::from_iter(
                self.files().iter().filter_map(|file| file.data.as_object()).flat_map(|it| it.keys()),
            );
            let settings = keys.into_iter().filter(|key| !SECTIONS.contains(&key.as_str()));
            let own = Value::from_iter(
                settings.filter_map(|key| Some((key.clone(), draft.effective(&[key.as_str().into()])?))),
            );
            return json!({ "path": path, "own": own, "value": own, "inherited": null, "file": draft.file_of(path) });
        }
        let inherited = draft.inherited(path);
        json!({
            "path": path, "own": draft.own(path), "value": draft.effective(path), "file": draft.file_of(path),
            "inherited": path.get(2..).and_then(|rest| get(&inherited, rest)),
            "user": user(&draft, path),
        })
    }

    /// Each error or warning, with the place in the data that it is about.
    pub(super) fn located_faults(&self) -> Vec<Value> {
        let mut all = Vec::from_iter(self.faults.iter().map(|fault| {
            json!({
                "path": null, "is_warning": fault.is_warning, "file": fault.file, "line": fault.line,
                "text": format!("{}; {}", fault.message, fault.help),
            })
        }));
        for file in self.files() {
            let own = Vec::from_iter(
                (0..all.len()).filter(|&at| self.faults[at].file == file.path && self.faults[at].code != "syntax"),
            );
            for (&at, path) in
                own.iter().zip(file.paths_at(own.iter().map(|&at| [self.faults[at].line, self.faults[at].column])))
            {
                all[at]["path"] = json!(path);
            }
        }
        all
    }

    /// The names that fields can hold: those of each section, and the words of tags that reach other objects.
    pub(super) fn names(&self) -> Value {
        let draft = self.draft();
        let of = |section| Value::from_iter(draft.things(section).take(MAX_LISTED).map(|(name, _)| name.as_str()));
        let mut words = BTreeSet::new();
        for (tag, id) in self
            .level
            .tags
            .names()
            .take(MAX_LISTED)
            .map(|tag| (tag, self.level.tags.find(&cuework_config::Pattern::new(tag.as_str()))))
        {
            words.extend([format!("%{tag}"), format!("%{tag}^")]);
            for template in
                id.iter().flat_map(|&id| self.level.tags.templates(id)).take(8).map(|&id| self.level.template(id))
            {
                words.extend(template.states.keys().map(|state| format!("%{tag}:={state}")));
                words.extend(template.vars.keys().map(|var| format!("%{tag}{{{var}>0}}")));
                words.extend(template.verbs().map(|verb| format!("!{} %{tag}^", template.verb_name(verb))));
            }
        }
        let mut names = Value::from_iter(SECTIONS.map(|section| (section, of(section))));
        names["words"] = words.into_iter().take(MAX_LISTED).collect();
        names
    }
}
