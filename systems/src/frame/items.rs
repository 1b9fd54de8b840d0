//! Lists all that a client with no simulation needs to draw a tick, besides the poses. `docs/thin-clients.md` gives each section.

use cuework_actors::protocol::{Playback, as_printed, hash_of};
use cuework_actors::store::ObjectRef;
use cuework_config::text::GlyphShape;
use cuework_config::{Name, NodeIndex, Scene};
use glam::Quat;
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::item::{Item, Viewpoint, coarse, coarse_point, coarse_turn};
use crate::Engine;
use crate::animation::{Animation, shown_parts};
use crate::audio::Audio;
use crate::input::Input;
use crate::paint::Paints;
use crate::particles::Particles;
use crate::system::World;

/// Leaves out the fields that are null or empty lists.
fn trimmed(mut fields: Value) -> Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    }
    fields
}

/// `flags` are a [`GlyphShape`]'s.
fn describe_font(scene: &Scene, font: u32, flags: u32) -> Value {
    let (bytes, face) = scene.texts.font(font).unwrap_or_default();
    let file = scene.bundle.files.iter().find(|(_, own)| own[..] == *bytes).map(|(path, _)| path);
    // The built-in faces come first: regular, bold, oblique, and both.
    let style = if font < 4 { font } else { 0 };
    let (is_bold, is_italic) =
        (flags & GlyphShape::EMBOLDEN != 0 || style & 1 != 0, flags & GlyphShape::SLANT != 0 || style & 2 != 0);
    let weight = Some(flags >> GlyphShape::WEIGHT_SHIFT).filter(|&weight| weight > 0);
    trimmed(json!({ "file": file, "face": file.map(|_| face), "bold": is_bold, "italic": is_italic, "weight": weight }))
}

fn list_texts(world: World<'_>, viewpoint: Viewpoint, visit: &mut dyn FnMut(Item<'_>)) {
    let store = world.store;
    for (index, name) in store.scene().texts.defs.keys().enumerate() {
        let Some((wording, progress, attach)) = world.texts.revisions(index, store) else { continue };
        let view = std::cell::LazyCell::new(|| world.texts.view(name, store, viewpoint.locale));
        let owner = attach.as_ref().and_then(|attach| store.named(&attach.object)).map(|owner| owner.id);
        let describe = || {
            let Some(view) = &*view else { return Value::Null };
            let (baked, shown) = world.texts.setting(index, store, viewpoint.locale);
            let (mut shapes, mut fonts) = (baked.layout.shapes.iter().peekable(), IndexSet::new());
            let glyphs = view.glyphs.iter().zip(&shown).zip(0..).map(|((glyph, shown), number)| {
                let own = std::iter::from_fn(|| shapes.next_if(|shape| shape.glyph <= number)).last();
                let font = own.map(|shape| fonts.insert_full((shape.font, shape.flags)).0);
                trimmed(json!({
                    "text": glyph.text, "line": glyph.line, "position": as_printed(&glyph.position),
                    "size": as_printed(&glyph.size), "color": shown.display_color, "font": font, "start_time": glyph.start_time,
                    "image": glyph.image,
                }))
            });
            let glyphs = Value::from_iter(glyphs);
            let fonts =
                Value::from_iter(fonts.into_iter().map(|(font, flags)| describe_font(store.scene(), font, flags)));
            let attach = view.attach.as_ref().map(|attach| {
                json!({
                    "node": attach.id, "offset": as_printed(&attach.offset),
                    "pixel_size": as_printed(&attach.pixel_size), "faces_camera": attach.faces_camera,
                })
            });
            trimmed(json!({
                "name": name, "plain": view.plain, "extent": as_printed(&view.extent),
                "position": as_printed(&view.position), "attach": attach, "glyphs": glyphs, "fonts": fonts,
            }))
        };
        let revision = hash_of(&(wording, attach.as_ref().map(|attach| attach.id)));
        visit(Item { owner, ..Item::new("texts", index as u64, revision, &describe) });
        let describe = || {
            let Some(view) = &*view else { return Value::Null };
            let revealed = if view.playback == Playback::Stopped { view.glyphs.len() as u32 } else { view.revealed };
            json!({ "playback": view.playback, "stage": view.stage, "revealed": revealed })
        };
        visit(Item { owner, ..Item::new("reveals", index as u64, hash_of(&(wording, progress)), &describe) });
    }
}

fn list_own(world: World<'_>, viewpoint: Viewpoint, visit: &mut dyn FnMut(Item<'_>)) {
    let Some(owner) = viewpoint.object.and_then(|id| world.store.get(id)) else { return };
    let input = world.system::<Input>();
    let controller = input.and_then(|input| input.view_controller(world.system(), world.store, owner));
    let mut visit = |part: &'static str, fields: Value| {
        visit(Item::new(part, 0, hash_of(&fields.to_string()), &|| fields.clone()));
    };
    let typing = controller.as_ref().and_then(|view| view.typing.as_ref());
    let keys = controller.as_ref().and_then(|_| crate::input::wanted_keys(world.store.scene(), typing.is_some()));
    let zoom = controller.as_ref().map_or(1.0, |view| view.zoom);
    let (is_inside, fov) = (super::is_inside(&owner), super::player_fov(owner, zoom));
    visit(
        "player",
        trimmed(json!({
            "object": owner.name(), "first_person": is_inside, "fov": as_printed(&fov), "typing": typing, "keys": keys,
        })),
    );
    if let Some(view) = &controller {
        let (position, rotation) = (view.camera_position.into(), Quat::from_array(view.camera_rotation));
        visit("camera", json!({ "position": coarse_point(position), "rotation": coarse_turn(rotation) }));
    }
    if let Some(prompt) = super::prompt(world, owner, controller.map_or(0, |view| view.choice), viewpoint.locale) {
        let choices = prompt.choices.iter().map(|choice| {
            let label = choice.label.as_deref().unwrap_or(choice.verb.as_str());
            trimmed(json!({
                "label": label, "available": choice.available, "message": choice.message,
                "confirm_time": choice.confirm_time,
            }))
        });
        let (position, confirm) = (coarse_point(prompt.position), coarse(prompt.confirm, 6));
        let choices = Value::from_iter(choices);
        visit(
            "prompt",
            json!({ "position": position, "choices": choices, "chosen": prompt.chosen, "confirm": confirm }),
        );
    }
}

impl Engine {
    /// Lists the animators, paint, voices, effects and texts, and the viewer's own camera and prompt.
    pub fn list_items(&self, viewpoint: Viewpoint, visit: &mut dyn FnMut(Item<'_>)) {
        let world = self.world();
        if let Some(animation) = world.system::<Animation>() {
            animation.list_items(world.store, viewpoint.has_joints, visit);
        }
        if let Some(paints) = world.system::<Paints>() {
            paints.list_items(visit);
        }
        if let Some(audio) = world.system::<Audio>() {
            audio.list_items(world, viewpoint.player, visit);
        }
        if let Some(particles) = world.system::<Particles>() {
            particles.list_items(world.store.scene(), visit);
        }
        list_texts(world, viewpoint, visit);
        list_own(world, viewpoint, visit);
    }

    /// What a node draws, shines or sees through, if anything. Its pose says whether it is hidden.
    pub fn describe_node(&self, owner: ObjectRef<'_>, node: NodeIndex) -> Option<Value> {
        let (def, scene) = (owner.template.node(node), self.scene());
        if def.bounds.is_none() && def.light.is_none() && def.camera.is_none() {
            return None;
        }
        let view = crate::engine::view_node(self.store(), owner, node);
        let (mut hidden, mut materials) = (Vec::<&Name>::new(), serde_json::Map::new());
        if let Some((drawn, first)) = def.mesh.as_ref().zip(def.handles) {
            for ((part, is_shown), joint) in
                drawn.model.nodes.keys().zip(shown_parts(owner, node, &drawn.model)).zip(0..)
            {
                hidden.extend((!is_shown).then_some(part));
                let own = &owner.look(NodeIndex(first.0 + joint)).materials;
                if !own.is_empty() {
                    materials.insert(part.to_string(), own.iter().map(|&id| scene.material(id).to_string()).collect());
                }
            }
        }
        let part = def.mesh.as_ref().and_then(|drawn| drawn.part);
        // A part is written after its file's path.
        let file = view.mesh.as_deref().map(|path| match scene.bundle.files.contains_key(path) {
            true => path,
            false => path.rsplit_once('#').map_or(path, |(file, _)| file),
        });
        Some(trimmed(json!({
            "shadows": def.light.map(|light| light.has_shadows),
            "shape": as_printed(&view.shape), "mesh": file, "part": part, "materials": view.materials,
            "light": as_printed(&view.light), "camera": as_printed(&view.camera), "hidden_parts": hidden,
            "part_materials": (!materials.is_empty()).then_some(materials),
        })))
    }

    /// What is the same for a whole level: its materials, its weather and how it is lit.
    pub fn describe_level(&self) -> Value {
        let (view, picture) = (self.store().view_scene(), self.scene().picture);
        trimmed(json!({
            "name": view.name, "materials": as_printed(&view.materials), "weather": as_printed(&view.weather),
            "exposure": as_printed(&picture.exposure), "ambient": as_printed(&picture.ambient),
            "background": as_printed(&picture.background),
        }))
    }
}
