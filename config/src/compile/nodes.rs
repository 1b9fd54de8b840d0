//! A template's nodes.

use super::builder::Builder;
use super::objects::depths;
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::model::{self, Shape};
use crate::tag::Tag;
use crate::{Code, Color, Glow, Look, Name, NodeDef, NodeIndex, Placement, TemplateId, suggest};

/// A tag on a node, and a document of just that tag to find its place by.
pub(super) type NodeTag = (NodeIndex, Tag, Doc);

impl Builder<'_, '_> {
    /// Adds the nodes, and gives their tags, whose verbs are checked once the groups are known.
    pub fn nodes(&mut self, doc: &Doc, id: TemplateId) -> Vec<NodeTag> {
        let root_name = Name::new("Root");
        let nodes_at = At::new(doc).key("nodes");
        let mut root_doc = doc.filtered(|key| key != "parent" && fields_of::<model::Node>().contains(&key));
        if let Some((written, _)) = self.spec.nodes.get_key_value(&root_name) {
            root_doc.merge(nodes_at.key(written.as_str()).doc());
        }
        let root = Decoder::default().decode(&root_doc, "object", &mut self.compiler.problems).unwrap_or_default();
        let others = self.spec.nodes.iter().filter(|(name, _)| **name != root_name);
        let declared: Vec<(&Name, &model::Node, At<'_>)> = std::iter::once((&root_name, &root, At::new(&root_doc)))
            .chain(others.map(|(name, spec)| (name, spec, nodes_at.key(name.as_str()))))
            .collect();

        let mut tags = Vec::new();
        for (index, (name, spec, at)) in declared.iter().enumerate() {
            let mut node = self.node(spec, at);
            for (item, text) in spec.tags.iter().enumerate() {
                let at = at.key("tags").item(item);
                let Some(tag) = self.parsed(Tag::parse(text), &at) else { continue };
                self.identify(NodeIndex::at(index), &tag, id);
                node.markers.extend(tag.markers.iter().cloned());
                node.marks.extend(&tag.marks);
                tags.push((NodeIndex::at(index), tag, at.doc().clone()));
            }
            self.template.nodes.insert((*name).clone(), node);
        }

        let parent_of = |(index, (_, spec, at)): (usize, &(&Name, &model::Node, At<'_>))| {
            let Some(name) = &spec.parent else { return (index > 0).then_some((0, doc.span)) };
            let span = at.key("parent").span();
            let found = self.template.node_named(name).filter(|_| index > 0);
            if index == 0 {
                self.refuse(Code::BadValue, span, "Root has no parent node", "write `parent` on the object itself");
            } else if found.is_none() {
                let help =
                    suggest(name.as_str(), self.template.nodes.keys().map(Name::as_str), "declare it in `nodes`");
                self.refuse(Code::UnknownName, span, format!("this object has no node `{name}`"), help);
            }
            found.map(|parent| (parent.get(), span))
        };
        let mut parents: Vec<_> = declared.iter().enumerate().map(parent_of).collect();
        let depths = depths(&mut parents, |index| declared[index].0, &mut self.compiler.problems);
        for ((node, parent), depth) in self.template.nodes.values_mut().zip(parents).zip(depths) {
            (node.parent, node.depth) = (parent.map(|(parent, _)| NodeIndex::at(parent)), depth);
        }
        tags
    }

    fn identify(&mut self, node: NodeIndex, tag: &Tag, id: TemplateId) {
        for name in &tag.identities {
            let nodes = self.template.tagged_nodes.entry(name.clone()).or_default();
            if nodes.last() != Some(&node) {
                nodes.push(node);
                self.template.tags.extend((node == NodeIndex::ROOT).then(|| self.compiler.tags.add(name, id)));
            }
        }
    }

    fn node(&mut self, spec: &model::Node, at: &At<'_>) -> NodeDef {
        let glow = spec.light.as_ref().map(|light| {
            let at = at.key("light");
            self.compiler.require(light.intensity >= 0.0, &at, "intensity", "0 or more");
            self.compiler.require(
                light.temperature.is_none_or(|kelvin| kelvin > 0.0),
                &at,
                "temperature",
                "kelvin above 0",
            );
            let color = light.color.unwrap_or(Color::WHITE).rgb().into();
            Glow { intensity: light.intensity, color, temperature: light.temperature.unwrap_or(6500.0) }
        });
        if let Some(camera) = spec.camera {
            self.compiler.require(
                camera.fov > 0.0 && camera.fov < 180.0,
                &at.key("camera"),
                "fov",
                "between 0 and 180",
            );
        }
        if let Some(shape) = spec.shape {
            self.check_shape(shape, at, "shape");
        }
        let mesh = spec.mesh.as_ref().and_then(|_| self.compiler.mesh(at.key("mesh").doc()));
        let mesh_bounds = mesh.as_ref().and_then(|(_, mesh)| mesh.bounds());
        // A state prints as `states` spells it, wherever it is named.
        let declared = |name| self.spec.states.get_key_value(name).map_or(name, |(declared, _)| declared);
        NodeDef {
            parent: None,
            depth: 0,
            zero: Placement::IDENTITY.with(spec.position, spec.rotation, spec.scale),
            initial_state: spec.initial_state.as_ref().map(declared).map(|name| self.compiler.state_id(name)),
            look: Look {
                visible: spec.visible.unwrap_or(true),
                enabled: spec.enabled.unwrap_or(true),
                materials: self.materials(&spec.materials, &at.key("materials")),
                glow,
            },
            markers: Vec::new(),
            marks: Vec::new(),
            shape: spec.shape,
            mesh: mesh.map(|(path, _)| path),
            bounds: spec.shape.map(Shape::bounds).into_iter().chain(mesh_bounds).reduce(crate::Bounds::union),
            light: spec.light.as_ref().map(|light| light.kind),
            camera: spec.camera,
            solid: self.solid(spec, at),
            is_movable: false,
        }
    }

    pub fn check_shape(&mut self, shape: Shape, at: &At<'_>, key: &str) {
        self.compiler.require(shape.bounds().max.min_element() > 0.0, at, key, "sizes above 0");
        if let Shape::Capsule { radius, height } = shape {
            self.compiler.require(
                height >= 2.0 * radius,
                at,
                key,
                "a capsule's whole `height`, at least twice its `radius`",
            );
        }
    }
}
