//! Builds one template. Its parts are in the files beside this one.

use std::sync::Arc;

use super::Compiler;
use super::lint::Mentions;
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::limits::MAX_VAR_BYTES;
use crate::model::{self, Collapse, ProximityShape};
use crate::{
    Code, Detect, Keyboard, MaterialId, Name, Pattern, Placement, Problem, Rule, Span, SystemKeys, Template,
    TemplateId, Zone, ZoneForm,
};

pub(super) struct Builder<'a, 'b> {
    pub compiler: &'a mut Compiler<'b>,
    pub spec: &'a model::Object,
    pub template: Template,
    pub mentions: Mentions,
    /// Whether a mesh was refused, so that what it would have held is not reported missing too.
    pub has_lost_mesh: bool,
}

/// Compiles the merged keys of an object or prefab. After a problem the template is only fit for finding more.
pub(super) fn build(compiler: &mut Compiler<'_>, doc: &Doc, prefab: Option<&Name>) -> TemplateId {
    let id = TemplateId::at(compiler.templates.len());
    let (expanded, imported) = super::import::expand(compiler, doc).unzip();
    let doc = expanded.as_ref().unwrap_or(doc);
    let vocabulary = compiler.vocabulary;
    let other_keys = [fields_of::<model::Node>(), &["prefab"], vocabulary.tables()[1]].concat();
    let decoder = Decoder { other_keys: &other_keys, ..Decoder::default() };
    let spec: model::Object = decoder.decode(doc, "object", &mut compiler.problems).unwrap_or_default();
    let decode_keys = |system: &str, doc: &Doc| vocabulary.decode_keys(system, doc, &mut compiler.problems);
    let template = Template {
        system_keys: SystemKeys::decode(vocabulary.tables()[1], doc, decode_keys),
        prefab: prefab.cloned(),
        auto_detect_cycles: spec.auto_detect_cycles.unwrap_or(true),
        remote_max_distance: spec.remote_max_distance,
        allows_child_interactions: spec.allow_child_interactions.unwrap_or(true),
        collapses: spec.collapse == Collapse::Always || (spec.collapse == Collapse::FromSettings && compiler.collapses),
        replicates_actions: spec.replicate_actions.unwrap_or(true),
        point_offset: spec.point_offset.into(),
        vars: spec.vars.clone(),
        hit_type: spec.hit_type,
        hit_ray_length: spec.hit_ray_length.unwrap_or(10.0),
        ..Template::default()
    };
    let mut builder = Builder {
        compiler,
        spec: &spec,
        template,
        mentions: Mentions::default(),
        has_lost_mesh: doc.get("import").is_some() && expanded.is_none(),
    };
    let at = At::new(doc);
    let node_tags = builder.nodes(doc, id, &imported.unwrap_or_default());
    builder.default_forms();
    builder.rigs(node_tags.iter().any(|(node, tag, _)| *node == crate::NodeIndex::ROOT && !tag.identities.is_empty()));
    builder.states(&at);
    builder.groups(&at);
    builder.cycles(&at);
    builder.points(&node_tags);
    builder.template.on_start = builder.tags(&spec.on_start, &at.key("on_start"));
    builder.compiler.require(spec.remote_max_distance >= 0.0, &at, "remote_max_distance", "0 or more metres");
    for (name, value) in &spec.vars {
        let fits = !matches!(value, crate::Var::Text(text) if text.len() > MAX_VAR_BYTES);
        builder.compiler.require(
            fits,
            &at.key("vars"),
            name.as_str(),
            &format!("at most {MAX_VAR_BYTES} bytes of text"),
        );
    }
    builder.public_vars(&at.key("public_vars"));
    builder.keyboard(&at);
    builder.mark_typing(&node_tags);
    builder.zone(&at.key("proximity"));
    builder.interactor(&at.key("interactor"));
    builder.rules(&at.key("rules"));
    builder.character(&at.key("character"));
    builder.agent(&at.key("agent"));
    builder.host(&at);
    builder.passage(&at.key("passage"));
    builder.controller(&at.key("controller"));
    builder.animation(&at);
    builder.media(&at);
    builder.script(&at.key("script"));
    builder.compiler.require(builder.template.hit_ray_length > 0.0, &at, "hit_ray_length", "metres above 0");
    builder.unplayable_clips(&at.key("states"));
    let Builder { template, mut mentions, .. } = builder;
    mentions.rival_actions(&template, &at.key("groups"));
    compiler.merged_values += doc.size() + template.nodes.len();
    if compiler.is_exhausted() {
        let message = "the scene copies its prefabs and imports too often";
        let help = "an object or prefab with more keys than `prefab`, `parent` and its pose is a whole copy; give fewer of them more";
        compiler.problems.push(Problem::new(Code::Limit, doc.span, message).help(help));
    }
    compiler.templates.push(template);
    compiler.mentions.push(mentions);
    id
}

impl Builder<'_, '_> {
    pub fn refuse(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.compiler.problems.push(Problem::new(code, span, message).help(help));
    }

    pub fn materials<C: FromIterator<MaterialId>>(&mut self, names: &[Name], at: &At<'_>) -> C {
        let find = |(slot, name): (usize, &Name)| {
            let known = &self.compiler.materials;
            let found =
                known.get_index_of(name).map(MaterialId::at).or(name.as_str().is_empty().then_some(MaterialId::OWN));
            if found.is_none() {
                let help = super::advise(
                    &self.compiler.problems,
                    name.as_str(),
                    known.keys().map(Name::as_str),
                    "declare it under `[materials]`",
                );
                self.refuse(Code::UnknownName, at.item(slot).span(), format!("there is no material `{name}`"), help);
            }
            found
        };
        names.iter().enumerate().filter_map(find).collect()
    }

    fn public_vars(&mut self, at: &At<'_>) {
        for (position, name) in self.spec.public_vars.iter().enumerate() {
            let span = at.item(position).span();
            self.template.public_vars.extend(self.compiler.find(
                &self.spec.vars,
                name,
                span,
                "this object has no variable",
            ));
        }
    }

    fn keyboard(&mut self, at: &At<'_>) {
        let spec = self.spec;
        let commands = spec
            .key_commands
            .iter()
            .filter_map(|(key, text)| Some((key.clone(), self.tag(text, &at.key("key_commands").key(key.as_str()))?)));
        let commands: model::Table<_> = commands.collect();
        let verb = spec.key_action_group.clone().unwrap_or_else(|| "Key".into());
        if spec.key_action_group.is_some() {
            self.own_verb(&verb, at.key("key_action_group").span());
        }
        if spec.typeable {
            self.mentions.own_verbs.push(verb.clone());
            let prefix = spec.key_target_prefix.clone().unwrap_or_else(|| "Key_".to_owned());
            let needs_verb = |node: &Name| {
                node.as_str().strip_prefix(&prefix).is_some_and(|key| !commands.contains_key(&Name::new(key)))
            };
            if self.template.verb_named(&verb).is_none() && self.template.node_names().any(needs_verb) {
                let problem = Problem::new(
                    Code::NoMatch,
                    at.key("typeable").key_span(),
                    format!("its keys run `{verb}`, which this object does not have"),
                );
                self.mentions.warnings.push(problem.help("declare that group, or name another in `key_action_group`"));
            }
            let variable = spec.key_variable.as_ref().and_then(|name| {
                let found = self.compiler.find(
                    &spec.vars,
                    name,
                    at.key("key_variable").span(),
                    "this object has no variable",
                )?;
                let is_text = matches!(spec.vars[found as usize], crate::Var::Text(_));
                self.compiler.require(is_text, at, "key_variable", "the name of a variable that holds text");
                Some(found)
            });
            self.template.keyboard = Some(Keyboard { verb, prefix, variable, commands });
        } else if !commands.is_empty() || spec.key_variable.is_some() {
            let key = if commands.is_empty() { "key_variable" } else { "key_commands" };
            let problem = Problem::new(Code::Unused, at.key(key).key_span(), "this object takes no keys");
            self.mentions.warnings.push(problem.help("add `typeable = true`"));
        }
    }

    fn zone(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.proximity else { return };
        self.compiler.require(spec.extent.iter().all(|&half| half > 0.0), at, "extent", "three half sizes above 0");
        self.compiler.require(spec.radius > 0.0, at, "radius", "a number above 0");
        let detects =
            spec.detect.iter().enumerate().filter_map(|(index, word)| self.detect(word, &at.key("detect").item(index)));
        let detects = detects.collect();
        let (enter, leave) = (self.tags(&spec.enter, &at.key("enter")), self.tags(&spec.leave, &at.key("leave")));
        let form = match spec.shape {
            Some(ProximityShape::Box) => ZoneForm::Box(spec.extent.into()),
            Some(ProximityShape::Sphere) => ZoneForm::Sphere(spec.radius),
            Some(ProximityShape::Volume) => {
                let Some(tag) = &spec.volume_tag else {
                    let help = "add the `=` tag of the objects that are the zone";
                    return self.refuse(Code::MissingKey, at.key_span(), "`proximity` has no `volume_tag`", help);
                };
                let pattern = Pattern::new(tag.trim().trim_start_matches(['=', '%']));
                self.mentions.object_tags.push((pattern.clone(), at.key("volume_tag").span()));
                ZoneForm::Volumes(pattern)
            }
            Some(ProximityShape::None) => return,
            // Its radius is known once every interactor is.
            None => ZoneForm::Sphere(0.0),
        };
        let place = Placement::IDENTITY.with(Some(spec.position), Some(spec.rotation), None).transform;
        self.template.zone =
            Some(Box::new(Zone { form, place, follows_range: spec.shape.is_none(), detects, enter, leave }));
    }

    fn detect(&mut self, word: &str, at: &At<'_>) -> Option<Detect> {
        match word.trim().to_ascii_lowercase().as_str() {
            "interactor" => Some(Detect::Interactor),
            "character" => Some(Detect::Character),
            "body" => Some(Detect::Body),
            tag if tag.len() > 1 && tag.starts_with('=') => {
                let pattern = Pattern::new(&word.trim()[1..]);
                self.mentions.object_tags.push((pattern.clone(), at.span()));
                Some(Detect::Tagged(pattern))
            }
            _ => {
                self.refuse(
                    Code::BadValue,
                    at.span(),
                    format!("`detect` cannot be `{word}`"),
                    "use `interactor`, `character`, `body` or `=Tag`",
                );
                None
            }
        }
    }

    fn interactor(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.interactor else { return };
        self.compiler.require(spec.range > 0.0, at, "range", "a number above 0");
        self.compiler.require(
            spec.view_angle > 0.0 && spec.view_angle <= 360.0,
            at,
            "view_angle",
            "above 0 and up to 360",
        );
        let needs_camera =
            ["direction_source", "view_mode", "focus_trigger"].into_iter().find_map(|key| at.doc().entry(key));
        if let Some(entry) = needs_camera.filter(|_| self.spec.controller.is_none()) {
            let problem = Problem::new(
                Code::Unused,
                entry.key_span,
                format!("`{}` does nothing without a controller", entry.key),
            );
            self.mentions.warnings.push(problem.help("give the object a `controller`"));
        }
        self.template.interactor = Some(Box::new(spec.clone()));
    }

    fn rules(&mut self, at: &At<'_>) {
        for (index, spec) in self.spec.rules.iter().enumerate() {
            let at = at.item(index);
            let when = self.gates(&spec.when, &at.key("when"), None);
            self.mentions.rule_gates(&when, at.key("when").span());
            let [enter, leave]: [Box<[Arc<_>]>; 2] =
                [(&spec.enter, "enter"), (&spec.leave, "leave")].map(|(texts, key)| self.tags(texts, &at.key(key)));
            self.template.rules.push(Rule { when, enter, leave, retry: spec.retry });
        }
    }
}
