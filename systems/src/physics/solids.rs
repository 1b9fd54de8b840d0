//! What a node's `body` and `collider` compile to.

use std::sync::Arc;

use cuework_config::compile::{Builder, Compiler};
use cuework_config::doc::At;
use cuework_config::limits::MAX_FAULTS;
use cuework_config::model::{BodyKind, Shape};
use cuework_config::{Bounds, Code, Drawn, Mesh, Name, NodeDef, NodeIndex, Problem, Span, Template, suggest};
use glam::Vec3;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::filter::CHARACTER;
use super::hulls::Hulls;
use super::keys::{Body, Character, CharacterMeets, Collider, NodeKeys, Owner};

/// A node's part in physics.
#[derive(Debug)]
pub struct Solid {
    /// Nothing if it only has a collider.
    pub body: Option<Body>,
    /// Nothing if it is a body whose colliders are all on nodes under it.
    pub form: Option<Form>,
    /// Whether it only reports what overlaps it.
    pub is_trigger: bool,
    /// What rays and other colliders may select it by.
    pub channel: Name,
    /// The channels that it meets, unless that is all.
    pub collides_with: Option<Arc<[Name]>>,
    /// Present if its form is a mesh. Every solid with that mesh shares them.
    pub(crate) hulls: Option<Arc<Hulls>>,
}

impl Solid {
    /// Whether it can stop a character.
    pub fn meets_characters(&self) -> bool {
        !self.is_trigger
            && self.collides_with.as_ref().is_none_or(|channels| channels.iter().any(|channel| *channel == CHARACTER))
    }

    /// Whether it has a body of this kind.
    pub fn is(&self, kind: BodyKind) -> bool {
        self.body.is_some_and(|body| body.kind == kind)
    }
}

/// A collider before it is scaled.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Form {
    Shape(Shape),
    Mesh(Arc<Mesh>),
    Convex(Arc<Mesh>),
}

impl Form {
    /// The box around it.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Shape(shape) => Some(shape.bounds()),
            Self::Mesh(mesh) | Self::Convex(mesh) => mesh.bounds(),
        }
    }
}

/// The box around a node's collider, in its own space.
pub fn collider_bounds(node: &NodeDef) -> Option<Bounds> {
    node.keys::<Solid>()?.form.as_ref()?.bounds()
}

/// Whether the host moves an object's Root.
pub(crate) fn is_hosted(template: &Template) -> bool {
    let body = template.node(NodeIndex::ROOT).keys::<Solid>().and_then(|solid| solid.body);
    body.is_some_and(|body| body.owner == Owner::Host)
        || template.keys::<Character>().is_some_and(|character| character.owner == Owner::Host)
}

pub(super) const ONLY_ON_SOLIDS: &str = "it only beside a `collider`, `body` or `character`";
const DEFAULT_CHANNEL: &str = "world_static";

/// The channels that colliders are on, and those that they list.
#[derive(Default)]
struct Channels {
    known: IndexSet<Name>,
    listed: Vec<(Name, Span)>,
}

/// Warns of a listed channel that no collider is on.
pub(super) fn check_channels(compiler: &mut Compiler<'_>) {
    let Channels { mut known, listed } = std::mem::take(compiler.scratch.get_or_default::<Channels>());
    known.extend([DEFAULT_CHANNEL, CHARACTER].map(Name::from));
    for (name, span) in listed.iter().filter(|(name, _)| !known.contains(name)).take(MAX_FAULTS) {
        let help = suggest(name.as_str(), known.iter().map(Name::as_str), "give a collider that `channel`");
        compiler
            .warnings
            .push(Problem::new(Code::NoMatch, *span, format!("no collider is on the channel `{name}`")).help(help));
    }
}

/// Gives the colliders under a body its `collides_with`, and its `channel` if it has no collider for that to be of.
pub(super) fn inherit_channels(template: &mut Template) {
    for node in template.node_indices().skip(1).collect::<Vec<_>>() {
        let solids = template.lineage(node).filter_map(|above| template.node(above).keys::<Solid>());
        let Some(body) = solids.into_iter().find(|solid| solid.body.is_some()) else { continue };
        let (channels, channel) = (body.collides_with.clone(), body.form.is_none().then(|| body.channel.clone()));
        if let Some(solid) = template.nodes[node.get()].system_keys.get_mut::<Solid>() {
            solid.collides_with = solid.collides_with.take().or(channels);
            solid.channel = channel.filter(|_| solid.channel == DEFAULT_CHANNEL).unwrap_or(solid.channel.clone());
        }
    }
}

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

pub(super) fn solid(builder: &mut Builder<'_, '_>, spec: &NodeKeys, node: &NodeDef, at: &At<'_>) -> Option<Solid> {
    // Root may be a character, which is not known yet.
    let is_root = builder.template.nodes.is_empty();
    let collides_with = spec.collides_with.as_deref().map(Arc::<[Name]>::from);
    let channels = builder.compiler.scratch.get_or_default::<Channels>();
    channels.known.extend(spec.channel.clone());
    let spans = (0..).map(|index| at.key("collides_with").item(index).span());
    channels.listed.extend(spec.collides_with.iter().flatten().cloned().zip(spans));
    if let Some(channels) = collides_with.clone().filter(|_| is_root) {
        builder.template.system_keys.insert(CharacterMeets(channels));
    }
    let is_as_drawn = spec.solid == Some(true) && node.bounds.is_some();
    if spec.body.is_none() && spec.collider.is_none() && !spec.trigger && !is_as_drawn {
        builder.compiler.require(
            spec.channel.is_none(),
            at,
            "channel",
            "it only on a node with a `collider` or `body`",
        );
        let is_valid = spec.collides_with.is_none() || is_root;
        builder.compiler.require(is_valid, at, "collides_with", ONLY_ON_SOLIDS);
        return None;
    }
    if let Some(body) = spec.body {
        let at = at.key("body");
        builder.compiler.require(body.mass > 0.0, &at, "mass", "kilograms above 0");
        builder.compiler.require((0.0..=1.0).contains(&body.restitution), &at, "restitution", "a number from 0 to 1");
        for (key, value) in [
            ("friction", body.friction),
            ("linear_damping", body.linear_damping),
            ("angular_damping", body.angular_damping),
        ] {
            builder.compiler.require(value >= 0.0, &at, key, "0 or more");
        }
    }
    builder.compiler.require(
        at.doc().get("scale").is_none() || node.zero.transform.scale.cmpne(Vec3::ZERO).all(),
        at,
        "scale",
        "no 0 on a node that collides",
    );
    let form = spec.collider.as_ref().and_then(|collider| form(builder, collider, node.mesh.as_ref(), at));
    let channel = spec.channel.clone().unwrap_or_else(|| DEFAULT_CHANNEL.into());
    let hulls = form.as_ref().and_then(|form| hulls_of(builder.compiler, form));
    let body = spec.body.map(|body| match body.owner {
        Owner::Host => Body { kind: BodyKind::Kinematic, ..body },
        Owner::Simulation => body,
    });
    Some(Solid { body, form, is_trigger: spec.trigger, channel, collides_with, hulls })
}

fn hulls_of(compiler: &mut Compiler<'_>, form: &Form) -> Option<Arc<Hulls>> {
    let Form::Mesh(mesh) = form else { return None };
    let shared = compiler.scratch.get_or_default::<FxHashMap<usize, Arc<Hulls>>>();
    Some(shared.entry(Arc::as_ptr(mesh).addr()).or_default().clone())
}

/// A node's `solid` key.
pub(super) struct AsDrawn(pub bool);

/// Gives each node that is `solid`, and has no collider, one of what it draws.
pub(super) fn drawn_forms(builder: &mut Builder<'_, '_>) {
    if builder.template.nodes.values().all(|node| node.keys::<AsDrawn>().is_none()) {
        return;
    }
    let (template, compiler) = (&mut builder.template, &mut *builder.compiler);
    let mut order: Vec<_> = template.node_indices().collect();
    order.sort_by_key(|&node| template.node(node).depth);
    // For each node, whether it is `solid`, and whether it or one above it is scaled to nothing.
    let mut states = vec![(false, false); order.len()];
    for index in order {
        let node = &mut template.nodes[index.get()];
        let (inherited, is_flat) = node.parent.map_or((false, false), |parent| states[parent.get()]);
        let own = node.keys::<AsDrawn>().map(|own| own.0);
        let (is_solid, is_flat) =
            (own.unwrap_or(inherited), is_flat || node.zero.transform.scale.cmpeq(Vec3::ZERO).any());
        states[index.get()] = (is_solid, is_flat);
        let has_form = node.keys::<Solid>().is_some_and(|solid| solid.form.is_some());
        // What is outside a file's scene is hidden, and nobody expects to walk into it.
        if !is_solid || is_flat || has_form || !(node.look.visible || own.is_some()) {
            continue;
        }
        let mesh = node.mesh.as_ref().map(|drawn| compiler.models.mesh(drawn)).filter(|mesh| has_area(mesh));
        let Some(form) = mesh.map(Form::Mesh).or(node.shape.map(Form::Shape)) else { continue };
        let (hulls, form) = (hulls_of(compiler, &form), Some(form));
        match node.system_keys.get_mut::<Solid>() {
            Some(solid) => (solid.form, solid.hulls) = (form, hulls),
            None => {
                let channel = DEFAULT_CHANNEL.into();
                node.system_keys.insert(Solid {
                    body: None,
                    form,
                    is_trigger: false,
                    channel,
                    collides_with: None,
                    hulls,
                });
                node.is_solid = true;
            }
        }
    }
}

/// `drawn` is the node's own mesh, which `#Self` names.
fn form(builder: &mut Builder<'_, '_>, collider: &Collider, drawn: Option<&Drawn>, at: &At<'_>) -> Option<Form> {
    let shape = match *collider {
        Collider::Box(size) => Shape::Box(size),
        Collider::Sphere(radius) => Shape::Sphere(radius),
        Collider::Capsule { radius, height } => Shape::Capsule { radius, height },
        Collider::Cylinder { radius, height } => Shape::Cylinder { radius, height },
        Collider::Mesh(_) | Collider::Convex(_) => {
            let is_convex = matches!(collider, Collider::Convex(_));
            let written = at.key("collider").key(if is_convex { "convex" } else { "mesh" }).doc();
            let is_own = written.as_str().is_some_and(|path| path.trim().eq_ignore_ascii_case("#Self"));
            if is_own && drawn.is_none() && !builder.has_lost_mesh {
                builder.refuse(
                    Code::MissingKey,
                    written.span,
                    "this node draws no mesh for `#Self` to mean",
                    "add `mesh`, or name a file",
                );
            }
            let drawn = if is_own { drawn.cloned() } else { builder.compiler.drawn(written) }?;
            let (path, mesh) = (&drawn.path, builder.compiler.models.mesh(&drawn));
            if !has_area(&mesh) || (is_convex && !has_volume(&mesh)) {
                let flaw =
                    if has_area(&mesh) { "it is flat, so it has no hull" } else { "none of its faces has any area" };
                builder.refuse(
                    Code::BadValue,
                    written.span,
                    format!("`{path}` is degenerate: {flaw}"),
                    "use a solid model, or a `box`",
                );
            }
            return Some(if is_convex { Form::Convex(mesh) } else { Form::Mesh(mesh) });
        }
    };
    builder.check_shape(shape, at, "collider");
    Some(Form::Shape(shape))
}

/// Gives a body or trigger that has no collider, on its node or under it, its shape or else a unit box.
pub(super) fn default_forms(builder: &mut Builder<'_, '_>) {
    let template = &mut builder.template;
    let solid = |node: NodeIndex| template.node(node).keys::<Solid>();
    let mut has_parts = vec![false; template.nodes.len()];
    for node in template
        .node_indices()
        .filter(|&node| solid(node).is_some_and(|solid| solid.form.is_some() && !solid.is_trigger))
    {
        let has_body = |&above: &NodeIndex| solid(above).is_some_and(|solid| solid.body.is_some());
        let body = template.lineage(node).find(|above| has_body(above) || template.node(*above).joint.is_some());
        if let Some(body) = body.filter(has_body) {
            has_parts[body.get()] = true;
        }
    }
    for (node, _) in template.nodes.values_mut().zip(has_parts).filter(|(_, has_parts)| !has_parts) {
        let shape = node.shape.unwrap_or(Shape::Box([1.0; 3]));
        if let Some(solid) = node.system_keys.get_mut::<Solid>() {
            solid.form.get_or_insert(Form::Shape(shape));
        }
    }
}

/// Refuses a host's body that `move_to` could not reach.
pub(super) fn check_hosted_nodes(builder: &mut Builder<'_, '_>, at: &At<'_>) {
    let is_hosted = |node: &NodeIndex| {
        builder
            .template
            .node(*node)
            .keys::<Solid>()
            .and_then(|solid| solid.body)
            .is_some_and(|body| body.owner == Owner::Host)
    };
    if let Some(node) = builder.template.node_indices().skip(1).find(is_hosted) {
        let span = at.key("nodes").key(builder.template.node_name(node).as_str()).key("body").key("owner").span();
        builder.refuse(
            Code::BadValue,
            span,
            "the host can own only the body of an object's Root",
            "make this node an object of its own",
        );
    }
}
