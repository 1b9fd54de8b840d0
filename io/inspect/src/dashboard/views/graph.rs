//! Who drives and who gates whom.

use cuework_actors::inspect::{Diagram, Part, Vertex};
use cuework_config::Name;
use cuework_systems::Engine;
use serde_json::{Value, json};

const MAX_EDGES: usize = 300;
/// The objects that are searched for edges to the one in focus.
const MAX_NEIGHBOURS: usize = 2_000;

/// The diagram of `focus` and of all that is wired to it, or with no focus, of the first objects.
pub(in crate::dashboard) fn graph(engine: &Engine, focus: Option<&Name>) -> Result<Value, String> {
    let (store, scene, mut diagram, mut is_cut) = (engine.store(), engine.scene(), Diagram::default(), false);
    match focus.filter(|name| !scene.texts.defs.contains_key(*name)).map(|name| store.require(name)).transpose()? {
        Some(focus) => {
            diagram.add(store, focus, None);
            let reaches_out: Vec<_> = scene.templates.iter().map(Diagram::reaches_out).collect();
            let others = reaches_out.contains(&true).then(|| store.objects()).into_iter().flatten();
            let mut others = others.filter(|other| other.id != focus.id && reaches_out[other.template_id().get()]);
            for other in others.by_ref().take(MAX_NEIGHBOURS) {
                let mut theirs = Diagram::default();
                theirs.add(store, other, None);
                if theirs.edges.iter().any(|(from, to, ..)| [from, to].iter().any(|end| end.object == *focus.name())) {
                    diagram.edges.extend(theirs.edges);
                }
            }
            is_cut = others.next().is_some();
        }
        None => {
            for owner in store
                .objects()
                .filter(|owner| owner.template.verbs().next().is_some() || Diagram::reaches_out(owner.template))
            {
                is_cut = diagram.edges.len() >= MAX_EDGES;
                if is_cut {
                    break;
                }
                diagram.add(store, owner, None);
            }
        }
    }
    let mut vertices = Vec::<&Vertex>::new();
    let mut number = |vertex| {
        vertices.iter().position(|&known| known == vertex).unwrap_or_else(|| (vertices.len(), vertices.push(vertex)).0)
    };
    let edges: Vec<_> = diagram
        .edges
        .iter()
        .take(MAX_EDGES)
        .map(|(from, to, kind, passes)| {
            json!({ "from": number(from), "to": number(to), "kind": kind, "passes": passes })
        })
        .collect();
    let describe = |vertex: &Vertex| {
        let (mut described, owner) = (json!(vertex), store.named(&vertex.object));
        match (vertex.kind, owner) {
            (Part::Node, Some(owner)) => {
                let node = owner.template.node_or_handle(&vertex.name);
                let is_point = owner.template.points.iter().any(|point| Some(point.node) == node);
                let is_driven = diagram.edges.iter().any(|(_, to, kind, _)| to == vertex && *kind == "drives");
                described["role"] =
                    super::role(is_point, is_driven || node.is_some_and(|node| store.target_count(owner, node) > 0))
                        .into();
                described["state"] = node.and_then(|node| owner.state_label(node, scene)).into();
            }
            (Part::Group, Some(owner)) => described["playing"] = owner.is_playing(&vertex.name).into(),
            (Part::Var, Some(owner)) => described["state"] = json!(engine.view(owner).vars.get(&vertex.name)),
            _ => {}
        }
        described
    };
    let vertices: Vec<_> = vertices.into_iter().map(describe).collect();
    Ok(json!({
        "tick": engine.tick(), "vertices": vertices, "edges": edges,
        "cut": is_cut || diagram.edges.len() > MAX_EDGES,
    }))
}
