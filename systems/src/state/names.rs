//! Between the ids of the exact state and the names of the portable one.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::snapshot::Snapshot;
use cuework_actors::store::ActorStore;
use cuework_config::{Scene, Template, TemplateId};

/// Gives the names that the portable form knows things by.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub(super) actors: &'a Snapshot,
    pub(crate) scene: &'a Scene,
}

/// An object's name and a node's.
pub(crate) type NodeName = [String; 2];

impl Names<'_> {
    /// The name of an object, unless it has been despawned.
    pub fn object(&self, id: ObjectId) -> Option<String> {
        self.actors.describe(id).map(|(name, _)| name.to_string())
    }

    /// The objects whose templates pass `keep`, oldest first.
    pub(crate) fn objects(&self, keep: fn(&Template) -> bool) -> impl Iterator<Item = (ObjectId, String)> {
        let kept = self
            .actors
            .objects()
            .filter(move |&id| self.template(id).is_some_and(|template| keep(self.scene.template(template))));
        kept.filter_map(|id| Some((id, self.object(id)?)))
    }

    pub(crate) fn template(&self, id: ObjectId) -> Option<TemplateId> {
        self.actors.describe(id).map(|(_, template)| template)
    }

    pub(crate) fn node(&self, node: NodeRef) -> Option<NodeName> {
        self.actors
            .describe(node.object)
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
