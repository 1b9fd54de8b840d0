//! What is found in Finish: who is in a zone, what each interactor looks at, and which rules hold.
//!
//! The results are saved in the objects. What is kept here are indices that make the cost follow what changed.

mod focus;
pub(crate) mod grid;
mod proximity;
mod rules;

use cuework_config::{NodeIndex, Template};

pub use proximity::{zone_bounds, zone_holds};

use crate::runtime::{NodeRef, Outbox, Resident, Stage, Systems};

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
    pub fn add(&mut self, stage: &Stage, newcomer: Resident<'_>) {
        self.proximity.place(newcomer);
        self.focus.add(stage, newcomer);
        self.rules.add(stage, newcomer);
    }

    pub fn remove(&mut self, stage: &Stage, leaver: Resident<'_>) {
        self.proximity.remove(leaver);
        self.focus.remove(leaver);
        self.rules.remove(stage, leaver);
    }

    /// `stirred` lists the watched nodes that moved in this step.
    pub fn sense(&mut self, stage: &Stage, systems: &dyn Systems, stirred: &[NodeRef], out: &mut Outbox) {
        // Physics has nodes watched too, which are of no interest in a scene that senses nothing.
        let stirred = if stage.has_interactors() || self.proximity.is_used { stirred } else { &[] };
        for (moved, node) in stirred.iter().filter_map(|node| Some((stage.get(node.object)?, node.node))) {
            self.focus.place(stage, moved, node);
            if node == NodeIndex::ROOT {
                self.proximity.place(moved);
            }
        }
        self.proximity.sense(stage, systems, out);
        self.focus.sense(stage, systems, out);
        self.rules.sense(stage, out);
    }
}
