//! The keys of texts and of their animations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Key, Operand, Param, Table};
use crate::text::{CHANNEL_NAMES, PROPERTY_NAMES};
use crate::{Color, Curve, Name, Seconds, Var};

/// The top-level keys that are about texts.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextSettings {
    /// Font files that supply, in this order, what a text's own font lacks.
    pub fonts: Vec<String>,
    /// Animations for texts, beside the presets.
    pub text_animations: Table<TextAnimation>,
    /// Other names for animations, with other parameters.
    pub text_tags: Table<TextTag>,
    /// Markup tags that set weight, slant, colour and size.
    pub text_styles: Table<TextStyle>,
    /// Fluent files for each language tag, such as `de-AT`. The first language is the default.
    pub locales: Table<Paths>,
    /// Texts. No text and object may share a name.
    pub texts: Table<Text>,
}

/// A file, or a list of files.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path, or a list of paths")]
#[allow(missing_docs)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

choice! {
    /// What sets a text's pace.
    Pacing { Duration = "duration", Cps = "cps" }
}

choice! {
    /// Which way time runs.
    Direction { Forward = "forward", Reverse = "reverse", PingPong = "ping_pong" }
}

choice! {
    /// Where lines stand in a text's box.
    Align { Left = "left", Center = "center", Right = "right" }
}

/// A line of dialogue, a sign or a prompt.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Text {
    /// Markup.
    pub text: String,
    /// In place of `text`: the id of a message in `locales`.
    pub message: Option<String>,
    /// Whether a text of the first level is in every level, and goes on as it was. Default false.
    pub persist: bool,
    /// What `{name}` inserts, as plain text.
    pub values: Table<Var>,
    /// An animation, text tag or preset that covers the whole text.
    pub animation: Option<Name>,
    /// Whether it plays from tick 0. Default false.
    pub play_on_start: bool,
    /// Default: `cps` if only `cps` is given, and otherwise `duration`.
    pub playback: Option<Pacing>,
    /// What the finite stages take together, above 0. Default: their authored times.
    pub duration: Option<Seconds>,
    /// Glyphs a second. Below 1 counts as 1. Default 10.
    pub cps: Option<f64>,
    /// Default `forward`.
    pub direction: Direction,
    /// Whether it starts again instead of completing. Default false.
    #[serde(rename = "loop")]
    pub loops: bool,
    /// Whether spans play one after the other. Default false.
    pub sequential: bool,
    /// A font file, or the family of one in `fonts`. Default: the built-in DejaVu Sans.
    pub font: Option<String>,
    /// The em in pixels. Default 32.
    pub size: Option<f32>,
    /// Default white.
    pub color: Option<Color>,
    /// Pixels at which lines wrap. Default: they do not.
    pub width: Option<f32>,
    /// Default `left`.
    pub align: Align,
    /// Places in the text that follow their words when it changes.
    pub anchors: Vec<Anchor>,
    /// Puts it in the world, on a node.
    pub attach: Option<Attach>,
    /// Pixels from the screen's top left to its box's, unless it is attached. Default [0, 0].
    pub position: Option<[f32; 2]>,
}

/// A place in a text.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Anchor {
    /// Its name.
    pub id: Name,
    /// The words that it stands at.
    pub snippet: String,
    /// In glyphs. Default: where the snippet is first found.
    pub offset: Option<u32>,
}

/// Where in the world a text hangs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attach {
    /// It may be spawned later.
    pub object: Name,
    /// Default `Root`.
    pub node: Option<Name>,
    /// Metres, in the node's space. Default [0, 0, 0].
    #[serde(default)]
    pub offset: [f32; 3],
    /// Metres that a pixel is across. Default 0.005.
    pub pixel_size: Option<f32>,
    /// Whether it turns to the camera, as a speech bubble does, rather than lie in the node's XY plane. Default false.
    #[serde(default)]
    pub faces_camera: bool,
}

/// A look for glyphs. What it leaves out stays as it is around the tag.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextStyle {
    /// Whether they are bold.
    pub bold: Option<bool>,
    /// Whether they are italic.
    pub italic: Option<bool>,
    /// Their colour.
    pub color: Option<Color>,
    /// Their em, in pixels.
    pub size: Option<f32>,
}

/// Another name for an animation.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextTag {
    /// One of `text_animations`, or a preset.
    pub animation: Name,
    /// Values in place of the animation's own.
    #[serde(default)]
    pub params: Table<Param>,
    /// In place of that of the animation's first stage.
    pub hide_first_frame: Option<bool>,
}

/// How glyphs come, stay and go.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TextAnimation {
    /// What `"$name"` stands for, unless a tag says otherwise.
    pub params: Table<Param>,
    /// The cross-fades between stages.
    pub transition: Transition,
    /// The first stage.
    pub intro: Option<TextStage>,
    /// The second stage.
    pub default: Option<TextStage>,
    /// The last stage.
    pub outro: Option<TextStage>,
}

/// The cross-fades between stages.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Transition {
    /// Seconds. Default 0.1.
    pub intro_to_default: Option<Operand>,
    /// Seconds, into the outro from either stage. Default 0.1.
    pub default_to_outro: Option<Operand>,
    /// Default `linear`.
    pub easing: Option<Curve>,
}

choice! {
    /// A kind of glyph.
    GlyphClass { Whitespace = "whitespace", Punctuation = "punctuation", Cjk = "cjk", Decorator = "decorator" }
}

/// One stage of an animation.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TextStage {
    /// Seconds before the first glyph. Default 0.
    pub start_delay: Option<Operand>,
    /// Seconds from each glyph to the next. Default 0.
    pub glyph_delay: Option<Operand>,
    /// Whether a glyph is invisible until it starts. Default false.
    pub hide_first_frame: Option<Operand>,
    /// Which way the span plays this stage, the order of its glyphs included. Default `forward`.
    pub direction: Direction,
    /// Glyphs that keep their place in the count, but are not animated.
    pub skip: Vec<GlyphClass>,
    /// Seconds by which each glyph of a class delays all later ones.
    pub pause_after: std::collections::BTreeMap<GlyphClass, Operand>,
    /// Applied once to the combined state of a started glyph.
    #[schemars(extend("propertyNames" = { "enum": PROPERTY_NAMES }))]
    pub tweaks: Table<Vec<Tweak>>,
    /// Single glyphs that differ.
    pub glyphs: Vec<SingleGlyph>,
    /// Bottom first.
    pub layers: Vec<TextLayer>,
}

/// One glyph that differs from the others of its stage.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SingleGlyph {
    /// From 0, in its span.
    pub index: u32,
    /// Seconds to its start, in place of its turn.
    pub start_delay: Option<Operand>,
    /// In place of what the stage's `skip` says.
    pub skip: Option<Operand>,
    /// Applied after the stage's.
    #[serde(default)]
    #[schemars(extend("propertyNames" = { "enum": PROPERTY_NAMES }))]
    pub tweaks: Table<Vec<Tweak>>,
}

choice! {
    /// How a layer's value meets that of the layers below.
    Blend { Override = "override", Additive = "additive", Multiply = "multiply", CrossFade = "cross_fade" }
}

/// Curves on one clock.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TextLayer {
    /// Default `override`.
    pub blend: Blend,
    /// Default `forward`.
    pub direction: Direction,
    /// Passes, of which 0 is endless. Default 1.
    pub loops: Option<Operand>,
    /// Above 0. Default 1.
    pub speed: Option<Operand>,
    /// For an endless layer, the seconds by which each glyph trails the one before. Default 0.
    pub glyph_lag: Option<Operand>,
    /// Keys by channel.
    #[schemars(extend("propertyNames" = { "enum": CHANNEL_NAMES }))]
    pub curves: Table<Vec<Key>>,
    /// They rewrite this layer's keys.
    #[schemars(extend("propertyNames" = { "enum": PROPERTY_NAMES }))]
    pub tweaks: Table<Vec<Tweak>>,
}

choice! {
    /// What a tweak does with its value.
    TweakOp { Multiply = "multiply", Divide = "divide", Add = "add", Subtract = "subtract" }
}

/// One step of arithmetic on a property.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tweak {
    /// Default `multiply`.
    #[serde(default)]
    pub op: TweakOp,
    /// One number for all of the property's channels, or one for each. Default 1.
    #[serde(default = "one")]
    pub value: Operand,
}

fn one() -> Operand {
    Operand::Value(super::Param::Number(1.0))
}
