//! Renames an object, a node, a state or a group, with all that means it and nothing else.

mod fields;
mod words;

use std::ops::Range;

use cuework_config::{Name, Pattern, fold, suggest};
use cuework_systems::Level;
use serde::Deserialize;
use serde_json::Value;

use super::Project;
use super::draft::{BUILT, Draft};
use super::path::{Path, Step, get, joined, shown};
use fields::{Field, Role};
use words::{Mention, Owners};

/// What has a name.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Kind {
    Object,
    Node,
    State,
    Group,
}

/// A new name for something.
#[derive(Deserialize)]
pub struct Rename {
    /// The object or prefab.
    pub thing: Name,
    /// Whether that is a prefab.
    #[serde(default)]
    pub is_prefab: bool,
    /// What of it is renamed.
    pub kind: Kind,
    /// The name that this has.
    pub old: Name,
    /// The name that it gets.
    pub new: String,
}

/// An object or a prefab.
struct Thing {
    path: Path,
    /// Its own name, and then those of the prefabs that it builds on. An object's own is left out.
    lineage: Vec<Name>,
    parent: Option<Name>,
    /// The `=` names of its Root.
    identities: Vec<Name>,
    /// Whether it has a node, a state or a group of the old name, and of the new.
    has: [bool; 2],
    /// Whether a tag or a cycle has the old name, and the new. That is then what the name means.
    is_hidden: [bool; 2],
}

struct Renamer<'a> {
    rename: &'a Rename,
    things: Vec<Thing>,
    /// The thing that it is renamed in, with all that builds on that.
    top: Path,
}

fn identities(node: &Value) -> impl Iterator<Item = Name> {
    let tags = node["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
    tags.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('=')).map(Name::new)
}

impl Kind {
    fn table(self) -> &'static str {
        ["objects", "nodes", "states", "groups"][self as usize]
    }

    fn word(self) -> &'static str {
        self.table().trim_end_matches('s')
    }
}

impl Thing {
    fn new(
        draft: &Draft<'_>,
        (section, name, own): (&str, &str, &Value),
        Rename { kind, old, new, .. }: &Rename,
    ) -> Self {
        let path = vec![section.into(), name.into()];
        let all = draft.effective(&path).unwrap_or_default();
        let nodes = || all["nodes"].as_object().into_iter().flatten().map(|(_, node)| node).chain([&all]);
        let is_in = |table: &str, name: &Name| get(&all, &[table.into(), Step::Key(name.clone())]).is_some();
        let begins_in =
            |name: &Name| nodes().any(|node| node["initial_state"].as_str().is_some_and(|state| *name == state));
        let names = [old.clone(), Name::new(new)];
        Self {
            lineage: (section == "prefabs")
                .then(|| name.into())
                .into_iter()
                .chain(draft.prefabs_of(own).map(|it| it.0))
                .collect(),
            parent: all["parent"].as_str().map(Name::new),
            identities: identities(&all).chain(identities(&all["nodes"]["Root"])).collect(),
            has: names.each_ref().map(|name| is_in(kind.table(), name) || (*kind == Kind::State && begins_in(name))),
            is_hidden: names.each_ref().map(|name| match kind {
                Kind::Node => nodes().flat_map(identities).any(|own| own == *name),
                Kind::Group => is_in("cycles", name),
                _ => false,
            }),
            path,
        }
    }

    fn builds_on(&self, other: &[Step]) -> bool {
        self.path == other || (other[0].key() == "prefabs" && self.lineage.iter().any(|name| *name == other[1].key()))
    }
}

fn mentions<'a>(Field { text, role, .. }: &Field<'a>) -> Vec<Mention<'a>> {
    let (mut found, start) = (Vec::new(), text.len() - text.trim_start().len());
    let whole = |kind, end| Mention { kind, place: 0..end, owners: vec![Owners::Own] };
    match *role {
        Role::Tag | Role::CycleStep => words::in_tag(text, &mut found),
        Role::Gate => words::in_gate(text, 0, &mut found),
        Role::Address => _ = words::in_address(text.trim(), start, &mut found),
        Role::Name(kind) => found.push(whole(kind, text.len())),
        Role::Key => {
            let verb = text.split(':').next().unwrap_or_default();
            found.push(whole(Kind::Group, verb.len()));
            words::in_address(text.get(verb.len() + 1..).unwrap_or_default(), verb.len() + 1, &mut found);
        }
    }
    found
}

impl Renamer<'_> {
    /// Whether a thing is among those that a name in `field` is looked up in.
    fn is_owner(&self, thing: &Thing, field: &Field<'_>, owners: Owners<'_>) -> bool {
        let is_holder = |thing: &Thing| BUILT.contains(&field.path[0].key()) && thing.builds_on(&field.path[..2]);
        let is_called = |name: &str| thing.path == ["objects".into(), name.into()];
        match (owners, field.about) {
            (Owners::Own, Some(address)) if address.starts_with(['%', '#']) => {
                let owners = words::in_address(&format!("{address}^"), 0, &mut Vec::new()) == Owners::Own;
                let tag = address.strip_prefix('%').and_then(|rest| rest.split(['@', '|', ':', '{', '^']).next());
                tag.map_or(!owners || is_holder(thing), |tag| self.is_owner(thing, field, Owners::Tagged(tag)))
            }
            (Owners::Own, Some(name)) => is_called(name),
            (Owners::Own, None) => is_holder(thing),
            (Owners::Parent, _) => {
                let is_child = |other: &Thing| {
                    is_holder(other) && other.parent.as_ref().is_some_and(|name| is_called(name.as_str()))
                };
                thing.has[0] && (is_holder(thing) || self.things.iter().any(is_child))
            }
            (Owners::Tagged(tag), _) => thing.identities.iter().any(|own| Pattern::new(tag).matches(own)),
            (Owners::Anyone, _) => true,
        }
    }

    /// The places in a field that mean what is renamed. It fails if one means others too.
    fn places(&self, field: &Field<'_>) -> Result<Vec<Range<usize>>, String> {
        let (Rename { kind, old, new, .. }, mut places) = (self.rename, Vec::new());
        let refuse =
            |why: &str| Err(format!("`{}`, in `{}`, {why}; change that first", field.text, shown(&field.path)));
        for Mention { place, owners, .. } in mentions(field).into_iter().filter(|mention| mention.kind == *kind) {
            let (word, is_plain) = (&field.text[place.clone()], matches!(field.role, Role::Name(_)));
            let pattern = Pattern::new(word);
            let fits = [old, &Name::new(new)].map(|name| if is_plain { *name == word } else { pattern.matches(name) });
            let is_wild = pattern.is_wild() && !is_plain;
            if (is_wild && fits[0] == fits[1]) || (!is_wild && !fits[0]) {
                continue;
            }
            let is_group = field.role == Role::CycleStep && !field.text[..place.start].ends_with(['!', '>', '+']);
            let has_it = |thing: &&Thing| thing.has[0] && (is_plain || is_group || !thing.is_hidden[0]);
            let meant =
                self.things.iter().filter(has_it).filter(|it| owners.iter().any(|&own| self.is_owner(it, field, own)));
            let (ours, others): (Vec<_>, Vec<_>) = meant.partition(|thing| thing.builds_on(&self.top));
            match (*kind == Kind::Object || !ours.is_empty(), others.first().filter(|_| *kind != Kind::Object)) {
                (false, _) => {}
                (true, _) if is_wild => return refuse(&format!("fits only one of `{old}` and `{new}`")),
                (true, Some(other)) => return refuse(&format!("also means the `{old}` of `{}`", other.path[1])),
                (true, None) => places.push(place),
            }
        }
        Ok(places)
    }

    /// Each string that changes, as it will be.
    fn strings(&self, draft: &Draft<'_>) -> Result<Vec<(Path, String)>, String> {
        let (mut fields, mut strings) = (Vec::new(), Vec::new());
        for section in ["prefabs", "objects", "texts", "explore", "players"] {
            for (name, value) in draft.things(section) {
                fields::gather(value, value, &mut vec![section.into(), name.as_str().into()], &mut fields);
            }
        }
        for field in &fields {
            let (places, mut text) = (self.places(field)?, field.text.to_owned());
            for place in places.iter().rev() {
                text.replace_range(place.clone(), &self.rename.new);
            }
            strings.extend((!places.is_empty()).then(|| (field.path.clone(), text)));
        }
        Ok(strings)
    }
}

impl Rename {
    fn check_name(&self) -> Result<(), String> {
        let is_sign = |letter: char| letter.is_whitespace() || "@%#^|/:{}*?()".contains(letter);
        let is_unfit = self.new.contains(is_sign) || self.new.starts_with(['!', '>', '+', '=', '~', '$']);
        if self.new.trim() != self.new || self.new.is_empty() || (is_unfit && self.kind != Kind::Object) {
            return Err(format!(
                "a tag could not mention `{}`; use no space and none of `@ % # ^ | / : {{ }} * ?`",
                self.new
            ));
        }
        Ok(())
    }

    /// It gives the thing that it was renamed in.
    fn apply(&self, draft: &mut Draft<'_>) -> Result<Path, String> {
        let (Self { kind, old, new, .. }, section) = (self, BUILT[usize::from(!self.is_prefab)]);
        let all =
            BUILT.iter().flat_map(|section| draft.things(section).map(move |(name, own)| (*section, &**name, own)));
        let things = Vec::from_iter(all.map(|thing| Thing::new(draft, thing, self)));
        let Some(named) = things.iter().find(|thing| thing.path == [section.into(), Step::Key(self.thing.clone())])
        else {
            let help = suggest(self.thing.as_str(), draft.things(section).map(|(name, _)| &**name), "check the name");
            return Err(format!("the scene declares no {} `{}`; {help}", section.trim_end_matches('s'), self.thing));
        };
        if *kind != Kind::Object && (!named.has[0] || (*kind == Kind::Node && *old == "Root")) {
            return Err(format!(
                "`{}` declares no {} `{old}` that can be renamed; check the name",
                self.thing,
                kind.word()
            ));
        }
        // A prefab that it comes from, or that only mentions it, shares the name with all that builds on that.
        let is_in = |thing: &&Thing| {
            let (mut fields, own) = (Vec::new(), draft.own(&thing.path).unwrap_or(&Value::Null));
            fields::gather(own, own, &mut thing.path.clone(), &mut fields);
            let is_it = |field: &Field<'_>, it: &Mention<'_>| {
                it.kind == *kind && it.owners.contains(&Owners::Own) && *old == &field.text[it.place.clone()]
            };
            thing.has[0]
                || fields
                    .iter()
                    .filter(|field| field.about.is_none())
                    .any(|field| mentions(field).iter().any(|it| is_it(field, it)))
        };
        let prefab =
            |name: &Name| things.iter().find(|thing| thing.path == ["prefabs".into(), Step::Key(name.clone())]);
        let top = named
            .lineage
            .iter()
            .rev()
            .filter_map(prefab)
            .find(is_in)
            .filter(|_| *kind != Kind::Object)
            .unwrap_or(named);
        let renamer = Renamer { rename: self, top: top.path.clone(), things };
        let family = Vec::from_iter(renamer.things.iter().filter(|thing| thing.builds_on(&renamer.top)));
        let is_taken = match kind {
            Kind::Object => {
                ["objects", "texts"].iter().any(|section| draft.own(&[(*section).into(), (**new).into()]).is_some())
            }
            _ => family.iter().any(|thing| thing.has[1] || thing.is_hidden[1]),
        };
        if is_taken && *old != new.as_str() {
            return Err(format!("the name `{new}` is taken; choose another"));
        }
        for (path, text) in renamer.strings(draft)? {
            draft.set(&path, text.into())?;
        }
        for thing in family {
            let inner = [kind.table(), old.as_str()].into_iter().filter(|_| *kind != Kind::Object);
            draft.rename_key(&joined(&thing.path, inner), new);
        }
        Ok(renamer.top)
    }
}

impl Project {
    /// Renames something in the files of the first level. It gives what its user should know besides.
    pub fn rename(&mut self, rename: &Rename) -> Result<Vec<String>, String> {
        rename.check_name()?;
        let mut draft = self.draft();
        let top = rename.apply(&mut draft)?;
        let warnings = |level: &Level| {
            Vec::from_iter(level.first().warnings.listed.iter().map(|it| (it.code, it.file.clone(), it.line)))
        };
        let (changed, before) = (draft.finish()?, warnings(&self.level));
        self.commit(format!("Rename {} to {}", rename.old, rename.new), &changed, |level| {
            let new = warnings(level)
                .iter()
                .position(|own| !before.contains(own))
                .map(|at| &level.first().warnings.listed[at]);
            new.map_or(Ok(()), |it| {
                Err(format!("{}:{} would then be wrong: {}; change that first", it.file, it.line, it.message))
            })
        })?;
        let is_shared = top[0].key() == "prefabs" && !(rename.is_prefab && rename.thing == top[1].key());
        let mut notes = Vec::from_iter(
            is_shared.then(|| format!("it is renamed in the prefab `{}`, and in all that builds on that", top[1])),
        );
        let old = fold(rename.old.as_str());
        for script in self.level.scripts.iter() {
            let has_word = |line: &&str| {
                line.contains(['"', '\''])
                    && fold(line).split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == old)
            };
            let lines = script.text.lines().zip(1..).filter(|(line, _)| has_word(line));
            notes.extend(lines.map(|(_, number)| {
                format!("{}:{number} has `{}` too, and Lua is not rewritten", script.path, rename.old)
            }));
        }
        Ok(notes)
    }
}
