//! Turns the verbs in nodes' tags into points and their choices.

use std::sync::Arc;

use glam::Vec3;

use super::builder::Builder;
use super::nodes::NodeTag;
use crate::doc::At;
use crate::tag::{Clause, Flow, Tag};
use crate::{Choice, Name, NodeDef, NodeIndex, Point, Template};

impl Builder<'_, '_> {
    pub(super) fn points(&mut self, tags: &[NodeTag]) {
        tags.iter().for_each(|(node, tag, doc)| self.check_tag(tag, *node, &At::new(doc)));
        if self.spec.detectable == Some(false) {
            return;
        }
        for on_node in tags.chunk_by(|a, b| a.0 == b.0) {
            let clauses: Vec<_> = on_node.iter().flat_map(|(_, tag, _)| &tag.clauses).cloned().collect();
            if let Some((_, first, doc)) = on_node.iter().find(|(_, tag, _)| !tag.clauses.is_empty()) {
                self.parsed(first.clone().runnable(), &At::new(doc));
                self.add_point(on_node[0].0, &clauses, tags);
            }
        }
        let names_a_part = tags.iter().any(|(node, tag, _)| *node != NodeIndex::ROOT && !tag.identities.is_empty());
        let wants_root =
            self.template.points.is_empty() && !names_a_part && self.spec.auto_point_on_root != Some(false);
        if let Some(verb) = self.template.verbs().next().filter(|_| wants_root) {
            let verb = self.template.verb_name(verb).clone();
            self.mentions.own_verbs.push(verb.clone());
            let clause = Clause { flow: Flow::Always, verb, targets: Vec::new(), gates: Vec::new() };
            self.add_point(NodeIndex::ROOT, &[Arc::new(clause)], tags);
        }
    }

    /// Says which points begin typing: the automatic one and the keys, or if there are none of those, any.
    pub(super) fn mark_typing(&mut self, tags: &[NodeTag]) {
        let Template { points, keyboard: Some(keyboard), nodes, .. } = &mut self.template else { return };
        let is_automatic = tags.iter().all(|(_, tag, _)| tag.clauses.is_empty());
        let is_key = |point: &Point| {
            let name = nodes.get_index(point.node.get()).map_or("", |(name, _)| name.as_str());
            is_automatic || name.starts_with(&keyboard.prefix) || point.choices[0].lead.verb == keyboard.verb
        };
        let has_keys = points.iter().any(is_key);
        for point in points {
            point.typing = if has_keys { is_key(point).then_some(false) } else { Some(true) };
        }
    }

    fn add_point(&mut self, node: NodeIndex, clauses: &[Arc<Clause>], tags: &[NodeTag]) {
        let first = tags.partition_point(|tag| tag.0 < node);
        let tags = tags[first..].iter().take_while(|tag| tag.0 == node).map(|(_, tag, _)| tag);
        // gltfpack moves each mesh to a child that has no name, and so goes by its number.
        let of_child = || {
            let is_its_mesh = |(name, child): &(&Name, &NodeDef)| {
                child.parent == Some(node) && child.mesh.is_some() && name.as_str().parse::<u32>().is_ok()
            };
            let (_, child) = self.template.nodes.iter().find(is_its_mesh)?;
            Some(child.bounds?.transformed(&child.zero.transform))
        };
        let center = self
            .template
            .node(node)
            .bounds
            .or_else(|| self.spec.import.as_ref().and_then(|_| of_child()))
            .filter(|_| self.spec.auto_center_points != Some(false));
        let offset = tags.clone().find_map(|tag| tag.offset).or(center.map(|bounds| bounds.center()));
        let menu = || {
            let leads = clauses.iter().filter(|clause| clause.flow == Flow::Choice).enumerate();
            leads.map(|(index, lead)| Choice {
                lead: lead.clone(),
                clauses: Tag::chosen(clauses, index).cloned().collect(),
            })
        };
        let (choices, folded) = if menu().next().is_some() {
            (menu().collect(), menu().collect())
        } else {
            // In a folded menu the first verb is the row, and the others run only if it starts.
            let extension = |clause: &Arc<Clause>| Arc::new(Clause { flow: Flow::Extension, ..Clause::clone(clause) });
            let folded = clauses[..1].iter().cloned().chain(clauses[1..].iter().map(extension)).collect();
            let only = |clauses: Vec<Arc<Clause>>| vec![Choice { lead: clauses[0].clone(), clauses }];
            (only(clauses.to_vec()), only(folded))
        };
        let is_unique = tags.clone().any(|tag| tag.is_unique);
        self.template.points.push(Point {
            node,
            typing: None,
            offset: offset.unwrap_or(Vec3::ZERO),
            is_unique,
            choices,
            folded,
        });
    }
}
