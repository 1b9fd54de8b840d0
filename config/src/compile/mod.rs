//! Files to a [`Scene`]: read and merge them, build each distinct kind of object once, then look the whole over.

mod builder;
mod commands;
mod explore;
mod files;
mod groups;
mod import;
mod levels;
mod lint;
mod locales;
mod models;
mod movable;
mod nodes;
mod objects;
mod outline;
mod placed;
mod points;
mod prefabs;
mod rigs;
mod sounds;
mod texts;
mod ties;
mod wiring;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::asset::{Image, Sound};
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::limits::{MAX_FAULTS, MAX_MERGED_VALUES, MAX_SHADOWED_LIGHTS, MAX_TICK_RATE, SCENE_VERSION};
use crate::model::{Material, MediaSettings, Settings, Table, TextSettings};
use crate::tag::{Address, Hop, Scope, Special};
use crate::{
    Assets, Code, Detect, Faults, Locales, MontageDef, Name, NodeIndex, ParticleDef, Problem, Rate, Scene, ScriptDef,
    Span, StateId, SystemKeys, TagIndex, Template, TemplateId, Vocabulary, ZoneForm,
};

pub use builder::Builder;
pub use files::Files;
pub use lint::Mentions;
pub use models::Models;

/// A kind of table in a scene file, to which systems can add keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum KeyPlace {
    Scene,
    Object,
    Node,
    State,
}

/// What the systems have compiled one level's own keys to.
#[derive(Default)]
pub struct LevelKeys {
    /// The templates that its objects have, and those that it declares.
    pub templates: FxHashSet<TemplateId>,
    /// For [`Scene::has_navmesh`].
    pub has_navmesh: bool,
    /// For [`Scene::level_settings`].
    pub settings: SystemKeys,
}

/// Compiles the scene file `entry` and all that it names. It gives each level, that of `entry` first.
pub fn compile(entry: &str, assets: &dyn Assets, vocabulary: &dyn Vocabulary) -> Result<Vec<Scene>, Faults> {
    let (mut files, mut problems) = (Files::new(entry, assets), Vec::new());
    let first = files.read_scene(&mut problems)?;
    let Some(mut levels) = first.and_then(|first| levels::read(&mut files, first, &mut problems)) else {
        return Err(Faults::locate(problems, false, &files.sources));
    };
    let written_hash = levels::semantic_hash(&mut levels);
    let shared = levels::share(&mut levels, &files.sources, &mut problems);
    let [text_keys, media_keys] = [fields_of::<TextSettings>(), fields_of::<MediaSettings>()];
    let other_keys =
        [text_keys, media_keys, &["$schema", "include", "objects", "prefabs"], vocabulary.keys(KeyPlace::Scene)]
            .concat();
    let decoder = Decoder { other_keys: &other_keys, ..Decoder::default() };
    let mut decode = |level: &levels::LevelFile| -> (Settings, MediaSettings) {
        let (settings, media) =
            (decoder.decode(&level.doc, "scene", &mut problems), level.doc.filtered(|key| media_keys.contains(&key)));
        (settings.unwrap_or_default(), Decoder::default().decode(&media, "scene", &mut problems).unwrap_or_default())
    };
    let settings: Vec<_> = levels.iter().map(&mut decode).collect();
    let later = levels[1..].iter().flat_map(|level| ["objects", "prefabs"].map(|key| level.doc.get(key))).flatten();
    let mut compiler = Compiler {
        vocabulary,
        files,
        problems,
        warnings: Vec::new(),
        rate: Rate(settings[0].0.tick_rate.unwrap_or(60).clamp(1, MAX_TICK_RATE)),
        level: 0,
        collapses: false,
        has_players: shared.get("players").is_some(),
        built_on: prefabs::bases(later.flat_map(Doc::entries)).collect(),
        materials: Table::default(),
        material_docs: Vec::new(),
        material_aliases: Table::default(),
        locales: Locales::default(),
        states: IndexSet::default(),
        models: Models::default(),
        sounds: BTreeMap::new(),
        buses: Table::default(),
        particles: Table::default(),
        montages: Table::default(),
        images: BTreeMap::new(),
        scripts: Vec::new(),
        settings: SystemKeys::default(),
        scratch: SystemKeys::default(),
        templates: Vec::new(),
        bases: Vec::new(),
        merged_values: 0,
        mentions: Vec::new(),
        tags: TagIndex::default(),
    };
    let at = At::new(&shared);
    let written_hash = written_hash.wrapping_add(compiler.compile_locales(&at));
    for system in vocabulary.hooks() {
        system.scene(&mut compiler, &at);
    }
    let mut populations: Vec<objects::Population> = Vec::new();
    for (level, (own, media)) in levels.iter().zip(&settings) {
        (compiler.level, compiler.collapses) = (populations.len() as u32, own.collapse_interactions);
        compiler.check_settings(own, &At::new(&level.doc));
        compiler.check_picture(media, &At::new(&level.doc));
        compiler.add_materials(&level.name, &own.materials, &At::new(&level.doc).key("materials"));
        let population =
            objects::compile(&mut compiler, &level.doc, populations.first().map(|first| (&levels[0].doc, first)));
        populations.push(population);
    }
    let mut explored = Vec::new();
    let players = settings.iter().find_map(|(own, _)| own.players.as_ref()).map(|spec| {
        let prefabs = populations.iter().map(|level| &level.prefabs);
        compiler.compile_players(spec, prefabs, &at.key("players"), &mut explored)
    });
    for system in vocabulary.hooks() {
        system.finish(&mut compiler, &at);
    }
    let level_keys: Vec<_> = (0..)
        .zip(levels.iter().zip(&populations))
        .map(|(index, (level, own))| compiler.level_keys(index, own, &level.doc))
        .collect();
    let instances = populations[0].objects.iter().map(|(instance, _)| &**instance);
    let exploration = compiler.compile_explore(
        &settings[0].0.explore,
        instances,
        &At::new(&levels[0].doc).key("explore"),
        &mut explored,
    );
    let texts::Compiled { libraries, messages, mut warnings } =
        texts::compile(&mut compiler, &shared, &levels, &populations);
    warnings.append(&mut compiler.warnings);
    let Compiler { files, problems, mut templates, mentions, mut tags, models, scripts, bases, .. } = compiler;
    if !problems.is_empty() {
        return Err(Faults::locate(problems, false, &files.sources));
    }
    index_wiring(&mut templates, &mentions, &mut tags);
    // Models and scripts hold what no scene file spells out.
    let gltf_files =
        models.all.iter().filter(|(_, model, _)| model.has_joints).map(|(path, ..)| files.bundle.contents(path));
    let semantic_hash =
        gltf_files.fold(written_hash, |sum, bytes| sum.wrapping_add(xxhash_rust::xxh3::xxh3_64(&bytes)));
    let mut shell = Scene {
        name: String::new(),
        level: 0,
        levels: levels::index(&levels, &populations),
        players,
        locales: Arc::new(compiler.locales),
        rate: compiler.rate,
        seed: 0,
        templates: templates.into(),
        prefabs: std::mem::take(&mut populations[0].prefabs),
        objects: std::mem::take(&mut populations[0].objects),
        states: compiler.states.into_iter().map(Name::from).collect(),
        materials: compiler.materials,
        tags: Arc::new(tags),
        has_navmesh: false,
        models: models.all.into_iter().map(|(_, model, _)| model).collect(),
        images: compiler.images,
        semantic_hash: scripts.iter().fold(semantic_hash, |sum, script| sum.wrapping_add(script.hash)),
        scripts: scripts.into(),
        montages: Arc::new(compiler.montages),
        texts: Arc::default(),
        buses: compiler.buses,
        sounds: compiler.sounds.into_iter().filter_map(|(path, sound)| Some((path, sound?))).collect(),
        particles: Arc::new(compiler.particles.into_iter().filter_map(|(name, def)| Some((name, def?))).collect()),
        weather: None,
        picture: <_>::default(),
        exploration: Arc::default(),
        system_settings: Arc::new(compiler.settings),
        level_settings: Arc::default(),
        warnings: Faults::default(),
        fingerprint: files.bundle.fingerprint(),
        bundle: files.bundle,
    };
    if level_keys.iter().any(|keys| keys.has_navmesh) {
        movable::mark_movable(&mut shell, &mentions);
    }
    shell.exploration = Arc::new(ties::survey(&shell, exploration, &mentions));
    warnings.extend(lint::warnings(&shell, &mentions, &explored, &bases));
    warnings.extend(levels::warnings(&shell, &levels, &mentions));
    warnings.extend(locales::warnings(&shell, mentions.iter().flat_map(|all| &all.messages).chain(&messages)));
    shell.warnings = Faults::locate(warnings, true, &files.sources);

    populations[0] = objects::Population {
        prefabs: std::mem::take(&mut shell.prefabs),
        objects: std::mem::take(&mut shell.objects),
    };
    let mut scenes = vec![shell; levels.len()];
    let parts = levels.into_iter().zip(settings).zip(populations).zip(level_keys).zip(libraries);
    for ((index, scene), ((((file, (own, media)), population), keys), texts)) in (0..).zip(&mut scenes).zip(parts) {
        (scene.level, scene.name, scene.seed) = (index, file.name, own.seed.unwrap_or(0));
        (scene.prefabs, scene.objects, scene.texts) = (population.prefabs, population.objects, Arc::new(texts));
        (scene.weather, scene.picture) = (media.weather, media.render);
        (scene.has_navmesh, scene.level_settings) = (keys.has_navmesh, Arc::new(keys.settings));
    }
    Ok(scenes)
}

/// What every part of the compilation adds to.
pub struct Compiler<'a> {
    /// The scene's files.
    pub files: Files<'a>,
    /// The faults so far.
    pub problems: Vec<Problem>,
    /// The warnings so far that belong to no one template.
    pub warnings: Vec<Problem>,
    /// Steps a second.
    pub rate: Rate,
    /// The models that have been named.
    pub models: Models,
    /// The sounds that have been named, by path. Nothing for one that was refused.
    pub sounds: BTreeMap<Arc<str>, Option<Arc<Sound>>>,
    /// For [`Scene::buses`].
    pub buses: Table<f32>,
    /// For [`Scene::particles`]. Nothing for one that was refused.
    pub particles: Table<Option<ParticleDef>>,
    /// For [`Scene::montages`].
    pub montages: Table<MontageDef>,
    /// For [`Scene::scripts`].
    pub scripts: Vec<ScriptDef>,
    /// For [`Scene::system_settings`].
    pub settings: SystemKeys,
    /// What the systems keep between their hooks. It is dropped at the end.
    pub scratch: SystemKeys,
    vocabulary: &'a dyn Vocabulary,
    /// The position of the level whose objects are being compiled.
    level: u32,
    collapses: bool,
    has_players: bool,
    /// The prefabs that the later levels build on.
    built_on: FxHashSet<Name>,
    materials: Table<Material>,
    /// How each of `materials` was written.
    material_docs: Vec<Doc>,
    /// The keys in `materials` of this level's own, where an earlier level has others of their names.
    material_aliases: Table<Name>,
    locales: Locales,
    /// The states' names, by exact spelling, so that each object prints a state as it declared it.
    states: IndexSet<String, FxBuildHasher>,
    images: BTreeMap<String, Image>,
    templates: Vec<Template>,
    /// The prefabs that objects or other prefabs build on, in order.
    bases: Vec<TemplateId>,
    /// The number of values in all that the templates were built from.
    merged_values: usize,
    /// For each template, where it names things.
    mentions: Vec<Mentions>,
    tags: TagIndex,
}

impl Compiler<'_> {
    fn state_id(&mut self, name: &Name) -> StateId {
        StateId::at(self.states.insert_full(name.to_string()).0)
    }

    /// Whether prefabs and imports have been copied too often to go on.
    fn is_exhausted(&self) -> bool {
        self.merged_values > MAX_MERGED_VALUES.of(self.files.bytes)
    }

    /// The id that the template which is being built will have.
    pub fn next_template(&self) -> TemplateId {
        TemplateId::at(self.templates.len())
    }

    /// A template that has been compiled.
    pub fn template(&self, id: TemplateId) -> &Template {
        &self.templates[id.get()]
    }

    fn level_keys(&mut self, level: u32, population: &objects::Population, doc: &Doc) -> LevelKeys {
        let declared = (0..self.templates.len()).map(TemplateId::at).filter(|&id| self.template(id).level == level);
        let used = population.objects.iter().map(|(object, _)| object.template).take_while(|_| level > 0);
        let mut keys = LevelKeys { templates: declared.chain(used).collect(), ..LevelKeys::default() };
        for system in self.vocabulary.hooks() {
            system.level(self, &mut keys, &At::new(doc));
        }
        keys
    }

    /// Whether a template is a prefab that others build on, and may complete.
    pub fn is_base(&self, template: TemplateId) -> bool {
        self.bases.binary_search_by_key(&template.get(), |base| base.get()).is_ok()
    }

    /// Whether an address of the template `own` could match a node that `fits`. It is for when every template is known.
    pub fn may_match(&self, own: TemplateId, address: &Address, fits: impl Fn(&Template, NodeIndex) -> bool) -> bool {
        let leaves =
            |hop: &Hop| matches!(hop.scope, Scope::Object(_) | Scope::Special(Special::Actor | Special::Parent));
        let last = address.hops.iter().rposition(leaves);
        let is_owner = |(index, template): &(usize, &Template)| match last.map(|last| &address.hops[last].scope) {
            None => *index == own.get(),
            Some(Scope::Object(pattern)) => template.tags.iter().any(|&tag| pattern.matches(self.tags.name(tag))),
            Some(_) => true,
        };
        let hops = &address.hops[last.map_or(0, |last| last + 1)..];
        self.templates.iter().enumerate().filter(is_owner).any(|(_, template)| {
            let named = if hops.is_empty() { Some(vec![NodeIndex::ROOT]) } else { lint::follow(template, hops) };
            let is_any = matches!(last.map(|last| &address.hops[last].scope), Some(Scope::Special(_)));
            let nodes = named.filter(|_| !is_any).unwrap_or_else(|| template.node_indices().collect());
            nodes.into_iter().any(|node| fits(template, node))
        })
    }

    /// Refuses the value at `at`, which messages call `key`, unless `is_valid`.
    pub fn require(&mut self, is_valid: bool, at: &At<'_>, key: &str, what: &str) {
        if !is_valid {
            let problem = Problem::new(Code::BadValue, at.key(key).span(), format!("`{key}` is out of range"));
            self.problems.push(problem.help(format!("write {what}")));
        }
    }

    /// The position of `name` in `table`, or a problem that begins with `lacks`.
    pub fn find<T>(&mut self, table: &Table<T>, name: &Name, span: Span, lacks: &str) -> Option<u32> {
        let found = table.get_index_of(name).map(|index| index as u32);
        if found.is_none() {
            let help = advise(&self.problems, name.as_str(), table.keys().map(Name::as_str), "check the name");
            self.problems.push(Problem::new(Code::UnknownName, span, format!("{lacks} `{name}`")).help(help));
        }
        found
    }

    fn check_picture(&mut self, MediaSettings { weather, render }: &MediaSettings, at: &At<'_>) {
        let is_valid = weather.and_then(|weather| weather.intensity).is_none_or(|value| (0.0..=10.0).contains(&value));
        self.require(is_valid, &at.key("weather"), "intensity", "a number from 0 to 10");
        self.require(render.exposure.abs() <= 20.0, &at.key("render"), "exposure", "stops from -20 to 20");
        self.require(render.ambient.is_none_or(|ambient| ambient >= 0.0), &at.key("render"), "ambient", "0 or more");
        let is_valid = render.shadowed_lights.is_none_or(|count| count <= MAX_SHADOWED_LIGHTS);
        self.require(is_valid, &at.key("render"), "shadowed_lights", &format!("from 0 to {MAX_SHADOWED_LIGHTS}"));
    }

    fn check_settings(&mut self, settings: &Settings, at: &At<'_>) {
        let is_valid = settings.tick_rate.is_none_or(|rate| (1..=MAX_TICK_RATE).contains(&rate));
        self.require(is_valid, at, "tick_rate", &format!("a whole number from 1 to {MAX_TICK_RATE}"));
        let is_common = settings.tick_rate.is_none_or(|rate| rate == self.rate.0) || !is_valid;
        self.require(is_common, at, "tick_rate", &format!("{}, as the first level has, or leave it out", self.rate.0));
        self.require(settings.version != Some(0), at, "version", &SCENE_VERSION.to_string());
    }

    /// Adds a level's materials. One that an earlier level defines otherwise is listed as `LEVEL/NAME`.
    fn add_materials(&mut self, level: &str, materials: &Table<Material>, at: &At<'_>) {
        self.material_aliases.clear();
        for (index, (name, material)) in materials.iter().enumerate() {
            let (at, mut material, mut key) = (at.entry(index, name.as_str()), material.clone(), name.clone());
            if let Some(earlier) = self.materials.get_index_of(name) {
                if levels::is_same(&self.material_docs[earlier], at.doc(), &self.files.sources) {
                    continue;
                }
                while self.materials.contains_key(&key) {
                    key = format!("{level}/{key}").into();
                }
                self.material_aliases.insert(name.clone(), key.clone());
            }
            for (key, share) in [("metallic", material.metallic), ("roughness", material.roughness)] {
                self.require(share.is_none_or(|share| (0.0..=1.0).contains(&share)), &at, key, "a number from 0 to 1");
            }
            if material.texture.is_some() {
                material.texture = self.texture(at.key("texture").doc());
            }
            self.materials.insert(key, material);
            self.material_docs.push(at.doc().clone());
        }
    }
}

/// [`crate::suggest`], until there are more problems than will be shown. It compares thousands of names.
fn advise<'a>(problems: &[Problem], written: &str, known: impl Iterator<Item = &'a str>, otherwise: &str) -> String {
    crate::suggest(written, known.take_while(|_| problems.len() < MAX_FAULTS), otherwise)
}

/// Works out, once every tag is known, what `%` patterns match and who is looked at by zones and rules.
fn index_wiring(templates: &mut [Template], mentions: &[Mentions], tags: &mut TagIndex) {
    for hop in mentions.iter().flat_map(Mentions::addresses).flat_map(|address| &address.hops) {
        if let Scope::Object(pattern) = &hop.scope {
            tags.remember(pattern);
        }
    }
    let (mut detected, mut watched) = (vec![false; tags.names().len()], vec![false; tags.names().len()]);
    let (mut kinds, mut watches_all) = (Vec::new(), false);
    for template in templates.iter() {
        for detect in template.zone.iter().flat_map(|zone| &zone.detects) {
            match detect {
                Detect::Tagged(pattern) => tags.find(pattern).iter().for_each(|tag| detected[tag.get()] = true),
                kind if !kinds.contains(kind) => kinds.push(kind.clone()),
                _ => {}
            }
        }
        let gates = template.rules.iter().filter(|rule| rule.event().is_none()).flat_map(|rule| &rule.when);
        for hop in gates.filter_map(|gate| gate.address()).flat_map(|address| &address.hops) {
            match &hop.scope {
                Scope::Object(pattern) => tags.find(pattern).iter().for_each(|tag| watched[tag.get()] = true),
                scope => watches_all |= *scope == Scope::Special(crate::tag::Special::Parent),
            }
        }
    }
    let ranges = templates.iter().filter_map(|template| Some(template.interactor.as_ref()?.range));
    let range = ranges.reduce(f32::max).unwrap_or(crate::model::Interactor::default().range);
    for template in templates {
        template.zone.iter_mut().filter(|zone| zone.follows_range).for_each(|zone| zone.form = ZoneForm::Sphere(range));
        let has_any = |set: &[bool]| template.tags.iter().any(|tag| set[tag.get()]);
        let is_detected = has_any(&detected) || kinds.iter().any(|kind| template.is(kind, tags));
        template.is_watched =
            watches_all || has_any(&watched) || template.rules.iter().any(|rule| rule.event().is_none());
        template.is_detected = is_detected;
    }
}
