//! Labels and hints, in the language of whoever reads them.

use std::sync::Arc;

use cuework_config::{Locale, Name};

use crate::protocol::ObjectId;
use crate::store::{ActorStore, ObjectRef};

/// Words for a player, or the id of a message whose values are an object's variables.
#[derive(Clone, Debug)]
pub(super) struct Phrase {
    text: Arc<str>,
    owner: ObjectId,
}

impl Phrase {
    pub fn of(owner: ObjectRef<'_>, text: &Option<Arc<str>>) -> Option<Self> {
        Some(Self { text: text.clone()?, owner: owner.id })
    }
}

impl ActorStore {
    /// The message with this id, if there is one, with the variables of `owner` as its values.
    pub fn translate(&self, id: &str, owner: Option<ObjectRef<'_>>, locale: Locale) -> Option<String> {
        let values = owner.iter().flat_map(|owner| owner.template.vars.keys().zip(owner.vars()));
        self.scene.locales.phrase(id, values, locale)
    }

    pub(super) fn read_out(&self, Phrase { text, owner }: &Phrase, locale: Locale) -> String {
        self.translate(text, self.get(*owner), locale).unwrap_or_else(|| text.to_string())
    }

    /// The hint of the group that a run's key names.
    pub fn hint(&self, object: &Name, key: &Name, locale: Locale) -> Option<String> {
        let owner = self.named(object)?;
        let groups = &owner.template.groups;
        let group = groups.get(key).or_else(|| groups.get(&Name::new(key.as_str().split_once(':')?.0)))?;
        Some(self.read_out(&Phrase::of(owner, &group.hint)?, locale))
    }
}
