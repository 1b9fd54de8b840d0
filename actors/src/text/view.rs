//! A text as hosts and queries see it.

use std::sync::Arc;

use cuework_config::model::Attach;
use cuework_config::text::{Baked, Cue, TextDef};
use cuework_config::{Locale, Name, NodeIndex, Transform};
use glam::Vec3;

use super::translation::Translation;
use super::{Text, TextActors};
use crate::protocol::{
    AnchorView, AttachView, Glyph, GlyphView, Playback, TextDraw, TextFrame, TextId, TextPlace, TextView, hash_of,
};
use crate::store::ActorStore;

impl TextActors {
    /// The text at this position among the scene's, if there is one, in the host's language.
    pub(crate) fn frame(&self, index: usize, store: &ActorStore) -> Option<TextFrame<'_>> {
        let (_, def) = store.scene.texts.defs.get_index(index)?;
        Some(self.shown(index).frame(def, store))
    }

    /// Every text that is on the screen, or on a node that is there and enabled.
    pub(crate) fn draws(&self, store: &ActorStore) -> Vec<TextDraw> {
        let draw = |index: usize| {
            let frame = self.frame(index, store)?;
            let in_world = frame.attach.filter(|attach| attach.enabled).and_then(|attach| {
                let (owner, node) = store.node(attach.id)?;
                let (position, scale) = (attach.world_position.into(), Vec3::splat(attach.pixel_size));
                Some(TextPlace::World(
                    Transform { position, rotation: owner.world(node).rotation, scale },
                    attach.faces_camera,
                ))
            });
            Some(TextDraw {
                id: TextId(index as u32),
                baked: self.shown(index).baked.clone(),
                glyphs: frame.glyphs.to_vec(),
                place: frame.position.map(TextPlace::Screen).or(in_world)?,
            })
        };
        (0..store.scene.texts.defs.len()).filter_map(draw).collect()
    }

    /// For a text that shows: a hash of its wording, one of how far it has played, and where it hangs.
    pub fn revisions(&self, index: usize, store: &ActorStore) -> Option<(u64, u64, Option<AttachView>)> {
        let (text, def) = (self.get(index), &store.scene.texts.defs[index]);
        let (head, attach) = (&text.state.playhead, def.attach.as_ref().map(|attach| view_attach(attach, store)));
        let is_placed = attach.as_ref().is_none_or(|attach| attach.as_ref().is_some_and(|attach| attach.enabled));
        let is_at_rest = matches!(head.playback, Playback::Stopped | Playback::Complete);
        let shows = is_placed && (!is_at_rest || text.glyphs.iter().any(|glyph| glyph.state.opacity > 0.0));
        shows.then(|| {
            let wording = hash_of(&(text.baked.fingerprint, &text.state.speed));
            (wording, hash_of(&(head.playback, head.stage, head.cued)), attach.flatten())
        })
    }

    /// A text as it is set in a language, with its glyphs as they stand.
    pub fn setting(&self, index: usize, store: &ActorStore, locale: Locale) -> (Arc<Baked>, Vec<Glyph>) {
        let translation = Translation::new(self.get(index), index, locale, &store.scene);
        let text = translation.as_ref().map_or(self.get(index), |own| &own.text);
        (text.baked.clone(), text.glyphs.clone())
    }

    pub(crate) fn standing(&self, index: usize) -> (Playback, cuework_config::text::Stage) {
        let head = &self.get(index).state.playhead;
        (head.playback, head.stage)
    }

    pub(crate) fn draw_alone(&self, index: usize, store: &ActorStore) -> Option<TextDraw> {
        let glyphs = self.frame(index, store)?.glyphs.to_vec();
        Some(TextDraw {
            id: TextId(index as u32),
            baked: self.shown(index).baked.clone(),
            glyphs,
            place: TextPlace::Screen([0.0; 2]),
        })
    }

    /// The answer to a query, if `name` is that of a text. Its times are the default language's.
    pub fn view(&self, name: &Name, store: &ActorStore, locale: Locale) -> Option<TextView> {
        let (scene, index) = (&store.scene, store.scene.texts.defs.get_index_of(name)?);
        let (default, translation) = (self.get(index), Translation::new(self.get(index), index, locale, scene));
        let text = translation.as_ref().map_or(default, |own| &own.text);
        let (frame, head, speed) =
            (text.frame(&scene.texts.defs[index], store), &default.state.playhead, &default.state.speed);
        let is_stopped = head.playback == Playback::Stopped;
        let cues = &text.schedule.cues[..text.state.playhead.cued as usize];
        let onset = |glyph: usize| translation.as_ref().map_or(text.schedule.onsets[glyph], |own| own.onset(glyph));
        let anchors =
            scene.texts.defs[index].anchors.iter().zip(&text.state.anchors).filter(|(_, stand)| stand.confidence > 0.0);
        Some(TextView {
            playback: head.playback,
            stage: (!is_stopped).then_some(head.stage),
            time: if is_stopped { 0.0 } else { scene.rate.seconds(head.stage_time(&default.schedule)) },
            revealed: cues.iter().filter(|(_, cue)| matches!(cue, Cue::Glyph(_))).count() as u32,
            cps: speed.afresh().paces.last().map(|pace| pace.cps),
            duration: speed.duration.map(|time| scene.rate.seconds(time)),
            total_duration: default
                .schedule
                .stages
                .iter()
                .flatten()
                .map(|timing| scene.rate.seconds(timing.length))
                .sum(),
            plain: frame.plain.to_owned(),
            anchors: anchors
                .map(|(anchor, at)| (anchor.id.clone(), AnchorView { offset: at.offset, confidence: at.confidence }))
                .collect(),
            extent: frame.extent,
            position: frame.position,
            attach: frame.attach,
            glyphs: frame
                .glyphs
                .iter()
                .enumerate()
                .map(|(index, glyph)| view_glyph(index, glyph, &text.baked, scene.rate.seconds(onset(index))))
                .collect(),
        })
    }
}

impl Text {
    fn frame(&self, def: &TextDef, store: &ActorStore) -> TextFrame<'_> {
        let (layout, attach) = (&self.baked.layout, def.attach.as_ref());
        TextFrame {
            plain: &self.baked.plain,
            glyphs: &self.glyphs,
            shapes: &layout.shapes,
            extent: layout.extent,
            position: attach.is_none().then_some(def.position),
            attach: attach.and_then(|attach| view_attach(attach, store)),
        }
    }
}

fn view_attach(
    Attach { object, node, offset, pixel_size, faces_camera }: &Attach,
    store: &ActorStore,
) -> Option<AttachView> {
    let owner = store.named(object)?;
    let node = node.as_ref().map_or(Some(NodeIndex::ROOT), |node| owner.template.node_named(node))?;
    let world = owner.world(node);
    Some(AttachView {
        object: owner.name().clone(),
        node: owner.template.node_name(node).clone(),
        id: owner.id.node(node).id(),
        offset: *offset,
        pixel_size: pixel_size.unwrap_or(0.005),
        faces_camera: *faces_camera,
        world_position: world.point((*offset).into()).into(),
        enabled: owner.is_enabled(node),
    })
}

fn view_glyph(index: usize, glyph: &Glyph, baked: &Baked, start_time: f64) -> GlyphView {
    let [r, g, b, _] = glyph.display_color;
    GlyphView {
        text: baked.plain[baked.clusters[index].bytes()].to_owned(),
        line: glyph.line,
        position: glyph.position,
        advance: glyph.advance,
        size: glyph.size,
        started: glyph.has(Glyph::STARTED),
        start_time,
        whitespace: glyph.has(Glyph::WHITESPACE),
        punctuation: glyph.has(Glyph::PUNCTUATION),
        cjk: glyph.has(Glyph::CJK),
        decorator: glyph.has(Glyph::DECORATOR),
        image: baked.image(index).map(str::to_owned),
        state: glyph.state,
        display_color: [r, g, b],
    }
}
