//! Who drives and who gates whom.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::inspect::{Diagram, Part, ScriptCommand, Vertex};
use cuework_actors::store::ObjectRef;
use cuework_config::{Name, Tick};
use cuework_systems::Engine;
use serde_json::{Value, json};

use super::lua::written_commands;
use crate::dashboard::Inspector;

const MAX_EDGES: usize = 300;
/// The objects that are searched for edges to the one in focus.
const MAX_NEIGHBOURS: usize = 2_000;

/// The commands that each object's script has been seen to give.
pub(super) type Given = BTreeMap<String, BTreeSet<ScriptCommand>>;

/// The diagram of `focus` and of all that is wired to it, or with no focus, of the first objects.
fn graph(engine: &Engine, focus: Option<&Name>, given: &Given) -> Result<Value, String> {
    let (store, scene, mut diagram, mut is_cut) = (engine.store(), engine.scene(), Diagram::default(), false);
    let written = Vec::from_iter(scene.scripts.iter().map(|script| written_commands(&script.text)));
    let survey = |owner: ObjectRef<'_>| {
        let mut diagram = Diagram::default();
        diagram.add(store, owner, None);
        let written = owner.template.script.iter().flat_map(|&script| &written[script as usize]);
        diagram.add_script(store, owner, written.chain(given.get(owner.name().as_str()).into_iter().flatten()));
        diagram
    };
    match focus.filter(|name| !scene.texts.defs.contains_key(*name)).map(|name| store.require(name)).transpose()? {
        Some(focus) => {
            diagram.join(survey(focus));
            let reaches_out: Vec<_> = scene.templates.iter().map(Diagram::reaches_out).collect();
            let others = reaches_out.contains(&true).then(|| store.objects()).into_iter().flatten();
            let mut others = others.filter(|other| other.id != focus.id && reaches_out[other.template_id().get()]);
            for other in others.by_ref().take(MAX_NEIGHBOURS) {
                let theirs = survey(other);
                if theirs.edges().any(|(from, to, ..)| [from, to].iter().any(|end| end.object == *focus.name())) {
                    diagram.join(theirs);
                }
            }
            is_cut = others.next().is_some();
        }
        None => {
            for owner in store
                .objects()
                .filter(|owner| owner.template.verbs().next().is_some() || Diagram::reaches_out(owner.template))
            {
                is_cut = diagram.edges().count() >= MAX_EDGES;
                if is_cut {
                    break;
                }
                diagram.join(survey(owner));
            }
        }
    }
    let mut vertices = Vec::<&Vertex>::new();
    let mut number = |vertex| {
        vertices.iter().position(|&known| known == vertex).unwrap_or_else(|| (vertices.len(), vertices.push(vertex)).0)
    };
    let edges: Vec<_> = diagram
        .edges()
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
                let is_driven = diagram.edges().any(|(_, to, kind, _)| to == vertex && *kind == "drives");
                described["role"] = super::role(
                    is_point,
                    is_driven || node.is_some_and(|node| super::map::driven_nodes(store, owner).contains(&node)),
                )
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
        "cut": is_cut || diagram.edges().count() > MAX_EDGES,
    }))
}

impl Inspector {
    pub(in crate::dashboard) fn graph(&self, tick: Option<Tick>, focus: Option<Name>) -> Result<Value, String> {
        let level = self.history.timeline().level().cloned();
        let has_scripts = level.is_some_and(|level| level.scenes().any(|scene| !scene.scripts.is_empty()));
        let given = if has_scripts { self.given_by_scripts(self.tick(tick))? } else { Given::new() };
        self.at(tick, move |engine| graph(engine, focus.as_ref(), &given))?
    }
}
