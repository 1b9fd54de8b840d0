//! What of an object can be previewed, as it was authored.

use std::collections::BTreeSet;

use cuework_actors::protocol::TextId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::asset::Model;
use cuework_config::model::ParamTest;
use cuework_config::model::ValueOp;
use cuework_config::{AnimatorDef, Condition, Name, ParticleDef, PoseSource, Rate, Value as Term};
use cuework_systems::Engine;
use glam::Vec4;
use serde_json::{Value, json};

fn animator(def: &AnimatorDef, model: &Model, rate: Rate) -> Value {
    let source = |source| match source {
        PoseSource::Rest => Value::Null,
        PoseSource::Clip(clip) => json!({ "clip": model.clips.keys()[clip as usize] }),
        PoseSource::Mix(mix) => json!({ "mix": def.mixes.keys()[mix as usize] }),
    };
    let states = def.states.iter().map(|(name, playing)| json!({ "name": name, "plays": source(playing.source) }));
    let words = |condition: &Condition| match condition {
        Condition::Param(name, ParamTest::Greater, value) => format!("{name} > {value}"),
        Condition::Param(name, ParamTest::Less, value) => format!("{name} < {value}"),
        Condition::Param(name, ParamTest::Equal, value) => format!("{name} = {value}"),
        Condition::Trigger(name) => format!("on {name}"),
        Condition::AtEnd => "at its end".to_owned(),
    };
    let transitions = def.transitions.iter().map(|way| {
        json!({
            "from": way.from, "to": way.to, "when": way.conditions.iter().map(words).collect::<Vec<_>>(),
            "interrupts": way.interrupts, "fade": rate.seconds(way.fade),
        })
    });
    let mixes = def.mixes.iter().map(|(name, mix)| {
        let samples = mix
            .samples
            .iter()
            .map(|&(clip, place)| json!({ "clip": model.clips.keys()[clip as usize], "at": place.to_array() }));
        json!({ "name": name, "params": mix.params, "samples": samples.collect::<Vec<_>>() })
    });
    json!({
        "states": states.collect::<Vec<_>>(), "transitions": transitions.collect::<Vec<_>>(),
        "mixes": mixes.collect::<Vec<_>>(),
    })
}

fn rig(owner: ObjectRef<'_>, rate: Rate) -> Option<Value> {
    let node = owner.template.main_rig()?;
    let model = &owner.template.node(node).skeleton()?.model;
    let clips = model.clips.keys().map(|name| json!(name));
    let joints = model.nodes.iter().map(|(name, joint)| json!({ "name": name, "parent": joint.parent }));
    let mut rig = animator(owner.template.animator.as_deref().unwrap_or(&AnimatorDef::default()), model, rate);
    (rig["clips"], rig["joints"]) = (clips.collect(), joints.collect());
    Some(rig)
}

/// One input: its value in words, and the nodes that feed it.
fn pin(name: &str, terms: &[&Term], lanes: usize, def: &ParticleDef) -> Value {
    fn words(term: &Term, lanes: usize, names: &[Name], sources: &mut BTreeSet<usize>) -> String {
        match term {
            Term::Fixed(fixed) if lanes == 1 || *fixed == Vec4::splat(fixed.x) => {
                format!("{}", (fixed.x * 1e3).round() / 1e3)
            }
            Term::Fixed(fixed) => format!("{:?}", &fixed.to_array()[..lanes]),
            Term::Node(node) => (sources.insert(*node), names[*node].to_string()).1,
            Term::Lanes(parts) => {
                format!("[{}]", parts.iter().map(|part| words(part, 1, names, sources)).collect::<Vec<_>>().join(", "))
            }
        }
    }
    let mut sources = BTreeSet::new();
    let text = terms.iter().map(|term| words(term, lanes, &def.names, &mut sources)).collect::<Vec<_>>().join(" → ");
    json!({ "name": name, "text": text, "from": sources })
}

fn emitter(name: &Name, def: &ParticleDef) -> Value {
    let nodes = def.nodes.iter().zip(&def.names).map(|((op, inputs, lanes), name)| {
        let pins = match op {
            ValueOp::Const => ["value"].as_slice(),
            ValueOp::RandomRange => &["min", "max"],
            _ => &["a", "b", "t"],
        };
        json!({
            "name": name, "op": op,
            "pins": pins.iter().zip(inputs).map(|(name, term)| pin(name, &[term], *lanes, def)).collect::<Vec<_>>(),
        })
    });
    let plain = [
        ("rate", &def.rate, 1),
        ("burst", &def.burst, 1),
        ("max", &def.max, 1),
        ("duration", &def.duration, 1),
        ("velocity", &def.velocity, 3),
        ("spread", &def.spread, 1),
        ("gravity", &def.gravity, 3),
    ];
    let curves = [("size", 1), ("color", 3), ("alpha", 1)]
        .into_iter()
        .zip(&def.curves)
        .map(|((name, lanes), keys)| pin(name, &keys.iter().map(|(_, term)| term).collect::<Vec<_>>(), lanes, def));
    let pins = plain
        .map(|(name, term, lanes)| pin(name, &[term], lanes, def))
        .into_iter()
        .chain([pin("life", &def.life.each_ref(), 1, def)])
        .chain(curves);
    json!({
        "name": name, "looping": def.looping, "nodes": nodes.collect::<Vec<_>>(),
        "pins": pins.collect::<Vec<_>>(),
    })
}

fn emitters(store: &ActorStore, owner: ObjectRef<'_>) -> Vec<Value> {
    let effects =
        owner.template.states.values().filter_map(|state| Some(state.effects.as_ref()?.effect.as_ref()?.system));
    let systems = BTreeSet::from_iter(owner.template.particles.into_iter().chain(effects));
    systems
        .into_iter()
        .filter_map(|system| store.scene().particles.get_index(system as usize))
        .map(|(name, def)| emitter(name, def))
        .collect()
}

pub(in crate::dashboard) fn outline(engine: &Engine, name: &Name) -> Result<Value, String> {
    let (store, rate) = (engine.store(), engine.scene().rate);
    if let Some(draw) =
        engine.scene().texts.defs.get_index_of(name).and_then(|text| engine.text_draw(TextId(text as u32)))
    {
        let stages = draw.baked.usual_schedule().present().map(|(stage, _)| stage);
        return Ok(json!({ "groups": [], "emitters": [], "stages": stages.collect::<Vec<_>>() }));
    }
    let owner = store.require(name)?;
    let groups = Vec::from_iter(store.keys(owner).into_keys());
    Ok(json!({ "groups": groups, "emitters": emitters(store, owner), "stages": [], "rig": rig(owner, rate) }))
}
