//! Which names in a string mean the thing that is renamed.

use std::ops::Range;

use cuework_config::{Name, Pattern};

use super::fields::{Field, Role};
use super::things::{Levels, Thing, Things};
use super::words::{self, Mention, Owners};
use super::{Kind, Rename};
use crate::edit::project::LevelFiles;

/// Where a string is written.
pub(super) struct Holder {
    /// The things that have it, by their positions. There are several for a file that levels or objects share.
    pub things: Vec<usize>,
    /// The levels in which it can be read.
    pub levels: Levels,
}

pub(super) struct Renamer<'a> {
    rename: &'a Rename,
    levels: &'a [LevelFiles],
    things: &'a Things,
    /// For each thing, whether it is renamed there.
    family: &'a [bool],
    /// Those that have the old name.
    bearers: Vec<usize>,
}

pub(super) fn mentions<'a>(Field { text, role, .. }: &Field<'a>) -> Vec<Mention<'a>> {
    let (mut found, start) = (Vec::new(), text.len() - text.trim_start().len());
    let whole = |kind, end| Mention { kind, place: 0..end, owners: vec![Owners::Own] };
    match *role {
        Role::Tag | Role::CycleStep => words::in_tag(text, &mut found),
        Role::Gate => words::in_gate(text, 0, &mut found),
        Role::Name(Kind::Object) if text.starts_with(['%', '#']) => _ = words::in_address(text, 0, &mut found),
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

impl<'a> Renamer<'a> {
    pub fn new(rename: &'a Rename, levels: &'a [LevelFiles], things: &'a Things, family: &'a [bool]) -> Self {
        let bearers = (0..things.all.len()).filter(|&index| things.all[index].has[0]).collect();
        Self { rename, levels, things, family, bearers }
    }

    /// Whether a thing is among those that a name in `field` is looked up in.
    fn is_owner(&self, thing: &Thing, (field, holder): (&Field<'_>, &Holder), owners: Owners<'_>) -> bool {
        let is_holder = |thing: &Thing| thing.bases.iter().any(|base| holder.things.contains(base));
        let is_there = || !thing.levels.is_disjoint(&holder.levels);
        let is_called = |name: &str| thing.path == ["objects".into(), name.into()] && is_there();
        match (owners, field.about) {
            _ if self.rename.kind == Kind::Object => {
                let is_entry = field.path.last().is_some_and(|key| key.key() == "entry") || field.path.is_empty();
                let level = field.level.filter(|_| is_entry);
                level.map_or_else(is_there, |level| self.levels[thing.level].name == level)
            }
            (Owners::Own, Some(address)) if address.starts_with(['%', '#']) => {
                let is_own = words::in_address(&format!("{address}^"), 0, &mut Vec::new()) == Owners::Own;
                match address.strip_prefix('%').and_then(|rest| rest.split(['@', '|', ':', '{', '^']).next()) {
                    Some(tag) => self.is_owner(thing, (field, holder), Owners::Tagged(tag)),
                    None => {
                        if is_own {
                            is_holder(thing)
                        } else {
                            is_there()
                        }
                    }
                }
            }
            (Owners::Own, Some(name)) => is_called(name),
            (Owners::Own, None) => is_holder(thing),
            (Owners::Parent, _) => {
                let is_child = |other: &Thing| {
                    is_holder(other) && other.parent.as_ref().is_some_and(|name| is_called(name.as_str()))
                };
                is_holder(thing) || self.things.all.iter().any(is_child)
            }
            (Owners::Tagged(tag), _) => is_there() && thing.identities.iter().any(|own| Pattern::new(tag).matches(own)),
            (Owners::Anyone, _) => is_there(),
        }
    }

    /// The places in a field that mean what is renamed. It fails, with the reason, if one means others too.
    fn places(&self, field: &Field<'_>, holder: &Holder) -> Result<Vec<Range<usize>>, String> {
        let (Rename { kind, old, new, .. }, mut places) = (self.rename, Vec::new());
        for Mention { place, owners, .. } in mentions(field).into_iter().filter(|mention| mention.kind == *kind) {
            let (word, is_plain) = (&field.text[place.clone()], field.role == Role::Name(*kind));
            let pattern = Pattern::new(word);
            let fits = [old, &Name::new(new)].map(|name| if is_plain { *name == word } else { pattern.matches(name) });
            let is_wild = pattern.is_wild() && !is_plain;
            if (is_wild && fits[0] == fits[1]) || (!is_wild && !fits[0]) {
                continue;
            }
            let is_group = field.role == Role::CycleStep && !field.text[..place.start].ends_with(['!', '>', '+']);
            let is_meant = |&&index: &&usize| {
                let thing = &self.things.all[index];
                (is_plain || is_group || !thing.is_hidden[0])
                    && owners.iter().any(|&own| self.is_owner(thing, (field, holder), own))
            };
            let (ours, others): (Vec<usize>, Vec<_>) =
                self.bearers.iter().filter(is_meant).partition(|&&index| self.family[index]);
            match others.first().map(|&index| &self.things.all[index]) {
                _ if ours.is_empty() => {}
                _ if is_wild => return Err(format!("fits only one of `{old}` and `{new}`")),
                Some(other) if *kind == Kind::Object => {
                    return Err(format!("also means the `{old}` of the level `{}`", self.levels[other.level].name));
                }
                Some(other) => return Err(format!("also means the `{old}` of `{}`", other.path[1])),
                None => places.push(place),
            }
        }
        Ok(places)
    }

    /// What a field says afterwards, if that is anything else.
    pub fn reword(&self, field: &Field<'_>, holder: &Holder) -> Result<Option<String>, String> {
        let (places, mut text) = (self.places(field, holder)?, field.text.to_owned());
        for place in places.iter().rev() {
            text.replace_range(place.clone(), &self.rename.new);
        }
        Ok((!places.is_empty()).then_some(text))
    }
}
