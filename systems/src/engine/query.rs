//! Answers `query` and `evaluate`.

use cuework_actors::protocol::{Named, ObjectId, printed, printed_rotation};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{ActorRead, Query};
use cuework_config::{Locale, NodeIndex, suggest};

use super::Actors;
use crate::protocol::{CameraView, Command, LightView, NodeView, ObjectView, Reply};
use crate::system::{Answer, Object, Reader, World};

impl Reader<ActorRead> for Actors {
    fn answer(world: World<'_>, read: ActorRead) -> Answer {
        let store = world.store;
        let query = match read {
            ActorRead::Evaluate(ask) => return store.evaluate(&ask).map(|view| Reply::Evaluation(Box::new(view))),
            ActorRead::Query(query) => query,
        };
        let locale = store.scene().locales.choose(query.locale.as_deref())?;
        match (&query.object, &query.system) {
            (Some(name), None) => Ok(match world.texts.view(name, store, locale) {
                Some(text) => Reply::Text(Box::new(text)),
                None => Reply::Object(Box::new(view_object(world, store.require(name)?, locale))),
            }),
            (None, Some(name)) if *name == "scene" => {
                let mut view = store.view_scene();
                view.checkpoints = world.systems.flow.checkpoint_names().cloned().collect();
                Ok(Reply::Scene(view))
            }
            (None, Some(name)) => match world.systems.find(name, world) {
                Some(system) => system.query(&query, world),
                None => {
                    let hosts = world.systems.level.bundle.systems.keys().map(String::as_str);
                    let help = suggest(name.as_str(), ["scene", "input", "audio"].into_iter().chain(hosts), "");
                    Err(format!("there is no system `{name}`; {help}"))
                }
            },
            _ => Err("a query takes either `object` or `system`".to_owned()),
        }
    }
}

/// Answers a read of an object or of the scene from the actors alone, for where the systems cannot be read.
#[cfg_attr(not(feature = "script"), expect(dead_code, reason = "only `canExecute` reads so"))]
pub(crate) fn answer_from_actors(store: &ActorStore, read: &Command) -> Option<Answer> {
    match read {
        Command::Query(Query { object: Some(name), system: None, .. }) => {
            Some(store.require(name).map(|owner| Reply::Object(Box::new(view_actors(store, owner, Locale::default())))))
        }
        Command::Query(Query { object: None, system: Some(system), .. }) if *system == "scene" => {
            Some(Ok(Reply::Scene(store.view_scene())))
        }
        Command::Evaluate(ask) => Some(store.evaluate(ask).map(|view| Reply::Evaluation(Box::new(view)))),
        _ => None,
    }
}

/// An object, with each system's fields.
pub(super) fn view_object(world: World<'_>, owner: ObjectRef<'_>, locale: Locale) -> ObjectView {
    let mut view = view_actors(world.store, owner, locale);
    for (_, system) in world.systems.iter() {
        system.describe(Object(owner), &mut view, world);
    }
    view
}

/// An object, without the systems' fields.
fn view_actors(store: &ActorStore, owner: ObjectRef<'_>, locale: Locale) -> ObjectView {
    let (template, name_of) = (owner.template, |&id: &ObjectId| store.get(id).map(|other| other.name().clone()));
    let nodes: Named<_> = template
        .declared_nodes()
        .map(|node| (template.node_name(node).clone(), view_node(store, owner, node)))
        .collect();
    let mut states: Vec<String> = nodes.values().filter_map(|node| node.state.clone()).collect();
    states.sort();
    states.dedup();
    ObjectView {
        parent: owner.parent().as_ref().and_then(name_of),
        parent_joint: owner.mount().and_then(|mount| store.get(owner.parent()?)?.template.mount_name(mount)),
        nodes,
        states,
        groups: store.view_groups(owner),
        cycles: store.view_cycles(owner),
        points: store.view_points(owner, locale),
        vars: template.vars.keys().cloned().zip(owner.vars().iter().cloned()).collect(),
        vetoes: owner.vetoes().to_vec(),
        rules: owner.rules().map(|(holds, _)| holds).collect(),
        occupants: owner.occupants().iter().filter_map(name_of).collect(),
        interactor: store.view_interactor(owner, locale),
        script: template.script.map(|_| owner.memory().cloned().unwrap_or_default().state.to_json()),
        script_failed: template.script.map(|_| owner.script(store.scene()).is_none()),
        body: None,
        character: None,
        constraints: Named::default(),
        agent: None,
        controller: None,
        joints: Named::default(),
        animator: None,
        bulges: Named::default(),
        particles: None,
        ground_delta: None,
        ground_turn: None,
        systems: Named::default(),
    }
}

pub(crate) fn view_node(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> NodeView {
    let (def, local, world, look) = (owner.template.node(node), owner.local(node), owner.world(node), owner.look(node));

    NodeView {
        id: owner.id.node(node).id(),
        position: printed(local.position),
        rotation: printed_rotation(local.rotation),
        scale: printed(local.scale),
        world_position: printed(world.position),
        world_rotation: printed_rotation(world.rotation),
        visible: look.visible,
        enabled: look.enabled,
        state: owner.state_label(node, store.scene()),
        materials: look.materials.iter().map(|&material| store.scene().material(material)).collect(),
        light: def.light.zip(look.glow).map(|(light, glow)| LightView {
            kind: light.kind,
            range: light.range,
            cone: light.cone,
            intensity: glow.intensity,
            color: glow.color.into(),
            temperature: glow.temperature,
        }),
        shape: def.shape,
        mesh: def.mesh.as_ref().map(|drawn| drawn.path.clone()),
        joints: Named::default(),
        camera: def.camera.map(|camera| CameraView { fov: camera.fov }),
        markers: def.markers.clone(),
        paint: Vec::new(),
        finish: None,
    }
}
