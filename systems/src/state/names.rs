//! Between the ids of the exact state and the names of the portable one.

use std::collections::BTreeMap;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::snapshot::Snapshot;
use cuework_actors::store::ActorStore;
use cuework_config::{Name, Scene, Template, TemplateId};

/// Gives the names that the portable form knows things by.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    among: Among<'a>,
    pub(crate) scene: &'a Scene,
}

/// The objects that have names.
#[derive(Clone, Copy)]
enum Among<'a> {
    All(&'a Snapshot),
    /// Those that go to another level, by the names that they will have there.
    Only(&'a ActorStore, &'a BTreeMap<ObjectId, Name>),
    Except(&'a ActorStore, &'a BTreeMap<ObjectId, Name>),
    Nobody,
}

/// An object's name and a node's.
pub(crate) type NodeName = [String; 2];

impl<'a> Names<'a> {
    pub(super) fn all(actors: &'a Snapshot, scene: &'a Scene) -> Self {
        Self { among: Among::All(actors), scene }
    }

    pub(crate) fn only(store: &'a ActorStore, travellers: &'a BTreeMap<ObjectId, Name>) -> Self {
        Self { among: Among::Only(store, travellers), scene: store.scene() }
    }

    pub(crate) fn except(store: &'a ActorStore, travellers: &'a BTreeMap<ObjectId, Name>) -> Self {
        Self { among: Among::Except(store, travellers), scene: store.scene() }
    }

    pub(crate) fn of_nobody(self) -> Self {
        Self { among: Among::Nobody, ..self }
    }

    fn describe(&self, id: ObjectId) -> Option<(&'a Name, TemplateId)> {
        match self.among {
            Among::All(actors) => actors.describe(id),
            Among::Only(store, names) => Some((names.get(&id)?, store.get(id)?.template_id())),
            Among::Except(store, others) => {
                store.get(id).filter(|_| !others.contains_key(&id)).map(|owner| (owner.name(), owner.template_id()))
            }
            Among::Nobody => None,
        }
    }

    /// The name of an object, unless it has been despawned, or a change of level is parting it from the others.
    pub fn object(&self, id: ObjectId) -> Option<String> {
        self.describe(id).map(|(name, _)| name.to_string())
    }

    /// The objects whose templates pass `keep`, oldest first.
    pub(crate) fn objects(&self, keep: fn(&Template) -> bool) -> impl Iterator<Item = (ObjectId, String)> {
        let ids: Box<dyn Iterator<Item = ObjectId>> = match self.among {
            Among::All(actors) => Box::new(actors.objects()),
            Among::Only(_, names) => Box::new(names.keys().copied()),
            Among::Except(store, _) => Box::new(store.objects().map(|owner| owner.id)),
            Among::Nobody => Box::new(std::iter::empty()),
        };
        let kept = ids.filter(move |&id| self.template(id).is_some_and(|template| keep(self.scene.template(template))));
        kept.filter_map(|id| Some((id, self.object(id)?)))
    }

    pub(crate) fn template(&self, id: ObjectId) -> Option<TemplateId> {
        self.describe(id).map(|(_, template)| template)
    }

    pub(crate) fn node(&self, node: NodeRef) -> Option<NodeName> {
        self.describe(node.object)
            .map(|(name, template)| [name.to_string(), self.scene.template(template).node_name(node.node).to_string()])
    }
}

/// The objects whose templates pass `keep` and that are not among `started`, oldest first.
pub(crate) fn unstarted(store: &ActorStore, started: &[String], keep: fn(&Template) -> bool) -> Vec<ObjectId> {
    let started: rustc_hash::FxHashSet<_> = started.iter().filter_map(|name| find_object(store, name)).collect();
    let objects = store.scene().templates.iter().any(keep).then(|| store.objects()).into_iter().flatten();
    objects.filter(|owner| keep(owner.template) && !started.contains(&owner.id)).map(|owner| owner.id).collect()
}

pub(crate) fn find_object(store: &ActorStore, name: &str) -> Option<ObjectId> {
    store.named(&name.into()).map(|owner| owner.id)
}

pub(crate) fn find_node(store: &ActorStore, [object, node]: &NodeName) -> Option<NodeRef> {
    let owner = store.named(&object.as_str().into())?;
    Some(owner.id.node(owner.template.node_or_handle(&node.as_str().into())?))
}
