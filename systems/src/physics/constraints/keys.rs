//! The keys of constraints, and what they compile to.

use cuework_config::compile::{Builder, Compiler};
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::tag::Address;
use cuework_config::{Code, Name, NodeIndex, Problem, Template, TemplateId, Var};
use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

cuework_config::choice! {
    /// What a constraint leaves free.
    ConstraintKind { Hinge = "hinge", Slider = "slider", Ball = "ball", Fixed = "fixed", Rope = "rope", Spring = "spring" }
}

impl ConstraintKind {
    /// Whether it only keeps a distance.
    pub fn is_line(self) -> bool {
        matches!(self, Self::Rope | Self::Spring)
    }

    /// Whether it has one axis, which a motor can drive.
    pub fn has_axis(self) -> bool {
        matches!(self, Self::Hinge | Self::Slider)
    }

    /// Radians or metres in one unit of its `value`.
    pub fn unit(self) -> f32 {
        if matches!(self, Self::Hinge | Self::Ball) { 1f32.to_radians() } else { 1.0 }
    }
}

/// Ties a body to another node, or to the world.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConstraintKeys {
    /// What it leaves free.
    #[serde(rename = "type")]
    kind: ConstraintKind,
    /// The node of this object that it is on. Default Root.
    node: Option<Name>,
    /// An address for the other end. Default: the world.
    to: Option<String>,
    /// In the node's space. Default [0, 0, 0].
    anchor: Option<[f32; 3]>,
    /// In the node's space: what a hinge turns about, a slider goes along, or a ball swings from. Default [0, 1, 0].
    axis: Option<[f32; 3]>,
    /// In the other end's space. Default: its origin for a rope or spring, and else where `anchor` begins.
    to_anchor: Option<[f32; 3]>,
    /// The least and greatest value, in degrees or metres from the starting pose.
    limits: Option<[f32; 2]>,
    /// Newton metres on a hinge or ball, and newtons on a slider. Default 0.
    friction: Option<f32>,
    /// Drives a hinge or slider.
    motor: Option<Motor>,
    /// Metres of a rope, or of a spring at rest. Default: the distance at the start.
    length: Option<f32>,
    /// Of a spring, in newtons a metre.
    stiffness: Option<f32>,
    /// Of a spring, in newton seconds a metre. Default 0.
    damping: Option<f32>,
    /// The newtons above which it breaks. Default: it never does.
    break_force: Option<f32>,
    /// A number variable of this object that follows its value.
    var: Option<Name>,
    /// Whether the two objects collide. Default: true for a rope or spring, and else false.
    collide: Option<bool>,
}

/// What drives a hinge or slider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Motor {
    /// Degrees or metres a second. With a `target` it is the top speed, by default 360 or 2.
    pub speed: Option<f32>,
    /// Degrees or metres from the starting pose, to go to and stay at.
    pub target: Option<f32>,
    /// The most newton metres or newtons that it gives. 0 is off. Default: 100 for each kilogram of the body.
    pub force: Option<f32>,
}

/// Metres from a node to its anchor. The solver overflows on much more.
pub(super) const MAX_ANCHOR: f32 = 1e5;

/// A constraint of a template.
#[derive(Debug)]
pub(crate) struct Constraint {
    pub kind: ConstraintKind,
    pub node: NodeIndex,
    pub to: Option<Address>,
    pub anchor: Vec3,
    pub axis: Vec3,
    pub to_anchor: Option<Vec3>,
    pub limits: Option<[f32; 2]>,
    pub friction: f32,
    pub motor: Option<Motor>,
    pub length: Option<f32>,
    pub stiffness: f32,
    pub damping: f32,
    pub break_force: Option<f32>,
    /// A position among the object's variables.
    pub var: Option<u32>,
    pub collide: bool,
}

/// The constraints of a template that has any.
pub(crate) struct Declared(pub Table<Constraint>);

pub(crate) fn declared(template: &Template) -> impl Iterator<Item = (u32, (&Name, &Constraint))> {
    (0..).zip(template.keys::<Declared>().into_iter().flat_map(|declared| &declared.0))
}

/// Whether a constraint of the template may keep it from colliding with another object.
pub(in crate::physics) fn keeps_apart(template: &Template) -> bool {
    declared(template).any(|(_, (_, spec))| spec.to.is_some() && !spec.collide)
}

/// A constraint whose own end is not dynamic, so that the other must be.
struct Dependent {
    own: TemplateId,
    to: Address,
    span: cuework_config::Span,
}

/// The dynamic body of this object that a node is, or is under.
fn body_of(template: &Template, node: NodeIndex) -> Option<NodeIndex> {
    template.lineage(node).find(|&above| template.node(above).body.is_some()).filter(|&body| template.is_dynamic(body))
}

const NO_DYNAMIC_END: [&str; 2] =
    ["neither end of this constraint is a dynamic body", "give its node a `body`, or name one in `to`"];

/// Refuses the keys that would do nothing on a constraint of this type.
fn check_kind(builder: &mut Builder<'_, '_>, spec: &ConstraintKeys, at: &At<'_>) {
    use ConstraintKind::{Ball, Hinge, Rope, Slider, Spring};
    let takers: [(&str, &[ConstraintKind]); 7] = [
        ("axis", &[Hinge, Slider, Ball]),
        ("limits", &[Hinge, Slider, Ball]),
        ("friction", &[Hinge, Slider, Ball]),
        ("motor", &[Hinge, Slider]),
        ("length", &[Rope, Spring]),
        ("stiffness", &[Spring]),
        ("damping", &[Spring]),
    ];
    for (key, kinds) in
        takers.into_iter().filter(|(key, kinds)| at.doc().get(key).is_some() && !kinds.contains(&spec.kind))
    {
        let kinds: Vec<_> = kinds.iter().map(|kind| format!("`{}`", kind.word())).collect();
        let help = match key {
            "damping" => "use `friction`, or the body's `linear_damping` and `angular_damping`".to_owned(),
            _ => format!("remove it, or make the `type` {}", kinds.join(" or ")),
        };
        builder.refuse(Code::BadValue, at.key(key).key_span(), format!("a {} has no `{key}`", spec.kind.word()), help);
    }
    if spec.kind.is_line() && spec.to.is_none() && spec.to_anchor.is_none() {
        let problem = Problem::new(
            Code::MissingKey,
            at.key_span(),
            format!("this {} is tied to the world's origin", spec.kind.word()),
        );
        builder.mentions.warnings.push(problem.help("say where in `to_anchor`, or to what in `to`"));
    }
    if spec.kind == Spring && spec.stiffness.is_none() {
        builder.refuse(Code::MissingKey, at.key_span(), "this spring has no `stiffness`", "give it in newtons a metre");
    }
}

fn check_numbers(builder: &mut Builder<'_, '_>, spec: &ConstraintKeys, at: &At<'_>) {
    if let Some([least, most]) = spec.limits.filter(|[least, most]| least > most) {
        builder.refuse(
            Code::BadValue,
            at.key("limits").span(),
            "`limits` are reversed",
            format!("write [{most}, {least}]"),
        );
    }
    if spec.axis.is_some_and(|axis| Vec3::from(axis).try_normalize().is_none()) {
        builder.refuse(
            Code::BadValue,
            at.key("axis").span(),
            "`axis` has no length",
            "write a direction, such as [0, 1, 0]",
        );
    }
    let compiler = &mut *builder.compiler;
    for (key, anchor) in [("anchor", spec.anchor), ("to_anchor", spec.to_anchor)] {
        let is_valid = anchor.is_none_or(|anchor| Vec3::from(anchor).abs().max_element() <= MAX_ANCHOR);
        compiler.require(is_valid, at, key, "a point within 100 km");
    }
    let is_cone = |[least, most]: [f32; 2]| (least == 0.0 || least == -most) && most <= 180.0;
    let is_valid =
        spec.kind != ConstraintKind::Ball || spec.limits.is_none_or(|limits| limits[0] > limits[1] || is_cone(limits));
    compiler.require(is_valid, at, "limits", "[0, DEGREES], up to 180, for how far a ball may swing from its `axis`");
    for (key, value) in [("friction", spec.friction), ("length", spec.length), ("damping", spec.damping)] {
        compiler.require(value.is_none_or(|value| value >= 0.0), at, key, "0 or more");
    }
    for (key, value) in [("stiffness", spec.stiffness), ("break_force", spec.break_force)] {
        compiler.require(value.is_none_or(|value| value > 0.0), at, key, "a number above 0");
    }
    if let Some(Err((key, what))) = spec.motor.map(|motor| motor.check(spec.kind)) {
        compiler.require(false, &at.key("motor"), key, what);
    }
}

fn compile_one(builder: &mut Builder<'_, '_>, spec: &ConstraintKeys, at: &At<'_>) -> Option<Constraint> {
    check_kind(builder, spec, at);
    check_numbers(builder, spec, at);
    let var = spec.var.as_ref().and_then(|name| {
        let index =
            builder.compiler.find(&builder.template.vars, name, at.key("var").span(), "this object has no variable")?;
        let is_number = matches!(builder.template.vars[index as usize], Var::Number(_));
        if !is_number {
            builder.refuse(
                Code::BadValue,
                at.key("var").span(),
                format!("`{name}` does not hold a number"),
                format!("write `vars.{name} = 0`"),
            );
        }
        Some(index)
    });
    let node = match &spec.node {
        Some(name) => NodeIndex(builder.compiler.find(
            &builder.template.nodes,
            name,
            at.key("node").span(),
            "this object has no node",
        )?),
        None => NodeIndex::ROOT,
    };
    let to = match &spec.to {
        Some(text) => Some(builder.address(text, &at.key("to"))?),
        None => None,
    };
    let own_body = body_of(&builder.template, node);
    match (own_body, &to) {
        (Some(body), _) => builder.template.nodes[body.get()].is_constrained = true,
        (None, None) => builder.refuse(Code::MissingKey, at.key_span(), NO_DYNAMIC_END[0], NO_DYNAMIC_END[1]),
        (None, Some(to)) => {
            let own = builder.compiler.next_template();
            let dependents = builder.compiler.scratch.get_or_default::<Vec<Dependent>>();
            dependents.push(Dependent { own, to: to.clone(), span: at.key_span() });
        }
    }
    Some(Constraint {
        kind: spec.kind,
        node,
        to,
        anchor: spec.anchor.unwrap_or_default().into(),
        axis: spec.axis.map_or(Vec3::Y, Vec3::from),
        to_anchor: spec.to_anchor.map(Vec3::from).or(spec.kind.is_line().then_some(Vec3::ZERO)),
        limits: spec.limits,
        friction: spec.friction.unwrap_or(0.0),
        motor: spec.motor,
        length: spec.length,
        stiffness: spec.stiffness.unwrap_or(0.0),
        damping: spec.damping.unwrap_or(0.0),
        break_force: spec.break_force,
        var,
        collide: spec.collide.unwrap_or(spec.kind.is_line()),
    })
}

pub(in crate::physics) fn compile(builder: &mut Builder<'_, '_>, written: &Table<ConstraintKeys>, at: &At<'_>) {
    let compiled = written
        .iter()
        .filter_map(|(name, spec)| Some((name.clone(), compile_one(builder, spec, &at.key(name.as_str()))?)));
    let compiled: Table<_> = compiled.collect();
    if !compiled.is_empty() {
        builder.template.system_keys.insert(Declared(compiled));
    }
}

/// Once every object is known: refuses the constraints whose other end cannot be dynamic either.
pub(in crate::physics) fn check_ends(compiler: &mut Compiler<'_>) {
    for Dependent { own, to, span } in std::mem::take(compiler.scratch.get_or_default::<Vec<Dependent>>()) {
        if !compiler.is_base(own) && !compiler.may_match(own, &to, |template, node| body_of(template, node).is_some()) {
            compiler.problems.push(Problem::new(Code::MissingKey, span, NO_DYNAMIC_END[0]).help(NO_DYNAMIC_END[1]));
        }
    }
}
