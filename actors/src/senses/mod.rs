//! What is found in Finish: who is in a zone, what each interactor looks at, and which rules hold.
//!
//! The results are saved in the objects. What is kept here are indices that make the cost follow what changed.

mod focus;
pub(crate) mod grid;
mod proximity;
mod rules;

use cuework_config::{NodeIndex, Template};

pub use proximity::{zone_bounds, zone_holds};

use crate::runtime::{ActorStore, NodeRef, ObjectRef, Outbox, Systems};

/// Whether the senses need to hear when this node moves.
pub(crate) fn watches(template: &Template, node: NodeIndex, has_interactors: bool) -> bool {
    let is_point = has_interactors && template.points.binary_search_by_key(&node, |point| point.node).is_ok();
    is_point || (node == NodeIndex::ROOT && (template.zone.is_some() || template.is_detected))
}

#[derive(Default)]
pub(crate) struct Senses {
    proximity: proximity::Proximity,
    focus: focus::Focus,
    rules: rules::Rules,
}

impl Senses {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.proximity.place(newcomer);
        self.focus.add(store, newcomer);
        self.rules.add(store, newcomer);
    }

    pub fn remove(&mut self, store: &ActorStore, leaver: ObjectRef<'_>) {
        self.proximity.remove(leaver);
        self.focus.remove(leaver);
        self.rules.remove(store, leaver);
    }

    /// `moved_nodes` lists the watched nodes that moved in this step.
    pub fn sense(&mut self, store: &ActorStore, systems: &dyn Systems, moved_nodes: &[NodeRef], out: &mut Outbox) {
        // Physics has nodes watched too, which are of no interest in a scene that senses nothing.
        let moved_nodes = if store.has_interactors() || self.proximity.is_used { moved_nodes } else { &[] };
        for (moved, node) in moved_nodes.iter().filter_map(|node| Some((store.get(node.object)?, node.node))) {
            self.focus.place(store, moved, node);
            if node == NodeIndex::ROOT {
                self.proximity.place(moved);
            }
        }
        self.proximity.sense(store, systems, out);
        self.focus.sense(store, systems, out);
        self.rules.sense(store, out);
    }
}
