//! What must hold among the actors between two steps.

use cuework_config::{Name, NodeIndex};

use super::{ActorStore, RunRef};
use crate::protocol::{Driver, RunSlot};

impl ActorStore {
    /// The object and key of each run that is playing.
    pub fn playing(&self) -> impl Iterator<Item = (&Name, &Name)> {
        self.objects().flat_map(|owner| {
            let playing = owner.actors.groups.iter().filter(|group| group.is_playing());
            playing.map(move |group| (owner.name(), group.key_name(owner.template)))
        })
    }

    /// Checks that each node at rest has the very bits that a restored world would work out for it.
    pub fn check_poses(&self) -> Result<(), String> {
        for owner in self.objects() {
            let is_kept = |&node: &NodeIndex| !owner.template.is_detached(node) && !owner.is_gliding(node);
            for node in owner.template.node_indices().filter(is_kept) {
                let (kept, due) = (owner.world(node), owner.parent_world(node).then(&owner.local(node)));
                if !kept.is_identical(&due) {
                    let (object, node) = (owner.name(), owner.template.node_name(node));
                    return Err(format!("`{object}/{node}` is at {kept:?}, and a restored world would have {due:?}"));
                }
            }
        }
        Ok(())
    }

    /// Checks that a node has one driver: the run that it names, which is playing.
    pub fn check_drivers(&self) -> Result<(), String> {
        for owner in self.objects() {
            for (group, slot) in owner.actors.groups.iter().zip(0..).filter(|(group, _)| group.is_playing()) {
                let own = Driver::Driven(RunRef { object: owner.id, slot: RunSlot(slot) });
                let nodes =
                    group.driving().filter_map(|(track, _)| Some((self.get(track.node.object)?, track.node.node)));
                for (at, node) in nodes {
                    if at.object.nodes[node.get()].driver != own {
                        let (run, node) = (group.key_name(owner.template), at.template.node_name(node));
                        return Err(format!(
                            "`{}/{run}` is not the driver of its `{}/{node}`",
                            owner.name(),
                            at.name()
                        ));
                    }
                }
            }
            for node in owner.template.node_indices() {
                let Driver::Driven(run) = owner.object.nodes[node.get()].driver else { continue };
                let driver = self.group(run).map(|(_, group)| group).filter(|group| group.is_playing());
                if driver.is_none_or(|group| group.driving().all(|(track, _)| track.node != owner.id.node(node))) {
                    return Err(format!(
                        "the driver of `{}/{}` has left it",
                        owner.name(),
                        owner.template.node_name(node)
                    ));
                }
            }
        }
        Ok(())
    }
}
