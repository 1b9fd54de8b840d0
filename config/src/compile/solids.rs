//! A template's bodies, colliders, character, agent and passage.

use glam::Vec3;

use super::builder::Builder;
use crate::doc::At;
use crate::model::{self, Body, BodyKind, Collider, Owner, Shape};
use crate::{Bounds, Code, Destination, Drawn, Form, Mesh, NodeIndex, PassageDef, Solid};

/// Metres. Anything thinner has no inside.
const THINNEST: f32 = 1e-5;

fn has_area(mesh: &Mesh) -> bool {
    let corners = mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.vertices[corner as usize]));
    corners.into_iter().any(|[a, b, c]| (b - a).cross(c - a).length() > THINNEST * THINNEST)
}

/// Whether four of the vertices are not in one plane.
fn has_volume(mesh: &Mesh) -> bool {
    let offsets = || mesh.vertices.iter().map(|&vertex| vertex - mesh.vertices[0]);
    let farthest = |distance: &dyn Fn(Vec3) -> f32| {
        offsets().max_by(|a, b| distance(*a).total_cmp(&distance(*b))).unwrap_or_default()
    };
    let line = farthest(&Vec3::length).normalize_or_zero();
    let normal = line.cross(farthest(&|offset| line.cross(offset).length())).normalize_or_zero();
    offsets().any(|offset| offset.dot(normal).abs() > THINNEST)
}

impl Builder<'_, '_> {
    pub fn solid(&mut self, spec: &model::Node, drawn: Option<&Drawn>, at: &At<'_>) -> Option<Box<Solid>> {
        if spec.body.is_none() && spec.collider.is_none() && !spec.trigger {
            self.compiler.require(
                spec.channel.is_none(),
                at,
                "channel",
                "it only on a node with a `collider` or `body`",
            );
            return None;
        }
        if let Some(body) = spec.body {
            let at = at.key("body");
            self.compiler.require(body.mass > 0.0, &at, "mass", "kilograms above 0");
            self.compiler.require((0.0..=1.0).contains(&body.restitution), &at, "restitution", "a number from 0 to 1");
            for (key, value) in [
                ("friction", body.friction),
                ("linear_damping", body.linear_damping),
                ("angular_damping", body.angular_damping),
            ] {
                self.compiler.require(value >= 0.0, &at, key, "0 or more");
            }
        }
        self.compiler.require(
            spec.scale.is_none_or(|scale| !scale.contains(&0.0)),
            at,
            "scale",
            "no 0 on a node that collides",
        );
        let form = spec.collider.as_ref().and_then(|collider| self.form(collider, drawn, at));
        let channel = spec.channel.clone().unwrap_or_else(|| "world_static".into());
        let body = spec.body.map(|body| match body.owner {
            Owner::Host => Body { kind: BodyKind::Kinematic, ..body },
            Owner::Simulation => body,
        });
        Some(Box::new(Solid { body, form, is_trigger: spec.trigger, channel }))
    }

    /// `drawn` is the node's own mesh, which `#Self` names.
    fn form(&mut self, collider: &Collider, drawn: Option<&Drawn>, at: &At<'_>) -> Option<Form> {
        let shape = match *collider {
            Collider::Box(size) => Shape::Box(size),
            Collider::Sphere(radius) => Shape::Sphere(radius),
            Collider::Capsule { radius, height } => Shape::Capsule { radius, height },
            Collider::Cylinder { radius, height } => Shape::Cylinder { radius, height },
            Collider::Mesh(_) | Collider::Convex(_) => {
                let is_convex = matches!(collider, Collider::Convex(_));
                let written = at.key("collider").key(if is_convex { "convex" } else { "mesh" }).doc();
                let is_own = written.as_str().is_some_and(|path| path.trim().eq_ignore_ascii_case("#Self"));
                if is_own && drawn.is_none() && !self.has_lost_mesh {
                    self.refuse(
                        Code::MissingKey,
                        written.span,
                        "this node draws no mesh for `#Self` to mean",
                        "add `mesh`, or name a file",
                    );
                }
                let drawn = if is_own { drawn.cloned() } else { self.compiler.drawn(written) }?;
                let (path, mesh) = (&drawn.path, self.compiler.models.mesh(&drawn));
                if !has_area(&mesh) || (is_convex && !has_volume(&mesh)) {
                    let flaw = if has_area(&mesh) {
                        "it is flat, so it has no hull"
                    } else {
                        "none of its faces has any area"
                    };
                    self.refuse(
                        Code::BadValue,
                        written.span,
                        format!("`{path}` is degenerate: {flaw}"),
                        "use a solid model, or a `box`",
                    );
                }
                return Some(if is_convex { Form::Convex(mesh) } else { Form::Mesh(mesh) });
            }
        };
        self.check_shape(shape, at, "collider");
        Some(Form::Shape(shape))
    }

    /// Gives a body or trigger that has no collider, on its node or under it, its shape or else a unit box.
    pub fn default_forms(&mut self) {
        let template = &mut self.template;
        let solid = |node: NodeIndex| template.node(node).solid.as_deref();
        let mut has_parts = vec![false; template.nodes.len()];
        for node in template
            .node_indices()
            .filter(|&node| solid(node).is_some_and(|solid| solid.form.is_some() && !solid.is_trigger))
        {
            let body = template.lineage(node).find(|&above| solid(above).is_some_and(|solid| solid.body.is_some()));
            body.into_iter().for_each(|body| has_parts[body.get()] = true);
        }
        for (node, _) in template.nodes.values_mut().zip(has_parts).filter(|(_, has_parts)| !has_parts) {
            let shape = node.shape.unwrap_or(Shape::Box([1.0; 3]));
            if let Some(solid) = &mut node.solid {
                solid.form.get_or_insert(Form::Shape(shape));
            }
        }
    }

    pub fn character(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.character else { return };
        let compiler = &mut *self.compiler;
        compiler.require(spec.radius > 0.0, at, "radius", "metres above 0");
        compiler.require(
            spec.height >= 2.0 * spec.radius && spec.height > 0.0,
            at,
            "height",
            "at least twice the `radius`",
        );
        compiler.require((0.0..90.0).contains(&spec.slope_limit), at, "slope_limit", "degrees from 0 to below 90");
        compiler.require(
            (0.0..spec.height.max(0.5)).contains(&spec.step_height),
            at,
            "step_height",
            "0 or more, and below the `height`",
        );
        compiler.require(spec.skin_width > 0.0, at, "skin_width", "metres above 0");
        compiler.require(spec.mass > 0.0, at, "mass", "kilograms above 0");
        compiler.require(spec.gravity >= 0.0, at, "gravity", "0 or more; it pulls downwards");
        if self.template.is_dynamic(NodeIndex::ROOT) {
            self.refuse(
                Code::BadValue,
                at.key_span(),
                "a `character` cannot be a dynamic `body` too",
                "remove one of them",
            );
        }
        self.template.character = Some(Box::new(spec.clone()));
    }

    /// Refuses what would move an object against its host, and a host's body that `move_to` could not reach.
    pub fn host(&mut self, at: &At<'_>) {
        let is_hosted = |node: &NodeIndex| {
            self.template
                .node(*node)
                .solid
                .as_ref()
                .and_then(|solid| solid.body)
                .is_some_and(|body| body.owner == Owner::Host)
        };
        if let Some(node) = self.template.node_indices().skip(1).find(is_hosted) {
            let span = at.key("nodes").key(self.template.node_name(node).as_str()).key("body").key("owner").span();
            self.refuse(
                Code::BadValue,
                span,
                "the host can own only the body of an object's Root",
                "make this node an object of its own",
            );
        }
        if self.template.is_hosted() && self.template.agent.is_some() {
            self.refuse(
                Code::BadValue,
                at.key("agent").key_span(),
                "an `agent` cannot steer what the host owns",
                "remove it, and use `find_path` and `move_to`",
            );
        }
    }

    pub fn agent(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.agent else { return };
        self.compiler.require(
            spec.speed > 0.0 && spec.speed <= crate::limits::MAX_SPEED,
            at,
            "speed",
            "above 0, and up to 400",
        );
        self.compiler.require(spec.stop_distance >= 0.0, at, "stop_distance", "0 or more");
        self.compiler.require(spec.turn_rate >= 0.0, at, "turn_rate", "0 or more");
        if self.template.is_dynamic(NodeIndex::ROOT) {
            self.refuse(
                Code::BadValue,
                at.key_span(),
                "an `agent` cannot steer a dynamic `body`",
                "give it a `character` instead",
            );
        }
        for (index, stop) in spec.patrol.iter().enumerate() {
            if let Destination::Object(name) = stop {
                self.mentions.objects.push((name.clone(), at.key("patrol").item(index).span()));
            }
        }
        if let Some(Destination::Object(name)) = &spec.target {
            self.mentions.objects.push((name.clone(), at.key("target").span()));
        }
        self.compiler.require(
            spec.target.is_none() || spec.patrol.is_empty(),
            at,
            "target",
            "either `target` or `patrol`",
        );
        self.mentions.agent = Some(at.key_span());
        self.template.agent = Some(Box::new(spec.clone()));
    }

    pub fn passage(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.passage else { return };
        let extent = Vec3::from(spec.extent.unwrap_or([0.6, 1.0, 0.3]));
        self.compiler.require(extent.min_element() > 0.0, at, "extent", "three half sizes above 0");
        spec.open_with.iter().for_each(|verb| self.own_verb(verb, at.key("open_with").span()));
        let Some(text) = &spec.open_when else {
            return self.refuse(
                Code::MissingKey,
                at.key_span(),
                "`passage` has no `open_when`",
                r#"add a gate, such as "@Leaf:=Open""#,
            );
        };
        let (bounds, open_with) = (Bounds::around(spec.position.into(), extent), spec.open_with.clone());
        let gate = self.gate(text, &at.key("open_when"), None);
        self.template.passage = gate.map(|open_when| Box::new(PassageDef { bounds, open_when, open_with }));
    }
}
