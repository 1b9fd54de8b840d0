//! The tag tree to the render tree: what each tag means, and which glyphs it covers.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::glyphs::count_before;
use super::markup::{Attribute, Markup, Tag};
use super::resolve::Recipe;
use super::{Animation, Catalogue, Cluster, Manner, Remark};
use crate::limits::{MAX_FAULTS, MAX_FONT_SIZE, MAX_SECONDS, MAX_SPAN_GLYPHS};
use crate::model::{GlyphClass, Param, TextStyle};
use crate::{Code, Color, Name, Problem, Rate, Seconds, Time, join_path, suggest};

/// Glyphs under one animation.
#[derive(Debug)]
pub struct Span {
    /// Never empty.
    pub glyphs: Range<usize>,
    /// Shared by every span that has the same parameters.
    pub animation: Arc<Animation>,
    /// The span that it is inside.
    pub(super) parent: Option<usize>,
    /// Whether it runs on the text's own clock through every stage, as a wave inside a typewriter does.
    pub is_ambient: bool,
}

/// How glyphs are set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Style {
    pub is_bold: bool,
    pub is_italic: bool,
    pub size: f32,
}

/// Glyphs in a row that are under the same tags.
#[derive(Clone, Debug)]
pub struct Run {
    /// Never empty.
    pub glyphs: Range<usize>,
    /// Positions among the text's spans, outermost first.
    pub spans: SmallVec<[u32; 4]>,
    /// Before any tint.
    pub color: Color,
    pub(super) style: Style,
}

#[derive(Debug, Default)]
pub struct Tree {
    /// A parent comes before its children.
    pub spans: Vec<Span>,
    /// They cover the text, in order.
    pub runs: Vec<Run>,
    /// Each with the glyph that it comes before.
    pub(super) waits: Vec<(usize, Time)>,
    /// Each event, with the glyph that it comes before and the number of waits that come before it.
    pub events: Vec<(usize, Name, usize)>,
    /// Each glyph that is an image, with its path from the scene's folder and the bytes of the markup that name it.
    pub images: Vec<(usize, String, Range<usize>)>,
    pub doubts: Vec<Remark>,
}

/// The animations that have been resolved, by name and attributes.
pub(super) type Resolved = FxHashMap<(Name, Vec<(Name, String)>), Arc<Animation>>;

pub(super) struct Interpreter<'a> {
    pub catalogue: &'a Catalogue,
    pub resolved: &'a mut Resolved,
    pub rate: Rate,
    pub manner: &'a Manner,
    pub clusters: &'a mut [Cluster],
    pub tree: Tree,
}

impl Interpreter<'_> {
    pub fn interpret(mut self, markup: Markup) -> Result<Tree, Remark> {
        self.tree.doubts = markup.doubts;
        let style = Style { is_bold: false, is_italic: false, size: self.manner.size };
        let mut whole = Run { glyphs: 0..self.clusters.len(), spans: SmallVec::new(), color: self.manner.color, style };
        if let Some(name) = &self.manner.animation {
            self.animate(name, &[], 0..0, &mut whole)?;
        }
        // The tags that are open, with what holds inside each.
        let mut open = vec![(None, whole)];
        for (index, tag) in markup.tags.iter().enumerate() {
            while let Some((_, run)) = open.pop_if(|(opened_by, _)| *opened_by != tag.parent) {
                self.fill(&run, run.glyphs.end);
            }
            let glyphs = count_before(self.clusters, tag.covers.start)..count_before(self.clusters, tag.covers.end);
            let outer = &open[open.len() - 1].1;
            self.fill(outer, glyphs.start);
            let mut inner = Run { glyphs, ..outer.clone() };
            self.apply(tag, &mut inner)?;
            open.push((Some(index), inner));
        }
        open.iter().rev().for_each(|(_, run)| self.fill(run, run.glyphs.end));
        if self.tree.spans.iter().map(|span| span.glyphs.len()).sum::<usize>() > MAX_SPAN_GLYPHS {
            let message = format!("this text's animations cover over {MAX_SPAN_GLYPHS} glyphs between them");
            return Err(Remark::new(Code::Limit, 0..0, message, "nest fewer, or split the text"));
        }
        Ok(self.tree)
    }

    /// Adds a run like `model` for the glyphs before `end` that have none yet.
    fn fill(&mut self, model: &Run, end: usize) {
        let start = self.tree.runs.last().map_or(0, |run| run.glyphs.end);
        self.tree.runs.extend((start < end).then(|| Run { glyphs: start..end, ..model.clone() }));
    }

    fn apply(&mut self, tag: &Tag, run: &mut Run) -> Result<(), Remark> {
        let (attributes, written) = (tag.attributes.iter().collect::<Vec<_>>(), tag.written.clone());
        let is_style = self.catalogue.1.contains_key(&tag.name);
        match tag.name.as_str().to_ascii_lowercase().as_str() {
            "anim" => {
                let (id, others): (Vec<_>, Vec<_>) =
                    tag.attributes.iter().partition(|attribute| attribute.name == "id");
                let id = id.last().ok_or_else(|| lacks(tag, "id=\"wave\""))?;
                self.animate(&id.value.as_str().into(), &others, written, run)?;
            }
            "img" => {
                let path = only(tag, "src=\"key.png\"", |path| Some(join_path(&self.manner.file, path)))?;
                let glyph = count_before(self.clusters, tag.covers.end) - 1;
                self.clusters[glyph].classes = self.clusters[glyph].classes.with(GlyphClass::Decorator, true);
                self.tree.images.push((glyph, path, written));
            }
            "wait" => {
                let seconds = |text: &str| text.trim().parse().ok().filter(|time| (0.0..=MAX_SECONDS).contains(time));
                self.tree.waits.push((
                    run.glyphs.start,
                    self.rate
                        .time(Seconds(only(tag, "time=0.5", seconds).map_err(bounded("from 0 to 1000000 seconds"))?)),
                ));
            }
            "event" => {
                let name = only(tag, "name=\"knock\"", |name| Some(Name::new(name)))?;
                self.tree.events.push((run.glyphs.start, name, self.tree.waits.len()));
            }
            _ if self.catalogue.is_own(&tag.name) => self.animate(&tag.name, &attributes, written, run)?,
            name if !attributes.is_empty() && (is_style || ["b", "i"].contains(&name)) => {
                let message = format!("`<{}>` takes no attributes", tag.name);
                return Err(Remark::new(Code::UnknownKey, attributes[0].written.clone(), message, "remove it"));
            }
            _ if is_style => {
                let TextStyle { bold, italic, color, size } = self.catalogue.1[&tag.name];
                run.style.is_bold = bold.unwrap_or(run.style.is_bold);
                run.style.is_italic = italic.unwrap_or(run.style.is_italic);
                run.style.size = size.unwrap_or(run.style.size);
                run.color = color.unwrap_or(run.color);
            }
            "b" => run.style.is_bold = true,
            "i" => run.style.is_italic = true,
            "color" => run.color = only(tag, "value=\"#ff8000\"", color)?,
            "size" => {
                let size = |text: &str| text.trim().parse().ok().filter(|&size| size > 0.0 && size <= MAX_FONT_SIZE);
                run.style.size = only(tag, "value=40", size).map_err(bounded("above 0 and up to 10000 pixels"))?;
            }
            _ => self.animate(&tag.name, &attributes, written, run)?,
        }
        Ok(())
    }

    /// Puts `run` under the animation `name`. An unknown one is a style with no effect.
    fn animate(
        &mut self,
        name: &Name,
        attributes: &[&Attribute],
        written: Range<usize>,
        run: &mut Run,
    ) -> Result<(), Remark> {
        let Some(recipe) = self.catalogue.0.get(name) else {
            if self.tree.doubts.len() < MAX_FAULTS {
                let known = self
                    .catalogue
                    .0
                    .keys()
                    .chain(self.catalogue.1.keys())
                    .map(Name::as_str)
                    .chain(["color", "size", "img", "wait", "event"]);
                let help =
                    suggest(name.as_str(), known, "declare it under `[text_animations]`, or write `&lt;` to show it");
                self.tree.doubts.push(Remark::new(
                    Code::Markup,
                    written,
                    format!("the tag `{name}` is unknown, and does nothing"),
                    help,
                ));
            }
            return Ok(());
        };
        let key = (name.clone(), attributes.iter().map(|given| (given.name.clone(), given.value.clone())).collect());
        let animation = match self.resolved.get(&key) {
            Some(animation) => animation.clone(),
            None => Arc::new(resolve(recipe.clone(), attributes, written, self.rate)?),
        };
        self.resolved.insert(key, animation.clone());
        if !run.glyphs.is_empty() {
            let parent = run.spans.last().map(|&parent| parent as usize);
            let is_ambient = parent.is_some() && animation.only_idles();
            run.spans.push(self.tree.spans.len() as u32);
            self.tree.spans.push(Span { glyphs: run.glyphs.clone(), animation, parent, is_ambient });
        }
        Ok(())
    }
}

fn resolve(
    mut recipe: Recipe,
    attributes: &[&Attribute],
    written: Range<usize>,
    rate: Rate,
) -> Result<Animation, Remark> {
    for Attribute { name, value, written } in attributes {
        let place = |problem: Problem| Remark { range: written.clone(), problem };
        recipe.set(name, Param::parse(value), crate::Span::default()).map_err(place)?;
    }
    recipe.resolve(rate).map_err(|mut problems| {
        let mut problem = problems.swap_remove(0);
        problem.message = format!("with these attributes, the animation's {}", problem.message);
        Remark { range: written, problem }
    })
}

fn color(text: &str) -> Option<Color> {
    match Param::parse(text)? {
        Param::Triple([r, g, b]) => Some([r, g, b, 1.0]),
        Param::Color(all) => Some(all),
        _ => None,
    }
    .map(|all| Color(all.map(|part| part as f32)))
}

fn lacks(tag: &Tag, example: &str) -> Remark {
    let message = format!("`<{}>` has no `{}`", tag.name, key_of(example));
    Remark::new(Code::MissingKey, tag.written.clone(), message, format!("write it like `<{} {example}>`", tag.name))
}

/// Adds to a remedy the range that a value must lie in.
fn bounded(range: &str) -> impl FnOnce(Remark) -> Remark {
    move |mut remark| {
        remark.problem.help += &format!(", {range}");
        remark
    }
}

fn key_of(example: &str) -> &str {
    example.split('=').next().unwrap_or_default()
}

/// The value of a tag's one attribute, which `example` shows.
fn only<T>(tag: &Tag, example: &str, read: impl Fn(&str) -> Option<T>) -> Result<T, Remark> {
    let refuse = |code, given: &Attribute, message| {
        Remark::new(code, given.written.clone(), message, format!("write it like `<{} {example}>`", tag.name))
    };
    if let Some(other) = tag.attributes.iter().find(|given| given.name != key_of(example)) {
        return Err(refuse(Code::UnknownKey, other, format!("`<{}>` takes no `{}`", tag.name, other.name)));
    }
    let given = tag.attributes.last().ok_or_else(|| lacks(tag, example))?;
    read(&given.value)
        .ok_or_else(|| refuse(Code::BadValue, given, format!("`{}` cannot be `{:.80}`", given.name, given.value)))
}
