//! A template's nodes.

use super::KeyPlace;
use super::builder::Builder;
use super::objects::depths;
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::model::{self, LightKind, Shape, Table};
use crate::tag::Tag;
use crate::{
    Code, Color, Drawn, Glow, LightDef, Look, Mount, Name, NodeDef, NodeIndex, Placement, Span, SystemKeys, TemplateId,
};

/// A tag on a node, and a document of just that tag to find its place by.
pub(super) type NodeTag = (NodeIndex, Tag, Doc);

impl Builder<'_, '_> {
    /// Adds the nodes. It gives their tags, whose verbs are checked once the groups are known, and their hidden parts.
    pub(super) fn nodes(
        &mut self,
        doc: &Doc,
        id: TemplateId,
        imported: &Table<Drawn>,
    ) -> (Vec<NodeTag>, Vec<(NodeIndex, u32)>) {
        let root_name = Name::new("Root");
        let nodes_at = At::new(doc).key("nodes");
        let vocabulary = self.compiler.vocabulary;
        let (own_keys, other_keys) = (fields_of::<model::Node>(), vocabulary.keys(KeyPlace::Node));
        let mut root_doc =
            doc.filtered(|key| key != "parent" && (own_keys.contains(&key) || other_keys.contains(&key)));
        if let Some((written, _)) = self.spec.nodes.get_key_value(&root_name) {
            root_doc.merge(nodes_at.key(written.as_str()).doc());
        }
        let root = Decoder { other_keys, ..Decoder::default() }
            .decode(&root_doc, "object", &mut self.compiler.problems)
            .unwrap_or_default();
        let others = self.spec.nodes.iter().filter(|(name, _)| **name != root_name);
        // Each node's own table is the root of its paths, since an import may have very many to look through.
        let docs: Table<&Doc> = nodes_at.doc().entries().iter().map(|entry| (entry.key.clone(), &entry.doc)).collect();
        let declared: Vec<(&Name, &model::Node, At<'_>)> = std::iter::once((&root_name, &root, At::new(&root_doc)))
            .chain(others.map(|(name, spec)| (name, spec, At::new(docs.get(name).copied().unwrap_or(doc)))))
            .collect();

        let mut tags = Vec::new();
        for (index, (name, spec, at)) in declared.iter().enumerate() {
            let mut node = self.node(spec, at, imported.get(*name));
            for system in vocabulary.hooks() {
                system.node(self, &mut node, at);
            }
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

        self.link_nodes(&declared);
        self.link_skins(imported);
        let hidden = declared.iter().zip(0..).map(|((_, spec, at), node)| self.hidden_parts(NodeIndex(node), spec, at));
        (tags, hidden.flatten().collect())
    }

    /// Finds each node's parent, and the joint that it hangs on.
    fn link_nodes(&mut self, declared: &[(&Name, &model::Node, At<'_>)]) {
        let mut parents = vec![None];
        for (index, (_, spec, at)) in declared.iter().enumerate().skip(1) {
            let span = at.key(if spec.parent.is_some() { "parent" } else { "parent_joint" }).span();
            let parent = spec.parent.as_ref().and_then(|name| self.parent_node(name, span));
            let mount =
                spec.parent_joint.as_ref().and_then(|name| self.own_mount(name, parent, &at.key("parent_joint")));
            let Mount { node, joint } = mount.unwrap_or(Mount { node: parent.unwrap_or_default(), joint: None });
            self.template.nodes[index].joint = joint;
            self.template.hung_nodes.extend(joint.map(|_| NodeIndex::at(index)));
            parents.push(Some((node.get(), span)));
        }
        let (_, root, at) = &declared[0];
        if root.parent.is_some() {
            let help = "write `parent` on the object itself";
            self.refuse(Code::BadValue, at.key("parent").span(), "Root has no parent node", help);
        }
        self.template.parent_joint.clone_from(&root.parent_joint);
        let depths = depths(&mut parents, |index| declared[index].0, &mut self.compiler.problems);
        let mut order: Vec<usize> = (0..parents.len()).collect();
        order.sort_by_key(|&index| depths[index]);
        for index in order {
            let (nodes, parent) = (&mut self.template.nodes, parents[index].map(|(parent, _)| parent));
            nodes[index].depth =
                parent.map_or(0, |parent| nodes[parent].depth + 1 + u32::from(nodes[index].joint.is_some()));
            nodes[index].parent = parent.map(NodeIndex::at);
        }
    }

    fn parent_node(&mut self, name: &Name, span: Span) -> Option<NodeIndex> {
        let found = self.template.node_named(name);
        if found.is_none() {
            let known = self.template.nodes.keys().map(Name::as_str);
            let help = super::advise(&self.compiler.problems, name.as_str(), known, "declare it in `nodes`");
            self.refuse(Code::UnknownName, span, format!("this object has no node `{name}`"), help);
        }
        found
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

    /// `part` is the glTF node that it was imported from, which supplies what `spec` leaves out.
    fn node(&mut self, spec: &model::Node, at: &At<'_>, part: Option<&Drawn>) -> NodeDef {
        let source = part.and_then(|part| Some(&part.model.nodes[part.part? as usize]));
        let light = merged_light(spec.light.as_ref(), source.and_then(|node| node.light.as_ref()), at);
        let glow = light.as_ref().map(|light| {
            let at = at.key("light");
            self.compiler.require(light.range.is_none_or(|range| range > 0.0), &at, "range", "metres above 0");
            let is_cone =
                light.cone.is_none_or(|[inner, outer]| 0.0 <= inner && inner <= outer && 0.0 < outer && outer <= 90.0);
            self.compiler.require(is_cone, &at, "cone", "[inner, outer], in degrees from 0 to 90");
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
        let written = spec.mesh.as_ref().map(|_| self.compiler.drawn(at.key("mesh").doc()));
        self.has_lost_mesh |= matches!(written, Some(None));
        if let Some(Some(whole @ Drawn { part: None, .. })) = &written {
            super::import::warn_of_unimported(self.compiler, whole, at.key("mesh").span());
        }
        let mesh = written.unwrap_or_else(|| part.filter(|_| source.is_some_and(|node| node.mesh.is_some())).cloned());
        let mesh_bounds = mesh.as_ref().and_then(|drawn| self.compiler.models.bounds(drawn));
        // A state prints as `states` spells it, wherever it is named.
        let declared = |name| self.spec.states.get_key_value(name).map_or(name, |(declared, _)| declared);
        NodeDef {
            parent: None,
            joint: None,
            depth: 0,
            // A node that is imported as Root is in its own space.
            zero: source
                .filter(|_| !self.template.nodes.is_empty())
                .map_or(Placement::IDENTITY, |node| node.rest.into())
                .with(spec.position, spec.rotation, spec.scale),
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
            bounds: spec.shape.map(Shape::bounds).into_iter().chain(mesh_bounds).reduce(crate::Bounds::union),
            light: light.map(|model::Light { kind, range, cone, shadows, .. }| LightDef {
                has_shadows: shadows.unwrap_or(true),
                kind,
                range,
                cone: (kind == LightKind::Spot).then(|| cone.unwrap_or([0.0, 45.0])),
            }),
            camera: spec.camera.or(source.and_then(|node| node.camera)),
            is_solid: false,
            is_constrained: false,
            body: None,
            system_keys: SystemKeys::default(),
            mesh,
            skin_nodes: None,
            is_movable: false,
            is_moved_by_zone: false,
            handles: None,
            handle_of: None,
        }
    }

    /// Refuses a shape, which is written under `key`, that has no volume.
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

/// An imported light with the keys that are written for it laid over its own.
fn merged_light(written: Option<&model::Light>, imported: Option<&model::Light>, at: &At<'_>) -> Option<model::Light> {
    let Some((over, under)) = written.zip(imported) else { return written.or(imported).cloned() };
    let has = |key| at.key("light").doc().get(key).is_some();
    Some(model::Light {
        kind: if has("type") { over.kind } else { under.kind },
        intensity: if has("intensity") { over.intensity } else { under.intensity },
        color: over.color.or(under.color),
        temperature: over.temperature,
        range: over.range.or(under.range),
        cone: over.cone.or(under.cone),
        shadows: over.shadows,
    })
}
