//! Copies out what a renderer needs of one tick. It only reads, so drawing never changes a hash.

mod changes;
mod item;
mod items;
mod marks;
mod overlays;
mod senses;
mod wireframe;

use cuework_actors::protocol::{
    ChoiceView, Draw, DrawList, Lamp, NodeId, ObjectId, Overlay, Prompt, Reason, TextDraw, as_printed,
};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::Camera;
use cuework_config::{Locale, NodeIndex, Transform};
use glam::{Quat, Vec3};

use crate::animation::{Animation, Posed};
use crate::debug_draw::DebugDraw;
use crate::input::{CameraMode, ControllerDef, Input};
use crate::paint::Paints;
use crate::particles::Particles;
use crate::system::World;

pub use changes::DrawCursor;
pub use item::{Item, Playhead, Viewpoint};
pub(crate) use item::{coarse, coarse_point, coarse_turn};

/// Degrees, for a player whose object has no camera node.
const PLAYER_FOV: f32 = 70.0;

/// Whom a list is for: a player and a language, with the overlays that it asks for.
pub(crate) type Audience<'a> = (u8, Locale, &'a [Overlay]);

/// The whole list.
pub(crate) fn copy(world: World<'_>, texts: Vec<TextDraw>, audience: Audience<'_>) -> DrawList {
    let objects: Vec<_> = world.store.objects().collect();
    let nodes = objects.iter().flat_map(|&owner| owner.template.declared_nodes().map(move |node| (owner, node)));
    list_of(world, texts, audience, (&objects, nodes))
}

/// The list of `nodes` and of those that may have changed since the cursor's last. With no `nodes` it is whole.
pub(crate) fn copy_changes(
    world: World<'_>,
    texts: Vec<TextDraw>,
    audience: Audience<'_>,
    (cursor, redressed, nodes): (&mut DrawCursor, &[ObjectId], Option<Vec<NodeId>>),
) -> DrawList {
    let list = if let Some(mut nodes) = nodes {
        let viewers = cursor.advance(world, redressed, &mut nodes);
        let list = list_of(world, texts, audience, (&viewers, nodes.iter().filter_map(|&id| world.store.node(id))));
        DrawList { visited: Some(nodes), ..list }
    } else {
        cursor.advance(world, &Vec::from_iter(world.store.objects().map(|owner| owner.id)), &mut Vec::new());
        copy(world, texts, audience)
    };
    cursor.note(&list);
    list
}

/// Some nodes as a player sees them: through that player's controller, or else through the first camera of `objects`.
fn list_of<'w>(
    world: World<'w>,
    texts: Vec<TextDraw>,
    (player, locale, overlays): Audience<'_>,
    (objects, nodes): (&[ObjectRef<'w>], impl Iterator<Item = (ObjectRef<'w>, NodeIndex)>),
) -> DrawList {
    let (store, scene) = (world.store, world.store.scene());
    let (input, physics) = (world.system::<Input>(), world.system());
    let controller = |owner: &ObjectRef<'_>| input?.view_controller(physics, store, *owner);
    let driven =
        objects.iter().find_map(|owner| Some((*owner, controller(owner).filter(|view| view.player == Some(player))?)));
    let eye = driven.as_ref().map(|(owner, view)| {
        let pose = Transform {
            position: view.camera_position.into(),
            rotation: Quat::from_array(view.camera_rotation),
            scale: Vec3::ONE,
        };
        (pose, player_fov(*owner, view.zoom))
    });
    let mut frame = DrawList {
        tick: store.tick(),
        seconds: store.tick() as f64 / f64::from(scene.rate.0),
        camera: eye.or_else(|| objects.iter().copied().find_map(lens)),
        texts,
        emitters: world.system::<Particles>().map_or(Vec::new(), |particles| particles.draws(store)),
        viewer: driven.as_ref().map(|(owner, _)| owner.name().clone()),
        has_crosshair: driven
            .as_ref()
            .is_some_and(|(owner, _)| is_inside(owner) && owner.template.interactor.is_some()),
        ..DrawList::new(scene.clone())
    };
    nodes.for_each(|(owner, node)| add_node(world, owner, node, &mut frame));
    if let Some((owner, _)) = driven.as_ref().filter(|(owner, _)| is_inside(owner)) {
        // What hangs under the camera is held in view.
        let is_held = |node| owner.template.lineage(node).any(|above| owner.template.node(above).camera.is_some());
        frame.unseen = frame
            .draws
            .extract_if(.., |draw| draw.id == owner.id.node(draw.node).id() && !is_held(draw.node))
            .collect();
    }
    let viewer = driven
        .as_ref()
        .map(|&(owner, _)| owner)
        .or_else(|| objects.iter().copied().find(|owner| owner.template.interactor.is_some()));
    let choice = driven.map_or(0, |(_, view)| view.choice);
    frame.prompt = viewer.and_then(|viewer| prompt(world, viewer, choice, locale));
    if let Some(marks) = world.system::<DebugDraw>() {
        marks::draw(marks, &mut frame);
    }
    if !overlays.is_empty() {
        let all: Vec<_> = store.objects().collect();
        overlays.iter().for_each(|&overlay| overlays::draw(overlay, &all, viewer, world, &mut frame));
    }
    frame
}

/// The pose and field of view of an object's first camera.
fn lens(owner: ObjectRef<'_>) -> Option<(Transform, f32)> {
    let mut nodes = owner.template.declared_nodes().filter(|&node| owner.is_enabled(node));
    nodes.find_map(|node| owner.template.node(node).camera.map(|Camera { fov }| (owner.world(node), fov)))
}

fn player_fov(owner: ObjectRef<'_>, zoom: f32) -> f32 {
    let fov = lens(owner).map_or(PLAYER_FOV, |(_, fov)| fov);
    if zoom == 1.0 { fov } else { 2.0 * libm::atanf(libm::tanf(fov.to_radians() / 2.0) / zoom).to_degrees() }
}

/// Whether its player's camera is inside it.
fn is_inside(owner: &ObjectRef<'_>) -> bool {
    owner.template.keys::<ControllerDef>().is_some_and(|def| def.camera == CameraMode::FirstPerson)
}

/// What `viewer` may do with its focus. `choice` is the one that its button would use.
fn prompt(world: World<'_>, viewer: ObjectRef<'_>, choice: u32, locale: Locale) -> Option<Prompt> {
    let mut view = world.store.view_interactor(viewer, locale)?;
    if let Some(physics) = world.system::<crate::physics::Physics>() {
        physics.offer_grab(world.store, viewer, &mut view);
    }
    let mut focus = view.focus.filter(|focus| !focus.choices.is_empty())?;
    for choice in &mut focus.choices {
        choice.message = words_for_player(choice, world.store, locale);
    }
    let chosen = (choice as usize).min(focus.choices.len() - 1);
    Some(Prompt { position: focus.prompt_position.into(), choices: focus.choices, chosen, confirm: view.confirm })
}

/// Why a choice is refused, without the gates and addresses that only a designer should read.
fn words_for_player(choice: &ChoiceView, store: &ActorStore, locale: Locale) -> Option<String> {
    let reason = choice.reason?;
    let id = format!("refused-{}", as_printed(&reason).as_str()?.replace('_', "-"));
    let is_wiring = matches!(reason, Reason::Gate | Reason::NoTarget | Reason::UnknownAction | Reason::TooDeep);
    // A script's or a system's veto may be the id of a message.
    let own = choice.message.as_ref().filter(|_| !is_wiring);
    let translated =
        own.and_then(|words| store.translate(words, None, locale)).or_else(|| store.translate(&id, None, locale));
    choice.hint.clone().or(translated).or(own.cloned())
}

fn add_node(simulation: World<'_>, owner: ObjectRef<'_>, node: NodeIndex, frame: &mut DrawList) {
    let (def, look, id) = (owner.template.node(node), owner.look(node), owner.id.node(node).id());
    if (def.bounds.is_none() && def.light.is_none() && def.camera.is_none()) || !look.visible || !owner.is_enabled(node)
    {
        return;
    }
    let (world, glow) = (owner.world(node), look.glow.filter(|glow| glow.intensity > 0.0));
    frame.lenses.extend(def.camera.map(|Camera { fov }| (id, world, fov)));
    frame.lights.extend(def.light.zip(glow).map(|(def, glow)| Lamp { id, def, glow, world }));
    let coat = simulation.system::<Paints>().and_then(|paints| paints.of(owner.id.node(node)));
    frame.draws.extend(def.bounds.map(|_| {
        Draw {
            id,
            template: owner.template_id(),
            node,
            world,
            materials: look.materials.iter().copied().collect(),
            paint: coat.map_or(Vec::new(), |coat| coat.colors.clone()),
            finish: coat.map(|coat| coat.finish).unwrap_or_default(),
            pose: def
                .handles
                .and_then(|_| simulation.system::<Animation>()?.posed(owner, node, simulation.store))
                .or_else(|| Posed::imported(owner, node))
                .map(|posed| Box::new(posed.into_frame(owner, node))),
        }
    }));
}
