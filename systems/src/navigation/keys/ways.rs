//! The keys of passages, links and carriers: the ways that are more than floor.

use cuework_config::compile::Builder;
use cuework_config::doc::At;
use cuework_config::limits::{MAX_SPEED, MAX_STOPS};
use cuework_config::model::Table;
use cuework_config::tag::Gate;
use cuework_config::{Bounds, Code, Name, NodeIndex, Span};
use glam::{Vec3, Vec3Swizzles};
use schemars::JsonSchema;
use serde::Deserialize;

use super::needs_sources;
use crate::physics::Solid;

/// A doorway: a box in Root's space that agents cross only while it is open.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PassageKeys {
    /// Half its sizes. Default [0.6, 1, 0.3].
    pub extent: Option<[f32; 3]>,
    /// Of its centre.
    pub position: [f32; 3],
    /// A gate.
    pub open_when: Option<String>,
    /// A verb that agents run to open it.
    pub open_with: Option<Name>,
}

/// A doorway.
#[derive(Debug)]
pub struct PassageDef {
    /// In Root's space.
    pub bounds: Bounds,
    /// Agents cross while it holds.
    pub open_when: Gate,
    /// What they run to open it.
    pub open_with: Option<Name>,
}

/// A jump, a drop or a ladder between two places on the navmesh.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkKeys {
    /// In Root's space.
    from: [f32; 3],
    /// In Root's space.
    to: [f32; 3],
    /// Whether it also leads from `to` to `from`. Default true.
    both_ways: Option<bool>,
    /// Metres a second. Default: the agent's.
    speed: Option<f32>,
}

/// A point in Root's space that must be on the navmesh, and where it is written.
#[derive(Clone, Copy, Debug)]
pub struct End {
    pub point: Vec3,
    pub span: Span,
}

#[derive(Debug)]
pub struct LinkDef {
    pub ends: [End; 2],
    pub is_one_way: bool,
    pub speed: Option<f32>,
}

/// An object's links.
#[derive(Debug)]
pub struct Links(pub Table<LinkDef>);

/// A lift or a ferry.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CarrierKeys {
    /// The node that riders stand on. Default Root.
    deck: Option<Name>,
    /// At least two.
    stops: Vec<StopKeys>,
}

/// A place at which a carrier takes on riders.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopKeys {
    /// A point on the floor beside the deck, in Root's space.
    landing: [f32; 3],
    /// A gate that passes while the deck is there.
    when: String,
    /// A verb that brings it there. With none, agents wait for it to come.
    call: Option<Name>,
}

#[derive(Debug)]
pub struct StopDef {
    pub landing: End,
    pub when: Gate,
    pub call: Option<Name>,
}

#[derive(Debug)]
pub struct CarrierDef {
    /// The node with the collider that riders stand on.
    pub deck: NodeIndex,
    /// Around that collider, in its node's space.
    pub bounds: Bounds,
    pub stops: Vec<StopDef>,
}

pub(super) fn passage(builder: &mut Builder<'_, '_>, spec: &PassageKeys, at: &At<'_>) {
    let extent = Vec3::from(spec.extent.unwrap_or([0.6, 1.0, 0.3]));
    builder.compiler.require(extent.min_element() > 0.0, at, "extent", "three half sizes above 0");
    if let Some(verb) = &spec.open_with {
        builder.own_verb(verb, at.key("open_with").span());
    }
    let Some(text) = &spec.open_when else {
        return builder.refuse(
            Code::MissingKey,
            at.key_span(),
            "`passage` has no `open_when`",
            r#"add a gate, such as "@Leaf:=Open""#,
        );
    };
    let (bounds, open_with) = (Bounds::around(spec.position.into(), extent), spec.open_with.clone());
    if let Some(open_when) = builder.gate(text, &at.key("open_when"), None) {
        builder.template.has_ways = true;
        builder.template.system_keys.insert(PassageDef { bounds, open_when, open_with });
    }
}

fn end(point: [f32; 3], at: &At<'_>) -> End {
    End { point: point.into(), span: at.span() }
}

pub(super) fn links(builder: &mut Builder<'_, '_>, written: &Table<LinkKeys>, at: &At<'_>) {
    let mut links = Table::default();
    for (name, spec) in written {
        let at = at.key(name.as_str());
        builder.compiler.require(spec.from != spec.to, &at, "to", "another point than `from`");
        let is_speed = spec.speed.is_none_or(|speed| speed > 0.0 && speed <= MAX_SPEED);
        builder.compiler.require(is_speed, &at, "speed", "above 0, and up to 400");
        let ends = [end(spec.from, &at.key("from")), end(spec.to, &at.key("to"))];
        links.insert(name.clone(), LinkDef { ends, is_one_way: spec.both_ways == Some(false), speed: spec.speed });
    }
    needs_sources(builder);
    builder.template.has_ways = true;
    builder.template.system_keys.insert(Links(links));
}

/// The widest collider at or under a node.
fn widest_floor(builder: &Builder<'_, '_>, deck: NodeIndex) -> Option<(NodeIndex, Bounds)> {
    let template = &builder.template;
    let floors =
        template.node_indices().filter(|&node| template.lineage(node).any(|above| above == deck)).filter_map(|node| {
            let solid = template.node(node).keys::<Solid>().filter(|solid| solid.meets_characters())?;
            let bounds = solid.form.as_ref()?.bounds()?;
            Some((
                ((bounds.max - bounds.min) * template.node(node).zero.transform.scale).xz().element_product().abs(),
                node,
                bounds,
            ))
        });
    floors
        .reduce(|widest, other| if other.0 > widest.0 { other } else { widest })
        .map(|(_, node, bounds)| (node, bounds))
}

pub(super) fn carrier(builder: &mut Builder<'_, '_>, spec: &CarrierKeys, at: &At<'_>) {
    builder.compiler.require((2..=MAX_STOPS).contains(&spec.stops.len()), at, "stops", "from 2 to 64 of them");
    let mut stops = Vec::new();
    for (index, stop) in spec.stops.iter().enumerate() {
        let at = at.key("stops").item(index);
        if let Some(verb) = &stop.call {
            builder.own_verb(verb, at.key("call").span());
        }
        let landing = end(stop.landing, &at.key("landing"));
        stops.extend(builder.gate(&stop.when, &at.key("when"), None).map(|when| StopDef {
            landing,
            when,
            call: stop.call.clone(),
        }));
    }
    let (span, lacks) = (at.key("deck").span(), "this object has no node");
    let deck =
        spec.deck.as_ref().map_or(Some(0), |name| builder.compiler.find(&builder.template.nodes, name, span, lacks));
    let Some(deck) = deck.map(NodeIndex) else { return };
    let Some((deck, bounds)) = widest_floor(builder, deck) else {
        let help = "name the node that riders stand on, and give it a `collider`";
        return builder.refuse(Code::BadValue, span, "the carrier's `deck` has nothing to stand on", help);
    };
    needs_sources(builder);
    builder.template.has_ways = true;
    builder.template.system_keys.insert(CarrierDef { deck, bounds, stops });
}
