//! Texts, with their animations and fonts.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Compiler;
use super::levels::LevelFile;
use super::objects::Population;
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::limits::{MAX_FONT_SIZE, MAX_SNIPPET_BYTES};
use crate::model::{self, Pacing, TextSettings};
use crate::text::{
    Anchored, Baked, Catalogue, Fonts, Library, Manner, Pace, Remark, Speed, TextDef, Typeface, Wording, relocate,
};
use crate::{Code, Color, Instance, Locale, Name, Problem, Span, Time, suggest};

/// Tags that mean something whatever the scene declares.
const RESERVED: [&str; 4] = ["anim", "img", "wait", "event"];

struct TextCompiler<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    objects: IndexMap<&'a Name, &'a Instance, FxBuildHasher>,
    /// By path, so that a file is added once.
    typefaces: FxHashMap<String, Option<Typeface>>,
    warnings: Vec<Problem>,
}

/// The texts of every level.
pub(super) struct Compiled {
    /// One for each level.
    pub libraries: Vec<Library>,
    /// The ids of their messages.
    pub messages: Vec<(String, Span)>,
    pub warnings: Vec<Problem>,
}

fn decode(doc: &Doc, keep: impl Fn(&str) -> bool, problems: &mut Vec<Problem>) -> TextSettings {
    Decoder::default().decode(&doc.filtered(keep), "scene", problems).unwrap_or_default()
}

/// `shared` has the fonts and animations, which are those of every level.
pub(super) fn compile<'a>(
    compiler: &'a mut Compiler<'_>,
    shared: &Doc,
    levels: &[LevelFile],
    populations: &'a [Population],
) -> Compiled {
    let settings = decode(shared, |key| fields_of::<TextSettings>().contains(&key), &mut compiler.problems);
    let texts: Vec<_> =
        levels.iter().map(|level| decode(&level.doc, |key| key == "texts", &mut compiler.problems).texts).collect();
    let TextSettings { fonts: files, text_animations, text_tags, text_styles, .. } = &settings;
    let without_texts = || {
        let libraries = levels.iter().map(|_| Library::default()).collect();
        Compiled { libraries, messages: Vec::new(), warnings: Vec::new() }
    };
    if files.is_empty()
        && text_animations.is_empty()
        && text_tags.is_empty()
        && text_styles.is_empty()
        && texts.iter().all(|texts| texts.is_empty())
    {
        return without_texts();
    }
    let Some(mut fonts) = Fonts::new() else {
        let problem = Problem::new(Code::File, At::new(shared).span(), "the built-in fonts have not been given");
        compiler.problems.push(problem.help("give them by `set_font_source`"));
        return without_texts();
    };
    let instances = |level: &'a Population| level.objects.iter().map(|(instance, _)| (&instance.name, &**instance));
    let persists =
        |instance: &Instance| compiler.templates.get(instance.template.get()).is_some_and(|own| own.persists);
    let persisting: Vec<_> =
        populations.iter().flat_map(instances).filter(|(_, instance)| persists(instance)).collect();
    let mut this =
        TextCompiler { compiler, objects: <_>::default(), typefaces: FxHashMap::default(), warnings: Vec::new() };
    let (reported, at) = (this.compiler.problems.len(), At::new(shared));
    let catalogue = this.catalogue(&settings, &at);
    // A broken animation would be reported again by each text that uses it.
    let can_bake = this.compiler.problems.len() == reported;
    for (index, file) in files.iter().enumerate() {
        this.font_file(file, at.key("fonts").item(index).span(), &mut fonts);
    }
    let mut manners = Vec::new();
    for (level, texts) in levels.iter().zip(&texts) {
        // Each text's own table is its root, since finding it among many again for every key would be quadratic.
        let entries = level.doc.get("texts").into_iter().flat_map(Doc::entries);
        let entries = entries.filter_map(|entry| Some((entry, texts.get(&entry.key)?)));
        let own =
            entries.map(|(entry, text)| (entry, text, this.manner(text, &catalogue, &mut fonts, &At::new(&entry.doc))));
        manners.push(own.collect::<Vec<_>>());
    }
    let (empty, mut libraries, mut messages) =
        (Library::new(catalogue, fonts, this.compiler.rate), Vec::new(), Vec::new());
    for (manners, population) in manners.into_iter().zip(populations) {
        let mut library = empty.without_texts();
        this.objects = persisting.iter().copied().chain(instances(population)).collect();
        for (entry, text, manner) in manners {
            let at = At::new(&entry.doc);
            this.check_name(&entry.key, entry.key_span);
            messages.extend(text.message.clone().map(|id| (id, at.key("message").span())));
            let def = manner.filter(|_| can_bake).and_then(|manner| this.text(text, manner, &library, &at));
            library.defs.extend(def.map(|def| (entry.key.clone(), def)));
        }
        libraries.push(library);
    }
    Compiled { libraries, messages, warnings: this.warnings }
}

impl TextCompiler<'_, '_> {
    fn refuse(&mut self, code: Code, span: Span, message: String, help: impl Into<String>) {
        self.compiler.problems.push(Problem::new(code, span, message).help(help));
    }

    fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.compiler.problems.push(problem)).ok()
    }

    fn check_name(&mut self, name: &Name, span: Span) {
        if name.as_str().trim().is_empty() {
            self.refuse(Code::BadValue, span, "a name cannot be empty".to_owned(), "give it one");
        } else if self.objects.contains_key(name) {
            self.refuse(Code::Duplicate, span, format!("`{name}` is both an object and a text"), "rename one");
        }
    }

    fn catalogue(&mut self, settings: &TextSettings, at: &At<'_>) -> Catalogue {
        let (mut catalogue, rate) = (Catalogue::presets(), self.compiler.rate);
        let names = settings.text_animations.keys().map(|name| ("text_animations", name));
        let names = names.chain(settings.text_tags.keys().map(|name| ("text_tags", name)));
        let mut seen = FxHashSet::default();
        for (section, name) in names.chain(settings.text_styles.keys().map(|name| ("text_styles", name))) {
            let is_twice = !seen.insert(name);
            if is_twice || RESERVED.iter().any(|reserved| name == reserved) {
                let span = at.key(section).key(name.as_str()).key_span();
                self.refuse(Code::Duplicate, span, format!("there already is a tag `<{name}>`"), "choose another name");
            }
        }
        for (name, style) in &settings.text_styles {
            let (size, at) = (
                style.size.filter(|&size| size > 0.0 && size <= MAX_FONT_SIZE),
                at.key("text_styles").key(name.as_str()),
            );
            self.compiler.require(
                size == style.size,
                &at,
                "size",
                &format!("pixels above 0 and up to {MAX_FONT_SIZE}"),
            );
            catalogue.1.insert(name.clone(), model::TextStyle { size, ..*style });
        }
        let reported = self.compiler.problems.len();
        for (name, animation) in &settings.text_animations {
            catalogue.add(name, animation.clone(), at.key("text_animations").key(name.as_str()).doc());
            self.compiler.problems.extend(catalogue.0[name].resolve(rate).err().unwrap_or_default());
        }
        let are_sound = self.compiler.problems.len() == reported;
        let mut tags = Vec::new();
        for (name, tag) in &settings.text_tags {
            let at = at.key("text_tags").key(name.as_str());
            if settings.text_tags.contains_key(&tag.animation) && !catalogue.0.contains_key(&tag.animation) {
                let message = format!("`{}` is a text tag, and a tag cannot build on another", tag.animation);
                self.refuse(
                    Code::BadValue,
                    at.key("animation").span(),
                    message,
                    "name its animation, and repeat its `params`",
                );
                continue;
            }
            let Some(mut recipe) = self.report(catalogue.find(&tag.animation, at.key("animation").span()).cloned())
            else {
                continue;
            };
            for (param, &value) in &tag.params {
                self.report(recipe.set(param, Some(value), at.key("params").key(param.as_str()).key_span()));
            }
            recipe.hides = tag.hide_first_frame;
            for Problem { code, message, help, .. } in
                recipe.resolve(rate).err().filter(|_| are_sound).unwrap_or_default()
            {
                self.refuse(code, at.key("params").span(), format!("with these parameters, {message}"), help);
            }
            tags.push((name.clone(), recipe));
        }
        catalogue.0.extend(tags);
        catalogue
    }

    fn font_file(&mut self, written: &str, span: Span, fonts: &mut Fonts) -> Option<Typeface> {
        let (path, bytes) = self.compiler.files.read_named(written, span, &mut self.compiler.problems)?;
        let typeface = self.typefaces.entry(path.clone()).or_insert_with(|| fonts.add(Arc::new(bytes))).clone();
        if typeface.is_none() {
            self.refuse(Code::File, span, format!("`{path}` is not a usable font"), "use a TrueType or OpenType file");
        }
        if typeface.as_ref().is_some_and(|typeface| fonts.is_painted(typeface)) {
            let help = "use its bitmap or COLR version 0 build, unless a host draws the texts";
            self.compiler.warn_left_out(&path, "its colours, which are COLR version 1", span, help);
        }
        typeface
    }

    fn typeface(&mut self, written: &str, span: Span, fonts: &mut Fonts) -> Option<Typeface> {
        match fonts.family(written) {
            None if written.contains(['.', '/', '\\']) => self.font_file(written, span, fonts),
            None => {
                let mut families: Vec<_> = fonts.families().collect();
                families.dedup();
                let help = format!("name a font file, or {}", suggest(written, families, "a family that `fonts` has"));
                self.refuse(Code::UnknownName, span, format!("there is no font `{written}`"), help);
                None
            }
            family => family,
        }
    }

    fn manner(&mut self, text: &model::Text, catalogue: &Catalogue, fonts: &mut Fonts, at: &At<'_>) -> Option<Manner> {
        let reported = self.compiler.problems.len();
        let size = text.size.unwrap_or(32.0);
        self.compiler.require(
            size > 0.0 && size <= MAX_FONT_SIZE,
            at,
            "size",
            &format!("pixels above 0 and up to {MAX_FONT_SIZE}"),
        );
        self.compiler.require(text.width.is_none_or(|width| width > 0.0), at, "width", "pixels above 0");
        let is_long = text.duration.is_none_or(|duration| self.compiler.rate.time(duration) > Time::ZERO);
        self.compiler.require(is_long, at, "duration", "seconds above 0");
        if let Some(name) = &text.animation {
            self.report(catalogue.find(name, at.key("animation").span()));
        }
        let implied = if text.cps.is_some() && text.duration.is_none() { Pacing::Cps } else { Pacing::Duration };
        let pacing = text.playback.unwrap_or(implied);
        let idle = [("cps", pacing == Pacing::Duration), ("duration", pacing == Pacing::Cps)];
        for entry in idle.into_iter().filter_map(|(key, is_idle)| at.doc().entry(key).filter(|_| is_idle)) {
            let message = format!("`{}` does nothing while `playback` is `{}`", entry.key, pacing.word());
            self.warnings.push(Problem::new(Code::Unused, entry.key_span, message).help("remove it"));
        }
        let typeface = text.font.as_ref().and_then(|font| self.typeface(font, at.key("font").span(), fonts));
        (self.compiler.problems.len() == reported).then(|| Manner {
            animation: text.animation.clone(),
            is_sequential: text.sequential,
            may_idle: !text.loops && text.direction == model::Direction::Forward,
            cps: (pacing == Pacing::Cps).then(|| text.cps.unwrap_or(10.0).max(1.0)),
            typeface: typeface.unwrap_or_default(),
            size,
            color: text.color.unwrap_or(Color::WHITE),
            width: text.width,
            align: text.align,
            file: self.compiler.files.sources.file_of(at.span()).path.clone(),
        })
    }

    fn text(&mut self, text: &model::Text, manner: Manner, library: &Library, at: &At<'_>) -> Option<TextDef> {
        self.check_attach(text, at);
        let (wording, baked) = match &text.message {
            Some(id) => self.translations(id, text, &manner, library, at)?,
            None => {
                let wording = Wording { text: text.text.clone(), values: text.values.clone(), message: None };
                let baked = self.bake(&wording, &manner, library, &|range| at.key("text").span_of(range))?;
                (wording, baked)
            }
        };
        let duration = text.duration.filter(|_| manner.cps.is_none()).map(|duration| self.compiler.rate.time(duration));
        let speed = Speed { paces: manner.cps.map(Pace::steady).into_iter().collect(), duration };
        Some(TextDef {
            anchored: self.anchors(&text.anchors, &baked, &at.key("anchors")),
            wording: Arc::new(wording),
            baked,
            persists: text.persist,
            plays_on_start: text.play_on_start,
            speed,
            direction: text.direction,
            loops: text.loops,
            anchors: text.anchors.clone(),
            attach: text.attach.clone(),
            position: text.position.unwrap_or_default(),
            manner,
        })
    }

    /// Bakes a wording, and loads its images. `place` says where some bytes of its markup are written.
    fn bake(
        &mut self,
        wording: &Wording,
        manner: &Manner,
        library: &Library,
        place: &dyn Fn(std::ops::Range<usize>) -> Span,
    ) -> Option<Arc<Baked>> {
        let locate = |remark: Remark| Problem { span: place(remark.range), ..remark.problem };
        let baked = self.report(library.bake(manner, wording).map_err(locate))?;
        self.warnings.extend(baked.tree.doubts.iter().cloned().map(locate));
        for (_, path, written) in &baked.tree.images {
            let span = place(written.clone());
            let file = self.compiler.files.read_path(path, span, &mut self.compiler.problems);
            self.compiler.image(file, span);
        }
        Some(baked)
    }

    /// Bakes a text's message in every language, and gives that of the default.
    fn translations(
        &mut self,
        id: &str,
        text: &model::Text,
        manner: &Manner,
        library: &Library,
        at: &At<'_>,
    ) -> Option<(Wording, Arc<Baked>)> {
        let written = at.key("message").span();
        if !text.text.is_empty() {
            self.refuse(Code::BadValue, written, "this text has both `text` and `message`".to_owned(), "remove one");
        }
        super::locales::check_values(&self.compiler.locales, id, &text.values, &mut self.warnings);
        let mut default: Option<(Wording, Arc<Baked>)> = None;
        for locale in (0..self.compiler.locales.languages.len().max(1) as u32).map(Locale) {
            let locales = &self.compiler.locales;
            let message = locales.source(id, locale).and_then(|language| language.messages.get(id.split('.').next()?));
            let span = message.map_or(written, |message| message.span);
            let unknown = |[cause, help]: [String; 2]| Problem::new(Code::UnknownName, written, cause).help(help);
            let wording = locales.wording(id, text.values.clone(), locale).map_err(unknown);
            let wording = self.report(wording)?;
            let baked = self.bake(&wording, manner, library, &|_| span)?;
            let (_, first) = default.get_or_insert((wording, baked.clone()));
            if let Some(name) = first.events().find(|name| baked.events().all(|other| other != *name)) {
                let problem = Problem::new(Code::Markup, span, format!("this translation lacks the event `{name}`"));
                self.warnings.push(problem.help("put its `<event/>` tag before the matching word"));
            }
        }
        default
    }

    fn anchors(&mut self, anchors: &[model::Anchor], baked: &Baked, at: &At<'_>) -> Vec<Anchored> {
        let (among, mut ids) = (baked.clusters.len() as u32, FxHashSet::default());
        let stand = |(index, anchor): (usize, &model::Anchor)| {
            let (at, fits) = (at.item(index), (1..=MAX_SNIPPET_BYTES).contains(&anchor.snippet.len()));
            self.compiler.require(fits, &at, "snippet", &format!("from 1 to {MAX_SNIPPET_BYTES} bytes of text"));
            let what = format!("at most {among}, the number of glyphs");
            self.compiler.require(anchor.offset.is_none_or(|offset| offset <= among), &at, "offset", &what);
            if !ids.insert(anchor.id.clone()) {
                self.refuse(
                    Code::Duplicate,
                    at.key("id").span(),
                    format!("there already is an anchor `{}`", anchor.id),
                    "rename one",
                );
            }
            let mut stand = [Anchored { offset: anchor.offset.unwrap_or(0), among, confidence: 1.0 }];
            if fits && anchor.offset.is_none() {
                relocate(std::slice::from_ref(anchor), &mut stand, &baked.plain);
                if stand[0].confidence < 1.0 {
                    let problem =
                        Problem::new(Code::NoMatch, at.key("snippet").span(), "the text does not hold this snippet");
                    self.warnings.push(problem.help("copy it from the text, or give an `offset`"));
                }
            }
            stand[0]
        };
        anchors.iter().enumerate().map(stand).collect()
    }

    fn check_attach(&mut self, text: &model::Text, at: &At<'_>) {
        let Some(model::Attach { object, node, pixel_size, .. }) = &text.attach else { return };
        self.compiler.require(
            pixel_size.is_none_or(|size| size > 0.0),
            &at.key("attach"),
            "pixel_size",
            "metres above 0",
        );
        if text.position.is_some() {
            let problem =
                Problem::new(Code::Unused, at.key("position").key_span(), "an attached text has no `position`");
            self.warnings.push(problem.help("use `attach.offset`"));
        }
        let at = at.key("attach");
        let Some(instance) = self.objects.get(object) else {
            let help = suggest(object.as_str(), self.objects.keys().map(|name| name.as_str()), "declare or spawn it");
            let problem =
                Problem::new(Code::NoMatch, at.key("object").span(), format!("there is no object `{object}` yet"));
            return self.warnings.push(problem.help(help));
        };
        let Some((node, template)) = node.as_ref().zip(self.compiler.templates.get(instance.template.get())) else {
            return;
        };
        if template.node_named(node).is_none() {
            let help = suggest(node.as_str(), template.node_names().map(Name::as_str), "declare it in `nodes`");
            self.refuse(Code::UnknownName, at.key("node").span(), format!("`{object}` has no node `{node}`"), help);
        }
    }
}
