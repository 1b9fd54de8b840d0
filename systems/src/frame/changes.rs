//! Draw lists that hold only the nodes which may look otherwise than in the last.

use std::collections::BTreeSet;

use cuework_actors::protocol::{DrawList, NodeId, ObjectId};
use cuework_actors::store::ObjectRef;

use crate::animation::Animation;
use crate::paint::Paints;
use crate::system::World;

/// What a reader of changes has seen. Moves are no part of it, since poses give those.
#[derive(Default)]
pub struct DrawCursor {
    /// The objects that have a camera or an interactor, or that a player can control.
    viewers: BTreeSet<ObjectId>,
    /// The nodes that can change with no notice, and so are in every list.
    restless: Vec<NodeId>,
    paints: Paints,
}

fn is_viewer(owner: ObjectRef<'_>) -> bool {
    let template = owner.template;
    template.is_controlled || template.interactor.is_some() || template.nodes.values().any(|node| node.camera.is_some())
}

fn nodes_of(owner: ObjectRef<'_>) -> impl Iterator<Item = NodeId> {
    owner.template.declared_nodes().map(move |node| owner.id.node(node).id())
}

impl DrawCursor {
    /// Adds to `nodes` all others that may have changed, in order, and gives the objects that the view may be from.
    pub(super) fn advance<'w>(
        &mut self,
        world: World<'w>,
        redressed: &[ObjectId],
        nodes: &mut Vec<NodeId>,
    ) -> Vec<ObjectRef<'w>> {
        let store = world.store;
        for owner in redressed.iter().filter_map(|&id| store.get(id)) {
            self.viewers.extend(is_viewer(owner).then_some(owner.id));
            nodes.extend(nodes_of(owner));
        }
        self.viewers.retain(|&id| store.get(id).is_some());
        let viewers: Vec<_> = self.viewers.iter().filter_map(|&id| store.get(id)).collect();
        // Which body is left out, and which camera is looked through, depends on who controls what.
        nodes.extend(viewers.iter().filter(|owner| owner.template.is_controlled).flat_map(|&owner| nodes_of(owner)));
        nodes.append(&mut self.restless);
        self.restless.extend(world.system::<Animation>().into_iter().flat_map(Animation::animated_nodes));
        nodes.extend(&self.restless);
        self.paints.catch_up(world.system(), |node| nodes.push(node.id()));
        nodes.sort_unstable();
        nodes.dedup();
        viewers
    }

    /// Notes the imported skins of a list, which follow other nodes.
    pub(super) fn note(&mut self, list: &DrawList) {
        let skinned =
            list.draws.iter().filter(|draw| list.scene.template(draw.template).node(draw.node).skin_nodes.is_some());
        self.restless.extend(skinned.map(|draw| draw.id));
    }
}
