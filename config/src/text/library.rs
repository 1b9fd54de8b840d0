//! A scene's texts, and the baking of their wordings.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::fonts::Bytes;
use super::schedule::Planner;
use super::spans::{Interpreter, Resolved, Tree};
use super::typesetter::Typesetter;
use super::{Anchored, Catalogue, Cluster, Fonts, Layout, Pace, Remark, Run, Schedule, Span, Typeface, glyphs, markup};
use crate::model::{Align, Anchor, Attach, Direction, Table};
use crate::{Color, Name, Rate, Time, Var};

/// Baked glyphs that no text shows are forgotten once there are this many.
const KEPT_GLYPHS: usize = 1 << 18;
/// What a bake counts for beyond its glyphs.
const BAKE_OVERHEAD: usize = 64;

/// What a text says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    /// Markup.
    pub text: String,
    /// What `{name}` inserts.
    pub values: Table<Var>,
    /// The id of the message that the markup was formatted from, if it was.
    pub message: Option<String>,
}

impl Wording {
    /// A hash of the wording, which is the same on every platform.
    pub fn fingerprint(&self) -> u128 {
        let mut values: Vec<_> =
            self.values.iter().map(|(name, value)| (name.folded_hash(), value.to_string())).collect();
        values.sort();
        let mut bytes = serde_json::json!([self.text, values]).to_string();
        bytes.extend(self.message.as_deref());
        xxh3_128(bytes.as_bytes())
    }
}

/// All that a bake depends on besides the wording.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "texts"), expect(dead_code, reason = "only the typesetter reads its font and layout"))]
pub(crate) struct Manner {
    pub animation: Option<Name>,
    pub is_sequential: bool,
    pub may_idle: bool,
    /// The glyphs a second that the scene gives.
    pub cps: Option<f64>,
    pub typeface: Typeface,
    pub size: f32,
    pub color: Color,
    pub width: Option<f32>,
    pub align: Align,
    /// The file that images' paths are relative to.
    pub file: String,
}

/// What sets a text's pace. With neither part, its animations keep their own times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    /// Glyphs a second: one pace, and another for each change since the first glyph was revealed.
    pub paces: Vec<Pace>,
    /// What the finite stages take together.
    pub duration: Option<Time>,
}

impl Speed {
    /// Only what was asked for last, as it applies to a text that has not begun.
    #[must_use]
    pub fn afresh(&self) -> Self {
        let pace = self.paces.last().filter(|_| self.duration.is_none()).map(|pace| Pace::steady(pace.cps));
        Self { paces: pace.into_iter().collect(), duration: self.duration }
    }
}

/// A text as the scene declares it.
#[derive(Debug)]
pub struct TextDef {
    /// What it says at first.
    pub wording: Arc<Wording>,
    /// The first wording, baked.
    pub baked: Arc<Baked>,
    /// Whether it goes on as it was in the next level.
    pub persists: bool,
    /// Whether it plays from tick 0.
    pub plays_on_start: bool,
    /// Until a command changes it.
    pub speed: Speed,
    /// The direction of the text's whole clock.
    pub direction: Direction,
    /// Whether it starts again instead of completing.
    pub loops: bool,
    /// The text's anchors.
    pub anchors: Vec<Anchor>,
    /// Where they stand at first.
    pub anchored: Vec<Anchored>,
    /// Where it hangs in the world.
    pub attach: Option<Attach>,
    /// Where it is on the screen otherwise.
    pub position: [f32; 2],
    pub(crate) manner: Manner,
}

/// A wording that is ready to play. Every text that says the same in the same manner shares it.
#[derive(Debug)]
pub struct Baked {
    /// The fingerprint of the wording.
    pub fingerprint: u128,
    /// The text without its markup.
    pub plain: String,
    /// The text's glyphs.
    pub clusters: Vec<Cluster>,
    /// Where they stand.
    pub layout: Layout,
    pub(crate) tree: Tree,
    is_sequential: bool,
    may_idle: bool,
    rate: Rate,
    /// The schedule at the speed that the scene gives.
    usual: (Option<Pace>, Arc<Schedule>),
}

impl Baked {
    /// The text's animated spans. A parent comes before its children.
    pub fn spans(&self) -> &[Span] {
        &self.tree.spans
    }

    /// The text's glyphs, in runs that are under the same tags.
    pub fn runs(&self) -> &[Run] {
        &self.tree.runs
    }

    /// The name of one of its `<event/>` tags.
    pub fn event(&self, index: u32) -> &Name {
        &self.tree.events[index as usize].1
    }

    /// The names of its `<event/>` tags, in order.
    pub fn events(&self) -> impl Iterator<Item = &Name> {
        self.tree.events.iter().map(|event| &event.1)
    }

    /// The paths of its images.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.tree.images.iter().map(|(_, path, _)| path.as_str())
    }

    /// The path of the image that a glyph is, if it is one.
    pub fn image(&self, glyph: usize) -> Option<&str> {
        let images = &self.tree.images;
        images.binary_search_by_key(&glyph, |image| image.0).ok().map(|index| images[index].1.as_str())
    }

    /// The text's times at the speed that it was authored with.
    pub fn usual_schedule(&self) -> &Schedule {
        &self.usual.1
    }

    /// The text's times under these paces.
    pub fn schedule(&self, paces: &[Pace]) -> Arc<Schedule> {
        let (pace, schedule) = &self.usual;
        if paces == pace.as_slice() { schedule.clone() } else { Arc::new(self.planner(paces).plan()) }
    }

    /// For each glyph, what waits and pauses add to its start under a pace.
    pub fn delays(&self) -> Vec<Time> {
        self.planner(&[]).delays(self.usual.1.first)
    }

    fn planner<'a>(&'a self, paces: &'a [Pace]) -> Planner<'a> {
        Planner {
            tree: &self.tree,
            clusters: &self.clusters,
            is_sequential: self.is_sequential,
            may_idle: self.may_idle,
            paces,
            rate: self.rate,
        }
    }
}

/// What baking changes, none of which can be seen in a result.
struct BakeCache {
    fonts: Fonts,
    resolved: Resolved,
    /// By the fingerprints of the wording and of the manner.
    baked: IndexMap<[u128; 2], Arc<Baked>, FxBuildHasher>,
    /// Glyphs baked since the last clearing.
    added: usize,
}

/// A scene's texts, with the animations and fonts that they may use.
#[derive(Default)]
pub struct Library {
    /// In the order declared.
    pub defs: Table<TextDef>,
    /// Absent from a scene with no texts.
    kitchen: Option<Arc<(Catalogue, Rate, Mutex<BakeCache>)>>,
    /// Each face's file, and its index in that file.
    faces: Vec<(Bytes, u32)>,
}

impl Library {
    pub(crate) fn new(catalogue: Catalogue, fonts: Fonts, rate: Rate) -> Self {
        let faces = fonts.faces.iter().map(|(_, bytes, index)| (bytes.clone(), *index)).collect();
        let bake_cache = BakeCache { fonts, resolved: Resolved::default(), baked: IndexMap::default(), added: 0 };
        Self { defs: Table::default(), kitchen: Some(Arc::new((catalogue, rate, Mutex::new(bake_cache)))), faces }
    }

    /// One for another level, which shares its fonts and animations.
    pub(crate) fn without_texts(&self) -> Self {
        Self { defs: Table::default(), kitchen: self.kitchen.clone(), faces: self.faces.clone() }
    }

    /// The file of the face that a `GlyphShape` names, and the face's index in it.
    pub fn font(&self, font: u32) -> Option<(&[u8], u32)> {
        self.or_built_in()?.faces.get(font as usize).map(|(bytes, index)| ((**bytes).as_ref(), *index))
    }

    /// Itself, or for a scene with no texts, one with only the built-in font.
    fn or_built_in(&self) -> Option<&Self> {
        static BUILT_IN: OnceLock<Library> = OnceLock::new();
        let make =
            || Fonts::new().map(|fonts| BUILT_IN.get_or_init(|| Self::new(Catalogue::presets(), fonts, Rate(1))));
        if self.kitchen.is_some() { Some(self) } else { BUILT_IN.get().or_else(make) }
    }

    /// Sets plain text that is no text of the scene, such as a prompt.
    pub fn label(&self, text: &str, size: f32, width: f32) -> Option<Arc<Baked>> {
        let (animation, is_sequential, may_idle, cps, typeface, align, file) = Default::default();
        let (color, width) = (Color::WHITE, Some(width));
        let manner = Manner { animation, is_sequential, may_idle, cps, typeface, size, color, width, align, file };
        let values = [("text".into(), text.into())].into_iter().collect();
        self.or_built_in()?.bake(&manner, &Wording { text: "{text}".to_owned(), values, message: None }).ok()
    }

    /// Bakes another wording for the text at this position, or finds that it has been.
    pub fn reword(&self, text: usize, wording: &Wording) -> Result<Arc<Baked>, Remark> {
        self.bake(&self.defs[text].manner, wording)
    }

    pub(crate) fn bake(&self, manner: &Manner, wording: &Wording) -> Result<Arc<Baked>, Remark> {
        let (catalogue, rate, bake_cache) = self.kitchen.as_deref().expect("a scene with texts can bake them");
        let key = [wording.fingerprint(), xxh3_128(format!("{manner:?}").as_bytes())];
        // Another simulation's panic leaves nothing half done here.
        let bake_cache = &mut *bake_cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(baked) = bake_cache.baked.get(&key) {
            return Ok(baked.clone());
        }
        if bake_cache.added > KEPT_GLYPHS {
            bake_cache.baked.retain(|_, baked| Arc::strong_count(baked) > 1);
            (bake_cache.resolved, bake_cache.added) = (Resolved::default(), 0);
        }
        bake_cache.added += wording.text.len() + BAKE_OVERHEAD;

        let (mut markup, rate) = (markup::parse(&wording.text, &wording.values)?, *rate);
        let plain = std::mem::take(&mut markup.plain);
        let mut clusters = glyphs::clusters(&plain);
        let (resolved, tree) = (&mut bake_cache.resolved, Tree::default());
        let tree =
            Interpreter { catalogue, resolved, rate, manner, clusters: &mut clusters, tree }.interpret(markup)?;
        let layout =
            Typesetter { fonts: &mut bake_cache.fonts, manner, plain: &plain, clusters: &clusters, tree: &tree }
                .set()?;
        let (pace, &Manner { is_sequential, may_idle, .. }) = (manner.cps.map(Pace::steady), manner);
        let schedule =
            Planner { tree: &tree, clusters: &clusters, is_sequential, may_idle, paces: pace.as_slice(), rate }.plan();

        bake_cache.added += clusters.len();
        let usual = (pace, Arc::new(schedule));
        let baked = Baked { fingerprint: key[0], plain, clusters, layout, tree, is_sequential, may_idle, rate, usual };
        Ok(bake_cache.baked.entry(key).or_insert(Arc::new(baked)).clone())
    }
}

impl std::fmt::Debug for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.defs.keys()).finish()
    }
}
